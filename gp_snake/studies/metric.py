"""The figures that a study collects from each run, and the metric: the figure that it compares."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.gp.problem import Problem, with_basis
from gp_snake.gp.scores import measure_key
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.trial import Findings
from gp_snake.store.run import StoredRun

# The names of the figures that describe a run's champion, the run itself, and its archive.
_OF_CHAMPION = ("log_fitness", "size")
_COSTS = ("generations", "evaluations", "games", "scored", "games_played")
_OF_ARCHIVE = ("coverage", "qd_score", "hypervolume")


class Metric(NamedTuple):
    name: str  # a column of `results.csv`
    better: str | None = None  # "higher" or "lower"; None if it is not known

    @classmethod
    def usual(cls, problem: Problem) -> "Metric":
        """Return the default metric: the champion's mean score."""
        return cls(f"mean_{problem.measure}", "higher" if problem.sign > 0 else "lower")

    @property
    def sign(self) -> int:
        """-1 if a lower value is better, and otherwise 1."""
        return -1 if self.better == "lower" else 1

    @property
    def is_of_champion(self) -> bool:
        return self.name.startswith("mean_") or self.name in _OF_CHAMPION

    def title(self, basis: str | None) -> str:
        """Return the metric in words, such as "held-out length", for results with this `basis`."""
        has_basis = self.name.startswith("mean_") or self.name in ("log_fitness", *_OF_ARCHIVE)
        words = with_basis(self.name.removeprefix("mean_"), basis) if has_basis else self.name
        return words + (" (lower is better)" if self.better == "lower" else "")

    def with_direction(self, experiments: Sequence[Experiment]) -> "Metric":
        """Return the metric with `better` filled in, if it is a score, a cost or an objective."""
        usual, name = Metric.usual(experiments[0].problem), self.name.removeprefix("log.")
        if self.better:
            return self
        if self.name == usual.name or (name.startswith("tests.") and name.count(".") == 1):
            return self._replace(better=usual.better)
        if self.name in _COSTS:
            return self._replace(better="lower")
        if name in ("log_fitness", *_OF_ARCHIVE) or name.split(".")[-1] == "win_rate":
            return self._replace(better="higher")
        directions = {
            "lower" if sign > 0 else "higher"
            for experiment in experiments
            if (front := experiment.config.algorithm.objectives)
            for objective, sign in zip(front.names, front.signs, strict=True)
            if measure_key(objective) == measure_key(self.name.removeprefix("mean_"))
        }
        return self._replace(better=directions.pop() if len(directions) == 1 else None)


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
        "generations": summary["generations"],
        "evaluations": run.experiment.config.population * (summary["generations"] + 1),
        "games": summary["games"],
        **run.play_counts,
    }


def figure_names(experiment: Experiment, found: Findings) -> list[str]:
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
        *_COSTS,
    ]


def checked_metric(metric: Metric, names_by_variant: Mapping[str, Sequence[str]]) -> Metric:
    """Return the metric with its column's exact name. A user may leave out `mean_` or `log.`.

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
    return metric._replace(name=column)


def _training_rules(experiment: Experiment) -> object:
    return experiment.config.train or experiment.config.rules


def _conditions(metric: Metric, experiment: Experiment) -> dict[str, object]:
    """Return the settings that the metric is measured under. Runs compare only if these agree."""
    config, name = experiment.config, metric.name.removeprefix("log.")
    if name in (*_COSTS, "size", "members"):
        return {}
    own_problem = experiment.plugins.find("problem", config.problem)
    conditions = config.conditions_of_score | {
        "code for the problem": own_problem and own_problem.sha256,
        "data files": [file for file in experiment.plugins.files if not file.is_module],
    }
    if metric.name.startswith("tests."):
        del conditions["rules"]
        conditions["rules for that test"] = config.tests.get(name.split(".")[1])
    if metric.name.startswith("log."):
        del conditions["rules"]
        conditions["training rules"] = _training_rules(experiment)
    if name == "log_fitness":
        conditions["fitness settings"] = config.fitness.model_dump(exclude={"games"})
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
    if cause == "rules":
        return f"{words}. For a verdict, give both one entry of 'tests', and set metric: tests.NAME"
    return f"{words}. For a verdict, give both the same, or choose another metric"
