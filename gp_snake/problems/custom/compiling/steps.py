"""Lists the steps that evaluate a tree: each function after its arguments, from left to right.

Python evaluates DEAP's text in that order, so side effects come in the same order as with
`deap.gp.compile`.
"""

import copy
import functools
from typing import Any

from deap import gp

from gp_snake.base.errors import InputError, quoted
from gp_snake.gp.language import Node

VALUE, INPUT = -1, -2
# A step is (arity, function, node), (VALUE, value, node) or (INPUT, the input's position, node).
Step = tuple[int, Any, Node]
# Evaluating DEAP's text makes a new object for such a terminal in each call, so we copy it too.
_MUTABLE_TYPES = {list, dict, set}


def steps_of(tree: gp.PrimitiveTree, primitives: gp.PrimitiveSetTyped) -> list[Step]:
    """Return the steps that evaluate a tree.

    Raises:
        InputError: The tree is not whole, or has a name that the primitive set lacks.
    """
    context, inputs = primitives.context, primitives.arguments
    steps: list[Step] = []
    # The functions whose arguments are not complete, each with the value of `missing` outside it.
    waiting: list[tuple[Step, int]] = []
    # The number of subtrees still to come for the innermost waiting function, or else for the tree.
    missing = 1
    try:
        for node in tree:
            if isinstance(node, gp.Primitive):
                step = node.arity, context[node.name], node
                if step[0]:
                    waiting.append((step, missing))
                    missing = step[0]
                    continue
            elif node.conv_fct is not repr:  # in DEAP, this means that the `value` is a name
                is_input = node.value in inputs
                step = (
                    (INPUT, inputs.index(node.value), node)
                    if is_input
                    else (VALUE, context[node.value], node)
                )
            elif type(node.value) in _MUTABLE_TYPES:
                step = 0, functools.partial(copy.deepcopy, node.value), node
            else:
                step = VALUE, node.value, node
            steps.append(step)
            while missing == 1 and waiting:
                step, missing = waiting.pop()
                steps.append(step)
            missing -= 1
    except KeyError as error:
        raise InputError(
            f"the tree has {quoted(error.args[0])}, which is no name of the set {primitives.name!r}"
        ) from None
    except (AttributeError, TypeError):
        raise InputError(f"compile takes a tree or its text, not {quoted(repr(tree))}") from None
    if missing or waiting:
        raise InputError("compile takes one whole tree, but this has nodes missing or left over")
    return steps
