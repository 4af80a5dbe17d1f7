"""The commands `simulate` and `explain`."""

import dataclasses
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.files import save_output
from gp_snake.base.parallel.workers import open_workers
from gp_snake.base.words import aligned, with_interval
from gp_snake.parts.passed import load_given_parts
from gp_snake.problems.snake import simulation
from gp_snake.problems.snake.explanation import Explanation, boxes_of
from gp_snake.problems.snake.game import Trace
from gp_snake.problems.snake.programs import Program, find_program, rules_for, snake_with
from gp_snake.problems.snake.rules import Rules
from gp_snake.runs.program_sources import is_run
from gp_snake.views.stretch import read_stretch

_WATCH_SPEED = 30
_WORTH_PRUNING = 30  # --prune is suggested for a program with more nodes than this


class FirstGame(NamedTuple):
    """The options for showing or saving the first game."""

    is_watched: bool
    gif: Path | None
    trace: Path | None
    speed: int | None
    moves: str | None

    @property
    def is_wanted(self) -> bool:
        return bool(self.is_watched or self.gif or self.trace)

    def check(self) -> None:
        read_stretch(self.moves)
        if (self.speed or self.moves) and not (self.is_watched or self.gif):
            print("Warning: --speed and --moves are for --watch and --gif.", file=sys.stderr)

    def save(self, game: Trace, rules: Rules) -> None:
        if self.trace:
            save_output(self.trace, json.dumps(game.as_dict(rules)) + "\n")
        if self.gif:
            from gp_snake.views.gif import animated_gif

            save_output(self.gif, animated_gif(game, rules, read_stretch(self.moves), self.speed))

    def watch(self, game: Trace, rules: Rules, keep_stdout_clean: bool) -> None:
        if self.is_watched:
            from rich.console import Console

            from gp_snake.views.terminal import watch

            console = Console(stderr=keep_stdout_clean)
            watch(game, rules, console, self.speed or _WATCH_SPEED, read_stretch(self.moves))


def _print_summary(summary: simulation.Summary, programs: Sequence[Program], heading: str) -> None:
    print(heading)
    for number, (program, result) in enumerate(zip(programs, summary.programs, strict=True), 1):
        print(f"\n{f'#{number} ' if summary.comparisons else ''}{program.label}")
        print(aligned(simulation.result_rows(result.as_dict()), "  "))
    if summary.comparisons:
        print("\nDifference in length, game by game:")
    for pair in summary.comparisons:
        difference = with_interval(pair.length_difference, pair.interval)
        print(f"  #{pair.first + 1} minus #{pair.second + 1}: {difference}")


def _as_json(summary: simulation.Summary, games: int, seed: int) -> dict[str, object]:
    if not summary.comparisons:
        return {**summary.programs[0].as_dict(), "seed": seed}
    parts = {name: list(map(dataclasses.asdict, rows)) for name, rows in summary._asdict().items()}
    return {**parts, "games": games, "seed": seed}


def simulate(
    given: list[str],
    rules_given: str | None,
    games: int,
    seed: int,
    generation: int | None,
    jobs: int | None,
    as_json: bool,
    first_game: FirstGame,
    plugins: list[Path],
) -> None:
    if len(given) > simulation.MAX_PROGRAMS:
        raise InputError(f"At most {simulation.MAX_PROGRAMS} programs can be compared at once.")
    if len(given) > 1 and first_game.is_wanted:
        print("The game that is shown or saved is the first program's.", file=sys.stderr)
    first_game.check()
    snake = snake_with(load_given_parts(plugins))
    # --generation applies only to the programs that are runs. If none is a run, it is applied to
    # all of them, so that `find_program` reports the error.
    runs = [text for text in given if is_run(text, snake)] or given
    programs = [find_program(text, snake, generation if text in runs else None) for text in given]
    rules = rules_for(programs, rules_given)
    with open_workers(jobs) as workers:
        summary = simulation.simulate(
            [p.tree for p in programs], rules, games, seed, workers, snake.dialect
        )
    try:
        if first_game.is_wanted:
            game = simulation.first_game(programs[0].tree, rules, seed, snake.dialect)
            first_game.save(game, rules)
            first_game.watch(game, rules, as_json)
    finally:  # the result is printed even if the game cannot be shown or saved
        if as_json:
            print(json.dumps(_as_json(summary, games, seed)))
        else:
            _print_summary(
                summary, programs, f"Games: {games:,}, rules: {rules.title}, seed: {seed}"
            )


def explain(
    given: str,
    rules_given: str | None,
    generation: int | None,
    prune: bool,
    as_json: bool,
    out: Path | None,
    plugins: list[Path],
) -> None:
    snake = snake_with(load_given_parts(plugins))
    program = find_program(given, snake, generation)
    rules = rules_for([program], rules_given)
    explanation = Explanation.of(program.tree, rules, snake.dialect, prune)
    if not explanation.fully_simplified:
        print("This program is large, and was simplified only in part.", file=sys.stderr)
    try:
        if out:
            from gp_snake.views.charts.figures import save_figure
            from gp_snake.views.charts.tree import tree_figure

            save_figure(tree_figure(boxes_of(explanation)), out)
    finally:  # the result is printed even if the picture cannot be saved
        print(json.dumps(explanation.as_dict()) if as_json else explanation, flush=True)
    if not prune and not as_json and explanation.nodes > _WORTH_PRUNING:
        print("\nFor a shorter, approximate program, add --prune.", file=sys.stderr)
