"""The reference game: plain Python, written to be read beside the rules in the docs."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from gp_snake.gp.streams import draw
from gp_snake.problems.snake.rules import HEADINGS, TURNS, Cell, Rules, Start

UNFINISHED = "unfinished"  # the ending of a trace that was cut short
# The index of the draw that chooses a game's start. The draws for its food count from 0.
START_DRAW = -1


@dataclass
class _Candidates:
    """The random cells that a game tries for its food.

    This is a class and not a generator, so that a game can be copied and pickled.
    """

    rules: Rules
    key: int
    attempts: int = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Cell:
        rules, margin = self.rules, self.rules.food_margin
        high, low = divmod(draw(self.key, self.attempts), 1 << 32)
        self.attempts += 1
        return (
            margin + (low * (rules.width - margin) >> 32),
            margin + (high * (rules.height - margin) >> 32),
        )


def food_candidates(rules: Rules, key: int, number: int) -> Iterator[Cell]:
    """Return the cells that game `number` of stream `key` tries in turn when it places food."""
    return _Candidates(rules, draw(key, number))


def drawn_start(rules: Rules, key: int, number: int) -> Start:
    """Return the start of game `number` of stream `key`."""
    bits = draw(draw(key, number), START_DRAW)
    return rules.start_of((bits >> 32) * len(rules.starts) >> 32)


class Game:
    """One game of Snake, which `move` changes in place.

    Args:
        rules: The rules to play by.
        candidates: The cells to try in turn for each new food, until one is free.
        start: The snake's first position. It may be left out if the rules have a fixed start.
    """

    def __init__(
        self, rules: Rules, candidates: Iterator[Cell], start: Start | None = None
    ) -> None:
        assert start or rules.start == "fixed"
        self.rules, self.start = rules, start or rules.start_of(0)
        self.body = deque(self.start.body)  # head first
        self.heading = self.start.heading
        self.time = 0  # completed moves
        self.hunger = 0  # moves since the last food
        self.ending: str | None = None
        self._candidates = candidates
        self.food = self._new_food()

    @classmethod
    def numbered(cls, rules: Rules, key: int, number: int) -> "Game":
        """Return game `number` of stream `key`, before its first move."""
        return cls(rules, food_candidates(rules, key, number), drawn_start(rules, key, number))

    @property
    def head(self) -> Cell:
        return self.body[0]

    @property
    def tail(self) -> Cell:
        return self.body[-1]

    def direction(self, turn: int) -> Cell:
        """Return the step (dx, dy) that a move with this turn would take."""
        return HEADINGS[(self.heading + turn) % 4]

    def neighbour(self, turn: int) -> Cell:
        """Return the cell that a move with this turn would enter."""
        (x, y), (dx, dy) = self.head, self.direction(turn)
        return x + dx, y + dy

    def is_wall(self, cell: Cell) -> bool:
        is_inside = 0 <= cell[0] < self.rules.width and 0 <= cell[1] < self.rules.height
        return not is_inside or cell in self.rules.walls

    def move(self, turn: int) -> None:
        """Turn and advance one cell. A crash ends the game and leaves the snake where it was."""
        target = self.neighbour(turn)
        eats = target == self.food
        tail_makes_way = target == self.tail and not eats
        if self.is_wall(target):
            self.ending = "wall"
        elif target in self.body and not tail_makes_way:
            self.ending = "body"
        else:
            self.heading = (self.heading + turn) % 4
            self.time += 1
            if eats:
                self._grow(target)
            else:
                self._slide(target)

    def _slide(self, target: Cell) -> None:
        self.body.appendleft(target)
        self.body.pop()
        self.hunger += 1
        if self.hunger == self.rules.starvation:
            self.ending = "starved"

    def _grow(self, target: Cell) -> None:
        self.body.appendleft(target)
        self.hunger = 0
        if len(self.body) == self.rules.free_cells:
            self.ending = "won"
        else:
            self.food = self._new_food(also_free=target if self.rules.has_quirks else None)

    def _new_food(self, also_free: Cell | None = None) -> Cell:
        cells = (cell for cell in self._candidates if cell not in self.rules.walls)
        return next(cell for cell in cells if cell == also_free or cell not in self.body)


@dataclass(frozen=True)
class Trace:
    """One game: its foods in order, its completed moves, how it ended and how it began."""

    foods: list[Cell]
    moves: str
    ending: str
    start: Start

    def as_dict(self, rules: Rules) -> dict[str, Any]:
        """Return the data that `--trace` writes. The start is included only if it is random."""
        start = {"start": self.start.body, "heading": HEADINGS[self.start.heading]}
        facts = {"foods": self.foods, "moves": self.moves, "ending": self.ending}
        return facts | (start if rules.start == "random" else {})

    def replay(self, rules: Rules) -> Iterator[Game]:
        """Yield the game before the first move and after each, as one object changed in place."""
        game = Game(rules, iter(self.foods), self.start)
        yield game
        for move in self.moves:
            game.move(TURNS[move])
            yield game
