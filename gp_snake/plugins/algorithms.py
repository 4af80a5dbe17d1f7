"""A user's algorithm in the form of a built-in one. All that passes between the two is checked."""

import copy
import inspect
from collections.abc import Mapping, Sequence, Sized, ValuesView
from typing import Any

import numpy as np
from deap import gp
from numpy.random import Generator

from gp_snake.algorithms import contract
from gp_snake.algorithms.state import attributes_to_json, set_attributes
from gp_snake.errors import InputError, quoted
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.problem import Problem
from gp_snake.gp.scores import Indices, Scores, is_number
from gp_snake.plugins.columns import LOG_COLUMNS, fault_in_names
from gp_snake.plugins.digest import closed_over, names_in
from gp_snake.plugins.operators import in_brief, is_tree
from gp_snake.plugins.parts import Part
from gp_snake.plugins.trees import Language, TreeChecker

MAX_MEMBERS = 1_000_000
# The config's keys that have an effect only through each of the tools.
_KEYS_OF_TOOLS = {
    "initial": ("initialisation",),
    "select": ("selection",),
    "vary": ("crossover", "mutation"),
}
_LIBRARIES = ("gp_snake", "numpy", "deap", "numba", "scipy")  # none of them calls a tool
_MARKS = ("_individual", "_pedigree")  # what a run notes on a tree: see `runs/lineage.py`


def _with_marks_of(source: Any, target: Any) -> Any:
    for name in _MARKS:
        if (mark := getattr(source, name, None)) not in (None, ()):
            setattr(target, name, mark)
    return target


class _TreeExchange:
    """Trees cross between the run and the user's code as copies, so neither can harm the other."""

    def __init__(self, problem: Problem, grower: Grower) -> None:
        self._problem, self._grower = problem, grower
        self._checker = TreeChecker(problem.primitive_set)

    def to_user(self, trees: Sequence[Tree]) -> list[gp.PrimitiveTree]:
        return [_with_marks_of(tree, self._problem.copy_for_plugin(tree)) for tree in trees]

    def from_user(self, given: Any) -> list[Tree]:
        """Raises `InputError` with words that complete "it returned ..."."""
        is_array = isinstance(given, np.ndarray) and given.ndim == 1
        if not (is_array or isinstance(given, list | tuple)) or is_tree(given):
            found = "one tree" if is_tree(given) else in_brief(given)
            raise InputError(f"{found}, and not a list of trees")
        given, checked = list(given), {}
        for tree in given:
            if id(tree) not in checked:
                checked[id(tree)] = _with_marks_of(tree, self._checker.checked(tree))
                if excess := self._grower.excess(tree):
                    raise InputError(f"a tree of {excess}")
        return [checked[id(tree)] for tree in given]


def _check_call(method: str, rng: Any, count: Any) -> None:
    if not isinstance(rng, Generator):
        raise InputError(f"tools.{method} takes the rng of ask first, not {in_brief(rng)}")
    if not isinstance(count, int | np.integer) or count < 0:
        raise InputError(f"tools.{method} takes a whole count from 0, not {quoted(count)}")


class Tools:
    """What `ask` is given to make trees with: the operators that the config names.

    Attributes:
        language: The run's `Language`, to build or compare trees by hand.
    """

    def __init__(self, tools: contract.Tools, language: Language, exchange: _TreeExchange) -> None:
        self.language = language
        self._tools, self._exchange = tools, exchange

    @property
    def generation(self) -> int:
        """The number of the generation that is being proposed, from 0."""
        return self._tools.generation

    def initial(self, rng: Generator, count: int) -> list[gp.PrimitiveTree]:
        """`count` new trees, by the config's `initialisation`."""
        _check_call("initial", rng, count)
        return self._exchange.to_user(self._tools.initial(rng, int(count))) if count else []

    def select(self, rng: Generator, scores: Scores, count: int) -> Indices:
        """The indices of `count` rows of `scores`, by the config's `selection`.

        Raises:
            InputError: `scores` is no `Scores`, or has no row.
        """
        _check_call("select", rng, count)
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
        """One child for each parent, by the config's `crossover` and `mutation`.

        Neighbours are paired, and the last of an odd number has no mate. The parents stay as they
        are. `crossover` and `mutation` are probabilities that replace the config's for this call.

        Raises:
            InputError: A parent is not a well-typed tree within `max_size`, or a probability is
                not from 0 to 1.
        """
        _check_call("vary", rng, 0)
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
    def __init__(
        self, part: Part, options: Mapping[str, Any], problem: Problem, grower: Grower
    ) -> None:
        self._part, self._instance = part, part.with_options(options)()
        if any(vars(base).get("__slots__") for base in part.code.__mro__):
            raise part.fault("its state must be ordinary attributes. Remove its slots.")
        for method in ("members", "log"):
            if isinstance(inspect.getattr_static(part.code, method, None), property):
                raise part.fault(f"{method} must be a plain method. Remove its @property.")
        self._language, self._exchange = (
            Language(problem, grower),
            _TreeExchange(problem, grower),
        )
        self._of_goal = ["invalid"] if problem.goal else []  # the log's further column
        self._asked: list[Any] = []
        self._measures: Sequence[str] = ()

    def _call(self, method: str, *arguments: Any) -> Any:
        function = getattr(self._instance, method)
        if not callable(function):
            raise self._part.fault(f"the attribute {method!r} hides the method. Rename it.")
        return self._part.guarded(function)(*arguments)

    def _has(self, method: str) -> bool:
        """The class decides, since `members` and `log` are likely names for attributes too."""
        return callable(getattr(self._part.code, method, None))

    def _trees(self, method: str, returned: Any) -> list[Tree]:
        try:
            return self._exchange.from_user(returned)
        except InputError as error:
            raise self._part.fault(f"it returned {error}.", method) from None

    def ask(self, rng: Generator, count: int, tools: contract.Tools) -> Sequence[Tree]:
        returned = self._call("ask", rng, count, Tools(tools, self._language, self._exchange))
        trees = self._trees("ask", returned)
        if not 1 <= len(trees) <= count:
            fault = (
                f"it returned {len(trees):,} trees, and must return from 1 to count ({count:,})."
            )
            raise self._part.fault(fault, "ask")
        self._asked = list(returned)
        return trees

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        """The algorithm gets back the very objects that it proposed, with whatever it has noted on
        them. A tree that it proposed twice is copied, since each is an individual of its own."""
        told: dict[int, gp.PrimitiveTree] = {}
        for proposed, scored in zip(self._asked, trees, strict=True):
            if not isinstance(proposed, gp.PrimitiveTree):
                (proposed,) = self._exchange.to_user([scored])
            elif id(proposed) in told:
                proposed = copy.deepcopy(proposed)
            told[id(proposed)] = _with_marks_of(scored, proposed)
        self._measures = list(scores.measures)
        self._call("tell", list(told.values()), scores.take(np.arange(len(scores))))

    def _members(self) -> Any:
        returned = self._call("members")
        return list(returned) if isinstance(returned, ValuesView) else returned

    def members(self) -> Sequence[Tree] | None:
        if not self._has("members"):
            return None
        if len(members := self._trees("members", self._members())) > MAX_MEMBERS:
            raise self._part.fault(f"it passes the limit of {MAX_MEMBERS:,} members.", "members")
        return members

    def log(self) -> Mapping[str, float | None]:
        given = self._call("log") if self._has("log") else {}
        if not isinstance(given, Mapping):
            raise self._part.fault(f"it must return a dict, but gave {in_brief(given)}.", "log")
        of_measures = (
            f"{which}{name}" for name in self._measures for which in ("", "best_", "mean_")
        )
        if fault := fault_in_names(tuple(given), (*LOG_COLUMNS, *self._of_goal, *of_measures)):
            raise self._part.fault(fault, "log")
        columns: dict[str, float | None] = {}
        if self._has("members") and isinstance(members := self._members(), Sized):
            columns["members"] = len(members)
        for name, value in given.items():
            if value is not None and not is_number(value):
                fault = f"it gave {in_brief(value)} for {name!r}. Return a number or None."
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
    """The attributes and globals in a class or function, and in all the code that it names."""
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
        inner += [value for _, value in closed_over(code)]
    else:
        return set()
    return names.union(*(_mentioned_names(each, seen) for each in inner))


def unused_keys(part: Part) -> list[tuple[str, str]]:
    """The config's keys that an algorithm's code never reaches, each with the tool that would."""
    names = _mentioned_names(part.code, {})
    return [
        (key, tool) for tool, keys in _KEYS_OF_TOOLS.items() if tool not in names for key in keys
    ]
