"""Matches and leagues: spreading their games over the cores, and storing them."""

import contextlib
import datetime
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from threading import Event
from typing import NamedTuple

import numpy as np

from gp_snake.base.errors import InputError, printable
from gp_snake.base.files import MEGABYTE, check_writable, read_text, save_output
from gp_snake.base.parallel.workers import open_workers
from gp_snake.problems.boards.game import Game, Outcome
from gp_snake.problems.boards.games import game_after, new_game
from gp_snake.problems.boards.matches import Fixture, Record, play_fixture
from gp_snake.problems.boards.players import new_player, with_model_name
from gp_snake.problems.boards.ratings import Results

FORMAT = 1  # the version of the JSON format for saved games
MAX_GAMES, MAX_PLAYERS = 1_000_000, 32
_MAX_GAMES_PER_FIXTURE = 200
_WINNERS = {0: 0, 1: 1, None: None}

Pair = tuple[int, int]
Played = dict[Pair, list[Record]]


@dataclass(frozen=True)
class RoundRobin:
    """A tournament in which every pair of players meets. A match is a round robin of two."""

    game: str
    players: Sequence[str]
    games: int  # for each pair
    seed: int
    opening: int | None = None  # the number of random first moves; None uses the game's default
    swap: bool = True

    def __post_init__(self) -> None:
        game = new_game(self.game)
        if not 2 <= len(self.players) <= MAX_PLAYERS:
            raise InputError(f"Give from 2 to {MAX_PLAYERS} players.")
        if not 1 <= self.total <= MAX_GAMES:
            raise InputError(f"There must be from 1 to {MAX_GAMES:,} games, not {self.total:,}.")
        for title in self.players:
            new_player(title, game).close()

    @property
    def pairs(self) -> list[Pair]:
        return list(combinations(range(len(self.players)), 2))

    @property
    def total(self) -> int:
        return self.games * len(self.pairs)

    def play(
        self, jobs: int | None, on_game: Callable[[], None], finished: Played | None = None
    ) -> Played:
        """Play all the games, and return their records by pair.

        Each record is also added to `finished` as its game ends, so that the caller still has the
        finished games after an interruption.
        """
        opening = new_game(self.game).opening_length if self.opening is None else self.opening
        records = {} if finished is None else finished
        records.update({pair: [] for pair in self.pairs})

        def work(task: tuple[Pair, range], abandoned: Event | None) -> None:
            pair, numbers = task
            players = self.players[pair[0]], self.players[pair[1]]
            fixture = Fixture(self.game, players, self.seed, opening, self.swap, numbers)
            with contextlib.closing(play_fixture(fixture, abandoned or Event())) as games:
                for record in games:
                    records[pair].append(record)
                    on_game()

        with open_workers(jobs) as workers:
            size = max(1, min(_MAX_GAMES_PER_FIXTURE, self.games // (8 * workers.count)))
            numbers = range(self.games)
            # The pairs take turns, so that a league that is cut short is still balanced.
            tasks = [(pair, numbers[n : n + size]) for n in numbers[::size] for pair in records]
            workers.map(work, tasks)
        return in_order(records)


def in_order(played: Played) -> Played:
    """Sort each pair's records by round and starter, which is the order of the games' numbers."""
    return {pair: sorted(records, key=lambda r: r[:2]) for pair, records in played.items()}


def results_from_records(records: Sequence[Record]) -> Results:
    rounds, points = zip(*((record.round, record.points) for record in records), strict=True)
    return Results(np.array(rounds, np.intp), np.array(points))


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
