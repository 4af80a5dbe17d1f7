"""Parsing the names of games and players, which are `NAME` or `NAME:key=value,...`."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.options import options_of, read_options

MAX_CHARACTERS = 5_000
_QUOTED, _NEXT_KEY = r'"(?:[^"]|"")*"', r",(?=\s*[\w-]+\s*=)"
_PART = re.compile(rf"([^=,]*=\s*{_QUOTED}\s*|.+?)(?:{_NEXT_KEY}|\Z)", re.DOTALL)


class Named(NamedTuple):
    name: str
    options: dict[str, str]


def _normalise_name(text: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", text).lower())


def split(text: str, kind: str, known: Mapping[str, object]) -> Named:
    """Split `NAME:key=value,...` into a name from `known` and its options, still as text.

    A comma starts a new option only before `key=`, so a path or a URL may contain commas. A value
    in double quotes may contain anything, with each quote inside it written twice.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A {kind}'s name and options exceed {MAX_CHARACTERS:,} characters.")
    head, _, rest = text.partition(":")
    if (name := _normalise_name(head)) not in known:
        hint = "Write NAME:key=value." if "=" in head else suggestion(name, known)
        raise InputError(f"Unknown {kind} {quoted(head)}. {hint}")
    options: dict[str, str] = {}
    for part in _PART.findall(rest.rstrip(", ")):
        key, equals, value = (piece.strip() for piece in part.partition("="))
        if not equals or not value:
            raise InputError(f"{name}: write options as key=value, not {quoted(part)}.")
        key = key.lower().replace("-", "_")
        if key in options:
            raise InputError(f"{name}: the option {quoted(key)} is given twice.")
        is_quoted = re.fullmatch(_QUOTED, value)
        options[key] = value[1:-1].replace('""', '"') if is_quoted else value
    return Named(name, options)


def keywords_for(named: Named, function: Callable[..., object]) -> dict[str, Any]:
    """Check and convert the options, and return them as keyword arguments for `function`."""
    known = options_of(function)
    if unknown := [key for key in named.options if key not in known]:
        hint = suggestion(unknown[0], known) if known else "It has none."
        raise InputError(f"{named.name} has no option {quoted(unknown[0])}. {hint}")
    try:
        values = read_options(known, named.options)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        if (key := str(error["loc"][0])) not in named.options:
            raise InputError(f"{named.name} needs an option: {named.name}:{key}=...") from None
        problem = error["msg"].removeprefix("Input ").partition(", unable")[0]
        if error["type"] == "value_error":
            problem = f"should be a valid {known[key].type_name}"
        raise InputError(
            f"{named.name}: {key} {problem}, not {quoted(named.options[key])}."
        ) from None
    return {key: values[key] for key in named.options}
