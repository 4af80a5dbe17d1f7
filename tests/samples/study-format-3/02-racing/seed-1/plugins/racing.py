"""Racing by successive halving (Karnin and others, 2013): the better half plays twice the games."""

import dataclasses

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gp_snake import Scores, Tools, Tree, plugin


@plugin.algorithm
class Racing:
    def __init__(self, *, first: int = 1, halvings: int = 4) -> None:
        self.first, self.halvings = first, halvings
        self.ranked: list[Tree] = []  # the last generation's behaviours, the winner first

    def games(self, rng: Generator, tools: Tools) -> NDArray[np.intp]:
        drawn = tools.draw(rng, self.first * 2**self.halvings)
        self.heats = np.split(drawn, self.first * 2 ** np.arange(self.halvings))
        return self.heats[0]

    def ask(self, rng: Generator, count: int, tools: Tools) -> list[Tree]:
        if not self.ranked:
            return tools.initial(rng, count)
        return tools.vary(rng, [self.ranked[i] for i in tools.select(rng, self.scores, count)])

    def tell(self, trees: list[Tree], scores: Scores, tools: Tools) -> None:
        by_size, totals = np.argsort(scores.sizes, kind="stable"), scores.cases.sum(axis=1)
        order = by_size[np.unique(scores.behaviours[by_size], return_index=True)[1]]
        left = order = order[np.argsort(-totals[order], kind="stable")]
        for heat in filter(len, self.heats[1:]):
            left = order[: max(1, len(left) // 2)]
            totals[left] += tools.play([trees[i] for i in left], heat).cases.sum(axis=1)
            order[: len(left)] = left[np.argsort(-totals[left], kind="stable")]
        self.ranked, ranks = [trees[i] for i in order], np.arange(len(order), dtype=float)
        self.scores: Scores = dataclasses.replace(scores.take(order), log_fitness=-ranks)

    def best(self) -> Tree:
        return self.ranked[0]
