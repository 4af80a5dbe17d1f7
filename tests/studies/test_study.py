import contextlib
import csv
import json
import os
import re
import shutil
import signal
from pathlib import Path

import psutil
import pytest
from support import (
    KILLER,
    ROOT,
    SAMPLES,
    STUDY,
    cli,
    output,
    results,
    snapshot,
    start,
    wait_until,
    write_plugin,
)
from typer.testing import CliRunner

import gp_snake
import gp_snake.api
from gp_snake import InputError, load_study, run_study
from gp_snake.cli.app import app
from gp_snake.store.plan import read_plans
from gp_snake.studies.execution import requested_study
from gp_snake.studies.growing import grown_plans, settled_plan


def study(text, *arguments):
    Path("s.yaml").write_text(text)
    return CliRunner().invoke(
        app, ["study", "s.yaml", "--jobs", "1", *arguments], catch_exceptions=False
    )


@pytest.mark.full
def test_a_study_finishes_what_is_missing_and_refuses_another_config():
    Path("s.yaml").write_text(STUDY)
    first, folder = cli("study", "s.yaml", "--jobs", 2), Path("results/s")
    assert first.returncode == 0
    assert "too few seeds to tell" in first.stdout
    rows = list(csv.DictReader((folder / "results.csv").read_text().splitlines()))
    assert [(row["variant"], row["seed"]) for row in rows] == [
        (variant, seed) for variant in ("random", "tournament size=3") for seed in "12"
    ]
    run = folder / rows[3]["folder"]
    assert (
        float(rows[3]["mean_length"]) == gp_snake.load_run(run).summary["champion"]["mean_length"]
    )
    list(gp_snake.evolve(run / "config.yaml", out="alone"))
    assert results("alone") == results(run)

    before = snapshot(folder)
    shutil.rmtree(folder / rows[0]["folder"])
    (run / "summary.json").unlink()
    again = study(STUDY)
    assert "2 of 4 runs to do" in again.stderr
    assert (again.stdout, snapshot(folder)) == (first.stdout, before)
    with pytest.raises(InputError, match="changed: population"):
        study(STUDY, "--set", "population=21")
    assert snapshot(folder) == before


def test_one_failed_run_does_not_stop_the_rest(caplog):
    outcome = study(STUDY.split("sweep")[0] + "sweep: {fitness.con: [-1000, 0]}")
    assert outcome.exit_code == 1
    assert "2 runs failed, counted as the worst" in outcome.stdout
    assert "negative or NaN" in caplog.text
    assert Path("results/s/results.csv").read_text().count("fitness.con=0,") == 2


TINY = {
    "population": 20,
    "generations": 4,
    "fitness": {"games": 5},
    "champion": {"games": 20, "held_out": 50},
    "seeds": 2,
}
TWO = {"plain": {}, "ranked": {"selection": "rank"}}


@pytest.fixture(autouse=True)
def _without_each_runs_plot(monkeypatch):
    """It takes most of a tiny run's time."""


def tiny(out="s", **settings):
    return run_study(TINY, out=out, jobs=1, **settings)


def test_a_study_grows_by_seeds_and_variants_and_does_only_what_is_new():
    tiny(variants=TWO)
    old = {path: path.stat().st_mtime_ns for path in Path("s").glob("*/*/*")}
    more = {"drifting": {"selection": "random"}, "base": {}, "ranked": {"selection": "rank"}}
    grown = tiny(variants=more, seeds=3, baseline="base")
    assert {path: path.stat().st_mtime_ns for path in old} == old
    assert sorted(p.name for p in Path("s").glob("0*")) == ["01-plain", "02-ranked", "03-drifting"]
    fresh = tiny("fresh", variants=more, seeds=3, baseline="base")
    assert grown.results | {"folder": 0} == fresh.results | {"folder": 0}
    assert grown.comparisons == load_study("s").comparisons
    assert (grown.comparisons["first"], grown.comparisons["second"]) == (
        ["drifting", "ranked"],
        ["base", "base"],
    )

    before = snapshot("s")
    for change, key in [
        ({"seeds": 2}, "seeds"),
        ({"generations": 5}, "generations"),
        ({"variants": more | {"ranked": {"selection": "tournament"}}}, "selection"),
        ({"variants": more | {"base": {"elitism": 1}, "b": {}}}, "elitism"),
        ({"variants": TWO}, "the variants no longer include 'drifting'; .* in selection"),
    ]:
        with pytest.raises(InputError, match=f"changed: {key}"):
            tiny(**{"variants": more, "seeds": 3} | change)
    assert snapshot("s") == before


def test_a_released_study_grows_and_gains_validation_curves(caplog):
    shutil.copytree(SAMPLES / "study-format-1", "s")
    (first, _) = json.loads(Path("s/study.json").read_text())["variants"]
    config = {**first["config"], "sweep": {"selection": ["random", "roulette"]}, "seeds": 2}
    before = snapshot("s/01-random")
    grown = run_study(config, out="s", jobs=1, target=3)
    assert before.items() <= snapshot("s/01-random").items()
    assert (grown.results["seed"], grown.success["successes"]) == ([1, 2, 1, 2], [2, 2])


def test_a_study_refuses_changed_code_but_takes_a_new_file():
    code = "@plugin.selection\ndef {}(rng, scores, count): return rng.integers({}, size=count)"
    write_plugin(code.format("few", 3))
    tiny(plugins="mine.py", variants={"a": {"selection": "few"}})
    write_plugin(code.format("fewer", 2), "more.py")
    both = {"a": {"selection": "few"}, "b": {"selection": "fewer"}}
    assert tiny(plugins=["mine.py", "more.py"], variants=both).medians["seeds"] == [2, 2]
    write_plugin(code.format("few", 4))
    with pytest.raises(InputError, match="changed: plugins"):
        tiny(plugins=["mine.py", "more.py"], variants=both)


@pytest.mark.full
def test_functions_from_python_are_variants():
    def first(rng, scores, count):
        return [0] * count

    def last(rng, scores, count):
        return [len(scores) - 1] * count

    done = run_study(TINY, out="s", jobs=2, sweep={"selection": [first, last]})
    assert (done.medians["variant"], done.medians["seeds"]) == (["first", "last"], [2, 2])


@pytest.mark.full
def test_a_run_that_differs_from_the_plan_is_named_and_not_counted_by_any_reader(caplog):
    tiny(variants=TWO, seeds=3)
    list(gp_snake.resume("s/01-plain/seed-1", generations=6))
    shutil.rmtree("s/02-ranked/seed-2")
    shutil.copytree("s/01-plain/seed-2", "s/02-ranked/seed-2")
    shutil.copy("s/02-ranked/seed-1/summary.json", "s/02-ranked/seed-3")
    for read in (load_study, lambda s: output("plot", s), lambda s: output("report", s)):
        caplog.clear()
        read("s")
        assert (
            "s/01-plain/seed-1 is not counted. It differs from the plan in generations"
            in caplog.text
        )
        assert (
            "s/02-ranked/seed-2 is not counted. It differs from the plan in selection"
            in caplog.text
        )
        assert "s/02-ranked/seed-3 is not counted" in caplog.text
    assert "s/01-plain/seed-1 is not counted" in Path("s/report.html").read_text()
    again = tiny(variants=TWO, seeds=3)
    assert (again.results["seed"], len(again.left_out)) == ([2, 3, 1], 3)


def test_a_seeded_study_outlives_its_source(finished_run):
    seeded = {"name": "seeded", "run": str(shutil.copytree(finished_run, "source"))}
    whole = tiny(initialisation=seeded).results
    shutil.rmtree("source")
    shutil.rmtree("s/01-default/seed-2")
    assert tiny(initialisation=seeded).results == whole
    with pytest.raises(InputError, match="no run folder source"):
        tiny("new", initialisation=seeded)


def test_success_is_read_off_the_validation_curves():
    done = tiny(seeds=6, generations=8, target=5)
    curves = [
        gp_snake.load_run(run).validation["mean_length"] for run in Path("s").glob("*/seed-*")
    ]
    firsts = [int((curve >= 5).argmax()) for curve in curves if curve.max() >= 5]
    assert 0 < len(firsts) < 6
    assert {len(curve) for curve in curves} == {9}  # the target stopped no run
    spent = sum(20 * (first + 1) for first in firsts) + 180 * (6 - len(firsts))
    (row,) = csv.DictReader(Path("s/success.csv").read_text().splitlines())
    assert float(row["expected_evaluations"]) == pytest.approx(spent / len(firsts))
    assert done.success["success_rate"] == [len(firsts) / 6]
    assert tiny(seeds=6, generations=8).success["variant"] == []
    assert not Path("s/success.csv").exists()


@pytest.mark.full
def test_several_studies_are_plotted_and_reported_together():
    tiny("one", variants=TWO, name="first")
    tiny("two", selection="random", name="second")
    assert output("plot", "one", "two").strip() == "comparison.png"
    page = Path(output("report", "one", "two").strip()).read_text()
    assert re.search(">first: ranked</td><td[^>]*>second: default</td>", page)
    with pytest.raises(InputError, match="either studies or runs"):
        output("plot", "one", "one/01-plain/seed-1")


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "a/b"])
def test_a_shard_counts_from_one(shard):
    with pytest.raises(InputError, match="with I from 1 to N"):
        tiny(shard=shard)


@pytest.mark.full
def test_shards_at_once_in_one_folder_make_the_whole_study():
    Path("s.yaml").write_text(STUDY)
    shards = [
        start("study", "s.yaml", "--out", "s", "--shard", f"{n}/3", "--jobs", 1) for n in (1, 2, 3)
    ]
    run_study("s.yaml", out="whole", jobs=1)
    said = [shard.communicate()[1] for shard in shards]
    assert [shard.returncode for shard in shards] == [0, 0, 0], said
    assert [text.split(" runs to do")[0] for text in said] == ["2 of 2", "1 of 1", "1 of 1"]
    for name in ("results.csv", "medians.csv", "comparisons.csv"):
        assert Path("s", name).read_bytes() == Path("whole", name).read_bytes()


def living(group):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@pytest.mark.full
def test_a_killed_study_leaves_no_process_behind_busy_or_idle():
    Path("s.yaml").write_text(
        STUDY.split("seeds")[0] + "seeds: 1\nsweep: {generations: [1, 9999999]}"
    )
    with start("study", "s.yaml", "--out", "s", "--jobs", 2, start_new_session=True) as process:
        try:
            wait_until(lambda: list(Path("s").glob("01*/*/summary.json")))
            assert len(living(process.pid)) >= 3
            process.kill()
            wait_until(lambda: not living(process.pid), 30)
        finally:
            if living(process.pid):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.full
def test_a_run_that_kills_its_process_fails_alone():
    write_plugin(KILLER)
    done = run_study(
        TINY, out="s", jobs=2, plugins="mine.py", sweep={"selection": ["rank", "fatal"]}
    )
    assert done.results["variant"] == ["rank", "rank"]
    assert list(done.left_out.values()) == ["Its process was killed."] * 2


@pytest.mark.parametrize("folder", sorted(ROOT.glob("results/*-study")), ids=lambda path: path.name)
def test_a_shipped_study_says_how_to_make_its_runs_and_that_config_still_fits(folder, monkeypatch):
    shutil.copytree(folder, "s", ignore=shutil.ignore_patterns("[0-9]*"))
    for command in ("plot", "report"):
        with pytest.raises(InputError, match=r"To make them: gp-snake study \S+ --out s") as error:
            output(command, "s")
    monkeypatch.chdir(ROOT)
    requests, _ = requested_study(str(error.value).split()[-3], [], {}, [], folder)
    stored = read_plans(folder)
    grown = grown_plans([settled_plan(request, stored) for request in requests], stored, folder)
    folders = [[v.folder for plan in plans for v in plan.variants] for plans in (grown, stored)]
    assert folders[0] == folders[1]
