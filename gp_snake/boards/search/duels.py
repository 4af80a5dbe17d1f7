"""Whole games of a program against another evaluation, in one kernel: evolution's workload."""

from collections.abc import Sequence
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.boards.rows import RowRules
from gp_snake.boards.search import alphabeta, position
from gp_snake.boards.search.alphabeta import Frames
from gp_snake.boards.search.evaluation import Code
from gp_snake.boards.search.position import Record, put
from gp_snake.jit import kernel

RESULT = np.dtype([("points", np.float64), ("moves", np.int64)])
_MOVES_AT_ONCE = {1: 1_000, 2: 100}  # by depth, else 1: Python looks up in between


class Duels(NamedTuple):
    """The program plays each opening as the side given with it."""

    program: Code
    opponent: Code
    rules: RowRules
    depth: int
    starts: Sequence[tuple[Sequence[int], int]]


@kernel(allocates=False)
def _play_on(
    shape: Record,
    stones: Record,
    search: Record,
    frames: Frames,
    program: Code,
    opponent: Code,
    side: int,
    moves: int,
) -> float:
    """The program's points, or -1 if the game is not over after so many moves."""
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
    results, at_once = np.zeros(len(duels.starts), RESULT), _MOVES_AT_ONCE.get(duels.depth, 1)
    for index, (opening, side) in enumerate(duels.starts):
        position.clear(shape, stones)
        for ply, cell in enumerate(opening):
            put(shape, stones, cell, ply % 2)
        points = -1.0
        while points < 0 and not (abandoned and abandoned.is_set()):
            points = _play_on(
                shape, stones, search, frames, duels.program, duels.opponent, side, at_once
            )
        results[index] = points, duels.rules.size**2 - stones["free"]
    return results
