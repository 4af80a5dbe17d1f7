"""A program as a minimal state machine: the table that the engine plays, and its fingerprint.

A *state* is a point at which the program starts, or resumes after a move. A state has an *entry*
for each percept (see `percepts`). An entry is one of:

    target << 2 | turn     make the move, then go to the state `target`
    target << 2 | ASK      go to the question `target`

A *question* names an asked sensor, and has an entry for each of its two answers. Questions keep the
tree's own order, so a sensor runs only where the program would ask it.

A `Machine` is a sequence of 32-bit *words*. The first two are the numbers of states and of
questions. The starting state's entries come next. The other states and the questions follow, in the
order in which a breadth-first search reaches them. A question is three words: NO, YES and SENSOR.
Each `target` is an offset in words from the start of the machine.

Equal machines play alike. The converse holds for programs that use only the published sensors: if
they respond alike to every sequence of percepts, their machines are equal. A machine depends on
whether the rules have the quirks, and on nothing else in the rules.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, NewType

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.base.jit import compilable, inlined, is_ready, kernel, rarely, should_use_kernel
from gp_snake.gp.ragged import Ragged
from gp_snake.gp.streams import compiled_draw
from gp_snake.problems.snake.engine.flow import NO, SENSOR, YES, may_ask
from gp_snake.problems.snake.engine.percepts import Percepts, percepts
from gp_snake.problems.snake.engine.questions import (
    ASK,
    FOUND,
    MERGED,
    Questions,
    add_question,
    start_list,
)
from gp_snake.problems.snake.engine.tabulating import Integers, Table, tabulate
from gp_snake.problems.snake.rules import Rules

Machine = NewType("Machine", bytes)
HEADER = 2  # the words before the starting state
# The room for one program's questions. If a program needs more, compiling restarts with more room.
USUAL_QUESTIONS = 4096
_FEW_PROGRAMS = 8  # up to this many, plain Python may stand in for an uncompiled kernel


@inlined
def _merged_entry(entry: int, groups: Integers, question_entries: Integers) -> int:
    """Return what an entry of the table becomes once each group of states is merged into one."""
    if entry & 3 == ASK:
        return int(question_entries[at(entry >> 2)])
    return int(groups[at(entry >> 2)] << 2 | entry & 3)


@compilable
def _merge_questions(questions: Questions, groups: Integers, new_entries: Integers) -> None:
    """Fill the MERGED list with the questions as they are once each group of states is merged.

    `new_entries` gets, at each place of the FOUND list, the entry that replaces that question.
    """
    start_list(questions, MERGED)
    # A question leads only to earlier questions, whose new entries are therefore ready.
    for place in range(0, questions.counts[FOUND], 3):
        yes = _merged_entry(questions.lists[FOUND, place + YES], groups, new_entries)
        no = _merged_entry(questions.lists[FOUND, place + NO], groups, new_entries)
        sensor = questions.lists[FOUND, place + SENSOR]
        new_entries[place] = add_question(questions, MERGED, sensor, yes, no)


@inlined
def _question_words(questions: Questions | None) -> int:
    """Return the number of words that the questions in the FOUND list take."""
    if questions is None:
        return 0
    return int(questions.counts[FOUND])


@compilable
def _minimise(table: Table, questions: Questions | None) -> tuple[bool, Integers, Integers]:
    """Group the states that behave alike, by Moore's algorithm.

    All states start in one group, and groups are split until the rows within each group agree. Rows
    are compared by their hashes while splitting, and in full at the end.

    Returns:
        Whether the grouping is right, which it is unless hashes collided; for each state, the first
            state of its group; and the `new_entries` of `_merge_questions`.
    """
    states, slot_count = len(table.rows), 4
    while slot_count < 2 * states:
        slot_count *= 2
    groups, new_entries = np.zeros(states, np.int64), np.empty(_question_words(questions), np.int64)
    hashes, slots = np.empty(states, np.uint64), np.empty(slot_count, np.int64)
    previous, count = 0, 1
    while True:
        if questions is not None:
            _merge_questions(questions, groups, new_entries)
        if count <= previous or count == states:
            break
        for state in range(states):
            hashes[state] = 0
            for share in range(table.share_bounds[state], table.share_bounds[state + 1]):
                entry = _merged_entry(table.share_entries[share], groups, new_entries)
                hashes[state] += table.share_weights[share] * compiled_draw(np.uint64(0), entry)
        previous, count, slots[:] = count, 0, -1
        for state in range(states):
            slot = np.int64(hashes[state] >> np.uint64(32)) & (slot_count - 1)
            while slots[slot] >= 0 and hashes[slots[slot]] != hashes[state]:
                slot = (slot + 1) & (slot_count - 1)
            if slots[slot] < 0:
                slots[slot], count = state, count + 1
            groups[state] = slots[slot]
    for state in range(states):
        for percept in range(table.rows.shape[1] if groups[state] != state else 0):
            own, first = table.rows[state, percept], table.rows[groups[state], percept]
            if _merged_entry(own, groups, new_entries) != _merged_entry(first, groups, new_entries):
                return False, groups, new_entries
    return True, groups, new_entries


@compilable
def _write_machine(
    table: Table,
    groups: Integers,
    new_entries: Integers,
    questions: Questions | None,
    words: NDArray[np.uint32],
) -> int:
    """Write the minimal machine into `words`, and return the number of words written.

    States and questions are written in breadth-first order from the starting state. That order does
    not depend on the shape of the tree, so equivalent programs get the same words.
    """
    width, states = table.rows.shape[1], len(groups)
    # An item is a state's number, or `states` plus a question's place. `offsets` holds where each
    # item is written, or 0 if the search has not reached it yet.
    offsets, queue = (
        np.zeros(states + _question_words(questions), np.int64),
        np.zeros(states + _question_words(questions), np.int64),
    )
    offsets[0], size, queued, done = HEADER, HEADER + width, 1, 0
    words[0], words[1] = 1, 0
    while done < queued:
        item, done = queue[done], done + 1
        is_state = item < states
        for place in range(width if is_state else 2):
            if questions is not None and not is_state:
                entry = questions.lists[MERGED, item - states + place]
            else:
                entry = _merged_entry(table.rows[at(item), at(place)], groups, new_entries)
            asks = entry & 3 == ASK
            target = at((entry >> 2) + (states if asks else 0))
            if rarely(offsets[target] == 0):
                offsets[target], queue[queued], queued = size, target, queued + 1
                size += 3 if asks else width
                words[np.int64(asks)] += 1
            words[at(offsets[at(item)] + place)] = offsets[target] << 2 | entry & 3
        if questions is not None and not is_state:
            words[offsets[item] + SENSOR] = questions.lists[MERGED, item - states + SENSOR]
    return int(size)


def _new_compiler(name: str) -> Any:
    """Return a new kernel that compiles programs to machines.

    There is one kernel for programs with questions and one for programs without. They have the same
    source, but are separate so that either can be ready before the other is compiled.
    """

    def compile_all(
        codes: NDArray[np.uint8], bounds: Integers, percepts: Percepts, questions: Questions | None
    ) -> NDArray[np.uint32]:
        """Return the words of all the programs' machines, end to end.

        `bounds` delimits the programs in `codes`, and is overwritten with the machines' bounds.
        """
        width = len(percepts.answers)
        words, size, start = np.empty(4 * len(codes) + 1024, np.uint32), 0, 0
        weights, salt, program = np.empty(width, np.uint64), 0, 1
        while program < len(bounds):
            salt += 1  # after a hash collision, the same program is tried again with new weights
            for percept in range(width):
                weights[percept] = compiled_draw(np.uint64(salt), percept)
            while program < len(bounds):
                table = tabulate(codes[start : bounds[program]], percepts, weights, questions)
                is_exact, groups, new_entries = _minimise(table, questions)
                if not is_exact:
                    break
                needed = size + HEADER + table.rows.size + _question_words(questions)
                if needed > len(words):
                    full, words = words, np.empty(2 * needed, np.uint32)
                    for place in range(size):
                        words[place] = full[place]
                size += _write_machine(table, groups, new_entries, questions, words[size:])
                start, bounds[program], program = bounds[program], size, program + 1
        return words[:size]

    compile_all.__qualname__ = name
    return kernel(allocates=True)(compile_all)


_PLAIN, _ASKING = _new_compiler("compile_plain"), _new_compiler("compile_asking")


def _compiler_for(programs: Ragged) -> Any:
    """Choose `_PLAIN`, `_ASKING` or `_in_python` to compile these programs.

    All three give the same machines, though `_PLAIN` cannot make questions. A small job uses a
    slower one, so that it need not wait for numba to compile the fastest.
    """
    best, nodes = _ASKING if may_ask(programs.items) else _PLAIN, len(programs.items)
    if is_ready(_ASKING):
        return best if should_use_kernel(best, 1e-7 * nodes) else _ASKING
    is_small = len(programs) <= _FEW_PROGRAMS and not should_use_kernel(best, 5e-4 * nodes)
    return _in_python if is_small else best


def _in_python(*arguments: Any) -> Any:
    """Run the compiler's source as plain Python."""
    with np.errstate(over="ignore"):  # the hashes are meant to overflow
        return _ASKING.py_func(*arguments)


def compile_programs(programs: Ragged, rules: Rules) -> Ragged:
    """Return a row of words, its machine, for each program that `flow` has encoded."""
    compile_all, room = _compiler_for(programs), USUAL_QUESTIONS
    while True:
        bounds = programs.bounds.copy()
        questions = None if compile_all is _PLAIN else Questions.with_room_for(room)
        words = compile_all(programs.items, bounds, percepts(rules.has_quirks), questions)
        if questions is None or not questions.ran_out_of_room:
            return Ragged(words, bounds)
        room *= 8


def in_a_row(machines: Iterable[Machine]) -> Ragged:
    """Return the machines as one `Ragged`, with a row of words for each."""
    return Ragged.of(machines, np.uint32)


def state_count(machine: Machine) -> int:
    return int(np.frombuffer(machine, np.uint32, 1)[0])


def any_has_questions(machines: Ragged) -> bool:
    """Return whether any of the machines has a question."""
    return bool(machines.items[machines.bounds[:-1] + 1].any())


def fingerprint(machine: Machine, rules: Rules, sensor_digest: bytes = b"") -> str:
    """Return 32 hexadecimal digits that identify how a machine plays.

    The hash also covers whether the rules have the quirks, since percepts are numbered differently
    with them. And it covers `sensor_digest`, the digest of the user's sensors, because a machine
    knows a sensor only by its number.
    """
    words = np.frombuffer(machine, np.uint32).astype("<u4").tobytes()
    return hashlib.sha256(bytes([rules.has_quirks]) + words + sensor_digest).hexdigest()[:32]
