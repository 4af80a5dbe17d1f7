"""An instance of a user's problem class, which scores trees and checks what comes back."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from gp_snake.errors import InputError, quoted
from gp_snake.gp import sexpr
from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant
from gp_snake.gp.language import Tree, depth_of, word_of
from gp_snake.gp.problem import Games
from gp_snake.gp.scores import Floats, finite_or_none, is_finite_number, is_number
from gp_snake.gp.vocabulary import Key, Vocabulary
from gp_snake.plugins.columns import TAKEN_BY_MEASURES, fault_in_names
from gp_snake.plugins.loading import silence_pickling_warning
from gp_snake.plugins.parts import Part
from gp_snake.plugins.randomness import global_generators_seeded, state_of_global_generators
from gp_snake.user_problem.primitives import checked_vocabulary, is_python_name

Keys = tuple[Key, ...]  # a tree, as `Vocabulary.keys_of` gives it

_DEEP_FOR_PYTHON = 90  # its parser gives up at some depth from here on


class Cases(NamedTuple):
    """One tree's scores."""

    scores: Floats
    measures: dict[str, float]
    draws_from_rng: bool = False
    draws_globally: bool = False  # from `random` or `numpy.random`


def copy_for_user(tree: Tree) -> gp.PrimitiveTree:
    """It prints as DEAP does, which `deap.gp.compile` needs. Its constants are its own."""
    return gp.PrimitiveTree(constant(type(n), n.value) if is_constant(n) else n for n in tree)


def _form(entry: Any) -> str | int | None:
    return "constant" if is_kind_of_constant(entry) else entry and entry.arity


def _consumed(returned: Any) -> Any:
    """A generator runs the user's code only when it is read."""
    if type(returned) in (list, np.ndarray):
        return returned
    if isinstance(returned, Mapping):
        return {name: _consumed(value) for name, value in returned.items()}
    return list(returned) if isinstance(returned, Iterator) else returned


class _RewoundGenerator:
    """Every tree meets the same random numbers. Making a generator for each would cost far more."""

    def __init__(self, key: int) -> None:
        self._key = key
        self._renew()

    def _renew(self) -> None:
        self._seeds = np.random.SeedSequence(self._key)
        self._bits = np.random.PCG64(self._seeds)
        self.rng, self._start = np.random.Generator(self._bits), self._bits.state

    def rewind(self) -> bool:
        """Returns whether it had been used."""
        if self._seeds.n_children_spawned:
            self._renew()
        elif self._bits.state != self._start:
            self._bits.state = self._start
        else:
            return False
        return True


class Instance:
    """The class, made with one set of options.

    Attributes:
        draws_globally: Whether `score` has been seen to use the global generators. They are then
            seeded for each tree, which is too slow to do for every problem.
    """

    def __init__(self, part: Part, rules: Mapping[str, Any]) -> None:
        self.part, self.rules, self.draws_globally = part, rules, False
        silence_pickling_warning()
        with global_generators_seeded(0):
            made = part.with_options(rules)()
            self.primitives = part.guarded(getattr)(made, "primitives", None)
            self.vocabulary = checked_vocabulary(self.primitives, part)
        self.stated_goal = getattr(made, "goal", None)
        self._score = made.score

    def require_nodes(self, wanted: Vocabulary) -> None:
        """Refuse rules under which the run's programs could not be read."""
        for key, entry in wanted.by_key.items():
            own = self.vocabulary.by_key.get(key)
            word = entry.name if is_kind_of_constant(entry) else word_of(entry)
            if _form(own) != _form(entry) or (word != entry.name and word != word_of(own)):
                raise self.part.fault(
                    f"with the rules {dict(self.rules)}, it lacks the primitive {quoted(word)}. "
                    "Every entry of train and tests must have all the primitives of the run."
                )

    @contextlib.contextmanager
    def kept_unchanged(
        self, trees: Sequence[Keys], games: Games, other_rules: Mapping[str, Any]
    ) -> Iterator[None]:
        """Around the making of another instance, which must leave this one's scores as they are."""

        def scores() -> list[list[float | None]]:
            results = self.cases(trees, games)
            return [list(map(finite_or_none, each.scores.tolist())) for each in results]

        before = scores()
        is_steady = before == scores()
        yield
        if is_steady and before != scores():
            raise self.part.fault(
                f"making it with the rules {dict(other_rules)} changed the scores under other "
                "rules. Keep its data in attributes of self, and not in globals."
            )

    def parse(self, text: str, source: str = "The program") -> Tree:
        return sexpr.read(text, self.primitives, source, keeps_case=True)

    def tree(self, keys: Keys) -> Tree:
        return Tree(map(self.vocabulary.by_key.__getitem__, keys))

    def cases(self, trees: Sequence[Keys], games: Games) -> list[Cases]:
        """With a goal, NaN and infinity are counted, so NumPy need not warn of them."""
        quiet: Any = {key: "ignore" for key, how in np.geterr().items() if how == "warn"}
        with np.errstate(**quiet) if self.part.goal else contextlib.nullcontext():
            return self._repeatable_cases(trees, games)

    def _repeatable_cases(self, trees: Sequence[Keys], games: Games) -> list[Cases]:
        generator = _RewoundGenerator(games.key)
        if not self.draws_globally:
            before = state_of_global_generators()
            results = [self._cases_of(keys, generator, games.number) for keys in trees]
            if state_of_global_generators() == before:
                return results
        results = []
        for keys in trees:
            with global_generators_seeded(games.key):
                before = state_of_global_generators()
                cases = self._cases_of(keys, generator, games.number)
                results.append(
                    cases._replace(draws_globally=state_of_global_generators() != before)
                )
        # If no tree drew, then another thread did.
        self.draws_globally |= any(cases.draws_globally for cases in results)
        return results

    def _cases_of(self, keys: Keys, generator: _RewoundGenerator, games: int) -> Cases:
        tree = gp.PrimitiveTree(map(self.vocabulary.by_key.__getitem__, keys))
        try:
            returned = _consumed(self._score(tree, generator.rng, games))
        except (Exception, SystemExit) as error:
            raise self._crash(error, self.tree(keys)) from error
        scores, measures = np.empty(0), {}
        if type(returned) is not np.ndarray and isinstance(returned, Mapping):
            measures, returned = self._measures(keys, returned), returned["cases"]
        try:
            if (array := np.asarray(returned)).dtype.kind not in "SUc":
                scores = np.array(array, np.float64, ndmin=1)  # a copy: theirs may be scratch space
        except (TypeError, ValueError, OverflowError):
            pass
        if returned is None or scores.ndim != 1 or not len(scores):
            raise self.fault(keys, quoted(repr(returned)), "a list with a number for each case")
        return Cases(scores, measures, generator.rewind())

    def _crash(self, error: BaseException, tree: Tree) -> InputError:
        """The failures of `deap.gp.compile` do not name their cause."""
        odd_inputs = [name for name in self.primitives.arguments if not is_python_name(name)]
        advice = "Call gp_snake.compile in its place"
        if isinstance(error, SyntaxError) and error.filename == "<string>" and odd_inputs:
            cause = f"the input {odd_inputs[0]!r}, which is no name in Python. {advice}."
        elif (
            isinstance(error, SyntaxError | MemoryError | RecursionError)
            and (depth := depth_of(tree)) >= _DEEP_FOR_PYTHON
        ):
            cause = f"a tree of depth {depth}. {advice}, or set max_depth."
        else:
            return self.part.crash(error, f"It was scoring {quoted(tree, 200)}. ")
        return self.part.fault(f"deap.gp.compile cannot take {cause}", "score")

    def _measures(self, keys: Keys, returned: Mapping[Any, Any]) -> dict[str, float]:
        if "cases" not in returned:
            wanted = 'the scores under that key, as in {"cases": [...], "distance": 3.5}'
            raise self.fault(keys, "a mapping without 'cases'", wanted)
        given = {name: value for name, value in returned.items() if name != "cases"}
        if fault := fault_in_names(tuple(given), (*TAKEN_BY_MEASURES, "score")):
            raise self.part.fault(f"it gave a measure, and {fault}", "score")
        for name, value in given.items():
            if not (is_number if self.part.goal else is_finite_number)(value):
                found = f"{quoted(repr(value))} as the measure {name}"
                raise self.fault(keys, found, "one finite number for each measure")
        return {name.lower(): float(value) for name, value in given.items()}

    def fault(self, keys: Keys, found: str, wanted: str) -> InputError:
        tree = quoted(self.tree(keys))
        return self.part.fault(f"it gave {found} for {tree}. Return {wanted}.", "score")
