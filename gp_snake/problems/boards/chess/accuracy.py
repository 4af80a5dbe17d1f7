"""How often a network's choice is the move that a person made."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import nn

from gp_snake.problems.boards.chess.networks import Batch
from gp_snake.problems.boards.chess.positions import Positions

BATCH_SIZE = 256


class Accuracy(NamedTuple):
    """How well a network predicts human moves. All but `positions` are means over positions."""

    positions: int
    top1: float
    top3: float
    from_square: float  # how often the likeliest from-square is right, even if it has no legal move
    random: float  # how often a random legal move would match
    loss: float


@torch.no_grad()
def measure(network: nn.Module, batches: Iterable[Positions]) -> Accuracy:
    """Return the network's accuracy on the positions.

    The networks always promote to a queen, so any other promotion counts as a miss.
    """
    network.eval()
    count, sums = 0, Counter[str]()
    for positions in batches:
        batch = Batch.of(positions, next(network.parameters()).device)
        odds = network(batch)
        best = batch.spread(odds.move).flatten(1).topk(3).indices
        hits = (best == 64 * batch.played[:, :1] + batch.played[:, 1:]).cpu()
        hits &= ~torch.tensor(positions["underpromotes"].tolist())[:, None]
        count += len(positions)
        for name, values in {
            "top1": hits[:, 0],
            "top3": hits,
            "from_square": odds.start.argmax(1) == batch.played[:, 0],
            "random": 1 / batch.position.bincount(),
            "loss": odds.loss,
        }.items():
            sums[name] += values.sum().item()
    return Accuracy(count, **{name: total / count for name, total in sums.items()})
