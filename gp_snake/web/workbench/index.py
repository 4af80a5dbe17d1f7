"""The run and study folders that the page may see. It names them by an id, and never by a path."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gp_snake.config.yamltext import read_yaml
from gp_snake.errors import InputError
from gp_snake.files import read_text
from gp_snake.runs import folder as layout
from gp_snake.studies.stored import is_study

_DEPTH = 2  # below a place, so that runs may be sorted into folders


class NotInIndex(InputError):
    pass


def id_of(folder: Path) -> str:
    """It stays the same when the server restarts, so an open page goes on working."""
    return hashlib.sha256(os.fsencode(os.path.abspath(folder))).hexdigest()[:12]


def _is_run(folder: Path) -> bool:
    return os.path.isfile(folder / layout.CONFIG)


def _folders_in(folder: Path) -> list[Path]:
    """Links are not followed, since they could lead anywhere."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return [folder / name for name in sorted(names) if not name.startswith(".")]


def _found_in(folder: Path, depth: int) -> Iterator[Path]:
    if _is_run(folder) or os.path.isfile(folder / layout.STUDY):
        yield folder
    elif depth:
        for inner in _folders_in(folder):
            yield from _found_in(inner, depth - 1)


def runs_of_study(study: Path) -> list[Path]:
    return [run for variant in _folders_in(study) for run in _folders_in(variant) if _is_run(run)]


def check_self_contained(folder: Path) -> None:
    """Refuse a folder that would have us read a file outside it. Ours never do."""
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
        """Runs and studies by id. A study's runs are not among them."""
        return {id_of(found): found for place in self._places for found in _found_in(place, _DEPTH)}

    def study(self, key: str) -> Path:
        if not (folder := self.folders().get(key)) or not is_study(folder):
            raise NotInIndex("There is no such study here. It may have been moved or removed.")
        return folder

    def run(self, key: str) -> Path:
        """By its id; or, for a run of a study, by `STUDY-RUN`."""
        outer, _, inner = key.partition("-")
        runs = {id_of(r): r for r in runs_of_study(self.study(outer))} if inner else self.folders()
        if not (folder := runs.get(inner or outer)) or is_study(folder):
            raise NotInIndex("There is no such run here. It may have been moved or removed.")
        return folder
