"""The figure of studies: median curves with bands, the champions' scores, and success rates."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from gp_snake.base.errors import InputError
from gp_snake.gp.scores import PENALTY
from gp_snake.studies.benchmark_results import BenchmarkResults
from gp_snake.studies.results import Results
from gp_snake.views.archives import Archive
from gp_snake.views.charts.archive_plot import ARCHIVE, draw_archives, require_archives
from gp_snake.views.charts.axes import draw_panel, figure_of_panels, label_x_axis
from gp_snake.views.charts.choices import Choices
from gp_snake.views.charts.figures import Figure, Look, Style, house_style, line_styles, shortened
from gp_snake.views.charts.rank_plot import RANKS, draw_ranks
from gp_snake.views.panels import AXES, column_titles, panel_titles, study_panel, study_sources


def _draw_finals(
    axes: Axes, results: BenchmarkResults, names: list[str], styles: list[Style]
) -> None:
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


def _draw_success(axes: Axes, results: BenchmarkResults, unit: str, styles: list[Style]) -> None:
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


def _typical_archives(results: BenchmarkResults) -> list[Archive | None]:
    """Return the archive of each variant's median run by the metric, if that run has one."""
    where = "" if results.name is None else f"{results.name}: "
    typical = {
        group.label: sorted(group.runs, key=results.score_of)[len(group.runs) // 2]
        for group in results.groups
        if group.runs
    }
    return [Archive.of(run, f"{where}{label}, seed {run.seed}") for label, run in typical.items()]


class _Shown:
    """One benchmark's curves, and the names of the panels and of the log columns that it has."""

    def __init__(self, results: BenchmarkResults) -> None:
        self.results = results
        self.sources = study_sources(results)
        runs = [run for source in self.sources for run in source.runs]
        self.curve = "validation" if all(r.validation for r in runs) else results.config.measure
        self.extras = ["final"] if results.target is None else ["final", "success"]
        self.panels, self.columns = [*panel_titles(runs), *self.extras], column_titles(runs)

    def draw(self, axes: Axes, name: str, choices: Choices, looks: Mapping[str, Look]) -> None:
        results, against = self.results, choices.against or self.results.unit
        own = [looks[group.label] for group in results.groups]
        names, styles = [look.name for look in own], [look.style for look in own]
        if name == "final":
            _draw_finals(axes, results, names, styles)
        elif name == "success":
            _draw_success(
                axes, results, results.unit if against == "generation" else against, styles
            )
        else:
            panel = study_panel(name, self.sources, against)
            draw_panel(axes, panel, lambda line: looks[line.label or ""].style)
        if results.name is not None:
            axes.set_title(shortened([results.name])[0], fontsize=9, fontweight="bold", pad=3)


def _chosen_panels(
    results: Results, shown: Sequence[_Shown], choices: Choices
) -> list[tuple[str, _Shown | None]]:
    """Return each panel's name and benchmark. A panel is drawn for each benchmark that has it."""
    across = [RANKS] * results.has_benchmarks
    if choices.panels is None and across:
        is_ranked = not results.verdicts.why_not_ranked
        return [*[(RANKS, None)] * is_ranked, *((each.curve, each) for each in shown)]
    offered = [*dict.fromkeys(name for each in shown for name in each.panels), ARCHIVE, *across]
    for name, needed in [("success", "a target"), (RANKS, "benchmarks")]:
        if name not in offered and name in re.split(r"[\s,;+]+", choices.panels or ""):
            raise InputError(f"The panel {name!r} needs {needed} in the study's config.")
    columns = dict.fromkeys(name for each in shown for name in each.columns)
    chosen: list[tuple[str, _Shown | None]] = []
    for name in choices.chosen_panels(offered, columns, [shown[0].curve, *shown[0].extras]):
        having = [each for each in shown if name in each.panels or name in each.columns]
        chosen += [(name, None)] if name in (*across, ARCHIVE) else [(name, s) for s in having]
    return chosen


def study_figure(results: Results, choices: Choices) -> Figure:
    """Return the figure of studies. Each curve is a variant's median, with a quartile band."""
    is_ranks_alone = results.has_benchmarks and choices.panels == RANKS  # which needs no curves
    shown = [_Shown(each) for each in results.benchmarks if each.runs and not is_ranks_alone]
    chosen = [(RANKS, None)] if is_ranks_alone else _chosen_panels(results, shown, choices)
    archives = []
    if (ARCHIVE, None) in chosen:
        chosen.remove((ARCHIVE, None))
        archives = require_archives([a for each in shown for a in _typical_archives(each.results)])
    with_runs = {group.label for each in results.benchmarks for group in each.groups}
    labels = [label for label in results.labels if label in with_runs]
    names = shortened(labels, 30)
    looks = dict(zip(labels, map(Look, names, line_styles(len(labels))), strict=True))
    has_rows = [name == "final" or not benchmark for name, benchmark in chosen]
    widths = [0.25 + 0.07 * max(map(len, names)) if rows else 0.95 for rows in has_rows]
    height = max(2.4 if results.has_benchmarks else 3.2, 0.5 + 0.25 * len(names) * any(has_rows))
    has_curves = any(benchmark for _, benchmark in chosen)
    legend = {label: look.style for label, look in looks.items()} if has_curves else {}
    with house_style():
        figure, all_axes = figure_of_panels(
            widths + [0] * len(archives), height, choices, legend, results.has_benchmarks
        )
        for axes, (name, benchmark) in zip(all_axes, chosen, strict=False):
            if benchmark:
                benchmark.draw(axes, name, choices, looks)
            else:
                draw_ranks(axes, results, looks)
        draw_archives(all_axes[len(chosen) :], archives)
    return figure
