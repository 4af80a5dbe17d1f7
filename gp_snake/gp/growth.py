"""Random trees, and the ways to fill a first generation.

DEAP's generators use the global `random`, and fail on a type that has terminals but no function.
"""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, repeat
from typing import Annotated, TypeVar

from deap import gp
from numpy.random import Generator
from pydantic import Field

from gp_snake.base.errors import InputError
from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant, redrawn
from gp_snake.gp.language import Node, Tree, depth_of
from gp_snake.gp.vocabulary import vocabulary_of

Item = TypeVar("Item")

ATTEMPTS = 20  # tries at growing a tree within the limits, before settling for a smallest tree


def pick(rng: Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.random() * len(items))]


class _Urn:
    """Nodes to draw from in proportion to their weights."""

    def __init__(self, nodes: Iterable[Node], weights: Mapping[str, float]) -> None:
        self.nodes = [node for node in nodes if weights[node.name] > 0]
        self.bounds = list(accumulate(weights[node.name] for node in self.nodes))

    def draw(self, rng: Generator) -> Node:
        return self.nodes[
            bisect(self.bounds, rng.random() * self.bounds[-1], hi=len(self.nodes) - 1)
        ]


def _smallest_by_type(nodes: Sequence[Node], kinds: Iterable[type]) -> dict[type, tuple[int, int]]:
    """Return the size and depth of the smallest tree of each type for which a tree can be made."""
    smallest: dict[type, tuple[int, int]] = {}
    while True:
        found = [(node, least) for node in nodes if (least := _smallest_with_root(node, smallest))]
        better = {
            kind: min(options)
            for kind in kinds
            if (options := [least for node, least in found if issubclass(node.ret, kind)])
        }
        if better == smallest:
            return smallest
        smallest = better


def _smallest_with_root(
    node: Node, smallest: Mapping[type, tuple[int, int]]
) -> tuple[int, int] | None:
    """Return the size and depth of the smallest tree with `node` as its root.

    The result is None if one of the node's argument types is not in `smallest`.
    """
    if not node.arity:
        return 1, 0
    if not all(kind in smallest for kind in node.args):
        return None
    sizes, depths = zip(*(smallest[kind] for kind in node.args), strict=True)
    return 1 + sum(sizes), 1 + max(depths)


class Grower:
    """Makes random trees within the limits of size and depth.

    A branch normally ends in a leaf. If its type has no terminal, the branch ends in one of the
    smallest trees of that type instead. An *ending* is either of the two.

    Args:
        primitives: The nodes to draw from.
        weights: The relative probability of drawing each node, by its name.
        max_size: The most nodes that a tree may have.
        max_depth: The greatest depth that a tree may have, if there is a limit.

    Attributes:
        nodes: The nodes that can be drawn.
        unusable: The functions that take a type of which no tree can be made.
        smallest: For each type, the size and depth of its smallest tree.
        any_urns: For each type, all the nodes that return it.
        leaf_urns: For each type, the roots of its endings.

    Raises:
        InputError: No whole program can be made within the limits.
    """

    def __init__(
        self,
        primitives: gp.PrimitiveSetTyped,
        weights: Mapping[str, float],
        max_size: int,
        max_depth: int | None = None,
    ) -> None:
        self.root_type: type = primitives.ret
        self.max_size, self.max_depth = max_size, max_depth
        weighted = [
            constant(node, 0) if is_kind_of_constant(node) else node  # the 0 is redrawn in use
            for node in vocabulary_of(primitives).nodes
            if weights[node.name] > 0
        ]
        self.smallest = _smallest_by_type(weighted, {primitives.ret, *primitives.terminals})
        self.nodes = [node for node in weighted if _smallest_with_root(node, self.smallest)]
        self.unusable = [node for node in weighted if not _smallest_with_root(node, self.smallest)]
        self._check_root()
        self._has_constants = any(map(is_constant, self.nodes))
        self.any_urns, self.leaf_urns, self._function_urns = {}, {}, {}
        for kind, least in self.smallest.items():
            nodes = [node for node in self.nodes if issubclass(node.ret, kind)]
            self.any_urns[kind] = _Urn(nodes, weights)
            endings = (node for node in nodes if _smallest_with_root(node, self.smallest) == least)
            self.leaf_urns[kind] = _Urn(endings, weights)
            functions = _Urn((node for node in nodes if node.arity), weights)
            self._function_urns[kind] = functions if functions.nodes else self.leaf_urns[kind]

    def _check_root(self) -> None:
        if self.root_type not in self.smallest:
            needed = [self.root_type, *(kind for node in self.unusable for kind in node.args)]
            kind = [kind for kind in needed if kind not in self.smallest][-1]
            raise InputError(
                f"a tree could not end in type {kind.__name__}. Add a terminal of that type."
            )
        size, depth = self.smallest[self.root_type]
        if size > self.max_size:
            raise InputError(f"the smallest program has {size} nodes. Raise max_size.")
        if self.max_depth is not None and depth > self.max_depth:
            raise InputError(f"the smallest program has depth {depth}. Raise max_depth.")

    @property
    def has_leaves_of_every_type(self) -> bool:
        return all(size == 1 for size, _ in self.smallest.values())

    def exceeded_limit(self, tree: Sequence[Node]) -> str | None:
        """Describe the limit that a tree exceeds, or return None if the tree fits.

        The text completes the phrase "a tree of ...".
        """
        if len(tree) > self.max_size:
            return f"{len(tree)} nodes, and max_size is {self.max_size}"
        if self.max_depth is None or len(tree) <= self.max_depth + 1:
            return None
        if sum(map(isinstance, tree, repeat(gp.Primitive))) <= self.max_depth:
            return None  # a path has one function for each level, and counting them is quick
        depth = depth_of(tree)
        return (
            f"depth {depth}, and max_depth is {self.max_depth}" if depth > self.max_depth else None
        )

    def ending(self, rng: Generator, kind: type) -> list[Node]:
        """Return a random leaf of this type, or a smallest tree if the type has no terminal."""
        nodes, pending = [], [kind]
        while pending:
            nodes.append(node := redrawn(self.leaf_urns[pending.pop()].draw(rng)))
            pending += reversed(node.args) if node.arity else ()
        return nodes

    def grow(
        self, rng: Generator, kind: type, min_depth: int = 0, max_depth: int = -1
    ) -> list[Node]:
        """Return a random subtree of this type, within the limits of size and depth.

        Nodes shallower than `min_depth` are functions where the type has any, and nodes at
        `max_depth` begin endings. A negative `max_depth` sets no limit beyond the grower's own.
        Each failed attempt lowers `min_depth`, and after `ATTEMPTS` failures the result is an
        ending.
        """
        limits = [
            limit for limit in (max_depth, self.max_depth) if limit is not None and limit >= 0
        ]
        ending_depth = min(limits, default=self.max_size)
        for _ in range(ATTEMPTS):
            nodes: list[Node] = []
            pending = [(kind, 0)]
            while pending and len(nodes) < self.max_size:
                wanted, depth = pending.pop()
                urns = self._function_urns if depth < min_depth else self.any_urns
                node = (self.leaf_urns if depth >= ending_depth else urns)[wanted].draw(rng)
                nodes.append(node)
                if node.arity:
                    pending += [(argument, depth + 1) for argument in reversed(node.args)]
            if not pending and not self.exceeded_limit(nodes):
                return list(map(redrawn, nodes)) if self._has_constants else nodes
            min_depth -= 1  # a full tree of this depth may not fit at all
            if not pending:  # endings of more than one node have made the tree too deep
                ending_depth -= 1
        return self.ending(rng, kind)


def published(rng: Generator, grower: Grower, count: int) -> list[Tree]:
    """Every node is drawn at random by its weight, so most trees are tiny."""
    return [Tree(grower.grow(rng, grower.root_type)) for _ in range(count)]


def ramped(
    rng: Generator,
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
    """Return how many of `count` individuals are seed programs. There is at least one."""
    return max(1, round(share * count))


def seeded(
    rng: Generator,
    grower: Grower,
    count: int,
    *,
    programs: Sequence[Tree] = (),
    share: Annotated[float, Field(gt=0, le=1)] = 1.0,
) -> list[Tree]:
    """The given programs, in turn, fill `share` of the population; `published` makes the rest."""
    trees = published(rng, grower, count)
    places = seeded_places(share, count)
    for index in range(places):
        trees[index * count // places] = programs[index % len(programs)]
    return trees


# A function's keyword-only parameters are its options in a config, and the first line of its
# docstring describes it in `gp-snake list`.
INITIALISATIONS: dict[str, Callable[..., list[Tree]]] = {
    "published": published,
    "ramped": ramped,
    "seeded": seeded,
}
