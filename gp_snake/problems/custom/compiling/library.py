"""Makes the functions of Python and NumPy give Python's answer in numba, or raise an error.

They could differ for two reasons. A value may reach the function as a wider type than it has in
Python, which `differing_call` tries out. And numba's version may lack one of Python's checks, which
`with_checks` adds, or the interpreter if the function `has_a_domain`.
"""

import functools
import itertools
import math
import operator
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from gp_snake.base.jit.users_code import shared_jit
from gp_snake.parts.randomness import is_random_function

Code = Callable[..., Any]

_PYTHON_MODULES = ("builtins", "_operator", "math")
_SAMPLES: dict[type, Sequence[Any]] = {
    bool: (False, True),
    int: (0, -2, 3),
    float: (0.0, -1.5, 0.5, 2.0),
    np.bool_: (np.False_, np.True_),
    np.int64: tuple(np.array([0, -2, 3], np.int64)),
    np.float64: tuple(np.array([0.0, -1.5, 0.5, 2.0])),
}
_MAX_TRIALS = 6000  # enough for all the samples with three arguments
# Just under 2 ** 63, since an estimate in floats has rounding errors.
_INTEGER_LIMIT = 2.0**63 * (1 - 1e-12)
_SMALLEST_INTEGER = -(2**63)
FLOATS_ARE_EXACT_BELOW = 2**53
TOO_LARGE = "in numba, a whole number has only 64 bits"


def _is_numpys(code: Code) -> bool:
    module = str(getattr(code, "__module__", ""))
    return isinstance(code, np.ufunc) or module.partition(".")[0] == "numpy"


def is_from_a_library(code: Code) -> bool:
    """Return whether `code` is a function of Python or NumPy, other than one of chance."""
    is_pythons = getattr(code, "__module__", "") in _PYTHON_MODULES
    return (is_pythons or _is_numpys(code)) and not is_random_function(code)


def is_unlike_numbas(code: Code, arity: int) -> bool:
    """Return whether no check can make numba's version of the function agree with Python's."""
    return code in (operator.is_, operator.is_not) or (code in (round, np.round) and arity > 1)


def has_a_domain(code: Code) -> bool:
    """Return whether Python raises an error where the function would give NaN or infinity."""
    return code in (pow, operator.pow, operator.ipow) or code in vars(math).values()


def _sample_calls(takes: Sequence[Collection[type]]) -> Iterator[tuple[Any, ...]]:
    samples = [
        [value for kind, values in _SAMPLES.items() if kind in kinds for value in values]
        for kinds in takes
    ]
    return itertools.islice(itertools.product(*samples), _MAX_TRIALS)


def _answer(code: Code, arguments: Sequence[Any]) -> Any:
    """Return Python's answer. An error is returned too, and a complex number counts as one."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            answer = code(*arguments)
        except (ArithmeticError, TypeError, ValueError) as error:
            return error
    return ValueError() if isinstance(answer, complex) else answer


def result_types(code: Code, takes: Sequence[Collection[type]]) -> set[type]:
    """Return the types of the function's results in Python, given the types of each argument."""
    answers = (_answer(code, call) for call in _sample_calls(takes))
    return {type(answer) for answer in answers if not isinstance(answer, Exception)}


def _are_close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-12) or (math.isnan(one) and math.isnan(other))


def differing_call(code: Code, takes: Sequence[Collection[type]], wide: type) -> str | None:
    """Describe arguments whose answer changes if they become of type `wide`, if there are any."""
    for call in _sample_calls(takes):
        widened = tuple(map(wide, call))
        own, other = _answer(code, call), _answer(code, widened)
        # After a TypeError, as for `np.True_ - np.True_`, there is no answer to differ from.
        if isinstance(other, Exception) or isinstance(own, TypeError):
            continue
        if not isinstance(own, Exception) and _are_close(own, other):
            continue
        given, as_given = (", ".join(map(repr, each)) for each in (call, widened))
        return f"it would get ({given}) as ({as_given}), which changes the answer"
    return None


def _without_overflow(code: Code, estimate: Code) -> Code:
    """Guard a function of two integers by an `estimate` of its result, made in floats."""

    def checked(left: int, right: int) -> Any:
        if abs(estimate(float(left), float(right))) > _INTEGER_LIMIT:
            raise OverflowError(TOO_LARGE)
        return code(left, right)

    return checked


def _of_magnitudes(code: Code) -> Code:
    """Guard a function that needs its arguments' sizes. That of -2 ** 63 does not fit."""

    def checked(*arguments: int) -> Any:
        if _SMALLEST_INTEGER in arguments:  # a division of it by -1 would even crash the process
            raise OverflowError(TOO_LARGE)
        return code(*arguments)

    return checked


def _whole_power(base: int, exponent: int) -> Any:
    if exponent < 0:
        raise ValueError("in numba, a negative power needs a set that has floats")
    size = abs(float(base)) ** float(exponent)
    if size > _INTEGER_LIMIT or exponent >= FLOATS_ARE_EXACT_BELOW:
        raise OverflowError(TOO_LARGE)
    return base**exponent


def _shift_left(value: int, count: int) -> int:
    if count < 0:
        raise ValueError("negative shift count")
    count = min(count, 63)
    if value and (count == 63 or (value << count) >> count != value):
        raise OverflowError(TOO_LARGE)
    return value << count


def _shift_right(value: int, count: int) -> int:
    if count < 0:
        raise ValueError("negative shift count")
    return value >> min(count, 63)


def _rounding(code: Code) -> Code:
    def checked(value: float) -> Any:
        if not abs(value) < _INTEGER_LIMIT:
            raise OverflowError("in numba, only a finite float within 64 bits can be made whole")
        return code(value)

    return checked


def _first_extreme(is_better: Code) -> Code:
    """Return Python's `max` or `min`, from which numba's differ if an argument is NaN."""

    def extreme(*arguments: float) -> float:
        best = arguments[0]
        for argument in arguments:
            if is_better(argument, best):
                best = argument
        return best

    return extreme


def _for_integers(code: Code, name: str) -> Code | None:
    match name:
        case "add" | "sub" | "mul" | "floordiv":
            return _without_overflow(code, code)
        case "lcm":
            return _without_overflow(code, operator.mul)
        case "neg" | "abs" | "gcd" | "floor_divide" | "remainder":
            return _of_magnitudes(code)
        case "fmod":  # numba's takes the arguments as unsigned
            return _of_magnitudes(
                shared_jit(lambda a, b: np.sign(a) * np.remainder(abs(a), abs(b)))
            )
        case "pow" | "power":
            return _whole_power
        case "lshift" | "left_shift":
            return _shift_left
        case "rshift" | "right_shift":
            return _shift_right
        case "floor" | "ceil" | "trunc" | "round":
            return lambda value: value
    return None


def _for_floats(code: Code, name: str) -> Code | None:
    if code is np.floor_divide:  # numba rounds the quotient first, so 1.0 // 0.1 would be 10
        return lambda left, right: left // right if right else np.divide(left, right)
    if code is np.remainder:  # numba gives a zero the wrong sign
        return lambda left, right: math.copysign(np.remainder(left, right), right)
    if _is_numpys(code):  # NumPy raises no errors for floats either
        return None
    match name:
        case "floor" | "ceil" | "trunc" | "round" | "int":
            return _rounding(code)
        case "max" | "min":
            return _first_extreme(operator.gt if code is max else operator.lt)
    return None


@functools.cache
def with_checks(code: Code, kind: type) -> Code:
    """Return what numba should call for a library's function, with arguments of type `kind`."""
    name = code.__name__
    if name.startswith("i") and hasattr(operator, name[1:]):  # for numbers, `iadd` is `add`
        return with_checks(getattr(operator, name[1:]), kind)
    choose = {int: _for_integers, float: _for_floats}.get(kind)
    checked = choose and choose(code, name)
    return shared_jit(checked) if checked else code
