"""The questions of one program while it is compiled: a list in which equal ones are stored once.

It is made of arrays, since numba's own lists and dicts take seconds to compile.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.gp.streams import compiled_draw
from gp_snake.jit import compilable, inlined, signed
from gp_snake.snake.engine.flow import NO, SENSOR, YES

ASK = 2  # the one value of two bits that is not a turn
FOUND, MERGED = range(2)  # the questions as they are found, and once equal states are one
_FILLING, _IS_FULL = range(2, 4)  # in `Questions.counts`, after the two lists' lengths


class Questions(NamedTuple):
    """Room for two lists. A question is three numbers: its entries for NO and YES, and SENSOR.

    Programs that ask nothing get None instead. numba then leaves out the code for questions.
    """

    lists: NDArray[np.int64]  # a row for FOUND, and one for MERGED
    # A hash table for the list that is being filled: `filling << 32 | place`. Each new start has a
    # higher `filling`, which frees all the slots at once.
    slots: NDArray[np.int64]
    counts: NDArray[np.int64]

    @classmethod
    def with_room_for(cls, count: int) -> "Questions":
        """`count` is a power of 2."""
        slots, counts = np.zeros(2 * count, np.int64), np.zeros(_IS_FULL + 1, np.int64)
        return cls(np.empty((2, 3 * count), np.int64), slots, counts)

    @property
    def ran_out_of_room(self) -> bool:
        """If so, the machines that were made with it are wrong."""
        return bool(self.counts[_IS_FULL])


@inlined
def start_list(questions: Questions, which: int) -> None:
    questions.counts[which] = 0
    questions.counts[_FILLING] += 1


@compilable
def question(questions: Questions, which: int, sensor: int, yes: int, no: int) -> int:
    """The entry for a question in the list that was started last. A pointless one is left out."""
    if yes == no:
        return yes
    lists, slots, counts = questions
    slot = signed(compiled_draw(at(yes << 32 | no), sensor) >> at(32)) & (len(slots) - 1)
    while slots[at(slot)] >> 32 == counts[_FILLING]:
        place = slots[at(slot)] & 0xFFFFFFFF
        is_alike = (lists[which, place + YES] == yes) & (lists[which, place + NO] == no)
        if is_alike and lists[which, place + SENSOR] == sensor:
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
