"""Benchmarks of whole runs of Snake."""

import subprocess
import sys
import time
from itertools import islice
from statistics import median
from typing import Any
from unittest import mock

import gp_snake
from benchmarks.timing import (
    EXPERIMENTS,
    PROGRAM,
    Loop,
    command,
    loop,
    yardsticks,
)
from gp_snake.base.parallel.workers import Threads
from gp_snake.problems.snake.engine import playing


def runs() -> None:
    """`gp-snake run published --jobs 2`, seeds 1 to 9, start-up and plot included."""
    ours, theirs, lengths = 0.0, 0.0, []
    for seed in range(1, 10):
        ours += command("run", "published", "--jobs", 2, "--seed", seed, "--out", seed).seconds
        run = gp_snake.load_run(str(seed))
        theirs += 60 * 100 * run.generations["mean_time"].sum() * yardsticks()[0] / 1e9
        assert run.summary
        lengths.append(run.summary["champion"]["mean_length"])
    print(f"  {ours:.1f} s against the yardstick's {theirs:.0f} s: {theirs / ours:.1f} times")
    print(f"  lengths: median {median(lengths):.1f}, {min(lengths):.1f} to {max(lengths):.1f}")


def growth() -> None:
    """Ten times the size: the time for ten times the play (seeds 1 to 3), and peak memory."""
    sizes: dict[str, list[dict[str, Any]]] = {
        "population": [{"population": n, "generations": 50} for n in (1000, 10_000)],
        "generations": [{"generations": n} for n in (300, 3000)],
        "games": [{"fitness": {"games": n}} for n in (100, 1000)],
    }
    for name, pair in sizes.items():
        costs, memory = [], []
        for settings in pair:
            loops = [loop(seed=seed, jobs=2, **settings) for seed in (1, 2, 3)]
            costs.append(sum(each.seconds for each in loops) / sum(each.moves for each in loops))
            options = [f"--set={key}={value}" for key, value in settings.items()]
            memory.append(command("run", "published", "--seed", 1, *options).megabytes // 1)
        print(f"  {name}: {10 * costs[1] / costs[0]:.1f} times; peak MB {memory}")
    for games in (100_000, 1_000_000):
        used = command("simulate", PROGRAM, "--rules", "original", "--games", games)
        busy = used.cpu_seconds / used.seconds
        print(f"  simulate {games:,}: {busy:.1f} cores, {used.megabytes:.0f} MB")


class _SharedTime:
    """Stands in for `Threads.map`, and adds up the time of the calls that workers could share."""

    def __init__(self) -> None:
        self.seconds, self._map = 0.0, Threads.map

    def __call__(self, workers: Threads, function: Any, tasks: Any) -> Any:
        def call(task: Any, abandoned: Any) -> Any:
            start = time.perf_counter()
            result = function(task, abandoned)
            self.seconds += time.perf_counter() - start
            return result

        return self._map(workers, call if workers.count == 1 else function, tasks)


def tuned() -> None:
    """`tuned` with seed 4, on one core and on two. They take turns, so noise hits both alike."""
    sys.setswitchinterval(1e-4)  # as the `gp-snake` command does
    shared, seconds, gains = _SharedTime(), {1: [0.0], 2: [0.0]}, []
    with mock.patch.object(Threads, "map", lambda *given: shared(*given)):
        started = {n: gp_snake.evolve("tuned", seed=4, jobs=n, out=f"tuned-{n}") for n in seconds}
        while not started[1].summary:
            for jobs, run in started.items():
                began = time.perf_counter()
                list(islice(run, 20))
                seconds[jobs].append(time.perf_counter() - began)
            if len(seconds[1]) % 4 == 0:
                gains.append(yardsticks()[0] * sum(1 / ns for ns in yardsticks(2)))
    one, two = sum(seconds[1]), sum(seconds[2])
    # The first turn also loads the kernels, and the last chooses the champion and draws the plot.
    gain = sum(seconds[1][2:-1]) / sum(seconds[2][2:-1])
    print(f"  one core: {one:.1f} s, {shared.seconds / one:.1%} of it in calls for the workers")
    print(f"  two cores: {two:.1f} s; generations {gain:.2f} times, yardsticks {median(gains):.2f}")


def plugin() -> None:
    """100 generations of `tuned` on two cores, with the crossover built in and as a plug-in."""
    run = ["run", "tuned", "--seed", 4, "--set", "generations=100", "--jobs", 2]
    own = ["--plugin", EXPERIMENTS / "plain_crossover.py", "--set", "crossover=in-python"]
    built_in, in_python = command(*run).seconds, command(*run, *own).seconds
    print(f"  {in_python:.1f} s against {built_in:.1f} s: {in_python / built_in:.1f} times as long")


def deap() -> None:
    """`standard` against plain DEAP on one core: 66,000 games each, for seeds 1 to 3."""
    ours, theirs = [], []
    for seed in (1, 2, 3):
        ours.append(loop(rules="standard", generations=10, seed=seed, jobs=1))
        line = [sys.executable, str(EXPERIMENTS / "plain_deap.py"), str(seed), "10"]
        theirs.append(Loop(*map(float, subprocess.check_output(line).split())))
    (our_time, our_moves), (their_time, their_moves) = (
        map(sum, zip(*e, strict=True)) for e in (ours, theirs)
    )
    ratio = their_time / our_time
    print(f"  {our_time:.2f} s against {their_time:.0f} s: {ratio:.0f} times")
    print(f"  for each move: {ratio * our_moves / their_moves:.0f} times")


def large() -> None:
    """Peak memory of `tuned` with a population of 100,000."""
    for generations in (10, 50, 100):
        settings = ["--set", "population=100000", "--set", f"generations={generations}"]
        used = command("run", "tuned", "--seed", 1, *settings)
        print(f"  {generations} generations: {used.megabytes:.0f} MB, {used.seconds:.0f} s")


ELITES = {"name": "map-elites", "grid": {"pace": [0, 200, 20], "turns": [0, 1, 20]}}


def archives() -> None:
    """`map-elites` against `strides` with its settings, on one core, outside playing."""
    fine = {"name": "map-elites", "grid": {"pace": [0, 200, 200], "turns": [0, 1, 200]}}
    algorithms = {"strides": "generational", "400 cells": ELITES, "40,000 cells": fine}
    runs = {
        n: gp_snake.evolve("strides", seed=1, jobs=1, algorithm=a) for n, a in algorithms.items()
    }
    outside, play, in_play = dict.fromkeys(runs, 0.0), playing.play, [0.0]

    def timed_play(*arguments: Any) -> Any:
        began = time.perf_counter()
        results = play(*arguments)
        in_play[0] += time.perf_counter() - began
        return results

    with mock.patch.object(playing, "play", timed_play):
        for turn in range(11):  # they take turns, so that noise hits all alike
            for name, run in runs.items():
                began, in_play[0] = time.perf_counter(), 0.0
                list(islice(run, 20))
                if turn:  # the first turn is not counted, since it loads the kernels
                    outside[name] += time.perf_counter() - began - in_play[0]
    for name, seconds in outside.items():
        runs[name].close()
        each, ratio = seconds / (200 * 3000) * 1e6, seconds / outside["strides"]
        print(f"  {name}: {each:.1f} us a program, {ratio:.2f} times")
    for generations in (100, 1000):
        settings = [f"--set=algorithm={ELITES}", f"--set=generations={generations}"]
        used = command("run", "strides", "--seed", 1, *settings)
        print(f"  {generations} generations: {used.megabytes:.0f} MB, {used.seconds:.0f} s")
