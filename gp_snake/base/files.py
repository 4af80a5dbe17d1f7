"""Reading text in the encodings that people use, and writing files atomically."""

import contextlib
import os
import sys
import time
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from gp_snake.base.errors import InputError

MEGABYTE = 1 << 20

WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_NARROW_ENCODINGS = ["utf_8", "cp1252"]
_SECONDS_BETWEEN_TRIES = (0.01, 0.1, 0.5, 2)


def decode(data: bytes, source: str) -> str:
    """Decode UTF-8, -16, -32 or Windows-1252, with no byte order mark and with `\\n` line ends.

    Raises:
        InputError: The bytes are not text. The message begins with `source`.
    """
    # Left to itself, charset_normalizer picks the decoding that looks most like prose, and a short
    # config looks like none. So two rules decide instead. Our files in a wide encoding have zero
    # bytes or a byte order mark. And UTF-8 is preferred, since bytes are not valid UTF-8 by
    # accident.
    is_wide = b"\0" in data or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    encodings = WIDE_ENCODINGS if is_wide else _NARROW_ENCODINGS
    readings = from_bytes(data, cp_isolation=encodings, threshold=1, preemptive_behaviour=False)
    for reading in sorted(readings, key=lambda each: each.encoding != "utf_8"):
        if "\0" not in (text := str(reading)):
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{source} is not a text file. Save it as plain text in UTF-8.")


def _read_up_to(limit: int, stream: BinaryIO, source: str) -> bytes:
    """Read the stream to its end, but raise `InputError` as soon as it exceeds `limit` bytes."""
    data = bytearray()
    while piece := stream.read(MEGABYTE):
        data += piece
        if len(data) > limit:
            raise InputError(f"{source} is larger than the limit of {limit // MEGABYTE} MB.")
    return bytes(data)


def read_stream(stream: BinaryIO, source: str) -> str:
    return decode(_read_up_to(MEGABYTE, stream, source), source)


def read_bytes(path: Path, limit: int = MEGABYTE) -> bytes:
    try:
        with path.open("rb") as stream:
            return _read_up_to(limit, stream, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    return decode(read_bytes(path, limit), str(path))


def _replace(path: Path, draft: Path) -> None:
    """Rename `draft` to `path`.

    Windows refuses while another program has `path` open. A reader keeps it open only briefly, so
    on Windows the rename is retried.
    """
    for seconds in _SECONDS_BETWEEN_TRIES if sys.platform == "win32" else ():
        with contextlib.suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(seconds)
    draft.replace(path)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` when the `with` block ends without an error.

    The replacement is atomic: a reader finds either the old file or the whole new one, even after a
    crash.
    """
    draft = path.with_name(f".{path.name}.tmp")
    try:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        _replace(path, draft)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


def check_writable(path: Path) -> None:
    """Raise `InputError` if `path` is a folder or cannot be made, before work is spent on it."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not os.path.lexists(path):
        save_output(path, b"")
        path.unlink()


def save_output(path: Path, content: str | bytes) -> None:
    """Write a file that the user asked for, making its folder if need be."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            write_atomically(path, content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
