"""`board play` and `board engine`: a player against whoever is on standard input."""

import contextlib
import functools
import io
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path

from gp_snake.base.errors import InputError, printable
from gp_snake.gp.streams import stream_key
from gp_snake.problems.boards import gomocup, saving
from gp_snake.problems.boards.game import Game, verdict
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.player import Forfeit, Player, Turn
from gp_snake.problems.boards.players.process import lines_of
from gp_snake.problems.boards.rows import RowGame

_LONGEST_LINE = 1 << 16
_QUIT = ("quit", "q", "exit")
_EXAMPLES = {"tictactoe": "b2", "gomoku": "h8", "chess": "e4, Nf3 or g1f3"}


def _lines() -> Iterator[str]:
    while sys.stdin and (line := sys.stdin.buffer.readline(_LONGEST_LINE)):
        yield line.decode("utf-8-sig", errors="replace")


def _commands() -> Iterator[str]:
    """Yield a tournament manager's lines from standard input. They may end in a bare CR."""
    if sys.stdin and isinstance(sys.stdin.buffer, io.BufferedIOBase):
        yield from (line.lstrip("\ufeff") for line in lines_of(sys.stdin.buffer))


def _undo(game: Game, side: int) -> None:
    """Undo moves back to the person's last turn."""
    count = 2 if game.turn == side else 1
    if len(game.moves) < count:
        raise InputError("You have no move to undo.")
    for _ in range(count):
        game.undo()


def _take_turn(game: Game, side: int, lines: Iterator[str]) -> bool:
    """Prompt until the person moves, undoes or asks for a retry. Return False if they quit."""
    mover, opponent_failed = game.sides[game.turn], game.turn != side and not game.outcome
    prompt = (
        f"retry, undo, quit, or a move for {mover}: " if opponent_failed else f"{mover} to move: "
    )
    while True:
        print("undo or quit: " if game.outcome else prompt, end="", flush=True)
        typed = next(lines, "quit").strip()
        if not sys.stdin or not sys.stdin.isatty():
            print()
        if typed.lower() in _QUIT or (game.outcome and not typed):
            return False
        try:
            if typed.lower() in ("undo", "u"):
                _undo(game, side)
            elif not opponent_failed or typed.lower() not in ("retry", "r", ""):
                game.play(typed)
            return True
        except InputError as error:
            print(error, file=sys.stderr)


def _narrate(piece: str) -> None:
    print("\n".join(map(printable, piece.split("\n"))), end="", file=sys.stderr, flush=True)


def _play_in_terminal(game: Game, player: Player, side: int, seed: int) -> None:
    lines, other = _lines(), game.sides[1 - side]
    print(f"You are {game.sides[side]}. Type a move such as {_EXAMPLES[game.name]}, undo or quit.")
    while True:
        if game.turn != side and not game.outcome:
            try:
                turn = Turn(stream_key(seed, len(game.moves)), narrate=_narrate)
                game.play(player.choose(game, turn).move)
                print(f"\n{other} plays {game.moves[-1]}")
            except Forfeit as forfeit:
                print(f"\n{other} could not move: {forfeit}.")
        print(f"\n{game.diagram()}\n")
        if game.outcome:
            print(verdict(game, game.outcome))
        if not _take_turn(game, side, lines):
            return


def play(title: str, opponent: str, side: int, seed: int | None, save: Path | None) -> None:
    game = new_game(title)
    if save:
        saving.check_save_path(save, title)
    with contextlib.closing(new_player(opponent, game)) as player:
        try:
            _play_in_terminal(game, player, side, secrets.randbits(32) if seed is None else seed)
        finally:
            if save and game.moves:
                players = [opponent, "person"] if side else ["person", opponent]
                saved = saving.SavedGame(game.title, players, game.moves, game.outcome)
                saving.save_games(save, [saved])


def engine(title: str, name: str, seed: int) -> None:
    game, say = new_game(title), functools.partial(print, flush=True)
    with contextlib.closing(new_player(name, game)) as player:
        if isinstance(game, RowGame):
            gomocup.serve(game.rules, player, seed, _commands(), say)
        else:
            from gp_snake.problems.boards.chess import uci

            uci.serve(player, seed, _commands(), say)
