"""The memory in which the engine plays, and the rare events of a game: start, food and end.

Several games are in play at once, one to a *lane*. All lanes share a clock, which makes starvation
a deadline instead of a counter. A snake is a linked list in its lane's cells, from tail to head.
Arrays are indexed through `at`, since numba checks every signed index for being negative.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.gp.streams import compiled_draw
from gp_snake.jit import inlined, signed
from gp_snake.snake.engine.machine import HEADER
from gp_snake.snake.game import START_DRAW
from gp_snake.snake.rules import ENDINGS
from gp_snake.snake.sensors import NUMBERS
from gp_snake.snake.sensors.board import Grid

WALL, BODY, STARVED, WON = map(ENDINGS.index, ["wall", "body", "starved", "won"])

# Each machine in play has a *slot* of the memo, with this many cells for each of its words. That
# gives a state, which has a word for each percept, a cell for each situation: there are 2,000
# of those, and at least 60 percepts. It is a multiple of 4, so that a row can hold the heading.
MEMO_PER_WORD = 36

# A pose is `row << ROW_SHIFT | target`, so that one addition records a move. The target is the cell
# where the head goes next, counted from the start of the arena. The row is where the machine's
# state is in the memo, plus the heading.
ROW_SHIFT = 32
TARGET = (1 << ROW_SHIFT) - 1

LANE = np.dtype(
    [
        ("pose", np.int64),
        ("tail", np.int64),  # its cell is already free
        ("food", np.int64),
        ("unmet", np.int64),  # 1 + a situation that the memo lacks, else 0
        ("slot", np.int64),  # where the machine is in the memo
        ("machine", np.int64),  # where the machine is in the words
        ("origin", np.int64),  # where the lane's cells are
        ("length", np.int64),  # 0 once the game is over
        ("started", np.int64),  # by the clock
        ("deadline", np.int64),  # by the clock: when the snake starves
        ("game", np.int64),  # its place in the results
        ("key", np.uint64),  # the stream that places its food
        ("draws", np.int64),
    ]
)
RESULT = np.dtype([("time", np.int64), ("length", np.int32), ("ending", np.int32)])
# What the loop notes of a game, when measures ask for it.
WATCH = np.dtype(
    [
        ("turns", np.int64),  # the completed moves that turned
        ("edge", np.int64),  # those that ended in the board's outermost cells
        ("heading", np.int64),  # after the last of them; UNSTARTED before the game
        ("path", np.int64),  # where the head's next cell goes in the arena's trail
        ("foods", np.int64),  # where the first food goes there
    ]
)
UNSTARTED = -1
COUNTED_RESULT = np.dtype([*RESULT.descr, ("turns", np.int64), ("edge", np.int64)])
STATUS = np.dtype([(name, np.int64) for name in ("clock", "active", "next_game", "slot")])
# What asked sensors need. They are compiled apart from the move loop, and so are given addresses.
GRID_ARRAYS = ("steps", "columns", "rows", "cycle", "blocks")
ARENA_ARRAYS = ("blocked", "links", "entered", "marks", "stack", "work")
GRID_NUMBERS = ("width", "height", "stride", "starvation", "free_cells")
SENSING = np.dtype(
    [
        ("addresses", np.int64, (NUMBERS,)),  # of each sensor's code
        ("arguments", np.int64, (NUMBERS,)),
        *[(name, np.int64) for name in (*GRID_ARRAYS, *ARENA_ARRAYS)],  # their addresses
        *[(name, np.int64) for name in GRID_NUMBERS],
        ("cells", np.int64),  # of one lane
        ("asking", np.int64),  # while a sensor runs, `clock * NUMBERS` plus its number; else 0
        # The first sensor that raised an exception, or 0; in which game; after how many moves.
        *[(name, np.int64) for name in ("failed_sensor", "failed_game", "failed_time")],
    ]
)
FAILED = 2  # the answer of a user's sensor that raised an exception
Record: TypeAlias = Any  # one element of an array of the above


class Setup(NamedTuple):
    """The rules, as tables."""

    grid: Grid
    quirks: bool
    food_margin: int
    start_length: int
    starts: NDArray[np.int64]  # rows of the head's cell and the heading; a game draws one
    walls: NDArray[np.uint8]
    offset_terms: NDArray[np.void]
    percepts: NDArray[np.uint8]


class Arena(NamedTuple):
    """Some games to play and all that changes while they are played."""

    words: NDArray[np.uint32]  # the machines, end to end
    bounds: NDArray[np.int64]  # where each machine starts, and where the last ends
    key: np.uint64  # the stream of games
    first_number: int  # each machine plays the games from this one on
    games: int
    results: NDArray[np.void]  # machine after machine
    status: NDArray[np.void]  # one element
    lanes: NDArray[np.void]  # the active ones come first
    blocked: NDArray[np.uint8]  # for each cell of each lane: wall or snake
    links: NDArray[np.uint32]  # for each cell of a snake, the next towards the head
    memo: NDArray[np.int64]  # for a row plus a situation, the change of pose; 0 until first met
    # For each slot, how many of its cells are filled, and then which. Most stay 0, so wiping only
    # these is much quicker than wiping the slot.
    filled: NDArray[np.uint32]
    slot_size: int
    row_scale: int  # the rows to a word of a machine
    sensing: NDArray[np.void]  # one element if sensors are asked, else none
    work: NDArray[np.int32]  # as `Board.work`
    entered: NDArray[np.int64]  # if users' sensors are asked: when the head came to each cell
    watches: NDArray[np.void]  # one for each result, if the loop watches the games
    trail: NDArray[np.int32]  # the cells of all heads and foods; empty if they are not recorded


@inlined
def _place_food(setup: Setup, arena: Arena, lane: Record) -> None:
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
def _clean_slot(arena: Arena) -> int:
    """The first slot that no game is using, wiped."""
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
    """The snake is laid out as if about to slide into place, which its first turn has it do."""
    status = arena.status[0]
    lane.game = status.next_game
    status.next_game += 1
    machine, game = lane.game // arena.games, lane.game % arena.games
    lane.machine = arena.bounds[at(machine)]
    if game == 0 and arena.slot_size:
        status.slot = _clean_slot(arena)
    lane.slot = status.slot
    lane.key, lane.draws = compiled_draw(arena.key, arena.first_number + game), 0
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
    """Make a move that meets something, and tell whether the game goes on."""
    target = lane.pose & TARGET
    arena.blocked[at(lane.tail)] = 1  # either way, the tail stays
    if arena.blocked[at(target)]:
        ending = WALL if setup.walls[at(target - lane.origin)] else BODY
        _end_game(arena, lane, ending, clock - 1 - lane.started)
        return False
    lane.length += 1
    lane.deadline = clock + setup.grid.starvation
    if lane.length == setup.grid.free_cells:
        _end_game(arena, lane, WON, clock - lane.started)
        return False
    arena.blocked[at(target)] = not setup.quirks  # with them, food can appear under the head
    _place_food(setup, arena, lane)
    return True


@inlined
def watch_move(setup: Setup, arena: Arena, lane: Record, pose: int) -> None:
    """Note a move that has been completed. A game's first turn only puts the snake in place."""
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
    """Give each lane whose game is over the next, or retire it. Return when to look again."""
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
