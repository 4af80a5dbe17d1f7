"""What many tests share."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

from hypothesis import strategies as st

from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree
from gp_snake.snake import language

ROOT = Path(__file__).parents[1]
SAMPLES = Path(__file__).with_name("samples")
COMMAND = [sys.executable, "-m", "gp_snake"]
SHORT_RUN = {
    "name": "short",
    "seed": 5,
    "population": 30,
    "generations": 12,
    "fitness": {"games": 10},
    "champion": {"games": 100, "held_out": 200},
}
STUDY = """
population: 20
generations: 4
fitness: {games: 5}
champion: {games: 20, held_out: 50}
seeds: 2
sweep:
  selection: [random, {name: tournament, size: 3}]
"""
RESULT_FILES = ["generations.csv", "population.csv", "champion.sexp", "summary.json"]
ALL_FUNCTIONS = list(language.FUNCTION_SETS)
BUSHY = {"l": 0.17, "f": 0.2, "r": 0.17, "if": 0.33, "proc": 0.13, "logic": 0.4, "sensor": 0.6}


def grower(functions=("published",), max_size=80):
    names = language.expand(functions)
    return Grower(language.primitive_set(names), language.node_weights(names, BUSHY), max_size)


def random_tree(seed, functions=("published",)):
    return Tree(grower(functions).grow(random.Random(seed), language.Action, min_depth=seed % 4))


def trees(functions=("published",)):
    return st.integers(0, 10**9).map(lambda seed: random_tree(seed, functions))


def cli(*arguments, **options):
    """Run the real command in a process of its own."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, **options)


def start(*arguments, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.002)


def logged_rows(folder):
    path = Path(folder, "generations.csv")
    return path.read_bytes().count(b"\n") - 1 if path.exists() else 0


def results(folder):
    return {name: Path(folder, name).read_bytes() for name in RESULT_FILES}


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def copy_of_the_package(folder):
    """An environment in which Python finds an editable copy in place of the real package."""
    shutil.copytree(
        ROOT / "gp_snake", Path(folder, "gp_snake"), ignore=shutil.ignore_patterns("__pycache__")
    )
    return {**os.environ, "PYTHONPATH": str(Path(folder).resolve())}
