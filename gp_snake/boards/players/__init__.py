"""The table of players. A row makes one for a game; its keyword-only parameters are the options."""

from collections.abc import Callable

from gp_snake.boards import options
from gp_snake.boards.game import Game
from gp_snake.boards.players.chance import RandomPlayer
from gp_snake.boards.players.external import engine
from gp_snake.boards.players.mcts import MonteCarlo
from gp_snake.boards.players.minimax import evolved, minimax
from gp_snake.boards.players.player import Player

PLAYERS: dict[str, Callable[..., Player]] = {
    "random": RandomPlayer,
    "minimax": minimax,
    "mcts": MonteCarlo,
    "evolved": evolved,
    "engine": engine,
}


def new_player(title: str, game: Game) -> Player:
    """From a name with any options, such as `mcts:seconds=5`."""
    named = options.split(title, "player", PLAYERS)
    return PLAYERS[named.name](game, **options.read_options(named, PLAYERS[named.name]))
