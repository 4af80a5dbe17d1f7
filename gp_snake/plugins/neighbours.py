"""Letting a plug-in import the modules beside it, each time afresh.

A module that `files` lists comes before any other of its name. Any other neighbour comes last, so
that a stray `random.py` beside a plug-in replaces nothing.
"""

import ast
import contextlib
import sys
from collections.abc import Iterator, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path
from typing import Any

from gp_snake.plugins.needed_files import NeededFile


class _Uncached(SourceFileLoader):
    def path_stats(self, path: str) -> Any:
        """Python then neither reads nor writes a `.pyc`, which can miss an edit within a second."""
        raise OSError


class _Finder(MetaPathFinder):
    """Finds modules in the folder of the plug-in that was loaded last."""

    def __init__(self) -> None:
        self.folder = Path()
        self.names: set[str] = set()  # of the top-level modules that it may find
        self.found: set[str] = set()

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        package = fullname.partition(".")[0]
        if package not in (self.names if path is None else self.found):
            return None
        for folder in [str(self.folder)] if path is None else path:
            if spec := FileFinder(folder, (_Uncached, [".py"])).find_spec(fullname):
                self.found.add(package)
                return spec
        return None

    def start_afresh(self, folder: Path, names: set[str]) -> None:
        _take_modules(self.found)
        self.folder, self.names, self.found = folder.absolute(), names, set()


def _take_modules(packages: set[str]) -> dict[str, Any]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}


_LISTED, _OTHERS = _Finder(), _Finder()


def _listed_modules(files: Sequence[NeededFile]) -> set[str]:
    scripts = (file.name for file in files if file.name.endswith(".py"))
    return {
        name.partition("/")[0].removesuffix(".py") for name in scripts
    } - sys.stdlib_module_names


def _modules_in(folder: Path) -> set[str]:
    scripts = {path.stem for path in folder.glob("*.py")}
    return scripts | {path.parent.name for path in folder.glob("*/__init__.py")}


@contextlib.contextmanager
def importing_from(folder: Path, files: Sequence[NeededFile]) -> Iterator[None]:
    """Around the load of a plug-in. Its functions can go on importing until the next load."""
    if _LISTED not in sys.meta_path:
        sys.meta_path[:] = [_LISTED, *sys.meta_path, _OTHERS]
    _LISTED.start_afresh(folder, listed := _listed_modules(files))
    _OTHERS.start_afresh(folder, _modules_in(folder))
    callers = _take_modules(listed) if listed else {}  # which the user's own script has imported
    try:
        yield
    finally:
        sys.modules.update(callers)


def unlisted_imports(path: Path, text: str, files: Sequence[NeededFile]) -> list[str]:
    """The modules beside a plug-in that it imports, and that a run would not keep."""
    imported = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    return sorted(packages & _modules_in(path.parent) - _listed_modules(files) - {"gp_snake"})
