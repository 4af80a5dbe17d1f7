"""Detecting a change in a user's problem or fitness, by the scores that it gives.

A hash of the code cannot detect a change in an unlisted data file, an object's attribute or an
unseeded generator. The scores of a few stored trees detect them all, as long as scores repeat.
"""

import numpy as np

from gp_snake.base.parallel.workers import open_workers
from gp_snake.config.spec import Spec
from gp_snake.gp.language import to_exact_text
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import are_alike, finite_or_none
from gp_snake.gp.streams import stream_key
from gp_snake.parts.randomness import global_generators_seeded
from gp_snake.runs.bind import Bound
from gp_snake.store.checkpoint import Sample
from gp_snake.store.plan import Probe

_KEY = stream_key(0, "probe")  # stored studies hold scores on these games
_TREES = 16
_SAMPLE_SIZE = 100  # the number of programs whose scores a sample holds


def sample_of(scored: Scored, spec: Spec) -> Sample:
    """Return the log fitness and the measures of the first programs."""
    own = (part.name for part in spec.used_parts if part.kind == "measure")
    measures = [scored.scores.measures[name] for name in dict.fromkeys([*scored.logged, *own])]
    columns = np.array([scored.scores.log_fitness, *measures])[:, :_SAMPLE_SIZE]
    return list(map(finite_or_none, columns.ravel().tolist()))


def _scores(bound: Bound, texts: list[str]) -> Sample:
    """Return the trees' scores under each set of rules that the run has."""
    trees = list(map(bound.problem.parse, texts))
    games = Games(_KEY, bound.config.fitness.most_games, part="all")  # the same for every seed
    with global_generators_seeded(_KEY), open_workers(1) as workers:
        return [
            value
            for problem in [bound.problem, *bound.training.entries, *bound.tests.values()]
            for value in sample_of(problem.score(trees, games, workers), bound.spec)
        ]


def take_probe(bound: Bound) -> Probe:
    trees = list(map(to_exact_text, bound.some_programs(_TREES)))
    scores = _scores(bound, trees)
    return Probe(trees, scores if are_alike(scores, _scores(bound, trees)) else None)


def has_changed(bound: Bound, probe: Probe) -> bool:
    """Return whether the code gives other scores than those in `probe`."""
    return probe.scores is not None and not are_alike(probe.scores, _scores(bound, probe.trees))


def change_in_words(bound: Bound) -> str:
    """Return the clause of a message that says which parts now give different scores."""
    parts = list(bound.parts.as_recorded(bound.spec.scoring_parts))
    return (
        f"{' or '.join(f'the {part.kind} {part.function}' for part in parts)} gives other scores "
        f"than before, so the code, data or objects behind {parts[0].origin} have changed, or come "
        "from a generator without a seed"
    )
