"""Gomoku goes through the same configs, folders and commands as Snake."""

import json
import shutil
from pathlib import Path

import pytest
from support import SAMPLES, cli, results

import gp_snake
from gp_snake.views.charts.curves import curves_figure
from gp_snake.views.report import report_page

SAMPLE = SAMPLES / "gomoku-format-1"


def test_a_run_repeats_and_a_stored_one_extends_to_the_same_on_any_jobs():
    shutil.copytree(SAMPLE, "stored")
    list(gp_snake.resume("stored", generations=5, jobs=1))
    rows = list(gp_snake.evolve(SAMPLE / "config.yaml", generations=5, out="whole", jobs=2))
    assert results("stored") == results("whole")
    assert (
        Path("whole/generations.csv")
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
        curves_figure([SAMPLE, finished_run])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rules": {"size": 5, "k": 6}}, "do not fit"),
        ({"rules": {"width": 9}}, "unknown key 'rules.width'"),
        ({"functions": ["add", "1"]}, "at least one count"),
        ({"functions": ["my-two", "if"]}, "conditions need"),
    ],
)
def test_impossible_settings_are_refused(settings, cause):
    with pytest.raises(gp_snake.InputError, match=cause):
        gp_snake.evolve("gomoku", **settings)
