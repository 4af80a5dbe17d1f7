"""Adapts a user's algorithm to the built-in contract, and checks everything passed between them."""

import copy
import inspect
from collections.abc import Mapping, Sequence, Sized, ValuesView
from itertools import zip_longest
from typing import Any

import numpy as np
from deap import gp
from numpy.random import Generator

from gp_snake.algorithms import contract
from gp_snake.base.errors import InputError, quoted
from gp_snake.gp.checking import Language, TreeChecker
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.problem import Problem
from gp_snake.gp.scores import Indices, Scores, is_number
from gp_snake.parts.columns import LOG_COLUMNS, column_name_error
from gp_snake.parts.digest import closure_variables, names_in
from gp_snake.parts.marks import OPTIONAL_METHODS
from gp_snake.parts.operators import describe_value, is_tree
from gp_snake.parts.part import Part
from gp_snake.store.state import attributes_to_json, set_attributes

MAX_MEMBERS = 1_000_000
# For each method of `Tools`, the config's keys that have an effect only if it is called.
_KEYS_OF_TOOLS = {
    "initial": ("initialisation",),
    "select": ("selection",),
    "vary": ("crossover", "mutation"),
}
# Code in these packages never calls `Tools`, so `unused_keys` does not search it.
_LIBRARIES = ("gp_snake", "numpy", "deap", "numba", "scipy")
# The attributes that a run sets on a tree to track its ancestry: see `runs/lineage.py`.
_LINEAGE_ATTRIBUTES = ("_individual", "_pedigree")


def _copy_lineage(source: Any, target: Any) -> Any:
    """Copy the lineage attributes of the tree `source` to `target`, and return `target`."""
    for name in _LINEAGE_ATTRIBUTES:
        if (value := getattr(source, name, None)) not in (None, ()):
            setattr(target, name, value)
    return target


class _TreeExchange:
    """Copies trees to and from the user's code, so that neither side can change the other's."""

    def __init__(self, problem: Problem, grower: Grower) -> None:
        self._problem, self._grower = problem, grower
        self._checker = TreeChecker(problem.primitive_set)

    def to_user(self, trees: Sequence[Tree]) -> list[gp.PrimitiveTree]:
        return [_copy_lineage(tree, self._problem.copy_for_plugin(tree)) for tree in trees]

    def from_user(self, given: Any) -> list[Tree]:
        """Return checked copies of a list of trees from the user's code.

        Raises:
            InputError: `given` is not a list of well-typed trees within the size and depth limits.
                The message completes the sentence "it returned ...".
        """
        is_array = isinstance(given, np.ndarray) and given.ndim == 1
        if not (is_array or isinstance(given, list | tuple)) or is_tree(given):
            found = "one tree" if is_tree(given) else describe_value(given)
            raise InputError(f"{found}, and not a list of trees")
        given, checked = list(given), {}
        for tree in given:
            if id(tree) not in checked:
                checked[id(tree)] = _copy_lineage(tree, self._checker.checked(tree))
                if excess := self._grower.exceeded_limit(tree):
                    raise InputError(f"a tree of {excess}")
        return [checked[id(tree)] for tree in given]


def _check_rng_and_count(method: str, rng: Any, count: Any) -> None:
    if not isinstance(rng, Generator):
        raise InputError(f"tools.{method} takes the rng of ask first, not {describe_value(rng)}")
    if not isinstance(count, int | np.integer) or count < 0:
        raise InputError(f"tools.{method} takes a whole count from 0, not {quoted(count)}")


class Tools:
    """The config's operators, which an algorithm's `ask` is given to make trees with.

    Attributes:
        language: The run's `Language`, for building or comparing trees without the operators.
    """

    def __init__(self, tools: contract.Tools, language: Language, exchange: _TreeExchange) -> None:
        self.language = language
        self._tools, self._exchange = tools, exchange

    @property
    def generation(self) -> int:
        """The number of the generation that is being proposed, counted from 0."""
        return self._tools.generation

    def initial(self, rng: Generator, count: int) -> list[gp.PrimitiveTree]:
        """Make new trees with the config's `initialisation`.

        If the algorithm has been made anew, because its scores no longer compared with new ones,
        the trees of its predecessor come before any new tree.

        Args:
            rng: The generator that `ask` was given.
            count: The number of trees to make, which may be 0.

        Returns:
            A list of `count` trees.

        Raises:
            InputError: `rng` is not a NumPy generator, or `count` is not a whole number from 0.
        """
        _check_rng_and_count("initial", rng, count)
        return self._exchange.to_user(self._tools.initial(rng, int(count))) if count else []

    def select(self, rng: Generator, scores: Scores, count: int) -> Indices:
        """Choose parents with the config's `selection`.

        Args:
            rng: The generator that `ask` was given.
            scores: The `Scores` of the candidates, such as those that `tell` was given.
            count: The number of parents to choose, which may be 0.

        Returns:
            Indices of rows of `scores`, as an array shaped (count,).

        Raises:
            InputError: `scores` is not a `Scores` with at least one row, `rng` is not a NumPy
                generator, or `count` is not a whole number from 0.
        """
        _check_rng_and_count("select", rng, count)
        if not isinstance(scores, Scores) or not len(scores):
            raise InputError("tools.select takes Scores of at least one row, as tell was given")
        return self._tools.select(rng, scores, int(count)) if count else np.empty(0, np.intp)

    def vary(
        self,
        rng: Generator,
        parents: Sequence[gp.PrimitiveTree],
        *,
        crossover: float | None = None,
        mutation: float | None = None,
    ) -> list[gp.PrimitiveTree]:
        """Breed offspring with the config's `crossover` and `mutation`.

        Args:
            rng: The generator that `ask` was given.
            parents: A list of trees, which are not changed. Neighbours are paired for crossover, so
                the last of an odd number has no mate.
            crossover: A probability of crossover that replaces the config's for this call.
            mutation: A probability of mutation that replaces the config's for this call.

        Returns:
            A list with one child for each parent.

        Raises:
            InputError: A parent is not a well-typed tree within `max_size` and `max_depth`, a
                probability is not from 0 to 1, or `rng` is not a NumPy generator.
        """
        _check_rng_and_count("vary", rng, 0)
        chances = self._tools.chances
        for name, chance in {"crossover": crossover, "mutation": mutation}.items():
            if chance is not None:
                if not is_number(chance) or not 0 <= chance <= 1:
                    raise InputError(f"tools.vary takes a {name} from 0 to 1, not {quoted(chance)}")
                chances = chances._replace(**{name: chance})
        try:
            checked = self._exchange.from_user(parents)
        except InputError as error:
            raise InputError(f"tools.vary was given {error}") from None
        return self._exchange.to_user(self._tools.vary(rng, checked, chances)) if checked else []


class UserAlgorithm(contract.Algorithm):
    """Wraps an instance of a user's algorithm class as a `contract.Algorithm`."""

    def __init__(
        self, part: Part, options: Mapping[str, Any], problem: Problem, grower: Grower
    ) -> None:
        self._part, self._instance = part, part.with_options(options)()
        if any(vars(base).get("__slots__") for base in part.code.__mro__):
            raise part.fault("its state must be ordinary attributes. Remove its slots.")
        for method in OPTIONAL_METHODS["algorithm"]:
            if isinstance(inspect.getattr_static(part.code, method, None), property):
                raise part.fault(f"{method} must be a plain method. Remove its @property.")
        self._language, self._exchange = (
            Language(problem, grower),
            _TreeExchange(problem, grower),
        )
        self._goal_columns = ["invalid"] if problem.goal else []  # a goal adds this log column
        self._proposed: list[Any] = []
        self._measure_names: Sequence[str] = ()

    def _call(self, method: str, *arguments: Any) -> Any:
        function = getattr(self._instance, method)
        if not callable(function):
            raise self._part.fault(f"the attribute {method!r} hides the method. Rename it.")
        return self._part.with_errors_explained(function)(*arguments)

    def _has_method(self, method: str) -> bool:
        """Return whether the user's class defines this method.

        The instance is not asked, since `members` and `log` are likely names for attributes too.
        """
        return callable(getattr(self._part.code, method, None))

    def _checked_trees(self, method: str, returned: Any) -> list[Tree]:
        try:
            return self._exchange.from_user(returned)
        except InputError as error:
            raise self._part.fault(f"it returned {error}.", method) from None

    def ask(self, rng: Generator, count: int, tools: contract.Tools) -> Sequence[Tree]:
        returned = self._call("ask", rng, count, Tools(tools, self._language, self._exchange))
        trees = self._checked_trees("ask", returned)
        if not 1 <= len(trees) <= count:
            fault = (
                f"it returned {len(trees):,} trees, and must return from 1 to count ({count:,})."
            )
            raise self._part.fault(fault, "ask")
        self._proposed = list(returned)
        return trees

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        """Give the user's algorithm the scores, with the same tree objects that it proposed.

        The trees therefore keep any attributes that the algorithm set on them. A tree that was
        proposed twice is copied, since each occurrence is a separate individual. A new instance has
        proposed nothing when it is told the kept trees of its predecessor.
        """
        told: dict[int, gp.PrimitiveTree] = {}
        for proposed, scored in zip_longest(self._proposed, trees):
            if not isinstance(proposed, gp.PrimitiveTree):
                (proposed,) = self._exchange.to_user([scored])
            elif id(proposed) in told:
                proposed = copy.deepcopy(proposed)
            told[id(proposed)] = _copy_lineage(scored, proposed)
        self._measure_names = list(scores.measures)
        self._call("tell", list(told.values()), scores.take(np.arange(len(scores))))

    def _call_for_trees(self, method: str) -> Any:
        returned = self._call(method)
        return list(returned) if isinstance(returned, ValuesView) else returned

    def _held_trees(self, method: str) -> Sequence[Tree] | None:
        """Return the trees from `members` or `kept`, or None if the class lacks that method."""
        if not self._has_method(method):
            return None
        if len(trees := self._checked_trees(method, self._call_for_trees(method))) > MAX_MEMBERS:
            raise self._part.fault(f"it passes the limit of {MAX_MEMBERS:,} members.", method)
        return trees

    def members(self) -> Sequence[Tree] | None:
        return self._held_trees("members")

    def kept(self) -> Sequence[Tree] | None:
        return self._held_trees("kept")

    def log(self) -> Mapping[str, float | None]:
        given = self._call("log") if self._has_method("log") else {}
        if not isinstance(given, Mapping):
            raise self._part.fault(
                f"it must return a dict, but gave {describe_value(given)}.", "log"
            )
        measure_columns = (
            f"{which}{name}" for name in self._measure_names for which in ("", "best_", "mean_")
        )
        if fault := column_name_error(
            tuple(given), (*LOG_COLUMNS, *self._goal_columns, *measure_columns)
        ):
            raise self._part.fault(fault, "log")
        columns: dict[str, float | None] = {}
        if self._has_method("members") and isinstance(
            members := self._call_for_trees("members"), Sized
        ):
            columns["members"] = len(members)
        for name, value in given.items():
            if value is not None and not is_number(value):
                fault = f"it gave {describe_value(value)} for {name!r}. Return a number or None."
                raise self._part.fault(fault, "log")
            is_whole = isinstance(value, int | np.integer | np.bool_)
            columns[name.lower()] = None if value is None else (int if is_whole else float)(value)
        return columns

    def state(self, alphabet: Sequence[Node]) -> str:
        try:
            return attributes_to_json(self._instance, alphabet)
        except InputError as error:
            raise self._part.fault(f"its state cannot be stored: {error}") from None

    def restore(self, state: str, alphabet: Sequence[Node]) -> None:
        set_attributes(self._instance, state, alphabet)


def _mentioned_names(code: Any, seen: dict[int, Any]) -> set[str]:
    """Return the attribute and global names used by a class or function, or by code it names."""
    code = code.__func__ if isinstance(code, staticmethod | classmethod) else code
    if id(code) in seen or str(getattr(code, "__module__", "")).partition(".")[0] in _LIBRARIES:
        return set()
    seen[id(code)] = code
    if inspect.isclass(code):
        names, inner = set(), [member for base in code.__mro__ for member in vars(base).values()]
    elif inspect.isfunction(code):
        names = set(names_in(code.__code__))
        named = [code.__globals__.get(name) for name in names]
        modules = [vars(each) for each in named if inspect.ismodule(each)]
        inner = [*named, *(module.get(name) for module in modules for name in names)]
        inner += [value for _, value in closure_variables(code)]
    else:
        return set()
    return names.union(*(_mentioned_names(each, seen) for each in inner))


def unused_keys(part: Part) -> list[tuple[str, str]]:
    """Return the config's keys that cannot affect a user's algorithm, as pairs (key, tool).

    `tool` is the method of `Tools` that would use the key, and that the algorithm never mentions.
    """
    names = _mentioned_names(part.code, {})
    return [
        (key, tool) for tool, keys in _KEYS_OF_TOOLS.items() if tool not in names for key in keys
    ]
