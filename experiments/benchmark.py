"""How fast is gp-snake? Every figure is a ratio to a baseline timed in the same run.

    python experiments/benchmark.py [moves] [runs] [growth] [overheads] [sensors]
        [tuned] [plugin] [deap] [large] [archives]

Needs a C compiler, Linux and a quiet machine. docs/performance.md has the method and the results.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from unittest import mock

import gp_snake
from gp_snake.parallel.workers import Threads
from gp_snake.plugins.passed import given_parts
from gp_snake.runs.tables import Table
from gp_snake.snake.analysis import machine_of
from gp_snake.snake.engine import playing
from gp_snake.snake.engine.flow import encode_all
from gp_snake.snake.engine.machine import compile_programs, in_a_row
from gp_snake.snake.engine.user_sensors import sensors_for
from gp_snake.snake.programs import find_program, snake_with
from gp_snake.snake.published import published_programs
from gp_snake.snake.reference import Player
from gp_snake.snake.rules import ENDINGS, PRESETS

PROGRAM = published_programs()[-1]["program"]
RULES = PRESETS["original"]
ROUNDS = 21
HERE = Path(__file__).resolve().parent


def yardsticks(count: int = 1) -> list[float]:
    """Nanoseconds per move, by the wall clock, of so many yardsticks side by side."""
    games, began = 10_000, time.perf_counter()
    command = ["./yardstick", "original", str(games), PROGRAM]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(count)]
    moves = [json.loads(process.communicate()[0])["mean_time"] * games for process in processes]
    return [(time.perf_counter() - began) * 1e9 / each for each in moves]


def timed(work: Callable[[], float]) -> float:
    """Nanoseconds for each of the units that `work` says it has done."""
    began = time.perf_counter()
    units = work()
    return (time.perf_counter() - began) * 1e9 / units


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def command(*arguments: object) -> Usage:
    """One `gp-snake` process, from start to exit. A small parent keeps our memory out of its."""
    measure = (
        "import resource as r, subprocess as s, sys, time; t = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, capture_output=True); u = r.getrusage(r.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - t, u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
    )
    line = [sys.executable, "-c", measure, sys.executable, "-m", "gp_snake", *map(str, arguments)]
    return Usage(*map(float, subprocess.check_output(line).split()))


class Loop(NamedTuple):
    seconds: float
    moves: float  # as if every individual had played


def _loop(settings: dict[str, Any]) -> Loop:
    gp_snake.simulate("f", rules="original")  # load the kernels first
    games, moves = settings.get("fitness", {}).get("games", 100), 0.0
    began = time.perf_counter()
    with gp_snake.evolve("published", **settings) as run:
        for row in run:
            moves += row.mean_time * settings.get("population", 60) * games
            if row.generation == settings.get("generations", 300):
                break
        return Loop(time.perf_counter() - began, moves)


def loop(**settings: Any) -> Loop:
    """The generations of `published` in a new process, without start-up, champion or plot."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_loop, settings).result()


def moves() -> None:
    """One core, the published generation-300 program."""
    tree = gp_snake.parse(PROGRAM)
    batch = playing.Batch(in_a_row([machine_of(tree, RULES)]), RULES, 1, range(10_000))
    players: dict[str, Callable[[], float]] = {
        "engine": lambda: playing.play(batch)["time"].sum(),
        "engine, one lane": lambda: playing.play(batch, lanes=1)["time"].sum(),
        "reference": lambda: sum(len(Player(tree).play(RULES, 1, n).moves) for n in range(10)),
    }
    rounds = [(yardsticks()[0], *map(timed, players.values())) for _ in range(ROUNDS)]
    for column, name in enumerate(["yardstick", *players]):
        ratios = [each[0] / each[column] for each in rounds]
        print(
            f"  {name}: {median(each[column] for each in rounds):.2f} ns a move, "
            f"{median(ratios):.3g} times the yardstick ({min(ratios):.3g} to {max(ratios):.3g})"
        )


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


def overheads() -> None:
    """The last generation of `published` (population 1,000, seed 1), on 16 games."""
    list(gp_snake.evolve("published", seed=1, population=1000, generations=100, out="last"))
    texts = set(Table(Path("last/population.csv")).texts("program"))
    codes = encode_all([gp_snake.parse(text) for text in texts])
    batch = playing.Batch(compile_programs(codes, RULES).without_repeats()[0], RULES, 1, range(16))
    compiling = median(timed(lambda: len(compile_programs(codes, RULES))) for _ in range(ROUNDS))
    playing_one = median(timed(lambda: len(playing.play(batch))) for _ in range(ROUNDS))
    print(f"  {len(codes)} programs, {len(batch.machines)} behaviours")
    print(f"  compiling one: {compiling / 1e3:.1f} us; playing one: {playing_one / 1e3:.1f} us")
    results = playing.play(batch)
    idle = (results["ending"] == ENDINGS.index("starved")).sum() * RULES.starvation
    print(f"  starvation loops are at most {idle / results['time'].sum():.1%} of moves")


def moves_in(batch: playing.Batch) -> float:
    return float(playing.play(batch)["time"].sum())


def sensors() -> None:
    """A user's copy of a built-in sensor against the original, on one core."""
    snake = snake_with(given_parts(HERE / "sensor_copies.py"))
    greedy, rules = find_program("greedy").tree, PRESETS["standard"]
    # The two branches play differently, so the sensor is asked at least every second move.
    other = f"(proc {greedy} (if-0 {greedy} (if-2 {greedy} (if-1 r {greedy}))))"
    for name in (part.name for part in snake.dialect.own):
        players = []
        for sensor in (name.removeprefix("my-"), name):
            tree = snake.parse(f"(if-{sensor} {greedy} {other})")
            machine, own = (
                machine_of(tree, rules, snake.dialect),
                sensors_for([sensor], snake.dialect),
            )
            batch = playing.Batch(in_a_row([machine]), rules, 1, range(1000), own)
            players.append(functools.partial(moves_in, batch))
        rounds = [list(map(timed, players)) for _ in range(ROUNDS)]
        ratio, nanoseconds = median(b / a for a, b in rounds), median(a for a, _ in rounds)
        print(f"  {name}: {ratio:.2f} times the built-in's {nanoseconds:.0f} ns a move")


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
    sys.setswitchinterval(1e-4)  # as the command does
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
    own = ["--plugin", HERE / "plain_crossover.py", "--set", "crossover=in-python"]
    built_in, in_python = command(*run).seconds, command(*run, *own).seconds
    print(f"  {in_python:.1f} s against {built_in:.1f} s: {in_python / built_in:.1f} times as long")


def deap() -> None:
    """`standard` against plain DEAP on one core: 66,000 games each, for seeds 1 to 3."""
    ours, theirs = [], []
    for seed in (1, 2, 3):
        ours.append(loop(rules="standard", generations=10, seed=seed, jobs=1))
        line = [sys.executable, str(HERE / "plain_deap.py"), str(seed), "10"]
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
                if turn:  # the first loads the kernels
                    outside[name] += time.perf_counter() - began - in_play[0]
    for name, seconds in outside.items():
        runs[name].close()
        each, ratio = seconds / (200 * 3000) * 1e6, seconds / outside["strides"]
        print(f"  {name}: {each:.1f} us a program, {ratio:.2f} times")
    for generations in (100, 1000):
        settings = [f"--set=algorithm={ELITES}", f"--set=generations={generations}"]
        used = command("run", "strides", "--seed", 1, *settings)
        print(f"  {generations} generations: {used.megabytes:.0f} MB, {used.seconds:.0f} s")


def main() -> None:
    parts = {
        part.__name__: part
        for part in (moves, runs, growth, overheads, sensors, tuned, plugin, deap, large, archives)
    }
    chosen = [parts[name] for name in sys.argv[1:] or parts]
    source = HERE / "yardstick.c"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        subprocess.run(["cc", "-O3", "-march=native", source, "-o", "yardstick", "-lm"], check=True)
        for config in ("published", "tuned"):  # compile the kernels, if need be
            command("run", config, "--set", "generations=7", "--set", "population=3000")
        gp_snake.simulate(PROGRAM, rules="original")
        for part in chosen:
            print(part.__doc__, flush=True)
            part()


if __name__ == "__main__":
    main()
