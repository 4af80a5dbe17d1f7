"""`gp_snake.compile`, which turns a tree into a function for Python and numba, without `eval`."""

from typing import TYPE_CHECKING, Any

from deap import gp

from gp_snake.base.errors import InputError, quoted
from gp_snake.gp import sexpr
from gp_snake.gp.language import to_text
from gp_snake.problems.custom.compiling.registers import RegisterProgram
from gp_snake.problems.custom.compiling.sharing import shared_results
from gp_snake.problems.custom.compiling.steps import Step, steps_of

if TYPE_CHECKING:
    from gp_snake.problems.custom.compiling.native import NativeTree


class CompiledTree:
    """A tree as a function of its primitive set's inputs. It can be passed to a numba function."""

    __slots__ = ("_native", "_primitives", "_registers", "_reuses", "_steps")

    def __init__(self, steps: list[Step], primitives: gp.PrimitiveSetTyped, reuses: bool) -> None:
        self._steps, self._primitives, self._reuses = steps, primitives, reuses
        self._registers: RegisterProgram | None = None
        self._native: NativeTree | None = None

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        names = self._primitives.arguments
        if named or len(inputs) != len(names):
            if len(inputs) > len(names) or named.keys() != set(names[len(inputs) :]):
                given = f"{len(inputs)} values" + "".join(f" and {name}" for name in named)
                raise TypeError(f"the tree takes ({', '.join(names)}), but was given {given}")
            inputs += tuple(named[name] for name in names[len(inputs) :])
        if self._reuses:
            return shared_results(self._primitives).evaluate(self._steps, inputs)
        if self._registers is None:
            self._registers = RegisterProgram(self._steps, len(names))
        return self._registers.run(inputs)

    @property
    def _numba_type_(self) -> Any:
        """The type that numba asks for when it is given this tree.

        Reading the property also sets `_native`, which numba reads next to get the instructions.
        """
        if self._native is None:
            from gp_snake.problems.custom.compiling.native import NativeTree

            self._native = NativeTree.of(self._steps, self._primitives)
        return self._native.numba_type


def compile(
    tree: gp.PrimitiveTree | str, primitives: gp.PrimitiveSetTyped, *, reuse: bool = False
) -> Any:
    """Turn a tree into a function. Use this in place of `deap.gp.compile`.

    Unlike DEAP's, it uses no `eval`, has no limit on depth, and accepts nodes with any names. When
    the function is called from Python, it works with any primitives and values. It can also be
    passed to a numba function and called there as machine code, provided that the primitives work
    on numbers and booleans.

    Args:
        tree: A DEAP tree, a stored champion, or the text of either.
        primitives: The primitive set that the tree is made of.
        reuse: Whether to cache the results of subtrees, so that other trees need not compute them
            again for equal inputs. This pays off for NumPy arrays with thousands of rows, and is
            slower for small ones. Each primitive's result must then depend on its arguments alone,
            and the primitive must not change its arguments.

    Returns:
        A function of the set's inputs, which it takes by position or by name. If the set has no
            inputs, the tree's value is returned in place of a function, as in DEAP.

    Raises:
        InputError: The tree is not a whole program of this set. The error is also raised later,
            when numba compiles a function that calls the tree, if a primitive cannot be compiled.
            The message then names the primitive.

    Example:
        >>> import operator
        >>> primitives = gp.PrimitiveSet("sums", 1)
        >>> primitives.addPrimitive(operator.add, 2, name="+")
        >>> compile("(+ ARG0 ARG0)", primitives)(4)
        8
    """
    if not isinstance(primitives, gp.PrimitiveSetTyped):
        raise InputError(
            f"compile takes a DEAP primitive set as its second argument, not {quoted(primitives)}."
        )
    if isinstance(tree, list) and tree and isinstance(tree[-1], sexpr.UnknownLeaf):
        tree = to_text(tree)  # a stored program that was read without its problem's code
    if isinstance(tree, str):
        tree = sexpr.read(tree, primitives, keeps_case=True)
    function = CompiledTree(steps_of(tree, primitives), primitives, reuse)
    return function if primitives.arguments else function()
