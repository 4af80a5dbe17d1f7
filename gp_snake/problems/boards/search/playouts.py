"""Move lists for Monte Carlo tree search, and its random and tactical playouts."""

from typing import Any

import numpy as np
from numpy import uint64 as at

from gp_snake.base.jit import inlined, kernel, signed
from gp_snake.gp.streams import compiled_draw
from gp_snake.problems.boards.search import position
from gp_snake.problems.boards.search.position import OPEN_THREE, THREE, Record, pattern_cells, put

DRAW = 2  # in place of a winning side


@inlined
def random_below(chance: Record, limit: int) -> int:
    """Return a random integer from 0 to `limit` - 1.

    `chance` holds the random stream's `key` and counts its `draws`.
    """
    chance.draws += 1
    return signed(compiled_draw(chance.key, chance.draws) >> np.uint64(32)) * limit >> 32


@inlined
def free_cells(shape: Record, stones: Record, moves: Any) -> int:
    """Write the free cells into `moves`, and return their number."""
    count = 0
    for row in range(shape.size):
        free = shape.span[row] & ~(stones.lines[row, 0] | stones.lines[row, 1])
        count = position.add_cells(shape, row, free, moves, count)
    return count


@inlined
def random_playout(shape: Record, stones: Record, chance: Record, side: int, moves: Any) -> int:
    """Play uniformly random moves, starting with `side`, and return the winner or DRAW."""
    for left in range(free_cells(shape, stones, moves), 0, -1):
        place = at(random_below(chance, left))
        cell, moves[place] = moves[place], moves[at(left - 1)]
        if position.flip(shape, stones, cell, side):
            return side
        side = 1 - side
    return DRAW


@kernel(allocates=False)
def sensible_moves(shape: Record, stones: Record, reach: int, moves: Any) -> int:
    """Write the tactically sensible moves into `moves`, and return their number.

    The first rule that applies gives the moves: win; block a win; make an open four; answer an open
    three, by blocking it or making a four; play within `reach` of a stone. A cell may be listed
    once for each of its lines.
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
    """Play moves drawn at random from `sensible_moves`, and return the winner or DRAW."""
    while stones.free:
        side = stones.turn
        if position.has_four(stones, side):
            return signed(side)
        count = sensible_moves(shape, stones, 1, moves)
        put(shape, stones, moves[at(random_below(chance, count))], side)
    return DRAW
