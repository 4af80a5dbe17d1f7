"""Runs share the machine code of a plug-in's numba functions, but never state or old constants."""

import uuid
from pathlib import Path

import pytest
from numba.core import event
from support import cli, write_plugin

import gp_snake

PROBLEM = """
import gp_snake, numba
from helper import near
from helper.inner import FAR
from deap import gp

OFFSET = 0
TABLE = np.zeros(2)

@numba.njit
def inner():
    return OFFSET + TABLE[0] + FAR + near()

@numba.njit
def outer(tree):
    return inner() + tree(0.0)

def lift(x):
    return 0.0 * x + LIFT

@plugin.problem
class Constant:
    goal = "max"

    def __init__(self, *, offset: int = 0, table: int = 0, lift_by: int = 0, early: int = 0):
        global OFFSET, LIFT
        if early:
            OFFSET = early
            inner()
        OFFSET, TABLE[0], LIFT = offset, table, lift_by
        self.primitives = gp.PrimitiveSetTyped("p", [int], float)
        self.primitives.addPrimitive(lift, [int], float)

    def score(self, tree, rng, games):
        return [outer(gp_snake.compile(tree, self.primitives))]
"""
SHORT = {"plugins": ["mine.py"], "problem": "constant", "population": 2, "generations": 0}


@pytest.fixture(autouse=True)
def _a_new_plugin():
    Path("helper").mkdir()
    Path("helper/inner.py").write_text("FAR = 0")
    Path("helper/__init__.py").write_text(
        "import numba\nfrom . import inner\n@numba.njit\ndef near():\n    return 0"
    )
    write_plugin(f"{PROBLEM}# {uuid.uuid4()}")  # so that no earlier test's code is on the disk


def score(**rules):
    run = gp_snake.evolve(SHORT, rules=rules, seed=1, jobs=1)
    list(run)
    return run.summary["champion"]["mean_score"]


def test_a_study_compiles_each_function_once():
    with event.install_recorder("numba:compile") as recorder:
        gp_snake.run_study(SHORT, seeds=3, out="s", jobs=1)
    names = [
        each.data["dispatcher"].py_func.__name__ for _, each in recorder.buffer if each.is_start
    ]
    assert [names.count(name) for name in ("outer", "inner", "lift")] == [1, 1, 1]


@pytest.mark.full
def test_code_whose_constants_have_changed_is_never_shared():
    assert [score(), score(offset=1), score(table=2), score(lift_by=4), score()] == [0, 1, 2, 4, 0]
    # As without sharing, `inner` keeps the value that it was compiled with.
    assert [score(early=8, offset=3), score(offset=3)] == [8, 3]
    Path("helper/inner.py").write_text("FAR = 16")
    assert score() == 16
    helper = Path("helper/__init__.py")
    helper.write_text(helper.read_text().replace("return 0", "return 32"))
    assert score() == 48


@pytest.mark.full
def test_code_that_reads_a_users_module_is_never_stale():
    code = PROBLEM.replace("+ FAR", '+ getattr(helper.inner, "FAR")')
    write_plugin(f"import helper\n{code}")
    assert score() == 0
    Path("helper/inner.py").write_text("FAR = 16")
    assert score() == 16


@pytest.mark.full
def test_damaged_code_on_the_disk_is_compiled_again(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cache").resolve()))
    command = "run --plugin mine.py --set problem=constant --set rules.offset=7 --set generations=0"
    for _ in range(2):
        done = cli(*command.split())
        assert done.returncode == 0
        files = list(Path("cache").rglob("*.code"))
        assert len(files) == 4
        for file in files:
            file.write_bytes(file.read_bytes()[:-200] + bytes(200))
