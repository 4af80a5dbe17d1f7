"""The generational algorithm, with islands, elites and one parent for each behaviour."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from gp_snake.algorithms.tools import Tools
from gp_snake.gp.breeding import ELITE, Matings, roles_of_neighbours
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Indices, Scores, best_first


def _one_of_each_behaviour(members: Indices, scores: Scores) -> Indices:
    """Return the smallest member with each behaviour, which keeps dead code from piling up."""
    behaviours = scores.behaviours[members]
    order = np.lexsort((scores.sizes[members], behaviours))
    is_first = np.ones(len(order), np.bool_)
    is_first[1:] = behaviours[order[1:]] != behaviours[order[:-1]]
    return np.sort(members[order[is_first]])


class Generational:
    """Each generation is bred from the last one alone, and replaces it.

    This algorithm's settings are top-level keys of the config, and not options.

    Args:
        distinct: Whether only one program of each behaviour may breed.
        elitism: How many of each island's best are copied unchanged into the next generation.
        islands: The config's section. An island is a range of consecutive indices in the
            population.
    """

    def __init__(self, distinct: bool, elitism: int, islands: Any) -> None:
        self._distinct = distinct
        self._elites = elitism
        self._islands: int = islands.count
        self._migrants: int = islands.migrants
        self._interval: int = islands.interval
        self._last: tuple[Sequence[Tree], Scores] | None = None

    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        if self._last is None:
            return tools.initial(rng, count)
        trees, scores = self._last
        return tools.breed(rng, trees, *self._matings(rng, scores, tools))

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        self._last = trees, scores

    def _matings(self, rng: Generator, scores: Scores, tools: Tools) -> Matings:
        parents, roles = np.empty(len(scores), np.intp), np.full(len(scores), ELITE, np.uint8)
        start = 0
        for members in self._island_members(tools.generation, scores):
            middle, end = start + self._elites, start + len(members)
            if self._distinct:
                members = _one_of_each_behaviour(members, scores)
            local = scores.take(members)
            if self._elites:
                parents[start:middle] = members[np.resize(best_first(local), self._elites)]
            if count := end - middle:
                parents[middle:end] = members[tools.select(rng, local, count)]
                roles[middle:end] = roles_of_neighbours(count)
            start = end
        return Matings(parents, roles)

    def _island_members(self, generation: int, scores: Scores) -> list[Indices]:
        """Return, for each island, the indices of the individuals that may breed there.

        In a migration, copies of each island's best replace the worst of the next island.
        """
        islands = np.array_split(np.arange(len(scores)), self._islands)
        if self._islands == 1 or not self._migrants or generation % self._interval:
            return islands
        ranked = [members[best_first(scores.take(members))] for members in islands]
        return [
            np.concatenate([members[: -self._migrants], ranked[index - 1][: self._migrants]])
            for index, members in enumerate(ranked)
        ]
