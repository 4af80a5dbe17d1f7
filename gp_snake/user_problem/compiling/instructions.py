"""Works out how numba calls each primitive of a set, and the number type of each value.

A "set type" is a type of the DEAP primitive set. A "machine type" is one of `MACHINE_TYPES`.
"""

import contextlib
import inspect
import re
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numba import njit, types
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from gp_snake.errors import InputError

# From the narrowest to the widest: each type can stand in for the types before it.
MACHINE_TYPES = (types.boolean, types.int64, types.float64)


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


class Call(NamedTuple):
    """How numba calls a primitive: its numba type, its signature, and the arguments' types."""

    callee: Any
    signature: Any
    takes: tuple[Any, ...]


def _cannot_compile_error(function: Function, takes: Sequence[Any], cause: str) -> InputError:
    return InputError(
        f"numba cannot compile the primitive {function.name!r} for ({', '.join(map(str, takes))}): "
        f"{cause.rstrip('.')}. Write it with numbers, booleans, `if` and math's functions alone; "
        "or call the tree from Python"
    )


def _first_cause(error: Exception) -> str:
    """Return one line on why numba failed, taken from its long error message."""
    if "exception_match" in str(error):
        return "it cannot catch one kind of exception, so test with `if`, as in `if right == 0`"
    lines = re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()
    return next((line.strip() for line in lines if line and not line.startswith("Failed in")), "")


class InstructionSet:
    """The primitives and leaves of a primitive set. Each instance has its own numba type.

    Args:
        functions: The primitives, in the order of their opcodes.
        inputs: The set type of each input.
        leaves: The pairs (set type, machine type) that occur among the leaves.
        root: The set type of a whole tree.
    """

    def __init__(
        self,
        functions: tuple[Function, ...],
        inputs: tuple[type, ...],
        leaves: frozenset[tuple[type, Any]],
        root: type,
    ) -> None:
        self.functions, self.inputs, self._leaves, self._root = functions, inputs, leaves, root
        # The disk cache of numba cannot detect a change to a primitive. A unique name ensures that
        # no cached entry ever matches.
        self.name = f"tree-{uuid.uuid4().hex}"
        # The jitted primitives are kept here, because numba's types do not keep them alive.
        self._jitted: dict[tuple[int, bool], Any] = {}

    def _callee_type(self, context: Any, function: Function) -> Any:
        code = function.code
        # The functions of `operator` and `math`, and jitted ones, already have a type in numba.
        with contextlib.suppress(ValueError):
            return context.resolve_value_type(code)
        if not inspect.isfunction(code):
            raise NumbaError(f"it is of type {type(code).__name__}, and no plain function")
        return context.resolve_value_type(self._jitted.setdefault((id(code), False), njit(code)))

    def _resolve_call(self, context: Any, function: Function, takes: tuple[Any, ...]) -> Call:
        try:
            callee = self._callee_type(context, function)
            signature = context.resolve_function_type(callee, takes, {})
            if signature and not all(map(machine_type, signature.args)):
                packed = self._jitted.setdefault(
                    (id(function.code), True), _taking_one_tuple(callee)
                )
                callee = context.resolve_value_type(packed)
                signature = context.resolve_function_type(callee, (types.Tuple(takes),), {})
        except (NumbaError, UnsupportedBytecodeError, TypeError) as error:
            raise _cannot_compile_error(function, takes, _first_cause(error)) from None
        if signature is None:
            raise _cannot_compile_error(function, takes, "it takes no such arguments")
        if not machine_type(signature.return_type):
            raise _cannot_compile_error(function, takes, f"it returns {signature.return_type}")
        return Call(callee, signature, takes)

    def resolve(self, context: Any, input_types: Sequence[Any]) -> tuple[Any, dict[int, Call]]:
        """Return the machine type of a tree's value, and the calls a tree can make, by opcode.

        Each set type gets the widest machine type that any of its nodes can give. A primitive's
        result may widen the types of its own arguments, so this is repeated until nothing changes.

        Raises:
            InputError: A primitive cannot be compiled.
        """
        given = {*self._leaves, *zip(self.inputs, map(machine_type, input_types), strict=True)}

        def widest(kind: type) -> Any:
            found = (machine for own, machine in given if issubclass(own, kind))
            return max(found, key=MACHINE_TYPES.index, default=None)

        calls: dict[int, Call] = {}
        while True:
            before = len(given)
            for opcode, function in enumerate(self.functions):
                if all(takes := tuple(map(widest, function.takes))):
                    call = calls[opcode] = self._resolve_call(context, function, takes)
                    given.add((function.returns, machine_type(call.signature.return_type)))
            if len(given) == before:
                return widest(self._root) or types.float64, calls


def _taking_one_tuple(callee: Any) -> Any:
    """Return a jitted wrapper of a primitive that takes all the arguments as one tuple.

    Defaults and `*args` are filled in only in calls that numba compiles itself, like this one.
    """
    function = callee.dispatcher if isinstance(callee, types.Dispatcher) else callee.typing_key
    return njit(lambda arguments: function(*arguments))
