"""Plots, replays and reports, all drawn from saved data."""

from pathlib import Path


def draw_run(folder: Path) -> bytes:
    """The curves as a PNG. matplotlib is imported only now, so a run starts without the wait."""
    from gp_snake.views.curves import curves_figure
    from gp_snake.views.figures import rendered

    return rendered(curves_figure([folder]), "png")
