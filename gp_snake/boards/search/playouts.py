"""The moves that Monte Carlo search tries, and how it plays a game out: by chance or tactics."""

from typing import Any

import numpy as np
from numpy import uint64 as at

from gp_snake.boards.search import position
from gp_snake.boards.search.position import OPEN_THREE, THREE, Record, pattern_cells, put
from gp_snake.gp.streams import compiled_draw
from gp_snake.jit import inlined, kernel, signed

DRAW = 2  # in place of a winning side


@inlined
def below(chance: Record, limit: int) -> int:
    """A random number from 0. `chance` has the stream's `key` and counts its `draws`."""
    chance.draws += 1
    return signed(compiled_draw(chance.key, chance.draws) >> np.uint64(32)) * limit >> 32


@inlined
def free_cells(shape: Record, stones: Record, moves: Any) -> int:
    count = 0
    for row in range(shape.size):
        free = shape.span[row] & ~(stones.lines[row, 0] | stones.lines[row, 1])
        count = position.add_cells(shape, row, free, moves, count)
    return count


@inlined
def random_playout(shape: Record, stones: Record, chance: Record, side: int, moves: Any) -> int:
    """The winner when `side` is to move and all moves are uniformly random."""
    for left in range(free_cells(shape, stones, moves), 0, -1):
        place = at(below(chance, left))
        cell, moves[place] = moves[place], moves[at(left - 1)]
        if position.flip(shape, stones, cell, side):
            return side
        side = 1 - side
    return DRAW


@kernel(allocates=False)
def sensible_moves(shape: Record, stones: Record, reach: int, moves: Any) -> int:
    """Win; else block; else make an open four; else answer an open three; else stay near a stone.

    Answering is blocking it or making a four. A cell may be listed once for each of its lines.
    """
    mover, other = stones.turn, 1 - stones.turn
    if position.forced_move(shape, stones, moves) >= 0:
        return 1
    if stones.counts[at(mover), OPEN_THREE]:
        return pattern_cells(shape, stones, mover, OPEN_THREE, 1, moves, 0)
    if stones.counts[at(other), OPEN_THREE]:
        count = pattern_cells(shape, stones, other, OPEN_THREE, 0, moves, 0)
        return pattern_cells(shape, stones, mover, THREE, 0, moves, count)
    return position.nearby_moves(shape, stones, reach, moves)


@inlined
def tactical_playout(shape: Record, stones: Record, chance: Record, moves: Any) -> int:
    """The winner when each move is drawn from the sensible ones."""
    while stones.free:
        side = stones.turn
        if position.has_four(stones, side):
            return signed(side)
        count = sensible_moves(shape, stones, 1, moves)
        put(shape, stones, moves[at(below(chance, count))], side)
    return DRAW
