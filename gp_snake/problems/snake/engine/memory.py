"""The memory in which the engine plays, and the rare events of a game: its start, food and end.

Several games are in play at once, each in a *lane*. A lane is a `LANE` record and its own copy of
the board's cells, laid out as in `Grid`. The copies lie end to end in the `Arena`, and a lane's
`origin` is the index of its first cell. A lane's target, tail, food and links all include the
origin, so subtract it before indexing a `Grid`.

All lanes share a *clock*, which advances by one for each move. So starvation is a deadline, and no
hunger has to be counted.

A snake is a linked list in `Arena.links`, from the tail to the head. Between a lane's turns,
`Arena.blocked` is 1 for the walls and for all of the snake but its tail, and the lane's *pose*
already holds the move that it will make next. When a game ends, its snake is cleared from
`blocked`, so the lane is ready for the next game.

The *memo* is a cache that gives a move in one load from memory. For a machine's state, a heading
and a situation (see `percepts`), it holds the number to add to the pose, or 0 if that is not yet
known. Each machine in play has a *slot* of the memo, which all its games share.

Arrays are indexed through `at`, since numba checks every signed index for being negative.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.base.jit import inlined, signed
from gp_snake.gp.streams import compiled_draw
from gp_snake.problems.snake.engine.machine import HEADER
from gp_snake.problems.snake.game import START_DRAW
from gp_snake.problems.snake.rules import ENDINGS
from gp_snake.problems.snake.sensors import NUMBERS
from gp_snake.problems.snake.sensors.board import Grid

WALL, BODY, STARVED, WON = map(ENDINGS.index, ["wall", "body", "starved", "won"])

# A slot of the memo has this many cells for each word of its machine. A state has a word for each
# of at least 60 percepts, so it gets a cell for each of the 2,000 situations. The number is a
# multiple of 4, which leaves the two lowest bits of a row free for the heading.
MEMO_PER_WORD = 36

# A pose is `row << ROW_SHIFT | target`, so that one addition updates the state, the heading and the
# position. The target is the cell that the head enters next. The row is
#     slot + offset * row_scale + heading
# where `offset` is the state's offset in its machine. So with a memo, the row is the index at which
# the state's part of the memo starts, plus the heading.
ROW_SHIFT = 32
TARGET = (1 << ROW_SHIFT) - 1  # the mask that takes the target from a pose

LANE = np.dtype(
    [
        ("pose", np.int64),
        ("tail", np.int64),  # the tail's cell, which is 0 in `blocked`
        ("food", np.int64),
        ("unmet", np.int64),  # after a miss in the memo, 1 + the situation; otherwise 0
        ("slot", np.int64),  # the index at which the machine's slot starts in the memo
        ("machine", np.int64),  # the index at which the machine starts in `Arena.words`
        ("origin", np.int64),  # the index of the lane's first cell
        ("length", np.int64),  # the snake's length, or 0 once the game is over
        ("started", np.int64),  # the clock at the game's first turn
        ("deadline", np.int64),  # the clock at which the snake starves
        ("game", np.int64),  # the game's index in `Arena.results`
        ("key", np.uint64),  # the random stream that places the game's food
        ("draws", np.int64),  # the number of draws taken from that stream
    ]
)
# A game's completed moves, the snake's final length, and an index into `ENDINGS`.
RESULT = np.dtype([("time", np.int64), ("length", np.int32), ("ending", np.int32)])
# What the move loop records about a game, if a measure needs it.
WATCH = np.dtype(
    [
        ("turns", np.int64),  # the number of completed moves that turned
        ("edge", np.int64),  # the number that ended in the board's outermost cells
        ("heading", np.int64),  # the heading after the latest move; UNSTARTED before the game
        ("path", np.int64),  # the index in `Arena.trail` for the head's next cell
        ("foods", np.int64),  # the index in `Arena.trail` for the game's first food
    ]
)
UNSTARTED = -1
COUNTED_RESULT = np.dtype([*RESULT.descr, ("turns", np.int64), ("edge", np.int64)])
# The clock, the number of active lanes, the index of the next game to start, and the memo slot of
# the machine whose games are being started.
STATUS = np.dtype([(name, np.int64) for name in ("clock", "active", "next_game", "slot")])
# A SENSING record holds what the asked sensors need. They are compiled separately from the move
# loop, so they reach its arrays by address.
GRID_ARRAYS = ("steps", "columns", "rows", "cycle", "blocks")
ARENA_ARRAYS = ("blocked", "links", "entered", "marks", "stack", "work")
GRID_NUMBERS = ("width", "height", "stride", "starvation", "free_cells")
SENSING = np.dtype(
    [
        ("addresses", np.int64, (NUMBERS,)),  # each sensor's machine code, by number
        ("arguments", np.int64, (NUMBERS,)),  # each sensor's `Sensor.argument`
        *[(name, np.int64) for name in (*GRID_ARRAYS, *ARENA_ARRAYS)],  # the arrays' addresses
        *[(name, np.int64) for name in GRID_NUMBERS],
        ("cells", np.int64),  # the number of cells in one lane
        ("asking", np.int64),  # while a sensor runs, `clock * NUMBERS` plus its number; else 0
        # The number of the first sensor that raised an exception, or 0 if none has; the index of
        # that game; and the moves that it had completed.
        *[(name, np.int64) for name in ("failed_sensor", "failed_game", "failed_time")],
    ]
)
FAILED = 2  # the answer of a user's sensor that raised an exception
Record: TypeAlias = Any  # one element of an array with one of the dtypes above


class Setup(NamedTuple):
    """The rules, in the form that the kernels read. Nothing here changes during play."""

    grid: Grid
    quirks: bool
    food_margin: int
    start_length: int
    starts: NDArray[np.int64]  # each row is a head's cell and a heading; a game draws one row
    walls: NDArray[np.uint8]  # for each cell of one lane, 1 if it is a wall
    offset_terms: NDArray[np.void]  # see `percepts.offset_terms`
    percepts: NDArray[np.uint8]  # for each situation, its percept


class Arena(NamedTuple):
    """A batch of games to play, and all that changes while they are played."""

    words: NDArray[np.uint32]  # the machines, end to end
    bounds: NDArray[np.int64]  # where each machine starts, and where the last ends
    key: np.uint64  # the random stream that the games are drawn from
    numbers: NDArray[np.int64]  # the number, in that stream, of each game that a machine plays
    games: int  # the number of games that each machine plays
    results: NDArray[np.void]  # a RESULT for each game, at `machine * games + game`
    status: NDArray[np.void]  # one STATUS
    lanes: NDArray[np.void]  # a LANE for each lane, with the active lanes first
    blocked: NDArray[np.uint8]  # for each cell of each lane, 1 for wall or snake
    links: NDArray[np.uint32]  # for each cell of a snake, the next towards the head
    memo: NDArray[np.int64]  # at a row plus a situation, the change of pose; 0 if not yet known
    # Divided into slots like the memo. A slot's first item counts the filled cells of the memo's
    # slot, and the next items are their indices. Most cells stay 0, so clearing only the filled
    # ones is much quicker than clearing the whole slot.
    filled: NDArray[np.uint32]
    slot_size: int  # 0 if the move loop uses no memo
    row_scale: int  # the factor from a state's offset to its row; see ROW_SHIFT
    sensing: NDArray[np.void]  # one SENSING if sensors are asked; otherwise empty
    work: NDArray[np.int32]  # `Board.work`, which all the lanes share
    # For each cell, the clock at which the head last entered it. Empty unless a user's sensor is
    # asked.
    entered: NDArray[np.int64]
    watches: NDArray[np.void]  # a WATCH for each game; empty unless the move loop watches
    trail: NDArray[np.int32]  # each game's path and foods, as cells; empty unless recorded


@inlined
def _place_food(setup: Setup, arena: Arena, lane: Record) -> None:
    """Draw cells until one is not blocked, and put the food there, as `Game` does."""
    grid, margin = setup.grid, setup.food_margin
    while True:
        bits = compiled_draw(lane.key, lane.draws)
        lane.draws += 1
        x = margin + (np.int64(bits & at(0xFFFFFFFF)) * (grid.width - margin) >> 32)
        y = margin + (np.int64(bits >> at(32)) * (grid.height - margin) >> 32)
        lane.food = lane.origin + (y + 1) * grid.stride + x + 1
        if not arena.blocked[at(lane.food)]:
            return


@inlined
def _take_free_slot(arena: Arena) -> int:
    """Clear the first memo slot that no game is using, and return the index at which it starts."""
    slot = index = 0
    while index < arena.status[0].active:
        lane = arena.lanes[at(index)]
        taken = lane.length and lane.slot == slot
        slot, index = (slot + arena.slot_size, 0) if taken else (slot, index + 1)
    for place in range(slot + 1, slot + 1 + arena.filled[at(slot)]):
        arena.memo[arena.filled[at(place)]] = 0
    arena.filled[at(slot)] = 0
    return slot


@inlined
def _start_game(setup: Setup, arena: Arena, lane: Record, clock: int) -> None:
    """Start the next game in this lane.

    The snake is laid out one step short of its start: the head's cell is the pose's target, and the
    tail is a placeholder at `origin` that links to the real tail. The lane's first turn then slides
    the snake into place, like any other move, and chooses the first real move.
    """
    status = arena.status[0]
    lane.game = status.next_game
    status.next_game += 1
    machine, game = lane.game // arena.games, lane.game % arena.games
    lane.machine = arena.bounds[at(machine)]
    if game == 0 and arena.slot_size:
        status.slot = _take_free_slot(arena)
    lane.slot = status.slot
    lane.key, lane.draws = compiled_draw(arena.key, arena.numbers[at(game)]), 0
    lane.started, lane.deadline = clock + 1, clock + 1 + setup.grid.starvation
    lane.length, choice = setup.start_length, 0
    if len(setup.starts) > 1:
        choice = signed(compiled_draw(lane.key, START_DRAW) >> at(32)) * len(setup.starts) >> 32
    first, heading = setup.starts[at(choice), 0], setup.starts[at(choice), 1]
    head = lane.tail = lane.origin
    for behind in range(setup.start_length - 1, -1, -1):
        cell = first - behind * setup.grid.steps[at(heading)]
        arena.links[at(head)] = lane.origin + cell
        head = lane.origin + cell
        arena.blocked[at(head)] = 1
    _place_food(setup, arena, lane)
    arena.blocked[at(head)] = 0
    lane.pose = (lane.slot + HEADER * arena.row_scale + heading) << ROW_SHIFT | head


@inlined
def _end_game(arena: Arena, lane: Record, ending: int, time: int) -> None:
    """Record the result and clear the lane's cells."""
    result = arena.results[at(lane.game)]
    result.length, result.time, result.ending = lane.length, time, ending
    cell = lane.tail
    for _ in range(lane.length):
        arena.blocked[at(cell)] = 0
        cell = arena.links[at(cell)]
    lane.length = 0


@inlined
def eat_or_crash(setup: Setup, arena: Arena, lane: Record, clock: int) -> bool:
    """Make a move whose target is the food or a blocked cell. Return whether the game goes on."""
    target = lane.pose & TARGET
    arena.blocked[at(lane.tail)] = 1  # the tail does not move when the snake eats or crashes
    if arena.blocked[at(target)]:
        ending = WALL if setup.walls[at(target - lane.origin)] else BODY
        _end_game(arena, lane, ending, clock - 1 - lane.started)
        return False
    lane.length += 1
    lane.deadline = clock + setup.grid.starvation
    if lane.length == setup.grid.free_cells:
        _end_game(arena, lane, WON, clock - lane.started)
        return False
    # Under the quirks, the new food may appear under the head.
    arena.blocked[at(target)] = not setup.quirks
    _place_food(setup, arena, lane)
    return True


@inlined
def watch_move(setup: Setup, arena: Arena, lane: Record, pose: int) -> None:
    """Record a completed move in the game's WATCH, and in the trail if there is one.

    A game's first turn only puts the snake in place, so it adds nothing to `turns` or `edge`.
    """
    watch, grid = arena.watches[at(lane.game)], setup.grid
    cell, heading = (pose & TARGET) - lane.origin, pose >> ROW_SHIFT & 3
    if watch.heading != UNSTARTED:
        x, y = grid.columns[at(cell)], grid.rows[at(cell)]
        watch.turns += heading != watch.heading
        watch.edge += (x == 0) | (y == 0) | (x == grid.width - 1) | (y == grid.height - 1)
    watch.heading = heading
    if len(arena.trail):
        arena.trail[at(watch.path)] = cell
        watch.path += 1
        if lane.length:  # a snake that has won gets no new food
            eaten = lane.length - setup.start_length
            arena.trail[at(watch.foods + eaten)] = lane.food - lane.origin


@inlined
def refill(setup: Setup, arena: Arena, clock: int, pause: int) -> int:
    """End the games that have starved, and start a new game in each lane that has none.

    A lane is retired if no game is left to start. Returns the clock at which `refill` must be
    called again: the earliest deadline, or `pause` if that is sooner.
    """
    status = arena.status[0]
    for index in range(status.active - 1, -1, -1):
        lane = arena.lanes[at(index)]
        if lane.length and lane.deadline == clock:
            _end_game(arena, lane, STARVED, clock - lane.started)
        if not lane.length:
            if status.next_game == len(arena.results):
                status.active -= 1
                arena.lanes[at(index)] = arena.lanes[at(status.active)]
                continue
            _start_game(setup, arena, lane, clock)
        pause = min(pause, lane.deadline)
    return pause
