"""The figure of studies: median curves with bands, the champions' scores, and success."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from gp_snake.errors import InputError
from gp_snake.studies.results import Results
from gp_snake.views.charts.figures import Figure, Style, house_style, line_styles, shortened
from gp_snake.views.charts.panels import (
    Choices,
    draw_band,
    figure_of_panels,
    label_curves,
    label_x_axis,
)
from gp_snake.views.curves import RunCurves, panel_titles


def _draw_finals(axes: Axes, results: Results, names: list[str], styles: list[Style]) -> None:
    for row, (scores, style) in enumerate(zip(results.scores.values(), styles, strict=True)):
        shade, (low, median, high) = style["color"], np.percentile(scores, [25, 50, 75])
        axes.barh(row, high - low, 0.64, left=low, color=shade, alpha=0.2)
        axes.vlines(median, row - 0.32, row + 0.32, color=shade, linewidth=2)
        spread = np.linspace(-0.22, 0.22, len(scores) + 2)[1:-1]
        axes.plot(scores, row + spread, "o", color=shade, markersize=2.6)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=f"Champion's held-out {results.problem.measure}", ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="y", visible=False)
    everyone = np.concatenate(list(results.scores.values()))
    margin = 0.05 * (np.ptp(everyone) or 1)
    axes.set_xlim(everyone.min() - margin, everyone.max() + margin)


def _draw_success(axes: Axes, results: Results, styles: list[Style]) -> None:
    """The share of each variant's runs that have reached the target, by evaluations."""
    for attempts, style in zip(results.attempts.values(), styles, strict=True):
        costs = sorted(attempt.evaluations for attempt in attempts if attempt.succeeded)
        x = [0, *costs, max(attempt.evaluations for attempt in attempts)]
        solved = np.array([*range(len(costs) + 1), len(costs)]) / len(attempts)
        axes.step(x, solved, where="post", **style)
    label_x_axis(axes, "Evaluations")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylabel=f"Runs at {results.problem.measure} {results.target:g}", ylim=(-0.02, 1.02))


def study_figure(results: Results, choices: Choices) -> Figure:
    """A curve is the median of a variant's runs, within their quartiles."""
    problem, labels = results.problem, [group.label for group in results.groups]
    logs = [
        [RunCurves.of_run(run.folder, problem) for run in group.runs] for group in results.groups
    ]
    extras = ["final"] if results.target is None else ["final", "success"]
    if results.target is None and "success" in (choices.panels or ""):
        raise InputError("The panel 'success' needs a target in the study's config.")
    titles = panel_titles(logs[0]) | dict.fromkeys(extras, "")
    is_validated = all(log.validation for each in logs for log in each)
    usual = ["validation" if is_validated else problem.measure, *extras]
    panel_names, names = choices.chosen_panels(titles, usual), shortened(labels, 30)
    widths = [0.25 + 0.07 * max(map(len, names)) if p == "final" else 0 for p in panel_names]
    height = max(3.2, 0.5 + 0.25 * len(names) * ("final" in panel_names))
    styles = line_styles(len(labels))
    with house_style():
        legend = [
            (Line2D([], [], **style), label) for style, label in zip(styles, labels, strict=True)
        ]
        figure, panels = figure_of_panels(widths, height, choices, legend)
        for axes, panel in zip(panels, panel_names, strict=True):
            if panel == "final":
                _draw_finals(axes, results, names, styles)
            elif panel == "success":
                _draw_success(axes, results, styles)
            else:
                for runs, style in zip(logs, styles, strict=True):
                    pairs = (log.curves(panel, choices.against) for log in runs)
                    draw_band(axes, [best or mean for best, mean in pairs], style)
                whose = "" if panel == "diversity" else "\nof the fittest"
                label_curves(axes, panel, titles[panel] + whose, choices.against)
    return figure
