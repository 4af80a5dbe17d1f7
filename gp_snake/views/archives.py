"""A finished run's archive, and what its panel shows. matplotlib and the page only render that."""

from typing import NamedTuple

import numpy as np

from gp_snake.algorithms.archives import Axis, Grid, Objectives, best_of_each_cell
from gp_snake.gp.pareto import front_numbers
from gp_snake.gp.scores import PENALTY, Floats, Indices, Measures, measure_key, title_of
from gp_snake.store import folder as layout
from gp_snake.store.run import HELD_OUT_PREFIX, Run
from gp_snake.store.tables import Table
from gp_snake.store.wording import TRAINING

_BINS = 20  # for an axis that does not come from the algorithm's own grid


def _bounds(values: Floats) -> list[float]:
    """Return a `[low, high, bins]` that covers the values."""
    low, high = float(values.min()), float(values.max())
    return [low, high if high > low else low + 1, _BINS]


def _read_measures(archive: Table, prefix: str) -> Measures:
    """Return the members' final measures, or those from training if `prefix` is empty."""
    final = (name for name in archive.names if name.startswith(HELD_OUT_PREFIX))
    names = (name.removeprefix(HELD_OUT_PREFIX) for name in final)
    return Measures({name: archive.numbers(prefix + name) for name in names})


class HeatMap(NamedTuple):
    """The best member in each filled square of a grid's first two measures."""

    axes: tuple[Axis, Axis]  # across, and up
    titles: tuple[str, str]  # the second is empty if the grid has one measure
    members: Indices  # rows of the archive
    x: Indices  # each of those members' bins
    y: Indices
    hidden: list[str]  # the grid's further measures


class Front(NamedTuple):
    """Every member as a point, with the first objective as y and the second as x."""

    titles: tuple[str, str]
    x: Floats
    y: Floats
    ranks: Indices  # 0 for the members that no other dominates, in all the objectives
    outline: Indices  # the members that no other dominates in the two that are drawn, by x
    hidden: list[str]  # the further objectives
    as_trained: tuple[Floats, Floats] | None  # None if that is the same
    is_less_x_better: bool


class Archive(NamedTuple):
    run: Run
    programs: list[str]
    held_out: Measures
    trained: Measures
    label: str  # names the archive in a figure that shows several
    generation: int = 0  # of the checkpoint that it comes from, if the run has not finished

    @classmethod
    def of(cls, run: Run, label: str = "") -> "Archive | None":
        """Read the run's archive, or return None if the run has none to draw.

        A run has none to draw if it has not finished, or if every member has a penalty or no
        finite score. Such members are left out, since no axis could show them beside the others.
        """
        if not run.summary or not (table := run.table(layout.ARCHIVE)):
            return None
        held_out = _read_measures(table, HELD_OUT_PREFIX)
        values = np.array(list(held_out.values()))
        if not held_out or (np.isnan(values).any() and not run.spec.config.goal):
            raise layout.damaged(table.path, "lacks held-out scores")
        held_out = held_out.take(rows := np.flatnonzero((abs(values) < PENALTY).all(axis=0)))
        if not len(rows):
            return None
        programs, trained = table.texts("program"), _read_measures(table, "").take(rows)
        return cls(run, [programs[row] for row in rows], held_out, trained, label)

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and -1 if a lower score is."""
        return self.run.spec.config.sign

    @property
    def has_new_scores(self) -> bool:
        """Whether `held_out` is on other games than `trained`, which it is not with fixed cases."""
        return self.run.basis != TRAINING

    def needs_log_scale(self, scores: Floats) -> bool:
        """Errors often span powers of ten, and a linear scale would then show only the worst."""
        return bool(self.run.spec.config.goal and 0 < 30 * scores.min() < scores.max())

    def title(self, measure: str) -> str:
        """Return the axis title for a measure."""
        config = self.run.spec.config
        titles = {**config.optional_measures, **self.run.wording.measures}
        return (titles | {"size": "Tree size (nodes)"}).get(measure_key(measure), title_of(measure))

    @property
    def shape(self) -> Grid | Objectives:
        """The grid or the objectives by which the archive is drawn.

        The algorithm's own grid or objectives come first. Failing that, it is a grid over the
        config's first two `measures`. With fewer than two, it is a front of score against size.
        """
        config = self.run.spec.config
        if shapes := config.algorithm.shapes:
            return shapes[0]
        if len(config.measures) >= 2:
            return Grid({name: _bounds(self.held_out[name]) for name in config.measures[:2]})
        return Objectives({next(iter(self.held_out)): config.goal or "max", "size": "min"})

    @property
    def heading(self) -> str:
        """What `held_out` was measured on, such as "on 200 held-out games"."""
        if summary := self.run.summary:
            return f"on {self.run.wording.archive_heading(summary)}"
        return f"as trained up to generation {self.generation:,}"

    def panel(self, most_bins: int | None = None) -> HeatMap | Front:
        """Describe the archive's panel. A heat map's axis has up to `most_bins` squares."""
        shape, measures = self.shape, self.held_out
        if isinstance(shape, Objectives):
            up, across = shape.names[:2]
            trained = (self.trained[across], self.trained[up]) if self.has_new_scores else None
            points = shape.points(measures)
            outline = np.flatnonzero(front_numbers(points[:, :2]) == 0)
            return Front(
                (self.title(across), self.title(up)),
                measures[across],
                measures[up],
                ranks=front_numbers(points),
                outline=outline[np.argsort(measures[across][outline])],
                hidden=list(shape.names[2:]),
                as_trained=trained,
                is_less_x_better=shape.signs[1] > 0,
            )
        first, *others = (a._replace(bins=min(a.bins, most_bins or a.bins)) for a in shape.axes)
        second = others[0] if others else Axis(first.name, 0, 1, 1)
        x, y = first.bins_of(measures[first.name]), second.bins_of(measures[second.name])
        rows = best_of_each_cell(x * second.bins + y, self.sign * measures.score)
        titles = self.title(first.name), self.title(second.name) if others else ""
        hidden = [axis.name for axis in others[1:]]
        return HeatMap((first, second), titles, rows, x[rows], y[rows], hidden)
