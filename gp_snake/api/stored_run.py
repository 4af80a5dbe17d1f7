"""`Run`: a run folder as `load_run` returns it."""

import functools
import os
from pathlib import Path
from typing import Any

from gp_snake.base.paths import readable, user_path
from gp_snake.base.words import html_table
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Floats
from gp_snake.runs.archive import archive_rows
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.run import StoredRun, rows_of_tests


class Run:
    """The content of a run folder. A `Run` is accepted wherever its folder is.

    Each attribute is read once, so it does not follow a run that is still in progress.

    Args:
        folder: The run's folder, or its `Evolution`.

    Attributes:
        config: Every setting of the run, including the defaults.
        summary: The content of `summary.json`; None until the run has finished. The champion's
            held-out result is under `champion`, and the result of each test is under `tests`.

    Raises:
        InputError: The folder is not a run folder, is damaged, or has a newer format.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        # This reference keeps an `Evolution` without `out` alive, and with it the temporary folder.
        self._given = folder
        self._stored = StoredRun(user_path(folder))
        self.config: dict[str, Any] = self._stored.experiment.config.as_dict()
        self.summary = self._stored.summary

    @property
    def folder(self) -> Path:
        """The path of the run folder."""
        return self._stored.folder

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        return as_html(self._stored)

    @functools.cached_property
    def generations(self) -> dict[str, Floats]:
        """The numeric columns of `generations.csv`, by name.

        Each column is an array shaped (rows,), with a row for each generation from 0. An empty cell
        is NaN.
        """
        table = self._stored.history
        return {name: table.numbers(name) for name in table.names if name != "best_program"}

    @functools.cached_property
    def validation(self) -> dict[str, Floats] | None:
        """The columns of `validation.csv` by name, each an array shaped (rows,).

        The file is written when the run finishes. Until then this is None.
        """
        table = self._stored.table(layout.VALIDATION)
        return None if table is None else {name: table.numbers(name) for name in table.names}

    @functools.cached_property
    def archive(self) -> dict[str, Any] | None:
        """The columns of `archive.csv` by name, or None if the run has no such file.

        The file is written when the run finishes, if its algorithm keeps an archive. `program` is a
        list of texts, and the other columns are arrays shaped (members,).
        """
        if (table := self._stored.table(layout.ARCHIVE)) is None:
            return None
        return {n: table.texts(n) if n == "program" else table.numbers(n) for n in table.names}

    @functools.cached_property
    def best_programs(self) -> list[str]:
        """The text of each generation's best program."""
        return self._stored.best_programs

    @functools.cached_property
    def champion(self) -> Tree:
        """The champion, or the latest generation's best program if the run has not finished.

        The tree carries the run's rules, so `simulate` plays it under them.
        """
        return self._stored.program()


def as_html(run: StoredRun, with_folder: bool = True) -> str:
    """Return the HTML table that a notebook shows for a run."""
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
    state = f"{done - 1:,} of {run.last_generation:,}" if done else "none yet"
    return html_table([*rows, ["generations", f"{state}; not finished"]])
