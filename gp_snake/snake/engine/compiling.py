"""Compiling a user's sensor to machine code that the move loop calls by its address.

So the loop is compiled once for all plug-ins, and an edit costs only the sensor's own compilation.
"""

import inspect
import re
import warnings
from threading import Lock
from types import CellType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.core.errors import TypingError
from numba.extending import overload, overload_method

from gp_snake.errors import InputError
from gp_snake.jit import keep_on_disk, pointer_to, signed
from gp_snake.plugins.digest import code_digest, names_in
from gp_snake.plugins.parts import Part
from gp_snake.plugins.randomness import is_source_of_chance
from gp_snake.snake.engine.memory import FAILED, OWN, Record
from gp_snake.snake.rules import EAST, MAX_SIDE, NORTH, SOUTH, WEST
from gp_snake.snake.sensors.user import Cells, SensorBoard

_ARGUMENTS = (numba.from_dtype(OWN), *[numba.int64] * 7)
# It changes no size, but shows LLVM that none is negative, which spares many checks of an index.
_SIDE_MASK = 2 * MAX_SIDE - 1
_compiled: dict[str, Any] = {}  # by digest; a function's code lives only as long as it does
_COMPILING = Lock()
_OURS = "gp-snake: "  # marks our own words among numba's


def _offer_to_numba(method: Any) -> None:
    def choose(self: Any, x: Any = None, y: Any = None) -> Any:
        if self.instance_class is not SensorBoard:
            return None
        if not all(isinstance(each, numba.types.Integer) for each in (x, y)):
            raise TypingError(f"{_OURS}{method.__name__} takes two whole numbers, x and y")
        return method

    options = {"strict": False, "jit_options": {"forceinline": True}}
    overload_method(numba.types.NamedTuple, method.__name__, **options)(choose)


_offer_to_numba(SensorBoard.is_free)
_offer_to_numba(SensorBoard.free_in)


def _as_answer(value: Any) -> int:
    return 1 if value else 0


@overload(_as_answer, strict=False)  # type: ignore[untyped-decorator]
def _only_truth_values(value: Any) -> Any:
    if not isinstance(value, numba.types.Boolean):
        raise TypingError(f"{_OURS}it returns {value}, and must return True or False on every path")
    return _as_answer


class _Translation:
    """A sensor and the functions of its file that it calls, as numba functions."""

    def __init__(self, sensor: FunctionType) -> None:
        self._file_globals = sensor.__globals__
        self.functions: dict[FunctionType, Any] = {}
        self.uses_chance = False
        self.sensor = self._function(sensor)

    def _function(self, function: FunctionType) -> Any:
        """A twin of the function, whose globals and closure are translated in their turn."""
        if function not in self.functions:
            code, scope = function.__code__, dict(function.__globals__)
            cells = tuple(CellType() for _ in code.co_freevars)
            twin = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
            # A wrong index must be an error that we can explain, and not a crash of the process.
            self.functions[function] = numba.njit(twin, boundscheck=True, forceinline=True)
            names = names_in(code)
            self.uses_chance |= "random" in names
            scope |= {name: self._value(scope[name]) for name in names if name in scope}
            for cell, given in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._value(given.cell_contents)
        return self.functions[function]

    def _value(self, value: Any) -> Any:
        if hasattr(value, "py_func"):
            return self._function(value.py_func)
        if inspect.isfunction(value) and value.__globals__ is self._file_globals:
            return self._function(value)
        if type(value) in (list, tuple):  # numba takes a global tuple, but no global list
            return tuple(map(self._value, value))
        self.uses_chance |= is_source_of_chance(value)
        return value


def _entry_point(sensor: Any) -> FunctionType:
    """The function that the move loop calls. It fills in the board that the sensor is given."""

    def ask(
        own: Record,
        origin: int,
        head: int,
        heading: int,
        tail: int,
        food: int,
        length: int,
        hunger: int,
    ) -> int:
        x, y = pointer_to(own.columns, np.int16), pointer_to(own.rows, np.int16)
        cells = Cells(
            pointer_to(own.blocked + origin, np.uint8),
            pointer_to(own.entered + 8 * origin, np.int64),
            own.stride,
            tail,
        )
        board = SensorBoard(
            (signed(x[head]), signed(y[head])),
            (signed(x[tail]), signed(y[tail])),
            (signed(x[food]), signed(y[food])),
            (
                signed(heading == EAST) - (heading == WEST),
                signed(heading == SOUTH) - (heading == NORTH),
            ),
            length,
            hunger,
            own.starvation,
            own.width & _SIDE_MASK,
            own.height & _SIDE_MASK,
            cells,
        )
        try:
            return _as_answer(sensor(board))
        except Exception:
            return FAILED

    assert isinstance(ask, FunctionType)
    return ask


def _explained(part: Part, translation: _Translation, error: Exception) -> InputError:
    """numba's message runs to pages. Its first lines have the cause, and later ones the place."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    causes = [line for line in lines if not line.startswith("Failed in")] or [repr(error)]
    own_words = [line.partition(_OURS)[2] for line in causes if _OURS in line]
    if "yield in a closure" in text:
        own_words = ["it takes no generator expression, so write a loop"]
    cause = " ".join(causes[:2] if causes[0].endswith(":") else causes[:1])
    cause = re.sub(r"SensorBoard\(.*\)", "board", own_words[0] if own_words else cause)
    codes = sorted((f.__code__ for f in translation.functions), key=lambda c: c.co_firstlineno)
    file, place = next(iter(translation.functions)).__code__.co_filename, part.place()
    if found := re.search(rf'File "[^"]*{re.escape(file.rpartition("/")[2])}", line (\d+)', text):
        before = [code.co_name for code in codes if code.co_firstlineno <= int(found[1])]
        place = f"{file}, line {found[1]}, in {before[-1] if before else part.function}"
    return InputError(
        f"{place}: numba cannot compile the sensor {part.function}: {cause[:300].rstrip('.')}. "
        "Keep to numbers, tuples, lists, NumPy arrays, functions of the same file, and the board's "
        f"{', '.join(SensorBoard._fields[:-1])}, is_free and free_in."
    )


def compiled_sensor(part: Part) -> tuple[int, str]:
    """The address of a sensor's machine code, and a digest of all that decides its answers.

    Raises:
        InputError: numba cannot compile it.
    """
    function = getattr(part.code, "py_func", part.code)
    if not inspect.isfunction(function):
        raise part.fault("a sensor must be a plain function. Write it with def.")
    # numba freezes the constants that a function reads, so the digest has to cover all of them.
    translation, digest = _Translation(function), code_digest(function, with_lists=True)[:24]
    if translation.uses_chance:
        raise part.fault("a sensor must not use chance, or no seed would repeat a game.")
    with _COMPILING, warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        if digest not in _compiled:
            ask = _entry_point(translation.sensor)
            ask.__qualname__ = f"ask_{digest}"
            compiled = CFunc(ask, (_ARGUMENTS, numba.int64), locals={}, options={})
            keep_on_disk(compiled, ask)
            try:
                compiled.compile()
            except Exception as error:
                raise _explained(part, translation, error) from error
            _compiled[digest] = compiled
    return _compiled[digest].address, digest
