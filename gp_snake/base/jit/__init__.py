"""Compiling with numba: the decorators for kernels, and a few machine instructions for them."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite.ir import FunctionType
from numba.core import cgutils, cpu, event
from numba.core.ccallback import CFunc
from numba.extending import intrinsic, lower_builtin, register_jitable, type_callable

from gp_snake.base.jit.cache import is_on_disk, keep_on_disk
from gp_snake.base.jit.progress import CompilationReporter

Function = TypeVar("Function", bound=Callable[..., Any])

# Converts a value to a signed 64-bit integer. In a kernel, `int` would leave a narrow or unsigned
# integer as it is.
signed = cast(Callable[[Any], int], np.int64)

_PATIENCE_SECONDS = 1.0
# For each uncompiled kernel, the estimated time that its slower stand-in has cost so far.
_seconds_lost: defaultdict[object, float] = defaultdict(float)

log = logging.getLogger(__name__)

if numba.config.DISABLE_JIT:  # debuggers set it, and the kernels cannot run as plain Python
    numba.config.DISABLE_JIT = False
    log.warning("Warning: NUMBA_DISABLE_JIT is ignored, since the engine has to be compiled.")


event.register("numba:run_pass", CompilationReporter())


def _options(allocates: bool) -> dict[str, Any]:
    """Return numba's options. Reference counting is turned off for code that allocates nothing."""
    counts_references = allocates or not hasattr(cpu.CPUTargetOptions, "_nrt")
    return {"error_model": "numpy"} | ({} if counts_references else {"_nrt": False})


def kernel(*, allocates: bool) -> Callable[[Function], Function]:
    """Compile a function on first use, keep the code on disk, and run it without the GIL."""

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **_options(allocates))
        keep_on_disk(compiled, function)
        return cast(Function, compiled)

    return compile_lazily


def c_function(
    function: Callable[..., int], arguments: tuple[Any, ...], *, allocates: bool, is_kept: bool
) -> Any:
    """Compile a function now, as a C function that returns an int64.

    Kernels can call the result by its `address` for as long as the result is alive. If `is_kept`,
    the machine code is cached on disk.
    """
    compiled = CFunc(function, (arguments, numba.int64), locals={}, options=_options(allocates))
    if is_kept:
        keep_on_disk(compiled, function)
    compiled.compile()
    return compiled


_was_on_disk = functools.cache(is_on_disk)


def is_ready(compiled: Any) -> bool:
    """Return whether a kernel can be called without waiting for the compiler."""
    return bool(compiled.signatures) or _was_on_disk(compiled.py_func)


def should_use_kernel(compiled: Any, seconds_lost: float) -> bool:
    """Return whether to use a kernel for a job that a slower way can do with the same result.

    Compiling takes seconds. So a kernel that is not ready is compiled only once the slower way has
    cost one second in total. `seconds_lost` is the slower way's estimated cost for this job.
    """
    if is_ready(compiled):
        return True
    _seconds_lost[compiled] += seconds_lost
    return _seconds_lost[compiled] > _PATIENCE_SECONDS


def compilable(function: Function) -> Function:
    """Leave a function as plain Python, and let kernels call it too."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(**options)(function))


def inlined(function: Function) -> Function:
    """Like `compilable`, but kernels always inline the function. Use it on the hot path."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(forceinline=True, **options)(function))


def rarely(condition: Any) -> bool:
    """Return `condition`. In a kernel, also tell the compiler that the condition is seldom true.

    The compiler then gives its registers to the common path.
    """
    return bool(condition)


def lowest_bit(mask: int) -> int:
    """Return the index of the lowest bit that is set in a 64-bit integer other than 0."""
    return int(mask & -mask).bit_length() - 1


type_callable(rarely)(lambda context: lambda condition: numba.boolean)
type_callable(lowest_bit)(lambda context: lambda mask: numba.int64)


@lower_builtin(rarely, numba.boolean)  # type: ignore[untyped-decorator]
def _expect_false(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bit = arguments[0].type
    expect = builder.module.declare_intrinsic("llvm.expect", [bit], FunctionType(bit, [bit] * 2))
    return builder.call(expect, [arguments[0], bit(0)])


@lower_builtin(lowest_bit, numba.int64)  # type: ignore[untyped-decorator]
@lower_builtin(lowest_bit, numba.uint64)  # type: ignore[untyped-decorator]
def _count_trailing_zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))


@intrinsic  # type: ignore[untyped-decorator]
def pointer_to(typing_context: Any, address: Any, element: Any) -> Any:
    """In a kernel, turn an address into an indexable pointer to elements of a NumPy type."""
    pointer = numba.types.CPointer(element.instance_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(numba.int64, element), generate


@intrinsic  # type: ignore[untyped-decorator]
def array_at(typing_context: Any, address: Any, element: Any, shape: Any) -> Any:
    """In a kernel, view an address as an array, without `numba.carray`'s reference counting."""
    kind = numba.types.Array(element.instance_type, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        sizes = cgutils.unpack_tuple(builder, arguments[2])
        strides = [context.get_constant(numba.intp, kind.dtype.bitwidth // 8)]
        for size in reversed(sizes[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.inttoptr(arguments[0], array.data.type)
        context.populate_array(
            array, data=data, shape=sizes, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()

    return kind(numba.int64, element, numba.types.UniTuple(numba.intp, len(shape))), generate


@intrinsic  # type: ignore[untyped-decorator]
def call_address(typing_context: Any, address: Any, given: Any) -> Any:
    """In a kernel, call the C function at `address` with the items of the tuple `given`.

    The function must return an int64.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = [builder.extract_value(arguments[1], place) for place in range(len(given))]
        kind = FunctionType(arguments[0].type, [item.type for item in items])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), items)

    return numba.int64(numba.int64, given), generate
