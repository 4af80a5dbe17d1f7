"""Values as Python users pass them, turned into those that a config file would hold."""

import datetime
import enum
import numbers
import os
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError, quoted
from gp_snake.gp.language import to_exact_text

_MAX_ITEMS, _MAX_DEPTH = 1_000_000, 30


def _number(value: Any) -> int | float:
    """Return an int or a float. A NumPy float is taken as it prints: `np.float32(0.1)` is 0.1."""
    if np.isfinite(float(value)) and value == int(value):
        return float(value) if isinstance(value, np.floating) else int(value)
    return float(str(value)) if isinstance(value, np.floating) else float(value)


def plain(value: Any, depth: int = 0) -> Any:
    """Convert a value to `dict`, `list`, `str`, `int`, `float`, `bool` and `Path`.

    Functions and classes are returned unchanged.

    Raises:
        InputError: The value has too many items, is nested too deeply, or contains itself.
    """
    if depth > _MAX_DEPTH:
        raise InputError(f"A setting is nested more than {_MAX_DEPTH} deep, or holds itself.")
    if value is None or type(value) in (str, int, float, bool) or callable(value):
        return value
    if isinstance(value, np.ndarray) and not value.ndim:
        return plain(value[()], depth + 1)
    if isinstance(value, enum.Enum):
        return plain(value.value, depth + 1)
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return float(np.timedelta64(value) / np.timedelta64(1, "s"))
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | Decimal):
        return _number(value)
    if isinstance(value, str | bytes):
        return str(os.fsdecode(value))
    if isinstance(value, os.PathLike):
        return Path(os.fsdecode(value))
    if isinstance(value, gp.PrimitiveTree):
        return to_exact_text(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, Iterable):
        if len(items := list(islice(value, _MAX_ITEMS + 1))) > _MAX_ITEMS:
            raise InputError(f"A setting has more than {_MAX_ITEMS:,} items.")
        items = [plain(item, depth + 1) for item in items]
        # A set's order differs between processes, and the order can change a run's result.
        return sorted(items, key=_sorting_key) if isinstance(value, Set) else items
    return value


def _sorting_key(item: Any) -> tuple[float, str]:
    if isinstance(item, int | float):
        return item, ""
    return 0, str(getattr(item, "__name__", item))


def whole(value: Any, name: str) -> int:
    """Return the argument called `name` as an int, without rounding.

    Raises:
        InputError: The value is not a whole number.
    """
    number = plain(value)
    if type(number) is int or (type(number) is float and number.is_integer()):
        return int(number)
    raise InputError(f"{name} must be a whole number, not {quoted(repr(value))}.")
