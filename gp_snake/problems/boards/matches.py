"""Games between players. A game depends on its players, seed and number alone."""

import contextlib
from collections.abc import Generator, Sequence
from threading import Event
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.gp.streams import draw, stream_key
from gp_snake.problems.boards.game import Game, Outcome
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.player import Forfeit, Player, Turn

_OPENING_ATTEMPTS = 100


class Fixture(NamedTuple):
    """A batch of games between one pair of players.

    A *round* is the games that share an opening: two, one from each side, if `swap` is set, and
    otherwise one.
    """

    game: str
    players: tuple[str, str]
    seed: int
    opening: int  # the number of random first moves
    swap: bool
    numbers: range


class Record(NamedTuple):
    round: int
    starter: int  # which of the fixture's two players took the side that starts
    moves: list[str]
    outcome: Outcome
    is_forfeit: bool

    @property
    def points(self) -> float:
        """The points of the fixture's first player: 1, 0.5 or 0."""
        return 0.5 if self.outcome.winner is None else float(self.outcome.winner == self.starter)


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


def play_fixture(fixture: Fixture, abandoned: Event) -> Generator[Record, None, None]:
    """Yield each game's record as it ends. Setting `abandoned` drops the game under way."""
    with contextlib.ExitStack() as stack:
        players = [
            stack.enter_context(contextlib.closing(new_player(title, new_game(fixture.game))))
            for title in fixture.players
        ]
        for number in fixture.numbers:
            round_number, starter = divmod(number, 2) if fixture.swap else (number, 0)
            game = new_game(fixture.game)
            play_opening(game, fixture.opening, stream_key(fixture.seed, "opening", round_number))
            sides = [players[starter], players[1 - starter]]
            key = stream_key(fixture.seed, "match", number)
            outcome = _play_out(game, sides, key, abandoned)
            if abandoned.is_set():
                return
            yield Record(round_number, starter, game.moves, outcome, not game.outcome)
