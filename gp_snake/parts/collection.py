"""The users' parts that one run can use, and the sources from which they can be made again."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError, PluginNeeded
from gp_snake.base.words import with_article
from gp_snake.config.options import Options
from gp_snake.config.spec import Named, PartRecord
from gp_snake.parts.loading import load_again
from gp_snake.parts.marks import WITHOUT_OPTIONS
from gp_snake.parts.needed_files import NeededFile
from gp_snake.parts.part import Part, PluginFile
from gp_snake.parts.snapshots import from_snapshots

MAX_SENSORS = 16


def _is_same_part(one: Part, other: Part) -> bool:
    if one.file and other.file:
        return (one.function, one.sha256) == (other.function, other.sha256)
    return bool(one.code == other.code)


def _with_files(part: Part, files: tuple[NeededFile, ...]) -> Part:
    """Return the part with the files that its plug-in gets at its next load."""
    if not part.file or part.file.needs == files:
        return part
    return dataclasses.replace(part, file=dataclasses.replace(part.file, needs=files))


class Parts:
    """Users' parts with their code, by kind and name. There is no global registry.

    Args:
        parts: The parts. A part that is given twice counts once.
        files: The data files and modules that the parts need.

    Raises:
        InputError: Two different parts share a kind and a name, or there are too many sensors.
    """

    def __init__(self, parts: Iterable[Part] = (), files: tuple[NeededFile, ...] = ()) -> None:
        self.files = files
        self._parts: dict[Named, Part] = {}
        for part in parts:
            first = self._parts.setdefault((part.kind, part.name), _with_files(part, files))
            if not _is_same_part(first, part):
                raise part.fault(
                    f"the {part.kind} name {part.name!r} is given twice, first at {first.place()}. "
                    "Rename one of them, or use a single function twice with different options."
                )
        sensors = self.of_kind("sensor")
        if len(sensors) > MAX_SENSORS:
            raise sensors[MAX_SENSORS].fault(
                f"there are {len(sensors)} sensors of your own, and the engine has room for "
                f"{MAX_SENSORS}. Remove the mark from those that you do not need."
            )

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts.values())

    def find(self, kind: str, name: str) -> Part | None:
        return self._parts.get((kind, name))

    def of_kind(self, kind: str) -> list[Part]:
        return [part for part in self if part.kind == kind]

    def as_recorded(self, records: Iterable[PartRecord]) -> "Parts":
        """Return only the parts that are recorded, each with the goal that its run began with."""
        found = ((self.find(record.kind, record.name), record.goal) for record in records)
        return Parts((dataclasses.replace(p, goal=goal) for p, goal in found if p), self.files)

    @property
    def options(self) -> dict[Named, Options]:
        return {named: part.options for named, part in self._parts.items()}

    def sources(self, copies_passed_code: bool = False) -> "Sources":
        plugins = tuple(dict.fromkeys(part.file for part in self if part.file))
        passed = tuple(part for part in self if not part.file)
        return Sources(plugins, passed, self.files, copies_passed_code)

    def require(
        self, records: Iterable[PartRecord], folder: Path, subject: str = "This run"
    ) -> None:
        """Raise `InputError` unless these parts, which `folder` has recorded, are all here."""
        missing = [record for record in records if not self.find(record.kind, record.name)]
        if passed := [record for record in missing if not record.file]:
            raise InputError("\n".join(_how_to_pass(record, subject) for record in passed))
        if missing:
            names = ", ".join(f"the {record.kind} {record.name}" for record in missing)
            files = dict.fromkeys(str(path_to_load(record, folder)) for record in missing)
            raise PluginNeeded(f"{subject} needs a plug-in's code: {names}.", list(files))


class Sources(NamedTuple):
    """All that is needed to make a run's parts. Sending it to a worker runs no plug-in."""

    plugins: tuple[PluginFile, ...]
    passed: tuple[Part, ...]
    files: tuple[NeededFile, ...]
    copies_passed_code: bool  # true in a study, whose runs must share no state

    def load(self) -> Parts:
        """Run each plug-in once, and return parts whose globals nothing has used yet."""
        loaded = [part for file in self.plugins for part in load_again(file)]
        passed = from_snapshots(self.passed) if self.copies_passed_code else self.passed
        return Parts([*loaded, *passed], self.files)


def path_to_load(record: PartRecord, folder: Path) -> Path:
    """Return a recorded part's plug-in: the original if that may be needed, or else the copy."""
    if record.original and os.path.isfile(record.original):
        return Path(record.original)
    return folder / str(record.file)


def _how_to_pass(record: PartRecord, subject: str) -> str:
    """Return a message that tells the user how to pass this part from Python again."""
    kind = record.kind
    keyword = "plugins=[function]" if kind in WITHOUT_OPTIONS else f"{kind}=function"
    name = f", {record.function}" if record.sha256 else ""
    function = f"{with_article(kind)} function"
    return f"{subject} has {function} of its own{name}. Pass it from Python, as {keyword}."
