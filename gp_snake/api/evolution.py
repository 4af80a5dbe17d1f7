"""`Evolution`: a run that a Python program drives, one generation at a time."""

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

from gp_snake.base.errors import InputError
from gp_snake.base.paths import StablePath, readable
from gp_snake.gp.language import Tree
from gp_snake.runs.history import Generation
from gp_snake.runs.run import OpenRun, Resources, resume_run
from gp_snake.store.run import Run
from gp_snake.views import save_run_picture
from gp_snake.views.notebook import ProgressBar

log = logging.getLogger(__name__)


def _latest_interrupt_id() -> int | None:
    """Return the id of the Ctrl-C that last ended a notebook cell or a command at the prompt.

    The result is None if the last uncaught exception was not a `KeyboardInterrupt`. An interrupt in
    the body of the user's loop never passes through the run, so the run has to look for it here.
    """
    error = getattr(sys, "last_value", None)
    return id(error) if isinstance(error, KeyboardInterrupt) else None


class TemporaryFolder:
    """The folder of a run without `out`. It is removed once nothing refers to this object."""

    by_path: ClassVar["weakref.WeakValueDictionary[Path, TemporaryFolder]"] = (
        weakref.WeakValueDictionary()
    )

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="gp-snake-"))
        self.by_path[self.path] = self
        weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: Path, owner_pid: int) -> None:
        if os.getpid() == owner_pid:  # a forked child leaves the removal to its parent
            shutil.rmtree(path, ignore_errors=True)


class Evolution:
    """A run in progress, as `evolve` and `resume` return it: an iterator of `Generation` rows.

    Each generation is bred and scored only when its row is asked for. An `Evolution` is accepted
    wherever a run folder is. It is also a context manager, which closes the run on exit.

    Attributes:
        summary: The content of `summary.json`; None until the run has finished.

    Raises:
        InputError: While iterating, if a user's part has a mistake, or if the process is a fork of
            the one that started the run. Any exception inside the run closes the run.

    Example:
        >>> with gp_snake.evolve(seed=1, population=10, generations=50, jobs=1) as run:
        ...     first = next(run)
        >>> first.generation
        0
        >>> run
        <Evolution 'standard': stopped>
    """

    def __init__(self, opened: AbstractContextManager[OpenRun], resources: Resources) -> None:
        self._resources = resources
        self._owner_pid = os.getpid()
        self._seen_interrupt_id = _latest_interrupt_id()
        self._champion: Tree | None = None
        self.summary: dict[str, Any] | None = None
        run = self._open(opened)
        self._folder = StablePath(run.folder)
        self._temporary_folder = TemporaryFolder.by_path.get(run.folder)

    def _open(self, opened: AbstractContextManager[OpenRun]) -> OpenRun:
        closing = contextlib.ExitStack()
        run = closing.enter_context(opened)
        self._bound = run.bound
        self._steps_done = run.steps_done
        self._rows: Iterator[Generation] | None = run.generations
        self._progress = ProgressBar(*run.progress)
        self._latest_row: Generation | None = None
        closing.callback(self._progress.close)
        # The finaliser also closes a run that is garbage collected, or is still open when Python
        # exits.
        self._close = weakref.finalize(self, closing.close)
        return run

    @property
    def folder(self) -> Path | None:
        """The run folder, or None if the run was started without `out`."""
        return None if self._temporary_folder else self._folder.path

    def __fspath__(self) -> str:
        return str(self._folder.path)

    @property
    def champion(self) -> Tree:
        """The run's champion, which carries the run's rules. Reading it finishes the run first.

        An open run continues to its last generation. A run that was closed or interrupted is
        finished with the generations that it has. If that fails, as when the user's code raises an
        error, a warning is logged and the result is the latest generation's best program.
        """
        if self._rows and _latest_interrupt_id() not in (None, self._seen_interrupt_id):
            log.warning("The run was interrupted, so it is finished where it stands.")
            self.close()
        self._run_to_its_end()
        try:
            return self.finish()
        except Exception as error:
            latest = Run(self._folder.path).program(parse=self._bound.problem.parse)
            log.warning(
                "Warning: no champion could be chosen (%r). This is the latest best.", error
            )
            return latest

    def _run_to_its_end(self) -> None:
        deque(self, maxlen=0)

    def finish(self) -> Tree:
        """End the run with the generations that it has, and choose the champion among them.

        `resume` can still extend the run afterwards.

        Returns:
            The champion, which carries the run's rules.

        Raises:
            InputError: The run has no generation yet, a user's part has a mistake, or the process
                is a fork of the one that started the run.
        """
        if self._champion is None:
            self._refuse_in_fork()
            self.close()
            parts = self._bound.used_parts
            self._open(resume_run(self._folder.path, None, parts, self._resources, finish=True))
            self._run_to_its_end()
        assert self._champion is not None
        return self._champion

    def _refuse_in_fork(self) -> None:
        if os.getpid() != self._owner_pid:
            raise InputError(
                "This run belongs to the process that started it, and a forked one cannot go on "
                "with it. Start the run in the new process, or read it there with load_run."
            )

    def _show_progress(self) -> None:
        if row := self._latest_row:
            measure = self._bound.config.measure
            best = row.measures[f"best_{measure}"]
            self._progress.show(self._steps_done(row), f"best {measure} {best:.4g}")
        else:
            self._progress.show(0, "starting")

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Generation:
        if self._rows is None:
            raise StopIteration
        self._refuse_in_fork()
        try:
            self._seen_interrupt_id = _latest_interrupt_id()
            self._show_progress()
            if (row := next(self._rows, None)) is not None:
                self._latest_row = row
                return row
            finished = Run(self._folder.path)
            self._champion = finished.program(parse=self._bound.problem.parse)
            self.summary = finished.summary
            if self.folder:
                save_run_picture(self.folder)
            raise StopIteration
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Stop the run and unlock its folder. `champion` and `resume` still work afterwards."""
        self._rows = None
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "finished" if self.summary else "stopped" if self._rows is None else "open"
        where = f" in {readable(self.folder)}" if self.folder else ""
        return f"<Evolution {self._bound.config.name!r}{where}: {state}>"

    def _repr_html_(self) -> str | None:
        with contextlib.suppress(InputError):  # the user may have removed the folder
            return Run(self._folder.path)._repr_html_(with_folder=not self._temporary_folder)
        return None
