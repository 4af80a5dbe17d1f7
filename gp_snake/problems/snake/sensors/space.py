"""Sensors that search the free cells, and two that test the snake's length and hunger."""

from gp_snake.base.jit import compilable, inlined
from gp_snake.problems.snake.rules import AHEAD, LEFT, RIGHT
from gp_snake.problems.snake.sensors.board import Board, step


@inlined
def _new_mark(board: Board) -> int:
    """Return a value that no cell has in `marks` yet, so that a search need not clear the array.

    The latest value is kept in cell 0, which is a wall and so is never marked by a search.
    """
    board.marks[0] += 1
    return int(board.marks[0])


@compilable
def tail_reachable(board: Board, turn: int) -> bool:
    """Return whether the move is safe, and free cells then lead from the head to the tail."""
    start = board.head + step(board, turn)
    eats = start == board.food
    if board.blocked[start] or (eats and start == board.tail):
        return False
    if board.length == 1:
        return True
    goal = board.tail if eats else board.next_tail
    columns, rows, stride = board.grid.columns, board.grid.rows, board.grid.stride
    mark = _new_mark(board)
    board.marks[start], board.stack[0], pending = mark, start, 1
    while pending:  # depth first and towards the goal, which is usually found in a few steps
        pending -= 1
        cell = board.stack[pending]
        across, down = columns[goal] - columns[cell], rows[goal] - rows[cell]
        best, second = 1 if across > 0 else -1, stride if down > 0 else -stride
        if abs(down) > abs(across):
            best, second = second, best
        for neighbour in (cell - best, cell - second, cell + second, cell + best):
            if neighbour == goal:
                return True
            if not board.blocked[neighbour] and board.marks[neighbour] != mark:
                board.marks[neighbour], board.stack[pending] = mark, neighbour
                pending += 1
    return False


@compilable
def _region_size(board: Board, start: int, mark: int, enough: int) -> int:
    """Mark and count the free cells connected to `start`. Stop once the count is over `enough`."""
    board.marks[start], board.stack[0] = mark, start
    visited, found, stride = 0, 1, board.grid.stride
    while visited < found <= enough:
        cell = board.stack[visited]
        visited += 1
        for neighbour in (cell - 1, cell + 1, cell - stride, cell + stride):
            if not board.blocked[neighbour] and board.marks[neighbour] != mark:
                board.marks[neighbour], board.stack[found] = mark, neighbour
                found += 1
    return found


@inlined
def _joined_nearby(board: Board, one: int, other: int) -> bool:
    """Return whether the cells that two turns lead to are connected round the front of the head."""
    ahead = board.head + step(board, AHEAD)
    if board.blocked[ahead]:
        return False
    for turn in (one, other):
        if turn != AHEAD and board.blocked[ahead + step(board, turn)]:
            return False
    return True


@compilable
def most_room(board: Board, turn: int) -> bool:
    """Return whether the move enters a region of free cells, and no other move a larger region."""
    start = board.head + step(board, turn)
    if board.blocked[start]:
        return False
    room, mark = 0, _new_mark(board)
    board.marks[board.head] = mark  # at length 1 the head is the tail, whose cell counts as free
    for other in (LEFT, AHEAD, RIGHT):
        rival = board.head + step(board, other)
        if other == turn or board.blocked[rival] or _joined_nearby(board, turn, other):
            continue
        room = room or _region_size(board, start, mark, len(board.blocked))
        if board.marks[rival] != mark and _region_size(board, rival, mark, room) > room:
            return False
    return True


@inlined
def is_long(board: Board, percent: int) -> bool:
    return board.length * 100 > board.grid.free_cells * percent


@inlined
def is_hungry(board: Board, percent: int) -> bool:
    return board.hunger * 100 >= board.grid.starvation * percent
