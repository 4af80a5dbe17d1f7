"""A problem that minimises: every table, target and verdict goes its way."""

import math
import operator
from pathlib import Path

import numpy as np
import pytest
from deap import gp
from support import ROOT, csv_rows, output

import gp_snake
from gp_snake import InputError, evolve, load_run, plugin, resume, run_study
from gp_snake.gp.selection import SELECTIONS

X = np.array([-1.0, 0.0, 1.0, 2.0, 3.0])
SMALL = {"seed": 1, "population": 40, "generations": 8, "max_size": 25}
SMALL |= {"initialisation": "ramped"}


@plugin.problem
class Lowest:
    goal, sign = "min", 1

    def __init__(self, *, offset: float = 0.0):
        self.offset, self.primitives = offset, gp.PrimitiveSet("p", 1)
        for function in (operator.add, operator.mul, np.divide):
            self.primitives.addPrimitive(function, 2)

    def score(self, tree, rng, games):
        errors = abs(gp_snake.compile(tree, self.primitives)(X) - X**3 - X**2 - 2 * X)
        return {"cases": self.sign * (errors + self.offset), "depth": tree.height}


@plugin.problem
class Highest(Lowest):
    goal, sign = "max", -1


GRID = {"name": "map-elites", "grid": {"depth": [0, 8, 8]}}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "search",
    [
        *({"selection": name} for name in SELECTIONS if name != "niches"),
        *({"algorithm": name} for name in ("plus", GRID)),
    ],
    ids=str,
)
def test_minimising_is_maximising_the_negative(search):
    low, high = (
        list(evolve(SMALL, problem=each, rules={"offset": -3}, **search))
        for each in (Lowest, Highest)
    )
    assert [row.best_program for row in low] == [row.best_program for row in high]
    assert [row.best_score for row in low] == [-row.best_score for row in high]
    assert all(row.best_score <= row.mean_score < math.inf for row in low)
    assert low[0].invalid > 0


def test_the_log_and_the_target_have_the_users_own_numbers():
    run = evolve(
        SMALL,
        problem=Lowest,
        lineage=True,
        selection="lexicase",
        stop={"target": 1.5},
        generations=99,
        out="run",
    )
    scores = [row.best_score for row in run]
    assert min(scores[:-1]) > 1.5 >= scores[-1] == run.summary["champion"]["mean_score"]
    last = load_run("run").generations
    first = [row for row in csv_rows("run/lineage.csv") if row["origin_time"] == "0"]
    means = [float(row["mean_score"]) for row in first if row["mean_score"]]
    assert last["invalid"][0] == 40 - len(means) > 0
    assert last["mean_score"][0] == pytest.approx(np.mean(means))
    assert last["best_fitness"][-1] == pytest.approx(1 / (1 + scores[-1]))
    assert gp_snake.plot("run").axes[0].get_ylabel() == "Score (lower is better)"
    with pytest.raises(InputError, match="began with the goal 'min'"):
        resume("run", generations=100, problem=Highest)


@pytest.mark.parametrize("algorithm", ["generational", "nsga2", GRID], ids=str)
@pytest.mark.full
def test_a_run_without_a_valid_tree_still_finishes(algorithm):
    class Hopeless(Lowest):
        def score(self, tree, rng, games):
            return {"cases": [math.nan], "depth": math.nan}

    rows = list(
        evolve(SMALL, problem=Hopeless, algorithm=algorithm, generations=2, lineage=True, out="run")
    )
    assert [row.invalid for row in rows] == [40] * 3
    assert load_run("run").summary["champion"]["mean_score"] is None
    assert "invalid" in Path(output("report", "run").strip()).read_text()


def test_archives_go_by_the_goal(caplog):
    list(evolve(SMALL, problem=Lowest, algorithm=GRID, out="bare"))
    assert "qd_score" not in load_run("bare").summary["archive"]
    *_, last = evolve(SMALL, problem=Lowest, algorithm=GRID | {"floor": 10}, out="map")
    errors = load_run("map").archive["held_out_score"]
    wanted = pytest.approx((10 - errors).clip(0).sum())
    assert load_run("map").summary["archive"]["qd_score"] == wanted == last.qd_score
    list(evolve(SMALL, problem=Lowest, algorithm={"name": "nsga2", "unique": True}, out="front"))
    front = load_run("front").archive
    by_size = front["held_out_score"][np.argsort(front["size"])]
    assert len(by_size) > 2 and (np.diff(by_size) < 0).all()
    assert not caplog.text
    backwards = {"name": "nsga2", "objectives": {"score": "max", "size": "min"}}
    evolve(SMALL, problem=Lowest, algorithm=backwards).close()
    assert "goes against the problem's goal" in caplog.text


@pytest.mark.parametrize("metric", [None, "tests.same"])
@pytest.mark.full
def test_a_study_finds_the_lower_error_better(metric):
    variants = {"tiny": {"max_size": 1}, "roomy": {}}
    settings = SMALL | {"seed": None, "generations": 2, "tests": {"same": {}}, "problem": Lowest}
    study = run_study(
        settings, seeds=5, variants=variants, target=9, metric=metric, jobs=1, out="s"
    )
    assert study.medians["median"][0] > 9 > study.medians["median"][1]
    assert study.comparisons["verdict"] == ["roomy is better"]
    assert study.success["successes"] == [0, 5]
    assert "9 or less" in study._repr_html_()


def test_entries_of_train_get_the_plain_mean():
    train = [{"rules": {"offset": -20}}, {"rules": {"offset": 4}}]
    mixed = next(evolve(SMALL, problem=Lowest, train=train))
    alone = next(evolve(SMALL, problem=Lowest, rules={"offset": -8}))
    assert mixed.best_log_fitness == pytest.approx(alone.best_log_fitness)
    assert (mixed.best_score, mixed.invalid) == (pytest.approx(alone.best_score), alone.invalid)


def test_a_goal_that_does_not_count_is_refused():
    class Misspelt(Lowest):
        goal = "minimize"

        def score(self, tree, rng, games):
            return [1]

    class Weighted(Misspelt):
        goal, weights = None, (-1.0,)

    with pytest.raises(InputError, match="the goal 'minimize' would have no effect"):
        evolve(SMALL, problem=Misspelt)
    with pytest.raises(InputError, match="DEAP's weights would have no effect"):
        evolve(SMALL, problem=Weighted)


@pytest.mark.full
def test_the_regression_example_has_a_front_and_held_out_rows(caplog):
    run = evolve(ROOT / "experiments/regression.yaml", seed=1, generations=15, jobs=1, out="run")
    list(run)
    champion, archive = run.summary["champion"], load_run("run").archive
    assert (champion["games"], champion["basis"]) == (40, "held-out")
    assert len(archive["score"]) > 3 and (archive["score"] != archive["held_out_score"]).all()
    assert not caplog.text
