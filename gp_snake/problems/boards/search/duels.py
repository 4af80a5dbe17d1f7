"""Whole games between two evaluation functions, in one kernel. Evolution spends its time here."""

from collections.abc import Sequence
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.jit import kernel
from gp_snake.problems.boards.rows import RowRules
from gp_snake.problems.boards.search import alphabeta, position
from gp_snake.problems.boards.search.alphabeta import Frames
from gp_snake.problems.boards.search.evaluation import Code
from gp_snake.problems.boards.search.position import Record, put

RESULT = np.dtype([("points", np.float64), ("moves", np.int64)])
# Moves per kernel call, by depth (1 at other depths). Python checks for cancellation between calls.
_MOVES_PER_CALL = {1: 1_000, 2: 100}


class Duels(NamedTuple):
    """A batch of games. Each entry of `starts` is an opening and the side that `program` takes."""

    program: Code
    opponent: Code
    rules: RowRules
    depth: int
    starts: Sequence[tuple[Sequence[int], int]]


@kernel(allocates=False)
def _play_moves(
    shape: Record,
    stones: Record,
    search: Record,
    frames: Frames,
    program: Code,
    opponent: Code,
    side: int,
    moves: int,
) -> float:
    """Play up to `moves` moves. Return the program's points, or -1 if the game is not over."""
    for _ in range(moves):
        mover = stones.turn
        code = program if mover == side else opponent
        frames[0].best = -1
        alphabeta.begin(shape, stones, search, frames, code, len(frames))
        alphabeta.advance(shape, stones, search, frames, code, 1 << 62)
        if put(shape, stones, frames[0].best, mover):
            return 1.0 if mover == side else 0.0
        if not stones.free:
            return 0.5
    return -1.0


def play(duels: Duels, abandoned: Event | None = None) -> NDArray[np.void]:
    shape, stones = position.geometry(duels.rules), np.zeros(1, position.STONES)[0]
    search, frames = alphabeta.workspace(duels.depth)
    results, moves_per_call = (
        np.zeros(len(duels.starts), RESULT),
        _MOVES_PER_CALL.get(duels.depth, 1),
    )
    for index, (opening, side) in enumerate(duels.starts):
        position.clear(shape, stones)
        for ply, cell in enumerate(opening):
            put(shape, stones, cell, ply % 2)
        points = -1.0
        while points < 0 and not (abandoned and abandoned.is_set()):
            points = _play_moves(
                shape, stones, search, frames, duels.program, duels.opponent, side, moves_per_call
            )
        results[index] = points, duels.rules.size**2 - stones["free"]
    return results
