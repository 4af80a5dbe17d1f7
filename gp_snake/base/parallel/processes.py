"""Worker processes from joblib's loky, for Python code, which threads cannot run in parallel."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from joblib.externals.loky import ProcessPoolExecutor

Task = TypeVar("Task")
Result = TypeVar("Result")

_POLL_SECONDS = 0.2


def _initialise_worker(parent: int) -> None:
    """Make this worker ignore Ctrl-C, and exit when its parent ends, even by `kill -9`."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere `getppid` does not change when the parent ends
        threading.Thread(target=watch, daemon=True).start()


def can_start() -> bool:
    """Return whether this process may start others. A `multiprocessing.Pool` worker may not."""
    return not multiprocessing.current_process().daemon


class Processes:
    def __init__(self, count: int) -> None:
        self._owner = os.getpid()
        self._pool = ProcessPoolExecutor(
            count, initializer=_initialise_worker, initargs=(os.getpid(),)
        )

    def submit(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        """Start a task. If any worker dies, every unfinished future raises `BrokenProcessPool`."""
        future: Future[Result] = self._pool.submit(function, task)
        return future

    def close(self) -> None:
        if os.getpid() == self._owner:  # a forked child must not shut down its parent's pool
            self._pool.shutdown(kill_workers=True)
