"""The sensors of Ehlis (2000), other than the three for danger next to the head.

The source is "Application of Genetic Programming to the Snake Game".
"""

from gp_snake.base.jit import inlined
from gp_snake.problems.snake.rules import HEADINGS
from gp_snake.problems.snake.sensors.board import Board, step


@inlined
def food_offset(board: Board) -> tuple[int, int]:
    x, y = board.grid.columns, board.grid.rows
    return int(x[board.food] - x[board.head]), int(y[board.food] - y[board.head])


@inlined
def food_in_line(board: Board, turn: int) -> bool:
    x, y = food_offset(board)
    dx, dy = HEADINGS[(board.heading + turn) & 3]
    return x * dy == y * dx and x * dx + y * dy > 0


@inlined
def danger_two_away(board: Board, turn: int) -> bool:
    cell = board.head + 2 * step(board, turn)
    return not 0 <= cell < len(board.blocked) or board.blocked[cell] == 1


@inlined
def food_to_the(board: Board, heading: int) -> bool:
    x, y = food_offset(board)
    dx, dy = HEADINGS[heading]
    return x * dx + y * dy > 0


@inlined
def is_heading(board: Board, heading: int) -> bool:
    return board.heading == heading
