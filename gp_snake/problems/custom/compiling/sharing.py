"""Caches the values of subtrees, since a child shares most of its subtrees with its parents."""

import copy
import threading
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError
from gp_snake.base.files import MEGABYTE
from gp_snake.problems.custom.compiling.steps import INPUT, VALUE, Step

MAX_BYTES = 64 * MEGABYTE  # for one primitive set, on one thread
# More entries would save little, and each would need new memory, which costs as much as a call.
_ENTRIES_OF_A_PERIOD = 1_000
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
    An entry is dropped once a whole period has passed without a use of it.
    """

    def __init__(self) -> None:
        self._current: dict[Hashable, Entry] = {}
        self._previous: dict[Hashable, Entry] = {}
        self._last_inputs: dict[int, tuple[Hashable, Entry]] = {}  # by the input's position
        self._numbers, self._bytes = count(), 0

    def _entry(self, key: Hashable, function: Callable[..., Any], *arguments: Any) -> Entry:
        """Return an entry that the current period lacks. The function is called if need be."""
        entry = self._previous.pop(key, None) or (next(self._numbers), function(*arguments))
        current = self._current
        if len(current) >= _ENTRIES_OF_A_PERIOD or self._bytes > MAX_BYTES // 2:
            self._previous, self._bytes = current.copy(), 0
            current.clear()
        if isinstance(value := entry[1], np.ndarray):
            self._bytes += value.nbytes
            if value.flags.writeable:
                entry = entry[0], value.view()
                entry[1].setflags(write=False)  # so a primitive that changes its argument fails
        current[key] = entry
        return entry

    def _leaf(self, key: Hashable, value: Any) -> Entry:
        return self._current.get(key) or self._entry(key, copy.copy, value)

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
        known, compute = self._current.get, self._entry
        used_inputs: dict[int, Entry] = {}
        stack: list[Entry] = []
        key: Hashable
        for arity, content, _ in steps:
            if arity == 2:
                second, first = stack.pop(), stack[-1]
                key = content, first[0], second[0]
                stack[-1] = known(key) or compute(key, content, first[1], second[1])
            elif arity == 1:
                key = content, stack[-1][0]
                stack[-1] = known(key) or compute(key, content, stack[-1][1])
            elif arity == INPUT:
                if content not in used_inputs:
                    used_inputs[content] = self._input(content, inputs[content])
                stack.append(used_inputs[content])
            elif arity == VALUE:
                # The commonest leaf, a float other than zero, can be its own key.
                key = content if type(content) is float and content else _key_of_value(content)
                stack.append(known(key) or self._leaf(key, content))
            else:
                arguments = stack[len(stack) - arity :]
                del stack[len(stack) - arity :]
                key = (content, *[number for number, _ in arguments])
                stack.append(known(key) or compute(key, content, *[each for _, each in arguments]))
        result = stack[0][1]
        return result.copy() if isinstance(result, np.ndarray) else result


_results_by_set: WeakKeyDictionary[gp.PrimitiveSetTyped, SharedResults] = WeakKeyDictionary()


def shared_results(primitives: gp.PrimitiveSetTyped) -> SharedResults:
    return _results_by_set.get(primitives) or _results_by_set.setdefault(
        primitives, SharedResults()
    )
