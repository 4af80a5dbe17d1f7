"""The results on one benchmark: each variant's scores, costs and successes."""

import functools
import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.gp.scores import WORST, is_finite_number
from gp_snake.runs.warnings import warn
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.plan import Plan
from gp_snake.store.run import Run
from gp_snake.store.tables import Cell, Table
from gp_snake.store.wording import validation_title, wording_of
from gp_snake.studies import statistics, success
from gp_snake.studies.counting import Failure, Group
from gp_snake.studies.metric import Metric, figures_of

log = logging.getLogger(__name__)


def _attempt_until(folder: Path, generation: int, group: Group, succeeded: bool) -> success.Attempt:
    """Return a run's attempt, with its cost up to the end of a generation."""
    row = LogReader(folder / layout.HISTORY).row(generation)
    evaluations = group.variant.spec.config.population * (generation + 1)
    return success.Attempt(succeeded, evaluations, int(row.numbers("games")[0]) if row else 0)


def _summary(run: Run) -> dict[str, Any]:
    assert run.summary, "only finished runs are counted"
    return run.summary


class BenchmarkResults:
    """One benchmark's runs, from the plans of one study or of several.

    Attributes:
        name: The benchmark's, or None in a study without benchmarks.
        config: The first variant's, for what all share: the problem's measure and goal.
        metric: What the runs are compared by.
        unit: What cost is counted in: "games" if a variant has that budget, or "evaluations".
        groups: The variants that have a finished or failed run.
    """

    def __init__(self, plans: Sequence[Plan], groups: Sequence[Group]) -> None:
        specs = [plan.variants[0].spec for plan in plans]
        if len({(wording_of(spec).name, spec.config.goal) for spec in specs}) > 1:
            raise InputError("These studies are of different problems. Give them one at a time.")
        self._plans = plans
        self.name = plans[0].benchmark
        self.config = specs[0].config
        self._metrics = set(map(Metric.of, plans))
        (self.metric,) = self._metrics if len(self._metrics) == 1 else [Metric.usual(self.config)]
        self.unit = "games" if any(plan.unit == "games" for plan in plans) else "evaluations"
        self.groups = [group for group in groups if group.runs or group.failures]

    def warn(self) -> None:
        """Warn of figures that are missing."""
        where = "" if self.name is None else f" on {self.name!r}"
        if len(self._metrics) > 1:
            warn(
                [f"these studies have different metrics{where}, so they go by {self.metric_title}"]
            )
        if lacking := sum(math.isinf(self.score_of(run)) for run in self.runs):
            name = self.metric.name
            warn([f"{lacking} of the runs{where} have no number for {name}, and count as worst"])

    @property
    def runs(self) -> list[Run]:
        """All the finished runs that are counted."""
        return [run for group in self.groups for run in group.runs]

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

    @functools.cached_property
    def target(self) -> float | None:
        """The score that counts as a success.

        None unless the studies share one target and every run has a validation curve.
        """
        targets = {plan.target for plan in self._plans}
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
            for seed in group.seeds:
                if seed in rows:
                    yield {"variant": group.label, **swept, "seed": seed, **rows[seed]}
