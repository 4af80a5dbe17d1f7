"""A Snake program as a player's source, with an `if` for each test and a `yield` for each move.

The templates beside this file hold the rest of the player, which senses the board.
"""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from gp_snake.base.files import read_text
from gp_snake.gp.language import Tree, children
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.rules import TURNS
from gp_snake.problems.snake.sensors import BIT_NUMBERS
from gp_snake.problems.snake.sensors.published import danger, food_next, food_towards

# A subtree that lies deeper than this becomes a method of its own, since parsers limit nesting.
_MOST_NESTED = 24
_MOVES = {"l": "LEFT", "f": "STRAIGHT", "r": "RIGHT"}


class Syntax(NamedTuple):
    """How a language writes each piece of a program. `{}` stands for a piece inside it."""

    template: str
    comment: str
    indent: str
    words: dict[str, str]  # for `and`, `or`, `not`, `True` and `False`
    sensors: dict[Callable[..., bool], str]  # the template's method for each kind of sensor
    bit: str
    statement: str
    if_: str
    else_if: str
    else_: str
    end: list[str]  # the lines that close a block
    actions_method: str
    actions_call: str
    condition_method: str
    condition_call: str


PYTHON = Syntax(
    template="player.py.template",
    comment="# ",
    indent="    ",
    words={"and": " and ", "or": " or ", "not": "not ", "True": "True", "False": "False"},
    sensors={
        danger: "self.danger({})",
        food_next: "self.food_next({})",
        food_towards: "self.food_lies({})",
    },
    bit="self.{}",
    statement="{}",
    if_="if {}:",
    else_if="elif {}:",
    else_="else:",
    end=[],
    actions_method="def {}(self):",
    actions_call="yield from self.{}()",
    condition_method="def {}(self):",
    condition_call="self.{}()",
)
JAVASCRIPT = Syntax(
    template="player.js.template",
    comment="// ",
    indent="  ",
    words={"and": " && ", "or": " || ", "not": "!", "True": "true", "False": "false"},
    sensors={
        danger: "this.danger({})",
        food_next: "this.foodNext({})",
        food_towards: "this.foodLies({})",
    },
    bit="this.{}",
    statement="{};",
    if_="if ({}) {{",
    else_if="}} else if ({}) {{",
    else_="} else {",
    end=["}"],
    actions_method="*{}() {{",
    actions_call="yield* this.{}();",
    condition_method="{}() {{",
    condition_call="this.{}()",
)


class _Writer:
    def __init__(self, tree: Tree, syntax: Syntax) -> None:
        self._names = [node.name for node in tree]
        self._arguments = children(tree)
        self._syntax = syntax
        # Each method's node, and whether it is a condition.
        self._parts: list[tuple[int, bool]] = []

    def _indented(self, lines: Iterator[str] | list[str]) -> list[str]:
        return [self._syntax.indent + line for line in lines]

    def _new_part(self, node: int, is_condition: bool) -> str:
        self._parts.append((node, is_condition))
        call = self._syntax.condition_call if is_condition else self._syntax.actions_call
        return call.format(f"part{len(self._parts)}")

    def _question(self, number: int) -> str:
        sensor, syntax = BUILT_IN.sensors[number], self._syntax
        if number in BIT_NUMBERS:
            return syntax.bit.format(sensor.name)
        way = next(_MOVES[move] for move, turn in TURNS.items() if turn == sensor.argument)
        return syntax.sensors[sensor.holds].format(way)

    def _condition(self, node: int, depth: int, inside: str = "") -> str:
        name, words = self._names[node], self._syntax.words
        if (number := BUILT_IN.sensor_number(name)) is not None:
            return self._question(number)
        if depth > _MOST_NESTED:
            return self._new_part(node, is_condition=True)
        parts = [self._condition(each, depth + 1, name) for each in self._arguments[node]]
        if name == "not":
            return words[name] + parts[0]
        text = words[name].join(parts)
        return text if inside in ("", name) else f"({text})"

    def _is_test(self, node: int) -> bool:
        return self._names[node] == "if" or self._names[node] in BUILT_IN.branches

    def _choice(self, node: int, depth: int) -> Iterator[str]:
        """Yield a test, with the tests that directly follow its "no" as a chain of `else if`."""
        syntax, opening = self._syntax, self._syntax.if_
        while self._is_test(node) and depth <= _MOST_NESTED:
            *condition, yes, no = self._arguments[node]
            yield opening.format(self._condition(condition[0] if condition else node, 0))
            yield from self._indented(self.actions(yes, depth + 1))
            node, opening, depth = no, syntax.else_if, depth + 1
        yield syntax.else_
        yield from self._indented(self.actions(node, depth))
        yield from syntax.end

    def actions(self, root: int, depth: int) -> Iterator[str]:
        syntax, pending = self._syntax, [root]
        while pending:
            name = self._names[node := pending.pop()]
            if self._is_test(node):
                is_too_deep = depth > _MOST_NESTED
                yield from (
                    [self._new_part(node, False)] if is_too_deep else self._choice(node, depth)
                )
                continue
            pending += reversed(self._arguments[node])
            if name in _MOVES:
                yield syntax.statement.format(f"yield {_MOVES[name]}")
            elif change := BUILT_IN.changes.get(name):
                bit = self._question(BIT_NUMBERS[change.bit])
                yield syntax.statement.format(f"{bit} = {syntax.words[str(change.value)]}")

    def parts(self) -> Iterator[str]:
        """Yield the methods that the lines so far call, and those that these call in turn."""
        syntax = self._syntax
        for number, (node, is_condition) in enumerate(self._parts, 1):  # the list grows as we go
            if is_condition:
                method = syntax.condition_method
                body = [syntax.statement.format(f"return {self._condition(node, 0)}")]
            else:
                method, body = syntax.actions_method, list(self.actions(node, 0))
            yield from ["", method.format(f"part{number}"), *self._indented(body), *syntax.end]


def player_source(tree: Tree, notes: Sequence[str], syntax: Syntax) -> str:
    """Return the source of a player that makes the program's moves, under the standard sensing."""

    def block(lines: Iterator[str], depth: int) -> str:
        return textwrap.indent("".join(f"{line}\n" for line in lines), syntax.indent * depth)

    writer = _Writer(tree, syntax)
    comments = (textwrap.wrap(text, 96, break_on_hyphens=False) for text in [*notes, str(tree)])
    return Template(read_text(Path(__file__).with_name(syntax.template))).substitute(
        program="\n".join(syntax.comment + line for lines in comments for line in lines),
        actions=block(writer.actions(0, 0), 3).rstrip(),
        parts=block(writer.parts(), 1),
    )
