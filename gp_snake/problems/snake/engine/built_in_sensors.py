"""Compiling a built-in sensor to machine code that the move loop calls by its address.

The move loop therefore contains no sensor's code and is compiled once. A sensor is compiled only
when some program may ask it.
"""

import functools
from collections.abc import Callable
from threading import Lock
from typing import Any

import numba
import numpy as np
from numpy import uint64 as at

from gp_snake.base.jit import array_at, c_function, inlined, signed
from gp_snake.problems.snake.engine.memory import LANE, SENSING, Record
from gp_snake.problems.snake.sensors.board import WORK_ROWS, Board, Grid

# The argument types of every sensor's code: a SENSING record, a LANE record, the head's cell
# without the lane's origin, the heading, the clock and `Sensor.argument`.
ARGUMENTS = (numba.from_dtype(SENSING), numba.from_dtype(LANE), *[numba.int64] * 4)
# Without this lock, two threads could each compile a sensor, and only one's code be kept alive.
_COMPILING = Lock()


@inlined
def _board(sensing: Record, lane: Record, head: int, heading: int, clock: int) -> Board:
    """Return the `Board` of a lane, as views of the arena's arrays.

    This is inlined into each sensor, so only the fields that the sensor reads cost anything.
    """
    row, origin = (sensing.cells,), lane.origin
    grid = Grid(
        sensing.width,
        sensing.height,
        sensing.stride,
        sensing.starvation,
        sensing.free_cells,
        array_at(sensing.steps, np.int64, (4,)),
        array_at(sensing.columns, np.int16, row),
        array_at(sensing.rows, np.int16, row),
        array_at(sensing.cycle, np.int32, row),
        array_at(sensing.blocks, np.int32, row),
    )
    links, tail = array_at(sensing.links + 4 * origin, np.uint32, row), lane.tail - origin
    return Board(
        grid,
        array_at(sensing.blocked + origin, np.uint8, row),
        head,
        heading,
        tail,
        signed(links[at(tail)]) - origin,
        lane.food - origin,
        lane.length,
        clock - lane.deadline + sensing.starvation,
        array_at(sensing.marks, np.int64, row),
        array_at(sensing.stack, np.int64, row),
        links,
        origin,
        array_at(sensing.work, np.int32, (WORK_ROWS, sensing.cells)),
    )


@functools.cache
def _compiled(holds: Callable[[Board, int], bool]) -> Any:
    """Compile a sensor as a C function. The cache keeps its machine code alive."""

    def ask(
        sensing: Record, lane: Record, head: int, heading: int, clock: int, argument: int
    ) -> int:
        return signed(holds(_board(sensing, lane, head, heading, clock), argument))

    ask.__qualname__ = f"ask_{holds.__module__.rpartition('.')[2]}_{holds.__name__}"
    return c_function(ask, ARGUMENTS, allocates=False, is_kept=True)


def address_of_built_in(holds: Callable[[Board, int], bool]) -> int:
    """Return the address of a `Sensor.holds` as code that takes `ARGUMENTS` and returns 0 or 1."""
    with _COMPILING:
        return int(_compiled(holds).address)
