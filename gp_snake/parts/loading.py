"""Runs a plug-in and collects the parts that it marks. No other module runs a user's file."""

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

from gp_snake.base.errors import InputError
from gp_snake.base.files import decode, read_bytes
from gp_snake.base.parallel.workers import ThreadCache
from gp_snake.base.paths import user_path
from gp_snake.parts.marks import KINDS, kind_of
from gp_snake.parts.needed_files import NeededFile, folder_holding, read_needed_files
from gp_snake.parts.neighbours import importing_from, modules_of_last_load
from gp_snake.parts.part import (
    Part,
    PluginFile,
    advice_on_missing_file,
    checked_options,
    config_name,
    describe_error,
    goal_of,
    place_of_error,
)
from gp_snake.parts.randomness import global_generators_seeded

COPIES = "plugins"  # the subfolder of a run folder that has the copies of the plug-ins


class _Loader(SourceLoader):
    """Runs the same text that is hashed and copied to the run folder. Writes no `__pycache__`."""

    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text

    def get_filename(self, fullname: str | None = None) -> str:
        return self._path

    def get_data(self, path: str) -> bytes:
        return self._text.encode()


def _refuse_marks_defined_twice(path: str, text: str) -> None:
    """Raise `InputError` if the file defines a marked function or class a second time.

    Python would silently let the second definition replace the first.
    """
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
    """Hide DEAP's warning that a lambda as an ephemeral constant cannot be pickled.

    The warning does not apply here, because trees are sent to workers as text.
    """
    warnings.filterwarnings("ignore", "Ephemeral .* cannot be pickled")


def _has_data(file: PluginFile) -> bool:
    return not all(need.is_module for need in file.needs)


def _run_file(file: PluginFile, text: str, digest: str) -> tuple[ModuleType, list[Path]]:
    """Run a plug-in's text as a new module. Return it, and the files of the modules it imports."""
    path = file.path
    try:
        _refuse_marks_defined_twice(path, text)
    except SyntaxError as error:
        place = f"{path}, line {error.lineno or 1}"
        raise InputError(f"{place}: SyntaxError: {error.msg}. Correct that line.") from None
    module = ModuleType(f"gp_snake_plugin_{digest[:16]}")
    folder = folder_holding(file.needs, usual := Path(path).parent)
    # Data that the config does not list can only be beside the plug-in itself.
    is_at_home = folder == usual or (os.path.exists(path) and not _has_data(file))
    module.__file__ = path if is_at_home else str(folder / os.path.basename(path))
    sys.modules[module.__name__] = module  # dataclasses and `inspect` look for it there
    for name in (path, module.__file__):
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    silence_pickling_warning()
    try:
        # With a fixed seed, any random data that the file makes is the same on every worker.
        with global_generators_seeded(0), importing_from(folder, file.needs):
            _Loader(path, text).exec_module(module)
            return module, modules_of_last_load(text)
    except (Exception, SystemExit) as error:
        place = place_of_error(error, path) or f"{path}, line {getattr(error, 'lineno', 1)}"
        advice = advice_on_missing_file(error) or "Correct that line."
        raise InputError(f"{place}: {describe_error(error)} {advice}") from error


def _mentions_own_file(file: PluginFile) -> bool:
    """Return whether the plug-in or one of its modules could find files through `__file__`."""
    modules = (need.data or b"" for need in file.needs if need.is_module)
    return any("__file__" in decode(source, file.path) for source in [file.data, *modules])


def data_files_with_unused_copies(file: PluginFile) -> list[str]:
    """Return the listed data files whose copies in a run folder the plug-in would not open.

    Code can find the copies only through `__file__`. So the result has all listed data files if
    neither the plug-in nor a listed module mentions `__file__`, and is otherwise empty.
    """
    data = [need.name for need in file.needs if not need.is_module]
    return [] if _mentions_own_file(file) else data


def with_files(part: Part, files: tuple[NeededFile, ...]) -> Part:
    """Return the part with the config's `files` attached. They take effect at its next load.

    If the plug-in may use files beside it that the run does not keep, `original` is set too.
    """
    if part.file is None:
        return dataclasses.replace(part, files=files)
    file = dataclasses.replace(part.file, needs=files)
    may_read_unlisted_data = not _has_data(file) and _mentions_own_file(file)
    original = os.path.abspath(file.path) if may_read_unlisted_data else None
    return dataclasses.replace(part, files=files, file=file, original=original)


def load_parts(file: PluginFile) -> list[Part]:
    """Run a plug-in, and return the parts that it marks.

    If `file` has no `needs` yet, the modules that it imports from its folder become its `needs`.

    Raises:
        InputError: The file raises an error, marks nothing, or has a part with a wrong signature.
    """
    text = decode(file.data, file.path)
    # The decoded text is hashed, so that the style of line ends does not change the digest.
    digest = hashlib.sha256(text.encode()).hexdigest()
    copy = f"{COPIES}/{os.path.basename(file.path)}"
    module, neighbours = _run_file(file, text, digest)
    if not file.needs:
        listed, home = [(path, file.path) for path in neighbours], Path(file.path).parent
        file = dataclasses.replace(file, needs=read_needed_files(listed, [], [home]))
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
        for name, code in vars(module).items()
        if (kind := kind_of(code))
    ]
    if not parts:
        raise InputError(
            f"{file.path} marks nothing. After `from gp_snake import plugin`, put a decorator such "
            "as @plugin.mutation above a function."
        )
    return [dataclasses.replace(part, options=checked_options(part)) for part in parts]


def load_file(path: str | os.PathLike[str]) -> list[Part]:
    """Read and run the plug-in at `path`, and return its parts, as `load_parts` does."""
    path = user_path(path)
    return load_parts(PluginFile(str(path), read_bytes(path)))


def load_afresh(parts: Iterable[Part]) -> list[Part]:
    """Run the parts' plug-ins again to reset their globals, and return the new parts.

    Each file is run from the text that was read the first time, even if it has changed on disk
    since. Passed parts are returned as they are.
    """
    loads: dict[PluginFile, list[Part]] = {}
    fresh = []
    for part in parts:
        if file := part.file:
            if file not in loads:
                loads[file] = load_parts(PluginFile(file.path, file.data, file.needs))
            new = _find_part(loads[file], part.kind, part.function)
            part = dataclasses.replace(part, code=new.code, file=new.file)
        fresh.append(part)
    return fresh


def _find_part(parts: list[Part], kind: str, function: str) -> Part:
    return next(part for part in parts if (part.kind, part.function) == (kind, function))


_loads_on_worker: ThreadCache[list[Part]] = ThreadCache(size=8)


def _part_on_worker(
    file: PluginFile, kind: str, function: str, copy: str, goal: Any, original: Any
) -> Part:
    """Rebuild a pickled `Part`. Each thread of a worker runs a plug-in once for each run."""
    parts = _loads_on_worker.get(file.token, lambda: load_parts(file))
    return dataclasses.replace(
        _find_part(parts, kind, function), kept_at=copy, goal=goal, original=original
    )


def _pickle_part(part: Part) -> Any:
    """Tell `pickle` how to send a part to a worker.

    A plug-in's module cannot be imported by name, so the worker gets the file and runs it.
    """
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
