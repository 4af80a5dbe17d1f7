"""What the page shows of a study. It counts the same runs as the terminal and `study.png` do."""

import contextlib
import functools
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.words import Rows
from gp_snake.store import folder as layout
from gp_snake.store.plan import Plan, read_plan
from gp_snake.store.tables import Table
from gp_snake.studies.metric import Metric
from gp_snake.studies.results import Results, counted_run, describe_left_out, planned_run
from gp_snake.studies.tables import study_tables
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
# Headings for the stored CSV tables, which are shown if a study was shared without its runs.
_COLUMN_TITLES = {
    "a12": "A12",
    "p": "Mann-Whitney p",
    "p_holm": "Holm p",
    "low": "95% interval from",
    "high": "to",
    "effort_low": "95% interval from",
    "effort_high": "to",
}


@functools.lru_cache(maxsize=256)
def _stored_plan(folder: Path, version: object) -> Plan:
    check_self_contained(folder)
    return read_plan(folder)


def _plan(folder: Path) -> Plan:
    return _stored_plan(folder, version_of(folder, folder / layout.STUDY))


def _planned_runs(folder: Path) -> tuple[Plan, dict[Path, tuple[str, int]]]:
    """Return the plan, and the variant's label and the seed of each run that has begun."""
    plan, present = _plan(folder), set(runs_of_study(folder))
    planned = {v.run_folder(folder, s): (v.label, s) for v in plan.variants for s in plan.seeds}
    return plan, {run: place for run, place in planned.items() if run in present}


def _stored_table(path: Path) -> Rows:
    def brief(cell: str) -> str:
        with contextlib.suppress(ValueError):
            return f"{float(cell):,.0f}" if abs(float(cell)) >= 1000 else f"{float(cell):.4g}"
        return cell

    table = Table(path)
    columns = [
        [
            _COLUMN_TITLES.get(name, name.replace("_", " ")),
            *map(str if name in ("variant", "first", "second") else brief, table.texts(name)),
        ]
        for name in table.names
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _run_version(run: Path) -> tuple[int, ...]:
    return version_of(run / layout.CONFIG, run / layout.SUMMARY, run / layout.FAILURE)


@functools.lru_cache(maxsize=20_000)
def _reason_left_out(
    study: Path, run: Path, label: str, seed: int, version: object
) -> InputError | None:
    """Return why the run is left out of the study's results, or None if it counts."""
    (variant,) = (each for each in _plan(study).variants if each.label == label)
    try:
        check_self_contained(run)
        counted_run(run, variant, seed) or planned_run(run, variant, seed)
    except InputError as error:
        return error
    return None


def _left_out(study: Path, runs: dict[Path, tuple[str, int]]) -> dict[Path, InputError]:
    """Return the runs that are left out of the study's results, each with the reason."""
    plan_version = version_of(study / layout.STUDY)
    faults = {
        r: _reason_left_out(study, r, *runs[r], (plan_version, _run_version(r))) for r in runs
    }
    return {run: fault for run, fault in faults.items() if fault}


def study_entry(folder: Path) -> Json:
    plan, runs = _planned_runs(folder)
    counted = runs.keys() - _left_out(folder, runs).keys()
    finished = sum((run / layout.SUMMARY).exists() for run in counted)
    if not runs and (folder / "results.csv").is_file():  # it was shared without its runs
        finished = len(Table(folder / "results.csv"))
    planned = len(plan.variants) * len(plan.seeds)
    return {"name": plan.name, "finished": finished, "planned": planned}


class _Finished(NamedTuple):
    """What the page shows of a study's finished runs."""

    tables: list[Json]
    panels: list[Panel]  # that of the validation curves, if there are any
    basis: str | None


@functools.lru_cache(maxsize=16)
def _finished(folder: Path, version: object) -> _Finished:
    """Return the study's tables and validation curves, which change only when a run ends."""
    # `Results` reads every planned folder, so none of them may be reached through a link.
    plan, begun = _planned_runs(folder)
    for variant in plan.variants:
        for run in (variant.run_folder(folder, seed) for seed in plan.seeds):
            if run.is_symlink() or run.parent.is_symlink():
                raise InputError(f"{run} is reached by a link, which the page does not follow.")
            if run.is_dir():
                check_self_contained(run)
    results = Results(folder)
    if results.groups:
        tables, panels = [each._asdict() for each in study_tables(results)], []
        with contextlib.suppress(InputError):  # a run may lack its validation curve
            panels.append(study_panel("validation", study_sources(results), results.unit))
        return _Finished(tables, panels, results.basis)
    paths = [folder / f"{name}.csv" for name in ("medians", "comparisons", "success")]
    stored = (_stored_table(path) for path in paths if path.is_file() and not begun)
    return _Finished([{"rows": rows, "note": ""} for rows in stored if len(rows) > 1], [], None)


def _curves_so_far(run: Path, plan: Plan) -> RunCurves | None:
    with contextlib.suppress(InputError):  # the run's own page says what is wrong with it
        if curves := sampled_curves(stored_run(run), _POINTS):
            curves.curves(next(iter(curves.measures)), plan.unit)
            return curves
    return None


def study_view(folder: Path) -> Json:
    plan, runs = _planned_runs(folder)
    left_out, shown = _left_out(folder, runs), max(1, _MOST_RUNS_IN_CURVES // len(plan.variants))
    by_variant = {v.label: [r for r in runs if runs[r][0] == v.label] for v in plan.variants}
    sources = []
    for label, own in by_variant.items():
        counted = [run for run in own if run not in left_out][:shown]
        if curves := list(filter(None, (_curves_so_far(run, plan) for run in counted))):
            sources.append(Source(curves, label))
    version = version_of(folder), tuple(map(_run_version, runs))
    tables, panels, basis = _finished(folder, version)
    if sources:
        panels = [*panels, study_panel(plan.variants[0].spec.config.measure, sources, plan.unit)]
    by_title = {panel.title: panel for panel in panels}  # with fixed cases, the two are one
    metric = Metric.of(plan)
    return study_entry(folder) | {
        "metric": metric.title(basis) + "; higher is better" * (metric.better == "higher"),
        "left_out": [describe_left_out(run, reason) for run, reason in left_out.items()],
        "curves": list(map(panel_as_json, by_title.values())),
        "labels": list(by_variant),
        "seeds_in_curves": shown if shown < len(plan.seeds) else None,
        "has_picture": not runs and (folder / layout.STUDY_PLOT).is_file(),
        "tables": tables,
        "variants": [
            {
                "label": label,
                "runs": [
                    {"id": f"{id_of(folder)}-{id_of(r)}", "seed": str(runs[r][1])} for r in own
                ],
            }
            for label, own in by_variant.items()
            if own
        ],
    }
