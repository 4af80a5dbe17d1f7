"""The settings of a game, and the few words of geometry that everything else shares."""

import dataclasses
from dataclasses import dataclass

from gp_snake.errors import InputError

Cell = tuple[int, int]

# Headings in clockwise order on the screen (y grows downwards), so a turn is an addition.
HEADINGS: tuple[Cell, ...] = ((-1, 0), (0, -1), (1, 0), (0, 1))
WEST, NORTH, EAST, SOUTH = range(4)
LEFT, AHEAD, RIGHT = 3, 0, 1
TURNS = {"l": LEFT, "f": AHEAD, "r": RIGHT}

ENDINGS = ("wall", "body", "starved", "won")

MIN_SIDE, MAX_SIDE = 3, 256
MAX_STARVATION = 1_000_000


@dataclass(frozen=True)
class Rules:
    """A preset, and the sizes that may differ from it."""

    preset: str = "standard"
    width: int = 20
    height: int = 20
    start_length: int = 3
    starvation: int = 200

    def __post_init__(self) -> None:
        room = self.width if self.starts_in_corner else self.width - self.width // 2
        if self.start_length > room:
            raise InputError(
                f"a snake of start_length {self.start_length} does not fit on a board of width "
                f"{self.width}, where the most is {room}"
            )

    @property
    def has_quirks(self) -> bool:
        """Whether the sensors are skewed and food is placed as in the 2014 program."""
        return self.preset == "original"

    @property
    def starts_in_corner(self) -> bool:
        return self.preset == "ehlis"

    @property
    def start_heading(self) -> int:
        return EAST if self.starts_in_corner else WEST

    @property
    def start_body(self) -> list[Cell]:
        """The snake's first cells, head first."""
        if self.starts_in_corner:
            return [(x, self.height - 1) for x in reversed(range(self.start_length))]
        return [(self.width // 2 + i, self.height // 2) for i in range(self.start_length)]

    @property
    def food_margin(self) -> int:
        """How many rows and columns, from 0, never get food."""
        return 1 if self.has_quirks else 0

    def __str__(self) -> str:
        """The rules as a config or `--rules` takes them."""
        preset = dataclasses.asdict(PRESETS[self.preset])
        changed = [f"{k}: {v}" for k, v in dataclasses.asdict(self).items() if v != preset[k]]
        return f"{{preset: {self.preset}, {', '.join(changed)}}}" if changed else self.preset


PRESETS = {
    "standard": Rules("standard"),
    "original": Rules("original"),
    # Ehlis's starvation limit is not on record; 300 is our choice.
    "ehlis": Rules("ehlis", width=20, height=11, start_length=9, starvation=300),
}
