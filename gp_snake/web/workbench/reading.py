"""What the page shows of a run. Only stored data is read: no code in its folder is loaded."""

import contextlib
import functools
import math
import os
from pathlib import Path
from typing import Any

from gp_snake.base.errors import InputError
from gp_snake.gp.problem import HELD_OUT
from gp_snake.gp.scores import PENALTY, finite_or_none
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.run import StoredRun, rows_of_tests
from gp_snake.views.curves import AXES, Curve, RunCurves, panel_titles
from gp_snake.web.workbench.index import check_self_contained

Json = dict[str, Any]

_RUN_POINTS = 800


@functools.lru_cache(maxsize=2048)
def _reader(path: Path) -> LogReader:
    """Return the log's reader, which is cached between requests so that it reads only new rows."""
    return LogReader(path)


def history_of(run: StoredRun) -> LogReader:
    return _reader(run.folder / layout.HISTORY)


def version_of(*paths: Path) -> tuple[int, ...]:
    """Return a cache key that changes whenever one of the files changes."""
    return tuple(path.lstat().st_ctime_ns if os.path.lexists(path) else 0 for path in paths)


@functools.lru_cache(maxsize=2048)
def _stored_run(folder: Path, version: object) -> StoredRun:
    check_self_contained(folder)
    return StoredRun(folder)


def stored_run(folder: Path) -> StoredRun:
    """Return the run in the folder, from a cache.

    The cache key includes the config and the summary as well as the folder, because adding a file
    changes the folder's own timestamp but editing a file in place does not.
    """
    return _stored_run(folder, version_of(folder, folder / layout.CONFIG, folder / layout.SUMMARY))


def start_time(folder: Path) -> int:
    """Return when the run's config or the study's plan was last written, in nanoseconds."""
    return max(version_of(folder / layout.CONFIG, folder / layout.STUDY))


def series_of(name: str, curve: Curve) -> Json:
    values = (value if abs(value) < PENALTY else math.nan for value in curve.y.tolist())
    heights = [finite_or_none(round(y, 4) if abs(y) >= 1 else float(f"{y:.4g}")) for y in values]
    return {"name": name, "x": curve.x.tolist(), "y": heights}


def sampled_curves(run: StoredRun, points: int) -> RunCurves | None:
    table = history_of(run).sample(points)
    return RunCurves(table, None, run.experiment, bool(run.summary)) if table else None


def run_curves(run: StoredRun) -> list[Json]:
    """Return a panel of curves for each usual measure, for the size and for the diversity."""
    if not (curves := sampled_curves(run, _RUN_POINTS)):
        return []
    panels = {}
    for name, title in panel_titles([curves]).items():
        if name in (*run.experiment.config.usual_measures, "size", "diversity"):
            best, mean = curves.curves(name, "generation")
            # With a goal, the mean score can be so large that the fittest program's curve looks
            # flat.
            mean = None if curves.goal and name == "score" else mean
            named = {"Fittest program": best, "Population mean" if best else "Population": mean}
            panels[title] = [series_of(label, curve) for label, curve in named.items() if curve]
    with contextlib.suppress(InputError):  # if the file is damaged, leave out only this curve
        table = _reader(run.folder / layout.VALIDATION).sample(_RUN_POINTS)
        validation, _ = curves._replace(validation=table).curves("validation", "generation")
        if validation and run.basis == HELD_OUT:
            next(iter(panels.values())).append(
                series_of("Fittest, on validation games", validation)
            )
    x_title = AXES["generation"]
    return [
        {"title": title, "x_title": x_title, "series": series} for title, series in panels.items()
    ]


def run_entry(run: StoredRun) -> Json:
    """Return the run's entry in the list of runs.

    The score is the champion's. Until there is a champion, it is the training
    score of the latest generation's best program.
    """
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
        "last": run.last_generation,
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
