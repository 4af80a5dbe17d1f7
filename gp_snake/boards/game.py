"""What matches, players and front ends know of a two-player game."""

from typing import NamedTuple, Protocol


class Outcome(NamedTuple):
    winner: int | None  # the side, 0 being the one that starts; None for a draw
    reason: str
    line: tuple[str, ...] = ()  # the cells that decided it


class Picture(NamedTuple):
    size: int  # cells along a side
    pieces: dict[str, str]  # a letter for each cell that holds one
    last: list[str]  # the cells of the last move
    check: tuple[str, ...] = ()  # the cell of a king that is in check


class Game(Protocol):
    """A game in progress. A move is a text, as people write it."""

    @property
    def name(self) -> str: ...

    @property
    def title(self) -> str:
        """The name with any options, as `new_game` takes it."""

    @property
    def sides(self) -> tuple[str, str]: ...

    @property
    def moves(self) -> list[str]: ...

    @property
    def turn(self) -> int: ...

    @property
    def outcome(self) -> Outcome | None: ...

    @property
    def opening_length(self) -> int:
        """How many random moves a match's games start with, unless told otherwise."""

    def legal_moves(self) -> list[str]: ...

    def opening_moves(self) -> list[str]:
        """The legal moves from which a random opening draws."""

    def read_move(self, text: str) -> str:
        """The legal move that `text` stands for, or an `InputError` that says why there is none."""

    def play(self, move: str) -> None: ...

    def undo(self) -> None: ...

    def copy(self) -> "Game": ...

    def diagram(self) -> str: ...

    def picture(self) -> Picture: ...

    def rules_in_words(self) -> str:
        """What a stranger needs to read the diagram and name a move."""


def verdict(game: Game, outcome: Outcome | None) -> str:
    if not outcome:
        return "Unfinished."
    result = "Draw" if outcome.winner is None else f"{game.sides[outcome.winner]} wins"
    return f"{result}: {outcome.reason}."
