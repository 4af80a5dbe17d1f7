"""A program's tree as a figure for a PNG, SVG or PDF file, laid out by `gp/drawing.py`."""

from collections.abc import Sequence

from matplotlib.patches import FancyBboxPatch

from gp_snake.base.errors import InputError
from gp_snake.gp import drawing
from gp_snake.gp.drawing import Box
from gp_snake.views.charts.figures import Figure, house_style

_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH


def tree_figure(boxes: Sequence[Box]) -> Figure:
    if len(boxes) > drawing.MAX_BOXES:
        raise InputError(
            f"A tree of {len(boxes):,} boxes is past the {drawing.MAX_BOXES} that can be drawn."
        )
    shapes, width, height = drawing.lay_out(boxes)
    with house_style():
        figure = Figure(figsize=(width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()

        def write(x: float, y: float, text: str, size: int, ink: str, anchor: str) -> None:
            axes.text(
                x, y, text, size=size * _POINTS_PER_PIXEL, color=ink, ha=anchor, family="monospace"
            )

        for shape in shapes:
            is_unused = shape.box.share == 0
            axes.plot(
                [x for x, _ in shape.line],
                [y for _, y in shape.line],
                color=drawing.UNUSED_LINE if is_unused else drawing.LINE,
                linestyle=":" if is_unused else "-",
                linewidth=shape.line_width * _POINTS_PER_PIXEL,
                solid_capstyle="butt",
            )
            for label in shape.labels:
                write(*label, drawing.SMALL_FONT, drawing.FAINT_INK, "left")
            frame = FancyBboxPatch(
                (shape.x, shape.y - drawing.BOX_HEIGHT / 2),
                shape.width,
                drawing.BOX_HEIGHT,
                "round,pad=0,rounding_size=5",
                facecolor=drawing.FILLS[shape.box.role],
                edgecolor=drawing.FRAME,
                linewidth=_POINTS_PER_PIXEL,
            )
            axes.add_patch(frame)
            middle = shape.x + shape.width / 2
            write(middle, shape.y + 4, shape.text, drawing.FONT, drawing.INK, "center")
    return figure
