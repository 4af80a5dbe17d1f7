"""Boolean problems, in which a program must give each row of a truth table.

A value is a whole number with one bit for each row, so one call of a tree gives all the rows.
"""

import operator
from typing import Any

import numpy as np
from deap import gp
from numpy.typing import NDArray

import gp_snake
from gp_snake import plugin

Bits = NDArray[np.int64]


def all_rows(bits: int) -> Bits:
    """Return every combination of the inputs, shaped (bits, rows)."""
    return np.arange(2**bits) >> np.arange(bits)[:, None] & 1


def nand(one: int, other: int) -> int:
    return ~(one & other)


def nor(one: int, other: int) -> int:
    return ~(one | other)


class TruthTable:
    """The share of wrong rows, with Koza's primitives for parity. Use it with `split: none`."""

    goal = "min"

    def __init__(self, table: Bits, wanted: NDArray[Any]) -> None:
        self.rows = len(wanted)
        *self.inputs, self.wanted = (
            sum(int(bit) << row for row, bit in enumerate(column)) for column in (*table, wanted)
        )
        self.primitives = gp.PrimitiveSet("logic", len(table))
        self.primitives.renameArguments(**{f"ARG{n}": f"d{n}" for n in range(len(table))})
        gates = {"and": operator.and_, "or": operator.or_, "nand": nand, "nor": nor}
        for name, gate in gates.items():
            self.primitives.addPrimitive(gate, 2, name=name)

    def score_rows(self, tree: gp.PrimitiveTree, rows: NDArray[np.intp]) -> Any:
        wrong = (gp_snake.compile(tree, self.primitives)(*self.inputs) ^ self.wanted) % 2**self.rows
        as_bytes = np.frombuffer(wrong.to_bytes(self.rows // 8, "little"), np.uint8)
        return np.unpackbits(as_bytes, bitorder="little")[rows]


@plugin.problem
class Parity5(TruthTable):
    """Whether an even number of five bits is set (Koza, 1992)."""

    def __init__(self) -> None:
        table = all_rows(5)
        super().__init__(table, table.sum(axis=0) % 2 == 0)


@plugin.problem
class Majority7(TruthTable):
    """Whether most of seven bits are set (as in Krawiec and O'Reilly, 2014)."""

    def __init__(self) -> None:
        table = all_rows(7)
        super().__init__(table, table.sum(axis=0) > 3)


@plugin.problem
class Multiplier3(TruthTable):
    """The third bit of the product of two numbers of three bits (after Walker and Miller, 2008)."""

    def __init__(self) -> None:
        one, other = np.divmod(np.arange(64), 8)
        super().__init__(all_rows(6), one * other >> 2 & 1)
