"""Evaluating a position, by minimax's fixed pattern scores (PUBLISHED) or an evolved program."""

from collections.abc import Sequence

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.base.jit import inlined, signed
from gp_snake.gp.language import Node
from gp_snake.gp.scores import Floats
from gp_snake.problems.boards.gomoku.language import (
    ARITHMETIC,
    CONSTANTS,
    COUNTS,
    SIGNATURES,
    TESTS,
)
from gp_snake.problems.boards.search.position import OPEN_THREE, PATTERNS, Record, has_four

# A program is its tree's node codes in reverse order. An empty program means the fixed scores.
Code = NDArray[np.uint8]
PUBLISHED: Code = np.zeros(0, np.uint8)
LIMIT = 1e9  # the bound on an evaluation's absolute value

# One score for each of PATTERNS. The first three scores and the weight are those of a published
# gomoku player, and the last three scores are our choice.
_SCORES = (10_000.0, 5_000.0, 1_000.0, 100.0, 100.0, 10.0)
_OPPONENT_WEIGHT = 1.1

_CODES = {name: code for code, name in enumerate(SIGNATURES)}
_VALUES = tuple(map(float, CONSTANTS))
_PER_SIDE, _FIRST_CONSTANT = len(PATTERNS), len(COUNTS)
_ADD, _SUB, _MUL, _MIN, _MAX = (_CODES[name] for name in ARITHMETIC)
_MY_THREAT, _THEIR_THREAT = (_CODES[name] for name in TESTS)
_IF, _GT, _AND, _NOT = (_CODES[name] for name in ("if", "gt", "and", "not"))


def encode(tree: Sequence[Node]) -> Code:
    return np.array([_CODES[node.name] for node in reversed(tree)], np.uint8)


@inlined
def published_value(stones: Record, side: int) -> float:
    own = other = 0.0
    for pattern in range(_PER_SIDE):
        own += _SCORES[pattern] * stones.counts[at(side), pattern]
        other += _SCORES[pattern] * stones.counts[at(1 - side), pattern]
    return own - _OPPONENT_WEIGHT * other


@inlined
def _apply_binary(code: int, one: float, two: float) -> float:
    if code == _ADD:
        return one + two
    if code == _SUB:
        return one - two
    if code == _MUL:
        return max(-LIMIT, min(LIMIT, one * two))  # so that nothing becomes infinite or NaN
    if code == _GT:
        return 1.0 if one > two else 0.0
    return min(one, two) if code in (_MIN, _AND) else max(one, two)


@inlined
def program_value(stones: Record, program: Code, stack: Floats) -> float:
    """Return the program's value for the side to move. Conditions evaluate to 0 or 1."""
    depth, top, mover = 0, 0.0, stones.turn
    for place in range(len(program)):
        code = signed(program[place])
        if code < _ADD or code in (_MY_THREAT, _THEIR_THREAT):
            stack[at(depth)], depth = top, depth + 1
            if code < _FIRST_CONSTANT:
                theirs = code >= _PER_SIDE
                top = float(stones.counts[at(mover ^ theirs), at(code - theirs * _PER_SIDE)])
            elif code < _ADD:
                top = _VALUES[code - _FIRST_CONSTANT]
            else:
                side = mover ^ (code == _THEIR_THREAT)
                top = 1.0 if has_four(stones, side) or stones.counts[at(side), OPEN_THREE] else 0.0
        elif code == _IF:
            depth -= 2
            top = stack[at(depth + 1 if top else depth)]
        elif code == _NOT:
            top = 1.0 - top
        else:
            depth -= 1
            top = _apply_binary(code, top, stack[at(depth)])
    return max(-LIMIT, min(LIMIT, top))
