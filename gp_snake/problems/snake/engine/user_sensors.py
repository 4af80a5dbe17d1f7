"""Compiling a user's sensor to machine code that the move loop calls by its address.

The move loop is therefore compiled once for all plug-ins, and after an edit only the sensor is
compiled again. The code takes the same `ARGUMENTS` as a built-in sensor's. It returns 0, 1, or
`FAILED` if the sensor raised an exception.
"""

import inspect
import re
import warnings
from threading import Lock
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.errors import TypingError
from numba.extending import overload, overload_method

from gp_snake.base.errors import InputError
from gp_snake.base.jit import c_function, pointer_to, signed
from gp_snake.parts.part import Part
from gp_snake.problems.snake.engine.built_in_sensors import ARGUMENTS
from gp_snake.problems.snake.engine.memory import FAILED, Record
from gp_snake.problems.snake.engine.translation import OURS, Translation
from gp_snake.problems.snake.rules import EAST, MAX_SIDE, NORTH, SOUTH, WEST
from gp_snake.problems.snake.sensors.user import Cells, SensorBoard

# Masking a width or height with this leaves it unchanged, but shows LLVM that it is not negative.
# That spares many checks of an index.
_SIDE_MASK = 2 * MAX_SIDE - 1
# Each entry holds the compiled function, so that its machine code stays in memory. It also holds
# the objects whose `id` is in the key, so that no other object can get that `id`.
_compiled: dict[tuple[object, ...], tuple[Any, list[Any]]] = {}
_COMPILING = Lock()


def _register_method(method: Any) -> None:
    """Let compiled code call a method of `SensorBoard` that takes x and y."""

    def choose(self: Any, x: Any = None, y: Any = None) -> Any:
        if self.instance_class is not SensorBoard:
            return None
        if not all(isinstance(each, numba.types.Integer) for each in (x, y)):
            raise TypingError(f"{OURS}{method.__name__} takes two whole numbers, x and y")
        return method

    options = {"strict": False, "jit_options": {"forceinline": True}}
    overload_method(numba.types.NamedTuple, method.__name__, **options)(choose)


_register_method(SensorBoard.is_free)
_register_method(SensorBoard.free_in)


def _as_answer(value: Any) -> int:
    return 1 if value else 0


@overload(_as_answer, strict=False)  # type: ignore[untyped-decorator]
def _only_truth_values(value: Any) -> Any:
    """Give numba its version of `_as_answer`, which refuses any type but a boolean."""
    if not isinstance(value, numba.types.Boolean):
        raise TypingError(f"{OURS}it returns {value}, and must return True or False on every path")
    return _as_answer


def _entry_point(sensor: Any) -> FunctionType:
    """Return the function that the move loop calls, which builds the sensor's `SensorBoard`."""

    def ask(sensing: Record, lane: Record, head: int, heading: int, clock: int, unused: int) -> int:
        x, y = pointer_to(sensing.columns, np.int16), pointer_to(sensing.rows, np.int16)
        tail, food = lane.tail - lane.origin, lane.food - lane.origin
        cells = Cells(
            pointer_to(sensing.blocked + lane.origin, np.uint8),
            pointer_to(sensing.entered + 8 * lane.origin, np.int64),
            sensing.stride,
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
            lane.length,
            clock - lane.deadline + sensing.starvation,
            sensing.starvation,
            sensing.width & _SIDE_MASK,
            sensing.height & _SIDE_MASK,
            cells,
        )
        try:
            return _as_answer(sensor(board))
        except Exception:
            return FAILED

    assert isinstance(ask, FunctionType)
    return ask


def _compilation_error(part: Part, translation: Translation, error: Exception) -> InputError:
    """Return a short InputError for a sensor that numba could not compile.

    numba's message runs to pages. The cause is taken from its first lines, and the place in the
    user's file from later ones.
    """
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    causes = [line for line in lines if not line.startswith("Failed in")] or [repr(error)]
    our_messages = [line.partition(OURS)[2] for line in causes if OURS in line]
    if "compiler re-entrant" in text:  # a recursion through a module or an argument
        our_messages = ["it is recursive, so write a loop"]
    if "yield in a closure" in text:
        our_messages = ["it takes no generator expression, so write a loop"]
    cause = " ".join(causes[:2] if causes[0].endswith(":") else causes[:1])
    cause = re.sub(r"SensorBoard\(.*\)", "board", our_messages[0] if our_messages else cause)
    codes = [function.py_func.__code__ for function in translation.functions.values()]
    file, place = codes[0].co_filename, part.place()
    codes = sorted((c for c in codes if c.co_filename == file), key=lambda c: c.co_firstlineno)
    if found := re.search(rf'File "[^"]*{re.escape(file.rpartition("/")[2])}", line (\d+)', text):
        before = [code.co_name for code in codes if code.co_firstlineno <= int(found[1])]
        place = f"{file}, line {found[1]}, in {before[-1] if before else part.function}"
    return InputError(
        f"{place}: numba cannot compile the sensor {part.function}: {cause[:300].rstrip('.')}. "
        "Keep to numbers, tuples, lists, NumPy arrays, functions of the same file, imported "
        "functions that have @numba.njit, and the board's "
        f"{', '.join(SensorBoard._fields[:-1])}, is_free and free_in."
    )


def compiled_sensor(part: Part) -> tuple[int, str]:
    """Return the address of a sensor's machine code, and a digest of all that decides its answers.

    Raises:
        InputError: The sensor is not a plain function, uses chance, is recursive, or cannot be
            compiled by numba.
    """
    if not inspect.isfunction(getattr(part.code, "py_func", part.code)):
        raise part.fault("a sensor must be a plain function. Write it with def.")
    translation = Translation(part.code)
    if translation.uses_chance:
        raise part.fault("a sensor must not use chance, or no seed would repeat a game.")
    if translation.hides_attributes:
        raise part.fault("getattr would hide an edit of a module's constant. Write module.NAME.")
    digest = translation.digest
    key = digest, *map(id, translation.opaque)
    with _COMPILING, warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        if key not in _compiled:
            ask = _entry_point(translation.sensor)
            ask.__qualname__ = f"ask_{digest}"
            try:
                compiled = c_function(
                    ask, ARGUMENTS, allocates=True, is_kept=not translation.opaque
                )
            except Exception as error:
                raise _compilation_error(part, translation, error) from error
            _compiled[key] = compiled, translation.opaque
    return _compiled[key][0].address, digest
