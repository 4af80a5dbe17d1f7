"""Adapts users' operators to the signatures of the built-in ones, and checks what they return."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from gp_snake.base.errors import InputError
from gp_snake.gp.checking import Language, TreeChecker, describe_value, is_tree
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree, depth_of
from gp_snake.gp.problem import Problem
from gp_snake.gp.scores import Indices, Scores
from gp_snake.parts.part import Part

_ADVICE_ON_BAD_TREE = "Build it from language.grow(rng, node.ret) and subtrees of the same type."


class UserOperator:
    """Wraps a user's operator. Call the method that is named after the part's kind.

    Each of those methods has the same signature as the built-in operators of that kind.
    """

    def __init__(
        self, part: Part, options: Mapping[str, Any], problem: Problem, grower: Grower
    ) -> None:
        self._part, self._call = part, part.with_options(options)
        self._copy_tree, self._language = problem.copy_for_plugin, Language(problem, grower)
        self._checker = TreeChecker(problem.primitive_set)

    def selection(self, rng: Generator, scores: Scores, count: int) -> Indices:
        returned = self._call(rng, scores, count)
        try:
            parents = np.asarray(returned)
        except ValueError:  # the selection returned lists of different lengths
            parents = np.empty(0)
        if parents.shape != (count,):
            found = describe_value(returned)
        elif parents.dtype.kind not in "iu":
            found = f"values of type {parents.dtype}"
        elif parents.min() < 0 or parents.max() >= len(scores):
            found = f"numbers from {parents.min()} to {parents.max()}"
        else:
            return parents
        raise self._part.fault(
            f"it must return {count} whole numbers from 0 to {len(scores) - 1}, but gave {found}."
        )

    def crossover(self, rng: Generator, one: Tree, other: Tree) -> tuple[Tree, Tree]:
        children = self._call(rng, self._copy_tree(one), self._copy_tree(other), self._language)
        first, second = self._checked_trees(children, 2)
        return first, second

    def mutation(self, rng: Generator, tree: Tree, grower: Grower) -> Tree:
        mutant = self._call(rng, self._copy_tree(tree), self._language)
        return self._checked_trees(mutant if isinstance(mutant, tuple) else (mutant,), 1)[0]

    def initialisation(self, rng: Generator, grower: Grower, count: int) -> list[Tree]:
        trees = self._checked_trees(self._call(rng, count, self._language), count)
        if excess := grower.exceeded_limit(max(trees, key=len)) or grower.exceeded_limit(
            max(trees, key=depth_of)
        ):
            raise self._part.fault(
                f"it returned a tree of {excess}. Make smaller trees, or raise the limit."
            )
        return trees

    def _checked_trees(self, returned: Any, count: int) -> list[Tree]:
        """Return checked copies of `returned`, which must be `count` well-typed trees."""
        if not isinstance(returned, list | tuple) or is_tree(returned) or len(returned) != count:
            found = "one tree" if is_tree(returned) else describe_value(returned)
            wanted = "one tree" if count == 1 else f"{count} trees"
            raise self._part.fault(f"it must return {wanted}, but gave {found}.")
        try:
            return [self._checker.checked(tree) for tree in returned]
        except InputError as error:
            advice = (
                _ADVICE_ON_BAD_TREE
                if all(isinstance(t, list) for t in returned)
                else "Return the tree."
            )
            raise self._part.fault(f"it returned {error}. {advice}") from None
