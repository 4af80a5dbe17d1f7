"""Saved games: our JSON format, and PGN for chess."""

import datetime
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError, printable
from gp_snake.base.files import MEGABYTE, check_writable, read_text, save_output
from gp_snake.problems.boards.game import Game, Outcome
from gp_snake.problems.boards.games import game_after, new_game
from gp_snake.problems.boards.matches import Played, RoundRobin
from gp_snake.problems.boards.players import with_model_name

FORMAT = 1  # the version of the JSON format for saved games
_WINNERS = {0: 0, 1: 1, None: None}


class SavedGame(NamedTuple):
    game: str
    players: list[str]  # by side
    moves: list[str]
    outcome: Outcome | None

    def replay_game(self) -> Game:
        return game_after(self.game, self.moves)


def saved_games(event: RoundRobin, records: Played) -> list[SavedGame]:
    title = new_game(event.game).title
    return [
        SavedGame(
            title,
            [event.players[pair[side ^ record.starter]] for side in (0, 1)],
            record.moves,
            record.outcome,
        )
        for pair, played in records.items()
        for record in played
    ]


def games_file(games: Sequence[SavedGame]) -> str:
    """Return the games as JSON text, one on each line. An unfinished game's `reason` is null."""
    rows = (
        {
            "game": game,
            "players": players,
            "moves": moves,
            "winner": end and end.winner,
            "reason": end and end.reason,
        }
        for game, players, moves, end in games
    )
    return f'{{"format": {FORMAT}, "games": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]}\n"


def pgn_file(games: Sequence[SavedGame], date: datetime.date) -> str:
    from gp_snake.problems.boards.chess.game import as_chess

    return "".join(as_chess(g.replay_game(), "PGN").pgn(g.players, g.outcome, date) for g in games)


def check_save_path(path: Path, title: str) -> None:
    """Raise InputError if games of `title` cannot be saved at `path`. Call this before playing."""
    if path.suffix.lower() == ".pgn" and new_game(title).name != "chess":
        raise InputError(f"PGN is for chess. Save {title} in a .json file.")
    if os.path.isfile(path) and path.stat().st_size:
        raise InputError(f"{path} already exists and is never overwritten. Choose another.")
    check_writable(path)


def save_games(path: Path, games: Sequence[SavedGame]) -> None:
    if path.suffix.lower() != ".pgn":
        save_output(path, games_file(games))
        return
    named = [game._replace(players=list(map(with_model_name, game.players))) for game in games]
    save_output(path, pgn_file(named, datetime.date.today()))


def read_games(path: Path) -> list[SavedGame]:
    if path.suffix.lower() == ".pgn":
        raise InputError(f"{path} is PGN, for chess programs. To show games here, save as .json.")
    text = read_text(path, 1024 * MEGABYTE)
    try:
        content = json.loads(text)
        if (version := int(content["format"])) <= FORMAT:
            return [
                SavedGame(
                    str(row["game"]),
                    [str(row["players"][side]) for side in (0, 1)],
                    list(map(str, row["moves"])),
                    Outcome(_WINNERS[row["winner"]], str(row["reason"])) if row["reason"] else None,
                )
                for row in content["games"]
            ]
    except (ValueError, LookupError, TypeError, RecursionError, OverflowError) as error:
        cause = f"missing or unknown: {error}" if isinstance(error, KeyError) else str(error)
        problem = f"is not a JSON file of saved games, or is damaged ({printable(cause)[:100]})"
        raise InputError(f"{path} {problem}.") from None
    raise InputError(f"{path} has a newer format ({version}). Upgrade gp-snake.")
