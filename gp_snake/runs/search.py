"""The rounds of `ask` and `tell` that make a generation, for whichever algorithm a config names."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gp_snake.algorithms.tools import Tools
from gp_snake.base.errors import InputError
from gp_snake.gp.checking import Language
from gp_snake.gp.language import Tree, individual_of
from gp_snake.gp.packed import with_ids
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import Indices, Scores
from gp_snake.gp.streams import generator, stream_key
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.parts.algorithms import Algorithm
from gp_snake.parts.randomness import global_generators_seeded
from gp_snake.runs.bind import Bound, Watch
from gp_snake.runs.dealing import Cost, Dealer, Score
from gp_snake.runs.lineage import LineageRecorder
from gp_snake.store.checkpoint import SearchState
from gp_snake.store.lineage import Origin
from gp_snake.store.state import attributes_to_json, set_attributes


class BudgetSpent(Exception):
    """The games that the algorithm has chosen for a generation cost more than is left."""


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
        is_fixed=all(scored.is_fixed for scored in rounds),
    )
    return _with_behaviours(whole, np.concatenate([each.scores.behaviours for each in rounds]))


class Search:
    """One run of a bound spec's algorithm.

    Args:
        bound: The run, which must have a seed.
        score: The function that scores programs on given games.
        watch: As `Bound.operators` takes it.

    Attributes:
        dealer: The source of the search's games, which also knows what they cost.
        has_memory: Whether the algorithm remembers more than its last generation. If it does not,
            no state is stored, and a resumed run tells it that generation again.
        has_stale_scores: Set this if the problem's scores have changed. The algorithm is then made
            anew before the next generation, as it is when the entries of `train` change.
    """

    def __init__(self, bound: Bound, score: Score, watch: Watch | None = None) -> None:
        config, problem = bound.config, bound.problem
        assert config.seed is not None
        self._bound = bound
        self._config = config
        self._seed = config.seed
        self._score = score
        self._encoding = problem.encoding
        self._has_user_code = any(
            part.kind not in ("fitness", "sensor", "measure") and not part.is_unmarked
            for part in bound.used_parts
        )
        self._alphabet = list(vocabulary_of(problem.primitive_set).by_key.values())
        self._changes = config.changes_of_entries
        self.has_memory = not config.algorithm.is_generational
        self.has_stale_scores = False
        self._last_rounds: list[Sequence[Tree]] = []  # the latest generation, as it was told
        self._inherited: list[Tree] = []  # the trees of an earlier instance of the algorithm

        self.dealer = Dealer(bound, score)
        self._chosen: tuple[int, ...] = ()  # the latest generation's games, if it has chosen them
        self._latest_extra = 0  # what that generation has asked for beyond the usual, per entry

        operators = bound.operators(watch)
        self.lineage = LineageRecorder(config, problem) if config.lineage else None
        if self.lineage:
            operators = self.lineage.tracing(operators)
        self._new_trees = operators.initialise
        operators = operators._replace(initialise=self._first_trees)
        self._tools = Tools(operators, Language(problem, bound.grower), bound.exchange, self.dealer)

    @functools.cached_property
    def _algorithm(self) -> Algorithm:
        """The algorithm. It is made by the first generation, so that its errors are the run's."""
        with self._seeded_rngs("start"):
            return self._bound.new_algorithm()

    def _first_trees(self, rng: Generator, count: int) -> Sequence[Tree]:
        """Return `count` trees to start from: any inherited ones, and then new ones."""
        old, self._inherited = self._inherited[:count], self._inherited[count:]
        return old if len(old) == count else [*old, *self._new_trees(rng, count - len(old))]

    def _seeded_rngs(self, *step: int | str) -> AbstractContextManager[None]:
        """Return a context that seeds the global generators, which a user's code may draw from."""
        if not self._has_user_code:
            return contextlib.nullcontext()
        return global_generators_seeded(stream_key(self._seed, "global generators", *step))

    def games(self, generation: int) -> Games:
        """Return the games of a generation's proposals, or the latest that have been chosen."""
        if self._chosen:
            return self.dealer.numbered_games(self._chosen)
        return self.dealer.usual_games(generation)

    def games_of_member(self, born: int, now: int) -> Games:
        """Return the games on which a member from generation `born` was last scored."""
        return self.games(max([born, *(change for change in self._changes if change <= now)]))

    def cost(self, generation: int) -> int:
        """Return the games that the next generation, which has this number, will ask for.

        An algorithm that chooses games is taken to ask for as many as it did last time.
        """
        kept = self.kept(generation) if self._needs_new_algorithm(generation) else None
        usual = (self._config.population + len(kept or ())) * self.dealer.cases(generation)
        return usual + self._latest_extra * self.dealer.entries(generation)

    def _needs_new_algorithm(self, generation: int) -> bool:
        return self.has_memory and (self.has_stale_scores or generation in self._changes)

    def kept(self, generation: int) -> Sequence[Tree] | None:
        """Return the trees whose scores the algorithm holds, or None if it does not say."""
        algorithm = self._algorithm
        with self._seeded_rngs("kept", generation):
            return algorithm.held_trees("kept")

    def _renew_algorithm(self, generation: int) -> Sequence[Tree]:
        """Make the algorithm anew, so that none of its old scores is compared with a new one.

        The old instance's kept trees are returned, for the new one to be told. If the algorithm
        does not say what it keeps, it gets its old trees from `Tools.initial`.
        """
        kept = self.kept(generation)
        with self._seeded_rngs("start", generation):
            if kept is None:
                last_generation = (tree for trees in self._last_rounds for tree in trees)
                self._inherited = list(self._algorithm.held_trees("members") or last_generation)
            self._algorithm = self._bound.new_algorithm()
        self.has_stale_scores = False
        return kept or ()

    def _choose_games(self, rng: Generator, generation: int) -> None:
        algorithm, dealer = self._algorithm, self.dealer
        try:
            count = dealer.count
        except InputError as error:
            raise algorithm.part.fault(f"{error}.", "games") from None
        most = count if self._config.has_rows else dealer.most_results // self._config.population
        with self._seeded_rngs("games", generation):
            self._chosen = algorithm.games(rng, self._tools, count, most)

    def rounds(self, generation: int, budget: int | None = None) -> Iterator[Scored]:
        """Make a generation, yielding each round after the algorithm has been told its scores.

        Raises:
            BudgetSpent: Nothing has been played, as the chosen games would cost over `budget`.
        """
        population, dealer = self._config.population, self.dealer
        earlier = self._algorithm, self._chosen
        kept = self._renew_algorithm(generation) if self._needs_new_algorithm(generation) else ()
        rng, algorithm = generator(self._seed, "ask", generation), self._algorithm
        self._tools.generation = dealer.generation = generation
        dealer.cost = Cost()
        if self._config.algorithm.chooses_games:
            self._choose_games(rng, generation)
            cost = (population + len(kept)) * len(self._chosen) * dealer.entries(generation)
            # If the choice has played games itself, they must reach the log with their generation.
            if budget is not None and cost > budget and not dealer.cost.games:
                self._algorithm, self._chosen = earlier
                dealer.generation = generation - 1
                raise BudgetSpent(cost)
        games = self.games(generation)
        if kept:
            scores = dealer.charged(kept, games).scores
            with self._seeded_rngs("tell kept", generation):
                algorithm.tell(kept, scores, self._tools)
        behaviours: dict[bytes, int] = {}
        self._last_rounds = []
        proposed = 0
        while proposed < population:
            with self._seeded_rngs(generation, *([proposed] if proposed else [])):
                genes = algorithm.ask(rng, population - proposed, self._tools)
            scored = dealer.charged(genes, games)
            if len(genes) < population:  # each round has numbered its behaviours from 0
                keys = scored.behaviour_keys()
                numbers = np.array([behaviours.setdefault(key, len(behaviours)) for key in keys])
                scored = _with_behaviours(scored, numbers[scored.scores.behaviours])
            self._tell(generation * population + proposed, genes, scored)
            proposed += len(genes)
            yield scored
        entries = dealer.entries(generation)
        sure_cases = entries if self._chosen else scored.scores.cases.shape[1]
        self._latest_extra = (dealer.cost.games - (population + len(kept)) * sure_cases) // entries

    def _mark_as_scored(self, first_id: int, genes: Sequence[Tree], scored: Scored) -> None:
        """Give a round's trees their ids and any pedigrees, and add them to `_last_rounds`."""
        if self.lineage:
            genes = self.lineage.add_round(first_id, genes, scored.trees)
        elif self.has_memory:
            genes = with_ids(genes, first_id)
        self._last_rounds.append(genes)

    def _tell(self, first_id: int, genes: Sequence[Tree], scored: Scored) -> None:
        self._mark_as_scored(first_id, genes, scored)
        with self._seeded_rngs("tell", first_id) if self.has_memory else contextlib.nullcontext():
            self._algorithm.tell(self._last_rounds[-1], scored.scores, self._tools)

    def generation(self, number: int, budget: int | None) -> tuple[Scored, Cost]:
        """Make a generation, as `rounds` does. Return it, and all that it has cost."""
        return _join_rounds(list(self.rounds(number, budget))), self.dealer.cost

    def best(self, generation: int) -> Scored | None:
        """Return the program that the algorithm names as its best, if any, scored at no cost."""
        if not self.has_memory:
            return None
        with self._seeded_rngs("best", generation):
            tree = self._algorithm.best()
        if tree is None:
            return None
        return self._score(self._encoding.programs([tree]), self.games(generation))

    def state(self) -> SearchState:
        """Return the state for a checkpoint. Raises `InputError` if it cannot be stored."""
        if not self.has_memory:
            return SearchState()
        try:
            attributes = attributes_to_json(self._algorithm.instance, self._alphabet)
        except InputError as error:
            raise self._algorithm.part.fault(f"its state cannot be stored: {error}") from None
        holder = SimpleNamespace(trees=self._inherited)
        inherited = attributes_to_json(holder, self._alphabet) if self._inherited else None
        return SearchState(
            attributes, inherited, self.has_stale_scores, self._chosen, self._latest_extra
        )

    def restore_state(self, state: SearchState) -> None:
        holder = SimpleNamespace(trees=[])
        if state.algorithm:
            set_attributes(self._algorithm.instance, state.algorithm, self._alphabet)
        if state.inherited:
            set_attributes(holder, state.inherited, self._alphabet)
        self._inherited = holder.trees
        self.has_stale_scores = state.has_stale_scores
        self._latest_extra = state.extra_games

    def restore_games(self, generation: int, state: SearchState) -> Games:
        """Return the games of a checkpoint's generation."""
        self._chosen = tuple(state.chosen_games)
        self.dealer.generation = generation
        return self.games(generation)

    def restore(
        self,
        generation: int,
        programs: Sequence[Tree],
        state: SearchState,
        origins: Sequence[Origin] | None,
    ) -> Scored:
        """Restore the search to the end of a generation, and return that generation rescored.

        The caller needs the scores to write the generation's row of the log again.
        """
        scored = self._score(programs, self.restore_games(generation, state))
        first_id, genes = generation * len(programs), self._encoding.genes(programs)
        if self.has_memory:
            self._mark_as_scored(first_id, genes, scored)
            self.restore_state(state)
        else:
            self._tell(first_id, genes, scored)
        if self.lineage:
            self.lineage.origins = list(origins or ())
        return scored

    def log(self, generation: int, scored: Scored) -> Mapping[str, float | None]:
        """Return the algorithm's own columns for a generation's row of the log."""
        if not self.has_memory:
            return {}
        others = [
            whose + name for name in scored.scores.measures for whose in ("", "best_", "mean_")
        ]
        with self._seeded_rngs("log", generation):
            return self._algorithm.log(others + ["invalid"] * scored.counts_invalid)

    def members(self) -> list[Member] | None:
        """Return the programs in the algorithm's archive, or None if it has no archive."""
        with self._seeded_rngs("members"):
            genes = self._algorithm.held_trees("members")
        if not genes:
            return None if genes is None else []
        return list(map(Member, self._encoding.programs(genes), map(individual_of, genes)))
