"""The types of the arguments that several public functions share."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from deap import gp

from gp_snake.config.python_values import whole

Code = Callable[..., Any]
Folder = str | os.PathLike[str]  # an `Evolution`, a `Run` and a `Study` are paths too
PluginList = Iterable[Folder | Code] | Folder | Code | None
GivenProgram = gp.PrimitiveTree | Folder
GivenRules = str | Mapping[str, Any] | None


def optional_whole(value: Any, name: str) -> int | None:
    return None if value is None else whole(value, name)
