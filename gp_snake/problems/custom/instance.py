"""An instance of a user's problem class: scores trees with it, and checks the results."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError, quoted
from gp_snake.base.words import counted
from gp_snake.gp import sexpr
from gp_snake.gp.checking import describe_value
from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant
from gp_snake.gp.language import Tree, depth_of, word_of
from gp_snake.gp.scores import Floats, Indices, is_finite_number, is_number, is_whole_number
from gp_snake.gp.vocabulary import Key, Vocabulary
from gp_snake.parts.columns import TAKEN_BY_MEASURES, column_name_error
from gp_snake.parts.loading import silence_pickling_warning
from gp_snake.parts.part import Part
from gp_snake.parts.randomness import global_generators_seeded, state_of_global_generators
from gp_snake.problems.custom.primitives import checked_vocabulary, is_python_name

Keys = tuple[Key, ...]  # a tree, as `Vocabulary.keys_of` gives it

# Python's parser can fail on the text of a tree this deep or deeper.
_RISKY_DEPTH = 90
MAX_ROWS = 10_000_000


class Cases(NamedTuple):
    """The result of scoring one tree: a score for each case, and the user's measures."""

    scores: Floats
    measures: dict[str, float]
    draws_from_rng: bool = False
    draws_globally: bool = False  # whether `score` drew from `random` or `numpy.random`


class Asked(NamedTuple):
    """What one call of the user's method is given, besides the tree."""

    key: int  # of its generator
    games: int
    is_exact: bool = False  # whether the result must have one case for each of `games`
    rows: Indices | None = None  # for `score_rows`


def copy_for_user(tree: Tree) -> gp.PrimitiveTree:
    """Return a copy of the tree that shares no constant with the original.

    The copy is a plain DEAP tree, which prints in the form that `deap.gp.compile` needs.
    """
    return gp.PrimitiveTree(constant(type(n), n.value) if is_constant(n) else n for n in tree)


def _joined(games: Sequence[Cases]) -> Cases:
    """Return one tree's results in several games as one, with the mean of each measure."""
    names = dict.fromkeys(name for game in games for name in game.measures)
    means = {n: float(np.mean([game.measures.get(n, np.nan) for game in games])) for n in names}
    return Cases(np.concatenate([game.scores for game in games]), means, draws_from_rng=True)


def _arity_or_constant(entry: Any) -> str | int | None:
    """Return "constant" for an ephemeral constant, the arity for a node, and None for None."""
    return "constant" if is_kind_of_constant(entry) else entry and entry.arity


def _iterators_to_lists(returned: Any) -> Any:
    """Return what `score` returned, with any iterator read into a list.

    A generator runs the user's code only when it is read, so its errors must be raised here.
    """
    if type(returned) in (list, np.ndarray):
        return returned
    if isinstance(returned, Mapping):
        return {name: _iterators_to_lists(value) for name, value in returned.items()}
    return list(returned) if isinstance(returned, Iterator) else returned


class _RewindableGenerator:
    """A NumPy generator that is reset after each tree, so all trees get the same draws.

    Making a new generator for each tree would cost far more.
    """

    def __init__(self, key: int) -> None:
        self._key = key
        self._renew()

    def _renew(self) -> None:
        self._seeds = np.random.SeedSequence(self._key)
        self._bits = np.random.PCG64(self._seeds)
        self.rng, self._start = np.random.Generator(self._bits), self._bits.state

    def rewind(self) -> bool:
        """Reset the generator to its first state, and return whether it had been used."""
        if self._seeds.n_children_spawned:
            self._renew()
        elif self._bits.state != self._start:
            self._bits.state = self._start
        else:
            return False
        return True


class Instance:
    """An instance of the user's problem class, made with one set of `rules` as its options.

    Attributes:
        draws_globally: Whether `score` has been seen to use the global random generators. If so,
            they are seeded before each tree, which would be too slow to do for every problem.
    """

    def __init__(self, part: Part, rules: Mapping[str, Any]) -> None:
        self.part, self.rules, self.draws_globally = part, rules, False
        silence_pickling_warning()
        with global_generators_seeded(0):
            made = part.with_options(rules)()
            self.primitives = part.with_errors_explained(getattr)(made, "primitives", None)
            self.vocabulary = checked_vocabulary(self.primitives, part)
        self.stated_goal = getattr(made, "goal", None)
        self.method = "score_rows" if part.has_rows else "score"
        self._score = getattr(made, self.method)
        self.rows = self._checked_rows(getattr(made, "rows", None)) if part.has_rows else None

    def _checked_rows(self, given: Any) -> int:
        if not is_whole_number(given) or not 1 <= given <= MAX_ROWS:
            raise self.part.fault(
                f"its `rows` is {describe_value(given)}. Set self.rows to the number of rows, a "
                f"whole number from 1 to {MAX_ROWS:,}."
            )
        return int(given)

    def require_nodes(self, wanted: Vocabulary) -> None:
        """Raise `InputError` if this instance's primitive set lacks a node of `wanted`.

        Without that node, the run's programs could not be scored under this instance's rules.
        """
        for key, entry in wanted.by_key.items():
            own = self.vocabulary.by_key.get(key)
            word = entry.name if is_kind_of_constant(entry) else word_of(entry)
            if _arity_or_constant(own) != _arity_or_constant(entry) or (
                word != entry.name and word != word_of(own)
            ):
                raise self.part.fault(
                    f"with the rules {dict(self.rules)}, it lacks the primitive {quoted(word)}. "
                    "Every entry of train and tests must have all the primitives of the run."
                )

    def parse(self, text: str, source: str = "The program") -> Tree:
        return sexpr.read(text, self.primitives, source, keeps_case=True)

    def tree(self, keys: Keys) -> Tree:
        return Tree(map(self.vocabulary.by_key.__getitem__, keys))

    def cases(self, trees: Sequence[Keys], calls: Sequence[Asked]) -> list[Cases]:
        """Score the trees, and return the result for each. Several `calls` are one game each.

        A problem with a goal may give NaN or infinity, which the run counts as invalid, so NumPy's
        floating-point warnings are turned off for it.
        """
        quiet: Any = {key: "ignore" for key, how in np.geterr().items() if how == "warn"}
        with np.errstate(**quiet) if self.part.goal else contextlib.nullcontext():
            results = [self._repeatable_cases(trees, asked) for asked in calls]
            return (
                results[0] if len(results) == 1 else list(map(_joined, zip(*results, strict=True)))
            )

    def _repeatable_cases(self, trees: Sequence[Keys], asked: Asked) -> list[Cases]:
        """Score the trees. If the global generators get used, score again with them seeded."""
        generator = _RewindableGenerator(asked.key)
        if not self.draws_globally:
            before = state_of_global_generators()
            results = [self._score_tree(keys, generator, asked) for keys in trees]
            if state_of_global_generators() == before:
                return results
        results = []
        for keys in trees:
            with global_generators_seeded(asked.key):
                before = state_of_global_generators()
                cases = self._score_tree(keys, generator, asked)
                results.append(
                    cases._replace(draws_globally=state_of_global_generators() != before)
                )
        # If no tree drew from the global generators, then another thread changed their state.
        self.draws_globally |= any(cases.draws_globally for cases in results)
        return results

    def _score_tree(self, keys: Keys, generator: _RewindableGenerator, asked: Asked) -> Cases:
        tree = gp.PrimitiveTree(map(self.vocabulary.by_key.__getitem__, keys))
        arguments = (generator.rng, asked.games) if asked.rows is None else (asked.rows.copy(),)
        try:
            returned = _iterators_to_lists(self._score(tree, *arguments))
        except (Exception, SystemExit) as error:
            raise self._scoring_error(error, self.tree(keys)) from error
        scores, measures = np.empty(0), {}
        if type(returned) is not np.ndarray and isinstance(returned, Mapping):
            measures, returned = self._checked_measures(keys, returned), returned["cases"]
        try:
            if (array := np.asarray(returned)).dtype.kind not in "SUc":
                # Make a copy, because the user's code may reuse its array for the next tree.
                scores = np.array(array, np.float64, ndmin=1)
        except (TypeError, ValueError, OverflowError):
            pass
        if returned is None or scores.ndim != 1 or not len(scores):
            raise self.fault(keys, quoted(repr(returned)), "a list with a number for each case")
        if asked.is_exact and len(scores) != asked.games:
            asked_for = counted(asked.games, "game" if asked.rows is None else "row")
            found = f"{counted(len(scores), 'number')} for {asked_for}"
            raise self.fault(keys, found, "exactly one number for each")
        return Cases(scores, measures, asked.rows is None and generator.rewind())

    def _scoring_error(self, error: BaseException, tree: Tree) -> InputError:
        """Return the `InputError` for an exception that the user's `score` raised.

        Two failures of `deap.gp.compile` do not name their cause, so they get their own messages.
        """
        unusable_inputs = [name for name in self.primitives.arguments if not is_python_name(name)]
        advice = "Call gp_snake.compile in its place"
        if isinstance(error, SyntaxError) and error.filename == "<string>" and unusable_inputs:
            cause = f"the input {unusable_inputs[0]!r}, which is no name in Python. {advice}."
        elif (
            isinstance(error, SyntaxError | MemoryError | RecursionError)
            and (depth := depth_of(tree)) >= _RISKY_DEPTH
        ):
            cause = f"a tree of depth {depth}. {advice}, or set max_depth."
        else:
            return self.part.crash(error, f"It was scoring {quoted(tree, 200)}. ")
        return self.part.fault(f"deap.gp.compile cannot take {cause}", self.method)

    def _checked_measures(self, keys: Keys, returned: Mapping[Any, Any]) -> dict[str, float]:
        if "cases" not in returned:
            wanted = 'the scores under that key, as in {"cases": [...], "distance": 3.5}'
            raise self.fault(keys, "a mapping without 'cases'", wanted)
        given = {name: value for name, value in returned.items() if name != "cases"}
        if fault := column_name_error(tuple(given), (*TAKEN_BY_MEASURES, "score")):
            raise self.part.fault(f"it gave a measure, and {fault}", self.method)
        for name, value in given.items():
            if not (is_number if self.part.goal else is_finite_number)(value):
                found = f"{quoted(repr(value))} as the measure {name}"
                raise self.fault(keys, found, "one finite number for each measure")
        return {name.lower(): float(value) for name, value in given.items()}

    def fault(self, keys: Keys, found: str, wanted: str) -> InputError:
        """Return an error that says `score` gave `found` for this tree, in place of `wanted`."""
        tree = quoted(self.tree(keys))
        return self.part.fault(f"it gave {found} for {tree}. Return {wanted}.", self.method)
