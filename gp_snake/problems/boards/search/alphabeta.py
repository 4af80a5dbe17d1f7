"""Negamax with alpha-beta pruning. The stack is an array, so a search can pause and resume.

A side that can win at once does so, and a side that must block does so. Otherwise the search tries
the free cells within two of a stone. The latest best move at the same ply (the killer move) comes
first, and the others follow in order of their value one move deep.
"""

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.base.jit import inlined, kernel
from gp_snake.gp.sexpr import MAX_NODES
from gp_snake.problems.boards.search import position
from gp_snake.problems.boards.search.evaluation import LIMIT, Code, program_value, published_value
from gp_snake.problems.boards.search.position import MAX_CELLS, Record, put, take_back

MAX_DEPTH = 40
WIN = 2 * LIMIT  # the ply is subtracted, so that quick wins and slow losses are preferred

FRAME = np.dtype(
    [
        *[(name, np.float64) for name in ("alpha", "beta", "value")],
        *[(name, np.int64) for name in ("count", "tried", "best")],
        ("moves", np.int64, 4 * MAX_CELLS),  # a winning cell is listed once for each line
        ("scores", np.float64, MAX_CELLS),
    ]
)
SEARCH = np.dtype(
    [
        *[(name, np.int64) for name in ("depth", "ply", "searcher")],
        ("stack", np.float64, MAX_NODES),  # for evaluating programs
    ]
)
Frames = NDArray[np.void]


@kernel(allocates=False)
def _evaluate(stones: Record, search: Record, program: Code) -> float:
    """Return the position's value for the side to move.

    An empty `program` means the fixed pattern scores, which give extra weight to the opponent of
    the side that began the search.
    """
    if len(program):
        return program_value(stones, program, search.stack)
    value = published_value(stones, search.searcher)
    return value if stones.turn == search.searcher else -value


@inlined
def _order_moves(
    shape: Record, stones: Record, search: Record, frame: Record, program: Code
) -> None:
    """Insertion-sort the frame's moves, best first. Ties go to the move nearer the centre."""
    side, centre = stones.turn, shape.size // 2
    for index in range(frame.count):
        cell = frame.moves[index]
        put(shape, stones, cell, side)
        distance = (cell % shape.size - centre) ** 2 + (cell // shape.size - centre) ** 2
        score = -_evaluate(stones, search, program) - 1e-6 * distance
        take_back(shape, stones, cell)
        while index and frame.scores[index - 1] < score:
            frame.moves[index], frame.scores[index] = (
                frame.moves[index - 1],
                frame.scores[index - 1],
            )
            index -= 1
        frame.moves[index], frame.scores[index] = cell, score


@kernel(allocates=False)
def _enter_node(
    shape: Record, stones: Record, search: Record, frame: Record, program: Code
) -> None:
    frame.tried, frame.value = 0, -np.inf
    forced = position.forced_move(shape, stones, frame.moves)
    frame.count = 1 if forced >= 0 else position.nearby_moves(shape, stones, 2, frame.moves)
    if search.ply == 0 or search.ply + 1 < search.depth:
        _order_moves(shape, stones, search, frame, program)
    for index in range(frame.count):
        if frame.moves[index] == frame.best:
            for later in range(index, 0, -1):
                frame.moves[later] = frame.moves[later - 1]
            frame.moves[0] = frame.best
            break


@inlined
def _record_value(frame: Record, value: float) -> None:
    """Record the value of the move that was being tried, and go on to the next move."""
    frame.scores[at(frame.tried)] = value
    if value > frame.value:
        frame.value, frame.best = value, frame.moves[at(frame.tried)]
        frame.alpha = max(frame.alpha, value)
    frame.tried += 1


@kernel(allocates=False)
def begin(
    shape: Record, stones: Record, search: Record, frames: Frames, program: Code, depth: int
) -> None:
    """Set up a search to `depth`. If `frames[0].best` is a move, that move is tried first."""
    search.depth, search.ply, search.searcher = depth, 0, stones.turn
    frames[0].alpha, frames[0].beta = -np.inf, np.inf
    for ply in range(1, depth):
        frames[ply].best = -1
    _enter_node(shape, stones, search, frames[0], program)


@kernel(allocates=False)
def advance(
    shape: Record, stones: Record, search: Record, frames: Frames, program: Code, steps: int
) -> bool:
    """Search about `steps` more positions. Return True once `frames[0]` holds the result."""
    while steps > 0:
        steps -= 1
        frame = frames[at(search.ply)]
        if frame.tried == frame.count or frame.alpha >= frame.beta:
            if search.ply == 0:
                return True
            search.ply -= 1
            parent = frames[at(search.ply)]
            take_back(shape, stones, parent.moves[at(parent.tried)])
            _record_value(parent, -frame.value)
            continue
        cell, side = frame.moves[at(frame.tried)], stones.turn
        if put(shape, stones, cell, side):
            value = WIN - search.ply
        elif not stones.free:
            value = 0.0
        elif search.ply + 1 == search.depth:
            value = -_evaluate(stones, search, program)
        else:
            search.ply += 1
            child = frames[at(search.ply)]
            child.alpha, child.beta = -frame.beta, -frame.alpha
            _enter_node(shape, stones, search, child, program)
            steps -= child.count
            continue
        take_back(shape, stones, cell)
        _record_value(frame, value)
    return False


def workspace(depth: int) -> tuple[Record, Frames]:
    frames = np.empty(depth, FRAME)
    frames["best"] = -1
    return np.empty(1, SEARCH)[0], frames
