"""The board that a user's sensor is given. The same class serves in Python and in compiled code."""

from typing import Any, NamedTuple

import numpy as np

from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.rules import Cell
from gp_snake.problems.snake.sensors.board import board_of, index_of, walls_of

# What `free_in` returns for a wall. It exceeds any real answer, and adding to it cannot overflow.
NEVER = 1_000_000_000
WALL_ENTERED = 1 << 62  # the value of `Cells.entered` for a wall


class Cells(NamedTuple):
    """The engine's arrays, indexed by the cells of a `Grid`. In compiled code they are pointers."""

    blocked: Any  # 1 for wall or snake; the tail's cell is 0
    entered: Any  # for each cell of the snake, the move on which the head came to it
    stride: int
    tail: int


class SensorBoard(NamedTuple):
    """A game of Snake between two moves, as a function marked with `plugin.sensor` receives it.

    A cell is (x, y), counted from 0, with y growing downwards. gp-snake makes these objects, and
    the constructor is not for users.

    Attributes:
        head: The cell of the snake's head.
        tail: The cell of the snake's tail.
        food: The cell of the food.
        heading: The step (dx, dy) that going straight would take. Turning left would take (dy,
            -dx).
        length: The number of cells in the snake.
        hunger: The number of moves since the snake last ate, or since the game started.
        starvation: The hunger at which the snake starves.
        width: The board's width, in cells.
        height: The board's height, in cells.
        cells: The engine's private arrays. Read them through `is_free` and `free_in`.
    """

    head: Cell
    tail: Cell
    food: Cell
    heading: Cell
    length: int
    hunger: int
    starvation: int
    width: int
    height: int
    cells: Cells

    def is_free(self, x: int, y: int) -> bool:
        """Return whether a cell is on the board and holds neither a wall nor the snake.

        The tail's cell counts as free, and so does the food's.

        Args:
            x: The cell's column. It must be an integer, and may lie off the board.
            y: The cell's row, likewise.
        """
        if x < 0 or x >= self.width or y < 0 or y >= self.height:
            return False
        return not self.cells.blocked[(y + 1) * self.cells.stride + x + 1]

    def free_in(self, x: int, y: int) -> int:
        """Return the number of moves until the snake has left a cell, if it eats nothing meanwhile.

        Args:
            x: The cell's column. It must be an integer, and may lie off the board.
            y: The cell's row, likewise.

        Returns:
            0 for an empty cell, 1 for the tail's cell, `length` for the head's cell, and
                1,000,000,000 for a wall or a cell off the board.
        """
        if x < 0 or x >= self.width or y < 0 or y >= self.height:
            return NEVER
        cells, cell = self.cells, (y + 1) * self.cells.stride + x + 1
        if not cells.blocked[cell] and cell != cells.tail:
            return 0
        if cells.entered[cell] == WALL_ENTERED:
            return NEVER
        return int(cells.entered[cell] - cells.entered[cells.tail]) + 1


def sensor_board_of(game: Game) -> SensorBoard:
    board, rules = board_of(game), game.rules
    entered = walls_of(rules).astype(np.int64) * WALL_ENTERED
    entered[[index_of(board.grid, cell) for cell in reversed(game.body)]] = range(len(game.body))
    return SensorBoard(
        game.head,
        game.tail,
        game.food,
        heading=game.direction(0),
        length=len(game.body),
        hunger=game.hunger,
        starvation=rules.starvation,
        width=rules.width,
        height=rules.height,
        cells=Cells(board.blocked, entered, board.grid.stride, board.tail),
    )
