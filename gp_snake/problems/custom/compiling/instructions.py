"""Works out how numba calls each primitive of a set, and the number type of each value.

A "set type" is a type of the DEAP primitive set. A "Python type" is one that a value has when the
tree runs in Python. A "machine type" is one of `MACHINE_TYPES`. All the values of a set type have
the widest machine type that any of them needs, so a float may stand for one of Python's integers.
"""

import contextlib
import inspect
import operator
import re
import uuid
from collections.abc import Callable, Collection, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from gp_snake.base.errors import InputError
from gp_snake.base.jit.inspection import NO_TRY, closure_variables, has_try, names_in
from gp_snake.base.jit.users_code import digest_of, digest_of_data, shared_jit
from gp_snake.parts.randomness import is_random_function
from gp_snake.problems.custom.compiling import library

# From the narrowest to the widest: each type can stand in for the types before it.
MACHINE_TYPES = (types.boolean, types.int64, types.float64)
# The Python types that numba can hold. The first three are those of `MACHINE_TYPES`.
PYTHON_TYPES: dict[type, Any] = dict(
    zip((bool, int, float, np.bool_, np.int64, np.float64), MACHINE_TYPES * 2, strict=True)
)


class Function(NamedTuple):
    """One primitive. `returns` and `takes` are the set types of its result and arguments."""

    name: str
    code: Callable[..., Any]
    returns: type
    takes: tuple[type, ...]


def machine_type(numba_type: Any) -> Any:
    """Return the machine type for a numba type, or None if that is not a number or a boolean."""
    kinds = (types.Boolean, types.Integer, types.Float)
    found = (
        m for m, kind in zip(MACHINE_TYPES, kinds, strict=True) if isinstance(numba_type, kind)
    )
    return next(found, None)


def _python_type(numba_type: Any) -> type:
    return next(kind for kind, own in PYTHON_TYPES.items() if own == machine_type(numba_type))


def _widest(python_types: Collection[type]) -> Any:
    return max((PYTHON_TYPES[kind] for kind in python_types), key=MACHINE_TYPES.index)


def _may_be_whole(python_types: Collection[type]) -> bool:
    return any(PYTHON_TYPES[kind] != types.float64 for kind in python_types)


class Read(NamedTuple):
    """How a value is taken from the stack.

    Attributes:
        kind: The machine type.
        is_checked: Whether a float here may stand for an integer, and must then be exact.
    """

    kind: Any
    is_checked: bool

    @classmethod
    def exactly(cls, kind: Any, python_types: Collection[type]) -> "Read":
        return cls(kind, kind == types.float64 and _may_be_whole(python_types))


class Call(NamedTuple):
    """How numba calls a primitive.

    Attributes:
        callee: The primitive's numba type.
        signature: The signature of the call.
        takes: How each argument is read.
        gives: The Python types of the result.
        selects: Whether the result may be one of the arguments, passed on with its Python type.
        domain_error: The message for a result that is not finite, if Python raises an error then.
    """

    callee: Any
    signature: Any
    takes: tuple[Read, ...]
    gives: set[type]
    selects: bool
    domain_error: str = ""

    @property
    def may_give_whole(self) -> bool:
        return _may_be_whole(self.gives)


def _cannot_compile_error(function: Function, takes: Sequence[Any], cause: str) -> InputError:
    return InputError(
        f"numba cannot compile the primitive {function.name!r} for ({', '.join(map(str, takes))}): "
        f"{cause.rstrip('.')}. Write it with numbers, booleans, `if` and math's functions alone; "
        "or call the tree from Python"
    )


def _first_cause(error: Exception) -> str:
    """Return one line on why numba failed, taken from its long error message."""
    lines = re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()
    return next((line.strip() for line in lines if line and not line.startswith("Failed in")), "")


def _reaches_a_try(code: Any) -> bool:
    """Return whether a primitive has a `try`, itself or in a numba function that it uses."""
    found = [getattr(code, "py_func", code)]
    for function in filter(inspect.isfunction, found):  # `found` grows as we go
        names = names_in(function.__code__)
        values: list[Any] = [function.__globals__.get(name) for name in names]
        values += [value for _, value in closure_variables(function)]
        for value in values:  # and so does `values`
            if isinstance(value, ModuleType):
                attributes = (vars(value).get(name) for name in names)
                values += [new for new in attributes if all(new is not old for old in values)]
            elif hasattr(value, "py_func") and value.py_func not in found:
                found.append(value.py_func)
    return any(has_try(function.__code__) for function in filter(inspect.isfunction, found))


class InstructionSet:
    """The primitives and leaves of a primitive set. Its `name` is that of its numba type.

    Args:
        functions: The primitives, in the order of their opcodes.
        inputs: The set type of each input.
        leaves: The pairs (set type, Python type) that occur among the leaves.
        root: The set type of a whole tree.
    """

    def __init__(
        self,
        functions: tuple[Function, ...],
        inputs: tuple[type, ...],
        leaves: frozenset[tuple[type, type]],
        root: type,
    ) -> None:
        self.functions, self.inputs, self._leaves, self._root = functions, inputs, leaves, root
        # The jitted primitives are kept here, because numba's types do not keep them alive.
        self._jitted: dict[tuple[int, bool], Any] = {
            (id(code), False): shared_jit(code)
            for code in (function.code for function in functions)
            if inspect.isfunction(code) and not library.is_from_a_library(code)
        }
        self.digest = self._digest()
        self.name = f"tree-{self.digest or uuid.uuid4().hex}"

    def _digest(self) -> str | None:
        """Return a digest of all that the interpreter is made of, if each primitive has one."""
        wanted = [self._root, *(kind for function in self.functions for kind in function.takes)]

        def fits(set_type: type) -> list[bool]:
            """Describe a set type by where it may stand, since its name could be another's too."""
            return [issubclass(set_type, place) for place in wanted]

        codes = [digest_of(self._jitted.get((id(f.code), False), f.code)) for f in self.functions]
        calls = [(f.name, len(f.takes), fits(f.returns)) for f in self.functions]
        leaves = sorted((fits(own), repr(kind)) for own, kind in self._leaves)
        description = codes, calls, list(map(fits, self.inputs)), leaves
        return digest_of_data(description) if all(codes) else None

    def _callee_type(self, context: Any, code: Callable[..., Any]) -> Any:
        # The functions of `operator` and `math`, and jitted ones, already have a type in numba.
        with contextlib.suppress(ValueError):
            return context.resolve_value_type(code)
        if not inspect.isfunction(code):
            raise NumbaError(f"it is of type {type(code).__name__}, and no plain function")
        if (key := (id(code), False)) not in self._jitted:
            self._jitted[key] = shared_jit(code)
        return context.resolve_value_type(self._jitted[key])

    def _compile(self, context: Any, function: Function, takes: tuple[Any, ...]) -> tuple[Any, Any]:
        """Return a primitive's numba type, and its signature for these machine types."""
        try:
            callee = self._callee_type(context, function.code)
            signature = context.resolve_function_type(callee, takes, {})
            if signature and not all(map(machine_type, signature.args)):
                packed = self._jitted.setdefault(
                    (id(function.code), True), _taking_one_tuple(callee)
                )
                callee = context.resolve_value_type(packed)
                signature = context.resolve_function_type(callee, (types.Tuple(takes),), {})
        except (NumbaError, UnsupportedBytecodeError, TypeError, ValueError) as error:
            raise _cannot_compile_error(function, takes, _first_cause(error)) from None
        if signature is None:
            raise _cannot_compile_error(function, takes, "it takes no such arguments")
        if not machine_type(signature.return_type):
            raise _cannot_compile_error(function, takes, f"it returns {signature.return_type}")
        return callee, signature

    def _users_call(self, context: Any, function: Function, takes: Sequence[set[type]]) -> Call:
        """Return the call of a user's own primitive, within which numba's arithmetic holds."""
        kinds = tuple(map(_widest, takes))
        if is_random_function(function.code):
            raise _cannot_compile_error(function, kinds, "no seed would reach numba's generator")
        if _reaches_a_try(function.code):
            raise _cannot_compile_error(function, kinds, NO_TRY)
        callee, signature = self._compile(context, function, kinds)
        reads = tuple(map(Read.exactly, kinds, takes))
        gives = {_python_type(signature.return_type)}
        if gives == {float} and any(read.is_checked for read in reads):
            # Its version for integers shows whether it would keep them whole in Python.
            as_integers = tuple(types.int64 if read.is_checked else read.kind for read in reads)
            with contextlib.suppress(InputError):
                _, whole = self._compile(context, function, as_integers)
                gives.add(_python_type(whole.return_type))
        return Call(callee, signature, reads, gives, selects=True)

    def _library_call(self, context: Any, function: Function, takes: Sequence[set[type]]) -> Call:
        """Return the call of a function of Python or NumPy. All its arguments get one type."""
        code = function.code
        kinds = tuple(map(_widest, takes))
        self._compile(context, function, kinds)  # so that the likes of `print` are never tried out
        gives = library.result_types(code, takes)
        if not gives:
            raise _cannot_compile_error(function, kinds, "it takes no such arguments")
        if unknown := sorted(kind.__name__ for kind in gives - PYTHON_TYPES.keys()):
            raise _cannot_compile_error(function, kinds, f"it can return {unknown[0]}")
        kind = _widest({bool}.union(*takes))
        if not _may_be_whole(gives):
            kind = types.float64
        elif kind == types.boolean and _widest(gives) != types.boolean:
            kind = types.int64
        # The booleans of numba behave like NumPy's.
        wide = np.bool_ if kind == types.boolean else _python_type(kind)
        if difference := library.differing_call(code, takes, wide):
            raise _cannot_compile_error(function, kinds, difference)
        as_compiled = (kind,) * len(takes)
        _, signature = self._compile(context, function, as_compiled)
        loses_booleans = _widest(gives) == types.boolean != signature.return_type
        if loses_booleans or library.is_unlike_numbas(code, len(takes)):
            raise _cannot_compile_error(function, kinds, "numba's version gives other answers")
        checked = function._replace(code=library.with_checks(code, wide))
        callee, signature = self._compile(context, checked, as_compiled)
        # Python too rounds an integer for a function of floats, but it divides integers exactly.
        may_round = not _may_be_whole(gives) and code not in (operator.truediv, operator.itruediv)
        reads = tuple(Read(kind, False) if may_round else Read.exactly(kind, own) for own in takes)
        if machine_type(signature.return_type) == types.int64:
            # Where Python would give a float, as for 2 ** -2, the checks raise an error.
            gives -= {float, np.float64}
        call = Call(callee, signature, reads, gives, selects=code in (max, min))
        if signature.return_type == types.float64 and library.has_a_domain(code):
            return call._replace(domain_error=f"{function.name} has no finite, real result here")
        return call

    def resolve(self, context: Any, input_types: Sequence[Any]) -> tuple[Read, dict[int, Call]]:
        """Return how a tree's value is read, and the calls that a tree can make, by opcode.

        A primitive's result may add to the Python types of its own arguments, so these are
        collected until nothing changes.

        Raises:
            InputError: A primitive cannot be compiled, or would not give Python's answers.
        """
        given = {*self._leaves, *zip(self.inputs, map(_python_type, input_types), strict=True)}

        def python_types(set_type: type) -> set[type]:
            return {kind for own, kind in given if issubclass(own, set_type)}

        calls: dict[int, Call] = {}
        while True:
            before = len(given)
            for opcode, function in enumerate(self.functions):
                if all(takes := tuple(map(python_types, function.takes))):
                    is_library = library.is_from_a_library(function.code)
                    make_call = self._library_call if is_library else self._users_call
                    calls[opcode] = make_call(context, function, takes)
                    given |= {(function.returns, kind) for kind in calls[opcode].gives}
            if len(given) == before:
                root = python_types(self._root) or {float}
                return Read.exactly(_widest(root), root), calls


def _taking_one_tuple(callee: Any) -> Any:
    """Return a jitted wrapper of a primitive that takes all the arguments as one tuple.

    Defaults and `*args` are filled in only in calls that numba compiles itself, like this one.
    """
    function = callee.dispatcher if isinstance(callee, types.Dispatcher) else callee.typing_key
    return shared_jit(lambda arguments: function(*arguments))
