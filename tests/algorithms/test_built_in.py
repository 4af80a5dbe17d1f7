"""`plus`, `nsga2` and `map-elites` against plain statements of their papers."""

import json
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from deap import base
from deap.tools import emo
from hypothesis import given
from hypothesis import strategies as st
from support import MAP_ELITES, NSGA2, SHORT_RUN, breeding, csv_rows, load_config, results

from gp_snake import InputError, Scores, evolve, load_run, parse, resume
from gp_snake.algorithms.archives import Grid
from gp_snake.algorithms.nsga2 import Nsga2
from gp_snake.gp.scores import Measures
from gp_snake.gp.streams import stream_key
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import Rules

ALGORITHMS = [{"name": "plus", "parents": 4}, NSGA2, MAP_ELITES]
BY_LENGTH = {**SHORT_RUN, "fitness": {"formula": "length", "games": 4}, "max_size": 30}
BY_LENGTH["champion"] = {"games": 40, "held_out": 10}


def played(program, key, games):
    """By the reference game."""
    traces = [Player(parse(program)).play(Rules(), key, number) for number in range(games)]
    length, moves = np.mean([2 + len(t.foods) for t in traces]), "".join(t.moves for t in traces)
    turns = 1 - moves.count("f") / len(moves) if moves else 0
    return {"length": length, "pace": len(moves) / games / (length - 2), "turns": turns}


def cell_of(measures):
    return min(5, int(measures["pace"] / 10)), min(4, int(measures["turns"] * 5))


def generations_of(folder):
    family = csv_rows(Path(folder, "lineage.csv"))
    return [family[start : start + 30] for start in range(0, len(family), 30)]


def parents_of(rows):
    return {parent for row in rows for parent in json.loads(row["ancestor_list"])}


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm["name"])
@pytest.mark.parametrize("more", [{"stride": 2}, {"lineage": True, "resample": True}])
def test_a_run_is_the_same_on_any_cores_by_either_breeding_and_when_stopped(algorithm, more):
    settings = {**BY_LENGTH, "algorithm": algorithm, "population": 31, **more}
    with breeding(in_kernel=False):
        list(evolve(settings, out="whole", jobs=1))
    with breeding(in_kernel=True):
        with evolve(settings, out="cut", jobs=2, generations=9) as run:
            list(islice(run, 5))
        assert [row.generation for row in resume("cut")] == list(range(4, 10))
        list(resume("cut", generations=12))
    assert results("cut") == results("whole")


def test_plus_breeds_from_the_fittest_of_parents_and_children():
    list(evolve(BY_LENGTH, algorithm=ALGORITHMS[0], lineage=True, out="run"))
    first, *later = generations_of("run")
    kept = sorted(first, key=lambda row: -float(row["log_fitness"]))[:4]
    for children in later:
        assert parents_of(children) == {int(row["id"]) for row in kept}
        kept = sorted(children + kept, key=lambda row: -float(row["log_fitness"]))[:4]
    assert load_run("run").archive["program"] == [row["program"] for row in kept]


def test_map_elites_keeps_the_fittest_of_each_cell_and_is_reported_by_held_out_games():
    rows = list(evolve(BY_LENGTH, algorithm=MAP_ELITES, lineage=True, generations=5, out="run"))
    elites, ages = {}, set()
    for row, children in zip(rows, generations_of("run"), strict=True):
        if row.generation:
            assert parents_of(children) <= {int(elite["id"]) for elite in elites.values()}
            ages |= {row.generation - parent // 30 for parent in parents_of(children)}
        for child in children:
            child |= played(child["program"], stream_key(5, "training", 0), 4)
            if child["length"] > elites.get(cell_of(child), {"length": 0})["length"]:
                elites[cell_of(child)] = child
        assert (row.members, row.coverage) == (len(elites), len(elites) / 30)
        assert row.qd_score == pytest.approx(sum(elite["length"] for elite in elites.values()))
    assert max(ages) >= 4

    run, best = load_run("run"), {}
    trained = {elite["program"]: elite for elite in elites.values()}
    assert sorted(run.archive["program"]) == sorted(trained)
    for place, program in enumerate(run.archive["program"]):
        held_out = played(program, stream_key(5, "held-out"), 10)
        for name, value in held_out.items():
            assert run.archive[f"held_out_{name}"][place] == pytest.approx(value)
            assert run.archive[name][place] == pytest.approx(trained[program][name])
        best[cell_of(held_out)] = max(best.get(cell_of(held_out), 0), held_out["length"])
    figures = {"members": len(elites), "coverage": len(best) / 30, "qd_score": sum(best.values())}
    assert run.summary["archive"] == pytest.approx(figures)
    assert figures["qd_score"] != pytest.approx(rows[-1].qd_score)


def test_each_whole_number_has_its_own_bin():
    sizes = Measures(size=np.arange(-1.0, 102))
    assert Grid({"size": [0, 100, 100]}).cells(sizes).tolist() == [0, *range(100), 99, 99]


def test_a_run_is_seeded_from_all_of_an_archive():
    list(evolve(BY_LENGTH, algorithm=MAP_ELITES, generations=6, out="first"))
    archive = set(load_run("first").archive["program"])
    # The champion and the last generation are seeds too, so some member must be in neither.
    last = {row["program"] for row in csv_rows("first/population.csv")}
    assert archive - last - {str(load_run("first").champion)}
    seeded = evolve(BY_LENGTH, initialisation={"name": "seeded", "run": "first"}, generations=0)
    programs = load_run(seeded).config["initialisation"]["programs"]
    assert archive <= set(programs)


def test_a_reference_that_no_member_passes_is_warned_of(caplog):
    swapped = {"name": "nsga2", "reference": {"length": 200, "size": 0}}
    list(evolve(BY_LENGTH, algorithm=swapped, generations=0))
    assert "the hypervolume is 0" in caplog.text


def test_with_new_games_a_member_is_stored_with_the_score_that_it_was_kept_for():
    list(evolve(BY_LENGTH, algorithm="plus", resample=True, lineage=True, out="run"))
    logged = sorted(float(row["log_fitness"]) for row in csv_rows("run/lineage.csv"))
    assert sorted(load_run("run").archive["log_fitness"]) == logged[-10:]


class Fitness(base.Fitness):
    weights = (1.0, -1.0, 1.0)


class Individual(list):
    def __init__(self, point):
        self.fitness = Fitness(tuple(point))


def told(algorithm, points, first=0):
    """A tree is stood in for by a list that holds its number."""
    rows = np.zeros(len(points), int)
    measures = Measures(zip("abc", points.T, strict=False))
    scores = Scores(rows, rows[:, None], rows, rows, None, measures)
    algorithm.tell([[first + row] for row in range(len(points))], scores)


@given(st.integers(0, 10**6), st.integers(6, 30))
def test_nsga2_keeps_the_survivors_that_deaps_does(seed, count):
    points = np.random.default_rng(seed).random((2 * count, 3))
    algorithm = Nsga2(objectives={"a": "max", "b": "min", "c": "max"})
    told(algorithm, points[:count])
    told(algorithm, points[count:], first=count)
    everyone = [Individual(point) for point in points]
    chosen = emo.selNSGA2(everyone, count)
    ours = [everyone[number] for (number,) in algorithm.population]

    def standing(individuals):  # the ends of a front tie, and either may be taken
        fronts = emo.sortNondominated(everyone, len(everyone))
        front_of = {id(each): number for number, front in enumerate(fronts) for each in front}
        return sorted((front_of[id(each)], each.fitness.crowding_dist) for each in individuals)

    assert standing(ours) == standing(chosen)


def test_nsga2s_parents_win_binary_tournaments_by_front_and_then_by_crowding():
    class Tools:
        def breed(self, rng, trees, places):
            return [trees[place][0] for place in places]

    algorithm = Nsga2(objectives={"a": "min", "b": "min"})
    told(algorithm, np.array([[0.0, 2], [1, 1], [2, 0], [3, 3]]))
    wins = Counter(algorithm.ask(np.random.default_rng(1), 16_000, Tools()))
    assert [wins[n] / 1000 for n in range(4)] == pytest.approx([6, 3, 6, 1], abs=0.25)


def test_nsga2s_members_are_the_first_front_and_its_hypervolume_is_their_area():
    *_, last = evolve(BY_LENGTH, algorithm=NSGA2, lineage=True, out="run")
    seen = {(float(r["mean_length"]), int(r["size"])) for r in csv_rows("run/lineage.csv")}
    front = {p for p in seen if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in seen)}
    run = load_run("run")
    sizes = run.archive["size"]
    assert sorted(zip(run.archive["length"], sizes, strict=True)) == sorted(front)

    def area(lengths):
        return sum(max(lengths[sizes <= size], default=0) for size in range(50))

    assert last.hypervolume == pytest.approx(area(run.archive["length"]))
    held_out = area(run.archive["held_out_length"])
    assert run.summary["archive"] == pytest.approx({"members": len(front), "hypervolume": held_out})


def test_an_interrupted_run_is_finished_with_the_archive_that_its_log_ends_with():
    list(evolve(BY_LENGTH, algorithm=MAP_ELITES, generations=4, out="whole"))
    with evolve(BY_LENGTH, algorithm=MAP_ELITES, out="cut") as run:
        first = (next(run), Path("cut/checkpoint.json").read_bytes())[1]
        list(islice(run, 4))
    Path("cut/checkpoint.json").write_bytes(first)
    resume("cut", finish=True)
    for name in ("archive.csv", "population.csv", "champion.sexp"):
        assert results("cut")[name] == results("whole")[name]


def test_only_the_generational_algorithm_draws_new_games_unless_told_otherwise():
    only = {"initialisation": {"name": "seeded", "programs": "(if-6 f l)"}}
    only |= {"crossover": 0, "mutation": 0, "generations": 3}

    def sets_of_games(**settings):
        return len({row.best_time for row in evolve(SHORT_RUN, **only, **settings)})

    assert [sets_of_games(), sets_of_games(resample=False)] == [4, 1]
    assert [sets_of_games(algorithm="plus"), sets_of_games(algorithm="plus", resample=True)] == [
        1,
        4,
    ]


@pytest.mark.full
def test_gomoku_has_the_algorithms_too():
    grid = {"moves": [0, 60, 6], "size": [0, 20, 4]}
    small = {"population": 6, "generations": 1, "champion": {"games": 2, "held_out": 2}}
    algorithm = {"name": "map-elites", "grid": grid}
    run = evolve(problem="gomoku", fitness={"games": 2, "depth": 1}, algorithm=algorithm, **small)
    assert len(list(run)) > 0 and 0 < run.summary["archive"]["coverage"] <= 0.5


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        ("{name: map-elites, grid: {}}", "grid needs a measure"),
        ("{name: map-elites, grid: {turn: [0, 1, 5]}}", "'turn'. Did you mean 'turns'"),
        ("{name: map-elites, grid: {pace: [5, 5, 5]}}", "grid.pace has an empty range"),
        ("{name: map-elites, grid: {pace: [0, 5]}}", r"must be \[low, high, bins\]"),
        ("{name: map-elites, grid: {pace: [0, 5, 2.5]}}", "whole number of bins"),
        ("{name: map-elites, grid: {pace: [0, 5, 1001], size: [0, 5, 1000]}}", "1,001,000 cells"),
        ("{name: nsga2, objectives: {length: max}}", "needs 2 to 8 measures"),
        ("{name: nsga2, objectives: {length: up, size: min}}", "must be max or min"),
        ("{name: nsga2, reference: {length: 0}}", "a number for each of length, size"),
        ("{name: plus, parents: 0}", "at least 1"),
        ("mapelites", "Did you mean 'map-elites'"),
    ],
)  # fmt: skip
def test_bad_options_are_refused_with_their_line(algorithm, message):
    Path("c.yaml").write_text(f"seed: 1\nalgorithm: {algorithm}")
    with pytest.raises(InputError, match=f"c.yaml, line 2: .*{message}"):
        evolve("c.yaml", out="run")
    assert not Path("run").exists()


def test_one_axis_of_a_grid_can_be_set_by_itself():
    config = load_config({"algorithm": MAP_ELITES}, ["algorithm.grid.turns=[0, 1, 9]"])
    assert config.algorithm.options["grid"] == {"pace": [0, 60, 6], "turns": [0, 1, 9]}


def test_a_shipped_searchs_islands_do_not_stand_in_the_way_of_another_algorithm(caplog):
    assert load_config({"extends": "strides", "algorithm": "plus", "population": 2})
    assert not caplog.text
