"""The figures that a study has of each run, and the one of them that it compares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gp_snake.errors import InputError, quoted, suggestion
from gp_snake.gp.problem import Problem
from gp_snake.gp.scores import measure_key
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.saved import StoredRun
from gp_snake.runs.trial import NamesInTrial

_OF_CHAMPION = ("log_fitness", "size")
_OF_RUN = ("generations", "games", "scored", "games_played")
_OF_ARCHIVE = ("coverage", "qd_score", "hypervolume")


class Metric(NamedTuple):
    name: str  # a column of `results.csv`
    better: str = "higher"  # or "lower"

    @classmethod
    def usual(cls, problem: Problem) -> "Metric":
        return cls(f"mean_{problem.measure}")

    @property
    def sign(self) -> int:
        """Times this, higher is better."""
        return 1 if self.better == "higher" else -1

    @property
    def is_of_champion(self) -> bool:
        return self.name.startswith("mean_") or self.name in _OF_CHAMPION

    @property
    def title(self) -> str:
        """Such as "held-out length"."""
        is_held_out = self.name.startswith("mean_") or self.name in ("log_fitness", *_OF_ARCHIVE)
        words = f"held-out {self.name.removeprefix('mean_')}" if is_held_out else self.name
        return words + ("" if self.better == "higher" else " (lower is better)")


def figures_of(run: StoredRun) -> dict[str, float | None]:
    """A finished run's numeric columns of `results.csv`."""
    summary, problem = run.summary or {}, run.experiment.problem
    champion = summary["champion"]
    keys = [*(f"mean_{name}" for name in problem.measures), *_OF_CHAMPION]
    return {
        **{key: champion.get(key) for key in keys},
        **problem.result_columns(champion),
        **summary.get("archive", {}),
        **{f"log.{name}": value for name, value in summary.get("log", {}).items()},
        **{key: summary.get(key) for key in ("generations", "games")},
        **run.play_counts,
    }


def figure_names(experiment: Experiment, found: NamesInTrial) -> list[str]:
    """The keys that `figures_of` will give for a run of the experiment."""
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
        *of_archive,
        *(f"log.{name}" for name in logged),
        *_OF_RUN,
    ]


def checked_metric(metric: Metric, names_by_variant: Mapping[str, Sequence[str]]) -> Metric:
    """The metric under the exact name of its column. `mean_` and `log.` may be left out.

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


def unlike_shapes(metric: Metric, experiments: Sequence[Experiment]) -> Iterator[str]:
    """A warning if the metric is measured on another grid, or from another point, in each."""
    name, algorithms = metric.name.removeprefix("log."), [e.config.algorithm for e in experiments]
    if name in ("coverage", "qd_score"):
        grids = [algorithm.grid for algorithm in algorithms]
        axes = {frozenset((measure_key(a.name), *a[1:]) for a in g.axes) for g in grids if g}
        if len(axes) > 1:
            yield f"the variants have different grids, so their {name} does not compare"
    elif name == "hypervolume":
        fronts = [algorithm.objectives for algorithm in algorithms]
        points = {
            frozenset(zip(map(measure_key, front.names), front.signs, front.reference, strict=True))
            for front in fronts
            if front and front.reference is not None
        }
        if len(points) > 1:
            yield f"the variants' objectives or references differ, so their {name} does not compare"
