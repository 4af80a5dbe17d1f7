"""The curves of runs: one run in full, several told apart, or several summed up as a band."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gp_snake.paths import readable
from gp_snake.runs import folder as layout
from gp_snake.runs.saved import StoredRun
from gp_snake.views.archives import Archive
from gp_snake.views.charts.archive_plot import ARCHIVE, draw_archives, require_archives
from gp_snake.views.charts.figures import Figure, colour, house_style, line_styles
from gp_snake.views.charts.panels import (
    Choices,
    draw_band,
    draw_curve,
    figure_of_panels,
    fit_to_best_scores,
    label_curves,
)
from gp_snake.views.curves import RunCurves, column_titles, panel_titles

_PANEL_HEIGHT, _ARCHIVE_HEIGHT = 2.35, 3.0
_BEST = {"color": colour(0), "linewidth": 1.3}
_MEAN = {"color": colour(1), "linewidth": 1.0}
_VALIDATION = {"color": colour(2), "linewidth": 1.3}
_COLUMN = {"color": "#444444", "linewidth": 1.3}
_FAINT = {"linewidth": 0.7, "alpha": 0.45}


def _labels(paths: Sequence[Path]) -> list[str]:
    """What tells the runs apart: their paths without the part that all share."""
    full = [os.path.abspath(path) for path in paths]
    shared = os.path.commonpath([os.path.dirname(path) for path in full])
    return [readable(os.path.relpath(path, shared)) for path in full]


def _usual_panels(titles: dict[str, str], has_archive: bool, has_goal: bool) -> list[str]:
    """Diversity fills a gap in the grid. With a goal, the fitness is not the user's own number."""
    left_out = ("diversity", "validation", *["fitness"] * has_goal)
    names = [name for name in titles if name not in left_out]
    is_odd = (len(names) + has_archive) % 2
    return [*names, *["diversity"] * is_odd, *[ARCHIVE] * has_archive]


def _sample(style: dict[str, Any]) -> Line2D:
    return Line2D([], [], **style)


class _Layout(NamedTuple):
    """The panels of curves, and how many others follow them."""

    names: list[str]
    paired: set[str]  # those that have a curve for the fittest and one for the population
    archives: int
    choices: Choices

    def figure(self, legend: list[tuple[Line2D, str]]) -> tuple[Figure, list[Axes]]:
        """With the axes for the curves."""
        height = _PANEL_HEIGHT if self.names else _ARCHIVE_HEIGHT
        widths = [0] * (len(self.names) + self.archives)
        figure, panels = figure_of_panels(
            widths, height, self.choices, legend if self.names else []
        )
        return figure, panels[: len(self.names)]


def _told_apart(runs: list[RunCurves], labels: list[str], panels: _Layout) -> Figure:
    styles, grey = line_styles(len(runs)), {"color": "#555555"}
    legend = [(_sample(style), label) for style, label in zip(styles, labels, strict=True)]
    if panels.paired:
        legend += [(_sample(grey), "Fittest program"), (_sample(grey | _FAINT), "Population mean")]
    figure, all_axes = panels.figure(legend)
    for run, style in zip(runs, styles, strict=True):
        for axes, name in zip(all_axes, panels.names, strict=True):
            best, mean = run.curves(name, panels.choices.against)
            draw_curve(axes, mean, style | _FAINT if best else style)
            draw_curve(axes, best, style)
    return figure


def _as_one(runs: list[RunCurves], panels: _Layout) -> Figure:
    """The first measure's panel has the validation curve too, beside the hopeful training one."""
    overlaid = next(iter(runs[0].measures), None) if all(run.validation for run in runs) else None
    names, against, legend = panels.names, panels.choices.against, []
    if panels.paired:
        keeps = "members" in runs[0].table.names
        legend += [(_sample(_BEST), "Fittest newly proposed" if keeps else "Fittest program")]
        legend += [(_sample(_MEAN), "Population mean")]
    if set(names) & {overlaid, "validation"}:
        legend += [(_sample(_VALIDATION), "Fittest, on validation games")]
    if len(runs) > 1:
        legend += [
            (_sample({"color": "#cccccc", "linewidth": 6}), f"Quartiles of {len(runs)} runs")
        ]
    figure, all_axes = panels.figure(legend)
    for axes, name in zip(all_axes, names, strict=True):
        for shown in [name, "validation"] if name == overlaid else [name]:
            bests, means = zip(*(run.curves(shown, against) for run in runs), strict=True)
            for curves, style in [
                (means, _MEAN if shown in panels.paired else _COLUMN),
                (bests, _VALIDATION if shown == "validation" else _BEST),
            ]:
                if len(runs) > 1:
                    draw_band(axes, curves, style)
                else:
                    draw_curve(axes, curves[0], style)
    return figure


def _archives(paths: Sequence[Path]) -> list[Archive | None]:
    labels = _labels(paths) if len(paths) > 1 else [""]
    return [
        Archive.of(StoredRun(path), label) if (path / layout.ARCHIVE).exists() else None
        for path, label in zip(paths, labels, strict=True)
    ]


def run_figure(paths: Sequence[Path], choices: Choices = Choices()) -> Figure:  # noqa: B008
    """Of run folders, or of `generations.csv` files. Archives follow the curves, one to a panel."""
    runs = [RunCurves.read(path) for path in paths]
    summing_up = panel_titles(runs)
    titles = column_titles(runs) | summing_up
    shows_archive = len(paths) == 1 and choices.panels is None and any(_archives(paths))
    usual = _usual_panels(summing_up, shows_archive, "invalid" in runs[0].table.names)
    chosen = choices.chosen_panels([*summing_up, ARCHIVE], column_titles(runs), usual)
    archives = require_archives(_archives(paths)) if ARCHIVE in chosen else []
    names = [name for name in chosen if name != ARCHIVE]
    paired = {*names} & {*summing_up} - {"diversity", "validation"}
    panels = _Layout(names, paired, len(archives), choices)
    with house_style():
        if len(runs) == 1 or choices.band:
            figure = _as_one(runs, panels)
        else:
            figure = _told_apart(runs, _labels(paths), panels)
        for axes, name in zip(figure.axes, names, strict=False):
            label_curves(axes, name, titles[name], choices.against)
            fit_to_best_scores(axes, name, runs)
        draw_archives(figure.axes[len(names) :], archives)
    return figure
