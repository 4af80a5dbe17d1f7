"""Turning a tree into a flow chart, in which only tests and moves remain.

A tree is first *encoded*: each node becomes a one-byte code, in prefix order. The *chart* then has
one row for each node. A test's row holds its sensor and two *exits*, which are the nodes that run
next if the answer is no or yes. A move's row holds the node that runs after the move.

The tree alone fixes which node runs after a move. It is the second argument of the nearest `proc`
whose first argument contains the move, or the root if there is no such `proc`. So a program needs
no stack, and is a finite state machine. `proc`, `if`, `and`, `or` and `not` only decide where the
exits lead.

The bits of memory become part of the state. The chart of a program that uses them has a copy of
each node for each value of the bits, and the exits lead past the nodes that test or change a bit.
"""

import functools
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.jit import compilable, inlined
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.packed import PackedTrees
from gp_snake.gp.ragged import Ragged
from gp_snake.problems.snake.language import BUILT_IN, CHANGES, Dialect
from gp_snake.problems.snake.rules import TURNS
from gp_snake.problems.snake.sensors import BIT_NUMBERS, BITS, NUMBERS, TABULATED

# The codes of nodes. A move's code is its turn, which is below PROC.
PROC, IF, AND, OR, NOT = range(4, 9)
CHANGE = 12  # plus twice the bit's index, plus its new value
# A sensor's branch or condition has one of these codes plus the sensor's number.
BRANCH, CONDITION = 16, 16 + NUMBERS
# The codes of all nodes except those that test an asked sensor.
_ASKING_NOTHING = bytes(range(BRANCH)) + bytes(
    first + number
    for first in (BRANCH, CONDITION)
    for number in [*range(len(TABULATED)), *BIT_NUMBERS]
)
_FIRST_BIT, _BITS, _VALUES = BIT_NUMBERS.start, len(BITS), 2 ** len(BITS)


@functools.lru_cache(maxsize=8)
def _codes(dialect: Dialect) -> dict[str, int]:
    """Return the code of each primitive, by name."""
    return {
        **TURNS,
        "proc": PROC,
        "if": IF,
        "and": AND,
        "or": OR,
        "not": NOT,
        **{name: CHANGE + 2 * bit + value for name, (bit, value) in CHANGES.items()},
        **{name: BRANCH + number for name, number in dialect.branches.items()},
        **{name: CONDITION + number for name, number in dialect.conditions.items()},
    }


# The columns of a chart. A move has no sensor, and both of its exits lead to the same node.
NO, YES, SENSOR = range(3)
NO_SENSOR = -1


def encode(tree: Iterable[Node], dialect: Dialect = BUILT_IN) -> bytes:
    """Return the codes of a tree's nodes, in prefix order."""
    codes = _codes(dialect)
    return bytes([codes[node.name] for node in tree])


def encode_all(trees: Sequence[Tree], dialect: Dialect = BUILT_IN) -> Ragged:
    """Return a row of codes for each tree. The `items` are new, so the caller may change them."""
    if isinstance(trees, PackedTrees):
        recode = encode(trees.alphabet, dialect).ljust(256)
        recoded = bytearray(trees.codes.items.data).translate(recode)
        return Ragged(np.frombuffer(recoded, np.uint8), trees.codes.bounds)
    return Ragged.of((encode(tree, dialect) for tree in trees), np.uint8)


def may_ask(codes: NDArray[np.uint8]) -> bool:
    """Return whether any of the encoded nodes tests an asked sensor."""
    return bool(codes.tobytes().translate(None, _ASKING_NOTHING))


@inlined
def _arity(code: int) -> int:
    if code < PROC or code >= CONDITION:
        return 0
    return 3 if code == IF else 1 if code == NOT or CHANGE <= code < BRANCH else 2


@inlined
def _plain_chart(codes: NDArray[np.uint8]) -> tuple[NDArray[np.int64], int]:
    """Return a chart with one row for each node, and the node at which it starts."""
    size = len(codes)
    end = np.empty(size + 1, np.int64)  # the index just past each node's subtree
    first = np.empty(size + 1, np.int64)  # the test, change or move with which each subtree begins
    for node in range(size - 1, -1, -1):
        end[node] = node + 1
        for _ in range(_arity(codes[node])):
            end[node] = end[end[node]]
        first[node] = first[node + 1] if PROC <= codes[node] < CHANGE else node

    # Each node passes its own exits down to its arguments, and then redirects the exits that lead
    # from one argument to another. An action's two exits are the same.
    chart = np.empty((size, 3), np.int64)
    chart[0, YES] = chart[0, NO] = first[0]
    for node in range(size):
        code, yes, no = codes[node], chart[node, YES], chart[node, NO]
        chart[node, SENSOR] = code - CONDITION if code >= CONDITION else NO_SENSOR
        argument = node + 1
        for _ in range(_arity(code)):
            chart[argument, YES], chart[argument, NO] = yes, no
            argument = end[argument]
        if _arity(code) == 0:
            continue
        one, two = node + 1, end[node + 1]
        if code == PROC:
            chart[one, YES] = chart[one, NO] = first[two]
        elif code == IF:
            chart[one, YES], chart[one, NO] = first[two], first[end[two]]
        elif code == AND:
            chart[one, YES] = first[two]
        elif code == OR:
            chart[one, NO] = first[two]
        elif code == NOT:
            chart[one, YES], chart[one, NO] = no, yes
        elif code < BRANCH:
            chart[node, YES] = chart[node, NO] = first[one]
        else:
            chart[node, SENSOR] = code - BRANCH
            chart[node, YES], chart[node, NO] = first[one], first[two]
    return chart, first[0]


@inlined
def _is_of_memory(code: int, sensor: int) -> bool:
    return CHANGE <= code < BRANCH or _FIRST_BIT <= sensor < _FIRST_BIT + _BITS


@compilable
def flow_chart(codes: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.int64], int]:
    """Return each node's code, the chart, shaped (nodes, 3), and the node at which it starts.

    A test's exits always lead to later nodes. Exits lead only to moves and to tests of sensors, so
    the other rows are only used while the chart is built. With memory, the copy of a node for some
    `bits` has the index `node * _VALUES + bits`.
    """
    chart, start = _plain_chart(codes)
    has_memory = False
    for node in range(len(codes)):
        has_memory |= _is_of_memory(codes[node], chart[node, SENSOR])
    if not has_memory:
        return codes, chart, start

    size = len(codes) * _VALUES
    lands_at = np.empty(size, np.int64)  # the first move or test of a sensor that each copy reaches
    for copy in range(size - 1, -1, -1):
        node, bits = copy // _VALUES, copy % _VALUES
        code, sensor, lands_at[copy] = int(codes[node]), chart[node, SENSOR], copy
        if _is_of_memory(code, sensor):
            answer = YES
            if sensor == NO_SENSOR:
                bit = 1 << ((code - CHANGE) // 2)
                bits = bits | bit if (code - CHANGE) % 2 else bits & ~bit
            else:
                answer = (bits >> (sensor - _FIRST_BIT)) & 1
            lands_at[copy] = lands_at[chart[node, answer] * _VALUES + bits]
    copied_codes, copies = np.empty(size, np.uint8), np.empty((size, 3), np.int64)
    for copy in range(size):
        node, bits = copy // _VALUES, copy % _VALUES
        copied_codes[copy], copies[copy, SENSOR] = codes[node], chart[node, SENSOR]
        for answer in (NO, YES):
            copies[copy, answer] = lands_at[chart[node, answer] * _VALUES + bits]
    return copied_codes, copies, lands_at[start * _VALUES]
