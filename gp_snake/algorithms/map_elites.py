"""MAP-Elites (Mouret and Clune, 2015)."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from gp_snake.algorithms.archives import Grid, best_of_each_cell
from gp_snake.algorithms.contract import Algorithm, Tools, children_of
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Scores
from gp_snake.gp.selection import uniform, uses_fitness


@uses_fitness("order")
class MapElites(Algorithm):
    """Keeps the fittest program of each cell of a grid, and breeds from all of them alike.

    The first generation is random. A newcomer takes a cell that is empty or has a less fit elite.
    """

    def __init__(self, *, grid: Mapping[str, Sequence[float]]) -> None:
        self.grid = {name: list(bounds) for name, bounds in grid.items()}
        # By the number of each filled cell: its elite's log fitness, score and tree.
        self.archive: dict[int, tuple[float, float, Tree]] = {}

    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        if not (elites := self.members()):
            return tools.initial(rng, count)
        return children_of(rng, tools, elites, count, partial(uniform, rng, len(elites)))

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        cells = Grid(self.grid).cells(scores.measures)
        rows = best_of_each_cell(cells, scores.log_fitness)
        columns = rows, cells[rows], scores.log_fitness[rows], scores.measures.score[rows]
        for row, cell, log_fitness, score in zip(*(c.tolist() for c in columns), strict=True):
            if cell not in self.archive or log_fitness > self.archive[cell][0]:
                self.archive[cell] = log_fitness, score, trees[row]

    def members(self) -> Sequence[Tree]:
        return [tree for _, _, tree in self.archive.values()]

    def log(self) -> Mapping[str, float]:
        scores = np.array([score for _, score, _ in self.archive.values()])
        return {"members": len(scores), **Grid(self.grid).figures_of_cells(scores)}
