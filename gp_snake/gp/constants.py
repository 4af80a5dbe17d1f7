"""Ephemeral constants: leaves that get a random number when they are made (Koza, 1992).

In DEAP each kind of constant is a class, and each leaf an instance that has the number as `value`.
"""

import math
from typing import Any

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError, quoted


def is_kind_of_constant(entry: object) -> bool:
    """Return whether an entry of a primitive set is a class of constants, rather than a node."""
    return isinstance(entry, gp.MetaEphemeral)


def is_constant(node: object) -> bool:
    return isinstance(type(node), gp.MetaEphemeral)


def constant(kind: Any, value: object) -> Any:
    """Return a leaf of this kind of constant, with the given value.

    A NumPy number is converted to a Python one, so that the leaf's text reads back exactly.

    Raises:
        InputError: The value is not a finite number.
    """
    number = value.item() if isinstance(value, np.generic) else value
    if not isinstance(number, int | float) or not math.isfinite(number):
        raise InputError(f"the constant {kind.name!r} must be a finite number, not {quoted(value)}")
    node = kind.__new__(kind)
    node.value = number
    return node


def redrawn(node: Any) -> Any:
    """Return a constant with a new value from the user's function, or any other node unchanged."""
    return constant(type(node), type(node).func()) if is_constant(node) else node


def read_number(word: str) -> int | float | None:
    """Return the finite number or boolean that `word` spells, or None if it spells neither."""
    if word in ("True", "False"):
        return word == "True"
    try:
        number = int(word) if word.lstrip("+-").isdigit() else float(word)
        return number if math.isfinite(number) else None
    except (ValueError, OverflowError):
        return None
