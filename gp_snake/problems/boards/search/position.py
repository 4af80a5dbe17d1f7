"""A position for the kernels: each line of the board is a bit mask for each side.

A *window* is k cells of a line that a side could still fill and win with. A line's *pattern* is the
best that any of its windows holds. Patterns have their gomoku names: a four lacks one stone, a
three lacks two, and a two lacks three. A pattern is *open* if its stones lie within k - 1 cells
that have a free cell at both ends, so that no single move stops them.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy import uint64 as at

from gp_snake.base.jit import inlined, kernel, lowest_bit, rarely, signed
from gp_snake.problems.boards.rows import EMPTY, MAX_SIZE, RowGame, RowRules

MAX_CELLS = MAX_SIZE**2
MAX_LINES = 6 * MAX_SIZE
PATTERNS = ("open-four", "four", "open-three", "three", "open-two", "two")
OPEN_FOUR, FOUR, OPEN_THREE, THREE, OPEN_TWO, TWO, NOTHING = range(7)

Record: TypeAlias = Any  # one element of a structured array, which a kernel takes as a pointer

# The part of a position that moves change. GEOMETRY is the part that the rules fix.
STONES = np.dtype(
    [
        ("turn", np.int64),
        ("free", np.int64),  # the number of free cells
        ("lines", np.int64, (MAX_LINES, 2)),
        ("patterns", np.int8, (MAX_LINES, 2)),
        # By cell, the patterns of its four lines before its stone was placed, for `take_back`.
        ("replaced", np.int8, (MAX_CELLS, 4, 2)),
        ("counts", np.int32, (2, 8)),  # the number of lines, by side and pattern
        ("played", np.int64, MAX_SIZE + 4),  # for each row from -2, a mask of both sides' stones
    ],
    align=True,
)
GEOMETRY = np.dtype(
    [
        *[(name, np.int64) for name in ("size", "k", "exact", "line_count")],
        *[(name, np.int64) for name in ("second_shift", "third_shift")],  # see `has_row`
        ("line_of", np.uint8, (MAX_CELLS, 4)),  # by cell and direction; rows come first
        ("bit_of", np.uint8, (MAX_CELLS, 4)),
        ("cell_at", np.int16, (MAX_LINES, 32)),  # by line and bit
        ("span", np.int64, MAX_LINES),  # the bits that are on the board
    ],
    align=True,
)


@functools.lru_cache(maxsize=16)
def geometry(rules: RowRules) -> Record:
    shape, n = np.zeros(1, GEOMETRY)[0], rules.size
    shape["size"], shape["k"], shape["exact"] = n, rules.k, rules.exact
    shape["line_count"] = 6 * n - 2
    shape["second_shift"], shape["third_shift"] = min(2, rules.k - 2), max(0, rules.k - 4)
    for cell in range(n * n):
        y, x = divmod(cell, n)
        lines = [(y, x), (n + x, y), (3 * n - 1 + x - y, x), (4 * n - 1 + x + y, x)]
        for direction, (line, bit) in enumerate(lines):
            shape["line_of"][cell, direction], shape["bit_of"][cell, direction] = line, bit
            shape["cell_at"][line, bit] = cell
            shape["span"][line] |= 1 << bit
    return shape


@inlined
def has_row(shape: Record, own: int) -> bool:
    """Return whether `own`, the mask of one side's stones on a line, holds a winning row."""
    starts = own & own >> 1  # where two in a row start; each step below can double the length
    starts &= starts >> (shape.second_shift & 63)
    starts &= starts >> (shape.third_shift & 63)
    if rarely(starts != 0) and shape.exact:
        starts &= ~(own << 1) & ~(own >> shape.k)
    return bool(starts)


@inlined
def windows(shape: Record, stones: Record, line: int, side: int, k: int) -> tuple[int, ...]:
    """Return, for each pattern, a mask of the starts of windows with that pattern or better."""
    own = stones.lines[at(line), at(side)]
    room = shape.span[at(line)] & ~stones.lines[at(line), at(1 - side)]
    # Over a window's first k - 1 cells, `full` has no stone missing and `lackN` has at most N.
    usable, full, lack1, lack2 = room, own, -1, -1
    lack3 = -1
    for shift in range(1, k - 1):
        cell = own >> shift
        usable &= room >> shift
        lack3, lack2, lack1 = lack3 & cell | lack2, lack2 & cell | lack1, lack1 & cell | full
        full &= cell
    last = own >> k - 1
    usable &= room >> k - 1
    if shape.exact:
        usable &= ~(own << 1) & ~(own >> k)
    is_open = usable & usable >> 1 & ~own & ~(own >> k)
    return (
        is_open & full >> 1,
        usable & (lack1 & last | full),
        is_open & lack1 >> 1,
        usable & (lack2 & last | lack1),
        is_open & lack2 >> 1,
        usable & (lack3 & last | lack2),
    )


@inlined
def _set_pattern(stones: Record, line: int, side: int, pattern: int) -> None:
    stones.counts[at(side), at(stones.patterns[at(line), at(side)])] -= 1
    stones.counts[at(side), at(pattern)] += 1
    stones.patterns[at(line), at(side)] = pattern


@inlined
def _classify(shape: Record, stones: Record, line: int, side: int, k: int) -> None:
    found, pattern = windows(shape, stones, line, side, k), NOTHING
    for better in (TWO, OPEN_TWO, THREE, OPEN_THREE, FOUR, OPEN_FOUR):
        pattern = better if found[better] else pattern
    _set_pattern(stones, line, side, pattern)


@inlined
def flip(shape: Record, stones: Record, cell: int, side: int) -> bool:
    """Add or remove a stone without updating the patterns. Return whether `side` then has a row."""
    wins = False
    for direction in range(4):
        line = at(shape.line_of[at(cell), direction])
        stones.lines[line, at(side)] ^= 1 << (signed(shape.bit_of[at(cell), direction]) & 63)
        wins |= has_row(shape, stones.lines[line, at(side)])
    return wins


@inlined
def _pass_turn(shape: Record, stones: Record, cell: int, freed: int) -> None:
    stones.played[at(shape.line_of[at(cell), 0] + 2)] ^= 1 << signed(shape.bit_of[at(cell), 0])
    stones.free += freed
    stones.turn = 1 - stones.turn


@kernel(allocates=False)
def put(shape: Record, stones: Record, cell: int, side: int) -> bool:
    """Make a move and update the patterns. Return whether the move wins."""
    wins = flip(shape, stones, cell, side)
    _pass_turn(shape, stones, cell, -1)
    for direction in range(4):
        line = signed(shape.line_of[at(cell), direction])
        for each in range(2):
            stones.replaced[at(cell), direction, each] = stones.patterns[at(line), each]
            if shape.k == 5:  # passing k as a constant lets the compiler unroll the loop
                _classify(shape, stones, line, each, 5)
            else:
                _classify(shape, stones, line, each, shape.k)
    return wins


@kernel(allocates=False)
def take_back(shape: Record, stones: Record, cell: int) -> None:
    """Undo the latest move."""
    _pass_turn(shape, stones, cell, 1)
    flip(shape, stones, cell, stones.turn)
    for direction in range(4):
        line = signed(shape.line_of[at(cell), direction])
        for each in range(2):
            _set_pattern(stones, line, each, stones.replaced[at(cell), direction, each])


@kernel(allocates=False)
def clear(shape: Record, stones: Record) -> None:
    stones.turn, stones.free = 0, shape.size**2
    for row in range(shape.size + 4):
        stones.played[row] = 0
    for side in range(2):
        for pattern in range(NOTHING + 1):
            stones.counts[side, pattern] = shape.line_count * (pattern == NOTHING)
        for line in range(shape.line_count):
            stones.lines[line, side], stones.patterns[line, side] = 0, NOTHING
    for line in range(2 * shape.line_count):
        _classify(shape, stones, line // 2, line % 2, shape.k)


def position_from_game(game: RowGame) -> Record:
    shape, stones = geometry(game.rules), np.zeros(1, STONES)[0]
    clear(shape, stones)
    for cell, owner in enumerate(game.owners):
        if owner != EMPTY:
            put(shape, stones, cell, owner)
    stones["turn"] = game.turn
    return stones


@inlined
def has_four(stones: Record, side: int) -> bool:
    return bool(stones.counts[at(side), OPEN_FOUR] + stones.counts[at(side), FOUR] > 0)


@inlined
def add_cells(shape: Record, line: int, mask: int, moves: Any, count: int) -> int:
    """Write the cells of a mask from `moves[count]` on, and return the new count."""
    while mask:
        moves[at(count)] = shape.cell_at[at(line), at(lowest_bit(mask))]
        count, mask = count + 1, mask & mask - 1
    return count


@inlined
def nearby_moves(shape: Record, stones: Record, reach: int, moves: Any) -> int:
    """Write the free cells within `reach` (1 or 2) of a stone into `moves`; return their number.

    On an empty board the only move is the centre.
    """
    count, played = 0, stones.played
    for row in range(shape.size):
        near = 0
        for other in range(row + 2 - reach, row + 3 + reach):
            near |= played[at(other)]
        for _ in range(reach):
            near |= near << 1 | near >> 1
        count = add_cells(shape, row, near & shape.span[row] & ~played[row + 2], moves, count)
    if not count:
        moves[0], count = shape.size // 2 * (shape.size + 1), 1
    return count


@kernel(allocates=False)
def pattern_cells(
    shape: Record, stones: Record, side: int, pattern: int, skip: int, moves: Any, count: int
) -> int:
    """Append to `moves` the free cells of the windows with `pattern`, and return the new count.

    `skip` cells at each end of a window are left out.
    """
    for line in range(shape.line_count):
        if stones.patterns[line, at(side)] <= pattern:
            starts, covered = windows(shape, stones, line, side, shape.k)[pattern], 0
            # The window of an open pattern is k + 1 cells long.
            for shift in range(skip, shape.k + 1 - pattern % 2 - skip):
                covered |= starts << shift
            count = add_cells(shape, line, covered & ~stones.lines[line, at(side)], moves, count)
    return count


@inlined
def forced_move(shape: Record, stones: Record, scratch: Any) -> int:
    """Return a cell that wins at once, else a cell where the opponent would win, else -1."""
    for side in (stones.turn, 1 - stones.turn):
        if has_four(stones, side):
            pattern_cells(shape, stones, side, FOUR, 0, scratch, 0)
            return signed(scratch[0])
    return -1


@kernel(allocates=False)
def _forced_move(shape: Record, stones: Record, scratch: Any) -> int:
    return forced_move(shape, stones, scratch)


def forced_cell(game: RowGame) -> int | None:
    cell = _forced_move(
        geometry(game.rules), position_from_game(game), np.empty(4 * MAX_CELLS, np.int64)
    )
    return None if cell < 0 else cell
