"""The tests across benchmarks, against SciPy and in seeded simulations."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gp_snake.studies.ranking import overall, ranking, signed_rank_test
from gp_snake.studies.statistics import Samples, comparisons


@given(
    st.lists(st.integers(-4, 4), min_size=2, max_size=9).filter(lambda d: np.count_nonzero(d) > 1)
)
def test_the_signed_rank_test_equals_scipys_count_with_ties_and_zeros(differences):
    kept = [each for each in differences if each]
    wanted = stats.wilcoxon(kept, method=stats.PermutationMethod(n_resamples=np.inf)).pvalue
    assert signed_rank_test([Fraction(d, 10) for d in differences])[1] == pytest.approx(wanted)


@pytest.mark.parametrize("count", [6, 13, 40, 100])
def test_the_signed_rank_test_equals_scipys_exact_one_without_ties(count):
    rng = np.random.default_rng(count)
    differences = np.arange(1, count + 1) * rng.choice([-1, 1, 1], count)
    wanted = stats.wilcoxon(differences, method="exact").pvalue
    assert signed_rank_test(list(map(Fraction, differences.tolist())))[1] == pytest.approx(wanted)


def test_leads_of_equal_size_share_a_rank_whatever_floats_would_make_of_them():
    # As floats, 0.7 - 0.5 is smaller than 0.5 - 0.3.
    ahead, behind = [[1] * 7 + [-1] * 3] * 4, [[1] * 3 + [-1] * 7] * 2
    (row,) = overall({"a": ahead + behind, "b": [[0] * 10] * 6}, [("a", "b")])
    assert row[2:5] == (4, 0, 2)
    assert (row.a12, row.p) == pytest.approx((3.4 / 6, stats.binomtest(4, 6).pvalue))


def test_ranks_and_friedmans_p_equal_scipys():
    scores = np.random.default_rng(1).integers(0, 4, (4, 9, 5)) + np.arange(4)[:, None, None] // 2
    ranks, p = ranking(dict(zip("abcd", scores, strict=True)))
    medians = np.median(scores, axis=2)
    wanted = np.mean([stats.rankdata(-column) for column in medians.T], axis=0)
    assert [each.mean_rank for each in ranks] == pytest.approx(wanted)
    assert p == pytest.approx(stats.friedmanchisquare(*medians).pvalue)


def test_variants_that_tie_everywhere_share_a_rank_and_do_not_differ():
    scores = dict.fromkeys("abc", [[1, -np.inf]] * 7)
    assert ranking(scores) == ([("a", 2), ("b", 2), ("c", 2)], 1)
    (row,) = overall(scores, [("a", "b")])
    assert (row.ties, row.a12, row.p, row.verdict) == (7, 0.5, 1, "no difference shown")


@pytest.mark.parametrize(
    ("benchmarks", "variants", "verdict"),
    [
        (5, 2, "too few benchmarks to tell"),
        (6, 2, "1 is better"),
        (6, 3, "too few benchmarks to tell"),
        (7, 3, "1 is better"),
    ],
)
def test_a_verdict_takes_enough_benchmarks_for_the_number_of_pairs(benchmarks, variants, verdict):
    scores = {str(n): [[n, n + 0.5]] * benchmarks for n in range(variants)}
    assert overall(scores, list(combinations(scores, 2)))[0].verdict == verdict


def test_the_verdict_follows_the_signed_ranks_and_not_the_mean():
    slightly, far = [[1] * 51 + [-1] * 49] * 19, [[-1] * 100]
    (row,) = overall({"a": slightly + far, "b": [[0]] * 20}, [("a", "b")])
    assert row.a12 < 0.5
    assert (row.verdict, row.a12_low) == ("a is better", None)


@pytest.mark.parametrize(
    ("variants", "benchmarks", "seeds", "levels"),
    [(2, 8, 8, 1000), (3, 13, 10, 3), pytest.param(5, 13, 10, 1000, marks=pytest.mark.full)],
)
def test_equal_methods_differ_in_at_most_5_percent_of_studies(variants, benchmarks, seeds, levels):
    """The bound allows for two standard errors of the simulation."""
    rng, studies = np.random.default_rng(variants), 1000 if variants == 5 else 100
    within = across = friedman = 0
    for _ in range(studies):
        scales = 10.0 ** rng.integers(-3, 3, (benchmarks, 1))
        scores = {
            str(n): rng.integers(0, levels, (benchmarks, seeds)) * scales for n in range(variants)
        }
        pairs = list(combinations(scores, 2))
        samples = [
            Samples(a, b, scores[a][n], scores[b][n]) for n in range(benchmarks) for a, b in pairs
        ]
        within += any("better" in row.verdict for row in comparisons(samples))
        across += any("better" in row.verdict for row in overall(scores, pairs))
        friedman += (ranking(scores).friedman_p or 1) < 0.05
    assert max(within, across, friedman) / studies <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / studies)


@pytest.mark.parametrize("seeds", [3, 10])
def test_the_interval_covers_the_true_mean_a12(seeds):
    rng, shifts = np.random.default_rng(seeds), np.linspace(-0.5, 1.5, 8)[:, None]
    truth, covered = stats.norm.cdf(shifts / np.sqrt(2)).mean(), 0
    for _ in range(200):
        a, b = rng.normal(size=(2, 8, seeds))
        (row,) = overall({"a": a + shifts, "b": b}, [("a", "b")])
        covered += row.a12_low <= truth <= row.a12_high
    assert 0.92 <= covered / 200 < 1
