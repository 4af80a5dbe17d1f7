"""The published search under the standard rules, written plainly with DEAP alone.

The benchmark compares gp-snake with this script, which is what one would write without gp-snake.
The script prints the seconds that its generations took and the number of moves that they played.

    python experiments/plain_deap.py SEED GENERATIONS
"""

import operator
import random
import sys
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from deap import algorithms, base, creator, gp, tools

SIDE, STARVATION, POPULATION, GAMES = 20, 200, 60, 100
HEADINGS = [(-1, 0), (0, -1), (1, 0), (0, 1)]
LEFT, AHEAD, RIGHT = 3, 0, 1

Action = Callable[[], None]


class Snake:
    moves_played = 0

    def reset(self) -> None:
        self.body = deque((SIDE // 2 + i, SIDE // 2) for i in range(3))
        self.heading = self.time = self.hunger = 0
        self.is_alive = True
        self.place_food()

    def place_food(self) -> None:
        self.food = self.body[0]
        while self.food in self.body:
            self.food = random.randrange(SIDE), random.randrange(SIDE)

    def cell(self, turn: int) -> tuple[int, int]:
        (x, y), (dx, dy) = self.body[0], HEADINGS[(self.heading + turn) % 4]
        return x + dx, y + dy

    def danger(self, turn: int) -> bool:
        x, y = cell = self.cell(turn)
        return not (0 <= x < SIDE and 0 <= y < SIDE) or (
            cell in self.body and cell != self.body[-1]
        )

    def food_next(self, turn: int) -> bool:
        return self.cell(turn) == self.food

    def food_towards(self, turn: int) -> bool:
        (x, y), (dx, dy) = self.body[0], HEADINGS[(self.heading + turn) % 4]
        return (self.food[0] - x) * dx + (self.food[1] - y) * dy > 0

    def move(self, turn: int) -> None:
        if not self.is_alive or self.danger(turn):
            self.is_alive = False
            return
        self.body.appendleft(self.cell(turn))
        self.heading, self.time, self.hunger = (
            (self.heading + turn) % 4,
            self.time + 1,
            self.hunger + 1,
        )
        if self.body[0] == self.food:
            self.hunger = 0
            self.place_food()
        else:
            self.body.pop()
        self.is_alive = self.hunger < STARVATION


def branch(holds: Callable[[int], bool], turn: int, yes: Action, no: Action) -> Action:
    return lambda: yes() if holds(turn) else no()


def proc(first: Action, second: Action) -> Action:
    def both() -> None:
        first()
        second()

    return both


def evaluate(snake: Snake, primitives: gp.PrimitiveSet, tree: gp.PrimitiveTree) -> tuple[float]:
    program, length, moves = gp.compile(tree, primitives), 0, 0
    for _ in range(GAMES):
        snake.reset()
        while snake.is_alive:
            program()
        length, moves = length + len(snake.body), moves + snake.time
    snake.moves_played += moves
    return (1.23 ** (length / GAMES - 0.22 * moves / (length - 2 * GAMES)),)


def main(seed: int, generations: int) -> None:
    random.seed(seed)
    snake, primitives = Snake(), gp.PrimitiveSet("snake", 0)
    primitives.addPrimitive(proc, 2)
    for name, turn in {"l": LEFT, "f": AHEAD, "r": RIGHT}.items():
        primitives.addTerminal(partial(snake.move, turn), name)
        for sensor in (snake.danger, snake.food_next, snake.food_towards):
            primitives.addPrimitive(
                partial(branch, sensor, turn), 2, f"if_{sensor.__name__}_{name}"
            )

    creator.create("Fitness", base.Fitness, weights=(1.0,))
    creator.create("Individual", gp.PrimitiveTree, fitness=creator.Fitness)
    grow, limit = (
        partial(gp.genGrow, min_=0, max_=2),
        gp.staticLimit(operator.attrgetter("height"), 17),
    )
    toolbox = base.Toolbox()
    toolbox.register("mate", limit(gp.cxOnePoint))
    toolbox.register("mutate", limit(partial(gp.mutUniform, expr=grow, pset=primitives)))

    began = time.perf_counter()
    population = [creator.Individual(grow(primitives)) for _ in range(POPULATION)]
    for _ in range(generations + 1):
        for individual in population:  # all of them, since the games are new in each generation
            individual.fitness.values = evaluate(snake, primitives, individual)
        population = algorithms.varAnd(tools.selRoulette(population, POPULATION), toolbox, 0.5, 0.3)
    print(time.perf_counter() - began, snake.moves_played)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
