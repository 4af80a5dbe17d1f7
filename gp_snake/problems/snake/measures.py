"""Measures, which describe how a program plays in numbers: the built-in ones and a user's."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.errors import quoted
from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.scores import Floats, is_finite_number
from gp_snake.parts.part import Part
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.engine.evaluator import Played
from gp_snake.problems.snake.game import drawn_start
from gp_snake.problems.snake.rules import ENDINGS, HEADINGS, Cell, Rules, Start

COUNTED = ("turns", "edge")  # the measures that the engine counts, in a separate move loop
MAX_MOVES = 50_000_000  # the longest game that a user's measure can be given
_TASKS_PER_WORKER = 4


@dataclass(frozen=True)
class PlayedGame:
    """One whole game of Snake, as a function marked with `plugin.measure` receives it.

    A cell is (x, y), counted from 0, with y growing downwards. The properties `moves`, `foods`,
    `width` and `height` give the rest of the game. gp-snake makes these objects, and the
    constructor is not for users.

    Attributes:
        path: Read-only integers shaped (len(moves) + 1, 2): the head's cell at the start and after
            each completed move.
        ending: How the game ended: "wall", "body", "starved" or "won".
        length: The snake's final length.
    """

    path: NDArray[np.int64]
    ending: str
    length: int
    _foods: NDArray[np.int64]
    _rules: Rules
    _start: Callable[[], Start]

    @property
    def width(self) -> int:
        """The board's width, in cells."""
        return self._rules.width

    @property
    def height(self) -> int:
        """The board's height, in cells."""
        return self._rules.height

    @functools.cached_property
    def moves(self) -> str:
        """The completed moves, as a string of `l`, `f` and `r`. A move that crashes is left out."""
        steps = np.vstack([HEADINGS[self._start().heading], np.diff(self.path, axis=0)])
        before, after = steps[:-1], steps[1:]
        # The cross product of two steps is -1 for a left turn, 0 for none and 1 for a right turn.
        turns = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]
        return bytes(np.frombuffer(b"lfr", np.uint8)[turns + 1]).decode()

    @functools.cached_property
    def foods(self) -> list[Cell]:
        """Each food's cell, in order of appearance. The last is uneaten, unless the snake won."""
        return [(x, y) for x, y in self._foods.tolist()]


def share_of_moves(played: Played, counted: str) -> Floats:
    """Return each program's count of "turns" or "edge", as a share of the moves in all its games.

    The share is 0 for a program that completed no move.
    """
    times = played.means("time")
    return played.means(counted) / np.where(times > 0, times, 1)


class _Task(NamedTuple):
    parts: Sequence[Part]
    batch: playing.Batch
    results: NDArray[np.void]  # shaped (machines, games)


def _call_measure(part: Part, game: PlayedGame) -> float:
    """Call a user's measure on one game. Raise InputError unless it returns a finite number."""
    value = part.with_errors_explained(part.code)(game)
    if not is_finite_number(value):
        raise part.fault(
            f"it gave {quoted(repr(value))} for a game of {len(game.path) - 1} moves. Return a "
            "finite number, whatever the game."
        )
    return float(value)


def _mean_measures(task: _Task) -> Floats:
    """Replay the task's games, and return the measures' means, shaped (machines, measures)."""
    means, rules = np.empty((len(task.results), len(task.parts))), task.batch.rules
    for index, results in enumerate(task.results):
        alone = task.batch._replace(machines=task.batch.machines.part(index, index + 1))
        recorded, values = playing.paths_and_foods(alone, results), []
        for number, result, (path, foods) in zip(alone.numbers, results, recorded, strict=True):
            path.flags.writeable = False  # all the measures are given the same array
            ending, length = ENDINGS[result["ending"]], int(result["length"])
            start = functools.partial(drawn_start, rules, alone.key, number)
            game = PlayedGame(path, ending, length, foods, rules, start)
            values.append([_call_measure(part, game) for part in task.parts])
        means[index] = np.mean(values, axis=0)
    return means


def user_measures(
    parts: Sequence[Part], played: Played, games: int, workers: Workers
) -> dict[str, Floats]:
    """Return, by the measure's name, each program's mean over its first `games` games."""
    results = played.results[:, :games]
    if results["time"].max() > MAX_MOVES:
        raise parts[0].fault(f"a game has passed the limit of {MAX_MOVES:,} moves for a measure.")
    batch = played.batch._replace(numbers=played.batch.numbers[:games])
    size = math.ceil(len(results) / (_TASKS_PER_WORKER * workers.count))
    tasks = [
        _Task(
            parts, batch._replace(machines=batch.machines.part(at, at + size)), results[at:][:size]
        )
        for at in range(0, len(results), size)
    ]
    means = np.concatenate(workers.map_python(_mean_measures, tasks))[played.behaviours]
    return {part.name: means[:, column] for column, part in enumerate(parts)}
