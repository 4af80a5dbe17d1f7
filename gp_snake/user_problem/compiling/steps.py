"""A tree as the steps that evaluate it: each function after its arguments, from left to right.

That is the order in which Python evaluates DEAP's text, so side effects come in the same order.
"""

import copy
import functools
from typing import Any

from deap import gp

from gp_snake.errors import InputError, quoted
from gp_snake.gp.language import Node

VALUE, INPUT = -1, -2
# A function's number of arguments and the function; or VALUE and the value; or INPUT and the
# input's place. The node comes last.
Step = tuple[int, Any, Node]
_MADE_ANEW = {list, dict, set}  # terminals of which DEAP's text makes a new one for each call


def steps_of(tree: gp.PrimitiveTree, primitives: gp.PrimitiveSetTyped) -> list[Step]:
    """Raises `InputError` unless the tree is whole, and the set has all of its names."""
    context, inputs = primitives.context, primitives.arguments
    steps: list[Step] = []
    waiting: list[tuple[Step, int]] = []  # functions with arguments to come, and `missing` outside
    missing = 1  # subtrees: of the innermost waiting function, or else of the tree
    try:
        for node in tree:
            if isinstance(node, gp.Primitive):
                step = node.arity, context[node.name], node
                if step[0]:
                    waiting.append((step, missing))
                    missing = step[0]
                    continue
            elif node.conv_fct is not repr:  # DEAP's mark of a terminal whose `value` is a name
                is_input = node.value in inputs
                step = (
                    (INPUT, inputs.index(node.value), node)
                    if is_input
                    else (VALUE, context[node.value], node)
                )
            elif type(node.value) in _MADE_ANEW:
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
