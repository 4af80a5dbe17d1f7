"""Parts that are passed from Python as functions and classes, and not as a file."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from gp_snake.base.errors import InputError, quoted
from gp_snake.base.words import with_article
from gp_snake.config.python_values import plain
from gp_snake.config.values import as_list
from gp_snake.parts.digest import code_digest
from gp_snake.parts.loading import load_file
from gp_snake.parts.marks import KINDS, kind_of
from gp_snake.parts.part import Part, checked_options, config_name, function_name, goal_of

CUSTOM = "custom"  # the name of an unmarked function
_KIND_BY_KEY = {**{kind: kind for kind in KINDS}, "functions": "sensor", "measures": "measure"}


def passed_part(code: Any, kind: str, keeps_unmarked: bool = True) -> Part:
    """Make a `Part` of this kind from a passed function or class, which need not be marked.

    An unmarked fitness or selection is called `custom` and has no options.
    If `keeps_unmarked` is false, it is treated like a marked one and keeps its own name.
    """
    if not callable(code):
        raise InputError(
            f"{kind}: {quoted(code)} is not a function. A saved run keeps its settings, so this "
            "argument of resume takes only code."
        )
    function = function_name(code)
    name = CUSTOM if function == "<lambda>" else config_name(function)
    part = Part(kind, name, function, code_digest(code), code, goal=goal_of(code, kind))
    if (marked := kind_of(code)) and marked != kind:
        raise part.fault(f"it is marked as {with_article(marked)}, but is given as the {kind}.")
    if keeps_unmarked and kind in ("fitness", "selection") and not kind_of(code):
        return dataclasses.replace(part, name=CUSTOM, is_unmarked=True)
    return dataclasses.replace(part, options=checked_options(part))


def load_given_parts(plugins: Any) -> list[Part]:
    """Return the parts given with `plugins=` or `--plugin`.

    `plugins` may have paths of plug-ins, which are loaded, and marked functions and classes.
    """
    parts: list[Part] = []
    for each in [] if plugins is None else as_list(plain(plugins)):
        if isinstance(each, str | os.PathLike):
            parts += load_file(each)
        elif kind := kind_of(each):
            parts.append(passed_part(each, kind))
        else:
            raise InputError(
                f"plugins: {quoted(getattr(each, '__name__', each))} is neither a path nor marked. "
                "Put a decorator such as @plugin.mutation above it."
            )
    return parts


def replace_code_with_names(
    settings: Mapping[str, Any], found: list[Part], keeps_unmarked: bool = True
) -> dict[str, Any]:
    """Return the settings as plain values, with each function or class replaced by its name.

    The `Part` for each function or class is appended to `found`.
    """

    def replace_code(value: Any, kind: str | None) -> Any:
        if isinstance(value, Mapping):
            return {
                key: replace_code(item, _kind_for_key(key) or kind) for key, item in value.items()
            }
        if isinstance(value, list) and kind:
            return [replace_code(item, kind) for item in value]
        if not callable(value) or not kind:
            return value
        found.append(part := passed_part(value, kind, keeps_unmarked))
        return f"if-{part.name}" if kind == "sensor" else part.name

    return dict(replace_code(plain(settings), None))


def _kind_for_key(key: object) -> str | None:
    """Return the kind of part that a config key takes, or None. The key may be dotted."""
    kinds = [_KIND_BY_KEY[word] for word in str(key).split(".") if word in _KIND_BY_KEY]
    return kinds[-1] if kinds else None
