"""Lets a plug-in import the modules in its folder. They are imported again at each load.

A module that the config lists under `files` takes priority over any other module of the same name.
The folder's other modules have the lowest priority, so that a stray `random.py` beside a plug-in
does not replace the real one.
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


class _UncachedLoader(SourceFileLoader):
    def path_stats(self, path: str) -> Any:
        """Fail, so that Python neither reads nor writes a `.pyc` file.

        A `.pyc` file can miss an edit that is made within the same second.
        """
        raise OSError


class _Finder(MetaPathFinder):
    """Finds modules in the folder of the plug-in that was loaded last."""

    def __init__(self) -> None:
        self.folder = Path()
        self.names: set[str] = set()  # the top-level modules that this finder may find
        self.found: set[str] = set()

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        package = fullname.partition(".")[0]
        if package not in (self.names if path is None else self.found):
            return None
        for folder in [str(self.folder)] if path is None else path:
            if spec := FileFinder(folder, (_UncachedLoader, [".py"])).find_spec(fullname):
                self.found.add(package)
                return spec
        return None

    def start_afresh(self, folder: Path, names: set[str]) -> None:
        """Forget the modules found so far, and look for `names` in `folder` from now on."""
        _remove_imported(self.found)
        self.folder, self.names, self.found = folder.absolute(), names, set()


def _remove_imported(packages: set[str]) -> dict[str, Any]:
    """Remove these packages and their submodules from `sys.modules`, and return the entries."""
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
    """Make the modules in `folder` importable. Load a plug-in inside this context.

    The plug-in's functions can still import from the folder afterwards, until the next load.
    """
    if _LISTED not in sys.meta_path:
        sys.meta_path[:] = [_LISTED, *sys.meta_path, _OTHERS]
    _LISTED.start_afresh(folder, listed := _listed_modules(files))
    _OTHERS.start_afresh(folder, _modules_in(folder))
    # The user's own script may have imported a listed module. Set that one aside during the load.
    already_imported = _remove_imported(listed) if listed else {}
    try:
        yield
    finally:
        sys.modules.update(already_imported)


def unlisted_imports(path: Path, text: str, files: Sequence[NeededFile]) -> list[str]:
    """Return the modules that a plug-in imports from its folder, but `files` does not list."""
    imported = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    return sorted(packages & _modules_in(path.parent) - _listed_modules(files) - {"gp_snake"})
