"""Compiling with numba: where the machine code is kept, and telling the user about the wait."""

import functools
import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite.ir import FunctionType
from numba.core import caching, event
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, a value as a 64-bit integer: `int` would leave a narrow or unsigned one as it is.
signed = cast(Callable[[Any], int], np.int64)

_PACKAGE = Path(__file__).parent


@functools.cache
def source_digest(family: str) -> str:
    """Of all that can end up in a kernel of `snake` or `boards`, or decide how its games go."""
    files = [Path(__file__), *_PACKAGE.glob("gp/*.py"), *_PACKAGE.glob(f"{family}/**/*.py")]
    contents = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


@functools.cache
def _cache_folder(family: str) -> Path | None:
    """A writable folder named for the source, or None.

    numba notices an edit only in the file of the kernel itself, not in those of the functions it
    calls. A folder for each state of the source cannot go stale.
    """
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    for root in [Path(chosen)] if chosen else [user_cache, _PACKAGE / "__pycache__"]:
        folder = root / "gp-snake" / source_digest(family)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return None


class _ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    """A full disk or a damaged cache file costs a compilation, never the run."""

    def _index_key(self, signature: object, codegen: Any) -> object:
        """numba's also hashes a pickle of the closure, which differs from process to process."""
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except Exception:
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            logging.getLogger(__name__).debug("could not cache a kernel", exc_info=True)


def kernel(*, allocates: bool) -> Callable[[Function], Function]:
    """Compile a function on first use, keep the code on disk, and run it without the GIL.

    A kernel that allocates nothing is spared numba's reference counting.
    """

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(function, nogil=True, error_model="numpy", _nrt=allocates)
        if folder := _cache_folder(function.__module__.split(".")[1]):
            previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                compiled._cache = _ForgivingCache(function)
            finally:
                numba.config.CACHE_DIR = previous
        return cast(Function, compiled)

    return compile_lazily


def compilable(function: Function) -> Function:
    """Leave a function as plain Python, and let kernels call it too."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(**options)(function))


def inlined(function: Function) -> Function:
    """As `compilable`, for a function of the hot path: it is always merged into its caller."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(forceinline=True, **options)(function))


@intrinsic  # type: ignore[untyped-decorator]
def rarely(typing_context: Any, condition: Any) -> Any:
    """In a kernel, `condition` with the hint that it seldom holds: registers go to the rest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = arguments[0].type
        expect = builder.module.declare_intrinsic(
            "llvm.expect", [bit], FunctionType(bit, [bit] * 2)
        )
        return builder.call(expect, [arguments[0], bit(0)])

    return numba.boolean(numba.boolean), generate


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(typing_context: Any, mask: Any) -> Any:
    """In a kernel, the index of the lowest bit that is set in a 64-bit integer other than 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.int64(numba.int64), generate


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that kernels are being compiled. Loading them from the cache raises no event."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("gp_snake"):
            self.announced = True
            logging.getLogger(__name__).info(
                "Compiling the engine for this machine; %s.",
                "this happens once" if _cache_folder("gp") else "set NUMBA_CACHE_DIR to keep it",
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
