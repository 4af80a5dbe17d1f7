"""The settings of a game, and the cells, headings and turns that the whole package shares."""

import dataclasses
import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.errors import InputError

Cell = tuple[int, int]

# Headings in clockwise order on the screen (y grows downwards), so a turn is an addition.
HEADINGS: tuple[Cell, ...] = ((-1, 0), (0, -1), (1, 0), (0, 1))
WEST, NORTH, EAST, SOUTH = range(4)
LEFT, AHEAD, RIGHT = 3, 0, 1
TURNS = {"l": LEFT, "f": AHEAD, "r": RIGHT}

ENDINGS = ("wall", "body", "starved", "won")

MIN_SIDE, MAX_SIDE = 3, 256
MAX_STARVATION = 1_000_000
WALL, FREE = "#", "."  # the characters of a map
STARTS = ("fixed", "random")


class Start(NamedTuple):
    body: list[Cell]  # head first, in a straight line
    heading: int


@dataclass(frozen=True)
class Rules:
    """The settings of a game: a preset, and the sizes, map and start that may differ from it."""

    preset: str = "standard"
    width: int = 20
    height: int = 20
    start_length: int = 3
    starvation: int = 200
    map: tuple[str, ...] = ()  # the map's rows; empty if the board has no walls inside
    start: str = "fixed"

    def __post_init__(self) -> None:
        room = self.width if self.starts_in_corner else self.width - self.width // 2
        board = f"a board of width {self.width}"
        if self.start == "random":  # the cell ahead must be free too
            room, board = max(self.width, self.height) - 1, f"{self.width} x {self.height} cells"
        if self.start_length > room:
            raise InputError(
                f"a snake of start_length {self.start_length} does not fit on {board}, where the "
                f"most is {room}"
            )

    @functools.cached_property
    def walls(self) -> frozenset[Cell]:
        """The wall cells inside the board."""
        signs = ((x, y, sign) for y, row in enumerate(self.map) for x, sign in enumerate(row))
        return frozenset((x, y) for x, y, sign in signs if sign == WALL)

    @property
    def free_cells(self) -> int:
        """The number of cells that are not walls, which is the length of a snake that has won."""
        return self.width * self.height - len(self.walls)

    @property
    def has_quirks(self) -> bool:
        """Whether the sensors are skewed and food is placed as in the 2014 program."""
        return self.preset == "original"

    @property
    def starts_in_corner(self) -> bool:
        return self.preset == "ehlis"

    @property
    def starts(self) -> NDArray[np.int64]:
        """The possible starts, shaped (starts, 3). A row is the head's x and y, and the heading."""
        return _starts(self)

    def start_of(self, choice: int) -> Start:
        """Return the start that row `choice` of `starts` describes."""
        x, y, heading = self.starts[choice].tolist()
        dx, dy = HEADINGS[heading]
        return Start([(x - dx * i, y - dy * i) for i in range(self.start_length)], heading)

    @property
    def food_margin(self) -> int:
        """The number of rows at the top, and of columns at the left, that never get food."""
        return 1 if self.has_quirks else 0

    def as_dict(self) -> dict[str, Any]:
        """Return the rules as JSON data. `map` and `start` are left out at their defaults."""
        keys = dataclasses.asdict(self) | {"map": list(self.map)}
        return {key: value for key, value in keys.items() if value not in ([], "fixed")}

    @classmethod
    def from_dict(cls, keys: Mapping[str, Any]) -> "Rules":
        return cls(**{**keys, "map": tuple(keys.get("map", ()))})

    def _as_text(self, map_words: str) -> str:
        """Return the preset and the settings that differ from it, with `map_words` for any map."""
        preset = PRESETS[self.preset].as_dict()
        changed = {key: value for key, value in self.as_dict().items() if value != preset.get(key)}
        if self.map:
            changed = {k: v for k, v in changed.items() if k not in ("width", "height")}
            changed["map"] = map_words
        entries = "".join(f", {key}: {value}" for key, value in changed.items())
        return f"{{preset: {self.preset}{entries}}}" if changed else self.preset

    def __str__(self) -> str:
        """Return the rules as text that a config or `--rules` accepts."""
        return self._as_text(json.dumps(self.map))

    @property
    def title(self) -> str:
        """The text of `str`, except that a map is given by its size and its number of walls."""
        return self._as_text(f"{self.width} x {self.height} with {len(self.walls)} walls")

    @property
    def in_words(self) -> str:
        walls = f" with {len(self.walls)} walls" if self.walls else ""
        start = ", from a random start" if self.start == "random" else ""
        board = f"{self.width} x {self.height}{walls}{start}"
        return f"{self.preset}, {board}, starving after {self.starvation:,} moves"


@functools.lru_cache(maxsize=128)
def _starts(rules: Rules) -> NDArray[np.int64]:
    length = rules.start_length
    if rules.start == "fixed":
        in_corner, in_middle = (length - 1, rules.height - 1), (rules.width // 2, rules.height // 2)
        return np.array([(*in_corner, EAST) if rules.starts_in_corner else (*in_middle, WEST)])
    is_free = np.ones((rules.height, rules.width), np.bool_)
    for x, y in rules.walls:
        is_free[y, x] = False
    padded, found = np.pad(is_free, length), []
    for heading, (dx, dy) in enumerate(HEADINGS):
        fits = is_free.copy()
        for ahead in range(1 - length, 2):  # from the tail to the cell in front of the head
            fits &= padded[length + ahead * dy :, length + ahead * dx :][
                : rules.height, : rules.width
            ]
        rows, columns = np.nonzero(fits)
        found.append(np.column_stack([columns, rows, np.full(len(rows), heading)]))
    return np.concatenate(found)


PRESETS = {
    "standard": Rules("standard"),
    "original": Rules("original"),
    # Ehlis's starvation limit is not on record; 300 is our choice.
    "ehlis": Rules("ehlis", width=20, height=11, start_length=9, starvation=300),
}
