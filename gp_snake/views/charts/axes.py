"""What the figures of runs and studies share: the layout, the axes and the curves."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gp_snake.base.errors import InputError
from gp_snake.views.charts.choices import Choices
from gp_snake.views.charts.figures import Figure, Style, shortened
from gp_snake.views.panels import Panel, Scale, Series

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# In inches. The margins are set by hand, as matplotlib's own layout would draw every figure twice.
_PANEL_WIDTH, _LEAST_PANEL_WIDTH, _LEAST_AXES = 3.6, 2.2, 0.5
_LEFT, _RIGHT, _BELOW, _TITLE, _LEGEND_ROW = 0.72, 0.2, 0.5, 0.2, 0.2
_PHONE_WIDTH = 3.8
_CHARACTERS_PER_INCH = 17


def figure_of_panels(
    name_widths: Sequence[float],
    panel_height: float,
    choices: Choices,
    legend: Mapping[str, Style],
    has_titles: bool = False,
) -> tuple[Figure, list[Axes]]:
    """Make a figure with a legend above a grid of panels, and return it with the panels' axes.

    Args:
        name_widths: For each panel, the inches that it needs for names on its y axis, or 0.
        panel_height: A panel's height in inches. It is ignored if the user chose a size.
        choices: The user's choices, which may give the size of the whole figure.
        legend: The style of each entry's line, by its label.
        has_titles: Whether each panel needs room for a title above it.
    """
    count, size = len(name_widths), choices.inches()
    columns = 1 if choices.one_column else 2 if count == 4 else min(count, 3)
    columns = max(1, min(columns, int(size[0] / _LEAST_PANEL_WIDTH))) if size else columns
    rows = math.ceil(count / columns)
    lefts = [max(_LEFT, *name_widths[column::columns]) for column in range(columns)]
    usual_width = sum(_PANEL_WIDTH + left - _LEFT for left in lefts)
    width = size[0] if size else _PHONE_WIDTH if choices.one_column else usual_width

    labels = shortened(list(legend))
    across = max(1, min(len(labels), int(width / (0.6 + 0.075 * max(map(len, labels), default=0)))))
    legend_height = _LEGEND_ROW * (math.ceil(len(labels) / across) + 1)
    height = size[1] if size else rows * panel_height + legend_height
    axes_width = (width - sum(lefts)) / columns - _RIGHT
    between = _BELOW + _TITLE * has_titles
    axes_height = (height - legend_height) / rows - between
    if min(axes_width, axes_height) < _LEAST_AXES:
        least = legend_height + rows * (_LEAST_AXES + between)
        raise InputError(
            f"That size leaves no room to draw in. At this width, {count} panels need a height of "
            f"{least:.1f} inches or more. Choose a larger size, or fewer --panels."
        )

    figure, panels = Figure(figsize=(width, height)), []
    if legend:
        samples = [Line2D([], [], **style) for style in legend.values()]
        figure.legend(samples, labels, loc="upper center", ncols=across)
    for row, column in (divmod(place, columns) for place in range(count)):
        x = sum(lefts[: column + 1]) + column * (axes_width + _RIGHT)
        y = (rows - 1 - row) * (axes_height + between) + _BELOW
        box = x / width, y / height, axes_width / width, axes_height / height
        panels.append(figure.add_axes(box))
    return figure, panels


def _label_as_powers(axes: Axes) -> None:
    """Label a y axis that holds base-10 logarithms with the values that they stand for."""
    low, high = axes.get_ylim()
    if high - low < 2 and abs(high) < 300:
        values = MaxNLocator(5, min_n_ticks=3).tick_values(10**low, 10**high)
        ticks = {math.log10(value): f"{value:g}" for value in values if value > 0}
        if high - low > 1:  # evenly spaced values would all lie near the top
            powers = range(math.floor(low), math.ceil(high) + 1)
            values = [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
            ticks = {math.log10(value): f"{value:g}" for value in values}
    else:
        ticks = {
            power: "10" + f"{power + 0:.0f}".translate(_SUPERSCRIPT)
            if power % 1 == 0 and abs(power) < 1e7
            else f"10^{power:.6g}"
            for power in MaxNLocator(6, integer=True).tick_values(low, high)
        }
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set_ylim(low, high)


def label_logarithms(axis: Axis) -> None:
    """Label a logarithmic axis with plain numbers.

    matplotlib's own labels are formulas, and our style turns formulas off so that a user's text is
    never read as one.
    """
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def _abbreviate_count(count: float, place: float) -> str:
    return (
        f"{count / 1e6:g}M"
        if count >= 1e6
        else f"{count / 1e3:g}k"
        if count >= 1e4
        else f"{count:,.0f}"
    )


def label_x_axis(axes: Axes, title: str) -> None:
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    axes.set_xlabel(title)
    axes.xaxis.set_major_locator(
        MaxNLocator(max(2, int(2 * inches)), integer=True, steps=[1, 2, 5, 10])
    )
    axes.xaxis.set_major_formatter(_abbreviate_count)


def _label_y_axis(axes: Axes, title: str) -> None:
    """Set the y axis's title. A title taller than the panel is wrapped, to clear the legend."""
    inches = axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi
    if max(map(len, title.split("\n"))) > (width := int(_CHARACTERS_PER_INCH * inches)):
        lines = textwrap.wrap(title, width, break_long_words=False)
        axes.set_ylabel("\n".join(lines), fontsize=7.5 if len(lines) > 2 else None)
    else:
        axes.set_ylabel(title)


def _set_scale(axes: Axes, scale: Scale) -> None:
    if scale.logarithmic_from:
        if scale.low:
            axes.set_yscale("log")
        else:
            axes.set_yscale("symlog", linthresh=scale.logarithmic_from)
        label_logarithms(axes.yaxis)
    axes.set_ylim(scale.low, scale.high)


def draw_panel(axes: Axes, panel: Panel, style_of: Callable[[Series], Mapping[str, Any]]) -> None:
    for line in sorted(panel.series, key=lambda line: line.role != "mean"):  # means lie behind
        style = style_of(line)
        if line.band:
            axes.fill_between(line.x, *line.band, color=style["color"], alpha=0.14, linewidth=0)
        axes.plot(line.x, line.y, marker="o" if len(line.x) == 1 else "", **style)
    label_x_axis(axes, panel.x_title)
    _label_y_axis(axes, f"{panel.title}\n{panel.remark}".strip())
    if panel.name == "fitness":
        _label_as_powers(axes)
    elif not axes.dataLim.y0 < 0:  # a user's measure or column may be negative
        axes.set_ylim(bottom=0)
    if panel.scale:
        _set_scale(axes, panel.scale)
    if panel.note:
        axes.text(0.98, 0.97, panel.note, transform=axes.transAxes, ha="right", va="top", size=7.5)
