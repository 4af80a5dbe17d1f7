"""Lets a plug-in import the modules in its folder, and finds out which of them it does import.

A run keeps those modules, and they are imported again at each load of the plug-in. A module that
the run keeps takes priority over any other module of the same name. The folder's other modules have
the lowest priority, so that a stray `numpy.py` beside a plug-in does not replace the real one.
"""

import ast
import contextlib
import sys
from collections.abc import Iterator, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from gp_snake.parts.needed_files import NeededFile

_NEVER_NEIGHBOURS = {*sys.stdlib_module_names, "__main__", "gp_snake"}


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
        self.found_for_functions: set[str] = set()  # those that a function will import again
        self.before_load: set[str] = set()  # all that was imported when the last load began
        self.below: set[str] = set()  # what that load has imported from a subfolder on `sys.path`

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


_FINDER = _Finder()


def _remove_imported(packages: set[str]) -> dict[str, Any]:
    """Remove these packages and their submodules from `sys.modules`, and return the entries."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}


def _kept_modules(files: Sequence[NeededFile]) -> set[str]:
    scripts = (file.name for file in files if file.is_module)
    return {name.partition("/")[0].removesuffix(".py") for name in scripts} - _NEVER_NEIGHBOURS


def _is_installed_elsewhere(name: str, folder: Path) -> bool:
    """Return whether Python by itself would import this module from outside `folder`."""
    specs = (finder.find_spec(name, None) for finder in sys.meta_path if finder is not _FINDER)
    if not (spec := next(filter(None, specs), None)):
        return False
    places = spec.submodule_search_locations or [str(spec.origin)]
    return all(Path(place).parent.resolve() != folder.resolve() for place in places)


def _neighbours(folder: Path) -> set[str]:
    """Return the names of the modules and packages that a plug-in can import from its folder."""
    names = {path.stem for path in folder.glob("*.py")}
    names |= {path.parent.name for path in folder.glob("*/*.py")}
    candidates = filter(str.isidentifier, names - _NEVER_NEIGHBOURS)
    return {name for name in candidates if not _is_installed_elsewhere(name, folder)}


@contextlib.contextmanager
def importing_from(folder: Path, files: Sequence[NeededFile]) -> Iterator[None]:
    """Make the modules in `folder` importable. Load a plug-in inside this context.

    The plug-in's functions can still import from the folder afterwards, until the next load.
    """
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    _remove_imported(_FINDER.found | _FINDER.below)
    _FINDER.folder = folder.absolute()
    _FINDER.found, _FINDER.found_for_functions = set(), set()
    _FINDER.names = _kept_modules(files) | _neighbours(folder)
    # The user's own script may have imported one of the modules. Set it aside during the load.
    already_imported = _remove_imported(_FINDER.names)
    _FINDER.before_load, _FINDER.below = set(sys.modules), set()
    try:
        yield
    finally:
        for name, module in already_imported.items():
            if name.partition(".")[0] not in _FINDER.found_for_functions:
                sys.modules[name] = module


def _imported_in_functions(source: bytes | str) -> Iterator[str]:
    """Yield the top-level modules that a file's functions import once they are called."""
    with contextlib.suppress(SyntaxError, ValueError):  # Python says so if the file is imported
        functions = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef))
        for node in (node for function in functions for node in ast.walk(function)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


def _imported_from_subfolders() -> Iterator[Path]:
    """Yield the files below its folder that the plug-in has imported by changing `sys.path`."""
    for name in sys.modules.keys() - _FINDER.before_load:
        package = name.partition(".")[0]
        path = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "").absolute()
        is_below = path.suffix == ".py" and path.is_relative_to(_FINDER.folder)
        is_installed = bool({"site-packages", "dist-packages"} & {*path.parts})
        if is_below and not is_installed and package not in _FINDER.found | _NEVER_NEIGHBOURS:
            _FINDER.below.add(package)
            yield path


def modules_of_last_load(text: str) -> list[Path]:
    """Return the files of the neighbours that the plug-in with this text has imported or will.

    Call this inside `importing_from`, after the plug-in has run. A neighbour that only a function
    imports is imported now, since it may import further neighbours.
    """
    files: dict[str, list[Path]] = {}
    sources: list[bytes | str] = [text]
    while sources:
        for name in {*_imported_in_functions(sources.pop())} & _FINDER.names:
            with contextlib.suppress(Exception):  # the function reports it, if it is ever called
                __import__(name)
                _FINDER.found_for_functions.add(name)
        for name in sorted(_FINDER.found - files.keys()):
            package, module = _FINDER.folder / name, _FINDER.folder / f"{name}.py"
            files[name] = sorted(package.rglob("*.py")) + [module] * module.is_file()
            sources += [path.read_bytes() for path in files[name]]
    return [path for paths in files.values() for path in paths] + sorted(
        _imported_from_subfolders()
    )


def imported_neighbours() -> list[ModuleType]:
    """Return the modules that the last load has imported from the plug-in's folder."""
    packages, modules = _FINDER.found | _FINDER.below, list(sys.modules.items())
    return [module for name, module in modules if name.partition(".")[0] in packages]


def imported_but_not_kept(files: Sequence[NeededFile]) -> list[str]:
    """Return the neighbours that were imported since the last load, and are not among `files`."""
    return sorted(_FINDER.found - _kept_modules(files))
