"""Comparing variants across benchmarks, whose scores have nothing in common but their order.

Each function takes, for each variant, its runs' scores on each benchmark. Higher is better.
"""

import functools
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gp_snake.gp.scores import Floats
from gp_snake.gp.streams import generator
from gp_snake.studies.statistics import ALPHA, RESAMPLES, Evidence, require_scipy, verdicts

TOO_FEW = "too few benchmarks to tell"

Scores = Mapping[str, Sequence[Sequence[float]]]


class Rank(NamedTuple):
    variant: str
    mean_rank: float | None  # 1 is the best; None if the variants cannot all be compared


class Ranking(NamedTuple):
    ranks: list[Rank]
    friedman_p: float | None = None  # it takes three variants and two benchmarks


class Overall(NamedTuple):
    """One pair's test across the benchmarks. The numbers are None if the pair is not tested."""

    first: str
    second: str
    wins: int | None = None  # the benchmarks on which the first has the better median
    ties: int | None = None
    losses: int | None = None
    a12: float | None = None  # the mean over the benchmarks
    a12_low: float | None = None  # a 95% bootstrap interval, which takes two seeds
    a12_high: float | None = None
    p: float | None = None  # Wilcoxon's signed-rank test, two-sided
    p_holm: float | None = None
    verdict: str = ""


def _medians(benchmarks: Sequence[Sequence[float]]) -> Floats:
    return np.array([np.median(runs) for runs in benchmarks])


def ranking(scores: Scores) -> Ranking:
    """Rank the variants' medians on each benchmark. Equal medians share their ranks."""
    require_scipy()
    from scipy import stats

    ranks = stats.rankdata([-_medians(own) for own in scores.values()], axis=0)
    means = list(map(Rank, scores, ranks.mean(axis=1).tolist()))
    if len(ranks) < 3 or ranks.shape[1] < 2:
        return Ranking(means)
    if (ranks == ranks[0]).all():  # SciPy would divide by zero
        return Ranking(means, 1.0)
    return Ranking(means, min(1.0, float(stats.friedmanchisquare(*ranks).pvalue)))


def signed_rank_test(differences: Sequence[Fraction]) -> tuple[int, float]:
    """Return twice the sum of the signed ranks, and the two-sided p-value (Wilcoxon, 1945).

    Zeros are dropped, and equal sizes share a rank. The p-value is the share of all changes of
    sign that give a sum as far from zero. SciPy counts them too, but with ties only for up to 13.
    """
    kept = [each for each in differences if each]
    sizes = sorted(map(abs, kept))
    doubled = [2 * sizes.index(abs(each)) + sizes.count(abs(each)) + 1 for each in kept]
    total = sum(rank if each > 0 else -rank for rank, each in zip(doubled, kept, strict=True))
    chances = np.ones(1)  # of each sum of the positive ranks
    for rank in doubled:
        chances = (np.append(chances, np.zeros(rank)) + np.append(np.zeros(rank), chances)) / 2
    signed_sums = 2 * np.arange(len(chances)) - sum(doubled)
    return total, min(1.0, float(chances[abs(signed_sums) >= abs(total)].sum()))


@functools.lru_cache(maxsize=256)
def _resampled_shares(runs: int, benchmark: int, side: int) -> Floats:
    """Return each run's share of each bootstrap sample, shaped (samples, runs).

    A sample has one run fewer than there are. With all of them, the interval would be too narrow.
    """
    rng = generator(0, "bootstrap", benchmark, side)
    drawn = (rng.random((RESAMPLES, runs - 1)) * runs).astype(np.intp)
    places = drawn + runs * np.arange(RESAMPLES)[:, None]
    counts = np.bincount(places.ravel(), minlength=RESAMPLES * runs)
    return counts.reshape(RESAMPLES, runs) / (runs - 1)


def _interval_of_a12(outcomes: Sequence[Floats]) -> tuple[float, float] | tuple[None, None]:
    """Return the interval of the mean A12, from resampling the runs within each benchmark."""
    if any(1 in table.shape for table in outcomes):
        return None, None
    sums = np.zeros(RESAMPLES)
    for place, table in enumerate(outcomes):
        firsts, seconds = (_resampled_shares(n, place, side) for side, n in enumerate(table.shape))
        sums += ((firsts @ table) * seconds).sum(axis=1)
    means = np.sort(0.5 + sums / (2 * len(outcomes))).round(12)
    tail = round((RESAMPLES + 1) * ALPHA / 2)
    return float(means[tail - 1]), float(means[-tail])


def _tested(first: str, second: str, scores: Scores) -> tuple[Overall, Evidence]:
    # For each benchmark and each pair of runs: 1 if the first's run is better, and -1 if worse.
    outcomes = [
        1.0 * np.greater.outer(mine, theirs) - np.less.outer(mine, theirs)
        for mine, theirs in zip(scores[first], scores[second], strict=True)
    ]
    leads = [Fraction(int(table.sum()), 2 * table.size) for table in outcomes]  # A12 - 1/2
    total, p = signed_rank_test(leads)
    mine, theirs = _medians(scores[first]), _medians(scores[second])
    wins, ties, losses = (
        int(each.sum()) for each in (mine > theirs, mine == theirs, mine < theirs)
    )
    a12 = float(Fraction(1, 2) + sum(leads) / len(leads))
    low, high = _interval_of_a12(outcomes)
    row = Overall(first, second, wins, ties, losses, a12, low, high, p)
    return row, Evidence(p, 2 / 2 ** len(leads), f"{first if total > 0 else second} is better")


def overall(scores: Scores, pairs: Sequence[tuple[str, str]]) -> list[Overall]:
    """Test each pair by itself, and not by ranks, which depend on the other variants.

    See Benavoli and others (2016).
    """
    tests = [_tested(first, second, scores) for first, second in pairs]
    corrected = verdicts([evidence for _, evidence in tests], TOO_FEW)
    return [
        row._replace(p_holm=p_holm, verdict=verdict)
        for (row, _), (p_holm, verdict) in zip(tests, corrected, strict=True)
    ]
