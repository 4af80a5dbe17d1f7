"""What a run asks of an algorithm, and the tools that it lends it.

A generation is as many rounds of `ask` and `tell` as it takes to propose `population` trees. The
run scores, logs and checkpoints them. An algorithm sees genes, as the operators do.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from gp_snake.algorithms.state import attributes_to_json, set_attributes
from gp_snake.gp.breeding import Chances, Matings, Offspring, roles_of_neighbours
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.scores import Indices, Scores
from gp_snake.gp.selection import SelectionFunction
from gp_snake.gp.streams import Stream

# The config's keys that only `Generational` reads.
GENERATIONAL_KEYS = ("distinct", "islands", "elitism")


class Tools:
    """The config's operators. `plugins/algorithms.py` hands them to users with checks around."""

    generation = 0
    most_parents = 0  # in one call of `vary`; with 1, there has been no crossover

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

    def initial(self, rng: Stream, count: int) -> Sequence[Tree]:
        return self._initialise(rng, self.grower, count)

    def select(self, rng: Generator, scores: Scores, count: int) -> Indices:
        return self._select(rng, scores, count)

    def vary(self, rng: Stream, parents: list[Tree], chances: Chances) -> Sequence[Tree]:
        """One child for each parent. Neighbours are paired for crossover."""
        self.most_parents = max(self.most_parents, len(parents))
        distinct = {id(tree): tree for tree in parents}
        place_of = {key: place for place, key in enumerate(distinct)}
        places = np.array([place_of[id(tree)] for tree in parents])
        return self._vary_distinct(rng, list(distinct.values()), places, chances)

    def vary_among(self, rng: Stream, trees: Sequence[Tree], parents: Indices) -> Sequence[Tree]:
        """As `vary`, for the parents at these places of `trees`, without a loop over them."""
        drawn, places = np.unique(parents, return_inverse=True)
        return self._vary_distinct(
            rng, [trees[place] for place in drawn.tolist()], places, self.chances
        )

    def _vary_distinct(
        self, rng: Stream, trees: Sequence[Tree], places: Indices, chances: Chances
    ) -> Sequence[Tree]:
        """A tree is packed once, however often it is a parent."""
        matings = Matings(places, roles_of_neighbours(len(places)))
        return self.breed(rng, trees, matings, chances).trees

    def breed(
        self, rng: Stream, trees: Sequence[Tree], matings: Matings, chances: Chances
    ) -> Offspring:
        """The general form of `vary`, in which a parent can also pass unchanged as an elite."""
        return self._variation(rng, trees, matings, chances)


class Algorithm(ABC):
    """Its state is its attributes, which `state.py` must be able to store."""

    resamples: ClassVar[bool] = False
    """The default of the config's `resample`. Scores that are kept compare only on equal games."""
    ignores: ClassVar[tuple[str, ...]] = ("selection", *GENERATIONAL_KEYS)
    """The config's keys that have no effect on it."""
    has_memory: ClassVar[bool] = True
    """If not, it is restored by being told its last generation again, and has no stored state."""
    goal: str | None = None
    """The problem's, if it has one. Fitness is always better higher, but a measure need not be."""

    @abstractmethod
    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        """From 1 to `count` trees to score. `count` is what the generation still lacks."""

    @abstractmethod
    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        """The trees of the last `ask`, and how they did."""

    def members(self) -> Sequence[Tree] | None:
        """The trees that it keeps, or None if it has no archive."""
        return None

    def kept(self) -> Sequence[Tree]:
        """The trees whose scores it holds. Under new rules, a new instance is told of them."""
        return []

    def log(self) -> Mapping[str, float | None]:
        """More columns for the generation's row of the log."""
        return {}

    def state(self, alphabet: Sequence[Node]) -> str:
        """As JSON, for a checkpoint. Raises `InputError` if it cannot be stored."""
        return attributes_to_json(self, alphabet)

    def restore(self, state: str, alphabet: Sequence[Node]) -> None:
        set_attributes(self, state, alphabet)


def trees_at(newcomers: Sequence[Tree], kept: Sequence[Tree], places: Indices) -> list[Tree]:
    """The trees at these places of `[*newcomers, *kept]`. Only those are unpacked."""
    count = len(newcomers)
    return [newcomers[place] if place < count else kept[place - count] for place in places.tolist()]


def children_of(
    rng: Generator, tools: Tools, trees: Sequence[Tree], count: int, draw: Callable[[int], Indices]
) -> Sequence[Tree]:
    """`count` children of parents whose places come from `draw`. Even a lone child has a mate."""
    children = tools.vary_among(rng, trees, draw(count + count % 2))
    return children[:count] if count % 2 else children
