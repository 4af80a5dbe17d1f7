"""`network`: the chess move that a network expects of a person."""

import os
from pathlib import Path

import chess
import numpy as np
import torch

from gp_snake.problems.boards.chess.game import as_chess
from gp_snake.problems.boards.chess.model import load_model
from gp_snake.problems.boards.chess.networks import Batch
from gp_snake.problems.boards.chess.positions import position_of, seen_by
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.players.player import Candidate, Decision, Player, Turn


class NetworkPlayer(Player):
    def __init__(self, folder: str | None, temperature: float) -> None:
        self._network = load_model(Path(os.path.expanduser(folder)) if folder else None).network
        self._temperature = temperature
        self.log_odds(chess.Board())  # loads the kernels before any clock runs

    def log_odds(self, board: chess.Board) -> dict[str, float]:
        """Return the log probability of each legal move. A pawn always promotes to a queen."""
        torch.set_num_threads(1)  # the cores are used to play several games at once
        batch = Batch.of(position_of(board))
        with torch.no_grad():
            odds = self._network(batch).move.tolist()
        squares = (
            [seen_by(board.turn, square) for square in part.tolist()]
            for part in (batch.start, batch.end)
        )
        moves = (board.find_move(*pair).uci() for pair in zip(*squares, strict=True))
        return dict(zip(moves, odds, strict=True))

    def choose(self, game: Game, turn: Turn) -> Decision:
        found = self.log_odds(as_chess(game, "network").board)
        moves, odds = list(found), np.array(list(found.values()))
        shares = np.exp(odds - np.logaddexp.reduce(odds))
        best = np.argsort(-odds, kind="stable")[:5]
        # With Gumbel noise, the argmax samples each move in proportion to p ** (1 / temperature).
        noise = self._temperature * np.random.default_rng(turn.key).gumbel(size=len(odds))
        candidates = tuple(Candidate(moves[i], f"{shares[i]:.0%}") for i in best)
        return Decision(moves[int(np.argmax(odds + noise))], candidates)
