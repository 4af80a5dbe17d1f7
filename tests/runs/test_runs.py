"""Runs are repeatable, and can be continued from wherever they stopped."""

import json
import math
import random
import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from deap import gp
from support import SHORT_RUN, breeding, logged_rows, results, snapshot

import gp_snake
from gp_snake import InputError, evolve, load_run, resume
from gp_snake.gp.streams import stream_key
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.fitness import FORMULAS
from gp_snake.runs import champion, loop
from gp_snake.store import checkpoint, folder

EVERYTHING = {
    "functions": ["conditions", "ehlis"],
    "population": 150,
    "initialisation": "ramped",
    "selection": "lexicase",
    "mutation": ["subtree", "point", "hoist", "shrink"],
    "islands": {"count": 2, "interval": 3},
    "elitism": 1,
    "distinct": True,
    "stop": {"stagnation": 8},
}


def run(out=None, **settings):
    return list(evolve(SHORT_RUN, out=out, **settings))


def stopped_after(rows, out, **settings):
    with evolve(SHORT_RUN, out=out, **settings) as generations:
        list(islice(generations, rows))
    return Path(out)


@pytest.fixture
def copy(finished_run):
    return Path(shutil.copytree(finished_run, "copy"))


@pytest.mark.parametrize("settings", [{}, EVERYTHING])
def test_results_do_not_depend_on_jobs_or_on_being_stopped(settings, monkeypatch):
    with breeding(in_kernel=False):
        run("one", jobs=1, **settings)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_WORK_PER_CHECKPOINT", 0)
    with breeding(in_kernel=True):  # nor do they depend on the way of breeding
        stopped_after(5, "three", jobs=3, **settings)
        assert [row.generation for row in resume("three", jobs=2)][:2] == [4, 5]
    assert results("one") == results("three")


def test_a_run_without_a_seed_records_one_and_its_config_repeats_it():
    run("first", seed=None)
    list(evolve("first/config.yaml", out="again"))
    assert results("first") == results("again")
    assert (
        load_run(stopped_after(0, "other", seed=None)).config["seed"]
        != load_run("first").config["seed"]
    )


def test_runs_in_one_process_disturb_neither_each_other_nor_the_caller():
    random.seed(1)
    np.random.seed(1)
    alone = run()
    together = [row for row, _ in zip(evolve(SHORT_RUN), evolve(SHORT_RUN, seed=6), strict=True)]
    assert together == alone
    assert random.random() == random.Random(1).random()
    assert np.random.random() == np.random.RandomState(1).random()


def test_extending_equals_a_run_that_was_that_long(copy):
    run("long", generations=20)
    list(resume(copy, generations=20))
    assert results(copy) == results("long")
    assert load_run(copy).config == load_run("long").config


def test_a_finished_run_is_left_alone(copy):
    before = snapshot(copy)
    assert list(resume(copy)) == []
    with pytest.raises(InputError, match="already reached generation 12"):
        resume(copy, generations=5)
    with pytest.raises(InputError, match="never overwritten"):
        run(copy)
    assert snapshot(copy) == before


def test_a_run_in_progress_can_be_read_but_has_one_writer():
    with evolve(SHORT_RUN, out="run") as generations:
        *_, latest = islice(generations, 4)
        assert gp_snake.simulate("run", games=5).program == latest.best_program
        assert len(load_run("run").generations["generation"]) == 4
        with pytest.raises(InputError, match="is in use"):
            resume("run")


def test_runs_started_together_get_two_folders(monkeypatch):
    monkeypatch.setattr(folder.time, "strftime", lambda pattern: "now")
    made = [folder.new_folder("../a b") for _ in range(2)]
    assert made == [Path("results/a-b-now"), Path("results/a-b-now-2")]


def edit(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("checkpoint.json", lambda path: path.write_text('{"format": 1, "sta'), "is damaged"),
        ("checkpoint.json", edit('"generation": 12', '"generation": 11'), "is damaged"),
        ("checkpoint.json", Path.unlink, "is damaged"),
        ("checkpoint.json", edit('"format": ', '"format": 9'), "newer format"),
        ("summary.json", edit('"format": ', '"format": 9'), "newer format"),
        ("summary.json", edit('"champion"', '"other"'), "is damaged"),
        ("generations.csv", edit("\n3,", "\n4,"), "is damaged"),
        ("generations.csv", Path.unlink, "is damaged"),
        ("config.yaml", edit("population: 30", "population: 31"), "population was 30"),
        ("config.yaml", edit("population: 30", "population: ["), "is damaged"),
        ("config.yaml", Path.unlink, "is damaged"),
    ],
)
def test_a_damaged_or_newer_folder_is_named_and_left_untouched(copy, name, change, message):
    change(copy / name)
    before = snapshot(copy)
    with pytest.raises(InputError, match=message):
        resume(copy, generations=20)
    assert snapshot(copy) == before


def test_versions_are_recorded_and_resuming_under_others_warns(copy, monkeypatch, caplog):
    assert load_run(copy).summary["versions"]["numpy"] == np.__version__
    monkeypatch.setitem(checkpoint.versions(), "numpy", "9.9")
    list(resume(copy, generations=13))
    assert f"numpy {np.__version__} (now 9.9)" in caplog.text


def test_stopping_on_a_target_a_budget_or_stagnation():
    lengths = [row.best_length for row in run(stop={"target": 5}, generations=500)]
    assert max(lengths[:-1], default=0) < 5 <= lengths[-1]
    assert [row.games for row in run(stop={"games": 1000})] == [300, 600, 900]
    assert [row.generation for row in run(stop={"evaluations": 119}, out="run")] == [0, 1, 2]
    assert load_run("run").summary["stopped_by"] == "evaluations"
    with pytest.raises(InputError, match="29 evaluations do not pay for one generation of 30"):
        run(stop={"evaluations": 29})
    logs = [row.best_log_fitness for row in run(stop={"stagnation": 3}, generations=500)]
    assert np.argmax(logs) == len(logs) - 4


def test_elites_are_scored_again_on_new_games():
    only = {"name": "seeded", "programs": "(if-6 f l)"}
    rows = run(population=1, elitism=1, initialisation=only)
    assert {row.best_program for row in rows} == {"(if-6 f l)"}
    assert len({row.best_time for row in rows}) > 10


def test_seeding_from_a_run_is_written_into_the_config(copy):
    best = load_run(copy).summary["champion"]["program"]
    run("next", initialisation={"name": "seeded", "run": str(copy)}, generations=0)
    assert load_run("next").config["initialisation"]["programs"][0] == best
    shutil.rmtree(copy)
    list(evolve("next/config.yaml", out="again"))
    assert results("again") == results("next")
    with pytest.raises(InputError, match="'if-long' is not among"):
        run(initialisation={"name": "seeded", "programs": ["(if-long l r)"]})


@pytest.mark.parametrize("formula", FORMULAS)
def test_every_formula_prefers_a_longer_snake(formula):
    rows = run(
        fitness={"formula": formula},
        initialisation={"name": "seeded", "programs": ["f", "(if-6 f l)"]},
    )
    assert rows[0].best_program == "(if-6 f l)"
    assert rows[0].behaviours == 2
    assert rows[0].best_fitness == pytest.approx(math.exp(rows[0].best_log_fitness))


def test_overflowing_fitness_is_empty_in_csv_and_null_in_json():
    run("big", fitness={"w_pow": 1e300, "w_time": 0})
    assert np.isnan(load_run("big").generations["best_fitness"]).all()
    summary = json.loads(Path("big/summary.json").read_text(), parse_constant=pytest.fail)
    assert summary["champion"]["fitness"] is None
    assert summary["champion"]["log_fitness"] > 2000


@pytest.mark.parametrize("fitness", [{"con": -100}, lambda _: -1, lambda _: math.nan])
def test_negative_or_nan_fitness_is_a_clear_error(fitness):
    with pytest.raises(InputError, match="negative or NaN"):
        run(fitness=fitness)


def test_training_choosing_and_judging_share_no_games_and_play_each_behaviour_once(monkeypatch):
    games, play = [], playing.play

    def spy(batch, abandoned):
        machines = [batch.machines[index].tobytes() for index in range(len(batch.machines))]
        games.extend((m, batch.key, n) for m in machines for n in batch.numbers)
        return play(batch, abandoned)

    monkeypatch.setattr(playing, "play", spy)
    rows = run(jobs=2)
    assert len(games) == len(set(games))
    assert len({key for _, key, _ in games}) == len(rows) + 3  # heats, final and held-out
    assert sum(key == games[0][1] for _, key, _ in games) == rows[0].behaviours * 10 < 300
    training = {stream_key(5, "training", row.generation) for row in rows}
    assert sum(key in training for _, key, _ in games) == rows[-1].games_played
    assert rows[-1].games_played == 10 * rows[-1].scored < rows[-1].games


def test_the_champion_is_the_fittest_candidate_even_from_an_early_heat(monkeypatch):
    monkeypatch.setattr(champion, "_HEAT_SIZE", 2)
    programs = iter(["f", "(if-6 (if-6 f r) l)", "(if-6 f l)", *["l"] * 9])

    def next_in_line(rng, tree, language):
        return gp_snake.parse(next(programs, "l"))

    monkeypatch.setattr("gp_snake.runs.run.try_out", lambda *arguments, is_new_run: None)
    only = {"population": 1, "initialisation": {"name": "seeded", "programs": "r"}, "crossover": 0}
    found = evolve(SHORT_RUN, mutation={"name": next_in_line, "probability": 1}, **only)
    assert str(found.champion) == "(if-6 f l)"
    assert found.summary["champion"]["generation"] == 3


def test_own_functions_must_be_passed_again_to_resume():
    own = {
        "fitness": lambda played: played.lengths.max() / played.size,
        "selection": lambda rng, scores, count: np.resize(
            np.argsort(-scores.log_fitness)[:5], count
        ),
    }
    assert run("whole", **own) != run()
    stopped_after(3, "cut", **own)
    assert load_run("cut").config["selection"] == {"name": "custom"}
    with pytest.raises(InputError, match="fitness function of its own"):
        resume("cut")
    assert logged_rows("cut") == 3
    list(resume("cut", **own))
    assert results("cut") == results("whole")


def test_a_faulty_selection_function_is_a_clear_error():
    with pytest.raises(InputError, match="must return 30 whole numbers from 0 to 29"):
        run(selection=lambda rng, scores, count: [30] * count)


def test_a_run_reads_back_a_best_program_that_begins_with_a_minus():
    class Fit:
        def __init__(self):
            self.primitives = gp.PrimitiveSet("p", 1)
            self.primitives.addPrimitive(max, 2)
            self.primitives.addTerminal(-3.14, name="-pi")

        def score(self, tree, rng, games):
            return [len(tree) == 1 and gp_snake.compile(tree, self.primitives)(1) < 0]

    settings = {"initialisation": {"name": "seeded", "programs": "-pi"}, "generations": 2}
    assert str(gp_snake.evolve(problem=Fit, out="run", **settings).champion) == "-pi"


def test_resume_gets_on_when_one_generation_outlasts_stop_seconds():
    list(gp_snake.evolve(SHORT_RUN, stop={"seconds": 1e-9}, out="run"))
    before = gp_snake.load_run("run").summary["generations"]
    list(gp_snake.resume("run"))
    assert gp_snake.load_run("run").summary["generations"] == before + 1
