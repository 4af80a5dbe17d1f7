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

from gp_snake.errors import InputError
from gp_snake.parallel.processes import Processes, can_start

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_JOBS = 1024
# Processes take a second or two to start, and every map then costs some milliseconds more. So we
# start processes only once maps slower than 0.15 s have taken 1 s in total.
_SLOW_MAP_SECONDS, _PATIENCE_SECONDS = 0.15, 1.0

log = logging.getLogger(__name__)


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many calls can run at once."""

    def map(
        self, function: Callable[[Task, Event | None], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        """The results in order, of calls that release the GIL.

        A long call should return early once its event is set.
        """

    def map_python(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """The results in order, of calls that hold the GIL. Tasks may be pickled on the way."""


class ThreadCache(local, Generic[Result]):
    """What a worker keeps from one task to the next. Each of its threads has values of its own."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[str, Result] = {}  # the most recently used comes last

    def get(self, key: str, make: Callable[[], Result]) -> Result:
        value = self._values[key] = self._values.pop(key) if key in self._values else make()
        if len(self._values) > self._size:
            del self._values[next(iter(self._values))]
        return value


def job_count(jobs: int | None) -> int:
    """As in joblib, -1 is all cores and -2 all but one."""
    if jobs is not None and not 0 < abs(jobs) <= MAX_JOBS:
        raise InputError(f"jobs must be from 1 to {MAX_JOBS}, or -1 for all cores; not {jobs}.")
    return jobs if jobs and jobs > 0 else max(1, int(joblib.cpu_count()) + 1 + (jobs or -1))


class Threads:
    """joblib's threads, and the calling thread, taking tasks from one pile.

    The kernels release the GIL. A `Parallel` call polls every 10 ms, which is longer than a small
    generation takes, so there is one call for the whole run and its jobs wait for work.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._abandoned = Event()
        self._pile: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._processes: Processes | None = None
        self._patience = _PATIENCE_SECONDS if count > 1 and can_start() else float("inf")
        if count > 1:
            Thread(target=self._host, name="gp-snake workers", daemon=True).start()

    def _host(self) -> None:
        """The call lives on a thread of its own, so that `close` never has to wait for it.

        A run may be closed while Python shuts down, or in a forked child. joblib's threads are
        gone by then, and waiting for them would never end.
        """
        with contextlib.suppress(RuntimeError):  # no thread can start once Python is shutting down
            parallel = joblib.Parallel(
                self.count, backend="threading", return_as="generator", batch_size=1
            )
            helpers = parallel([joblib.delayed(self._help)() for _ in range(self.count - 1)])
            self._abandoned.wait()
            deque(helpers, maxlen=0)

    def _help(self) -> None:
        while call := self._pile.get():
            call()

    def map(
        self, function: Callable[[Task, Event | None], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        """The helpers start on the first task while this thread is still making the others."""
        outcomes: SimpleQueue[tuple[int, Any, Exception | None]] = SimpleQueue()

        def call(index: int, task: Task) -> None:
            try:
                if not self._abandoned.is_set():
                    outcomes.put((index, function(task, self._abandoned), None))
            except Exception as error:
                outcomes.put((index, None, error))

        results: list[Any] = []
        for task in tasks:
            self._pile.put(functools.partial(call, len(results), task))
            results.append(None)
        with contextlib.suppress(Empty):
            while own := self._pile.get_nowait():
                own()
        for _ in results:
            index, results[index], error = outcomes.get()
            if error:
                raise error
        return results

    def map_python(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """On this thread while the work is light, and in processes from when it is not."""
        results: list[Result] = []
        began, seconds = time.monotonic(), 0.0
        while len(results) < len(tasks) and seconds < self._patience:
            results.append(function(tasks[len(results)]))
            seconds = time.monotonic() - began
        if seconds > _SLOW_MAP_SECONDS:
            self._patience -= seconds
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
            self._patience = float("inf")
            return [function(task) for task in tasks]

    def close(self) -> None:
        if self._processes:
            self._processes.close()
        self._abandoned.set()
        for _ in range(self.count - 1):
            self._pile.put(None)


@contextlib.contextmanager
def open_workers(jobs: int | None = None, dask: str | None = None) -> Iterator[Workers]:
    count = job_count(jobs)
    if dask is None:
        with contextlib.closing(Threads(count)) as threads:
            yield threads
    else:
        from gp_snake.parallel.cluster import Cluster

        if jobs is not None:
            log.warning("Warning: --jobs has no effect beside --dask, whose workers are used.")

        with contextlib.closing(Cluster(dask)) as cluster:
            yield cluster
