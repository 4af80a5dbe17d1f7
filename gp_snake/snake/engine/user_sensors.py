"""The users' sensors that some programs ask, ready for the engine."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gp_snake.errors import InputError
from gp_snake.plugins.collection import MAX_SENSORS
from gp_snake.plugins.parts import Part
from gp_snake.snake.game import Game
from gp_snake.snake.language import Dialect
from gp_snake.snake.sensors import FIRST_USER_SENSOR
from gp_snake.snake.sensors.user import sensor_board_of


class UserSensors:
    """Compiles the sensors, which are given by number. Raises `InputError` if numba cannot."""

    def __init__(self, parts: Mapping[int, Part]) -> None:
        from gp_snake.snake.engine.compiling import compiled_sensor

        self._parts = parts
        self.addresses = np.zeros(MAX_SENSORS, np.int64)
        digest = hashlib.sha256()
        for number, part in parts.items():
            self.addresses[number - FIRST_USER_SENSOR], own_digest = compiled_sensor(part)
            digest.update(f"{number}:{own_digest}".encode())
        self.digest = digest.digest()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker compiles them for itself."""
        return UserSensors, (self._parts,)

    def failure(self, number: int, game: Game) -> InputError:
        """Compiled code cannot say where it failed, so the sensor is asked again in Python."""
        part = self._parts[number]
        try:
            getattr(part.code, "py_func", part.code)(sensor_board_of(game))
        except Exception as error:
            return part.crash(error)
        return part.fault(
            f"it failed when compiled, with the head at {game.head} and the food at {game.food}. "
            "Look for an index out of range or a division by zero."
        )


def sensors_for(names: Iterable[str], dialect: Dialect) -> UserSensors | None:
    """For playing programs made of these primitives. None if they ask no sensor of a user's."""
    parts = dialect.user_sensors_among(names)
    return UserSensors(parts) if parts else None
