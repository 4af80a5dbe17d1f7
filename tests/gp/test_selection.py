import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gp_snake.gp import selection
from gp_snake.gp.pareto import front_numbers
from gp_snake.gp.scores import Scores

INFINITY = float("inf")


def scores_of(log_fitness, sizes=None, cases=None, behaviours=None):
    count = len(log_fitness)
    return Scores(
        np.array(log_fitness, float),
        np.array(cases if cases is not None else np.argsort(np.argsort(log_fitness))[:, None]),
        np.array(sizes or [1] * count),
        np.array(behaviours or range(count)),
    )


def shares(select, scores, **options):
    parents = select(np.random.default_rng(1), scores, 40_000, **options)
    return pytest.approx(np.bincount(parents, minlength=len(scores)) / 40_000, abs=0.01)


@pytest.mark.parametrize("name", selection.SELECTIONS)
class TestEverySelection:
    @given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=12), st.integers(1, 20))
    def test_gives_valid_indices_from_its_generator_alone(self, name, log_fitness, count):
        scores = scores_of(log_fitness, [1 + index % 4 for index in range(len(log_fitness))])
        one, again = (
            selection.SELECTIONS[name](np.random.default_rng(3), scores, count) for _ in range(2)
        )
        assert one.tolist() == again.tolist()
        assert len(one) == count
        assert set(one.tolist()) <= set(range(len(scores)))
        assert scores.log_fitness.tolist() == log_fitness

    def test_favours_the_fit_unless_it_is_the_control(self, name):
        parents = selection.SELECTIONS[name](np.random.default_rng(1), scores_of(range(20)), 5000)
        assert (
            parents.mean() == pytest.approx(9.5, abs=0.3)
            if name == "random"
            else parents.mean() > 12
        )


@pytest.mark.parametrize("offset", [0, 5000, -5000], ids=["plain", "overflow", "underflow"])
def test_roulette_picks_in_proportion_to_fitness(offset):
    scores = scores_of(np.log([1, 2, 3, 4]) + offset)
    assert shares(selection.roulette, scores) == [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    ("log_fitness", "expected"),
    [
        ([7, 7], [0.5, 0.5]),
        ([-INFINITY, -INFINITY], [0.5, 0.5]),
        ([-INFINITY, 1], [0, 1]),
        ([INFINITY, 1, INFINITY], [0.5, 0, 0.5]),
    ],
)
def test_roulette_at_the_extremes(log_fitness, expected):
    assert shares(selection.roulette, scores_of(log_fitness)) == expected


def test_tournament_rank_and_parsimony_have_their_textbook_odds():
    assert shares(selection.tournament, scores_of([0, 1, 2]), size=2) == [1 / 9, 3 / 9, 5 / 9]
    assert shares(selection.rank, scores_of([0, 50, 50, 900])) == [1 / 16, 4 / 16, 4 / 16, 7 / 16]
    assert shares(selection.double_tournament, scores_of([0, 0], [9, 3]), size=1) == [0.4, 0.6]


def test_lexicase_keeps_specialists_and_counts_a_behaviour_once():
    cases = [[90, 0], [0, 90], [0, 90], [40, 40], [41, 41], [39, 39]]
    scores = scores_of([0] * 6, cases=cases, behaviours=[0, 1, 1, 2, 3, 4])
    assert shares(selection.lexicase, scores) == [0.5, 0.25, 0.25, 0, 0, 0]


def test_lexicase_lets_those_within_epsilon_through():
    # Epsilon is 10 in both games. Plain lexicase would never pick the fourth.
    cases = [[0, 0], [10, 10], [30, 20], [29, 29], [20, 30]]
    picked = selection.lexicase(np.random.default_rng(1), scores_of([0] * 5, cases=cases), 500)
    assert set(picked) == {2, 3, 4}


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 5)), min_size=1, max_size=25))
def test_pareto_fronts_equal_the_definition(points):
    expected, left, front = {}, set(points), 0
    while left:
        free = {p for p in left if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in left)}
        expected |= dict.fromkeys(free, front)
        left, front = left - free, front + 1
    fitness, sizes = zip(*points, strict=True)
    assert front_numbers(np.column_stack([-np.array(fitness), sizes])).tolist() == [
        expected[p] for p in points
    ]


def test_nsga2_keeps_both_ends_of_the_front():
    scores = scores_of([9, 1, 8, 0], sizes=[50, 1, 60, 2])
    assert set(selection.nsga2(np.random.default_rng(1), scores, 200)) == {0, 1}


def test_copies_of_one_leaf_do_not_crowd_the_rest_out_of_nsga2():
    scores = scores_of([0] * 6 + [9, 8], sizes=[1] * 6 + [50, 60])
    assert {6, 7} < set(selection.nsga2(np.random.default_rng(1), scores, 200))


def test_niches_breed_from_each_style_and_mostly_from_its_best():
    # The first three share a band. The last is the least fit, but has a band to itself.
    scores = dataclasses.replace(scores_of([5, 9, 7, 1]), styles=np.array([10, 11, 12, 40]))
    assert shares(selection.niches, scores, width=1, size=1) == [1 / 8, 1 / 4, 1 / 8, 1 / 2]
    assert shares(selection.niches, scores, width=1, size=2) == [3 / 16, 3 / 8, 3 / 16, 1 / 4]


def test_without_styles_niches_go_by_size():
    scores = scores_of([5, 9, 1], sizes=[3, 3, 30])
    assert shares(selection.niches, scores, size=1) == [1 / 4, 1 / 4, 1 / 2]


def test_automatic_holds_tournaments_among_behaviours_and_shares_a_win_among_sizes():
    scores = scores_of([1, 1, 1, 1, 2, 2], sizes=[3, 3, 3, 3, 5, 9], behaviours=[0, 0, 0, 0, 1, 1])
    assert shares(selection.automatic, scores) == [0, 0, 0, 0, 0.5, 0.5]
    copies = scores_of([1] * 5, sizes=[3, 3, 3, 9, 3], behaviours=[0, 0, 0, 0, 1])
    parents = selection.automatic(np.random.default_rng(1), copies, 40_000)
    assert np.bincount(parents.clip(2))[2:] / 40_000 == pytest.approx([0.25, 0.25, 0.5], abs=0.01)


@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
@pytest.mark.parametrize(("cases", "share"), [(5, 0), (10, 0.1), (5000, 0.1)])
def test_automatic_lets_a_specialist_breed_if_there_are_many_cases(cases, share, scale):
    # The second alone passes a fifth of the cases, and so wins a fifth of lexicase's half.
    is_special = np.arange(cases) % 5 == 0
    table = scale * (np.array([~is_special, is_special]) - 1.0)
    parents = selection.automatic(np.random.default_rng(1), scores_of([1, 0], cases=table), 10_000)
    assert parents.mean() == pytest.approx(share, abs=0.025)


def test_invalid_programs_neither_breed_nor_widen_the_epsilon_of_automatic():
    table = np.repeat([[0], [-1], [-2], [-1e300], [-1e300], [-1e300]], 10, axis=1)
    scores = scores_of([0, -1, -2] + [-INFINITY] * 3, cases=table)
    # Epsilon is 1, so lexicase shares its half between the first two.
    assert shares(selection.automatic, scores) == [0.74, 0.26, 0, 0, 0, 0]


def test_automatic_breeds_from_invalid_programs_if_there_are_no_others():
    scores = scores_of([-INFINITY] * 2, cases=np.full((2, 10), -1e300))
    assert shares(selection.automatic, scores) == [0.5, 0.5]
