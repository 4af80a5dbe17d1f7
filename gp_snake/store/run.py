"""Reading a run folder, finished or not, without writing to it or running a user's code."""

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.base.paths import StablePath
from gp_snake.config.layers import Draft
from gp_snake.gp.language import Tree, with_origin
from gp_snake.gp.problem import TRAINING, Problem
from gp_snake.gp.sexpr import ProgramText, program_file
from gp_snake.parts.collection import Plugins
from gp_snake.parts.record import parts_from_json
from gp_snake.runs.experiment import Experiment, checked_experiment
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.migrate import migrated_summary
from gp_snake.store.tables import Table


def read_summary(folder: Path, measures: Iterable[str] = ()) -> dict[str, Any] | None:
    """Return the run's summary, or None if the run has not finished.

    Raises:
        InputError: The folder has a newer format or is damaged, as when the champion lacks one of
            `measures`.
    """
    if (folder / layout.SUMMARY).exists():
        summary = layout.read_json(folder / layout.SUMMARY)
        champion = summary.get("champion")
        kinds: dict[str, Any] = {"program": str} | {
            f"mean_{m}": float | int | None for m in measures
        }
        if not isinstance(champion, dict) or not all(
            key in champion and isinstance(champion[key], kind) for key, kind in kinds.items()
        ):
            raise layout.damaged(folder / layout.SUMMARY, "has no champion")
        try:
            return migrated_summary(summary, folder)
        except (AttributeError, KeyError, TypeError):
            raise layout.damaged(folder / layout.SUMMARY, "is not as the run wrote it") from None
    if (folder / layout.CHECKPOINT).exists():
        layout.read_json(folder / layout.CHECKPOINT)
    return None


def _recorded_plugins(folder: Path, are_named: bool) -> Plugins:
    path = folder / layout.PLUGINS
    if not path.exists():
        if are_named:
            raise layout.damaged(path, "is missing")
        return Plugins(folder=folder)
    description = layout.read_json(path).get("parts")
    try:
        return parts_from_json(description, folder)
    except ValueError:
        raise layout.damaged(path, "does not describe plug-ins") from None


def replaced_code(folder: Path) -> list[Any]:
    """Return the descriptions of the parts that were changed when the run was resumed."""
    path = folder / layout.PLUGINS
    return list(layout.read_json(path).get("earlier", [])) if path.exists() else []


def saved_experiment(folder: Path) -> Experiment:
    """Return a run's experiment, after checking the folder. Its plug-ins have no code loaded."""
    path = folder / layout.CONFIG
    if not os.path.isdir(folder):
        raise InputError(f"There is no run folder {folder}.")
    if (folder / layout.STUDY).exists():
        raise InputError(f"{folder} is a study. Give one of the run folders inside it.")
    if not path.exists():
        if (folder / layout.CHECKPOINT).exists():
            raise layout.damaged(path, "is missing")
        raise InputError(f"{folder} is not a run folder: it has no {layout.CONFIG}.")
    read_summary(folder)
    with layout.blaming(path):
        draft = Draft.of(path)
    plugins = _recorded_plugins(folder, are_named=bool(draft.last_value("plugins")))
    with layout.blaming(path):
        experiment = checked_experiment(draft, plugins)
    if experiment.config.seed is None:
        raise layout.damaged(path, "has no seed")
    return experiment


class StoredRun:
    """A run folder, as it was when each attribute was first read.

    Attributes:
        experiment: The run's settings. Its plug-ins have no code loaded.
        summary: The content of `summary.json`; None until the run has finished.

    Raises:
        InputError: The folder is not a run folder, is damaged, or has a newer format.
    """

    def __init__(self, folder: Path) -> None:
        self._place = StablePath(folder)
        self.experiment = saved_experiment(folder)
        self.summary = read_summary(folder, self.experiment.problem.measures)

    @property
    def folder(self) -> Path:
        """The run's folder. The path stays valid if the current directory changes."""
        return self._place.path

    @property
    def seed(self) -> int:
        """The run's seed, whether the config gave it or it was drawn at the start."""
        assert self.experiment.config.seed is not None
        return self.experiment.config.seed

    def table(self, name: str) -> Table | None:
        """Return one of the CSV files that a run writes when it finishes, or None if it is absent.

        While a finished run is being extended, the file is the one from its earlier finish.
        """
        return Table(path) if (path := self.folder / name).exists() else None

    @functools.cached_property
    def history(self) -> Table:
        """The table in `generations.csv`. Raises `InputError` if it has no row yet."""
        return history_table(self.folder)

    @functools.cached_property
    def best_programs(self) -> list[str]:
        """The text of each generation's best program. Raises `InputError` as `history` does."""
        return self.history.texts("best_program")

    @functools.cached_property
    def play_counts(self) -> dict[str, int]:
        """`scored` and `games_played` from the log's last row. Empty if the log lacks them."""
        with contextlib.suppress(InputError, ValueError):
            if table := LogReader(self.folder / layout.HISTORY).sample(1):
                return {name: int(table.numbers(name)[-1]) for name in ("scored", "games_played")}
        return {}

    @property
    def basis(self) -> str | None:
        """What the champion was measured on, such as "held-out". None until the run finishes."""
        return str(self.summary["champion"]["basis"]) if self.summary else None

    @property
    def cases(self) -> int | None:
        """A program's number of cases in generation 0, or None if the folder does not tell yet."""
        config = self.experiment.config
        if config.has_case_for_each_game:
            return config.fitness.games
        if self.summary and self.basis == TRAINING:
            return int(self.summary["champion"]["games"])
        with contextlib.suppress(InputError, ValueError):
            if row := LogReader(self.folder / layout.HISTORY).row(0):
                entries = max(1, len(config.entries_in_force(0)))
                games, programs = (int(row.numbers(n)[0]) for n in ("games_played", "scored"))
                return round(games / programs / entries)
        return None

    @property
    def last_generation(self) -> int:
        """The generation at which the run's limits will end it, as far as the folder tells."""
        return self.experiment.config.last_generation_with(self.cases)

    def birth_of_best(self, generation: int) -> tuple[int, int]:
        """Return the generation that proposed a generation's best, and its index there."""
        indices = self.history.numbers("best_index")[: generation + 1]
        born = int(np.flatnonzero(~np.isnan(indices))[-1])
        return born, int(indices[born])

    def program(self, generation: int | None = None, problem: Problem | None = None) -> Tree:
        """Return the champion or a generation's best, carrying the comments of its `.sexp` file.

        Args:
            generation: The generation whose best is wanted. None means the champion, or the latest
                generation's best if the run has not finished.
            problem: The run's problem with its plug-ins' code loaded, if the caller has it.

        Raises:
            InputError: The run has no such generation.
        """
        if generation is None:
            text = self.summary["champion"]["program"] if self.summary else self.best_programs[-1]
        elif len(rows := np.flatnonzero(self.history.numbers("generation") == generation)):
            text = self.best_programs[rows[0]]
        else:
            last = len(self.best_programs) - 1
            raise InputError(
                f"{self.folder} has generations 0 to {last}, and none numbered {generation}."
            )
        problem = problem or self.experiment.problem
        tree = problem.parse(text, f"The program of {self.folder}")
        file = program_file(tree, problem.comments(tree))
        return with_origin(tree, ProgramText(file, str(self.folder), self.folder))


def rows_of_tests(summary: Mapping[str, Any], problem: Problem) -> list[list[str]]:
    """Return the champion's score in each test for display, as rows of a label and a value."""
    rows = []
    for name, result in summary.get("tests", {}).items():
        label, value = problem.result_rows(result)[0]
        wins = problem.result_columns(result).get("win_rate")
        words = f"{label} {value}" + (f", won {wins:.1%}" if wins else "")
        rows.append([f"test {name}", f"{words}, on {problem.result_heading(result)}"])
    return rows


def history_table(folder: Path, may_thin: bool = False) -> Table:
    path = folder / layout.HISTORY
    if path.exists() and path.stat().st_size:
        table = LogReader(path).thinned() if may_thin else Table(path)
        if len(table):
            return table
    raise InputError(f"{folder} has no generation in {layout.HISTORY} yet.")


def programs_in(run: StoredRun, name: str) -> list[str]:
    """Return the programs of a finished run's archive or last generation, the fittest first."""
    if not (table := run.table(name)):
        return []
    texts = table.texts("program")
    return [texts[row] for row in np.argsort(-table.numbers("log_fitness"), kind="stable")]
