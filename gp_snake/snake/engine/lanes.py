"""The compiled move loop.

One move is a chain of loads that each wait for the last, so a single game leaves the processor
mostly idle. A *sweep* therefore gives a turn to each of several lanes. In its turn a lane makes
the move that it chose in the sweep before, and then chooses the next. In that order every store's
address is known at once, and the loads of the next lane need not wait for it.
"""

import functools
from collections.abc import Callable
from threading import Lock
from typing import Literal

from numpy import uint64 as at

from gp_snake.jit import call_address, inlined, kernel, rarely, signed
from gp_snake.snake.engine.flow import SENSOR
from gp_snake.snake.engine.memory import (
    FAILED,
    MEMO_PER_WORD,
    ROW_SHIFT,
    TARGET,
    WON,
    Arena,
    Record,
    Setup,
    eat_or_crash,
    refill,
    watch_move,
)
from gp_snake.snake.engine.percepts import SURROUNDINGS, offset_terms
from gp_snake.snake.engine.questions import ASK
from gp_snake.snake.rules import PRESETS, Rules
from gp_snake.snake.sensors import NUMBERS
from gp_snake.snake.sensors.board import grid_of

# How a move is chosen. Machines that have only the published sensors use a memo, or in few games
# their table itself. The others put questions to sensors.
Way = Literal["memo", "table", "asking"]

_CHOOSING = Lock()  # or two threads could each make, and then compile, the same loop
_USUAL_GRID = grid_of(PRESETS["standard"])
_USUAL_STRIDE, _USUAL_CENTRE = _USUAL_GRID.stride, len(offset_terms(_USUAL_GRID)) // 2


@inlined
def _entry(setup: Setup, arena: Arena, lane: Record, situation: int) -> int:
    """What the machine has for its present state and this situation."""
    row = lane.pose >> ROW_SHIFT
    state = signed(at(row - lane.slot) // at(MEMO_PER_WORD))
    percept = setup.percepts[at(situation + (row & 3))]
    return signed(arena.words[at(lane.machine + state + percept)])


@inlined
def _change_of_pose(setup: Setup, lane: Record, move: int) -> int:
    row = lane.pose >> ROW_SHIFT
    heading = (row + move) & 3
    next_row = lane.slot + (move >> 2) * MEMO_PER_WORD + heading
    return int(((next_row - row) << ROW_SHIFT) + setup.grid.steps[at(heading)])


@inlined
def _recall(setup: Setup, arena: Arena, lane: Record, pose: int, situation: int, clock: int) -> int:
    """The move of a machine that asks no questions: one load, which gives 0 the first time."""
    return int(arena.memo[at((pose >> ROW_SHIFT) + situation)])


@inlined
def _memorise(setup: Setup, arena: Arena, lane: Record, situation: int) -> int:
    change = _change_of_pose(setup, lane, _entry(setup, arena, lane, situation))
    cell, count = (lane.pose >> ROW_SHIFT) + situation, arena.filled[at(lane.slot)] + 1
    arena.memo[at(cell)] = change
    arena.filled[at(lane.slot)], arena.filled[at(lane.slot + count)] = count, cell
    return change


@inlined
def _look_up(
    setup: Setup, arena: Arena, lane: Record, pose: int, situation: int, clock: int
) -> int:
    """The same move without a memo. The row is then 4 times the state's place, plus the heading."""
    row = pose >> ROW_SHIFT
    percept = setup.percepts[at(situation + (row & 3))]
    entry = signed(arena.words[at(lane.machine + (row >> 2) + percept)])
    heading = (row + entry) & 3
    return int((((entry & ~3 | heading) - row) << ROW_SHIFT) + setup.grid.steps[at(heading)])


@inlined
def _note_arrival(arena: Arena, lane: Record, head: int, clock: int) -> None:
    """Keep `entered` true. In a game's first turn, that takes the whole starting body."""
    arena.entered[at(head)] = clock
    if rarely(clock == lane.started):
        cell = lane.tail
        for moves_ago in range(lane.length - 1, 0, -1):
            arena.entered[at(cell)] = clock - moves_ago
            cell = signed(arena.links[at(cell)])


@inlined
def _answer(sensing: Record, lane: Record, sensor: int, pose: int, clock: int) -> bool:
    """A sensor that fails is noted for Python to find, and meanwhile counts as false."""
    head, heading = (pose & TARGET) - lane.origin, pose >> ROW_SHIFT & 3
    given = sensing, lane, head, heading, clock, sensing.arguments[at(sensor)]
    sensing.asking = clock * NUMBERS + sensor
    answer = call_address(sensing.addresses[at(sensor)], given)
    sensing.asking = 0
    if rarely(answer == FAILED) and not sensing.failed_sensor:
        sensing.failed_sensor, sensing.failed_game = sensor, lane.game
        sensing.failed_time = clock - lane.started
    return bool(answer == 1)


@inlined
def _ask(setup: Setup, arena: Arena, lane: Record, pose: int, situation: int, clock: int) -> int:
    """The move of any machine: put its questions to the sensors until it has one."""
    arena.work[0, 0] = 0
    if len(arena.entered):
        _note_arrival(arena, lane, pose & TARGET, clock)
    entry = _entry(setup, arena, lane, situation)
    while entry & 3 == ASK:
        question = lane.machine + (entry >> 2)
        sensor = signed(arena.words[at(question + SENSOR)])
        holds = _answer(arena.sensing[0], lane, sensor, pose, clock)
        entry = signed(arena.words[at(question + holds)])
    return _change_of_pose(setup, lane, entry)


@inlined
def _aim(arena: Arena, lane: Record, pose: int, change: int) -> None:
    lane.pose = pose + change
    # A link has 32 bits, so storing the whole pose keeps just its target cell.
    arena.links[at(pose & TARGET)] = pose + change


@functools.cache
def _move_loop(
    quirks: bool, way: Way, usual: bool, watches: bool
) -> Callable[[Setup, Arena, int], None]:
    """The loop for one kind of rules and programs. Being constants, the flags cost nothing.

    On a board of the `usual` size, the offsets of a cell's neighbours are constants too. A loop
    that `watches` also notes every move, for the measures.
    """
    choose = {"memo": _recall, "table": _look_up, "asking": _ask}[way]
    has_memo = way == "memo"

    @inlined
    def arrive(setup: Setup, arena: Arena, head: int, tail: int, food: int) -> int:
        """Put the head on its cell and free the tail's. Returns the situation."""
        blocked, terms = arena.blocked, setup.offset_terms
        stride = _USUAL_STRIDE if usual else setup.grid.stride
        centre = _USUAL_CENTRE if usual else len(terms) // 2
        blocked[at(head)] = 1
        situation = signed(terms[at(food - head + centre)].food)
        if quirks:
            around = blocked[at(head - stride - 1)] + 2 * blocked[at(head + stride + 1)]
            situation += terms[at(tail - head + centre)].tail
            blocked[at(tail)] = 0
        else:
            blocked[at(tail)] = 0
            around = blocked[at(head - 1)] + 2 * blocked[at(head - stride)]
            around += 4 * (blocked[at(head + 1)] + 2 * blocked[at(head + stride)])
        return int(situation + SURROUNDINGS * signed(around))

    @inlined
    def cruise(
        setup: Setup, arena: Arena, active: int, index: int, clock: int, until: int
    ) -> tuple[int, int]:
        """Give turns, from lane `index` at `clock`, to the end of `until` or one that needs more.

        Returns that lane and the clock. With all that is rare left to the caller, this loop
        keeps its values in registers.
        """
        while clock <= until:
            while index < active:
                lane = arena.lanes[at(index)]
                pose, food = lane.pose, lane.food
                head = pose & TARGET
                if rarely(head == food) or rarely(arena.blocked[at(head)] != 0):
                    return index, clock
                lane.tail = tail = signed(arena.links[at(lane.tail)])
                situation = arrive(setup, arena, head, tail, food)
                if watches:
                    watch_move(setup, arena, lane, pose)
                change = choose(setup, arena, lane, pose, situation, clock)
                if has_memo and rarely(change == 0):
                    lane.unmet = situation + 1
                    return index, clock
                _aim(arena, lane, pose, change)
                index += 1
            index, clock = 0, clock + 1
        return 0, clock

    @inlined
    def finish_turn(setup: Setup, arena: Arena, lane: Record, clock: int) -> bool:
        """Complete the turn at which `cruise` stopped, and tell whether the game goes on."""
        pose, situation, lane.unmet = lane.pose, lane.unmet - 1, 0
        if situation < 0:
            goes_on = eat_or_crash(setup, arena, lane, clock)
            if watches and (goes_on or arena.results[at(lane.game)].ending == WON):
                watch_move(setup, arena, lane, pose)
            if not goes_on:
                return False
            situation = arrive(setup, arena, pose & TARGET, lane.tail, lane.food)
        change = choose(setup, arena, lane, pose, situation, clock)
        if has_memo and not change:
            change = _memorise(setup, arena, lane, situation)
        _aim(arena, lane, pose, change)
        return True

    def advance(setup: Setup, arena: Arena, sweeps: int) -> None:
        """Play on for at most `sweeps` sweeps. No lane is left active once all games are over."""
        status = arena.status[0]
        clock, pause = status.clock, status.clock + sweeps
        while True:
            until = refill(setup, arena, clock, pause)
            active = status.active
            if not active or clock == pause:
                break
            index, clock = 0, clock + 1
            while True:
                index, clock = cruise(setup, arena, active, index, clock, until)
                if clock > until:
                    break
                if not finish_turn(setup, arena, arena.lanes[at(index)], clock):
                    until = clock  # this sweep is completed, and then the lane is refilled
                index += 1
            clock = until
        status.clock = clock

    # numba files cached code under the function's name.
    advance.__qualname__ = f"advance_quirks_{quirks}_way_{way}_usual_{usual}_watches_{watches}"
    return kernel(allocates=False)(advance)


def move_loop(rules: Rules, way: Way, watches: bool) -> Callable[[Setup, Arena, int], None]:
    """Each is compiled when it is first used. Beside a sensor's cost, constants gain nothing."""
    is_usual = (rules.width, rules.height) == (_USUAL_GRID.width, _USUAL_GRID.height)
    with _CHOOSING:
        return _move_loop(rules.has_quirks, way, is_usual and way != "asking", watches)
