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

import numpy as np

from gp_snake.config.schema import Config
from gp_snake.errors import InputError
from gp_snake.gp.problem import Scored
from gp_snake.gp.scores import are_alike, sign_of
from gp_snake.parallel.workers import Workers
from gp_snake.runs import folder as layout
from gp_snake.runs.checkpoint import Checkpoint, Progress, save_checkpoint
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.finishing import Draw, finish_run
from gp_snake.runs.history import Generation, PlayCount, generation_row, refuse_new_columns
from gp_snake.runs.kept_code import record_change
from gp_snake.runs.logfile import LogPosition, LogWriter
from gp_snake.runs.probe import change_in_words, sample_of, scoring_parts
from gp_snake.runs.search import Search

CHECKPOINT_SECONDS = 2.0
# The time between checkpoints is at least this many times the time that the last one took to write,
# so checkpoints cost at most 1% of a run.
_WORK_PER_CHECKPOINT = 100

REQUEST = "request"  # the `stopped_by` of a run that its user has finished early

log = logging.getLogger(__name__)


class StopRequested(KeyboardInterrupt):
    """The web page has asked this run to stop."""


def update_progress(progress: Progress, row: Generation) -> Progress:
    best = float(np.nan_to_num(row.best_log_fitness))  # JSON has no infinity
    if progress.record is None or best > progress.record:
        progress = dataclasses.replace(progress, record=best, record_generation=row.generation)
    return dataclasses.replace(progress, generation=row.generation + 1, games=row.games)


def reason_to_stop(
    config: Config, measure: str, row: Generation, progress: Progress, seconds: float
) -> str | None:
    """Return the config key that ends the run after this generation, or None to go on."""
    stop, sign = config.stop, sign_of(config.goal)
    if stop.target is not None and sign * row.measures[f"best_{measure}"] >= sign * stop.target:
        return "target"
    if stop.stagnation and row.generation - progress.record_generation >= stop.stagnation:
        return "stagnation"
    for budget, paid_for in config.budgets.items():
        if row.generation >= paid_for:
            return budget
    if row.generation >= config.generations:
        return "generations"
    return "seconds" if stop.seconds and seconds >= stop.seconds else None


class Step(NamedTuple):
    """A generation that has been scored."""

    row: Generation
    scored: Scored
    played: PlayCount | None


class Loop:
    """One run in a folder that the caller has locked."""

    def __init__(
        self, folder: Path, experiment: Experiment, workers: Workers, draw: Draw | None
    ) -> None:
        assert experiment.config.seed is not None
        self.folder = folder.absolute()  # the process may change its directory between two rows
        self.experiment, self.workers, self.draw = experiment, workers, draw
        self.config, self.problem = experiment.config, experiment.problem
        score = functools.partial(experiment.training.score, workers=workers)
        self.search = Search(experiment, experiment.config.seed, score)
        self._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS
        self._has_user_scores = bool(scoring_parts(experiment))
        self._unsaved: Checkpoint | None = None

    def _steps(self, start: Checkpoint) -> Iterator[Step]:
        """Yield the checkpoint's generation, scored again, and then new generations without end."""
        search, played, first = self.search, start.played, start.progress.generation
        for number in count(first):
            if number == first and start.population:
                scored = search.restore(first, start.population, start.algorithm, start.origins)
                logged = start.log
                self._warn_if_scores_changed(start, scored)
            else:
                scored, logged = search.generation(number), search.log(number)
                played = played and played.plus(scored)
            games = self.config.games_until(number)
            yield Step(generation_row(number, scored, games, played, logged), scored, played)

    def _warn_if_scores_changed(self, start: Checkpoint, scored: Scored) -> None:
        """Warn and record a change if the checkpoint's programs now get different scores.

        The run goes on, as it does after a change to a plug-in file.
        """
        experiment = self.experiment
        if start.sample is not None and not are_alike(start.sample, sample_of(scored, experiment)):
            log.warning(
                "Warning: %s. What follows may differ from what the run's config gives.",
                change_in_words(experiment),
            )
            generation = start.progress.generation
            record_change(self.folder, scoring_parts(experiment), experiment, generation)

    def generations(self, start: Checkpoint | None) -> Generator[Generation, None, None]:
        """Yield each generation once it is logged. Exhausting the generator finishes the run."""
        stop_file = self.folder / layout.STOP
        stop_file.unlink(missing_ok=True)  # it was meant for an earlier process
        if start is None:
            save_checkpoint(self.folder, self.config, start := Checkpoint())
        config, progress, recorder = self.config, start.progress, self.search.lineage
        began, changes = time.monotonic() - start.seconds, config.changes_of_entries
        with contextlib.ExitStack() as closing:

            def opened(name: str, mark: LogPosition) -> LogWriter:
                return closing.enter_context(
                    contextlib.closing(LogWriter(self.folder / name, mark))
                )

            history = opened(layout.HISTORY, start.history)
            lineage = opened(layout.LINEAGE, start.lineage) if recorder else None
            closing.callback(self._save_on_leaving, os.getpid(), history, lineage)
            for row, scored, played in self._steps(start):
                seconds = time.monotonic() - began
                if start.population and progress is start.progress:
                    # The checkpoint already has this generation's time.
                    began, seconds = time.monotonic() - start.seconds, start.seconds
                if history.columns:
                    refuse_new_columns(row.generation, row.measures | row.log, history.columns)
                saved = Checkpoint(
                    progress,
                    scored.trees,
                    history.mark,
                    seconds=seconds,
                    played=played,
                    log=row.log,
                    sample=sample_of(scored, self.experiment) if self._has_user_scores else None,
                )
                if lineage and recorder:
                    saved = dataclasses.replace(
                        saved, lineage=lineage.mark, origins=recorder.origins
                    )
                    lineage.append(list(recorder.rows(row.generation, scored)))
                if row.generation in changes:  # a best fitness under earlier rules no longer counts
                    progress = dataclasses.replace(progress, record=None)
                progress = update_progress(progress, row)
                history.append([row.as_dict()])
                self._unsaved = saved
                reason = reason_to_stop(config, self.problem.measure, row, progress, seconds)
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
        row, scored, _ = next(step for step in self._steps(start) if step.row.generation >= last)
        self._finish(row, scored, "generations" if last >= self.config.generations else REQUEST)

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
            checkpoint = dataclasses.replace(checkpoint, algorithm=self.search.state())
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
