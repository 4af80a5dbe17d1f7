"""The one error that users are meant to see."""

import contextlib
import difflib
import shlex
from collections.abc import Iterable, Iterator, Sequence


class InputError(ValueError):
    """A program, config, option or file that cannot be used. The message names cause and fix."""


class PluginNeeded(InputError):
    """Stored work needs a plug-in's code, which is only ever loaded when the user asks."""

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
    """A program was made for another problem than the one that it is to be played in."""

    def __init__(self, message: str, problem: str, source: str) -> None:
        super().__init__(message, problem, source)
        self.problem, self.source = problem, source

    def __str__(self) -> str:
        return str(self.args[0])


def quoted(text: object, limit: int = 40) -> str:
    """A user's text as it can stand in a message: quoted, short, control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= limit else text[:limit] + "...")


def printable(text: str) -> str:
    """With spaces for control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `word`, or else lists the names."""
    names = list(known)
    by_lower_case = {name.lower(): name for name in names}
    if close := difflib.get_close_matches(word[:60].lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    return f"Choose from: {', '.join(names)}."


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f"{feature} needs the optional extra {extra!r}. "
        f"In the gp-snake source folder, run: pip install '.[{extra}]'"
    )


@contextlib.contextmanager
def needing_extra(feature: str, extra: str) -> Iterator[None]:
    """Around the imports of an optional extra."""
    try:
        yield
    except ModuleNotFoundError as missing:
        raise missing_extra(feature, extra) from missing
