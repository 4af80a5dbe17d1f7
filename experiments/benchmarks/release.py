"""Benchmarks of this checkout against the last release, from git. The two run in turns."""

import functools
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from subprocess import PIPE

from benchmarks.timing import EXPERIMENTS

RELEASE = "9d7d1be"
# For each line of input, this script does the next small piece of work and prints its time.
_WARM = """
import itertools, time, gp_snake

def timed(name, work):
    work()  # which compiles or loads the kernels
    for _ in range(21):
        input()
        began = time.process_time()
        work()
        print(f"{name}: {time.process_time() - began}", flush=True)

games = {"best-standard": 5000, "best-ehlis": 1000, "best-planner": 150, "tail-safe": 100}
for name, count in (games | {"cell-tree": 5}).items():
    timed(name, lambda: gp_snake.simulate(name, games=count, jobs=1))

# A seed gives other runs in another release. So that the work is equal, each piece is the first
# generations from many copies of one program.
def search(**settings):
    start = {"name": "seeded", "programs": "best-original", "share": 1}
    seed = next(seeds)
    with gp_snake.evolve("tuned", seed=seed, jobs=1, initialisation=start, **settings) as run:
        list(itertools.islice(run, 4))

seeds = itertools.count()
only_breeding = {"population": 3000, "fitness": {"games": 1}, "rules": {"starvation": 1}}
timed("a search", lambda: search(population=1500))
timed("a search with a user's sensor", lambda: search(plugins="mine.py", functions=FUNCTIONS))
timed("breeding in the kernel", lambda: search(**only_breeding))
timed("breeding in Python", lambda: search(max_depth=50, **only_breeding))
input()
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


def _environment(source: Path, **variables: str) -> dict[str, str]:
    return {**os.environ, "PYTHONPATH": str(source), **variables}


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

    def start(source: Path) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-c", _WARM]
        return subprocess.Popen(command, 0, env=_environment(source), stdin=PIPE, stdout=PIPE)

    def next_piece(script: subprocess.Popen[bytes]) -> str:
        assert script.stdin and script.stdout
        script.stdin.write(b"\n")
        return script.stdout.readline().decode()

    # The two take short turns, since a shared machine's speed changes from second to second.
    released, checkout = _sources()
    pairs = defaultdict[str, list[tuple[float, ...]]](list)
    with start(released) as theirs, start(checkout) as ours:
        while all(lines := [next_piece(theirs), next_piece(ours)]):
            names, seconds = zip(*(line.split(": ") for line in lines), strict=True)
            pairs[names[0]].append(tuple(map(float, seconds)))
    if theirs.returncode or ours.returncode:
        sys.exit("A timed script failed.")
    for name, times in pairs.items():
        _print_share(name, times)


def cold() -> None:
    """Whole commands with an empty cache: this checkout's time as a share of the release's."""

    def seconds(source: Path, command: str) -> float:
        with tempfile.TemporaryDirectory() as empty:
            line = [sys.executable, "-m", "gp_snake", *command.split()]
            environment, began = _environment(source, NUMBA_CACHE_DIR=empty), time.perf_counter()
            subprocess.run(line, env=environment, check=True, capture_output=True)
            return time.perf_counter() - began

    for name, command in _COLD.items():
        pairs = [tuple(seconds(source, command) for source in _sources()) for _ in range(3)]
        _print_share(name, pairs)


def studies() -> None:
    """A study of 12 short runs, on all cores: this checkout's time as a share of the release's."""

    def seconds(source: Path, problem: str) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            # A new comment in the plug-in ensures that none of its code is compiled yet.
            code = (source / f"experiments/{problem}.py").read_text()
            Path(scratch, f"{problem}.py").write_text(f"{code}# {scratch}\n")
            config = (source / f"experiments/{problem}.yaml").read_text()
            Path(scratch, "study.yaml").write_text(config + "seeds: 12\n")
            short = ["--set", "population=200", "--set", "generations=10"]
            line = [sys.executable, "-m", "gp_snake", "study", "study.yaml", *short]
            began = time.perf_counter()
            subprocess.run(
                line, env=_environment(source), cwd=scratch, check=True, capture_output=True
            )
            return time.perf_counter() - began

    for problem in ("ant", "pole"):
        pairs = [tuple(seconds(source, problem) for source in _sources()) for _ in range(3)]
        _print_share(problem, pairs)
