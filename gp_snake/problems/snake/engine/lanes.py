"""The compiled move loop. `memory` defines its lanes, poses, clock and memo.

One move is a chain of loads from memory that each wait for the one before, so a single game leaves
the processor mostly idle. The loop therefore interleaves several games. A *sweep* gives one *turn*
to each active lane, and advances the clock by one.

In its turn, a lane makes the move that it chose in the previous sweep, and then chooses its next
move. In that order the address of every store is known at once, so the loads of the next lane need
not wait for it.

A move is chosen as a *change of pose*: the number to add to the lane's pose. A change is never 0,
because the head always moves, so the memo can use 0 for "not yet known". The three `_choose_by`
functions take the same arguments, and each loop is compiled with one of them.
"""

import functools
from collections.abc import Callable
from threading import Lock
from typing import Literal

from numpy import uint64 as at

from gp_snake.base.jit import call_address, inlined, kernel, rarely, signed
from gp_snake.problems.snake.engine.flow import SENSOR
from gp_snake.problems.snake.engine.memory import (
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
from gp_snake.problems.snake.engine.percepts import SURROUNDINGS, offset_terms
from gp_snake.problems.snake.engine.questions import ASK
from gp_snake.problems.snake.rules import PRESETS, Rules
from gp_snake.problems.snake.sensors import NUMBERS
from gp_snake.problems.snake.sensors.board import grid_of

# How a loop chooses moves. "memo" caches each choice, and "table" reads the machine every time,
# which is quicker if a machine plays few games. Both need machines without questions. "asking" can
# play any machine.
Way = Literal["memo", "table", "asking"]

_LOOP_LOCK = Lock()  # Without this lock, two threads could each create and compile the same loop.
_USUAL_GRID = grid_of(PRESETS["standard"])
_USUAL_STRIDE, _USUAL_CENTRE = _USUAL_GRID.stride, len(offset_terms(_USUAL_GRID)) // 2


@inlined
def _entry(setup: Setup, arena: Arena, lane: Record, situation: int) -> int:
    """Return the machine's entry for the lane's state and this situation.

    `situation` does not include the heading, here or anywhere in this module: the row holds it.
    """
    row = lane.pose >> ROW_SHIFT
    state = signed(at(row - lane.slot) // at(MEMO_PER_WORD))
    percept = setup.percepts[at(situation + (row & 3))]
    return signed(arena.words[at(lane.machine + state + percept)])


@inlined
def _change_of_pose(setup: Setup, lane: Record, move: int) -> int:
    """Return the change of pose for `move`, which is an entry that is not a question."""
    row = lane.pose >> ROW_SHIFT
    heading = (row + move) & 3
    next_row = lane.slot + (move >> 2) * MEMO_PER_WORD + heading
    return int(((next_row - row) << ROW_SHIFT) + setup.grid.steps[at(heading)])


@inlined
def _choose_by_memo(
    setup: Setup, arena: Arena, lane: Record, pose: int, situation: int, clock: int
) -> int:
    """Return the change of pose from the memo, in one load, or 0 if the memo lacks it."""
    return int(arena.memo[at((pose >> ROW_SHIFT) + situation)])


@inlined
def _fill_memo(setup: Setup, arena: Arena, lane: Record, situation: int) -> int:
    """Work out a change of pose that the memo lacks, store it there, and return it."""
    change = _change_of_pose(setup, lane, _entry(setup, arena, lane, situation))
    cell, count = (lane.pose >> ROW_SHIFT) + situation, arena.filled[at(lane.slot)] + 1
    arena.memo[at(cell)] = change
    arena.filled[at(lane.slot)], arena.filled[at(lane.slot + count)] = count, cell
    return change


@inlined
def _choose_by_table(
    setup: Setup, arena: Arena, lane: Record, pose: int, situation: int, clock: int
) -> int:
    """Return the change of pose straight from a machine that has no questions.

    There is no memo, so a row is 4 times the state's offset, plus the heading.
    """
    row = pose >> ROW_SHIFT
    percept = setup.percepts[at(situation + (row & 3))]
    entry = signed(arena.words[at(lane.machine + (row >> 2) + percept)])
    heading = (row + entry) & 3
    return int((((entry & ~3 | heading) - row) << ROW_SHIFT) + setup.grid.steps[at(heading)])


@inlined
def _update_entered(arena: Arena, lane: Record, head: int, clock: int) -> None:
    """Record in `entered` when the head reached its cell. A first turn records the whole body."""
    arena.entered[at(head)] = clock
    if rarely(clock == lane.started):
        cell = lane.tail
        for moves_ago in range(lane.length - 1, 0, -1):
            arena.entered[at(cell)] = clock - moves_ago
            cell = signed(arena.links[at(cell)])


@inlined
def _call_sensor(sensing: Record, lane: Record, sensor: int, pose: int, clock: int) -> bool:
    """Call an asked sensor's code, and return its answer.

    If the sensor fails, the answer is False. The first failure is recorded in `sensing`, for Python
    to report.
    """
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
def _choose_by_asking(
    setup: Setup, arena: Arena, lane: Record, pose: int, situation: int, clock: int
) -> int:
    """Return the change of pose for any machine, following its questions to a move."""
    arena.work[0, 0] = 0  # makes the `streets` sensors forget their results for the last position
    if len(arena.entered):
        _update_entered(arena, lane, pose & TARGET, clock)
    entry = _entry(setup, arena, lane, situation)
    while entry & 3 == ASK:
        question = lane.machine + (entry >> 2)
        sensor = signed(arena.words[at(question + SENSOR)])
        holds = _call_sensor(arena.sensing[0], lane, sensor, pose, clock)
        entry = signed(arena.words[at(question + holds)])
    return _change_of_pose(setup, lane, entry)


@inlined
def _set_next_move(arena: Arena, lane: Record, pose: int, change: int) -> None:
    """Apply a change of pose, and link the head's cell to the cell that it will enter next."""
    lane.pose = pose + change
    # A link has 32 bits, so storing the whole pose keeps just its target cell.
    arena.links[at(pose & TARGET)] = pose + change


@functools.cache
def _move_loop(
    quirks: bool, way: Way, usual: bool, watches: bool
) -> Callable[[Setup, Arena, int], None]:
    """Return the kernel for one combination of flags. They are constants in it, so cost nothing.

    Args:
        quirks: Whether the rules have the quirks of the `original` preset.
        way: How moves are chosen.
        usual: Whether the board has the standard size. The offsets of a cell's neighbours are then
            constants too.
        watches: Whether to record every move, for the measures.
    """
    choose = {"memo": _choose_by_memo, "table": _choose_by_table, "asking": _choose_by_asking}[way]
    has_memo = way == "memo"

    @inlined
    def move_snake(setup: Setup, arena: Arena, head: int, tail: int, food: int) -> int:
        """Block the head's cell, free the tail's cell, and return the new situation."""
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
    def play_ordinary_turns(
        setup: Setup, arena: Arena, active: int, index: int, clock: int, until: int
    ) -> tuple[int, int]:
        """Play turns from lane `index` at `clock`, up to the end of the sweep at clock `until`.

        Stops early at a turn that eats, crashes or misses the memo, and returns that lane's index
        and the clock. Otherwise the returned clock is past `until`. Leaving the rare cases to the
        caller lets this loop keep its values in registers.
        """
        while clock <= until:
            while index < active:
                lane = arena.lanes[at(index)]
                pose, food = lane.pose, lane.food
                head = pose & TARGET
                if rarely(head == food) or rarely(arena.blocked[at(head)] != 0):
                    return index, clock
                lane.tail = tail = signed(arena.links[at(lane.tail)])
                situation = move_snake(setup, arena, head, tail, food)
                if watches:
                    watch_move(setup, arena, lane, pose)
                change = choose(setup, arena, lane, pose, situation, clock)
                if has_memo and rarely(change == 0):
                    lane.unmet = situation + 1
                    return index, clock
                _set_next_move(arena, lane, pose, change)
                index += 1
            index, clock = 0, clock + 1
        return 0, clock

    @inlined
    def finish_turn(setup: Setup, arena: Arena, lane: Record, clock: int) -> bool:
        """Complete a turn that ate, crashed or missed the memo. Return whether the game goes on."""
        pose, situation, lane.unmet = lane.pose, lane.unmet - 1, 0
        if situation < 0:  # no miss in the memo, so the move has yet to be made
            goes_on = eat_or_crash(setup, arena, lane, clock)
            if watches and (goes_on or arena.results[at(lane.game)].ending == WON):
                watch_move(setup, arena, lane, pose)
            if not goes_on:
                return False
            situation = move_snake(setup, arena, pose & TARGET, lane.tail, lane.food)
        change = choose(setup, arena, lane, pose, situation, clock)
        if has_memo and not change:
            change = _fill_memo(setup, arena, lane, situation)
        _set_next_move(arena, lane, pose, change)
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
                index, clock = play_ordinary_turns(setup, arena, active, index, clock, until)
                if clock > until:
                    break
                if not finish_turn(setup, arena, arena.lanes[at(index)], clock):
                    until = clock  # finish this sweep, and then refill the lane
                index += 1
            clock = until
        status.clock = clock

    # numba caches machine code under the function's name, so each loop needs its own name.
    advance.__qualname__ = f"advance_quirks_{quirks}_way_{way}_usual_{usual}_watches_{watches}"
    return kernel(allocates=False)(advance)


def move_loop(rules: Rules, way: Way, watches: bool) -> Callable[[Setup, Arena, int], None]:
    """Return the move loop for these rules. numba compiles it when it is first called.

    The "asking" loop has no form for the standard board, since constant offsets would gain nothing
    beside the cost of a sensor.
    """
    is_usual = (rules.width, rules.height) == (_USUAL_GRID.width, _USUAL_GRID.height)
    with _LOOP_LOCK:
        return _move_loop(rules.has_quirks, way, is_usual and way != "asking", watches)
