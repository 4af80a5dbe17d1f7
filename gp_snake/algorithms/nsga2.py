"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002)."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from gp_snake.algorithms.archives import Objectives
from gp_snake.algorithms.tools import Tools, children_of, trees_at
from gp_snake.gp.language import Tree
from gp_snake.gp.packed import sizes_of
from gp_snake.gp.pareto import crowding_distances, front_numbers
from gp_snake.gp.scores import WORST, Floats, Indices, Scores
from gp_snake.gp.selection import uniform, uses_fitness


@uses_fitness("none")
class Nsga2:
    """Keeps the best of parents and children by Pareto front, and then by crowding distance.

    Parents win binary tournaments by the same comparison. The option `unique` is not in the paper:
    of the programs with the same objective values, all but the smallest rank after all the others.
    Without it, copies of the smallest tree, which are never dominated, would fill the population.
    """

    def __init__(
        self,
        *,
        objectives: Mapping[str, str] | None = None,
        reference: Mapping[str, float] | None = None,
        unique: bool = True,
    ) -> None:
        assert objectives, "the config fills in the problem's default"
        self.objectives, self.reference = dict(objectives), reference and dict(reference)
        self.unique = unique
        self.population: list[Tree] = []
        self.points: Floats = np.empty((0, len(objectives)))  # lower is better
        self.fronts: Indices = np.empty(0, np.intp)
        self.crowding: Floats = np.empty(0)

    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        if not self.population:
            return tools.initial(rng, count)

        def winners(tournaments: int) -> Indices:
            one, other = uniform(rng, len(self.population), 2, tournaments)
            same_front = self.fronts[other] == self.fronts[one]
            is_less_crowded = same_front & (self.crowding[other] > self.crowding[one])
            other_wins = (self.fronts[other] < self.fronts[one]) | is_less_crowded
            return np.asarray(np.where(other_wins, other, one))

        return children_of(rng, tools, self.population, count, winners)

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        new = Objectives(self.objectives).points(scores.measures)
        points = np.concatenate([new, self.points])
        fronts = front_numbers(points)
        if self.unique:
            sizes = np.concatenate([scores.sizes, sizes_of(self.population)])
            by_size, is_copy = np.argsort(sizes, kind="stable"), np.ones(len(points), bool)
            is_copy[by_size[np.unique(points[by_size], axis=0, return_index=True)[1]]] = False
            fronts[is_copy] += fronts.max() + 1
        crowding = crowding_distances(points, fronts)
        best = np.lexsort((-crowding, fronts))[: len(trees)]
        self.population = trees_at(trees, self.population, best)
        self.points, self.fronts, self.crowding = points[best], fronts[best], crowding[best]

    def _first_front(self) -> Indices:
        """Return the indices of the first front, without the programs that have no finite score."""
        return np.flatnonzero((self.fronts == 0) & (self.points < WORST).any(axis=1))

    def members(self) -> Sequence[Tree]:
        """Return the first front, with only the smallest program for each of its points."""
        on_front = self._first_front()
        by_size = on_front[np.argsort(sizes_of(self.population)[on_front], kind="stable")]
        _, first = np.unique(self.points[by_size], axis=0, return_index=True)
        return [self.population[place] for place in by_size[first].tolist()]

    def kept(self) -> Sequence[Tree]:
        return self.population

    def log(self) -> Mapping[str, float]:
        front = np.unique(self.points[self._first_front()], axis=0)
        return Objectives(self.objectives, self.reference).figures_of_points(front)
