"""Selection: `(generator, scores, count)` gives the indices of `count` parents, in random order.

DEAP's use the global `random`; its roulette and lexicase are also quadratic in Python. Only
`rng.random` is drawn from, as NumPy may change its other methods from one version to the next.
"""

from bisect import bisect_right
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from gp_snake.gp.scores import Floats, Indices, Scores, relative_fitness
from gp_snake.gp.streams import compiled_draw
from gp_snake.jit import inlined, kernel

SelectionFunction = Callable[[Generator, Scores, int], Indices]
TournamentSize = Annotated[int, Field(ge=1, le=100)]

Ranker = TypeVar("Ranker")
# What a selection or an algorithm looks at: the fitness itself, only which is higher, or neither.
FitnessUse = Literal["value", "order", "none"]

_BEGINNINGS_KEPT = 64


def uses_fitness(use: FitnessUse) -> Callable[[Ranker], Ranker]:
    """Declare what it looks at, so that a setting which changes only the rest is warned of."""

    def declare(ranker: Ranker) -> Ranker:
        setattr(ranker, "fitness_use", use)  # noqa: B010
        return ranker

    return declare


def fitness_use(ranker: object) -> FitnessUse:
    use: FitnessUse = getattr(ranker, "fitness_use", "value")
    return use


def uniform(rng: Generator, below: int, *shape: int) -> Indices:
    """Whole numbers from 0 up to, but not including, `below`."""
    return (rng.random(shape) * below).astype(np.intp)


def _in_proportion(rng: Generator, weights: Floats, count: int) -> Indices:
    bounds = np.cumsum(weights)
    return np.asarray(np.searchsorted(bounds, rng.random(count) * bounds[-1], side="right"))


def _winners(rng: Generator, merit: Floats, count: int, size: int) -> Indices:
    entrants = uniform(rng, len(merit), count, size)
    return np.asarray(entrants[np.arange(count), merit[entrants].argmax(axis=1)])


def roulette(rng: Generator, scores: Scores, count: int) -> Indices:
    """In proportion to fitness."""
    return _in_proportion(rng, relative_fitness(scores.log_fitness), count)


@uses_fitness("order")
def tournament(rng: Generator, scores: Scores, count: int, *, size: TournamentSize = 5) -> Indices:
    """The fittest of `size` drawn at random."""
    return _winners(rng, scores.log_fitness, count, size)


@uses_fitness("order")
def rank(
    rng: Generator,
    scores: Scores,
    count: int,
    *,
    pressure: Annotated[float, Field(ge=1, le=2)] = 2.0,
) -> Indices:
    """Linear ranking (Baker, 1985): the best expects `pressure` children. Equals share a rank."""
    _, level, equals = np.unique(scores.log_fitness, return_inverse=True, return_counts=True)
    share_beaten = (np.cumsum(equals) - equals / 2)[level] / len(scores)
    return _in_proportion(rng, 2 - pressure + 2 * (pressure - 1) * share_beaten, count)


@uses_fitness("order")
def double_tournament(
    rng: Generator,
    scores: Scores,
    count: int,
    *,
    size: TournamentSize = 5,
    parsimony: Annotated[float, Field(ge=1, le=2)] = 1.4,
) -> Indices:
    """Of two tournaments' winners the smaller, with chance `parsimony / 2` (Luke, Panait 2002)."""
    one, other = _winners(rng, scores.log_fitness, 2 * count, size).reshape(2, count)
    wants_smaller = rng.random(count) < parsimony / 2
    return np.where((scores.sizes[one] <= scores.sizes[other]) == wants_smaller, one, other)


@inlined
def _keep_the_near_best(case: Floats, epsilon: float, candidates: Indices, kept: Indices) -> int:
    """Writes them to `kept`, which may be `candidates` itself, and counts them."""
    best, count = -np.inf, 0
    for candidate in candidates:
        best = max(best, case[candidate])
    for place in range(len(candidates)):
        kept[count] = candidates[place]
        count += case[candidates[place]] >= best - epsilon
    return count


@kernel(allocates=True)
def _lexicase_winners(cases: Floats, epsilon: Floats, key: np.uint64, winners: Indices) -> None:
    """`cases` is shaped (games, candidates).

    Many parents begin with the same games, so who passes those is worked out once. Each beginning
    has a number, as a node of a heap has, and there is room for the shortest of them.
    """
    order, everyone = np.arange(len(cases)), np.arange(cases.shape[1])
    room = max(len(cases) + 1, _BEGINNINGS_KEPT)
    passing, passed = np.empty((room, len(everyone)), np.intp), np.zeros(room, np.intp)
    scratch, draws = everyone.copy(), 0
    for parent in range(len(winners)):
        pool, beginning = everyone, 0
        for step in range(len(order)):
            swap = step + np.int64(compiled_draw(key, draws) % np.uint64(len(order) - step))
            draws += 1
            order[step], order[swap] = order[swap], order[step]
            game = order[step]
            beginning = min(room, beginning * len(order) + game + 1)
            if beginning == room:
                pool = scratch[: _keep_the_near_best(cases[game], epsilon[game], pool, scratch)]
            else:
                if not passed[beginning]:
                    passed[beginning] = _keep_the_near_best(
                        cases[game], epsilon[game], pool, passing[beginning]
                    )
                pool = passing[beginning, : passed[beginning]]
            if len(pool) == 1:
                break
        winners[parent] = pool[compiled_draw(key, draws) % np.uint64(len(pool))]
        draws += 1


def _medians(rows: Floats) -> Floats:
    """As `np.median` along each row, without its overhead."""
    ordered, length = np.sort(rows, axis=1), rows.shape[1]
    return np.asarray((ordered[:, (length - 1) // 2] + ordered[:, length // 2]) / 2)


@uses_fitness("none")
def lexicase(rng: Generator, scores: Scores, count: int) -> Indices:
    """Semi-dynamic epsilon-lexicase (La Cava and others, 2019), among distinct behaviours.

    Games are taken in random order, each keeping only those within epsilon of the best still in.
    Epsilon is the game's median absolute deviation.
    """
    members = np.argsort(scores.behaviours, kind="stable")
    _, first, copies = np.unique(scores.behaviours[members], return_index=True, return_counts=True)
    cases = np.ascontiguousarray(scores.cases[members[first]].T, np.float64)
    epsilon = _medians(abs(cases - _medians(cases)[:, None]))
    winners = np.empty(count, np.intp)
    key = np.uint64(rng.random() * 2**53)
    _lexicase_winners(cases, epsilon, key, winners)
    return members[first[winners] + (rng.random(count) * copies[winners]).astype(np.intp)]


def pareto_fronts(scores: Scores) -> Indices:
    """Each individual's front for high fitness and small size, from 0 (Jensen, 2003)."""
    fronts = np.empty(len(scores), np.intp)
    smallest: list[int] = []  # of each front so far; it rises from front to front
    points = list(zip(scores.log_fitness.tolist(), scores.sizes.tolist(), strict=True))
    previous, front = None, 0
    for index in np.lexsort((scores.sizes, -scores.log_fitness)).tolist():
        if points[index] != previous:
            previous = _, size = points[index]
            front = bisect_right(smallest, size)
            smallest[front : front + 1] = [size]
        fronts[index] = front
    return fronts


def _crowding(scores: Scores, fronts: Indices) -> Floats:
    """How much room each individual has on its front. Copies of a point after the first get 0."""
    room = np.zeros(len(scores))
    order = np.lexsort((scores.sizes, fronts))
    fitness = np.nan_to_num(scores.log_fitness, posinf=1e300, neginf=-1e300)
    for front in np.split(order, np.flatnonzero(np.diff(fronts[order])) + 1):
        points = front[np.unique(scores.sizes[front], return_index=True)[1]]
        room[points[[0, -1]]] = np.inf
        for values in (fitness[points], scores.sizes[points].astype(float)):
            room[points[1:-1]] += (values[2:] - values[:-2]) / (np.ptp(values) or 1)
    return room


def nsga2(rng: Generator, scores: Scores, count: int) -> Indices:
    """NSGA-II (Deb and others, 2002) on fitness against size.

    The better half by front, then crowding, survives; parents win binary tournaments among them.
    Copies of a point come after all distinct points, or single leaves, which nothing dominates and
    which breed true, would soon be all there is.
    """
    fronts = pareto_fronts(scores)
    room = _crowding(scores, fronts)
    survivors = np.lexsort((rng.random(len(scores)), -room, fronts, room == 0))
    return np.asarray(survivors[uniform(rng, (len(scores) + 1) // 2, count, 2).min(axis=1)])


@uses_fitness("order")
def niches(
    rng: Generator,
    scores: Scores,
    count: int,
    *,
    width: Annotated[float, Field(ge=0.001, le=100)] = 0.07,
    size: TournamentSize = 2,
) -> Indices:
    """The best of each style of play, after MAP-Elites (Mouret and Clune, 2015).

    A niche holds the programs whose styles, or else sizes, lie in one band. Each band ends at
    1 + `width` times its start. Of `size` niches, the one with the fittest program gives the
    parent: its best half of the time, its second a quarter, and so on. There is no archive, in
    which one lucky score would hold a place for good.
    """
    styles = scores.sizes if scores.styles is None else scores.styles
    bands = np.floor(np.log(styles) / np.log1p(width))
    order = np.lexsort((scores.sizes, -scores.log_fitness, bands))
    _, first, members = np.unique(bands[order], return_index=True, return_counts=True)
    niche = _winners(rng, scores.log_fitness[order[first]], count, size)
    place = (-np.log2(1 - rng.random(count))).astype(np.intp)
    return np.asarray(order[first[niche] + np.minimum(place, members[niche] - 1)])


@uses_fitness("none")
def at_random(rng: Generator, scores: Scores, count: int) -> Indices:
    """No selection at all: the control."""
    return uniform(rng, len(scores), count)


# A function's keyword-only parameters are its options in a config.
SELECTIONS: dict[str, Callable[..., Indices]] = {
    "roulette": roulette,
    "tournament": tournament,
    "rank": rank,
    "double-tournament": double_tournament,
    "lexicase": lexicase,
    "nsga2": nsga2,
    "niches": niches,
    "random": at_random,
}
