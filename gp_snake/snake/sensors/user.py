"""What a user's sensor sees. The same class serves in plain Python and in compiled code."""

from typing import Any, NamedTuple

import numpy as np

from gp_snake.snake.game import Game
from gp_snake.snake.rules import Cell
from gp_snake.snake.sensors.board import board_of, index_of, walls_of

NEVER = 1_000_000_000  # `free_in` of a wall: more than any game's moves, and safe to add to
WALL_ENTERED = 1 << 62  # what `Cells.entered` has for a wall


class Cells(NamedTuple):
    """The engine's tables, indexed as a `Grid` is. In compiled code they are pointers."""

    blocked: Any  # 1 for wall or snake; the tail's cell is 0
    entered: Any  # for each cell of the snake, the move on which the head came to it
    stride: int
    tail: int


class SensorBoard(NamedTuple):
    """A game between two moves. A cell is (x, y) from 0, with y growing downwards."""

    head: Cell
    tail: Cell
    food: Cell
    heading: Cell  # (dx, dy)
    length: int
    hunger: int  # moves since the last food
    starvation: int  # the hunger at which the snake starves
    width: int
    height: int
    cells: Cells

    def is_free(self, x: int, y: int) -> bool:
        """Whether the cell is on the board, with no wall or snake. The tail's cell is free."""
        if x < 0 or x >= self.width or y < 0 or y >= self.height:
            return False
        return not self.cells.blocked[(y + 1) * self.cells.stride + x + 1]

    def free_in(self, x: int, y: int) -> int:
        """The moves until the body has left the cell, if it eats nothing meanwhile.

        That is 0 for an empty cell, 1 for the tail's, `length` for the head's, and `NEVER` for a
        wall or a cell off the board.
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
