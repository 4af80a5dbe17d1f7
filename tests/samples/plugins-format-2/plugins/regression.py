"""Symbolic regression from a CSV file, as a plug-in: `gp-snake run experiments/regression.yaml`.

The file's last column is to be predicted from the others. Every fourth row is kept for the test.
"""

import csv
import functools
import random
from pathlib import Path
from typing import Any, Literal

import numpy as np
from deap import gp
from numpy.typing import NDArray

import gp_snake
from gp_snake import plugin


@plugin.problem
class Regression:
    """The mean squared error of a formula. One that divides by zero anywhere is the worst."""

    goal = "min"

    def __init__(
        self, *, data: str = "pendulum.csv", split: Literal["train", "test"] = "train"
    ) -> None:
        with Path(__file__).with_name(data).open(encoding="utf-8-sig", newline="") as stream:
            header, *rows = filter(None, csv.reader(stream))
        chosen = [row for n, row in enumerate(rows) if (n % 4 == 3) == (split == "test")]
        *self.columns, self.wanted = np.array(chosen, float).T.copy()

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

    def score(self, tree: gp.PrimitiveTree, rng: Any, games: int) -> NDArray[np.float64]:
        """There is a case for each row."""
        formula = gp_snake.compile(tree, self.primitives, reuse=True)
        return np.square(formula(*self.columns) - self.wanted)  # type: ignore[no-any-return]
