"""The curves of runs: one run in full, several told apart, or several summed up as a band."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.lines import Line2D

from gp_snake.paths import readable
from gp_snake.views.charts.figures import Figure, colour, house_style, line_styles
from gp_snake.views.charts.panels import (
    Choices,
    draw_band,
    draw_curve,
    figure_of_panels,
    label_curves,
)
from gp_snake.views.curves import RunCurves, panel_titles

_PANEL_HEIGHT = 2.35
_BEST = {"color": colour(0), "linewidth": 1.3}
_MEAN = {"color": colour(1), "linewidth": 1.0}
_VALIDATION = {"color": colour(2), "linewidth": 1.3}
_FAINT = {"linewidth": 0.7, "alpha": 0.45}


def _labels(paths: Sequence[Path]) -> list[str]:
    """What tells the runs apart: their paths without the part that all share."""
    full = [os.path.abspath(path) for path in paths]
    shared = os.path.commonpath([os.path.dirname(path) for path in full])
    return [readable(os.path.relpath(path, shared)) for path in full]


def _usual_panels(titles: dict[str, str]) -> list[str]:
    """Diversity fills a gap in the grid."""
    names = [name for name in titles if name not in ("diversity", "validation")]
    return [*names, "diversity"] if len(names) % 2 else names


def _sample(style: dict[str, Any]) -> Line2D:
    return Line2D([], [], **style)


def _told_apart(
    logs: list[RunCurves], labels: list[str], names: list[str], choices: Choices
) -> Figure:
    styles, grey = line_styles(len(logs)), {"color": "#555555"}
    legend = [(_sample(style), label) for style, label in zip(styles, labels, strict=True)]
    if set(names) - {"diversity", "validation"}:
        legend += [(_sample(grey), "Fittest program"), (_sample(grey | _FAINT), "Population mean")]
    figure, panels = figure_of_panels([0] * len(names), _PANEL_HEIGHT, choices, legend)
    for log, style in zip(logs, styles, strict=True):
        for axes, name in zip(panels, names, strict=True):
            best, mean = log.curves(name, choices.against)
            draw_curve(axes, mean, style | _FAINT if best else style)
            draw_curve(axes, best, style)
    return figure


def _as_one(logs: list[RunCurves], names: list[str], choices: Choices) -> Figure:
    """The first measure's panel has the validation curve too, beside the hopeful training one."""
    overlaid = next(iter(logs[0].measures), None) if all(log.validation for log in logs) else None
    legend = []
    if set(names) - {"diversity", "validation"}:
        legend += [(_sample(_BEST), "Fittest program")]
    if set(names) - {"validation"}:
        legend += [(_sample(_MEAN), "Population" if names == ["diversity"] else "Population mean")]
    if set(names) & {overlaid, "validation"}:
        legend += [(_sample(_VALIDATION), "Fittest, on validation games")]
    if len(logs) > 1:
        legend += [
            (_sample({"color": "#cccccc", "linewidth": 6}), f"Quartiles of {len(logs)} runs")
        ]
    figure, panels = figure_of_panels([0] * len(names), _PANEL_HEIGHT, choices, legend)
    for axes, name in zip(panels, names, strict=True):
        for shown in [name, "validation"] if name == overlaid else [name]:
            bests, means = zip(*(log.curves(shown, choices.against) for log in logs), strict=True)
            for curves, style in [
                (means, _MEAN),
                (bests, _VALIDATION if shown == "validation" else _BEST),
            ]:
                if len(logs) > 1:
                    draw_band(axes, curves, style)
                else:
                    draw_curve(axes, curves[0], style)
    return figure


def run_figure(paths: Sequence[Path], choices: Choices = Choices()) -> Figure:  # noqa: B008
    """Of run folders, or of `generations.csv` files."""
    logs = [RunCurves.read(path) for path in paths]
    titles = panel_titles(logs)
    names = choices.chosen_panels(titles, _usual_panels(titles))
    with house_style():
        if len(logs) == 1 or choices.band:
            figure = _as_one(logs, names, choices)
        else:
            figure = _told_apart(logs, _labels(paths), names, choices)
        for axes, name in zip(figure.axes, names, strict=True):
            label_curves(axes, name, titles[name], choices.against)
    return figure
