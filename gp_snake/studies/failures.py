"""`failure.json`: the record of a study's run that has failed by its own error.

Such a run is a result, and counts as the worst. A run that the system has stopped is not a result.
It is only unfinished.
"""

import errno
from pathlib import Path

from gp_snake.base.errors import InputError
from gp_snake.store import folder as layout
from gp_snake.version import __version__

# What a user's code meets when the machine runs short, and not because the code is wrong.
_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EIO)


class RunFailed(InputError):
    """A stored run has failed by its own error. `version` is the release that ran it."""

    def __init__(self, error: str, version: str) -> None:
        super().__init__(f"It failed, and counts as the worst: {error}")
        self.version = version


def in_words(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def is_runs_own(error: BaseException) -> bool:
    """Return whether an error inside a run comes from its settings or its code."""
    cause = error.__cause__
    if isinstance(error, OSError | MemoryError) or isinstance(cause, MemoryError):
        return False
    return not (isinstance(cause, OSError) and cause.errno in _SHORTAGES)


def save_failure(folder: Path, error: BaseException) -> None:
    layout.write_json(folder / layout.FAILURE, {"version": __version__, "error": in_words(error)})


def raise_if_failed(folder: Path) -> None:
    """Raise `RunFailed` if the unfinished run in `folder` has failed by its own error."""
    if (folder / layout.FAILURE).exists():
        stored = layout.read_json(folder / layout.FAILURE)
        raise RunFailed(str(stored.get("error")), str(stored.get("version")))
