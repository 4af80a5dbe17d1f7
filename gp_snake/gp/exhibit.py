"""A program as a report shows it: plain data, which a problem fills in and a view draws."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from gp_snake.gp.language import Tree, children, word_of


class Box(NamedTuple):
    """A node of a drawn tree, on a grid, with the edge that leads to it."""

    text: str
    role: Literal["leaf", "step", "test"]
    column: int
    row: int
    parent: int | None = None  # the place of its box in the list
    edge: str = ""
    share: float | None = None  # of the passes through the program that come this way
    nodes: tuple[int, ...] = ()  # those of the tree that it stands for
    hint: str = ""  # its text in full


class Exhibit(NamedTuple):
    simplified: Tree  # a tree, no larger, that always scores the same
    boxes: Sequence[Box]  # its picture
    notes: Sequence[str] = ()
    english: str | None = None
    replay: Mapping[str, Any] | None = (
        None  # one game, for the viewer, with these boxes as its tree
    )
    lacking: Sequence[str | None] = ()  # the copies of plug-ins without which there is no replay


def outline(tree: Tree) -> list[Box]:
    """Any tree, with a function's arguments in the next column and one row for each leaf."""
    parents = {child: node for node, arguments in enumerate(children(tree)) for child in arguments}
    boxes: list[Box] = []
    row = 0
    for place, node in enumerate(tree):
        parent = parents.get(place)
        column = 0 if parent is None else boxes[parent].column + 1
        boxes.append(Box(word_of(node), "step" if node.arity else "leaf", column, row, parent))
        row += not node.arity
    return boxes
