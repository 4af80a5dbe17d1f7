"""What the figures of runs and studies share: the user's choices, the layout and the axes."""

import logging
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.values import canonical_name
from gp_snake.gp.scores import PENALTY
from gp_snake.views.charts.figures import Figure, shortened
from gp_snake.views.curves import AXES, Curve, RunCurves, quartiles

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4}
# In inches. The margins are set by hand, as matplotlib's own layout would draw every figure twice.
_PANEL_WIDTH, _LEAST_PANEL_WIDTH, _LEAST_AXES = 3.6, 2.2, 0.5
_LEFT, _RIGHT, _BELOW, _LEGEND_ROW = 0.72, 0.2, 0.5, 0.2
_PHONE_WIDTH, _MAX_SIDE = 3.8, 40
_CHARACTERS_PER_INCH = 17

log = logging.getLogger(__name__)


class Choices(NamedTuple):
    """What `plot` lets a user choose."""

    against: str | None = None  # by default, generations for runs, and a study's unit of cost
    panels: str | None = None  # names, separated by commas
    size: str | None = None  # such as "7x4.5" or "18x11cm"
    band: bool = False
    one_column: bool = False  # for a phone

    @classmethod
    def read(
        cls, against: str | None, panels: str | None, size: str | None, band: bool
    ) -> "Choices":
        axis = "generation" if against == "generations" else against
        if axis is not None and axis not in AXES:
            raise InputError(f"against is one of {', '.join(AXES)}; not {quoted(against)}.")
        return cls(axis, panels, size, band)

    def chosen_panels(
        self, panels: Iterable[str], columns: Iterable[str], usual: Sequence[str]
    ) -> list[str]:
        """Return the names of the panels to draw: the user's choice, or else `usual`.

        The user may name any of the built-in `panels` and any of the log's `columns`.
        """
        if self.panels is None:
            return list(usual)
        titles = dict.fromkeys([*(panels := list(panels)), *(columns := list(columns))])
        known = {canonical_name(name): name for name in titles}
        words = [canonical_name(word) for word in re.split(r"[\s,;+]+", self.panels.strip(" ,"))]
        if unknown := [word for word in words if word not in known]:
            raise InputError(
                f"There is no panel {quoted(unknown[0])}. {suggestion(unknown[0], titles)}"
            )
        chosen = list(dict.fromkeys(known[word] for word in words))
        for name in (name for name in chosen if name in panels and name in columns):
            log.warning(
                "Warning: the panel %r is built in. For your column, write log.%s", name, name
            )
        return chosen

    def inches(self) -> tuple[float, float] | None:
        """Return the chosen width and height in inches, or None if no size was chosen."""
        if self.size is None:
            return None
        number = r"(\d{1,4}(?:\.\d+)?)"
        found = re.fullmatch(
            rf"{number}[x\xd7]{number}(in|cm|mm)?", self.size.lower().replace(" ", "")
        )
        if found:
            width, height = (
                float(side) / _PER_INCH[found[3] or "in"] for side in found.group(1, 2)
            )
            if 1 <= min(width, height) <= max(width, height) <= _MAX_SIDE:
                return width, height
        raise InputError(
            f"A size is WIDTHxHEIGHT, from 1 to {_MAX_SIDE} inches, such as 7x4.5 or 18x11cm; not "
            f"{quoted(self.size)}."
        )


def figure_of_panels(
    name_widths: Sequence[float],
    panel_height: float,
    choices: Choices,
    legend: Sequence[tuple[Artist, str]],
) -> tuple[Figure, list[Axes]]:
    """Make a figure with a legend above a grid of panels, and return it with the panels' axes.

    Args:
        name_widths: For each panel, the inches that it needs for names on its y axis, or 0.
        panel_height: A panel's height in inches. It is ignored if the user chose a size.
        choices: The user's choices, which may give the size of the whole figure.
        legend: The sample line and the label of each entry.
    """
    count, size = len(name_widths), choices.inches()
    columns = 1 if choices.one_column else 2 if count == 4 else min(count, 3)
    columns = max(1, min(columns, int(size[0] / _LEAST_PANEL_WIDTH))) if size else columns
    rows = math.ceil(count / columns)
    lefts = [max(_LEFT, *name_widths[column::columns]) for column in range(columns)]
    usual_width = sum(_PANEL_WIDTH + left - _LEFT for left in lefts)
    width = size[0] if size else _PHONE_WIDTH if choices.one_column else usual_width

    labels = shortened([label for _, label in legend])
    across = max(1, min(len(labels), int(width / (0.6 + 0.075 * max(map(len, labels), default=0)))))
    legend_height = _LEGEND_ROW * (math.ceil(len(labels) / across) + 1)
    height = size[1] if size else rows * panel_height + legend_height
    axes_width = (width - sum(lefts)) / columns - _RIGHT
    axes_height = (height - legend_height) / rows - _BELOW
    if min(axes_width, axes_height) < _LEAST_AXES:
        least = legend_height + rows * (_LEAST_AXES + _BELOW)
        raise InputError(
            f"That size leaves no room to draw in. At this width, {count} panels need a height of "
            f"{least:.1f} inches or more. Choose a larger size, or fewer --panels."
        )

    figure, panels = Figure(figsize=(width, height)), []
    if legend:
        figure.legend([sample for sample, _ in legend], labels, loc="upper center", ncols=across)
    for row, column in (divmod(place, columns) for place in range(count)):
        x = sum(lefts[: column + 1]) + column * (axes_width + _RIGHT)
        y = (rows - 1 - row) * (axes_height + _BELOW) + _BELOW
        box = x / width, y / height, axes_width / width, axes_height / height
        panels.append(figure.add_axes(box))
    return figure, panels


def draw_curve(axes: Axes, curve: Curve | None, style: Mapping[str, Any]) -> None:
    if curve:
        axes.plot(curve.x, curve.y, marker="o" if len(curve.x) == 1 else "", **style)


def draw_band(
    axes: Axes,
    curves: Sequence[Curve | None],
    style: Mapping[str, Any],
    failed: Sequence[float] = (),
) -> None:
    """Draw the curves' median as a line, and shade the band between their quartiles."""
    if drawn := [curve for curve in curves if curve]:
        x, (low, median, high) = quartiles(drawn, failed)
        axes.fill_between(x, low, high, color=style["color"], alpha=0.14, linewidth=0)
        draw_curve(axes, Curve(x, median), style)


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


def label_y_axis(axes: Axes, title: str) -> None:
    """Set the y axis's title. A title taller than the panel is wrapped, to clear the legend."""
    inches = axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi
    if max(map(len, title.split("\n"))) > (width := int(_CHARACTERS_PER_INCH * inches)):
        lines = textwrap.wrap(title, width, break_long_words=False)
        axes.set_ylabel("\n".join(lines), fontsize=7.5 if len(lines) > 2 else None)
    else:
        axes.set_ylabel(title)


def label_curves(axes: Axes, panel: str, title: str, against: str) -> None:
    label_x_axis(axes, AXES[against])
    label_y_axis(axes, title)
    if panel == "fitness":
        _label_as_powers(axes)
    elif not axes.dataLim.y0 < 0:  # a user's measure or column may be negative
        axes.set_ylim(bottom=0)


def fit_to_best_scores(axes: Axes, panel: str, runs: Sequence[RunCurves]) -> None:
    """Fit a score panel's y axis to the fittest programs' scores, if the problem has a goal.

    The population's mean is not allowed to set the range, since one very bad tree can put it at
    1e100. Errors that span powers of ten get a logarithmic axis.
    """
    if not runs[0].goal or panel not in ("score", "validation"):
        return
    curves = (run.curves(panel, "generation")[0] for run in runs)
    values = np.concatenate([curve.y for curve in curves if curve])
    if not len(values := values[abs(values) < PENALTY]):
        return
    (low, high), positive = (values.min(), values.max()), values[values > 0]
    if low >= 0 and len(positive) and high > 30 * positive.min():
        if low:
            axes.set_yscale("log")
        else:
            axes.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(positive.min())))
        axes.set_ylim(low / 2, min(axes.dataLim.y1, 30 * high) * 2)
        label_logarithms(axes.yaxis)
    else:
        reach = max(high - low, abs(low), abs(high)) or 1
        bottom, top = max(axes.dataLim.y0, low - reach), min(axes.dataLim.y1, high + reach)
        margin = (top - bottom or reach) / 20
        axes.set_ylim(bottom - margin, top + margin)
