"""Comparing the variants of a study. Needs SciPy, the extra `study`."""

import functools
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from gp_snake.base.errors import missing_extra
from gp_snake.gp.scores import Floats, Indices

ALPHA = 0.05
RESAMPLES = 1999  # of a bootstrap
# With fewer seeds, even the range of all the values covers the median less than 95% of the time.
MIN_SEEDS = 6
# A p-value is exact for up to `_ALWAYS_EXACT_RUNS` runs in all, and for more if counting takes at
# most `_MOST_STEPS` steps. Otherwise there are so many different values that the normal
# approximation is close.
_ALWAYS_EXACT_RUNS, _MOST_STEPS = 120, 10_000_000


class Median(NamedTuple):
    variant: str
    seeds: int
    median: float
    low: float | None  # the exact interval from order statistics, which covers at least 95%
    high: float | None


class Comparison(NamedTuple):
    first: str
    second: str
    # The three numbers are None for a pair that is not tested.
    a12: (
        float | None
    )  # the chance that a run of the first beats one of the second (Vargha, Delaney)
    p: float | None  # Mann-Whitney, two-sided
    p_holm: float | None
    verdict: str


class Samples(NamedTuple):
    """Two variants' scores, of which the higher ones are called `praise`."""

    first: str
    second: str
    first_scores: Sequence[float]
    second_scores: Sequence[float]
    praise: str = "better"


class Evidence(NamedTuple):
    p: float
    least_p: float  # what the test would give if the samples did not overlap at all
    claim: str  # the verdict if the difference is shown


def require_scipy() -> None:
    if find_spec("scipy") is None:
        raise missing_extra("A study", "study")


def medians(scores: Mapping[str, Sequence[float]]) -> list[Median]:
    require_scipy()
    from scipy import stats

    rows = []
    for variant, values in scores.items():
        ordered, low, high = sorted(map(float, values)), None, None
        # The median lies below the k-th smallest value if fewer than k values fall below it.
        chances = stats.binom.cdf(range(len(ordered)), len(ordered), 0.5)
        if k := int((chances <= ALPHA / 2).sum()):
            low, high = ordered[k - 1], ordered[-k]
        rows.append(Median(variant, len(ordered), float(np.median(ordered)), low, high))
    return rows


@functools.lru_cache(maxsize=256)
def _rank_sum_chances(ranks: tuple[int, ...], count: int) -> tuple[Indices, Floats] | None:
    """Return the possible sums of `count` of the ranks, and their probabilities.

    The result is None if counting would take too long. Equal ranks are drawn as a group. The
    largest group comes last and needs no counting, since it supplies all the remaining draws.
    """
    from scipy.special import gammaln

    log_factorials = gammaln(np.arange(len(ranks) + 1) + 1)

    def log_ways(among: Any, chosen: Any) -> Any:
        return log_factorials[among] - log_factorials[chosen] - log_factorials[among - chosen]

    (last_rank, _), *groups = Counter(ranks).most_common()
    missing, sums, chances = np.array([count]), np.array([0]), np.array([1.0])
    left, steps = len(ranks), 0
    for rank, size in sorted(groups):
        steps += len(sums) * (size + 1)
        if steps > _MOST_STEPS and len(ranks) > _ALWAYS_EXACT_RUNS:
            return None
        rest = missing[:, None] - np.arange(size + 1)
        state, drawn = np.nonzero((rest >= 0) & (rest <= left - size))
        before = missing[state]
        odds = (
            log_ways(size, drawn) + log_ways(left - size, before - drawn) - log_ways(left, before)
        )
        codes = (sums[state] + rank * drawn) * (count + 1) + before - drawn
        codes, places = np.unique(codes, return_inverse=True)
        chances, left = np.bincount(places, chances[state] * np.exp(odds)), left - size
        sums, missing = np.divmod(codes, count + 1)
    return sums + last_rank * missing, chances


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """Return A12 and the two-sided p-value of the Mann-Whitney test.

    The p-value is the share of all relabellings of the runs that set the two samples at least as
    far apart. SciPy's exact test cannot handle ties, and its approximation misleads when the
    samples are small or far apart.
    """
    from scipy import stats

    n, m = len(first), len(second)
    doubled = (2 * stats.rankdata([*first, *second])).astype(int)  # tied ranks may end in a half
    rank_sum, expected = int(doubled[:n].sum()), n * (n + m + 1)
    a12 = 0.5 + (rank_sum - expected) / (2 * n * m)
    if rank_sum == expected:
        return a12, 1.0
    counted = _rank_sum_chances(tuple(sorted(doubled.tolist())), n)
    if counted is None:
        return a12, float(stats.mannwhitneyu(first, second, method="asymptotic").pvalue)
    sums, chances = counted
    p = float(chances[abs(sums - expected) >= abs(rank_sum - expected)].sum())
    relabellings = math.comb(n + m, n)
    if relabellings < 10**10:  # rounding errors must not take a p of exactly 1/20 below `ALPHA`
        p = round(p * relabellings) / relabellings
    return a12, min(1.0, p)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values after Holm's (1979) step-down correction for testing many pairs."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for step, index in enumerate(np.argsort(p_values, kind="stable")):
        corrected[index] = highest = min(
            1.0, max(highest, (len(p_values) - step) * p_values[index])
        )
    return corrected


def verdicts(tests: Sequence[Evidence], too_few: str) -> list[tuple[float, str]]:
    """Return each test's Holm p and verdict. A claim is made exactly when Holm p is below 5%."""
    corrected, rows = holm([test.p for test in tests]), []
    steps = sorted(zip((test.p for test in tests), corrected, strict=True))
    for (p, least, claim), p_holm in zip(tests, corrected, strict=True):
        ahead = bisect_left(steps, (min(least, p), 0))
        at_best = max((len(tests) - ahead) * least, steps[ahead - 1][1] if ahead else 0)
        failure = too_few if at_best >= ALPHA else "no difference shown"
        rows.append((p_holm, claim if p_holm < ALPHA else failure))
    return rows


def comparisons(pairs: Sequence[Samples]) -> list[Comparison]:
    """Test each pair, with one correction for them all."""
    require_scipy()
    a12s, tests = [], []
    for first, second, mine, theirs, praise in pairs:
        a12, p = mann_whitney(mine, theirs)
        least = 2 / math.comb(len(mine) + len(theirs), len(mine))
        a12s.append(a12)
        tests.append(Evidence(p, least, f"{first if a12 > 0.5 else second} is {praise}"))
    corrected = verdicts(tests, "too few seeds to tell")
    return [
        Comparison(pair.first, pair.second, a12, test.p, *verdict)
        for pair, a12, test, verdict in zip(pairs, a12s, tests, corrected, strict=True)
    ]
