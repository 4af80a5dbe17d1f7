import numpy as np
from deap import gp
import gp_snake
from gp_snake import plugin

@plugin.algorithm
class Climber:
    def __init__(self, *, slack: float = 0.0):
        self.slack, self.parent, self.record = slack, None, -np.inf

    def ask(self, rng, count, tools):
        if self.parent is None:
            return tools.initial(rng, count)
        return tools.vary(rng, [self.parent] * min(count, 7))

    def tell(self, trees, scores):
        best = scores.log_fitness.argmax()
        if scores.log_fitness[best] >= self.record - self.slack:
            self.parent, self.record = trees[best], scores.log_fitness[best]

    def members(self):
        return [self.parent]

    def log(self):
        return {"record": self.record}

@plugin.measure
def cells_visited(game):
    return len(np.unique(game.path, axis=0))
