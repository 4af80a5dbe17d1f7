"""What a folder keeps of its plug-ins: copies of the files, and a description of every part.

The description lets a reader check a config and read a champion without running any code.
"""

import dataclasses
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from gp_snake.config import options
from gp_snake.errors import InputError
from gp_snake.gp.scores import Goal
from gp_snake.plugins.collection import MAX_SENSORS, Named, Plugins
from gp_snake.plugins.loading import COPIES, load_afresh, with_files
from gp_snake.plugins.marks import KINDS
from gp_snake.plugins.needed_files import NeededFile
from gp_snake.plugins.parts import Part

log = logging.getLogger(__name__)

_CHANGE = "Warning: %s. What follows may differ from what its config gives."
_Word = Annotated[str, Field(pattern=r"^[^\x00-\x20\x7f-\x9f]{1,200}$")]


def _stays_inside(name: str) -> str:
    if (path := PureWindowsPath(name)).anchor or ".." in path.parts:
        raise ValueError("a kept file lies inside the run's folder")
    return name


_InsideFolder = Annotated[str, AfterValidator(_stays_inside)]


class _Entry(BaseModel, defer_build=True):
    kind: Literal[*KINDS]  # type: ignore[valid-type]
    name: _Word
    function: _Word
    file: Annotated[str, Field(pattern=rf"^{COPIES}/[^/\x00-\x1f]+$")] | None
    sha256: str
    options: dict[str, Literal[*options.TYPES]]  # type: ignore[valid-type]
    goal: Goal | None = None
    files: dict[_InsideFolder, str] = {}  # the SHA-256 of each
    original: str | None = None


def _later_keys(part: Part) -> dict[str, Any]:
    """Those that are written only when they are used."""
    files = {file.name: file.sha256 for file in part.files}
    given = {"goal": part.goal, "files": files, "original": part.original}
    return {key: value for key, value in given.items() if value}


def needs_format_2(parts: Iterable[Part]) -> bool:
    """A release that knows only format 1 would take an error for a score, or lack the files."""
    return any(part.goal or part.files for part in parts)


def parts_to_json(parts: Iterable[Part]) -> list[dict[str, Any]]:
    """The parts as JSON."""
    return [
        {
            "kind": part.kind,
            "name": part.name,
            "function": part.function,
            "file": part.kept_at,
            "sha256": part.sha256,
            "options": {key: option.type_name for key, option in part.options.items()},
            **_later_keys(part),
        }
        for part in parts
    ]


def parts_from_json(description: Any, folder: Path) -> Plugins:
    """The parts without their code. Raises a `ValueError` if `parts_to_json` did not write this."""
    entries = TypeAdapter(list[_Entry]).validate_python(description)
    if sum(entry.kind == "sensor" for entry in entries) > MAX_SENSORS:
        raise ValueError("too many sensors")
    parts = {}
    for entry in entries:
        known = {k: options.Option(k, options.TYPES[v][0], None) for k, v in entry.options.items()}
        part = Part(entry.kind, entry.name, entry.function, entry.sha256, known, entry.file)
        files = tuple(NeededFile(*each) for each in entry.files.items())
        parts[part.kind, part.name] = dataclasses.replace(
            part, goal=entry.goal, files=files, original=entry.original
        )
    return Plugins(parts.values(), folder)


def _successor(recorded: Part, given: Part, files: tuple[NeededFile, ...]) -> Part:
    """`given` in the place of `recorded`. A changed file gets a copy beside the earlier one.

    The goal stays. A run from before there were goals has none, whatever its class says.
    """
    if recorded.goal and given.goal != recorded.goal:
        raise given.fault(f"the run began with the goal {recorded.goal!r}. Give it that goal back.")
    copy = recorded.kept_at if given.sha256 == recorded.sha256 else given.kept_at
    if copy and given.sha256 != recorded.sha256:
        path = PurePosixPath(copy)
        copy = str(path.with_stem(f"{path.stem}-{given.sha256[:8]}"))
    return dataclasses.replace(
        with_files(given, files),
        name=recorded.name,
        kept_at=copy,
        goal=recorded.goal,
        original=recorded.original,
    )


def _kept_files(recorded: Plugins, given: Plugins) -> tuple[NeededFile, ...]:
    """The run's own copies of its `files`. A warning tells of each that is not as it was."""
    files, homes = [], {Path(part.file.path).parent for part in given if part.file}
    for old in recorded.files:
        if not (copy := recorded.folder / COPIES / old.name).is_file():
            raise InputError(f"The run needs {copy}, which is missing. Restore that file.")
        files.append(file := NeededFile.read(copy, old.name))
        if file != old:
            log.warning(_CHANGE, f"{copy} has changed since the run last used it")
        for home in homes:
            if (home / file.name).exists() and not file.is_in(home):
                log.warning(
                    "Warning: %s differs from the run's own copy, %s, which is the one that "
                    "Path(__file__) leads to.",
                    home / file.name,
                    copy,
                )
    return tuple(files)


def _change(old: Part, new: Part) -> str | None:
    if new.file and new.sha256 != old.sha256:
        return f"{new.file.path} has changed since the run last used it"
    if old.sha256 and (new.function, new.sha256) != (old.function, old.sha256):
        other = "an earlier version" if new.function == old.function else old.function
        return f"the {old.kind} is now {new.function}, but the run used {other}"
    return None


def _matches(recorded: Plugins, used: Sequence[Named], given: Plugins) -> list[Part | None]:
    """For each recorded part, the given one of its name.

    A function from Python may also be replaced by one of its kind that has another name.
    """
    spare = [part for part in given if not part.file and not recorded.find(part.kind, part.name)]
    matches = []
    for old in recorded:
        new = given.find(old.kind, old.name)
        if not new and not old.kept_at and (old.kind, old.name) in used:
            new = next((part for part in spare if part.kind == old.kind), None)
            spare = [part for part in spare if part is not new]
        matches.append(new)
    return matches


def attach_code(recorded: Plugins, used: Sequence[Named], given: Plugins) -> Plugins:
    """A stored run's plug-ins with the code that is given now. A warning tells of other code.

    Only recorded names are taken, so a part that a file has gained cannot change the run.

    Raises:
        InputError: A file or function is given that the run has no use for.
    """
    pairs = list(zip(recorded, _matches(recorded, used, given), strict=True))
    taken = {new.origin for _, new in pairs if new}
    if unused := [part.origin for part in given if part.origin not in taken]:
        raise InputError(f"This run has no use for {unused[0]}. Leave it out.")
    for change in filter(None, dict.fromkeys(_change(old, new) for old, new in pairs if new)):
        log.warning(_CHANGE, change)
    files = _kept_files(recorded, given)
    parts = [_successor(old, new, files) if new else old for old, new in pairs]
    return Plugins(load_afresh(parts) if files else parts, recorded.folder)
