"""The language of evaluation functions: typed arithmetic over pattern counts."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping

from deap import gp

from gp_snake.base.errors import InputError
from gp_snake.gp import sexpr
from gp_snake.gp.language import Signature, StableType, Tree, typed_set
from gp_snake.problems.boards.search.position import PATTERNS


class Number(metaclass=StableType):
    """The type of an expression that has a value."""


class Condition(metaclass=StableType):
    """The type of an expression that holds or does not."""


# "My" is the side to move. A threat is a four or an open three.
COUNTS = [f"{side}-{pattern}" for side in ("my", "their") for pattern in PATTERNS]
CONSTANTS = ["0.5", "1", "2", "3", "5", "10", "100"]
ARITHMETIC = ["add", "sub", "mul", "min", "max"]
TESTS = ["my-threat", "their-threat"]

SIGNATURES = {
    **dict.fromkeys([*COUNTS, *CONSTANTS], Signature(Number)),
    **dict.fromkeys(ARITHMETIC, Signature(Number, (Number, Number))),
    "if": Signature(Number, (Condition, Number, Number)),
    **dict.fromkeys(TESTS, Signature(Condition)),
    "gt": Signature(Condition, (Number, Number)),
    **dict.fromkeys(["and", "or"], Signature(Condition, (Condition, Condition))),
    "not": Signature(Condition, (Condition,)),
}
FUNCTION_SETS = {"patterns": list(SIGNATURES)}
KINDS = {
    **dict.fromkeys(SIGNATURES, "logic"),
    **dict.fromkeys(COUNTS, "count"),
    **dict.fromkeys(CONSTANTS, "constant"),
    **dict.fromkeys(ARITHMETIC, "arithmetic"),
    **dict.fromkeys(TESTS, "test"),
    "if": "if",
}


def expand(functions: Iterable[str]) -> tuple[str, ...]:
    """Expand a list of set names and primitive names to primitives, in the language's order."""
    names = {name for word in functions for name in FUNCTION_SETS.get(word, [word])}
    if names.isdisjoint(COUNTS):
        raise InputError("the list needs at least one count, such as my-open-three")
    if names.isdisjoint(TESTS) and names & {"if", "gt", "and", "or", "not"}:
        raise InputError(f"conditions need {' or '.join(TESTS)} in the list")
    return tuple(name for name in SIGNATURES if name in names)


@functools.lru_cache(maxsize=32)
def primitive_set(names: tuple[str, ...] = tuple(SIGNATURES)) -> gp.PrimitiveSetTyped:
    return typed_set(Number, {name: SIGNATURES[name] for name in names})


def node_weights(names: Iterable[str], by_kind: Mapping[str, float]) -> dict[str, float]:
    """Return each primitive's weight: an equal share of the weight of its kind."""
    kinds = [KINDS[name] for name in names]
    members = Counter(kinds)
    return {name: by_kind[kind] / members[kind] for name, kind in zip(names, kinds, strict=True)}


def parse(text: str, source: str = "The program") -> Tree:
    return sexpr.read(text, primitive_set(), source)
