"""A run folder as the Python API hands it out."""

import functools
import os
from pathlib import Path
from typing import Any

from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Floats
from gp_snake.paths import readable, user_path
from gp_snake.runs import folder as layout
from gp_snake.runs.archive import archive_rows
from gp_snake.runs.logfile import LogReader
from gp_snake.runs.saved import StoredRun, rows_of_tests
from gp_snake.words import html_table


class Run:
    """A run folder, as it was when each attribute was first read.

    It can be given wherever its folder can.

    Attributes:
        config: Every setting.
        summary: The content of `summary.json`; None until the run has finished. It has the
            champion's held-out result under `champion`, and each test's under `tests`.

    Raises:
        InputError: It is no run folder, is damaged, or has a newer format.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._given = folder  # a run without `out` has its folder only while its object lives
        self._stored = StoredRun(user_path(folder))
        self.config: dict[str, Any] = self._stored.experiment.config.as_dict()
        self.summary = self._stored.summary

    @property
    def folder(self) -> Path:
        """Where it is."""
        return self._stored.folder

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        return as_html(self._stored)

    @functools.cached_property
    def generations(self) -> dict[str, Floats]:
        """The numeric columns of `generations.csv`. An empty cell is NaN."""
        table = self._stored.history
        return {name: table.numbers(name) for name in table.names if name != "best_program"}

    @functools.cached_property
    def validation(self) -> dict[str, Floats] | None:
        """The columns of `validation.csv`, which a run gets when it finishes."""
        table = self._stored.table(layout.VALIDATION)
        return None if table is None else {name: table.numbers(name) for name in table.names}

    @functools.cached_property
    def archive(self) -> dict[str, Any] | None:
        """The columns of `archive.csv`, which a run with members gets when it finishes.

        `program` is a list of texts, and the others are NumPy arrays.
        """
        if (table := self._stored.table(layout.ARCHIVE)) is None:
            return None
        return {n: table.texts(n) if n == "program" else table.numbers(n) for n in table.names}

    @functools.cached_property
    def best_programs(self) -> list[str]:
        """The best program of each generation."""
        return self._stored.best_programs

    @functools.cached_property
    def champion(self) -> Tree:
        """The champion; or, of a run in progress, the latest best. It brings the run's rules."""
        return self._stored.program()


def as_html(run: StoredRun, with_folder: bool = True) -> str:
    """A table for a notebook."""
    config, problem = run.experiment.config, run.experiment.problem
    rows = [["run", f"{config.name}, seed {config.seed}"]]
    rows += [["folder", readable(run.folder)]] if with_folder else []
    if run.summary:
        result, last = run.summary["champion"], run.summary["generations"]
        rows += [["generations", f"{last:,}, stopped by {run.summary['stopped_by']}"]]
        rows += [["champion", result["program"]], ["on", problem.result_heading(result)]]
        rows += problem.result_rows(result) + rows_of_tests(run.summary, problem)
        rows += archive_rows(run.summary)
        return html_table(rows)
    done = LogReader(run.folder / layout.HISTORY).row_count()
    state = f"{done - 1:,} of {config.last_generation:,}" if done else "none yet"
    return html_table([*rows, ["generations", f"{state}; not finished"]])
