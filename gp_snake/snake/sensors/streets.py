"""One-way streets, paths along them, and a look ahead at what a path would cut off.

Even rows run west and odd rows east; even columns run south and odd columns north. Every cell then
has two ways on: one circles its 2 x 2 *block*, and the other leaves it. A block's *parent* is the
block from which the body first entered it. A snake that keeps to this *tree* of blocks, entering
only its own block, that block's parent or an empty block, can always follow its tail.

The streets, the tree and the costs are those of Twan van Laarhoven's "cell tree" player. No cycle
is fixed: the tree is whatever the body has made it.
"""

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.jit import compilable, inlined, signed
from gp_snake.snake.sensors.board import Board, step

# What a step costs. Going back packs the body tightly, and a new block spreads it out.
_TO_PARENT, _WITHIN, _TO_NEW = range(3)
_COSTS = (1000, 1499, 3400)
_CLOSED, _EMPTY, _ROOT = -1, -1, -2
_NEVER = 1 << 30

# The rows of `Board.work`. Each cost has a queue: a row of cells, and a row of their distances.
_NOTES, _PARENTS, _DISTANCE, _CAME_FROM, _SNAKE, _TAKEN, _QUEUES = range(7)
_QUEUED = _QUEUES + len(_COSTS)
# The notes: how far this move's working-out has come, what it has found, and each queue's ends.
_STAGE, _PATH_START, _DETOUR_START, _DETOUR_END, _CUTS_OFF, _FRONTS = range(6)
_BACKS = _FRONTS + len(_COSTS)
_HAS_TREE, _HAS_PATH, _HAS_LOOKED_AHEAD = range(1, 4)


@inlined
def _ways_on(board: Board, cell: int) -> tuple[int, int]:
    """The next cell along the row, and along the column."""
    x, y = signed(board.grid.columns[at(cell)]), signed(board.grid.rows[at(cell)])
    return cell - 1 + 2 * (y & 1), cell + board.grid.stride * (1 - 2 * (x & 1))


@inlined
def _kind_of_step(board: Board, start: int, end: int) -> int:
    """Which of the costs a step has in the tree, or `_CLOSED`."""
    here, there = board.grid.blocks[at(start)], board.grid.blocks[at(end)]
    if there == here:
        return _WITHIN
    if board.work[_PARENTS, at(there)] == _EMPTY:
        return _TO_NEW
    return _TO_PARENT if board.work[_PARENTS, at(here)] == there else _CLOSED


@inlined
def _grow_tree(board: Board, first: int, end: int) -> None:
    """Find the parents for a body that lies on `_SNAKE[first:end]`, tail first."""
    for block in range(board.grid.blocks[0] + 1):  # the walls are the last block
        board.work[_PARENTS, block] = _EMPTY
    before = _ROOT
    for place in range(first, end):
        block = board.grid.blocks[at(board.work[_SNAKE, at(place)])]
        if board.work[_PARENTS, at(block)] == _EMPTY:
            board.work[_PARENTS, at(block)] = before
        before = block


@compilable
def _find_tree(board: Board) -> None:
    cell = board.tail
    for place in range(board.length):
        board.work[_SNAKE, place] = cell
        cell = signed(board.links[at(cell)]) - board.origin
    _grow_tree(board, min(1, board.length - 1), board.length)  # the tail's cell counts as free


@inlined
def _first_step(board: Board, goal: int) -> int:
    """Of the cheapest path to a cell; 0, which is a wall, if there is none."""
    if board.work[_DISTANCE, at(goal)] == _NEVER or goal == board.head:
        return 0
    while board.work[_CAME_FROM, at(goal)] != board.head:
        goal = signed(board.work[_CAME_FROM, at(goal)])
    return goal


@inlined
def _offer_steps(board: Board, cell: int) -> None:
    """Queue each cell that is now reached more cheaply than before."""
    work = board.work
    for other in _ways_on(board, cell):
        if board.blocked[at(other)]:
            continue
        kind = _kind_of_step(board, cell, other)
        if kind == _CLOSED:
            continue
        distance = work[_DISTANCE, at(cell)] + _COSTS[kind]
        if distance < work[_DISTANCE, at(other)]:
            work[_DISTANCE, at(other)], work[_CAME_FROM, at(other)] = distance, cell
            back = at(work[_NOTES, _BACKS + kind])
            work[_QUEUES + kind, back], work[_QUEUED + kind, back] = other, distance
            work[_NOTES, _BACKS + kind] += 1


@inlined
def _nearest_queued(board: Board) -> int:
    """Take it off its queue. 0, which is a wall, if all the queues are empty."""
    work, least, nearest = board.work, _NEVER, -1
    for queue in range(len(_COSTS)):
        front = work[_NOTES, _FRONTS + queue]
        if front < work[_NOTES, _BACKS + queue] and work[_QUEUED + queue, at(front)] < least:
            least, nearest = work[_QUEUED + queue, at(front)], queue
    if nearest < 0:
        return 0
    work[_NOTES, _FRONTS + nearest] += 1
    return signed(work[_QUEUES + nearest, at(work[_NOTES, _FRONTS + nearest] - 1)])


@compilable
def _search_on(board: Board, goal: int) -> None:
    """Dijkstra's algorithm, until the goal is reached. Each cost's queue stays sorted by itself."""
    cell = _nearest_queued(board)
    while cell:
        _offer_steps(board, cell)
        cell = 0 if cell == goal else _nearest_queued(board)


@compilable
def _find_path(board: Board) -> None:
    for place in range(len(board.blocked)):
        board.work[_DISTANCE, place] = _NEVER
    for queue in range(len(_COSTS)):
        board.work[_NOTES, _FRONTS + queue] = board.work[_NOTES, _BACKS + queue] = 0
    board.work[_DISTANCE, at(board.head)] = 0
    _offer_steps(board, board.head)
    _search_on(board, board.food)
    board.work[_NOTES, _PATH_START] = _first_step(board, board.food)


@inlined
def _steps_to_food(board: Board) -> int:
    steps, cell = 0, board.food
    while cell != board.head:
        cell, steps = board.work[_CAME_FROM, at(cell)], steps + 1
    return steps


@inlined
def _move_to_food(board: Board) -> int:
    """Add the path to `_SNAKE`, mark where the body then lies as taken, and count the steps."""
    work, steps = board.work, _steps_to_food(board)
    end, cell = board.length + steps, board.food
    for place in range(end - 1, board.length - 1, -1):
        work[_SNAKE, at(place)], cell = cell, work[_CAME_FROM, at(cell)]
    blocks, walls = board.grid.blocks, board.grid.blocks[0]
    for place in range(len(blocks)):
        work[_TAKEN, place] = blocks[place] == walls
    for place in range(steps, end):
        work[_TAKEN, at(work[_SNAKE, at(place)])] = 1
    return steps


@inlined
def _flood_from_food(board: Board) -> int:
    """Mark every free cell that the tree leads to as taken, and count them."""
    board.stack[0], pending, reached = board.food, 1, 0
    while pending:
        pending -= 1
        cell = board.stack[at(pending)]
        for other in _ways_on(board, cell):
            if not board.work[_TAKEN, at(other)] and _kind_of_step(board, cell, other) != _CLOSED:
                board.work[_TAKEN, at(other)], board.stack[at(pending)] = 1, other
                pending, reached = pending + 1, reached + 1
    return reached


@inlined
def _nearest_untaken(board: Board) -> int:
    """By the cost from the head. 0, which is a wall, if the head can reach none."""
    _search_on(board, 0)  # to every cell
    nearest, least = 0, _NEVER
    for cell in range(len(board.blocked)):
        if not board.work[_TAKEN, cell] and 0 < board.work[_DISTANCE, cell] < least:
            nearest, least = cell, board.work[_DISTANCE, cell]
    return nearest


@compilable
def _look_ahead(board: Board) -> None:
    """Move the snake along its path to the food, and find the free cells that it cannot reach."""
    work = board.work
    work[_NOTES, _CUTS_OFF] = work[_NOTES, _DETOUR_START] = 0
    if not work[_NOTES, _PATH_START]:
        return
    steps = _move_to_food(board)
    _grow_tree(board, steps, board.length + steps)
    reached = _flood_from_food(board)
    _grow_tree(board, min(1, board.length - 1), board.length)  # back to where the snake is now
    if reached != board.grid.width * board.grid.height - board.length:
        work[_NOTES, _CUTS_OFF] = 1
        work[_NOTES, _DETOUR_END] = _nearest_untaken(board)
        work[_NOTES, _DETOUR_START] = _first_step(board, signed(work[_NOTES, _DETOUR_END]))


@compilable
def _work_out(board: Board, stage: int) -> None:
    """Each stage is worked out once in a move, however many sensors need it."""
    done = board.work[_NOTES, _STAGE]
    if done < _HAS_TREE:
        _find_tree(board)
    if done < _HAS_PATH <= stage:
        _find_path(board)
    if done < _HAS_LOOKED_AHEAD <= stage:
        _look_ahead(board)
    board.work[_NOTES, _STAGE] = max(done, stage)


@inlined
def obeys_streets(board: Board, turn: int) -> bool:
    cell = board.head + step(board, turn)
    along_row, along_column = _ways_on(board, board.head)
    return not board.blocked[cell] and (cell == along_row or cell == along_column)  # noqa: SIM109


@inlined
def keeps_to_tree(board: Board, turn: int) -> bool:
    if not obeys_streets(board, turn):
        return False
    _work_out(board, _HAS_TREE)
    return _kind_of_step(board, board.head, board.head + step(board, turn)) != _CLOSED


@inlined
def starts_path(board: Board, turn: int) -> bool:
    """Whether the move starts the cheapest path to the food that keeps to the tree."""
    _work_out(board, _HAS_PATH)
    return bool(board.work[_NOTES, _PATH_START] == board.head + step(board, turn))


@inlined
def path_cuts_off(board: Board, unused: int) -> bool:
    """Whether some free cell would be out of reach once the snake has followed that path."""
    _work_out(board, _HAS_LOOKED_AHEAD)
    return bool(board.work[_NOTES, _CUTS_OFF])


@inlined
def starts_detour(board: Board, turn: int) -> bool:
    """Whether the move starts the cheapest path to one of those cells."""
    _work_out(board, _HAS_LOOKED_AHEAD)
    return bool(board.work[_NOTES, _DETOUR_START] == board.head + step(board, turn))


@inlined
def path_is_late(board: Board, eighths: int) -> bool:
    """Whether so many eighths of `starvation` would be used up at the end of the path."""
    _work_out(board, _HAS_PATH)
    if not board.work[_NOTES, _PATH_START]:
        return False
    return 8 * (board.hunger + _steps_to_food(board)) >= eighths * board.grid.starvation


@inlined
def starts_chase(board: Board, turn: int) -> bool:
    """Whether the food is shut in, and the move starts the cheapest path to the tail.

    The food's pocket opens where the tail leaves it, so that is the place to wait.
    """
    _work_out(board, _HAS_PATH)
    if board.work[_NOTES, _PATH_START]:
        return False
    # The search for the food has failed, and so has visited every cell in reach.
    return _first_step(board, board.tail) == board.head + step(board, turn)


def paths_found(work: NDArray[np.int32], head: int, tail: int, food: int) -> dict[str, list[int]]:
    """The cells of the `path` to the food, the `detour` and the `chase`, for drawing.

    A path is left out if there is none, or if no sensor has searched for it in this move.
    """

    def cells_to(goal: int) -> list[int]:
        cells = [goal]
        while (before := int(work[_CAME_FROM, cells[-1]])) != head:
            cells.append(before)
        return cells[::-1]

    notes, goals = work[_NOTES], {}
    if notes[_STAGE] >= _HAS_PATH and notes[_PATH_START]:
        goals["path"] = food
    elif notes[_STAGE] >= _HAS_PATH and 0 < work[_DISTANCE, tail] < _NEVER:
        goals["chase"] = tail
    if notes[_STAGE] >= _HAS_LOOKED_AHEAD and notes[_DETOUR_START]:
        goals["detour"] = int(notes[_DETOUR_END])
    return {name: cells_to(goal) for name, goal in goals.items()}
