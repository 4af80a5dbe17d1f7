"""The Snake language: its types, its primitives, and the named sets that evolution draws from."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from deap import gp

from gp_snake.base.errors import InputError
from gp_snake.gp import sexpr
from gp_snake.gp.language import Signature, StableType, Tree, typed_set
from gp_snake.parts.part import Part
from gp_snake.problems.snake.rules import TURNS, Rules
from gp_snake.problems.snake.sensors import (
    BIT_NUMBERS,
    BIT_SENSORS,
    BITS,
    BUILT_IN_SENSORS,
    SENSORS,
    TABULATED,
    USER_NUMBERS,
    user_sensor,
)


class Action(metaclass=StableType):
    """The type of an expression that moves the snake."""


class Condition(metaclass=StableType):
    """The type of an expression that is true or false."""


class Change(NamedTuple):
    """What a primitive such as `set-a` does before it runs its argument."""

    bit: int  # an index into `BITS`
    value: bool


CHANGES = {
    f"{verb}-{name}": Change(bit, verb == "set")
    for bit, name in enumerate(BITS)
    for verb in ("set", "clear")
}
# The largest trees that evolution can make have fewer, even with a stride and both bits.
MAX_STATES = 8_192

_TWO_ACTIONS = Signature(Action, (Action, Action))
_LOGIC = {
    "and": Signature(Condition, (Condition, Condition)),
    "or": Signature(Condition, (Condition, Condition)),
    "not": Signature(Condition, (Condition,)),
}
KEYWORDS = re.compile("|".join([*TURNS, "proc", *_LOGIC, "if(-.*)?", r"\d+"]))


def _branch_name(index: int, name: str) -> str:
    """Return the name of a sensor's branch: `if-NUMBER` if it is published, or else `if-NAME`."""
    return f"if-{index if index < len(TABULATED) else name}"


def _branches(function_set: str) -> list[str]:
    return [
        _branch_name(i, s.name) for i, s in enumerate(SENSORS) if s.function_set == function_set
    ]


_PUBLISHED = [*TURNS, "proc", *_branches("published")]
_STREETS = [*TURNS, "proc", "if-long", "if-hungry", *_branches("streets")]
_STREET_SETS = ("streets", "timed-streets")
FUNCTION_SETS = {
    **{sensor.function_set: _PUBLISHED + _branches(sensor.function_set) for sensor in SENSORS},
    "ehlis": [*TURNS, "proc", "if-0", "if-1", "if-2", *_branches("ehlis")],
    "streets": _STREETS,
    "timed-streets": _STREETS + _branches("timed-streets"),
    "memory": [*_PUBLISHED, *(f"if-{bit}" for bit in BITS), *CHANGES],
    "conditions": [*TURNS, "proc", "if", *_LOGIC, *(sensor.name for sensor in TABULATED)],
}


def _last_of_each(pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Return each name's last number, in the order of the numbers.

    So a user's sensor replaces a built-in one of the same name, but does not take its place in the
    order.
    """
    return dict(sorted(dict(pairs).items(), key=lambda pair: pair[1]))


class Dialect:
    """The Snake language, extended by a user's sensors if there are any.

    The sensors' code is needed only for playing. Their names are enough for everything else.

    Args:
        own: The user's sensors whose code is at hand.
        names: The names of any others.

    Attributes:
        sensors: Every sensor, by its number in the engine.
        branches: The sensor's number for each two-way branch, such as `if-1`.
        conditions: The sensor's number for each condition, such as `danger-ahead`.
        changes: What each primitive that changes a bit does, unless a sensor has taken its name.
        aliases: Other names for the published branches: `if-danger-ahead` stands for `if-1`.
        signatures: Every primitive's signature, in the order in which evolution draws them.
        function_sets: The primitives of each named set, unless a sensor has taken the set's name.
    """

    def __init__(self, own: Iterable[Part] = (), names: Iterable[str] = ()) -> None:
        parts = {part.name: part for part in own}
        self._own: dict[int, Part] = {}
        self.sensors = BUILT_IN_SENSORS | BIT_SENSORS
        for number, name in enumerate(sorted({*parts, *names}), USER_NUMBERS.start):
            self.sensors[number] = user_sensor(name, parts.get(name))
            if name in parts:
                self._own[number] = parts[name]
        self.branches = _last_of_each((_branch_name(n, s.name), n) for n, s in self.sensors.items())
        self.conditions = _last_of_each((sensor.name, n) for n, sensor in self.sensors.items())
        self.changes = {name: each for name, each in CHANGES.items() if name not in self.conditions}
        named = {f"if-{sensor.name}": f"if-{n}" for n, sensor in enumerate(TABULATED)}
        self.aliases = {alias: name for alias, name in named.items() if alias not in self.branches}
        self.signatures = {
            **dict.fromkeys(TURNS, Signature(Action)),
            "proc": _TWO_ACTIONS,
            **dict.fromkeys(self.branches, _TWO_ACTIONS),
            **dict.fromkeys(self.changes, Signature(Action, (Action,))),
            "if": Signature(Action, (Condition, Action, Action)),
            **_LOGIC,
            **dict.fromkeys(self.conditions, Signature(Condition)),
        }
        self.function_sets = {n: s for n, s in FUNCTION_SETS.items() if n not in self.conditions}

    def sensor_number(self, name: str) -> int | None:
        """Return the number of the sensor that a primitive tests, or None if it tests none."""
        return self.branches.get(name, self.conditions.get(name))

    def asked_by(self, names: Iterable[str]) -> list[int]:
        """Return the numbers of the asked sensors that these primitives test."""
        numbers = {self.sensor_number(name) or 0 for name in names} - {*BIT_NUMBERS}
        return sorted(number for number in numbers if number >= len(TABULATED))

    def user_sensors_among(self, names: Iterable[str]) -> dict[int, Part]:
        """Return the user's sensors that these primitives test, by number."""
        asked = self.asked_by(names)
        return {n: part for n, part in self._own.items() if n in asked}

    def expand(self, functions: Iterable[str]) -> tuple[str, ...]:
        """Return the primitives that a list of sets and primitives names, in the language's order.

        If the list has `if`, each sensor's branch also brings in its condition.

        Raises:
            InputError: The list has no move, has `if` but no sensor, or has conditions but no `if`.
        """
        names = {name for word in functions for name in self.function_sets.get(word, [word])}
        if "if" in names:
            names |= {self.sensors[self.branches[n]].name for n in names & self.branches.keys()}
        conditions = [name for name in sorted(names) if self.signatures[name].returns is Condition]
        if not names & TURNS.keys():
            raise InputError("the list needs at least one of the moves l, f and r")
        if "if" in names and not names & self.conditions.keys():
            raise InputError("'if' needs at least one sensor to test")
        if "if" not in names and conditions:
            branch = f"if-{conditions[0]}"
            other_way = f", or write {branch}" if branch in self.branches else ""
            raise InputError(
                f"conditions are of no use without 'if'; add it to the list{other_way}"
            )
        return tuple(name for name in self.signatures if name in names)

    def primitive_set(self, names: Iterable[str]) -> gp.PrimitiveSetTyped:
        """Return a new DEAP set of these primitives."""
        return typed_set(Action, {name: self.signatures[name] for name in names})

    @functools.cached_property
    def vocabulary(self) -> gp.PrimitiveSetTyped:
        """The set of all the primitives and their aliases, for parsing."""
        everything = self.primitive_set(self.signatures)
        for alias, name in self.aliases.items():
            everything.mapping[alias] = everything.mapping[name]
        return everything

    def parse(self, text: str, source: str = "The program") -> Tree:
        """Read a program that may use any primitive."""
        tree = sexpr.read(text, self.vocabulary, source)
        names = [node.name for node in tree]
        bits = self.bits_changed_by(names)
        # A state is a place at which the program resumes, with a value for each bit.
        if (states := (names.count("proc") + 1) << len(bits)) > MAX_STATES:
            raise InputError(
                f"{source} could have {states:,} states, past the limit of {MAX_STATES:,}. Use "
                "fewer procs, or fewer bits."
            )
        return tree

    def bits_changed_by(self, names: Iterable[str]) -> list[int]:
        return sorted({self.changes[name].bit for name in names if name in self.changes})

    def weight_kind(self, name: str) -> str:
        """Return the key of `node_weights` that applies to a primitive."""
        if name in self.conditions:
            return "sensor"
        if name in self.changes or self.branches.get(name) in BIT_NUMBERS:
            return "memory"
        return "if" if name in self.branches else "logic" if name in _LOGIC else name

    def node_weights(self, names: Iterable[str], by_kind: Mapping[str, float]) -> dict[str, float]:
        """Return each primitive's weight: an equal share of the weight of its kind."""
        kind_of = {name: self.weight_kind(name) for name in names}
        members = Counter(kind_of.values())
        return {name: by_kind[kind] / members[kind] for name, kind in kind_of.items()}

    def check_map_and_start(self, names: Iterable[str], rules: Rules) -> None:
        """Raise InputError if a sensor needs an empty board or a fixed start that `rules` lack."""
        for name in names:
            number = self.sensor_number(name)
            function_set = number and self.sensors[number].function_set
            if rules.walls and function_set in ("route", *_STREET_SETS):
                raise InputError(
                    f"{name!r}, like all the set {function_set!r}, needs a board without walls, so "
                    "it cannot play on a map."
                )
            if rules.start == "random" and function_set == "route":
                raise InputError(
                    f"{name!r}, like all the set 'route', needs a snake that starts along its "
                    "cycle, so it cannot play with start: random."
                )

    def check_playable(self, names: Iterable[str], rules: Rules) -> None:
        """Raise InputError if a sensor does not suit the map, the start or the board's size."""
        names = sorted(names)
        self.check_map_and_start(names, rules)
        if not (odd_sides := rules.width % 2 + rules.height % 2):
            return
        board = f"a {rules.width} x {rules.height} board"
        for name in names:
            number = self.sensor_number(name)
            function_set = number and self.sensors[number].function_set
            if function_set == "route" and odd_sides == 2:
                raise InputError(
                    f"{name!r} follows a Hamiltonian cycle, and {board} has none. Make the width "
                    "or the height even."
                )
            if function_set in _STREET_SETS:
                raise InputError(
                    f"{name!r} needs blocks of 2 x 2 cells, which do not fill {board}. Make the "
                    "width and the height even."
                )


BUILT_IN = Dialect()
