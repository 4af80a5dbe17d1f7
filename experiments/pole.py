"""A pole on a cart (Barto, Sutton and Anderson, 1983): `gp-snake run experiments/pole.yaml`.

The physics and limits are those of Gymnasium's `CartPole-v1`. The simulator is a numba function,
and is handed each tree as an argument.
"""

import math
import operator
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from deap import gp
from numba import njit
from numpy.typing import NDArray

import gp_snake
from gp_snake import plugin

GRAVITY, CART_MASS, POLE_MASS, HALF_LENGTH, FORCE, SECONDS = 9.8, 1.0, 0.1, 0.5, 10.0, 0.02
MAX_POSITION, MAX_ANGLE, MAX_STEPS = 2.4, 12 * 2 * math.pi / 360, 500

State = tuple[float, float, float, float]  # position, speed, angle, spin


@njit  # type: ignore[untyped-decorator]
def step(state: State, pushes_right: bool) -> State:
    position, speed, angle, spin = state
    mass, cosine, sine = CART_MASS + POLE_MASS, math.cos(angle), math.sin(angle)
    push = ((FORCE if pushes_right else -FORCE) + POLE_MASS * HALF_LENGTH * spin**2 * sine) / mass
    inertia = HALF_LENGTH * (4 / 3 - POLE_MASS * cosine**2 / mass)
    turning = (GRAVITY * sine - cosine * push) / inertia
    acceleration = push - POLE_MASS * HALF_LENGTH * turning * cosine / mass
    return (
        position + SECONDS * speed,
        speed + SECONDS * acceleration,
        angle + SECONDS * spin,
        spin + SECONDS * turning,
    )


@njit  # type: ignore[untyped-decorator]
def balance(policy: Callable[..., float], start: State) -> int:
    """The steps until the pole falls or the cart leaves the track. Above 0, it pushes right."""
    state = start
    for steps in range(1, MAX_STEPS):
        state = step(state, policy(*state) > 0)
        if abs(state[0]) > MAX_POSITION or abs(state[2]) > MAX_ANGLE:
            return steps
    return MAX_STEPS


@njit  # type: ignore[untyped-decorator]
def balance_all(
    policy: Callable[..., float], starts: NDArray[np.float64], steps: NDArray[np.float64]
) -> None:
    for game, start in enumerate(starts):
        steps[game] = balance(policy, (start[0], start[1], start[2], start[3]))


def divide(top: float, bottom: float) -> float:
    return top / bottom if abs(bottom) > 1e-6 else 1.0


@plugin.problem
class Pole:
    """Keep the pole up for 500 steps, from each of several random starts.

    Each of the four starting values lies within `spread` of 0. The two speeds are then multiplied
    by `shove`.
    """

    goal = "max"

    def __init__(self, *, spread: float = 0.05, shove: float = 1.0) -> None:
        self.spreads = spread * np.array([1, shove, 1, shove])
        self.primitives = gp.PrimitiveSet("pole", 4)
        self.primitives.renameArguments(ARG0="position", ARG1="speed", ARG2="angle", ARG3="spin")
        for function in (operator.add, operator.sub, operator.mul, divide):
            self.primitives.addPrimitive(function, 2)
        self.primitives.addEphemeralConstant("number", partial(random.uniform, -1, 1))

    def starts(self, rng: np.random.Generator, games: int) -> NDArray[np.float64]:
        return np.asarray(rng.uniform(-1, 1, (games, 4)) * self.spreads)

    def score(self, tree: gp.PrimitiveTree, rng: np.random.Generator, games: int) -> Any:
        steps = np.empty(games)
        balance_all(gp_snake.compile(tree, self.primitives), self.starts(rng, games), steps)
        return steps
