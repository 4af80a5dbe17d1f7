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
import platformdirs
from llvmlite.ir import FunctionType
from numba.core import cpu, event
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, a value as a 64-bit integer: `int` would leave a narrow or unsigned one as it is.
signed = cast(Callable[[Any], int], np.int64)

_PACKAGE = Path(__file__).parent
_KERNELS: set[int] = set()  # by `id`; they live as long as the process

log = logging.getLogger(__name__)

if numba.config.DISABLE_JIT:  # debuggers set it, and the kernels cannot run as plain Python
    numba.config.DISABLE_JIT = False
    log.warning("Warning: NUMBA_DISABLE_JIT is ignored, since the engine has to be compiled.")


@functools.cache
def source_digest(*patterns: str) -> str:
    """A digest of the package's files that match the patterns, whatever their line ends."""
    files = [file for pattern in patterns for file in _PACKAGE.glob(pattern)]
    contents = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


def _unusual_settings() -> str:
    """Code that was compiled for debugging is slow, and must not be loaded by a later run."""
    names = ("NUMBA_OPT", "NUMBA_BOUNDSCHECK", "NUMBA_DEBUGINFO")
    given = [(name, os.environ[name]) for name in names if name in os.environ]
    return f"-{hashlib.sha256(ascii(given).encode()).hexdigest()[:8]}" if given else ""


@functools.cache
def _cache_folder(module: str) -> Path | None:
    """A writable folder for the kernels of one of our modules, or None.

    numba notices an edit only in the file of the kernel itself, not in those of the functions it
    calls. The folder is named for all the source that can end up in the kernel, so it cannot go
    stale.
    """
    family = module.removeprefix("gp_snake.").partition(".")[0]
    digest = source_digest("jit.py", "gp/*.py", f"{family}/**/*.py")
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    usual = [platformdirs.user_cache_path(), _PACKAGE / "__pycache__"]
    for root in [Path(chosen)] if chosen else usual:
        folder = root / "gp-snake" / (digest + _unusual_settings())
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return None


def has_cached_code(module: str) -> bool:
    """Whether any kernel of that module's package has been compiled on this machine."""
    folder = _cache_folder(module)
    return folder is not None and any(folder.rglob("*.nbc"))


@functools.cache
def _cache_class() -> Any:
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class ForgivingCache(FunctionCache):  # type: ignore[misc]
        """A full disk or a damaged cache file costs a compilation, never the run."""

        def _index_key(self, signature: object, codegen: Any) -> object:
            """numba's own key hashes a pickle of the closure, which differs between processes."""
            return signature, codegen.magic_tuple()

        def load_overload(self, signature: object, context: object) -> object:
            """numba's own first imports its whole compiler, and SciPy with it: a third of a second.

            Code that is already compiled needs only numba's memory manager.
            """
            try:
                rtsys.initialize(context)
                return self._load_overload(signature, context)
            except Exception:
                return None

        def save_overload(self, signature: object, compiled: object) -> None:
            try:
                super().save_overload(signature, compiled)
            except Exception:
                log.debug("could not cache a kernel", exc_info=True)

    return ForgivingCache


def keep_on_disk(compiled: Any, function: Callable[..., Any]) -> None:
    """Have numba keep the code that it makes of `function` in our cache folder.

    The code is filed under the function's `__qualname__`, so that name must tell apart all the
    closures that one `def` can make. This leans on numba's private names: if a later numba has
    changed them, the function is compiled in every process.
    """
    if folder := _cache_folder(function.__module__):
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = _cache_class()(function)
        except Exception:
            log.debug("cannot cache kernels with this numba", exc_info=True)
        finally:
            numba.config.CACHE_DIR = previous


def kernel(*, allocates: bool) -> Callable[[Function], Function]:
    """Compile a function on first use, keep the code on disk, and run it without the GIL.

    A kernel that allocates nothing is spared numba's reference counting.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    if not allocates and hasattr(cpu.CPUTargetOptions, "_nrt"):
        options["_nrt"] = False

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(function, **options)
        keep_on_disk(compiled, function)
        _KERNELS.add(id(compiled))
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


@intrinsic  # type: ignore[untyped-decorator]
def pointer_to(typing_context: Any, address: Any, element: Any) -> Any:
    """In a kernel, an address as a pointer to elements of a NumPy type. It can be indexed."""
    pointer = numba.types.CPointer(element.instance_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(numba.int64, element), generate


@intrinsic  # type: ignore[untyped-decorator]
def call_address(typing_context: Any, address: Any, given: Any) -> Any:
    """In a kernel, call the C function at an address with a tuple's items. It returns an int64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = [builder.extract_value(arguments[1], place) for place in range(len(given))]
        kind = FunctionType(arguments[0].type, [item.type for item in items])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), items)

    return numba.int64(numba.int64, given), generate


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that kernels are being compiled. Loading them from the cache raises no event."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and id(started.data["dispatcher"]) in _KERNELS:
            self.announced, is_kept = True, _cache_folder(__name__) is not None
            log.info(
                "Compiling the engine for this machine; %s.",
                "this happens once" if is_kept else "set NUMBA_CACHE_DIR to keep it",
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
