"""The figures that a study collects from each run, and the metric: the figure that it compares."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.schema import Config
from gp_snake.config.spec import Spec
from gp_snake.gp.scores import measure_key
from gp_snake.runs.trial import Findings
from gp_snake.store import folder as layout
from gp_snake.store.plan import Plan
from gp_snake.store.run import Run
from gp_snake.store.wording import with_basis, wording_of

# The names of the figures that describe a run's champion, the run itself, and its archive.
_OF_CHAMPION = ("log_fitness", "size")
_COSTS = ("generations", "evaluations", "games", "scored", "games_played")
_OF_ARCHIVE = ("coverage", "qd_score", "hypervolume")


class Metric(NamedTuple):
    name: str  # a column of `results.csv`
    better: str | None = None  # "higher" or "lower"; None if it is not known

    @classmethod
    def usual(cls, config: Config) -> "Metric":
        """Return the default metric: the champion's mean score."""
        return cls(f"mean_{config.measure}", "higher" if config.sign > 0 else "lower")

    @classmethod
    def of(cls, plan: Plan) -> "Metric":
        configs = [variant.spec.config for variant in plan.variants]
        if plan.metric is None:
            return cls.usual(configs[0])
        if plan.better in ("higher", "lower"):
            return cls(plan.metric, plan.better)
        known = _known_direction(plan.metric, configs)
        return cls(plan.metric, None if (known, plan.better) == ("lower", "not lower") else known)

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

    def value_of(self, run: Run) -> float | None:
        """Return a finished run's value. A run that missed `stop.target` has no cost to compare."""
        has_missed = run.spec.config.stop.target is not None and run.stopped_by != "target"
        return None if self.name in _COSTS and has_missed else figures_of(run).get(self.name)


def _known_direction(column: str, configs: Sequence[Config]) -> str | None:
    """Return which way a figure is better, if it is a score, a cost or an objective."""
    usual, name = Metric.usual(configs[0]), column.removeprefix("log.")
    if column == usual.name or (name.startswith("tests.") and name.count(".") == 1):
        return usual.better
    if column in _COSTS:
        return "lower"
    if name in ("log_fitness", *_OF_ARCHIVE) or name.split(".")[-1] == "win_rate":
        return "higher"
    directions = {
        "lower" if sign > 0 else "higher"
        for config in configs
        if (front := config.algorithm.objectives)
        for objective, sign in zip(front.names, front.signs, strict=True)
        if measure_key(objective) == measure_key(column.removeprefix("mean_"))
    }
    return directions.pop() if len(directions) == 1 else None


def _figures_of_test(result: Mapping[str, Any], run: Run) -> dict[str, float]:
    """Return a test's figures, keyed by what follows `tests.NAME` in the column's name."""
    columns = run.wording.result_columns(result)
    further = {f".{name}": columns[name] for name in run.wording.result_names}
    return {"": result[f"mean_{run.spec.config.measure}"], **further}


def figures_of(run: Run) -> dict[str, float | None]:
    """Return a finished run's numeric columns of `results.csv`. Raises `InputError` if damaged."""
    summary = run.summary or {}
    keys = [*(f"mean_{name}" for name in run.wording.measures), *_OF_CHAMPION]
    with layout.expecting_keys(run.folder / layout.SUMMARY):
        return {
            **{key: summary["champion"].get(key) for key in keys},
            **run.wording.result_columns(summary["champion"]),
            **{
                f"tests.{name}{suffix}": value
                for name, result in summary.get("tests", {}).items()
                for suffix, value in _figures_of_test(result, run).items()
            },
            **summary.get("archive", {}),
            **{f"log.{name}": value for name, value in summary.get("log", {}).items()},
            "generations": summary["generations"],
            "evaluations": run.spec.config.population * (summary["generations"] + 1),
            "games": summary["games"],
            **run.play_counts,
        }


def figure_names(spec: Spec, found: Findings) -> list[str]:
    """Return the keys that `figures_of` will give for a run of the spec."""
    wording, algorithm = wording_of(spec), spec.config.algorithm
    of_archive = ["members", *(name for shape in algorithm.shapes for name in shape.figure_names)]
    logged = found.log if algorithm.is_plugin else [] if algorithm.is_generational else of_archive
    return [
        *(f"mean_{name}" for name in dict.fromkeys([*wording.measures, *found.measures])),
        *_OF_CHAMPION,
        *wording.result_names,
        *(
            f"tests.{name}{suffix}"
            for name in spec.config.tests
            for suffix in ["", *(f".{figure}" for figure in wording.result_names)]
        ),
        *(of_archive if "members" in logged else ()),
        *(f"log.{name}" for name in logged),
        *_COSTS,
    ]


def checked_metric(given: str, names_by_variant: Mapping[str, Sequence[str]]) -> str:
    """Return the exact name of the metric's column. A user may leave out `mean_` or `log.`.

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
    if not (column := columns.get(measure_key(given))):
        hint = suggestion(given, everywhere)
        raise InputError(f"metric: no variant has a figure {quoted(given)}. {hint}")
    for label, names in names_by_variant.items():
        if column not in names:
            raise InputError(
                f"metric: the variant {label!r} has no {column}. Choose a figure that all have."
            )
    return column


def _conditions(metric: Metric, spec: Spec) -> dict[str, object]:
    """Return the settings that the metric is measured under. Runs compare only if these agree."""
    config, name = spec.config, metric.name.removeprefix("log.")
    if name in _COSTS and config.stop.target is not None:  # the cost is that of reaching it
        return {"targets": config.stop.target, "training rules": config.training_rules}
    if name in (*_COSTS, "size", "members"):
        return {}
    own_problem = spec.find("problem", config.problem)
    conditions = config.conditions_of_score | {
        "code for the problem": own_problem and own_problem.sha256,
        "data files": [file for file in spec.files.items() if not file[0].endswith(".py")],
    }
    if metric.name.startswith("tests."):
        del conditions["rules"]
        conditions["rules for that test"] = config.tests.get(name.split(".")[1])
    if metric.name.startswith("log."):
        del conditions["rules"]
        conditions["training rules"] = config.training_rules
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


def share_training_rules(configs: Iterable[Config]) -> bool:
    """Return whether all these train under the same rules, so that their curves compare."""
    first, *others = (config.training_rules for config in configs)
    return all(first == other for other in others)


def why_incomparable(metric: Metric, one: Spec, other: Spec) -> str | None:
    """Return why the metric cannot be compared between two specs, or None if it can."""
    mine, theirs = _conditions(metric, one), _conditions(metric, other)
    if not (
        cause := next((key for key in mine | theirs if mine.get(key) != theirs.get(key)), None)
    ):
        return None
    words = f"have different {cause}, so their {metric.name.removeprefix('mean_')} does not compare"
    if cause == "rules":
        return f"{words}. For a verdict, give both one entry of 'tests', and set metric: tests.NAME"
    return f"{words}. For a verdict, give both the same, or choose another metric"
