"""From parents to offspring, by crossover and mutation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.gp.growth import Grower, pick
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Indices
from gp_snake.gp.streams import Stream

CrossoverFunction = Callable[[Stream, Tree, Tree], tuple[Tree, Tree]]
MutationFunction = Callable[[Stream, Tree, Grower], Tree]

# A parent's role. The first of a pair is followed by the second; one that is alone has no mate.
ELITE, FIRST, SECOND, ALONE = range(4)
NONE = -1


class Matings(NamedTuple):
    """For each child to be made, its own parent's place, and that parent's role."""

    parents: Indices
    roles: NDArray[np.uint8]


def roles_of_neighbours(count: int) -> NDArray[np.uint8]:
    """The roles of parents that are paired in the order in which they stand."""
    roles = np.full(count, SECOND, np.uint8)
    roles[::2] = FIRST
    if count % 2:
        roles[-1] = ALONE
    return roles


class Chances(NamedTuple):
    crossover: float  # for each pair
    mutation: float  # for each child


class Offspring(NamedTuple):
    """The children, and how each was made. A step whose result was too large does not count."""

    trees: Sequence[Tree]
    matings: Matings
    mates: Indices  # the place of the other parent, or NONE without a crossover
    mutations: Indices  # the place of the mutation in the variation's list, or NONE


@dataclass(frozen=True)
class Variation:
    """Makes children with any operators, tree by tree. `packed_variation` does the same faster."""

    grower: Grower
    crossover: CrossoverFunction
    mutations: Sequence[MutationFunction]

    def __call__(
        self, rng: Stream, trees: Sequence[Tree], matings: Matings, chances: Chances
    ) -> Offspring:
        """A child past the limit of size or depth is replaced by its own parent."""
        places, excess = matings.parents.tolist(), self.grower.excess
        children = [trees[place] for place in places]
        mates, mutations = np.full((2, len(children)), NONE)
        for own, role in enumerate(matings.roles.tolist()):
            if role == FIRST and rng.random() < chances.crossover:
                pair = self.crossover(rng, children[own], children[own + 1])
                for child, index, mate in zip(pair, (own, own + 1), (own + 1, own), strict=True):
                    if not excess(child):
                        children[index], mates[index] = child, places[mate]
            if role != ELITE and rng.random() < chances.mutation:
                chosen = pick(rng, range(len(self.mutations)))
                if not excess(mutant := self.mutations[chosen](rng, children[own], self.grower)):
                    children[own], mutations[own] = mutant, chosen
        return Offspring(children, matings, mates, mutations)
