"""Exchanging lines of text with an engine's process.

The process may hang, die, flood its output or start processes of its own.
"""

import atexit
import contextlib
import io
import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import time
from abc import abstractmethod
from collections.abc import Iterator
from itertools import chain
from threading import Event, Thread

from gp_snake.base.errors import InputError
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.players.player import Decision, Forfeit, Player, Turn

_LONGEST_LINE, _LINES_KEPT = 1 << 16, 100
_POLL_SECONDS, _EXIT_GRACE_SECONDS = 0.05, 0.3


def answer_timeout(seconds: float) -> float:
    """Return how long to wait for an engine that was given `seconds` to think."""
    return 1.1 * seconds + 1.0


def command_for(path: str) -> list[str]:
    full = os.path.abspath(os.path.expanduser(path))
    if not os.path.isfile(full):
        # Debian installs engines in /usr/games.
        full = shutil.which(path) or shutil.which(path, path="/usr/games") or ""
    if not full:
        raise InputError(f"There is no engine {path}.")
    if os.access(full, os.X_OK) and os.name == "posix":
        return [full]
    if full.endswith(".py"):
        return [sys.executable, full]
    if os.name == "posix":
        raise InputError(f"The engine {path} is not executable. Try: chmod +x {path}")
    return [full]


def lines_of(stream: io.BufferedIOBase) -> Iterator[str]:
    """Yield each line that is not blank, as soon as it ends with CR, LF or both.

    Python's own reader holds a line back after a CR, until it has seen whether an LF follows.
    """
    rest = b""
    while piece := stream.read1(_LONGEST_LINE):
        *lines, rest = re.split(rb"[\r\n]", rest + piece)
        if len(rest) >= _LONGEST_LINE:
            lines, rest = [*lines, rest], b""
        yield from filter(None, (line.decode(errors="replace").strip() for line in lines))
    yield from filter(None, [rest.decode(errors="replace").strip()])


class LineProcess:
    def __init__(self, command: list[str], line_end: str, quit_command: str) -> None:
        self._line_end, self._quit_command = line_end, quit_command
        self._received: queue.Queue[str | None] = queue.Queue(_LINES_KEPT)
        self._to_send: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._closed = Event()
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        try:  # a new process session lets us end the engine's children with it
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=nowhere, start_new_session=True
            )
        except OSError as error:
            raise Forfeit(f"could not be started ({error.strerror})") from None
        atexit.register(self.close)
        # each pipe needs a thread, as it can block for ever
        for work in (self._read_output, self._write_input):
            Thread(target=work, daemon=True).start()

    def _read_output(self) -> None:
        assert isinstance(self._process.stdout, io.BufferedIOBase)
        with self._process.stdout as stream:
            for line in chain(lines_of(stream), [None]):
                while not self._closed.is_set():
                    with contextlib.suppress(queue.Full):
                        self._received.put(line, timeout=_POLL_SECONDS)
                        break
                if self._closed.is_set():
                    return

    def _write_input(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as stream:
            while (text := self._to_send.get()) is not None:
                stream.write(text.encode())
                stream.flush()

    def say(self, *lines: str) -> None:
        self._to_send.put("".join(line + self._line_end for line in lines))

    def hear(self, deadline: float, abandoned: Event) -> str:
        while time.monotonic() < deadline and not abandoned.is_set():
            with contextlib.suppress(queue.Empty):
                if (line := self._received.get(timeout=_POLL_SECONDS)) is None:
                    raise Forfeit("its program ended")
                return line
        raise Forfeit("did not answer in time")

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        self.say(self._quit_command)
        self._to_send.put(None)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_GRACE_SECONDS)
        finally:
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            atexit.unregister(self.close)


class ExternalEngine(Player):
    """The base class of Gomocup and UCI engine players. Any error ends the engine's process."""

    def __init__(self, command: list[str], seconds: float, startup: float) -> None:
        self._command, self._seconds, self._startup = command, seconds, startup
        self._process: LineProcess | None = None
        self._known_moves: list[str] | None = None  # the moves that the engine has on its board

    @abstractmethod
    def _ask(self, game: Game, turn: Turn) -> str:
        """Return the engine's move. Start the engine's process first if it is not running."""

    def choose(self, game: Game, turn: Turn) -> Decision:
        try:
            return Decision(self._ask(game, turn))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = self._known_moves = None
