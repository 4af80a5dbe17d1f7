"""Symbolic regressions for the suite. White and others (2013) recommend the first three.

Each has the target and the range of inputs of its source. The number of rows and the primitives
are this file's own, and the run splits the rows.
"""

import random
from functools import partial
from typing import Any

import numpy as np
from deap import gp
from numpy.typing import NDArray

import gp_snake
from gp_snake import plugin

Floats = NDArray[np.float64]


def divide(top: Any, bottom: Any) -> Any:
    return np.where(np.abs(bottom) > 1e-6, np.divide(top, bottom), 1.0)


def log(value: Any) -> Any:
    return np.log(np.abs(value) + 1e-6)


def sample(low: float, high: float, variables: int, rows: int) -> Floats:
    return low + (high - low) * np.random.default_rng(0).random((variables, rows))


class Formula:
    """The squared errors of a formula. `inputs` is shaped (variables, rows)."""

    goal = "min"

    def __init__(self, inputs: Floats, wanted: Floats) -> None:
        self.inputs, self.wanted, self.rows = list(inputs), wanted, len(wanted)
        self.primitives = gp.PrimitiveSet("formula", len(inputs))
        self.primitives.renameArguments(**{f"ARG{n}": f"x{n + 1}" for n in range(len(inputs))})
        for binary in (np.add, np.subtract, np.multiply, divide):
            self.primitives.addPrimitive(binary, 2)
        for unary in (np.sin, np.cos, np.exp, log, np.square):
            self.primitives.addPrimitive(unary, 1)
        self.primitives.addEphemeralConstant("number", partial(random.uniform, -1, 1))

    def score_rows(self, tree: gp.PrimitiveTree, rows: NDArray[np.intp]) -> Any:
        formula = gp_snake.compile(tree, self.primitives)
        return np.square(formula(*[column[rows] for column in self.inputs]) - self.wanted[rows])


@plugin.problem
class Keijzer6(Formula):
    """The harmonic numbers from 1 to 120 (Keijzer, 2003)."""

    def __init__(self) -> None:
        x = np.arange(1.0, 121)
        super().__init__(x[None], np.cumsum(1 / x))


@plugin.problem
class Nguyen7(Formula):
    """ln(x + 1) + ln(x^2 + 1), from 0 to 2 (Uy and others, 2011)."""

    def __init__(self) -> None:
        (x,) = inputs = sample(0, 2, 1, 100)
        super().__init__(inputs, np.log(x + 1) + np.log(x**2 + 1))


@plugin.problem
class Pagie1(Formula):
    """1 / (1 + x^-4) + 1 / (1 + y^-4), on a grid from -5 to 5 (Pagie and Hogeweg, 1997)."""

    def __init__(self) -> None:
        x, y = inputs = np.mgrid[-5:5:26j, -5:5:26j].reshape(2, -1)
        super().__init__(inputs, 1 / (1 + x**-4) + 1 / (1 + y**-4))


@plugin.problem
class Kotanchek(Formula):
    """exp(-(x - 1)^2) / (1.2 + (y - 2.5)^2), from 0.3 to 4 (Vladislavleva and others, 2009)."""

    def __init__(self) -> None:
        x, y = inputs = sample(0.3, 4, 2, 200)
        super().__init__(inputs, np.exp(-np.square(x - 1)) / (1.2 + np.square(y - 2.5)))
