"""What the page shows of a study. It counts the same runs as the terminal and `study.png` do."""

import contextlib
import functools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.words import Rows
from gp_snake.store import folder as layout
from gp_snake.store.plan import Plan, Variant, read_plans, title_of_run
from gp_snake.store.tables import Table
from gp_snake.studies.counting import counted_run, describe_left_out, planned_run
from gp_snake.studies.metric import Metric
from gp_snake.studies.results import Results
from gp_snake.studies.tables import Explained, study_tables
from gp_snake.views.curves import RunCurves
from gp_snake.views.panels import Panel, Source, study_panel, study_sources
from gp_snake.web.workbench.index import check_self_contained, id_of, runs_of_study
from gp_snake.web.workbench.reading import (
    Json,
    panel_as_json,
    sampled_curves,
    stored_run,
    version_of,
)

_POINTS, _MOST_RUNS_IN_CURVES = 100, 600
_LABELS = ("benchmark", "variant", "first", "second")
_STORED_TABLES = {
    "ranks": "Ranks",
    "overall": "Pairs over the benchmarks",
    "medians": "Medians",
    "comparisons": "Pairs",
    "success": "Success",
}
_READING_SHARE = 0.1  # of the time, that may go to reading a study again as its runs finish
# Headings for the stored CSV tables, which are shown if a study was shared without its runs.
_COLUMN_TITLES = {
    "a12": "A12",
    "p_holm": "Holm p",
    "low": "95% interval from",
    "high": "to",
    "a12_low": "95% interval from",
    "a12_high": "to",
    "effort_low": "95% interval from",
    "effort_high": "to",
}


@functools.lru_cache(maxsize=256)
def _stored_plans(folder: Path, version: object) -> list[Plan]:
    check_self_contained(folder)
    return read_plans(folder)


def _plans(folder: Path) -> list[Plan]:
    return _stored_plans(folder, version_of(folder, folder / layout.STUDY))


class _Place(NamedTuple):
    """Where a run stands in its study."""

    plan: int  # an index into the study's plans
    variant: int
    seed: int

    def variant_in(self, study: Path) -> Variant:
        return _plans(study)[self.plan].variants[self.variant]


def _planned_runs(folder: Path) -> dict[Path, _Place]:
    return {
        variant.run_folder(folder, seed): _Place(plan_index, variant_index, seed)
        for plan_index, plan in enumerate(_plans(folder))
        for variant_index, variant in enumerate(plan.variants)
        for seed in plan.seeds
    }


def _begun_runs(folder: Path) -> dict[Path, _Place]:
    present = set(runs_of_study(folder))
    return {run: place for run, place in _planned_runs(folder).items() if run in present}


def title_in_study(study: Path, run: Path) -> str | None:
    return title_of_run(run, study, _plans(study))


def benchmark_in_study(study: Path, run: Path) -> str | None:
    place = _planned_runs(study).get(run)
    return _plans(study)[place.plan].benchmark if place else None


def _stored_table(path: Path) -> Rows:
    def brief(cell: str) -> str:
        with contextlib.suppress(ValueError):
            return f"{float(cell):,.0f}" if abs(float(cell)) >= 1000 else f"{float(cell):.4g}"
        return cell

    table = Table(path)
    titles = _COLUMN_TITLES | {"p": "Wilcoxon p" if path.stem == "overall" else "Mann-Whitney p"}
    columns = [
        [
            titles.get(name, name.replace("_", " ")),
            *map(str if name in _LABELS else brief, table.texts(name)),
        ]
        for name in table.names
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _run_version(run: Path) -> tuple[int, ...]:
    return version_of(run / layout.CONFIG, run / layout.SUMMARY, run / layout.FAILURE)


@functools.lru_cache(maxsize=20_000)
def _reason_left_out(study: Path, run: Path, place: _Place, version: object) -> InputError | None:
    """Return why the run is left out of the study's results, or None if it counts."""
    variant = place.variant_in(study)
    try:
        check_self_contained(run)
        counted_run(run, variant, place.seed) or planned_run(run, variant, place.seed)
    except InputError as error:
        return error
    return None


def _left_out(study: Path, runs: dict[Path, _Place]) -> dict[Path, InputError]:
    """Return the runs that are left out of the study's results, each with the reason."""
    plan_version = version_of(study / layout.STUDY)
    faults = {r: _reason_left_out(study, r, runs[r], (plan_version, _run_version(r))) for r in runs}
    return {run: fault for run, fault in faults.items() if fault}


def study_entry(folder: Path) -> Json:
    plans, runs = _plans(folder), _begun_runs(folder)
    counted = runs.keys() - _left_out(folder, runs).keys()
    finished = sum((run / layout.SUMMARY).exists() for run in counted)
    if not runs and (folder / "results.csv").is_file():  # it was shared without its runs
        finished = len(Table(folder / "results.csv"))
    planned = sum(plan.planned for plan in plans)
    return {"name": plans[0].name, "finished": finished, "planned": planned}


class _Finished:
    """What the page shows of a study's finished runs. It changes only when a run ends."""

    def __init__(self, folder: Path) -> None:
        # `Results` reads every planned folder, so none of them may be reached through a link.
        for run in _planned_runs(folder):
            steps = [run, *run.parents][: len(run.relative_to(folder).parts)]
            if any(step.is_symlink() for step in steps):
                raise InputError(f"{run} is reached by a link, which the page does not follow.")
            if run.is_dir():
                check_self_contained(run)
        self._folder, self.results = folder, Results(folder)
        self.validation = functools.cache(self._validation)

    @functools.cached_property
    def _tables(self) -> list[Explained]:
        if self.results.finished:
            return study_tables(self.results)
        if _begun_runs(self._folder):
            return []
        paths = {self._folder / f"{name}.csv": title for name, title in _STORED_TABLES.items()}
        return [Explained(_stored_table(path), "", paths[path]) for path in paths if path.is_file()]

    def tables(self, benchmark: str | None) -> Iterator[Explained]:
        """Yield the tables across the benchmarks, and this benchmark's rows of the others."""
        for table in self._tables:
            heading, *rows = table.rows
            if heading[0] == "benchmark":
                rows = [row[1:] for row in rows if row[0] == benchmark]
                title = f"{table.title.removesuffix(' on each benchmark')} on {benchmark}"
                table = Explained([heading[1:], *rows], table.note, title)
            if rows:
                yield table

    @property
    def is_ranked(self) -> bool:
        results = self.results
        return (
            results.has_benchmarks
            and bool(results.finished)
            and not results.verdicts.why_not_ranked
        )

    def _validation(self, plan: int) -> list[Panel]:
        """Return the panel of a benchmark's validation curves, unless a run lacks its curve."""
        benchmark = self.results.benchmarks[plan]
        with contextlib.suppress(InputError):
            if benchmark.runs:
                return [study_panel("validation", study_sources(benchmark), benchmark.unit)]
        return []


class _Reading(NamedTuple):
    finished: _Finished
    run_versions: object
    good_until: float  # by `time.monotonic`, even if more runs have finished


@functools.lru_cache(maxsize=16)
def _readings(folder: Path, plan_version: object) -> list[_Reading]:
    """Return a list that holds the latest reading of this plan's runs, once there is one."""
    return []


def _finished(folder: Path) -> _Finished:
    """Return the finished runs. A large study is not read for each, as that would slow it down."""
    kept = _readings(folder, version_of(folder, folder / layout.STUDY))
    versions, began = tuple(map(_run_version, _begun_runs(folder))), time.monotonic()
    if not kept or (kept[0].run_versions != versions and began > kept[0].good_until):
        finished = _Finished(folder)
        kept[:] = [
            _Reading(finished, versions, began + (time.monotonic() - began) / _READING_SHARE)
        ]
    return kept[0].finished


def ranks_picture(folder: Path) -> bytes:
    from gp_snake.views.charts.choices import Choices
    from gp_snake.views.charts.figures import rendered
    from gp_snake.views.charts.study_plot import study_figure

    return rendered(study_figure(_finished(folder).results, Choices(panels="ranks")), "svg")


def _curves_so_far(run: Path, plan: Plan) -> RunCurves | None:
    with contextlib.suppress(InputError):  # the run's own page says what is wrong with it
        if curves := sampled_curves(stored_run(run), _POINTS):
            curves.curves(next(iter(curves.measures)), plan.unit)
            return curves
    return None


def study_view(folder: Path, benchmark: str | None) -> Json:
    """Return a study's tables, with the curves and runs of one benchmark: by default, the first."""
    plans, runs, finished = _plans(folder), _begun_runs(folder), _finished(folder)
    names = [plan.benchmark for plan in plans]
    plan = plans[index := names.index(benchmark) if benchmark in names else 0]
    left_out, shown = _left_out(folder, runs), max(1, _MOST_RUNS_IN_CURVES // len(plan.variants))
    by_variant = {
        variant.label: [run for run, place in runs.items() if place[:2] == (index, number)]
        for number, variant in enumerate(plan.variants)
    }
    sources = []
    for label, own in by_variant.items():
        counted = [run for run in own if run not in left_out][:shown]
        if curves := list(filter(None, (_curves_so_far(run, plan) for run in counted))):
            sources.append(Source(curves, label))
    panels = finished.validation(index)
    if sources:
        panels = [*panels, study_panel(plan.variants[0].spec.config.measure, sources, plan.unit)]
    by_title = {panel.title: panel for panel in panels}  # with fixed cases, the two are one
    metric, basis = Metric.of(plan), finished.results.benchmarks[index].basis
    return study_entry(folder) | {
        "benchmarks": list(filter(None, names)),
        "benchmark": plan.benchmark,
        "is_ranked": finished.is_ranked,
        "metric": metric.title(basis) + " (higher is better)" * (metric.better == "higher"),
        "left_out": [describe_left_out(run, reason) for run, reason in left_out.items()],
        "curves": list(map(panel_as_json, by_title.values())),
        "labels": list(by_variant),
        "seeds_in_curves": shown if shown < len(plan.seeds) else None,
        "has_picture": not runs and (folder / layout.STUDY_PLOT).is_file(),
        "tables": [table._asdict() for table in finished.tables(plan.benchmark)],
        "runs_in_tables": finished.results.finished,
        "variants": [
            {
                "label": label,
                "runs": [
                    {"id": f"{id_of(folder)}-{id_of(r)}", "seed": str(runs[r].seed)} for r in own
                ],
            }
            for label, own in by_variant.items()
            if own
        ],
    }
