"""A short trial of a run's plug-ins, so that most mistakes show before any folder is touched.

The trial draws from random streams of its own, and so does not change the run.
"""

import functools
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.base.parallel.workers import Workers, open_workers
from gp_snake.config.operators import Operator
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import Scores
from gp_snake.gp.streams import ScalarStream, stream_key
from gp_snake.parts.neighbours import imported_but_not_kept
from gp_snake.parts.part import Part
from gp_snake.parts.randomness import global_generators_seeded
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.history import refuse_new_columns
from gp_snake.runs.operators import operator, tools_for
from gp_snake.runs.search import Search
from gp_snake.runs.training import Training
from gp_snake.runs.warnings import warn

Outcome = TypeVar("Outcome")

log = logging.getLogger(__name__)

_KEY = stream_key(0, "trial")
_SCORED_TREES, _VARIED_TREES = 6, 12
# An algorithm's trial ends after `_GENERATIONS` generations, or after the generation in which it
# reaches `_ENOUGH_ROUNDS` rounds. A generation is cut short only at `_MOST_ROUNDS` rounds.
_GENERATIONS, _ENOUGH_ROUNDS, _MOST_ROUNDS = 3, 500, 20_000
_BATCH_SIZE, _SCORING_SECONDS = 25, 2.0


def _run_twice(
    part: Part, work: Callable[[], Outcome], comparable: Callable[[Outcome], Any]
) -> Outcome:
    """Do the work twice, and return the first outcome. Warn if their `comparable` forms differ."""
    outcomes = []
    for _ in range(2):
        with global_generators_seeded(_KEY):
            outcomes.append(work())
    if comparable(outcomes[0]) != comparable(outcomes[1]):
        _warn_not_repeatable(part)
    return outcomes[0]


def _warn_not_repeatable(part: Part) -> None:
    state = (
        "all state in the instance's attributes"
        if part.kind == "algorithm"
        else "no state between calls"
    )
    log.warning(
        "Warning: %s: it gave two results for one input, so a seed will not repeat this run. Keep "
        "%s, and make no generator of your own.%s",
        part.place(),
        state,
        "" if part.file else " Code passed from Python carries its state into the next run.",
    )


def _texts(trees: Sequence[Tree]) -> list[str]:
    return list(map(to_exact_text, trees))


def _scores_from_part(part: Part, scored: Scored) -> list[bytes]:
    """Return the scores that this part is responsible for, as bytes."""
    measures = scored.scores.measures
    if part.kind == "measure":
        return [measures[part.name].tobytes()]
    of_problem = list(measures.values()) if part.kind == "problem" else []
    return [values.tobytes() for values in [scored.scores.log_fitness, *of_problem]]


class _QuickScoring:
    """Scores trees for an algorithm's trial, within a few seconds.

    Once the time is spent, trees are given the scores of earlier trees. A round with the same trees
    and games as an earlier round gets the same scores.
    """

    def __init__(self, training: Training, workers: Workers) -> None:
        self._training, self._workers, self._seconds = training, workers, 0.0
        self._latest: Scored | None = None
        self._rounds: dict[tuple[Games, int], Scored] = {}

    def __call__(self, trees: Sequence[Tree], games: Games) -> Scored:
        key = games, hash(tuple(_texts(trees)))
        if key not in self._rounds:
            pieces = [
                self._score_batch(trees[at : at + _BATCH_SIZE], games)
                for at in range(0, len(trees), _BATCH_SIZE)
            ]
            assert self._latest
            scores = Scores.joined(pieces)
            names = [str(number).encode() for number in range(scores.behaviours.max() + 1)]
            self._rounds[key] = Scored(trees, scores, self._latest.logged, lambda: names, 0, 0)
        return self._rounds[key]

    def _score_batch(self, trees: Sequence[Tree], games: Games) -> Scores:
        if self._latest is None or self._seconds < _SCORING_SECONDS:
            began, is_first = time.monotonic(), self._latest is None  # the first may compile
            self._latest = self._training.score(trees, games, self._workers)
            self._seconds += 0 if is_first else time.monotonic() - began
        return self._latest.scores.take(np.arange(len(trees)) % len(self._latest.trees))


class _Trial:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.config = experiment, experiment.config
        self.tools = tools_for(experiment)
        # Growing trees draws a user's problem's constants, so check that those draws repeat.
        problem = self.marked_part("problem", self.config.problem)
        self.trees = (
            _run_twice(problem, self._random_trees, _texts) if problem else self._random_trees()
        )

    def operator(self, section: Operator) -> Callable[..., Any]:
        return operator(self.experiment, section, self.tools.grower)

    def _first_trees(self) -> Sequence[Tree]:
        return self.tools.initial(ScalarStream(0, "initialisation"), self.config.population)

    def _random_trees(self) -> list[Tree]:
        grower, rng = self.tools.grower, ScalarStream(0, "trial")
        depths = [n % 4 for n in range(_VARIED_TREES)]
        return [Tree(grower.grow(rng, grower.root_type, depth, depth)) for depth in depths]

    def marked_part(self, kind: str, name: str) -> Part | None:
        """Return the user's part of this kind and name, or None if it is absent or unmarked."""
        part = self.experiment.plugins.find(kind, name)
        return None if part is None or part.is_unmarked else part

    def try_initialisation(self) -> None:
        if part := self.marked_part("initialisation", self.config.initialisation.name):
            first = _run_twice(part, self._first_trees, _texts)
        elif self.config.initialisation.is_built_in("seeded"):
            first = self._first_trees()
        else:
            return
        # The other operators may count on the shape of the trees that the run starts from.
        self.trees = list(islice(cycle(first), _VARIED_TREES))

    def try_variation(self, section: Operator) -> None:
        if not (part := self.marked_part(section.kind, section.name)):
            return
        vary, limit = self.operator(section), self.config.max_size

        def children() -> list[Tree]:
            rng = ScalarStream(0, "trial", section.kind)
            if section.kind == "mutation":
                return [vary(rng, tree, self.tools.grower) for tree in self.trees]
            pairs = zip(self.trees, reversed(self.trees), strict=True)
            return [child for pair in pairs for child in vary(rng, *pair)]

        if (smallest := min(map(len, _run_twice(part, children, _texts)))) > limit:
            raise part.fault(
                f"in a trial, even its smallest tree had {smallest} nodes. As max_size is {limit}, "
                "none would be used. Make smaller trees, or raise max_size."
            )

    def try_scoring(self) -> Scored:
        trees, games = self.trees[:_SCORED_TREES], Games(_KEY, self.config.fitness.games)
        with open_workers(1) as workers:
            scored = self.experiment.problem.score(trees, games, workers)
            for part in self.experiment.used_parts:
                if part.kind in ("problem", "fitness", "measure"):
                    again = self.experiment.problem.score(trees, games, workers)
                    if _scores_from_part(part, scored) != _scores_from_part(part, again):
                        _warn_not_repeatable(part)
            for rules in [
                *(entry.rules for entry in self.config.train),
                *self.config.tests.values(),
            ]:
                self.experiment.problem.with_rules(rules).score(trees[:2], games, workers)
        return scored

    def check_budget(self) -> None:
        """Raise `InputError` unless `stop.games` pays for generation 0, with its real cases."""
        if not (budget := self.config.stop.games):
            return
        with open_workers(1) as workers:
            score = functools.partial(self.experiment.training.score, workers=workers)
            cases = Search(self.experiment, 0, score).cases(0)
        if budget < (cost := self.config.population * cases):
            raise InputError(
                f"stop.games: {budget:,} games do not pay for one generation of {cost:,}, in which "
                f"{self.config.population:,} programs have {cases:,} cases each."
            )

    def try_selection(self, scored: Scored) -> None:
        """Try a user's selection on scores repeated to an island's size, which it may rely on."""
        if part := self.marked_part("selection", self.config.selection.name):
            select = self.operator(self.config.selection)
            size = max(1, self.config.population // self.config.islands.count)
            rows = np.arange(size) % len(scored.trees)

            def parents() -> Any:
                rng = ScalarStream(0, "trial").for_plugins
                return select(rng, scored.scores.take(rows), max(1, size - self.config.elitism))

            _run_twice(part, parents, list)

    def _warn_of_lone_parents(self, most_parents: int) -> None:
        crossover = self.config.crossover
        is_set = crossover.probability and crossover != type(crossover).model_validate({})
        if most_parents == 1 and is_set:
            log.warning(
                "Warning: crossover has no effect while the algorithm %r gives tools.vary one "
                "parent at a time, as it did in a trial. For one child of two parents, write "
                "tools.vary(rng, [a, b])[:1].",
                self.config.algorithm.name,
            )

    def _run_search(self, score: _QuickScoring, is_resumed: bool) -> tuple[list[Any], list[str]]:
        """Run the first generations, and return all that the algorithm did and its log's columns.

        If `is_resumed` is true, the search is restored from its saved state after each generation.
        """
        search, outcome = Search(self.experiment, 0, score), list[Any]()
        columns: list[str] = []
        for number in range(min(_GENERATIONS, self.config.last_generation + 1)):
            if len(outcome) >= _ENOUGH_ROUNDS:
                break
            outcome += [_texts(each.trees) for each in islice(search.rounds(number), _MOST_ROUNDS)]
            logged, state = search.log(number), search.state()
            search.kept(number)
            refuse_new_columns(number, logged, columns := columns if number else list(logged))
            outcome += [repr(logged), _texts([member.tree for member in search.members() or ()])]
            if is_resumed:
                search = Search(self.experiment, 0, score)
                search.restore_state(state)
        if not is_resumed:
            self._warn_of_lone_parents(search.tools.most_parents)
        return outcome, columns

    def try_algorithm(self, part: Part) -> list[str]:
        """Run a user's algorithm twice, the second time through checkpoints, and compare the runs.

        Returns the algorithm's columns of the log.
        """
        with open_workers(1) as workers:
            score = _QuickScoring(self.experiment.training, workers)
            outcome, columns = self._run_search(score, is_resumed=False)
            if self._run_search(score, is_resumed=True)[0] != outcome:
                _warn_not_repeatable(part)
        return columns


def _unusable_functions(grower: Grower) -> Iterator[str]:
    for node in grower.unusable:
        kind = next(kind for kind in node.args if kind not in grower.smallest)
        yield f"{node.name!r} can be in no tree, as no node ends in type {kind.__name__}"


class Findings(NamedTuple):
    """What is known of a run only once its plug-ins have been called."""

    measures: Sequence[str] = ()
    log: Sequence[str] = ()  # the algorithm's own columns
    cases: int | None = None  # of one program, under the config's `rules`


def try_out(experiment: Experiment, is_new_run: bool = False) -> Findings:
    """Call each marked part that the settings use a few times.

    This may change the plug-ins' globals, so the run itself must load them afresh.

    Raises:
        InputError: A part has no code loaded, or has a mistake.
    """
    used, found = experiment.used_parts, Findings()
    experiment.plugins.require_code(used)
    if all(part.is_unmarked for part in used):
        return found
    trial, config = _Trial(experiment), experiment.config
    if is_new_run:
        experiment.problem.check_for_new_run()
    warn(_unusable_functions(trial.tools.grower))
    trial.try_initialisation()
    for section in [config.crossover, *config.mutation.name]:
        trial.try_variation(section)
    kinds = {part.kind for part in used if not part.is_unmarked}
    unmarked = {part.kind for part in used if part.is_unmarked}
    if (
        kinds & {"problem", "fitness", "sensor", "measure", "selection"}
        and "fitness" not in unmarked
    ):
        trial.try_selection(scored := trial.try_scoring())
        trial.check_budget()
        found = found._replace(measures=scored.logged, cases=scored.scores.cases.shape[1])
    if part := trial.marked_part("algorithm", config.algorithm.name):
        found = found._replace(log=trial.try_algorithm(part))
    if any(part.file for part in used) and (
        modules := imported_but_not_kept(experiment.plugins.files)
    ):
        raise InputError(
            f"The module {modules[0]} is imported by a computed name, so the run would not keep "
            "it. List its file under 'files'."
        )
    return found
