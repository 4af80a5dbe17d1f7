"""What evolution knows of how a population did."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Scores:
    """Arrays with one row for each individual. Higher is better."""

    log_fitness: Floats
    """The natural logarithm of the fitness, which itself may not fit in a float."""
    cases: NDArray[np.number]
    """A score for each game, shaped (individuals, games). In Snake, the final length."""
    sizes: Indices
    """The number of nodes."""
    behaviours: Indices
    """Individuals that have the same number here play alike."""
    styles: Floats | None = None
    """A measure of the way of playing, good or bad, of at least 1; None if the problem has none.

    In Snake it is 1 + time / (food + 1), which is about the moves taken for each food.
    """

    def __len__(self) -> int:
        return len(self.log_fitness)

    def take(self, rows: Indices) -> "Scores":
        styles = None if self.styles is None else self.styles[rows]
        return Scores(
            self.log_fitness[rows],
            self.cases[rows],
            self.sizes[rows],
            self.behaviours[rows],
            styles,
        )


def best_first(scores: Scores) -> Indices:
    """All individuals by falling fitness. Of equals, the earlier comes first."""
    return np.argsort(-scores.log_fitness, kind="stable")


def relative_fitness(log_fitness: Floats) -> Floats:
    """Fitness as a share of the highest, so it can neither overflow nor be zero for all."""
    highest = log_fitness.max()
    if np.isinf(highest):
        return np.asarray(log_fitness == highest, np.float64)
    with np.errstate(over="ignore", under="ignore"):  # to minus infinity, and then to 0
        return np.asarray(np.exp(log_fitness - highest))


def log_of_mean(log_fitness: Floats) -> float:
    return float(log_fitness.max() + np.log(relative_fitness(log_fitness).mean()))


def from_log(log_fitness: float) -> float | None:
    """The fitness itself, or None if it is too large for a float."""
    try:
        return math.exp(log_fitness) if log_fitness != math.inf else None
    except OverflowError:
        return None


def finite_or_none(value: float) -> float | None:
    """JSON has no infinity."""
    return value if math.isfinite(value) else None
