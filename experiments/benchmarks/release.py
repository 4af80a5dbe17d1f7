"""This checkout against the last release, which is taken from git. The two take turns."""

import functools
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.timing import EXPERIMENTS

RELEASE = "a7145f7"
_TIMED = """
import itertools, time, gp_snake
gp_snake.simulate("best-standard", games=10)
began = time.process_time()
gp_snake.simulate("best-standard", games=10_000, jobs=1)
print(time.process_time() - began)
with gp_snake.evolve("strides", seed=1, jobs=1) as run:
    next(run), next(run)
    began = time.process_time()
    list(itertools.islice(run, 60))
    print(time.process_time() - began)
"""


@functools.cache
def _sources() -> tuple[Path, Path]:
    """The folders from which the release and this checkout are imported."""
    (released := Path("release").resolve()).mkdir()
    files = subprocess.check_output(["git", "-C", EXPERIMENTS.parent, "archive", RELEASE])
    subprocess.run(["tar", "-x", "-C", released], input=files, check=True)
    return released, EXPERIMENTS.parent


def _python(source: Path, *arguments: str, **variables: str) -> bytes:
    environment = {**os.environ, "PYTHONPATH": str(source), **variables}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout


def warm() -> None:
    """Once compiled, on one core: this checkout's time as a share of the release's."""
    rounds = [
        [list(map(float, _python(source, "-c", _TIMED).split())) for source in _sources()]
        for _ in range(5)
    ]
    for column, name in enumerate(["10,000 games of best-standard", "60 generations of strides"]):
        ratios = [ours[column] / theirs[column] for theirs, ours in rounds]
        print(f"  {name}: {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
