"""What the page shows of a run. Only stored data is read: no code in its folder is loaded."""

import contextlib
import functools
import hashlib
import math
import os
from pathlib import Path
from typing import Any

from gp_snake.base.errors import InputError
from gp_snake.gp.scores import PENALTY, Floats, finite_or_none
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.run import Run
from gp_snake.views.curves import RunCurves
from gp_snake.views.panels import ROLES, Panel, Series, Source, run_panel
from gp_snake.web.workbench.index import check_self_contained

Json = dict[str, Any]

_RUN_POINTS = 800


@functools.lru_cache(maxsize=2048)
def _reader(path: Path) -> LogReader:
    """Return the log's reader, which is cached between requests so that it reads only new rows."""
    return LogReader(path)


def history_of(run: Run) -> LogReader:
    return _reader(run.folder / layout.HISTORY)


def version_of(*paths: Path) -> tuple[int, ...]:
    """Return a cache key that changes whenever one of the files changes."""
    return tuple(path.lstat().st_ctime_ns if os.path.lexists(path) else 0 for path in paths)


@functools.lru_cache(maxsize=2048)
def _stored_run(folder: Path, version: object) -> Run:
    check_self_contained(folder)
    return Run(folder)


def stored_run(folder: Path) -> Run:
    """Return the run in the folder, from a cache.

    The cache key includes the config and the summary as well as the folder, because adding a file
    changes the folder's own timestamp but editing a file in place does not.
    """
    return _stored_run(folder, version_of(folder, folder / layout.CONFIG, folder / layout.SUMMARY))


def identity_of(run: Run) -> str:
    """Return a text that changes if another run takes this one's folder, and not if it goes on."""
    return hashlib.sha256(
        ascii((run.spec.settings | {"generations": None}, run.spec.parts)).encode()
    ).hexdigest()


def start_time(folder: Path) -> int:
    """Return when the run's config or the study's plan was last written, in nanoseconds."""
    return max(version_of(folder / layout.CONFIG, folder / layout.STUDY))


def _heights(values: Floats) -> list[float | None]:
    shown = (value if abs(value) < PENALTY else math.nan for value in values.tolist())
    return [finite_or_none(round(y, 4) if abs(y) >= 1 else float(f"{y:.4g}")) for y in shown]


def _series_as_json(series: Series) -> Json:
    return {
        "name": series.label or ROLES[series.role],
        "role": series.role,
        "x": series.x.tolist(),
        "y": _heights(series.y),
        "band": series.band and list(map(_heights, series.band)),
    }


def panel_as_json(panel: Panel) -> Json:
    return {
        "title": f"{panel.title} {panel.remark}".strip(),
        "note": panel.note,
        "x_title": panel.x_title,
        "scale": panel.scale and panel.scale._asdict(),
        "series": list(map(_series_as_json, panel.series)),
    }


def sampled_curves(run: Run, points: int) -> RunCurves | None:
    table = history_of(run).sample(points)
    return RunCurves(table, None, run.spec, bool(run.summary), run.basis) if table else None


def run_curves(run: Run) -> list[Json]:
    """Return a panel of curves for each usual measure, for the size and for the diversity."""
    if not (curves := sampled_curves(run, _RUN_POINTS)):
        return []
    with contextlib.suppress(InputError):  # if the file is damaged, leave out only this curve
        table = _reader(run.folder / layout.VALIDATION).sample(_RUN_POINTS)
        validated = curves._replace(validation=table)
        validated.curves("validation", "generation")
        curves = validated
    names = [*run.spec.config.usual_measures, "size", "diversity"]
    return [panel_as_json(run_panel(name, [Source([curves])], "generation")) for name in names]


def run_entry(run: Run) -> Json:
    """Return the run's entry in the list of runs.

    The score is the champion's. Until there is a champion, it is the training
    score of the latest generation's best program.
    """
    config = run.spec.config
    generation = score = None
    if table := history_of(run).sample(1):
        generation = finite_or_none(table.numbers("generation")[-1])
        score = finite_or_none(table.numbers(f"best_{config.measure}")[-1])
    return {
        "name": config.name,
        "seed": str(config.seed),  # it may have more digits than JavaScript keeps
        "generation": generation,
        "last": run.last_generation,
        "measure": config.measure,
        "score": run.summary["champion"][f"mean_{config.measure}"] if run.summary else score,
    }


def champion_facts(run: Run) -> Json | None:
    if not run.summary:
        return None
    result = run.summary["champion"]
    with layout.expecting_keys(run.folder / layout.SUMMARY):
        return {
            "generation": result["generation"],
            "program": result["program"],
            "heading": run.wording.heading(result),
            "rows": run.wording.result_rows(result),
            "tests": run.wording.test_rows(run.summary),
        }
