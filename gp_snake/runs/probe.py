"""Detecting a change in a user's problem or fitness, by the scores that it gives.

A hash of the code cannot detect a changed data file, an object's attribute or an unseeded
generator. A *probe*, the scores of a few fixed trees, detects them all.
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
_SAMPLE_SIZE = 100  # the number of programs whose scores a sample holds


def scoring_parts(experiment: Experiment) -> list[Part]:
    """Return the users' parts that affect a program's scores."""
    return [
        p for p in experiment.used_parts if p.kind in ("problem", "fitness", "sensor", "measure")
    ]


def sample_of(scored: Scored, experiment: Experiment) -> Probe:
    """Return the log fitness and the measures of the first programs, as a flat list for JSON."""
    own = (part.name for part in experiment.used_parts if part.kind == "measure")
    measures = [scored.scores.measures[name] for name in dict.fromkeys([*scored.logged, *own])]
    columns = np.array([scored.scores.log_fitness, *measures])[:, :_SAMPLE_SIZE]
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
            for each in [problem, *map(problem.with_rules, other_rules)]
            for value in sample_of(
                each.score(trees, Games(_KEY, config.fitness.games), workers), experiment
            )
        ]


def take_probe(experiment: Experiment) -> Probe | None:
    """Return the scores of the fixed trees, or None if there is nothing to compare later.

    The result is None if no user's code affects the scores, or if two probes in a row disagree,
    which `try_out` warns of. Probing may change the plug-ins' globals, so a run must reload them.
    """
    if not scoring_parts(experiment):
        return None
    probe = _probe(experiment)
    return probe if are_alike(probe, _probe(experiment)) else None


def has_changed(experiment: Experiment, probe: Probe) -> bool:
    """Return whether freshly loaded plug-ins give different scores from those in `probe`."""
    return not are_alike(probe, _probe(experiment.with_fresh_plugins()))


def change_in_words(experiment: Experiment) -> str:
    """Return the clause of a message that says which parts now give different scores."""
    parts = scoring_parts(experiment)
    return (
        f"{' or '.join(f'the {part.kind} {part.function}' for part in parts)} gives other scores "
        f"than before, so the code, data or objects behind {parts[0].origin} have changed, or come "
        "from a generator without a seed"
    )
