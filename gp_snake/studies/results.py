"""Reading a study's folder: its results on each benchmark, and their tables."""

import functools
import logging
import os
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from gp_snake.base.errors import InputError
from gp_snake.base.paths import readable, shell_line
from gp_snake.store.plan import Plan, read_plans
from gp_snake.studies import ranking, statistics, success
from gp_snake.studies.benchmark_results import BenchmarkResults
from gp_snake.studies.counting import describe_left_out, read_group
from gp_snake.studies.verdicts import Verdicts

log = logging.getLogger(__name__)

_LAST_COLUMNS = ("stopped_by", "version", "folder", "program")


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
        plans: For each study, its plans by the name of their benchmark.
        benchmarks: The results on each benchmark. A study without benchmarks has one, with no name.
        labels: Those of all the planned variants.
        left_out: The runs that have failed, are damaged or differ from the plan, with the reason.
    """

    def __init__(self, *folders: Path) -> None:
        if len({os.path.realpath(folder) for folder in folders}) < len(folders):
            raise InputError("A study is given twice.")
        self.folders = folders
        self.plans = [{plan.benchmark: plan for plan in read_plans(each)} for each in folders]
        if any(own.keys() != self.plans[0].keys() for own in self.plans):
            raise InputError("These studies have different benchmarks. Give them one at a time.")
        self._firsts = [next(iter(own.values())) for own in self.plans]
        self._prefixes = _prefixes(folders, self._firsts)
        self.labels = [
            prefix + variant.label
            for prefix, plan in zip(self._prefixes, self._firsts, strict=True)
            for variant in plan.variants
        ]
        self.left_out: dict[Path, InputError] = {}
        self.benchmarks = list(map(self._read_benchmark, self.plans[0]))
        self.finished = sum(len(benchmark.runs) for benchmark in self.benchmarks)
        self.planned = sum(plan.planned for own in self.plans for plan in own.values())

    def _read_benchmark(self, name: str | None) -> BenchmarkResults:
        plans = [own[name] for own in self.plans]
        groups = [
            read_group(folder, variant, plan.seeds, prefix, self.left_out)
            for folder, plan, prefix in zip(self.folders, plans, self._prefixes, strict=True)
            for variant in plan.variants
        ]
        return BenchmarkResults(plans, groups)

    @property
    def has_benchmarks(self) -> bool:
        return self.benchmarks[0].name is not None

    @property
    def name(self) -> str:
        return " and ".join(plan.name for plan in self._firsts)

    @property
    def seeds(self) -> list[list[int]]:
        """Each study's seeds."""
        return [plan.seeds for plan in self._firsts]

    @property
    def baselines(self) -> dict[str, str]:
        """The label of each variant's baseline. Across several studies, none counts."""
        variants = self._firsts[0].variants if len(self.folders) == 1 else []
        return {variant.label: variant.baseline for variant in variants if variant.baseline}

    @functools.cached_property
    def verdicts(self) -> Verdicts:
        """The tests of each variant against its baseline, or else of all pairs."""
        pairs = [(label, other) for label, other in self.baselines.items() if label != other]
        every_pair = list(combinations(self.labels, 2))
        return Verdicts(self.benchmarks, self.labels, pairs if self.baselines else every_pair)

    def warn(self) -> None:
        """Warn of the runs that are left out, and of figures that are missing."""
        for benchmark in self.benchmarks:
            benchmark.warn()
        for folder, reason in self.left_out.items():
            log.warning(
                "Warning: %s To have it run again, remove its folder. With changed code, choose "
                "another --out.",
                describe_left_out(folder, reason),
            )

    def require_runs(self) -> None:
        groups = [group for benchmark in self.benchmarks for group in benchmark.groups]
        for folder, plans, plan in zip(self.folders, self.plans, self._firsts, strict=True):
            if not any(group.runs for group in groups if group.study == folder):
                own = [run for run in self.left_out if run.is_relative_to(folder)]
                if len(own) == plan.planned * len(plans):
                    first = describe_left_out(own[0], self.left_out[own[0]])
                    raise InputError(f"The study {folder} has no finished run. {first}")
                command = shell_line("gp-snake", "study", plan.source or "CONFIG", "--out", folder)
                raise InputError(f"The study {folder} has no finished run. To make them: {command}")

    def _table(
        self, names: Sequence[str], rows: Sequence[tuple[str | None, Sequence[Any]]]
    ) -> dict[str, list[Any]]:
        """Return the columns of rows that each belong to a benchmark."""
        first = {"benchmark": [name for name, _ in rows]} if self.has_benchmarks else {}
        return first | _columns(names, [row for _, row in rows])

    def tables(self) -> dict[str, dict[str, list[Any]]]:
        """Return each table by its name, as a mapping of columns. They may have no rows."""
        benchmarks = self.benchmarks if self.finished else []
        runs = [(each.name, row) for each in benchmarks for row in each.run_rows()]
        figures = dict.fromkeys(key for _, row in runs for key in row if key not in _LAST_COLUMNS)
        names = [*figures, *_LAST_COLUMNS] if runs else []
        medians = [
            (each.name, (*median, *costs))
            for each in benchmarks
            for median, *costs in zip(each.medians, *each.costs.values(), strict=True)
        ]
        successes = [(each.name, row) for each in benchmarks for row in each.successes]
        comparisons = self.verdicts.comparisons if benchmarks else []
        is_ranked = self.has_benchmarks and benchmarks
        return {
            "results": self._table(names, [(n, list(map(row.get, names))) for n, row in runs]),
            "medians": self._table([*statistics.Median._fields, "evaluations", "games"], medians),
            "comparisons": self._table(statistics.Comparison._fields, comparisons),
            "success": self._table(success.Success._fields, successes),
            "ranks": _columns(
                ranking.Rank._fields, self.verdicts.ranking.ranks if is_ranked else []
            ),
            "overall": _columns(
                ranking.Overall._fields, self.verdicts.overall if is_ranked else []
            ),
        }


def read_results(*folders: Path) -> Results:
    """Read studies for display, and warn. Raises `InputError` if one has no finished run."""
    results = Results(*folders)
    results.warn()
    results.require_runs()
    return results
