"""The questions of the program that is being compiled, with equal questions stored once.

A *question* is a decision that needs an asked sensor. It is three numbers: the entry to follow if
the answer is NO, the entry to follow if it is YES, and the SENSOR. `machine` defines an entry. A
question is known by its *place*, which is the index of its first number in a list. Its entries lead
only to moves and to earlier questions.

The lists and their hash table are plain arrays, since numba's own lists and dicts take seconds to
compile.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.base.jit import compilable, inlined, signed
from gp_snake.gp.streams import compiled_draw
from gp_snake.problems.snake.engine.flow import NO, SENSOR, YES

ASK = 2  # marks an entry as a question; it is the only two-bit value that is not a turn
# The two lists: the questions as first found, and the questions after equal states are merged.
FOUND, MERGED = range(2)
_FILLING, _IS_FULL = range(2, 4)  # indices into `Questions.counts`


class Questions(NamedTuple):
    """Fixed room for the two lists of questions, reused from one program to the next.

    If no program tests an asked sensor, the compiler is given None in place of this. numba then
    leaves out the code for questions.

    Attributes:
        lists: One row for FOUND and one for MERGED.
        slots: An open-addressing hash table for the list that is being filled. A slot holds
            `filling << 32 | place`, and is in use only if its `filling` is the current one.
            Starting a list raises the current `filling`, which frees all the slots at once.
        counts: The used length of each list, then the current `filling`, then 1 if a list has
            overflowed.
    """

    lists: NDArray[np.int64]
    slots: NDArray[np.int64]
    counts: NDArray[np.int64]

    @classmethod
    def with_room_for(cls, count: int) -> "Questions":
        """Return empty lists that each have room for `count` questions, a power of 2."""
        slots, counts = np.zeros(2 * count, np.int64), np.zeros(_IS_FULL + 1, np.int64)
        return cls(np.empty((2, 3 * count), np.int64), slots, counts)

    @property
    def ran_out_of_room(self) -> bool:
        """Whether a list has overflowed. If so, the machines made with these lists are wrong."""
        return bool(self.counts[_IS_FULL])


@inlined
def start_list(questions: Questions, which: int) -> None:
    """Empty the list `which`, and make it the list that the hash table serves."""
    questions.counts[which] = 0
    questions.counts[_FILLING] += 1


@compilable
def add_question(questions: Questions, which: int, sensor: int, yes: int, no: int) -> int:
    """Return the entry that leads to this question, and store the question if it is new.

    `which` must be the list that was started last. If both answers lead to the same entry, no
    question is needed, and that entry is returned.
    """
    if yes == no:
        return yes
    lists, slots, counts = questions
    slot = signed(compiled_draw(at(yes << 32 | no), sensor) >> at(32)) & (len(slots) - 1)
    while slots[at(slot)] >> 32 == counts[_FILLING]:
        place = slots[at(slot)] & 0xFFFFFFFF
        has_same_entries = (lists[which, place + YES] == yes) & (lists[which, place + NO] == no)
        if has_same_entries and lists[which, place + SENSOR] == sensor:
            return int(place << 2 | ASK)
        slot = (slot + 1) & (len(slots) - 1)
    place = counts[which]
    if place == lists.shape[1]:
        counts[_IS_FULL] = 1
        return yes
    lists[which, place + NO], lists[which, place + YES] = no, yes
    lists[which, place + SENSOR] = sensor
    slots[at(slot)], counts[which] = counts[_FILLING] << 32 | place, place + 3
    return int(place << 2 | ASK)
