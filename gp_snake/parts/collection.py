"""The parts that one run can use. Each run has its own collection, with no global registry."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from gp_snake.base.errors import InputError, PluginNeeded
from gp_snake.base.words import with_article
from gp_snake.config.options import Options
from gp_snake.parts.marks import WITHOUT_OPTIONS
from gp_snake.parts.needed_files import NeededFile
from gp_snake.parts.part import Part

MAX_SENSORS = 16

Named = tuple[str, str]  # a kind and a name


def _is_same_part(one: Part, other: Part) -> bool:
    if one.file and other.file:
        return (one.function, one.sha256) == (other.function, other.sha256)
    return bool(one.code == other.code)


def _how_to_pass(part: Part, subject: str) -> str:
    """Return a message that tells the user how to pass this part from Python again."""
    keyword = "plugins=[function]" if part.kind in WITHOUT_OPTIONS else f"{part.kind}=function"
    name = f", {part.function}" if part.sha256 else ""
    function = f"{with_article(part.kind)} function"
    return f"{subject} has {function} of its own{name}. Pass it from Python, as {keyword}."


class Plugins:
    """A collection of users' parts, looked up by kind and name.

    Args:
        parts: The parts. A part that is given twice counts once.
        folder: The run or study folder that recorded the parts, if they come from a record.

    Raises:
        InputError: Two different parts share a kind and a name, or there are too many sensors.
    """

    def __init__(self, parts: Iterable[Part] = (), folder: Path = Path()) -> None:
        self.folder = folder
        self._parts: dict[Named, Part] = {}
        for part in parts:
            first = self._parts.setdefault((part.kind, part.name), part)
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

    def __len__(self) -> int:
        return len(self._parts)

    def find(self, kind: str, name: str) -> Part | None:
        return self._parts.get((kind, name))

    def of_kind(self, kind: str) -> list[Part]:
        return [part for part in self if part.kind == kind]

    def find_all(self, names: Iterable[Named]) -> list[Part]:
        """Return the users' parts that have these kinds and names. Built-in names are skipped."""
        return [self._parts[named] for named in dict.fromkeys(names) if named in self._parts]

    @property
    def copies(self) -> list[str]:
        """The paths of the plug-ins' copies, relative to the run folder."""
        return list(dict.fromkeys(part.kept_at for part in self if part.kept_at))

    @property
    def files(self) -> tuple[NeededFile, ...]:
        """The files that the config lists under `files`, with their content if it is loaded."""
        with_code_first = sorted(self, key=lambda part: part.code is None)
        return with_code_first[0].files if with_code_first else ()

    def path_to_load(self, part: Part) -> Path:
        """Return the file to load for a recorded part.

        That is the run's copy, unless the part works only from its original file and that file
        still exists.
        """
        if part.original and os.path.isfile(part.original):
            return Path(part.original)
        return self.folder / str(part.kept_at)

    @property
    def offered(self) -> dict[str, dict[str, Options]]:
        """The options of each part, by kind and then by name. A config may name these parts."""
        kinds = {part.kind for part in self}
        return {kind: {part.name: part.options for part in self.of_kind(kind)} for kind in kinds}

    def require_code(self, parts: Iterable[Part], subject: str = "This run") -> None:
        """Raise `InputError` if any of these parts is known only from a record, without code."""
        missing = [part for part in parts if part.code is None]
        if passed := [part for part in missing if not part.kept_at]:
            raise InputError("\n".join(_how_to_pass(part, subject) for part in passed))
        if missing:
            names = ", ".join(f"the {part.kind} {part.name}" for part in missing)
            files = dict.fromkeys(str(self.path_to_load(part)) for part in missing)
            raise PluginNeeded(f"{subject} needs a plug-in's code: {names}.", list(files))
