"""The ant's computational effort, with a search that remembers: `python ant_archive.py [SEEDS]`.

It keeps one small program for each score, breeds from the best that have not been tried too often,
and never scores two programs that behave alike. It sees nothing of the trail but a program's score.
A plug-in may keep no state, so this is a script. Every program that runs on the trail is counted.
"""

import random
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import typer
from ant import ARITIES, IF_FOOD_AHEAD, PELLETS, forage, links, trail
from joblib import Parallel, delayed
from numba import njit
from numpy.typing import NDArray

from gp_snake.studies.statistics import require_scipy
from gp_snake.studies.success import Attempt, summarise_attempts

Program = tuple[int, ...]  # its nodes in prefix order

BUDGET, STEPS = 6_000, 600
MAX_SIZE, FIRST_SIZES, FIRST_PROGRAMS = 16, range(7, 13), 30
CROSSOVER, MUTATION, ANOTHER_MUTATION, TOURNAMENT = 0.6, 0.7, 0.3, 32
WEAR = 0.05  # the pellets that a parent's merit loses with each child
SLACK = 2  # a program replaces one of equal score unless it is larger by more nodes than this
MOST_CHILDREN = 50 * BUDGET  # a run that finds nothing new to score has failed


@njit  # type: ignore[untyped-decorator]
def behaviour(codes: NDArray[np.int64]) -> int:
    """A hash of the program's actions for every sequence of answers to `if-food-ahead`.

    Two state machines that differ do so within as many steps as they have states together.
    """
    ends, after = links(codes)
    action = np.empty((len(codes), 2), np.int64)  # the leaf that a node leads to, by the answer
    for node in range(len(codes) - 1, -1, -1):
        action[node] = action[node + 1] if ARITIES[codes[node]] else np.full(2, node)
        if codes[node] == IF_FOOD_AHEAD:
            action[node, 0] = action[ends[node + 1], 0]
    futures, longer = np.zeros(len(codes), np.uint64), np.zeros(len(codes), np.uint64)
    for _ in range(2 * MAX_SIZE):
        for node in range(len(codes)):
            mixed = np.uint64(0)
            for leaf in action[node]:
                mixed = (mixed + futures[after[leaf]]) * np.uint64(0x9E3779B97F4A7C15)
                mixed = (mixed ^ mixed >> np.uint64(29)) + np.uint64(codes[leaf] + 1)
                mixed *= np.uint64(0xBF58476D1CE4E5B9)
            longer[node] = mixed ^ mixed >> np.uint64(32)
        futures, longer = longer, futures
    return int(futures[0])


def grown(rng: random.Random) -> Program:
    """All nodes are equally likely."""
    while True:
        nodes: list[int] = []
        missing = 1
        while missing and len(nodes) < MAX_SIZE:
            nodes.append(rng.randrange(len(ARITIES)))
            missing += ARITIES[nodes[-1]] - 1
        if not missing:
            return tuple(nodes)


def random_subtree(rng: random.Random, program: Program) -> slice:
    start = end = rng.randrange(len(program))
    missing = 1
    while missing:
        missing, end = missing + ARITIES[program[end]] - 1, end + 1
    return slice(start, end)


def grafted(rng: random.Random, program: Program, graft: Program) -> Program:
    span = random_subtree(rng, program)
    child = program[: span.start] + graft + program[span.stop :]
    return child if len(child) <= MAX_SIZE else program


def mutated(rng: random.Random, program: Program) -> Program:
    """A subtree mutation or a point mutation."""
    if rng.random() < 0.5:
        return grafted(rng, program, grown(rng))
    place = rng.randrange(len(program))
    old = program[place]
    others = [new for new, arity in enumerate(ARITIES) if arity == ARITIES[old] and new != old]
    return (*program[:place], rng.choice(others or [old]), *program[place + 1 :])


@dataclass
class Elite:
    program: Program
    score: int
    merit: float


def child_of(rng: random.Random, elites: list[Elite]) -> Program:
    parent = max(rng.choices(elites, k=TOURNAMENT), key=lambda elite: elite.merit)
    parent.merit -= WEAR
    child = parent.program
    if rng.random() < CROSSOVER:
        mate = max(rng.choices(elites, k=TOURNAMENT), key=lambda elite: elite.score).program
        child = grafted(rng, child, mate[random_subtree(rng, mate)])
    chance = MUTATION
    while rng.random() < chance:
        child, chance = mutated(rng, child), ANOTHER_MUTATION
    return child


def first_program(rng: random.Random) -> Program:
    while len(program := grown(rng)) not in FIRST_SIZES:
        pass
    return program


class Outcome(NamedTuple):
    solution: Program | None  # one that eats every pellet
    scored: int
    bred: int  # also those that took the score of an earlier program with their behaviour


def search(seed: int) -> Outcome:
    rng, food = random.Random(seed), trail()
    scores: dict[int, int] = {}  # by behaviour
    archive: dict[int, Elite] = {}  # by score
    bred = 0
    while len(scores) < BUDGET and bred < MOST_CHILDREN:
        bred += 1
        is_early = len(scores) < FIRST_PROGRAMS
        program = first_program(rng) if is_early else child_of(rng, list(archive.values()))
        codes = np.array(program)
        if (key := behaviour(codes)) not in scores:
            scores[key] = forage(codes, food, STEPS)[0]
        if (score := scores[key]) == PELLETS:
            return Outcome(program, len(scores), bred)
        elite = archive.get(score)
        if elite is None or len(program) < len(elite.program):
            archive[score] = Elite(program, score, merit=score)
        elif len(program) <= len(elite.program) + SLACK:
            elite.program = program
    return Outcome(None, len(scores), bred)


def main(
    seeds: Annotated[int, typer.Argument(min=1, help="How many runs, from seed 1.")] = 200,
    jobs: Annotated[int | None, typer.Option(min=1, help="Cores; by default all.")] = None,
) -> None:
    """Measure the effort. It needs the extra `study`."""
    require_scipy()
    # Imported by name, so that each worker compiles the kernels once and not for every seed.
    from ant_archive import search

    runs = Parallel(n_jobs=jobs or -1)(delayed(search)(seed + 1) for seed in range(seeds))
    print(f"{sum(run.solution is not None for run in runs)} of {seeds} runs eat every pellet.")
    for counted in ("scored", "bred"):
        attempts = [Attempt(run.solution is not None, getattr(run, counted)) for run in runs]
        found = summarise_attempts(counted, attempts)
        effort, low, high = (
            "unknown" if value is None else f"{value:,.0f}"
            for value in (found.effort, found.effort_low, found.effort_high)
        )
        print(f"Effort in programs {counted}: {effort} (95% interval {low} to {high})")


if __name__ == "__main__":
    typer.run(main)
