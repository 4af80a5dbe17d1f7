"""The figure of runs: one run in full, several runs with a line each, or their median band."""

import os
from collections.abc import Sequence
from pathlib import Path

from gp_snake.base.paths import readable
from gp_snake.store import folder as layout
from gp_snake.store.run import Run
from gp_snake.views.archives import Archive
from gp_snake.views.charts.archive_plot import ARCHIVE, draw_archives, require_archives
from gp_snake.views.charts.axes import draw_panel, figure_of_panels
from gp_snake.views.charts.choices import Choices
from gp_snake.views.charts.figures import Figure, Style, colour, house_style, line_styles
from gp_snake.views.curves import RunCurves
from gp_snake.views.panels import (
    ROLES,
    Role,
    Series,
    Source,
    column_titles,
    panel_titles,
    run_panel,
)

_PANEL_HEIGHT, _ARCHIVE_HEIGHT = 2.35, 3.0
_STYLES: dict[Role, Style] = {
    "best": {"color": colour(0), "linewidth": 1.3},
    "mean": {"color": colour(1), "linewidth": 1.0},
    "validation": {"color": colour(2), "linewidth": 1.3},
    "column": {"color": "#444444", "linewidth": 1.3},
}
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


def _style(role: Role, of_run: Style | None) -> Style:
    """Return a line's style: by its role, or else that of its run, and faint for a mean."""
    if of_run is None:
        return _STYLES[role]
    return of_run | _FAINT if role == "mean" else of_run


def _legend(series: Sequence[Series], styles: dict[str, Style], runs: int) -> dict[str, Style]:
    roles: set[Role] = {line.role for line in series} - {"column"}
    if styles:
        paired: list[Role] = ["best", "mean"] if "mean" in roles else []
        return styles | {ROLES[role]: _style(role, {"color": "#555555"}) for role in paired}
    legend = {name: _STYLES[role] for role, name in ROLES.items() if role in roles}
    if runs > 1:
        legend[f"Quartiles of {runs} runs"] = {"color": "#cccccc", "linewidth": 6}
    return legend


def _archives(paths: Sequence[Path]) -> list[Archive | None]:
    labels = _labels(paths) if len(paths) > 1 else [""]
    return [
        Archive.of(Run(path), label) if (path / layout.ARCHIVE).exists() else None
        for path, label in zip(paths, labels, strict=True)
    ]


def run_figure(paths: Sequence[Path], choices: Choices = Choices()) -> Figure:  # noqa: B008
    """Return the figure of some run folders or `generations.csv` files.

    The panels of curves come first, and then one panel for each archive.
    """
    runs = [RunCurves.read(path) for path in paths]
    built_in = panel_titles(runs)
    shows_archive = len(paths) == 1 and choices.panels is None and any(_archives(paths))
    usual = _usual_panels(built_in, shows_archive, "invalid" in runs[0].table.names)
    chosen = choices.chosen_panels([*built_in, ARCHIVE], column_titles(runs), usual)
    archives = require_archives(_archives(paths)) if ARCHIVE in chosen else []
    sources, styles = [Source(runs)], {}
    if len(runs) > 1 and not choices.band:
        sources = [Source([run], label) for run, label in zip(runs, _labels(paths), strict=True)]
        styles = dict(zip(_labels(paths), line_styles(len(runs)), strict=True))
    against = choices.against or "generation"
    panels = [run_panel(name, sources, against) for name in chosen if name != ARCHIVE]
    series = [line for panel in panels for line in panel.series]
    legend = _legend(series, styles, len(runs)) if panels else {}
    height = _PANEL_HEIGHT if panels else _ARCHIVE_HEIGHT
    with house_style():
        widths = [0] * (len(panels) + len(archives))
        figure, all_axes = figure_of_panels(widths, height, choices, legend)
        for axes, panel in zip(all_axes, panels, strict=False):
            draw_panel(axes, panel, lambda line: _style(line.role, styles.get(line.label or "")))
        draw_archives(all_axes[len(panels) :], archives)
    return figure
