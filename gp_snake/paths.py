"""Paths as users write them, and as we print them for users to paste."""

import contextlib
import os
import re
import shlex
import sys
from pathlib import Path

from gp_snake.errors import InputError, quoted

FilePath = str | bytes | os.PathLike[str]


def user_path(given: FilePath, name: str = "The path") -> Path:
    """The path with `~` and `$NAME` expanded as a shell would, unless it exists as it is written.

    Raises:
        InputError: It is no path. The message begins with `name`.
    """
    if not isinstance(given, str | bytes | os.PathLike) or "\0" in (text := os.fsdecode(given)):
        raise InputError(f"{name} must be a path, not {quoted(repr(given))}.")
    if os.path.lexists(text):
        return Path(text)
    if unset := re.match(r"\$\{?(\w+)\}?/", expanded := os.path.expandvars(text)):
        raise InputError(f"{name} begins with ${unset[1]}, and no such variable is set.")
    return Path(os.path.expanduser(expanded))


class Anchored:
    """A path that keeps meaning the same place when the process changes its directory."""

    def __init__(self, given: Path) -> None:
        self._given, self.absolute = given, given.absolute()

    @property
    def path(self) -> Path:
        """As it was given, for as long as that leads to the place."""
        with contextlib.suppress(OSError):  # the current directory may have been removed
            if self._given.absolute() == self.absolute:
                return self._given
        return self.absolute


def readable(name: object) -> str:
    """A file's name may be in any bytes. Those that are no text are shown as `\\xe9`."""
    return os.fsencode(str(name)).decode(errors="backslashreplace")


def shell_word(word: object) -> str:
    """Quoted for a shell, which gets back the very bytes."""
    text = str(word)
    if sys.platform == "win32":  # cmd.exe would keep single quotes
        return text if re.fullmatch(r"[\w./\\:=+-]+", text) else '"' + text.replace('"', '""') + '"'
    if readable(text) == text:
        return shlex.quote(text)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(text)) + "'"


def shell_argument(path: object) -> str:
    """A path as a command's argument, where it must not pass for an option."""
    return shell_word(f"./{path}" if str(path).startswith("-") else path)


def option_value(path: str) -> str:
    """A path as the value in a board player's `name:key=value,...`, quoted as in CSV if need be."""
    return '"' + path.replace('"', '""') + '"' if re.search(r'[,"]|^\s|\s$', path) else path


def shell_line(*words: object) -> str:
    return " ".join(map(shell_word, words))


def unmistakable(path: str | os.PathLike[str]) -> str:
    """A bare name gets `./`, or a command could take it for an option, a move or a shipped name."""
    text = os.fspath(path)
    return os.path.join(".", text) if text.startswith(("-", "~")) or os.sep not in text else text
