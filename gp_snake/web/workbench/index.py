"""The run and study folders that the page may see. The page names them by id, never by path."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gp_snake.base.errors import InputError
from gp_snake.base.files import read_text
from gp_snake.config.yamltext import read_yaml
from gp_snake.store import folder as layout
from gp_snake.store.plan import is_study

_DEPTH = 2  # levels searched below each place, so that users can group runs in folders


class NotInIndex(InputError):
    pass


def id_of(folder: Path) -> str:
    """Return a folder's id. It survives a restart of the server, so an open page keeps working."""
    return hashlib.sha256(os.fsencode(os.path.abspath(folder))).hexdigest()[:12]


def _is_run(folder: Path) -> bool:
    return os.path.isfile(folder / layout.CONFIG)


def _folders_in(folder: Path) -> list[Path]:
    """Return the subfolders, except hidden ones and links, since a link could lead anywhere."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return [folder / name for name in sorted(names) if not name.startswith(".")]


def _find_runs_and_studies(folder: Path, depth: int) -> Iterator[Path]:
    if _is_run(folder) or os.path.isfile(folder / layout.STUDY):
        yield folder
    elif depth:
        for inner in _folders_in(folder):
            yield from _find_runs_and_studies(inner, depth - 1)


def runs_of_study(study: Path) -> list[Path]:
    """Return a study's runs, which lie under their variant, and perhaps under a benchmark."""
    return [
        run
        for each in _folders_in(study)
        for run in _find_runs_and_studies(each, 2)
        if _is_run(run)
    ]


def check_self_contained(folder: Path) -> None:
    """Raise `InputError` if the folder holds a link, or its config extends another file.

    Either would make the server read a file outside the folder. gp-snake writes no such folder.
    """
    if links := [path.name for path in folder.iterdir() if path.is_symlink()]:
        raise InputError(f"{links[0]} in {folder} is a link, which the page does not follow.")
    if _is_run(folder):
        settings = read_yaml(read_text(config := folder / layout.CONFIG), str(config)).data
        if isinstance(settings, dict) and "extends" in settings:
            raise InputError(f"{config} extends another file, which the page does not follow.")


class RunIndex:
    def __init__(self, places: Sequence[Path]) -> None:
        self._places = places

    def folders(self) -> dict[str, Path]:
        """Return the runs and studies by id. The runs inside a study are not included."""
        return {
            id_of(found): found
            for place in self._places
            for found in _find_runs_and_studies(place, _DEPTH)
        }

    def study(self, key: str) -> Path:
        if not (folder := self.folders().get(key)) or not is_study(folder):
            raise NotInIndex("There is no such study here. It may have been moved or removed.")
        return folder

    def run(self, key: str) -> Path:
        """Return the folder of the run with this id. A study's run has the id `STUDY-RUN`."""
        outer, _, inner = key.partition("-")
        runs = {id_of(r): r for r in runs_of_study(self.study(outer))} if inner else self.folders()
        if not (folder := runs.get(inner or outer)) or is_study(folder):
            raise NotInIndex("There is no such run here. It may have been moved or removed.")
        return folder
