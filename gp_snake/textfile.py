"""Reading text as people save it, and writing files that a crash cannot leave half done."""

import codecs
import os
from pathlib import Path
from typing import BinaryIO

from gp_snake.errors import InputError

MEGABYTE = 1 << 20

_MARKS = [  # UTF-32's little-endian mark begins with UTF-16's, so it is tried first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:1000]
    if start.count(0) > len(start) // 5:  # UTF-16 without a mark: ASCII has a zero in each pair
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    return "utf-8"


def decode(data: bytes, source: str) -> str:
    """Text from UTF-8, UTF-16 or Windows-1252 bytes, without marks and with `\\n` line ends."""
    encoding = encoding_of(data)
    for attempt in [encoding, "cp1252"] if encoding == "utf-8" else [encoding]:
        try:
            text = data.decode(attempt)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{source} is not a text file. Save it as plain text in UTF-8.")


def read_stream(stream: BinaryIO, source: str, limit: int = MEGABYTE) -> str:
    """Decode a stream, never reading further than it takes to see that it passes `limit` bytes."""
    data = bytearray()
    while piece := stream.read(MEGABYTE):
        data += piece
        if len(data) > limit:
            raise InputError(f"{source} is larger than the limit of {limit // MEGABYTE} MB.")
    return decode(bytes(data), source)


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    try:
        with path.open("rb") as stream:
            return read_stream(stream, str(path), limit)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` so that a reader, or a crash, finds either the old content or the new."""
    draft = path.with_name(f".{path.name}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse an output before the work that leads to it."""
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
