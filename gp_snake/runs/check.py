"""Detecting a change in a user's problem or fitness, by the scores that it gives.

A hash of the code cannot detect a change in an unlisted data file, an object's attribute or an
unseeded generator. The scores of a few stored trees detect them all, as long as scores repeat.
"""

from typing import NamedTuple

import numpy as np

from gp_snake.base.parallel.workers import open_workers
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import are_alike, finite_or_none
from gp_snake.gp.streams import ScalarStream, stream_key
from gp_snake.parts.part import Part
from gp_snake.parts.randomness import global_generators_seeded
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.operators import tools_for

Sample = list[float | None]  # some programs' scores, as a flat list for JSON

_KEY = stream_key(0, "probe")  # stored studies hold scores on these games
_TREES = 16
_SAMPLE_SIZE = 100  # the number of programs whose scores a sample holds


class Probe(NamedTuple):
    """A few trees, with their scores under all of an experiment's rules."""

    trees: list[str]  # empty if the study stored none: they are then those of `probe_trees`
    scores: Sample | None  # None if the scores do not repeat


def scoring_parts(experiment: Experiment) -> list[Part]:
    """Return the users' parts that affect a program's scores."""
    return [
        p for p in experiment.used_parts if p.kind in ("problem", "fitness", "sensor", "measure")
    ]


def sample_of(scored: Scored, experiment: Experiment) -> Sample:
    """Return the log fitness and the measures of the first programs."""
    own = (part.name for part in experiment.used_parts if part.kind == "measure")
    measures = [scored.scores.measures[name] for name in dict.fromkeys([*scored.logged, *own])]
    columns = np.array([scored.scores.log_fitness, *measures])[:, :_SAMPLE_SIZE]
    return list(map(finite_or_none, columns.ravel().tolist()))


def probe_trees(experiment: Experiment) -> list[str]:
    """Return the texts of the trees for a new probe."""
    config, problem = experiment.config, experiment.problem
    grower = Grower(problem.primitive_set, problem.weights, config.max_size, config.max_depth)
    rng, depths = ScalarStream(0, "probe"), [n % 4 for n in range(_TREES)]
    with global_generators_seeded(_KEY):
        trees = [Tree(grower.grow(rng, grower.root_type, depth, depth)) for depth in depths]
        if config.initialisation.is_plugin or config.initialisation.is_built_in("seeded"):
            # The user's code may count on the shape of the trees that a run starts from.
            trees = list(tools_for(experiment).initial(rng, config.population)[:_TREES])
    return list(map(to_exact_text, trees))


def _scores(experiment: Experiment, texts: list[str]) -> Sample:
    config, problem = experiment.config, experiment.problem
    other_rules = [*(entry.rules for entry in config.train), *config.tests.values()]
    trees, games = list(map(problem.parse, texts)), Games(_KEY, config.fitness.games)
    with global_generators_seeded(_KEY), open_workers(1) as workers:
        return [
            value
            for each in [problem, *map(problem.with_rules, other_rules)]
            for value in sample_of(each.score(trees, games, workers), experiment)
        ]


def take_probe(experiment: Experiment) -> Probe | None:
    """Return a new probe, or None if no user's code affects the scores."""
    if not scoring_parts(experiment):
        return None
    trees = probe_trees(experiment := experiment.isolated())
    scores = _scores(experiment, trees)
    return Probe(trees, scores if are_alike(scores, _scores(experiment, trees)) else None)


def has_changed(experiment: Experiment, probe: Probe) -> bool:
    """Return whether a new copy of the code gives other scores than those in `probe`."""
    if probe.scores is None:
        return False
    experiment = experiment.isolated()
    return not are_alike(probe.scores, _scores(experiment, probe.trees or probe_trees(experiment)))


def change_in_words(experiment: Experiment) -> str:
    """Return the clause of a message that says which parts now give different scores."""
    parts = scoring_parts(experiment)
    return (
        f"{' or '.join(f'the {part.kind} {part.function}' for part in parts)} gives other scores "
        f"than before, so the code, data or objects behind {parts[0].origin} have changed, or come "
        "from a generator without a seed"
    )
