"""The default search for a user's problem, against the settings of DEAP's `symbreg.py`.

For each problem, the script prints A12: the chance that our champion has a lower error than DEAP's,
where a tie counts half.

    python experiments/default_search.py [--seeds 15] [--evaluations 12000] [--set KEY=VALUE]
"""

import argparse
import operator
import random
from functools import partial
from statistics import fmean, median
from typing import Any

import numpy as np
import yaml
from deap import algorithms, base, creator, gp, tools
from default_problems import SHOWING, TUNING, Problem

import gp_snake

DEAP_POPULATION = 300

creator.create("Error", base.Fitness, weights=(-1.0,))
creator.create("Program", gp.PrimitiveTree, fitness=creator.Error)


def mean_error(problem: Any, tree: gp.PrimitiveTree) -> float:
    with np.errstate(all="ignore"):
        error = float(np.mean(problem.score(tree, None, 1)))
    return error if np.isfinite(error) else np.inf


def deap_error(kind: Problem, seed: int, evaluations: int) -> float:
    """The error of the hall of fame's best. As in `symbreg.py`, generation 0 is extra."""
    problem, best = kind(), tools.HallOfFame(1)
    primitives, limit = problem.primitives, gp.staticLimit(operator.attrgetter("height"), 17)
    grow = partial(gp.genFull, min_=0, max_=2)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda tree: (mean_error(problem, tree),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", limit(gp.cxOnePoint))
    toolbox.register("mutate", limit(partial(gp.mutUniform, expr=grow, pset=primitives)))
    random.seed(seed)
    first = [creator.Program(gp.genHalfAndHalf(primitives, 1, 2)) for _ in range(DEAP_POPULATION)]
    generations = evaluations // DEAP_POPULATION
    algorithms.eaSimple(first, toolbox, 0.5, 0.1, generations, halloffame=best, verbose=False)
    return mean_error(problem, best[0])


def our_error(kind: Problem, seed: int, evaluations: int, settings: dict[str, Any]) -> float:
    stop = {"evaluations": evaluations}
    run = gp_snake.evolve(problem=kind, seed=seed, jobs=1, stop=stop, **settings)
    return mean_error(kind(), run.champion)


def chance_of_lower(ours: list[float], theirs: list[float]) -> float:
    return fmean((one < other) + (one == other) / 2 for one in ours for other in theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=15)
    parser.add_argument("--evaluations", type=int, default=12_000)
    parser.add_argument("--tuning", action="store_true", help="run the tuning problems instead")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    pairs = (each.split("=", 1) for each in arguments.set)
    settings = {key: yaml.safe_load(value) for key, value in pairs}
    seeds, chances = range(1, arguments.seeds + 1), []
    print(f"{'problem':14} {'cases':>5} {'our median':>11} {'DEAP median':>11} {'A12':>5}")
    for kind in TUNING if arguments.tuning else SHOWING:
        ours = [our_error(kind, seed, arguments.evaluations, settings) for seed in seeds]
        theirs = [deap_error(kind, seed, arguments.evaluations) for seed in seeds]
        chances.append(chance_of_lower(ours, theirs))
        problem = kind()
        cases = len(problem.score(gp.PrimitiveTree([problem.primitives.mapping["ARG0"]]), None, 1))
        medians = f"{median(ours):11.3g} {median(theirs):11.3g}"
        print(f"{kind.__name__:14} {cases:5} {medians} {chances[-1]:5.2f}", flush=True)
    print(f"Mean A12 {fmean(chances):.2f}, lowest {min(chances):.2f}")


if __name__ == "__main__":
    main()
