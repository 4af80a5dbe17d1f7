"""A user's fitness function for Snake."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.errors import quoted
from gp_snake.gp.packed import sizes_of
from gp_snake.gp.scores import Floats, log_of_mean
from gp_snake.parts.part import Part
from gp_snake.problems.snake.engine.evaluator import Played


@dataclass(frozen=True)
class Performance:
    """How one program did in some games, as a function marked with `plugin.fitness` receives it.

    There are at most `fitness.games` games, unless an algorithm has chosen them. The attributes are
    also the constructor's arguments, which are not checked.

    Attributes:
        mean_length: The mean of `lengths`.
        mean_time: The mean of `times`.
        lengths: Integers shaped (games,): the snake's final length in each game.
        times: Integers shaped (games,): the number of completed moves in each game.
        size: The number of nodes in the program.
    """

    mean_length: float
    mean_time: float
    lengths: NDArray[np.int32]
    times: NDArray[np.int64]
    size: int


def _log_of_value(part: Part, value: Any, tree: Callable[[], object], given: Performance) -> float:
    """Return the logarithm of a user's fitness. Raise InputError unless it is a number >= 0.

    `tree` is a function, so that the tree is made only if the error message needs it.
    """
    try:
        if value >= 0:
            return math.log(value) if value else -math.inf
    except (TypeError, ValueError):
        raise part.fault(f"it must return a number, not {quoted(repr(value))}.") from None
    raise part.fault(
        f"the fitness is negative or NaN ({value}) for {quoted(tree())}, of mean length "
        f"{given.mean_length:g} and time {given.mean_time:g}. Return a number of at least 0."
    )


def user_log_fitness(part: Part, options: Mapping[str, Any], played: Played, games: int) -> Floats:
    """Return the logarithm of each program's fitness by a user's function, shaped (programs,).

    `games` is the number of games in a generation. The function is never given more at once, since
    a minimum, a sum or a count would then mean something else. If more games were played, they are
    split into sets of that size. The fitness is then the mean over the full sets, and any games
    left over are ignored.

    Raises:
        InputError: The function did not return a number of at least 0.
    """
    function, sizes = part.with_options(options), sizes_of(played.trees).tolist()
    starts = range(0, max(1, played.results.shape[1] - games + 1), games)
    logs = np.empty((len(sizes), len(starts)))
    for index, results in enumerate(played.results[played.behaviours]):
        tree = functools.partial(played.trees.__getitem__, index)
        for place, start in enumerate(starts):
            lengths, times = (results[name][start : start + games] for name in ("length", "time"))
            given = Performance(
                float(lengths.mean()), float(times.mean()), lengths, times, sizes[index]
            )
            logs[index, place] = _log_of_value(part, function(given), tree, given)
    return logs[:, 0] if len(starts) == 1 else np.array([log_of_mean(row) for row in logs])
