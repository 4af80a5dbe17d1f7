"""An archive's panel, drawn from its final scores: a heat map of a grid, or a Pareto front."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize

from gp_snake.base.errors import InputError
from gp_snake.gp.scores import Floats
from gp_snake.store import folder as layout
from gp_snake.store.wording import with_basis
from gp_snake.views.archives import Archive, Front, HeatMap
from gp_snake.views.charts.axes import label_logarithms
from gp_snake.views.charts.figures import colour, shortened

ARCHIVE = "archive"  # the panel's name
_COLOUR_BAR, _TITLE = 0.62, 0.2  # inches
_BAR_GAP, _BAR_WIDTH = 0.08, 0.1  # inches, within `_COLOUR_BAR`


def require_archives(archives: Sequence[Archive | None]) -> list[Archive]:
    """Return the archives that are not None, or raise `InputError` if there are none."""
    if not (found := [archive for archive in archives if archive]):
        raise InputError(
            f"The panel 'archive' needs an {layout.ARCHIVE}, which a run gets when it finishes, if "
            "its algorithm has members. Leave that panel out."
        )
    return found


def _shrink(axes: Axes, right: float, top: float) -> None:
    """Take `right` and `top` inches off the axes, but leave at least half of each side."""
    box, figure = axes.get_position(), axes.figure
    width, height = figure.bbox.width / figure.dpi, figure.bbox.height / figure.dpi
    narrower = max(box.width / 2, box.width - right / width)
    axes.set_position((box.x0, box.y0, narrower, max(box.height / 2, box.height - top / height)))


def _draw_heat_map(axes: Axes, archive: Archive, panel: HeatMap, scale: Normalize) -> None:
    (across, up), measures = panel.axes, archive.held_out
    best = np.full((up.bins, across.bins), np.nan)
    best[panel.y, panel.x] = measures.score[panel.members]
    colours = "viridis" if archive.sign > 0 else "viridis_r"  # the best cells are the brightest
    extent = across.low, across.high, up.low, up.high
    image = axes.imshow(
        best, colours, scale, origin="lower", extent=extent, aspect="auto", interpolation="none"
    )
    axes.set(xlabel=panel.titles[0], ylabel=panel.titles[1], facecolor="#f2f2f2")
    if not panel.titles[1]:
        axes.set_yticks([])
    axes.grid(visible=False)
    _shrink(axes, _COLOUR_BAR, 0)
    behind = f",\nbest over {', '.join(panel.hidden)}" if panel.hidden else ""
    label = with_basis(next(iter(measures)), archive.run.basis).capitalize() + behind
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    place = axes.inset_axes((1 + _BAR_GAP / inches, 0, _BAR_WIDTH / inches, 1))
    bar = axes.figure.colorbar(image, cax=place, label=label)
    if isinstance(scale, LogNorm):
        label_logarithms(bar.ax.yaxis)


def _draw_front(axes: Axes, archive: Archive, panel: Front) -> None:
    x, y, on_front = panel.x, panel.y, panel.outline
    if trained := panel.as_trained:
        axes.plot(*trained, "x", markersize=3.5, color="#999999", label="As trained")
    style: dict[str, Any] = {"markersize": 3.5, "color": colour(0)}
    is_behind = panel.ranks > 0
    axes.plot(x[~is_behind], y[~is_behind], "o", **style, label=archive.heading.capitalize())
    if is_behind.any():
        axes.plot(
            x[is_behind], y[is_behind], "o", **style, fillstyle="none", label="Behind the front"
        )
    stairs = "steps-post" if panel.is_less_x_better else "steps-pre"
    axes.plot(x[on_front], y[on_front], drawstyle=stairs, color=colour(0), linewidth=1)
    axes.set(xlabel=panel.titles[0], ylabel=panel.titles[1])
    if archive.needs_log_scale(y):
        axes.set_yscale("log")
        label_logarithms(axes.yaxis)
    unseen = f"Not drawn: {', '.join(panel.hidden)}" if panel.hidden else None
    axes.legend(fontsize=8, handletextpad=0.1, title=unseen, title_fontsize=8)


def _colour_scale(scores: Floats, archive: Archive) -> Normalize:
    kind = LogNorm if archive.needs_log_scale(scores) else Normalize
    return kind(scores.min(), scores.max())


def draw_archives(panels: Sequence[Axes], archives: Sequence[Archive]) -> None:
    """Draw one archive in each panel.

    All heat maps share one colour scale, and fronts with the same objectives share their axes.
    """
    if not archives:
        return
    scores = np.concatenate([archive.held_out.score for archive in archives])
    scale, fronts = _colour_scale(scores, archives[0]), dict[tuple[str, ...], Axes]()
    for axes, archive in zip(panels, archives, strict=True):
        if archive.label:
            _shrink(axes, 0, _TITLE)
            axes.set_title(shortened([archive.label], 36)[0], fontsize=9)
        if isinstance(panel := archive.panel(), HeatMap):
            _draw_heat_map(axes, archive, panel, scale)
        else:
            if (first := fronts.setdefault(panel.titles, axes)) is not axes:
                axes.sharex(first)
                axes.sharey(first)
            _draw_front(axes, archive, panel)
