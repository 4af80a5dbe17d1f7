"""How a program plays, in numbers: the built-in measures and those of a user."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.errors import quoted
from gp_snake.gp.scores import Floats, is_finite_number
from gp_snake.parallel.workers import Workers
from gp_snake.plugins.parts import Part
from gp_snake.snake.engine import playing
from gp_snake.snake.engine.evaluator import Played
from gp_snake.snake.game import drawn_start
from gp_snake.snake.rules import ENDINGS, HEADINGS, Cell, Rules, Start

COUNTED = ("turns", "edge")  # by the engine, in a move loop of their own
MAX_MOVES = 50_000_000  # of a game whose path a user's measure is given
_TASKS_PER_WORKER = 4


@dataclass(frozen=True)
class PlayedGame:
    """One whole game of Snake: what a user's measure is given."""

    path: NDArray[np.int64]
    """The head's cell (x, y) at the start and after each move, shaped (len(moves) + 1, 2)."""
    ending: str
    """One of "wall", "body", "starved" and "won"."""
    length: int
    """The snake's final length."""
    _foods: NDArray[np.int64]
    _rules: Rules
    _start: Callable[[], Start]

    @property
    def width(self) -> int:
        return self._rules.width

    @property
    def height(self) -> int:
        return self._rules.height

    @functools.cached_property
    def moves(self) -> str:
        """The completed moves, as a text of `l`, `f` and `r`. A move that crashes is left out."""
        steps = np.vstack([HEADINGS[self._start().heading], np.diff(self.path, axis=0)])
        before, after = steps[:-1], steps[1:]
        turns = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]  # -1, 0 or 1
        return bytes(np.frombuffer(b"lfr", np.uint8)[turns + 1]).decode()

    @functools.cached_property
    def foods(self) -> list[Cell]:
        """Each food's cell, in order of appearance. The last is uneaten, unless the snake won."""
        return [(x, y) for x, y in self._foods.tolist()]


def share_of_moves(played: Played, counted: str) -> Floats:
    """For each program, over all the moves of all its games. Without a move, it is 0."""
    times = played.means("time")
    return played.means(counted) / np.where(times > 0, times, 1)


class _Task(NamedTuple):
    parts: Sequence[Part]
    batch: playing.Batch
    results: NDArray[np.void]  # shaped (machines, games)


def _value(part: Part, game: PlayedGame) -> float:
    value = part.with_errors_explained(part.code)(game)
    if not is_finite_number(value):
        raise part.fault(
            f"it gave {quoted(repr(value))} for a game of {len(game.path) - 1} moves. Return a "
            "finite number, whatever the game."
        )
    return float(value)


def _measured(task: _Task) -> Floats:
    """The means, shaped (machines, measures)."""
    means, rules = np.empty((len(task.results), len(task.parts))), task.batch.rules
    for index, results in enumerate(task.results):
        alone = task.batch._replace(machines=task.batch.machines.part(index, index + 1))
        recorded, values = playing.paths_and_foods(alone, results), []
        for number, result, (path, foods) in zip(alone.numbers, results, recorded, strict=True):
            path.flags.writeable = False  # the next measure gets it too
            ending, length = ENDINGS[result["ending"]], int(result["length"])
            start = functools.partial(drawn_start, rules, alone.key, number)
            game = PlayedGame(path, ending, length, foods, rules, start)
            values.append([_value(part, game) for part in task.parts])
        means[index] = np.mean(values, axis=0)
    return means


def user_measures(
    parts: Sequence[Part], played: Played, games: int, workers: Workers
) -> dict[str, Floats]:
    """For each of the measures, each program's mean over its first `games` games."""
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
    means = np.concatenate(workers.map_python(_measured, tasks))[played.behaviours]
    return {part.name: means[:, column] for column, part in enumerate(parts)}
