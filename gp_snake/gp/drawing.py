"""Laying out the boxes of a tree in pixels, and drawing them as SVG.

Notebooks, reports and the web page all show this SVG, and `views/charts/tree.py` paints the same
geometry into a PNG or PDF. The text is monospaced, so its width is known without loading a font.
"""

import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from gp_snake.base.errors import printable

MAX_BOXES = 600
FONT, SMALL_FONT = 12, 10
BOX_HEIGHT = 22
FILLS = {"leaf": "#d9f0e3", "step": "#efece4", "test": "#e1eef8"}
INK, FAINT_INK, FRAME = "#1c2833", "#55616c", "#8794a0"
LINE, UNUSED_LINE = "#0072b2", "#b0b0b0"

_CHARACTER, _PADDING, _MARGIN, _STEM = 7.25, 7, 4, 10
_LONGEST_TEXT = 48


class Box(NamedTuple):
    """A node of a drawn tree, on a grid, with the edge that leads to it."""

    text: str
    role: Literal["leaf", "step", "test"]
    column: int
    row: int
    parent: int | None = None  # the index of the parent's box in the list of boxes
    edge: str = ""  # the label of the edge from the parent
    share: float | None = None  # the fraction of the passes through the program that come here
    nodes: tuple[int, ...] = ()  # the indices of the tree's nodes that the box stands for
    hint: str = ""  # the box's text in full, shown as a tooltip


class Shape(NamedTuple):
    """A box laid out in pixels, with the line from its parent. `x` is its left, `y` its middle."""

    box: Box
    text: str
    x: float
    y: float
    width: float
    line: list[tuple[float, float]]
    labels: list[tuple[float, float, str]]  # each edge label's left x, baseline y and text

    @property
    def line_width(self) -> float:
        return 1 + 3 * (self.box.share or 0)


class Drawing(NamedTuple):
    shapes: list[Shape]
    width: float
    height: float


def _percent(share: float | None) -> str:
    return "" if share is None else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _width(text: str) -> float:
    cells = sum(2 if unicodedata.east_asian_width(c) in "FW" else 1 for c in text)
    return round(cells * _CHARACTER) + 2 * _PADDING


def lay_out(boxes: Sequence[Box]) -> Drawing:
    """Lay out the boxes in pixels.

    A box in its parent's column goes under the parent, and a box in the next column goes beside it.
    """
    has_labels = any(box.edge for box in boxes)
    gap, pitch = (32, 36) if has_labels else (22, 28)
    shapes: list[Shape] = []
    for box in boxes:
        text = printable(box.text)
        text = text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
        x, y = float(_MARGIN), _MARGIN + BOX_HEIGHT / 2 + box.row * pitch
        line: list[tuple[float, float]] = []
        labels: list[tuple[float, float, str]] = []
        if box.parent is not None:
            parent = shapes[box.parent]
            share = _percent(box.share) if parent.box.role == "test" else ""
            end, below = parent.x + parent.width, parent.y + BOX_HEIGHT / 2
            if box.column == parent.box.column:
                x, stem = parent.x, parent.x + _STEM
                line = [(stem, below), (stem, y - BOX_HEIGHT / 2)]
                labels = [(stem + 6, below + 10, f"{box.edge} {share}".strip())]
            elif box.row == parent.box.row:
                x = end + (gap if box.edge or not has_labels else gap / 2)
                line = [(end, y), (x, y)]
                labels = [(end + 4, y - 5, box.edge), (end + 4, y + 13, share)]
            else:
                x, fork = end + gap, end + gap / 2
                line = [(end, parent.y), (fork, parent.y), (fork, y), (x, y)]
        labels = [label for label in labels if label[2]]
        shapes.append(Shape(box, text, x, y, _width(text), line, labels))
    width = max(shape.x + shape.width for shape in shapes) + _MARGIN
    return Drawing(shapes, width, max(shape.y for shape in shapes) + BOX_HEIGHT / 2 + _MARGIN)


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    """Add an SVG element to `parent`. `font_size` is written `font-size`, and `class_` `class`."""
    named = {name.rstrip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    element.text = text
    return element


def as_svg(boxes: Sequence[Box]) -> str:
    """Return the boxes as an SVG picture, with one group for each box, in the order given.

    A style sheet can override every colour.
    """
    shapes, width, height = lay_out(boxes)
    picture = _add(
        Element("document"),
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        class_="tree",
        viewBox=f"0 0 {width:g} {height:g}",
        width=f"{width:g}",
        height=f"{height:g}",
        font_family="DejaVu Sans Mono, Menlo, Consolas, monospace",
        font_size=FONT,
        role="img",
        aria_label="The program as a tree",
    )
    _add(picture, "rect", class_="paper", width="100%", height="100%", fill="#fff")
    for shape in shapes:
        group = _add(picture, "g", class_=f"box {shape.box.role}")
        if shape.box.hint or shape.text != shape.box.text:
            _add(group, "title", printable(shape.box.hint or shape.box.text))
        if shape.line:
            is_unused = shape.box.share == 0
            _add(
                group,
                "polyline",
                points=" ".join(f"{x:g},{y:g}" for x, y in shape.line),
                fill="none",
                stroke=UNUSED_LINE if is_unused else LINE,
                stroke_width=f"{shape.line_width:.1f}",
                stroke_dasharray="2 2" if is_unused else "none",
            )
        for x, y, label in shape.labels:
            _add(
                group, "text", label, class_="edge", x=x, y=y, font_size=SMALL_FONT, fill=FAINT_INK
            )
        frame = {"width": shape.width, "height": BOX_HEIGHT, "rx": 5, "stroke": FRAME}
        top = shape.y - BOX_HEIGHT / 2
        _add(group, "rect", None, x=shape.x, y=top, fill=FILLS[shape.box.role], **frame)
        middle = shape.x + shape.width / 2
        _add(group, "text", shape.text, x=middle, y=shape.y + 4, text_anchor="middle", fill=INK)
    return tostring(picture, encoding="unicode")
