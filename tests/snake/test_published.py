import math

import numpy as np
import pytest

import gp_snake
from gp_snake.gp.scores import from_log
from gp_snake.problems.snake import fitness
from gp_snake.problems.snake.published import published_programs

GAMES = 10_000


def log_fitness(length, time, **constants):
    means = np.array([length]), np.array([time])
    return fitness.published(*means, 3, fitness.Constants(**constants))[0]


@pytest.mark.parametrize("rules", ["original", "standard"])
@pytest.mark.parametrize("index", range(11))
def test_each_published_program_matches(index, rules):
    row = published_programs()[index]
    ours = gp_snake.simulate(row["program"], rules=rules, games=GAMES)
    for measure, rounding in [("length", 0.005), ("time", 0.05)]:
        margin = 4 * row[rules][f"sd_{measure}"] * math.sqrt(1 / GAMES + 1 / 100_000) + rounding
        expected = pytest.approx(row[rules][f"mean_{measure}"], abs=margin)
        assert getattr(ours, f"mean_{measure}") == expected


def test_the_formulas_worked_example():
    assert log_fitness(48.89, 1934.27) / math.log(1.23) == pytest.approx(39.8147, abs=5e-5)


@pytest.mark.parametrize("con", [5.0, -5.0])
def test_the_constant_is_added_to_the_power(con):
    assert math.exp(log_fitness(48.89, 1934.27, con=con)) == pytest.approx(
        1.23**39.8147 + con, 1e-5
    )


def test_a_fitness_too_large_for_a_float_keeps_its_logarithm():
    assert log_fitness(60_000, 0, con=-1) == pytest.approx(60_000 * math.log(1.23))
    assert from_log(log_fitness(60_000, 0)) is None


@pytest.mark.full
def test_the_published_experiment_reaches_the_published_level():
    runs = [gp_snake.evolve("published", seed=seed) for seed in range(1, 10)]
    assert all(run.champion for run in runs)
    assert np.median([run.summary["champion"]["mean_length"] for run in runs]) >= 36
