"""Reading the lines of a PGN file, whatever its compression and encoding."""

import bz2
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import zstandard
from bs4.dammit import EncodingDetector

from gp_snake.base.errors import InputError
from gp_snake.base.files import MEGABYTE, as_text

MAX_LINE = MEGABYTE


class _Zstandard(io.RawIOBase):
    """A Zstandard reader that raises EOFError on a truncated file, as the library's does not."""

    def __init__(self, raw: io.BufferedReader) -> None:
        self._pieces, self._piece = self._unpack(raw), io.BytesIO()

    @staticmethod
    def _unpack(raw: io.BufferedReader) -> Iterator[bytes]:
        unpacker, frame, data = zstandard.ZstdDecompressor(max_window_size=2**31), None, b""
        # Read only a little at a time, since data can grow 30,000-fold when it is decompressed.
        while data or (data := raw.read(1024)):
            frame = frame or unpacker.decompressobj()
            yield frame.decompress(data)
            frame, data = (None, frame.unused_data) if frame.eof else (frame, b"")
        if frame:
            raise EOFError

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._piece.readinto(buffer)):
            if (piece := next(self._pieces, None)) is None:
                break
            self._piece = io.BytesIO(piece)
        return count


def _decompressed_stream(raw: io.BufferedReader) -> Any:
    """Return a stream of the file's decompressed bytes.

    The format is detected from the content and not the suffix, since downloads get renamed.
    """
    magic = raw.peek(4)[:4]
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw)
    if magic.startswith(b"BZh"):
        return bz2.BZ2File(raw)
    if magic == b"\x28\xb5\x2f\xfd" or magic[1:] == b"\x2a\x4d\x18":  # pzstd's skippable frame
        return io.BufferedReader(_Zstandard(raw))
    return raw


def _lines(raw: io.BufferedReader, path: Path) -> Iterator[str]:
    stream = _decompressed_stream(raw)
    start, marked = EncodingDetector.strip_byte_order_mark(stream.peek(1000)[:1000])
    is_wide = marked not in (None, "utf-8")
    if start.startswith(b"PK\x03\x04") or (b"\0" in start and not is_wide):
        raise InputError(f"{path} is not PGN text. If it is an archive, unpack it first.")
    # A collection may join games in different encodings, so each line is decoded by itself.
    # Latin-1 only carries the line's bytes there.
    text = io.TextIOWrapper(stream, marked if is_wide else "latin-1", "replace")
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise InputError(f"{path} has a line beyond the limit of 1 MB. Is it PGN?")
        yield line if is_wide else as_text(line.encode("latin-1"))
    text.detach()


def lines(raw: io.BufferedReader, path: Path) -> Iterator[str]:
    """Yield the file's lines as text. Raise EOFError where a compressed file is cut short."""
    try:
        yield from _lines(raw, path)
    except (OSError, zlib.error, zstandard.ZstdError) as error:
        raise InputError(f"Cannot read {path}, which seems damaged: {error}.") from None


def opened(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
