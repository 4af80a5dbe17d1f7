"""`Run`: the one reader of a run folder. It never writes to the folder, or runs a user's code."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.base.paths import StablePath, readable, user_path
from gp_snake.base.words import html_table
from gp_snake.gp.language import Tree, with_origin
from gp_snake.gp.scores import Floats
from gp_snake.gp.sexpr import ProgramText, program_file
from gp_snake.store import folder as layout
from gp_snake.store import migrate
from gp_snake.store.logs import LogReader
from gp_snake.store.specs import read_spec
from gp_snake.store.tables import Table
from gp_snake.store.wording import TRAINING, wording_of

HELD_OUT_PREFIX = "held_out_"  # of the columns of `archive.csv` that have the final scores


def read_summary(folder: Path) -> dict[str, Any] | None:
    """Return the run's summary, or None if the run has not finished.

    Raises:
        InputError: The folder has a newer format, or is damaged.
    """
    if not (path := folder / layout.SUMMARY).exists():
        if (folder / layout.CHECKPOINT).exists():
            layout.read_json(folder / layout.CHECKPOINT)
        return None
    summary = layout.read_json(path)
    champion = summary.get("champion")
    if not isinstance(champion, dict) or not isinstance(champion.get("program"), str):
        raise layout.damaged(path, "has no champion")
    with layout.expecting_keys(path):
        summary = migrate.summary(summary, folder)
    if "basis" not in summary["champion"]:
        raise layout.damaged(path, "has no champion")
    return summary


def history_table(folder: Path, may_thin: bool = False) -> Table:
    path = folder / layout.HISTORY
    if path.exists() and path.stat().st_size:
        table = LogReader(path).thinned() if may_thin else Table(path)
        if len(table):
            return table
    raise InputError(f"{folder} has no generation in {layout.HISTORY} yet.")


def _has_means(champion: dict[str, Any], measures: Iterable[str]) -> bool:
    means = (champion.get(f"mean_{name}", "absent") for name in measures)
    return all(isinstance(mean, float | int | None) for mean in means)


class Run:
    """The content of a run folder. A `Run` is accepted wherever its folder is.

    Each attribute is read once, so it does not follow a run that is still in progress.

    Args:
        folder: The run's folder, or its `Evolution`.

    Attributes:
        config: Every setting of the run, including the defaults.
        summary: The content of `summary.json`; None until the run has finished. The champion's
            result is under `champion`, and the result of each test is under `tests`.

    Raises:
        InputError: The folder is not a run folder, is damaged, or has a newer format.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        # This reference keeps an `Evolution` without `out` alive, and with it the temporary folder.
        self._given = folder
        self._place = StablePath(user_path(folder))
        self.summary = read_summary(self.folder)
        self.spec = read_spec(self.folder)
        self.wording = wording_of(self.spec)
        self.config: dict[str, Any] = self.spec.config.as_dict()
        if self.summary and not _has_means(self.summary["champion"], self.wording.measures):
            raise layout.damaged(self.folder / layout.SUMMARY, "has no champion")

    @property
    def folder(self) -> Path:
        """The path of the run folder. It stays valid if the current directory changes."""
        return self._place.path

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @functools.cached_property
    def generations(self) -> dict[str, Floats]:
        """The numeric columns of `generations.csv`, by name.

        Each column is an array shaped (rows,), with a row for each generation from 0. An empty cell
        is NaN.
        """
        table = self.history
        return {name: table.numbers(name) for name in table.names if name != "best_program"}

    @functools.cached_property
    def validation(self) -> dict[str, Floats] | None:
        """The columns of `validation.csv` by name, each an array shaped (rows,).

        The file is written when the run finishes. Until then this is None.
        """
        table = self.table(layout.VALIDATION)
        return None if table is None else {name: table.numbers(name) for name in table.names}

    @functools.cached_property
    def archive(self) -> dict[str, Any] | None:
        """The columns of `archive.csv` by name, or None if the run has no such file.

        The file is written when the run finishes, if its algorithm keeps an archive. `program` is a
        list of texts, and the other columns are arrays shaped (members,).
        """
        if (table := self.table(layout.ARCHIVE)) is None:
            return None
        return {n: table.texts(n) if n == "program" else table.numbers(n) for n in table.names}

    @functools.cached_property
    def best_programs(self) -> list[str]:
        """The text of each generation's best program."""
        return self.history.texts("best_program")

    @functools.cached_property
    def champion(self) -> Tree:
        """The champion, or the latest generation's best program if the run has not finished.

        The tree carries the run's rules, so `simulate` plays it under them.
        """
        return self.program()

    # What follows serves the rest of the package, and is not in the docs.

    @property
    def seed(self) -> int:
        """The run's seed, whether the config gave it or it was drawn at the start."""
        return int(self.config["seed"])

    @property
    def basis(self) -> str | None:
        """What the champion was measured on, such as "held-out". None until the run finishes."""
        return str(self.summary["champion"]["basis"]) if self.summary else None

    @functools.cached_property
    def has_miscounted_games(self) -> bool:
        return migrate.has_miscounted_games(self.folder, self.spec.config, self.cases)

    @property
    def stopped_by(self) -> str | None:
        return self.summary.get("stopped_by") if self.summary else None

    @functools.cached_property
    def history(self) -> Table:
        """The table in `generations.csv`. Raises `InputError` if it has no row yet."""
        return history_table(self.folder)

    def table(self, name: str) -> Table | None:
        """Return one of the CSV files that a run writes when it finishes, or None if it is absent.

        While a finished run is being extended, the file is the one from its earlier finish.
        """
        return Table(path) if (path := self.folder / name).exists() else None

    def _play_counts_in(self, read: Callable[[LogReader], Table | None]) -> dict[str, int]:
        with contextlib.suppress(InputError, ValueError):
            if table := read(LogReader(self.folder / layout.HISTORY)):
                return {name: int(table.numbers(name)[-1]) for name in ("scored", "games_played")}
        return {}

    @functools.cached_property
    def play_counts(self) -> dict[str, int]:
        """`scored` and `games_played` from the log's last row. Empty if the log lacks them."""
        return self._play_counts_in(lambda log: log.sample(1))

    @property
    def cases(self) -> int | None:
        """A proposal's number of cases in generation 0, or None if the folder does not tell."""
        config = self.spec.config
        if config.has_known_cases:
            return config.fitness.games
        if config.algorithm.chooses_games:
            return None
        if self.summary and self.basis == TRAINING and not config.has_rows:
            return int(self.summary["champion"]["games"])
        if config.algorithm.is_plugin:  # its own games are in the log's counts too
            return None
        counts, entries = self._play_counts_in(lambda log: log.row(0)), config.entries_in_force(0)
        return counts["games_played"] // counts["scored"] // (len(entries) or 1) if counts else None

    @property
    def last_generation(self) -> int:
        """The generation at which the run's limits will end it, as far as the folder tells."""
        config = self.spec.config
        last = config.last_generation_with(self.cases)
        may_play_more = config.stop.games and config.algorithm.is_plugin
        if may_play_more and (row := LogReader(self.folder / layout.HISTORY).sample(1)):
            done, spent = row.numbers("generation")[-1] + 1, row.numbers("games")[-1]
            return min(last, int(max(done, done * config.stop.games / spent)) - 1)
        return last

    def birth_of_best(self, generation: int) -> tuple[int, int] | None:
        """Return the generation that proposed a generation's best, and its index there.

        The log does not tell, if an algorithm has named as its best a program that it had kept.
        """
        indices = self.history.numbers("best_index")[: generation + 1]
        rows = np.flatnonzero(~np.isnan(indices)).tolist()
        if rows and self.best_programs[rows[-1]] == self.best_programs[generation]:
            return rows[-1], int(indices[rows[-1]])
        return None

    def programs_in(self, name: str) -> list[str]:
        """Return the programs of the archive's or the last generation's file, the fittest first."""
        if not (table := self.table(name)):
            return []
        texts = table.texts("program")
        return [texts[row] for row in np.argsort(-table.numbers("log_fitness"), kind="stable")]

    def program(
        self, generation: int | None = None, parse: Callable[[str, str], Tree] | None = None
    ) -> Tree:
        """Return the champion or a generation's best, carrying the comments of its `.sexp` file.

        Args:
            generation: The generation whose best is wanted. None means the champion, or the latest
                generation's best if the run has not finished.
            parse: The `parse` of the run's live problem, if the caller has it.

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
        tree = (parse or self.wording.parse)(text, f"The program of {self.folder}")
        file = program_file(tree, self.wording.comments(tree))
        return with_origin(tree, ProgramText(file, str(self.folder), self.folder))

    def _repr_html_(self, with_folder: bool = True) -> str:
        """Return the table that a notebook shows."""
        rows = [["run", f"{self.config['name']}, seed {self.seed}"]]
        rows += [["folder", readable(self.folder)]] if with_folder else []
        if summary := self.summary:
            result, wording = summary["champion"], self.wording
            rows += [
                ["generations", f"{summary['generations']:,}, stopped by {summary['stopped_by']}"]
            ]
            rows += [["champion", result["program"]], ["on", wording.heading(result)]]
            rows += wording.result_rows(result) + wording.test_rows(summary)
            return html_table(rows + wording.archive_rows(summary))
        done = LogReader(self.folder / layout.HISTORY).row_count()
        state = f"{done - 1:,} of {self.last_generation:,}" if done else "none yet"
        return html_table([*rows, ["generations", f"{state}; not finished"]])
