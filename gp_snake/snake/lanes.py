"""The compiled move loop.

One move is a chain of loads that each wait for the last, so a single game leaves the processor
mostly idle. Several games are therefore in play at once, one to a *lane*, and a *sweep* makes one
move in each. All lanes share a clock, which makes starvation a deadline instead of a counter.

A snake is a linked list in its lane's cells, from tail to head: a move sets one cell and frees one.
Arrays are indexed through `at`, since numba checks every signed index for being negative.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.gp.streams import compiled_draw
from gp_snake.jit import compilable, inlined, kernel
from gp_snake.snake.flow import SENSOR
from gp_snake.snake.machine import ASK, HEADER
from gp_snake.snake.percepts import SURROUNDINGS
from gp_snake.snake.rules import ENDINGS
from gp_snake.snake.sensors import SENSORS, TABULATED
from gp_snake.snake.sensors.board import Board, Grid

WALL, BODY, STARVED, WON = map(ENDINGS.index, ["wall", "body", "starved", "won"])

LANE = np.dtype(
    [
        ("head", np.int64),  # cells count from the start of the arena
        ("tail", np.int64),
        ("food", np.int64),
        ("heading", np.int64),
        ("state", np.int64),  # where the entries of the machine's present state are
        ("machine", np.int64),  # where the machine is
        ("origin", np.int64),  # where the lane's cells are
        ("length", np.int64),
        ("started", np.int64),  # by the clock
        ("deadline", np.int64),  # by the clock: when the snake starves
        ("game", np.int64),  # its place in the results
        ("key", np.uint64),  # the stream that places its food
        ("draws", np.int64),
    ]
)
RESULT = np.dtype([("time", np.int64), ("length", np.int32), ("ending", np.int32)])
STATUS = np.dtype([("clock", np.int64), ("active", np.int64), ("next_game", np.int64)])
Record: TypeAlias = Any  # one element of an array of the above


class Setup(NamedTuple):
    """The rules, as tables."""

    grid: Grid
    quirks: bool
    food_margin: int
    start_body: NDArray[np.int64]  # tail first
    start_heading: int
    walls: NDArray[np.uint8]
    offset_terms: NDArray[np.uint16]
    percepts: NDArray[np.uint8]


class Arena(NamedTuple):
    """Some games to play and all that changes while they are played."""

    words: NDArray[np.uint32]  # the machines, end to end
    machines: NDArray[np.int64]  # for each game, where its machine is
    numbers: NDArray[np.int64]  # for each game, its number in the stream
    key: NDArray[np.uint64]  # one element: the stream
    results: NDArray[np.void]
    status: NDArray[np.void]  # one element
    lanes: NDArray[np.void]  # the active ones come first
    stopped: NDArray[np.int64]  # the lanes whose move ran into something in this sweep
    blocked: NDArray[np.uint8]  # for each cell of each lane: wall or snake
    links: NDArray[np.uint32]  # for each cell of a snake, the next towards the head
    marks: NDArray[np.int64]  # scratch for sensors
    stack: NDArray[np.int64]


def _sensors_from(first: int, end: int) -> Callable[[Board, int], bool]:
    """A function that runs one of `SENSORS[first:end]` by index: a compiled binary search."""
    if end - first == 1:
        holds, argument = SENSORS[first].holds, SENSORS[first].argument
        return inlined(lambda board, index: holds(board, argument))
    middle = (first + end) // 2
    low, high = _sensors_from(first, middle), _sensors_from(middle, end)
    return inlined(lambda board, i: low(board, i) if i < middle else high(board, i))


_ask = _sensors_from(len(TABULATED), len(SENSORS))


@inlined
def _answer(setup: Setup, arena: Arena, lane: Record, entry: int, clock: int) -> int:
    """Put questions to the sensors until the entry is a move."""
    origin = lane.origin
    board = Board(
        setup.grid,
        arena.blocked[origin : origin + len(setup.walls)],
        lane.head - origin,
        lane.heading,
        lane.tail - origin,
        arena.links[at(lane.tail)] - origin,
        lane.food - origin,
        lane.length,
        clock - lane.deadline + setup.grid.starvation,
        arena.marks,
        arena.stack,
    )
    while entry & 3 == ASK:
        question = lane.machine + (entry >> 2)
        holds = _ask(board, np.int64(arena.words[at(question + SENSOR)]))
        entry = np.int64(arena.words[at(question + holds)])
    return entry


@inlined
def _no_questions(setup: Setup, arena: Arena, lane: Record, entry: int, clock: int) -> int:
    return entry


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


@compilable
def _start_game(setup: Setup, arena: Arena, lane: Record, clock: int) -> None:
    status = arena.status[0]
    lane.game = status.next_game
    status.next_game += 1
    lane.machine = arena.machines[lane.game]
    lane.state = lane.machine + HEADER
    lane.key, lane.draws = compiled_draw(arena.key[0], arena.numbers[lane.game]), 0
    lane.started, lane.deadline = clock, clock + setup.grid.starvation
    lane.heading, lane.length = setup.start_heading, len(setup.start_body)
    lane.head = lane.tail = lane.origin + setup.start_body[0]
    for cell in setup.start_body:
        arena.links[lane.head] = lane.origin + cell
        lane.head = lane.origin + cell
        arena.blocked[lane.head] = 1
    _place_food(setup, arena, lane)


@compilable
def _end_game(setup: Setup, arena: Arena, index: int, ending: int, time: int, clock: int) -> None:
    """Record the result. The lane takes the next game, or else the last active lane's."""
    lane, status = arena.lanes[index], arena.status[0]
    result = arena.results[lane.game]
    result.length, result.time, result.ending = lane.length, time, ending
    cell = lane.tail
    for _ in range(lane.length):
        arena.blocked[at(cell)] = 0
        cell = arena.links[at(cell)]
    if status.next_game < len(arena.results):
        _start_game(setup, arena, lane, clock)
    else:
        status.active -= 1
        arena.lanes[index] = arena.lanes[status.active]


@inlined
def _eat_or_crash(setup: Setup, arena: Arena, index: int, clock: int) -> None:
    """Finish a move that a sweep has left, `clock` being the time after it."""
    lane = arena.lanes[at(index)]
    target = np.int64(arena.links[at(lane.head)])
    arena.blocked[at(lane.tail)] = 1  # either way, the tail stays
    if arena.blocked[at(target)]:
        ending = WALL if setup.walls[target - lane.origin] else BODY
        _end_game(setup, arena, index, ending, clock - 1 - lane.started, clock)
        return
    lane.head, lane.deadline = target, clock + setup.grid.starvation
    lane.length += 1
    if lane.length == setup.grid.width * setup.grid.height:
        _end_game(setup, arena, index, WON, clock - lane.started, clock)
        return
    arena.blocked[at(target)] = not setup.quirks  # with them, food can appear under the head
    _place_food(setup, arena, lane)
    arena.blocked[at(target)] = 1


def _move_loop(quirks: bool, asks: bool) -> Callable[[Setup, Arena, int], None]:
    """The loop for one kind of rules and programs. Being constants, the flags cost nothing."""
    answer = _answer if asks else _no_questions

    @inlined
    def sweep(setup: Setup, arena: Arena, active: int, clock: int) -> int:
        """Move every snake that meets nothing. List the others in `stopped`, and count them."""
        blocked, links, terms = arena.blocked, arena.links, setup.offset_terms
        stride, centre = setup.grid.stride, len(terms) // 2
        stopped = 0
        for index in range(active):
            lane = arena.lanes[at(index)]
            head, tail, food = lane.head, lane.tail, lane.food
            situation = lane.heading + terms[at(food - head + centre), 0]
            if quirks:
                around = blocked[at(head - stride - 1)] + 2 * blocked[at(head + stride + 1)]
                situation += terms[at(tail - head + centre), 1]
                blocked[at(tail)] = 0
            else:
                blocked[at(tail)] = 0
                around = blocked[at(head - 1)] + 2 * blocked[at(head - stride)]
                around += 4 * (blocked[at(head + 1)] + 2 * blocked[at(head + stride)])
            percept = setup.percepts[at(situation + SURROUNDINGS * np.int64(around))]
            entry = answer(setup, arena, lane, np.int64(arena.words[at(lane.state + percept)]), clock)
            lane.state = lane.machine + (entry >> 2)
            lane.heading = heading = (lane.heading + entry) & 3
            links[at(head)] = target = head + setup.grid.steps[at(heading)]
            if target == food or blocked[at(target)]:
                arena.stopped[at(stopped)] = index
                stopped += 1
            else:
                blocked[at(target)] = 1
                lane.head, lane.tail = target, links[at(tail)]
        return stopped

    def advance(setup: Setup, arena: Arena, sweeps: int) -> None:
        """Play on for at most `sweeps` sweeps. No lane is left active once all games are over."""
        status = arena.status[0]
        clock, pause = status.clock, status.clock + sweeps
        while status.next_game < len(arena.lanes):
            _start_game(setup, arena, arena.lanes[status.next_game], clock)
            status.active += 1
        while status.active and clock < pause:
            until = pause
            for index in range(status.active):
                until = min(until, arena.lanes[index].deadline)
            while status.active and clock < until:
                stopped = sweep(setup, arena, status.active, clock)
                clock += 1
                for event in range(stopped - 1, -1, -1):  # backwards: the last lane may be moved
                    _eat_or_crash(setup, arena, arena.stopped[at(event)], clock)
            for index in range(status.active - 1, -1, -1):
                lane = arena.lanes[index]
                if lane.deadline == clock:
                    _end_game(setup, arena, index, STARVED, clock - lane.started, clock)
        status.clock = clock

    # numba files cached code under the function's name and what it closes over.
    advance.__qualname__ = f"advance_quirks_{quirks}_asks_{asks}"
    return kernel(allocates=False)(advance)


MOVE_LOOPS = {(q, a): _move_loop(q, a) for q in (False, True) for a in (False, True)}
