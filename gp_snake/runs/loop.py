"""The loop of a run, which logs and checkpoints each generation, whatever the algorithm."""

import contextlib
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
from gp_snake.gp.language import to_exact_text
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import are_alike, have_changed
from gp_snake.runs.bind import Bound
from gp_snake.runs.check import change_in_words, sample_of
from gp_snake.runs.finishing import finish_run
from gp_snake.runs.history import (
    NAMED,
    Generation,
    best_so_far,
    generation_row,
    index_of,
    named_best,
    refuse_new_columns,
)
from gp_snake.runs.search import BudgetSpent, Search
from gp_snake.runs.stopping import Stopping
from gp_snake.store import folder as layout
from gp_snake.store.checkpoint import Best, Checkpoint, PlayCount, Progress, Sample, save_checkpoint
from gp_snake.store.logs import LogPosition, LogReader, LogWriter
from gp_snake.store.specs import record_change

CHECKPOINT_SECONDS = 2.0
# The time between checkpoints is at least this many times the time that the last one took to write,
# so checkpoints cost at most 1% of a run.
_WORK_PER_CHECKPOINT = 100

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
    """One run in a folder that the caller has locked, from its checkpoint `start` if it has one.

    Attributes:
        has_new_code: Set this if a plug-in or a file has changed since the checkpoint.
    """

    def __init__(
        self, folder: Path, bound: Bound, workers: Workers, start: Checkpoint | None = None
    ) -> None:
        self.folder = folder.absolute()  # the process may change its directory between two rows
        self.bound = bound
        self.has_new_code = False
        self._workers = workers
        self._score = functools.partial(bound.training.score, workers=workers)
        self.search = Search(bound, self._score)
        self._is_new = start is None
        self._start = start or Checkpoint()
        with layout.blaming(folder / layout.CHECKPOINT):
            self._population = list(map(bound.problem.parse, self._start.population))
        self._have_scores_changed = False  # since the checkpoint
        self._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS
        self._unsaved: tuple[Checkpoint, Scored] | None = None

    def require_same_rows(self) -> None:
        """Raise `InputError` if a problem's rows are no longer those that the run has split."""
        start, spec = self._start, self.bound.spec
        if start.training_rows is None or start.sample is None:
            return
        games = self.search.restore_games(start.progress.generation, start.search)
        has_changed = start.training_rows != self.bound.problem.game_count
        if not has_changed and spec.settings["split"] != "none":
            has_changed = self._gives_other_scores(start.sample, games)
        if has_changed:
            raise InputError(
                f"This run cannot go on, as {change_in_words(self.bound)}. Its rows would be split "
                "anew, and training rows could then be called held-out. Restore the problem, or "
                "start a new run."
            )

    def _gives_other_scores(self, sample: Sample, games: Games) -> bool:
        spec = self.bound.spec
        return have_changed(sample, lambda: sample_of(self._score(self._population, games), spec))

    def _steps(self) -> Iterator[Step]:
        """Yield the checkpoint's generation, scored again, and then new generations."""
        search, start, config = self.search, self._start, self.bound.config
        budget = config.stop.games
        first = start.progress.generation
        games, played, best = start.games, start.played, start.best
        for number in count(first):
            is_restored = number == first and bool(start.population)
            if is_restored:
                scored = search.restore(first, self._population, start.search, start.origins)
                logged = start.log
                if self._check_for_changed_scores(scored):
                    self._have_scores_changed = search.has_stale_scores = True
                    best = None
            else:
                try:
                    scored, cost = search.generation(number, budget and budget - games)
                except BudgetSpent as spent:
                    if number:
                        return
                    fault = f"{budget:,} games do not pay for one generation of {spent.args[0]:,}"
                    raise InputError(f"stop.games: {fault}.") from None
                logged = search.log(number, scored)
                games += cost.games
                if played:
                    programs = played.programs + cost.programs_played
                    played = PlayCount(programs, played.games + cost.games_played)
            if is_restored and best and best.games == NAMED:  # the algorithm has been asked already
                index = index_of(best, scored)
            elif named := search.best(number):
                best = named_best(named)
                index = index_of(best, scored)
            else:
                earlier = None if config.algorithm.chooses_games else best
                best, index = best_so_far(scored, search.games(number), earlier)
            row = generation_row(number, scored, best, index, games, played, logged)
            yield Step(row, scored, played, best, is_restored)

    def _check_for_changed_scores(self, scored: Scored) -> bool:
        """Return whether the checkpoint's programs now get other scores, and record any change.

        The run goes on, as it does after a change to a plug-in.
        """
        spec, sample = self.bound.spec, self._start.sample
        generation = self._start.progress.generation
        if sample is None or are_alike(sample, sample_of(scored, spec)):
            return False
        if self.has_new_code:  # that change has been reported and recorded
            return True
        if not self._gives_other_scores(sample, self.search.games(generation)):
            return False
        log.warning(
            "Warning: %s. What follows may differ from what the run's config gives.",
            change_in_words(self.bound),
        )
        record_change(self.folder, spec, self.bound.parts, spec.scoring_parts, generation)
        return True

    def generations(self) -> Generator[Generation, None, None]:
        """Yield each generation once it is logged. Exhausting the generator finishes the run."""
        spec, start, recorder = self.bound.spec, self._start, self.search.lineage
        stop_file = self.folder / layout.STOP
        stop_file.unlink(missing_ok=True)  # it was meant for an earlier process
        if self._is_new:
            save_checkpoint(self.folder, spec, start)
        stopping, progress = Stopping(self.bound, self.search, self._workers), start.progress
        has_user_scores = bool(spec.scoring_parts)
        began = time.monotonic() - start.seconds
        with contextlib.ExitStack() as closing:

            def opened(name: str, mark: LogPosition) -> LogWriter:
                return closing.enter_context(
                    contextlib.closing(LogWriter(self.folder / name, mark))
                )

            history = opened(layout.HISTORY, start.history)
            lineage = opened(layout.LINEAGE, start.lineage) if recorder else None
            closing.callback(self._save_on_leaving, os.getpid(), history, lineage)
            for row, scored, played, best, is_restored in self._steps():
                seconds = time.monotonic() - began
                if is_restored:  # the checkpoint already has this generation's time
                    began, seconds = time.monotonic() - start.seconds, start.seconds
                    if self._have_scores_changed:
                        progress = Progress(progress.generation)
                if history.columns:
                    refuse_new_columns(row.generation, row.measures | row.log, history.columns)
                saved = Checkpoint(
                    progress,
                    history.mark,
                    seconds=seconds,
                    games=row.games,
                    played=played,
                    best=best,
                    log=row.log,
                    training_rows=self.bound.problem.game_count if spec.config.has_rows else None,
                    sample=sample_of(scored, spec) if has_user_scores else None,
                )
                if lineage and recorder:
                    saved = saved._replace(lineage=lineage.mark, origins=recorder.origins)
                    lineage.append(list(recorder.rows(row.generation, scored)))
                history.append([row.as_dict()])
                self._unsaved = saved, scored
                progress = stopping.progress_after(progress, row)
                reason = stopping.reason(row, progress, seconds)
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
        reason = reason or "games"  # the steps end by themselves only when the budget is spent
        finish_run(self.folder, self.bound, self.search, row, scored, reason, self._workers)

    def finishing(self) -> Generator[Generation, None, None]:
        """Finish the run where its log ends. Exhausting this empty generator does the work.

        The champion is chosen among the logged generations. The checkpoint may be a few generations
        older. Those are then made again, so that the population and the archive match the log.
        """
        yield from ()
        last = LogReader(self.folder / layout.HISTORY).row_count() - 1
        row, scored, *_ = next(step for step in self._steps() if step.row.generation >= last)
        reason = "generations" if last >= self.bound.config.most_generations else layout.REQUEST
        finish_run(self.folder, self.bound, self.search, row, scored, reason, self._workers)

    def _save(self, *logs: LogWriter | None) -> None:
        if self._unsaved is None:
            return
        (checkpoint, scored), began = self._unsaved, time.monotonic()
        try:
            population = list(map(to_exact_text, scored.trees))
            checkpoint = checkpoint._replace(population=population, search=self.search.state())
        except InputError:
            self._unsaved = None  # or `_save_on_leaving` would fail in the same way
            raise
        for writer in filter(None, logs):
            writer.sync()  # the rows must reach the disk before the checkpoint that relies on them
        save_checkpoint(self.folder, self.bound.spec, checkpoint)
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
