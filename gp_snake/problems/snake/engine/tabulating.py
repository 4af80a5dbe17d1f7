"""Turning a flow chart into a table of the states that the program can reach.

A *state* is a node of the chart at which the program starts, or resumes after a move. The table has
a row for each state, with an entry for each percept. The entry says what the program does next: it
makes a move and goes to another state, or it puts a question to an asked sensor.

`machine` defines an entry's bits, and minimises the table. Here an entry's target is still a
state's number, or a question's place in the FOUND list.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.base.jit import compilable, inlined, lowest_bit
from gp_snake.problems.snake.engine.flow import NO, NO_SENSOR, SENSOR, YES, flow_chart
from gp_snake.problems.snake.engine.percepts import SET_BITS, Percepts
from gp_snake.problems.snake.engine.questions import FOUND, Questions, add_question, start_list
from gp_snake.problems.snake.sensors import NUMBERS, TABULATED

Integers = NDArray[np.int64]

_TABULATED = len(TABULATED)
_BITS = 63  # the bits of an int64, without its sign
# The rows of the array `scratch`. All but the last are indexed by node.
# NO and YES: the sensors known to be false and true at the node, as bits; -1 if it is not reached.
# _ENTRY_AT: the entry that the node comes to, under the percept in hand.
# _BIT: the bit that stands for the node's sensor.
# _STATE_AT: the state that resumes at the node, or -1.
# _RESUME: for each state, its node. The row's last item is the number of states so far.
_ENTRY_AT, _BIT, _STATE_AT, _RESUME = range(2, 6)


@inlined
def _assign_bits(chart: Integers, scratch: Integers) -> int:
    """Fill the row `_BIT`, and return the bits of the published sensors that the program tests.

    A published sensor's bit is its number. Asked sensors get the higher bits in order of
    appearance. If the bits run out, a sensor gets none. The only cost is that it may be asked again
    where its answer is already known.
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

    `answers` is the percept's item of `Percepts.answers`. For each node that is reached,
    `scratch[NO]` and `scratch[YES]` get the sensors that are known to be false and true on every
    path to it. Both rows must be all -1 beforehand, and stay -1 at the nodes that are not reached.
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
    """The states that a program can reach, before equal states are merged. State 0 is the start.

    Most percepts of a state have the same entry as many others. A *share* is a group of such
    percepts. Each percept has a random weight and each share has the sum of its percepts' weights,
    so a row can be hashed with one step for each share.

    Attributes:
        rows: The entries, shaped (states, percepts).
        share_entries: Each share's entry.
        share_weights: Each share's sum of weights.
        share_bounds: State `s` has the shares from `share_bounds[s]` up to `share_bounds[s + 1]`.
    """

    rows: NDArray[np.int32]
    share_entries: Integers
    share_weights: NDArray[np.uint64]
    share_bounds: Integers


@inlined
def _move_entry(chart: Integers, code: int, node: int, state_at: Integers, resume: Integers) -> int:
    """Return the entry for the move at `node`, and add the state that follows it if that is new.

    `state_at` and `resume` are the rows `_STATE_AT` and `_RESUME` of the scratch array.
    """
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
    """Return the entry for one percept, starting from the node `top`, which tests an asked sensor.

    The nodes are taken last first, so the entries of a test's exits are ready before the test's
    own. A test whose answer is already known makes no question. The rows NO and YES of `scratch`
    are reset to -1 on the way.
    """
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
            entry = add_question(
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
    """Return the table of an encoded program, and put its questions in the FOUND list.

    From each state, all the percepts go down the chart together as one set, whose two words are
    `low` and `high`. The set splits at each published sensor on which its percepts differ.
    `weights` has a random number for each percept, for `Table.share_weights`.
    """
    codes, chart, start = flow_chart(codes)
    answers, holding = percepts.answers, percepts.holding
    # A state begins at the root, or at the second argument of a `proc`.
    max_states = len(codes) // 2 + 2
    rows, bounds = (
        np.empty((max_states, len(answers)), np.int32),
        np.zeros(max_states + 1, np.int64),
    )
    entries, sums = np.empty(rows.size, np.int64), np.empty(rows.size, np.uint64)
    scratch = np.full((_RESUME + 1, len(codes) + 2), -1, np.int64)
    state_at, resume = scratch[_STATE_AT], scratch[_RESUME]
    state_at[start], resume[0], resume[-1] = 0, start, 1
    # A stack of the sets that are still to be followed. Each row is a node and a set's two words.
    deferred = np.empty((len(answers), 3), np.int64)
    if questions is not None:
        start_list(questions, FOUND)
        tested = _assign_bits(chart, scratch)
        # Percepts that differ only in sensors which the program never tests get the same entry.
        # This cache is indexed by the answers that matter. Row 1 holds the entry, and row 0 the
        # `set_id` of the set for which the entry is valid.
        entry_cache = np.zeros((2, 1 << _TABULATED), np.int64)
    state = shares = 0
    while state < resume[-1]:
        node, low, high, waiting = resume[state], holding[-1, 0], holding[-1, 1], 0
        while waiting >= 0:
            while 0 <= chart[node, SENSOR] < _TABULATED:
                sensor = chart[node, SENSOR]
                yes_low, yes_high = low & holding[sensor, 0], high & holding[sensor, 1]
                deferred[waiting, 0] = chart[node, NO]
                deferred[waiting, 1], deferred[waiting, 2] = low ^ yes_low, high ^ yes_high
                any_yes, any_no = (
                    (yes_low | yes_high) != 0,
                    ((low ^ yes_low) | (high ^ yes_high)) != 0,
                )
                waiting += any_yes & any_no
                node = chart[node, np.int64(any_yes)]
                low, high = (yes_low, yes_high) if any_yes else (low, high)
            is_move = chart[node, SENSOR] == NO_SENSOR
            entry = _move_entry(chart, codes[node], node, state_at, resume) if is_move else 0
            total, set_id = np.uint64(0), shares + 1
            for first, bits in ((0, low), (SET_BITS, high)):
                while bits:
                    percept, bits = at(first + lowest_bit(bits)), bits & (bits - 1)
                    if questions is not None and not is_move:
                        relevant = answers[percept] & tested
                        if entry_cache[0, relevant] != set_id:
                            entry_cache[0, relevant] = set_id
                            entry_cache[1, relevant] = _question_entry(
                                codes, chart, node, answers[percept], scratch, questions
                            )
                        entry = entry_cache[1, relevant]
                        entries[shares], sums[shares] = entry, weights[percept]
                        shares += 1
                    rows[state, percept] = entry
                    total += weights[percept]
            if is_move:
                entries[shares], sums[shares] = entry, total
                shares += 1
            waiting -= 1  # at -1 the state is done, and the next line's values go unused
            node, low, high = deferred[waiting, 0], deferred[waiting, 1], deferred[waiting, 2]
        state += 1
        bounds[state] = shares
    return Table(rows[:state], entries, sums, bounds)
