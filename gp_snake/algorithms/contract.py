"""The interface between a run and an algorithm, and the tools that the run gives the algorithm.

A generation is as many rounds of `ask` and `tell` as it takes to propose `population` trees. The
run scores, logs and checkpoints those trees. Like the operators, an algorithm sees genes rather
than programs: see `Encoding` in `gp/problem.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from gp_snake.gp.breeding import Chances, Matings, Offspring, roles_of_neighbours
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.scores import Indices, Scores
from gp_snake.gp.selection import SelectionFunction
from gp_snake.gp.streams import Stream
from gp_snake.store.state import attributes_to_json, set_attributes

# The config's keys that only `Generational` reads.
GENERATIONAL_KEYS = ("distinct", "islands", "elitism")


class Tools:
    """The operators that the config names, as a built-in algorithm uses them.

    A user's algorithm gets `gp_snake.Tools` from `plugins/algorithms.py`, which wraps this class
    and checks every call.

    Attributes:
        generation: The number of the generation that is being proposed, from 0.
        most_parents: The most parents given to any one call of `vary` so far. If it is 1, `vary`
            has had no pair to cross over.
        grower: The source of random subtrees, which also holds the limits of size and depth.
        chances: The config's probabilities of crossover and mutation.
        inherited: The trees that `initial` hands out before any new tree. An algorithm that has
            been made anew gets the trees of its predecessor in this way.
    """

    generation = 0
    most_parents = 0

    def __init__(
        self,
        grower: Grower,
        initialise: Callable[[Stream, Grower, int], list[Tree]],
        select: SelectionFunction,
        variation: Callable[[Stream, Sequence[Tree], Matings, Chances], Offspring],
        chances: Chances,
    ) -> None:
        self.grower, self._initialise = grower, initialise
        self._select, self._variation = select, variation
        self.chances = chances
        self.inherited: list[Tree] = []

    def initial(self, rng: Stream, count: int) -> Sequence[Tree]:
        """Return `count` trees to start from: any inherited ones, and then new ones."""
        old, self.inherited = self.inherited[:count], self.inherited[count:]
        return old if len(old) == count else [*old, *self.new_trees(rng, count - len(old))]

    def new_trees(self, rng: Stream, count: int) -> Sequence[Tree]:
        """Return `count` trees that are made by the config's `initialisation`."""
        return self._initialise(rng, self.grower, count)

    def select(self, rng: Generator, scores: Scores, count: int) -> Indices:
        """Return indices into `scores`, shaped (count,), chosen by the config's `selection`."""
        return self._select(rng, scores, count)

    def vary(self, rng: Stream, parents: list[Tree], chances: Chances) -> Sequence[Tree]:
        """Return one child for each parent. Neighbouring parents are paired for crossover."""
        self.most_parents = max(self.most_parents, len(parents))
        distinct = {id(tree): tree for tree in parents}
        place_of = {key: place for place, key in enumerate(distinct)}
        places = np.array([place_of[id(tree)] for tree in parents])
        return self._vary_distinct(rng, list(distinct.values()), places, chances)

    def vary_among(self, rng: Stream, trees: Sequence[Tree], parents: Indices) -> Sequence[Tree]:
        """Return one child for each index in `parents`, an array of indices into `trees`.

        This is `vary` with the config's chances, and without a Python loop over all the parents.
        """
        drawn, places = np.unique(parents, return_inverse=True)
        return self._vary_distinct(
            rng, [trees[place] for place in drawn.tolist()], places, self.chances
        )

    def _vary_distinct(
        self, rng: Stream, trees: Sequence[Tree], places: Indices, chances: Chances
    ) -> Sequence[Tree]:
        """Vary the parents at `places`. `trees` has no repeats, so each is packed only once."""
        matings = Matings(places, roles_of_neighbours(len(places)))
        return self.breed(rng, trees, matings, chances).trees

    def breed(
        self, rng: Stream, trees: Sequence[Tree], matings: Matings, chances: Chances
    ) -> Offspring:
        """Return the children of `matings`, with a record of how each was made.

        This is the general form of `vary`, in which a parent can also be copied unchanged as an
        elite.
        """
        return self._variation(rng, trees, matings, chances)


class Algorithm(ABC):
    """A search algorithm. Its state is its attributes, which `state.py` must be able to store."""

    resamples: ClassVar[bool] = False
    """The default of the config's `resample`.

    An algorithm that keeps old scores can compare them with new ones only if the games stay the
    same.
    """
    ignores: ClassVar[tuple[str, ...]] = ("selection", *GENERATIONAL_KEYS)
    """The config's keys that have no effect on this algorithm."""
    has_memory: ClassVar[bool] = True
    """Whether the algorithm remembers more than its last generation.

    If False, no state is stored, and a resumed run calls `tell` with the last generation again.
    """
    goal: str | None = None
    """The problem's goal, if any. A higher fitness is always better, unlike a higher score."""

    @abstractmethod
    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        """Return 1 to `count` trees to score. `count` is how many the generation still needs."""

    @abstractmethod
    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        """Receive the trees of the last `ask`, and their scores."""

    def members(self) -> Sequence[Tree] | None:
        """Return the trees in the archive, or None if the algorithm has no archive."""
        return None

    def kept(self) -> Sequence[Tree] | None:
        """Return the trees whose scores the algorithm holds, or None if it does not say.

        When old scores no longer compare with new ones, the run scores these trees again, and
        passes them to the `tell` of a new instance.
        """
        return None

    def log(self) -> Mapping[str, float | None]:
        """Return extra columns for the generation's row of the log."""
        return {}

    def state(self, alphabet: Sequence[Node]) -> str:
        """Return the state as JSON for a checkpoint. Raise `InputError` if it cannot be stored."""
        return attributes_to_json(self, alphabet)

    def restore(self, state: str, alphabet: Sequence[Node]) -> None:
        """Take on a state that `state` returned. An attribute that it lacks keeps its value."""
        stored = SimpleNamespace()
        set_attributes(stored, state, alphabet)
        vars(self).update(vars(stored))


def trees_at(newcomers: Sequence[Tree], kept: Sequence[Tree], places: Indices) -> list[Tree]:
    """Return the trees at these indices of `[*newcomers, *kept]`, without unpacking the others."""
    count = len(newcomers)
    return [newcomers[place] if place < count else kept[place - count] for place in places.tolist()]


def children_of(
    rng: Generator, tools: Tools, trees: Sequence[Tree], count: int, draw: Callable[[int], Indices]
) -> Sequence[Tree]:
    """Return `count` children of parents from `trees`. `draw(n)` gives the indices of n parents.

    If `count` is odd, one more parent is drawn, so that the last parent also has a mate.
    """
    children = tools.vary_among(rng, trees, draw(count + count % 2))
    return children[:count] if count % 2 else children
