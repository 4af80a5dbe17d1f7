"""The interface of a two-player game, as matches, players and front ends use it."""

from typing import NamedTuple, Protocol


class Outcome(NamedTuple):
    winner: int | None  # the winning side (side 0 starts), or None for a draw
    reason: str
    line: tuple[str, ...] = ()  # the cells that decided the game


class Picture(NamedTuple):
    """What a front end needs to draw the board."""

    size: int  # cells along a side
    pieces: dict[str, str]  # a letter for each cell that holds one
    last: list[str]  # the cells of the last move
    check: tuple[str, ...] = ()  # the cell of a king that is in check


class Game(Protocol):
    """A game in progress. Moves are strings, in the notation that people write."""

    name: str
    title: str  # the name with any options, as `new_game` takes it
    sides: tuple[str, str]
    moves: list[str]
    outcome: Outcome | None
    opening_length: int  # the default number of random moves that start each game of a match

    @property
    def turn(self) -> int: ...

    def legal_moves(self) -> list[str]: ...

    def opening_moves(self) -> list[str]:
        """Return the legal moves from which a random opening is drawn."""

    def read_move(self, text: str) -> str:
        """Return the legal move that `text` stands for, or raise InputError with the reason."""

    def play(self, move: str) -> None: ...

    def undo(self) -> None: ...

    def diagram(self) -> str: ...

    def picture(self) -> Picture: ...

    def rules_in_words(self) -> str:
        """Return what a language model must be told to read the diagram and write a move."""


def verdict(game: Game, outcome: Outcome | None) -> str:
    """Return the result as a sentence, such as `X wins: 3 in a row.`"""
    if not outcome:
        return "Unfinished."
    result = "Draw" if outcome.winner is None else f"{game.sides[outcome.winner]} wins"
    return f"{result}: {outcome.reason}."
