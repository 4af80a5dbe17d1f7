"""The table of players.

Each entry makes a player for a game, and its keyword-only parameters are the player's options.
"""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from gp_snake.base.errors import InputError, needing_extra
from gp_snake.gp.streams import draw
from gp_snake.problems.boards import options
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.llm.services import service_for
from gp_snake.problems.boards.players.gomocup_engine import GomocupEngine
from gp_snake.problems.boards.players.mcts import MonteCarlo
from gp_snake.problems.boards.players.minimax import evolved, minimax
from gp_snake.problems.boards.players.player import Decision, Player, Seconds, Turn
from gp_snake.problems.boards.players.process import command_for
from gp_snake.problems.boards.rows import as_rows


class RandomPlayer(Player):
    def choose(self, game: Game, turn: Turn) -> Decision:
        moves = game.legal_moves()
        return Decision(moves[draw(turn.key, 0) % len(moves)])


def _engine(
    game: Game,
    *,
    path: str,
    seconds: Seconds = 1.0,
    startup: Seconds = 30.0,
    depth: Annotated[int, Field(ge=1, le=200)] | None = None,
    set: str = "",
) -> Player:
    if game.name == "chess":
        from gp_snake.problems.boards.players.uci_engine import UciEngine

        return UciEngine(command_for(path), seconds, startup, depth, set)
    if as_rows(game, "engine").rules.k != 5:
        raise InputError(f"Gomocup engines play five in a row, which {game.title} is not.")
    if depth or set:
        raise InputError("engine: depth and set are for chess engines.")
    return GomocupEngine(command_for(path), seconds, startup)


def _network(
    game: Game, *, model: str | None = None, temperature: Annotated[float, Field(ge=0, le=10)] = 0
) -> Player:
    if game.name != "chess":
        raise InputError(f"network plays chess, not {game.name}.")
    with needing_extra("network", "chess"):
        from gp_snake.problems.boards.players.network import NetworkPlayer
    return NetworkPlayer(model, temperature)


def _llm(
    game: Game,
    *,
    preset: str = "custom",
    region: str | None = None,
    url: str | None = None,
    model: str | None = None,
    seconds: Seconds = 180.0,
    tries: Annotated[int, Field(ge=1, le=10)] = 3,
    tokens: Annotated[int, Field(ge=1, le=1_000_000)] | None = None,
) -> Player:
    with needing_extra("llm", "llm"):
        from gp_snake.problems.boards.llm.player import LanguageModel
    return LanguageModel(service_for(preset, url, model, region), seconds, tries, tokens)


PLAYERS: dict[str, Callable[..., Player]] = {
    "random": lambda game: RandomPlayer(),
    "minimax": minimax,
    "mcts": MonteCarlo,
    "evolved": evolved,
    "network": _network,
    "llm": _llm,
    "engine": _engine,
}


def new_player(title: str, game: Game) -> Player:
    """Make a player from its name and any options, such as `mcts:seconds=5`."""
    named = options.split(title, "player", PLAYERS)
    return PLAYERS[named.name](game, **options.keywords_for(named, PLAYERS[named.name]))


def with_model_name(title: str) -> str:
    """Add the model's name to an `llm` player's title, since a preset's model changes over time."""
    name, given = options.split(title, "player", PLAYERS)
    if name != "llm" or "model" in given:
        return title
    service = service_for(
        given.get("preset", "custom"), given.get("url"), None, given.get("region")
    )
    return f"{title},model={service.model}"
