"""What the page shows of runs and studies. It is all stored data: no code is loaded from them."""

import contextlib
import functools
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gp_snake.errors import InputError
from gp_snake.gp.scores import WORST, finite_or_none
from gp_snake.runs import folder as layout
from gp_snake.runs.logfile import LogReader
from gp_snake.runs.saved import StoredRun, rows_of_tests
from gp_snake.runs.tables import Table
from gp_snake.studies.plan import Plan
from gp_snake.studies.results import PLOT, Results
from gp_snake.studies.stored import saved_plan
from gp_snake.studies.tables import study_tables
from gp_snake.views.curves import Curve, RunCurves, panel_titles, quartiles
from gp_snake.web.workbench.index import check_self_contained, id_of, runs_of_study
from gp_snake.words import Rows

Json = dict[str, Any]

_RUN_POINTS, _STUDY_POINTS = 800, 100
_MOST_RUNS_IN_CURVES = 600


@functools.lru_cache(maxsize=2048)
def _reader(path: Path) -> LogReader:
    """A reader is kept from one request to the next, so that it reads only the new rows."""
    return LogReader(path)


def history_of(run: StoredRun) -> LogReader:
    return _reader(run.folder / layout.HISTORY)


def _version(*paths: Path) -> tuple[int, ...]:
    """It changes when one of the files does, and so can be the key of a cache."""
    return tuple(path.lstat().st_ctime_ns if os.path.lexists(path) else 0 for path in paths)


@functools.lru_cache(maxsize=2048)
def _stored_run(folder: Path, version: object) -> StoredRun:
    check_self_contained(folder)
    return StoredRun(folder)


def stored_run(folder: Path) -> StoredRun:
    """A new file changes the folder's own time, but an edit in place does not."""
    return _stored_run(folder, _version(folder, folder / layout.CONFIG, folder / layout.SUMMARY))


def began(folder: Path) -> int:
    """When its settings were last written."""
    return max(_version(folder / layout.CONFIG, folder / layout.STUDY))


def _series(name: str, curve: Curve) -> Json:
    values = (value if abs(value) < WORST else math.nan for value in curve.y.tolist())
    heights = [finite_or_none(round(y, 4) if abs(y) >= 1 else float(f"{y:.4g}")) for y in values]
    return {"name": name, "x": curve.x.tolist(), "y": heights}


def _sampled_curves(run: StoredRun, points: int) -> RunCurves | None:
    table = history_of(run).sample(points)
    return RunCurves(table, None, run.experiment.problem, bool(run.summary)) if table else None


def run_curves(run: StoredRun) -> list[Json]:
    """A panel for each measure, the size and the diversity."""
    if not (curves := _sampled_curves(run, _RUN_POINTS)):
        return []
    panels = {}
    for name, title in panel_titles([curves]).items():
        if name in (*run.experiment.config.usual_measures, "size", "diversity"):
            best, mean = curves.curves(name, "generation")
            mean = None if curves.goal and name == "score" else mean  # it would flatten the best
            named = {"Fittest program": best, "Population mean" if best else "Population": mean}
            panels[title] = [_series(label, curve) for label, curve in named.items() if curve]
    with contextlib.suppress(InputError):  # a damaged file costs only its own curve
        table = _reader(run.folder / layout.VALIDATION).sample(_RUN_POINTS)
        if validation := curves._replace(validation=table).curves("validation", "generation")[0]:
            next(iter(panels.values())).append(_series("Fittest, on validation games", validation))
    return [{"title": title, "series": series} for title, series in panels.items()]


def run_entry(run: StoredRun) -> Json:
    """Its score is the champion's on held-out games, or else the latest best's in training."""
    config, problem = run.experiment.config, run.experiment.problem
    generation = score = None
    if table := history_of(run).sample(1):
        generation = finite_or_none(table.numbers("generation")[-1])
        score = finite_or_none(table.numbers(f"best_{problem.measure}")[-1])
    return {
        "name": config.name,
        "seed": str(config.seed),  # it may have more digits than JavaScript keeps
        "problem": config.problem,
        "generation": generation,
        "last": config.last_generation,
        "measure": problem.measure,
        "score": run.summary["champion"][f"mean_{problem.measure}"] if run.summary else score,
    }


def champion_facts(run: StoredRun) -> Json | None:
    if not run.summary:
        return None
    result, problem = run.summary["champion"], run.experiment.problem
    try:
        return {
            "generation": result["generation"],
            "heading": problem.result_heading(result),
            "rows": problem.result_rows(result) + rows_of_tests(run.summary, problem),
        }
    except (KeyError, TypeError) as error:
        raise InputError(f"{run.folder} is damaged: its summary lacks {error}.") from None


@functools.lru_cache(maxsize=256)
def _stored_plan(folder: Path, version: object) -> Plan:
    check_self_contained(folder)
    return saved_plan(folder)


def _planned_runs(folder: Path) -> tuple[Plan, dict[Path, tuple[str, int]]]:
    """The plan, and the variant and seed of each of its runs that has begun."""
    plan, present = (
        _stored_plan(folder, _version(folder, folder / layout.STUDY)),
        set(runs_of_study(folder)),
    )
    planned = {v.run_folder(folder, s): (v.label, s) for v in plan.variants for s in plan.seeds}
    return plan, {run: place for run, place in planned.items() if run in present}


def _stored_table(path: Path) -> Rows:
    def brief(cell: str) -> str:
        with contextlib.suppress(ValueError):
            return f"{float(cell):,.0f}" if abs(float(cell)) >= 1000 else f"{float(cell):.4g}"
        return cell

    table = Table(path)
    columns = [[name, *map(brief, table.texts(name))] for name in table.names]
    return [list(row) for row in zip(*columns, strict=True)]


def study_entry(folder: Path) -> Json:
    plan, runs = _planned_runs(folder)
    finished = sum((run / layout.SUMMARY).exists() for run in runs)
    if not runs and (folder / "results.csv").is_file():  # it was shared without its runs
        finished = len(Table(folder / "results.csv"))
    planned = len(plan.variants) * len(plan.seeds)
    return {"name": plan.name, "finished": finished, "planned": planned}


@functools.lru_cache(maxsize=16)
def _statistics(folder: Path, version: object) -> list[Json]:
    # `Results` reads every planned folder, so none of them may be reached through a link.
    plan, begun = _planned_runs(folder)
    for variant in plan.variants:
        for run in (variant.run_folder(folder, seed) for seed in plan.seeds):
            if run in begun:
                check_self_contained(run)
            elif (run / layout.SUMMARY).exists():
                raise InputError(f"{run} is reached by a link, which the page does not follow.")
    results = Results(folder)
    if results.groups:
        return [{"rows": rows, "note": note} for rows, note in study_tables(results)]
    paths = [folder / f"{name}.csv" for name in ("medians", "comparisons", "success")]
    tables = (_stored_table(path) for path in paths if path.is_file())
    return [{"rows": rows, "note": ""} for rows in tables if len(rows) > 1]


def _median_curve(label: str, runs: Sequence[Path], measure: str) -> Json | None:
    bests = []
    for run in runs:
        with contextlib.suppress(InputError):  # the run's own page says what is wrong with it
            if curves := _sampled_curves(stored_run(run), _STUDY_POINTS):
                bests.append(curves.curves(measure, "generation")[0])
    if not bests:
        return None
    x, (_, median, _) = quartiles([best for best in bests if best])
    return _series(label, Curve(x, median))


def study_view(folder: Path) -> Json:
    plan, runs = _planned_runs(folder)
    problem, shown = plan.problem, max(1, _MOST_RUNS_IN_CURVES // len(plan.variants))
    by_variant = {v.label: [r for r in runs if runs[r][0] == v.label] for v in plan.variants}
    curves = (
        _median_curve(label, own[:shown], problem.measure) for label, own in by_variant.items()
    )
    series, title = list(filter(None, curves)), problem.measures[problem.measure]
    summaries = [run / layout.SUMMARY for run in runs]
    return study_entry(folder) | {
        "curves": [{"title": f"{title} of the fittest", "series": series}] if series else [],
        "seeds_in_curves": shown if shown < len(plan.seeds) else None,
        "has_picture": not runs and (folder / PLOT).is_file(),
        "tables": _statistics(folder, _version(folder, *summaries)),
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
