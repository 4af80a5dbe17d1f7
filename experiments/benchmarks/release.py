"""Benchmarks of this checkout against the last release, from git. The two run in turns."""

import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.timing import EXPERIMENTS

RELEASE = "a7145f7"
_WARM = """
import itertools, time, gp_snake

def timed(name, work):
    work()  # which compiles or loads the kernels
    began = time.process_time()
    work()
    print(f"{name}: {time.process_time() - began}")

games = {"best-standard": 10_000, "best-ehlis": 5000, "best-planner": 300, "tail-safe": 300}
for name, count in (games | {"cell-tree": 20}).items():
    timed(name, lambda: gp_snake.simulate(name, games=count, jobs=1))
searches = {
    "strides": {"config": "strides"},
    "a user's sensor": {"config": "tuned", "plugins": "mine.py", "functions": FUNCTIONS},
}
for name, settings in searches.items():
    with gp_snake.evolve(settings.pop("config"), seed=1, jobs=1, **settings) as run:
        timed(f"30 generations with {name}", lambda: list(itertools.islice(run, 30)))
""".replace("FUNCTIONS", repr(["published", "if-food-close"]))
_SENSOR = """
from gp_snake import plugin

@plugin.sensor
def food_close(board):
    return abs(board.head[0] - board.food[0]) + abs(board.head[1] - board.food[1]) <= 4
"""
_COLD = {
    "a short run with a user's sensor": "run --plugin mine.py --seed 1 --set generations=20 "
    "--set functions=[published,if-food-close]",
    "simulate cell-tree --games 1": "simulate cell-tree --games 1",
    "run published": "run published --seed 1",
}


@functools.cache
def _sources() -> tuple[Path, Path]:
    """Unpack the release, and return the folders to import the release and this checkout from."""
    (released := Path("release").resolve()).mkdir()
    files = subprocess.check_output(["git", "-C", EXPERIMENTS.parent, "archive", RELEASE])
    subprocess.run(["tar", "-x", "-C", released], input=files, check=True)
    Path("mine.py").write_text(_SENSOR)
    return released, EXPERIMENTS.parent


def _python(source: Path, *arguments: str, **variables: str) -> bytes:
    environment = {**os.environ, "PYTHONPATH": str(source), **variables}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout


def _print_share(name: str, pairs: list[tuple[float, ...]]) -> None:
    shares = [ours / theirs for theirs, ours in pairs]
    theirs, ours = map(median, zip(*pairs, strict=True))
    print(
        f"  {name}: {median(shares):.2f} ({min(shares):.2f} to {max(shares):.2f}); "
        f"{ours:.1f} s against {theirs:.1f} s",
        flush=True,
    )


def warm() -> None:
    """Once compiled, on one core: this checkout's time as a share of the release's."""

    def seconds(source: Path) -> dict[str, float]:
        lines = _python(source, "-c", _WARM).decode().splitlines()
        return {name: float(value) for name, value in (line.split(": ") for line in lines)}

    rounds = [list(map(seconds, _sources())) for _ in range(6)][1:]
    for name in rounds[0][0]:
        _print_share(name, [(theirs[name], ours[name]) for theirs, ours in rounds])


def cold() -> None:
    """Whole commands with an empty cache: this checkout's time as a share of the release's."""

    def seconds(source: Path, command: str) -> float:
        with tempfile.TemporaryDirectory() as empty:
            began = time.perf_counter()
            _python(source, "-m", "gp_snake", *command.split(), NUMBA_CACHE_DIR=empty)
            return time.perf_counter() - began

    for name, command in _COLD.items():
        pairs = [tuple(seconds(source, command) for source in _sources()) for _ in range(3)]
        _print_share(name, pairs)
