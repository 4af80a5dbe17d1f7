"""Ways to time the baseline (`yardstick.c`), a call, a command and a run's generations."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import gp_snake
from gp_snake.problems.snake.published import published_programs
from gp_snake.problems.snake.rules import PRESETS

PROGRAM = published_programs()[-1]["program"]
RULES = PRESETS["original"]
ROUNDS = 21
EXPERIMENTS = Path(__file__).resolve().parents[1]


def yardsticks(count: int = 1) -> list[float]:
    """Run `count` copies of the C baseline at once, and return each one's nanoseconds a move.

    The times are by the wall clock.
    """
    games, began = 10_000, time.perf_counter()
    command = ["./yardstick", "original", str(games), PROGRAM]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(count)]
    moves = [json.loads(process.communicate()[0])["mean_time"] * games for process in processes]
    return [(time.perf_counter() - began) * 1e9 / each for each in moves]


def timed(work: Callable[[], float]) -> float:
    """Call `work`, which returns how many units it did, and return the nanoseconds per unit."""
    began = time.perf_counter()
    units = work()
    return (time.perf_counter() - began) * 1e9 / units


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def command(*arguments: object) -> Usage:
    """Run one `gp-snake` command, and return its time and peak memory from start to exit.

    A small parent process starts the command, so that this process's memory does not count towards
    the command's peak.
    """
    measure = (
        "import resource as r, subprocess as s, sys, time; t = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, capture_output=True); u = r.getrusage(r.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - t, u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
    )
    line = [sys.executable, "-c", measure, sys.executable, "-m", "gp_snake", *map(str, arguments)]
    return Usage(*map(float, subprocess.check_output(line).split()))


class Loop(NamedTuple):
    seconds: float
    moves: float  # as if every individual had played


def _loop(settings: dict[str, Any]) -> Loop:
    gp_snake.simulate("f", rules="original")  # load the kernels first
    games, moves = settings.get("fitness", {}).get("games", 100), 0.0
    began = time.perf_counter()
    with gp_snake.evolve("published", **settings) as run:
        for row in run:
            moves += row.mean_time * settings.get("population", 60) * games
            if row.generation == settings.get("generations", 300):
                break
        return Loop(time.perf_counter() - began, moves)


def loop(**settings: Any) -> Loop:
    """Time the generations of `published` in a new process, without start-up, champion or plot."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_loop, settings).result()
