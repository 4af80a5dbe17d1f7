"""Running a plug-in file and collecting its marks. No other module runs a user's file."""

import ast
import copyreg
import dataclasses
import hashlib
import linecache
import os
import sys
from collections.abc import Iterable
from importlib.abc import SourceLoader
from types import ModuleType
from typing import Any

from gp_snake.errors import InputError
from gp_snake.files import decode, read_bytes
from gp_snake.parallel.workers import ThreadCache
from gp_snake.paths import user_path
from gp_snake.plugins.marks import KINDS, kind_of
from gp_snake.plugins.parts import (
    Part,
    PluginFile,
    checked_options,
    config_name,
    in_words,
    place_of_error,
)
from gp_snake.plugins.randomness import global_generators_seeded

COPIES = "plugins"  # the folder for them, inside a run folder


class _Loader(SourceLoader):
    """Runs the text that was hashed and will be copied, and leaves no `__pycache__` behind."""

    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text

    def get_filename(self, fullname: str | None = None) -> str:
        return self._path

    def get_data(self, path: str) -> bytes:
        return self._text.encode()


def _refuse_marks_defined_twice(path: str, text: str) -> None:
    """Python would let the second definition replace the first without a word."""
    marked: dict[str, int] = {}
    for node in ast.parse(text, path).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            if node.name in marked:
                raise InputError(
                    f"{path}, line {node.lineno}, in {node.name}: this name is given twice, first "
                    f"on line {marked[node.name]}. Rename one of them."
                )
            if any(ast.unparse(d).rpartition(".")[2] in KINDS for d in node.decorator_list):
                marked[node.name] = node.lineno


def _run(path: str, text: str, digest: str) -> ModuleType:
    try:
        _refuse_marks_defined_twice(path, text)
    except SyntaxError as error:
        place = f"{path}, line {error.lineno or 1}"
        raise InputError(f"{place}: SyntaxError: {error.msg}. Correct that line.") from None
    module = ModuleType(f"gp_snake_plugin_{digest[:16]}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses and `inspect` look for it there
    linecache.cache[path] = len(text), None, text.splitlines(keepends=True), path
    try:
        with global_generators_seeded(0):  # random data that it makes is then alike on all workers
            _Loader(path, text).exec_module(module)
    except (Exception, SystemExit) as error:
        advice = "Correct that line."
        if isinstance(error, ModuleNotFoundError):
            advice = "Install it; or, as a plug-in is one file, move the code that it needs in."
        place = place_of_error(error, path) or f"{path}, line {getattr(error, 'lineno', 1)}"
        raise InputError(f"{place}: {in_words(error)} {advice}") from error
    return module


def parts_in(file: PluginFile) -> list[Part]:
    """Run the file, and return what it marks.

    Raises:
        InputError: It fails, marks nothing, or marks something with a wrong signature.
    """
    text = decode(file.data, file.path)
    digest = hashlib.sha256(text.encode()).hexdigest()  # of the text, so line ends do not count
    copy = f"{COPIES}/{os.path.basename(file.path)}"
    parts = [
        Part(kind, config_name(name), name, digest, kept_at=copy, code=code, file=file)
        for name, code in vars(_run(file.path, text, digest)).items()
        if (kind := kind_of(code))
    ]
    if not parts:
        raise InputError(
            f"{file.path} marks nothing. After `from gp_snake import plugin`, put a decorator such "
            "as @plugin.mutation above a function."
        )
    return [dataclasses.replace(part, options=checked_options(part)) for part in parts]


def load_file(path: str | os.PathLike[str]) -> list[Part]:
    """As `parts_in`, from a path."""
    path = user_path(path)
    return parts_in(PluginFile(str(path), read_bytes(path)))


def load_afresh(parts: Iterable[Part]) -> list[Part]:
    """The same parts from a new load of their files, so that their globals are as at the start.

    Each file is run from the text that was read the first time, whatever is on the disk by now.
    """
    loads: dict[PluginFile, list[Part]] = {}
    fresh = []
    for part in parts:
        if file := part.file:
            if file not in loads:
                loads[file] = parts_in(PluginFile(file.path, file.data))
            new = _find(loads[file], part.kind, part.function)
            part = dataclasses.replace(part, code=new.code, file=new.file)
        fresh.append(part)
    return fresh


def _find(parts: list[Part], kind: str, function: str) -> Part:
    return next(part for part in parts if (part.kind, part.function) == (kind, function))


_loads_on_worker: ThreadCache[list[Part]] = ThreadCache(size=8)


def _part_on_worker(file: PluginFile, kind: str, function: str, copy: str) -> Part:
    """Unpickles a `Part`. Each thread of a worker runs a file once for each run."""
    parts = _loads_on_worker.get(file.token, lambda: parts_in(file))
    return dataclasses.replace(_find(parts, kind, function), kept_at=copy)


def _pickle_part(part: Part) -> Any:
    """A worker runs the file for itself, since its module cannot be imported by name."""
    if part.file:
        return _part_on_worker, (part.file, part.kind, part.function, part.kept_at)
    return Part, tuple(vars(part).values())


copyreg.pickle(Part, _pickle_part)
