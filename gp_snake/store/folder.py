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

from gp_snake.base.errors import InputError
from gp_snake.base.files import MEGABYTE, read_text, write_atomically
from gp_snake.config.spec import COPIES

# The format of every JSON file in a run or a study. `migrate.py` reads the older formats, and
# tests/samples has folders of each.
FORMAT = 3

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
FAILURE = "failure.json"  # in a study's run that has failed by its own error
PLUGINS = "plugins.json"
STUDY = "study.json"
STUDY_PLOT = "study.png"
LOCK = ".lock"
STOP = ".stop"  # asks the run to stop after its generation, as Ctrl-C would

REQUEST = "request"  # the `stopped_by` of a run that its user has finished early

RESULTS = Path("results")
_MAX_JSON_BYTES = 2048 * MEGABYTE
_LOCK_TIMEOUT_SECONDS = 0.3  # wait this long, since `is_being_written` takes the lock briefly
_SECONDS_OF_SILENCE = 30  # without locks, a run whose log is older than this counts as stopped
_LOCK_TEST_MUTEX = threading.Lock()  # lets only one thread at a time test a folder's lock
_held_locks: set[tuple[int, str]] = set()  # the process id and the path of each lock that we hold

log = logging.getLogger(__name__)


def damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path.parent} is damaged: {path.name} {cause}. Nothing in it was changed. Restore the "
        "file, or repeat the work from its config in a new folder."
    )


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn an `InputError` raised while using a stored file into "the folder is damaged"."""
    try:
        yield
    except InputError as error:
        raise damaged(path, f"cannot be used ({error})") from None


@contextlib.contextmanager
def expecting_keys(path: Path) -> Iterator[None]:
    """Turn a missing or mistyped value of a stored file into "the folder is damaged"."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ZeroDivisionError):
        raise damaged(path, "is not as the run wrote it") from None


def read_json(path: Path) -> dict[str, Any]:
    """Read one of our JSON files. Raises `InputError` if it is damaged or too new."""
    try:
        # JSON has no NaN or infinity, and `int` raises `ValueError` for them.
        content = json.loads(read_text(path, _MAX_JSON_BYTES), parse_constant=int)
    except (ValueError, RecursionError):
        raise damaged(path, "cannot be read as JSON") from None
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise damaged(path, "has no format number")
    if content["format"] > FORMAT:
        raise InputError(
            f"{path.parent} has a newer format ({content['format']}) than this gp-snake reads "
            f"({FORMAT}). Nothing in it was changed. Upgrade gp-snake."
        )
    return content


def write_json(path: Path, content: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **content}, indent=1, allow_nan=False)
    write_atomically(path, text + "\n")


def file_name(name: str) -> str:
    """Return a user's text as a safe name for a file or folder."""
    return re.sub(r"[^\w.=,+-]+", "-", name).strip(".-")[:50] or "run"


def make_folder(path: Path, exist_ok: bool = True) -> None:
    try:
        path.mkdir(parents=True, exist_ok=exist_ok)
    except OSError as error:
        if error.errno == errno.ENOSPC or (not exist_ok and os.path.lexists(path)):
            raise
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from None


def new_folder(name: str) -> Path:
    """Make a new folder under `results/`. Runs that start in the same second get different ones."""
    stem = f"{file_name(name)}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in count(1):
        path = RESULTS / (stem if number == 1 else f"{stem}-{number}")
        with contextlib.suppress(FileExistsError):
            make_folder(path, exist_ok=False)
            break
    return path


def is_unused(path: Path) -> bool:
    """Return whether the path is free, or holds only the leftovers of an interrupted start."""
    leftovers = {PLUGINS, *(f".{name}.tmp" for name in (CONFIG, STUDY, PLUGINS))}
    if os.path.exists(path / PLUGINS):  # it is written first, so the copies are ours too
        leftovers.add(COPIES)
    if not path.is_dir():
        return not os.path.exists(path)
    return all(name in leftovers or name.startswith(LOCK) for name in os.listdir(path))


def _in_use_error(folder: Path, is_ours: bool) -> InputError:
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
    """Hold the folder's lock. If it is taken, wait if `waits`, or else raise `InputError`.

    The operating system holds the lock, so it is released however the process ends. A file system
    without locks gets only a warning: a marker file would be left behind by a killed job.
    """
    path = os.path.realpath(folder / name)
    if not waits and (os.getpid(), path) in _held_locks:
        raise _in_use_error(folder, is_ours=True)
    timeout = -1 if waits else _LOCK_TIMEOUT_SECONDS
    lock = filelock.FileLock(path, timeout, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise _in_use_error(folder, is_ours=False) from None
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise InputError(f"Cannot write to {folder}: {str(error.strerror).lower()}.") from None
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        _warn_of_no_locks()
    _held_locks.add(holder := (os.getpid(), path))
    try:
        yield
    finally:
        _held_locks.discard(holder)
        lock.release()


def is_being_written(folder: Path) -> bool:
    """Return whether a run is writing to the folder.

    If the lock cannot be tested, the answer is whether the log has grown recently.
    """
    if not os.path.lexists(folder / LOCK):
        return False
    try:
        with (
            _LOCK_TEST_MUTEX,
            filelock.FileLock(folder / LOCK, blocking=False, fallback_to_soft=False),
        ):
            return False
    except filelock.Timeout:
        return True
    except OSError:
        log_file = folder / HISTORY
        return log_file.exists() and time.time() - log_file.stat().st_mtime < _SECONDS_OF_SILENCE
