"""`gp_snake.compile` gives what DEAP's gives: in Python, with reuse, and inside numba."""

import doctest
import functools
import itertools
import math
import operator
import random
import warnings

import numba
import numpy as np
import pole
import pytest
from deap import gp

import gp_snake
from gp_snake import InputError
from gp_snake.problems.custom import compiling
from gp_snake.problems.custom.compiling import sharing


def pick(condition, one, other):
    return one if condition else other


def scaled(value, factor=0.5):
    return factor * value


def typed_set():
    primitives = gp.PrimitiveSetTyped("typed", [float, int], float)
    primitives.renameArguments(ARG0="x", ARG1="n")
    for kind in (float, int):
        primitives.addPrimitive(operator.sub, [kind, kind], kind)
        primitives.addPrimitive(pick, [bool, kind, kind], kind)
        primitives.addPrimitive(operator.lt, [kind, kind], bool)
    primitives.addPrimitive(operator.mul, [float, int], float)
    primitives.addPrimitive(operator.xor, [int, int], int)
    primitives.addPrimitive(operator.not_, [bool], bool)
    primitives.addPrimitive(max, [float, float], float)
    primitives.addPrimitive(np.sin, [float], float)
    primitives.addPrimitive(scaled, [float], float)
    primitives.addTerminal(True, bool)
    primitives.addTerminal(2**60 + 1, int)
    primitives.addTerminal(math.pi, float, name="pi")
    primitives.addEphemeralConstant("real", functools.partial(random.uniform, -1, 1), float)
    return primitives


def random_trees(primitives, count=150):
    random.seed(1)
    return [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 0, 5)) for _ in range(count)]


def test_it_equals_deaps_for_a_tree_and_for_its_texts():
    primitives = typed_set()
    for tree in random_trees(primitives):
        expected = gp.compile(tree, primitives)(0.3, 7)
        for given in (tree, str(tree), str(gp_snake.Tree(tree))):
            assert gp_snake.compile(given, primitives)(0.3, 7) == expected
        assert gp_snake.compile(tree, primitives, reuse=True)(n=7, x=0.3) == expected


@pytest.mark.full
def test_numba_compiles_once_and_gives_the_same_values():
    @numba.njit
    def call(function, x, n):
        return function(x, n)

    primitives = typed_set()
    for tree in random_trees(primitives):
        expected = gp.compile(tree, primitives)(0.3, 7)
        assert call(gp_snake.compile(tree, primitives), 0.3, 7) == pytest.approx(expected, 1e-12)
    assert len(call.signatures) == 1
    with pytest.raises(InputError, match="takes 2 numbers or booleans"):
        call(gp_snake.compile("x", primitives), "text", 7)


@numba.njit
def in_numba(function, *inputs):
    return function(*inputs)


def untyped_set(functions, terminals=()):
    primitives = gp.PrimitiveSet("untyped", 1)
    for function, arity in functions.items():
        primitives.addPrimitive(function, arity)
    for terminal in terminals:
        primitives.addTerminal(terminal)
    return primitives


def square(value):
    return value * value


ARITHMETIC = dict.fromkeys(
    [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, pow, max], 2
) | {operator.neg: 1, abs: 1, operator.lt: 2}
BITS = {operator.lshift: 2, operator.rshift: 2, operator.xor: 2, operator.invert: 1}
OF_FLOATS = {operator.truediv: 2, math.log: 1, math.sqrt: 1, math.exp: 1, math.floor: 1, min: 2}
OF_NUMPY = dict.fromkeys([np.add, np.multiply, np.remainder, np.floor_divide, np.maximum], 2)
WHOLE = [0, 1, -1, -2, 3, 64, 2**32, 2**53 + 1, -(2**63), 2**63 - 1]
REAL = [0.0, 1.0, -1.5, 0.1, 800.0, 1e200]


@pytest.mark.full
@pytest.mark.parametrize(
    ("functions", "terminals", "inputs"),
    [
        (ARITHMETIC | BITS, WHOLE, [-3, 2**31]),
        (ARITHMETIC | OF_FLOATS, REAL, [-1.0, math.inf, math.nan]),
        (ARITHMETIC | OF_FLOATS | {pick: 3, square: 1}, [*WHOLE, 0.5, -2.5], [0.25]),
        (OF_NUMPY | {np.invert: 1, np.left_shift: 2, np.fmod: 2, np.power: 2}, WHOLE, [5]),
        (OF_NUMPY | {np.log: 1, np.divide: 2}, REAL, [-1.0]),
        ({np.invert: 1, np.add: 2, np.less: 2, np.logical_xor: 2}, [True, False], [True]),
    ],
    ids=["integers", "floats", "both", "numpy-integers", "numpy-floats", "numpy-booleans"],
)
def test_numba_gives_deaps_answer_or_an_error(functions, terminals, inputs):
    primitives = untyped_set(functions, terminals)
    random.seed(1)
    trees = [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 1, 3)) for _ in range(1500)]
    answered = 0
    for tree, x in zip(trees, itertools.cycle(inputs)):
        try:
            answer = in_numba(gp_snake.compile(tree, primitives), x)
        except (ArithmeticError, ValueError):
            continue
        answered += 1
        with warnings.catch_warnings(action="ignore"):
            expected = gp.compile(tree, primitives)(x)
        if isinstance(expected, float):
            expected = pytest.approx(expected, rel=1e-12, abs=0, nan_ok=True)
        assert answer == expected, f"{tree} for {x}"
    assert answered > len(trees) / 5


def grow(value):
    return math.exp(value)


@pytest.mark.full
def test_whole_numbers_among_floats_are_exact_and_floats_have_no_limit():
    primitives = untyped_set({operator.mul: 2, pow: 2, math.atan2: 2, grow: 1, square: 1}, [2])

    def value(text):
        return in_numba(gp_snake.compile(text, primitives), 1e30)

    assert value("pow(2, -2)") == 0.25
    assert value("mul(mul(ARG0, 2), 2)") == 4e30
    assert value("mul(grow(50), 2)") == 2 * math.exp(50)
    assert value("atan2(mul(0, -1), -1)") == math.pi
    for text in ("square(2147483649)", "mul(2147483649, 2147483649)", "square(pow(3, 40))"):
        with pytest.raises(OverflowError, match=r"below 2 \*\* 53"):
            value(text)


def protected_log(value):
    try:
        return math.log(value)
    except Exception:
        return 0.0


jitted_log = numba.njit(protected_log)


def log_by_a_helper(value):
    return jitted_log(value)


@pytest.mark.parametrize(
    ("functions", "terminals", "cause"),
    [
        ({np.invert: 1, operator.lt: 2}, [], r"'invert'.* would get \(False\) as \(0\)"),
        ({np.reciprocal: 1}, [0.5], r"'reciprocal'.* changes the answer"),
        ({np.less: 2, operator.add: 2}, [], r"'add'.* changes the answer"),
        ({np.sin: 1}, [True], r"'sin'.* float16"),
        ({round: 2}, [], r"'round'.* other answers"),
        ({protected_log: 1}, [], r"'protected_log'.* `try`"),
        ({log_by_a_helper: 1}, [], r"'log_by_a_helper'.* `try`"),
        ({random.uniform: 2}, [], r"'uniform'.* no seed"),
    ],
)
def test_a_set_that_would_give_other_answers_in_numba_is_refused(functions, terminals, cause):
    with pytest.raises(InputError, match=cause):
        in_numba(gp_snake.compile("ARG0", untyped_set(functions, terminals)), 1)


@pytest.mark.full
def test_an_input_beyond_63_bits_is_an_error():
    with pytest.raises(OverflowError, match="64 bits"):
        in_numba(gp_snake.compile("ARG0", untyped_set({operator.neg: 1})), 2**63)


def test_a_primitive_that_numba_cannot_compile_is_named_and_an_exception_passes():
    call = numba.njit(lambda function, x: function(x))
    primitives = gp.PrimitiveSet("p", 1)
    primitives.addPrimitive(operator.truediv, 2)
    with pytest.raises(ZeroDivisionError):
        call(gp_snake.compile("(truediv 1 ARG0)", primitives), 0)
    assert call(gp_snake.compile("(truediv 1 ARG0)", primitives), 4) == 0.25
    primitives.addPrimitive(lambda x: float(f"{x:.2f}"), 1, name="rounded")
    with pytest.raises(InputError, match="numba cannot compile the primitive 'rounded'"):
        call(gp_snake.compile("ARG0", primitives), 1.0)


def test_side_effects_come_in_deaps_order_and_a_set_without_inputs_gives_a_value():
    calls = []
    primitives = gp.PrimitiveSetTyped("effects", [], object)
    primitives.addPrimitive(lambda *parts: calls.append(len(parts)), [object] * 3, object, "three")
    primitives.addPrimitive(lambda: calls.append("a"), [], object, "a")
    primitives.addPrimitive(lambda: calls.append("b"), [], object, "b")
    tree = gp.PrimitiveTree.from_string("three(a(), three(b(), b(), a()), b())", primitives)
    for given in (tree, str(tree)):
        assert gp_snake.compile(given, primitives) is None
        assert calls == ["a", "b", "b", "a", 3, "b", 3]
        calls.clear()


def test_any_depth_and_any_names_will_do_and_no_text_is_run():
    primitives = gp.PrimitiveSet("odd", 1)
    primitives.renameArguments(ARG0="humidity_%")
    primitives.addPrimitive(lambda x: x + 1, 1, name="1+")
    deep = [primitives.mapping["1+"]] * 50_000 + [primitives.mapping["humidity_%"]]
    assert gp_snake.compile(deep, primitives)(0) == 50_000
    assert gp_snake.compile("1+(np.float64(0.5))", primitives)(0) == 1.5
    for wrong in ("__import__('os')", deep[:-1], deep + deep, [], 3):
        with pytest.raises(InputError):
            gp_snake.compile(wrong, primitives)
    with pytest.raises(TypeError, match="takes \\(humidity_%\\)"):
        gp_snake.compile(deep, primitives)(1, 2)


def test_reuse_computes_a_subtree_once_and_sees_changed_inputs(monkeypatch):
    calls, primitives, x = [], gp.PrimitiveSet("p", 1), np.arange(3.0)
    primitives.addPrimitive(lambda a: calls.append(1) or 2 * a, 1, name="twice")
    primitives.addPrimitive(operator.iadd, 2)

    def run(text):
        return gp_snake.compile(text, primitives, reuse=True)(x)

    run("(twice ARG0)")[:] = -1  # the caller's own copy
    assert run("(twice (twice ARG0))").tolist() == [0, 4, 8]
    assert len(calls) == 2
    x[0] = 5
    assert run("(twice ARG0)").tolist() == [10, 2, 4]
    with pytest.raises(ValueError, match="read-only"):
        run("(iadd ARG0 ARG0)")
    monkeypatch.setattr(sharing, "MAX_BYTES", 0)
    assert run("(twice (twice (twice ARG0)))").tolist() == [40, 8, 16]
    calls.clear()
    assert run("(twice ARG0)").tolist() == [10, 2, 4]
    assert len(calls) == 1  # the full cache has dropped it


def test_the_docstrings_example_runs():
    assert doctest.testmod(compiling) == (0, 4)


def test_the_pole_moves_as_gymnasiums_step_for_step():
    gymnasium = pytest.importorskip("gymnasium")
    environment, problem, lengths = gymnasium.make("CartPole-v1"), pole.Pole(), set()
    for seed, text in enumerate(["angle", "spin", "(add angle spin)", "(sub speed position)"] * 2):
        policy = gp_snake.compile(text, problem.primitives)
        environment.reset(seed=seed)
        start, steps, is_over = tuple(environment.unwrapped.state), 0, False
        while not is_over:
            state = tuple(environment.unwrapped.state)
            _, _, fell, is_late, _ = environment.step(int(pushes_right := policy(*state) > 0))
            wanted = tuple(environment.unwrapped.state)
            assert pole.step(state, pushes_right) == pytest.approx(wanted, rel=1e-12, abs=1e-15)
            steps, is_over = steps + 1, fell or is_late
        assert pole.balance(policy, start) == steps
        lengths.add(steps)
    assert 500 in lengths and len(lengths) > 4


FACTOR = 2.0


def by_factor(value):
    return FACTOR * value


def test_a_new_set_sees_a_changed_global_and_may_have_its_inputs_from_an_iterator(monkeypatch):
    call = numba.njit(lambda function, x: function(x))
    for factor in (2.0, 3.0):
        monkeypatch.setitem(globals(), "FACTOR", factor)
        primitives = gp.PrimitiveSetTyped("p", iter([float]), float)
        primitives.addPrimitive(by_factor, [float], float)
        assert call(gp_snake.compile("by_factor(ARG0)", primitives), 1.0) == factor


def test_deaps_protected_division_is_refused_in_numba_with_the_remedy():
    def protected(left, right):
        try:
            return left / right
        except ZeroDivisionError:
            return 1

    primitives = gp.PrimitiveSet("p", 1)
    primitives.addPrimitive(protected, 2)
    with pytest.raises(InputError, match=r"'protected'.*if right == 0"):
        numba.njit(lambda function: function(1.0))(gp_snake.compile("ARG0", primitives))
