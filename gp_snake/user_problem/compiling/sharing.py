"""Computing each subtree once. A child has most of its subtrees from its parents."""

import threading
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from deap import gp

from gp_snake.errors import InputError
from gp_snake.files import MEGABYTE
from gp_snake.user_problem.compiling.steps import INPUT, VALUE, Step

MAX_BYTES = 64 * MEGABYTE  # for one primitive set, on one thread
_BYTES_OF_ENTRY = 300  # beside its array

Entry = tuple[int, Any]  # a number that no other entry has ever had, and a value


def _key_of_value(value: Any) -> tuple[Any, ...]:
    """Equal only for values that give the same results. An array may change, so its bytes count."""
    if isinstance(value, int | float | complex | str | np.generic | None):
        return type(value), repr(value)  # 0.0 and -0.0 are equal, but differ
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return value.dtype, value.shape, value.tobytes()
    raise InputError(
        f"with reuse=True, inputs and terminals are numbers or NumPy arrays of numbers, not "
        f"{type(value).__name__}. Convert it with numpy.asarray, or leave reuse out"
    )


class SharedResults(threading.local):
    """The values of leaves by their content, and of functions by their arguments' numbers."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, Entry] = {}
        self._numbers, self._bytes = count(), 0

    def _add(self, key: Hashable, value: Any) -> Entry:
        if self._bytes > MAX_BYTES:  # the next generation's subtrees soon fill it again
            self._entries.clear()
            self._bytes = 0
        self._bytes += _BYTES_OF_ENTRY
        if isinstance(value, np.ndarray):
            self._bytes += value.nbytes
            value = value.view()
            value.setflags(write=False)  # so a primitive that changes its argument fails
        entry = self._entries[key] = next(self._numbers), value
        return entry

    def _leaf(self, value: Any) -> Entry:
        if entry := self._entries.get(key := _key_of_value(value)):
            return entry
        return self._add(key, value.copy() if isinstance(value, np.ndarray) else value)

    def evaluate(self, steps: Sequence[Step], inputs: Sequence[Any]) -> Any:
        known = self._entries.get
        used_inputs: dict[int, Entry] = {}
        stack: list[Entry] = []
        key: Hashable
        for arity, content, _ in steps:
            if arity == INPUT:
                if content not in used_inputs:
                    used_inputs[content] = self._leaf(inputs[content])
                stack.append(used_inputs[content])
            elif arity == VALUE:
                stack.append(self._leaf(content))
            elif arity == 2:  # the commonest, so it has a quicker way
                second, first = stack.pop(), stack.pop()
                key = content, first[0], second[0]
                stack.append(known(key) or self._add(key, content(first[1], second[1])))
            else:
                arguments = stack[len(stack) - arity :]
                del stack[len(stack) - arity :]
                key = (content, *[number for number, _ in arguments])
                stack.append(known(key) or self._add(key, content(*[v for _, v in arguments])))
        result = stack[0][1]
        return result.copy() if isinstance(result, np.ndarray) else result


_of_sets: WeakKeyDictionary[gp.PrimitiveSetTyped, SharedResults] = WeakKeyDictionary()


def shared_results(primitives: gp.PrimitiveSetTyped) -> SharedResults:
    return _of_sets.get(primitives) or _of_sets.setdefault(primitives, SharedResults())
