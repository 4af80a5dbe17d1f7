"""Informed down-sampling (Boldi and others, 2024), for lexicase: play games that differ most."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gp_snake import Scores, Tools, Tree, plugin


@plugin.algorithm
class Informed:
    def __init__(self, *, size: int = 5, pool: int = 100, judges: int = 20, every: int = 10):
        self.size, self.pool, self.judges, self.every = size, pool, judges, every
        self.trees: list[Tree] = []
        self.numbers = np.empty(0, np.intp)  # the pool's games

    def games(self, rng: Generator, tools: Tools) -> NDArray[np.intp]:
        if not self.trees:
            return tools.draw(rng, self.size)
        if not len(self.numbers) or tools.generation % self.every == 0:
            self.numbers = tools.draw(rng, self.pool)
            judges = [self.trees[i] for i in rng.permutation(len(self.trees))[: self.judges]]
            cases = tools.play(judges, self.numbers).cases[:, : len(self.numbers)]
            self.solved = ((cases > np.median(cases, axis=0)) | (cases == cases.max(axis=0))).T
        chosen, distances = [], np.full(len(self.numbers), np.inf)
        for _ in range(min(self.size, len(self.numbers))):  # a farthest-first traversal
            chosen.append(game := rng.choice(np.flatnonzero(distances == distances.max())))
            distances = np.minimum(distances, (self.solved != self.solved[game]).sum(axis=1))
            distances[game] = -1
        return self.numbers[chosen]

    def ask(self, rng: Generator, count: int, tools: Tools) -> list[Tree]:
        if not self.trees:
            return tools.initial(rng, count)
        return tools.vary(rng, [self.trees[i] for i in tools.select(rng, self.scores, count)])

    def tell(self, trees: list[Tree], scores: Scores) -> None:
        by_size = np.argsort(scores.sizes, kind="stable")
        smallest = by_size[np.unique(scores.behaviours[by_size], return_index=True)[1]]
        self.trees, self.scores = [trees[i] for i in smallest], scores.take(smallest)
