"""Fronts and grids at their edges: ties, constants, invalid scores and penalties."""

import math
import sys

import moocore
import numpy as np
import pytest
from deap import gp
from support import csv_rows, finished

import gp_snake
from gp_snake import InputError, plugin

FRONT = {"name": "nsga2", "objectives": {"score": "min", "cost": "min"}}


def listed(rows):
    """Return a problem in which the leaf tN scores rows[N], and (same X) scores as X does."""

    class Listed:
        goal = "min"

        def __init__(self):
            self.primitives = gp.PrimitiveSet("listed", 0)
            self.primitives.addPrimitive(abs, 1, name="same")
            for number in range(len(rows)):
                self.primitives.addTerminal(number, name=f"t{number}")

        def score(self, tree, rng, games):
            return dict(rows[int(tree[-1].name[1:])])

    return Listed


def seeded(programs):
    return {"population": len(programs), "initialisation": {"name": "seeded", "programs": programs}}


def leaves(count):
    return seeded([f"t{number}" for number in range(count)])


def stepping(step):
    """Return settings under which the only child of tN is the leaf with the number step(N)."""

    @plugin.mutation
    def onward(rng, tree, language):
        return [language.primitive_set.mapping[f"t{step(int(tree[-1].name[1:]))}"]]

    return {"crossover": 0, "mutation": {"name": onward, "probability": 1}}


def run(rows, **settings):
    return finished(problem=listed(rows), **{"seed": 1, "generations": 0, "jobs": 1, **settings})


def test_a_value_on_a_bins_edge_is_in_that_bin():
    rows = [{"cases": [1], "share": number / 100} for number in range(100)]
    grid = {"name": "map-elites", "grid": {"share": [0, 1, 100]}}
    assert run(rows, algorithm=grid, **leaves(100)).summary["archive"]["coverage"] == 1


def test_a_constant_objective_protects_no_program():
    rows = [{"cases": [e], "cost": 10 - e, "flat": 0} for e in [1, 0, 5, 10, 9, 9.5, 0.5, 1.1]]

    def survivors(*names):
        front = {"name": "nsga2", "objectives": dict.fromkeys(names, "min")}
        settings = leaves(4) | stepping(lambda number: number % 4 + 4)
        return sorted(
            run(rows, out=names[-1], algorithm=front, generations=1, **settings).archive["score"]
        )

    assert survivors("score", "cost", "flat") == survivors("score", "cost")


def test_a_front_keeps_the_smallest_program_of_each_point():
    rows = [{"cases": [1], "cost": 2}, {"cases": [2], "cost": 1}]
    done = run(rows, algorithm=FRONT, **seeded(["(same (same t0))", "t0", "t1"]))
    assert sorted(done.archive["program"]) == ["t0", "t1"]


def test_nsga2_does_not_fill_up_with_single_leaves():
    few = {"champion": {"games": 10, "held_out": 10}, "fitness": {"games": 8}}
    finished(algorithm="nsga2", seed=1, generations=60, **few)
    assert [row["size"] for row in csv_rows("run/population.csv")].count("1") < 20


@pytest.mark.parametrize("algorithm", ["nsga2", "plus"])
@pytest.mark.parametrize("valid", [0, 1])
def test_a_program_without_a_score_is_no_member(algorithm, valid):
    rows = [{"cases": [1 if number < valid else math.nan]} for number in range(3)]
    done = run(rows, algorithm=algorithm, **leaves(3))
    assert done.summary["archive"]["members"] == done.generations["members"][0] == valid


def test_a_penalty_does_not_empty_the_picture():
    errors = [20, 30, 40, sys.float_info.max]
    rows = [{"cases": [error], "cost": 4 - number} for number, error in enumerate(errors[::-1])]
    rows[0]["cost"] = 0
    done = run(rows, algorithm=FRONT, **leaves(4))
    low, high = gp_snake.plot(done, panels="archive").axes[0].get_ylim()
    assert done.summary["archive"]["members"] == 2
    assert 10 < low < 20 < high < 30


def test_seeding_from_a_run_takes_its_whole_archive_or_is_refused():
    rows = [{"cases": [number], "place": number} for number in range(30)]
    grid = {"name": "map-elites", "grid": {"place": [0, 30, 30]}}
    run(rows, out="first", algorithm=grid, **leaves(30))
    start = {"algorithm": grid, "initialisation": {"name": "seeded", "run": "first"}}
    assert run(rows, out="second", population=30, **start).summary["archive"]["members"] == 30
    with pytest.raises(InputError, match="30 programs, and generation 0 has room for 29"):
        run(rows, out="third", population=29, **start)


class Improving:
    """Holds one elite for the cell of even leaves and one for the odd, and logs no figure."""

    def __init__(self, *, grid: dict, floor: float):
        self.elites = {}

    def ask(self, rng, count, tools):
        return tools.vary(rng, self.members() * 10) if self.elites else tools.initial(rng, count)

    def tell(self, trees, scores):
        self.elites |= dict(zip(scores.measures["place"].tolist(), trees, strict=True))

    def members(self):
        return list(self.elites.values())


@pytest.mark.parametrize("name", ["map-elites", Improving])
def test_a_rising_qd_score_is_progress(name):
    """The best error is 0 at once and both cells are filled, but the other elite improves."""
    rows = [{"cases": [n % 2 * (40 - n)], "place": n % 2} for n in range(40)]
    algorithm = {"name": name, "grid": {"place": [0, 2, 2]}, "floor": 50}
    settings = seeded(["t0", "t1"] * 10) | stepping(lambda number: min(number + 2, 10 + number % 2))
    done = run(rows, algorithm=algorithm, generations=30, stop={"stagnation": 2}, **settings)
    assert (done.summary["stopped_by"], done.summary["generations"]) == ("stagnation", 7)


def test_the_hypervolume_of_many_points_and_objectives_is_estimated_closely():
    points = abs(np.random.default_rng(0).normal(size=(70, 8)))
    points *= [1000, *[1] * 7] / np.linalg.norm(points, axis=1, keepdims=True)
    names, reference = ["score", *"abcdefg"], [1100, *[1.1] * 7]
    rows = [dict(zip(["cases", *names[1:]], point, strict=True)) for point in points]
    front = {
        "objectives": dict.fromkeys(names, "min"),
        "reference": dict(zip(names, reference, strict=True)),
    }
    found = run(rows, algorithm={"name": "nsga2", **front}, **leaves(70)).summary["archive"]
    exact = moocore.hypervolume(points, ref=reference)
    assert found["hypervolume"] != exact == pytest.approx(found["hypervolume"], rel=0.005)


def test_map_elites_has_a_grid_for_snake_and_asks_for_one_elsewhere():
    with gp_snake.evolve(algorithm="map-elites") as snake:
        assert list(gp_snake.load_run(snake).config["algorithm"]["grid"]) == ["pace", "turns"]
    with pytest.raises(InputError, match=r"as in \{name: map-elites, grid: \{size"):
        run([{"cases": [1]}], algorithm="map-elites")
