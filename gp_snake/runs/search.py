"""The rounds of `ask` and `tell` that make a generation, for whichever algorithm a config names."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from gp_snake.gp.language import Tree, individual_of
from gp_snake.gp.packed import with_ids
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import Indices, Scores, finite_or_none
from gp_snake.gp.streams import array_generator, stream_key
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.plugins.randomness import global_generators_seeded
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.lineage import LineageRecorder, Origin
from gp_snake.runs.operators import algorithm_for, tools_for

Score = Callable[[Sequence[Tree], Games], Scored]


class Member(NamedTuple):
    """A program that an algorithm has kept."""

    tree: Tree
    individual: int | None  # its id when it was last scored, if the tree still carries one


def _with_behaviours(scored: Scored, behaviours: Indices) -> Scored:
    scores = dataclasses.replace(scored.scores, behaviours=behaviours)
    return scored._replace(scores=scores)


def _join_rounds(rounds: Sequence[Scored]) -> Scored:
    """Join the rounds of one generation, whose behaviours must share one numbering."""
    if len(rounds) == 1:
        return rounds[0]
    whole = rounds[0]._replace(
        trees=[tree for scored in rounds for tree in scored.trees],
        scores=Scores.joined([scored.scores for scored in rounds]),
        programs_played=sum(scored.programs_played for scored in rounds),
        games_played=sum(scored.games_played for scored in rounds),
    )
    return _with_behaviours(whole, np.concatenate([each.scores.behaviours for each in rounds]))


class Search:
    """One run of an experiment's algorithm.

    Args:
        experiment: The settings. Their plug-ins must have their code loaded.
        seed: The run's seed.
        score: The function that scores programs on given games.
    """

    def __init__(self, experiment: Experiment, seed: int, score: Score) -> None:
        config, problem = experiment.config, experiment.problem
        self._config = config
        self._seed, self._score, self._encoding = seed, score, problem.encoding
        self._has_user_code = any(
            part.kind not in ("fitness", "sensor", "measure") and not part.is_unmarked
            for part in experiment.used_parts
        )
        self.lineage = LineageRecorder(config, problem) if config.lineage else None
        self.tools = tools_for(experiment, self.lineage)
        self._alphabet = list(vocabulary_of(problem.primitive_set).by_key.values())
        self._changes = config.changes_of_entries
        self._new_algorithm = functools.partial(algorithm_for, experiment, seed, self.tools.grower)
        with self._seeded_rngs("start"):
            self._algorithm = self._new_algorithm()
        self.has_memory = self._algorithm.has_memory

    def _seeded_rngs(self, *step: int | str) -> AbstractContextManager[None]:
        """Return a context that seeds the global generators, which a user's code may draw from."""
        if not self._has_user_code:
            return contextlib.nullcontext()
        return global_generators_seeded(stream_key(self._seed, "global generators", *step))

    def games(self, generation: int) -> Games:
        """Return the training games of a generation."""
        config = self._config
        key = stream_key(self._seed, "training", generation if config.resample else 0)
        return Games(key, config.fitness.games, config.entries_in_force(generation))

    def games_of_member(self, born: int, now: int) -> Games:
        """Return the games on which a member from generation `born` was last scored."""
        changes = self._changes if self._algorithm.kept() else []
        return self.games(max([born, *(change for change in changes if change <= now)]))

    def _rescore_kept(self, generation: int) -> Scored | None:
        """Score the algorithm's kept trees again if the `train` entries change in `generation`."""
        if generation not in self._changes or not (kept := self._algorithm.kept()):
            return None
        scored = self._score(self._encoding.programs(kept), self.games(generation))
        self._algorithm = self._new_algorithm()
        self._algorithm.tell(kept, scored.scores)
        return scored

    def rounds(self, generation: int) -> Iterator[Scored]:
        """Make a generation, yielding each round after the algorithm has been told its scores."""
        population, games = self._config.population, self.games(generation)
        rng, self.tools.generation = array_generator(self._seed, "ask", generation), generation
        behaviours: dict[bytes, int] = {}
        proposed = 0
        while proposed < population:
            with self._seeded_rngs(generation, *([proposed] if proposed else [])):
                genes = self._algorithm.ask(rng, population - proposed, self.tools)
            scored = self._score(self._encoding.programs(genes), games)
            if len(genes) < population:  # each round has numbered its behaviours from 0
                keys = scored.behaviour_keys()
                numbers = np.array([behaviours.setdefault(key, len(behaviours)) for key in keys])
                scored = _with_behaviours(scored, numbers[scored.scores.behaviours])
            self._tell(generation * population + proposed, genes, scored)
            proposed += len(genes)
            yield scored

    def _tell(self, first_id: int, genes: Sequence[Tree], scored: Scored) -> None:
        if self.lineage:
            genes = self.lineage.add_round(first_id, genes, scored.trees)
        elif self.has_memory:
            genes = with_ids(genes, first_id)
        with self._seeded_rngs("tell", first_id) if self.has_memory else contextlib.nullcontext():
            self._algorithm.tell(genes, scored.scores)

    def generation(self, number: int) -> Scored:
        again, scored = self._rescore_kept(number), _join_rounds(list(self.rounds(number)))
        if again is None:
            return scored
        return scored._replace(
            programs_played=scored.programs_played + again.programs_played,
            games_played=scored.games_played + again.games_played,
        )

    def state(self) -> str | None:
        """Return the algorithm's state for a checkpoint, or None if it has no memory.

        Raises:
            InputError: The state cannot be stored.
        """
        return self._algorithm.state(self._alphabet) if self.has_memory else None

    def restore_state(self, state: str) -> None:
        self._algorithm.restore(state, self._alphabet)

    def restore(
        self,
        generation: int,
        programs: Sequence[Tree],
        state: str | None,
        origins: Sequence[Origin] | None,
    ) -> Scored:
        """Restore the search to the end of a generation, and return that generation rescored.

        The caller needs the scores to write the generation's row of the log again.
        """
        scored = self._score(programs, self.games(generation))
        if state is None:
            self._tell(generation * len(programs), self._encoding.genes(programs), scored)
        else:
            self.restore_state(state)
        if self.lineage:
            self.lineage.origins = list(origins or ())
        return scored

    def log(self, generation: int) -> Mapping[str, float | None]:
        with self._seeded_rngs("log", generation) if self.has_memory else contextlib.nullcontext():
            columns = self._algorithm.log()
        return {name: value and finite_or_none(value) for name, value in columns.items()}

    def members(self) -> list[Member] | None:
        """Return the programs in the algorithm's archive, or None if it has no archive."""
        with self._seeded_rngs("members"):
            genes = self._algorithm.members()
        if not genes:
            return None if genes is None else []
        return list(map(Member, self._encoding.programs(genes), map(individual_of, genes)))
