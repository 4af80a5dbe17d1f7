"""What the page shows of a run. It is all stored data: no code is loaded from its folder."""

import contextlib
import functools
import math
import os
from pathlib import Path
from typing import Any

from gp_snake.errors import InputError
from gp_snake.gp.scores import WORST, finite_or_none
from gp_snake.runs import folder as layout
from gp_snake.runs.logfile import LogReader
from gp_snake.runs.saved import StoredRun, rows_of_tests
from gp_snake.views.curves import Curve, RunCurves, panel_titles
from gp_snake.web.workbench.index import check_self_contained

Json = dict[str, Any]

_RUN_POINTS = 800


@functools.lru_cache(maxsize=2048)
def _reader(path: Path) -> LogReader:
    """A reader is kept from one request to the next, so that it reads only the new rows."""
    return LogReader(path)


def history_of(run: StoredRun) -> LogReader:
    return _reader(run.folder / layout.HISTORY)


def version_of(*paths: Path) -> tuple[int, ...]:
    """It changes when one of the files does, and so can be the key of a cache."""
    return tuple(path.lstat().st_ctime_ns if os.path.lexists(path) else 0 for path in paths)


@functools.lru_cache(maxsize=2048)
def _stored_run(folder: Path, version: object) -> StoredRun:
    check_self_contained(folder)
    return StoredRun(folder)


def stored_run(folder: Path) -> StoredRun:
    """A new file changes the folder's own time, but an edit in place does not."""
    return _stored_run(folder, version_of(folder, folder / layout.CONFIG, folder / layout.SUMMARY))


def began(folder: Path) -> int:
    """When its settings were last written."""
    return max(version_of(folder / layout.CONFIG, folder / layout.STUDY))


def series_of(name: str, curve: Curve) -> Json:
    values = (value if abs(value) < WORST else math.nan for value in curve.y.tolist())
    heights = [finite_or_none(round(y, 4) if abs(y) >= 1 else float(f"{y:.4g}")) for y in values]
    return {"name": name, "x": curve.x.tolist(), "y": heights}


def sampled_curves(run: StoredRun, points: int) -> RunCurves | None:
    table = history_of(run).sample(points)
    return RunCurves(table, None, run.experiment.problem, bool(run.summary)) if table else None


def run_curves(run: StoredRun) -> list[Json]:
    """A panel for each measure, the size and the diversity."""
    if not (curves := sampled_curves(run, _RUN_POINTS)):
        return []
    # An algorithm that keeps programs may well have better ones than its latest children.
    fittest = "Fittest newly proposed" if "members" in curves.table.names else "Fittest program"
    panels = {}
    for name, title in panel_titles([curves]).items():
        if name in (*run.experiment.config.usual_measures, "size", "diversity"):
            best, mean = curves.curves(name, "generation")
            mean = None if curves.goal and name == "score" else mean  # it would flatten the best
            named = {fittest: best, "Population mean" if best else "Population": mean}
            panels[title] = [series_of(label, curve) for label, curve in named.items() if curve]
    with contextlib.suppress(InputError):  # a damaged file costs only its own curve
        table = _reader(run.folder / layout.VALIDATION).sample(_RUN_POINTS)
        if validation := curves._replace(validation=table).curves("validation", "generation")[0]:
            next(iter(panels.values())).append(
                series_of("Fittest, on validation games", validation)
            )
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
            "program": result["program"],
            "heading": problem.result_heading(result),
            "rows": problem.result_rows(result),
            "tests": rows_of_tests(run.summary, problem),
        }
    except (KeyError, TypeError) as error:
        raise InputError(f"{run.folder} is damaged: its summary lacks {error}.") from None
