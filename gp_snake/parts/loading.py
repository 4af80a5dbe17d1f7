"""Runs a plug-in and collects the parts that it marks. No other module runs a user's file."""

import ast
import copyreg
import dataclasses
import hashlib
import linecache
import os
import sys
import warnings
from importlib.abc import SourceLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from gp_snake.base.errors import InputError
from gp_snake.base.files import decode, read_bytes
from gp_snake.base.jit.users_code import share_functions_of
from gp_snake.base.parallel.workers import ThreadCache
from gp_snake.base.paths import user_path
from gp_snake.gp.scores import Goal
from gp_snake.parts.marks import KINDS, kind_of
from gp_snake.parts.needed_files import folder_holding, read_needed_files
from gp_snake.parts.neighbours import imported_neighbours, importing_from, modules_of_last_load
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
    is_at_home = folder == usual or (os.path.exists(path) and not file.has_data)
    module.__file__ = path if is_at_home else str(folder / os.path.basename(path))
    sys.modules[module.__name__] = module  # dataclasses and `inspect` look for it there
    for name in (path, module.__file__):
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    silence_pickling_warning()
    try:
        # With a fixed seed, any random data that the file makes is the same on every worker.
        with global_generators_seeded(0), importing_from(folder, file.needs):
            _Loader(path, text).exec_module(module)
            neighbours = modules_of_last_load(text)
            for each in [module, *imported_neighbours()]:
                share_functions_of(each)
            return module, neighbours
    except (Exception, SystemExit) as error:
        place = place_of_error(error, path) or f"{path}, line {getattr(error, 'lineno', 1)}"
        advice = advice_on_missing_file(error) or "Correct that line."
        raise InputError(f"{place}: {describe_error(error)} {advice}") from error


def load_parts(file: PluginFile) -> list[Part]:
    """Run a plug-in, and return the parts that it marks.

    If `file` has no `needs` yet, the modules that it imports from its folder become its `needs`.

    Raises:
        InputError: The file raises an error, marks nothing, or has a part with a wrong signature.
    """
    text = decode(file.data, file.path)
    # The decoded text is hashed, so that the style of line ends does not change the digest.
    digest = hashlib.sha256(text.encode()).hexdigest()
    module, neighbours = _run_file(file, text, digest)
    if not file.needs:
        listed, home = [(path, file.path) for path in neighbours], Path(file.path).parent
        file = dataclasses.replace(file, needs=read_needed_files(listed, [], [home]))
    parts = [
        Part(kind, config_name(name), name, digest, code, file=file, goal=goal_of(code, kind))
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


def load_again(file: PluginFile) -> list[Part]:
    """Run a plug-in again from the text that was read the first time, and return its new parts."""
    return load_parts(PluginFile(file.path, file.data, file.needs))


def same_part_in(parts: list[Part], kind: str, function: str, goal: Goal | None) -> Part:
    """Return one of a new load's parts, with the goal that its run has."""
    found = next(part for part in parts if (part.kind, part.function) == (kind, function))
    return dataclasses.replace(found, goal=goal)


_loads_on_worker: ThreadCache[list[Part]] = ThreadCache(size=8)


def _part_on_worker(file: PluginFile, kind: str, function: str, goal: Goal | None) -> Part:
    """Rebuild a pickled `Part`. Each thread of a worker runs a plug-in once for each run."""
    parts = _loads_on_worker.get(file.token, lambda: load_parts(file))
    return same_part_in(parts, kind, function, goal)


def _pickle_part(part: Part) -> Any:
    """Tell `pickle` how to send a part to a worker.

    A plug-in's module cannot be imported by name, so the worker gets the file and runs it.
    """
    if part.file:
        return _part_on_worker, (part.file, part.kind, part.function, part.goal)
    return Part, tuple(vars(part).values())


copyreg.pickle(Part, _pickle_part)
