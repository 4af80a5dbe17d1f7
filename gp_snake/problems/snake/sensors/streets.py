"""Sensors for one-way streets, for paths along them, and for the cells that a path would cut off.

Even rows run west and odd rows east; even columns run south and odd columns north. So two steps
lead on from every cell: one circles the cell's 2 x 2 *block*, and the other leaves the block. A
block's *parent* is the block from which the body first entered it, and the parents form a *tree*. A
snake keeps to the tree if it enters only its own block, that block's parent or an empty block. Such
a snake can always follow its tail.

The streets, the tree and the costs are those of Twan van Laarhoven's "cell tree" player. No cycle
is fixed in advance: the tree follows from where the body lies.

The sensors share their results for one position in `Board.work`. These are computed in three
stages, each only when a sensor first needs it: the tree, the path to the food, and the look ahead
at what that path cuts off. Cell 0 is a wall, so 0 stands for "no cell" throughout.
"""

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.base.jit import compilable, inlined, signed
from gp_snake.problems.snake.sensors.board import Board, step

# The kinds of step, and their costs. Going back to the parent packs the body tightly, so it is
# cheapest. Entering a new block spreads the body out, so it is dearest.
_TO_PARENT, _WITHIN, _TO_NEW = range(3)
_COSTS = (1000, 1499, 3400)
# _CLOSED is the kind of a step that the tree forbids. _EMPTY is the parent of a block that the body
# is not in, and _ROOT is the parent of the block in which the body begins.
_CLOSED, _EMPTY, _ROOT = -1, -1, -2
_UNREACHED = 1 << 30  # the distance of a cell that the search has not reached

# The rows of `Board.work`.
# _NOTES: single values, named below.
# _PARENTS: for each block, its parent.
# _DISTANCE, _CAME_FROM: for each cell, the cost of the cheapest path to it, and the previous cell.
# _SNAKE: the body's cells from the tail to the head, followed by the path to the food.
# _TAKEN: for each cell, whether the look ahead found it occupied or within reach.
# Each kind of step also has a queue: its cells are in row `_QUEUES + kind`, and their distances in
# row `_QUEUED + kind`.
_NOTES, _PARENTS, _DISTANCE, _CAME_FROM, _SNAKE, _TAKEN, _QUEUES = range(7)
_QUEUED = _QUEUES + len(_COSTS)
# The items of the row _NOTES: the last stage that is done, the results, and each queue's two ends.
_STAGE, _PATH_START, _DETOUR_START, _DETOUR_END, _CUTS_OFF, _FRONTS = range(6)
_BACKS = _FRONTS + len(_COSTS)
_HAS_TREE, _HAS_PATH, _HAS_LOOKED_AHEAD = range(1, 4)


@inlined
def _next_cells(board: Board, cell: int) -> tuple[int, int]:
    """Return the two cells that the streets lead to: along the row, and along the column."""
    x, y = signed(board.grid.columns[at(cell)]), signed(board.grid.rows[at(cell)])
    return cell - 1 + 2 * (y & 1), cell + board.grid.stride * (1 - 2 * (x & 1))


@inlined
def _kind_of_step(board: Board, start: int, end: int) -> int:
    """Return the kind of the step from `start` to `end`, or `_CLOSED` if the tree forbids it."""
    here, there = board.grid.blocks[at(start)], board.grid.blocks[at(end)]
    if there == here:
        return _WITHIN
    if board.work[_PARENTS, at(there)] == _EMPTY:
        return _TO_NEW
    return _TO_PARENT if board.work[_PARENTS, at(here)] == there else _CLOSED


@inlined
def _grow_tree(board: Board, first: int, end: int) -> None:
    """Fill `_PARENTS` for a body that lies on `_SNAKE[first:end]`, tail first."""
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
    """Fill `_SNAKE` and `_PARENTS` for the snake as it lies now."""
    cell = board.tail
    for place in range(board.length):
        board.work[_SNAKE, place] = cell
        cell = signed(board.links[at(cell)]) - board.origin
    _grow_tree(board, min(1, board.length - 1), board.length)  # the tail's cell counts as free


@inlined
def _first_step(board: Board, goal: int) -> int:
    """Return the first cell of the cheapest path to `goal`, or 0 if there is no path."""
    if board.work[_DISTANCE, at(goal)] == _UNREACHED or goal == board.head:
        return 0
    while board.work[_CAME_FROM, at(goal)] != board.head:
        goal = signed(board.work[_CAME_FROM, at(goal)])
    return goal


@inlined
def _relax_steps(board: Board, cell: int) -> None:
    """Queue each neighbour that a step from `cell` reaches more cheaply than any path so far."""
    work = board.work
    for other in _next_cells(board, cell):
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
def _pop_nearest(board: Board) -> int:
    """Remove and return the queued cell with the least distance, or 0 if the queues are empty."""
    work, least, nearest = board.work, _UNREACHED, -1
    for queue in range(len(_COSTS)):
        front = work[_NOTES, _FRONTS + queue]
        if front < work[_NOTES, _BACKS + queue] and work[_QUEUED + queue, at(front)] < least:
            least, nearest = work[_QUEUED + queue, at(front)], queue
    if nearest < 0:
        return 0
    work[_NOTES, _FRONTS + nearest] += 1
    return signed(work[_QUEUES + nearest, at(work[_NOTES, _FRONTS + nearest] - 1)])


@compilable
def _continue_search(board: Board, goal: int) -> None:
    """Continue Dijkstra's algorithm until it reaches `goal` or runs out of cells.

    No heap is needed. All the steps in one queue cost the same, so each queue stays sorted.
    """
    cell = _pop_nearest(board)
    while cell:
        _relax_steps(board, cell)
        cell = 0 if cell == goal else _pop_nearest(board)


@compilable
def _find_path(board: Board) -> None:
    """Search from the head to the food, and set `_PATH_START` to the path's first cell, or to 0."""
    for place in range(len(board.blocked)):
        board.work[_DISTANCE, place] = _UNREACHED
    for queue in range(len(_COSTS)):
        board.work[_NOTES, _FRONTS + queue] = board.work[_NOTES, _BACKS + queue] = 0
    board.work[_DISTANCE, at(board.head)] = 0
    _relax_steps(board, board.head)
    _continue_search(board, board.food)
    board.work[_NOTES, _PATH_START] = _first_step(board, board.food)


@inlined
def _steps_to_food(board: Board) -> int:
    steps, cell = 0, board.food
    while cell != board.head:
        cell, steps = board.work[_CAME_FROM, at(cell)], steps + 1
    return steps


@inlined
def _move_to_food(board: Board) -> int:
    """Append the path to `_SNAKE`, and return its number of steps.

    `_TAKEN` is set for the walls, and for the cells where the body would lie at the path's end.
    """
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
    """Mark as taken the free cells that can be reached from the food, and return their number.

    Only steps that keep to the streets and the tree count.
    """
    board.stack[0], pending, reached = board.food, 1, 0
    while pending:
        pending -= 1
        cell = board.stack[at(pending)]
        for other in _next_cells(board, cell):
            if not board.work[_TAKEN, at(other)] and _kind_of_step(board, cell, other) != _CLOSED:
                board.work[_TAKEN, at(other)], board.stack[at(pending)] = 1, other
                pending, reached = pending + 1, reached + 1
    return reached


@inlined
def _nearest_untaken(board: Board) -> int:
    """Return the cell not in `_TAKEN` that is cheapest to reach from the head, or 0 if none is."""
    _continue_search(board, 0)  # with a wall as its goal, the search visits every cell in reach
    nearest, least = 0, _UNREACHED
    for cell in range(len(board.blocked)):
        if not board.work[_TAKEN, cell] and 0 < board.work[_DISTANCE, cell] < least:
            nearest, least = cell, board.work[_DISTANCE, cell]
    return nearest


@compilable
def _look_ahead(board: Board) -> None:
    """Find whether following the path to the food would leave any free cell out of reach.

    If so, set `_CUTS_OFF`, and find the *detour*: the cheapest path to one of those cells.
    """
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
def _compute_stages(board: Board, stage: int) -> None:
    """Compute the stages up to `stage`, except those already done for this position."""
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
    along_row, along_column = _next_cells(board, board.head)
    return not board.blocked[cell] and (cell == along_row or cell == along_column)  # noqa: SIM109


@inlined
def keeps_to_tree(board: Board, turn: int) -> bool:
    if not obeys_streets(board, turn):
        return False
    _compute_stages(board, _HAS_TREE)
    return _kind_of_step(board, board.head, board.head + step(board, turn)) != _CLOSED


@inlined
def starts_path(board: Board, turn: int) -> bool:
    """Return whether the move starts the cheapest path to the food that keeps to the tree."""
    _compute_stages(board, _HAS_PATH)
    return bool(board.work[_NOTES, _PATH_START] == board.head + step(board, turn))


@inlined
def path_cuts_off(board: Board, unused: int) -> bool:
    """Return whether following the path to the food would leave some free cell out of reach."""
    _compute_stages(board, _HAS_LOOKED_AHEAD)
    return bool(board.work[_NOTES, _CUTS_OFF])


@inlined
def starts_detour(board: Board, turn: int) -> bool:
    """Return whether the move starts the cheapest path to a cell that would be cut off."""
    _compute_stages(board, _HAS_LOOKED_AHEAD)
    return bool(board.work[_NOTES, _DETOUR_START] == board.head + step(board, turn))


@inlined
def path_is_late(board: Board, eighths: int) -> bool:
    """Return whether the hunger would reach `eighths` / 8 of `starvation` by the path's end."""
    _compute_stages(board, _HAS_PATH)
    if not board.work[_NOTES, _PATH_START]:
        return False
    return 8 * (board.hunger + _steps_to_food(board)) >= eighths * board.grid.starvation


@inlined
def starts_chase(board: Board, turn: int) -> bool:
    """Return whether the food is shut in, and the move starts the cheapest path to the tail.

    The food's pocket opens where the tail leaves it, so that is the place to wait.
    """
    _compute_stages(board, _HAS_PATH)
    if board.work[_NOTES, _PATH_START]:
        return False
    # The search for the food has failed, and so has visited every cell in reach.
    return _first_step(board, board.tail) == board.head + step(board, turn)


def paths_found(work: NDArray[np.int32], head: int, tail: int, food: int) -> dict[str, list[int]]:
    """Return the cells of the `path` to the food, the `detour` and the `chase`, for drawing.

    A path is left out if there is none, or if no sensor has searched for it in this position.
    """

    def cells_to(goal: int) -> list[int]:
        cells = [goal]
        while (before := int(work[_CAME_FROM, cells[-1]])) != head:
            cells.append(before)
        return cells[::-1]

    notes, goals = work[_NOTES], {}
    if notes[_STAGE] >= _HAS_PATH and notes[_PATH_START]:
        goals["path"] = food
    elif notes[_STAGE] >= _HAS_PATH and 0 < work[_DISTANCE, tail] < _UNREACHED:
        goals["chase"] = tail
    if notes[_STAGE] >= _HAS_LOOKED_AHEAD and notes[_DETOUR_START]:
        goals["detour"] = int(notes[_DETOUR_END])
    return {name: cells_to(goal) for name, goal in goals.items()}
