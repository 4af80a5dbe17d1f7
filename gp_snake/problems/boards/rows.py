"""The rules of k in a row (tic-tac-toe and gomoku) in plain Python. `search/` has the kernels."""

import re
import unicodedata
from dataclasses import dataclass
from string import ascii_lowercase as letters

from gp_snake.base.errors import InputError, quoted
from gp_snake.problems.boards.game import Game, Outcome, Picture

MIN_SIZE, MAX_SIZE = 3, len(letters)
MIN_K, MAX_K = 3, 8
EMPTY = -1
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))


@dataclass(frozen=True)
class RowRules:
    name: str
    size: int
    k: int
    exact: bool = False  # if true, a row longer than k does not win

    def __post_init__(self) -> None:
        if self.k > self.size:
            raise InputError(f"{self.k} in a row do not fit on a board of size {self.size}.")

    def __str__(self) -> str:
        usual = PRESETS[self.name]
        changed = [f"{k}={v}".lower() for k, v in vars(self).items() if v != getattr(usual, k)]
        return f"{self.name}:{','.join(changed)}" if changed else self.name


PRESETS = {"tictactoe": RowRules("tictactoe", 3, 3), "gomoku": RowRules("gomoku", 15, 5)}


class RowGame:
    """A game of k in a row.

    A cell's number is `y * size + x` from the top left, and its name is its column and row: a1, b1,
    ...
    """

    sides = ("X", "O")

    def __init__(self, rules: RowRules) -> None:
        self.rules, self.name, self.title = rules, rules.name, str(rules)
        self.opening_length = 4 if rules.size >= 9 and rules.k >= 5 else 0
        self.owners = [EMPTY] * rules.size**2
        self.moves: list[str] = []
        self.turn = 0
        self.outcome: Outcome | None = None

    def name_of(self, cell: int) -> str:
        y, x = divmod(cell, self.rules.size)
        return f"{letters[x]}{y + 1}"

    def cell_of(self, move: str) -> int:
        return (int(move[1:]) - 1) * self.rules.size + letters.index(move[0])

    def legal_moves(self) -> list[str]:
        free = [cell for cell, owner in enumerate(self.owners) if owner == EMPTY]
        return [] if self.outcome else list(map(self.name_of, free))

    def opening_moves(self) -> list[str]:
        """Return the legal moves within three cells of the centre, or all if none is there.

        This keeps an opening's stones close enough to affect each other.
        """
        size, legal = self.rules.size, self.legal_moves()
        return [
            move
            for move in legal
            if all(abs(part - size // 2) <= 3 for part in divmod(self.cell_of(move), size))
        ] or legal

    def read_move(self, text: str) -> str:
        if self.outcome:
            raise InputError("The game is over.")
        plain = re.sub(r"[\s,.-]", "", unicodedata.normalize("NFKC", text[:100]).lower())
        found = re.fullmatch(r"([a-z])([0-9]+)|([0-9]+)([a-z])", plain)
        span = f"from a1 to {self.name_of(len(self.owners) - 1)}"
        if not found:
            raise InputError(f"{quoted(text)} is not a move. Give a column and a row, {span}.")
        column, row = found[1] or found[4], int(found[2] or found[3])
        move = f"{column}{row}"
        if letters.index(column) >= self.rules.size or not 1 <= row <= self.rules.size:
            raise InputError(f"{move} is off the board, which runs {span}.")
        if self.owners[self.cell_of(move)] != EMPTY:
            raise InputError(f"{move} is taken.")
        return move

    def play(self, move: str) -> None:
        move = self.read_move(move)
        cell = self.cell_of(move)
        self.owners[cell] = self.turn
        self.moves.append(move)
        if row := self._winning_row(cell):
            names = tuple(map(self.name_of, row))
            self.outcome = Outcome(self.turn, f"{len(row)} in a row", names)
        elif EMPTY not in self.owners:
            self.outcome = Outcome(None, "the board is full")
        self.turn = 1 - self.turn

    def undo(self) -> None:
        if not self.moves:
            raise InputError("There is no move to undo.")
        self.owners[self.cell_of(self.moves.pop())] = EMPTY
        self.turn, self.outcome = 1 - self.turn, None

    def _winning_row(self, cell: int) -> list[int]:
        size, k, owner = self.rules.size, self.rules.k, self.owners[cell]
        for dx, dy in DIRECTIONS:
            row = [cell]
            for sign in (1, -1):
                x, y = cell % size + sign * dx, cell // size + sign * dy
                while 0 <= x < size and 0 <= y < size and self.owners[y * size + x] == owner:
                    row.append(y * size + x)
                    x, y = x + sign * dx, y + sign * dy
            if len(row) == k or (len(row) > k and not self.rules.exact):
                return sorted(row)
        return []

    def diagram(self) -> str:
        """Return the board as text, with the last move in brackets."""
        size = self.rules.size
        lines = ["   " + " ".join(letters[:size])]
        for y in range(size):
            marks = "".join(" " + "XO."[owner] for owner in self.owners[y * size : (y + 1) * size])
            if self.moves and (last := self.cell_of(self.moves[-1])) // size == y:
                at = 2 * (last % size)
                marks = f"{marks[:at]}[{marks[at + 1]}]{marks[at + 3 :]}"
            lines.append(f"{y + 1:2}{marks}")
        return "\n".join(lines)

    def picture(self) -> Picture:
        stones = {self.name_of(c): self.sides[o] for c, o in enumerate(self.owners) if o != EMPTY}
        return Picture(self.rules.size, stones, self.moves[-1:])

    def rules_in_words(self) -> str:
        return (
            f"{'Exactly ' * self.rules.exact}{self.rules.k} in a row win: across, down or "
            "diagonally. A move is the column letter and row number of an empty cell (.), from a1 "
            f"at the top left to {self.name_of(len(self.owners) - 1)}. The last is in brackets."
        )


def as_rows(game: Game, player: str) -> RowGame:
    """Return `game` as a RowGame, or raise InputError to say that `player` cannot play it."""
    if not isinstance(game, RowGame):
        raise InputError(f"{player} plays tictactoe and gomoku, not {game.name}.")
    return game
