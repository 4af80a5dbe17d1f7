"""Binding a spec to code: the problem, operators and algorithm that its names stand for.

A name stands for the user's part if there is one, and otherwise for the built-in one.
"""

import copy
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from numpy.random import Generator

from gp_snake.algorithms.tools import Exchange, Operators
from gp_snake.base.parallel.workers import open_workers
from gp_snake.config.operators import Operator
from gp_snake.config.options import options_of
from gp_snake.config.schema import Config
from gp_snake.config.spec import Spec
from gp_snake.gp import packed_variation
from gp_snake.gp.breeding import Chances, Matings, Offspring, Variation
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree
from gp_snake.gp.packed import MAX_ALPHABET
from gp_snake.gp.problem import Games, Problem
from gp_snake.gp.streams import generator, stream_key
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.parts.algorithms import Algorithm, CheckedExchange
from gp_snake.parts.collection import Parts
from gp_snake.parts.operators import UserOperator
from gp_snake.parts.part import Part
from gp_snake.parts.randomness import global_generators_seeded
from gp_snake.runs.training import Training
from gp_snake.store.wording import wording_of

# The fewest children in a run for which the variation kernel saves more time than it takes to load.
# A new install must already compile the engine before its first result, so there a run must be 20
# times as large before it also waits for this kernel to compile.
_LEAST_FOR_KERNEL, _FACTOR_IF_NOT_COMPILED = 5_000, 20
# The fewest children in one call for which the kernel is quicker than Python.
_LEAST_IN_A_CALL = 8
_EXAMPLES = 16  # several, since a user's code may give up on a tree before it draws any case

Function = Callable[..., Any]
Watch = Callable[[Operator, Function], Function]  # wraps the function that a section names


class Bound:
    """A spec with its live objects. Each is made when it is first needed, and only once.

    Args:
        spec: The run.
        parts: The code of the parts that the spec uses. Any that it does not record are ignored, so
            that a part which was added to a plug-in later cannot change a stored run.
    """

    def __init__(self, spec: Spec, parts: Parts) -> None:
        self.spec = spec
        self.parts = parts.as_recorded(spec.parts)
        self.wording = wording_of(spec)

    @property
    def config(self) -> Config:
        return self.spec.config

    @property
    def used_parts(self) -> list[Part]:
        return list(self.parts.as_recorded(self.spec.used_parts))

    def with_search(self, **settings: Any) -> "Bound":
        """Return this very problem with other settings for the search, which are not checked."""
        other = copy.copy(self)
        other.spec = self.spec.with_settings(**settings)
        other.problem, other.training = self.problem, self.training
        return other

    @functools.cached_property
    def problem(self) -> Problem:
        problem: Problem = self.spec.problem_kind.find("Problem")(self.config, self.parts)
        return problem

    @functools.cached_property
    def training(self) -> Training:
        return Training(self.problem, [entry.rules for entry in self.config.train])

    @functools.cached_property
    def tests(self) -> dict[str, Problem]:
        return {name: self.problem.with_rules(rules) for name, rules in self.config.tests.items()}

    @functools.cached_property
    def grower(self) -> Grower:
        problem, config = self.problem, self.config
        return Grower(problem.primitive_set, problem.weights, config.max_size, config.max_depth)

    def _part(self, section: Operator) -> Part:
        if own := self.parts.find(section.kind, section.name):
            return own
        code = section.built_in[section.name]
        options = options_of(code)
        return Part(section.kind, section.name, code.__name__, "", code, options, is_unmarked=True)

    def _operator(self, section: Operator) -> Function:
        """Return the function that a section names, with its options filled in."""
        part, options = self._part(section), dict(section.options)
        if section.is_plugin:
            checked: Function = getattr(
                UserOperator(part, options, self.problem, self.grower), part.kind
            )
            return checked
        if "programs" in options:
            programs = [self.problem.parse(text) for text in options["programs"]]
            options["programs"] = list(self.problem.encoding.genes(programs))
        return functools.partial(part.code, **options) if options else part.code

    def _can_use_kernel(self) -> bool:
        """Return whether the kernel supports the operators and the nodes, and is worth loading."""
        config, grower = self.config, self.grower
        vocabulary = vocabulary_of(self.problem.primitive_set)
        fits = len(vocabulary.nodes) <= MAX_ALPHABET and vocabulary.has_named_nodes_only
        fits &= grower.max_depth is None and grower.has_leaves_of_every_type and not grower.unusable
        is_usual = config.crossover.is_built_in("subtree") and not config.crossover.options
        is_usual &= all(m.is_built_in(*packed_variation.MUTATIONS) for m in config.mutation.name)
        is_first_use = not packed_variation.is_compiled()
        least = _LEAST_FOR_KERNEL * (_FACTOR_IF_NOT_COMPILED if is_first_use else 1)
        return fits and is_usual and config.population * config.last_generation >= least

    def _with_kernel(self, in_python: Variation) -> Function:
        """Return a variation that gives the same children, but from the kernel where that pays."""
        named = [(each.name, each.options.get("max_depth")) for each in self.config.mutation.name]
        alphabet = vocabulary_of(self.problem.primitive_set).nodes
        packed = packed_variation.PackedVariation(alphabet, self.grower, named)

        def vary(
            rng: Generator, trees: Sequence[Tree], matings: Matings, chances: Chances
        ) -> Offspring:
            is_few = len(matings.parents) < _LEAST_IN_A_CALL
            return (in_python if is_few else packed)(rng, trees, matings, chances)

        return vary

    def operators(self, watch: Watch | None = None) -> Operators:
        """Return the config's operators. With `watch`, every call goes through its wrapper."""
        config = self.config
        sections = [
            config.initialisation,
            config.selection,
            config.crossover,
            *config.mutation.name,
        ]
        initialise, select, cross, *mutate = (
            watch(each, self._operator(each)) if watch else self._operator(each)
            for each in sections
        )
        vary = Variation(self.grower, cross, mutate)
        return Operators(
            lambda rng, count: initialise(rng, self.grower, count),
            select,
            self._with_kernel(vary) if not watch and self._can_use_kernel() else vary,
            Chances(config.crossover.probability, config.mutation.probability),
        )

    def some_programs(self, count: int) -> list[Tree]:
        """Return up to `count` programs like those that a run starts from, whatever its seed."""
        section = self.config.initialisation
        made = self.config.population if section.is_plugin else count  # it may count on that number
        with global_generators_seeded(stream_key(0, "examples")):
            genes = self._operator(section)(generator(0, "examples"), self.grower, made)
        return list(self.problem.encoding.programs(genes[:count]))

    @functools.cached_property
    def has_fixed_cases(self) -> bool:
        """Whether the problem is a user's that has no rows, and whose cases never change."""
        if self.config.has_case_for_each_game or self.config.has_rows:
            return False
        games = Games(stream_key(0, "examples"), 1)
        with open_workers(1) as workers, global_generators_seeded(0):
            return self.problem.score(self.some_programs(_EXAMPLES), games, workers).is_fixed

    @functools.cached_property
    def exchange(self) -> Exchange:
        is_plugin = self.config.algorithm.is_plugin
        return CheckedExchange(self.problem, self.grower) if is_plugin else Exchange()

    def new_algorithm(self) -> Algorithm:
        section = self.config.algorithm
        part = self._part(section)
        # A built-in class takes keys of the config before its options. A user's takes none.
        parameters = inspect.signature(part.code).parameters.values() if part.is_unmarked else ()
        keys = [getattr(self.config, p.name) for p in parameters if p.kind is not p.KEYWORD_ONLY]
        return Algorithm(part, part.with_options(section.options)(*keys), self.exchange)
