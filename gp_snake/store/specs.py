"""A run's spec in its folder: `config.yaml`, `plugins.json`, and copies of the user's files.

The description in `plugins.json` lets a reader check a config without running any code.
"""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from gp_snake.base.errors import InputError
from gp_snake.base.files import write_atomically
from gp_snake.config.checking import to_yaml
from gp_snake.config.layers import Draft
from gp_snake.config.options import TYPES
from gp_snake.config.spec import COPIES, PartRecord, Spec, checked_spec
from gp_snake.gp.scores import Goal
from gp_snake.parts.collection import MAX_SENSORS, Parts
from gp_snake.parts.marks import KINDS
from gp_snake.store import folder as layout
from gp_snake.store import migrate

_Word = Annotated[str, Field(pattern=r"^[^\x00-\x20\x7f-\x9f]{1,200}$")]


def _require_inside_folder(name: str) -> str:
    if (path := PureWindowsPath(name)).anchor or ".." in path.parts:
        raise ValueError("a kept file lies inside the run's folder")
    return name


class _StoredPart(BaseModel, defer_build=True):
    """The checks on a stored `PartRecord`. The folder may be a stranger's."""

    kind: Literal[*KINDS]  # type: ignore[valid-type]
    name: _Word
    function: _Word
    sha256: str
    options: dict[str, Literal[*TYPES]]  # type: ignore[valid-type]
    file: Annotated[str, Field(pattern=rf"^{COPIES}/[^/\x00-\x1f]+$")] | None
    goal: Goal | None = None
    original: str | None = None
    has_rows: bool = False
    chooses_games: bool = False


class _StoredCode(BaseModel, defer_build=True):
    parts: list[_StoredPart]
    files: dict[Annotated[str, AfterValidator(_require_inside_folder)], str]


def code_to_json(spec: Spec) -> dict[str, Any]:
    """Return the description of a spec's parts and files."""
    return {"parts": list(map(dataclasses.asdict, spec.parts)), "files": dict(spec.files)}


def code_from_json(stored: Mapping[str, Any]) -> tuple[list[PartRecord], dict[str, str]]:
    """Return the parts and files that `code_to_json` described, or raise `ValueError`."""
    code = _StoredCode.model_validate(stored)
    if sum(part.kind == "sensor" for part in code.parts) > MAX_SENSORS:
        raise ValueError("too many sensors")
    return [PartRecord(**dict(part)) for part in code.parts], code.files


def _read_plugins_json(folder: Path) -> dict[str, Any]:
    path = folder / layout.PLUGINS
    return layout.read_json(path) if path.exists() else {"format": 1, "parts": []}


def replaced_code(folder: Path) -> list[Any]:
    """Return the descriptions of the parts that were changed when the run was resumed."""
    return list(_read_plugins_json(folder).get("earlier", []))


def read_spec(folder: Path) -> Spec:
    """Return the spec of the run in `folder`. Raises `InputError` if it is no run, or damaged."""
    path = folder / layout.CONFIG
    if not os.path.isdir(folder):
        raise InputError(f"There is no run folder {folder}.")
    if (folder / layout.STUDY).exists():
        raise InputError(f"{folder} is a study. Give one of the run folders inside it.")
    if not path.exists():
        if (folder / layout.CHECKPOINT).exists():
            raise layout.damaged(path, "is missing")
        raise InputError(f"{folder} is not a run folder: it has no {layout.CONFIG}.")
    with layout.blaming(path):
        draft = migrate.draft(Draft.of(path))
    if draft.last_value("plugins") and not (folder / layout.PLUGINS).exists():
        raise layout.damaged(folder / layout.PLUGINS, "is missing")
    stored = _read_plugins_json(folder)
    try:
        parts, files = code_from_json(migrate.plugins(stored, draft))
    except (AttributeError, LookupError, TypeError, ValueError):
        raise layout.damaged(folder / layout.PLUGINS, "does not describe plug-ins") from None
    with layout.blaming(path):
        spec = checked_spec(draft, parts, files)
    if spec.config.seed is None:
        raise layout.damaged(path, "has no seed")
    return spec


def write_spec(folder: Path, spec: Spec, parts: Parts, earlier: Sequence[Any] = ()) -> None:
    """Write a run's spec, with copies of its code. `earlier` is what `replaced_code` will give.

    `plugins.json` comes first, because `is_unused` takes it as proof that the copies are ours.
    """
    if spec.parts:
        layout.write_json(folder / layout.PLUGINS, code_to_json(spec) | {"earlier": list(earlier)})
    else:
        (folder / layout.PLUGINS).unlink(missing_ok=True)  # an interrupted start may have left one
    copies = {f"{COPIES}/{file.name}": file.data for file in parts.files}
    for record in spec.parts:
        if record.file and (part := parts.find(record.kind, record.name)) and part.file:
            copies.setdefault(record.file, part.file.data)
    for copy, data in copies.items():
        layout.make_folder((folder / copy).parent)
        write_atomically(folder / copy, data)
    write_config(folder, spec)


def write_config(folder: Path, spec: Spec) -> None:
    text = to_yaml(spec.config, repeats=not replaced_code(folder))
    write_atomically(folder / layout.CONFIG, text)


def record_change(
    folder: Path, spec: Spec, parts: Parts, replaced: Sequence[PartRecord], generation: int
) -> None:
    """Write the new spec, and record that the `replaced` parts were changed at `generation`.

    Earlier copies and descriptions are kept, so the folder shows which code ran when.
    """
    known = (record for record in replaced if record.sha256)
    changes = [dataclasses.asdict(record) | {"until_generation": generation} for record in known]
    write_spec(folder, spec, parts, replaced_code(folder) + changes)
