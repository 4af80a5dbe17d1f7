"""The networks. Each gives the probabilities of a move's from-square and to-square."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gp_snake.problems.boards.chess import features
from gp_snake.problems.boards.chess.positions import Positions


class Batch(NamedTuple):
    planes: Tensor  # (positions, PLANES, 8, 8)
    position: Tensor  # this and the next three have a row for each legal move
    start: Tensor
    end: Tensor
    facts: Tensor
    played: Tensor  # (positions, 2): from and to

    @classmethod
    def of(cls, positions: Positions, device: torch.device | None = None) -> "Batch":
        planes, moves, facts = map(torch.from_numpy, features.features_of(positions))
        played = torch.from_numpy(positions["played"].astype("int64"))
        tensors = (
            planes.view(-1, 8, 8, features.PLANES).permute(0, 3, 1, 2),
            *moves.T,
            facts,
            played,
        )
        return cls(*(tensor.to(device) for tensor in tensors))

    def spread(self, values: Tensor) -> Tensor:
        """Scatter one value per legal move into a (positions, from, to) table of minus infinity."""
        table = values.new_full((len(self.planes), 64, 64), -torch.inf)
        return table.index_put((self.position, self.start, self.end), values)


class Odds(NamedTuple):
    """A network's output, as natural logarithms of probabilities."""

    start: Tensor  # (positions, 64): the log probability of each from-square
    move: Tensor  # for each legal move: log(P(from-square) * P(to-square))
    loss: Tensor  # for each position: the negative log probability of the move played, if any


def _block(inputs: int, outputs: int, bias: bool = True) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=bias)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class PublishedHalf(nn.Module):
    """One of the two networks of samliu21/chess-ai.

    Its dense layers, which act on each square, are written as 1 x 1 convolutions.
    """

    def __init__(self) -> None:
        super().__init__()
        self.a, self.b, self.c = _block(features.PIECE_PLANES, 32), _block(32, 64), _block(64, 256)
        self.d, self.e, self.g = _block(512, 256), _block(320, 256), _block(288, 256)
        self.dense = nn.Sequential()
        for inputs, outputs in [(256, 256), (256, 64), (64, 1)]:
            self.dense.extend([nn.Conv2d(inputs, outputs, 1), nn.BatchNorm2d(outputs)])

    def forward(self, planes: Tensor) -> Tensor:
        a = self.a(planes)
        b = self.b(a)
        c = self.c(b)
        d = self.d(torch.cat([c, c], 1))
        e = self.e(torch.cat([d, b], 1))
        g = self.g(torch.cat([e, a], 1))
        return functional.log_softmax(self.dense(g).flatten(1), 1)


class Published(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.start, self.end = PublishedHalf(), PublishedHalf()

    def forward(self, batch: Batch) -> Odds:
        planes = batch.planes[:, : features.PIECE_PLANES]
        start, end = self.start(planes), self.end(planes)
        played = batch.played.clamp(max=63)
        loss = -(start.gather(1, played[:, :1]) + end.gather(1, played[:, 1:])).flatten()
        return Odds(
            start, start[batch.position, batch.start] + end[batch.position, batch.end], loss
        )


class Small(nn.Module):
    """One residual trunk, and a head that scores each legal move by its two squares and its facts.

    A from-square's probability is the sum over its moves. So a move's probability is that of its
    from-square times that of its to-square given the from-square. Two independent heads could not
    say which piece goes to which square.
    """

    WIDTH, BLOCKS, HEAD = 32, 2, 96

    def __init__(self) -> None:
        super().__init__()
        width, head = self.WIDTH, self.HEAD
        self.stem = nn.Conv2d(features.PLANES, width, 3, padding=1, bias=False)
        self.place = nn.Parameter(torch.zeros(width, 8, 8))
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm2d(width),
                nn.ReLU(),
                _block(width, width, bias=False),
                nn.Conv2d(width, width, 3, padding=1, bias=False),
            )
            for _ in range(self.BLOCKS)
        )
        self.top = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU())
        self.whole = nn.Sequential(
            nn.Linear(64 * width, 128), nn.LayerNorm(128), nn.ReLU(), nn.Linear(128, head)
        )
        self.move = nn.Linear(2 * width + features.FACTS * features.FACT_VALUES, head)
        self.route = nn.Parameter(torch.zeros(64 * 64, 16))
        self.route_up = nn.Linear(16, head, bias=False)
        self.judge = nn.Sequential(nn.ReLU(), nn.Linear(head, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, batch: Batch) -> Odds:
        trunk = self.stem(batch.planes) + self.place
        for block in self.blocks:
            trunk = trunk + block(trunk)
        squares = self.top(trunk).permute(0, 2, 3, 1).reshape(-1, self.WIDTH)
        facts = squares.new_zeros(len(batch.facts), features.FACTS, features.FACT_VALUES)
        parts = [
            squares.index_select(0, 64 * batch.position + batch.start),
            squares.index_select(0, 64 * batch.position + batch.end),
            facts.scatter_(2, batch.facts[..., None], 1.0).flatten(1),
        ]
        whole = self.whole(squares.view(len(trunk), -1)).index_select(0, batch.position)
        route = self.route_up(self.route.index_select(0, 64 * batch.start + batch.end))
        weights = self.judge(self.move(torch.cat(parts, 1)) + whole + route).flatten()

        most = weights.new_full((len(trunk),), -torch.inf)
        most = most.scatter_reduce(0, batch.position, weights.detach(), "amax")
        weights = weights - most[batch.position]
        totals = torch.zeros_like(most).index_add(0, batch.position, weights.exp())
        move = weights - totals.log().index_select(0, batch.position)
        start = move.new_zeros(64 * len(trunk))
        start = start.index_add(0, 64 * batch.position + batch.start, move.detach().exp())
        played = batch.played[batch.position]
        is_played = (played[:, 0] == batch.start) & (played[:, 1] == batch.end)
        loss = torch.zeros_like(most).index_add(0, batch.position, -move * is_played)
        return Odds(start.view(-1, 64).log(), move, loss)


class Design(NamedTuple):
    network: type[nn.Module]
    batch_size: int
    learning_rate: float  # at its peak


DESIGNS = {"small": Design(Small, 256, 4e-3), "published": Design(Published, 64, 1e-3)}
