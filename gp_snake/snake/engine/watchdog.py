"""Playing with a user's sensors so that one that never returns cannot hold the program.

Python sees Ctrl-C only between its own steps, never inside compiled code. So the games are played
on a thread of their own, which can be left behind.
"""

import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from threading import Event, Thread
from typing import TypeVar

from gp_snake.plugins.parts import Part
from gp_snake.snake.engine.memory import Record
from gp_snake.snake.sensors import NUMBERS

Result = TypeVar("Result")

_LOOK_SECONDS, STUCK_SECONDS = 0.1, 5.0

log = logging.getLogger(__name__)


def watched(
    work: Callable[[Event], Result],
    sensing: Record,
    parts: Mapping[int, Part],
    abandoned: Event | None = None,
) -> Result | None:
    """The result of `work`, or None once `abandoned` is set. Warns of a sensor that is stuck.

    `work` is given an event, which is set when nobody waits for it any more.
    """
    outcome, is_left = Future[Result](), Event()

    def run() -> None:
        try:
            outcome.set_result(work(is_left))
        except BaseException as error:
            outcome.set_exception(error)

    question, warn_at = 0, float("inf")
    try:
        Thread(target=run, name="gp-snake sensors", daemon=True).start()
        while not wait([outcome], _LOOK_SECONDS).done:
            if abandoned and abandoned.is_set():
                return None
            if question != (question := int(sensing["asking"])):
                warn_at = time.monotonic() + STUCK_SECONDS
            elif time.monotonic() > warn_at and (part := parts.get(question % NUMBERS)):
                warn_at = float("inf")
                log.warning(
                    "Warning: %s has not returned for %g s. If it has a loop without end, press "
                    "Ctrl-C. It keeps a core busy until Python exits.",
                    part.place(),
                    STUCK_SECONDS,
                )
        return outcome.result()
    finally:
        is_left.set()
