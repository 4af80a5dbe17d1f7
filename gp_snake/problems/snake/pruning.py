"""Removing the tests that made no difference in many games.

Unlike simplification, pruning can change how a program plays. So the change in its mean length is
measured afterwards, on other games.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.parallel.workers import open_workers
from gp_snake.gp.language import Tree, children, subtree_end
from gp_snake.gp.streams import stream_key
from gp_snake.problems.snake import analysis, simulation
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.engine.machine import in_a_row
from gp_snake.problems.snake.engine.sensor_table import sensors_for
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.rules import Rules

_KEY = stream_key(0, "pruning")
_TRIAL_GAMES, _MEASURED_GAMES = 200, 10_000
_LAST_MOVES = 10  # a cut may change a game's time by this many moves
_SCREENING_GAMES = 4  # a cut is first tried on this many games, in which most cuts fail
# The budgets are counted in moves and not in seconds, so that the result is the same on any
# machine. A move counts `_COST_OF_ASKING` times if the program has an asked sensor, which may
# search.
_MOVES_TO_PRUNE, _MOVES_TO_MEASURE, _COST_OF_ASKING = 400_000_000, 100_000_000, 20


class Pruned(NamedTuple):
    tree: Tree
    trial_games: int  # the games in which it had to reach the same length as the whole program
    measured_games: int  # the other games, on which the two programs were compared
    comparison: simulation.Comparison  # its length minus the whole program's, in those other games


def _cuts(tree: Tree, place: int) -> Iterator[Tree]:
    """Yield the tree with the test at `place` replaced by each of its branches, smaller first."""
    if tree[place].name.startswith("if"):
        before, after = list(tree[:place]), list(tree[subtree_end(tree, place) :])
        branches = [list(tree[b : subtree_end(tree, b)]) for b in children(tree)[place][-2:]]
        for branch in sorted(branches, key=len):
            yield Tree(before + branch + after)


def _end_alike(ours: NDArray[np.void], theirs: NDArray[np.void]) -> bool:
    """Return whether every game ended at the same length, and at nearly the same time.

    Times may differ a little, since a branch that runs only once the snake is trapped changes its
    last few moves and nothing else.
    """
    is_as_long = np.array_equal(ours["length"], theirs["length"])
    return is_as_long and bool(abs(ours["time"] - theirs["time"]).max() <= _LAST_MOVES)


def pruned(tree: Tree, rules: Rules, dialect: Dialect) -> Pruned:
    """Cut each test without which every trial game still ends alike, and measure the effect."""
    sensors = sensors_for((node.name for node in tree), dialect)
    cost, spent = _COST_OF_ASKING if analysis.asks_questions(tree, dialect) else 1, 0

    def results(program: Tree, games: int) -> NDArray[np.void]:
        nonlocal spent
        machines = in_a_row([analysis.machine_of(program, rules, dialect)])
        played = playing.play(playing.Batch(machines, rules, _KEY, range(games), sensors)).ravel()
        spent += cost * (int(played["time"].sum()) + 1000 * len(program))
        return played

    per_game = cost * (int(results(tree, _SCREENING_GAMES)["time"].mean()) + 1)
    games = int(np.clip(_MOVES_TO_PRUNE // (20 * per_game), _SCREENING_GAMES, _TRIAL_GAMES))
    wanted, cut, place = results(tree, games), tree, 0

    def plays_alike(program: Tree) -> bool:
        return all(_end_alike(results(program, n), wanted[:n]) for n in (_SCREENING_GAMES, games))

    while place < len(cut) and spent < _MOVES_TO_PRUNE:
        shorter = next(filter(plays_alike, _cuts(cut, place)), None)
        cut, place = (shorter, place) if shorter else (cut, place + 1)
    measured = int(np.clip(_MOVES_TO_MEASURE // per_game, 2, _MEASURED_GAMES))
    with open_workers() as workers:
        summary = simulation.simulate([cut, tree], rules, measured, 1, workers, dialect)
    return Pruned(cut, games, measured, summary.comparisons[0])
