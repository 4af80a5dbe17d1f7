"""What a program really does: its fingerprint, its exact simplification, and its busy branches."""

import math
import time
from collections.abc import Sequence

import numpy as np

from gp_snake.gp import simplify
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.ragged import Ragged
from gp_snake.snake.engine import machine
from gp_snake.snake.engine.flow import encode
from gp_snake.snake.engine.machine import Machine, compile_programs
from gp_snake.snake.engine.sensing import QuickSenses
from gp_snake.snake.engine.sensor_table import sensors_for
from gp_snake.snake.language import BUILT_IN, Dialect
from gp_snake.snake.reference import Player
from gp_snake.snake.rules import TURNS, Rules

# Minimising takes up to the square of the states. This sum of squares is a few seconds' worth.
_MOST_WORK = 500_000_000
_MOVES_FOR_SHARES = 20_000


def machine_of(tree: Sequence[Node], rules: Rules, dialect: Dialect = BUILT_IN) -> Machine:
    return Machine(
        compile_programs(Ragged.of([encode(tree, dialect)], np.uint8), rules).items.tobytes()
    )


def asks_questions(tree: Tree, dialect: Dialect) -> bool:
    """Whether it has a sensor beyond the nine, which the engine runs and does not look up."""
    return bool(dialect.asked_by(node.name for node in tree))


def fingerprint(tree: Tree, rules: Rules, dialect: Dialect = BUILT_IN) -> str:
    """Programs that share it play every game alike, whichever plug-ins they come with."""
    sensors = sensors_for((node.name for node in tree), dialect)
    return machine.fingerprint(
        machine_of(tree, rules, dialect), rules, sensors.digest if sensors else b""
    )


def simplified_within(
    seconds: float, tree: Tree, rules: Rules, dialect: Dialect = BUILT_IN
) -> tuple[Tree, bool]:
    """A tree, no larger, with the very same minimal machine; and whether every cut was tried."""
    work, deadline = 0, math.inf

    def behaviour(nodes: Sequence[Node]) -> Machine:
        nonlocal work, deadline
        compiled = machine_of(nodes, rules, dialect)
        work += machine.state_count(compiled) ** 2
        deadline = min(deadline, time.monotonic() + seconds)  # from when the kernel has loaded
        return compiled

    leaves = [dialect.vocabulary.mapping[name] for name in TURNS]
    return simplify.simplify(
        tree, leaves, behaviour, lambda: work < _MOST_WORK and time.monotonic() < deadline
    )


def simplified(tree: Tree, rules: Rules, dialect: Dialect = BUILT_IN) -> Tree:
    """As `simplified_within`, but without a clock, so the result is the same on any machine."""
    return simplified_within(math.inf, tree, rules, dialect)[0]


def visit_shares(tree: Tree, rules: Rules, key: int, dialect: Dialect = BUILT_IN) -> list[float]:
    """For each node, the share of passes through the program that reach it, in a few games."""
    player, moves = Player(tree, dialect, QuickSenses(rules, dialect)), _MOVES_FOR_SHARES
    visits = player.visits
    for number in range(100):
        moves -= len(player.play(rules, key, number, moves).moves)
        if moves <= 0 or visits.total() > 2_000_000:
            break
    return [visits[index] / visits[0] for index in range(len(tree))]
