"""A run folder: its files, its format, and the lock that allows one writer at a time."""

import contextlib
import errno
import functools
import json
import logging
import os
import re
import threading
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import filelock

from gp_snake.errors import InputError
from gp_snake.files import MEGABYTE, read_text, write_atomically
from gp_snake.plugins.loading import COPIES

# tests/samples has a folder of each format. Only `plugins.json` and `study.json` have a format 2,
# and only with a goal, files or a metric, which a release that knows format 1 would pass over.
FORMAT, PLUGINS_FORMAT, STUDY_FORMAT = 1, 2, 2

CONFIG = "config.yaml"
HISTORY = "generations.csv"
VALIDATION = "validation.csv"
LINEAGE = "lineage.csv"
POPULATION = "population.csv"
ARCHIVE = "archive.csv"
CHAMPION = "champion.sexp"
SIMPLIFIED = "champion-simplified.sexp"
SUMMARY = "summary.json"
EARLIER_SUMMARY = "summary-earlier.json"  # while a finished run is being extended
PLOT = "fitness.png"
CHECKPOINT = "checkpoint.json"
PLUGINS = "plugins.json"
STUDY = "study.json"
LOCK = ".lock"
STOP = ".stop"  # asks the run to stop after its generation, as Ctrl-C would

RESULTS = Path("results")
_MAX_JSON_BYTES = 2048 * MEGABYTE
_SECONDS_FOR_A_LOOK = 0.3  # `is_being_written` holds a lock for a moment
_SECONDS_OF_SILENCE = 30
_LOOKING = threading.Lock()
_held: set[tuple[int, str]] = set()  # our locks, each with the process that took it

log = logging.getLogger(__name__)


def damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path.parent} is damaged: {path.name} {cause}. Nothing in it was changed. Restore the "
        "file, or repeat the work from its config in a new folder."
    )


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Around the use of a stored file: a fault in it means that its folder is damaged."""
    try:
        yield
    except InputError as error:
        raise damaged(path, f"cannot be used ({error})") from None


def read_json(path: Path, newest: int = FORMAT) -> dict[str, Any]:
    """One of our JSON files, if its format is one that this version knows."""
    try:
        content = json.loads(read_text(path, _MAX_JSON_BYTES), parse_constant=int)  # NaN is no JSON
    except (ValueError, RecursionError):
        raise damaged(path, "cannot be read as JSON") from None
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise damaged(path, "has no format number")
    if content["format"] > newest:
        raise InputError(
            f"{path.parent} has a newer format ({content['format']}) than this gp-snake reads "
            f"({newest}). Nothing in it was changed. Upgrade gp-snake."
        )
    return content


def write_json(path: Path, content: dict[str, Any], version: int = FORMAT) -> None:
    text = json.dumps({"format": version, **content}, indent=1, allow_nan=False)
    write_atomically(path, text + "\n")


def file_name(name: str) -> str:
    """A user's text as one harmless part of a path."""
    return re.sub(r"[^\w.=,+-]+", "-", name).strip(".-")[:50] or "run"


def make_folder(path: Path, exist_ok: bool = True) -> None:
    try:
        path.mkdir(parents=True, exist_ok=exist_ok)
    except OSError as error:
        if error.errno == errno.ENOSPC or (not exist_ok and os.path.lexists(path)):
            raise
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from None


def new_folder(name: str) -> Path:
    """A folder under `results/` that nobody else has, even if started in the same second."""
    stem = f"{file_name(name)}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in count(1):
        path = RESULTS / (stem if number == 1 else f"{stem}-{number}")
        with contextlib.suppress(FileExistsError):
            make_folder(path, exist_ok=False)
            break
    return path


def is_unused(path: Path) -> bool:
    """Whether nothing is there but what a start that was cut short can leave."""
    leftovers = {PLUGINS, *(f".{name}.tmp" for name in (CONFIG, STUDY, PLUGINS))}
    if os.path.exists(path / PLUGINS):  # it is written first, so the copies beside it are ours
        leftovers.add(COPIES)
    if not path.is_dir():
        return not os.path.exists(path)
    return all(name in leftovers or name.startswith(LOCK) for name in os.listdir(path))


def _in_use(folder: Path, is_ours: bool) -> InputError:
    if is_ours:
        return InputError(
            f"{folder} is in use by a run that is still open in this process. Go on with that "
            "one, or call its close() first."
        )
    return InputError(f"{folder} is in use: another process is writing to it.")


@functools.cache
def _warn_of_no_locks() -> None:
    log.warning("Warning: this file system has no locks. Never start two writers in one folder.")


@contextlib.contextmanager
def locked(folder: Path, name: str = LOCK, waits: bool = False) -> Iterator[None]:
    """The system holds the lock, so it ends with the process however that ends.

    A file cannot stand in where there are no locks, since a killed job would leave it there.
    """
    path = os.path.realpath(folder / name)
    if not waits and (os.getpid(), path) in _held:
        raise _in_use(folder, is_ours=True)
    patience = -1 if waits else _SECONDS_FOR_A_LOOK
    lock = filelock.FileLock(path, patience, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise _in_use(folder, is_ours=False) from None
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise InputError(f"Cannot write to {folder}: {str(error.strerror).lower()}.") from None
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        _warn_of_no_locks()
    _held.add(holder := (os.getpid(), path))
    try:
        yield
    finally:
        _held.discard(holder)
        lock.release()


def is_being_written(folder: Path) -> bool:
    """Whether a run is going on there. Without a lock to ask, a log that still grows says so."""
    if not os.path.lexists(folder / LOCK):
        return False
    try:
        with _LOOKING, filelock.FileLock(folder / LOCK, blocking=False, fallback_to_soft=False):
            return False
    except filelock.Timeout:
        return True
    except OSError:
        log_file = folder / HISTORY
        return log_file.exists() and time.time() - log_file.stat().st_mtime < _SECONDS_OF_SILENCE
