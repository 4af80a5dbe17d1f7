"""Turning errors and signals into a short message and an exit status."""

import contextlib
import os
import signal
import sys
import threading

BAD_INPUT, FAILED, INTERRUPTED, PIPE_CLOSED = 2, 1, 130, 141
_GRACE_SECONDS = 1.0


class Ending:
    def __init__(self) -> None:
        self.signal_number: int | None = None
        self.advice: str | None = None  # how to continue the work that is under way
        self._has_explained = threading.Lock()
        self._timer: threading.Timer | None = None

    def explain(self, status: int, message: str | None = None) -> int:
        """Return `status`. At the first non-zero status, print `message` and how to continue."""
        if status and self._has_explained.acquire(blocking=False):
            show_cursor = "\x1b[?25h" if os.isatty(2) else ""
            lines = "".join(f"{line}\n" for line in (message, self.advice) if line)
            with contextlib.suppress(OSError):
                os.write(2, (show_cursor + lines).encode(errors="backslashreplace"))
        return status

    def interrupted(self) -> int:
        return self.explain(128 + (self.signal_number or signal.SIGINT), "\nInterrupted.")

    def cancel_forced_exit(self) -> None:
        """Cancel the timer that forces an exit after a signal, so that saving is not cut short."""
        if self._timer:
            self._timer.cancel()

    def catch_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, frame: object) -> None:
        """Raise KeyboardInterrupt, and start a timer that forces an exit.

        The timer is needed because the compiler can swallow the exception or be slow to see it. A
        forced exit loses nothing, since the files are valid at every moment.
        """
        if self.signal_number is None:
            self.signal_number = number
            sys.unraisablehook = lambda unraisable: None
            self._timer = threading.Timer(_GRACE_SECONDS, lambda: os._exit(self.interrupted()))
            self._timer.daemon = True
            self._timer.start()
            raise KeyboardInterrupt


ending = Ending()
