"""Reading the curves of one run. `panels.py` decides which of them a panel shows."""

import contextlib
import math
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.config.spec import Spec
from gp_snake.gp.scores import WORST, Floats, Goal, sign_of, title_of
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.run import history_table, read_summary
from gp_snake.store.specs import read_spec
from gp_snake.store.tables import Table
from gp_snake.store.wording import HELD_OUT, wording_of

_MAX_POINTS = 5_000


class Curve(NamedTuple):
    x: Floats
    y: Floats
    is_complete: bool = True  # False if the run has not finished


class RunCurves(NamedTuple):
    """The data that can be plotted for one run, from its folder or a lone `generations.csv`."""

    table: Table
    validation: Table | None = None
    spec: Spec | None = None  # None for a lone CSV file, or an unreadable config
    is_complete: bool = True
    basis: str | None = None  # what the champion was measured on, once the run has finished

    @classmethod
    def of_run(cls, folder: Path, spec: Spec | None) -> "RunCurves":
        path = folder / layout.VALIDATION
        validation = LogReader(path).thinned() if path.exists() else None
        summary, table = read_summary(folder), history_table(folder, may_thin=True)
        basis = summary["champion"]["basis"] if summary else None
        return cls(table, validation, spec, summary is not None, basis)

    @classmethod
    def read(cls, path: Path) -> "RunCurves":
        if not os.path.exists(path):
            raise InputError(f"There is no run folder or CSV file {path}.")
        if not path.is_dir():
            if not len(table := LogReader(path).thinned()):
                raise InputError(f"{path} has no rows.")
            return cls(table)
        if not (path / layout.HISTORY).exists() and any(path.glob(f"*/{layout.HISTORY}")):
            raise InputError(f"{path} is not a run, but holds some. Give those, as {path}/*")
        read_summary(path)  # raises `InputError` if the folder is damaged or too new
        spec = None
        with contextlib.suppress(InputError):  # the curves can be drawn without the config
            spec = read_spec(path)
        return cls.of_run(path, spec)

    @property
    def is_validated(self) -> bool:
        """Whether it has scores on new games. With fixed cases, validation repeats the training."""
        return self.validation is not None and self.basis == HELD_OUT

    @property
    def measures(self) -> dict[str, str]:
        """The axis title of each measure. The log has a `best_` and a `mean_` column for each."""
        names = [
            name.removeprefix("best_") for name in self.table.names if name.startswith("best_")
        ]
        logged = [name for name in names if f"mean_{name}" in self.table.names]
        found = {name: title_of(name) for name in logged if name not in ("fitness", "size")}
        known = dict(wording_of(self.spec).measures) if self.spec else {}
        return known | {name: title for name, title in found.items() if name not in known}

    @property
    def goal(self) -> Goal | None:
        return self.spec.config.goal if self.spec else None

    def _curve(self, x: Floats, y: Floats) -> Curve:
        # A spreadsheet may have reordered the rows. A long curve is thinned.
        rows = np.argsort(x)[:: 1 + len(x) // _MAX_POINTS]
        return Curve(x[rows], y[rows], self.is_complete)

    def _invalid_as_worst(self, scores: Floats) -> Floats:
        """Replace each invalid score with the worst score, so that it counts in a median.

        Only a problem with a goal has invalid scores. They are empty cells in the log, and NaN
        here.
        """
        if not self.goal:
            return scores
        return np.nan_to_num(scores, nan=-sign_of(self.goal) * WORST).clip(-WORST, WORST)

    def _x_values(self, against: str) -> Floats:
        if against != "evaluations":
            return self.table.numbers(against)
        if not self.spec:
            raise InputError(
                f"{self.table.path} does not give its population, so it cannot be drawn against "
                "evaluations. Give its run folder."
            )
        return (self.table.numbers("generation") + 1) * self.spec.config.population

    def curves(self, panel: str, against: str) -> tuple[Curve | None, Curve | None]:
        """Return the fittest program's curve and the population's curve for a panel.

        `against` is a column of the log, or "evaluations". A curve that the panel lacks is None.
        """
        x, numbers = self._x_values(against), self.table.numbers
        if panel == "diversity":
            return None, self._curve(x, numbers("behaviours"))
        if panel == "validation":
            if self.validation is None:
                raise InputError(
                    f"{self.table.path.parent} has no {layout.VALIDATION}, which a run gets when "
                    "it finishes. Leave that panel out."
                )
            x_at = self._curve(numbers("generation"), x)
            x = np.interp(self.validation.numbers("generation"), x_at.x, x_at.y)
            scores = self.validation.numbers(f"mean_{next(iter(self.measures))}")
            return self._curve(x, self._invalid_as_worst(scores)), None
        if panel == "fitness":  # use logarithms, since a fitness may not fit in a float
            best, mean = (
                numbers(n) / math.log(10) for n in ("best_log_fitness", "log_mean_fitness")
            )
        elif panel not in (*self.measures, "size"):  # a plain log column, which a run may lack
            column = panel if panel in self.table.names else panel.removeprefix("log.")
            return None, self._curve(x, numbers(column)) if column in self.table.names else None
        else:
            best, mean = numbers(f"best_{panel}"), numbers(f"mean_{panel}")
        if panel == "score":
            best, mean = self._invalid_as_worst(best), self._invalid_as_worst(mean)
        return self._curve(x, best), self._curve(x, mean)
