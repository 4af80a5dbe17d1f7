"""Scores and Elo ratings, with 95% intervals.

The two games of a round share an opening, so rounds, not games, are the independent trials.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gp_snake.gp.scores import Floats, Indices

_Z = 1.959964
_ELO_PER_LOGIT = 400 / math.log(10)
_RESAMPLES = 1000
_PRIOR_DRAWS = 1.0  # added to each pair, so that a clean sweep has a finite rating


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Results(NamedTuple):
    """For each game of a pair, its round (from 0) and the first player's points."""

    rounds: Indices
    points: Floats

    def by_round(self) -> tuple[Floats, Floats]:
        """Return two arrays: the first player's points in each round, and the round's games."""
        points, games = np.bincount(self.rounds, self.points), np.bincount(self.rounds)
        return points.astype(float), games.astype(float)


def score(results: Results) -> Estimate:
    """Return the first player's share of the points, with a Wilson interval.

    The interval uses an effective sample size, which comes from the variance between rounds. One
    won and one lost game are added to that variance, because a few equal results do not prove that
    results never vary.
    """
    points, games = results.by_round()
    share = float(points.sum() / games.sum())
    points, games = np.append(points, [0, 1]), np.append(games, [1, 1])
    mean = points.sum() / games.sum()
    variance = ((points - mean * games) ** 2).sum() / games.sum() ** 2
    size = mean * (1 - mean) / variance * len(results.points) / games.sum()
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    margin = _Z * math.sqrt(share * (1 - share) / size + (_Z / size / 2) ** 2) / (1 + _Z**2 / size)
    low = 0.0 if share == 0 else float(centre - margin)
    return Estimate(share, low, 1.0 if share == 1 else float(centre + margin))


def elo_difference(share: float) -> float | None:
    """Return the Elo difference for a share of the points, or None if it is infinite."""
    return _ELO_PER_LOGIT * math.log(share / (1 - share)) if 0 < share < 1 else None


def _bradley_terry(points: Floats) -> Floats:
    """Fit Elo ratings with mean 0 by Newton's method.

    `points[..., i, j]` is the points that player i scored against player j.
    """
    count, games = points.shape[-1], points + points.swapaxes(-1, -2)
    logits = np.zeros(points.shape[:-1])
    for _ in range(200):
        expected = 1 / (1 + np.exp(logits[..., None, :] - logits[..., :, None]))
        weights = games * expected * (1 - expected)
        # Ratings are defined only up to a constant. Adding 1 holds their mean at 0.
        curvature = np.eye(count) * weights.sum(-1, keepdims=True) - weights + 1
        step = np.linalg.solve(curvature, (points - games * expected).sum(-1)[..., None])[..., 0]
        logits += step / np.maximum(1, abs(step).max(-1, keepdims=True))
        if abs(step).max() < 1e-6:
            break
    return _ELO_PER_LOGIT * logits


def ratings(count: int, pairs: Mapping[tuple[int, int], Results]) -> list[Estimate]:
    """Maximum-likelihood Elo, with intervals from a Bayesian bootstrap (Rubin, 1981) of rounds."""
    rng = np.random.default_rng(0)
    # Entry 0 holds the actual results, and the other entries hold the resamples.
    table = np.zeros((1 + _RESAMPLES, count, count))
    for (first, second), results in pairs.items():
        kinds, copies = np.unique(np.column_stack(results.by_round()), axis=0, return_counts=True)
        won, lost = [*kinds[:, 0], 1, 0], [*(kinds[:, 1] - kinds[:, 0]), 0, 1]
        shape = np.append(copies, [_PRIOR_DRAWS / 2] * 2)
        weights = np.vstack([shape, rng.gamma(shape, size=(_RESAMPLES, len(shape)))])
        table[:, first, second], table[:, second, first] = weights @ won, weights @ lost
    elo = _bradley_terry(table)
    low, high = np.percentile(elo[1:], [2.5, 97.5], axis=0)
    return [Estimate(*map(float, row)) for row in zip(elo[0], low, high, strict=True)]
