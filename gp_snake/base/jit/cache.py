"""Keeping numba's machine code on disk, so that it is never stale and never another processor's."""

import functools
import hashlib
import logging
import os
import sys
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from llvmlite.binding import get_host_cpu_name
from numba.core import serialize
from numba.core.codegen import get_host_cpu_features

_PACKAGE = Path(__file__).parents[2]
# Code that was compiled for debugging, or for another processor, must not reach a later run.
_SETTINGS = ("OPT", "BOUNDSCHECK", "DEBUGINFO", "CPU_NAME", "CPU_FEATURES")

log = logging.getLogger(__name__)


def _short_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


@functools.cache
def source_digest(*patterns: str) -> str:
    """Return a digest of the package's files that match the patterns, ignoring line-end style."""
    files = [file for pattern in patterns for file in _PACKAGE.glob(pattern)]
    contents = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


def _target_digest() -> str:
    """Return a digest of the processor, the compiler and the compiler's settings.

    Different machines may share one home folder, and so one cache.
    """
    settings = [os.environ.get(f"NUMBA_{name}") for name in _SETTINGS]
    compiler = numba.__version__, sys.version_info[:2]
    return _short_digest((get_host_cpu_name(), get_host_cpu_features(), compiler, settings))


@functools.cache
def cache_folder(module: str) -> Path | None:
    """Return a writable folder for the kernels of one of our modules, or None if there is none.

    numba notices an edit only in the file of the kernel itself, and not in the files of the
    functions that the kernel calls. So the folder's name has a digest of all the source that can
    end up in the kernel, and an edit leads to a new folder.
    """
    own = "/".join(module.split(".")[1:3])  # such as `problems/snake`
    name = f"{source_digest('base/jit/*.py', 'gp/*.py', f'{own}/**/*.py')}-{_target_digest()}"
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    # Giving platformdirs our name keeps the cache apart from saved games on Windows too.
    usual = [platformdirs.user_cache_path("gp-snake", appauthor=False), _PACKAGE / "__pycache__"]
    for root in [Path(chosen, "gp-snake")] if chosen else usual:
        try:
            (folder := root / name).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return None


def _file_stem(function: Callable[..., Any]) -> str:
    return _short_digest((function.__module__, function.__qualname__))


def is_on_disk(function: Callable[..., Any]) -> bool:
    """Return whether the cache has code for this function, compiled for this kind of machine."""
    folder = cache_folder(function.__module__)
    return folder is not None and any(folder.glob(f"*/{_file_stem(function)}-*.nbi"))


@functools.cache
def _cache_class() -> Any:
    from numba.core.caching import FunctionCache, IndexDataCacheFile
    from numba.core.runtime import rtsys

    class SingleSignatureFile(IndexDataCacheFile):  # type: ignore[misc]
        """A cache file, with its index, that holds the code of a single signature.

        numba numbers the files of a function's signatures without a lock, so two processes can mix
        them up. With an index for each signature there is nothing to number. The index also has a
        checksum of the code, since loading damaged machine code crashes the process.
        """

        def _checksum(self, name: str) -> bytes:
            return hashlib.sha256(Path(self._data_path(name)).read_bytes()).digest()

        def load(self, key: object) -> object:
            name, checksum = self._load_index()[key]
            return self._load_data(name) if checksum == self._checksum(name) else None

        def save(self, key: object, data: object) -> None:
            self._save_data(name := self._data_name(1), data)
            self._save_index({key: (name, self._checksum(name))})

    class ForgivingCache(FunctionCache):  # type: ignore[misc]
        """A cache for which a full disk or a damaged file costs a compilation, not the run."""

        def _index_key(self, signature: object, codegen: Any) -> object:
            """Return a key that is the same in every process.

            numba's own key hashes a pickle of the closure, which differs between processes.
            """
            return signature, codegen.magic_tuple()

        def _select_file(self, signature: object) -> None:
            name = f"{_file_stem(self._py_func)}-{_short_digest(signature)}"
            # The folder's name has a digest of the source, so numba's timestamp is not needed.
            self._cache_file = SingleSignatureFile(self._cache_path, name, source_stamp=None)

        def load_overload(self, signature: object, context: object) -> object:
            """Return the cached code for a signature, or None if it cannot be loaded.

            numba's own method first imports the whole compiler, and SciPy with it, which takes a
            third of a second. Code that is already compiled needs only numba's memory manager.
            """
            try:
                self._select_file(signature)
                rtsys.initialize(context)
                return self._load_overload(signature, context)
            except Exception:
                return None

        def save_overload(self, signature: object, compiled: object) -> None:
            try:
                self._select_file(signature)
                super().save_overload(signature, compiled)
            except Exception:
                log.debug("could not cache a kernel", exc_info=True)

    return ForgivingCache


def keep_on_disk(compiled: Any, function: Callable[..., Any]) -> None:
    """Have numba keep the code that it makes of `function` in our cache folder.

    The code is filed under the function's `__qualname__`, so that name must tell apart all the
    closures that one `def` can make. This relies on numba's private names: if a later numba has
    changed them, the function is compiled in every process.
    """
    if folder := cache_folder(function.__module__):
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = _cache_class()(function)
        except Exception:
            log.debug("cannot cache kernels with this numba", exc_info=True)
        finally:
            numba.config.CACHE_DIR = previous


class DigestCache:
    """Stands in for numba's cache of a user's function, and files code by what it was made of.

    numba calls these methods under its compiler's lock.

    Attributes:
        digests: Those that the function has had, each time that it was given machine code.
    """

    cache_path = None

    def __init__(
        self, jitted: Any, digest_of: Callable[[Any], str | None], can_share: Callable[[Any], bool]
    ) -> None:
        self._jitted = weakref.ref(jitted)
        self._digest_of, self._can_share = digest_of, can_share
        self._name = jitted.py_func.__qualname__
        self._files: dict[object, Path] = {}  # by signature
        self.digests: set[str | None] = set()

    def load_overload(self, signature: Any, context: Any) -> object:
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        jitted: Any = self._jitted()
        self.digests.add(digest := self._digest_of(jitted))
        if not digest:
            return None
        # numba names the machine code after the function, and links by that name.
        jitted.py_func.__qualname__ = f"{self._name}_{digest}"
        folder = cache_folder("gp_snake.problems.custom")
        if not (folder and all(map(self._can_share, getattr(signature, "args", signature)))):
            return None
        key = jitted.py_func.__module__, self._name, signature, np.__version__
        self._files[signature] = file = folder / f"{digest}-{_short_digest(key)}.code"
        try:
            checksum, _, data = file.read_bytes().partition(b"\n")
            if checksum != hashlib.sha256(data).hexdigest().encode():
                return None
            rtsys.initialize(context)
            return CompileResult._rebuild(context, *serialize.loads(data))
        except Exception:
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        file = self._files.pop(signature, None)
        try:
            # Code with "dynamic globals" holds addresses, such as that of a large array.
            if file and not (compiled.library.has_dynamic_globals or compiled.objectmode):
                data = serialize.dumps(compiled._reduce())
                with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
                    draft.write(hashlib.sha256(data).hexdigest().encode() + b"\n" + data)
                os.replace(draft.name, file)
        except Exception:
            log.debug("could not cache a user's function", exc_info=True)

    def flush(self) -> None:
        """Do nothing, since code that is filed by its digest cannot be stale."""


def cache_of(jitted: Any) -> object:
    return getattr(jitted, "_cache", None)


def keep_by_digest(
    jitted: Any, digest_of: Callable[[Any], str | None], can_share: Callable[[Any], bool]
) -> None:
    """Give a jitted function a `DigestCache`. `can_share` must hold for each argument's type."""
    jitted._cache = DigestCache(jitted, digest_of, can_share)
