"""Paths as users write them, and as we print them for users to paste."""

import contextlib
import os
import re
import shlex
import sys
from pathlib import Path

from gp_snake.base.errors import InputError, quoted

FilePath = str | bytes | os.PathLike[str]


def user_path(given: FilePath, name: str = "The path") -> Path:
    """Return the path with `~` and `$NAME` expanded as in a shell, unless it exists as written.

    Raises:
        InputError: `given` is not a path, or begins with a variable that is not set. The message
            begins with `name`.
    """
    if not isinstance(given, str | bytes | os.PathLike) or "\0" in os.fsdecode(given):
        raise InputError(f"{name} must be a path, not {quoted(repr(given))}.")
    text = os.fsdecode(given)
    if os.path.lexists(text):
        return Path(text)
    expanded = os.path.expandvars(text)
    if unset := re.match(r"\$\{?(\w+)\}?/", expanded):
        raise InputError(f"{name} begins with ${unset[1]}, and no such variable is set.")
    return Path(os.path.expanduser(expanded))


class StablePath:
    """A path that keeps meaning the same place when the process changes its directory."""

    def __init__(self, given: Path) -> None:
        self._given, self.absolute = given, given.absolute()

    @property
    def path(self) -> Path:
        """The path as it was given while that still leads to the same place; else absolute."""
        with contextlib.suppress(OSError):  # the current directory may have been removed
            if self._given.absolute() == self.absolute:
                return self._given
        return self.absolute


def readable(name: object) -> str:
    """Return a file's name as text. Bytes that cannot be decoded are shown like `\\xe9`."""
    return os.fsencode(str(name)).decode(errors="backslashreplace")


def shell_word(word: object) -> str:
    """Quote a word so that a shell reads back exactly the same bytes."""
    text = str(word)
    if sys.platform == "win32":  # cmd.exe keeps shlex's quotes, and obeys list2cmdline's bare &
        return text if re.fullmatch(r"[\w./\\:=+-]+", text) else '"' + text.replace('"', '""') + '"'
    if readable(text) == text:
        return shlex.quote(text)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(text)) + "'"


def shell_argument(path: object) -> str:
    """Quote a path for a shell, with `./` in front if it could be taken for an option."""
    return shell_word(f"./{path}" if str(path).startswith("-") else path)


def option_value(path: str) -> str:
    """Quote a path as in CSV, if need be, for a value in a board player's `name:key=value,...`."""
    return '"' + path.replace('"', '""') + '"' if re.search(r'[,"]|^\s|\s$', path) else path


def shell_line(*words: object) -> str:
    return " ".join(map(shell_word, words))


def as_explicit_path(path: str | os.PathLike[str]) -> str:
    """Return the path with `./` in front if it is a bare name or begins with `-` or `~`.

    A command could otherwise take the path for an option, a move, or the name of a built-in file.
    """
    text = os.fspath(path)
    return os.path.join(".", text) if text.startswith(("-", "~")) or os.sep not in text else text
