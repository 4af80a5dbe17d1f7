"""Symbolic regression from a CSV file, as a plug-in: `gp-snake run experiments/regression.yaml`.

The file's last column is to be predicted from the others.
"""

import csv
import functools
import random
from pathlib import Path
from typing import Any

import numpy as np
from deap import gp
from numpy.typing import NDArray

import gp_snake
from gp_snake import plugin


@plugin.problem
class Regression:
    """The mean squared error of a formula. One that divides by zero anywhere is the worst."""

    goal = "min"

    def __init__(self, *, data: str = "pendulum.csv") -> None:
        with Path(__file__).with_name(data).open(encoding="utf-8-sig", newline="") as stream:
            header, *rows = filter(None, csv.reader(stream))
        *self.columns, self.wanted = np.array(rows, float).T.copy()
        self.rows = len(rows)

        self.primitives = gp.PrimitiveSet("formula", len(self.columns))
        self.primitives.renameArguments(**{f"ARG{n}": name for n, name in enumerate(header[:-1])})
        for name, function in {
            "+": np.add,
            "-": np.subtract,
            "*": np.multiply,
            "/": np.divide,
        }.items():
            self.primitives.addPrimitive(function, 2, name=name)
        self.primitives.addPrimitive(np.sqrt, 1)
        self.primitives.addEphemeralConstant("digit", functools.partial(random.randint, 1, 9))

    def score_rows(self, tree: gp.PrimitiveTree, rows: NDArray[np.intp]) -> Any:
        formula = gp_snake.compile(tree, self.primitives)
        return np.square(formula(*(column[rows] for column in self.columns)) - self.wanted[rows])
