"""A folder's record of its plug-ins: copies of the files, and a description of every part.

The description lets a reader check a config and read a champion without running any code.
"""

import dataclasses
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from gp_snake.base.errors import InputError
from gp_snake.config import options
from gp_snake.gp.scores import Goal
from gp_snake.parts.collection import MAX_SENSORS, Named, Plugins
from gp_snake.parts.loading import COPIES, load_afresh, with_files
from gp_snake.parts.marks import KINDS
from gp_snake.parts.needed_files import NeededFile
from gp_snake.parts.part import Part

log = logging.getLogger(__name__)

_CHANGE_WARNING = "Warning: %s. Later results may differ from those that its config gives."
_Word = Annotated[str, Field(pattern=r"^[^\x00-\x20\x7f-\x9f]{1,200}$")]


def _require_inside_folder(name: str) -> str:
    if (path := PureWindowsPath(name)).anchor or ".." in path.parts:
        raise ValueError("a kept file lies inside the run's folder")
    return name


_InsideFolder = Annotated[str, AfterValidator(_require_inside_folder)]


class _Entry(BaseModel, defer_build=True):
    """The schema of one part's description in `plugins.json`."""

    kind: Literal[*KINDS]  # type: ignore[valid-type]
    name: _Word
    function: _Word
    file: Annotated[str, Field(pattern=rf"^{COPIES}/[^/\x00-\x1f]+$")] | None
    sha256: str
    options: dict[str, Literal[*options.TYPES]]  # type: ignore[valid-type]
    goal: Goal | None = None
    files: dict[_InsideFolder, str] = {}  # the SHA-256 of each file, by name
    original: str | None = None


def _optional_keys(part: Part) -> dict[str, Any]:
    """Return the keys of a part's description that are written only if they have a value."""
    files = {file.name: file.sha256 for file in part.files}
    given = {"goal": part.goal, "files": files, "original": part.original}
    return {key: value for key, value in given.items() if value}


def parts_to_json(parts: Iterable[Part]) -> list[dict[str, Any]]:
    """Return a description of each part, without its code, that can be written as JSON."""
    return [
        {
            "kind": part.kind,
            "name": part.name,
            "function": part.function,
            "file": part.kept_at,
            "sha256": part.sha256,
            "options": {key: option.type_name for key, option in part.options.items()},
            **_optional_keys(part),
        }
        for part in parts
    ]


def parts_from_json(description: Any, folder: Path) -> Plugins:
    """Return the described parts, which have no code.

    Raises:
        ValueError: `description` is not something that `parts_to_json` writes.
    """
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


def _replacement_part(recorded: Part, given: Part, files: tuple[NeededFile, ...]) -> Part:
    """Return the part `given`, adapted to take the place of the part `recorded` in a stored run.

    If the plug-in has changed, its copy gets a new file name, so the earlier copy is kept too. The
    goal stays as recorded: a run that began before goals existed has none, whatever its class says
    now.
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


def _read_kept_files(recorded: Plugins, given: Plugins) -> tuple[NeededFile, ...]:
    """Read the run's own copies of the config's `files`, and add any module that it lacks.

    A warning is logged for each copy that has changed, or that differs from the file of the same
    name beside a given plug-in.
    """
    files, homes = [], {Path(part.file.path).parent for part in given if part.file}
    for old in recorded.files:
        if not (copy := recorded.folder / COPIES / old.name).is_file():
            raise InputError(f"The run needs {copy}, which is missing. Restore that file.")
        files.append(file := NeededFile.read(copy, old.name).as_recorded([old]))
        if file != old:
            log.warning(_CHANGE_WARNING, f"{copy} has changed since the run last used it")
        for home in homes:
            if (home / file.name).exists() and not file.is_in(home):
                log.warning(
                    "Warning: %s differs from the run's own copy, %s, which is the one that "
                    "an import or Path(__file__) leads to.",
                    home / file.name,
                    copy,
                )
    by_name = {file.name: file for part in given for file in part.files}
    by_name |= {file.name: file for file in files}
    return tuple(by_name[name] for name in sorted(by_name))


def _describe_change(old: Part, new: Part) -> str | None:
    """Return a clause on how the part's code differs from the record, or None if it does not."""
    if new.file and new.sha256 != old.sha256:
        return f"{new.file.path} has changed since the run last used it"
    if old.sha256 and (new.function, new.sha256) != (old.function, old.sha256):
        other = "an earlier version" if new.function == old.function else old.function
        return f"the {old.kind} is now {new.function}, but the run used {other}"
    return None


def _match_recorded_parts(
    recorded: Plugins, used: Sequence[Named], given: Plugins
) -> list[Part | None]:
    """Return, for each recorded part, the given part of the same kind and name, or None.

    A passed part that the run uses may also match a passed part of its kind with another name.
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
    """Return a stored run's parts with the code that is given now. Warn of changed code.

    Only recorded parts are taken, so a part that was added to a plug-in later cannot change the
    run.

    Args:
        recorded: The parts of the folder's record, without code.
        used: The kind and name of each part that the config uses.
        given: The parts that the user has loaded or passed.

    Raises:
        InputError: A file or function is given that the run has no use for.
    """
    pairs = list(zip(recorded, _match_recorded_parts(recorded, used, given), strict=True))
    taken = {new.origin for _, new in pairs if new}
    if unused := [part.origin for part in given if part.origin not in taken]:
        raise InputError(f"This run has no use for {unused[0]}. Leave it out.")
    for change in filter(
        None, dict.fromkeys(_describe_change(old, new) for old, new in pairs if new)
    ):
        log.warning(_CHANGE_WARNING, change)
    files = _read_kept_files(recorded, given)
    parts = [_replacement_part(old, new, files) if new else old for old, new in pairs]
    return Plugins(load_afresh(parts) if files else parts, recorded.folder)
