"""The Snake language: its types, its primitives, and the named sets that evolution draws from."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping

from deap import gp

from gp_snake.errors import InputError
from gp_snake.gp import sexpr
from gp_snake.gp.language import Signature, Tree, typed_set
from gp_snake.snake.rules import TURNS, Rules
from gp_snake.snake.sensors import SENSORS, TABULATED


class Action:
    """The type of an expression that moves the snake."""


class Condition:
    """The type of an expression that holds or does not."""


# The name of each sensor's two-way branch, and of its condition, with its place in `SENSORS`.
BRANCHES = {f"if-{i if i < len(TABULATED) else s.name}": i for i, s in enumerate(SENSORS)}
CONDITIONS = {sensor.name: index for index, sensor in enumerate(SENSORS)}

_TWO_ACTIONS = Signature(Action, (Action, Action))
_LOGIC = {
    "and": Signature(Condition, (Condition, Condition)),
    "or": Signature(Condition, (Condition, Condition)),
    "not": Signature(Condition, (Condition,)),
}
SIGNATURES = {
    **dict.fromkeys(TURNS, Signature(Action)),
    "proc": _TWO_ACTIONS,
    **dict.fromkeys(BRANCHES, _TWO_ACTIONS),
    "if": Signature(Action, (Condition, Action, Action)),
    **_LOGIC,
    **dict.fromkeys(CONDITIONS, Signature(Condition)),
}


def _branches(function_set: str) -> list[str]:
    return [name for name, i in BRANCHES.items() if SENSORS[i].function_set == function_set]


_PUBLISHED = [*TURNS, "proc", *_branches("published")]
FUNCTION_SETS = {
    **{sensor.function_set: _PUBLISHED + _branches(sensor.function_set) for sensor in SENSORS},
    "ehlis": [*TURNS, "proc", "if-0", "if-1", "if-2", *_branches("ehlis")],
    "conditions": [*TURNS, "proc", "if", *_LOGIC, *(sensor.name for sensor in TABULATED)],
}


def expand(functions: Iterable[str]) -> tuple[str, ...]:
    """The primitives that a list of sets and primitives stands for, in the language's order."""
    names = {name for word in functions for name in FUNCTION_SETS.get(word, [word])}
    if "if" in names:
        names |= {SENSORS[BRANCHES[name]].name for name in names & BRANCHES.keys()}
    if not names & TURNS.keys():
        raise InputError("the list needs at least one of the moves l, f and r")
    if "if" in names and not names & CONDITIONS.keys():
        raise InputError("'if' needs at least one sensor to test")
    if "if" not in names and any(SIGNATURES[name].returns is Condition for name in names):
        raise InputError("conditions are of no use without 'if'; add it to the list")
    return tuple(name for name in SIGNATURES if name in names)


@functools.lru_cache(maxsize=32)
def primitive_set(names: tuple[str, ...] = tuple(SIGNATURES)) -> gp.PrimitiveSetTyped:
    return typed_set(Action, {name: SIGNATURES[name] for name in names})


def parse(text: str, source: str = "The program") -> Tree:
    """Read a program that may use any primitive."""
    return sexpr.read(text, primitive_set(), source)


def node_weights(names: Iterable[str], by_kind: Mapping[str, float]) -> dict[str, float]:
    """Share each kind's weight (`l`, `f`, `r`, `proc`, `if`, `logic`, `sensor`) among its names."""
    kinds = {
        **dict.fromkeys(BRANCHES, "if"),
        **dict.fromkeys(_LOGIC, "logic"),
        **dict.fromkeys(CONDITIONS, "sensor"),
    }
    kind_of = {name: kinds.get(name, name) for name in names}
    members = Counter(kind_of.values())
    return {name: by_kind[kind] / members[kind] for name, kind in kind_of.items()}


def check_playable(names: Iterable[str], rules: Rules) -> None:
    """Refuse primitives that mean nothing under `rules`."""
    if rules.width % 2 and rules.height % 2:
        for name in names:
            index = BRANCHES.get(name, CONDITIONS.get(name))
            if index is not None and SENSORS[index].function_set == "route":
                raise InputError(
                    f"{name!r} follows a Hamiltonian cycle, and a {rules.width} x {rules.height} "
                    "board has none. Make the width or the height even."
                )
