"""Building the algorithm and the operators that a config names, whether built-in or a user's."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

from gp_snake.algorithms import ALGORITHMS
from gp_snake.algorithms.contract import Algorithm, Tools
from gp_snake.algorithms.generational import Generational
from gp_snake.config.operators import Operator
from gp_snake.gp import packed_variation
from gp_snake.gp.breeding import Chances, Matings, Offspring, Variation
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree
from gp_snake.gp.packed import MAX_ALPHABET
from gp_snake.gp.streams import Stream
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.parts.algorithms import UserAlgorithm
from gp_snake.parts.operators import UserOperator
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.lineage import LineageRecorder, TracingTools

# The fewest children in a run for which the variation kernel saves more time than it takes to load.
# A new install must already compile the engine before its first result, so there a run must be 20
# times as large before it also waits for this kernel to compile.
_LEAST_FOR_KERNEL, _FACTOR_IF_NOT_COMPILED = 5_000, 20
# The fewest children in one call for which the kernel is quicker than Python.
_LEAST_IN_A_CALL = 8

Vary = Callable[[Stream, Sequence[Tree], Matings, Chances], Offspring]


def operator(experiment: Experiment, section: Operator, grower: Grower) -> Callable[..., Any]:
    """Return the function that a section names, with its options filled in."""
    problem, options = experiment.problem, dict(section.options)
    if part := experiment.plugins.find(section.kind, section.name):
        checked = UserOperator(part, options, problem, grower)
        return cast(Callable[..., Any], getattr(checked, section.kind))
    if "programs" in options:
        programs = [problem.parse(text) for text in options["programs"]]
        options["programs"] = list(problem.encoding.genes(programs))
    function = section.built_in[section.name]
    return functools.partial(function, **options) if options else function


def _can_use_kernel(experiment: Experiment, grower: Grower) -> bool:
    """Return whether the kernel supports the operators and the nodes, and is worth loading."""
    config, vocabulary = experiment.config, vocabulary_of(experiment.problem.primitive_set)
    fits = len(vocabulary.nodes) <= MAX_ALPHABET and vocabulary.has_named_nodes_only
    fits &= grower.max_depth is None and grower.has_leaves_of_every_type and not grower.unusable
    is_usual = config.crossover.is_built_in("subtree") and not config.crossover.options
    is_usual &= all(each.is_built_in(*packed_variation.MUTATIONS) for each in config.mutation.name)
    is_first_use = not packed_variation.is_compiled()
    least = _LEAST_FOR_KERNEL * (_FACTOR_IF_NOT_COMPILED if is_first_use else 1)
    return fits and is_usual and config.population * config.last_generation >= least


def _variation(experiment: Experiment, grower: Grower) -> Vary:
    """Return the function that makes children. The kernel and Python give the same children."""
    crossover, mutation = experiment.config.crossover, experiment.config.mutation
    crossing, *mutating = (operator(experiment, s, grower) for s in [crossover, *mutation.name])
    in_python = Variation(grower, crossing, mutating)
    if not _can_use_kernel(experiment, grower):
        return in_python
    named = [(each.name, each.options.get("max_depth")) for each in mutation.name]
    packed = packed_variation.PackedVariation(experiment.problem.alphabet, grower, named)

    def vary(rng: Stream, trees: Sequence[Tree], matings: Matings, chances: Chances) -> Offspring:
        is_few = len(matings.parents) < _LEAST_IN_A_CALL
        return (in_python if is_few else packed)(rng, trees, matings, chances)

    return vary


def tools_for(experiment: Experiment, recorder: LineageRecorder | None = None) -> Tools:
    """Return the experiment's operators as `Tools`. Its plug-ins must have their code loaded."""
    config, problem = experiment.config, experiment.problem
    grower = Grower(problem.primitive_set, problem.weights, config.max_size, config.max_depth)
    initialise = operator(experiment, config.initialisation, grower)
    select, vary = operator(experiment, config.selection, grower), _variation(experiment, grower)
    chances = Chances(config.crossover.probability, config.mutation.probability)
    if recorder is None:
        return Tools(grower, initialise, select, vary, chances)
    tools = TracingTools(grower, initialise, select, vary, chances)
    tools.recorder = recorder
    return tools


def algorithm_for(experiment: Experiment, seed: int, grower: Grower) -> Algorithm:
    """Return a new instance of the experiment's algorithm."""
    config, section = experiment.config, experiment.config.algorithm
    if part := experiment.plugins.find(section.kind, section.name):
        return UserAlgorithm(part, section.options, experiment.problem, grower)
    if section.is_generational:
        islands = config.islands
        return Generational(
            seed, config.distinct, config.elitism, islands.count, islands.migrants, islands.interval
        )
    algorithm = ALGORITHMS[section.name](**section.options)
    if config.goal:
        algorithm.goal = config.goal
    return algorithm
