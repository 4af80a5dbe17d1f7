"""A short trial of a run's plug-ins, so that most mistakes show before any folder is touched.

It draws from streams of its own, and so does not change the run.
"""

import logging
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Any, TypeVar

import numpy as np

from gp_snake.config.operators import Operator
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.streams import ScalarStream, stream_key
from gp_snake.parallel.workers import open_workers
from gp_snake.plugins.parts import Part
from gp_snake.plugins.randomness import global_generators_seeded
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.operators import Search

Outcome = TypeVar("Outcome")

log = logging.getLogger(__name__)

_KEY = stream_key(0, "trial")
_SCORED_TREES, _VARIED_TREES = 6, 12


def _repeated(
    part: Part, work: Callable[[], Outcome], essence: Callable[[Outcome], Any]
) -> Outcome:
    """Do the work twice, and warn if the outcomes differ."""
    outcomes = []
    for _ in range(2):
        with global_generators_seeded(_KEY):
            outcomes.append(work())
    if essence(outcomes[0]) != essence(outcomes[1]):
        _warn_of_chance(part)
    return outcomes[0]


def _warn_of_chance(part: Part) -> None:
    log.warning(
        "Warning: %s: it gave two results for one input, so a seed will not repeat this run. Keep "
        "no state between calls, and make no generator of your own.",
        part.place(),
    )


def _texts(trees: Sequence[Tree]) -> list[str]:
    return list(map(to_exact_text, trees))


class _Trial:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.config, self.search = (
            experiment,
            experiment.config,
            Search(experiment),
        )
        problem = self.marked("problem", self.config.problem)  # whose constants are drawn here
        self.trees = _repeated(problem, self._grown, _texts) if problem else self._grown()

    def _grown(self) -> list[Tree]:
        grower, rng = self.search.grower, ScalarStream(0, "trial")
        depths = [n % 4 for n in range(_VARIED_TREES)]
        return [Tree(grower.grow(rng, grower.root_type, depth, depth)) for depth in depths]

    def marked(self, kind: str, name: str) -> Part | None:
        part = self.experiment.plugins.find(kind, name)
        return None if part is None or part.is_unmarked else part

    def initialisation(self) -> None:
        if part := self.marked("initialisation", self.config.initialisation.name):
            first = _repeated(part, lambda: self.search.first_genes(0), _texts)
        elif self.config.initialisation.is_built_in("seeded"):
            first = self.search.first_genes(0)
        else:
            return
        # The other operators may count on the shape of the trees that the run starts from.
        self.trees = list(islice(cycle(first), _VARIED_TREES))

    def variation(self, section: Operator) -> None:
        if not (part := self.marked(section.kind, section.name)):
            return
        vary, limit = self.search.operator(section), self.config.max_size

        def children() -> list[Tree]:
            rng = ScalarStream(0, "trial", section.kind)
            if section.kind == "mutation":
                return [vary(rng, tree, self.search.grower) for tree in self.trees]
            pairs = zip(self.trees, reversed(self.trees), strict=True)
            return [child for pair in pairs for child in vary(rng, *pair)]

        if (smallest := min(map(len, _repeated(part, children, _texts)))) > limit:
            raise part.fault(
                f"in a trial, even its smallest tree had {smallest} nodes. As max_size is {limit}, "
                "none would be used. Make smaller trees, or raise max_size."
            )

    def scoring(self) -> Scored:
        trees, games = self.trees[:_SCORED_TREES], Games(_KEY, self.config.fitness.games)
        with open_workers(1) as workers:
            scored = self.experiment.problem.score(trees, games, workers)
            for part in self.experiment.used_parts:
                if part.kind in ("problem", "fitness"):
                    again = self.experiment.problem.score(trees, games, workers)
                    if not np.array_equal(scored.scores.log_fitness, again.scores.log_fitness):
                        _warn_of_chance(part)
        return scored

    def selection(self, scored: Scored) -> None:
        """The few scores are repeated to the size of an island, which a selection may count on."""
        if part := self.marked("selection", self.config.selection.name):
            select = self.search.operator(self.config.selection)
            size = self.config.population // self.config.islands.count
            rows = np.arange(size) % len(scored.trees)

            def parents() -> Any:
                rng = ScalarStream(0, "trial").for_plugins
                return select(rng, scored.scores.take(rows), max(1, size - self.config.elitism))

            _repeated(part, parents, list)


def try_out(experiment: Experiment) -> None:
    """Call each marked part that the settings use a few times.

    Raises:
        InputError: A part has no code, or has a mistake.
    """
    used = experiment.used_parts
    experiment.plugins.require_code(used)
    if all(part.is_unmarked for part in used):
        return
    trial, config = _Trial(experiment), experiment.config
    trial.initialisation()
    for section in [config.crossover, *config.mutation.name]:
        trial.variation(section)
    kinds = {part.kind for part in used if not part.is_unmarked}
    has_unmarked_fitness = any(part.kind == "fitness" and part.is_unmarked for part in used)
    if kinds & {"problem", "fitness", "sensor", "selection"} and not has_unmarked_fitness:
        trial.selection(trial.scoring())
