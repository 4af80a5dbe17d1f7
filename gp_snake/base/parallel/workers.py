"""Spreading calls over the cores of this machine, or over a cluster."""

import contextlib
import functools
import logging
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from queue import Empty, SimpleQueue
from threading import Event, Thread, local
from typing import Any, Generic, Protocol, TypeVar

import joblib

from gp_snake.base.errors import InputError
from gp_snake.base.parallel.processes import Processes, can_start

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_JOBS = 1024
# Processes take a second or two to start, and every map then costs some milliseconds more. So we
# start processes only once maps slower than 0.15 s have taken 1 s in total.
_SLOW_MAP_SECONDS, _PATIENCE_SECONDS = 0.15, 1.0

log = logging.getLogger(__name__)


class Workers(Protocol):
    """Runs calls in parallel: either `Threads` or a Dask `Cluster`."""

    @property
    def count(self) -> int:
        """How many calls can run at once."""

    def map(
        self, function: Callable[[Task, Event | None], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        """Return `function(task, event)` for each task, in order, for calls that release the GIL.

        A long call should return early once its event is set.
        """

    def map_python(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """Return `function(task)` for each task, in order, for calls that hold the GIL.

        The tasks may be pickled, to be sent to other processes.
        """


class ThreadCache(local, Generic[Result]):
    """A least-recently-used cache of what a worker reuses between tasks, one for each thread."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[str, Result] = {}  # the most recently used comes last

    def get(self, key: str, make: Callable[[], Result]) -> Result:
        value = self._values[key] = self._values.pop(key) if key in self._values else make()
        if len(self._values) > self._size:
            del self._values[next(iter(self._values))]
        return value


def job_count(jobs: int | None) -> int:
    """Return the number of workers for `jobs`. None or -1 is all cores, and -2 is all but one.

    The negative numbers are as in joblib.
    """
    if jobs is not None and not 0 < abs(jobs) <= MAX_JOBS:
        raise InputError(f"jobs must be from 1 to {MAX_JOBS}, or -1 for all cores; not {jobs}.")
    return jobs if jobs and jobs > 0 else max(1, int(joblib.cpu_count()) + 1 + (jobs or -1))


class Threads:
    """Workers on this machine: joblib's threads and the calling thread, which share one queue.

    The kernels release the GIL, so threads can run them in parallel. A call of `joblib.Parallel`
    polls every 10 ms, which is longer than a small generation takes. So there is one such call for
    the whole run, and its jobs wait for work on the queue.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._closed = Event()
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._processes: Processes | None = None
        self._seconds_before_processes = (
            _PATIENCE_SECONDS if count > 1 and can_start() else float("inf")
        )
        if count > 1:
            Thread(target=self._run_pool, name="gp-snake workers", daemon=True).start()

    def _run_pool(self) -> None:
        """Make the one call of `joblib.Parallel`, and keep it open until `close`.

        This runs on a thread of its own, so that `close` never has to wait for it. A run may be
        closed while Python shuts down, or in a forked child. joblib's threads are gone by then, and
        waiting for them would never end.
        """
        with contextlib.suppress(RuntimeError):  # no thread can start once Python is shutting down
            parallel = joblib.Parallel(
                self.count, backend="threading", return_as="generator", batch_size=1
            )
            pool_results = parallel(
                [joblib.delayed(self._take_calls)() for _ in range(self.count - 1)]
            )
            self._closed.wait()
            deque(pool_results, maxlen=0)

    def _take_calls(self) -> None:
        while call := self._queue.get():
            call()

    def map(
        self, function: Callable[[Task, Event | None], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        """Run the calls on threads. The pool starts work while `tasks` is still being produced."""
        outcomes: SimpleQueue[tuple[int, Any, Exception | None]] = SimpleQueue()

        def call(index: int, task: Task) -> None:
            try:
                if not self._closed.is_set():
                    outcomes.put((index, function(task, self._closed), None))
            except Exception as error:
                outcomes.put((index, None, error))

        results: list[Any] = []
        for task in tasks:
            self._queue.put(functools.partial(call, len(results), task))
            results.append(None)
        with contextlib.suppress(Empty):
            while queued_call := self._queue.get_nowait():
                queued_call()
        for _ in results:
            index, results[index], error = outcomes.get()
            if error:
                raise error
        return results

    def map_python(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """Run the calls on this thread at first, and in processes once that has proved slow."""
        results: list[Result] = []
        began, seconds = time.monotonic(), 0.0
        while len(results) < len(tasks) and seconds < self._seconds_before_processes:
            results.append(function(tasks[len(results)]))
            seconds = time.monotonic() - began
        if seconds > _SLOW_MAP_SECONDS:
            self._seconds_before_processes -= seconds
        rest = tasks[len(results) :]
        return results + self._in_processes(function, rest) if rest else results

    def _in_processes(
        self, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        self._processes = self._processes or Processes(self.count)
        try:
            futures = [self._processes.submit(function, task) for task in tasks]
            return [future.result() for future in futures]
        except (pickle.PicklingError, BrokenExecutor) as error:
            log.warning("Warning: going on with one core, since worker processes failed: %s", error)
            self._seconds_before_processes = float("inf")
            return [function(task) for task in tasks]

    def close(self) -> None:
        if self._processes:
            self._processes.close()
        self._closed.set()
        for _ in range(self.count - 1):
            self._queue.put(None)


@contextlib.contextmanager
def open_workers(jobs: int | None = None, dask: str | None = None) -> Iterator[Workers]:
    """Yield `jobs` workers on this machine, or those of the Dask scheduler at address `dask`."""
    count = job_count(jobs)
    if dask is None:
        with contextlib.closing(Threads(count)) as threads:
            yield threads
    else:
        from gp_snake.base.parallel.cluster import Cluster

        if jobs is not None:
            log.warning("Warning: --jobs has no effect with --dask, whose workers are used.")

        with contextlib.closing(Cluster(dask)) as cluster:
            yield cluster
