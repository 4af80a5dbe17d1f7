"""`Language`, which users' code is given, and the check of the trees that such code returns."""

from typing import Any

import numpy as np
from deap import gp
from numpy.random import Generator

from gp_snake.base.errors import InputError, quoted
from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Node, Tree, word_of
from gp_snake.gp.problem import Problem
from gp_snake.gp.scores import is_number
from gp_snake.gp.sexpr import MAX_NODES
from gp_snake.gp.vocabulary import signature_of, vocabulary_of


class TreeChecker:
    """Turns what a user's code has made into a tree that is safe to score and to store."""

    def __init__(self, primitives: gp.PrimitiveSetTyped) -> None:
        self._root = primitives.ret
        self._vocabulary = vocabulary_of(primitives)
        self._by_name = {node.name: node for node in reversed(self._vocabulary.by_key.values())}
        self._types_by_id = {
            id(node): (node.ret, tuple(reversed(node.args)) if node.arity else ())
            for node in self._vocabulary.nodes
            if not is_kind_of_constant(node)
        }

    def _passes_quick_check(self, given: list[Any]) -> bool:
        """Return whether all nodes are the set's own objects, each of exactly the required type.

        Most trees pass this check. A tree that fails it may still be valid.
        """
        wanted = [self._root]
        try:
            for returns, takes in map(self._types_by_id.__getitem__, map(id, given)):
                if wanted.pop() is not returns:
                    return False
                wanted += takes
        except (KeyError, IndexError):
            return False
        return not wanted

    def checked(self, given: Any) -> Tree:
        """Return a copy of a user's tree that is made of the primitive set's own nodes.

        Raises:
            InputError: `given` is not a complete, well-typed tree of this primitive set. The
                message completes the sentence "it returned ...".
        """
        if not isinstance(given, list):
            raise InputError(f"{quoted(repr(given))}, which is no DEAP tree or list of nodes")
        if len(given) > MAX_NODES:
            raise InputError(f"a tree of {len(given):,} nodes, past the limit of {MAX_NODES:,}")
        if self._passes_quick_check(given):
            return Tree(given)
        tree, wanted = Tree([]), [self._root]
        for each in given:
            is_ours = id(each) in self._types_by_id
            node = (
                each if is_ours else self._equivalent_node(each, wanted[-1] if wanted else object)
            )
            if not wanted:
                raise InputError(f"a tree with nodes left over, from {word_of(node)!r} on")
            if node.ret is not (kind := wanted.pop()) and not issubclass(node.ret, kind):
                raise InputError(
                    f"an ill-typed tree: {word_of(node)!r} is of type {node.ret.__name__}, where "
                    f"type {kind.__name__} is needed"
                )
            if node.arity:
                wanted += reversed(node.args)
            tree.append(node)
        if wanted:
            raise InputError(f"an incomplete tree, which lacks {len(wanted)} of its subtrees")
        return tree

    def _equivalent_node(self, given: Any, wanted: type) -> Node:
        """Return this primitive set's node for a constant, or for a node of another set."""
        if not isinstance(given, gp.Primitive | gp.Terminal):
            raise InputError(f"a tree that holds {quoted(repr(given))}, which is no DEAP node")
        if is_kind_of_constant(namesake := self._by_name.get(given.name)):
            return constant(namesake, given.value)
        if not is_constant(given) and signature_of(given) in self._vocabulary.by_signature:
            return self._vocabulary.by_signature[signature_of(given)]
        if namesake is not None and namesake.arity == given.arity:
            return namesake
        for kind in self._vocabulary.kinds_of_constant:
            if is_number(getattr(given, "value", None)) and issubclass(kind.ret, wanted):
                return constant(kind, given.value)
        raise InputError(f"a tree with {quoted(word_of(given))}, which is not among the functions")


class Language:
    """The nodes and limits of a run's programs, as given to users' operators and algorithms.

    Attributes:
        primitive_set: The DEAP primitive set that the run's programs are made of. Do not change it.
        max_size: The most nodes that a program may have.
        max_depth: The greatest depth that a program may have, or None if there is no limit.
    """

    def __init__(self, problem: Problem, grower: Grower) -> None:
        self.primitive_set: gp.PrimitiveSetTyped = problem.primitive_set
        self.max_size, self.max_depth = grower.max_size, grower.max_depth
        self._problem, self._grower = problem, grower
        self._checker = TreeChecker(self.primitive_set)

    def grow(self, rng: Generator, type: type | None = None) -> gp.PrimitiveTree:
        """Grow a random tree, drawing its nodes with the config's `node_weights`.

        Args:
            rng: The generator that the operator was given.
            type: The type that the tree returns, such as a node's `ret`. The default is the type of
                a whole program.

        Returns:
            A DEAP tree within `max_size` and `max_depth`.

        Raises:
            InputError: The language has no such type.
        """
        if type is not None and type not in self._grower.smallest:
            raise InputError(f"the language has no type {quoted(type)}; give a node's `ret`")
        grown = self._grower.grow(rng, type or self.primitive_set.ret)
        return self._problem.copy_for_plugin(Tree(grown))

    def fingerprint(self, tree: gp.PrimitiveTree) -> str:
        """Identify a program by its behaviour.

        Args:
            tree: A whole program.

        Returns:
            A text that two programs share only if they play alike in every game. For a user's
                problem, it is the text of the tree.

        Raises:
            InputError: `tree` is not a whole, well-typed program.
        """
        try:
            return self._problem.fingerprint(self._checker.checked(tree))
        except InputError as error:
            raise InputError(f"fingerprint was given {error}") from None


def describe_value(value: Any) -> str:
    """Return a few words that describe a wrong value in an error message."""
    if isinstance(value, np.ndarray):
        return f"an array shaped {value.shape}"
    if isinstance(value, list | tuple | set):
        return f"a {type(value).__name__} of {len(value)}"
    return quoted(repr(value)).strip("'\"")


def is_tree(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and hasattr(value[0], "arity")
