"""How every way of ending becomes a short message and an exit status."""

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
        self._has_spoken = threading.Lock()
        self._timer: threading.Timer | None = None

    def explain(self, status: int, message: str | None = None) -> int:
        """Say why we stop and how to go on, once, and return the status."""
        if status and self._has_spoken.acquire(blocking=False):
            show_cursor = "\x1b[?25h" if os.isatty(2) else ""
            lines = "".join(f"{line}\n" for line in (message, self.advice) if line)
            with contextlib.suppress(OSError):
                os.write(2, (show_cursor + lines).encode(errors="backslashreplace"))
        return status

    def interrupted(self) -> int:
        return self.explain(128 + (self.signal_number or signal.SIGINT), "\nInterrupted.")

    def take_time(self) -> None:
        """An interruption has been seen, and what is being saved must not be cut short."""
        if self._timer:
            self._timer.cancel()

    def catch_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, frame: object) -> None:
        """The compiler can swallow the exception or be slow to see it, so a timer backs it up.

        Leaving abruptly loses nothing, since every file is safe at every moment.
        """
        if self.signal_number is None:
            self.signal_number = number
            sys.unraisablehook = lambda unraisable: None
            self._timer = threading.Timer(_GRACE_SECONDS, lambda: os._exit(self.interrupted()))
            self._timer.daemon = True
            self._timer.start()
            raise KeyboardInterrupt


ending = Ending()
