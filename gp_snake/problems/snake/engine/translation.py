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
from numba.core.compiler import Compiler
from numba.core.errors import TypingError
from numba.core.registry import CPUDispatcher

from gp_snake.base.jit.inspection import NO_TRY, has_try, names_in
from gp_snake.parts.digest import code_digest
from gp_snake.parts.randomness import is_random_function

OURS = "gp-snake: "  # marks our own messages within numba's error text

_CONSTANT = bool | int | float | complex | str | bytes | None | np.generic | np.ndarray | np.dtype
# numba has its own implementation of whatever a sensor uses from these libraries, so the machine
# code for it changes only with numba's version.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba"}
_DIGEST_LENGTH = 24
# A wrong index must be an error that we can explain, and not a crash of the process.
_OPTIONS = {"nopython": True, "boundscheck": True, "forceinline": True}
_OPTIONS_THAT_CHANGE_ANSWERS = ("error_model", "fastmath")


def _is_from_a_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return isinstance(value, np.ufunc) or str(module).partition(".")[0] in _LIBRARIES


def _is_a_library_function(value: Any) -> bool:
    return callable(value) and not hasattr(value, "py_func") and _is_from_a_library(value)


class _SensorCompiler(Compiler):  # type: ignore[misc]
    """numba's compiler, which also refuses what is unsafe in a sensor.

    Only the compiler knows which functions are really called: a name in the code may as well be an
    attribute's, as in `def is_free(board): return board.is_free(0, 0)`.
    """

    def compile_extra(self, function: FunctionType) -> Any:
        if has_try(function.__code__):
            raise TypingError(f"{OURS}{function.__name__} has a `try`. {NO_TRY}")
        compiled = super().compile_extra(function)
        if any(isinstance(kind, numba.types.RecursiveCall) for kind in self.state.typemap.values()):
            raise TypingError(
                f"{OURS}{function.__name__} is recursive, which can crash Python, since compiled "
                "code has no recursion limit. Write a loop over a list of the cells to visit"
            )
        return compiled


class _Copy(CPUDispatcher):  # type: ignore[misc]
    """A numba function with the code of `duplicate`, and the settings of `original` if it has any.

    Attributes:
        settings: The signatures, types of locals and options that were taken over, as text.
    """

    def __init__(self, duplicate: FunctionType, original: Any) -> None:
        given = getattr(original, "targetoptions", {})
        options = {name: given[name] for name in _OPTIONS_THAT_CHANGE_ANSWERS if name in given}
        local_types = getattr(original, "locals", {})
        super().__init__(
            duplicate, local_types, targetoptions=options | _OPTIONS, pipeline_class=_SensorCompiler
        )
        is_declared = not getattr(original, "_can_compile", True)
        self._declared = original.nopython_signatures if is_declared else []
        self.settings = repr((self._declared, local_types, options))

    def compile(self, signature: Any) -> Any:
        """Compile for the declared signatures, if there are any, in place of a caller's types.

        `numba.njit` would do so at once, when the function's globals are not yet translated.
        """
        if not self._declared:
            return super().compile(signature)
        for declared in self._declared:
            super().compile(declared)
        self.disable_compile()
        return None


class Translation:
    """A sensor and the functions that it calls, as numba functions.

    Attributes:
        sensor: The sensor's numba function.
        functions: Our numba function for each of the user's functions, with the sensor first.
        opaque: The values that the sensor uses and `digest` cannot cover, such as an enum. If there
            are any, code cached on disk might be stale.
        uses_chance: Whether the sensor uses a random number generator.
        hides_attributes: Whether it may read a user's module with `getattr`, so that the code does
            not show which constants it depends on.
        digest: A digest of the code, and of the constants that numba freezes into it.
    """

    def __init__(self, sensor: Any) -> None:
        self._file_globals = getattr(sensor, "py_func", sensor).__globals__
        self._further_constants: list[tuple[str, Any]] = []  # constants that `code_digest` misses
        self._untranslated: list[Any] = []  # the values that numba gets as they are
        self._names: list[str] = []  # the globals and attributes that any of the functions reads
        self._modules: dict[ModuleType, ModuleType] = {}  # our copy of each of the user's modules
        self.functions: dict[Any, Any] = {}
        self.opaque: list[Any] = []
        self.uses_chance = False
        self.sensor = self._translate_function(sensor)
        self._fill_modules()
        self.hides_attributes = bool(self._modules) and "getattr" in self._names
        self._inspect_value(tuple(self._untranslated))
        covered = [sensor, self._further_constants]
        self.digest = code_digest(covered, with_lists=True)[:_DIGEST_LENGTH]

    def _translate_function(self, original: Any) -> Any:
        """Return a numba copy of the function, with its globals and closure translated too."""
        if original not in self.functions:
            function = getattr(original, "py_func", original)
            code, scope = function.__code__, dict(function.__globals__)
            cells = tuple(CellType() for _ in code.co_freevars)
            duplicate = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
            self.functions[original] = _Copy(duplicate, original)
            self._further_constants.append((self.functions[original].settings, original))
            names = names_in(code)
            self._names += names
            scope |= {name: self._translate_value(scope[name]) for name in names if name in scope}
            for cell, given in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._translate_value(given.cell_contents)
            self._untranslated.append(function.__defaults__)
        return self.functions[original]

    def _translate_value(self, value: Any) -> Any:
        """Return what numba should see in place of a global, an attribute or a closure's value."""
        is_of_the_file = inspect.isfunction(value) and value.__globals__ is self._file_globals
        if is_of_the_file or hasattr(value, "py_func"):
            return self._translate_function(value)
        if isinstance(value, ModuleType) and not _is_from_a_library(value):
            return self._modules.setdefault(value, ModuleType(value.__name__))
        if type(value) in (list, tuple):  # numba takes a global tuple, but no global list
            return tuple(self._translate_value(item) for item in value)
        self._untranslated.append(value)
        return value

    def _fill_modules(self) -> None:
        """Give the copies of the modules each attribute that the code may read, translated.

        One function may pass a module to another, so any of them may read its attributes. An
        attribute may in turn bring in further names and modules.
        """
        while missing := [
            (module, name)
            for module, duplicate in self._modules.items()
            for name in dict.fromkeys(self._names)
            if hasattr(module, name) and not hasattr(duplicate, name)
        ]:
            for module, name in missing:
                attribute = getattr(module, name)
                setattr(self._modules[module], name, self._translate_value(attribute))
                self._further_constants.append((f"{module.__name__}.{name}", attribute))

    def _inspect_value(self, value: Any) -> None:
        """Record in `opaque`, `uses_chance` and the digest's constants what a value implies."""
        self.uses_chance |= is_random_function(value)
        if isinstance(value, ModuleType) and _is_from_a_library(value):
            self.uses_chance |= value.__name__ in ("random", "numpy.random")
            self.uses_chance |= value is np and "random" in self._names
        elif isinstance(value, tuple):
            for item in value:
                self._inspect_value(item)
            if fields := getattr(value, "_fields", None):
                self._further_constants.append(("fields", fields))
        elif isinstance(value, numba.types.Type):
            self._further_constants.append(("type", str(value)))
        elif not isinstance(value, _CONSTANT) and not _is_a_library_function(value):
            self.opaque.append(value)
