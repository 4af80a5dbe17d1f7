"""Analysing a program: its fingerprint, its exact simplification, and how often each node runs."""

import math
import time
from collections.abc import Sequence

import numpy as np

from gp_snake.gp import simplify
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.ragged import Ragged
from gp_snake.problems.snake.engine import machine
from gp_snake.problems.snake.engine.flow import encode
from gp_snake.problems.snake.engine.machine import Machine, compile_programs
from gp_snake.problems.snake.engine.sensing import QuickSenses
from gp_snake.problems.snake.engine.sensor_table import sensors_for
from gp_snake.problems.snake.language import BUILT_IN, Dialect
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import TURNS, Rules

# Minimising a machine takes time up to the square of its number of states. Simplifying stops when
# the sum of those squares reaches this limit, which takes a few seconds.
_MOST_WORK = 500_000_000
_MOVES_FOR_SHARES = 20_000


def machine_of(tree: Sequence[Node], rules: Rules, dialect: Dialect = BUILT_IN) -> Machine:
    return Machine(
        compile_programs(Ragged.of([encode(tree, dialect)], np.uint8), rules).items.tobytes()
    )


def asks_questions(tree: Tree, dialect: Dialect) -> bool:
    """Return whether the tree has an asked sensor, which is any but the published nine."""
    return bool(dialect.asked_by(node.name for node in tree))


def fingerprint(tree: Tree, rules: Rules, dialect: Dialect = BUILT_IN) -> str:
    """Return a digest that programs share only if they play alike, whatever their plug-ins."""
    sensors = sensors_for((node.name for node in tree), dialect)
    return machine.fingerprint(
        machine_of(tree, rules, dialect), rules, sensors.digest if sensors else b""
    )


def simplified_within(
    seconds: float, tree: Tree, rules: Rules, dialect: Dialect = BUILT_IN
) -> tuple[Tree, bool]:
    """Simplify a tree for at most about `seconds`, keeping exactly the same minimal machine.

    Returns:
        A tree that is no larger, and whether every simplification was tried.
    """
    work, deadline = 0, math.inf

    def behaviour(nodes: Sequence[Node]) -> Machine:
        nonlocal work, deadline
        compiled = machine_of(nodes, rules, dialect)
        work += machine.state_count(compiled) ** 2
        # The time counts from the end of the first call, which may have to load the kernel.
        deadline = min(deadline, time.monotonic() + seconds)
        return compiled

    leaves = [dialect.vocabulary.mapping[name] for name in TURNS]
    return simplify.simplify(
        tree, leaves, behaviour, lambda: work < _MOST_WORK and time.monotonic() < deadline
    )


def simplified(tree: Tree, rules: Rules, dialect: Dialect = BUILT_IN) -> Tree:
    """Simplify a tree with no time limit, so that the result is the same on any computer."""
    return simplified_within(math.inf, tree, rules, dialect)[0]


def visit_shares(tree: Tree, rules: Rules, key: int, dialect: Dialect = BUILT_IN) -> list[float]:
    """Return, for each node, the share of passes through the program that reach it.

    The shares are measured in the first few games of stream `key`.
    """
    player, moves = Player(tree, dialect, QuickSenses(rules, dialect)), _MOVES_FOR_SHARES
    visits = player.visits
    for number in range(100):
        moves -= len(player.play(rules, key, number, moves).moves)
        if moves <= 0 or visits.total() > 2_000_000:
            break
    return [visits[index] / visits[0] for index in range(len(tree))]
