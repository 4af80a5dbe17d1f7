"""A user's fitness function for Snake."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp_snake.errors import quoted
from gp_snake.gp.packed import sizes_of
from gp_snake.gp.scores import Floats, log_of_mean
from gp_snake.plugins.parts import Part
from gp_snake.snake.engine.evaluator import Played


@dataclass(frozen=True)
class Performance:
    """How one program did on a set of games: what a fitness function is given."""

    mean_length: float
    mean_time: float
    lengths: NDArray[np.int32]
    """The final length in each game."""
    times: NDArray[np.int64]
    """The completed moves in each game."""
    size: int
    """The number of nodes in the program."""


FitnessFunction = Callable[[Performance], float]


def _log_of_value(part: Part, value: Any, tree: Callable[[], object], given: Performance) -> float:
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
    """For each program. Raises `InputError` if the function gives no number of at least 0.

    The function is never given more than the `games` of a generation at once, since a minimum, a
    sum or a count means something else on more. More games are dealt into sets of that size, and
    the fitness is the mean over the whole sets.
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
