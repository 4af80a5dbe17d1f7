"""Telling whether a user's problem or fitness is still what it was, by what it gives.

A hash of the code cannot see a changed data file, an object's attribute or an unseeded generator.
The scores of a few fixed trees see them all.
"""

import numpy as np

from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import are_alike, finite_or_none
from gp_snake.gp.streams import ScalarStream, stream_key
from gp_snake.parallel.workers import open_workers
from gp_snake.plugins.parts import Part
from gp_snake.plugins.randomness import global_generators_seeded
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.operators import tools_for

Probe = list[float | None]

# Stored studies hold the scores of these trees and games, so none of this may ever change.
_KEY, _TREES = stream_key(0, "probe"), 16
_OF_A_GENERATION = 100  # programs, whose scores a checkpoint holds


def scoring_parts(experiment: Experiment) -> list[Part]:
    """The users' parts that have a say in a program's scores."""
    return [
        p for p in experiment.used_parts if p.kind in ("problem", "fitness", "sensor", "measure")
    ]


def sample_of(scored: Scored, experiment: Experiment) -> Probe:
    """The fitness and the measures of the first programs, as JSON can hold them."""
    own = (part.name for part in experiment.used_parts if part.kind == "measure")
    measures = [scored.scores.measures[name] for name in dict.fromkeys([*scored.logged, *own])]
    columns = np.array([scored.scores.log_fitness, *measures])[:, :_OF_A_GENERATION]
    return list(map(finite_or_none, columns.ravel().tolist()))


def _probe(experiment: Experiment) -> Probe:
    config, problem = experiment.config, experiment.problem
    grower = Grower(problem.primitive_set, problem.weights, config.max_size, config.max_depth)
    rng, depths = ScalarStream(0, "probe"), [n % 4 for n in range(_TREES)]
    other_rules = [*(entry.rules for entry in config.train), *config.tests.values()]
    with global_generators_seeded(_KEY), open_workers(1) as workers:
        trees = [Tree(grower.grow(rng, grower.root_type, depth, depth)) for depth in depths]
        if config.initialisation.is_plugin or config.initialisation.is_built_in("seeded"):
            # The user's code may count on the shape of the trees that a run starts from.
            trees = list(tools_for(experiment).initial(rng, config.population)[:_TREES])
        return [
            value
            for each in [problem, *map(problem.under, other_rules)]
            for value in sample_of(
                each.score(trees, Games(_KEY, config.fitness.games), workers), experiment
            )
        ]


def take_probe(experiment: Experiment) -> Probe | None:
    """None if no user's code scores, or if it does not even agree with itself, as its trial says.

    It leaves traces in the plug-ins' globals, so a run must load them afresh.
    """
    if not scoring_parts(experiment):
        return None
    probe = _probe(experiment)
    return probe if are_alike(probe, _probe(experiment)) else None


def has_changed(experiment: Experiment, probe: Probe) -> bool:
    """Whether a fresh load of the plug-ins gives other scores than the probe has."""
    return not are_alike(probe, _probe(experiment.with_fresh_plugins()))


def change_in_words(experiment: Experiment) -> str:
    """The start of a sentence."""
    parts = scoring_parts(experiment)
    return (
        f"{' or '.join(f'the {part.kind} {part.function}' for part in parts)} gives other scores "
        f"than before, so the code, data or objects behind {parts[0].origin} have changed, or come "
        "from a generator without a seed"
    )
