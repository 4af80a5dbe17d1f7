"""Lets a user's numba function take a tree as an argument and call it.

The tree is passed as data: an array of instructions. Its numba type stands for the primitive set.
Calling a value of that type runs an interpreter over the set's compiled primitives, so a new tree
needs no compilation.
"""

import functools
import inspect
import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from deap import gp
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, lower_builtin, models, register_model, unbox
from numpy.typing import NDArray

from gp_snake.base.errors import InputError, quoted
from gp_snake.gp.constants import is_kind_of_constant
from gp_snake.gp.language import Node, word_of
from gp_snake.gp.vocabulary import Vocabulary, signature_of, vocabulary_of
from gp_snake.parts.digest import code_digest
from gp_snake.parts.randomness import global_generators_seeded
from gp_snake.problems.custom.compiling.instructions import (
    MACHINE_TYPES,
    PYTHON_TYPES,
    Call,
    Function,
    InstructionSet,
    Read,
    machine_type,
)
from gp_snake.problems.custom.compiling.library import FLOATS_ARE_EXACT_BELOW, TOO_LARGE
from gp_snake.problems.custom.compiling.steps import INPUT, VALUE, Step, steps_of

# An instruction is an opcode and an operand. Primitives have the opcodes from 0 upwards, and leaves
# have negative ones. The first instruction is a header, whose operand is the stack's greatest size.
_FLOAT, _INTEGER, _FIRST_INPUT = -1, -2, -3  # input n has the opcode _FIRST_INPUT - n
_CODE = types.Array(types.int64, 1, "C")
_MAX_STACK = 10_000  # counted in values, which lie on the thread's own stack
_SAMPLES = 20  # draws of each ephemeral constant, to find which types its values have


class TreeType(types.Callable):  # type: ignore[misc]
    """The numba type of the trees of one primitive set."""

    def __init__(self, instructions: InstructionSet) -> None:
        self.instructions = instructions
        self.has_digest = bool(instructions.digest)  # whether code that takes it can be shared
        super().__init__(instructions.name)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the primitives out of shared code. numba finds the live type by its name."""
        return {key: value for key, value in vars(self).items() if key != "instructions"}

    def get_call_type(self, context: Any, args: Sequence[Any], kws: Any) -> Any:
        args = tuple(map(types.unliteral, args))
        if kws or len(args) != len(self.instructions.inputs) or not all(map(machine_type, args)):
            raise InputError(
                f"in numba, the tree takes {len(self.instructions.inputs)} numbers or booleans by "
                f"position, but was given ({', '.join([*map(str, args), *dict(kws)])})"
            )
        result, _ = self.instructions.resolve(context, args)
        return result.kind(*args).replace(recvr=self)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, sig: Any) -> type:
        return TreeType


@register_model(TreeType)
class _TreeModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: TreeType) -> None:
        super().__init__(manager, numba_type, [("code", _CODE)])


@unbox(TreeType)  # type: ignore[untyped-decorator]
def _unbox_tree(numba_type: TreeType, given: Any, c: Any) -> NativeValue:
    native = c.pyapi.object_getattr_string(given, "_native")
    array = c.pyapi.object_getattr_string(native, "code")
    code, tree = (
        c.unbox(_CODE, array),
        cgutils.create_struct_proxy(numba_type)(c.context, c.builder),
    )
    tree.code = code.value
    c.pyapi.decref(array)
    c.pyapi.decref(native)
    return NativeValue(tree._getvalue(), is_error=code.is_error)


class _Stack:
    """Emits the machine code for the interpreter's stack of values.

    The stack has a column of floats and a column of integers. A value is written to each column
    that can hold it, since a primitive may read the value as a wider type. A third column marks the
    values that are whole: integers or booleans in Python. LLVM removes a column that is never read,
    so a set of floats pays for neither of the others.
    """

    def __init__(self, context: Any, builder: Any, size: Any) -> None:
        self._context, self._builder = context, builder
        self._columns = {
            kind: builder.alloca(context.get_value_type(kind), size) for kind in MACHINE_TYPES
        }
        self._height = cgutils.alloca_once_value(builder, context.get_constant(types.int64, 0))

    def _raise_if(self, condition: Any, error: type[Exception], message: str) -> None:
        with cgutils.if_unlikely(self._builder, condition):
            self._context.call_conv.return_user_exc(self._builder, error, (message,))

    def _apply(self, intrinsic_name: str, value: Any) -> Any:
        function = self._builder.module.declare_intrinsic(intrinsic_name, [value.type])
        return self._builder.call(function, [value])

    def push(self, value: Any, kind: Any, is_whole: Any = cgutils.false_bit) -> None:
        """Push a value of a numba type. `is_whole` says whether a float stands for an integer."""
        context, builder = self._context, self._builder
        if kind == types.uint64:
            is_too_large = builder.icmp_signed("<", value, value.type(0))
            self._raise_if(is_too_large, OverflowError, TOO_LARGE)
        row = {types.float64: context.cast(builder, value, kind, types.float64)}
        if not isinstance(kind, types.Float):
            row[types.int64] = context.cast(builder, value, kind, types.int64)
            is_whole = cgutils.true_bit
        row[types.boolean] = is_whole
        height = builder.load(self._height)
        for column, item in row.items():
            builder.store(item, builder.gep(self._columns[column], [height]))
        builder.store(builder.add(height, height.type(1)), self._height)

    def pop(self, read: Read) -> tuple[Any, Any]:
        """Return the top value, and whether it is a float that stands for an integer."""
        builder = self._builder
        column = types.float64 if read.kind == types.float64 else types.int64
        height = builder.load(self._height)
        height = builder.sub(height, height.type(1))
        builder.store(height, self._height)
        value = builder.load(builder.gep(self._columns[column], [height]))
        is_whole = cgutils.false_bit
        if read.is_checked:
            is_whole = builder.load(builder.gep(self._columns[types.boolean], [height]))
            size, limit = self._apply("llvm.fabs", value), value.type(FLOATS_ARE_EXACT_BELOW)
            self._raise_if(
                builder.and_(is_whole, builder.fcmp_ordered(">=", size, limit)),
                OverflowError,
                "in numba, a whole number among floats must stay below 2 ** 53. Make the set's "
                "constants floats, or call the tree from Python",
            )
        return self._context.cast(builder, value, column, read.kind), is_whole

    def call(self, call: Call) -> None:
        context, builder, signature = self._context, self._builder, call.signature
        popped = [self.pop(read) for read in reversed(call.takes)][::-1]
        values, kinds = [value for value, _ in popped], [read.kind for read in call.takes]
        if not all(map(machine_type, signature.args)):  # the callee takes one tuple
            values, kinds = [context.make_tuple(builder, signature.args[0], values)], signature.args
        casts = zip(values, kinds, signature.args, strict=True)
        arguments = [context.cast(builder, *cast) for cast in casts]
        result = context.get_function(call.callee, signature)(builder, arguments)
        if call.domain_error:
            self._check_domain(result, [value for value, _ in popped], call.domain_error)
        if isinstance(signature.return_type, types.Float) and call.may_give_whole:
            result = context.cast(builder, result, signature.return_type, types.float64)
            self._push_perhaps_whole(result, call, popped)
        else:
            self.push(result, signature.return_type)

    def _check_domain(self, result: Any, arguments: list[Any], message: str) -> None:
        """Apply the rule of `math`: no NaN from numbers, and no infinity from finite numbers.

        A jitted wrapper would be plainer, but would take a sixth of a second for each function.
        """
        builder = self._builder

        def is_nan(value: Any) -> Any:
            return builder.fcmp_unordered("uno", value, value)

        def is_not_finite(value: Any) -> Any:
            size = self._apply("llvm.fabs", value)
            return builder.fcmp_unordered("==", size, value.type(math.inf))

        with cgutils.if_unlikely(builder, is_not_finite(result)):
            has_nan = functools.reduce(builder.or_, map(is_nan, arguments))
            has_not_finite = functools.reduce(builder.or_, map(is_not_finite, arguments))
            is_allowed = builder.select(is_nan(result), has_nan, has_not_finite)
            self._raise_if(builder.not_(is_allowed), ValueError, message)

    def _push_perhaps_whole(self, result: Any, call: Call, popped: list[tuple[Any, Any]]) -> None:
        """Push a float, marked as whole if it was made of whole arguments or is one of them."""
        builder = self._builder
        is_whole = builder.fcmp_ordered("==", result, self._apply("llvm.floor", result))
        is_selected = cgutils.false_bit
        for read, (argument, argument_is_whole) in zip(call.takes, popped, strict=True):
            if read.kind == types.float64:
                is_whole = builder.and_(is_whole, argument_is_whole)
                is_same = builder.fcmp_ordered("==", result, argument)
                is_selected = builder.or_(is_selected, builder.and_(is_same, argument_is_whole))
        # An integer has no negative zero, and adding 0.0 removes a float's.
        result = builder.select(is_whole, builder.fadd(result, result.type(0)), result)
        if call.selects:
            is_whole = builder.or_(is_whole, is_selected)
        self.push(result, types.float64, is_whole)


@intrinsic  # type: ignore[untyped-decorator]
def _interpret(typing_context: Any, tree: TreeType, inputs: Any) -> tuple[Any, Any]:
    """Emit the interpreter: a loop over the instructions, with a case for each opcode."""
    result, calls = tree.instructions.resolve(typing_context, inputs)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        own = cgutils.create_struct_proxy(tree)(context, builder, value=arguments[0])
        code = context.make_array(_CODE)(context, builder, own.code)
        number = code.nitems.type

        def read(place: Any, offset: int) -> Any:
            return builder.load(builder.gep(code.data, [builder.add(place, number(offset))]))

        stack = _Stack(context, builder, read(number(0), 1))
        with cgutils.for_range_slice(builder, number(2), code.nitems, number(2)) as (place, _):
            done = builder.append_basic_block("done")
            switch = builder.switch(read(place, 0), done)
            for opcode in [*range(_FIRST_INPUT - len(inputs) + 1, 0), *calls]:
                block = builder.append_basic_block("case")
                switch.add_case(opcode, block)
                builder.position_at_end(block)
                if opcode == _FLOAT:
                    as_float = context.get_value_type(types.float64)
                    stack.push(builder.bitcast(read(place, 1), as_float), types.float64)
                elif opcode == _INTEGER:
                    stack.push(read(place, 1), types.int64)
                elif (which := _FIRST_INPUT - opcode) >= 0:
                    stack.push(builder.extract_value(arguments[1], which), inputs[which])
                else:
                    stack.call(calls[opcode])
                builder.branch(done)
            builder.position_at_end(done)
        return stack.pop(result)[0]

    return result.kind(tree, inputs), generate


def _run_tree(tree: Any, inputs: Any) -> Any:
    return _interpret(tree, inputs)


@lower_builtin(TreeType, TreeType, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _call_tree(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit a call of a tree.

    The interpreter is compiled as a separate function, so that its stack is freed after each call.
    """
    inputs = types.Tuple(signature.args[1:])
    packed = [arguments[0], context.make_tuple(builder, inputs, arguments[1:])]
    inner = signature.return_type(signature.args[0], inputs)
    return context.compile_internal(builder, _run_tree, inner, packed)


def _type_of_leaf(value: Any, node: Node) -> type:
    """Return a leaf's Python type. NumPy's narrower types are refused: they round and overflow."""
    kind = type(value)
    if kind not in PYTHON_TYPES:  # perhaps a subclass
        kind = next((base for base in (int, float) if isinstance(value, base)), kind)
    if kind in PYTHON_TYPES and (kind is not int or -(2**63) <= value < 2**63):
        return kind
    raise InputError(
        f"numba cannot take the terminal {quoted(word_of(node))}, which is no boolean or number of "
        "64 bits. Call the tree from Python"
    )


@functools.lru_cache(maxsize=32)
def _tree_type(digests: tuple[str, ...], *description: Any) -> TreeType:
    """Return the numba type for a primitive set, from the arguments of `InstructionSet`.

    The cache lets sets with the same functions share a type, even if that type has no digest. numba
    freezes the globals that a function reads, so the functions' `digests` are part of the key.
    """
    instructions = InstructionSet(*description)
    numba_type = TreeType(instructions)
    numba_type.instructions = instructions  # numba may have returned an earlier run's equal type
    return numba_type


class _Encoder:
    """Turns the steps of one primitive set's trees into instructions."""

    def __init__(self, primitives: gp.PrimitiveSetTyped, vocabulary: Vocabulary) -> None:
        nodes = [node for node in vocabulary.nodes if isinstance(node, gp.Primitive)]
        self._opcodes = {signature_of(node): opcode for opcode, node in enumerate(nodes)}
        self._opcodes_by_id = {id(node): opcode for opcode, node in enumerate(nodes)}
        self._functions = tuple(
            Function(node.name, primitives.context.get(node.name), node.ret, tuple(node.args))
            for node in nodes
        )
        self._digests = tuple(
            code_digest(each.code) for each in self._functions if inspect.isfunction(each.code)
        )
        # The set's own `ins` may be an iterator that DEAP has used up.
        self._inputs = tuple(primitives.mapping[name].ret for name in primitives.arguments)
        self._root = primitives.ret
        leaves = [node for node in vocabulary.nodes if isinstance(node, gp.Terminal)]
        with global_generators_seeded(0):
            for kind in filter(is_kind_of_constant, vocabulary.nodes):
                leaves += [kind() for _ in range(_SAMPLES)]
        self._leaves = frozenset(
            (node.ret, _type_of_leaf(value, node))
            for leaf in leaves
            for arity, value, node in steps_of([leaf], primitives)
            if arity != INPUT
        )
        self._usual_type = self._type_with(self._leaves)

    def _type_with(self, leaves: frozenset[tuple[type, type]]) -> TreeType:
        return _tree_type(self._digests, self._functions, self._inputs, leaves, self._root)

    def _opcode(self, node: Node) -> int:
        if (opcode := self._opcodes.get(signature_of(node))) is None:
            raise InputError(f"the primitive set has no {quoted(node.name)} of this tree's types")
        return opcode

    def encode(self, steps: Sequence[Step]) -> "NativeTree":
        code = [0, 0]
        leaves: set[tuple[type, type]] = set()
        height = 0
        for arity, content, node in steps:
            if arity == INPUT:
                code += _FIRST_INPUT - content, 0
            elif arity != VALUE:
                opcode = self._opcodes_by_id.get(id(node))
                code += self._opcode(node) if opcode is None else opcode, 0
                height -= arity
            elif issubclass(kind := _type_of_leaf(content, node), float):
                code += _FLOAT, *struct.unpack("q", struct.pack("d", content))
                leaves.add((node.ret, kind))
            else:
                code += _INTEGER, int(content)
                leaves.add((node.ret, kind))
            height += 1
            if height > code[1]:
                code[1] = height
        if code[1] > _MAX_STACK:
            raise InputError(f"in numba, a tree may hold {_MAX_STACK:,} values at once, not more")
        # A constant of a type that the samples did not show needs an interpreter of its own.
        is_usual = leaves <= self._leaves
        numba_type = self._usual_type if is_usual else self._type_with(self._leaves | leaves)
        return NativeTree(numba_type, np.array(code, np.int64))


_encoders: WeakKeyDictionary[Vocabulary, _Encoder] = WeakKeyDictionary()


class NativeTree(NamedTuple):
    """A tree's instructions, with the numba type that interprets them."""

    numba_type: TreeType
    code: NDArray[np.int64]

    @classmethod
    def of(cls, steps: Sequence[Step], primitives: gp.PrimitiveSetTyped) -> "NativeTree":
        if (vocabulary := vocabulary_of(primitives)) not in _encoders:
            _encoders[vocabulary] = _Encoder(primitives, vocabulary)
        return _encoders[vocabulary].encode(steps)
