"""A population's scores, in the form that selection and the algorithms see."""

import math
import numbers
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeGuard

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.errors import InputError, quoted

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Goal = Literal["min", "max"]

WORST = 1e300  # stands in for infinity where values are subtracted, as in lexicase and on fronts
PENALTY = 1e100  # a score of this magnitude marks a failure, and is left out of pictures


def sign_of(goal: str | None) -> int:
    """Return the factor, 1 or -1, that makes a higher score better under this goal."""
    return -1 if goal == "min" else 1


def mean_without_overflow(values: Floats) -> Floats:
    """Return the mean along the last axis, which stays finite even if the sum would overflow."""
    with np.errstate(over="ignore", invalid="ignore"):
        means = values.sum(axis=-1) / values.shape[-1]
        if np.isfinite(means).all():
            return np.asarray(means)
        halves = (values / (2 * values.shape[-1])).sum(axis=-1)
        safe = np.where(np.isfinite(halves), np.nan_to_num(2 * halves), halves)
    return np.asarray(np.where(np.isfinite(means), means, safe))


def measure_key(name: object) -> str:
    """Return a measure's name in a normal form: `cells_visited` and `Cells-Visited` are equal."""
    return re.sub(r"[\s_]+", "-", str(name).strip().lower())


def title_of(name: str) -> str:
    """Return the default axis title for the name of a measure or column."""
    return re.sub("[_-]+", " ", name).capitalize()


class UnknownMeasure(InputError, KeyError):
    """A measure was looked up by a name that the run does not have."""

    def __str__(self) -> str:
        return str(self.args[0])  # a `KeyError` would put it in quotes


class Measures(dict[str, Floats]):
    """A dict from each measure's name to an array shaped (programs,).

    The problem's score is the first entry. Look-up by `[]` ignores case, and treats `_`, `-` and
    spaces alike. An unknown name raises an `InputError` that is also a `KeyError`.
    """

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
        """The values of the measure that targets and studies use, such as Snake's length."""
        return next(iter(self.values()))

    @property
    def valid_rows(self) -> Indices:
        """The indices of programs with a finite score: all, unless the problem has a goal."""
        return np.flatnonzero(np.isfinite(self.score))

    def take(self, rows: Indices) -> "Measures":
        """Return the measures of the programs with these indices, in the order given."""
        return Measures({name: values[rows] for name, values in self.items()})

    @classmethod
    def joined(cls, parts: Sequence["Measures"]) -> "Measures":
        """Concatenate the rows of `parts`, for each measure that the first of them has."""
        return cls({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


@dataclass(frozen=True)
class Scores:
    """How a batch of individuals scored, as a selection or an algorithm's `tell` receives it.

    Every array has one row for each individual, and `len(scores)` is their number. The attributes
    are also the constructor's arguments, which are not checked.

    Attributes:
        log_fitness: Floats shaped (individuals,): the natural logarithm of the fitness, which
            itself may not fit in a float. Higher is better, and a fitness of 0 is `-inf`.
        cases: Numbers shaped (individuals, games): a score for each game, or for each case of a
            user's problem. In Snake it is the final length. Higher is better, so scores are negated
            if the problem's goal is "min".
        sizes: Integers shaped (individuals,): the number of nodes.
        behaviours: Integers shaped (individuals,). Individuals with the same number play alike.
            Each generation is numbered anew, so the numbers do not compare across generations.
        styles: Floats of at least 1, shaped (individuals,), or None if the problem has no styles. A
            style describes how an individual plays, and not how well. In Snake it is
            1 + time / (food + 1), which is about the moves taken for each food.
        measures: A dict from a measure's name to floats shaped (individuals,). It has `size`, the
            problem's own measures such as `length`, and those that the config names. An unknown
            name raises `InputError`.
    """

    log_fitness: Floats
    cases: NDArray[np.number]
    sizes: Indices
    behaviours: Indices
    styles: Floats | None = None
    measures: Measures = field(default_factory=Measures)

    def __len__(self) -> int:
        """Return the number of individuals."""
        return len(self.log_fitness)

    def take(self, rows: Indices) -> "Scores":
        """Return the scores of some individuals, in the order given.

        Args:
            rows: The individuals' indices, shaped (count,). An index may be repeated.

        Raises:
            IndexError: An index is out of range.
        """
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
        """Return the rows of several `Scores`, one after the other.

        Behaviours are renumbered so that individuals from different `Scores` never share a number,
        even if they play alike. The result has `styles` only if all of `parts` do.

        Args:
            parts: One or more `Scores`, with the same number of games and the same measures.

        Raises:
            ValueError: `parts` is empty, or their numbers of games differ.
            InputError: One of `parts` lacks a measure that the first has.
        """
        offsets = np.cumsum([0, *(part.behaviours.max(initial=-1) + 1 for part in parts)])
        renumbered = np.concatenate([part.behaviours + offsets[n] for n, part in enumerate(parts)])
        styles = [part.styles for part in parts if part.styles is not None]
        return cls(
            np.concatenate([part.log_fitness for part in parts]),
            np.concatenate([part.cases for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.unique(renumbered, return_inverse=True)[1],
            np.concatenate(styles) if len(styles) == len(parts) else None,
            Measures.joined([part.measures for part in parts]),
        )


def best_first(scores: Scores) -> Indices:
    """Return all individuals' indices from fittest to least fit. Ties keep their order."""
    return np.argsort(-scores.log_fitness, kind="stable")


def relative_fitness(log_fitness: Floats) -> Floats:
    """Return each fitness divided by the highest, so that none overflows and not all are zero."""
    highest = log_fitness.max()
    if np.isinf(highest):
        return np.asarray(log_fitness == highest, np.float64)
    with np.errstate(over="ignore", under="ignore"):  # to minus infinity, and then to 0
        return np.asarray(np.exp(log_fitness - highest))


def log_of_mean(log_fitness: Floats) -> float:
    """Return the logarithm of the mean fitness, without overflow."""
    return float(log_fitness.max() + np.log(relative_fitness(log_fitness).mean()))


def from_log(log_fitness: float) -> float | None:
    """Return the fitness that has this logarithm, or None if it is too large for a float."""
    try:
        return math.exp(log_fitness) if log_fitness != math.inf else None
    except OverflowError:
        return None


def is_whole_number(value: object) -> bool:
    """Return whether the value is an integer, and not a boolean."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def is_number(value: object) -> TypeGuard[float]:
    """Return whether a value from a user's code is one real number. A boolean counts as one."""
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim == 0 and value.dtype.kind in "biuf"
    return abs(value) < 1e308 if isinstance(value, int) else isinstance(value, numbers.Real)


def is_finite_number(value: object) -> TypeGuard[float]:
    return is_number(value) and math.isfinite(value)


def finite_or_none(value: float) -> float | None:
    """Return the value if it is finite and None otherwise, since JSON has no infinity or NaN."""
    return value if math.isfinite(value) else None


def score_in_words(score: float | None, is_precise: object) -> str:
    """Format a score with two decimals, or with six significant digits if `is_precise` is true.

    The score of a problem with a goal is often a small error, which two decimals would hide.
    """
    if score is None or not math.isfinite(score):
        return "invalid"
    return f"{score:.6g}" if is_precise else f"{score:.2f}"


def are_alike(one: Sequence[float | None], other: Sequence[float | None]) -> bool:
    """Return whether two lists of scores are equal, allowing for another machine's rounding.

    None, NaN and the infinities all count as equal to each other.
    """
    mine, theirs = (np.array(each, float) for each in (one, other))
    mine[~np.isfinite(mine)] = theirs[~np.isfinite(theirs)] = np.nan
    return len(one) == len(other) and np.allclose(mine, theirs, 1e-7, 1e-12, equal_nan=True)


def have_changed(
    stored: Sequence[float | None], score_again: Callable[[], Sequence[float | None]]
) -> bool:
    """Return whether some trees now get other scores than the `stored` ones.

    Scores that do not repeat cannot show a change, so for those the result is false.
    """
    now = score_again()
    return not are_alike(stored, now) and are_alike(now, score_again())
