"""Gomoku goes through the same configs, folders and commands as Snake."""

import json
import shutil
from pathlib import Path

import pytest
from support import SAMPLES, cli, output, results

import gp_snake
from gp_snake.views.charts.run_plot import run_figure
from gp_snake.views.report import report_page

SAMPLE = SAMPLES / "gomoku-format-1"


def test_a_run_repeats_on_any_jobs_and_a_stored_one_extends():
    shutil.copytree(SAMPLE, "stored")
    list(gp_snake.resume("stored", generations=5, jobs=1))
    rows = list(gp_snake.evolve(SAMPLE / "config.yaml", generations=5, out="whole", jobs=2))
    list(gp_snake.evolve(SAMPLE / "config.yaml", generations=5, out="alone", jobs=1))
    assert (
        results("alone") == results("whole") and len(gp_snake.load_run("stored").best_programs) == 6
    )
    assert (
        Path("stored/generations.csv")
        .read_text()
        .startswith((SAMPLE / "generations.csv").read_text())
    )
    assert gp_snake.load_run("whole").generations["best_score"][-1] == rows[-1].best_score
    assert "score against minimax" in report_page(Path("whole"))


def test_a_run_seeds_another_and_stops_on_a_target_score():
    seeded = {"name": "seeded", "run": str(SAMPLE)}
    run = gp_snake.evolve(SAMPLE / "config.yaml", initialisation=seeded, stop={"target": 0})
    assert len(list(run)) == 1
    assert run.summary["stopped_by"] == "target"
    seeds = gp_snake.load_run(run).config["initialisation"]["programs"]
    assert seeds[0] == str(gp_snake.load_run(SAMPLE).champion)


@pytest.mark.full
def test_a_study_compares_scores():
    Path("study.yaml").write_text(
        f"extends: {SAMPLE}/config.yaml\nseeds: 1\nsweep: {{fitness.depth: [1, 2]}}"
    )
    done = cli("study", "study.yaml", "--out", "study", "--jobs", 1)
    assert "median held-out score" in done.stdout
    assert "mean_score" in Path("study/results.csv").read_text()


def test_its_champion_plays_and_is_not_taken_for_a_snake(finished_run):
    done = cli(
        "board", "match", "gomoku", f"evolved:run={SAMPLE}", "random", "--games", 4, "--json"
    )
    assert json.loads(done.stdout)["wins"] == [4, 0]
    for given in (SAMPLE, SAMPLE / "champion.sexp"):
        with pytest.raises(gp_snake.InputError, match="board game"):
            gp_snake.simulate(given)
    with pytest.raises(gp_snake.InputError, match="different problems"):
        run_figure([SAMPLE, finished_run])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rules": {"size": 5, "k": 6}}, "do not fit"),
        ({"rules": {"width": 9}}, "unknown key 'rules.width'"),
        ({"fitness": {"games": 2, "opponents": [1, 2]}}, "do not reach every opponent"),
        ({"fitness": {"opponents": [1, 2]}, "champion": {"held_out": 2}}, "reach every opponent"),
        ({"fitness": {"opponents": ["nowhere.sexp"]}}, "no file"),
        ({"functions": ["add", "1"]}, "at least one count"),
        ({"functions": ["my-two", "if"]}, "conditions need"),
    ],
)
def test_impossible_settings_are_refused(settings, cause):
    with pytest.raises(gp_snake.InputError, match=cause):
        gp_snake.evolve("gomoku", **settings)


def test_a_config_trains_against_several_opponents_and_keeps_their_text():
    Path("configs").mkdir()
    shutil.copy(SAMPLE / "champion.sexp", "configs/earlier.sexp")
    opponents = "[{depth: 1, weight: 2}, 2, earlier.sexp]"
    Path("configs/mixed.yaml").write_text(
        f"extends: {SAMPLE}/config.yaml\ngenerations: 1\nchampion: {{games: 8, held_out: 16}}\n"
        f"fitness: {{games: 8, depth: 1, opponents: {opponents}}}"
    )
    run = gp_snake.evolve("configs/mixed.yaml", out="run")
    assert run.champion
    earlier = str(gp_snake.load_run(SAMPLE).champion)
    met = [(o["program"], o["depth"], o["games"]) for o in run.summary["champion"]["opponents"]]
    assert met == [("minimax", 1, 8), ("minimax", 2, 4), (earlier, 1, 4)]
    shutil.rmtree("configs")
    list(gp_snake.evolve("run/config.yaml", out="again"))
    assert results("again") == results("run")


def test_a_program_that_meets_itself_scores_a_half():
    seeded = {"name": "seeded", "programs": "evolved"}
    fitness = {"games": 8, "opponents": ["evolved", {"program": "my-two", "depth": 1}]}
    run = gp_snake.evolve(
        problem="gomoku",
        population=1,
        generations=0,
        initialisation=seeded,
        fitness=fitness,
        seed=1,
        champion={"games": 4, "held_out": 20},
    )
    assert run.champion
    itself, weak = (each["score"] for each in run.summary["champion"]["opponents"])
    assert itself == 0.5 < weak


@pytest.mark.full
@pytest.mark.parametrize("depth", [2, 3, 4])
def test_the_shipped_evaluation_beats_minimax_at_every_depth(depth):
    players = [f"{name}:depth={depth}" for name in ("evolved", "minimax")]
    match = output("board", "match", "gomoku", *players, "--games", 100, "--seed", 2014, "--json")
    assert json.loads(match)["score"] >= 0.55
