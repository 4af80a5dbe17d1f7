"""However a run is left, Python exits, the folder is free, and the best so far can be had."""

import gc
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import SHORT_RUN, STUDY, logged_rows, output, results, start, wait_until

import gp_snake

ENDLESS = SHORT_RUN | {"generations": 10**6}


def script(code):
    header = f"import os, sys, gp_snake\nconfig = {SHORT_RUN}\n"
    os.makedirs("tmp", exist_ok=True)
    environment = os.environ | {"TMPDIR": os.path.abspath("tmp")}
    command = [sys.executable, "-c", header + code]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, env=environment)


@pytest.mark.parametrize(("statement", "status"), [("break", 0), ("raise KeyError", 1)])
@pytest.mark.full
def test_a_script_that_leaves_its_runs_open_exits_and_leaves_nothing_behind(statement, status):
    done = script(
        "runs = [gp_snake.evolve(config, jobs=2), gp_snake.evolve(config, jobs=3, out='run')]\n"
        f"for rows in zip(*runs): {statement}"
    )
    assert done.returncode == status
    assert done.stderr.count("Traceback") == status
    assert os.listdir("tmp") == []
    assert gp_snake.resume("run").champion


@pytest.mark.full
def test_a_forked_child_neither_ends_nor_shares_the_run(finished_run):
    done = script("""
runs = [gp_snake.evolve(config, jobs=2), gp_snake.evolve(config, jobs=2, out="run")]
for run in runs: next(run)
if not os.fork():
    try: next(runs[0])
    except gp_snake.InputError as error: print("forked" in str(error))
    runs[1].close()
    try: gp_snake.resume("run")
    except gp_snake.InputError as error: print("another process" in str(error))
    print(gp_snake.simulate("f", jobs=2).mean_time)
    sys.exit()
os.wait()
print(runs[0].champion == runs[1].champion)
""")
    assert done.stdout.split() == ["True", "True", "10.0", "True"], done.stderr
    assert results("run") == results(finished_run)


@pytest.mark.full
def test_a_study_works_in_a_worker_of_a_multiprocessing_pool():
    Path("study.yaml").write_text(STUDY)
    done = script("""
import multiprocessing
def work(out): return gp_snake.run_study("study.yaml", out=out, jobs=2).results["seed"]
print(multiprocessing.get_context("fork").Pool(1).apply(work, ["study"]))
""")
    assert done.stdout.strip() == "[1, 2, 1, 2]", done.stderr


def test_an_open_run_says_how_to_free_its_folder_and_a_forgotten_one_frees_it():
    run = gp_snake.evolve(SHORT_RUN, out="run", jobs=2)
    next(run)
    with pytest.raises(gp_snake.InputError, match=r"this process.*close"):
        gp_snake.resume("./run/")
    cycle = [run]
    cycle.append(cycle)
    del run, cycle
    gc.collect()
    assert gp_snake.resume("run").champion


@pytest.mark.parametrize("out", [None, "run"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_interrupted_run_has_the_champion_of_its_generations(out, error):
    def fitness(performance):
        if raising:
            raise raising.pop()
        return performance.mean_length

    raising = []
    run = gp_snake.evolve(SHORT_RUN, fitness=fitness, out=out)
    with pytest.raises(error):
        for row in run:
            if row.generation == 5:
                raising.append(error)
    whole = gp_snake.evolve(SHORT_RUN, fitness=fitness, generations=5)
    assert run.champion == whole.champion
    assert run.summary == whole.summary | {"stopped_by": "request"}


def test_a_run_finished_early_can_still_be_taken_to_its_end(finished_run):
    run = gp_snake.evolve(SHORT_RUN, out="run")
    for _ in range(4):
        next(run)
    assert run.finish() == gp_snake.evolve(SHORT_RUN, generations=3).champion
    assert list(run) == []
    assert gp_snake.resume("run", finish=True).summary["generations"] == 3
    assert [row.generation for row in gp_snake.resume("run")][-1] == 12
    assert results("run") == results(finished_run)


@pytest.mark.full
def test_finish_keeps_every_generation_that_a_killed_run_had_logged():
    Path("endless.yaml").write_text(json.dumps(ENDLESS))
    process = start("run", "endless.yaml", "--out", "run")
    wait_until(lambda: logged_rows("run") > 20)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    last = logged_rows("run") - 1
    assert f"Finished early after generation {last}." in output("resume", "run", "--finish")
    assert gp_snake.load_run("run").champion == gp_snake.evolve(ENDLESS, generations=last).champion
    with pytest.raises(gp_snake.InputError, match="not both"):
        gp_snake.resume("run", generations=10**5, finish=True)


@pytest.mark.full
def test_a_study_does_not_count_a_run_that_was_finished_early():
    Path("study.yaml").write_text(STUDY)
    folder = Path(
        "study", gp_snake.run_study("study.yaml", out="study", jobs=1).results["folder"][0]
    )
    with gp_snake.evolve(folder / "config.yaml", out="again") as run:
        next(run)
    run.finish()
    folder.rename("whole")
    Path("again").rename(folder)
    assert "finished early" in gp_snake.load_study("study").left_out[folder]


def test_a_time_limit_stops_a_run_and_a_resume_grants_it_again(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def generations(run, most=100):
        numbers = []
        with run:
            for row in run:
                clock[0] += 10
                if len(numbers := [*numbers, row.generation]) == most:
                    break
        return numbers

    assert generations(gp_snake.evolve(ENDLESS, stop={"seconds": 45}, out="run"), 3) == [0, 1, 2]
    assert generations(gp_snake.resume("run")) == [2, 3, 4, 5]  # 20 seconds had been used
    assert gp_snake.load_run("run").summary["stopped_by"] == "seconds"
    assert generations(gp_snake.resume("run")) == [5, 6, 7, 8, 9, 10]
    assert "repeats it exactly" not in Path("run/config.yaml").read_text()


def test_runs_and_studies_stay_where_they_are_when_the_directory_changes(finished_run):
    run = gp_snake.evolve(SHORT_RUN, out="run")
    next(run)
    saved, home = gp_snake.load_run("run"), Path.cwd()
    assert run.folder == saved.folder == Path("run")
    os.mkdir("other")
    os.chdir("other")
    assert run.champion
    assert run.folder == saved.folder == home / "run"
    assert len(saved.best_programs) == 13
    assert results(run.folder) == results(finished_run)
    os.rmdir("../other")
    assert len(saved.generations["games"]) == 13 and saved.folder == home / "run"


@pytest.mark.parametrize("failing", ["fitness", "selection"])
def test_finishing_keeps_the_log_whatever_the_users_code_does(failing, caplog):
    def fitness(performance):
        return performance.mean_length / (failing != "fitness" or len(rows) < 6)

    def selection(rng, scores, count):
        return [
            random.randrange(30 * (failing != "selection" or len(rows) < 6)) for _ in range(count)
        ]

    rows, run = [], gp_snake.evolve(SHORT_RUN, fitness=fitness, selection=selection)
    with pytest.raises((ZeroDivisionError, ValueError)):
        for row in run:
            rows.append(row.best_program)
    assert str(run.champion) in rows
    assert gp_snake.load_run(run).best_programs == rows
    assert ("This is the latest best" in caplog.text) == (failing == "fitness")


def test_finishing_drops_only_a_row_that_was_cut_short():
    with gp_snake.evolve(SHORT_RUN, out="run") as run:
        rows = [next(run).best_program for _ in range(4)]
    with open("run/generations.csv", "a") as log:
        log.write("4,1.5,")
    assert gp_snake.resume("run", finish=True).summary["generations"] == 3
    assert gp_snake.load_run("run").best_programs == rows


def test_an_interruption_in_the_body_of_a_notebooks_loop_counts_too(monkeypatch):
    run = gp_snake.evolve(SHORT_RUN)
    next(run)
    monkeypatch.setattr(sys, "last_value", KeyboardInterrupt(), raising=False)
    later = gp_snake.evolve(SHORT_RUN)
    assert run.champion and later.champion
    assert (run.summary["generations"], later.summary["generations"]) == (0, 12)


def test_a_run_without_a_folder_lasts_as_long_as_anything_made_of_it():
    run = gp_snake.evolve(SHORT_RUN, generations=3)
    list(run)
    run = gp_snake.resume(run, generations=5)
    assert run.champion and run.folder is None
    run = gp_snake.load_run(run)
    assert len(run.best_programs) == 6
    folder = run.folder
    del run
    assert not folder.exists()
