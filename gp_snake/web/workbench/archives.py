"""A run's archive for the page: the squares of a heat map, or the points of a front."""

import contextlib
import functools
from pathlib import Path

import numpy as np

from gp_snake.algorithms.archives import Axis, Grid, Objectives, best_of_each_cell, front_numbers
from gp_snake.algorithms.map_elites import MapElites
from gp_snake.base.errors import InputError
from gp_snake.gp.scores import Measures, measure_key
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.runs.archive import archive_heading, archive_rows
from gp_snake.store import folder as layout
from gp_snake.store.checkpoint import saved_state
from gp_snake.store.run import StoredRun
from gp_snake.views.archives import Archive
from gp_snake.web.workbench.reading import Json, stored_run, version_of

_MOST_BINS, _MOST_POINTS = 50, 2_500  # bins on a heat map's axis; points in a front's plot


def _elites_so_far(run: StoredRun) -> Archive | None:
    """Read an unfinished run's elites from its checkpoint, or return None if there are none.

    This works only for the built-in `map-elites`. The checkpoint has only training scores, so they
    stand in for the held-out scores, and the middle of an elite's cell stands in for its measures.
    """
    section, problem = run.experiment.config.algorithm, run.experiment.problem
    state = section.is_built_in("map-elites") and (saved_state(run.folder) or {}).get("algorithm")
    if not state or not (grid := section.grid):
        return None
    algorithm = MapElites(grid={})
    algorithm.restore(state, list(vocabulary_of(problem.primitive_set).by_key.values()))
    if not algorithm.elites:
        return None
    cells = sorted(algorithm.places, key=algorithm.places.__getitem__)
    measures = Measures({problem.measure: algorithm.scores})
    all_bins = np.unravel_index(cells, [axis.bins for axis in grid.axes])
    for axis, bins in zip(grid.axes, all_bins, strict=True):
        middles = axis.low + (bins + 0.5) * (axis.high - axis.low) / axis.bins
        measures.setdefault(measure_key(axis.name), middles)
    programs = list(map(str, problem.encoding.programs(algorithm.elites)))
    return Archive(run, programs, measures, measures, "")


def _heat_map(archive: Archive, grid: Grid) -> Json:
    """Return the best member in each square of the grid's first two measures.

    A square covers several cells if the grid has more measures, or more than `_MOST_BINS` bins.
    """
    across, *others = (axis._replace(bins=min(axis.bins, _MOST_BINS)) for axis in grid.axes)
    up, measures = others[0] if others else Axis(across.name, 0, 1, 1), archive.held_out
    x, y = across.bins_of(measures[across.name]), up.bins_of(measures[up.name])
    rows = best_of_each_cell(x * up.bins + y, archive.sign * measures.score).tolist()
    titles = archive.title(across.name), archive.title(up.name) if others else ""
    return {
        "kind": "map",
        "is_logarithmic": archive.needs_log_scale(measures.score),
        "axes": [a._asdict() | {"title": t} for a, t in zip((across, up), titles, strict=True)],
        "members": [_member(archive, row, x=int(x[row]), y=int(y[row])) for row in rows],
    }


def _front(archive: Archive, objectives: Objectives) -> Json:
    """Return the members as points, with the first objective as y and the second as x."""
    (up, across), measures = objectives.names[:2], archive.held_out
    fronts, x, y = front_numbers(objectives.points(measures)[:, :2]), measures[across], measures[up]
    rows = sorted(np.argsort(fronts, kind="stable")[:_MOST_POINTS].tolist(), key=x.__getitem__)
    return {
        "kind": "front",
        "is_logarithmic": archive.needs_log_scale(y),
        "axes": [{"title": archive.title(name)} for name in (across, up)],
        "members": [
            _member(archive, row, x=x[row], y=y[row], is_on_front=not fronts[row]) for row in rows
        ],
    }


def _member(archive: Archive, row: int, **place: float) -> Json:
    return {"program": archive.programs[row], "score": archive.held_out.score[row], **place}


@functools.lru_cache(maxsize=8)
def _cached_view(folder: Path, version: object) -> Json | None:
    run, archive = stored_run(folder), None
    if run.summary:
        archive = Archive.of(run)
    else:
        # A user's problem has no primitive set without its code, so its trees cannot be read.
        with contextlib.suppress(InputError):
            archive = _elites_so_far(run)
    if not archive:
        return None
    shape = archive.shape
    drawn = _heat_map(archive, shape) if isinstance(shape, Grid) else _front(archive, shape)
    basis = "as trained so far"
    if run.summary:
        basis = f"on {archive_heading(run.summary, run.experiment.problem)}"
    return drawn | {
        "measure": run.experiment.problem.measure,
        "sign": archive.sign,
        "basis": basis,
        "figures": archive_rows(run.summary) if run.summary else [],
    }


def archive_view(folder: Path) -> Json | None:
    """Return the run's archive as JSON data, or None if it has none that can be drawn yet."""
    return _cached_view(
        folder, version_of(folder, folder / layout.CHECKPOINT, folder / layout.ARCHIVE)
    )
