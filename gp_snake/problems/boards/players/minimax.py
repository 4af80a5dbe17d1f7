"""`minimax` and `evolved`: one alpha-beta search, with a fixed or an evolved evaluation."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from gp_snake.base.errors import InputError
from gp_snake.base.files import read_text
from gp_snake.config.problems import problem_title, stated_problem
from gp_snake.gp import sexpr
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.gomoku import language
from gp_snake.problems.boards.players.player import Candidate, Decision, Player, Seconds, Turn
from gp_snake.problems.boards.rows import RowGame, as_rows
from gp_snake.problems.boards.search import alphabeta, evaluation, position

CHAMPION = Path(language.__file__).with_name("champion.sexp")
Depth = Annotated[int, Field(ge=1, le=alphabeta.MAX_DEPTH)]
_DEFAULT_DEPTH = 2
_POSITIONS_PER_CLOCK_CHECK = 5_000  # these take a few milliseconds


def _format_value(value: float) -> str:
    if abs(value) > evaluation.LIMIT:
        return "wins" if value > 0 else "loses"
    return f"{value + 0:+,.0f}" if abs(value) >= 100 else f"{value + 0:+.3g}"


class Minimax(Player):
    def __init__(
        self, game: RowGame, program: evaluation.Code, depth: int | None, seconds: float | None
    ) -> None:
        self._program, self._seconds = program, seconds
        self._depth = depth or (alphabeta.MAX_DEPTH if seconds else _DEFAULT_DEPTH)
        self._search(RowGame(game.rules), 1, -1, Turn())  # loads the kernels before any clock runs

    def _search(self, game: RowGame, depth: int, hint: int, turn: Turn) -> position.Record | None:
        """Search to `depth`, trying the cell `hint` first, and return the root's frame.

        Return None if time runs out. A search to depth 1 always finishes.
        """
        state = position.geometry(game.rules), position.position_from_game(game)
        search, frames = alphabeta.workspace(depth)
        frames[0]["best"] = hint
        alphabeta.begin(*state, search, frames, self._program, depth)
        while not alphabeta.advance(
            *state, search, frames, self._program, _POSITIONS_PER_CLOCK_CHECK
        ):
            if depth > 1 and turn.is_over(self._seconds):
                return None
        return frames[0]

    def choose(self, game: Game, turn: Turn) -> Decision:
        """Search by iterative deepening, and play the move of the deepest search that finished."""
        rows = as_rows(game, "minimax")
        root = self._search(rows, 1, -1, turn)
        assert root is not None
        last = min(self._depth, len(rows.owners) - sum(owner >= 0 for owner in rows.owners))
        for depth in range(2, last + 1):
            if root["count"] == 1 or abs(root["value"]) > evaluation.LIMIT:
                break
            if (deeper := self._search(rows, depth, root["best"], turn)) is None:
                break
            root = deeper
        move = rows.name_of(int(root["best"]))
        note = "only" if root["count"] == 1 else _format_value(float(root["value"]))
        note = note if any(owner >= 0 for owner in rows.owners) else "centre"
        # There is only one candidate, since pruning leaves the other moves' values unknown.
        return Decision(move, (Candidate(move, note),))


def minimax(game: Game, *, depth: Depth | None = None, seconds: Seconds | None = None) -> Minimax:
    return Minimax(as_rows(game, "minimax"), evaluation.PUBLISHED, depth, seconds)


def _load_champion(run: str) -> evaluation.Code:
    path = Path(os.path.expanduser(run))
    if os.path.isdir(path):
        path /= "champion.sexp"
        if not path.exists():
            raise InputError(
                f"{run} has no champion.sexp. Is it a run folder, and has it finished?"
            )
    text = read_text(path)
    sexpr.check_format(text, str(path))
    if (stated := stated_problem(text)) not in (None, "gomoku"):
        raise InputError(
            f"{run} plays {problem_title(stated)}. Evolve a board player with: gp-snake run gomoku"
        )
    return evaluation.encode(language.parse(text, str(path)))


def evolved(
    game: Game,
    *,
    depth: Depth | None = None,
    seconds: Seconds | None = None,
    run: str = str(CHAMPION),
) -> Minimax:
    return Minimax(as_rows(game, "evolved"), _load_champion(run), depth, seconds)
