"""A run's life in a Python program: under way, stopped, finished, or forgotten."""

import contextlib
import logging
import os
import shutil
import sys
import tempfile
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, Self

from gp_snake.api.stored_run import as_html
from gp_snake.errors import InputError
from gp_snake.gp.language import Tree
from gp_snake.paths import Anchored, readable
from gp_snake.runs.history import Generation
from gp_snake.runs.saved import StoredRun
from gp_snake.runs.starting import OpenRun, Resources, resume_run
from gp_snake.views.notebook import ProgressBar

log = logging.getLogger(__name__)


def _latest_interruption() -> int | None:
    """Tells apart the interruptions that have ended a notebook's cell, or a prompt's command.

    One that strikes in the body of the user's loop never passes through the run.
    """
    error = getattr(sys, "last_value", None)
    return id(error) if isinstance(error, KeyboardInterrupt) else None


class Scratch:
    """The folder of a run without `out`. It goes when nothing refers to it any more."""

    living: ClassVar["weakref.WeakValueDictionary[Path, Scratch]"] = weakref.WeakValueDictionary()

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="gp-snake-"))
        self.living[self.path] = self
        weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: Path, owner: int) -> None:
        if os.getpid() == owner:  # a forked child leaves it to its parent
            shutil.rmtree(path, ignore_errors=True)


class Evolution:
    """A run under way: an iterator of its generations, which does the work as it is consumed.

    It can be given wherever a run folder can.

    Attributes:
        summary: The content of `summary.json`, once the run has finished.
    """

    def __init__(self, opened: AbstractContextManager[OpenRun], resources: Resources) -> None:
        self._resources, self._owner = resources, os.getpid()
        self._known_interruption = _latest_interruption()
        self._champion: Tree | None = None
        self.summary: dict[str, Any] | None = None
        run = self._open(opened)
        self._place, self._experiment = Anchored(run.folder), run.experiment
        self._scratch = Scratch.living.get(run.folder)

    def _open(self, opened: AbstractContextManager[OpenRun]) -> OpenRun:
        closing = contextlib.ExitStack()
        run = closing.enter_context(opened)
        self._rows: Iterator[Generation] | None = run.generations
        self._progress = ProgressBar("Generation", run.experiment.config.last_generation)
        self._latest: Generation | None = None
        closing.callback(self._progress.close)
        # It also closes a run that is forgotten, or is still open when Python exits.
        self._close = weakref.finalize(self, closing.close)
        return run

    @property
    def folder(self) -> Path | None:
        """The run folder, or None if nothing is kept."""
        return None if self._scratch else self._place.path

    def __fspath__(self) -> str:
        return str(self._place.path)

    @property
    def champion(self) -> Tree:
        """The champion, which brings its rules. Asking for it first finishes the run.

        An open run goes on to its end. One that was closed or interrupted is finished where it
        stands. If the user's code fails in that, the latest generation's best stands in.
        """
        if self._rows and _latest_interruption() not in (None, self._known_interruption):
            log.warning("The run was interrupted, so it is finished where it stands.")
            self.close()
        self._run_to_its_end()
        try:
            return self.finish()
        except Exception as error:
            latest = StoredRun(self._place.path).program(problem=self._experiment.problem)
            log.warning(
                "Warning: no champion could be chosen (%r). This is the latest best.", error
            )
            return latest

    def _run_to_its_end(self) -> None:
        deque(self, maxlen=0)

    def finish(self) -> Tree:
        """End the run with the generations that it has, and return its champion.

        `resume` can still take it further.
        """
        if self._champion is None:
            self._refuse_in_fork()
            self.close()
            parts = self._experiment.used_parts
            self._open(resume_run(self._place.path, None, parts, self._resources, finish=True))
            self._run_to_its_end()
        assert self._champion is not None
        return self._champion

    def _refuse_in_fork(self) -> None:
        if os.getpid() != self._owner:
            raise InputError(
                "This run belongs to the process that started it, and a forked one cannot go on "
                "with it. Start the run in the new process, or read it there with load_run."
            )

    def _show_progress(self) -> None:
        if row := self._latest:
            measure = self._experiment.problem.measure
            best = row.measures[f"best_{measure}"]
            self._progress.show(row.generation, f"best {measure} {best:.4g}")
        else:
            self._progress.show(0, "starting")

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Generation:
        if self._rows is None:
            raise StopIteration
        self._refuse_in_fork()
        try:
            self._known_interruption = _latest_interruption()
            self._show_progress()
            if (row := next(self._rows, None)) is not None:
                self._latest = row
                return row
            finished = StoredRun(self._place.path)
            self._champion = finished.program(problem=self._experiment.problem)
            self.summary = finished.summary
            raise StopIteration
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Stop the run and release its folder. `champion` and `resume` still work."""
        self._rows = None
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "finished" if self.summary else "stopped" if self._rows is None else "open"
        where = f" in {readable(self.folder)}" if self.folder else ""
        return f"<Evolution {self._experiment.config.name!r}{where}: {state}>"

    def _repr_html_(self) -> str | None:
        with contextlib.suppress(InputError):  # the user may have removed the folder
            return as_html(StoredRun(self._place.path), with_folder=not self._scratch)
        return None
