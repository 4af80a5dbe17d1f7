"""A digest of a function that has no file of its own to hash: of its code and what it reads."""

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_PLAIN = bool | int | float | complex | str | bytes | None | np.generic | np.dtype | Enum | range


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that code mentions, also in the functions inside it."""
    inner = (names_in(c) for c in code.co_consts if isinstance(c, CodeType))
    return list(dict.fromkeys([*code.co_names, *(name for names in inner for name in names)]))


def closed_over(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # the variable has no value yet
            yield name, cell.cell_contents


class _Description:
    def __init__(self, with_lists: bool) -> None:
        self._sequences = (tuple, list) if with_lists else (tuple,)
        self._seen: dict[int, int] = {}
        self._home: str | None = None  # the module of the first function

    def of(self, value: Any, names: list[str]) -> Iterator[object]:
        """`names` are those that the code around it mentions."""
        is_compiled = hasattr(value, "py_func")
        value = value.py_func if is_compiled else value
        if isinstance(value, _PLAIN):
            yield value
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        elif isinstance(value, frozenset):  # its order differs between processes
            yield sorted(map(repr, value))
        elif isinstance(value, self._sequences):
            yield [list(self.of(item, names)) for item in value]
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, list(self.of(value.co_consts, names))
        elif isinstance(value, ModuleType):
            items = [(name, vars(value)[name]) for name in names if name in vars(value)]
            yield value.__name__, [list(self.of(item, [])) for item in items]
        elif not callable(value):
            yield type(value).__name__
        elif id(value) in self._seen:
            yield "as before", self._seen[id(value)]
        else:
            self._seen[id(value)] = len(self._seen)
            yield from self._callable(value, is_compiled)

    def _callable(self, value: Any, is_compiled: bool) -> Iterator[object]:
        if isinstance(value, functools.partial):
            yield from self.of((value.func, value.args, tuple(value.keywords.items())), [])
            return
        value = getattr(value, "__func__", value)
        self._home = self._home or getattr(value, "__module__", None)
        if getattr(value, "__module__", None) != self._home and not is_compiled:
            yield getattr(value, "__name__", type(value).__name__)  # it is a library's
        elif isinstance(value, FunctionType):
            names, scope = names_in(value.__code__), value.__globals__
            read = [*closed_over(value), *((name, scope[name]) for name in names if name in scope)]
            defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
            yield from self.of((value.__code__, defaults, tuple(read)), names)
        else:  # a class, or an instance that can be called
            members = {**vars(type(value)), **getattr(value, "__dict__", {})}
            members = dict(vars(value)) if inspect.isclass(value) else members
            kept = [(k, v) for k, v in members.items() if callable(v) or not k.startswith("__")]
            yield from self.of(tuple(kept), [])


def code_digest(code: Any, with_lists: bool = False) -> str:
    """It covers the code, its defaults and closure, and the constants and functions of its module.

    Lists are left out unless asked for, since a function may well use one to take notes.
    """
    return hashlib.sha256(repr(list(_Description(with_lists).of(code, []))).encode()).hexdigest()
