"""The compiled move loop.

One move is a chain of loads that each wait for the last, so a single game leaves the processor
mostly idle. A *sweep* therefore gives a turn to each of several lanes. In its turn a lane makes
the move that it chose in the sweep before, and then chooses the next. In that order every store's
address is known at once, and the loads of the next lane need not wait for it.
"""

from collections.abc import Callable

from numpy import uint64 as at

from gp_snake.jit import inlined, kernel, rarely, signed
from gp_snake.snake.arena import MEMO_PER_WORD, Arena, Record, Setup, eat_or_crash, refill
from gp_snake.snake.flow import SENSOR
from gp_snake.snake.machine import ASK
from gp_snake.snake.percepts import SURROUNDINGS
from gp_snake.snake.sensors import SENSORS, TABULATED
from gp_snake.snake.sensors.board import Board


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
def _entry(setup: Setup, arena: Arena, lane: Record, situation: int) -> int:
    """What the machine has for its present state and this situation."""
    state = signed(at(lane.row - lane.slot) // at(MEMO_PER_WORD))
    percept = setup.percepts[at(situation + (lane.row & 3))]
    return signed(arena.words[at(lane.machine + state + percept)])


@inlined
def _row_after(lane: Record, move: int) -> int:
    return int(lane.slot + (move >> 2) * MEMO_PER_WORD + ((lane.row + move) & 3))


@inlined
def _choose_from_memo(setup: Setup, arena: Arena, lane: Record, situation: int, clock: int) -> int:
    """The next row of a machine that asks no questions: one load, once it has been worked out."""
    cell = at(lane.row + situation)
    if rarely(arena.memo[cell] == 0):
        arena.memo[cell] = _row_after(lane, _entry(setup, arena, lane, situation))
    return signed(arena.memo[cell])


@inlined
def _choose_by_asking(setup: Setup, arena: Arena, lane: Record, situation: int, clock: int) -> int:
    """The next row of any machine: put its questions to the sensors until it has a move."""
    origin = lane.origin
    board = Board(
        setup.grid,
        arena.blocked[origin : origin + len(setup.walls)],
        lane.target - origin,
        lane.row & 3,
        lane.tail - origin,
        arena.links[at(lane.tail)] - origin,
        lane.food - origin,
        lane.length,
        clock - lane.deadline + setup.grid.starvation,
        arena.marks,
        arena.stack,
    )
    entry = _entry(setup, arena, lane, situation)
    while entry & 3 == ASK:
        question = lane.machine + (entry >> 2)
        holds = _ask(board, arena.words[at(question + SENSOR)])
        entry = arena.words[at(question + holds)]
    return _row_after(lane, entry)


def _move_loop(quirks: bool, asks: bool) -> Callable[[Setup, Arena, int], None]:
    """The loop for one kind of rules and programs. Being constants, the flags cost nothing."""
    choose = _choose_by_asking if asks else _choose_from_memo

    @inlined
    def arrive(setup: Setup, arena: Arena, lane: Record, clock: int) -> None:
        """Put the head on its target, look around, and choose the next target."""
        blocked, terms, stride = arena.blocked, setup.offset_terms, setup.grid.stride
        head, tail, food, centre = lane.target, lane.tail, lane.food, len(terms) // 2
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
        situation += SURROUNDINGS * signed(around)
        lane.row = row = choose(setup, arena, lane, situation, clock)
        lane.target = arena.links[at(head)] = head + setup.grid.steps[at(row & 3)]

    @inlined
    def sweep(setup: Setup, arena: Arena, active: int, clock: int) -> bool:
        """Give each lane its turn, and tell whether all their games go on."""
        all_go_on, index = True, 0
        while True:
            while index < active:
                lane = arena.lanes[at(index)]
                if rarely(lane.target == lane.food) or rarely(arena.blocked[at(lane.target)] != 0):
                    break
                lane.tail = arena.links[at(lane.tail)]
                arrive(setup, arena, lane, clock)
                index += 1
            if index >= active:
                return all_go_on
            lane = arena.lanes[at(index)]
            if eat_or_crash(setup, arena, lane, clock):
                arrive(setup, arena, lane, clock)
            else:
                all_go_on = False
            index += 1

    def advance(setup: Setup, arena: Arena, sweeps: int) -> None:
        """Play on for at most `sweeps` sweeps. No lane is left active once all games are over."""
        status = arena.status[0]
        clock, pause = status.clock, status.clock + sweeps
        while True:
            until = refill(setup, arena, clock, pause)
            active = status.active
            if not active or clock == pause:
                break
            while clock < until:
                clock += 1
                if not sweep(setup, arena, active, clock):
                    break
        status.clock = clock

    # numba files cached code under the function's name.
    advance.__qualname__ = f"advance_quirks_{quirks}_asks_{asks}"
    return kernel(allocates=False)(advance)


MOVE_LOOPS = {(q, a): _move_loop(q, a) for q in (False, True) for a in (False, True)}
