"""Workers on a Dask cluster.

Tasks go through `Client.submit`. joblib's Dask backend is not used: it never reports a task that
has failed for good, and on a cluster of one thread it runs everything in the client.
"""

import asyncio
import contextlib
import functools
import logging
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any, TypeVar

from gp_snake.base.errors import InputError, needing_extra, quoted
from gp_snake.base.jit.cache import source_digest
from gp_snake.version import __version__

with needing_extra("--dask", "dask"):
    import cloudpickle
    import distributed
    from distributed.comm.core import CommClosedError, connect

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 5
WORKER_SECONDS = 15
_POLL_SECONDS = 0.5
# These loggers are silenced, because they print tracebacks of faults that we report in a sentence.
_NOISY_LOGS = ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio")


class WorkersKilled(InputError):
    """Dask has given up on a task, because every worker that took it died."""


def installed() -> str:
    """Describe the gp-snake that this process runs, by its version and a digest of its source."""
    return f"gp-snake {__version__} (source {source_digest('**/*.py')})"


def _worker_entry() -> Callable[[bytes | None], Any]:
    """Return the function that a worker runs for each task: a version check, then the call.

    The function is a closure, so it is pickled by value and runs even on a worker without gp-snake.
    The call itself travels as bytes. So the scheduler needs no gp-snake and runs no plug-in, and a
    worker that has joined late is checked before it unpickles the call.
    """
    wanted = installed()

    def enter(call: bytes | None) -> Any:
        try:
            from gp_snake.base.parallel.cluster import installed as installed_there

            found = installed_there()
        except ImportError:
            found = "no gp-snake, or an older one"
        if found != wanted:
            raise ImportError(f"A Dask worker has {found}, but this is {wanted}.", name="gp_snake")
        return call and cloudpickle.loads(call)()

    return enter


async def _check_scheduler_answers(address: str) -> None:
    """Raise an error unless a scheduler answers at the address within `CONNECT_SECONDS`.

    Dask's client would wait for ever on a port that accepts the connection and then says nothing.
    """
    call = connect(address, **distributed.Security().get_connection_args("client"))
    (await asyncio.wait_for(call, CONNECT_SECONDS)).abort()


class Cluster:
    """The `Workers` of the Dask scheduler at an address.

    Raises:
        InputError: The scheduler does not answer or has no workers, or a worker has a different
            gp-snake.
    """

    def __init__(self, address: str) -> None:
        self._scheduler = f"The Dask scheduler at {quoted(address, 100)}"
        self._enter = _worker_entry()
        self._log_levels = {log: log.level for log in map(logging.getLogger, _NOISY_LOGS)}
        for log in self._log_levels:
            log.setLevel(logging.CRITICAL + 1)
        try:
            # `asyncio.run` would fail on a notebook's thread, whose event loop is already running.
            with ThreadPoolExecutor(1) as other_thread:
                other_thread.submit(asyncio.run, _check_scheduler_answers(address)).result()
            with warnings.catch_warnings(action="ignore"):
                self._client: Any = distributed.Client(
                    address, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except Exception as error:
            self.close()
            raise InputError(
                f"{self._scheduler} does not answer ({str(error) or 'timed out'}). "
                "Start `dask scheduler` and give the address that it prints."
            ) from None
        try:
            with self._explain_failures():
                self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
                self._client.run(self._enter, None)
                self.count = max(1, sum(self._client.nthreads().values()))
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def _explain_failures(self) -> Iterator[None]:
        """Turn Dask's known failures inside the `with` block into an `InputError`."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            if isinstance(error, ImportError) and error.name == "gp_snake":
                raise InputError(f"{error} Install the same version on every worker.") from None
            if self._client.status == "running" and isinstance(error, TimeoutError):
                advice = "Start `dask worker ADDRESS`."
                raise InputError(f"{self._scheduler} has no workers. {advice}") from None
            if self._client.status != "running" or isinstance(
                error, CancelledError | CommClosedError
            ):
                raise InputError(f"{self._scheduler} was lost.") from None
            raise

    def _next_finished(self, finished: SimpleQueue[Any]) -> Any:
        """Wait for the next future to finish, and return it.

        Dask would wait for ever once its last worker has died. So this raises `InputError` after
        `WORKER_SECONDS` without a worker.
        """
        last_seen = time.monotonic()
        while True:
            with contextlib.suppress(Empty):
                return finished.get(timeout=_POLL_SECONDS)
            if self._client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > WORKER_SECONDS:
                raise InputError(
                    f"{self._scheduler} has lost all its workers. If our tasks killed them, look "
                    "at their logs and their memory limit."
                )

    def as_they_finish(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[int, Result | WorkersKilled]]:
        """Yield each task's index and result, in the order in which the tasks finish.

        Dask retries a task a few times if its worker dies. If Dask gives up, the task's result is a
        `WorkersKilled`.
        """
        finished: SimpleQueue[Any] = SimpleQueue()
        places = {}
        for place, task in enumerate(tasks):
            call = cloudpickle.dumps(functools.partial(function, task))
            with self._explain_failures():
                future = self._client.submit(self._enter, call, pure=False)
                future.add_done_callback(finished.put)
            places[future] = place
        while places:
            with self._explain_failures():
                future = self._next_finished(finished)
                try:
                    result = future.result()
                except distributed.KilledWorker:
                    result = WorkersKilled(
                        "A task killed every Dask worker that took it. Look at their logs and "
                        "their memory limit."
                    )
            yield places.pop(future), result

    def map_python(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        results = {}
        for place, result in self.as_they_finish(function, tasks):
            if isinstance(result, WorkersKilled):
                raise result
            results[place] = result
        return [results[place] for place in range(len(results))]

    def map(
        self, function: Callable[[Task, Event | None], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        return self.map_python(lambda task: function(task, None), tasks)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # the scheduler may be gone, or was never reached
            self._client.close(timeout=CONNECT_SECONDS)
        for log, level in self._log_levels.items():
            log.setLevel(level)
