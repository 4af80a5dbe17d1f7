"""The Santa Fe ant (Koza, 1992), as a plug-in: `gp-snake run experiments/ant.yaml`.

An ant on a grid that wraps round repeats its program until its steps are spent. It scores the
pellets that it has eaten from a trail with gaps.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import gp
from numba import njit
from numpy.typing import NDArray

from gp_snake import plugin

SIDE, PELLETS = 32, 89
HEADINGS = {"E": (1, 0), "S": (0, 1), "W": (-1, 0), "N": (0, -1)}
WALK = "E3 S5 E9 S19 W11 S6 E6 N3 E9 N12 E4 N10 E4 N3 E5 S12 W6 S4 E4 S4 W4 S1"
GAPS = (  # the cells of the walk, counted from 1, that hold no pellet
    "12 22 27 28 36 42 43 46 47 52 53 58 59 62 70 71 75 76 81 82 83 85 86 87 90 91 96 97 100 101 "
    "104 108 109 112 114 115 117 118 120 121 125 126 127 129 130 131 133 134 135 137 138 139 141 "
    "142 143"
)

NAMES = ("move", "left", "right", "if-food-ahead", "prog2", "prog3")
ARITIES = (0, 0, 0, 2, 2, 3)
MOVE, LEFT, RIGHT, IF_FOOD_AHEAD, PROG2, PROG3 = range(len(NAMES))


def trail() -> NDArray[np.bool_]:
    """Whether each cell, indexed [x, y], holds a pellet."""
    walk = [HEADINGS[leg[0]] for leg in WALK.split() for _ in range(int(leg[1:]))]
    food = np.zeros((SIDE, SIDE), np.bool_)
    for number, (x, y) in enumerate(np.cumsum(walk, axis=0), 1):
        food[x, y] = str(number) not in GAPS.split()
    return food


@njit  # type: ignore[untyped-decorator]
def links(codes: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each node of a tree in prefix order: where its subtree ends, and what runs after it."""
    ends = np.empty(len(codes), np.int64)  # just past each node's subtree
    for node in range(len(codes) - 1, -1, -1):
        ends[node] = node + 1
        for _ in range(ARITIES[codes[node]]):
            ends[node] = ends[ends[node]]

    # Where the program goes on after each node's subtree. After the last, it starts again.
    after = np.zeros(len(codes), np.int64)
    for node in range(len(codes)):
        child = node + 1
        for _ in range(ARITIES[codes[node]]):
            is_followed = codes[node] != IF_FOOD_AHEAD and ends[child] < ends[node]
            after[child] = ends[child] if is_followed else after[node]
            child = ends[child]
    return ends, after


@njit  # type: ignore[untyped-decorator]
def forage(codes: NDArray[np.int64], food: NDArray[np.bool_], steps: int) -> tuple[int, int]:
    """The pellets eaten and the steps spent. `codes` is a tree in prefix order."""
    ends, after = links(codes)
    food = food.copy()
    x = y = dy = node = eaten = spent = 0
    dx = 1
    while spent < steps and eaten < PELLETS:
        code, ahead_x, ahead_y = codes[node], (x + dx) % SIDE, (y + dy) % SIDE
        if code >= IF_FOOD_AHEAD:
            takes_second = code == IF_FOOD_AHEAD and not food[ahead_x, ahead_y]
            node = ends[node + 1] if takes_second else node + 1
            continue
        if code == MOVE:
            x, y = ahead_x, ahead_y
            eaten += food[x, y]
            food[x, y] = False
        else:
            dx, dy = (-dy, dx) if code == RIGHT else (dy, -dx)
        node, spent = after[node], spent + 1
    return eaten, spent


@plugin.problem
class Ant:
    """Eat the 89 pellets of the Santa Fe trail."""

    def __init__(self, *, steps: int = 600) -> None:
        self.steps, self.food = steps, trail()
        self.primitives = gp.PrimitiveSet("ant", 0)
        for name, arity in zip(NAMES, ARITIES, strict=True):
            if arity:  # `forage` reads the tree, so DEAP needs no function to call
                self.primitives.addPrimitive(None, arity, name=name)
            else:
                self.primitives.addTerminal(None, name=name)

    def run(self, names: Sequence[str]) -> tuple[int, int]:
        """The pellets eaten and the steps spent by a program, given as its names in order."""
        eaten, spent = forage(np.array(list(map(NAMES.index, names))), self.food, self.steps)
        return eaten, spent

    def score(self, tree: gp.PrimitiveTree, rng: Any, games: int) -> list[int]:
        """There is one case, the trail, and no chance in it."""
        return [self.run([node.name for node in tree])[0]]
