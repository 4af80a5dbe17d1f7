"""Whatever primitive set DEAP accepts is run whole, stored and resumed, or refused by its cause."""

import math
import operator
import random
from pathlib import Path

import numpy as np
import pytest
from deap import gp
from support import csv_rows, results, write_plugin

import gp_snake
from gp_snake import InputError, evolve, load_run, plugin, resume
from gp_snake.gp import sexpr

SMALL = {"seed": 1, "population": 40, "generations": 5, "max_size": 40}
SMALL |= {"initialisation": "ramped", "selection": "tournament", "crossover": 0.8}
SMALL |= {"mutation": {"probability": 0.5, "name": ["subtree", "point", "shrink", "hoist"]}}
OVERLOADED = """
import operator
class Pair: pass
class Real: pass
class Whole: pass

@plugin.problem
class Mine:
    def __init__(self):
        self.primitives = nodes = gp.PrimitiveSetTyped("p", [Real], Pair)
        nodes.addPrimitive(lambda a, b: a * b, [bool, Real], Pair, name="pair")
        for kind in (Real, Whole):
            nodes.addPrimitive(operator.add, [kind, kind], kind, name="+")
            nodes.addPrimitive(operator.lt, [kind, kind], bool)
            nodes.addTerminal(2, kind)
        nodes.addPrimitive(max, [Real, Real], Real)
        nodes.addPrimitive(max, [Real, Whole, Real], Real)

    def score(self, tree, rng, games):
        return [1 / (1 + abs(gp.compile(tree, self.primitives)(x) - 9)) for x in (1, 3)]
"""


def arithmetic():
    primitives = gp.PrimitiveSet("sums", 1)
    for function in (operator.add, operator.sub, operator.mul):
        primitives.addPrimitive(function, 2)
    return primitives


def problem_with(primitives, seen=None, score=lambda f: [1 / (1 + abs(f(2.0) - 7))]):
    class Task:
        def __init__(self):
            self.primitives = primitives

        def score(self, tree, rng, games):
            (seen if seen is not None else []).append(tree)
            return score(gp.compile(tree, primitives))

    return Task


@pytest.mark.parametrize("algorithm", ["generational", "plus"])
def test_shared_names_and_types_without_terminals_resume_exactly(algorithm, caplog):
    write_plugin(OVERLOADED)
    settings = {**SMALL, "plugins": "mine.py", "problem": "mine", "algorithm": algorithm}
    settings.pop("selection")
    list(evolve(settings, out="whole"))
    list(evolve(settings, out="cut", generations=2))
    list(resume("cut", generations=5, plugins="mine.py"))
    assert results("cut") == results("whole")
    assert not caplog.text
    assert "#2" in Path("cut/checkpoint.json").read_text()
    assert "#" not in Path("cut/population.csv").read_text()


@pytest.mark.parametrize("problem", ["snake", "mine"])
def test_max_depth_holds_for_every_tree(problem):
    write_plugin(OVERLOADED)
    own = {"plugins": "mine.py"} if problem == "mine" else {"fitness": {"games": 2}}
    list(evolve(SMALL, problem=problem, max_depth=3, lineage=True, out="run", **own))
    trees = [sexpr.read_shape(row["program"]) for row in csv_rows("run/lineage.csv")]
    assert max(tree.height for tree in trees) == 3
    assert load_run("run").config["max_depth"] == 3


def test_limits_that_hold_no_program_are_refused():
    write_plugin(OVERLOADED)
    settings = {"plugins": "mine.py", "problem": "mine", "out": "run"}
    with pytest.raises(InputError, match="smallest program has depth 2"):
        evolve(max_depth=1, **settings)
    with pytest.raises(InputError, match="smallest program has 5 nodes"):
        evolve(max_size=4, **settings)
    assert not Path("run").exists()


def test_node_weights_go_by_the_problems_own_names():
    primitives, seen = arithmetic(), []
    primitives.renameArguments(ARG0="Petal-Width")
    primitives.addTerminal(1)

    class Task(problem_with(primitives)):
        def score(self, tree, rng, games):
            seen.extend(str(getattr(node, "value", node.name)) for node in tree)
            return [1]

    Path("c.yaml").write_text("node_weights: {mul: 0, add: 9, Petal-Width: 0}")
    list(evolve("c.yaml", problem=Task, **SMALL, out="run"))
    assert set(seen) == {"add", "sub", "1"} and seen.count("add") > 2 * seen.count("sub")
    assert load_run("run").config["node_weights"] == {"mul": 0, "add": 9, "Petal-Width": 0}
    with pytest.raises(InputError, match=r"no node 'mull'\. Did you mean 'mul'"):
        evolve(problem=Task, node_weights={"mull": 2})
    with pytest.raises(InputError, match="node_weights: a tree could not end"):
        evolve(problem=Task, node_weights={"1": 0, "petal_width": 0})


def test_a_number_that_an_operator_writes_is_kept_and_read_back():
    primitives = arithmetic()
    primitives.addPrimitive(lambda x: 0.5 + math.tanh(x / 2) / 2, 1, name="lf")

    @plugin.mutation
    def geometric(rng, tree, language):
        return gp.mutSemantic(tree, pset=language.primitive_set, min=1, max=2)

    own = {"problem": problem_with(primitives), "mutation": geometric}
    settings = {**SMALL, "max_size": 200, "algorithm": "plus", "selection": None}
    list(evolve(settings, **own, out="whole"))
    list(evolve(settings, **own, out="cut", generations=2))
    list(resume("cut", generations=5, **own))
    assert results("cut") == results("whole")
    champion = load_run("cut").champion
    assert " 0." in str(champion) or " 1." in str(champion)
    score = 1 / (1 + abs(gp_snake.compile(champion, primitives)(2.0) - 7))
    assert score == load_run("cut").summary["champion"]["mean_score"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: p.addADF(gp.PrimitiveSet("helper", 2)), "'helper' is an automatically defined"),
        (lambda p: p.renameArguments(ARG0="Petal Width"), "'Petal Width' cannot stand"),
        (lambda p: p.renameArguments(ARG0="a.b"), "cannot take the input 'a.b'.* gp_snake.compile"),
        (lambda p: p.addTerminal("ARG0"), "two different leaves are both written 'ARG0'"),
        (lambda p: p.addEphemeralConstant("word", str), "'word' must be a finite number"),
    ],
)
def test_what_cannot_be_run_is_refused_with_its_cause(change, cause):
    change(primitives := arithmetic())
    with pytest.raises(InputError, match=cause):
        evolve(SMALL, problem=problem_with(primitives))


def test_a_tree_too_deep_for_deap_is_explained():
    primitives = gp.PrimitiveSet("chain", 1)
    primitives.addPrimitive(operator.neg, 1)
    seeded = {"name": "seeded", "programs": "(neg " * 300 + "ARG0" + ")" * 300}
    with pytest.raises(InputError, match=r"depth 300.*gp_snake.compile.*max_depth"):
        evolve(problem=problem_with(primitives), initialisation=seeded, max_size=400)


def test_a_function_that_can_be_in_no_tree_is_warned_of(caplog):
    primitives = gp.PrimitiveSetTyped("p", [float], float)
    primitives.addPrimitive(len, [str], float)
    list(evolve(SMALL, problem=problem_with(primitives)))
    assert "'len' can be in no tree, as no node ends in type str" in caplog.text


@pytest.mark.parametrize(
    ("draw", "is_fixed"),
    [
        (lambda: random.random(), False),
        (lambda: np.random.random(), False),
        (lambda: random.seed(3) or random.random(), True),
    ],
)
def test_a_score_that_uses_the_global_generators_repeats(draw, is_fixed, caplog):
    problem = problem_with(arithmetic(), score=lambda f: [abs(f(draw())), draw()])
    for out in ("one", "two"):
        list(evolve(SMALL, problem=problem, out=out))
    assert results("one") == results("two")
    assert load_run("one").summary["champion"]["fixed_cases"] == is_fixed
    assert not caplog.text


def test_the_largest_floats_have_a_mean():
    problem = problem_with(arithmetic(), score=lambda f: [1.5e308, 1.7e308])
    run = evolve(SMALL, problem=problem)
    assert [row.mean_score for row in run] == pytest.approx([1.6e308] * 6)
    assert run.summary["champion"]["mean_score"] == pytest.approx(1.6e308)
