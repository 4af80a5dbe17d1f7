"""Reading text in the encodings that people use, and writing files atomically."""

import codecs
import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from gp_snake.base.errors import InputError

MEGABYTE = 1 << 20

# Latin-1 reads any bytes, so that nothing is left to the guess of whichever detector is installed.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_EMPTY_FILES = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_LE)
_SECONDS_BETWEEN_TRIES = (0.01, 0.1, 0.5, 2)


def as_text(data: bytes) -> str:
    """Decode UTF-8, Windows-1252, or the encoding that a byte order mark names."""
    if data.isascii():  # as most files are, which saves the time to import Beautiful Soup
        return data.decode()
    if data in _EMPTY_FILES:  # Beautiful Soup takes an empty text for a failure
        return ""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""


def decode(data: bytes, source: str) -> str:
    """Return a file's text, with no byte order mark and with `\\n` line ends.

    Raises:
        InputError: The bytes are not text. The message begins with `source`.
    """
    text = as_text(data)
    if "\0" in text:
        raise InputError(f"{source} is not a text file. Save it as plain text in UTF-8.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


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
