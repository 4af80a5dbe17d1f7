"""`random`: any legal move."""

from gp_snake.boards.game import Game
from gp_snake.boards.players.player import Decision, Turn
from gp_snake.gp.streams import draw


class RandomPlayer:
    def __init__(self, game: Game) -> None:
        pass

    def choose(self, game: Game, turn: Turn) -> Decision:
        moves = game.legal_moves()
        return Decision(moves[draw(turn.key, 0) % len(moves)])

    def close(self) -> None:
        pass
