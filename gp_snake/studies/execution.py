"""Carrying out a study's missing runs. Each run stays on one core or Dask worker."""

import contextlib
import functools
import os
import re
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent import futures
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, quoted
from gp_snake.base.files import write_atomically
from gp_snake.base.parallel.processes import Processes, can_start
from gp_snake.base.parallel.workers import job_count, open_workers
from gp_snake.base.paths import user_path
from gp_snake.config.layers import Draft
from gp_snake.parts.part import Part
from gp_snake.runs.champion import validate_bests
from gp_snake.runs.check import scoring_parts, take_probe
from gp_snake.runs.finishing import Draw, save_picture
from gp_snake.runs.run import Resources, resume_run, start_run
from gp_snake.runs.trial import try_out
from gp_snake.store import folder as layout
from gp_snake.store.tables import csv_lines
from gp_snake.studies import failures, statistics
from gp_snake.studies.metric import checked_metric, figure_names
from gp_snake.studies.migration import require_same_costs, with_defaults_of
from gp_snake.studies.plan import Plan, Variant, load_plan
from gp_snake.studies.results import PLOT, Results, planned_run
from gp_snake.studies.stored import (
    is_study,
    plan_with_kept_code,
    reconcile_plan,
    require_same_scores,
    save_plan,
    saved_plan,
)
from gp_snake.version import __version__

# The lock that a shard holds briefly while it writes the plan or the tables.
_SHARED_FILES_LOCK = f"{layout.LOCK}-turn"
_WAIT_SECONDS = 0.5  # on Windows, Ctrl-C cannot interrupt a wait that has no time limit


class Shard(NamedTuple):
    """Every `total`th run of a study, starting with run `number`, which counts from 1."""

    number: int = 1
    total: int = 1

    @classmethod
    def read(cls, text: str | None) -> "Shard":
        found = re.fullmatch(
            r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", "1/1" if text is None else str(text)
        )
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise InputError(
                f"A shard is I/N, with I from 1 to N, such as 2/8; not {quoted(text)}."
            )
        return cls(int(found[1]), int(found[2]))


class Task(NamedTuple):
    folder: Path
    variant: Variant
    seed: int
    draw: Draw | None


class Outcome(NamedTuple):
    folder: Path
    error: str | None = None  # why the run is still unfinished, unless it failed by its own error
    contents: dict[str, bytes] | None = None  # the files of a run made on another machine


def _failure(task: Task, error: BaseException) -> Outcome:
    return Outcome(task.folder, failures.in_words(error))


def _complete_run(task: Task, folder: Path) -> None:
    """Start or resume a task's run in `folder`, or add the validation curve that it lacks.

    If the run fails by its own error, that is stored in the folder, and not raised.
    """
    experiment = task.variant.experiment.with_seed(task.seed).with_copies_of_passed_code()
    require_same_scores(task.variant, "This run would not compare with the study's others.")
    resources = Resources(jobs=1, draw=task.draw, tries_plugins=False)
    if layout.is_unused(folder):
        opened = start_run(experiment, folder, resources)
    elif (folder / layout.SUMMARY).exists():  # finished by a release without validation curves
        last = len(planned_run(folder, task.variant, task.seed).best_programs) - 1
        with layout.locked(folder), open_workers(1) as workers:
            validate_bests(folder, experiment.with_fresh_plugins(), last, workers)
        return
    else:
        planned_run(folder, task.variant, task.seed)
        opened = resume_run(folder, None, experiment.used_parts, resources)
    with opened as run:
        try:
            deque(run.generations, maxlen=0)
        except Exception as error:
            if not failures.is_runs_own(error):
                raise
            failures.save_failure(folder, error)


def _run_here(task: Task) -> Outcome:
    try:
        _complete_run(task, task.folder)
    except Exception as error:
        return _failure(task, error)
    return Outcome(task.folder)


def _run_on_worker(task: Task) -> Outcome:
    """Make a run on a Dask worker and return its files, as the worker may not share our disk."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            _complete_run(task, Path(scratch))
            paths = [p for p in Path(scratch).rglob("*") if p.is_file() and p.name != layout.LOCK]
            contents = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}
            return Outcome(task.folder, contents=contents)
    except Exception as error:
        return _failure(task, error)


def _store(outcome: Outcome) -> Outcome:
    """Write the files of a run from another machine. The folder appears whole or not at all."""
    if outcome.contents:
        draft = outcome.folder.with_name(f".{outcome.folder.name}.tmp")
        for name, content in outcome.contents.items():
            layout.make_folder((draft / name).parent)
            write_atomically(draft / name, content)
        draft.replace(outcome.folder)
    return outcome


def _on_cluster(tasks: list[Task], address: str) -> Iterator[Outcome]:
    """Yield the tasks' outcomes from a Dask cluster.

    When a worker dies, Dask also blames the tasks that were only waiting there. So each blamed task
    is tried again alone.
    """
    from gp_snake.base.parallel.cluster import Cluster, WorkersKilled

    with contextlib.closing(Cluster(address)) as cluster:
        rounds = deque([tasks])
        while rounds:
            together = rounds.popleft()
            for place, result in cluster.as_they_finish(_run_on_worker, together):
                if not isinstance(result, WorkersKilled):
                    yield _store(result)
                elif len(together) > 1:
                    rounds.append([together[place]])
                else:
                    yield _failure(together[place], result)


def _in_processes(tasks: list[Task], count: int) -> Iterator[Outcome]:
    """Yield the tasks' outcomes from a pool of `count` processes.

    A process that dies breaks the pool. Each run that was under way is then tried again alone.
    """
    waiting = deque(tasks)
    while waiting:
        running: dict[futures.Future[Outcome], Task] = {}
        with (
            contextlib.closing(Processes(count)) as pool,
            contextlib.suppress(futures.BrokenExecutor),
        ):
            while waiting or running:
                while waiting and len(running) < count:
                    running[pool.submit(_run_here, waiting[0])] = waiting[0]
                    waiting.popleft()
                for done in futures.wait(running, _WAIT_SECONDS, futures.FIRST_COMPLETED).done:
                    outcome = done.result()
                    del running[done]
                    yield outcome
        for task in running.values():
            if count > 1:
                yield from _in_processes([task], 1)  # the run resumes from its checkpoint
            else:
                yield Outcome(task.folder, "Its process was killed.")


def _outcomes(
    tasks: list[Task], jobs: int | None, dask: str | None
) -> Generator[Outcome, None, None]:
    if dask is not None:
        new = [task for task in tasks if not task.folder.exists()]
        # A run that was begun on this machine is finished on it.
        tasks = [task for task in tasks if task.folder.exists()]
        yield from _on_cluster(new, dask) if new else ()
    count = min(job_count(jobs), len(tasks))
    yield from _in_processes(tasks, count) if count > 1 and can_start() else map(_run_here, tasks)


class OpenStudy(NamedTuple):
    missing: int  # the number of this shard's runs that are still to do
    planned: int  # the number of all this shard's runs
    outcomes: Iterator[Outcome]  # exhausting the iterator finishes the shard


def _is_to_do(task: Task, plan: Plan) -> bool:
    if not (task.folder / layout.SUMMARY).exists():
        return not (task.folder / layout.FAILURE).exists()
    return plan.target is not None and not (task.folder / layout.VALIDATION).exists()


def _with_probe(variant: Variant) -> Variant:
    """Return the variant with a probe, after checking that its plug-ins still match the probe.

    Even a new probe is checked, since each load of the plug-ins may make different data.
    """
    if variant.probe is None:
        variant = variant._replace(probe=take_probe(variant.experiment))
    require_same_scores(
        variant, "A study's runs must all solve one problem. Restore it, or choose another --out."
    )
    return variant


def _require_way_to_check(variant: Variant, folder: Path) -> None:
    """Raise `InputError` if nothing could show that the problem is still that of earlier runs."""
    if variant.probe and variant.probe.scores is None and not variant.gives_files:
        raise InputError(
            f"The study in {folder} cannot be added to. The scores of "
            f"{scoring_parts(variant.experiment)[0].origin} do not repeat, so a change to its data "
            "would go unnoticed. If it reads no data file, write `files: []` in the config. "
            "Otherwise list its data under `files`, and choose another --out."
        )


def requested_plan(
    source: str | os.PathLike[str] | Mapping[str, Any],
    assignments: Sequence[str],
    values: Mapping[str, Any],
    given: Sequence[Part],
    out: Path | None = None,
) -> tuple[Plan, Path]:
    """Return the plan in a config or a study's folder, and the folder to carry it out in."""
    if isinstance(source, str | os.PathLike) and is_study(folder := user_path(source)):
        if assignments or values:
            raise InputError(f"{folder} is a study's folder. To change settings, give its config.")
        return plan_with_kept_code(folder, given), out or folder

    def folder_for(name: str) -> Path:
        return out or layout.RESULTS / layout.file_name(name)

    stored_in = functools.cache(saved_plan)

    def keep_defaults(name: str, draft: Draft) -> Draft:
        folder = folder_for(name)
        return with_defaults_of(stored_in(folder), draft) if is_study(folder) else draft

    plan = load_plan(source, assignments, values, given, keep_defaults)
    return plan, folder_for(plan.name)


def _checked_plan(plan: Plan, folder: Path) -> Plan:
    """Return the plan to store, after trying its code and comparing it with any stored plan."""
    stored = saved_plan(folder) if is_study(folder) else None
    plan = reconcile_plan(plan if stored else plan._replace(version=__version__), stored, folder)
    found = {v.label: try_out(v.experiment.isolated(), not stored) for v in plan.variants}
    plan = plan._replace(variants=list(map(_with_probe, plan.variants)))
    if plan.metric:
        names = {v.label: figure_names(v.experiment, found[v.label]) for v in plan.variants}
        plan = plan._replace(metric=checked_metric(plan.metric, names))
    tasks = _tasks(plan, folder, None)
    has_runs = any(task.folder.exists() for task in tasks)
    if stored and has_runs and any(_is_to_do(task, plan) for task in tasks):
        for variant in plan.variants:
            _require_way_to_check(variant, folder)
            require_same_costs(stored, variant, found[variant.label].cases)
    return plan


def _tasks(plan: Plan, folder: Path, draw: Draw | None) -> list[Task]:
    """Return all the study's runs, seed by seed, so that a study cut short is still balanced."""
    return [
        Task(variant.run_folder(folder, seed), variant, seed, draw)
        for seed in plan.seeds
        for variant in plan.variants
    ]


@contextlib.contextmanager
def open_study(plan: Plan, folder: Path, shard: Shard, resources: Resources) -> Iterator[OpenStudy]:
    """Start or continue a study in `folder`. Other shards may be at work there."""
    statistics.require_scipy()
    job_count(resources.jobs)
    # The order of these two checks matters: another shard may write the plan, and then its runs,
    # between them.
    if not layout.is_unused(folder) and not is_study(folder):
        raise InputError(f"{folder} already exists and is not a study. Choose another --out.")
    plan = _checked_plan(plan, folder)
    layout.make_folder(folder)
    own_lock = layout.LOCK if shard == Shard() else f"{layout.LOCK}-{shard.number}-of-{shard.total}"
    with layout.locked(folder, own_lock):
        with layout.locked(folder, _SHARED_FILES_LOCK, waits=True):
            if is_study(folder):  # again, now that nobody else can change it
                plan = reconcile_plan(plan, saved_plan(folder), folder)
            save_plan(folder, plan)
        tasks = _tasks(plan, folder, resources.draw)[shard.number - 1 :: shard.total]
        missing = [task for task in tasks if _is_to_do(task, plan)]
        with contextlib.closing(outcomes := _outcomes(missing, resources.jobs, resources.dask)):
            yield OpenStudy(len(missing), len(tasks), outcomes)


def write_results(folder: Path, draw: Callable[[Results], bytes]) -> Results:
    """Write the tables and the plot of all finished runs, whichever shard made them."""
    with layout.locked(folder, _SHARED_FILES_LOCK, waits=True):
        results = Results(folder)
        results.warn()
        if results.groups:
            for name, columns in results.tables().items():
                if name == "success" and results.target is None:
                    (folder / "success.csv").unlink(missing_ok=True)
                else:
                    rows = [list(columns), *zip(*columns.values(), strict=True)]
                    write_atomically(folder / f"{name}.csv", csv_lines(rows))
            save_picture(folder / PLOT, lambda: draw(results))
    return results
