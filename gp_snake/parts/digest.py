"""Computes a digest of a passed part from its code and the values that the code reads.

A part in a plug-in is identified by the hash of its file, but a passed part has no file to hash.
"""

import functools
import hashlib
import inspect
from collections.abc import Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gp_snake.base.jit.inspection import closure_variables, names_in

_PLAIN = bool | int | float | complex | str | bytes | None | np.generic | np.dtype | Enum | range


class _Describer:
    """Turns code and values into plain data, whose `repr` is hashed."""

    def __init__(self, with_lists: bool) -> None:
        self._sequences = (tuple, list) if with_lists else (tuple,)
        self._seen: dict[int, int] = {}
        self._own_module: str | None = None  # the module of the first callable described

    def describe(self, value: Any, names: list[str]) -> Iterator[object]:
        """Yield plain data that describes `value`.

        `names` are the names that the surrounding code uses. If `value` is a module, only its
        attributes with those names are described.
        """
        is_compiled = hasattr(value, "py_func")
        value = value.py_func if is_compiled else value
        if isinstance(value, _PLAIN):
            yield value
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        elif isinstance(value, frozenset):  # its order differs between processes
            yield sorted(map(repr, value))
        elif isinstance(value, self._sequences):
            yield [list(self.describe(item, names)) for item in value]
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, list(self._describe_constant(value.co_consts))
        elif isinstance(value, ModuleType):
            items = [(name, vars(value)[name]) for name in names if name in vars(value)]
            yield value.__name__, [list(self.describe(item, [])) for item in items]
        elif not callable(value):
            yield type(value).__name__
        elif id(value) in self._seen:
            yield "as before", self._seen[id(value)]
        else:
            self._seen[id(value)] = len(self._seen)
            yield from self._describe_callable(value, is_compiled)

    def _describe_constant(self, value: Any) -> Iterator[object]:
        """Yield plain data for a constant of a code object.

        A constant is a literal, so whatever its type, `repr` shows all of it. The exceptions here
        may hold an address, or items in an order that differs between processes. `...` has no
        content, and stored digests have it by the name of its type.
        """
        if isinstance(value, tuple):
            yield [list(self._describe_constant(item)) for item in value]
        elif isinstance(value, CodeType | frozenset) or value is ...:
            yield from self.describe(value, [])
        else:
            yield value

    def _describe_callable(self, value: Any, is_compiled: bool) -> Iterator[object]:
        if isinstance(value, functools.partial):
            yield from self.describe((value.func, value.args, tuple(value.keywords.items())), [])
            return
        value = getattr(value, "__func__", value)
        self._own_module = self._own_module or getattr(value, "__module__", None)
        if getattr(value, "__module__", None) != self._own_module and not is_compiled:
            # A callable from another module, such as a library, counts only by its name.
            yield getattr(value, "__name__", type(value).__name__)
        elif isinstance(value, FunctionType):
            names, scope = names_in(value.__code__), value.__globals__
            read = [
                *closure_variables(value),
                *((name, scope[name]) for name in names if name in scope),
            ]
            defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
            yield from self.describe((value.__code__, defaults, tuple(read)), names)
        else:  # a class, or an instance that can be called
            members = {**vars(type(value)), **getattr(value, "__dict__", {})}
            members = dict(vars(value)) if inspect.isclass(value) else members
            kept = [(k, v) for k, v in members.items() if callable(v) or not k.startswith("__")]
            yield from self.describe(tuple(kept), [])


def code_digest(code: Any, with_lists: bool = False) -> str:
    """Return a SHA-256 digest of a function or class.

    The digest covers the code, its defaults and its closure, and the constants and functions that
    it uses from its own module. The content of lists counts only if `with_lists` is true, since a
    function may well append notes to a list as it runs.
    """
    return hashlib.sha256(
        repr(list(_Describer(with_lists).describe(code, []))).encode()
    ).hexdigest()
