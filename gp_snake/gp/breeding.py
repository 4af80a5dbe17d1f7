"""From one scored generation to the next. A pure function of its arguments and the seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.gp.growth import Grower, pick
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Indices, Scores, best_first
from gp_snake.gp.selection import SelectionFunction
from gp_snake.gp.streams import ScalarStream, array_generator

CrossoverFunction = Callable[[ScalarStream, Tree, Tree], tuple[Tree, Tree]]
MutationFunction = Callable[[ScalarStream, Tree, Grower], Tree]

# A parent's role. The first of a pair is followed by the second; one that is alone has no mate.
ELITE, FIRST, SECOND, ALONE = range(4)
NONE = -1


class Matings(NamedTuple):
    """For each child to be made, its own parent's place, and that parent's role."""

    parents: Indices
    roles: NDArray[np.uint8]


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
    crossover_probability: float
    mutations: Sequence[MutationFunction]
    mutation_probability: float

    def __call__(self, rng: ScalarStream, trees: Sequence[Tree], matings: Matings) -> Offspring:
        """A child over the size limit is replaced by its own parent."""
        places, limit = matings.parents.tolist(), self.grower.max_size
        children = [trees[place] for place in places]
        mates, mutations = np.full((2, len(children)), NONE)
        for own, role in enumerate(matings.roles.tolist()):
            if role == FIRST and rng.random() < self.crossover_probability:
                pair = self.crossover(rng, children[own], children[own + 1])
                for child, index, mate in zip(pair, (own, own + 1), (own + 1, own), strict=True):
                    if len(child) <= limit:
                        children[index], mates[index] = child, places[mate]
            if role != ELITE and rng.random() < self.mutation_probability:
                chosen = pick(rng, range(len(self.mutations)))
                if len(mutant := self.mutations[chosen](rng, children[own], self.grower)) <= limit:
                    children[own], mutations[own] = mutant, chosen
        return Offspring(children, matings, mates, mutations)


def _one_of_each_behaviour(members: Indices, scores: Scores) -> Indices:
    """The smallest of each, which keeps dead code from piling up."""
    behaviours = scores.behaviours[members]
    order = np.lexsort((scores.sizes[members], behaviours))
    is_first = np.ones(len(order), np.bool_)
    is_first[1:] = behaviours[order[1:]] != behaviours[order[:-1]]
    return np.sort(members[order[is_first]])


@dataclass(frozen=True)
class Breeder:
    select: SelectionFunction
    vary: Callable[[ScalarStream, Sequence[Tree], Matings], Offspring]
    distinct: bool = False  # whether only one program of each behaviour may breed
    elites: int = 0  # on each island
    islands: int = 1
    migrants: int = 0
    migration_interval: int = 1

    def breed(self, seed: int, number: int, trees: Sequence[Tree], scores: Scores) -> Offspring:
        """Generation `number`. An island is a run of consecutive places."""
        selecting = array_generator(seed, "selection", number)
        parents, roles, start = (
            np.empty(len(scores), np.intp),
            np.full(len(scores), ELITE, np.uint8),
            0,
        )
        for members in self._inhabitants(number, scores):
            middle, end = start + self.elites, start + len(members)
            if self.distinct:
                members = _one_of_each_behaviour(members, scores)
            local = scores.take(members)
            if self.elites:
                parents[start:middle] = members[np.resize(best_first(local), self.elites)]
            if count := end - middle:
                parents[middle:end] = members[self.select(selecting, local, count)]
                roles[middle:end:2], roles[middle + 1 : end : 2] = FIRST, SECOND
                roles[end - 1] = ALONE if count % 2 else SECOND
            start = end
        return self.vary(ScalarStream(seed, "variation", number), trees, Matings(parents, roles))

    def _inhabitants(self, number: int, scores: Scores) -> list[Indices]:
        """Who may breed on each island. Copies of its best replace the worst of the next."""
        islands = np.array_split(np.arange(len(scores)), self.islands)
        if self.islands == 1 or not self.migrants or number % self.migration_interval:
            return islands
        ranked = [members[best_first(scores.take(members))] for members in islands]
        return [
            np.concatenate([members[: -self.migrants], ranked[index - 1][: self.migrants]])
            for index, members in enumerate(ranked)
        ]
