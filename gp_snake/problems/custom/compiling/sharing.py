"""Caches the values of subtrees, since a child shares most of its subtrees with its parents."""

import threading
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError
from gp_snake.base.files import MEGABYTE
from gp_snake.problems.custom.compiling.steps import INPUT, VALUE, Step

MAX_BYTES = 64 * MEGABYTE  # for one primitive set, on one thread
_BYTES_PER_ENTRY = 300  # not counting the entry's array
_SCALARS = (float, int, complex, str, np.generic, type(None))

Entry = tuple[int, Any]  # a number that is never used for another entry, and the cached value


def _key_of_value(value: Any) -> tuple[Any, ...]:
    """Return a cache key that two values share only if they always give the same results.

    An array may be changed in place, so its key has its bytes.
    """
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, _SCALARS):
        # `repr` separates 0.0 from -0.0
        return type(value), value or repr(value)
    raise InputError(
        f"with reuse=True, inputs and terminals are numbers or NumPy arrays of numbers, not "
        f"{type(value).__name__}. Convert it with numpy.asarray, or leave reuse out"
    )


class SharedResults(threading.local):
    """The cache of subtree values for one primitive set. Each thread has its own content.

    A leaf's key is its value. A function's key is the function and its arguments' entry numbers.
    """

    def __init__(self) -> None:
        self._entries: dict[Hashable, Entry] = {}
        self._last_inputs: dict[int, tuple[Hashable, Entry]] = {}  # by the input's position
        self._numbers, self._bytes = count(), 0

    def _add(self, key: Hashable, value: Any) -> Entry:
        if self._bytes > MAX_BYTES:  # the next generation's subtrees soon refill the cache
            self._entries.clear()
            self._bytes = 0
        self._bytes += _BYTES_PER_ENTRY
        if isinstance(value, np.ndarray):
            self._bytes += value.nbytes
            value = value.view()
            value.setflags(False)  # read-only, so a primitive that changes its argument fails
        entry = self._entries[key] = next(self._numbers), value
        return entry

    def _leaf(self, key: Hashable, value: Any) -> Entry:
        if entry := self._entries.get(key):
            return entry
        return self._add(key, value.copy() if isinstance(value, np.ndarray) else value)

    def _input(self, place: int, value: Any) -> Entry:
        """Return the cache entry for the value of the input at position `place`.

        The value is usually the same as in the last call. That is checked first, because comparing
        bytes is far quicker than hashing them.
        """
        key, last = _key_of_value(value), self._last_inputs.get(place)
        if last is None or last[0] != key:
            last = self._last_inputs[place] = key, self._leaf(key, value)
        return last[1]

    def evaluate(self, steps: Sequence[Step], inputs: Sequence[Any]) -> Any:
        known, add = self._entries.get, self._add
        used_inputs: dict[int, Entry] = {}
        stack: list[Entry] = []
        key: Hashable
        for arity, content, _ in steps:
            if arity == 2:
                second, first = stack.pop(), stack[-1]
                key = content, first[0], second[0]
                stack[-1] = known(key) or add(key, content(first[1], second[1]))
            elif arity == 1:
                key = content, stack[-1][0]
                stack[-1] = known(key) or add(key, content(stack[-1][1]))
            elif arity == INPUT:
                if content not in used_inputs:
                    used_inputs[content] = self._input(content, inputs[content])
                stack.append(used_inputs[content])
            elif arity == VALUE:
                stack.append(self._leaf(_key_of_value(content), content))
            else:
                arguments = stack[len(stack) - arity :]
                del stack[len(stack) - arity :]
                key = (content, *[number for number, _ in arguments])
                stack.append(known(key) or add(key, content(*[value for _, value in arguments])))
        result = stack[0][1]
        return result.copy() if isinstance(result, np.ndarray) else result


_results_by_set: WeakKeyDictionary[gp.PrimitiveSetTyped, SharedResults] = WeakKeyDictionary()


def shared_results(primitives: gp.PrimitiveSetTyped) -> SharedResults:
    return _results_by_set.get(primitives) or _results_by_set.setdefault(
        primitives, SharedResults()
    )
