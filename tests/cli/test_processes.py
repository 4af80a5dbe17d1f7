"""What only real processes can show: signals, pipes, limits, imports and exit statuses."""

import json
import os
import pty
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import (
    CLIMBER,
    COMMAND,
    MAP_ELITES,
    SAMPLES,
    SHORT_RUN,
    cli,
    logged_rows,
    results,
    start,
    wait_until,
    write_plugin,
)

import gp_snake

LONG_RUN = {**SHORT_RUN, "generations": 1500}
ENDLESS = {**SHORT_RUN, "generations": 10**6}
# The command, but with a checkpoint at every generation: then most kills land inside a write.
# Unlike `= 0`, `*= 0` fails if a constant has been renamed.
EAGER = (
    "from gp_snake.runs import loop; loop.CHECKPOINT_SECONDS *= 0; loop._WORK_PER_CHECKPOINT *= 0\n"
    "from gp_snake.cli.main import main; main()"
)


def config(settings):
    Path("c.yaml").write_text(json.dumps(settings))
    return "c.yaml"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    list(gp_snake.evolve(LONG_RUN, out=folder))
    return results(folder)


@pytest.mark.full
def test_a_run_killed_at_22_random_points_ends_as_an_unbroken_one(unbroken):
    rng, folder = random.Random(1), Path("run")
    points = [0, 0, *sorted(rng.sample(range(1, 1400), 17)), 1501, 1501, 1501]
    for index, rows in enumerate(points):
        arguments = ["resume", "run"] if index else ["run", config(LONG_RUN), "--out", "run"]
        command = [sys.executable, "-c", EAGER] if index % 3 else COMMAND
        process = subprocess.Popen(
            [*command, *arguments, "--jobs", str(rng.randint(1, 3))],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        with process:
            assert process.stderr.readline().startswith(b"Seed 5")  # config.yaml exists
            wait_until(lambda rows=rows: logged_rows(folder) >= rows)
            time.sleep(rng.random() * (0.05 if rows > 1500 else 0.004))
            process.kill()
        if rows > 1500 and (folder / "summary.json").exists():  # at most the picture is missing
            break
        assert process.returncode == -signal.SIGKILL
    assert cli("resume", "run").returncode == 0
    assert results(folder) == unbroken and (folder / "fitness.png").exists()


@pytest.mark.full
@pytest.mark.parametrize("algorithm", ["climber", MAP_ELITES])
def test_an_algorithm_with_memory_survives_kills_and_signals(algorithm):
    write_plugin(CLIMBER)
    settings = {**SHORT_RUN, "generations": 400, "algorithm": algorithm, "lineage": True}
    list(gp_snake.evolve(settings, plugins="mine.py", out="unbroken"))
    for index, rows in enumerate([0, 60, 130, 200, 270]):
        arguments = ["resume", "run"] if index else ["run", config(settings), "--out", "run"]
        command = [sys.executable, "-c", EAGER, *arguments, "--plugin", "mine.py"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            wait_until(lambda rows=rows: logged_rows("run") > rows)
            process.send_signal(signal.SIGINT if index % 2 else signal.SIGKILL)
        assert process.returncode in (130, -signal.SIGKILL)
    list(gp_snake.resume("run", plugins="mine.py"))
    assert results("run") == results("unbroken")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.full
def test_a_signal_prints_the_resume_command(unbroken, number, status):
    process = start("run", config(LONG_RUN), "--out", "my run")
    wait_until(lambda: logged_rows("my run") > 20)
    process.send_signal(number)
    errors = process.communicate()[1]
    assert process.returncode == status
    assert errors.splitlines()[-3:] == [
        "Interrupted.",
        "For the best so far: gp-snake resume 'my run' --finish",
        "To continue: gp-snake resume 'my run'",
    ]
    list(gp_snake.resume("my run"))
    assert results("my run") == unbroken


@pytest.mark.full
def test_ctrl_c_is_heard_in_the_middle_of_a_generation_that_would_take_hours():
    slow = {"rules": {"starvation": 10**6}, "population": 100, "fitness": {"games": 100_000}}
    process = start("run", config(slow), "--out", "run")
    wait_until(Path("run/generations.csv").exists)
    time.sleep(1.5)
    process.send_signal(signal.SIGINT)
    try:
        assert "gp-snake resume run" in process.communicate(timeout=20)[1]
    finally:
        process.kill()
    assert process.returncode == 130


@pytest.mark.parametrize("limit", [1000, 30_000])
@pytest.mark.full
def test_a_full_disk_loses_nothing(unbroken, limit):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    full = cli("run", config(LONG_RUN), "--out", "run", preexec_fn=fill_disk)
    assert full.returncode == 1
    assert "Error: File too large.\n" in full.stderr
    assert full.stderr.endswith("To continue: gp-snake resume run\n")
    list(gp_snake.resume("run"))
    assert results("run") == unbroken


@pytest.mark.full
def test_a_run_in_progress_has_readers_but_no_second_writer():
    with start("run", config(ENDLESS), "--out", "run", "--jobs", 1) as process:
        try:
            wait_until(lambda: logged_rows("run") > 0)
            assert cli("plot", "run", "--out", "now.png").returncode == 0
            second = cli("resume", "run")
        finally:
            process.kill()
    assert (second.returncode, second.stdout) == (2, "")
    assert second.stderr == "Error: run is in use: another process is writing to it.\n"


@pytest.mark.parametrize("arguments", [["run", "c.yaml"], ["simulate", "f"]])
@pytest.mark.full
def test_closing_the_pipe_gives_no_traceback(arguments):
    config(ENDLESS)
    with start(*arguments, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        errors = process.stderr.read()
    assert process.returncode == 141
    assert not any(word in errors for word in ("Traceback", "Exception", "Error"))


def test_a_run_repeats_whatever_the_hash_seed_or_earlier_imports():
    script = (
        "import decimal, deap.creator, deap.algorithms\nfrom gp_snake.cli.main import main; main()"
    )
    sample = SAMPLES / "run-format-1"
    for hash_seed, command in [("1", COMMAND), ("2", [sys.executable, "-c", script])]:
        arguments = ["run", sample / "config.yaml", "--out", hash_seed]
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        subprocess.run([*command, *arguments], env=environment, check=True, capture_output=True)
    assert results("1") == results("2")


def test_help_imports_nothing_heavy():
    shown = cli("--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}
    assert "simulate" in shown.stdout
    assert "typer" in imported
    assert not imported & {"numba", "matplotlib", "deap", "numpy"}


def on_a_terminal(*arguments, typed=b""):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "LINES": "40"}
    with start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        os.write(ours, typed)
        screen = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while piece := terminal.read(4096):
                screen += piece
    assert process.returncode == 0
    return screen.decode()


@pytest.mark.full
def test_a_terminal_gets_a_progress_bar_and_an_animation():
    assert " left" in on_a_terminal("run", config(SHORT_RUN))
    screen = on_a_terminal("-s", typed=b"(proc f\n f)\n")
    assert all(f"move {move}" in screen for move in range(11))
