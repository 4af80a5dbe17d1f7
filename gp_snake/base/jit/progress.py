"""Telling the user that our code is being compiled, and every few seconds that it still is."""

import gc
import logging
import time
from typing import Any

from numba.core import event

from gp_snake.base.jit.cache import cache_folder

_SECONDS_BETWEEN_REPORTS = 4

log = logging.getLogger(__name__)


class CompilationReporter(event.Listener):  # type: ignore[misc]
    """Logs progress while numba runs compiler passes on our functions.

    Loading code from the cache runs no pass, so it logs nothing. numba compiles under one lock, so
    only one thread at a time calls these methods.
    """

    def __init__(self) -> None:
        self._depth = 0  # how many nested passes are running, from the outermost on our code
        self._seconds, self._next_report, self._last_time = 0.0, 0.0, 0.0
        self._was_collecting = False

    def on_start(self, started: Any) -> None:
        if not self._depth:
            if not str(started.data["module"]).startswith("gp_snake."):
                return
            # A pass makes millions of objects that stay alive, so garbage collection wastes time.
            self._last_time, self._was_collecting = time.monotonic(), gc.isenabled()
            gc.disable()
        self._depth += 1
        self._report()

    def on_end(self, ended: Any) -> None:
        if self._depth:
            self._depth -= 1
            if not self._depth and self._was_collecting:
                gc.enable()
            self._report()

    def _report(self) -> None:
        now = time.monotonic()
        self._seconds, self._last_time = self._seconds + now - self._last_time, now
        if self._seconds < self._next_report:
            return
        if self._next_report:
            log.info("Compiling, for %.0f s so far.", self._seconds)
        elif cache_folder(__name__):
            log.info("Compiling the engine for this machine; this happens once for each piece.")
        else:
            log.info("Compiling the engine for this machine; set NUMBA_CACHE_DIR to keep it.")
        self._next_report = self._seconds + _SECONDS_BETWEEN_REPORTS
