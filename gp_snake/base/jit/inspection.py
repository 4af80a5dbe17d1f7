"""Looking into a function before numba compiles it: what it reads, and what cannot work there."""

import contextlib
import dis
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

# numba's own operations, such as `math.log(-1)`, mostly give NaN where Python's raise an exception.
NO_TRY = "`try` misses most errors in compiled code, so test with `if`, as in `if right == 0`"


def names_in(code: CodeType) -> list[str]:
    """Return the names of the globals and attributes that `code` or its nested functions use."""
    inner = (names_in(c) for c in code.co_consts if isinstance(c, CodeType))
    return list(dict.fromkeys([*code.co_names, *(name for names in inner for name in names)]))


def globals_in(code: CodeType) -> list[str]:
    """Return the names of the globals that `code` or its nested functions read."""
    own = [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"]
    inner = (globals_in(c) for c in code.co_consts if isinstance(c, CodeType))
    return list(dict.fromkeys([*own, *(name for names in inner for name in names)]))


def closure_variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each variable in the function's closure."""
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # the variable has no value yet
            yield name, cell.cell_contents


def has_try(code: CodeType) -> bool:
    """Return whether `code` or one of its nested functions has a `try` statement."""
    names = [instruction.opname for instruction in dis.get_instructions(code)]
    # A `with` statement has an exception handler too.
    return names.count("PUSH_EXC_INFO") > names.count("WITH_EXCEPT_START") or any(
        has_try(inner) for inner in code.co_consts if isinstance(inner, CodeType)
    )
