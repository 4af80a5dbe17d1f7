"""Random trees, and the ways to fill a first generation.

DEAP's generators use the global `random`, and fail on a type that has terminals but no function.
"""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Annotated, TypeVar

from deap import gp
from pydantic import Field

from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant, redrawn
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.streams import RandomSource

Item = TypeVar("Item")

ATTEMPTS = 20  # at a tree within the size limit, before settling for a leaf


def pick(rng: RandomSource, items: Sequence[Item]) -> Item:
    return items[int(rng.random() * len(items))]


class _Urn:
    """Nodes to draw from in proportion to their weights."""

    def __init__(self, nodes: Iterable[Node], weights: Mapping[str, float]) -> None:
        self.nodes = [node for node in nodes if weights[node.name] > 0]
        self.bounds = list(accumulate(weights[node.name] for node in self.nodes))

    def draw(self, rng: RandomSource) -> Node:
        return self.nodes[
            bisect(self.bounds, rng.random() * self.bounds[-1], hi=len(self.nodes) - 1)
        ]


class Grower:
    """Makes random trees of at most `max_size` nodes.

    Args:
        primitives: The nodes to draw from. Every type needs a terminal of positive weight.
        weights: The odds of each node, by its name.
        max_size: The most nodes that a tree may have.
    """

    def __init__(
        self, primitives: gp.PrimitiveSetTyped, weights: Mapping[str, float], max_size: int
    ) -> None:
        self.root_type: type = primitives.ret
        self.max_size = max_size
        self.nodes = [
            constant(node, 0) if is_kind_of_constant(node) else node  # it is redrawn in use
            for node in primitives.mapping.values()
            if weights[node.name] > 0
        ]
        self._has_constants = any(map(is_constant, self.nodes))
        self.any_urns, self.leaf_urns, self._function_urns = {}, {}, {}
        for kind in {primitives.ret, *primitives.terminals}:
            nodes = [node for node in self.nodes if issubclass(node.ret, kind)]
            self.any_urns[kind] = _Urn(nodes, weights)
            self.leaf_urns[kind] = _Urn((node for node in nodes if not node.arity), weights)
            functions = _Urn((node for node in nodes if node.arity), weights)
            self._function_urns[kind] = functions if functions.nodes else self.leaf_urns[kind]

    def leaf(self, rng: RandomSource, kind: type) -> Node:
        return redrawn(self.leaf_urns[kind].draw(rng))

    def grow(
        self, rng: RandomSource, kind: type, min_depth: int = 0, max_depth: int = -1
    ) -> list[Node]:
        """A subtree with only functions above `min_depth`, and only leaves at `max_depth`."""
        for _ in range(ATTEMPTS):
            nodes: list[Node] = []
            pending = [(kind, 0)]
            while pending and len(nodes) < self.max_size:
                wanted, depth = pending.pop()
                urns = self._function_urns if depth < min_depth else self.any_urns
                node = (self.leaf_urns if depth == max_depth else urns)[wanted].draw(rng)
                nodes.append(node)
                if node.arity:
                    pending += [(argument, depth + 1) for argument in reversed(node.args)]
            if not pending:
                return list(map(redrawn, nodes)) if self._has_constants else nodes
            min_depth -= 1  # a full tree of this depth may not fit at all
        return [self.leaf(rng, kind)]


def published(rng: RandomSource, grower: Grower, count: int) -> list[Tree]:
    """Every node is drawn by its weight, so most trees are tiny."""
    return [Tree(grower.grow(rng, grower.root_type)) for _ in range(count)]


def ramped(
    rng: RandomSource,
    grower: Grower,
    count: int,
    *,
    min_depth: Annotated[int, Field(ge=0, le=10)] = 2,
    max_depth: Annotated[int, Field(ge=0, le=10)] = 5,
) -> list[Tree]:
    """Ramped half-and-half (Koza, 1992): for each depth, half full trees and half grown ones."""
    trees = []
    for index in range(count):
        depth = min_depth + index // 2 % (max_depth - min_depth + 1)
        trees.append(Tree(grower.grow(rng, grower.root_type, 1 if index % 2 else depth, depth)))
    return trees


def seeded_places(share: float, count: int) -> int:
    return max(1, round(share * count))


def seeded(
    rng: RandomSource,
    grower: Grower,
    count: int,
    *,
    programs: Sequence[Tree] = (),
    share: Annotated[float, Field(gt=0, le=1)] = 1.0,
) -> list[Tree]:
    """The given programs in turn, spread over `share` of the places; `published` for the rest."""
    trees = published(rng, grower, count)
    places = seeded_places(share, count)
    for index in range(places):
        trees[index * count // places] = programs[index % len(programs)]
    return trees


# A function's keyword-only parameters are its options in a config.
INITIALISATIONS: dict[str, Callable[..., list[Tree]]] = {
    "published": published,
    "ramped": ramped,
    "seeded": seeded,
}
