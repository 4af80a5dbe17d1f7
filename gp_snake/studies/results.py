"""Reading a study's folder: the runs that have finished as planned, and their tables."""

import functools
import logging
import math
import os
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.base.paths import readable, shell_line
from gp_snake.gp.scores import WORST, is_finite_number
from gp_snake.runs.warnings import warn
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.plan import Plan, RunFailed, Variant, read_failure, read_plan
from gp_snake.store.run import Run
from gp_snake.store.specs import replaced_code
from gp_snake.store.tables import Cell, Table
from gp_snake.store.wording import validation_title, wording_of
from gp_snake.studies import statistics, success
from gp_snake.studies.metric import Metric, figures_of, why_incomparable

log = logging.getLogger(__name__)


class Failure(NamedTuple):
    """A run that has failed by its own error."""

    folder: Path
    seed: int
    version: str


class Group(NamedTuple):
    """A variant and those of its runs that have ended."""

    label: str
    variant: Variant
    runs: list[Run]  # the finished ones
    failures: list[Failure]
    is_done: bool  # whether every planned run is among these
    baseline: str | None
    study: Path


class Obstacle(NamedTuple):
    """Why a pair of variants is not tested."""

    verdict: str
    reason: str  # completes a sentence that begins with the pair's labels


def planned_run(folder: Path, variant: Variant, seed: int) -> Run:
    """Return the run in `folder`, finished or not. Raises `InputError` if it is not as planned."""
    run = Run(folder)
    differences = run.spec.differences(variant.spec.with_settings(seed=seed))
    if replaced_code(folder):
        differences.append("plugins")
    if differences:
        raise InputError(f"It differs from the plan in {', '.join(dict.fromkeys(differences))}.")
    return run


def counted_run(folder: Path, variant: Variant, seed: int) -> Run | None:
    """Return the run in `folder`, or None if it has not finished.

    Raises:
        RunFailed: The run has failed by its own error.
        InputError: The run must be left out of the results. The message says why.
    """
    if not (folder / layout.SUMMARY).exists():
        if (folder / layout.FAILURE).exists():
            planned_run(folder, variant, seed)
            raise read_failure(folder)
        return None
    run = planned_run(folder, variant, seed)
    summary, planned = run.summary or {}, variant.spec.config.most_generations
    if summary.get("stopped_by") == layout.REQUEST:
        raise InputError("It was finished early, and `gp-snake resume` can take it to its end.")
    is_as_long = summary.get("generations") == planned or summary.get("stopped_by") != "generations"
    if summary.get("seed") != seed or not is_as_long:
        raise InputError(f"Its {layout.SUMMARY} does not match its config.")
    figures_of(run)  # raises `InputError` if the summary is damaged
    return run


def describe_left_out(folder: Path, reason: InputError) -> str:
    return (
        f"{readable(folder)}{':' if isinstance(reason, RunFailed) else ' is not counted.'} {reason}"
    )


def _attempt_until(folder: Path, generation: int, group: Group, succeeded: bool) -> success.Attempt:
    """Return a run's attempt, with its cost up to the end of a generation."""
    row = LogReader(folder / layout.HISTORY).row(generation)
    evaluations = group.variant.spec.config.population * (generation + 1)
    return success.Attempt(succeeded, evaluations, int(row.numbers("games")[0]) if row else 0)


def _summary(run: Run) -> dict[str, Any]:
    assert run.summary, "only finished runs are counted"
    return run.summary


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
        config: The first variant's, for what all share: the problem's measure and goal.
        metric: What the runs are compared by.
        unit: What cost is counted in: "games" if a variant has that budget, or "evaluations".
        groups: The variants that have a finished or failed run. Empty if no run has finished.
        left_out: The runs that have failed, are damaged or differ from the plan, with the reason.
    """

    def __init__(self, *folders: Path) -> None:
        if len({os.path.realpath(folder) for folder in folders}) < len(folders):
            raise InputError("A study is given twice.")
        self.folders = folders
        self.plans = [read_plan(folder) for folder in folders]
        specs = [plan.variants[0].spec for plan in self.plans]
        if len({(wording_of(spec).name, spec.config.goal) for spec in specs}) > 1:
            raise InputError("These studies are of different problems. Give them one at a time.")
        self.config = specs[0].config
        self._metrics = set(map(Metric.of, self.plans))
        (self.metric,) = self._metrics if len(self._metrics) == 1 else [Metric.usual(self.config)]
        self.unit = "games" if any(plan.unit == "games" for plan in self.plans) else "evaluations"
        self.left_out: dict[Path, InputError] = {}
        prefixes = _prefixes(folders, self.plans)
        groups = [
            self._group(folder, variant, plan.seeds, prefix)
            for folder, plan, prefix in zip(folders, self.plans, prefixes, strict=True)
            for variant in plan.variants
        ]
        has_results = any(group.runs for group in groups)
        self.groups = [group for group in groups if has_results and (group.runs or group.failures)]

    def _group(self, study: Path, variant: Variant, seeds: list[int], prefix: str) -> Group:
        runs, failures = [], []
        for seed in seeds:
            try:
                if run := counted_run(folder := variant.run_folder(study, seed), variant, seed):
                    runs.append(run)
            except InputError as error:
                self.left_out[folder] = error
                if isinstance(error, RunFailed):
                    failures.append(Failure(folder, seed, error.version))
        is_done = len(runs) + len(failures) == len(seeds)
        baseline = variant.baseline and prefix + variant.baseline
        return Group(prefix + variant.label, variant, runs, failures, is_done, baseline, study)

    def warn(self) -> None:
        """Warn of the runs that are left out, and of figures that are missing."""
        if len(self._metrics) > 1:
            warn([f"these studies have different metrics, so they go by {self.metric_title}"])
        if lacking := sum(math.isinf(self.score_of(run)) for run in self.runs):
            warn(
                [f"{lacking} of the runs have no number for {self.metric.name}, and count as worst"]
            )
        for folder, reason in self.left_out.items():
            log.warning(
                "Warning: %s To have it run again, remove its folder. With changed code, choose "
                "another --out.",
                describe_left_out(folder, reason),
            )

    def require_runs(self) -> None:
        for folder, plan in zip(self.folders, self.plans, strict=True):
            if not any(group.runs for group in self.groups if group.study == folder):
                own = [run for run in self.left_out if run.is_relative_to(folder)]
                if len(own) == len(plan.variants) * len(plan.seeds):
                    first = describe_left_out(own[0], self.left_out[own[0]])
                    raise InputError(f"The study {folder} has no finished run. {first}")
                command = shell_line("gp-snake", "study", plan.source or "CONFIG", "--out", folder)
                raise InputError(f"The study {folder} has no finished run. To make them: {command}")

    @property
    def planned(self) -> int:
        return sum(len(plan.variants) * len(plan.seeds) for plan in self.plans)

    @property
    def runs(self) -> list[Run]:
        """All the finished runs that are counted."""
        return [run for group in self.groups for run in group.runs]

    @property
    def finished(self) -> int:
        return len(self.runs)

    @functools.cached_property
    def basis(self) -> str | None:
        """What the champions were measured on, such as "held-out"; None if that differs."""
        bases = {run.basis for run in self.runs}
        return bases.pop() if len(bases) == 1 else None

    @property
    def metric_title(self) -> str:
        return self.metric.title(self.basis)

    @property
    def validation_title(self) -> str:
        return validation_title({run.basis for run in self.runs}, self.config.measure)

    def worst_scores(self, group: Group) -> list[float]:
        """Return the score with which each of a variant's failed runs counts in a curve."""
        return [-self.config.sign * WORST] * len(group.failures)

    def score_of(self, run: Run) -> float:
        """Return the run's value of the metric. A run that has none counts as the worst."""
        value = self.metric.value_of(run)
        return float(value) if is_finite_number(value) else -self.metric.sign * math.inf

    @functools.cached_property
    def scores(self) -> dict[str, list[float]]:
        """The metric's values by variant label. A failed run has the worst."""
        worst = -self.metric.sign * math.inf
        return {
            group.label: [*map(self.score_of, group.runs), *[worst] * len(group.failures)]
            for group in self.groups
        }

    @functools.cached_property
    def costs(self) -> dict[str, list[float | None]]:
        """The median cost of each variant's finished runs, as a column for each unit."""
        return {
            unit: [
                float(np.median([figures_of(run)[unit] or 0 for run in g.runs])) if g.runs else None
                for g in self.groups
            ]
            for unit in ("evaluations", "games")
        }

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

    def _obstacle(self, first: Group, second: Group) -> Obstacle | None:
        """Return why no verdict on this pair could be trusted, or None if one can."""
        values, name = self.scores[first.label] + self.scores[second.label], self.metric.name
        specs = first.variant.spec, second.variant.spec
        if reason := why_incomparable(self.metric, *specs):
            return Obstacle("not comparable", reason)
        if name == "games" and any(run.has_miscounted_games for run in first.runs + second.runs):
            reason = "have runs whose games an earlier release miscounted. Compare evaluations"
            return Obstacle("not comparable", reason)
        if not (first.is_done and second.is_done):
            reason = "lack some of their runs. For a verdict, run the study to its end"
            return Obstacle("runs are missing", reason)
        bound = {"qd_score": "floor", "hypervolume": "reference"}.get(name.removeprefix("log."))
        if bound and all(value == 0 for value in values if math.isfinite(value)):
            reason = f"have no member that beats the {bound}. For a verdict, choose a worse {bound}"
            return Obstacle("not comparable", reason)
        if not self.metric.better and not all(map(math.isfinite, values)):
            reason = f"have runs without a {name}. For a verdict, give the metric a 'better'"
            return Obstacle("not comparable", reason)
        return None

    @functools.cached_property
    def _obstacles(self) -> dict[tuple[str, str], Obstacle]:
        groups = {group.label: group for group in self.groups}
        found = {pair: self._obstacle(groups[pair[0]], groups[pair[1]]) for pair in self._pairs}
        return {pair: obstacle for pair, obstacle in found.items() if obstacle}

    @functools.cached_property
    def comparisons(self) -> list[statistics.Comparison]:
        sign, obstacles = self.metric.sign, self._obstacles
        scores = {label: [sign * score for score in own] for label, own in self.scores.items()}
        pairs = [pair for pair in self._pairs if pair not in obstacles]
        tested = statistics.comparisons(scores, pairs, "better" if self.metric.better else "higher")
        rows = dict(zip(pairs, tested, strict=True))
        for pair, obstacle in obstacles.items():
            rows[pair] = statistics.Comparison(*pair, None, None, None, obstacle.verdict)
        return [rows[pair] for pair in self._pairs]

    @property
    def why_not_tested(self) -> list[str]:
        """A sentence for each reason why pairs are not tested, with the first pair it holds for."""
        found: dict[str, str] = {}
        for (first, second), obstacle in self._obstacles.items():
            found.setdefault(obstacle.reason, f"{first!r} and {second!r} {obstacle.reason}.")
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
        folders = (run.folder for run in self.runs)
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

        def of_run(run: Run, group: Group) -> success.Attempt:
            table = Table(run.folder / layout.VALIDATION)
            generations = table.numbers("generation")
            scores, sign = table.numbers(f"mean_{self.config.measure}"), self.config.sign
            reached = generations[sign * scores >= sign * target]
            last = np.min(reached) if len(reached) else _summary(run)["generations"]
            return _attempt_until(run.folder, int(last), group, len(reached) > 0)

        def of_failure(failure: Failure, group: Group) -> success.Attempt:
            last = LogReader(failure.folder / layout.HISTORY).row_count() - 1
            return _attempt_until(failure.folder, last, group, succeeded=False)

        return {
            group.label: [of_run(run, group) for run in group.runs]
            + [of_failure(failure, group) for failure in group.failures]
            for group in self.groups
        }

    @functools.cached_property
    def successes(self) -> list[success.Success]:
        """A row for each variant. Successful runs tend to end first, so a rate needs all runs."""
        return [
            success.summarise_attempts(group.label, own, self.unit)
            if group.is_done
            else success.Success(group.label, len(own), sum(a.succeeded for a in own), self.unit)
            for group, own in zip(self.groups, self.attempts.values(), strict=False)
        ]

    def run_rows(self) -> Iterator[dict[str, Cell]]:
        """Yield the rows of `results.csv`, one for each run that has finished or failed."""
        for group in self.groups:
            swept = {f"sweep.{key}": words for key, words in group.variant.values.items()}
            rows: dict[int, dict[str, Cell]] = {}
            for run in group.runs:
                rows[run.seed] = {
                    **figures_of(run),
                    "stopped_by": run.stopped_by,
                    "version": _summary(run).get("versions", {}).get("gp-snake"),
                    "folder": run.folder.relative_to(group.study).as_posix(),
                    "program": _summary(run)["champion"]["program"],
                }
            for folder, seed, version in group.failures:
                place = folder.relative_to(group.study).as_posix()
                rows[seed] = {"stopped_by": "error", "version": version, "folder": place}
            for seed in self.plans[self.folders.index(group.study)].seeds:
                if seed in rows:
                    yield {"variant": group.label, **swept, "seed": seed, **rows[seed]}

    def tables(self) -> dict[str, dict[str, list[Any]]]:
        """Return each table by its name, as a mapping of columns."""
        rows = list(self.run_rows())
        last = ["stopped_by", "version", "folder", "program"] if rows else []
        names = [*dict.fromkeys(key for row in rows for key in row if key not in last), *last]
        return {
            "results": {key: [row.get(key) for row in rows] for key in names},
            "medians": _columns(statistics.Median._fields, self.medians) | self.costs,
            "comparisons": _columns(statistics.Comparison._fields, self.comparisons),
            "success": _columns(success.Success._fields, self.successes),
        }


def read_results(*folders: Path) -> Results:
    """Read studies for display, and warn. Raises `InputError` if one has no finished run."""
    results = Results(*folders)
    results.warn()
    results.require_runs()
    return results
