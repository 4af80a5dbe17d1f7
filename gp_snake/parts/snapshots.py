"""Copies of passed code that share no state, as a plug-in gets them by being loaded again.

A passed function or class has no file to load. So it is pickled before it first runs, together with
the globals, closures and class attributes that it uses. The pickle is never stored.
"""

import contextlib
import dataclasses
import functools
import io
import os
import pickle
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import cloudpickle

from gp_snake.base.errors import InputError
from gp_snake.parts.loading import load_again, same_part_in
from gp_snake.parts.part import Part, describe_error, unwrap


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Keep cloudpickle from giving back the original of a class, which it finds by an id."""
        found = super().find_class(module, name)
        if name != "_make_skeleton_class":
            return found
        return lambda kind, title, bases, members, _id, extra: found(
            kind, title, bases, members, None, extra
        )


def _folder_of(module: str) -> str | None:
    file = getattr(sys.modules[module], "__dict__", {}).get("__file__")
    is_own = getattr(sys.modules[module], "__dict__", {}).get("__name__") == module  # not an alias
    return os.path.dirname(os.path.abspath(file)) if file and is_own else None


def _pickled(codes: Sequence[Any]) -> bytes:
    """Pickle by value the objects' own modules and those beside them, and others by name."""
    own = {unwrap(code).__module__ for code in codes} & sys.modules.keys()
    folders = {_folder_of(name) or os.getcwd() for name in own}  # a notebook has no file
    names = own | {name for name in list(sys.modules) if _folder_of(name) in folders}
    with contextlib.ExitStack() as undoing:
        for name in names - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undoing.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return bytes(cloudpickle.dumps(codes))


def with_snapshots(parts: Sequence[Part]) -> list[Part]:
    """Return the parts, with one snapshot of all the passed ones that have none yet.

    Raises:
        InputError: Some code uses an object that cannot be copied, such as an open file.
    """
    places = [n for n, part in enumerate(parts) if not part.file and not part.snapshot]
    try:
        data = _pickled([parts[place].code for place in places])
    except Exception as error:
        raise InputError(
            f"{' or '.join(dict.fromkeys(parts[place].origin for place in places))} uses something "
            f"that cannot be copied, so it would carry its state along. {describe_error(error)} "
            "Make that object inside the code, or put the code in a plug-in."
        ) from error
    return [
        dataclasses.replace(part, snapshot=(data, places.index(n))) if n in places else part
        for n, part in enumerate(parts)
    ]


def from_snapshots(parts: Iterable[Part]) -> list[Part]:
    """Return the parts, with a new copy of the code of each that has a snapshot."""
    copies = functools.cache(lambda data: _Unpickler(io.BytesIO(data)).load())
    return [
        dataclasses.replace(part, code=copies(part.snapshot[0])[part.snapshot[1]])
        if part.snapshot
        else part
        for part in parts
    ]


def isolated(part: Part) -> Part:
    """Return the part with code that has never run: loaded again, or copied from its snapshot."""
    if part.file:
        return same_part_in(load_again(part.file), part.kind, part.function, part.goal)
    return from_snapshots([part])[0]
