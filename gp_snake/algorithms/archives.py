"""The two kinds of archive, a grid and a Pareto front, and the figures that summarise them.

Algorithms use them on training scores, and a finished run uses them again on held-out scores.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gp_snake.base.errors import quoted
from gp_snake.gp.scores import WORST, Floats, Indices, Measures, measure_key, sign_of

MAX_CELLS = 1_000_000
MAX_OBJECTIVES = 8
# An exact hypervolume takes about points ** (objectives - 2) steps. Past this many, which take a
# tenth of a second, it is estimated from `_HYPERVOLUME_SAMPLES` fixed directions.
_MOST_EXACT_STEPS, _HYPERVOLUME_SAMPLES = 10**10, 50_000
# The names of the figures that summarise an archive. In each, higher is better.
FIGURES = ("members", "coverage", "qd_score", "hypervolume")


def _check_names(option: str, names: Sequence[str]) -> None:
    if len({measure_key(name) for name in names}) < len(names):
        raise ValueError(f"{option} names one measure twice")


def best_of_each_cell(cells: Indices, merit: Floats) -> Indices:
    """Return the row with the highest merit in each cell, in cell order. The first wins a tie."""
    order = np.lexsort((-merit, cells))
    return np.asarray(order[np.diff(cells[order], prepend=-1) != 0])


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    bins: int

    @classmethod
    def read(cls, name: str, bounds: Any) -> "Axis":
        """Make an axis from a config's `[low, high, bins]`, or raise `ValueError`."""
        is_list = isinstance(bounds, list | tuple) and len(bounds) == 3
        if not is_list or any(type(value) not in (int, float) for value in bounds):
            raise ValueError(f"grid.{name} must be [low, high, bins], not {quoted(bounds)}")
        low, high, bins = bounds
        if not 0 < high - low < math.inf:
            raise ValueError(f"grid.{name} has an empty range: {high:g} is not above {low:g}")
        if bins < 1 or bins % 1:
            raise ValueError(f"grid.{name} needs a whole number of bins from 1, not {bins:g}")
        return cls(name, low, high, int(bins))

    def bins_of(self, values: Floats) -> Indices:
        """Return each value's bin. A value beyond the range falls into the nearest bin."""
        with np.errstate(over="ignore"):
            position = (values - self.low) * self.bins / (self.high - self.low)
        # Rounding puts a value on a bin's edge into that bin: 0.29 * 100 is just under 29.
        return np.asarray(position.clip(0, self.bins - 1).round(9), np.intp)


class Grid:
    """A grid of cells over some measures, each of which has its `[low, high, bins]` in `bounds`.

    The quality-diversity (QD) score is the sum, over the cells, of how far the cell's best score is
    better than `floor`. If the problem has no `goal`, no score is below 0, so `floor` defaults to
    0. If the problem has a goal, there is a QD score only when `floor` is given.

    Raises:
        ValueError: `bounds` does not describe a grid, or the grid has too many cells.
    """

    def __init__(
        self, bounds: Mapping[str, Any], goal: str | None = None, floor: float | None = None
    ) -> None:
        self.sign, self.floor = sign_of(goal), floor if goal else floor or 0
        self.figure_names = ("coverage",) if self.floor is None else ("coverage", "qd_score")
        self.axes = [Axis.read(name, each) for name, each in bounds.items()]
        self.names, self.size = list(bounds), math.prod(axis.bins for axis in self.axes)
        _check_names("grid", self.names)
        if not self.axes:
            raise ValueError("grid needs a measure, as in {size: [0, 100, 20]}")
        if self.size > MAX_CELLS:
            raise ValueError(f"grid has {self.size:,} cells, past the limit of {MAX_CELLS:,}")

    def cells(self, measures: Measures) -> Indices:
        """Return the number of each program's cell. The last axis varies fastest."""
        cells = np.zeros(len(measures.score), np.intp)
        for axis in self.axes:
            cells = cells * axis.bins + axis.bins_of(measures[axis.name])
        return cells

    def figures_of_cells(self, scores: Floats) -> dict[str, float]:
        """Return the coverage, and the QD score if there is one, from each filled cell's score."""
        figures = {"coverage": len(scores) / self.size}
        if self.floor is not None:
            with np.errstate(over="ignore"):
                gains = (self.sign * (scores - self.floor)).clip(0)
                figures["qd_score"] = float(np.nan_to_num(gains.sum()))
        return figures

    def figures(self, measures: Measures) -> dict[str, float]:
        """Return the figures of the grid that the programs with these measures would fill."""
        measures = measures.take(measures.valid_rows)
        best = best_of_each_cell(self.cells(measures), self.sign * measures.score)
        return self.figures_of_cells(measures.score[best])


def _hypervolume(points: Floats, reference: Floats) -> float:
    """Return the volume between `reference` and points that are all below it."""
    import moocore

    if not len(points):
        return 0.0
    if len(points) ** (len(reference) - 2) <= _MOST_EXACT_STEPS:
        return float(moocore.hypervolume(points, ref=reference))
    # The estimate is close only if all objectives have the same range.
    ranges = reference - points.min(axis=0)
    share = moocore.hv_approx((points - reference) / ranges, ref=0, nsamples=_HYPERVOLUME_SAMPLES)
    return float(share * ranges.prod())


class Objectives:
    """The measures to maximise ("max") or minimise ("min"), and a hypervolume's reference point.

    Without a reference point, no hypervolume is computed.

    Raises:
        ValueError: There are too few or too many objectives, a direction is neither "max" nor
            "min", or `reference` does not give a number for each objective.
    """

    def __init__(
        self, directions: Mapping[str, Any], reference: Mapping[str, Any] | None = None
    ) -> None:
        self.names = list(directions)
        _check_names("objectives", self.names)
        if not 2 <= len(self.names) <= MAX_OBJECTIVES:
            raise ValueError(f"objectives needs 2 to {MAX_OBJECTIVES} measures")
        for name, direction in directions.items():
            if measure_key(direction) not in ("max", "min"):
                raise ValueError(f"objectives.{name} must be max or min, not {quoted(direction)}")
        self.signs = np.array([-1 if measure_key(d) == "max" else 1 for d in directions.values()])
        self.reference = None if reference is None else self._reference_point(reference)
        self.figure_names = () if reference is None else ("hypervolume",)

    def _reference_point(self, reference: Mapping[str, Any]) -> Floats:
        keys = sorted(map(measure_key, reference))
        are_numbers = all(type(value) in (int, float) for value in reference.values())
        if keys != sorted(map(measure_key, self.names)) or not are_numbers:
            raise ValueError(f"reference needs a number for each of {', '.join(self.names)}")
        values = Measures({name: np.array([float(value)]) for name, value in reference.items()})
        return np.asarray(self.points(values)[0])

    def points(self, measures: Measures) -> Floats:
        """Return the values, shaped (programs, objectives) and signed so that lower is better.

        A program without a finite score is the worst in every objective, even in size.
        """
        points = np.column_stack([measures[name] for name in self.names]) * self.signs
        points[~np.isfinite(measures.score)] = WORST
        return np.asarray(points.clip(-WORST, WORST))

    def figures_of_points(self, points: Floats) -> dict[str, float]:
        """Return the hypervolume of the points, or an empty dict without a reference point.

        A point that is no better than the reference in some objective adds nothing.
        """
        if self.reference is None:
            return {}
        inside = points[(points < self.reference).all(axis=1)]
        return {"hypervolume": float(np.nan_to_num(_hypervolume(inside, self.reference)))}

    def figures(self, measures: Measures) -> dict[str, float]:
        return self.figures_of_points(self.points(measures))
