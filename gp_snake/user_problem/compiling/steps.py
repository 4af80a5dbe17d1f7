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


def _leaf_step(node: Node, primitives: gp.PrimitiveSetTyped) -> Step:
    if isinstance(node, gp.Primitive):
        return 0, primitives.context[node.name], node
    value = node.value
    if node.conv_fct is not repr:  # DEAP's mark of a terminal whose `value` is a name
        if value in primitives.arguments:
            return INPUT, primitives.arguments.index(value), node
        return VALUE, primitives.context[value], node
    if isinstance(value, list | dict | set):  # DEAP's text makes a new one for each call
        return 0, functools.partial(copy.deepcopy, value), node
    return VALUE, value, node


def steps_of(tree: gp.PrimitiveTree, primitives: gp.PrimitiveSetTyped) -> list[Step]:
    """Raises `InputError` unless the tree is whole, and the set has all of its names."""
    steps: list[Step] = []
    waiting: list[Step] = []  # the functions whose arguments are still being read
    missing = [1]  # how many subtrees are still to come: of the tree, and of each waiting function
    try:
        for node in tree:
            if arity := node.arity:
                waiting.append((arity, primitives.context[node.name], node))
                missing.append(arity)
                continue
            steps.append(_leaf_step(node, primitives))
            while missing[-1] == 1 and waiting:
                missing.pop()
                steps.append(waiting.pop())
            missing[-1] -= 1
    except KeyError as error:
        raise InputError(
            f"the tree has {quoted(error.args[0])}, which is no name of the set {primitives.name!r}"
        ) from None
    except (AttributeError, TypeError):
        raise InputError(f"compile takes a tree or its text, not {quoted(repr(tree))}") from None
    if missing != [0]:
        raise InputError("compile takes one whole tree, but this has nodes missing or left over")
    return steps
