"""A program as a minimal state machine: the table that the engine plays, and its fingerprint.

A state is a point at which the program can resume. It has an *entry* for each percept:

    target << 2 | turn     make the move, then go to state `target`
    target << 2 | ASK      put question `target`: a sensor beyond the nine, and an entry per answer

Questions keep the tree's own order, so a sensor runs only where the program would ask it. Equal
machines play alike. For the nine sensors, programs that answer all percepts alike have equal ones.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, NewType

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.gp.ragged import Ragged
from gp_snake.gp.streams import compiled_draw
from gp_snake.jit import compilable, inlined, is_ready, kernel, rarely, should_use_kernel
from gp_snake.snake.engine.flow import NO, SENSOR, YES, may_ask
from gp_snake.snake.engine.percepts import Percepts, percepts
from gp_snake.snake.engine.questions import ASK, FOUND, MERGED, Questions, question, start_list
from gp_snake.snake.engine.tabulating import Integers, Table, tabulate
from gp_snake.snake.rules import Rules

# 32-bit words: the number of states and of questions, then the first state's entries, then the
# other states and the questions (NO, YES, SENSOR) as they are met. Targets are word offsets.
Machine = NewType("Machine", bytes)
HEADER = 2
USUAL_QUESTIONS = 4096  # in one program; if there are more, the work starts again with more room
_FEW_PROGRAMS = 8


@inlined
def _renamed(entry: int, groups: Integers, question_entries: Integers) -> int:
    if entry & 3 == ASK:
        return int(question_entries[at(entry >> 2)])
    return int(groups[at(entry >> 2)] << 2 | entry & 3)


@compilable
def _merge_questions(questions: Questions, groups: Integers, new_entries: Integers) -> None:
    """Fill MERGED with the questions as they are once each group is one state."""
    start_list(questions, MERGED)
    for place in range(0, questions.counts[FOUND], 3):  # its entries lead only to earlier ones
        yes = _renamed(questions.lists[FOUND, place + YES], groups, new_entries)
        no = _renamed(questions.lists[FOUND, place + NO], groups, new_entries)
        sensor = questions.lists[FOUND, place + SENSOR]
        new_entries[place] = question(questions, MERGED, sensor, yes, no)


@inlined
def _room_for(questions: Questions | None) -> int:
    if questions is None:
        return 0
    return int(questions.counts[FOUND])


@compilable
def _minimise(table: Table, questions: Questions | None) -> tuple[bool, Integers, Integers]:
    """Moore's algorithm: take all states as one group, and split groups until their rows agree.

    Rows are told apart by their hashes, and compared in full at the end. Returns three things:
    whether no hashes collided; the first state of each state's group; each question's new entry.
    """
    states, slot_count = len(table.rows), 4
    while slot_count < 2 * states:
        slot_count *= 2
    groups, new_entries = np.zeros(states, np.int64), np.empty(_room_for(questions), np.int64)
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
                entry = _renamed(table.share_entries[share], groups, new_entries)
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
            if _renamed(own, groups, new_entries) != _renamed(first, groups, new_entries):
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
    """Write states and questions in the order they are met, which no longer depends on the tree.

    Returns the number of words.
    """
    width, states = table.rows.shape[1], len(groups)
    # States are numbered from 0, and questions after them.
    offsets, met = (
        np.zeros(states + _room_for(questions), np.int64),
        np.zeros(states + _room_for(questions), np.int64),
    )
    offsets[0], size, met_count, done = HEADER, HEADER + width, 1, 0
    words[0], words[1] = 1, 0
    while done < met_count:
        item, done = met[done], done + 1
        is_state = item < states
        for place in range(width if is_state else 2):
            if questions is not None and not is_state:
                entry = questions.lists[MERGED, item - states + place]
            else:
                entry = _renamed(table.rows[at(item), at(place)], groups, new_entries)
            asks = entry & 3 == ASK
            target = at((entry >> 2) + (states if asks else 0))
            if rarely(offsets[target] == 0):
                offsets[target], met[met_count], met_count = size, target, met_count + 1
                size += 3 if asks else width
                words[np.int64(asks)] += 1
            words[at(offsets[at(item)] + place)] = offsets[target] << 2 | entry & 3
        if questions is not None and not is_state:
            words[offsets[item] + SENSOR] = questions.lists[MERGED, item - states + SENSOR]
    return int(size)


def _new_compiler(name: str) -> Any:
    """A kernel of its own for each kind of `questions`, so that either can be ready alone."""

    def compile_all(
        codes: NDArray[np.uint8], bounds: Integers, percepts: Percepts, questions: Questions | None
    ) -> NDArray[np.uint32]:
        """All the machines, end to end. `bounds` of the programs become those of their machines."""
        width = len(percepts.answers)
        words, size, start = np.empty(4 * len(codes) + 1024, np.uint32), 0, 0
        weights, salt, program = np.empty(width, np.uint64), 0, 1
        while program < len(bounds):
            salt += 1  # a collision of hashes is met with new weights
            for percept in range(width):
                weights[percept] = compiled_draw(np.uint64(salt), percept)
            while program < len(bounds):
                table = tabulate(codes[start : bounds[program]], percepts, weights, questions)
                is_exact, groups, new_entries = _minimise(table, questions)
                if not is_exact:
                    break
                needed = size + HEADER + table.rows.size + _room_for(questions)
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
    """All give the same machines. A small job does not wait for the best one to be compiled."""
    best, nodes = _ASKING if may_ask(programs.items) else _PLAIN, len(programs.items)
    if is_ready(_ASKING):
        return best if should_use_kernel(best, 1e-7 * nodes) else _ASKING
    is_small = len(programs) <= _FEW_PROGRAMS and not should_use_kernel(best, 5e-4 * nodes)
    return _in_python if is_small else best


def _in_python(*arguments: Any) -> Any:
    with np.errstate(over="ignore"):  # hashes wrap round
        return _ASKING.py_func(*arguments)


def compile_programs(programs: Ragged, rules: Rules) -> Ragged:
    """The machines of programs encoded by `flow`."""
    compile_all, room = _compiler_for(programs), USUAL_QUESTIONS
    while True:
        bounds = programs.bounds.copy()
        questions = None if compile_all is _PLAIN else Questions.with_room_for(room)
        words = compile_all(programs.items, bounds, percepts(rules.has_quirks), questions)
        if questions is None or not questions.ran_out_of_room:
            return Ragged(words, bounds)
        room *= 8


def in_a_row(machines: Iterable[Machine]) -> Ragged:
    return Ragged.of(machines, np.uint32)


def state_count(machine: Machine) -> int:
    return int(np.frombuffer(machine, np.uint32, 1)[0])


def ask_questions(machines: Ragged) -> bool:
    """Whether any of them does."""
    return bool(machines.items[machines.bounds[:-1] + 1].any())


def fingerprint(machine: Machine, rules: Rules, own_digest: bytes = b"") -> str:
    """Percepts are numbered differently with and without the quirks, so those are part of it.

    So is the digest of any sensors of a user's, which a machine knows only by number.
    """
    words = np.frombuffer(machine, np.uint32).astype("<u4").tobytes()
    return hashlib.sha256(bytes([rules.has_quirks]) + words + own_digest).hexdigest()[:32]
