"""Maps, which are boards with walls inside: reading and checking a user's, and the shipped ones.

A shipped map must never change, since configs refer to it by name.
"""

import functools
import os
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.base.files import read_text
from gp_snake.base.paths import user_path
from gp_snake.config.values import canonical_name
from gp_snake.problems.snake.rules import FREE, HEADINGS, MAX_SIDE, MIN_SIDE, WALL, Cell, Rules

_NO_MAP = "none"


class MapText(NamedTuple):
    """The text of a map, before it is checked."""

    text: str
    file: str | None = None  # None if the rows are written in a config

    def fault(self, line: int, problem: str) -> InputError:
        """Return an error that points at a line of the map. `line` counts from 0."""
        place = f"{self.file}, line" if self.file else "the map's row"
        return InputError(f"{place} {line + 1}: {problem}")

    @property
    def first_line(self) -> int:
        """The index of the first line that is not blank."""
        return next((n for n, line in enumerate(self.text.split("\n")) if line.strip()), 0)

    def rows(self) -> tuple[str, ...]:
        """Return the rows. Raise InputError, with the line, unless they form a connected board."""
        first = self.first_line
        rows = [line.strip() for line in self.text.strip().split("\n")]
        if not rows[0]:
            raise self.fault(first, "the map is empty")
        usual = statistics.mode(map(len, rows))
        for number, row in enumerate(rows, first):
            if odd := row.lstrip(WALL + FREE):
                where = f"{quoted(odd[0])} in column {len(row) - len(odd) + 1}"
                raise self.fault(number, f"{where} is neither '#' for wall nor '.' for free")
            if len(row) != usual:
                raise self.fault(number, f"this row has {len(row)} cells, and others have {usual}")
        width, height = len(rows[0]), len(rows)
        if not MIN_SIDE <= min(width, height) <= max(width, height) <= MAX_SIDE:
            limits = f"{MIN_SIDE} to {MAX_SIDE} cells a side"
            raise self.fault(first, f"a map has {limits}, and this one is {width} x {height}")
        if cell := _first_cut_off(rows):
            problem = f"the free cell in column {cell[0] + 1} is cut off. Open a way, or wall it up"
            raise self.fault(first + cell[1], problem)
        return tuple(rows)

    def check_start(self, rules: Rules) -> None:
        """Raise InputError if the snake has no room to start on this map."""
        snake = f"there is no room for a snake of length {rules.start_length} to start"
        if rules.free_cells <= rules.start_length or not len(rules.starts):
            raise self.fault(self.first_line, f"{snake}, with a free cell ahead of it")
        if rules.start == "fixed" and (covered := rules.walls & {*rules.start_of(0).body}):
            (x, y), advice = min(covered), "Free that cell, or set start: random"
            raise self.fault(self.first_line + y, f"{snake}: column {x + 1} is wall. {advice}")


def _first_cut_off(rows: Sequence[str]) -> Cell | None:
    """Return the first free cell outside the largest region of free cells, or None."""
    free = [(x, y) for y, row in enumerate(rows) for x, sign in enumerate(row) if sign == FREE]
    unvisited, largest = set(free), list[Cell]()
    while unvisited:
        region = [unvisited.pop()]
        for x, y in region:  # the list grows as more cells are reached
            reached = unvisited & {(x + dx, y + dy) for dx, dy in HEADINGS}
            region += reached
            unvisited -= reached
        largest = max(largest, region, key=lambda cells: (len(cells), min(cells, default=())))
    return min({*free} - {*largest}, key=lambda cell: cell[::-1], default=None)


@functools.cache
def shipped_maps() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.txt"))}


def _is_name(given: Any) -> bool:
    """Return whether a value of `map` is a path or a name, and not the rows themselves."""
    return isinstance(given, os.PathLike) or (isinstance(given, str) and "\n" not in given)


def says_no_map(given: Any) -> bool:
    return _is_name(given) and canonical_name(given) == _NO_MAP


def with_map_files_read(settings: Any, folder: Path) -> Any:
    """Return the settings, with each `map` that names a file replaced by the file's `MapText`.

    This is separate from checking a config, so that opening a stored run never reads another file.
    """
    if isinstance(settings, list):
        return [with_map_files_read(item, folder) for item in settings]
    if not isinstance(settings, dict):
        return settings
    settings = {key: with_map_files_read(value, folder) for key, value in settings.items()}
    name = settings.get("map")
    if _is_name(name) and os.path.isfile(path := folder / user_path(name)):
        settings["map"] = MapText(read_text(path), str(path))
    return settings


def map_text(given: Any) -> MapText | None:
    """Return the map that a value of `map` stands for, or None if it says that there is no map.

    The value may be a `MapText`, rows as a list or a text, or a shipped map's name.
    """
    if given is None or isinstance(given, MapText):
        return given
    if _is_name(given):
        if says_no_map(given):
            return None
        if " " in str(given) and set(str(given)) <= {WALL, FREE, " "}:
            raise InputError("the map's rows have run together. Write `map: |` above them")
        if (name := canonical_name(given)) not in shipped_maps():
            hint = suggestion(name, shipped_maps())
            raise InputError(f"there is no map file or shipped map {quoted(given, 200)}. {hint}")
        return MapText(read_text(shipped_maps()[name]), name)
    rows = given if isinstance(given, list) else [given]
    if not all(isinstance(row, str) for row in rows):
        raise InputError("map must be a file or a list of rows. Put a row that has # in quotes")
    return MapText("\n".join(rows).replace("\r\n", "\n").replace("\r", "\n"))
