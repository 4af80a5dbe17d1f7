"""The loop of a run, which logs and checkpoints each generation, whatever the algorithm."""

import contextlib
import dataclasses
import functools
import logging
import os
import time
from collections.abc import Generator, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.problem import Scored
from gp_snake.gp.scores import are_alike, have_changed
from gp_snake.runs.check import change_in_words, sample_of, scoring_parts
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.finishing import Draw, finish_run
from gp_snake.runs.history import (
    Best,
    Generation,
    PlayCount,
    best_so_far,
    generation_row,
    refuse_new_columns,
)
from gp_snake.runs.kept_code import record_change
from gp_snake.runs.search import Search
from gp_snake.runs.stopping import Stopping
from gp_snake.store import folder as layout
from gp_snake.store.checkpoint import Checkpoint, Progress, save_checkpoint
from gp_snake.store.logs import LogPosition, LogWriter

CHECKPOINT_SECONDS = 2.0
# The time between checkpoints is at least this many times the time that the last one took to write,
# so checkpoints cost at most 1% of a run.
_WORK_PER_CHECKPOINT = 100

REQUEST = "request"  # the `stopped_by` of a run that its user has finished early

log = logging.getLogger(__name__)


class StopRequested(KeyboardInterrupt):
    """The web page has asked this run to stop."""


class Step(NamedTuple):
    """A generation that has been scored."""

    row: Generation
    scored: Scored
    played: PlayCount | None
    best: Best
    is_restored: bool  # whether it is the checkpoint's generation, and not a new one


class Loop:
    """One run in a folder that the caller has locked.

    `has_new_code` says that a plug-in or a file has changed since the run's checkpoint.
    """

    def __init__(
        self,
        folder: Path,
        experiment: Experiment,
        workers: Workers,
        draw: Draw | None,
        has_new_code: bool = False,
    ) -> None:
        assert experiment.config.seed is not None
        self.folder = folder.absolute()  # the process may change its directory between two rows
        self.experiment = experiment
        self.config = experiment.config
        self.workers = workers
        self.draw = draw
        self._score = functools.partial(experiment.training.score, workers=workers)
        self.search = Search(experiment, experiment.config.seed, self._score)
        self._stopping = Stopping(experiment, self.search, workers)
        self._has_new_code = has_new_code
        self._has_user_scores = bool(scoring_parts(experiment))
        self._have_scores_changed = False  # since the checkpoint
        self._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS
        self._unsaved: Checkpoint | None = None

    @property
    def last_generation(self) -> int:
        """The generation at which the run's limits will end it, going by the cost of the first."""
        config = self.config
        if not config.stop.games:
            return config.last_generation
        entries = max(1, len(config.entries_in_force(0)))
        return config.last_generation_with(self.search.cases(0) // entries)

    def _steps(self, start: Checkpoint) -> Iterator[Step]:
        """Yield the checkpoint's generation, scored again, and then new generations without end."""
        search, first = self.search, start.progress.generation
        games, played, best = start.games, start.played, start.best
        for number in count(first):
            is_restored = number == first and bool(start.population)
            if is_restored:
                scored = search.restore(first, start.population, start.search, start.origins)
                logged = start.log
                if self._check_for_changed_scores(start, scored):
                    self._have_scores_changed = search.has_stale_scores = True
                    best = None
            else:
                scored, cost = search.generation(number)
                logged = search.log(number)
                games, played = games + cost, played and played.plus(scored)
            best, index = best_so_far(scored, search.games(number), best)
            row = generation_row(number, scored, best, index, games, played, logged)
            yield Step(row, scored, played, best, is_restored)

    def _check_for_changed_scores(self, start: Checkpoint, scored: Scored) -> bool:
        """Return whether the checkpoint's programs now get other scores, and record any change.

        The run goes on, as it does after a change to a plug-in.
        """
        experiment, generation = self.experiment, start.progress.generation
        if start.sample is None or are_alike(start.sample, sample_of(scored, experiment)):
            return False
        if self._has_new_code:  # that change has been reported and recorded
            return True
        games = self.search.games(generation)
        if not have_changed(
            start.sample, lambda: sample_of(self._score(start.population, games), experiment)
        ):
            return False
        log.warning(
            "Warning: %s. What follows may differ from what the run's config gives.",
            change_in_words(experiment),
        )
        record_change(self.folder, scoring_parts(experiment), experiment, generation)
        return True

    def generations(self, start: Checkpoint | None) -> Generator[Generation, None, None]:
        """Yield each generation once it is logged. Exhausting the generator finishes the run."""
        stop_file = self.folder / layout.STOP
        stop_file.unlink(missing_ok=True)  # it was meant for an earlier process
        if start is None:
            save_checkpoint(self.folder, self.config, start := Checkpoint())
        progress, recorder = start.progress, self.search.lineage
        began = time.monotonic() - start.seconds
        with contextlib.ExitStack() as closing:

            def opened(name: str, mark: LogPosition) -> LogWriter:
                return closing.enter_context(
                    contextlib.closing(LogWriter(self.folder / name, mark))
                )

            history = opened(layout.HISTORY, start.history)
            lineage = opened(layout.LINEAGE, start.lineage) if recorder else None
            closing.callback(self._save_on_leaving, os.getpid(), history, lineage)
            for row, scored, played, best, is_restored in self._steps(start):
                seconds = time.monotonic() - began
                if is_restored:  # the checkpoint already has this generation's time
                    began, seconds = time.monotonic() - start.seconds, start.seconds
                    if self._have_scores_changed:
                        progress = Progress(progress.generation)
                if history.columns:
                    refuse_new_columns(row.generation, row.measures | row.log, history.columns)
                saved = Checkpoint(
                    progress,
                    scored.trees,
                    history.mark,
                    seconds=seconds,
                    games=row.games,
                    played=played,
                    best=best,
                    log=row.log,
                    sample=sample_of(scored, self.experiment) if self._has_user_scores else None,
                )
                if lineage and recorder:
                    saved = dataclasses.replace(
                        saved, lineage=lineage.mark, origins=recorder.origins
                    )
                    lineage.append(list(recorder.rows(row.generation, scored)))
                history.append([row.as_dict()])
                self._unsaved = saved
                progress = self._stopping.progress_after(progress, row)
                reason = self._stopping.reason(row, progress, seconds)
                if reason or time.monotonic() > self._next_checkpoint:
                    self._save(history, lineage)
                yield row
                if reason:
                    break
                if os.path.exists(stop_file):
                    stop_file.unlink(missing_ok=True)
                    raise StopRequested("The run was stopped from the web page.")
                # The algorithm's state is about to change, and will no longer match this
                # generation's checkpoint.
                if self.search.has_memory:
                    self._unsaved = None
        assert reason
        self._finish(row, scored, reason)

    def finishing(self, start: Checkpoint, last: int) -> Generator[Generation, None, None]:
        """Finish the run at generation `last`. Exhausting this empty generator does the work.

        The champion is chosen among the logged generations. The checkpoint may be a few generations
        older than `last`. Those generations are then made again, so that the population and the
        archive match the end of the log.
        """
        yield from ()
        row, scored, *_ = next(step for step in self._steps(start) if step.row.generation >= last)
        is_whole = last >= self.config.most_generations
        self._finish(row, scored, "generations" if is_whole else REQUEST)

    def _finish(self, row: Generation, scored: Scored, reason: str) -> None:
        finish_run(
            self.folder,
            self.experiment,
            self.search,
            (row, scored),
            reason,
            self.workers,
            self.draw,
        )

    def _save(self, *logs: LogWriter | None) -> None:
        if (checkpoint := self._unsaved) is None:
            return
        began = time.monotonic()
        try:
            checkpoint = dataclasses.replace(checkpoint, search=self.search.state())
        except InputError:
            self._unsaved = None  # or `_save_on_leaving` would fail in the same way
            raise
        for writer in filter(None, logs):
            writer.sync()  # the rows must reach the disk before the checkpoint that relies on them
        save_checkpoint(self.folder, self.config, checkpoint)
        now, self._unsaved = time.monotonic(), None
        self._next_checkpoint = now + max(CHECKPOINT_SECONDS, _WORK_PER_CHECKPOINT * (now - began))

    def _save_on_leaving(self, owner: int, *logs: LogWriter | None) -> None:
        """Save any pending checkpoint, unless this process is a forked child of `owner`.

        If saving fails, the earlier checkpoint is still valid.
        """
        if os.getpid() == owner:
            try:
                with contextlib.suppress(OSError):
                    self._save(*logs)
            except InputError as error:
                log.warning("Warning: no new checkpoint was written. %s", error)
