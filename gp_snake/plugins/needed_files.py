"""The files that a config's `files` names: the data and modules that its plug-ins need.

They are read once. A run keeps them beside its copies of the plug-ins, and workers are sent them.
"""

import hashlib
import os
import tempfile
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gp_snake.errors import InputError
from gp_snake.files import MEGABYTE, read_bytes

MAX_FILES, MAX_BYTES = 1_000, 256 * MEGABYTE  # of all together


@dataclass(frozen=True)
class NeededFile:
    name: str  # its path from the plug-in's folder, with forward slashes
    sha256: str
    data: bytes | None = field(default=None, repr=False, compare=False)  # None in a mere record

    @classmethod
    def read(cls, path: Path, name: str) -> "NeededFile":
        data = read_bytes(path, MAX_BYTES)
        return cls(name, hashlib.sha256(data).hexdigest(), data)

    def is_in(self, folder: Path) -> bool:
        path = folder / self.name
        is_as_long = path.is_file() and path.stat().st_size == len(self.data or b"")
        return is_as_long and path.read_bytes() == self.data


def _files_at(path: Path) -> Iterable[Path]:
    """A folder stands for all in it, but for hidden files and Python's own cache."""
    if not path.is_dir():
        yield path
    for folder, inner, names in os.walk(path, followlinks=True):
        inner[:] = sorted(name for name in inner if name[0] != "." and name != "__pycache__")
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def read_needed_files(
    listed: Sequence[tuple[Path, str]], plugins: Sequence[Path], folders: Sequence[Path]
) -> tuple[NeededFile, ...]:
    """Each file keeps its path from the first of `folders` that holds it; or else its bare name.

    Args:
        listed: Paths of files and folders, each with the place in a config that names it.
        plugins: The plug-in files, which a run keeps anyway.
        folders: Those of the plug-ins.
    """
    found: dict[str, NeededFile] = {}
    own = {Path(os.path.abspath(path)) for path in plugins}
    homes, size = [Path(os.path.abspath(folder)) for folder in folders], 0
    for given, place in listed:
        if not (given.is_file() or given.is_dir()):
            raise InputError(f"{place}: files: there is no file {given}.")
        outer = Path(os.path.abspath(given))
        home = next((home for home in homes if outer.is_relative_to(home)), outer.parent)
        for path in (path for path in _files_at(outer) if path not in own):
            size += path.stat().st_size
            if size > MAX_BYTES or len(found) == MAX_FILES:
                limits = f"{MAX_FILES:,} files or {MAX_BYTES // MEGABYTE} MB"
                raise InputError(f"{place}: files: together they pass the limit of {limits}.")
            file = NeededFile.read(path, path.relative_to(home).as_posix())
            if found.setdefault(file.name, file) != file or file.name in {p.name for p in own}:
                raise InputError(f"{place}: files: two files are called {file.name}.")
    return tuple(found[name] for name in sorted(found))


_unpacked: dict[tuple[NeededFile, ...], tempfile.TemporaryDirectory[str]] = {}
_UNPACKING = threading.Lock()


def folder_with(files: tuple[NeededFile, ...], usual: Path) -> Path:
    """`usual`, if it has these very files. Else a temporary folder that lasts with the process."""
    if all(file.is_in(usual) for file in files):
        return usual
    with _UNPACKING:
        if files not in _unpacked:
            _unpacked[files] = tempfile.TemporaryDirectory(prefix="gp-snake-files-")
        for file in files:
            if not file.is_in(folder := Path(_unpacked[files].name)):
                (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / file.name).write_bytes(file.data or b"")
    return folder
