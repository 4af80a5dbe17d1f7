"""What a primitive set becomes in machine code, and which number types its values then have."""

import contextlib
import inspect
import re
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numba import njit, types
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from gp_snake.errors import InputError

# A value of one of these can stand for any value of an earlier one.
MACHINE_TYPES = (types.boolean, types.int64, types.float64)


class Function(NamedTuple):
    """One primitive. `returns` and `takes` are the primitive set's types."""

    name: str
    code: Callable[..., Any]
    returns: type
    takes: tuple[type, ...]


def machine_type(numba_type: Any) -> Any:
    """The one of `MACHINE_TYPES` that holds such a value. None if it is no number or boolean."""
    kinds = (types.Boolean, types.Integer, types.Float)
    found = (
        m for m, kind in zip(MACHINE_TYPES, kinds, strict=True) if isinstance(numba_type, kind)
    )
    return next(found, None)


class Call(NamedTuple):
    """How a function is called: numba's type for it, its signature, and its arguments' types."""

    callee: Any
    signature: Any
    takes: tuple[Any, ...]


def _refusal(function: Function, takes: Sequence[Any], cause: str) -> InputError:
    return InputError(
        f"numba cannot compile the primitive {function.name!r} for ({', '.join(map(str, takes))}): "
        f"{cause.rstrip('.')}. Write it with numbers, booleans, `if` and math's functions alone; "
        "or call the tree from Python"
    )


def _first_cause(error: Exception) -> str:
    if "exception_match" in str(error):
        return "it cannot catch one kind of exception, so test with `if`, as in `if right == 0`"
    lines = re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()
    return next((line.strip() for line in lines if line and not line.startswith("Failed in")), "")


class InstructionSet:
    """The functions and leaves of a primitive set. Each instance is one type for numba.

    Args:
        functions: In the order of their opcodes.
        inputs: The set's type of each input.
        leaves: Each pair of a set's type and a machine type that some leaf has.
        root: The set's type of a whole tree.
    """

    def __init__(
        self,
        functions: tuple[Function, ...],
        inputs: tuple[type, ...],
        leaves: frozenset[tuple[type, Any]],
        root: type,
    ) -> None:
        self.functions, self.inputs, self._leaves, self._root = functions, inputs, leaves, root
        # numba's cache on disk cannot see a change to a primitive, so no entry may ever match.
        self.name = f"tree-{uuid.uuid4().hex}"
        self._jitted: dict[tuple[int, bool], Any] = {}  # numba's types do not keep them alive

    def _callee(self, context: Any, function: Function) -> Any:
        code = function.code
        with contextlib.suppress(ValueError):  # numba knows `operator`, `math` and its own
            return context.resolve_value_type(code)
        if not inspect.isfunction(code):
            raise NumbaError(f"it is of type {type(code).__name__}, and no plain function")
        return context.resolve_value_type(self._jitted.setdefault((id(code), False), njit(code)))

    def _call(self, context: Any, function: Function, takes: tuple[Any, ...]) -> Call:
        try:
            callee = self._callee(context, function)
            signature = context.resolve_function_type(callee, takes, {})
            if signature and not all(map(machine_type, signature.args)):
                packed = self._jitted.setdefault((id(function.code), True), _packing(callee))
                callee = context.resolve_value_type(packed)
                signature = context.resolve_function_type(callee, (types.Tuple(takes),), {})
        except (NumbaError, UnsupportedBytecodeError, TypeError) as error:
            raise _refusal(function, takes, _first_cause(error)) from None
        if signature is None:
            raise _refusal(function, takes, "it takes no such arguments")
        if not machine_type(signature.return_type):
            raise _refusal(function, takes, f"it returns {signature.return_type}")
        return Call(callee, signature, takes)

    def resolve(self, context: Any, input_types: Sequence[Any]) -> tuple[Any, dict[int, Call]]:
        """The machine type of a tree's value; and, by opcode, the calls that a tree can make.

        Each of the set's types gets the widest machine type that any of its nodes can give. A
        function's result may widen its own arguments, so this is repeated until nothing changes.

        Raises:
            InputError: A function cannot be compiled.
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
                    call = calls[opcode] = self._call(context, function, takes)
                    given.add((function.returns, machine_type(call.signature.return_type)))
            if len(given) == before:
                return widest(self._root) or types.float64, calls


def _packing(callee: Any) -> Any:
    """It takes the arguments as one tuple. Only numba's own calls fill in defaults and `*args`."""
    function = callee.dispatcher if isinstance(callee, types.Dispatcher) else callee.typing_key
    return njit(lambda arguments: function(*arguments))
