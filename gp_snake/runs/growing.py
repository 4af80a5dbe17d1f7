"""Following a CSV file while a run appends to it. Each look reads only what is new."""

from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import numpy as np

from gp_snake.files import MEGABYTE, decode
from gp_snake.runs.tables import Table


class GrowingLog:
    """It keeps where each line ends, and so can fetch any row of a long run at once."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, Lock()
        self._bounds, self._last_line = np.zeros(1, np.int64), b""

    def _line(self, stream: BinaryIO, number: int) -> bytes:
        stream.seek(self._bounds[number])
        return stream.read(self._bounds[number + 1] - self._bounds[number])

    def _catch_up(self, stream: BinaryIO) -> None:
        if self._last_line and self._line(stream, len(self._bounds) - 2) != self._last_line:
            self._bounds = np.zeros(1, np.int64)  # `resume` has cut it back, or it was replaced
        found, position = [self._bounds], stream.seek(self._bounds[-1])
        while piece := stream.read(MEGABYTE):
            found.append(position + 1 + np.flatnonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
            position += len(piece)
        self._bounds = np.concatenate(found)
        self._last_line = (
            self._line(stream, len(self._bounds) - 2) if len(self._bounds) > 1 else b""
        )

    def _table(self, stream: BinaryIO, rows: Iterable[int]) -> Table:
        data = b"".join(self._line(stream, row + 1) for row in [-1, *rows])
        return Table(self._path, text=decode(data, str(self._path)))

    def row(self, number: int) -> Table | None:
        """The one row with this number, if the file has it."""
        if not self._path.is_file():
            return None
        with self._lock, self._path.open("rb") as stream:
            self._catch_up(stream)
            return self._table(stream, [number]) if number < len(self._bounds) - 2 else None

    def sample(self, most: int) -> Table | None:
        """Up to `most` evenly spaced rows, and the last two. None if there is no row yet.

        The spacing is a power of two, so that a growing curve keeps its points.
        """
        if not self._path.is_file():
            return None
        with self._lock, self._path.open("rb") as stream:
            self._catch_up(stream)
            if (count := len(self._bounds) - 2) < 1:
                return None
            stride = 1 << ((count - 1) // most).bit_length()
            rows = {*range(0, count, stride), max(0, count - 2), count - 1}  # the last may be blank
            return table if len(table := self._table(stream, sorted(rows))) else None
