"""Plots, replays and reports, all drawn from saved data.

matplotlib is imported only when something is drawn, so that its slow import does not delay a run.
"""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gp_snake.store import folder as layout

if TYPE_CHECKING:
    from gp_snake.studies.results import Results

log = logging.getLogger(__name__)


@contextlib.contextmanager
def _only_warning_if_it_fails(path: Path) -> Iterator[None]:
    """A picture can be drawn again from the data, so its failure must not fail the work."""
    try:
        yield
    except Exception as error:
        log.warning("Warning: %s could not be drawn (%r). `plot` can try again.", path, error)
        with contextlib.suppress(OSError):
            path.unlink()  # an earlier picture would show outdated data


def save_run_picture(folder: Path) -> None:
    """Draw a finished run's `fitness.png`, unless it has one."""
    if not (path := folder / layout.PLOT).exists():
        with _only_warning_if_it_fails(path):
            from gp_snake.views.charts.figures import save_figure
            from gp_snake.views.charts.run_plot import run_figure

            save_figure(run_figure([folder]), path)


def save_study_picture(results: "Results") -> None:
    """Draw a study's `study.png`, if any of its runs has finished."""
    if results.finished:
        with _only_warning_if_it_fails(path := results.folders[0] / layout.STUDY_PLOT):
            from gp_snake.views.charts.choices import Choices
            from gp_snake.views.charts.figures import save_figure
            from gp_snake.views.charts.study_plot import study_figure

            save_figure(study_figure(results, Choices()), path)
