"""The Snake language: its types, its primitives, and the named sets that evolution draws from."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping

from deap import gp

from gp_snake.errors import InputError
from gp_snake.gp import sexpr
from gp_snake.gp.language import Signature, StableType, Tree, typed_set
from gp_snake.plugins.parts import Part
from gp_snake.snake.rules import TURNS, Rules
from gp_snake.snake.sensors import BUILT_IN_SENSORS, SENSORS, TABULATED, USER_NUMBERS, user_sensor


class Action(metaclass=StableType):
    """The type of an expression that moves the snake."""


class Condition(metaclass=StableType):
    """The type of an expression that holds or does not."""


_TWO_ACTIONS = Signature(Action, (Action, Action))
_LOGIC = {
    "and": Signature(Condition, (Condition, Condition)),
    "or": Signature(Condition, (Condition, Condition)),
    "not": Signature(Condition, (Condition,)),
}
KEYWORDS = re.compile("|".join([*TURNS, "proc", *_LOGIC, "if(-.*)?", r"\d+"]))


def _branch_name(index: int, name: str) -> str:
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
    "conditions": [*TURNS, "proc", "if", *_LOGIC, *(sensor.name for sensor in TABULATED)],
}


def _last_of_each(pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
    """A user's sensor takes the name of a built-in one, but keeps its own place in the order."""
    return dict(sorted(dict(pairs).items(), key=lambda pair: (pair[1] in USER_NUMBERS, pair[1])))


class Dialect:
    """The language with a user's sensors, if any. Only playing needs their code.

    Attributes:
        own: The user's sensors, in the order of their numbers.
        sensors: Every sensor by its number in the engine.
        branches: The name of each sensor's two-way branch, with that number.
        conditions: The same for its condition.
        aliases: The published branches by their sensors' names: `if-danger-ahead` is `if-1`.
        signatures: Every primitive, in the order that evolution draws them.
    """

    def __init__(self, own: Iterable[Part] = ()) -> None:
        self.own = sorted(own, key=lambda part: part.name)
        self.sensors = dict(BUILT_IN_SENSORS)
        for number, part in enumerate(self.own, USER_NUMBERS.start):
            self.sensors[number] = user_sensor(part)
        self.branches = _last_of_each((_branch_name(n, s.name), n) for n, s in self.sensors.items())
        self.conditions = _last_of_each((sensor.name, n) for n, sensor in self.sensors.items())
        named = {f"if-{sensor.name}": f"if-{n}" for n, sensor in enumerate(TABULATED)}
        self.aliases = {alias: name for alias, name in named.items() if alias not in self.branches}
        self.signatures = {
            **dict.fromkeys(TURNS, Signature(Action)),
            "proc": _TWO_ACTIONS,
            **dict.fromkeys(self.branches, _TWO_ACTIONS),
            "if": Signature(Action, (Condition, Action, Action)),
            **_LOGIC,
            **dict.fromkeys(self.conditions, Signature(Condition)),
        }
        self.function_sets = {n: s for n, s in FUNCTION_SETS.items() if n not in self.conditions}

    def sensor_number(self, name: str) -> int | None:
        """Of the sensor that a primitive asks, if it asks one."""
        return self.branches.get(name, self.conditions.get(name))

    def asked_by(self, names: Iterable[str]) -> list[int]:
        """The numbers of the sensors beyond the nine that these primitives ask."""
        numbers = {self.sensor_number(name) or 0 for name in names}
        return sorted(number for number in numbers if number >= len(TABULATED))

    def user_sensors_among(self, names: Iterable[str]) -> dict[int, Part]:
        """The user's sensors that these primitives ask, by number."""
        asked = self.asked_by(names)
        return {n: part for n, part in enumerate(self.own, USER_NUMBERS.start) if n in asked}

    def expand(self, functions: Iterable[str]) -> tuple[str, ...]:
        """The primitives that a list of sets and primitives stands for, in the language's order."""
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
        """A new set of these primitives."""
        return typed_set(Action, {name: self.signatures[name] for name in names})

    @functools.cached_property
    def vocabulary(self) -> gp.PrimitiveSetTyped:
        everything = self.primitive_set(self.signatures)
        for alias, name in self.aliases.items():
            everything.mapping[alias] = everything.mapping[name]
        return everything

    def parse(self, text: str, source: str = "The program") -> Tree:
        """Read a program that may use any primitive."""
        return sexpr.read(text, self.vocabulary, source)

    def weight_kind(self, name: str) -> str:
        """The key of `node_weights` that a primitive comes under."""
        if name in self.conditions:
            return "sensor"
        return "if" if name in self.branches else "logic" if name in _LOGIC else name

    def node_weights(self, names: Iterable[str], by_kind: Mapping[str, float]) -> dict[str, float]:
        """Share the weight of each kind among its names."""
        kind_of = {name: self.weight_kind(name) for name in names}
        members = Counter(kind_of.values())
        return {name: by_kind[kind] / members[kind] for name, kind in kind_of.items()}

    def check_map_and_start(self, names: Iterable[str], rules: Rules) -> None:
        """Refuse the sensors that count on an empty board, or on the fixed start."""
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
        """Refuse primitives that mean nothing under `rules`."""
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
