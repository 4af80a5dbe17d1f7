"""Calling the compiled built-in sensors from Python, so that the reference player runs quickly.

A sensor's code expects the move loop's SENSING and LANE records. This module keeps one of each, and
makes them describe the position of a reference `Game`.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gp_snake.problems.snake import reference
from gp_snake.problems.snake.engine.built_in_sensors import ARGUMENTS, address_of_built_in
from gp_snake.problems.snake.engine.memory import LANE
from gp_snake.problems.snake.engine.sensor_table import SensorTable
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.rules import Rules
from gp_snake.problems.snake.sensors import TABULATED, USER_NUMBERS, streets
from gp_snake.problems.snake.sensors.board import Board, board_of, grid_of, index_of

_SENSOR_CODE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(ARGUMENTS))


@functools.cache
def _callable_from_python(holds: Callable[..., bool]) -> Callable[..., int]:
    return _SENSOR_CODE(address_of_built_in(holds))


class QuickSenses:
    """A faster `reference.sense`: call it with a sensor's number and a game.

    Published sensors and a user's sensors still run in Python. For the others it keeps a `Board`,
    which it updates in place while it follows one game move by move.
    """

    def __init__(self, rules: Rules, dialect: Dialect) -> None:
        self._rules, self._dialect = rules, dialect
        self._grid = grid_of(rules)
        self._game: Game | None = None
        self._board: Board
        self._time, self._head = -1, 0
        self._lane = np.zeros(1, LANE)
        # A sensor computes the hunger as `clock - deadline + starvation`. With this deadline, the
        # game's hunger can be passed as the clock.
        self._lane["deadline"] = rules.starvation

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle without the records, which hold the addresses of this object's arrays."""
        return QuickSenses, (self._rules, self._dialect)

    def __call__(self, number: int, game: Game) -> bool:
        if number < len(TABULATED) or number in USER_NUMBERS:
            return reference.sense(number, game, self._dialect)
        if game is not self._game or game.time != self._time:
            self._update_board(game)
        sensor = self._dialect.sensors[number]
        ask = _callable_from_python(sensor.holds)
        return bool(ask(*self._records, self._head, game.heading, game.hunger, sensor.argument))

    def street_paths(self, game: Game) -> dict[str, list[int]]:
        """Return `streets.paths_found` for the game's position, if a sensor was asked there."""
        if game is not self._game or game.time != self._time:
            return {}
        tail, food = (int(self._lane[name][0]) for name in ("tail", "food"))
        return streets.paths_found(self._board.work, self._head, tail, food)

    def _update_board(self, game: Game) -> None:
        """Make the board and the records describe the game's position.

        If the game is one move further on, the board is updated. Otherwise it is built anew.
        """
        grid, lane = self._grid, self._lane[0]
        head, tail = index_of(grid, game.head), index_of(grid, game.tail)
        if game is self._game and game.time == self._time + 1 and len(game.body) > 1:
            board = self._board
            board.blocked[head], board.blocked[tail] = 1, 0
            board.links[self._head], board.work[0, 0] = head, 0
        else:
            self._board = board_of(game)
            arrays = self._board._asdict() | {"entered": np.empty(0)}
            self._sensing = SensorTable([], {}).record(grid, arrays)
            self._records = self._sensing.ctypes.data, self._lane.ctypes.data
        lane["tail"], lane["food"], lane["length"] = tail, index_of(grid, game.food), len(game.body)
        self._game, self._time, self._head = game, game.time, head
