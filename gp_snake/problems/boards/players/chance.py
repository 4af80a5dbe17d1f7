"""`random`: any legal move."""

from gp_snake.gp.streams import draw
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.players.player import Decision, Turn


class RandomPlayer:
    def __init__(self, game: Game) -> None:
        pass

    def choose(self, game: Game, turn: Turn) -> Decision:
        moves = game.legal_moves()
        return Decision(moves[draw(turn.key, 0) % len(moves)])

    def close(self) -> None:
        pass
