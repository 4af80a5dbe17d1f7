"""From a flow chart to the states that it can reach, each with an entry for every percept.

`machine` says what an entry is, and makes the table minimal.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.jit import compilable, inlined, lowest_bit
from gp_snake.snake.engine.flow import NO, NO_SENSOR, SENSOR, YES, flow_chart
from gp_snake.snake.engine.percepts import SET_BITS, Percepts
from gp_snake.snake.engine.questions import FOUND, Questions, question, start_list
from gp_snake.snake.sensors import NUMBERS, TABULATED

Integers = NDArray[np.int64]

_TABULATED = len(TABULATED)
_BITS = 63  # of a word, without its sign
# The rows of a program's scratch, after NO and YES. The last is by state, and the others by node.
_ENTRY_AT, _BIT, _STATE_AT, _RESUME = range(2, 6)


@inlined
def _assign_bits(chart: Integers, scratch: Integers) -> int:
    """Give each test the bit that stands for its sensor. Returns the bits of those of the nine.

    The other sensors get theirs as the program meets them. If a word's bits run out, a sensor has
    none, and is then merely asked again where its answer is already known.
    """
    bits, used, tested = np.zeros(NUMBERS, np.int64), _TABULATED, 0
    for node in range(len(chart)):
        sensor = chart[node, SENSOR]
        if sensor == NO_SENSOR:
            continue
        if sensor < _TABULATED:
            bits[sensor] = 1 << sensor
            tested |= bits[sensor]
        elif not bits[sensor] and used < _BITS:
            bits[sensor], used = 1 << used, used + 1
        scratch[_BIT, node] = bits[sensor]
    return tested


@compilable
def _follow_questions(chart: Integers, start: int, answers: int, scratch: Integers) -> int:
    """Mark the nodes that `start` can lead to under one percept, and return the last of them.

    Leaves in `scratch[0]` and `scratch[1]` the sensors known to be false and true on every way to
    each node; both are -1 for a node that is not reached.
    """
    scratch[NO, start], scratch[YES, start] = ~answers & (1 << _TABULATED) - 1, answers
    node = last = start
    while node <= last:
        if chart[node, SENSOR] != NO_SENSOR and scratch[NO, node] != -1:
            bit = scratch[_BIT, node]
            for answer in (NO, YES):
                if not scratch[1 - answer, node] & bit:
                    target = chart[node, answer]
                    scratch[answer, target] &= scratch[answer, node] | bit
                    scratch[1 - answer, target] &= scratch[1 - answer, node]
                    last = max(last, target)
        node += 1
    return last


class Table(NamedTuple):
    """The states that a program can reach, before equal ones are merged. The first is the start."""

    rows: NDArray[np.int32]  # the entries, shaped (states, percepts)
    # Most percepts of a state share their entry with many others. Each such *share* has the sum of
    # their weights, so that a row can be hashed in a few steps.
    share_entries: Integers
    share_weights: NDArray[np.uint64]
    share_bounds: Integers  # of each state's


@inlined
def _move_entry(chart: Integers, code: int, node: int, state_at: Integers, resume: Integers) -> int:
    """`resume` has the node of each state so far, and in its last cell their number."""
    following = chart[node, YES]
    if state_at[following] < 0:
        state_at[following], resume[resume[-1]] = resume[-1], following
        resume[-1] += 1
    return int(state_at[following] << 2 | code)


@compilable
def _question_entry(
    codes: NDArray[np.uint8],
    chart: Integers,
    top: int,
    answers: int,
    scratch: Integers,
    questions: Questions,
) -> int:
    """The entry of one percept, from a node that asks a sensor beyond the nine."""
    for node in range(_follow_questions(chart, top, answers, scratch), top - 1, -1):
        if scratch[NO, node] == -1:
            continue
        sensor, yes, no = chart[node, SENSOR], chart[node, YES], chart[node, NO]
        if sensor == NO_SENSOR:
            entry = _move_entry(chart, codes[node], node, scratch[_STATE_AT], scratch[_RESUME])
        elif scratch[YES, node] & scratch[_BIT, node]:
            entry = scratch[_ENTRY_AT, yes]
        elif scratch[NO, node] & scratch[_BIT, node]:
            entry = scratch[_ENTRY_AT, no]
        else:
            entry = question(
                questions, FOUND, sensor, scratch[_ENTRY_AT, yes], scratch[_ENTRY_AT, no]
            )
        scratch[_ENTRY_AT, node], scratch[NO, node], scratch[YES, node] = entry, -1, -1
    return int(scratch[_ENTRY_AT, top])


@compilable
def tabulate(
    codes: NDArray[np.uint8],
    percepts: Percepts,
    weights: NDArray[np.uint64],
    questions: Questions | None,
) -> Table:
    """From each state, all percepts go down the chart together, and part where they differ."""
    chart, start = flow_chart(codes)
    answers, holding = percepts.answers, percepts.holding
    most = len(codes) // 2 + 2  # a state begins at the root, or at the second argument of a `proc`
    rows, bounds = np.empty((most, len(answers)), np.int32), np.zeros(most + 1, np.int64)
    entries, sums = np.empty(rows.size, np.int64), np.empty(rows.size, np.uint64)
    scratch = np.full((_RESUME + 1, len(codes) + 2), -1, np.int64)
    state_at, resume = scratch[_STATE_AT], scratch[_RESUME]
    state_at[start], resume[0], resume[-1] = 0, start, 1
    parted = np.empty((len(answers), 3), np.int64)  # a stack of a node and the set that comes to it
    if questions is not None:
        start_list(questions, FOUND)
        tested = _assign_bits(chart, scratch)
        twin_entries = np.zeros((2, 1 << _TABULATED), np.int64)  # the last walk, and its entry
    state = shares = 0
    while state < resume[-1]:
        node, low, high, waiting = resume[state], holding[-1, 0], holding[-1, 1], 0
        while waiting >= 0:
            while 0 <= chart[node, SENSOR] < _TABULATED:
                sensor = chart[node, SENSOR]
                yes_low, yes_high = low & holding[sensor, 0], high & holding[sensor, 1]
                parted[waiting, 0] = chart[node, NO]
                parted[waiting, 1], parted[waiting, 2] = low ^ yes_low, high ^ yes_high
                any_yes, any_no = (
                    (yes_low | yes_high) != 0,
                    ((low ^ yes_low) | (high ^ yes_high)) != 0,
                )
                waiting += any_yes & any_no
                node = chart[node, np.int64(any_yes)]
                low, high = (yes_low, yes_high) if any_yes else (low, high)
            is_move = chart[node, SENSOR] == NO_SENSOR
            entry = _move_entry(chart, codes[node], node, state_at, resume) if is_move else 0
            total, walk = np.uint64(0), shares + 1
            for first, bits in ((0, low), (SET_BITS, high)):
                while bits:
                    percept, bits = at(first + lowest_bit(bits)), bits & (bits - 1)
                    if questions is not None and not is_move:
                        # Percepts that differ only in sensors which the program lacks are twins.
                        twins = answers[percept] & tested
                        if twin_entries[0, twins] != walk:
                            twin_entries[0, twins] = walk
                            twin_entries[1, twins] = _question_entry(
                                codes, chart, node, answers[percept], scratch, questions
                            )
                        entry = twin_entries[1, twins]
                        entries[shares], sums[shares] = entry, weights[percept]
                        shares += 1
                    rows[state, percept] = entry
                    total += weights[percept]
            if is_move:
                entries[shares], sums[shares] = entry, total
                shares += 1
            waiting -= 1  # at -1 the state is done, and what is read next goes unused
            node, low, high = parted[waiting, 0], parted[waiting, 1], parted[waiting, 2]
        state += 1
        bounds[state] = shares
    return Table(rows[:state], entries, sums, bounds)
