import numpy as np
import pytest
from scipy import stats

import gp_snake
from gp_snake import InputError, parse
from gp_snake.base.parallel.workers import open_workers
from gp_snake.problems.snake import simulation
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import Rules


def test_means_intervals_and_pairs_equal_scipys_on_the_reference_games(monkeypatch):
    monkeypatch.setattr(simulation, "_GAMES_AT_ONCE", 16)
    trees, key = [parse("(if-6 f l)"), parse("(if-6 f r)")], simulation.games_key(4)
    games = [[Player(tree).play(Rules(), key, n) for n in range(40)] for tree in trees]
    lengths = np.array([[2 + len(game.foods) for game in each] for each in games])
    with open_workers(2) as workers:
        (first, _), (pair,) = simulation.simulate(trees, Rules(), 40, 4, workers)
    assert first.mean_length == lengths[0].mean()
    assert first.endings["wall"] == sum(game.ending == "wall" for game in games[0])
    assert first.length_interval == pytest.approx(
        stats.ttest_1samp(lengths[0], 0).confidence_interval(), 1e-5
    )
    assert pair.interval == pytest.approx(stats.ttest_rel(*lengths).confidence_interval(), 1e-4)
    assert simulation.first_game(trees[0], Rules(), 4) == games[0][0]


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 5, 6, 10, 999])
def test_students_t(degrees):
    assert simulation.t_critical(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), 1e-3)


def test_results_do_not_depend_on_jobs():
    one, three = (gp_snake.simulate("(if-6 f l)", games=120_000, jobs=jobs) for jobs in (1, 3))
    assert one == three


def test_a_failing_task_reaches_the_caller():
    with open_workers(2) as workers, pytest.raises(ZeroDivisionError):
        workers.map(lambda number, abandoned: 1 / number, [1, 0, 2])


def test_the_cycle_script_refuses_an_odd_by_odd_board():
    with pytest.raises(InputError, match="5 x 5 board has none"):
        gp_snake.simulate("cycle", rules={"width": 5, "height": 5})


def test_an_interval_of_few_games_stays_within_the_possible_lengths():
    found = gp_snake.simulate("greedy", rules={"width": 5, "height": 5}, games=2)
    assert found.sd_length > 2 and found.length_interval == (3, 25)
