"""Writing and reading a CSV log that grows during a run, and that `resume` can truncate."""

import csv
import hashlib
import os
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import BinaryIO, NamedTuple

from gp_snake.base.files import MEGABYTE, decode, replacing
from gp_snake.store.tables import Cell, Table, csv_lines

THINNED_BYTES = 8 * MEGABYTE
_INDEX_STEP = 16  # a reader remembers the start of one line in this many


class LogPosition(NamedTuple):
    """The log's length and SHA-256 when the checkpoint was taken."""

    length: int = 0
    sha256: str = hashlib.sha256().hexdigest()


def _chunks(path: Path) -> Iterator[bytes]:
    """Yield the file in chunks, with LF line ends. git may have changed them to CRLF."""
    if path.is_file():
        with path.open("rb") as stream:
            while piece := stream.read(MEGABYTE) + stream.readline(MEGABYTE):
                yield piece.replace(b"\r\n", b"\n")


def _digest_of_start(path: Path, length: int) -> "hashlib._Hash":
    digest = hashlib.sha256()
    for piece in _chunks(path):
        digest.update(piece[:length])
        if (length := length - len(piece)) <= 0:
            break
    return digest


def is_intact(path: Path, mark: LogPosition) -> bool:
    """Return whether the file still begins with the bytes that `mark` describes."""
    return _digest_of_start(path, mark.length).hexdigest() == mark.sha256


def _restore_line_ends(path: Path) -> None:
    if path.is_file() and sum(map(len, _chunks(path))) != path.stat().st_size:
        with replacing(path) as stream:
            stream.writelines(_chunks(path))


def keep_whole_rows(path: Path) -> int:
    """Drop a last row that a crash has cut short, and return the number of rows."""
    length = whole = 0
    for piece in _chunks(path):
        whole = length + piece.rindex(b"\n") + 1 if b"\n" in piece else whole
        length += len(piece)
    if whole < length:
        LogWriter(path, LogPosition(whole)).close()
    return LogReader(path).row_count()


class LogWriter:
    """Appends rows to a log from `mark` on. Later rows are dropped, as the run rewrites them."""

    def __init__(self, path: Path, mark: LogPosition) -> None:
        _restore_line_ends(path)
        self._digest = _digest_of_start(path, mark.length)
        self._length = mark.length
        self._stream = path.open("ab", buffering=0)
        self._stream.truncate(mark.length)
        with path.open(encoding="utf-8", newline="") as written:
            self.columns: list[str] = next(csv.reader(written), [])

    @property
    def mark(self) -> LogPosition:
        return LogPosition(self._length, self._digest.hexdigest())

    def append(self, rows: Sequence[Mapping[str, Cell]]) -> None:
        """Append rows under the file's own header, which another release may have written."""
        header = [] if self.columns else [list(rows[0])]
        self.columns = self.columns or header[0]
        data = csv_lines([*header, *(map(row.get, self.columns) for row in rows)]).encode()
        self._digest.update(data)
        self._length += len(data)
        while data:  # a nearly full disk may take only part of the data, and then raise an error
            data = data[self._stream.write(data) :]

    def sync(self) -> None:
        os.fsync(self._stream.fileno())

    def close(self) -> None:
        self._stream.close()


class LogReader:
    """Reads the complete rows of a log that may be larger than memory, or may still be growing.

    The reader keeps an index of the lines, so a later call scans only the new ones. Rows count from
    0, after the header. A file that does not exist has no rows.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, Lock()
        self._reset_index()

    def _reset_index(self) -> None:
        self._starts = array("q")  # a list would take five times the memory
        self._lines, self._end, self._last_line = 0, 0, b""

    def row_count(self) -> int:
        if not self.path.is_file():
            return 0
        with self._lock, self.path.open("rb") as stream:
            stream.seek(self._end - len(self._last_line))
            if stream.read(len(self._last_line)) != self._last_line:
                self._reset_index()  # `resume` has cut the file back, or it was replaced
                stream.seek(0)
            for line in stream:
                if not line.endswith(b"\n"):
                    break
                if self._lines % _INDEX_STEP == 0:
                    self._starts.append(self._end)
                self._lines += 1
                self._end, self._last_line = self._end + len(line), line
            return max(0, self._lines - 1)

    def _line(self, stream: BinaryIO, number: int) -> bytes:
        stream.seek(self._starts[number // _INDEX_STEP])
        return next(islice(stream, number % _INDEX_STEP, None), b"")

    def _table(self, lines: Iterable[bytes]) -> Table:
        return Table(self.path, decode(b"".join(lines), str(self.path)))

    def _rows(self, numbers: Iterable[int]) -> Table:
        with self._lock, self.path.open("rb") as stream:
            return self._table(self._line(stream, number + 1) for number in [-1, *numbers])

    def row(self, number: int) -> Table | None:
        """Return the row with this number, or None if the log does not have it."""
        return self._rows([number]) if 0 <= number < self.row_count() else None

    def sample(self, most: int) -> Table | None:
        """Return up to `most` evenly spaced rows and the last two, or None if there are no rows.

        The spacing is a power of two, so that a growing curve keeps its points.
        """
        if not (count := self.row_count()):
            return None
        stride = 1 << ((count - 1) // most).bit_length()
        numbers = {*range(0, count, stride), max(0, count - 2), count - 1}  # the last may be blank
        return table if len(table := self._rows(sorted(numbers))) else None

    def batches(self, size: int) -> Iterator[Table]:
        """Yield all the rows in order, `size` at a time."""
        count = self.row_count()
        with self.path.open("rb") as stream:
            header, lines = stream.readline(), islice(stream, count)
            while batch := list(islice(lines, size)):
                yield self._table([header, *batch])

    def thinned(self) -> Table:
        """Return the whole log, or evenly spaced rows if it is too large to read for a plot."""
        if self.path.is_file() and (size := self.path.stat().st_size) > THINNED_BYTES:
            most = max(1, self.row_count() * THINNED_BYTES // size)
            return self.sample(most) or Table(self.path)
        return Table(self.path)
