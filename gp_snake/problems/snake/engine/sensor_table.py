"""The table through which the move loop finds the machine code of the asked sensors.

A machine names a sensor by its number. A SENSING record (see `memory`) maps each number to the
address of the sensor's code, and also holds the addresses of the arrays that sensors read.
"""

import functools
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.errors import InputError
from gp_snake.parts.part import Part
from gp_snake.problems.snake.engine.built_in_sensors import address_of_built_in
from gp_snake.problems.snake.engine.memory import ARENA_ARRAYS, GRID_ARRAYS, GRID_NUMBERS, SENSING
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.sensors import BUILT_IN_SENSORS
from gp_snake.problems.snake.sensors.board import Grid
from gp_snake.problems.snake.sensors.user import sensor_board_of


class SensorTable:
    """The asked sensors that some programs may use.

    A user's sensors are compiled at once. Built-in sensors are compiled when `record` is first
    called.

    Args:
        numbers: The numbers of all these sensors, both built-in and the user's.
        parts: The user's sensors, by number.

    Attributes:
        digest: A digest of the user's sensors, which is empty if there are none.

    Raises:
        InputError: numba cannot compile a user's sensor.
    """

    def __init__(self, numbers: Sequence[int], parts: Mapping[int, Part]) -> None:
        self._numbers, self.parts = numbers, parts
        self._addresses, self.digest = dict[int, int](), b""
        if parts:
            from gp_snake.problems.snake.engine.user_sensors import compiled_sensor

            digest = hashlib.sha256()
            for number, part in parts.items():
                self._addresses[number], sensor_digest = compiled_sensor(part)
                digest.update(f"{number}:{sensor_digest}".encode())
            self.digest = digest.digest()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the addresses, so that a worker compiles the sensors for itself."""
        return SensorTable, (self._numbers, self.parts)

    @functools.cached_property
    def _blank_record(self) -> NDArray[np.void]:
        """A SENSING record with only the sensors' addresses and arguments filled in."""
        record = np.zeros(1, SENSING)
        for number in self._numbers:
            if sensor := BUILT_IN_SENSORS.get(number):
                record["addresses"][0, number] = address_of_built_in(sensor.holds)
                record["arguments"][0, number] = sensor.argument
            else:
                record["addresses"][0, number] = self._addresses[number]
        return record

    def record(self, grid: Grid, arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.void]:
        """Return a new SENSING record, as an array of one element.

        `arrays` has each of the `ARENA_ARRAYS` by name. The record holds only addresses, so the
        caller must keep those arrays and the grid alive.
        """
        record = self._blank_record.copy()
        for name in GRID_ARRAYS:
            record[name] = getattr(grid, name).ctypes.data
        for name in ARENA_ARRAYS:
            record[name] = arrays[name].ctypes.data
        for name in GRID_NUMBERS:
            record[name] = getattr(grid, name)
        record["cells"] = len(grid.columns)
        return record

    def failure(self, number: int, game: Game) -> InputError:
        """Return the error to raise for a user's sensor that failed in the position of `game`.

        Compiled code cannot say where it failed, so the sensor is asked again in Python.
        """
        part = self.parts[number]
        try:
            getattr(part.code, "py_func", part.code)(sensor_board_of(game))
        except Exception as error:
            return part.crash(error)
        return part.fault(
            f"it failed when compiled, with the head at {game.head} and the food at {game.food}. "
            "Look for an index out of range or a division by zero."
        )


def sensors_for(names: Iterable[str], dialect: Dialect) -> SensorTable | None:
    """Return the table of these primitives' asked sensors, or None if they have none."""
    names = list(names)
    numbers = dialect.asked_by(names)
    return SensorTable(numbers, dialect.user_sensors_among(names)) if numbers else None
