"""The nine published sensors as look-up tables.

A *situation* is a number below 2,000 that holds all that these sensors can depend on. The move loop
adds it up, in a few loads from memory, as

    heading + SURROUNDINGS * surroundings + FOOD * place of the food

- The heading is 0 to 3.
- The surroundings are 0 to 19. They tell which of the head's four neighbours are blocked. Under the
  quirks of the `original` rules, they tell instead which of two diagonal neighbours are blocked,
  and on which side of the head, if any, the tail lies.
- The place of the food is 0 to 24. It is the food's offset from the head, with each of x and y
  clipped to the range from -2 to 2.

A *percept* is a combination of answers that the nine sensors can give together. Far fewer than 512
combinations can occur. They are numbered from 0, and each state of a machine has an entry for each
of them. The numbering differs with and without the quirks, but not with the board.
"""

import functools
from collections import deque
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.rules import HEADINGS, PRESETS, Cell
from gp_snake.problems.snake.sensors import TABULATED
from gp_snake.problems.snake.sensors.board import Grid

# The multipliers in the sum above.
SURROUNDINGS = 4
FOOD = 20 * SURROUNDINGS
_FOOD_OFFSETS = [(dx, dy) for dy in range(-2, 3) for dx in range(-2, 3)]  # 2 means 2 or more
SET_BITS = 63  # a set of percepts is two int64 words, each with this many bits in use
_FAR_AWAY = (-9, -9)  # the offset of a tail that is not next to the head


class Percepts(NamedTuple):
    """The percepts of one kind of rules: with the quirks, or without.

    Attributes:
        answers: For each percept, a number whose bit i is the answer of `if-i`.
        of_situation: For each situation, its percept.
        holding: Sets of percepts, shaped (10, 2). Row i is the set in which sensor i holds, and the
            last row is the set of all percepts.
    """

    answers: NDArray[np.int64]
    of_situation: NDArray[np.uint8]
    holding: NDArray[np.int64]


def _surroundings(quirks: bool) -> Iterator[tuple[int, list[Cell], Cell]]:
    """Yield each number for the surroundings, with the offsets of its blocked cells and tail.

    The numbers must match those that the move loop in `lanes` adds up.
    """
    probes = [(-1, -1), (1, 1)] if quirks else HEADINGS
    tails = [_FAR_AWAY, *HEADINGS] if quirks else [_FAR_AWAY]
    for number, (tail, bits) in enumerate(product(tails, range(1 << len(probes)))):
        yield number, [probe for i, probe in enumerate(probes) if bits >> i & 1], tail


@functools.cache
def percepts(quirks: bool) -> Percepts:
    """Find the percepts by asking the reference sensors about every situation."""
    game = Game(PRESETS["original" if quirks else "standard"], iter([(0, 0)]))
    x, y = game.head
    answers = {}
    for surroundings, blocked, tail in _surroundings(quirks):
        game.body = deque((x + dx, y + dy) for dx, dy in [(0, 0), *blocked, tail])
        for place, (dx, dy) in enumerate(_FOOD_OFFSETS):
            game.food = x + dx, y + dy
            if not quirks and game.food in game.body:
                continue
            for heading in range(4):
                game.heading = heading
                situation = heading + SURROUNDINGS * surroundings + FOOD * place
                held = (s.holds(game, s.argument) << i for i, s in enumerate(TABULATED))
                answers[situation] = sum(held)
    distinct, numbers = np.unique(list(answers.values()), return_inverse=True)
    of_situation = np.zeros(FOOD * len(_FOOD_OFFSETS), np.uint8)
    of_situation[list(answers)] = numbers
    holding = np.zeros((len(TABULATED) + 1, 2), np.int64)
    for number, bits in enumerate(distinct.tolist()):
        word, bit = divmod(number, SET_BITS)
        holding[[*(i for i in range(len(TABULATED)) if bits >> i & 1), -1], word] |= 1 << bit
    return Percepts(distinct.astype(np.int64), of_situation, holding)


def offset_terms(grid: Grid) -> NDArray[np.void]:
    """Return what the `food` and the `tail` add to a situation, for each offset from the head.

    The row for a cell is `cell - head + len(terms) // 2`. The tail's term applies only under the
    quirks.
    """
    dy, dx = np.mgrid[-grid.height : grid.height + 1, -grid.width : grid.width + 1]
    food = FOOD * ((dy.clip(-2, 2) + 2) * 5 + dx.clip(-2, 2) + 2)
    tail = sum(((dx == x) & (dy == y)) * (i + 1) for i, (x, y) in enumerate(HEADINGS))
    terms = np.empty(food.size, [("food", np.uint16), ("tail", np.uint16)])
    terms["food"], terms["tail"] = food.ravel(), 4 * SURROUNDINGS * np.ravel(tail)
    return terms
