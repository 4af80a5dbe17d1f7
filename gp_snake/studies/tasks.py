"""Carrying out runs of a study side by side. Each run stays on one core or Dask worker."""

import contextlib
import tempfile
from collections import deque
from collections.abc import Generator, Iterator
from concurrent import futures
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.files import write_atomically
from gp_snake.base.parallel.processes import Processes, can_start
from gp_snake.base.parallel.workers import job_count, open_workers
from gp_snake.parts.collection import Sources
from gp_snake.runs.bind import Bound
from gp_snake.runs.champion import validate_bests
from gp_snake.runs.check import change_in_words, has_changed
from gp_snake.runs.run import start_or_resume_run
from gp_snake.store import folder as layout
from gp_snake.store.plan import Variant, save_failure
from gp_snake.studies.counting import planned_run

_WAIT_SECONDS = 0.5  # on Windows, Ctrl-C cannot interrupt a wait that has no time limit
# Of the system's errors, only these can mean that the code is wrong. Others, such as a full disk or
# a lost connection, can strike any run.
_WRONG_PATHS = (FileNotFoundError, IsADirectoryError, NotADirectoryError)


class Task(NamedTuple):
    folder: Path
    variant: Variant
    seed: int
    sources: Sources


class Outcome(NamedTuple):
    folder: Path
    error: str | None = None  # why the run is still unfinished, unless it failed by its own error
    contents: dict[str, bytes] | None = None  # the files of a run made on another machine


def _in_words(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _failure(task: Task, error: BaseException) -> Outcome:
    return Outcome(task.folder, _in_words(error))


def _is_runs_own(error: BaseException) -> bool:
    """Return whether an error comes from a run's settings or code, and not from the machine."""
    cause = error.__cause__
    if isinstance(error, OSError | MemoryError) or isinstance(cause, MemoryError):
        return False
    return not isinstance(cause, OSError) or isinstance(cause, _WRONG_PATHS)


def require_same_scores(variant: Variant, bound: Bound, advice: str) -> None:
    """Raise `InputError` if a user's code gives different scores than when the study began."""
    if variant.probe and has_changed(bound, variant.probe):
        raise InputError(f"In {variant.label!r}, {change_in_words(bound)}. {advice}")


def _complete_run(task: Task, folder: Path) -> None:
    """Start or resume a task's run in `folder`, or add the validation curve that it lacks.

    If the run fails by its own error, that is a result: it is stored in the folder, and not raised.
    """
    bound = Bound(task.variant.spec.with_settings(seed=task.seed), task.sources.load())
    require_same_scores(task.variant, bound, "This run would not compare with the study's others.")
    stored = None if layout.is_unused(folder) else planned_run(folder, task.variant, task.seed)
    if stored and stored.summary:
        with layout.locked(folder), open_workers(1) as workers:
            validate_bests(folder, bound, len(stored.best_programs) - 1, workers)
        return
    with start_or_resume_run(bound, folder) as run:
        try:
            deque(run.generations, maxlen=0)
        except Exception as error:
            if not _is_runs_own(error):
                raise
            save_failure(folder, _in_words(error))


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


def outcomes_of(
    tasks: list[Task], jobs: int | None, dask: str | None
) -> Generator[Outcome, None, None]:
    """Carry out the tasks, and yield each one's outcome as it comes."""
    if dask is not None:
        new = [task for task in tasks if not task.folder.exists()]
        # A run that was begun on this machine is finished on it.
        tasks = [task for task in tasks if task.folder.exists()]
        yield from _on_cluster(new, dask) if new else ()
    count = min(job_count(jobs), len(tasks))
    yield from _in_processes(tasks, count) if count > 1 and can_start() else map(_run_here, tasks)
