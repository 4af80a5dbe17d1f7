import numpy as np
import pytest

from gp_snake.problems.boards import ratings


def results(points, per_round=1):
    return ratings.Results(np.arange(len(points)) // per_round, np.array(points, float))


def test_unpaired_wins_and_losses_get_wilsons_interval():
    """81 of 263 is the first example of Newcombe (1998)."""
    estimate = ratings.score(results([1] * 81 + [0] * 182))
    assert estimate == pytest.approx((0.3080, 0.2553, 0.3662), abs=1e-4)


def test_the_interval_covers_the_truth_when_an_opening_decides_both_games():
    rng = np.random.default_rng(1)
    estimates = [ratings.score(results(np.repeat(rng.random(30) < 0.7, 2), 2)) for _ in range(1000)]
    assert 0.92 < np.mean([low <= 0.7 <= high for _, low, high in estimates]) < 0.98


def test_a_few_draws_prove_little():
    assert ratings.score(results([0.5] * 4, 2)).low < 0.35


def test_elo():
    assert ratings.elo_difference(10 / 11) == pytest.approx(400)
    assert ratings.elo_difference(1) is None


def test_ratings_recover_the_strengths_that_made_the_results():
    def games(difference):
        wins = round(20_000 / (1 + 10 ** (-difference / 400)))
        return results([1] * wins + [0] * (20_000 - wins))

    rated = ratings.ratings(3, {(0, 1): games(100), (0, 2): games(500), (1, 2): games(400)})
    assert [r.value for r in rated] == pytest.approx([200, 100, -300], abs=1)
    assert all(r.value - 10 < r.low < r.value < r.high < r.value + 10 for r in rated)


def test_clean_sweeps_have_finite_ratings_in_order():
    sweeps = dict.fromkeys([(0, 1), (0, 2), (1, 2)], results([1] * 20, 2))
    first, second, third = ratings.ratings(3, sweeps)
    assert np.isfinite([first, second, third]).all()
    assert first.value > second.value > third.value
