"""The loop of a run: score, log, breed; and at the end, choose the champion and save it."""

import contextlib
import dataclasses
import functools
import logging
import os
import time
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

import numpy as np

from gp_snake.config.schema import Config
from gp_snake.files import write_atomically
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import from_log
from gp_snake.gp.sexpr import program_file
from gp_snake.gp.streams import stream_key
from gp_snake.parallel.workers import Workers
from gp_snake.runs import folder as layout
from gp_snake.runs.champion import choose_champion, validate_bests
from gp_snake.runs.checkpoint import Checkpoint, Progress, save_checkpoint, versions
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.history import Generation, describe
from gp_snake.runs.lineage import LineageRecorder
from gp_snake.runs.logfile import LogWriter, Mark
from gp_snake.runs.operators import Search
from gp_snake.runs.tables import csv_lines

CHECKPOINT_SECONDS = 2.0
_WORK_PER_CHECKPOINT = 100  # times as long as it took to write, so they cost at most 1%

REQUEST = "request"  # the `stopped_by` of a run that its user has finished early

log = logging.getLogger(__name__)

Draw = Callable[[Path], bytes]  # the curves of a run folder; views lie above this layer


class StopRequested(KeyboardInterrupt):
    """The web page has asked this run to stop."""


def save_picture(path: Path, draw: Callable[[], bytes]) -> None:
    """A picture can be drawn again from the data, so a fault in it must not cost the work."""
    try:
        write_atomically(path, draw())
    except Exception as error:
        log.warning("Warning: %s could not be drawn (%r). `plot` can try again.", path, error)
        with contextlib.suppress(OSError):
            path.unlink()  # an earlier one would show other data


def update_progress(progress: Progress, row: Generation) -> Progress:
    best = float(np.nan_to_num(row.best_log_fitness))  # JSON has no infinity
    if progress.record is None or best > progress.record:
        progress = dataclasses.replace(progress, record=best, record_generation=row.generation)
    return dataclasses.replace(progress, generation=row.generation + 1, games=row.games)


def reason_to_stop(
    config: Config, measure: str, row: Generation, progress: Progress, seconds: float
) -> str | None:
    """The key that ends the run after this generation, if any does."""
    stop = config.stop
    if stop.target is not None and row.measures[f"best_{measure}"] >= stop.target:
        return "target"
    if stop.stagnation and row.generation - progress.record_generation >= stop.stagnation:
        return "stagnation"
    if stop.games and row.games + config.population * config.fitness.games > stop.games:
        return "games"
    if row.generation >= config.generations:
        return "generations"
    return "seconds" if stop.seconds and seconds >= stop.seconds else None


class Loop:
    """One run in a folder that the caller has locked."""

    def __init__(
        self, folder: Path, experiment: Experiment, workers: Workers, draw: Draw | None
    ) -> None:
        assert experiment.config.seed is not None
        self.folder = folder.absolute()  # the process may change its directory between two rows
        self.experiment, self.workers, self.draw = experiment, workers, draw
        self.config, self.seed = experiment.config, experiment.config.seed
        self.problem, self.search = experiment.problem, Search(experiment)
        self._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS
        self._unsaved: Checkpoint | None = None

    def generations(self, start: Checkpoint | None) -> Generator[Generation, None, None]:
        """Each generation once it is logged. Exhausting this finishes the run."""
        stop_file = self.folder / layout.STOP
        stop_file.unlink(missing_ok=True)  # it was meant for an earlier process
        if start is None:
            start = Checkpoint(Progress(), self.search.first_generation(self.seed))
            save_checkpoint(self.folder, self.config, start)
        config, progress = self.config, start.progress
        unscored, bred = start.population, None
        began = time.monotonic() - start.seconds
        with contextlib.ExitStack() as closing:

            def opened(name: str, mark: Mark) -> LogWriter:
                return closing.enter_context(
                    contextlib.closing(LogWriter(self.folder / name, mark))
                )

            history = opened(layout.HISTORY, start.history)
            lineage = opened(layout.LINEAGE, start.lineage) if config.lineage else None
            family = LineageRecorder(config, self.problem, start.origins) if lineage else None
            closing.callback(self._save_on_leaving, os.getpid(), history, lineage)
            while True:
                number = progress.generation
                scored = self._scored(unscored, number)
                seconds = time.monotonic() - began
                before = Checkpoint(progress, scored.trees, history.mark, seconds=seconds)
                if lineage and family:
                    family.meet(number, scored.trees, bred)
                    before = dataclasses.replace(
                        before, lineage=lineage.mark, origins=family.origins
                    )
                    lineage.append(list(family.rows(number, scored)))
                games = progress.games + config.population * config.fitness.games
                row = describe(number, scored, games)
                progress = update_progress(progress, row)
                history.append([row.as_dict()])
                self._unsaved = before
                reason = reason_to_stop(config, self.problem.measure, row, progress, seconds)
                if reason or time.monotonic() > self._next_checkpoint:
                    self._save(history, lineage)
                yield row
                if reason:
                    break
                if os.path.exists(stop_file):
                    stop_file.unlink(missing_ok=True)
                    raise StopRequested("The run was stopped from the web page.")
                bred = self.search.offspring(self.seed, number + 1, scored)
                unscored = bred.trees
        self._save_population(scored)
        self._finish(row.generation, reason)

    def finishing(self, start: Checkpoint, last: int) -> Generator[Generation, None, None]:
        """No new generation. Exhausting this chooses the champion among those that are logged.

        After a kill the checkpoint may be a few generations older than the `last` logged one, and
        `population.csv` is then that older generation.
        """
        yield from ()
        self._save_population(self._scored(start.population, start.progress.generation))
        self._finish(last, "generations" if last >= self.config.generations else REQUEST)

    def _scored(self, trees: Sequence[Tree], number: int) -> Scored:
        games = Games(stream_key(self.seed, "training", number), self.config.fitness.games)
        return self.problem.score(trees, games, self.workers)

    def _save(self, *logs: LogWriter | None) -> None:
        if self._unsaved is None:
            return
        began = time.monotonic()
        for writer in filter(None, logs):
            writer.sync()  # what a checkpoint vouches for must reach the disk before it does
        save_checkpoint(self.folder, self.config, self._unsaved)
        now, self._unsaved = time.monotonic(), None
        self._next_checkpoint = now + max(CHECKPOINT_SECONDS, _WORK_PER_CHECKPOINT * (now - began))

    def _save_on_leaving(self, owner: int, *logs: LogWriter | None) -> None:
        """If this fails, the earlier checkpoint still holds. A forked child must write nothing."""
        if os.getpid() == owner:
            with contextlib.suppress(OSError):
                self._save(*logs)

    def _save_population(self, scored: Scored) -> None:
        trees = scored.trees
        logs, behaviours = scored.scores.log_fitness.tolist(), scored.scores.behaviours.tolist()
        columns = {
            "index": range(len(trees)),
            "fitness": map(from_log, logs),
            "log_fitness": logs,
            **{f"mean_{name}": values.tolist() for name, values in scored.means.items()},
            "size": scored.scores.sizes.tolist(),
            "behaviour": behaviours,
            "program": map(str, trees),
        }
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        write_atomically(self.folder / layout.POPULATION, csv_lines(rows))

    def _finish(self, last: int, reason: str) -> None:
        """The summary is written last: a folder that has one is complete."""
        finalists = validate_bests(self.folder, self.experiment, self.workers)
        problem, games = self.problem, self.config.champion
        chosen = choose_champion(finalists, self.experiment, self.workers)
        held_out = Games(stream_key(self.seed, "held-out"), games.held_out)
        champion = problem.judge(chosen.tree, held_out, self.workers)
        champion |= {"generation": chosen.generation, "size": len(chosen.tree)}
        mean = champion[f"mean_{problem.measure}"]
        note = (
            f"The champion of seed {self.seed}, from generation {chosen.generation}: mean "
            f"{problem.measure} {mean:.2f} on {problem.result_heading(champion)}."
        )
        for name, key in [(layout.CHAMPION, "program"), (layout.SIMPLIFIED, "simplified")]:
            comments = problem.comments(problem.parse(champion[key]))
            write_atomically(self.folder / name, program_file(champion[key], comments, note))
        if self.draw:
            save_picture(self.folder / layout.PLOT, functools.partial(self.draw, self.folder))
        summary = {
            "versions": versions(),
            "name": self.config.name,
            "problem": self.config.problem,
            "seed": self.seed,
            "generations": last,
            "games": (last + 1) * self.config.population * self.config.fitness.games,
            "stopped_by": reason,
            "champion": champion,
        }
        layout.write_json(self.folder / layout.SUMMARY, summary)
        for name in (layout.EARLIER_SUMMARY, layout.STOP):
            (self.folder / name).unlink(missing_ok=True)
