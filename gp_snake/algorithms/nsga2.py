"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002)."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from gp_snake.algorithms.archives import Objectives, front_numbers
from gp_snake.algorithms.contract import Algorithm, Tools, children_of, trees_at
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Floats, Indices, Scores
from gp_snake.gp.selection import uniform, uses_fitness


def crowding_distances(points: Floats, fronts: Indices) -> Floats:
    """For each point, the sum over the objectives of the gap between its neighbours on its front.

    A gap counts as a share of the front's range, and the ends of a front have an infinite one.
    """
    distances = np.zeros(len(points))
    for values in points.T:
        order = np.lexsort((values, fronts))
        ordered = values[order]
        _, first, sizes = np.unique(fronts[order], return_index=True, return_counts=True)
        last = first + sizes - 1
        ranges = np.repeat(ordered[last] - ordered[first], sizes)
        gaps = (np.roll(ordered, -1) - np.roll(ordered, 1)) / np.where(ranges > 0, ranges, 1)
        gaps[first] = gaps[last] = np.inf
        distances[order] += gaps
    return distances


@uses_fitness("none")
class Nsga2(Algorithm):
    """Keeps the best of parents and children by Pareto front, and then by crowding distance.

    Parents win binary tournaments by the same comparison. With `unique`, which the paper does not
    have, a second program at one point comes after all the others. Copies of the smallest tree
    are never dominated, and would otherwise fill the population.
    """

    unique = False

    def __init__(
        self,
        *,
        objectives: Mapping[str, str] | None = None,
        reference: Mapping[str, float] | None = None,
        unique: bool | None = None,
    ) -> None:
        assert objectives, "the config fills in the problem's default"
        self.objectives, self.reference = dict(objectives), reference and dict(reference)
        self.unique = bool(unique)
        self.population: list[Tree] = []
        self.points: Floats = np.empty((0, len(objectives)))  # lower is better
        self.fronts: Indices = np.empty(0, np.intp)
        self.crowding: Floats = np.empty(0)

    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        if not self.population:
            return tools.initial(rng, count)

        def winners(tournaments: int) -> Indices:
            one, other = uniform(rng, len(self.population), 2, tournaments)
            is_level = self.fronts[other] == self.fronts[one]
            has_more_room = is_level & (self.crowding[other] > self.crowding[one])
            other_wins = (self.fronts[other] < self.fronts[one]) | has_more_room
            return np.asarray(np.where(other_wins, other, one))

        return children_of(rng, tools, self.population, count, winners)

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        new = Objectives(self.objectives).points(scores.measures)
        points = np.concatenate([new, self.points])
        fronts = front_numbers(points)
        if self.unique:
            is_copy = np.ones(len(points), bool)
            is_copy[np.unique(points, axis=0, return_index=True)[1]] = False
            fronts[is_copy] += fronts.max() + 1
        crowding = crowding_distances(points, fronts)
        best = np.lexsort((-crowding, fronts))[: len(trees)]
        self.population = trees_at(trees, self.population, best)
        self.points, self.fronts, self.crowding = points[best], fronts[best], crowding[best]

    def members(self) -> Sequence[Tree]:
        """The first front, with the smallest program for each of its points."""
        on_front = np.flatnonzero(self.fronts == 0).tolist()
        by_size = np.array(sorted(on_front, key=lambda place: len(self.population[place])))
        _, first = np.unique(self.points[by_size], axis=0, return_index=True)
        return [self.population[place] for place in by_size[first].tolist()]

    def kept(self) -> Sequence[Tree]:
        return self.population

    def log(self) -> Mapping[str, float]:
        front = np.unique(self.points[self.fronts == 0], axis=0)
        figures = Objectives(self.objectives, self.reference).figures_of_points(front)
        return {"members": len(front), **figures}
