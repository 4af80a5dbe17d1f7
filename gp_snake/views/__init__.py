"""Plots, replays and reports, all drawn from saved data."""

from pathlib import Path


def draw_run(folder: Path) -> None:
    """Give a run its plot. matplotlib is imported only now, so a run starts without the wait."""
    from gp_snake.lab.folder import PLOT
    from gp_snake.textfile import write_atomically
    from gp_snake.views.curves import curves_figure
    from gp_snake.views.figures import rendered

    write_atomically(folder / PLOT, rendered(curves_figure([folder]), "png"))
