"""`board play` and `board engine`: a player against whoever is on standard input."""

import contextlib
import secrets
import sys
from collections.abc import Iterator

from gp_snake.boards import gomocup
from gp_snake.boards.game import Game, verdict
from gp_snake.boards.games import new_game
from gp_snake.boards.players import new_player
from gp_snake.boards.players.player import Forfeit, Player, Turn
from gp_snake.boards.rows import as_rows
from gp_snake.errors import InputError
from gp_snake.gp.streams import stream_key

_LONGEST_LINE = 1 << 16
_QUIT = ("quit", "q", "exit")


def _lines() -> Iterator[str]:
    while sys.stdin and (line := sys.stdin.buffer.readline(_LONGEST_LINE)):
        yield line.decode("utf-8-sig", errors="replace")


def _undo(game: Game, side: int) -> None:
    """Back to the person's last turn."""
    if len(game.moves) <= side:
        raise InputError("You have no move to undo.")
    game.undo()
    while game.turn != side:
        game.undo()


def _take_turn(game: Game, side: int, lines: Iterator[str]) -> bool:
    """Ask until the person has moved or undone a move. False if they leave."""
    while True:
        print(
            "undo or quit: " if game.outcome else f"{game.sides[side]} to move: ",
            end="",
            flush=True,
        )
        typed = next(lines, "quit").strip()
        if not sys.stdin or not sys.stdin.isatty():
            print()
        if typed.lower() in _QUIT or (game.outcome and not typed):
            return False
        try:
            if typed.lower() in ("undo", "u"):
                _undo(game, side)
            else:
                game.play(typed)
            return True
        except InputError as error:
            print(error, file=sys.stderr)


def _converse(game: Game, player: Player, side: int, seed: int) -> None:
    lines = _lines()
    print(
        f"You are {game.sides[side]}. Type a move such as {game.opening_moves()[0]}, undo or quit."
    )
    while True:
        if game.turn != side and not game.outcome:
            game.play(player.choose(game, Turn(stream_key(seed, len(game.moves)))).move)
            print(f"{game.sides[1 - side]} plays {game.moves[-1]}")
        print(f"\n{game.diagram()}\n")
        if game.outcome:
            print(verdict(game, game.outcome))
        if not _take_turn(game, side, lines):
            return


def play(title: str, opponent: str, side: int, seed: int | None) -> None:
    game = new_game(title)
    with contextlib.closing(new_player(opponent, game)) as player:
        try:
            _converse(game, player, side, secrets.randbits(32) if seed is None else seed)
        except Forfeit as forfeit:
            print(f"{game.sides[side]} wins: {game.sides[1 - side]} forfeits: {forfeit}.")


def engine(title: str, name: str, seed: int) -> None:
    game = as_rows(new_game(title), "A Gomocup engine")
    with contextlib.closing(new_player(name, game)) as player:
        gomocup.serve(game.rules, player, seed, _lines(), lambda line: print(line, flush=True))
