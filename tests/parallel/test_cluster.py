"""A real scheduler and real worker processes, on loopback."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from support import (
    CLIMBER,
    KILLER,
    REGRESSION,
    ROOT,
    SHORT_RUN,
    STUDY,
    cli,
    copy_of_the_package,
    logged_rows,
    results,
    start,
    wait_until,
    write_plugin,
)

import gp_snake
from gp_snake import InputError
from gp_snake.base.parallel import cluster
from gp_snake.studies.plan import load_study_config


def end_with_its_children(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def dask(tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("cluster")  # where no plug-in's relative path leads

    with contextlib.ExitStack() as stack:

        def launch(*arguments, env=None):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(
                subprocess.Popen(
                    command,
                    env=env,
                    stderr=subprocess.DEVNULL,
                    cwd=elsewhere,
                    start_new_session=True,
                )
            )
            stack.callback(end_with_its_children, process)
            return process

        file = Path("scheduler.json").resolve()
        scheduler = launch("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]

        def add_worker(env=None, threads=1, nanny="--no-nanny"):
            return launch("worker", address, nanny, "--nthreads", str(threads), env=env)

        add_worker.scheduler = scheduler
        yield address, add_worker


def has_done_tasks(address):
    with Client(address) as client:
        return any(tasks_done(client))


def tasks_done(client):
    """By each worker."""
    return list(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.full
def test_results_equal_a_local_runs_even_if_a_worker_is_killed(dask):
    address, add_worker = dask
    settings = {**SHORT_RUN, "generations": 40, "fitness": {"games": 100}}
    Path("c.yaml").write_text(json.dumps(settings))
    victim, _ = add_worker(), add_worker()
    list(gp_snake.evolve("c.yaml", out="local"))
    with Client(address) as client:
        client.wait_for_workers(2, timeout=100)
        with start("run", "c.yaml", "--dask", address, "--out", "remote") as run:
            wait_until(lambda: logged_rows("remote") >= 10)
            assert all(tasks_done(client))
            victim.kill()
            assert logged_rows("remote") < 40
            assert run.wait(200) == 0
        assert results("remote") == results("local")

        # What is left is a cluster of one thread, which must still do the work itself.
        (before,) = tasks_done(client)
        Path("s.yaml").write_text(STUDY)
        gp_snake.run_study("s.yaml", dask=address, out="study")
        assert tasks_done(client) == [before + 4]
    list(gp_snake.evolve("study/01-random/seed-2/config.yaml", out="alone"))
    assert results("study/01-random/seed-2") == results("alone")


IDEAS = """
plugins: [ideas.py]
functions: [published, if, if-wider-left]
mutation: [subtree, insert]
crossover: unlike-parents
""" + STUDY.replace("{name: tournament, size: 3}", "top-share")
FIT = (
    """
plugins: [mine.py]
problem: fit
mutation: [subtree, nudge]
crossover: one-point
"""
    + STUDY
)


@pytest.mark.full
def test_plugins_give_the_same_on_one_core_on_two_and_on_workers_without_the_file(dask):
    address, add_worker = dask
    add_worker(threads=2), add_worker()
    shutil.copy(ROOT / "experiments/ideas.py", ".")
    write_plugin(REGRESSION)
    for name, text in {"ideas": IDEAS, "fit": FIT}.items():
        Path("s.yaml").write_text(text)
        ways = {"one": ["--jobs", 1], "two": ["--jobs", 2], "dask": ["--dask", address]}
        for way, options in ways.items():
            with Client(address) as client:
                client.wait_for_workers(2, timeout=100)
                before = sum(tasks_done(client))
                done = cli("study", "s.yaml", "--out", f"{name}-{way}", *options)
                assert done.returncode == 0, done.stderr
                assert sum(tasks_done(client)) - before == (4 if way == "dask" else 0)
            for run in Path(f"{name}-one").glob("*/seed-*"):
                twin = Path(f"{name}-{way}", *run.parts[1:])
                assert results(twin) == results(run)
                assert list(twin.glob("plugins/*.py"))
        done = cli("run", run / "config.yaml", "--dask", address, "--out", name)
        assert done.returncode == 0, done.stderr
        assert results(name) == results(run)


FATAL = {**SHORT_RUN, "seed": None, "seeds": 1, "sweep": {"selection": ["fatal", "rank"]}}


@pytest.mark.full
def test_a_run_that_keeps_killing_its_workers_fails_alone(dask):
    address, add_worker = dask
    add_worker(nanny="--nanny")
    write_plugin(KILLER)
    done = gp_snake.run_study(FATAL, plugins="mine.py", dask=address, out="s")
    assert done.results["variant"] == ["rank"]
    assert "killed every Dask worker" in done.left_out[Path("s/01-fatal/seed-1")]


@pytest.mark.full
def test_losing_every_worker_is_an_error_and_no_hang(dask, monkeypatch):
    address, add_worker = dask
    add_worker()
    with Client(address) as client:
        client.wait_for_workers(1, timeout=100)
    write_plugin(KILLER)
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 1)
    with pytest.raises(InputError, match="has lost all its workers"):
        gp_snake.run_study(FATAL, plugins="mine.py", dask=address, out="s")


@pytest.mark.full
@pytest.mark.parametrize("command", ["run", "study"])
def test_a_lost_scheduler_is_told_without_a_traceback(dask, command):
    address, add_worker = dask
    add_worker()
    Path("c.yaml").write_text(json.dumps({**SHORT_RUN, "seed": None, "generations": 10**6}))
    quiet = ["--quiet"] if command == "run" else []
    with (
        Client(address) as client,
        start(command, "c.yaml", "--dask", address, "--out", "o", *quiet) as run,
    ):
        wait_until(
            lambda: any(
                client.run(
                    lambda dask_worker: (
                        dask_worker.state.executed_count or dask_worker.state.executing_count
                    )
                ).values()
            )
        )
        if command == "run":  # the advice to take the best so far needs a finished generation
            log = Path("o/generations.csv")
            wait_until(lambda: log.exists() and log.read_text().count("\n") > 2)
        client.close()
        add_worker.scheduler.kill()
        said = run.communicate(timeout=100)[1].splitlines()
    assert run.returncode == 2
    _opening, error, *advice = (line for line in said if not line.startswith("Compiling"))
    assert error == f"Error: The Dask scheduler at '{address}' was lost."
    assert len(advice) == {"run": 2, "study": 1}[command], said
    assert all(": gp-snake " in line for line in advice), said


@pytest.mark.full
def test_no_worker_or_one_of_another_version_is_a_clear_error(dask, monkeypatch):
    address, add_worker = dask
    with monkeypatch.context() as patch, pytest.raises(InputError, match="has no workers"):
        patch.setattr(cluster, "WORKER_SECONDS", 0.2)
        cluster.Cluster(address)
    environment = copy_of_the_package("other")
    Path("other/gp_snake/version.py").write_text('__version__ = "0.0.1"\n')
    add_worker(environment)
    with pytest.raises(InputError, match=r"A Dask worker has gp-snake 0\.0\.1 .* but this is"):
        cluster.Cluster(address)


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    silent = socket.create_server(("127.0.0.1", 0))
    with silent, pytest.raises(InputError, match="does not answer"):
        cluster.Cluster(f"tcp://127.0.0.1:{silent.getsockname()[1]}")


SIMULATOR = """
import time
from pathlib import Path

class Walker:  # one simulator in the file, which every tree resets
    def run(self, tree):
        self.total = 0
        for _ in tree:
            time.sleep(0.001)  # lets another thread in
            self.total += 1
        return self.total

walker = Walker()

@plugin.problem
class Walk:
    def __init__(self, *, file: str):
        self.factor, self.primitives = int(Path(file).read_text()), gp.PrimitiveSet("p", 1)
        self.primitives.addPrimitive(max, 2)

    def score(self, tree, rng, games):
        return [self.factor * walker.run(tree)]
"""


@pytest.mark.full
def test_a_workers_threads_share_no_globals_and_a_new_run_reads_its_data_again(dask):
    address, add_worker = dask
    add_worker(threads=2)
    write_plugin(SIMULATOR)
    data = Path("factor.txt").absolute()
    config = {"plugins": "mine.py", "problem": "walk", "rules": {"file": str(data)}, "seed": 1}
    Path("c.yaml").write_text(json.dumps(config | {"generations": 1, "max_size": 15}))
    for factor in (1, 2):
        data.write_text(str(factor))
        assert cli("run", "c.yaml", "--dask", address, "--out", factor).returncode == 0
        log = gp_snake.load_run(str(factor)).generations
        assert log["mean_score"] == pytest.approx(factor * log["mean_size"])
    assert has_done_tasks(address)


@pytest.mark.full
def test_a_study_with_benchmarks_gives_the_same_tables_on_a_cluster(dask):
    address, add_worker = dask
    add_worker(threads=2)
    kept = ("snake-small", "pole", "parity-5")
    plans = load_study_config("suite")
    settings = {"seeds": 1, "generations": 2, "variants": {"lexicase": None, "gp-2014": None}}
    settings["benchmarks"] = {p.benchmark: None for p, _ in plans if p.benchmark not in kept}
    here = gp_snake.run_study("suite", out="here", jobs=1, **settings)
    there = gp_snake.run_study("suite", out="there", dask=address, **settings)
    assert len(here.results["seed"]) == 6
    assert (there.results, there.ranks) == (here.results, here.ranks)


def test_an_algorithm_and_a_measure_give_the_same_run_on_a_cluster(dask):
    address, add_worker = dask
    add_worker(threads=2)
    write_plugin(CLIMBER)
    config = {"plugins": "mine.py", "algorithm": "climber", "measures": ["cells-visited", "edge"]}
    Path("c.yaml").write_text(json.dumps(SHORT_RUN | config | {"generations": 3}))
    assert cli("run", "c.yaml", "--dask", address, "--out", "there").returncode == 0
    assert has_done_tasks(address)
    list(gp_snake.evolve("c.yaml", out="here"))
    assert results("there") == results("here")


def test_a_cluster_is_reached_from_a_running_event_loop_as_in_a_notebook():
    async def cell(address):
        return gp_snake.run_study(
            SHORT_RUN, out="study", dask=address, generations=1, seeds=2, variants={"a": {}}
        )

    settings = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **settings) as local:
        assert asyncio.run(cell(local.scheduler_address)).results["seed"] == [1, 2]
        assert has_done_tasks(local.scheduler_address)
