"""Keeping Ctrl-C working while a user's sensor runs, even if the sensor never returns.

Python sees Ctrl-C only between its own steps, never inside compiled code. So the games are played
on a daemon thread, which can be left running, while the calling thread waits and watches.
"""

import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from threading import Event, Thread
from typing import TypeVar

from gp_snake.parts.part import Part
from gp_snake.problems.snake.engine.memory import Record
from gp_snake.problems.snake.sensors import NUMBERS

Result = TypeVar("Result")

_POLL_SECONDS, STUCK_SECONDS = 0.1, 5.0

log = logging.getLogger(__name__)


def run_watched(
    work: Callable[[Event], Result],
    sensing: Record,
    parts: Mapping[int, Part],
    abandoned: Event | None = None,
) -> Result | None:
    """Run `work` on a new thread and return its result, or None once `abandoned` is set.

    Logs a warning if one call of a user's sensor lasts longer than `STUCK_SECONDS`.

    Args:
        work: The function that plays. It is given an event, which is set once nobody is waiting for
            its result.
        sensing: The SENSING record of the games, whose field `asking` identifies the call of a
            sensor that is in progress.
        parts: The user's sensors, by number.
        abandoned: An event by which the caller can stop the wait.
    """
    outcome, stop = Future[Result](), Event()

    def run() -> None:
        try:
            outcome.set_result(work(stop))
        except BaseException as error:
            outcome.set_exception(error)

    last_call, warn_at = 0, float("inf")
    try:
        Thread(target=run, name="gp-snake sensors", daemon=True).start()
        while not wait([outcome], _POLL_SECONDS).done:
            if abandoned and abandoned.is_set():
                return None
            call = int(sensing["asking"])
            if call != last_call:
                last_call = call
                warn_at = time.monotonic() + STUCK_SECONDS
            elif time.monotonic() > warn_at and (part := parts.get(call % NUMBERS)):
                warn_at = float("inf")
                log.warning(
                    "Warning: %s has not returned for %g s. If it has a loop without end, press "
                    "Ctrl-C. It keeps a core busy until Python exits.",
                    part.place(),
                    STUCK_SECONDS,
                )
        return outcome.result()
    finally:
        stop.set()
