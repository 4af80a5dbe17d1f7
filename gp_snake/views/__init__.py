"""Plots, replays and reports, all drawn from saved data.

matplotlib is imported only when something is drawn, so that its slow import does not delay a run.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gp_snake.studies.results import Results


def draw_run(folder: Path) -> bytes:
    """Return the contents of a run's `fitness.png`."""
    from gp_snake.views.charts.figures import rendered
    from gp_snake.views.charts.run_plot import run_figure

    return rendered(run_figure([folder]), "png")


def draw_study(results: "Results") -> bytes:
    """Return the contents of a study's `study.png`."""
    from gp_snake.views.charts.figures import rendered
    from gp_snake.views.charts.panels import Choices
    from gp_snake.views.charts.study_plot import study_figure

    return rendered(study_figure(results, Choices()), "png")
