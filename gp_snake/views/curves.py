"""The curves of runs, as numbers that both the figures and the web page draw."""

import contextlib
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.gp.problem import HELD_OUT, Problem
from gp_snake.gp.scores import PENALTY, WORST, Floats, Goal, sign_of, title_of
from gp_snake.runs.experiment import Experiment
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.run import history_table, read_summary, saved_experiment
from gp_snake.store.tables import Table

# What curves can be drawn against, with the title of the x axis.
AXES = {"generation": "Generation", "evaluations": "Evaluations", "games": "Training games"}
_MAX_POINTS = 5_000
_COLUMN_TITLES = {
    "scored": "Programs played",
    "coverage": "Coverage, as trained",
    "qd_score": "QD score, as trained",
    "hypervolume": "Hypervolume, as trained",
}


class Curve(NamedTuple):
    x: Floats
    y: Floats
    is_complete: bool = True  # False if the run has not finished


def quartiles(curves: Sequence[Curve], failed: Sequence[float] = ()) -> tuple[Floats, Floats]:
    """Return the x values of the longest curve, and the runs' three quartiles at each x.

    A run that finished early keeps its last value from then on. An unfinished run counts only up to
    the x that it has reached. `failed` has the worst possible value for each run that has failed. A
    quartile that falls among such values is NaN.
    """
    x = max(curves, key=lambda curve: curve.x[-1]).x
    rows = [np.interp(x, c.x, c.y, right=None if c.is_complete else np.nan) for c in curves]
    rows += [np.full(len(x), worst) for worst in failed]
    percentile = np.percentile if all(curve.is_complete for curve in curves) else np.nanpercentile
    values = percentile(rows, [25, 50, 75], axis=0)
    return x, np.where(abs(values) < PENALTY, values, np.nan)


class RunCurves(NamedTuple):
    """The data that can be plotted for one run, from its folder or a lone `generations.csv`."""

    table: Table
    validation: Table | None = None
    experiment: Experiment | None = None  # None for a lone CSV file, or an unreadable config
    is_complete: bool = True
    has_fixed_cases: bool = False  # if so, the validation curve only repeats the training score

    @classmethod
    def of_run(cls, folder: Path, experiment: Experiment | None) -> "RunCurves":
        path = folder / layout.VALIDATION
        validation = LogReader(path).thinned() if path.exists() else None
        summary, table = read_summary(folder), history_table(folder, may_thin=True)
        has_fixed_cases = summary is not None and summary["champion"]["basis"] != HELD_OUT
        return cls(table, validation, experiment, summary is not None, has_fixed_cases)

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
        experiment = None
        with contextlib.suppress(InputError):  # the curves can be drawn without the config
            experiment = saved_experiment(path)
        return cls.of_run(path, experiment)

    @property
    def problem(self) -> Problem | None:
        return self.experiment.problem if self.experiment else None

    @property
    def measures(self) -> dict[str, str]:
        """The axis title of each measure. The log has a `best_` and a `mean_` column for each."""
        names = [
            name.removeprefix("best_") for name in self.table.names if name.startswith("best_")
        ]
        logged = [name for name in names if f"mean_{name}" in self.table.names]
        found = {name: title_of(name) for name in logged if name not in ("fitness", "size")}
        known = dict(self.problem.measures) if self.problem else {}
        return known | {name: title for name, title in found.items() if name not in known}

    @property
    def goal(self) -> Goal | None:
        return self.problem.goal if self.problem else None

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
        if not self.experiment:
            raise InputError(
                f"{self.table.path} does not give its population, so it cannot be drawn against "
                "evaluations. Give its run folder."
            )
        return (self.table.numbers("generation") + 1) * self.experiment.config.population

    def curves(self, panel: str, against: str) -> tuple[Curve | None, Curve | None]:
        """Return the fittest program's curve and the population's curve for a panel.

        `against` is one of `AXES`. A curve that the panel lacks is None.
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


def panel_titles(runs: Sequence[RunCurves]) -> dict[str, str]:
    """Return the axis title of each built-in panel that these runs can have."""
    problems = {(run.problem.name, run.goal) for run in runs if run.problem}
    if len(problems) > 1 or len({next(iter(run.measures), None) for run in runs}) > 1:
        raise InputError("These runs are of different problems. Plot each problem by itself.")
    measures: dict[str, str] = {}
    for run in sorted(runs, key=lambda run: run.problem is None):
        measures |= {name: title for name, title in run.measures.items() if name not in measures}
    titles = {"fitness": "Fitness (log scale)", **measures, "size": "Tree size (nodes)"}
    if any(run.goal == "min" for run in runs):
        titles["score"] += " (lower is better)"
    titles["diversity"] = "Different behaviours"
    if measures:
        is_fixed = any(run.has_fixed_cases for run in runs)
        titles["validation"] = f"{'Training' if is_fixed else 'Validation'} {next(iter(measures))}"
    return titles


def column_titles(runs: Sequence[RunCurves]) -> dict[str, str]:
    """Return the axis title of each numeric log column, since any column can be a panel.

    Each column is listed both as `NAME` and as `log.NAME`. The second form selects the column even
    when a built-in panel has the same name.
    """
    names = dict.fromkeys(name for run in runs for name in run.table.names)
    titles = {n: _COLUMN_TITLES.get(n, title_of(n)) for n in names if n != "best_program"}
    return titles | {f"log.{name}": title for name, title in titles.items()}
