"""Calling an algorithm's methods, and checking what passes to and from a user's algorithm."""

import copy
import inspect
from collections.abc import Mapping, Sequence, Sized, ValuesView
from itertools import zip_longest
from typing import Any

import numpy as np
from deap import gp
from numpy.random import Generator

from gp_snake.algorithms.tools import Exchange, Tools, checked_numbers
from gp_snake.base.errors import InputError
from gp_snake.gp.checking import TreeChecker, describe_value, is_tree
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Problem
from gp_snake.gp.scores import Scores, finite_or_none, is_number
from gp_snake.parts.columns import LOG_COLUMNS, column_name_error
from gp_snake.parts.part import Part

MAX_MEMBERS = 1_000_000
# The attributes that a run sets on a tree to track its ancestry: see `runs/lineage.py`.
_LINEAGE_ATTRIBUTES = ("_individual", "_pedigree")


def _copy_lineage(source: Any, target: Any) -> Any:
    """Copy the lineage attributes of the tree `source` to `target`, and return `target`."""
    for name in _LINEAGE_ATTRIBUTES:
        if (value := getattr(source, name, None)) not in (None, ()):
            setattr(target, name, value)
    return target


class CheckedExchange(Exchange):
    """Copies trees to and from a user's code, so that neither side can change the other's."""

    def __init__(self, problem: Problem, grower: Grower) -> None:
        self._problem = problem
        self._grower = grower
        self._checker = TreeChecker(problem.primitive_set)

    def to_algorithm(self, trees: Sequence[Tree]) -> list[gp.PrimitiveTree]:
        return [_copy_lineage(tree, self._problem.copy_for_plugin(tree)) for tree in trees]

    def from_algorithm(self, given: Any) -> list[Tree]:
        """Return copies of a list of trees, which must be well typed and within the limits."""
        is_array = isinstance(given, np.ndarray) and given.ndim == 1
        if not (is_array or isinstance(given, list | tuple | ValuesView)) or is_tree(given):
            found = "one tree" if is_tree(given) else describe_value(given)
            raise InputError(f"{found}, and not a list of trees")
        given, checked = list(given), {}
        for tree in given:
            if id(tree) not in checked:
                checked[id(tree)] = _copy_lineage(tree, self._checker.checked(tree))
                if excess := self._grower.exceeded_limit(tree):
                    raise InputError(f"a tree of {excess}")
        return [checked[id(tree)] for tree in given]

    def for_tell(self, proposed: Any, trees: Sequence[Tree], scores: Scores) -> tuple[Any, Scores]:
        """Return the very trees that the algorithm proposed, and a copy of their scores.

        The trees therefore keep any attributes that the algorithm set on them. A tree that was
        proposed twice is copied, since each occurrence is a separate individual. A new instance has
        proposed nothing when it is told the kept trees of its predecessor.
        """
        told: dict[int, gp.PrimitiveTree] = {}
        for own, scored in zip_longest(proposed, trees):
            if not isinstance(own, gp.PrimitiveTree):
                (own,) = self.to_algorithm([scored])
            elif id(own) in told:
                own = copy.deepcopy(own)
            told[id(own)] = _copy_lineage(scored, own)
        return list(told.values()), scores.take(np.arange(len(scores)))


class Algorithm:
    """A new instance of an algorithm's class, built-in or a user's, as a run calls it.

    Attributes:
        instance: The instance itself. Its attributes are the algorithm's state.
    """

    def __init__(self, part: Part, instance: Any, exchange: Exchange) -> None:
        if any(vars(base).get("__slots__") for base in part.code.__mro__):
            raise part.fault("its state must be ordinary attributes. Remove its slots.")
        for method in ("members", "kept", "log"):
            if isinstance(inspect.getattr_static(part.code, method, None), property):
                raise part.fault(f"{method} must be a plain method. Remove its @property.")
        self.part = part
        self.instance = instance
        self._exchange = exchange
        self._proposed: Any = ()
        self._tell_takes_tools = part.tell_takes_tools

    def _call(self, method: str, *arguments: Any) -> Any:
        function = getattr(self.instance, method)
        if not callable(function):
            raise self.part.fault(f"the attribute {method!r} hides the method. Rename it.")
        return self.part.with_errors_explained(function)(*arguments)

    def _checked_trees(self, method: str, returned: Any) -> Sequence[Tree]:
        try:
            return self._exchange.from_algorithm(returned)
        except InputError as error:
            raise self.part.fault(f"it returned {error}.", method) from None

    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        """Return 1 to `count` trees to score. `count` is how many the generation still needs."""
        self._proposed = self._call("ask", rng, count, tools)
        trees = self._checked_trees("ask", self._proposed)
        if not 1 <= len(trees) <= count:
            fault = (
                f"it returned {len(trees):,} trees, and must return from 1 to count ({count:,})."
            )
            raise self.part.fault(fault, "ask")
        return trees

    def tell(self, trees: Sequence[Tree], scores: Scores, tools: Tools) -> None:
        arguments = self._exchange.for_tell(self._proposed, trees, scores)
        self._call("tell", *arguments, *[tools] * self._tell_takes_tools)

    def games(self, rng: Generator, tools: Tools, count: int, most: int) -> tuple[int, ...]:
        """Return up to `most` numbers below `count`: the games of this generation's proposals."""
        returned = self._call("games", rng, tools)
        try:
            return checked_numbers(returned, count, most)
        except InputError as error:
            raise self.part.fault(f"it returned {error}.", "games") from None

    def best(self) -> Tree | None:
        """Return the tree that the algorithm would hand back now, or None if it does not say."""
        if not self.part.has_method("best") or (tree := self._call("best")) is None:
            return None
        if not is_tree(tree):
            raise self.part.fault(
                f"it must return one tree, but gave {describe_value(tree)}.", "best"
            )
        return self._checked_trees("best", [tree])[0]

    def held_trees(self, method: str) -> Sequence[Tree] | None:
        """Return the trees from `members` or `kept`, or None if the class lacks that method."""
        if not self.part.has_method(method):
            return None
        if len(trees := self._checked_trees(method, self._call(method))) > MAX_MEMBERS:
            raise self.part.fault(f"it passes the limit of {MAX_MEMBERS:,} members.", method)
        return trees

    def log(self, other_columns: Sequence[str]) -> dict[str, float | None]:
        """Return the algorithm's columns for the log, whose names must differ from the others."""
        given = self._call("log") if self.part.has_method("log") else {}
        if not isinstance(given, Mapping):
            fault = f"it must return a dict, but gave {describe_value(given)}."
            raise self.part.fault(fault, "log")
        if clash := column_name_error(tuple(given), (*LOG_COLUMNS, *other_columns)):
            raise self.part.fault(clash, "log")
        columns: dict[str, float | None] = {}
        if self.part.has_method("members") and isinstance(members := self._call("members"), Sized):
            columns["members"] = len(members)
        for name, value in given.items():
            if value is not None and not is_number(value):
                fault = f"it gave {describe_value(value)} for {name!r}. Return a number or None."
                raise self.part.fault(fault, "log")
            kind = int if isinstance(value, int | np.integer | np.bool_) else float
            columns[name.lower()] = None if value is None else finite_or_none(kind(value))
        return columns
