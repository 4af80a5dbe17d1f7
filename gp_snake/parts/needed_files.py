"""The files that plug-ins need: those under a config's `files`, and the modules that they import.

Each file is read once. A run keeps copies beside its copies of the plug-ins, and sends the content
to workers.
"""

import hashlib
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gp_snake.base.errors import InputError
from gp_snake.base.files import MEGABYTE, read_bytes

MAX_FILES, MAX_BYTES = 1_000, 256 * MEGABYTE  # for all listed files together


@dataclass(frozen=True)
class NeededFile:
    name: str  # its path from the plug-in's folder, with forward slashes
    data: bytes = field(repr=False)

    @classmethod
    def read(cls, path: Path, name: str) -> "NeededFile":
        return cls(name, read_bytes(path, MAX_BYTES))

    @property
    def is_module(self) -> bool:
        return self.name.endswith(".py")

    def _with_any_line_ends(self) -> Iterator[bytes]:
        """Yield the content as it is, and then with the line ends that git could have given it."""
        yield self.data
        if b"\0" not in self.data:  # git leaves a binary file alone
            yield (unix := self.data.replace(b"\r\n", b"\n"))
            yield unix.replace(b"\n", b"\r\n")

    def sha256(self, recorded: str | None = None) -> str:
        """Return the file's hash, or the `recorded` hash if the two differ only by line ends."""
        hashes = (hashlib.sha256(data).hexdigest() for data in self._with_any_line_ends())
        own = next(hashes)
        return recorded if recorded and (recorded == own or recorded in hashes) else own

    def is_in(self, folder: Path) -> bool:
        """Return whether `folder` has this file, with the same content apart from line ends."""
        path = folder / self.name
        is_candidate = path.is_file() and path.stat().st_size <= 2 * len(self.data)
        return is_candidate and path.read_bytes() in self._with_any_line_ends()


def _files_at(path: Path) -> Iterable[Path]:
    """Yield `path`, or all files below it if it is a folder, skipping hidden ones and caches."""
    if not path.is_dir():
        yield path
    for folder, subfolders, names in os.walk(path, followlinks=True):
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and name != "__pycache__"
        )
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def read_needed_files(
    listed: Sequence[tuple[Path, str]], plugins: Sequence[Path], folders: Sequence[Path]
) -> tuple[NeededFile, ...]:
    """Read the files that a config lists under `files`, and return them sorted by name.

    A file's name is its path from the first of `folders` that contains it. A listed file or folder
    that lies outside all of them keeps only its own name, without the folders above it.

    Args:
        listed: Paths of files and folders, each with the place in a config that names it.
        plugins: The plug-in files. They are skipped, because a run keeps them anyway.
        folders: The folders that the plug-ins are in.
    """
    found: dict[str, NeededFile] = {}
    skipped = {Path(os.path.abspath(path)) for path in plugins}
    homes, size = [Path(os.path.abspath(folder)) for folder in folders], 0
    for given, place in listed:
        if not (given.is_file() or given.is_dir()):
            raise InputError(f"{place}: files: there is no file {given}.")
        absolute = Path(os.path.abspath(given))
        home = next((home for home in homes if absolute.is_relative_to(home)), absolute.parent)
        for path in (path for path in _files_at(absolute) if path not in skipped):
            size += path.stat().st_size
            if size > MAX_BYTES or len(found) == MAX_FILES:
                limits = f"{MAX_FILES:,} files or {MAX_BYTES // MEGABYTE} MB"
                raise InputError(f"{place}: files: together they pass the limit of {limits}.")
            file = NeededFile.read(path, path.relative_to(home).as_posix())
            if found.setdefault(file.name, file) != file or file.name in {p.name for p in skipped}:
                raise InputError(f"{place}: files: two files are called {file.name}.")
    return tuple(found[name] for name in sorted(found))


_unpacked: dict[tuple[NeededFile, ...], tempfile.TemporaryDirectory[str]] = {}
_UNPACKING = threading.Lock()


def folder_holding(files: tuple[NeededFile, ...], usual: Path) -> Path:
    """Return a folder that holds these files with this content.

    That is `usual` if it does. Otherwise the files are written to a temporary folder, which lasts
    until the process ends.
    """
    if all(file.is_in(usual) for file in files):
        return usual
    with _UNPACKING:
        if files not in _unpacked:
            _unpacked[files] = tempfile.TemporaryDirectory(prefix="gp-snake-files-")
        for file in files:
            if not file.is_in(folder := Path(_unpacked[files].name)):
                (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / file.name).write_bytes(file.data)
    return folder
