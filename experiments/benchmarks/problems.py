"""Benchmarks of a user's problem against plain DEAP, and against Operon from `pyoperon`.

Each run is a whole run on one core, in a new process. Its time is from its first call to its last
result, and includes any compilation but no imports. Only work that is really done is counted, so a
tree that is scored once for several copies counts once.
"""

import functools
import operator
import random
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from typing import Any

import numpy as np
import pole as cart
from deap import algorithms, base, creator, gp, tools

import gp_snake

SEEDS = (1, 2, 3, 4, 5)
POPULATION, GENERATIONS, STARTS = 500, 20, 20
CROSSOVER, MUTATION, TOURNAMENT, MAX_DEPTH = 0.8, 0.2, 3, 17
SEARCH: dict[str, Any] = {
    "population": POPULATION,
    "generations": GENERATIONS,
    "initialisation": {"name": "ramped", "min_depth": 2, "max_depth": 5},
    "selection": {"name": "tournament", "size": TOURNAMENT},
    "crossover": CROSSOVER,
    "mutation": {"probability": MUTATION, "name": "subtree", "max_depth": 2},
    "max_size": 2000,
    "max_depth": MAX_DEPTH,
    "jobs": 1,
}


def _deap_run(
    primitives: gp.PrimitiveSet, fitness: Callable[[Any], float], seed: int, generations: int
) -> None:
    """Run DEAP's `eaSimple` as its own examples do. It scores only the trees that changed."""
    random.seed(seed)
    creator.create("Fitness", base.Fitness, weights=(1.0,))
    creator.create("Individual", gp.PrimitiveTree, fitness=creator.Fitness)
    toolbox, limit = base.Toolbox(), gp.staticLimit(operator.attrgetter("height"), MAX_DEPTH)
    small = functools.partial(gp.genGrow, min_=0, max_=2)
    toolbox.register("evaluate", lambda tree: (fitness(tree),))
    toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT)
    toolbox.register("mate", limit(gp.cxOnePoint))
    toolbox.register("mutate", limit(functools.partial(gp.mutUniform, expr=small, pset=primitives)))
    trees = [creator.Individual(gp.genHalfAndHalf(primitives, 2, 5)) for _ in range(POPULATION)]
    algorithms.eaSimple(trees, toolbox, CROSSOVER, MUTATION, generations, verbose=False)


def _in_new_process(work: Callable[..., float], *arguments: Any) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _print_ratios(title: str, ours: list[float], theirs: list[float]) -> None:
    ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
    print(f"  {title}: {median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})", flush=True)


def _divide(top: Any, bottom: Any) -> Any:
    return np.where(np.abs(bottom) > 1e-3, np.divide(top, bottom), 1.0)


def _log(value: Any) -> Any:
    return np.log(np.abs(value) + 1e-9)


class Pagie:
    """Pagie and Hogeweg (1997): 1 / (1 + x^-4) + 1 / (1 + y^-4), on a grid of 26 x 26."""

    goal = "min"

    def __init__(self, *, way: str) -> None:
        self.x, self.y = np.mgrid[-5:5:26j, -5:5:26j].reshape(2, -1)
        self.wanted = 1 / (1 + self.x**-4) + 1 / (1 + self.y**-4)
        self.primitives = gp.PrimitiveSet("pagie", 2)
        for binary in (np.add, np.subtract, np.multiply, _divide):
            self.primitives.addPrimitive(binary, 2)
        for unary in (np.sin, np.cos, np.exp, _log):
            self.primitives.addPrimitive(unary, 1)
        self.primitives.addEphemeralConstant("number", functools.partial(random.uniform, -1, 1))
        ours = functools.partial(gp_snake.compile, reuse=way == "reuse")
        self.compile = gp.compile if way in ("deap", "unchanged") else ours

    def score(self, tree: gp.PrimitiveTree, rng: Any, games: int) -> Any:
        return (self.compile(tree, self.primitives)(self.x, self.y) - self.wanted) ** 2


def _operon_run(problem: Pagie, seed: int) -> Callable[[], object]:
    """Return a run of Operon with the same search, as near as its options allow."""
    from pyoperon.sklearn import SymbolicRegressor

    regressor = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,sin,cos,exp,logabs,constant,variable",
        population_size=POPULATION,
        generations=GENERATIONS,
        crossover_probability=CROSSOVER,
        mutation_probability=MUTATION,
        tournament_size=TOURNAMENT,
        max_depth=MAX_DEPTH,
        objectives=["mse"],
        epsilon=1e-12,
        random_state=seed,
    )
    return functools.partial(regressor.fit, np.column_stack([problem.x, problem.y]), problem.wanted)


def _seconds_of_pagie(way: str, seed: int) -> float:
    evolve, problem = gp_snake.evolve, Pagie(way=way)
    np.seterr(all="ignore")

    def fitness(tree: gp.PrimitiveTree) -> float:
        error = problem.score(tree, None, 0).mean()
        return -error if error < np.inf else -np.inf

    with_operon = _operon_run(problem, seed) if way == "operon" else None
    began = time.perf_counter()
    if with_operon:
        with_operon()
    elif way == "deap":
        _deap_run(problem.primitives, fitness, seed, GENERATIONS)
    else:
        list(evolve(problem=Pagie, rules={"way": way}, seed=seed, **SEARCH))
    return time.perf_counter() - began


def pagie() -> None:
    """Pagie-1 with NumPy primitives: a whole run's time, as a share of plain DEAP's."""
    titles = {
        "deap": "plain DEAP",
        "unchanged": "with deap.gp.compile",
        "compile": "with gp_snake.compile",
        "reuse": "with gp_snake.compile and reuse",
        "operon": "Operon",
    }
    seconds: dict[str, list[float]] = {way: [] for way in titles}
    for seed in range(1, 10):
        for way, own in seconds.items():
            own.append(_in_new_process(_seconds_of_pagie, way, seed))
    for way, title in titles.items():
        middle = median(seconds[way])
        print(f"  {title}: {middle / median(seconds['deap']):.2f}; {middle:.2f} s", flush=True)


class CountedPole(cart.Pole):
    """The problem of `experiments/pole.py`, counting its steps, with numba or in plain Python."""

    steps = 0

    def __init__(self, *, is_compiled: bool = True) -> None:
        super().__init__()
        self.is_compiled = is_compiled

    def score(self, tree: gp.PrimitiveTree, rng: np.random.Generator, games: int) -> Any:
        if self.is_compiled:
            steps = super().score(tree, rng, games)
        else:
            policy = gp.compile(tree, self.primitives)
            steps = [cart.balance(policy, tuple(s)) for s in self.starts(rng, games).tolist()]
        CountedPole.steps += np.sum(steps)
        return steps


def _gymnasium_run(seed: int) -> Callable[[], None]:
    import gymnasium

    environment, primitives = gymnasium.make("CartPole-v1"), cart.Pole().primitives
    environment.reset(seed=seed)

    def fitness(tree: gp.PrimitiveTree) -> float:
        policy, before = gp.compile(tree, primitives), CountedPole.steps
        for _ in range(STARTS):
            state, is_over = environment.reset()[0], False
            while not is_over:
                state, _, fell, is_late, _ = environment.step(int(policy(*state.tolist()) > 0))
                CountedPole.steps, is_over = CountedPole.steps + 1, fell or is_late
        return CountedPole.steps - before

    # Time only two generations. A whole run would take a quarter of an hour, at much the same
    # speed.
    return functools.partial(_deap_run, primitives, fitness, seed, generations=2)


def _steps_a_second(way: str, seed: int) -> float:
    evolve, rules = gp_snake.evolve, {"is_compiled": way == "numba"}
    settings: dict[str, Any] = SEARCH | {"fitness": {"games": STARTS}}
    settings["champion"] = {"games": 200, "held_out": 1000}
    if way == "python":
        cart.step, cart.balance = cart.step.py_func, cart.balance.py_func
    with_gymnasium = _gymnasium_run(seed) if way == "gymnasium" else None
    began = time.perf_counter()
    if with_gymnasium:
        with_gymnasium()
    else:
        list(evolve(problem=CountedPole, rules=rules, seed=seed, **settings))
    return float(CountedPole.steps / (time.perf_counter() - began))


def _first_compilation() -> float:
    problem = cart.Pole()
    tree = gp.PrimitiveTree.from_string("add(angle, spin)", problem.primitives)
    began = time.perf_counter()
    problem.score(tree, np.random.default_rng(1), STARTS)
    return time.perf_counter() - began


def pole() -> None:
    """The pole on a cart, with 20 starts for each tree: steps a second."""
    speeds: dict[str, list[float]] = {way: [] for way in ("numba", "python", "gymnasium")}
    for seed in SEEDS[:3]:
        for way, own in speeds.items():
            own.append(_in_new_process(_steps_a_second, way, seed))
    _print_ratios("against the same simulator in Python", speeds["numba"], speeds["python"])
    _print_ratios("against DEAP with Gymnasium", speeds["numba"], speeds["gymnasium"])
    print(
        f"  first compilation: {median(_in_new_process(_first_compilation) for _ in SEEDS):.1f} s"
    )
