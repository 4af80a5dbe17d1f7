import operator
from pathlib import Path

import numpy as np
from deap import gp

import gp_snake
from gp_snake import plugin


@plugin.problem
class Curve:
    goal = "min"

    def __init__(self, *, shift: float = 0.0):
        self.primitives = gp.PrimitiveSet("curve", 1)
        for function in (operator.add, operator.sub, operator.mul):
            self.primitives.addPrimitive(function, 2)
        self.primitives.addTerminal(1)
        self.x, self.y = np.loadtxt(Path(__file__).with_name("points.csv"), delimiter=",").T
        self.y += shift

    def score(self, tree, rng, games):
        return abs(gp_snake.compile(tree, self.primitives)(self.x) - self.y)
