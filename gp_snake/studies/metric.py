"""The figures that a study collects from each run, and the metric: the figure that it compares."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gp_snake.errors import InputError, quoted, suggestion
from gp_snake.gp.problem import Problem
from gp_snake.gp.scores import measure_key
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.saved import StoredRun
from gp_snake.runs.trial import NamesInTrial

# The names of the figures that describe a run's champion, the run itself, and its archive.
_OF_CHAMPION = ("log_fitness", "size")
_OF_RUN = ("generations", "games", "scored", "games_played")
_OF_ARCHIVE = ("coverage", "qd_score", "hypervolume")


class Metric(NamedTuple):
    name: str  # a column of `results.csv`
    better: str | None = "higher"  # or "lower"; None in a plan that has not been checked yet

    @classmethod
    def usual(cls, problem: Problem) -> "Metric":
        """Return the default metric: the champion's mean score on held-out games."""
        return cls(f"mean_{problem.measure}", "higher" if problem.sign > 0 else "lower")

    @property
    def sign(self) -> int:
        """1 if a higher value is better, and -1 if a lower one is."""
        return 1 if self.better == "higher" else -1

    @property
    def is_of_champion(self) -> bool:
        return self.name.startswith("mean_") or self.name in _OF_CHAMPION

    @property
    def title(self) -> str:
        """The metric in words, such as "held-out length"."""
        is_held_out = self.name.startswith("mean_") or self.name in ("log_fitness", *_OF_ARCHIVE)
        words = f"held-out {self.name.removeprefix('mean_')}" if is_held_out else self.name
        return words + ("" if self.better == "higher" else " (lower is better)")


def _figures_of_test(result: Mapping[str, Any], problem: Problem) -> dict[str, float]:
    """Return a test's figures, keyed by what follows `tests.NAME` in the column's name."""
    further = problem.result_columns(result)
    return {"": result[f"mean_{problem.measure}"]} | {
        f".{n}": further[n] for n in problem.result_names
    }


def figures_of(run: StoredRun) -> dict[str, float | None]:
    """Return a finished run's numeric columns of `results.csv`."""
    summary, problem = run.summary or {}, run.experiment.problem
    champion = summary["champion"]
    keys = [*(f"mean_{name}" for name in problem.measures), *_OF_CHAMPION]
    return {
        **{key: champion.get(key) for key in keys},
        **problem.result_columns(champion),
        **{
            f"tests.{name}{suffix}": value
            for name, result in summary.get("tests", {}).items()
            for suffix, value in _figures_of_test(result, problem).items()
        },
        **summary.get("archive", {}),
        **{f"log.{name}": value for name, value in summary.get("log", {}).items()},
        **{key: summary.get(key) for key in ("generations", "games")},
        **run.play_counts,
    }


def figure_names(experiment: Experiment, found: NamesInTrial) -> list[str]:
    """Return the keys that `figures_of` will give for a run of the experiment."""
    problem, algorithm = experiment.problem, experiment.config.algorithm
    of_archive = ["members", *(name for shape in algorithm.shapes for name in shape.figure_names)]
    if part := experiment.plugins.find(algorithm.kind, algorithm.name):
        logged, of_archive = found.log, of_archive if hasattr(part.code, "members") else []
    else:
        logged = of_archive = [] if algorithm.is_generational else of_archive
    return [
        *(f"mean_{name}" for name in dict.fromkeys([*problem.measures, *found.measures])),
        *_OF_CHAMPION,
        *problem.result_names,
        *(
            f"tests.{name}{suffix}"
            for name in experiment.config.tests
            for suffix in ["", *(f".{figure}" for figure in problem.result_names)]
        ),
        *of_archive,
        *(f"log.{name}" for name in logged),
        *_OF_RUN,
    ]


def checked_metric(
    metric: Metric, names_by_variant: Mapping[str, Sequence[str]], problem: Problem
) -> Metric:
    """Return the metric with its column's exact name. A user may leave out `mean_` or `log.`.

    Unless the metric says which way is better, a score follows the problem's goal, and any other
    figure is better when higher.

    Raises:
        InputError: Some variant will not have that column.
    """
    everywhere = list(dict.fromkeys(name for names in names_by_variant.values() for name in names))
    columns = {
        measure_key(name.removeprefix(prefix)): name
        for prefix in ("log.", "mean_", "")  # an exact name comes last, and so wins
        for name in everywhere
        if name.startswith(prefix)
    }
    if not (column := columns.get(measure_key(metric.name))):
        hint = suggestion(metric.name, everywhere)
        raise InputError(f"metric: no variant has a figure {quoted(metric.name)}. {hint}")
    for label, names in names_by_variant.items():
        if column not in names:
            raise InputError(
                f"metric: the variant {label!r} has no {column}. Choose a figure that all have."
            )
    usual = Metric.usual(problem)
    is_score = column == usual.name or re.fullmatch(r"tests\.[^.]+", column)
    return Metric(column, metric.better or (usual.better if is_score else "higher"))


def _training_rules(experiment: Experiment) -> object:
    return experiment.config.train or experiment.config.rules


def _conditions(metric: Metric, experiment: Experiment) -> dict[str, object]:
    """Return the settings that the metric is measured under. Runs compare only if these agree."""
    config, name = experiment.config, metric.name.removeprefix("log.")
    if metric.name.startswith("tests."):
        return {"rules for that test": config.tests.get(name.split(".")[1])}
    conditions: dict[str, object] = {}
    if metric.name.startswith("log."):
        conditions["training rules"] = _training_rules(experiment)
    elif name not in (*_OF_RUN, "size", "members"):
        conditions["rules"] = config.rules
    if name in ("coverage", "qd_score") and (grid := config.algorithm.grid):
        conditions["grids"] = {(measure_key(axis.name), *axis[1:]) for axis in grid.axes}
        conditions["floors"] = grid.floor if name == "qd_score" else None
    front = config.algorithm.objectives
    if name == "hypervolume" and front and front.reference is not None:
        names = map(measure_key, front.names)
        conditions["objectives or references"] = {
            *zip(names, front.signs, front.reference, strict=True)
        }
    return conditions


def training_differs(one: Experiment, other: Experiment) -> bool:
    return _training_rules(one) != _training_rules(other)


def why_incomparable(metric: Metric, one: Experiment, other: Experiment) -> str | None:
    """Return why the metric cannot be compared between two experiments, or None if it can."""
    mine, theirs = _conditions(metric, one), _conditions(metric, other)
    if not (cause := next((key for key in mine if mine[key] != theirs.get(key)), None)):
        return None
    words = f"have different {cause}, so their {metric.name.removeprefix('mean_')} does not compare"
    advice = (
        ". To compare them on one game, give both an entry of 'tests', and set metric: tests.NAME"
    )
    return words + (advice if cause == "rules" else "")
