"""A run's archive for the page: the squares of a heat map, or the points of a front."""

import functools
from pathlib import Path

import numpy as np

from gp_snake.algorithms.map_elites import MapElites
from gp_snake.base.words import counted
from gp_snake.gp.scores import Measures, measure_key
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.parts.collection import Parts
from gp_snake.runs.bind import Bound
from gp_snake.store import folder as layout
from gp_snake.store.checkpoint import saved_algorithm
from gp_snake.store.run import Run
from gp_snake.store.state import set_attributes
from gp_snake.views.archives import Archive, Front, HeatMap
from gp_snake.web.workbench.reading import Json, stored_run, version_of

_MOST_BINS, _MOST_POINTS = 50, 2_500  # bins on a heat map's axis; points in a front's plot


def _elites_so_far(run: Run) -> Archive | None:
    """Read an unfinished run's elites from its checkpoint, or return None if there are none.

    This works only for the built-in `map-elites`. The checkpoint has only training scores, so they
    stand in for the held-out scores, and the middle of an elite's cell stands in for its measures.
    """
    config = run.spec.config
    if not config.algorithm.is_built_in("map-elites") or not (grid := config.algorithm.grid):
        return None
    state, generation = saved_algorithm(run.folder)
    if not state:
        return None
    if any(part.kind in ("problem", "sensor") for part in run.spec.used_parts):
        return None  # the nodes of its trees come from a user's code
    problem = Bound(run.spec, Parts()).problem
    algorithm = MapElites(config.goal, grid={})
    set_attributes(algorithm, state, list(vocabulary_of(problem.primitive_set).by_key.values()))
    if not algorithm.elites:
        return None
    cells = sorted(algorithm.places, key=algorithm.places.__getitem__)
    measures = Measures({config.measure: algorithm.scores})
    all_bins = np.unravel_index(cells, [axis.bins for axis in grid.axes])
    for axis, bins in zip(grid.axes, all_bins, strict=True):
        middles = axis.low + (bins + 0.5) * (axis.high - axis.low) / axis.bins
        measures.setdefault(measure_key(axis.name), middles)
    programs = list(map(str, problem.encoding.programs(algorithm.elites)))
    return Archive(run, programs, measures, measures, "", generation)


def _note_on_squares(archive: Archive, panel: HeatMap) -> str:
    """Return why the map stands still while a run goes on, or has fewer squares than members."""
    placing = "placed again by its new games, so some may fall into one square"
    if not archive.run.summary:
        return f"The map grows at each checkpoint. At the end, each member is {placing}."
    if len(panel.members) == len(archive.programs):
        return ""
    counts = f"{len(archive.programs):,} members fill {counted(len(panel.members), 'square')}"
    why = f"Each member was {placing}. " * archive.has_new_scores
    return f"{why}{counts}, and a square shows its best."


def _heat_map(archive: Archive, panel: HeatMap) -> Json:
    places = zip(panel.members.tolist(), panel.x.tolist(), panel.y.tolist(), strict=True)
    return {
        "kind": "map",
        "note": _note_on_squares(archive, panel),
        "is_logarithmic": archive.needs_log_scale(archive.held_out.score),
        "axes": [a._asdict() | {"title": t} for a, t in zip(panel.axes, panel.titles, strict=True)],
        "members": [_member(archive, row, x=x, y=y) for row, x, y in places],
    }


def _front(archive: Archive, panel: Front) -> Json:
    x, y, ranks = panel.x, panel.y, panel.ranks
    rows = sorted(np.argsort(ranks, kind="stable")[:_MOST_POINTS].tolist(), key=x.__getitem__)
    notes = [f"The front also goes by {', '.join(panel.hidden)}."] if panel.hidden else []
    notes += [f"{len(rows):,} of {len(x):,} members are drawn."] if len(rows) < len(x) else []
    return {
        "kind": "front",
        "note": " ".join(notes),
        "is_logarithmic": archive.needs_log_scale(y),
        "axes": [{"title": title} for title in panel.titles],
        "members": [
            _member(archive, row, x=x[row], y=y[row], is_on_front=not ranks[row]) for row in rows
        ],
    }


def _member(archive: Archive, row: int, **place: float) -> Json:
    return {"program": archive.programs[row], "score": archive.held_out.score[row], **place}


@functools.lru_cache(maxsize=8)
def _cached_view(folder: Path, version: object) -> Json | None:
    run = stored_run(folder)
    if not (archive := Archive.of(run) if run.summary else _elites_so_far(run)):
        return None
    panel = archive.panel(_MOST_BINS)
    drawn = _heat_map(archive, panel) if isinstance(panel, HeatMap) else _front(archive, panel)
    return drawn | {
        "measure": run.spec.config.measure,
        "sign": archive.sign,
        "basis": archive.heading,
        "figures": run.wording.archive_rows(run.summary) if run.summary else [],
    }


def archive_view(folder: Path) -> Json | None:
    """Return the run's archive as JSON data, or None if it has none that can be drawn yet."""
    return _cached_view(
        folder, version_of(folder, folder / layout.CHECKPOINT, folder / layout.ARCHIVE)
    )
