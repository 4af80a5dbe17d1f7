"""Starting and resuming runs. Every check is made before a folder is touched."""

import contextlib
import logging
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.parallel.workers import open_workers
from gp_snake.base.paths import shell_argument
from gp_snake.config.layers import Draft
from gp_snake.config.spec import Spec, checked_spec
from gp_snake.parts.collection import Parts
from gp_snake.parts.part import Part
from gp_snake.runs.bind import Bound
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.history import Generation
from gp_snake.runs.kept_code import with_code
from gp_snake.runs.loop import Loop
from gp_snake.runs.seeding import with_seed, with_seed_programs
from gp_snake.runs.trial import try_out
from gp_snake.store import folder as layout
from gp_snake.store import migrate
from gp_snake.store.checkpoint import Checkpoint, load_checkpoint, save_checkpoint, versions
from gp_snake.store.logs import keep_whole_rows
from gp_snake.store.run import Run
from gp_snake.store.specs import read_spec, record_change, write_config, write_spec

log = logging.getLogger(__name__)


class Resources(NamedTuple):
    """The means by which a run is carried out. Neither changes a result."""

    jobs: int | None = None
    dask: str | None = None


class OpenRun(NamedTuple):
    folder: Path
    bound: Bound
    last_generation: int  # at which its limits will end it, as far as can be told
    generations: Iterator[Generation]  # those to come; exhausting the iterator finishes the run

    @property
    def _budget(self) -> int | None:
        """`stop.games`, if the algorithm may spend it in a way that nobody can foresee."""
        config = self.bound.config
        return config.stop.games if config.algorithm.is_plugin else None

    @property
    def progress(self) -> tuple[str, int]:
        """What a progress bar counts, and up to which number."""
        return ("Games", self._budget) if self._budget else ("Generation", self.last_generation)

    def steps_done(self, row: Generation) -> int:
        return min(row.games, self._budget) if self._budget else row.generation


@contextlib.contextmanager
def _opened(folder: Path, loop: Loop, rows: Generator[Generation, None, None]) -> Iterator[OpenRun]:
    with contextlib.closing(rows):
        yield OpenRun(folder, loop.bound, loop.search.dealer.last_generation, rows)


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
    # A plug-in gets the config's files only from its second load on.
    parts = experiment.parts.sources().load() if experiment.parts.files else experiment.parts
    spec = with_seed(with_seed_programs(Bound(experiment.spec, parts)))
    try_out(Bound(spec, parts), experiment.keys_for_algorithm, is_new_run=True)
    bound = Bound(spec, parts.sources().load())  # the trial may have changed a plug-in's globals
    with open_workers(*resources) as workers:
        folder = out or layout.new_folder(spec.config.name)
        layout.make_folder(folder)
        with layout.locked(folder):
            _refuse_if_used(folder)  # another run may have used it since the first check
            write_spec(folder, spec, bound.parts)
            loop = Loop(folder, bound, workers)
            with _opened(folder, loop, loop.generations()) as run:
                yield run


def _warn_of_other_versions(checkpoint: Checkpoint) -> None:
    then, now = checkpoint.versions, versions()
    if changed := [f"{n} {then[n]} (now {now[n]})" for n in now if then.get(n, now[n]) != now[n]]:
        log.warning(
            "Warning: this run was made with other versions: %s. The rest of it may differ from "
            "an unbroken run.",
            ", ".join(changed),
        )


@contextlib.contextmanager
def start_or_resume_run(bound: Bound, folder: Path) -> Iterator[OpenRun]:
    """Open a study's run on one core. Its code has been tried, and any stored spec is the same."""
    layout.make_folder(folder)
    with layout.locked(folder), open_workers(1) as workers:
        if layout.is_unused(folder):
            write_spec(folder, bound.spec, bound.parts)
        if start := load_checkpoint(folder, bound.spec):
            _warn_of_other_versions(start)
        loop = Loop(folder, bound, workers, start)
        with _opened(folder, loop, loop.generations()) as run:
            yield run


def _ending_at(spec: Spec, parts: Parts, generations: int | None, reached: int) -> Spec:
    """Return the spec of a resumed run that is to end at `generations`, if that is given."""
    if generations is not None:
        draft = Draft.of(spec.settings).with_values({"generations": generations}, "The arguments")
        spec = checked_spec(draft, spec.parts, spec.files, parts.options)
    if spec.config.most_generations < reached:
        raise InputError(
            f"The run has already reached generation {reached}, so it cannot end at "
            f"{spec.config.generations}."
        )
    return spec


def _store_changes(stored: Run, bound: Bound, start: Checkpoint | None) -> bool:
    """Store a resumed run's new spec, and return whether any of its code or files has changed."""
    old, new = stored.spec, bound.spec
    replaced = [
        before
        for before, after in zip(old.parts, new.parts, strict=True)
        if (before.function, before.sha256, old.files) != (after.function, after.sha256, new.files)
    ]
    if replaced:
        generation = start.progress.generation if start else 0
        record_change(stored.folder, new, bound.parts, replaced, generation)
    elif new.config != old.config:
        write_config(stored.folder, new)
    if start and (replaced or new.config.stop != old.config.stop):  # it has the settings too
        save_checkpoint(stored.folder, new, start)
    return bool(replaced)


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
    read_spec(folder)  # so that no lock is left in a folder that is not a run's
    with layout.locked(folder), open_workers(*resources) as workers:
        stored = Run(folder)  # again, now that nobody else can change it
        saved, parts, _ = with_code(stored.spec, folder, given)
        parts.require(saved.used_parts, folder)
        start = load_checkpoint(folder, stored.spec)
        reached = start.progress.generation if start else 0
        spec = _ending_at(saved, parts, generations, reached)
        if stored.summary and start and spec.config == saved.config:
            can_go_on = stored.stopped_by in ("generations", "seconds", layout.REQUEST)
            if finish or reached == spec.config.most_generations or not can_go_on:
                log.info("%s has already finished.", folder)
                yield OpenRun(folder, Bound(spec, parts), reached, iter(()))
                return
        if finish and not keep_whole_rows(folder / layout.HISTORY):
            raise InputError("This run has no generation yet, so it cannot have a champion.")
        if spec.config.stop.games and stored.has_miscounted_games:
            spec = migrate.with_same_length(spec)
            log.info("This run's budget is now %s evaluations.", spec.config.stop.evaluations)
        if start:
            _warn_of_other_versions(start)
            if stored.summary:  # a finished run that is resumed gets its whole time limit again
                start = start._replace(seconds=0.0)
        if not finish:
            try_out(Bound(spec, parts.sources().load()))
        bound = Bound(spec, parts.sources().load())
        loop = Loop(folder, bound, workers, start)
        loop.require_same_rows()
        # A summary marks a finished run, so it is renamed. The other results stay as they are until
        # new ones replace them.
        if stored.summary:
            (folder / layout.SUMMARY).replace(folder / layout.EARLIER_SUMMARY)
        loop.has_new_code = _store_changes(stored, bound, start)
        with _opened(folder, loop, loop.finishing() if finish else loop.generations()) as run:
            yield run
