"""What `run` and `resume` print."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

import typer

from gp_snake.base.paths import shell_argument, shell_line, shell_word
from gp_snake.base.words import aligned
from gp_snake.cli.ending import INTERRUPTED, ending
from gp_snake.cli.hints import watch_command
from gp_snake.cli.progress import progress_bar
from gp_snake.config.layers import shipped_configs
from gp_snake.config.problems import PROBLEMS
from gp_snake.config.schema import Config
from gp_snake.config.spec import Spec
from gp_snake.gp.scores import score_in_words
from gp_snake.runs.experiment import load_experiment
from gp_snake.runs.history import Generation
from gp_snake.runs.loop import StopRequested
from gp_snake.runs.run import OpenRun
from gp_snake.store.folder import ARCHIVE, REQUEST, RESULTS
from gp_snake.store.run import Run, read_summary
from gp_snake.views import save_run_picture

_NON_SEARCH_KEYS = ("seed", "generations", "stop", "champion", "lineage", "measures", "tests")
_PUBLISHED_LEGEND = (
    "Each line is a generation's best program. 'Max score gene is N' gives its place in its "
    "population, not a score; then come its mean length (len) and time, and the program."
)


def published_line(row: Generation, index: int | None) -> str:
    """Return a generation of Snake in the 2014 program's format, "1th" included: scripts read it.

    `index` is the best program's place in the generation that proposed it, if that is known.
    """
    return (
        f"{row.generation}th Gen Max score gene is {'-' if index is None else index} "
        f"len : {row.best_length:.2f} time : {row.best_time:.2f} gene : {row.best_program}"
    )


def plain_line(row: Generation, config: Config) -> str:
    score = score_in_words(row.measures[f"best_{config.measure}"], config.goal)
    return f"Generation {row.generation}: best {config.measure} {score}, by {row.best_program}"


def _better_search_hint(spec: Spec) -> str | None:
    """Return a hint at better shipped configs if the run used the 2014 search, or else None."""
    if (name := spec.config.name) not in ("standard", "published"):
        return None
    if set(spec.differences(load_experiment(shipped_configs()[name]).spec)) - {*_NON_SEARCH_KEYS}:
        return None
    return (
        "This was the search of 2014, which seldom passes length 45. `tuned` passes 100, and "
        "`strides` 200 in under a minute: gp-snake run strides --quiet"
    )


def _plugin_options(folder: Path, copies: Iterable[str]) -> str:
    return "".join(f" --plugin {shell_word(folder / copy)}" for copy in copies)


def _command(name: str, folder: Path, copies: Iterable[str]) -> str:
    return f"gp-snake {name} {shell_argument(folder)}{_plugin_options(folder, copies)}"


def run_and_print(opened: AbstractContextManager[OpenRun], quiet: bool) -> None:
    with opened as run:
        folder, spec, wording = run.folder, run.bound.spec, run.bound.wording
        needed = dict.fromkeys(p.original or p.file for p in spec.used_parts if p.file)
        is_snake = spec.problem_kind is PROBLEMS["snake"]
        again = _command("resume", folder, needed)
        ending.advice = f"To continue: {again}"
        print(f"Seed {spec.config.seed}; the run is in {folder}", file=sys.stderr)
        if is_snake and not quiet:
            print(_PUBLISHED_LEGEND, file=sys.stderr)
        index, latest = None, None
        with progress_bar(*run.progress) as advance:
            try:
                for row in run.generations:
                    ending.advice = f"For the best so far: {again} --finish\nTo continue: {again}"
                    if row.best_index is not None or row.best_program != latest:
                        index = row.best_index
                    if index is None and latest is None:  # the best may be older than a resumed run
                        _, index = Run(folder).birth_of_best(row.generation) or (None, None)
                    latest = row.best_program
                    line = published_line(row, index) if is_snake else plain_line(row, spec.config)
                    advance(run.steps_done(row), None if quiet else line)
            except StopRequested as request:
                raise typer.Exit(ending.explain(INTERRUPTED, str(request))) from None
        summary = read_summary(folder)
    ending.advice = None
    assert summary
    save_run_picture(folder)
    champion = summary["champion"]
    if (reason := summary["stopped_by"]) != "generations":
        cause = "Finished early" if reason == REQUEST else f"Stopped by stop.{reason}"
        print(f"\n{cause} after generation {summary['generations']}.")
    print(f"\nChampion, from generation {champion['generation']}: {champion['program']}")
    print(f"On {wording.heading(champion)}:")
    print(aligned(wording.result_rows(champion), "  "), flush=True)
    if tests := wording.test_rows(summary):
        print(f"\nUnder other rules:\n{aligned(tests, '  ')}", flush=True)
    if "archive" in summary:
        print(f"\nThe archive is in {folder / ARCHIVE}:")
        print(aligned(wording.archive_rows(summary), "  "), flush=True)
    sensors = dict.fromkeys(p.file for p in spec.used_parts if p.kind == "sensor" and p.file)
    commands = [_command("report", folder, sensors)]
    if watch := watch_command(wording.name, str(folder)):
        commands.insert(0, f"{watch}{_plugin_options(folder, sensors)}")
    place = [] if RESULTS.absolute() in folder.absolute().parents else ["--runs", folder]
    commands.append(shell_line("gp-snake", "serve", *place) + _plugin_options(folder, sensors))
    print("\nNext: " + "\n  or: ".join(commands), file=sys.stderr)
    if advice := _better_search_hint(spec):
        print(f"\n{advice}", file=sys.stderr)
