"""Novelty search (Lehman and Stanley, 2011): `gp-snake study experiments/novelty.yaml`.

It ignores fitness, and breeds from the programs that play least like any seen before.
"""

import numpy as np
from deap.gp import PrimitiveTree as Tree
from numpy.random import Generator
from numpy.typing import NDArray

from gp_snake import Scores, Tools, plugin

_ROWS_AT_ONCE = 100  # of the table of distances


@plugin.algorithm
class Novelty:
    """A program's novelty is its mean distance to its nearest neighbours, present and archived.

    Args:
        scales: The measures that describe a way of playing. Each is divided by its number here.
        neighbours: How many count as nearest.
        archived: How many of each generation's most novel programs join the archive for good.
        tournament: A parent is the most novel of so many.
    """

    def __init__(
        self,
        *,
        scales: dict[str, float],
        neighbours: int = 15,
        archived: int = 3,
        tournament: int = 3,
    ) -> None:
        self.scales, self.neighbours = scales, neighbours
        self.archived, self.tournament = archived, tournament
        self.population: list[Tree] = []
        self.novelty: NDArray[np.float64] = np.empty(0)
        self.archive: list[Tree] = []
        self.archive_points: NDArray[np.float64] = np.empty((0, len(scales)))

    def ask(self, rng: Generator, count: int, tools: Tools) -> list[Tree]:
        if not self.population:
            return tools.initial(rng, count)
        drawn = rng.integers(len(self.population), size=(count, self.tournament))
        winners = drawn[np.arange(count), self.novelty[drawn].argmax(axis=1)]
        return tools.vary(rng, [self.population[place] for place in winners])

    def tell(self, trees: list[Tree], scores: Scores) -> None:
        points = np.column_stack([scores.measures[n] / scale for n, scale in self.scales.items()])
        known = np.concatenate([points, self.archive_points])
        self.population, self.novelty = trees, np.zeros(len(trees))
        for start in range(0, len(points), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            distances = np.sort(np.linalg.norm(points[rows, None] - known, axis=2), axis=1)
            nearest = distances[:, 1 : 1 + self.neighbours]  # the first is the program itself
            self.novelty[rows] = nearest.sum(axis=1) / max(1, nearest.shape[1])
        most_novel = np.argsort(-self.novelty, kind="stable")[: self.archived]
        self.archive += [trees[place] for place in most_novel]
        self.archive_points = np.concatenate([self.archive_points, points[most_novel]])

    def members(self) -> list[Tree]:
        return self.archive

    def log(self) -> dict[str, float]:
        return {"novelty": float(self.novelty.mean())}
