"""A run's training games: those that its config deals, and those that its algorithm chooses."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from gp_snake.algorithms.tools import MAX_RESULTS
from gp_snake.base.errors import InputError
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import Scores
from gp_snake.gp.streams import generator, stream_key
from gp_snake.parts.randomness import global_generators_seeded
from gp_snake.runs.bind import Bound

Score = Callable[[Sequence[Tree], Games], Scored]


class Cost(NamedTuple):
    """The results that were asked for, and the programs and games that were really played."""

    games: int = 0
    programs_played: int = 0
    games_played: int = 0


class Dealer:
    """Makes each generation's `Games`, scores trees on them, and counts what that costs.

    Attributes:
        generation: The generation that is being made. It decides which entries of `train` apply.
        cost: The cost of that generation so far.
    """

    def __init__(self, bound: Bound, score: Score) -> None:
        assert bound.config.seed is not None
        self._bound = bound
        self._config = bound.config
        self._seed = bound.config.seed
        self._score = score
        self._encoding = bound.problem.encoding
        self._has_user_scores = bool(bound.spec.scoring_parts)
        self.generation = 0
        self.cost = Cost()

    @property
    def _usual_number(self) -> int:
        return min(self._config.fitness.most_games, self._bound.problem.game_count)

    def usual_games(self, generation: int) -> Games:
        """Return a generation's games as `fitness.games` and `resample` decide them."""
        config, rows = self._config, self._bound.problem.game_count
        key = stream_key(self._seed, "training", generation if config.resample else 0)
        number = self._usual_number
        games = Games(key, number, config.entries_in_force(generation))
        if not config.has_rows or number == rows:
            return games
        sample = generator(key, "rows").choice(rows, number, replace=False)
        return games._replace(chosen=tuple(sorted(sample.tolist())))

    def numbered_games(self, numbers: tuple[int, ...]) -> Games:
        key = stream_key(self._seed, "training", 0)
        entries = self._config.entries_in_force(self.generation)
        return Games(key, len(numbers), entries, chosen=numbers)

    def entries(self, generation: int) -> int:
        """Return under how many sets of rules each of a generation's games is played."""
        return max(1, len(self._config.entries_in_force(generation)))

    def cases(self, generation: int) -> int:
        """Return the cases that a proposal is sure to have, under all the entries in force."""
        config, entries = self._config, self.entries(generation)
        if config.algorithm.chooses_games:
            return entries
        if config.has_case_for_each_game or config.has_rows:
            return self._usual_number * entries
        return int(self._score(self._any_program, self.usual_games(generation)).scores.cases.size)

    @functools.cached_property
    def _any_program(self) -> Sequence[Tree]:
        return self._bound.some_programs(1)

    @functools.cached_property
    def last_generation(self) -> int:
        """The generation at which `generations` or a budget ends the run.

        Raises:
            InputError: The run would reach a generation for which `train` has no entry.
        """
        config, left = self._config, self._config.stop.games
        if left is None:
            return config.last_generation
        for start, end in pairwise([0, *config.changes_of_entries, config.last_generation + 1]):
            cost = config.population * self.cases(start)
            if left >= cost and config.train and not config.entries_in_force(start):
                advice = "Extend an entry, or set generations"
                raise InputError(f"train: no entry is in force in generation {start:,}. {advice}.")
            if left < cost * (end - start):
                return start + left // cost - 1
            left -= cost * (end - start)
        return config.last_generation

    @functools.cached_property
    def count(self) -> int:
        if self._bound.has_fixed_cases:
            raise InputError(
                f"the problem {self._config.problem!r} has fixed cases, so no games can be chosen. "
                "Give it `rows`, and score_rows in place of score"
            )
        return self._bound.problem.game_count

    @property
    def most_results(self) -> int:
        return MAX_RESULTS // self.entries(self.generation)

    def charged(self, genes: Sequence[Tree], games: Games) -> Scored:
        """Score the trees' programs, and add that to `cost`."""
        scored, cost = self._score(self._encoding.programs(genes), games), self.cost
        self.cost = Cost(
            cost.games + scored.scores.cases.size,
            cost.programs_played + scored.programs_played,
            cost.games_played + scored.games_played,
        )
        return scored

    def play(self, genes: Sequence[Tree], numbers: tuple[int, ...]) -> Scores:
        # The algorithm is running, and scoring must not use up its global random numbers.
        with global_generators_seeded(0) if self._has_user_scores else contextlib.nullcontext():
            return self.charged(genes, self.numbered_games(numbers)).scores
