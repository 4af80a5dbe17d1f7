"""What many tests share."""

import contextlib
import csv
import dataclasses
import functools
import math
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
from hypothesis import strategies as st
from typer.testing import CliRunner

from gp_snake import evolve, load_run, parse
from gp_snake.cli.app import app
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree
from gp_snake.gp.packed_variation import PackedVariation
from gp_snake.problems.snake.language import BUILT_IN, FUNCTION_SETS, Action
from gp_snake.problems.snake.rules import PRESETS, STARTS, Rules
from gp_snake.runs import bind
from gp_snake.runs.experiment import load_experiment
from gp_snake.studies.plan import load_study_config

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
CLOSE = '''
REACH = [4]

def distance(a, b):
    return abs(a[0] - b[0]) + abs(a[1] - b[1])

@plugin.sensor
def food_close(board):
    """The food is near."""
    return distance(board.head, board.food) <= REACH[0]
'''
_SEEDED = {"name": "seeded", "programs": "(if-6 f (if-food-close r l))"}
WITH_CLOSE = {"functions": ["published", "if-food-close"], "initialisation": _SEEDED}
REGRESSION = """
import operator, random

def pick(condition, a, b):
    return a if condition else b

@plugin.problem
class Fit:
    def __init__(self, *, power: int = 2):
        self.power, self.primitives = power, gp.PrimitiveSetTyped("fit", [float], float)
        self.primitives.renameArguments(ARG0="X")
        self.primitives.addPrimitive(operator.add, [float, float], float, name="Add")
        self.primitives.addPrimitive(operator.mul, [float, float], float)
        self.primitives.addPrimitive(operator.lt, [float, float], bool)
        self.primitives.addPrimitive(pick, [bool, float, float], float, "IF")
        self.primitives.addTerminal(True, bool)
        self.primitives.addTerminal(1, float)
        self.primitives.addEphemeralConstant("real", lambda: np.random.uniform(-1, 1), float)
        self.primitives.addEphemeralConstant("whole", lambda: random.randint(0, 2), float)

    def score(self, tree, rng, games):
        function = gp.compile(tree, self.primitives)
        points = rng.uniform(-1, 1, games).tolist()
        return [1 / (1 + abs(function(x) - x**self.power - x)) for x in points]

@plugin.crossover
def one_point(rng, one, other, language):
    return gp.cxOnePoint(one, other)

@plugin.mutation
def nudge(rng, tree, language, *, by: float = 0.1):
    for node in tree:
        if node.name == "real":
            node.value += rng.normal(0, by)
    return gp.mutEphemeral(tree, "one")
"""
FIT = """
import operator

@plugin.problem
class Fit:
    goal = "min"

    def __init__(self, *, power: int = 4, rows: int = 7):
        self.x = np.linspace(-3, 3, rows)
        self.y = {data}
        self.primitives = gp.PrimitiveSet("p", 1)
        for function in (operator.add, operator.sub, operator.mul):
            self.primitives.addPrimitive(function, 2)
        self.primitives.addTerminal(1)

    def score(self, tree, rng, games):
        return abs(gp_snake.compile(tree, self.primitives)(self.x) - self.y) + {noise}
"""
CLIMBER = """
@plugin.algorithm
class Climber:
    def __init__(self, *, slack: float = 0.0):
        self.slack, self.parent, self.record = slack, None, -np.inf

    def ask(self, rng, count, tools):
        if self.parent is None:
            return tools.initial(rng, count)
        return tools.vary(rng, [self.parent] * min(count, 7))

    def tell(self, trees, scores):
        best = scores.log_fitness.argmax()
        if scores.log_fitness[best] >= self.record - self.slack:
            self.parent, self.record = trees[best], scores.log_fitness[best]

    def members(self):
        return [self.parent]

    def log(self):
        return {"record": self.record}

@plugin.measure
def cells_visited(game):
    return len(np.unique(game.path, axis=0))
"""
MAP_ELITES = {"name": "map-elites", "grid": {"pace": [0, 60, 6], "turns": [0, 1, 5]}}
NSGA2 = {"name": "nsga2", "reference": {"length": 0, "size": 50}}
KILLER = """
import multiprocessing, os, threading

@plugin.selection
def fatal(rng, scores, count):
    if multiprocessing.parent_process() or threading.current_thread().name.startswith("Dask"):
        os._exit(9)
    return range(count)
"""
RESULT_FILES = ["generations.csv", "population.csv", "champion.sexp", "summary.json"]
RESULT_FILES += ["validation.csv", "lineage.csv", "archive.csv"]
ALL_FUNCTIONS = list(FUNCTION_SETS)
BUSHY = {"l": 0.17, "f": 0.2, "r": 0.17, "if": 0.33, "proc": 0.13, "logic": 0.4, "sensor": 0.6}
BUSHY["memory"] = 0.4


def load_config(*arguments):
    return load_experiment(*arguments).spec.config


def problem_of(config):
    spec, parts, _ = load_experiment(config)
    return bind.Bound(spec, parts).problem


@functools.cache
def _grower(functions, max_size):
    names = BUILT_IN.expand(functions)
    return Grower(BUILT_IN.primitive_set(names), BUILT_IN.node_weights(names, BUSHY), max_size)


def grower(functions=("published",), max_size=80):
    return _grower(tuple(functions), max_size)


def random_tree(seed, functions=("published",)):
    return Tree(grower(functions).grow(np.random.default_rng(seed), Action, min_depth=seed % 4))


def trees(functions=("published",)):
    return st.integers(0, 10**9).map(lambda seed: random_tree(seed, functions))


@contextlib.contextmanager
def breeding(*, in_kernel):
    """Make the runs inside the block breed in the kernel or in Python, and check that they did."""
    with (
        mock.patch.object(bind, "_LEAST_FOR_KERNEL", 0 if in_kernel else math.inf),
        mock.patch.object(
            PackedVariation, "__call__", autospec=True, side_effect=PackedVariation.__call__
        ) as kernel,
    ):
        yield
    assert kernel.called == in_kernel


def write_plugin(code, name="mine.py"):
    """The code starts on line 5."""
    imports = (
        "import numpy as np\nfrom deap import gp\nimport gp_snake\nfrom gp_snake import plugin\n"
    )
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(imports + code)
    return Path(name)


def output(*arguments, stdin=None):
    """Run a command in this process."""
    result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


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
    paths = (Path(folder, name) for name in RESULT_FILES)
    return {
        path.name: path.read_bytes()
        for path in paths
        if path.name not in ("lineage.csv", "archive.csv") or path.exists()
    }


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def copy_of_the_package(folder):
    """An environment in which Python finds an editable copy in place of the real package."""
    shutil.copytree(
        ROOT / "gp_snake", Path(folder, "gp_snake"), ignore=shutil.ignore_patterns("__pycache__")
    )
    return {**os.environ, "PYTHONPATH": str(Path(folder).resolve())}


def csv_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@st.composite
def rule_sets(draw):
    preset = draw(st.sampled_from(list(PRESETS)))
    width, height = draw(st.integers(3, 12)), draw(st.integers(3, 12))
    start_length = draw(st.integers(1, width - width // 2))
    return Rules(preset, width, height, start_length, draw(st.sampled_from([1, 2, 7, 40, 200])))


@st.composite
def rules_with_walls_or_any_start(draw):
    """The walls may cut cells off, which a user's map may not. Both games must bear that too."""
    width, height = draw(st.integers(4, 10)), draw(st.integers(4, 10))
    cells = st.tuples(st.integers(0, width - 1), st.integers(0, height - 1))
    walls, start = draw(st.sets(cells, max_size=12)), draw(st.sampled_from(STARTS))
    preset = draw(st.sampled_from(["standard", "ehlis"] if walls else list(PRESETS)))
    rules = Rules(preset, width, height, draw(st.integers(1, 2)), draw(st.sampled_from([7, 40])))
    start_body = rules.start_of(0).body
    walls -= {*start_body, *((x, 0) for x in range(3))}  # either kind of start has room
    rows = ("".join(".#"[(x, y) in walls] for x in range(width)) for y in range(height))
    return dataclasses.replace(rules, map=tuple(rows) if walls else (), start=start)


def surviving(tree):
    """Most random programs die at once. This one defers to `tree` only in open space."""
    return parse(f"(if-1 (if-0 r l) (if-0 (if-2 f (if-8 r f)) (if-2 (if-7 l f) {tree})))")


def fit(data="sum(self.x**n for n in range(1, power + 1))", noise="0"):
    """Write a small regression with fixed cases, and return the settings that run it."""
    path = write_plugin(FIT.format(data=data, noise=noise), "fit.py")
    return {"plugins": [path], "problem": "fit", "population": 30, "max_size": 25, "jobs": 1}


def finished(*config, out="run", **settings):
    list(evolve(*config, out=out, **settings))
    return load_run(out)


def load_plan(*arguments):
    """Return the plan of a study's first benchmark."""
    return load_study_config(*arguments)[0].plan
