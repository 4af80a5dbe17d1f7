"""Running a plug-in file and collecting its marks. No other module runs a user's file."""

import ast
import copyreg
import dataclasses
import hashlib
import linecache
import os
import sys
import warnings
from collections.abc import Iterable
from importlib.abc import SourceLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from gp_snake.errors import InputError
from gp_snake.files import decode, read_bytes
from gp_snake.parallel.workers import ThreadCache
from gp_snake.paths import user_path
from gp_snake.plugins.marks import KINDS, kind_of
from gp_snake.plugins.needed_files import NeededFile, folder_with
from gp_snake.plugins.neighbours import importing_from, unlisted_imports
from gp_snake.plugins.parts import (
    Part,
    PluginFile,
    advice_on_files,
    checked_options,
    config_name,
    goal_of,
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


def silence_pickling_warning() -> None:
    """DEAP warns of a lambda as an ephemeral constant, but our trees travel as text."""
    warnings.filterwarnings("ignore", "Ephemeral .* cannot be pickled")


def _run(file: PluginFile, text: str, digest: str) -> ModuleType:
    path = file.path
    try:
        _refuse_marks_defined_twice(path, text)
    except SyntaxError as error:
        place = f"{path}, line {error.lineno or 1}"
        raise InputError(f"{place}: SyntaxError: {error.msg}. Correct that line.") from None
    module = ModuleType(f"gp_snake_plugin_{digest[:16]}")
    folder = folder_with(file.needs, usual := Path(path).parent)
    module.__file__ = path if folder == usual else str(folder / os.path.basename(path))
    sys.modules[module.__name__] = module  # dataclasses and `inspect` look for it there
    for name in (path, module.__file__):
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    silence_pickling_warning()
    try:
        # Random data that it makes is then alike on all workers.
        with global_generators_seeded(0), importing_from(folder, file.needs):
            _Loader(path, text).exec_module(module)
    except (Exception, SystemExit) as error:
        place = place_of_error(error, path) or f"{path}, line {getattr(error, 'lineno', 1)}"
        advice = advice_on_files(error) or "Correct that line."
        raise InputError(f"{place}: {in_words(error)} {advice}") from error
    return module


def modules_not_kept(file: PluginFile) -> list[str]:
    """Those beside the file that it imports, and that the config's `files` does not list."""
    return unlisted_imports(Path(file.path), decode(file.data, file.path), file.needs)


def data_read_in_place(file: PluginFile) -> list[str]:
    """The listed data files, if no code asks where it lies and so could open the run's copies."""
    modules = [need for need in file.needs if need.name.endswith(".py")]
    sources = [file.data, *(module.data or b"" for module in modules)]
    if any("__file__" in decode(source, file.path) for source in sources):
        return []
    return [need.name for need in file.needs if need not in modules]


def with_files(part: Part, files: tuple[NeededFile, ...]) -> Part:
    """The part with a config's `files`, which are there from its next load on."""
    if part.file is None:
        return dataclasses.replace(part, files=files)
    file = dataclasses.replace(part.file, needs=files)
    may_read_neighbours = not files and "__file__" in decode(file.data, file.path)
    needs_its_place = may_read_neighbours or modules_not_kept(file)
    original = os.path.abspath(file.path) if needs_its_place else None
    return dataclasses.replace(part, files=files, file=file, original=original)


def parts_in(file: PluginFile) -> list[Part]:
    """Run the file, and return what it marks.

    Raises:
        InputError: It fails, marks nothing, or marks something with a wrong signature.
    """
    text = decode(file.data, file.path)
    digest = hashlib.sha256(text.encode()).hexdigest()  # of the text, so line ends do not count
    copy = f"{COPIES}/{os.path.basename(file.path)}"
    parts = [
        Part(
            kind,
            config_name(name),
            name,
            digest,
            {},
            copy,
            code,
            file,
            goal=goal_of(code, kind),
            files=file.needs,
        )
        for name, code in vars(_run(file, text, digest)).items()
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
                loads[file] = parts_in(PluginFile(file.path, file.data, file.needs))
            new = _find(loads[file], part.kind, part.function)
            part = dataclasses.replace(part, code=new.code, file=new.file)
        fresh.append(part)
    return fresh


def _find(parts: list[Part], kind: str, function: str) -> Part:
    return next(part for part in parts if (part.kind, part.function) == (kind, function))


_loads_on_worker: ThreadCache[list[Part]] = ThreadCache(size=8)


def _part_on_worker(
    file: PluginFile, kind: str, function: str, copy: str, goal: Any, original: Any
) -> Part:
    """Unpickles a `Part`. Each thread of a worker runs a file once for each run."""
    parts = _loads_on_worker.get(file.token, lambda: parts_in(file))
    return dataclasses.replace(
        _find(parts, kind, function), kept_at=copy, goal=goal, original=original
    )


def _pickle_part(part: Part) -> Any:
    """A worker runs the file for itself, since its module cannot be imported by name."""
    if part.file:
        return _part_on_worker, (
            part.file,
            part.kind,
            part.function,
            part.kept_at,
            part.goal,
            part.original,
        )
    return Part, tuple(vars(part).values())


copyreg.pickle(Part, _pickle_part)
