"""The figure of runs: one run in full, several runs with a line each, or their median band."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gp_snake.base.paths import readable
from gp_snake.store import folder as layout
from gp_snake.store.run import StoredRun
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
    """Return a label for each run: its path without the folders that all the paths share."""
    full = [os.path.abspath(path) for path in paths]
    shared = os.path.commonpath([os.path.dirname(path) for path in full])
    return [readable(os.path.relpath(path, shared)) for path in full]


def _usual_panels(titles: dict[str, str], has_archive: bool, has_goal: bool) -> list[str]:
    """Return the panels to draw when the user has chosen none.

    Diversity is added only to fill a gap in the grid. Fitness is left out for a problem with a
    goal, because the user's own number is then the score.
    """
    left_out = ("diversity", "validation", *["fitness"] * has_goal)
    names = [name for name in titles if name not in left_out]
    is_odd = (len(names) + has_archive) % 2
    return [*names, *["diversity"] * is_odd, *[ARCHIVE] * has_archive]


def _legend_line(style: dict[str, Any]) -> Line2D:
    return Line2D([], [], **style)


class _Layout(NamedTuple):
    """Which panels of curves a figure has, and how many panels of archives follow them."""

    names: list[str]
    paired: set[str]  # the panels that show both the fittest program and the population's mean
    archives: int
    choices: Choices
    against: str

    def figure(self, legend: list[tuple[Line2D, str]]) -> tuple[Figure, list[Axes]]:
        """Make the figure, and return it with the axes of the panels of curves."""
        height = _PANEL_HEIGHT if self.names else _ARCHIVE_HEIGHT
        widths = [0] * (len(self.names) + self.archives)
        figure, panels = figure_of_panels(
            widths, height, self.choices, legend if self.names else []
        )
        return figure, panels[: len(self.names)]


def _figure_with_line_per_run(runs: list[RunCurves], labels: list[str], panels: _Layout) -> Figure:
    styles, grey = line_styles(len(runs)), {"color": "#555555"}
    legend = [(_legend_line(style), label) for style, label in zip(styles, labels, strict=True)]
    if panels.paired:
        legend += [
            (_legend_line(grey), "Fittest program"),
            (_legend_line(grey | _FAINT), "Population mean"),
        ]
    figure, all_axes = panels.figure(legend)
    for run, style in zip(runs, styles, strict=True):
        for axes, name in zip(all_axes, panels.names, strict=True):
            best, mean = run.curves(name, panels.against)
            draw_curve(axes, mean, style | _FAINT if best else style)
            draw_curve(axes, best, style)
    return figure


def _figure_of_run_or_band(runs: list[RunCurves], panels: _Layout) -> Figure:
    """Draw one run, or the median and quartiles of several runs.

    The first measure's panel also shows the validation curve, since training scores are optimistic.
    """
    is_validated = all(run.validation and not run.has_fixed_cases for run in runs)
    overlaid = next(iter(runs[0].measures), None) if is_validated else None
    names, against, legend = panels.names, panels.against, []
    if panels.paired:
        legend += [(_legend_line(_BEST), "Fittest program")]
        legend += [(_legend_line(_MEAN), "Population mean")]
    if is_validated and set(names) & {overlaid, "validation"}:
        legend += [(_legend_line(_VALIDATION), "Fittest, on validation games")]
    if len(runs) > 1:
        legend += [
            (_legend_line({"color": "#cccccc", "linewidth": 6}), f"Quartiles of {len(runs)} runs")
        ]
    figure, all_axes = panels.figure(legend)
    for axes, name in zip(all_axes, names, strict=True):
        for shown in [name, "validation"] if name == overlaid else [name]:
            bests, means = zip(*(run.curves(shown, against) for run in runs), strict=True)
            for curves, style in [
                (means, _MEAN if shown in panels.paired else _COLUMN),
                (bests, _VALIDATION if shown == "validation" and is_validated else _BEST),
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
    """Return the figure of some run folders or `generations.csv` files.

    The panels of curves come first, and then one panel for each archive.
    """
    runs = [RunCurves.read(path) for path in paths]
    built_in = panel_titles(runs)
    titles = column_titles(runs) | built_in
    shows_archive = len(paths) == 1 and choices.panels is None and any(_archives(paths))
    usual = _usual_panels(built_in, shows_archive, "invalid" in runs[0].table.names)
    chosen = choices.chosen_panels([*built_in, ARCHIVE], column_titles(runs), usual)
    archives = require_archives(_archives(paths)) if ARCHIVE in chosen else []
    names = [name for name in chosen if name != ARCHIVE]
    paired = {*names} & {*built_in} - {"diversity", "validation"}
    panels = _Layout(names, paired, len(archives), choices, choices.against or "generation")
    with house_style():
        if len(runs) == 1 or choices.band:
            figure = _figure_of_run_or_band(runs, panels)
        else:
            figure = _figure_with_line_per_run(runs, _labels(paths), panels)
        for axes, name in zip(figure.axes, names, strict=False):
            label_curves(axes, name, titles[name], panels.against)
            fit_to_best_scores(axes, name, runs)
        draw_archives(figure.axes[len(names) :], archives)
    return figure
