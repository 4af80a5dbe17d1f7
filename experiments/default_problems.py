"""The problems of `default_search.py`. Each is a user's problem whose errors are minimised.

The defaults were chosen on `TUNING` and the ant. `SHOWING` had no part in the choice. The targets
are those of the sources named, while the primitives and some of the samples are this file's own.
"""

import operator
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from deap import gp
from numpy.typing import NDArray

import gp_snake

Floats = NDArray[np.float64]
Bits = NDArray[np.int64]


def protected_divide(top: Any, bottom: Any) -> Any:
    return np.where(bottom == 0, 1.0, np.divide(top, bottom))


def sample(low: float, high: float, variables: int, points: int) -> Floats:
    return np.random.default_rng(0).uniform(low, high, (variables, points))


class Regression:
    """The squared errors at the points `x`, with the primitives of DEAP's `symbreg.py`."""

    goal = "min"
    x: Floats  # shaped (variables, points)
    target: Callable[..., Floats]
    has_one_case = False  # whether `score` gives only the mean error
    is_protected = True  # without protection, a division by 0 makes a tree invalid
    scale = 1.0

    def __init__(self) -> None:
        self.inputs = list(self.x)
        self.y = self.target(*self.inputs)
        self.primitives = gp.PrimitiveSet("regression", len(self.inputs))
        divide = protected_divide if self.is_protected else np.divide
        for binary in (np.add, np.subtract, np.multiply, divide):
            self.primitives.addPrimitive(binary, 2)
        for unary in (np.negative, np.cos, np.sin):
            self.primitives.addPrimitive(unary, 1)
        self.primitives.addEphemeralConstant("number", partial(random.randint, -1, 1))

    def score(self, tree: gp.PrimitiveTree, rng: Any, games: int) -> Any:
        outputs = gp_snake.compile(tree, self.primitives)(*self.inputs)
        errors = self.scale * (outputs - self.y) ** 2
        return [errors.mean()] if self.has_one_case else errors


class Boolean:
    """The wrong rows of a truth table. A value is a whole number, with one bit for each row."""

    goal = "min"
    bits: int
    target: Callable[..., Any]
    has_one_case = False  # whether `score` gives only the number of wrong rows
    has_if = False  # Koza's primitives for the multiplexer, in place of those for parity

    def __init__(self) -> None:
        self.rows = 2**self.bits
        table = np.arange(self.rows) >> np.arange(self.bits)[:, None] & 1
        *self.inputs, self.y = (
            sum(int(bit) << row for row, bit in enumerate(column))
            for column in (*table, self.target(table))
        )
        ones = 2**self.rows - 1
        self.primitives = gp.PrimitiveSet("boolean", self.bits)
        add = self.primitives.addPrimitive
        add(operator.and_, 2)
        add(operator.or_, 2)
        if self.has_if:
            add(lambda a: a ^ ones, 1, "not_")
            add(lambda a, b, c: a & b | ~a & c, 3, "if_")
        else:
            add(lambda a, b: a & b ^ ones, 2, "nand")
            add(lambda a, b: (a | b) ^ ones, 2, "nor")

    def score(self, tree: gp.PrimitiveTree, rng: Any, games: int) -> Any:
        wrong = gp_snake.compile(tree, self.primitives)(*self.inputs) ^ self.y
        if self.has_one_case:
            return [wrong.bit_count()]
        return np.unpackbits(np.frombuffer(wrong.to_bytes(self.rows // 8, "little"), np.uint8))


def even_parity(table: Bits) -> Any:
    return table.sum(axis=0) % 2 == 0


def multiplexer(address_bits: int, table: Bits) -> Any:
    address = 2 ** np.arange(address_bits) @ table[:address_bits]
    return table[address_bits + address, np.arange(table.shape[1])]


def is_less(table: Bits) -> Any:
    one, other = (2 ** np.arange(len(half)) @ half for half in np.split(table, 2))
    return one < other


class Keijzer4(Regression):
    """Keijzer (2003), with invalid trees."""

    x, is_protected = np.linspace(0, 10, 201)[None], False
    target = staticmethod(
        lambda x: x**3 * np.exp(-x) * np.cos(x) * np.sin(x) * (np.sin(x) ** 2 * np.cos(x) - 1)
    )


class Nguyen5(Regression):
    """Uy and others (2011)."""

    x = sample(-1, 1, 1, 20)
    target = staticmethod(lambda x: np.sin(x**2) * np.cos(x) - 1)


class Pagie1(Regression):
    """Pagie and Hogeweg (1997), with tiny errors."""

    x, has_one_case, scale = sample(-5, 5, 2, 100), True, 1e-12
    target = staticmethod(lambda x, y: 1 / (1 + x**-4) + 1 / (1 + y**-4))


class Parity5(Boolean):
    """Koza (1992)."""

    bits, has_one_case, target = 5, True, staticmethod(even_parity)


class Comparator8(Boolean):
    """Whether one number of four bits is less than another."""

    bits, has_one_case, has_if, target = 8, True, True, staticmethod(is_less)


class Multiplexer6(Boolean):
    """Koza (1992), but without `if`."""

    bits, target = 6, staticmethod(partial(multiplexer, 2))


class Nguyen7(Regression):
    """Uy and others (2011)."""

    x = sample(0, 2, 1, 20)
    target = staticmethod(lambda x: np.log(x + 1) + np.log(x**2 + 1))


class Kotanchek(Regression):
    """Vladislavleva and others (2009), with huge errors and invalid trees."""

    x, is_protected, scale = sample(0.3, 4, 2, 100), False, 1e12
    target = staticmethod(lambda x, y: np.exp(-((x - 1) ** 2)) / (1.2 + (y - 2.5) ** 2))


class Friedman1(Regression):
    """Friedman (1991), with noise."""

    x = sample(0, 1, 5, 2000)

    @staticmethod
    def target(a: Floats, b: Floats, c: Floats, d: Floats, e: Floats) -> Any:
        noise = np.random.default_rng(1).normal(size=len(a))
        return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + noise


class Keijzer6(Regression):
    """Keijzer (2003): the harmonic numbers."""

    x, has_one_case = np.arange(1.0, 51)[None], True
    target = staticmethod(lambda x: np.cumsum(1 / x))


class Keijzer14(Regression):
    """Keijzer (2003), with invalid trees."""

    x, has_one_case, is_protected = sample(-3, 3, 2, 20), True, False
    target = staticmethod(lambda x, y: 8 / (2 + x**2 + y**2))


class Multiplexer11(Boolean):
    """Koza (1992)."""

    bits, has_if, target = 11, True, staticmethod(partial(multiplexer, 3))


class Parity6(Boolean):
    """Koza (1992)."""

    bits, target = 6, staticmethod(even_parity)


class Majority7(Boolean):
    """Whether most bits are set, as in Krawiec and O'Reilly (2014)."""

    bits, has_one_case = 7, True
    target = staticmethod(lambda table: table.sum(axis=0) > 3)


Problem = type[Regression] | type[Boolean]
TUNING: list[Problem] = [Keijzer4, Nguyen5, Pagie1, Parity5, Comparator8, Multiplexer6]
SHOWING: list[Problem] = [
    *(Nguyen7, Kotanchek, Friedman1, Keijzer6, Keijzer14),
    *(Multiplexer11, Parity6, Majority7),
]
