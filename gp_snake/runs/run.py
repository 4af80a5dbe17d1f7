"""Starting and resuming runs. Every check is made before a folder is touched."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.files import write_atomically
from gp_snake.base.parallel.workers import open_workers
from gp_snake.base.paths import shell_argument
from gp_snake.config.checking import to_yaml
from gp_snake.config.layers import Draft
from gp_snake.gp.language import to_exact_text
from gp_snake.parts.collection import Plugins
from gp_snake.parts.part import Part
from gp_snake.parts.record import attach_code
from gp_snake.runs.experiment import Experiment, checked_experiment
from gp_snake.runs.finishing import Draw
from gp_snake.runs.history import Generation
from gp_snake.runs.kept_code import keep_plugins, record_change
from gp_snake.runs.loop import REQUEST, Loop
from gp_snake.runs.seeding import resolve_seeds
from gp_snake.runs.trial import try_out
from gp_snake.store import folder as layout
from gp_snake.store.checkpoint import Checkpoint, load_checkpoint, versions
from gp_snake.store.logs import keep_whole_rows
from gp_snake.store.run import read_summary, replaced_code, saved_experiment

log = logging.getLogger(__name__)


class Resources(NamedTuple):
    """The means by which a run is carried out. None of them changes a result."""

    jobs: int | None = None
    dask: str | None = None
    draw: Draw | None = None
    tries_plugins: bool = True  # false in a study, which tries the plug-ins before its runs start


class OpenRun(NamedTuple):
    folder: Path
    experiment: Experiment
    last_generation: int  # at which its limits will end it, as far as can be told
    generations: Iterator[Generation]  # those to come; exhausting the iterator finishes the run


def _refuse_if_used(folder: Path) -> None:
    if not layout.is_unused(folder):
        is_run = (folder / layout.CONFIG).exists()
        advice = (
            f", or continue it with `gp-snake resume {shell_argument(folder)}`" if is_run else ""
        )
        raise InputError(
            f"{folder} already exists and is never overwritten. Choose another --out{advice}."
        )


@contextlib.contextmanager
def start_run(experiment: Experiment, out: Path | None, resources: Resources) -> Iterator[OpenRun]:
    """Make a run's folder, which is `out` or a new one under `results/`, and hold its lock."""
    if out:
        _refuse_if_used(out)
    experiment = resolve_seeds(experiment)
    if resources.tries_plugins:
        try_out(experiment, is_new_run=True)
    experiment = experiment.with_fresh_plugins()
    with open_workers(resources.jobs, resources.dask) as workers:
        folder = out or layout.new_folder(experiment.config.name)
        layout.make_folder(folder)
        with layout.locked(folder):
            _refuse_if_used(folder)  # another run may have used it since the first check
            keep_plugins(folder, experiment.plugins)
            write_atomically(folder / layout.CONFIG, to_yaml(experiment.config))
            loop = Loop(folder, experiment, workers, resources.draw)
            with contextlib.closing(rows := loop.generations(None)):
                yield OpenRun(folder, experiment, loop.last_generation, rows)


def _warn_of_other_versions(checkpoint: Checkpoint) -> None:
    then, now = checkpoint.versions, versions()
    if changed := [f"{n} {then[n]} (now {now[n]})" for n in now if then.get(n, now[n]) != now[n]]:
        log.warning(
            "Warning: this run was made with other versions: %s. The rest of it may differ from "
            "an unbroken run.",
            ", ".join(changed),
        )


def with_code(stored: Experiment, given: Sequence[Part]) -> Experiment:
    """Return a stored experiment with the `given` parts' code. Other parts stay without code."""
    if not given:
        return stored
    plugins = attach_code(stored.plugins, list(stored.config.named_parts()), Plugins(given))
    try:
        return checked_experiment(Draft.of(stored.plugins.folder / layout.CONFIG), plugins)
    except InputError as error:
        raise InputError(
            f"This code no longer takes the run's settings. Restore its options.\n{error}"
        ) from None


@contextlib.contextmanager
def resume_run(
    folder: Path,
    generations: int | None,
    given: Sequence[Part],
    resources: Resources,
    finish: bool = False,
) -> Iterator[OpenRun]:
    """Continue a saved run with the `given` parts' code, and hold its lock.

    If `finish` is true, the run makes no new generation, and chooses its champion among those that
    it has.
    """
    if finish and generations is not None:
        raise InputError("A run can be finished now or continued to a generation, but not both.")
    saved_experiment(folder)  # so that no lock is left in a folder that is not a run's
    with layout.locked(folder), open_workers(resources.jobs, resources.dask) as workers:
        stored = saved_experiment(folder)  # again, now that nobody else can change it
        saved = with_code(stored, given).with_snapshot_of_problem()
        saved.plugins.require_code(saved.used_parts)
        start = load_checkpoint(folder, saved)
        experiment = saved if generations is None else saved.changed(generations=generations)
        config, reached = experiment.config, start.progress.generation if start else 0
        if config.most_generations < reached:
            raise InputError(
                f"The run has already reached generation {reached}, so it cannot end at "
                f"{config.generations}."
            )
        summary = read_summary(folder, experiment.problem.measures)
        reason = summary and summary.get("stopped_by")
        was_cut_short = reason in ("generations", "seconds", REQUEST)
        is_over = summary and (finish or reached == config.most_generations or not was_cut_short)
        if is_over and start and config == saved.config:
            log.info("%s has already finished.", folder)
            yield OpenRun(folder, experiment, reached, iter(()))
            return
        last = keep_whole_rows(folder / layout.HISTORY) - 1 if finish else 0
        if last < 0:
            raise InputError("This run has no generation yet, so it cannot have a champion.")
        if start:
            _warn_of_other_versions(start)
            if summary:  # a finished run that is resumed gets its whole time limit again
                start = dataclasses.replace(start, seconds=0.0)
        if resources.tries_plugins and not finish:
            try_out(experiment)
        experiment = experiment.with_fresh_plugins()
        if start and experiment.plugins.find("problem", config.problem):
            # Each load of a user's problem has nodes and types of its own.
            trees = [experiment.problem.parse(to_exact_text(tree)) for tree in start.population]
            start = dataclasses.replace(start, population=trees)
        # A summary marks a finished run, so it is renamed. The other results stay as they are until
        # new ones replace them.
        if summary:
            (folder / layout.SUMMARY).replace(folder / layout.EARLIER_SUMMARY)
        pairs = zip(stored.plugins, experiment.plugins, strict=True)
        if replaced := [old for old, new in pairs if old.version != new.version]:
            record_change(folder, replaced, experiment, reached)
        elif config != stored.config:
            repeats = not replaced_code(folder)
            write_atomically(folder / layout.CONFIG, to_yaml(config, repeats))
        loop = Loop(folder, experiment, workers, resources.draw, has_new_code=bool(replaced))
        rows = loop.finishing(start, last) if finish and start else loop.generations(start)
        with contextlib.closing(rows):
            yield OpenRun(folder, experiment, loop.last_generation, rows)
