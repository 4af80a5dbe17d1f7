"""`InputError`, the one error that users are meant to see, and helpers for its messages."""

import contextlib
import difflib
import shlex
from collections.abc import Iterable, Iterator, Sequence


class InputError(ValueError):
    """A program, config, option, plug-in or file that cannot be used.

    `str(error)` names the cause and the fix, and the command line prints it without a traceback. If
    a plug-in's code raised an exception, that exception is the error's `__cause__`. `InputError` is
    a subclass of `ValueError`, and takes the message as its argument.
    """


class PluginNeeded(InputError):
    """Stored work needs a plug-in's code, which is only ever loaded when the user asks.

    Attributes:
        need: The sentence that says what needs the code.
        files: The plug-ins to load.
        options: The command-line words that would load them.
    """

    def __init__(self, need: str, files: Sequence[str]) -> None:
        super().__init__(need, files)
        self.need, self.files = need, files
        self.options = [word for file in files for word in ("--plugin", file)]

    def __str__(self) -> str:
        return (
            f"{self.need} If you trust that code, add {shlex.join(self.options)} "
            f"(in Python, plugins={list(self.files)})."
        )


class OtherProblem(InputError):
    """A program was made for a different problem from the one that it is to be played in.

    Attributes:
        problem: The problem that the program was made for.
        source: What messages call the program.
    """

    def __init__(self, message: str, problem: str, source: str) -> None:
        super().__init__(message, problem, source)
        self.problem, self.source = problem, source

    def __str__(self) -> str:
        return str(self.args[0])


def quoted(text: object, limit: int = 40) -> str:
    """Return a user's text for a message: quoted, cut to `limit`, control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= limit else text[:limit] + "...")


def printable(text: str) -> str:
    """Return the text with spaces in place of control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to `word`, or else lists the names."""
    names = list(known)
    by_lower_case = {name.lower(): name for name in names}
    if close := difflib.get_close_matches(word[:60].lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    return f"Choose from: {', '.join(names)}."


def missing_extra(feature: str, extra: str) -> InputError:
    """Return the error that says how to install the optional extra that `feature` needs."""
    return InputError(
        f"{feature} needs the optional extra {extra!r}. "
        f"In the gp-snake source folder, run: pip install '.[{extra}]'"
    )


@contextlib.contextmanager
def needing_extra(feature: str, extra: str) -> Iterator[None]:
    """Turn a missing module inside the `with` block into the error from `missing_extra`."""
    try:
        yield
    except ModuleNotFoundError as missing:
        raise missing_extra(feature, extra) from missing
