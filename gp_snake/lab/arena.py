"""Matches and leagues: spreading their games over the cores, and storing them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from threading import Event
from typing import NamedTuple

import numpy as np

from gp_snake.boards.game import Outcome
from gp_snake.boards.games import new_game
from gp_snake.boards.matches import Fixture, Record, play_fixture
from gp_snake.boards.players import new_player
from gp_snake.boards.ratings import Results
from gp_snake.errors import InputError
from gp_snake.lab.workers import open_workers
from gp_snake.textfile import MEGABYTE, read_text

FORMAT = 1  # of a file of saved games
MAX_GAMES, MAX_PLAYERS = 1_000_000, 32
_LARGEST_FIXTURE = 200

Pair = tuple[int, int]


@dataclass(frozen=True)
class RoundRobin:
    """A match is one of two players."""

    game: str
    players: Sequence[str]
    games: int  # for each pair
    seed: int
    opening: int | None = None  # by default, the game's own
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

    def play(self, jobs: int | None, on_game: Callable[[], None]) -> dict[Pair, list[Record]]:
        opening = new_game(self.game).opening_length if self.opening is None else self.opening

        def work(task: tuple[Pair, range], abandoned: Event | None) -> list[Record]:
            players = self.players[task[0][0]], self.players[task[0][1]]
            fixture = Fixture(self.game, players, self.seed, opening, self.swap, task[1])
            return play_fixture(fixture, abandoned or Event(), on_game)

        records: dict[Pair, list[Record]] = {pair: [] for pair in self.pairs}
        with open_workers(jobs) as workers:
            size = max(1, min(_LARGEST_FIXTURE, self.games // (8 * workers.count)))
            numbers = range(self.games)
            tasks = [(pair, numbers[n : n + size]) for pair in records for n in numbers[::size]]
            for (pair, _), played in zip(tasks, workers.map(work, tasks), strict=True):
                records[pair] += played
        return records


def results_of(records: Sequence[Record]) -> Results:
    rounds, points = zip(*((record.round, record.points) for record in records), strict=True)
    return Results(np.array(rounds, np.intp), np.array(points))


class SavedGame(NamedTuple):
    game: str
    players: list[str]  # by side
    moves: list[str]
    outcome: Outcome


def saved_games(event: RoundRobin, records: dict[Pair, list[Record]]) -> list[SavedGame]:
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
    """JSON, with a game on each line."""
    rows = (
        {
            "game": game,
            "players": players,
            "moves": moves,
            "winner": end.winner,
            "reason": end.reason,
        }
        for game, players, moves, end in games
    )
    return f'{{"format": {FORMAT}, "games": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]}\n"


def read_games(path: Path) -> list[SavedGame]:
    text = read_text(path, 1024 * MEGABYTE)
    try:
        content = json.loads(text)
        if (version := int(content["format"])) <= FORMAT:
            return [
                SavedGame(
                    str(row["game"]),
                    [str(row["players"][side]) for side in (0, 1)],
                    list(map(str, row["moves"])),
                    Outcome({0: 0, 1: 1, None: None}[row["winner"]], str(row["reason"])),
                )
                for row in content["games"]
            ]
    except (ValueError, LookupError, TypeError, RecursionError, OverflowError):
        raise InputError(f"{path} is not a file of saved games, or is damaged.") from None
    raise InputError(f"{path} has a newer format ({version}). Upgrade gp-snake.")
