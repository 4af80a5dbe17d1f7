"""The figure of studies: median curves with bands, the champions' scores, and success rates."""

import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from gp_snake.base.errors import InputError
from gp_snake.gp.scores import PENALTY
from gp_snake.studies.results import Results
from gp_snake.views.archives import Archive
from gp_snake.views.charts.archive_plot import ARCHIVE, draw_archives, require_archives
from gp_snake.views.charts.axes import draw_panel, figure_of_panels, label_x_axis
from gp_snake.views.charts.choices import Choices
from gp_snake.views.charts.figures import Figure, Style, house_style, line_styles, shortened
from gp_snake.views.panels import AXES, column_titles, panel_titles, study_panel, study_sources


def _draw_finals(axes: Axes, results: Results, names: list[str], styles: list[Style]) -> None:
    """Draw each variant's final scores as dots, with their median and quartiles.

    A run without a score counts as the worst, and its dot lies beyond the edge of the panel.
    """
    every = [score for own in results.scores.values() for score in own]
    known = [score for score in every if abs(score) < PENALTY] or [0]
    margin = 0.05 * (np.ptp(known) or 1)
    for row, (own, style) in enumerate(zip(results.scores.values(), styles, strict=True)):
        scores = np.clip(own, min(known) - 2 * margin, max(known) + 2 * margin)
        shade, (low, median, high) = style["color"], np.percentile(scores, [25, 50, 75])
        axes.barh(row, high - low, 0.64, left=low, color=shade, alpha=0.2)
        axes.vlines(median, row - 0.32, row + 0.32, color=shade, linewidth=2)
        spread = np.linspace(-0.22, 0.22, len(scores) + 2)[1:-1]
        axes.plot(scores, row + spread, "o", color=shade, markersize=2.6)
    axes.set_yticks(range(len(names)), names)
    title = results.metric_title
    label = f"Champion's {title}" if results.metric.is_of_champion else title.capitalize()
    axes.set(xlabel=title if "." in title else label, ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="y", visible=False)
    axes.set_xlim(min(known) - margin, max(known) + margin)


def _draw_success(axes: Axes, results: Results, unit: str, styles: list[Style]) -> None:
    """Draw the share of each variant's runs that have reached the target, against their cost."""
    end = max(attempt.cost(unit) for own in results.attempts.values() for attempt in own)
    for attempts, style in zip(results.attempts.values(), styles, strict=True):
        costs = sorted(attempt.cost(unit) for attempt in attempts if attempt.succeeded)
        x = [0, *costs, 1.05 * end]
        solved = np.array([*range(len(costs) + 1), len(costs)]) / len(attempts)
        axes.step(x, solved, where="post", **style)
    label_x_axis(axes, AXES[unit])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylabel=f"Runs at {results.config.measure} {results.target:g}", ylim=(-0.02, 1.02))


def _typical_archives(results: Results) -> list[Archive]:
    """Return the archive of each variant's median run by the metric, if that run has one."""
    typical = {
        group.label: sorted(group.runs, key=results.score_of)[len(group.runs) // 2]
        for group in results.groups
        if group.runs
    }
    return require_archives(
        [Archive.of(r, f"{label}, seed {r.seed}") for label, r in typical.items()]
    )


def study_figure(results: Results, choices: Choices) -> Figure:
    """Return the figure of studies. Each curve is a variant's median, with a quartile band."""
    sources, against = study_sources(results), choices.against or results.unit
    extras = ["final"] if results.target is None else ["final", "success"]
    if results.target is None and "success" in re.split(r"[\s,;+]+", choices.panels or ""):
        raise InputError("The panel 'success' needs a target in the study's config.")
    runs = [run for source in sources for run in source.runs]
    usual = [
        "validation" if all(run.validation for run in runs) else results.config.measure,
        *extras,
    ]
    offered = [*panel_titles(runs), *extras, ARCHIVE]
    chosen = choices.chosen_panels(offered, column_titles(runs), usual)
    archives = _typical_archives(results) if ARCHIVE in chosen else []
    panel_names = [name for name in chosen if name != ARCHIVE]
    labels = [group.label for group in results.groups]
    names, styles = shortened(labels, 30), line_styles(len(labels))
    style_of = dict(zip(labels, styles, strict=True))
    widths = [0.25 + 0.07 * max(map(len, names)) if p == "final" else 0.95 for p in panel_names]
    height = max(3.2, 0.5 + 0.25 * len(names) * ("final" in panel_names))
    with house_style():
        legend = style_of if panel_names else {}
        figure, all_axes = figure_of_panels(widths + [0] * len(archives), height, choices, legend)
        for axes, name in zip(all_axes, panel_names, strict=False):
            if name == "final":
                _draw_finals(axes, results, names, styles)
            elif name == "success":
                unit = results.unit if against == "generation" else against
                _draw_success(axes, results, unit, styles)
            else:
                panel = study_panel(name, sources, against)
                draw_panel(axes, panel, lambda line: style_of[line.label or ""])
        draw_archives(all_axes[len(panel_names) :], archives)
    return figure
