"""A finished run's archive, as numbers that both the figures and the web page draw."""

from typing import NamedTuple

import numpy as np

from gp_snake.algorithms.archives import Grid, Objectives
from gp_snake.gp.problem import TRAINING
from gp_snake.gp.scores import PENALTY, Floats, Measures, measure_key, title_of
from gp_snake.runs.archive import read_measures
from gp_snake.store import folder as layout
from gp_snake.store.run import StoredRun

_BINS = 20  # for an axis that does not come from the algorithm's own grid


def _bounds(values: Floats) -> list[float]:
    """Return a `[low, high, bins]` that covers the values."""
    low, high = float(values.min()), float(values.max())
    return [low, high if high > low else low + 1, _BINS]


class Archive(NamedTuple):
    run: StoredRun
    programs: list[str]
    held_out: Measures
    trained: Measures
    label: str  # names the archive in a figure that shows several

    @classmethod
    def of(cls, run: StoredRun, label: str = "") -> "Archive | None":
        """Read the run's archive, or return None if the run has none to draw.

        A run has none to draw if it has not finished, or if every member has a penalty or no
        finite score. Such members are left out, since no axis could show them beside the others.
        """
        if not (table := run.table(layout.ARCHIVE)):
            return None
        held_out = read_measures(table)
        values = np.array(list(held_out.values()))
        if not held_out or (np.isnan(values).any() and not run.experiment.problem.goal):
            raise layout.damaged(table.path, "lacks held-out scores")
        held_out = held_out.take(rows := np.flatnonzero((abs(values) < PENALTY).all(axis=0)))
        if not len(rows):
            return None
        programs, trained = table.texts("program"), read_measures(table, prefix="").take(rows)
        return cls(run, [programs[row] for row in rows], held_out, trained, label)

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and -1 if a lower score is."""
        return self.run.experiment.problem.sign

    @property
    def has_new_scores(self) -> bool:
        """Whether `held_out` is on other games than `trained`, which it is not with fixed cases."""
        return self.run.basis != TRAINING

    def needs_log_scale(self, scores: Floats) -> bool:
        """Errors often span powers of ten, and a linear scale would then show only the worst."""
        return bool(self.run.experiment.problem.goal and 0 < 30 * scores.min() < scores.max())

    def title(self, measure: str) -> str:
        """Return the axis title for a measure."""
        config = self.run.experiment.config
        titles = {**config.optional_measures, **self.run.experiment.problem.measures}
        return (titles | {"size": "Tree size (nodes)"}).get(measure_key(measure), title_of(measure))

    @property
    def shape(self) -> Grid | Objectives:
        """The grid or the objectives by which the archive is drawn.

        The algorithm's own grid or objectives come first. Failing that, it is a grid over the
        config's first two `measures`. With fewer than two, it is a front of score against size.
        """
        config = self.run.experiment.config
        if shapes := config.algorithm.shapes:
            return shapes[0]
        if len(config.measures) >= 2:
            return Grid({name: _bounds(self.held_out[name]) for name in config.measures[:2]})
        return Objectives({next(iter(self.held_out)): config.goal or "max", "size": "min"})
