"""A finished run's archive, as numbers. The figures and the web page both draw it."""

from typing import NamedTuple

import numpy as np

from gp_snake.algorithms.archives import Grid, Objectives
from gp_snake.gp.scores import Floats, Measures, measure_key, title_of
from gp_snake.runs import folder as layout
from gp_snake.runs.archive import read_measures
from gp_snake.runs.saved import StoredRun

_BINS = 20  # of an axis that no grid gives


def _bounds(values: Floats) -> list[float]:
    low, high = float(values.min()), float(values.max())
    return [low, high if high > low else low + 1, _BINS]


class Archive(NamedTuple):
    run: StoredRun
    programs: list[str]
    held_out: Measures
    trained: Measures
    label: str  # what tells it from the others in the figure, if there are any

    @classmethod
    def of(cls, run: StoredRun, label: str = "") -> "Archive | None":
        """None if the run has no members with a finite score, or has not finished."""
        if not (table := run.table(layout.ARCHIVE)):
            return None
        if (held_out := read_measures(table)) and run.experiment.problem.goal:
            rows = held_out.valid_rows
        else:
            rows = np.arange(len(table))
        if not held_out or np.isnan(list((held_out := held_out.take(rows)).values())).any():
            raise layout.damaged(table.path, "lacks held-out scores")
        if not len(rows):
            return None
        programs, trained = table.texts("program"), read_measures(table, prefix="").take(rows)
        return cls(run, [programs[row] for row in rows], held_out, trained, label)

    @property
    def sign(self) -> int:
        """Times this, a higher score is better."""
        return self.run.experiment.problem.sign

    def title(self, measure: str) -> str:
        config = self.run.experiment.config
        titles = {**config.optional_measures, **self.run.experiment.problem.measures}
        return (titles | {"size": "Tree size (nodes)"}).get(measure_key(measure), title_of(measure))

    @property
    def shape(self) -> Grid | Objectives:
        """The algorithm's own; or else a grid over the config's measures; or score against size."""
        config = self.run.experiment.config
        if shapes := config.algorithm.shapes:
            return shapes[0]
        if len(config.measures) >= 2:
            return Grid({name: _bounds(self.held_out[name]) for name in config.measures[:2]})
        return Objectives({next(iter(self.held_out)): config.goal or "max", "size": "min"})
