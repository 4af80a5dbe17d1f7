"""Fitness formulas. Each takes mean results and returns the natural logarithm of the fitness.

The published formula is a power, which overflows on big boards and underflows for snakes that
starve. Its logarithm does neither.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gp_snake.gp.scores import Floats


class Constants(NamedTuple):
    w_len: float = 1.0
    w_time: float = -0.22
    w_pow: float = 1.23
    con: float = 0.0


def published(length: Floats, time: Floats, start_length: int, constants: Constants) -> Floats:
    """The 2014 formula, which rewards length and haste.

    The fitness is `w_pow ** (time / (food + 1) * w_time + length * w_len) + con`, where `food` is
    `length - start_length`. The result is its logarithm, or NaN where it is negative.
    """
    w_len, w_time, w_pow, con = constants
    with np.errstate(all="ignore"):
        power = (time / (length - start_length + 1) * w_time + length * w_len) * math.log(w_pow)
        if con > 0:
            return np.asarray(np.logaddexp(power, math.log(con)))
        if con < 0:
            return np.asarray(power + np.log1p(-np.exp(math.log(-con) - power)))
    return power


def mean_length(length: Floats, time: Floats, start_length: int, constants: Constants) -> Floats:
    """The mean final length."""
    return np.log(length)


FORMULAS: dict[str, Callable[[Floats, Floats, int, Constants], Floats]] = {
    "published": published,
    "length": mean_length,
}
