"""Preparing a user's sensor for numba, and finding all that its machine code will depend on.

numba can call only numba functions, and freezes the globals that it reads into the machine code. So
the sensor and the functions that it calls are copied as numba functions, which leaves the user's
own objects unchanged. A digest of their code and constants is the key under which the machine code
is cached.
"""

import inspect
import sys
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from gp_snake.plugins.digest import code_digest, names_in
from gp_snake.plugins.randomness import is_random_function

_CONSTANT = bool | int | float | complex | str | bytes | None | np.generic | np.ndarray | np.dtype
# numba has its own implementation of whatever a sensor uses from these libraries, so the machine
# code for it changes only with numba's version.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba"}
_DIGEST_LENGTH = 24


def _is_from_a_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return isinstance(value, np.ufunc) or str(module).partition(".")[0] in _LIBRARIES


def _is_a_library_function(value: Any) -> bool:
    return callable(value) and not hasattr(value, "py_func") and _is_from_a_library(value)


class Translation:
    """A sensor and the functions that it calls, as numba functions.

    Attributes:
        sensor: The sensor's numba function.
        functions: The numba function for each Python function, with the sensor first.
        recursive: A function that calls itself, perhaps through others, or None.
        opaque: The values that the sensor uses and `digest` cannot cover, such as a function that
            is reached through a module. If there are any, code cached on disk might be stale.
        uses_chance: Whether the sensor uses a random number generator.
        digest: A digest of the code, and of the constants that numba freezes into it.
    """

    def __init__(self, sensor: FunctionType) -> None:
        self._file_globals = sensor.__globals__
        self._unfinished: set[FunctionType] = set()
        self._further_constants: list[tuple[str, Any]] = []  # constants that `code_digest` misses
        self._untranslated: list[Any] = []  # the values that numba gets as they are
        self.functions: dict[FunctionType, Any] = {}
        self.recursive: FunctionType | None = None
        self.opaque: list[Any] = []
        self.uses_chance = False
        self.sensor = self._translate_function(sensor)
        # One function may pass a module to another, so any of them may read its attributes.
        self._names = list(dict.fromkeys(n for f in self.functions for n in names_in(f.__code__)))
        self._inspect_value(tuple(self._untranslated))
        constants = self._further_constants
        covered = [sensor, constants] if constants else sensor
        self.digest = code_digest(covered, with_lists=True)[:_DIGEST_LENGTH]

    def _translate_function(self, function: FunctionType) -> Any:
        """Return a numba copy of the function, with its globals and closure translated too."""
        if function in self._unfinished:
            self.recursive = function
        if function not in self.functions:
            code, scope = function.__code__, dict(function.__globals__)
            cells = tuple(CellType() for _ in code.co_freevars)
            duplicate = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
            # A wrong index must be an error that we can explain, and not a crash of the process.
            self.functions[function] = numba.njit(duplicate, boundscheck=True, forceinline=True)
            self._unfinished.add(function)
            scope |= {
                name: self._translate_value(scope[name]) for name in names_in(code) if name in scope
            }
            for cell, given in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._translate_value(given.cell_contents)
            self._untranslated.append(function.__defaults__)
            self._unfinished.remove(function)
        return self.functions[function]

    def _translate_value(self, value: Any) -> Any:
        """Return what numba should see in place of a global or a value in a closure."""
        if hasattr(value, "py_func"):
            return self._translate_function(value.py_func)
        if inspect.isfunction(value) and value.__globals__ is self._file_globals:
            return self._translate_function(value)
        if type(value) in (list, tuple):  # numba takes a global tuple, but no global list
            return tuple(self._translate_value(item) for item in value)
        self._untranslated.append(value)
        return value

    def _inspect_value(self, value: Any, path: tuple[ModuleType, ...] = ()) -> None:
        """Record in `opaque`, `uses_chance` and the digest's constants what a value implies.

        `path` holds the modules through which the value was reached.
        """
        self.uses_chance |= is_random_function(value)
        if isinstance(value, ModuleType):
            self._inspect_module(value, path)
        elif isinstance(value, tuple):
            for item in value:
                self._inspect_value(item, path)
            if fields := getattr(value, "_fields", None):
                self._further_constants.append(("fields", fields))
        elif isinstance(value, numba.types.Type):
            self._further_constants.append(("type", str(value)))
        elif not isinstance(value, _CONSTANT) and not _is_a_library_function(value):
            self.opaque.append(value)

    def _inspect_module(self, module: ModuleType, path: tuple[ModuleType, ...]) -> None:
        """Inspect each attribute of a module that the sensor's code may read."""
        self.uses_chance |= module.__name__ in ("random", "numpy.random")
        self.uses_chance |= module is np and "random" in self._names
        if module in path or _is_from_a_library(module):
            return
        if "getattr" in self._names:  # then the code does not show which attributes it reads
            self.opaque.append(module)
        for name in (name for name in self._names if hasattr(module, name)):
            self._inspect_value(attribute := getattr(module, name), (*path, module))
            self._further_constants.append((f"{module.__name__}.{name}", attribute))
