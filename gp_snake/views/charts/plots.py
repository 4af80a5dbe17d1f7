"""Chooses the figure that `plot` draws: that of runs, or that of studies."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gp_snake.base.errors import InputError
from gp_snake.store.plan import is_study
from gp_snake.studies.results import read_results
from gp_snake.views.charts.choices import Choices
from gp_snake.views.charts.figures import Figure
from gp_snake.views.charts.run_plot import run_figure
from gp_snake.views.charts.study_plot import study_figure

log = logging.getLogger(__name__)


def figure_of(paths: Sequence[Path], choices: Choices) -> Figure:
    """Return the figure of some studies, or of some runs or their CSV files."""
    if not paths:
        raise InputError("Give at least one run or study to plot.")
    if choices.band and (len(paths) == 1 or is_study(paths[0])):
        log.warning("Warning: a band sums up several runs, so it has no effect here.")
    if all(map(is_study, paths)):
        return study_figure(read_results(*paths), choices)
    if any(map(is_study, paths)):
        raise InputError("Give either studies or runs. They are not plotted together.")
    return run_figure(paths, choices)
