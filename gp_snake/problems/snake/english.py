"""Showing a Snake program to people: as rules in plain English, and as the boxes of a picture."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from gp_snake.gp.drawing import Box
from gp_snake.gp.language import Tree, children
from gp_snake.problems.snake.language import BUILT_IN, CHANGES, Dialect
from gp_snake.problems.snake.sensors import Sensor

MOVES = {"l": "turn left", "f": "go straight", "r": "turn right"}
# The words for each move and each change of a bit: in a sentence, and in a box of a picture.
_DEEDS = MOVES | {name: name.replace("-", " bit ") for name in CHANGES}
_LABELS = {"l": "left", "f": "straight", "r": "right"} | {n: n.replace("-", " ") for n in CHANGES}
SKEW_NOTE = (
    "Under the original rules, danger and the food one cell away are sensed in a skewed cell: "
    "diagonally for east and west, and in the head's own cell for north and south, where danger "
    "therefore acts as a compass."
)
_MAX_INDENT = 40
_TIMES = "\N{MULTIPLICATION SIGN}"
# A stretch is one move or change of a bit, made once or several times in a row. One line or box
# holds at most this many stretches, as in "left, straight 7 times, right".
_STRETCHES_PER_STEP = 3

Step = tuple[int, ...]  # the nodes of some moves and changes in a row, or the one node of a test


# Definitions of the terms in the built-in sensors' meanings. Each key is a regular expression, and
# its definition is shown for every sensor whose meaning matches.
_TERMS = {
    "^bit ": "The bits are the snake's memory. Both are clear when a game begins.",
    "danger": "Danger is a wall or the snake's body, but not its tail, which moves on.",
    "food lies": "Any distance counts: the sensor looks at that whole side of the board.",
    "tail in reach": "The move is safe, and free cells then lead from the head to the tail.",
    "room": "Room is the number of free cells that the head can reach after the move.",
    "shortcut": "A shortcut skips a part of the cycle, and passes neither the food nor the tail.",
    "cycle|shortcut": "The cycle is a fixed round trip through every cell.",
    "detour": "The detour leads to a free cell that the path to the food would cut off.",
    "chase": "There is a chase only while no path leads to the food. The food's pocket will open "
    "where the tail leaves it.",
    "path": "The path is the cheapest way to the food that keeps to the streets and the tree.",
    "streets": "The streets are one-way: rows run west and east in turn, and columns south and "
    "north.",
    "tree": "The tree links the blocks of 2 x 2 cells in the order that the body entered them. The "
    "snake keeps to it by following the streets within its block, back to the block that it came "
    "from, or into an empty block.",
}


def definition(sensor: Sensor) -> str:
    """Return what a sensor asks, in whole sentences that also define its terms."""
    terms = {} if sensor.function_set == "own" else _TERMS
    notes = (note for words, note in terms.items() if re.search(words, sensor.meaning))
    return " ".join([f"Yes if {sensor.meaning}.", *notes])


class _Outline:
    """A view of a tree as lists of steps: nested `proc`s are flattened, and moves are grouped."""

    def __init__(self, tree: Tree, dialect: Dialect) -> None:
        self.tree, self.arguments = tree, children(tree)
        self._dialect = dialect
        self.tests = self.tests_in_words(lambda sensor: sensor.meaning)

    def tests_in_words(self, words_of: Callable[[Sensor], str]) -> dict[int, str]:
        """Return the test of each branching node in words, using `words_of` for each sensor."""
        tree, arguments = self.tree, self.arguments
        words: dict[int, str] = {}
        for index in reversed(range(len(tree))):
            name = tree[index].name
            if (number := self._dialect.sensor_number(name)) is not None:
                words[index] = words_of(self._dialect.sensors[number])
            elif name == "if":
                words[index] = words.pop(arguments[index][0])
            elif name == "not":
                words[index] = f"not ({words.pop(arguments[index][0])})"
            elif name in ("and", "or"):
                other = "or" if name == "and" else "and"
                words[index] = f" {name} ".join(
                    f"({words.pop(part)})" if tree[part].name == other else words.pop(part)
                    for part in arguments[index]
                )
        return words

    def steps(self, action: int) -> list[Step]:
        """Return the steps of the action at this node, in the order in which they run."""
        in_order, pending = [], [action]
        while pending:
            node = pending.pop()
            if self.tree[node].name == "proc":
                pending += reversed(self.arguments[node])
            else:
                in_order.append(node)
                if self._name(node) in self._dialect.changes:
                    pending += self.arguments[node]
        steps: list[Step] = []
        for are_tests, nodes in groupby(in_order, self.tests.__contains__):
            if are_tests:
                steps += [(node,) for node in nodes]
                continue
            stretches = [list(same) for _, same in groupby(nodes, self._name)]
            for start in range(0, len(stretches), _STRETCHES_PER_STEP):
                together = stretches[start : start + _STRETCHES_PER_STEP]
                steps.append(tuple(node for stretch in together for node in stretch))
        return steps

    def _name(self, node: int) -> str:
        return str(self.tree[node].name)

    def stretches(self, step: Step) -> list[tuple[str, int]]:
        """Return each stretch of a step as its primitive and its number of repeats."""
        return [(name, len(list(same))) for name, same in groupby(step, self._name)]

    def in_words(self, step: Step) -> str:
        often = {1: "", 2: " twice"}
        return ", ".join(
            _DEEDS[name] + often.get(n, f" {n} times") for name, n in self.stretches(step)
        )

    def is_simple_choice(self, test: Step) -> bool:
        """Return whether each branch of a test is a single step of moves."""
        return all(len(steps) == 1 and not self.is_test(steps[0]) for steps in self.branches(test))

    def branches(self, test: Step) -> tuple[list[Step], list[Step]]:
        yes, no = self.arguments[test[0]][-2:]
        return self.steps(yes), self.steps(no)

    def is_test(self, step: Step) -> bool:
        return step[0] in self.tests


def in_english(tree: Tree, dialect: Dialect = BUILT_IN) -> str:
    """Return the program as indented rules in English."""
    outline, lines = _Outline(tree, dialect), []
    pending = [(outline.steps(0), 0, "")]  # steps, their indent, and the words that introduce them
    while pending:
        steps, depth, lead = pending.pop()
        indent, (first, *rest) = "  " * min(depth, _MAX_INDENT), steps
        if not rest and not outline.is_test(first):
            lines.append(indent + f"{lead} {outline.in_words(first)}".lstrip())
        elif not rest and lead in ("first:", "then:") and outline.is_simple_choice(first):
            chosen, other = (outline.in_words(moves) for (moves,) in outline.branches(first))
            lines.append(
                f"{indent}{lead} if {outline.tests[first[0]]}, {chosen}; otherwise {other}"
            )
        elif not rest and lead in ("", "otherwise:"):
            yes, no = outline.branches(first)
            test = f"{'otherwise, ' if lead else ''}if {outline.tests[first[0]]}:"
            pending += [(no, depth, "otherwise:"), (yes, depth, test)]
        elif lead:
            lines.append(indent + lead)
            pending.append((steps, depth + 1, ""))
        else:
            pending += [([step], depth, "then:") for step in reversed(rest)]
            pending.append(([first], depth, "first:"))
    return "\n".join(lines)


def flow_boxes(
    tree: Tree, shares: Sequence[float] | None, dialect: Dialect = BUILT_IN
) -> list[Box]:
    """Return a box for each step. "yes" leads to the right, and "no" and "then" lead downwards.

    `shares` is the result of `analysis.visit_shares`, or None if the program was not played.
    """
    outline, row = _Outline(tree, dialect), 0
    labels = outline.tests_in_words(lambda sensor: sensor.label)
    boxes: list[Box] = []
    pending: list[tuple[list[Step], int, int | None, str]] = [(outline.steps(0), 0, None, "")]
    while pending:
        (first, *rest), column, parent, edge = pending.pop()
        here, place = len(boxes), (column, row, parent, edge, shares[first[0]] if shares else None)
        pending += [(rest, column, here, "then")] if rest else []
        if not outline.is_test(first):
            moves = (
                _LABELS[name] + f" {_TIMES}{n}" * (n > 1) for name, n in outline.stretches(first)
            )
            boxes.append(Box(", ".join(moves), "leaf", *place, nodes=first))
            row += 1
        # Both the test's "no" and the following "then" would lead downwards. So the test moves one
        # column to the right, behind a box that says "first".
        elif rest:
            boxes.append(Box("first", "step", *place))
            pending.append(([first], column + 1, here, ""))
        else:
            node, (yes, no) = first[0], outline.branches(first)
            name, meaning = tree[node].name, f"Yes if {outline.tests[node]}."
            if (number := dialect.sensor_number(name)) is not None:
                meaning = definition(dialect.sensors[number])
            boxes.append(Box(f"{labels[node]}?", "test", *place, first, f"{name}: {meaning}"))
            pending += [(no, column, here, "no"), (yes, column + 1, here, "yes")]
    return boxes
