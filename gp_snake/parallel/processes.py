"""Worker processes, for work in Python, which threads cannot share. The pool is joblib's loky."""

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

_LOOK_SECONDS = 0.2


def _serve_only(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and end when it ends, even by `kill -9`."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_LOOK_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere an orphan keeps its parent's number
        threading.Thread(target=watch, daemon=True).start()


def can_start() -> bool:
    """A worker of a `multiprocessing.Pool` may have no processes of its own."""
    return not multiprocessing.current_process().daemon


class Processes:
    def __init__(self, count: int) -> None:
        self._owner = os.getpid()
        self._pool = ProcessPoolExecutor(count, initializer=_serve_only, initargs=(os.getpid(),))

    def submit(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        """If any worker dies, every future that is open raises `BrokenProcessPool`."""
        future: Future[Result] = self._pool.submit(function, task)
        return future

    def close(self) -> None:
        if os.getpid() == self._owner:  # and not a fork of it
            self._pool.shutdown(kill_workers=True)
