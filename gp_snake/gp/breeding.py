"""Making offspring from parents, by crossover and mutation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gp_snake.gp.growth import Grower, pick
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Indices

CrossoverFunction = Callable[[Generator, Tree, Tree], tuple[Tree, Tree]]
MutationFunction = Callable[[Generator, Tree, Grower], Tree]

# A parent's role. An ELITE is copied unchanged. A FIRST is paired for crossover with the SECOND
# that follows it. A parent that is ALONE has no mate, but may be mutated.
ELITE, FIRST, SECOND, ALONE = range(4)
NONE = -1


class Matings(NamedTuple):
    """For each child to be made, the index of its own parent, and that parent's role."""

    parents: Indices
    roles: NDArray[np.uint8]


def roles_of_neighbours(count: int) -> NDArray[np.uint8]:
    """Return the roles that pair up `count` parents in order. An odd one at the end is alone."""
    roles = np.full(count, SECOND, np.uint8)
    roles[::2] = FIRST
    if count % 2:
        roles[-1] = ALONE
    return roles


class Chances(NamedTuple):
    """The probabilities of crossover and mutation."""

    crossover: float  # for each pair
    mutation: float  # for each child


class Offspring(NamedTuple):
    """The children, and how each was made.

    A crossover or mutation that was undone, because its result was too large, is not recorded.
    """

    trees: Sequence[Tree]
    matings: Matings
    mates: Indices  # the index of the other parent, or NONE without a crossover
    mutations: Indices  # the index of the mutation in the variation's list, or NONE


@dataclass(frozen=True)
class Variation:
    """Makes children tree by tree, with any operators.

    `packed_variation.py` gives the same children faster, but only for some built-in operators.
    """

    grower: Grower
    crossover: CrossoverFunction
    mutations: Sequence[MutationFunction]

    def __call__(
        self, rng: Generator, trees: Sequence[Tree], matings: Matings, chances: Chances
    ) -> Offspring:
        """Return one child for each entry of `matings`, whose parents are indices into `trees`.

        A crossover or mutation is undone for a child that it takes past the limit of size or depth.
        """
        places, exceeded_limit = matings.parents.tolist(), self.grower.exceeded_limit
        children = [trees[place] for place in places]
        mates, mutations = np.full((2, len(children)), NONE)
        for own, role in enumerate(matings.roles.tolist()):
            if role == FIRST and rng.random() < chances.crossover:
                pair = self.crossover(rng, children[own], children[own + 1])
                for child, index, mate in zip(pair, (own, own + 1), (own + 1, own), strict=True):
                    if not exceeded_limit(child):
                        children[index], mates[index] = child, places[mate]
            if role != ELITE and rng.random() < chances.mutation:
                chosen = pick(rng, range(len(self.mutations)))
                if not exceeded_limit(
                    mutant := self.mutations[chosen](rng, children[own], self.grower)
                ):
                    children[own], mutations[own] = mutant, chosen
        return Offspring(children, matings, mates, mutations)
