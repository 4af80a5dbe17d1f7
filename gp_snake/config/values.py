"""The types of value that a config holds, and how each is read from a user's text."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gp_snake.base.errors import quoted, suggestion
from gp_snake.config.yamltext import plain_word


def read_number(value: Any) -> Any:
    if isinstance(value, str):
        word = plain_word(value)
        if re.fullmatch(r"[-+]?[\d.]*,[\d,.]+(e[-+]?\d+)?", word):
            raise ValueError(f"{quoted(value)} has a comma. Write a decimal point, and no commas")
        try:
            value = int(word) if re.fullmatch(r"[-+]?[\d_]{1,30}", word) else float(word)
        except ValueError:
            raise ValueError(f"{quoted(value)} is not a number") from None
    if isinstance(value, bool | list | dict):
        raise ValueError(f"{quoted(value)} is not a number")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is not a finite number".replace("nan", "NaN"))
    return value


def read_scalar(value: Any) -> Any:
    """Read a value of undeclared type: as a boolean or a number if it looks like one."""
    if isinstance(value, list | dict):
        raise ValueError(f"{quoted(value)} is not a number, a boolean or a text")
    if isinstance(value, str) and plain_word(value) in ("true", "false"):
        return plain_word(value) == "true"
    try:
        return read_number(value)
    except ValueError:
        return value


Whole = Annotated[int, BeforeValidator(read_number)]
Real = Annotated[float, BeforeValidator(read_number)]
Probability = Annotated[Real, Field(ge=0, le=1)]
Seed = Annotated[Whole, Field(ge=0, lt=2**64)]
Count = Annotated[Whole, Field(ge=1)]
MAX_GAMES = 1_000_000
GameCount = Annotated[Whole, Field(ge=1, le=MAX_GAMES)]
Weight = Annotated[Real, Field(ge=0, le=1e6)]


def canonical_name(value: Any) -> str:
    """Return a name in lower case, with hyphens in place of spaces and underscores."""
    return re.sub(r"[\s_]+", "-", plain_word(str(value)))


def read_name(value: Any, known: Iterable[str]) -> str:
    if (name := canonical_name(value)) not in known:
        raise ValueError(f"unknown name {quoted(value)}. {suggestion(name, known)}")
    return name


def one_of(known: Iterable[str]) -> BeforeValidator:
    return BeforeValidator(lambda value: read_name(value, known))


def as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def as_words(value: Any) -> Any:
    """Split text at commas, plus signs and spaces. Any other value is returned unchanged."""
    return re.split(r"\s*[,+]\s*|\s+", value.strip()) if isinstance(value, str) else value


class UnknownKey(NamedTuple):
    """Replaces the value of an unknown key, so that the error can suggest the known keys."""

    known: list[str]


class Section(BaseModel):
    """A mapping in a config."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True, defer_build=True)
    short_for: ClassVar[str | None] = None  # the key that a bare value stands for

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = cls.key_names()
        return {
            key: value if key in known else UnknownKey(known)
            for key, value in given.items()
            if value is not None or key not in known  # a key left empty means its default
        }

    @classmethod
    def expand_shorthand(cls, given: Any) -> Any:
        """Return the mapping that a short form stands for, or any other value unchanged."""
        if cls.short_for is None or given is None or isinstance(given, dict):
            return given
        return {cls.short_for: given}

    @classmethod
    def merge(cls, old: Any, given: Any) -> Any:
        """Return the section after a later file or override sets it again. Mappings are merged."""
        new = cls.expand_shorthand(given)
        return old | new if isinstance(old, dict) and isinstance(new, dict) else new

    @classmethod
    def resolve_paths(cls, given: Any, folder: Path) -> Any:
        """Return the section with its paths looked up in `folder`, the config file's folder."""
        return given

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class Presets(Section):
    """A section that starts from a preset. A preset's name alone replaces all earlier values."""

    short_for = "preset"

    @classmethod
    def merge(cls, old: Any, given: Any) -> Any:
        return super().merge(old if isinstance(given, dict) else None, given)
