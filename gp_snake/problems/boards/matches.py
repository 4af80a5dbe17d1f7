"""Matches and leagues. A game depends on its players, seed and number alone."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from threading import Event
from typing import NamedTuple

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.base.parallel.workers import open_workers
from gp_snake.gp.streams import draw, stream_key
from gp_snake.problems.boards.game import Game, Outcome
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.player import Forfeit, Player, Turn
from gp_snake.problems.boards.ratings import Results

MAX_GAMES, MAX_PLAYERS = 1_000_000, 32
_MAX_GAMES_PER_TASK = 200
_OPENING_ATTEMPTS = 100


class Record(NamedTuple):
    round: int  # the games that share an opening: one from each side if they swap, or else one
    starter: int  # which of the pair's two players took the side that starts
    moves: list[str]
    outcome: Outcome
    is_forfeit: bool

    @property
    def points(self) -> float:
        """The points of the pair's first player: 1, 0.5 or 0."""
        return 0.5 if self.outcome.winner is None else float(self.outcome.winner == self.starter)


Pair = tuple[int, int]
Played = dict[Pair, list[Record]]


def results_from_records(records: Sequence[Record]) -> Results:
    rounds, points = zip(*((record.round, record.points) for record in records), strict=True)
    return Results(np.array(rounds, np.intp), np.array(points))


def play_opening(game: Game, length: int, key: int) -> None:
    """Make `length` random moves in a new game, and start again if they end the game."""
    for attempt in range(_OPENING_ATTEMPTS):
        while len(game.moves) < length and not game.outcome:
            moves = game.opening_moves()
            game.play(moves[draw(key, attempt * length + len(game.moves)) % len(moves)])
        if not game.outcome:
            return
        while game.moves:
            game.undo()
    raise InputError(f"{game.title} is over within {length} random moves. Use a shorter opening.")


def _play_out(game: Game, sides: Sequence[Player], key: int, abandoned: Event) -> Outcome:
    while not game.outcome and not abandoned.is_set():
        try:
            turn = Turn(draw(key, len(game.moves)), abandoned=abandoned)
            game.play(sides[game.turn].choose(game, turn).move)
        except Forfeit as forfeit:
            return Outcome(1 - game.turn, f"{game.sides[game.turn]} forfeits: {forfeit}")
    return game.outcome or Outcome(None, "abandoned")


@dataclass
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
        self.pairs = list(combinations(range(len(self.players)), 2))
        self.total = self.games * len(self.pairs)
        if not 1 <= self.total <= MAX_GAMES:
            raise InputError(f"There must be from 1 to {MAX_GAMES:,} games, not {self.total:,}.")
        for title in self.players:
            new_player(title, game).close()
        self._records: Played = {pair: [] for pair in self.pairs}

    def _play_game(self, players: Sequence[Player], number: int, abandoned: Event) -> Record:
        round_number, starter = divmod(number, 2) if self.swap else (number, 0)
        game = new_game(self.game)
        opening = game.opening_length if self.opening is None else self.opening
        play_opening(game, opening, stream_key(self.seed, "opening", round_number))
        sides = [players[starter], players[1 - starter]]
        outcome = _play_out(game, sides, stream_key(self.seed, "match", number), abandoned)
        return Record(round_number, starter, game.moves, outcome, not game.outcome)

    def play(self, jobs: int | None, on_game: Callable[[], None]) -> Played:
        """Play all the games. After an interruption, `played` still has the finished ones."""

        def work(task: tuple[Pair, range], closed: Event | None) -> None:
            pair, numbers = task
            abandoned, game = closed or Event(), new_game(self.game)
            with (
                contextlib.closing(new_player(self.players[pair[0]], game)) as first,
                contextlib.closing(new_player(self.players[pair[1]], game)) as second,
            ):
                for number in numbers:
                    record = self._play_game([first, second], number, abandoned)
                    if abandoned.is_set():
                        return
                    self._records[pair].append(record)
                    on_game()

        with open_workers(jobs) as workers:
            size = max(1, min(_MAX_GAMES_PER_TASK, self.games // (8 * workers.count)))
            numbers = range(self.games)
            # The pairs take turns, so that a league that is cut short is still balanced.
            tasks = [(pair, numbers[n : n + size]) for n in numbers[::size] for pair in self.pairs]
            workers.map(work, tasks)
        return self.played()

    def played(self) -> Played:
        """Return the records of each pair that has met, in the order of the games' numbers."""
        return {
            pair: sorted(records, key=lambda record: (record.round, record.starter))
            for pair, records in self._records.items()
            if records
        }
