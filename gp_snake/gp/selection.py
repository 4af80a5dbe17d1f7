"""Selection: `(generator, scores, count)` gives the indices of `count` parents, in random order.

DEAP's selections are not used: they draw from the global `random`, and its roulette and lexicase
take quadratic time in Python. These functions call only `rng.random`, because NumPy may change its
generator's other methods from one version to the next.
"""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from gp_snake.base.jit import inlined, kernel
from gp_snake.gp.pareto import crowding_distances, front_numbers
from gp_snake.gp.scores import WORST, Floats, Indices, Scores, relative_fitness
from gp_snake.gp.streams import compiled_draw

SelectionFunction = Callable[[Generator, Scores, int], Indices]
TournamentSize = Annotated[int, Field(ge=1, le=100)]

Ranker = TypeVar("Ranker")
# How a selection or an algorithm uses fitness: by its value, only by its order, or not at all.
FitnessUse = Literal["value", "order", "none"]

_CACHED_PREFIXES = 64  # see `_lexicase_winners`
# The settings of `automatic`. With fewer cases, lexicase would give each case's best few programs
# too many children. The upper limit bounds its time and memory.
_ENTRANTS, _FEWEST_CASES, _MOST_CASES = 10, 10, 256


def uses_fitness(use: FitnessUse) -> Callable[[Ranker], Ranker]:
    """Return a decorator that declares how a selection or an algorithm uses fitness.

    The config's checks use the declaration to warn of fitness settings that can have no effect.
    """

    def declare(ranker: Ranker) -> Ranker:
        setattr(ranker, "fitness_use", use)  # noqa: B010
        return ranker

    return declare


def fitness_use(ranker: object) -> FitnessUse:
    """Return what `uses_fitness` declared for a selection or an algorithm; by default, "value"."""
    use: FitnessUse = getattr(ranker, "fitness_use", "value")
    return use


def uniform(rng: Generator, below: int, *shape: int) -> Indices:
    """Return an array of random whole numbers from 0 up to, but not including, `below`."""
    return (rng.random(shape) * below).astype(np.intp)


def _draw_by_weight(rng: Generator, weights: Floats, count: int) -> Indices:
    bounds = np.cumsum(weights)
    return np.asarray(np.searchsorted(bounds, rng.random(count) * bounds[-1], side="right"))


def _run_tournaments(rng: Generator, merit: Floats, count: int, size: int) -> Indices:
    """Return the winners of `count` tournaments of `size` entrants. The highest `merit` wins."""
    entrants = uniform(rng, len(merit), count, size)
    return np.asarray(entrants[np.arange(count), merit[entrants].argmax(axis=1)])


def roulette(rng: Generator, scores: Scores, count: int) -> Indices:
    """Parents are drawn in proportion to their fitness."""
    return _draw_by_weight(rng, relative_fitness(scores.log_fitness), count)


@uses_fitness("order")
def tournament(rng: Generator, scores: Scores, count: int, *, size: TournamentSize = 5) -> Indices:
    """The fittest of `size` individuals drawn at random becomes a parent."""
    return _run_tournaments(rng, scores.log_fitness, count, size)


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
    return _draw_by_weight(rng, 2 - pressure + 2 * (pressure - 1) * share_beaten, count)


@uses_fitness("order")
def double_tournament(
    rng: Generator,
    scores: Scores,
    count: int,
    *,
    size: TournamentSize = 5,
    parsimony: Annotated[float, Field(ge=1, le=2)] = 1.4,
) -> Indices:
    """The smaller of two tournament winners, with chance `parsimony / 2` (Luke, Panait 2002)."""
    one, other = _run_tournaments(rng, scores.log_fitness, 2 * count, size).reshape(2, count)
    wants_smaller = rng.random(count) < parsimony / 2
    return np.where((scores.sizes[one] <= scores.sizes[other]) == wants_smaller, one, other)


@inlined
def _keep_the_near_best(case: Floats, epsilon: float, candidates: Indices, kept: Indices) -> int:
    """Write the candidates within `epsilon` of the best to `kept`, and return their number.

    `kept` may be `candidates` itself.
    """
    best, count = -np.inf, 0
    for candidate in candidates:
        best = max(best, case[candidate])
    for place in range(len(candidates)):
        kept[count] = candidates[place]
        count += case[candidates[place]] >= best - epsilon
    return count


@kernel(allocates=True)
def _lexicase_winners(cases: Floats, epsilon: Floats, key: np.uint64, winners: Indices) -> None:
    """Fill `winners` by epsilon-lexicase selection. `cases` is shaped (games, candidates).

    Each parent takes the games in a random order, and many orders share a prefix. So the pool of
    candidates that survives a prefix is cached. Prefixes are numbered like the nodes of a heap, and
    only the shortest prefixes, whose numbers are below `capacity`, are cached.
    """
    order, everyone = np.arange(len(cases)), np.arange(cases.shape[1])
    capacity = max(len(cases) + 1, _CACHED_PREFIXES)
    cached_pools, cached_sizes = (
        np.empty((capacity, len(everyone)), np.intp),
        np.zeros(capacity, np.intp),
    )
    scratch, draws = everyone.copy(), 0
    for parent in range(len(winners)):
        pool, prefix = everyone, 0
        for step in range(len(order)):
            swap = step + np.int64(compiled_draw(key, draws) % np.uint64(len(order) - step))
            draws += 1
            order[step], order[swap] = order[swap], order[step]
            game = order[step]
            prefix = min(capacity, prefix * len(order) + game + 1)
            if prefix == capacity:
                pool = scratch[: _keep_the_near_best(cases[game], epsilon[game], pool, scratch)]
            else:
                if not cached_sizes[prefix]:
                    cached_sizes[prefix] = _keep_the_near_best(
                        cases[game], epsilon[game], pool, cached_pools[prefix]
                    )
                pool = cached_pools[prefix, : cached_sizes[prefix]]
            if len(pool) == 1:
                break
        winners[parent] = pool[compiled_draw(key, draws) % np.uint64(len(pool))]
        draws += 1


def _medians(rows: Floats) -> Floats:
    """Return the median of each row, without the overhead of `np.median`."""
    ordered, length = np.sort(rows, axis=1), rows.shape[1]
    return np.asarray((ordered[:, (length - 1) // 2] + ordered[:, length // 2]) / 2)


def _run_lexicase(rng: Generator, table: NDArray[np.number], count: int) -> Indices:
    """Return `count` winners of epsilon-lexicase. `table` is shaped (candidates, games)."""
    cases = np.ascontiguousarray(table.T, np.float64)
    epsilon = _medians(abs(cases - _medians(cases)[:, None]))
    winners = np.empty(count, np.intp)
    key = np.uint64(rng.random() * 2**53)
    _lexicase_winners(cases, epsilon, key, winners)
    return winners


def _among_behaviours(
    rng: Generator, behaviours: Indices, choose: Callable[[Indices], Indices]
) -> Indices:
    """Return a random member of each chosen behaviour.

    `choose` is given one member of each behaviour, and returns indices into those members.
    """
    members = np.argsort(behaviours, kind="stable")
    _, first, copies = np.unique(behaviours[members], return_index=True, return_counts=True)
    winners = choose(members[first])
    return members[first[winners] + (rng.random(len(winners)) * copies[winners]).astype(np.intp)]


@uses_fitness("none")
def lexicase(rng: Generator, scores: Scores, count: int) -> Indices:
    """Semi-dynamic epsilon-lexicase (La Cava and others, 2019), among distinct behaviours.

    Games are taken in random order. Each game keeps only the candidates that score within epsilon
    of the best remaining candidate. Epsilon is the game's median absolute deviation. Invalid
    programs would widen it, so they breed only if there are no others.
    """
    is_valid = scores.cases[:, 0] > -WORST
    pool = np.flatnonzero(is_valid | ~is_valid.any())

    def choose(places: Indices) -> Indices:
        return _run_lexicase(rng, scores.cases[pool[places]], count)

    return pool[_among_behaviours(rng, scores.behaviours[pool], choose)]


def _shuffled(rng: Generator, count: int) -> Indices:
    return np.argsort(rng.random(count), kind="stable")


@uses_fitness("order")
def automatic(rng: Generator, scores: Scores, count: int) -> Indices:
    """Tournaments among behaviours, and lexicase for half the parents if there are many cases.

    Behaviours compete, and not programs, so copies cannot take over. The parent is a program with
    the winning behaviour, with the same chance for each size. Unlike `distinct`, this lets programs
    drift across a plateau, which matters most where there is one case with few possible scores.

    Invalid programs, and those with a fitness of 0, breed only if there are no others. They would
    otherwise widen lexicase's epsilon.
    """
    pool = _shuffled(rng, len(scores))
    if (is_valid := scores.log_fitness[pool] > -np.inf).any():
        pool = pool[is_valid]
    kinds = scores.behaviours[pool] * (scores.sizes.max() + 1) + scores.sizes[pool]
    pool = pool[np.unique(kinds, return_index=True)[1]]
    cases = scores.cases.shape[1]

    def choose(places: Indices) -> Indices:
        rows = pool[places]
        winners = _run_tournaments(rng, scores.log_fitness[rows], count, _ENTRANTS)
        if cases >= _FEWEST_CASES:
            table = scores.cases[np.ix_(rows, _shuffled(rng, cases)[:_MOST_CASES])]
            by_lexicase = np.flatnonzero(rng.random(count) < 0.5)
            winners[by_lexicase] = _run_lexicase(rng, table, len(by_lexicase))
        return winners

    return pool[_among_behaviours(rng, scores.behaviours[pool], choose)]


def nsga2(rng: Generator, scores: Scores, count: int) -> Indices:
    """NSGA-II (Deb and others, 2002) on fitness against size.

    The population is ranked by front and then by crowding distance. Parents are the winners of
    binary tournaments within its better half. Copies of a point rank after all distinct points.
    Otherwise single leaves would soon fill the population, since nothing dominates them and their
    children are single leaves too.
    """
    points = np.column_stack([-scores.log_fitness.clip(-WORST, WORST), scores.sizes])
    _, firsts, point_of = np.unique(points, axis=0, return_index=True, return_inverse=True)
    fronts, crowding = front_numbers(points[firsts]), np.zeros(len(scores))
    crowding[firsts] = crowding_distances(points[firsts], fronts)
    is_copy = firsts[point_of] != np.arange(len(scores))
    survivors = np.lexsort((rng.random(len(scores)), -crowding, fronts[point_of], is_copy))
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

    A niche holds the programs whose styles lie in one band, or whose sizes do if the problem has no
    styles. Each band ends at 1 + `width` times its start. For each parent, `size` niches are drawn,
    and the niche with the fittest program wins. The parent is that niche's best program half of the
    time, its second best a quarter of the time, and so on. There is no archive, because in an
    archive one lucky score would hold its place for good.
    """
    styles = scores.sizes if scores.styles is None else scores.styles
    bands = np.floor(np.log(styles) / np.log1p(width))
    order = np.lexsort((scores.sizes, -scores.log_fitness, bands))
    _, first, members = np.unique(bands[order], return_index=True, return_counts=True)
    niche = _run_tournaments(rng, scores.log_fitness[order[first]], count, size)
    place = (-np.log2(1 - rng.random(count))).astype(np.intp)
    return np.asarray(order[first[niche] + np.minimum(place, members[niche] - 1)])


@uses_fitness("none")
def at_random(rng: Generator, scores: Scores, count: int) -> Indices:
    """Parents are drawn at random, whatever their fitness: a control for experiments."""
    return uniform(rng, len(scores), count)


# A function's keyword-only parameters are its options in a config, and the first line of its
# docstring describes it in `gp-snake list`.
SELECTIONS: dict[str, Callable[..., Indices]] = {
    "roulette": roulette,
    "tournament": tournament,
    "rank": rank,
    "double-tournament": double_tournament,
    "lexicase": lexicase,
    "automatic": automatic,
    "nsga2": nsga2,
    "niches": niches,
    "random": at_random,
}
