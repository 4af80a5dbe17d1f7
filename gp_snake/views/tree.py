"""A program drawn as a tree: "yes" and "first" lead to the right, "no" and "then" downwards."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gp_snake.errors import InputError
from gp_snake.gp.language import Tree, children
from gp_snake.snake.explain import MOVES, tests_in_english
from gp_snake.views.figures import colour, house_style

MAX_NODES = 600
_COLUMN, _ROW = 2.25, 0.85  # inches
_WRAP, _LINES = 22, 3


class _Place(NamedTuple):
    column: int
    row: int


def _layout(tree: Tree, arguments: list[list[int]]) -> dict[int, _Place]:
    """A place for every action. Each move ends a row."""
    places, row, pending = {}, 0, [(0, 0)]
    while pending:
        node, column = pending.pop()
        places[node] = _Place(column, row)
        if tree[node].arity:
            right, down = arguments[node][-2:]
            pending += [(down, column), (right, column + 1)]
        else:
            row += 1
    return places


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _draw_edge(axes: Axes, start: _Place, end: _Place, word: str, share: float) -> None:
    axes.plot(
        *zip(start, end, strict=True),
        color=colour(0) if share else "#b0b0b0",
        linestyle="-" if share else ":",
        linewidth=0.8 + 6 * share,
        solid_capstyle="butt",
    )
    y: float
    if start.row == end.row:
        text, x, y, align = f"{word}\n{_percent(share)}", start.column + 0.5, start.row, "center"
    else:
        text, x, y, align = (
            f"{word} {_percent(share)}",
            start.column + 0.04,
            start.row + 0.5,
            "left",
        )
    axes.text(x, y, text, ha=align, va="center", fontsize=8, color="#444444", linespacing=2.2)


def tree_figure(tree: Tree, shares: Sequence[float]) -> Figure:
    """`shares` has, for each node, the share of passes through the program that reach it."""
    if len(tree) > MAX_NODES:
        raise InputError(
            f"A tree of {len(tree):,} nodes is past the {MAX_NODES} that can be drawn."
        )
    arguments, tests = children(tree), tests_in_english(tree)
    places = _layout(tree, arguments)
    columns, rows = (1 + max(values) for values in zip(*places.values(), strict=True))
    with house_style():
        figure = Figure(figsize=(columns * _COLUMN, rows * _ROW))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
        axes.set_axis_off()
        for node, place in places.items():
            name = tree[node].name
            if name in MOVES:
                text, fill = MOVES[name], "#d9f0e3"
            elif name == "proc":
                text, fill = "proc", "#fdeccb"
            else:
                question = textwrap.fill(f"{name}: {tests[node]}?", _WRAP, max_lines=_LINES)
                text, fill = question, "#e1eef8"
            box = {"boxstyle": "round,pad=0.4", "facecolor": fill, "edgecolor": "#777777"}
            axes.text(*place, text, ha="center", va="center", fontsize=8.5, bbox=box)
            words = ("first", "then") if name == "proc" else ("yes", "no")
            for child, word in zip(arguments[node][-2:], words, strict=False):
                _draw_edge(axes, place, places[child], word, shares[child])
    return figure
