"""Making a user's sensor ready for numba, and finding all that its machine code will depend on."""

import inspect
import sys
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from gp_snake.plugins.digest import code_digest, names_in
from gp_snake.plugins.randomness import is_source_of_chance

_CONSTANT = bool | int | float | complex | str | bytes | None | np.generic | np.ndarray | np.dtype
# numba has its own code for what it takes from these, so that changes only with numba's version.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba"}


def _is_from_a_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return isinstance(value, np.ufunc) or str(module).partition(".")[0] in _LIBRARIES


def _is_a_library_function(value: Any) -> bool:
    return callable(value) and not hasattr(value, "py_func") and _is_from_a_library(value)


class Translation:
    """A sensor and the functions of its file that it calls, as numba functions.

    Attributes:
        sensor: The sensor's numba function.
        functions: The numba function for each Python function.
        recursive: A function that calls itself, perhaps through others, if there is one.
        opaque: What the sensor uses and `digest` cannot vouch for, such as a function that is
            reached through a module. With any of these, cached code might be stale.
        digest: Of the code, and of the constants that numba freezes into it.
    """

    def __init__(self, sensor: FunctionType) -> None:
        self._file_globals = sensor.__globals__
        self._unfinished: set[FunctionType] = set()
        self._further_constants: list[tuple[str, Any]] = []  # those that `code_digest` misses
        self.functions: dict[FunctionType, Any] = {}
        self.recursive: FunctionType | None = None
        self.opaque: list[Any] = []
        self.uses_chance = False
        self.sensor = self._function(sensor)
        constants = self._further_constants
        self.digest = code_digest([sensor, constants] if constants else sensor, with_lists=True)[
            :24
        ]

    def _function(self, function: FunctionType) -> Any:
        """A twin of the function, whose globals and closure are translated in their turn."""
        if function in self._unfinished:
            self.recursive = function
        if function not in self.functions:
            code, scope = function.__code__, dict(function.__globals__)
            cells = tuple(CellType() for _ in code.co_freevars)
            twin = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
            # A wrong index must be an error that we can explain, and not a crash of the process.
            self.functions[function] = numba.njit(twin, boundscheck=True, forceinline=True)
            self._unfinished.add(function)
            names = names_in(code)
            self.uses_chance |= "random" in names
            scope |= {name: self._value(scope[name], names) for name in names if name in scope}
            for cell, given in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._value(given.cell_contents, names)
            self._note(function.__defaults__, names)
            self._unfinished.remove(function)
        return self.functions[function]

    def _value(self, value: Any, names: list[str]) -> Any:
        """`names` are the globals and attributes that the code around the value mentions."""
        if hasattr(value, "py_func"):
            return self._function(value.py_func)
        if inspect.isfunction(value) and value.__globals__ is self._file_globals:
            return self._function(value)
        if type(value) in (list, tuple):  # numba takes a global tuple, but no global list
            return tuple(self._value(item, names) for item in value)
        self._note(value, names)
        return value

    def _note(self, value: Any, names: list[str], path: tuple[ModuleType, ...] = ()) -> None:
        """Of a value that numba gets as it is. `path` has the modules that lead to the value."""
        self.uses_chance |= is_source_of_chance(value)
        if isinstance(value, ModuleType):
            if value not in path and not _is_from_a_library(value):
                for name in (name for name in names if hasattr(value, name)):
                    self._note(inner := getattr(value, name), names, (*path, value))
                    self._further_constants.append((f"{value.__name__}.{name}", inner))
        elif isinstance(value, tuple):
            for item in value:
                self._note(item, names, path)
            if fields := getattr(value, "_fields", None):
                self._further_constants.append(("fields", fields))
        elif not isinstance(value, _CONSTANT) and not _is_a_library_function(value):
            self.opaque.append(value)
