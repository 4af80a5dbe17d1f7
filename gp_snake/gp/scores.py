"""What evolution knows of how a population did."""

import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeGuard

import numpy as np
from numpy.typing import NDArray

from gp_snake.errors import InputError, quoted

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Goal = Literal["min", "max"]

WORST = 1e300  # stands in for infinity where values are subtracted, as in lexicase and on fronts


def sign_of(goal: str | None) -> int:
    return -1 if goal == "min" else 1


def mean_without_overflow(values: Floats) -> Floats:
    """Along the last axis. The sum of finite numbers can be infinite, but their mean cannot."""
    with np.errstate(over="ignore", invalid="ignore"):
        means = values.sum(axis=-1) / values.shape[-1]
        if np.isfinite(means).all():
            return np.asarray(means)
        halves = (values / (2 * values.shape[-1])).sum(axis=-1)
        safe = np.where(np.isfinite(halves), np.nan_to_num(2 * halves), halves)
    return np.asarray(np.where(np.isfinite(means), means, safe))


def measure_key(name: object) -> str:
    """What all spellings of a name share: `cells_visited` and `Cells-Visited` are one measure."""
    return re.sub(r"[\s_]+", "-", str(name).strip().lower())


def title_of(name: str) -> str:
    """An axis title for a measure or column that has no other."""
    return re.sub("[_-]+", " ", name).capitalize()


class UnknownMeasure(InputError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])  # a `KeyError` would put it in quotes


class Measures(dict[str, Floats]):
    """For each measure, an array with a value for each program. The problem's score comes first."""

    def __missing__(self, name: str) -> Floats:
        for known, values in self.items():
            if measure_key(known) == measure_key(name):
                return values
        raise UnknownMeasure(
            f"there is no measure {quoted(name)} among {', '.join(self)}. Check its name, and "
            "that the config lists it under 'measures'"
        )

    @property
    def score(self) -> Floats:
        """The measure that targets and studies go by, such as Snake's length."""
        return next(iter(self.values()))

    @property
    def valid_rows(self) -> Indices:
        """The programs that have a finite score. Only a problem with a goal can have others."""
        return np.flatnonzero(np.isfinite(self.score))

    def take(self, rows: Indices) -> "Measures":
        return Measures({name: values[rows] for name, values in self.items()})

    @classmethod
    def joined(cls, parts: Sequence["Measures"]) -> "Measures":
        return cls({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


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
    """Individuals that have the same number here play alike. Each generation has new numbers."""
    styles: Floats | None = None
    """A measure of the way of playing, good or bad, of at least 1; None if the problem has none.

    In Snake it is 1 + time / (food + 1), which is about the moves taken for each food.
    """
    measures: Measures = field(default_factory=Measures)
    """By name: `size`, the problem's own such as `length`, and those that the config names."""

    def __len__(self) -> int:
        return len(self.log_fitness)

    def take(self, rows: Indices) -> "Scores":
        """The scores of the individuals with these indices."""
        styles = None if self.styles is None else self.styles[rows]
        return Scores(
            self.log_fitness[rows],
            self.cases[rows],
            self.sizes[rows],
            self.behaviours[rows],
            styles,
            Measures(self.measures).take(rows),
        )

    @classmethod
    def joined(cls, parts: Sequence["Scores"]) -> "Scores":
        """The rows of several, one after the other. No two of the parts share a behaviour."""
        offsets = np.cumsum([0, *(part.behaviours.max(initial=-1) + 1 for part in parts)])
        apart = np.concatenate([part.behaviours + offsets[n] for n, part in enumerate(parts)])
        styles = [part.styles for part in parts if part.styles is not None]
        return cls(
            np.concatenate([part.log_fitness for part in parts]),
            np.concatenate([part.cases for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.unique(apart, return_inverse=True)[1],
            np.concatenate(styles) if len(styles) == len(parts) else None,
            Measures.joined([part.measures for part in parts]),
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


def is_number(value: object) -> TypeGuard[float]:
    """Whether a user's code gave one real number. A boolean counts as 0 or 1."""
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim == 0 and value.dtype.kind in "biuf"
    return abs(value) < 1e308 if isinstance(value, int) else isinstance(value, numbers.Real)


def is_finite_number(value: object) -> TypeGuard[float]:
    return is_number(value) and math.isfinite(value)


def finite_or_none(value: float) -> float | None:
    """JSON has no infinity."""
    return value if math.isfinite(value) else None


def score_in_words(score: float | None, is_precise: object) -> str:
    """Two decimals would hide a small error, which is what a problem with a goal often has."""
    if score is None or not math.isfinite(score):
        return "invalid"
    return f"{score:.6g}" if is_precise else f"{score:.2f}"


def are_alike(one: Sequence[float | None], other: Sequence[float | None]) -> bool:
    """Whether two lists of scores are equal but for the rounding of another machine."""
    mine, theirs = (np.array(each, float) for each in (one, other))
    mine[~np.isfinite(mine)] = theirs[~np.isfinite(theirs)] = np.nan
    return len(one) == len(other) and np.allclose(mine, theirs, 1e-7, 1e-12, equal_nan=True)
