"""Reading a run folder, finished or not. It never writes, and never runs a user's code."""

import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gp_snake.config.layers import Draft
from gp_snake.errors import InputError
from gp_snake.gp.language import Tree, with_origin
from gp_snake.gp.problem import Problem
from gp_snake.gp.scores import Floats
from gp_snake.gp.sexpr import ProgramText, program_file
from gp_snake.paths import Anchored, readable, user_path
from gp_snake.plugins.collection import Plugins
from gp_snake.plugins.record import parts_from_json
from gp_snake.runs import folder as layout
from gp_snake.runs.experiment import Experiment, checked_experiment
from gp_snake.runs.logfile import row_count
from gp_snake.runs.tables import Table
from gp_snake.words import html_table


def read_summary(folder: Path, measures: Iterable[str] = ()) -> dict[str, Any] | None:
    """The summary, which only a finished run has. Refuses a folder of a newer format."""
    if (folder / layout.SUMMARY).exists():
        summary = layout.read_json(folder / layout.SUMMARY)
        champion = summary.get("champion")
        kinds: dict[str, Any] = {"program": str} | {f"mean_{m}": float | int for m in measures}
        if not isinstance(champion, dict) or not all(
            isinstance(champion.get(key), kind) for key, kind in kinds.items()
        ):
            raise layout.damaged(folder / layout.SUMMARY, "has no champion")
        return summary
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
    """The descriptions of the parts that a run began with, and was then resumed without."""
    path = folder / layout.PLUGINS
    return list(layout.read_json(path).get("earlier", [])) if path.exists() else []


def saved_experiment(folder: Path) -> Experiment:
    """The settings of a run, once the folder is seen to be one. Its plug-ins have no code."""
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


def history_table(folder: Path, may_thin: bool = False) -> Table:
    path = folder / layout.HISTORY
    if not path.exists() or not path.stat().st_size or not len(table := Table(path, may_thin)):
        raise InputError(f"{folder} has no generation in {layout.HISTORY} yet.")
    return table


def validation_table(folder: Path, may_thin: bool = False) -> Table | None:
    """While a run is being extended, it covers the generations of its earlier finish."""
    return Table(path, may_thin) if (path := folder / layout.VALIDATION).exists() else None


class Run:
    """A run folder, as it was when each attribute was first read.

    It can be given wherever its folder can.

    Attributes:
        config: Every setting.
        summary: The content of `summary.json`; None until the run has finished.

    Raises:
        InputError: It is no run folder, is damaged, or has a newer format.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._place = Anchored(user_path(folder))
        self._given = folder  # a run without `out` has its folder only while its object lives
        self._experiment = saved_experiment(self.folder)
        self.config: dict[str, Any] = self._experiment.config.as_dict()
        self.summary = read_summary(self.folder, self._experiment.problem.measures)

    @property
    def folder(self) -> Path:
        """Where it is."""
        return self._place.path

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        return as_table(self)

    @functools.cached_property
    def _table(self) -> Table:
        return history_table(self.folder)

    @functools.cached_property
    def generations(self) -> dict[str, Floats]:
        """The numeric columns of `generations.csv`. An empty cell is NaN."""
        names = (name for name in self._table.names if name != "best_program")
        return {name: self._table.numbers(name) for name in names}

    @functools.cached_property
    def validation(self) -> dict[str, Floats] | None:
        """The columns of `validation.csv`, which a run gets when it finishes."""
        table = validation_table(self.folder)
        return None if table is None else {name: table.numbers(name) for name in table.names}

    @functools.cached_property
    def best_programs(self) -> list[str]:
        """The best program of each generation."""
        return self._table.texts("best_program")

    @functools.cached_property
    def champion(self) -> Tree:
        """The champion; or, of a run in progress, the latest best. It brings the run's rules."""
        return program_of(self, self._experiment.problem)


def program_of(run: Run, problem: Problem, generation: int | None = None) -> Tree:
    """A run's champion or a generation's best, marked with what a `.sexp` file would say of it.

    Raises:
        InputError: The run has no such generation.
    """
    if generation is None:
        text = run.summary["champion"]["program"] if run.summary else run.best_programs[-1]
    elif len(rows := np.flatnonzero(run._table.numbers("generation") == generation)):
        text = run.best_programs[rows[0]]
    else:
        last = len(run.best_programs) - 1
        raise InputError(
            f"{run.folder} has generations 0 to {last}, and none numbered {generation}."
        )
    tree = problem.parse(text, f"The program of {run.folder}")
    file = program_file(tree, problem.comments(tree))
    return with_origin(tree, ProgramText(file, str(run.folder), run.folder))


def as_table(run: Run, with_folder: bool = True) -> str:
    """In HTML, for a notebook."""
    config, problem = run._experiment.config, run._experiment.problem
    rows = [["run", f"{config.name}, seed {config.seed}"]]
    rows += [["folder", readable(run.folder)]] if with_folder else []
    if run.summary:
        result, last = run.summary["champion"], run.summary["generations"]
        rows += [["generations", f"{last:,}, stopped by {run.summary['stopped_by']}"]]
        rows += [["champion", result["program"]], ["on", problem.result_heading(result)]]
        return html_table(rows + problem.result_rows(result))
    done = row_count(run.folder / layout.HISTORY)
    state = f"{done - 1:,} of {config.last_generation:,}" if done else "none yet"
    return html_table([*rows, ["generations", f"{state}; not finished"]])


def experiment_of(run: Run) -> Experiment:
    """For the package's own use: `Run` is public, and `Experiment` is not."""
    return run._experiment


def last_population(folder: Path) -> list[str]:
    """The distinct programs of a finished run's last generation, the fittest first."""
    table = Table(folder / layout.POPULATION)
    programs = table.texts("program")
    order = np.argsort(-table.numbers("log_fitness"), kind="stable")
    return list(dict.fromkeys(programs[index] for index in order))
