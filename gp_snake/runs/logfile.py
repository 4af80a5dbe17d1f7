"""A CSV file that grows as a run goes, and that `resume` can cut back to a checkpoint."""

import csv
import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gp_snake.files import MEGABYTE, replacing
from gp_snake.runs.tables import Cell, csv_lines


class Mark(NamedTuple):
    """The start of the file that a checkpoint vouches for."""

    length: int = 0
    sha256: str = hashlib.sha256().hexdigest()


def _pieces(path: Path) -> Iterator[bytes]:
    """The file with our own line ends. git may have given it those of Windows."""
    if path.is_file():
        with path.open("rb") as stream:
            while piece := stream.read(MEGABYTE) + stream.readline(MEGABYTE):
                yield piece.replace(b"\r\n", b"\n")


def _digest_of_start(path: Path, length: int) -> "hashlib._Hash":
    digest = hashlib.sha256()
    for piece in _pieces(path):
        digest.update(piece[:length])
        if (length := length - len(piece)) <= 0:
            break
    return digest


def is_intact(path: Path, mark: Mark) -> bool:
    return _digest_of_start(path, mark.length).hexdigest() == mark.sha256


def _restore_line_ends(path: Path) -> None:
    if path.is_file() and sum(map(len, _pieces(path))) != path.stat().st_size:
        with replacing(path) as stream:
            stream.writelines(_pieces(path))


def row_count(path: Path) -> int:
    """The rows that have been written whole."""
    return max(0, sum(piece.count(b"\n") for piece in _pieces(path)) - 1)


def keep_whole_rows(path: Path) -> int:
    """Drop a last row that a crash has cut short. Returns the number of rows."""
    length = whole = 0
    for piece in _pieces(path):
        whole = length + piece.rindex(b"\n") + 1 if b"\n" in piece else whole
        length += len(piece)
    if whole < length:
        LogWriter(path, Mark(whole)).close()
    return row_count(path)


class LogWriter:
    """Appends from `mark` on. What lay beyond it is dropped: the run will write it again."""

    def __init__(self, path: Path, mark: Mark) -> None:
        _restore_line_ends(path)
        self._digest = _digest_of_start(path, mark.length)
        self._length = mark.length
        self._stream = path.open("ab", buffering=0)
        self._stream.truncate(mark.length)
        with path.open(encoding="utf-8", newline="") as written:
            self._columns: list[str] = next(csv.reader(written), [])

    @property
    def mark(self) -> Mark:
        return Mark(self._length, self._digest.hexdigest())

    def append(self, rows: Sequence[Mapping[str, Cell]]) -> None:
        """The rows follow the file's own header, which another release may have written."""
        header = [] if self._columns else [list(rows[0])]
        self._columns = self._columns or header[0]
        data = csv_lines([*header, *(map(row.get, self._columns) for row in rows)]).encode()
        self._digest.update(data)
        self._length += len(data)
        while data:  # a filling disk takes part of it, and refuses the rest
            data = data[self._stream.write(data) :]

    def sync(self) -> None:
        os.fsync(self._stream.fileno())

    def close(self) -> None:
        self._stream.close()
