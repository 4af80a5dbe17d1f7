"""Against values worked out without SciPy."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gp_snake.studies.statistics import Samples, comparisons, holm, medians
from gp_snake.studies.success import Attempt, summarise_attempts


def wins(first, second):
    return sum((a > b) + (a == b) / 2 for a in first for b in second)


def compared(**scores):
    return comparisons([Samples(a, b, scores[a], scores[b]) for a, b in combinations(scores, 2)])


@given(
    st.lists(st.integers(0, 5), min_size=1, max_size=6),
    st.lists(st.integers(0, 5), min_size=1, max_size=6),
)
@example([12, 15, 19, 20, 31, 33], [3, 7, 9, 14, 17])
def test_mann_whitney_equals_counting_all_relabellings_ties_or_not(first, second):
    pool, middle = first + second, len(first) * len(second) / 2
    extreme = []
    for chosen in combinations(range(len(pool)), len(first)):
        rest = [value for place, value in enumerate(pool) if place not in chosen]
        extreme.append(
            abs(wins([pool[i] for i in chosen], rest) - middle) >= abs(wins(first, second) - middle)
        )
    (row,) = compared(a=first, b=second)
    assert (row.p, row.a12) == pytest.approx((np.mean(extreme), wins(first, second) / (2 * middle)))


def test_many_runs_of_many_values_get_the_normal_approximation():
    first, second = [*range(70)], [*range(20, 90)]
    ties = sum((n := (first + second).count(v)) ** 3 - n for v in range(90))
    deviation = math.sqrt(4900 / 12 * (141 - ties / (140 * 139)))
    z = (abs(wins(first, second) - 2450) - 0.5) / deviation
    (row,) = compared(a=first, b=second)
    assert row.p == pytest.approx(math.erfc(z / math.sqrt(2)))
    assert row.verdict == "b is better"


def test_120_runs_get_the_exact_p_however_long_counting_takes(monkeypatch):
    monkeypatch.setattr("gp_snake.studies.statistics._MOST_STEPS", 0)
    (row,) = compared(a=range(3), b=range(3, 120))
    assert row.p == pytest.approx(2 / math.comb(120, 3))


def test_a_p_of_exactly_5_percent_shows_no_difference():
    (row,) = compared(a=[0], b=range(1, 40))
    assert (row.p, row.verdict) == (0.05, "too few seeds to tell")


def test_24_separated_variants_all_differ():
    rows = compared(**{f"v{n}": [100 * n + seed for seed in range(10)] for n in range(24)})
    assert len(rows) == 276
    assert all(row.verdict == f"{row.second} is better" for row in rows)


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=9), min_size=2, max_size=4))
@example([[3, 3, 3], [400, 400, 400]])
@example([[1] * 9, [2] * 9, [3] * 3])
def test_a_verdict_never_contradicts_its_p(samples):
    for row in compared(**{f"v{n}": [10 * n + v for v in each] for n, each in enumerate(samples)}):
        assert row.verdict.endswith("is better") == (row.p_holm < 0.05)


DISTRIBUTIONS = {  # each with its median
    "smooth": (lambda rng, n: rng.lognormal(size=n), 1),
    "tied": (lambda rng, n: rng.integers(0, 3, n).astype(float), 1),
    "floor and ceiling": (lambda rng, n: np.clip(rng.normal(200, 400, n), 3, 400), 200),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
@pytest.mark.full
def test_coverage_and_false_positives_from_3_to_30_seeds(name):
    (draw, median), rng, trials = DISTRIBUTIONS[name], np.random.default_rng(1), 150
    covered, alarms = {}, {}
    for seeds in (3, 4, 5, 6, 7, 8, 9, 11, 14, 17, 22, 30):
        samples = {str(trial): draw(rng, seeds) for trial in range(4 * trials)}
        rows = medians(samples)
        if seeds < 6:
            assert {(row.low, row.high) for row in rows} == {(None, None)}
        else:
            covered[seeds] = np.mean([row.low <= median <= row.high for row in rows])
        pairs = [(draw(rng, seeds), draw(rng, seeds)) for _ in range(trials)]
        alarms[seeds] = np.mean([compared(a=a, b=b)[0].p_holm < 0.05 for a, b in pairs])
    # Each figure may stray by three standard errors; their means may not.
    assert min(covered.values()) > 0.95 - 3 * math.sqrt(0.0475 / (4 * trials))
    assert max(alarms.values()) < 0.05 + 3 * math.sqrt(0.0475 / trials)
    assert np.mean(list(covered.values())) >= 0.95
    assert 0.01 < np.mean(list(alarms.values())) <= 0.05


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


@pytest.mark.parametrize(
    ("seeds", "low"), [(6, 1), (7, 1), (8, 1), (9, 2), (12, 3), (20, 6), (30, 10)]
)
def test_the_interval_of_a_median_is_the_sign_tests(seeds, low):
    assert sum(math.comb(seeds, k) for k in range(low)) / 2**seeds <= 0.025
    assert sum(math.comb(seeds, k) for k in range(low + 1)) / 2**seeds > 0.025
    assert medians({"a": range(seeds, 0, -1)}) == [
        ("a", seeds, (seeds + 1) / 2, low, seeds + 1 - low)
    ]


def test_too_few_seeds_are_called_so():
    assert compared(a=[3] * 3, b=[400] * 3) == [("a", "b", 0, 0.1, 0.1, "too few seeds to tell")]
    assert medians({"a": [1, 2, 3]}) == [("a", 3, 2, None, None)]


def test_equal_samples_show_no_difference():
    assert compared(a=[3.0] * 9, b=[3.0] * 9) == [("a", "b", 0.5, 1, 1, "no difference shown")]


@pytest.mark.parametrize(
    ("successes", "failures", "effort", "expected"),
    [
        # Population 100 and 50 generations. Runs needed: 44 at 10%, 21 at 20%, 13 at 30%, 7 at 50%.
        # By generation 4: 500 x 44 = 22,000. By 9: 1,000 x 13 = 13,000. By 29: 3,000 x 7 = 21,000.
        ([4, 9, 9, 19, 29], 5, 13_000, (500 + 1000 + 1000 + 2000 + 3000 + 5 * 5100) / 5),
        ([0] * 9, 1, 200, (900 + 5100) / 9),  # exactly 2 runs, as 0.1 x 0.1 is 0.01
        ([2, 7], 0, 800, 550),  # all succeed: 800 x 1 beats 300 x 7
        ([], 8, None, None),
    ],
)
def test_effort_against_a_table_worked_out_in_the_comments(successes, failures, effort, expected):
    attempts = [Attempt(True, 100 * (generation + 1), 0) for generation in successes]
    row = summarise_attempts("a", attempts + [Attempt(False, 5100, 0)] * failures)
    assert (row.effort, row.expected_evaluations) == (effort, pytest.approx(expected))
    assert row.success_rate == len(successes) / (len(successes) + failures)


def test_the_intervals_of_success():
    none = summarise_attempts("a", [Attempt(False, 10, 0)] * 10)
    assert (none.low, none.high) == (0, pytest.approx(1 - 0.025**0.1))
    half = summarise_attempts("a", [Attempt(n % 2 == 0, 1000, 0) for n in range(100)])
    # 40 and 60 of 100 bound the resamples, and ask for 10 and 6 runs.
    assert (half.effort_low, half.effort, half.effort_high) == (6000, 7000, 10_000)
    rare = summarise_attempts("a", [Attempt(n == 0, 1000, 0) for n in range(20)])
    assert (rare.effort, rare.effort_high) == (90_000, None)


def test_seeds_are_too_few_only_if_no_outcome_could_have_passed():
    others = {"b": range(10, 16), "c": range(100, 120)}
    assert compared(a=[1, 2, 3], **others)[0].verdict == "b is better"
    assert compared(a=[1, 2, 11.5], **others)[0].verdict == "no difference shown"


@pytest.mark.parametrize(("seeds", "misses"), [(61, 4), (200, 5), (1000, 7)])
def test_many_runs_with_many_ties_get_the_exact_p(seeds, misses):
    """All the misses fall to one side or the other, which is a hypergeometric chance."""
    first, second = [400.0] * seeds, [*range(misses), *[400.0] * (seeds - misses)]
    exact = 2 * math.comb(seeds, misses) / math.comb(2 * seeds, misses)
    assert compared(a=first, b=second)[0].p == pytest.approx(exact)
