"""Sensors that know a Hamiltonian cycle, and so give a program much of the solution."""

from gp_snake.base.jit import inlined
from gp_snake.problems.snake.sensors.board import Board, step


@inlined
def _moves_to(board: Board, cell: int) -> int:
    """Return the number of moves from the head to `cell` along the cycle."""
    distance = int(board.grid.cycle[cell] - board.grid.cycle[board.head])
    return distance if distance > 0 else distance + board.grid.width * board.grid.height


@inlined
def follows_cycle(board: Board, turn: int) -> bool:
    cell = board.head + step(board, turn)
    return not board.blocked[cell] and _moves_to(board, cell) == 1


@inlined
def is_shortcut(board: Board, turn: int) -> bool:
    """Return whether the move skips part of the cycle, passing neither the food nor the tail."""
    cell = board.head + step(board, turn)
    if board.blocked[cell]:
        return False
    distance = _moves_to(board, cell)
    return 1 < distance <= _moves_to(board, board.food) and distance < _moves_to(board, board.tail)


@inlined
def cycle_starves(board: Board, unused: int) -> bool:
    return board.hunger + _moves_to(board, board.food) > board.grid.starvation
