"""The table of games. The keyword-only parameters of a game's function are the game's options."""

from collections.abc import Callable, Iterable
from typing import Annotated

from pydantic import Field

from gp_snake.base.errors import needing_extra
from gp_snake.problems.boards import options
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.rows import MAX_K, MAX_SIZE, MIN_K, MIN_SIZE, RowGame, RowRules

Size = Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)]
RowLength = Annotated[int, Field(ge=MIN_K, le=MAX_K)]


def _tictactoe(*, size: Size = 3, k: RowLength = 3, exact: bool = False) -> Game:
    return RowGame(RowRules("tictactoe", size, k, exact))


def _gomoku(*, size: Size = 15, k: RowLength = 5, exact: bool = False) -> Game:
    return RowGame(RowRules("gomoku", size, k, exact))


def _chess(*, fen: str | None = None) -> Game:
    with needing_extra("Chess", "chess"):
        from gp_snake.problems.boards.chess.game import ChessGame
    return ChessGame(fen) if fen else ChessGame()


GAMES: dict[str, Callable[..., Game]] = {
    "tictactoe": _tictactoe,
    "gomoku": _gomoku,
    "chess": _chess,
}


def new_game(title: str) -> Game:
    """Make a game from its name and any options, such as `gomoku:size=19,exact=true`."""
    named = options.split(title, "game", GAMES)
    return GAMES[named.name](**options.keywords_for(named, GAMES[named.name]))


def game_after(title: str, moves: Iterable[str]) -> Game:
    game = new_game(title)
    for move in moves:
        game.play(move)
    return game
