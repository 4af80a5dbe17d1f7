"""The one error that users are meant to see."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class InputError(ValueError):
    """A program, config, option or file that cannot be used. The message names cause and fix."""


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
    if close := difflib.get_close_matches(word[:60].lower(), names, n=1):
        return f"Did you mean {close[0]!r}?"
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
