"""Finding what numba would compile without complaint, although it cannot work as in Python."""

import dis
from types import CodeType

# numba's own operations, such as `math.log(-1)`, mostly give NaN where Python's raise an exception.
NO_TRY = "`try` misses most errors in compiled code, so test with `if`, as in `if right == 0`"


def has_try(code: CodeType) -> bool:
    """Return whether `code` or one of its nested functions has a `try` statement."""
    names = [instruction.opname for instruction in dis.get_instructions(code)]
    # A `with` statement has an exception handler too.
    return names.count("PUSH_EXC_INFO") > names.count("WITH_EXCEPT_START") or any(
        has_try(inner) for inner in code.co_consts if isinstance(inner, CodeType)
    )
