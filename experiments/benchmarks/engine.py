"""Benchmarks of the engine: what one move costs."""

import functools
from collections.abc import Callable
from pathlib import Path
from statistics import median
from unittest import mock

import gp_snake
from benchmarks.timing import (
    EXPERIMENTS,
    PROGRAM,
    ROUNDS,
    RULES,
    timed,
    yardsticks,
)
from gp_snake.parts.passed import load_given_parts
from gp_snake.problems.snake.analysis import machine_of
from gp_snake.problems.snake.config import parse_rules
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.engine.flow import encode_all
from gp_snake.problems.snake.engine.machine import compile_programs, in_a_row
from gp_snake.problems.snake.engine.sensor_table import sensors_for
from gp_snake.problems.snake.maps import shipped_maps
from gp_snake.problems.snake.programs import find_program, snake_with
from gp_snake.problems.snake.reference import Player, sense
from gp_snake.problems.snake.rules import ENDINGS, PRESETS
from gp_snake.store.tables import Table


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


def memory() -> None:
    """A move of a program with memory, against a move of one without."""
    rules = parse_rules({"width": 24, "height": 24, "starvation": 1152}, "The benchmark")
    script = "(if-a (clear-a (if-1 l (if-6 f (if-7 l r)))) (set-a (if-1 r (if-6 f (if-8 r l)))))"
    same_moves = "(proc (if-1 r (if-6 f (if-8 r l))) (if-1 l (if-6 f (if-7 l r))))"
    # Only the second pair plays the same games. best-memory eats more often for each move.
    for title, pair, games in [
        ("best-memory against best-general", ("best-memory", "best-general"), 64),
        ("a bit that alternates, against a proc", (script, same_moves), 20_000),
    ]:
        machines = (machine_of(find_program(program).tree, rules) for program in pair)
        batches = [playing.Batch(in_a_row([each]), rules, 1, range(games)) for each in machines]
        rounds = [[timed(functools.partial(moves_in, b)) for b in batches] for _ in range(ROUNDS)]
        print(f"  {title}: {median(one / other for one, other in rounds):.2f}")


def sensors() -> None:
    """A user's copy of a built-in sensor against the original, on one core."""
    snake = snake_with(load_given_parts(EXPERIMENTS / "sensor_copies.py"))
    greedy, rules = find_program("greedy").tree, PRESETS["standard"]
    # The two branches play differently, so the sensor is asked at least every second move.
    other = f"(proc {greedy} (if-0 {greedy} (if-2 {greedy} (if-1 r {greedy}))))"
    for name in sorted(snake.spec.names_of("sensor")):
        players = []
        for sensor in (name.removeprefix("my-"), name):
            tree = snake.dialect.parse(f"(if-{sensor} {greedy} {other})")
            machine, own = (
                machine_of(tree, rules, snake.dialect),
                sensors_for([sensor], snake.dialect),
            )
            batch = playing.Batch(in_a_row([machine]), rules, 1, range(1000), own)
            players.append(functools.partial(moves_in, batch))
        rounds = [list(map(timed, players)) for _ in range(ROUNDS)]
        ratio, nanoseconds = median(b / a for a, b in rounds), median(a for a, _ in rounds)
        print(f"  {name}: {ratio:.2f} times the built-in's {nanoseconds:.0f} ns a move")


def maps() -> None:
    """A move on each shipped map against a move on the empty board, on one core."""
    # The circler never crashes and eats little, so its games are alike on every board.
    programs = {"a circler": "(if-0 (if-1 r f) l)", "greedy": str(find_program("greedy").tree)}
    for title, program in programs.items():
        tree, players = gp_snake.parse(program), {}
        for name in ["none", *shipped_maps()]:
            rules = parse_rules({"map": name}, name)
            batch = playing.Batch(in_a_row([machine_of(tree, rules)]), rules, 1, range(20_000))
            players[name] = functools.partial(moves_in, batch)
        rounds = [{name: timed(play) for name, play in players.items()} for _ in range(ROUNDS)]
        ratios = {name: median(each[name] / each["none"] for each in rounds) for name in players}
        print(f"  {title}:", ", ".join(f"{name} {ratios[name]:.2f}" for name in shipped_maps()))


def gym() -> None:
    """A Gymnasium step with the sensors of `streets`, along the path to the food."""
    from gp_snake.gym import SnakeEnv

    environment = SnakeEnv(functions="streets")
    paths = [environment.sensors.index(f"path-{way}") for way in ("left", "ahead", "right")]

    def steps(most: int) -> float:
        seen, info = environment.reset(seed=1)
        while "ending" not in info and info["time"] < most:
            seen, *_, info = environment.step(seen[paths].argmax())
        return float(info["time"])

    steps(1)
    compiled = median(timed(lambda: steps(200)) for _ in range(ROUNDS))
    with mock.patch.object(environment, "_sense", sense):
        plain = timed(lambda: steps(200))
    print(f"  {compiled / 1e6:.3f} ms, {plain / compiled:.0f} times as fast as with the reference")
