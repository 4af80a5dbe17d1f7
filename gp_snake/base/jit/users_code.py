"""Sharing the machine code of a user's numba functions between runs, and between processes.

Each run loads its plug-ins again, so that it sees no other run's state, and numba would compile
each new copy of a function. Machine code holds no state, but it does hold the values that the
function's globals had when it was compiled. So the code is kept on disk under a digest of those
values. A function that reads anything of a kind that is not listed here is not shared.
"""

import hashlib
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted

from gp_snake.base.jit.cache import DigestCache, cache_of, keep_by_digest
from gp_snake.base.jit.inspection import closure_variables, globals_in, names_in

_SCALARS = (bool, int, float, complex, str, bytes, type(None), type(...), slice)
# What these libraries' functions compile to depends only on the versions of numba and NumPy.
_LIBRARIES = {"builtins", "math", "cmath", "operator", "_operator", "random", "numpy", "numba"}
_PLAIN_TYPES = (types.Boolean, types.Number, types.NoneType, types.UnicodeType)


class _NotShareable(Exception):
    """A value's description might not show all that numba makes of it."""


def _is_from_library(value: Any) -> bool:
    module = (
        getattr(value, "__module__", None) or type(getattr(value, "__self__", value)).__module__
    )
    return str(module).partition(".")[0] in _LIBRARIES


def _digest_of_jitted(jitted: Any, path: tuple[object, ...]) -> str:
    function, cache = jitted.py_func, cache_of(jitted)
    names, scope = names_in(function.__code__), function.__globals__
    # Python runs an `objmode` block, and numba cannot load a recursive function's code.
    if not isinstance(cache, DigestCache) or "objmode" in names or function in path:
        raise _NotShareable
    used = ((name, scope[name]) for name in globals_in(function.__code__) if name in scope)
    read = (*closure_variables(function), *used)
    defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
    options = [sorted(map(repr, each.items())) for each in (jitted.targetoptions, jitted.locals)]
    content = _describe((function.__code__, defaults, read), (*path, function))
    digest = digest_of_data([options, *content])
    if cache.digests - {digest}:  # it has code from before a global changed, which callers will get
        raise _NotShareable
    return digest


def _describe(value: Any, path: tuple[object, ...]) -> Iterator[object]:
    """Yield plain data that shows all that numba could take from a value.

    `path` has the functions that have led to the value.
    """
    if type(value) in _SCALARS:
        yield value
    elif type(value) is tuple:
        yield [list(_describe(item, path)) for item in value]
    elif type(value) is frozenset:
        yield sorted(repr(list(_describe(item, path))) for item in value)
    elif type(value) is np.ndarray or isinstance(value, np.generic):
        content = hashlib.sha256(value.tobytes()).digest()
        yield type(value), value.dtype, value.shape, value.strides, content
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
        yield value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_freevars
        yield from _describe(value.co_consts, path)
    elif isinstance(value, ModuleType) and value.__name__.partition(".")[0] in _LIBRARIES:
        yield value.__name__  # of any other module, the code could read anything
    elif is_jitted(value):
        yield _digest_of_jitted(value, path)
    elif isinstance(value, np.dtype | types.Number | types.Boolean):
        yield value
    elif isinstance(value, FunctionType | type | np.ufunc | type(len)) and _is_from_library(value):
        yield f"{getattr(value, '__module__', None)}.{value.__name__}"
    else:
        raise _NotShareable


def digest_of_data(description: object) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:32]


def digest_of(function: Any) -> str | None:
    """Return a digest of what a jitted or a library's function would now compile to, or None."""
    try:
        return "-".join(map(str, _describe(function, ())))
    except _NotShareable:
        return None


def _is_named_in_full(kind: Any) -> bool:
    """Return whether two numba types with this one's name are the same, in any two processes."""
    if isinstance(kind, types.Array):
        return isinstance(kind.dtype, types.Boolean | types.Number)
    if isinstance(kind, types.BaseAnonymousTuple):
        return all(map(_is_named_in_full, kind))
    if isinstance(kind, types.Omitted):
        return type(kind.value) in _SCALARS
    is_generator = isinstance(kind, types.NumPyRandomGeneratorType)
    return isinstance(kind, _PLAIN_TYPES) or is_generator or getattr(kind, "has_digest", False)


def _share(jitted: Any) -> None:
    """Have a jitted function take its machine code from the disk, and keep new code there."""
    if not jitted.signatures:
        keep_by_digest(jitted, digest_of, _is_named_in_full)


def shared_jit(function: Callable[..., Any]) -> Any:
    """Return `numba.njit` of a copy of a plain function, with the globals that it has now."""
    assert isinstance(function, FunctionType)
    scope = dict(function.__globals__)
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    _share(jitted := numba.njit(copy))
    return jitted


def share_functions_of(module: ModuleType) -> None:
    """Share each jitted function that the module has defined under a global name."""
    for value in list(vars(module).values()):
        if is_jitted(value) and value.py_func.__globals__ is vars(module):
            _share(value)
