"""A function's keyword parameters as options, in a config or on the command line.

This one reader serves operators, users' plug-ins, board games and their players.
"""

import copy
import functools
import inspect
import math
import os
import types
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    create_model,
)

from gp_snake.base.errors import quoted
from gp_snake.config.values import Section, read_number, read_scalar
from gp_snake.config.yamltext import as_written

REQUIRED = inspect.Parameter.empty


def _read_text(value: Any) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return str(value) if is_number or isinstance(value, os.PathLike) else value


def _read_nested(value: Any, read_leaf: Callable[[Any], Any]) -> Any:
    """Apply `read_leaf` to every leaf. Keys keep their spelling, as they are a user's own names."""
    if isinstance(value, dict):
        return {as_written(key): _read_nested(item, read_leaf) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_read_nested(item, read_leaf) for item in value]
    return read_leaf(value)


def _read_undeclared(value: Any) -> Any:
    return _read_nested(value, read_scalar)


def _require_storable(value: Any) -> Any:
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    if not (is_number or value is None or isinstance(value, str)):
        raise ValueError(f"{quoted(value)} is not a finite number, a boolean or a text")
    return value


def _as_stored(value: Any) -> Any:
    """Return a value as JSON would give it back, so that storing changes nothing."""
    return _read_nested(value, _require_storable)


# The types of option, each with its Python type and the function that reads a config's value.
# "scalar" is an option of undeclared type, and a collection is a list or a mapping.
TYPES: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "integer": (int, read_number),
    "number": (float, read_number),
    "boolean": (bool, lambda value: value),
    "text": (str, _read_text),
    "scalar": (Any, _read_undeclared),
    "collection": (Any, _read_undeclared),
    "collection of text": (Any, lambda value: _read_nested(value, lambda leaf: leaf)),
}
_NAMES_OF_TYPES = {int: "integer", float: "number", bool: "boolean", str: "text", Any: "scalar"}
_PATHS = (Path, type(Path()))
_COLLECTIONS = (list, tuple, dict, Sequence, Mapping)


def _plain_types(annotation: Any) -> Iterator[Any]:
    """Yield the types in an annotation. A collection yields `list`, and then its items' types."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        yield from _plain_types(arguments[0])
    elif origin in (typing.Union, types.UnionType):
        for argument in arguments:
            yield from _plain_types(argument)
    elif origin is Literal:
        yield from map(type, arguments)
    elif (origin or annotation) in _COLLECTIONS:
        yield list
        for argument in arguments or [Any]:
            yield from _plain_types(argument)
    elif annotation not in (type(None), ...):
        yield annotation


class Option(NamedTuple):
    parameter: str
    annotation: Any
    default: Any
    is_path: bool = False  # a config holds the path as text
    recorded_type: str | None = None  # stands in for the annotation, if the code is not loaded

    def __hash__(self) -> int:
        return hash((self.parameter, repr(self.default)))  # the default may be a list

    @property
    def type_name(self) -> str | None:
        """The option's key in `TYPES`, or None for a type that a config cannot hold."""
        if self.recorded_type:
            return self.recorded_type
        plain = set(_plain_types(self.annotation))
        if plain & {*_PATHS} and plain <= {*_PATHS, str}:
            return "text"
        names = {_NAMES_OF_TYPES.get(each) for each in plain - {list}}
        if None in names:
            return None
        if list in plain:
            return "collection of text" if names == {"text"} else "collection"
        return names.pop() if len(names) == 1 else "scalar"

    def as_settable(self) -> "Option":
        """Return the option in a form that a config can hold, with a path as text.

        A default that JSON cannot hold, such as infinity, becomes None. It is then not stored, and
        the function applies its own default.
        """
        if {*_plain_types(self.annotation)} & {*_PATHS}:
            default = self.default if self.default is REQUIRED else None
            return Option(self.parameter, str, default, is_path=True)
        try:
            if self.default is not REQUIRED:
                _as_stored(self.default)
        except ValueError:
            return self._replace(default=None)
        return self

    def argument(self, stored: Any) -> Any:
        """Return a copy of a stored value, with the tuples and numeric keys the code expects."""
        if not isinstance(stored, list | dict):
            return Path(stored) if self.is_path else stored
        if self.default is not REQUIRED and _as_stored(self.default) == stored:
            return copy.deepcopy(self.default)
        return TypeAdapter(self.annotation).validate_python(copy.deepcopy(stored))


Options = Mapping[str, Option]  # by the key that a config writes, which is in lower case


def _annotation(parameter: inspect.Parameter, function: Callable[..., Any]) -> Any:
    """Return a parameter's type: its annotation, or else a type inferred from its default."""
    if parameter.annotation is not parameter.empty:
        holder = types.SimpleNamespace(__annotations__={"option": parameter.annotation})
        scope = vars(inspect.getmodule(function) or typing)
        return typing.get_type_hints(holder, scope, include_extras=True)["option"]
    if parameter.default is REQUIRED or parameter.default is None:
        return Any
    if type(parameter.default) is int:  # a default of `weight=1` should also allow 0.5
        return Annotated[Any, BeforeValidator(read_number)]
    return type(parameter.default)


def options_of(function: Callable[..., Any], positional: int = 0) -> dict[str, Option]:
    """Return a function's options by their keys in a config.

    They are its keyword-only parameters, and those after the first `positional` that have a
    default.
    """
    return {
        parameter.name.lower(): Option(
            parameter.name, _annotation(parameter, function), parameter.default
        )
        for place, parameter in enumerate(inspect.signature(function).parameters.values())
        if parameter.kind is parameter.KEYWORD_ONLY
        or (place >= positional and parameter.default is not REQUIRED)
    }


def _field(key: str, option: Option) -> tuple[Any, Any]:
    reader = BeforeValidator(
        TYPES[option.type_name][1] if option.type_name else lambda value: value
    )
    stored = AfterValidator(_as_stored)
    if option.default is REQUIRED:
        return Annotated[option.annotation, reader, stored], Field(alias=key)
    return Annotated[option.annotation | None, reader, stored], Field(option.default, alias=key)


@functools.lru_cache(maxsize=256)
def _model(base: type[Section], options: tuple[tuple[str, Option], ...]) -> type[Section]:
    """Return a model of `base` with these options as further fields.

    The fields are numbered, since an option called `copy` or `json` would clash with pydantic's.
    """
    fields: dict[str, Any] = {f"option_{n}": _field(*item) for n, item in enumerate(options)}
    return create_model("Options", __base__=base, **fields)


def read_options(
    options: Options, given: Mapping[str, Any], beside: type[Section] = Section
) -> dict[str, Any]:
    """Return the given values, checked, and the defaults of the other options.

    Values that are None are left out.

    Args:
        options: What may be given.
        given: Values by key, which may still be text.
        beside: A section whose keys may stand among the options, and come first in the result.

    Raises:
        pydantic.ValidationError: With every fault, each located by its key.
    """
    model = _model(beside, tuple(options.items()))
    values = model.model_validate({str(key).lower(): value for key, value in given.items()})
    by_key = {
        field.alias or name: getattr(values, name) for name, field in model.model_fields.items()
    }
    return {key: value for key, value in by_key.items() if value is not None}


def as_keywords(options: Options, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values from `read_options` as the keyword arguments of a call."""
    return {options[key].parameter: options[key].argument(value) for key, value in values.items()}


def offered_by_plugins(info: ValidationInfo, kind: str) -> Mapping[str, Options]:
    """Return the options of users' parts of this kind, by name, from a validator's context."""
    offered: Mapping[str, Options] = (info.context or {}).get(kind, {})
    return offered
