"""Benchmarks of games that an algorithm chooses, and of a problem with rows."""

import time
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
from numpy.random import Generator

import gp_snake
from benchmarks.timing import EXPERIMENTS, ROUNDS, command
from gp_snake import Scores, Tools, Tree


def _cost_of_play(programs: list[Tree]) -> float:
    ratios = []

    class Twice:
        """Has the programs scored as proposals, and then plays them on the same games."""

        def ask(self, rng: Generator, count: int, tools: Tools) -> list[Tree]:
            self.asked_at = time.perf_counter()
            return programs

        def tell(self, trees: list[Tree], scores: Scores, tools: Tools) -> None:
            told_at = time.perf_counter()
            tools.play(trees, range(16))
            ratios.append((time.perf_counter() - told_at) / (told_at - self.asked_at))

    settings = {"algorithm": Twice, "population": 100, "fitness": {"games": 16}, "seed": 1}
    list(gp_snake.evolve(settings, generations=ROUNDS, jobs=1))
    return median(ratios[-ROUNDS:])


def play() -> None:
    """100 programs on 16 games: the time through `tools.play`, as a share of the ordinary time."""
    for generations in (0, 60):
        folder = Path(f"bred-{generations}")
        list(gp_snake.evolve("tuned", seed=1, population=400, generations=generations, out=folder))
        texts = list(dict.fromkeys(gp_snake.load_run(folder).programs_in("population.csv")))
        programs = [gp_snake.parse(texts[place % len(texts)]) for place in range(100)]
        print(f"  programs of generation {generations}: {_cost_of_play(programs):.2f}")


def rows() -> None:
    """The shipped regression on one core, with ten times the rows: its time and peak memory."""
    usages = []
    for count in (1_000, 10_000, 100_000):
        inputs = np.random.default_rng(0).uniform(1, 2, (count, 2))
        table = np.column_stack([inputs, np.sqrt(inputs[:, 0] / inputs[:, 1])])
        np.savetxt(
            data := Path(f"{count}.csv").resolve(), table, "%.6f", ",", header="a,b,y", comments=""
        )
        settings = [f"files={data}", f"rules.data={data.name}", "generations=10", "population=200"]
        changes = [word for setting in settings for word in ("--set", setting)]
        usages.append(
            command("run", EXPERIMENTS / "regression.yaml", "--seed", 1, "--jobs", 1, *changes)
        )
        print(f"  {count:,} rows: {usages[-1].cpu_seconds:.1f} s, {usages[-1].megabytes:.0f} MB")
    for fewer, more in pairwise(usages):
        print(
            f"  ten times the rows: {more.cpu_seconds / fewer.cpu_seconds:.1f} times the time, "
            f"{more.megabytes / fewer.megabytes:.1f} times the memory"
        )
