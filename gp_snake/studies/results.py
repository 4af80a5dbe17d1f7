"""Reading a study's folder: the runs that have finished as planned, and their tables."""

import functools
import logging
import math
import os
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gp_snake.errors import InputError
from gp_snake.gp.scores import is_finite_number
from gp_snake.paths import readable, shell_line
from gp_snake.runs import folder as layout
from gp_snake.runs.loop import REQUEST
from gp_snake.runs.saved import StoredRun, replaced_code
from gp_snake.runs.tables import Cell, Table
from gp_snake.runs.warnings import warn
from gp_snake.studies import statistics, success
from gp_snake.studies.metric import Metric, figures_of, training_differs, why_incomparable
from gp_snake.studies.plan import Plan, Variant
from gp_snake.studies.stored import saved_plan

PLOT = "study.png"

log = logging.getLogger(__name__)


class Group(NamedTuple):
    """A variant and its finished runs."""

    label: str
    variant: Variant
    runs: list[StoredRun]
    baseline: str | None
    study: Path


def planned_run(folder: Path, variant: Variant, seed: int) -> StoredRun:
    """Return the run in `folder`, finished or not. Raises `InputError` if it is not as planned."""
    run = StoredRun(folder)
    differences = run.experiment.differences(variant.experiment.with_seed(seed))
    if replaced_code(folder):
        differences.append("plugins")
    if differences:
        raise InputError(f"It differs from the plan in {', '.join(dict.fromkeys(differences))}.")
    return run


def counted_run(folder: Path, variant: Variant, seed: int) -> StoredRun | None:
    """Return the run in `folder`, or None if it has not finished.

    Raises:
        InputError: The run must be left out of the results. The message says why.
    """
    if not (folder / layout.SUMMARY).exists():
        return None
    run = planned_run(folder, variant, seed)
    summary, planned = run.summary or {}, variant.experiment.config.generations
    if summary.get("stopped_by") == REQUEST:
        raise InputError("It was finished early, and `gp-snake resume` can take it to its end.")
    is_as_long = summary.get("generations") == planned or summary.get("stopped_by") != "generations"
    if summary.get("seed") != seed or not is_as_long:
        raise InputError(f"Its {layout.SUMMARY} does not match its config.")
    _figures(run)  # raises `InputError` if the summary is damaged
    return run


def _summary(run: StoredRun) -> dict[str, Any]:
    assert run.summary, "only finished runs are counted"
    return run.summary


def _figures(run: StoredRun) -> dict[str, float | None]:
    try:
        return figures_of(run)
    except (AttributeError, KeyError, TypeError, ZeroDivisionError):
        raise layout.damaged(run.folder / layout.SUMMARY, "is not as the run wrote it") from None


def _prefixes(folders: Sequence[Path], plans: Sequence[Plan]) -> list[str]:
    """Return a prefix for each study's labels: its name, or its folder if names are shared."""
    if len(plans) == 1:
        return [""]
    names = [plan.name for plan in plans]
    return [f"{readable(name)}: " for name in (names if len(set(names)) == len(names) else folders)]


def _columns(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


class Results:
    """The results of one study, or of several side by side.

    Attributes:
        metric: What the runs are compared by.
        groups: The variants that have a finished run.
        left_out: The finished runs that are damaged or differ from the plan, with the reason.
    """

    def __init__(self, *folders: Path) -> None:
        if len({os.path.realpath(folder) for folder in folders}) < len(folders):
            raise InputError("A study is given twice.")
        self.folders, self.plans = folders, [saved_plan(folder) for folder in folders]
        if len({(plan.problem.name, plan.problem.goal) for plan in self.plans}) > 1:
            raise InputError("These studies are of different problems. Give them one at a time.")
        self.problem = self.plans[0].problem
        usual = Metric.usual(self.problem)
        self._metrics = {plan.metric or usual for plan in self.plans}
        (self.metric,) = self._metrics if len(self._metrics) == 1 else [usual]
        self.groups: list[Group] = []
        self.left_out: dict[Path, str] = {}
        for folder, plan, prefix in zip(
            folders, self.plans, _prefixes(folders, self.plans), strict=True
        ):
            for variant in plan.variants:
                if runs := self._runs(folder, variant, plan.seeds):
                    baseline = variant.baseline and prefix + variant.baseline
                    self.groups.append(
                        Group(prefix + variant.label, variant, runs, baseline, folder)
                    )

    def _runs(self, study: Path, variant: Variant, seeds: list[int]) -> list[StoredRun]:
        runs = []
        for seed in seeds:
            try:
                if run := counted_run(folder := variant.run_folder(study, seed), variant, seed):
                    runs.append(run)
            except InputError as error:
                self.left_out[folder] = str(error)
        return runs

    def warn(self) -> None:
        """Warn of the runs that are left out, and of figures that cannot be compared."""
        if len(self._metrics) > 1:
            warn([f"these studies have different metrics, so they go by {self.metric.title}"])
        if lacking := sum(math.isinf(score) for own in self.scores.values() for score in own):
            warn(
                [f"{lacking} of the runs have no number for {self.metric.name}, and count as worst"]
            )
        warn(self.caveats)
        for folder, reason in self.left_out.items():
            log.warning(
                "Warning: %s is not counted. %s Remove it to have it run again.", folder, reason
            )

    def require_runs(self) -> None:
        for folder, plan in zip(self.folders, self.plans, strict=True):
            if all(group.study != folder for group in self.groups):
                command = shell_line("gp-snake", "study", plan.source or "CONFIG", "--out", folder)
                raise InputError(f"The study {folder} has no finished run. To make them: {command}")

    @property
    def planned(self) -> int:
        return sum(len(plan.variants) * len(plan.seeds) for plan in self.plans)

    @property
    def finished(self) -> int:
        return sum(len(group.runs) for group in self.groups)

    def score_of(self, run: StoredRun) -> float:
        """Return the run's value of the metric. A run that has none counts as the worst."""
        value = _figures(run).get(self.metric.name)
        return float(value) if is_finite_number(value) else -self.metric.sign * math.inf

    @functools.cached_property
    def scores(self) -> dict[str, list[float]]:
        return {group.label: list(map(self.score_of, group.runs)) for group in self.groups}

    @functools.cached_property
    def medians(self) -> list[statistics.Median]:
        return statistics.medians(self.scores)

    @property
    def _pairs(self) -> list[tuple[str, str]]:
        """The pairs of labels to test: each variant with its baseline.

        Without a baseline, or across several studies, all pairs are tested.
        """
        if len(self.plans) > 1 or not any(group.baseline for group in self.groups):
            return list(combinations(self.scores, 2))
        pairs = [(g.label, str(g.baseline)) for g in self.groups if g.baseline != g.label]
        return [pair for pair in pairs if pair[1] in self.scores]

    @functools.cached_property
    def comparisons(self) -> list[statistics.Comparison]:
        sign = self.metric.sign
        scores = {label: [sign * score for score in own] for label, own in self.scores.items()}
        return statistics.comparisons(scores, self._pairs)

    @functools.cached_property
    def caveats(self) -> list[str]:
        """The reasons why some comparisons are unfair, each with the first pair it holds for."""
        experiments = {group.label: group.variant.experiment for group in self.groups}
        found: dict[str, str] = {}
        for first, second in self._pairs:
            if words := why_incomparable(self.metric, experiments[first], experiments[second]):
                found.setdefault(words, f"{first!r} and {second!r} {words}")
            if self.target is not None and training_differs(
                experiments[first], experiments[second]
            ):
                words = "train under different rules, so their successes and efforts do not compare"
                found.setdefault(words, f"{first!r} and {second!r} {words}")
        return list(found.values())

    @functools.cached_property
    def target(self) -> float | None:
        """The score that counts as a success.

        None unless the studies share one target and every run has a validation curve.
        """
        targets = {plan.target for plan in self.plans}
        if len(targets) > 1:
            log.warning("Warning: success is left out, as these studies do not share one target.")
            return None
        folders = (run.folder for group in self.groups for run in group.runs)
        bare = [folder for folder in folders if not (folder / layout.VALIDATION).exists()]
        if bare and targets != {None}:
            advice = f"has no {layout.VALIDATION}. Run the study again to add it"
            log.warning("Warning: success is left out, as %s %s.", bare[0], advice)
            return None
        return targets.pop()

    @functools.cached_property
    def attempts(self) -> dict[str, list[success.Attempt]]:
        """Each run's attempt at the target, by variant label. Empty without a target."""
        if (target := self.target) is None:
            return {}

        def attempt(run: StoredRun, population: int) -> success.Attempt:
            table = Table(run.folder / layout.VALIDATION)
            generations = table.numbers("generation")
            scores, sign = table.numbers(f"mean_{self.problem.measure}"), self.problem.sign
            reached = generations[sign * scores >= sign * target]
            last = np.min(reached) if len(reached) else _summary(run)["generations"]
            return success.Attempt(len(reached) > 0, population * (int(last) + 1))

        return {
            group.label: [
                attempt(run, group.variant.experiment.config.population) for run in group.runs
            ]
            for group in self.groups
        }

    @functools.cached_property
    def successes(self) -> list[success.Success]:
        return [
            success.summarise_attempts(label, attempts) for label, attempts in self.attempts.items()
        ]

    def run_rows(self) -> list[dict[str, Cell]]:
        """Return the rows of `results.csv`, one for each counted run."""
        return [
            {
                "variant": group.label,
                **{f"sweep.{key}": words for key, words in group.variant.values.items()},
                "seed": run.seed,
                **_figures(run),
                "stopped_by": _summary(run).get("stopped_by"),
                "folder": run.folder.relative_to(group.study).as_posix(),
                "program": _summary(run)["champion"]["program"],
            }
            for group in self.groups
            for run in group.runs
        ]

    def tables(self) -> dict[str, dict[str, list[Any]]]:
        """Return each table by its name, as a mapping of columns."""
        rows = self.run_rows()
        last = ["stopped_by", "folder", "program"] if rows else []
        names = [*dict.fromkeys(key for row in rows for key in row if key not in last), *last]
        return {
            "results": {key: [row.get(key) for row in rows] for key in names},
            "medians": _columns(statistics.Median._fields, self.medians),
            "comparisons": _columns(statistics.Comparison._fields, self.comparisons),
            "success": _columns(success.Success._fields, self.successes),
        }


def read_results(*folders: Path) -> Results:
    """Read studies for display, and warn. Raises `InputError` if one has no finished run."""
    results = Results(*folders)
    results.warn()
    results.require_runs()
    return results
