"""From the names in a config to the operators of evolution, built in or a user's."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, cast

from gp_snake.config.operators import Operator
from gp_snake.gp import packed_variation
from gp_snake.gp.breeding import Breeder, Offspring, Variation
from gp_snake.gp.constants import is_kind_of_constant
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree
from gp_snake.gp.packed import MAX_ALPHABET
from gp_snake.gp.problem import Scored
from gp_snake.gp.streams import ScalarStream, stream_key
from gp_snake.jit import has_cached_code
from gp_snake.plugins.operators import UserOperator
from gp_snake.plugins.randomness import global_generators_seeded
from gp_snake.runs.experiment import Experiment

# Children in a run. Fewer gain less from the kernel than it takes to load. A new install has to
# compile the engine before its first result, and only a large run makes it wait for this too.
_LEAST_FOR_KERNEL, _TIMES_AS_MANY_AT_FIRST = 5_000, 20


class Search:
    """Makes each generation of an experiment. Its plug-ins must have their code."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, config, problem = experiment, experiment.config, experiment.problem
        self.grower = Grower(problem.primitive_set, problem.weights, config.max_size)
        self._encoding = problem.encoding
        self._breeder = Breeder(
            self.operator(config.selection),
            self._variation(),
            distinct=config.distinct,
            elites=config.elitism,
            islands=config.islands.count,
            migrants=config.islands.migrants,
            migration_interval=config.islands.interval,
        )
        self._breeds_with_plugins = any(
            part.kind not in ("fitness", "sensor") and not part.is_unmarked
            for part in experiment.used_parts
        )

    def _variation(self) -> Variation | packed_variation.PackedVariation:
        """The kernel, if it has all the operators and the nodes fit in a byte."""
        config, grower = self._experiment.config, self.grower
        crossover, mutations = config.crossover, config.mutation.name
        alphabet = self._experiment.problem.alphabet
        fits = len(alphabet) <= MAX_ALPHABET and not any(map(is_kind_of_constant, alphabet))
        is_usual = crossover.is_built_in("subtree") and not crossover.options
        is_usual &= all(each.is_built_in(*packed_variation.MUTATIONS) for each in mutations)
        chance = config.mutation.probability
        is_first_use = not has_cached_code(packed_variation.__name__)
        least = _LEAST_FOR_KERNEL * (_TIMES_AS_MANY_AT_FIRST if is_first_use else 1)
        if fits and is_usual and config.population * config.last_generation >= least:
            named = [(each.name, each.options.get("max_depth")) for each in mutations]
            return packed_variation.PackedVariation(
                alphabet, grower, crossover.probability, named, chance
            )
        functions = [self.operator(each) for each in mutations]
        return Variation(grower, self.operator(crossover), crossover.probability, functions, chance)

    def operator(self, section: Operator) -> Callable[..., Any]:
        """The function that a section names, with its options filled in."""
        problem, options = self._experiment.problem, dict(section.options)
        if part := self._experiment.plugins.find(section.kind, section.name):
            own = UserOperator(part, options, problem, self.grower)
            return cast(Callable[..., Any], getattr(own, section.kind))
        if "programs" in options:
            programs = [problem.parse(text) for text in options["programs"]]
            options["programs"] = list(self._encoding.genes(programs))
        function = section.built_in[section.name]
        return functools.partial(function, **options) if options else function

    def first_genes(self, seed: int) -> list[Tree]:
        config = self._experiment.config
        initialise, rng = self.operator(config.initialisation), ScalarStream(seed, "initialisation")
        with self._repeatable(seed, 0):
            return list(initialise(rng, self.grower, config.population))

    def first_generation(self, seed: int) -> Sequence[Tree]:
        return self._encoding.programs(self.first_genes(seed))

    def offspring(self, seed: int, number: int, parents: Scored) -> Offspring:
        """Generation `number`."""
        genes = self._encoding.genes(parents.trees)
        with self._repeatable(seed, number):
            bred = self._breeder.breed(seed, number, genes, parents.scores)
        return bred._replace(trees=self._encoding.programs(bred.trees))

    def _repeatable(self, seed: int, number: int) -> AbstractContextManager[None]:
        if not self._breeds_with_plugins:
            return contextlib.nullcontext()
        return global_generators_seeded(stream_key(seed, "global generators", number))
