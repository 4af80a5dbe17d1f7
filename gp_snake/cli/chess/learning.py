"""The commands `chess train` and `chess accuracy`."""

import json
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from gp_snake.base.errors import InputError
from gp_snake.base.files import write_atomically
from gp_snake.base.parallel.workers import job_count
from gp_snake.base.paths import option_value, shell_word
from gp_snake.base.words import aligned
from gp_snake.cli.ending import ending
from gp_snake.cli.progress import progress_bar
from gp_snake.problems.boards.chess import accuracy, dataset, training
from gp_snake.problems.boards.chess import model as models
from gp_snake.problems.boards.chess.positions import Positions
from gp_snake.store.folder import new_folder
from gp_snake.store.tables import csv_lines
from gp_snake.views.charts.figures import save_figure
from gp_snake.views.charts.training_plot import training_figure


def _print_to_stderr(message: str) -> None:
    print(message, file=sys.stderr)


def _accuracy_text(found: Mapping[str, Any]) -> str:
    rows = [
        ["the move played", f"{found['top1']:.1%}"],
        ["among the three best", f"{found['top3']:.1%}"],
        ["the from-square", f"{found['from_square']:.1%}"],
        ["a random legal move would match", f"{found['random']:.1%}"],
    ]
    return aligned(rows, "  ")


def _save_curves(folder: Path, points: list[training.Point]) -> None:
    rows = csv_lines([list(points[0]), *(point.values() for point in points)])
    write_atomically(folder / training.CURVES, rows)
    save_figure(training_figure(points), folder / training.PLOT)


def _train_with_progress(folder: Path, recipe: training.Recipe, jobs: int | None) -> dict[str, Any]:
    kilobytes = sum(path.stat().st_size for path in recipe.paths) // 1000
    with progress_bar("Reading, kB", kilobytes) as advance:
        census = training.prepare(folder, recipe, jobs, lambda n: advance(n // 1000, None))
    _print_to_stderr(f"{census.games.total():,} games, {census.positions.total():,} positions.")
    _print_to_stderr(census.skipped_message())
    work = training.Training(folder, recipe, census)
    _print_to_stderr(f"Training on the {work.device.type} in {folder}, from step {work.step:,}.")
    with progress_bar("Step", work.steps) as advance:
        for point in work.run():
            line = None
            if point:
                _save_curves(folder, work.points)
                line = f"{point['positions']:,} positions: loss {point['loss']:.3f}"
                if top1 := point.get("validation_top1"):
                    line += f", {top1:.1%} of validation moves matched"
            advance(work.step, line)
    _save_curves(folder, work.points)
    return work.finish()


def train(recipe: training.Recipe, out: Path | None, jobs: int | None) -> None:
    torch.set_num_threads(job_count(jobs))
    torch.set_flush_denormal(True)  # a dead unit's denormal numbers slow the processor down
    recipe.as_dict()  # refuses a missing file before a folder is made
    folder = out or new_folder(f"chess-{recipe.network}")
    with training.claim_folder(folder, recipe):
        if (folder / models.DESCRIPTION).exists():
            description = models.load_model(folder).description
            _print_to_stderr(f"{folder} has already finished.")
        else:
            again = shlex.join([*sys.argv[1:], *([] if out else ["--out", str(folder)])])
            ending.advice = f"To continue: gp-snake {again}"
            try:
                description = _train_with_progress(folder, recipe, jobs)
            except InputError:
                ending.advice = None
                training.release_if_unstarted(folder)
                raise
            ending.advice = None
    if test := description["test"]:
        print(f"On {test['positions']:,} positions of held-out games:\n{_accuracy_text(test)}")
    player = shell_word(f"network:model={option_value(str(folder))}")
    _print_to_stderr(f"\nNext: gp-snake board play chess {player}")


def measure(
    paths: Sequence[Path],
    folder: Path | None,
    keep: dataset.Filter,
    held_out: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    torch.set_num_threads(job_count(jobs))
    network, description = models.load_model(folder)
    for path in paths:
        if dataset.identity(path) in description.get("files", []) and not held_out:
            _print_to_stderr(
                f"Hint: the model was trained on {path}. For a fair figure, add --held-out."
            )
    with tempfile.TemporaryFile() as stream:
        outputs = dict.fromkeys([dataset.TEST] if held_out else dataset.PARTS, stream)
        with progress_bar("Reading, kB", sum(p.stat().st_size for p in paths) // 1000) as advance:
            census = dataset.convert(paths, keep, outputs, jobs, lambda n: advance(n // 1000, None))
        file = dataset.PositionFile(stream)

        def batches() -> Iterator[Positions]:
            with progress_bar("Positions", file.count) as advance:
                for number, positions in enumerate(file.in_order(accuracy.BATCH_SIZE)):
                    advance(number * accuracy.BATCH_SIZE, None)
                    yield positions

        found = accuracy.measure(network, batches())._asdict()
    games = census.games.total()
    if as_json:
        print(json.dumps({"games": games, **found, "skipped": census.skipped}))
    else:
        print(f"On {found['positions']:,} positions of {games:,} games:\n{_accuracy_text(found)}")
        _print_to_stderr(census.skipped_message())
