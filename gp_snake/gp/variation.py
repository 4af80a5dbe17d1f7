"""Crossover and mutation. Each returns new, well-typed trees and leaves its parents as they were.

DEAP's operators are not used: they draw from the global `random`, and its `cxOnePoint` never picks
the root.
"""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from gp_snake.gp.constants import redrawn
from gp_snake.gp.growth import Grower, pick
from gp_snake.gp.language import Node, Tree, children, subtree_end


def _span(tree: Tree, start: int) -> slice:
    return slice(start, subtree_end(tree, start))


def _spliced(tree: Tree, span: slice, nodes: Sequence[Node]) -> Tree:
    """Return a copy of `tree` with `nodes` in place of `span`."""
    child = Tree(tree)
    list.__setitem__(child, span, nodes)  # DEAP's `__setitem__` would check every node again
    return child


def _pick_of_type(rng: Generator, tree: Tree, kind: type, places: Sequence[int]) -> int | None:
    """Return a random one of `places` whose node has this type, or None if there is none."""
    if places and tree[place := pick(rng, places)].ret is kind:
        return place  # always the case in a set with one type, which saves a pass over the tree
    matching = [place for place in places if tree[place].ret is kind]
    return pick(rng, matching) if matching else None


def _crossover_places(rng: Generator, tree: Tree, function_bias: float | None) -> Sequence[int]:
    """Return the indices at which a crossover may cut the tree.

    Without a bias, these are all the indices. With a bias, they are the functions' indices with
    probability `function_bias`, and otherwise the leaves'.
    """
    if function_bias is None or len(tree) == 1:
        return range(len(tree))
    wants_function = rng.random() < function_bias
    return [place for place, node in enumerate(tree) if bool(node.arity) == wants_function]


def swap_subtrees(
    rng: Generator,
    one: Tree,
    other: Tree,
    *,
    function_bias: Annotated[float, Field(ge=0, le=1)] | None = None,
) -> tuple[Tree, Tree]:
    """The parents swap the subtrees at a random node of each, root included.

    `function_bias`, if given, is the chance of cutting at a function rather than at a leaf. Koza
    (1992) uses 0.9.
    """
    here = pick(rng, _crossover_places(rng, one, function_bias))
    there = _pick_of_type(rng, other, one[here].ret, _crossover_places(rng, other, function_bias))
    if there is None:
        return one, other
    mine, theirs = _span(one, here), _span(other, there)
    return _spliced(one, mine, other[theirs]), _spliced(other, theirs, one[mine])


def _subtree_sizes(tree: Tree) -> list[int]:
    sizes = [1] * len(tree)
    for place, arguments in reversed(list(enumerate(children(tree)))):
        sizes[place] += sum(sizes[argument] for argument in arguments)
    return sizes


def _size_fair_child(rng: Generator, receiver: Tree, donor: Tree) -> Tree:
    """Return `receiver` with a random subtree replaced by one from `donor`.

    A smaller or larger subtree is chosen with the odds that make the expected change in size zero.
    """
    span = _span(receiver, pick(rng, range(len(receiver))))
    size, sizes = span.stop - span.start, _subtree_sizes(donor)
    fitting = [place for place, node in enumerate(donor) if node.ret is receiver[span.start].ret]
    smaller = [place for place in fitting if sizes[place] < size]
    choices = [place for place in fitting if sizes[place] == size]
    larger = [place for place in fitting if size < sizes[place] <= 2 * size + 1]
    if smaller and larger and not (choices and rng.random() < 1 / size):
        loss = fmean(size - sizes[place] for place in smaller)
        gain = fmean(sizes[place] - size for place in larger)
        choices = larger if rng.random() < loss / (loss + gain) else smaller
    if not choices:
        return receiver
    return _spliced(receiver, span, donor[_span(donor, pick(rng, choices))])


def size_fair(rng: Generator, one: Tree, other: Tree) -> tuple[Tree, Tree]:
    """Each parent trades a subtree for one of, on average, the same size (Langdon, 2000).

    The new subtree has at most twice the nodes of the old, plus one. A parent is copied unchanged
    if its mate's subtrees offer no such choice.
    """
    return _size_fair_child(rng, one, other), _size_fair_child(rng, other, one)


def subtree(
    rng: Generator,
    tree: Tree,
    grower: Grower,
    *,
    max_depth: Annotated[int, Field(ge=0, le=100)] | None = None,
) -> Tree:
    """The subtree at a random node, root included, is replaced by a new random tree."""
    place = pick(rng, range(len(tree)))
    grown = grower.grow(rng, tree[place].ret, 0, -1 if max_depth is None else max_depth)
    return _spliced(tree, _span(tree, place), grown)


def alternatives(old: Node, grower: Grower) -> list[Node]:
    """Return the other nodes with the same return type and argument types as `old`."""
    return [
        node
        for node in grower.nodes
        if node.ret is old.ret and node.arity == old.arity and node.name != old.name
        if not node.arity or node.args == old.args
    ]


def point(rng: Generator, tree: Tree, grower: Grower) -> Tree:
    """A random node is replaced by another node that takes the same arguments."""
    place = pick(rng, range(len(tree)))
    others = alternatives(tree[place], grower)
    return _spliced(tree, slice(place, place + 1), [redrawn(pick(rng, others))]) if others else tree


def hoist(rng: Generator, tree: Tree, grower: Grower) -> Tree:
    """A random function is replaced by one of the subtrees inside it (after Kinnear, 1993)."""
    place = _pick_function(rng, tree)
    inside = range(place + 1, subtree_end(tree, place))
    chosen = _pick_of_type(rng, tree, tree[place].ret, inside)
    return tree if chosen is None else _spliced(tree, _span(tree, place), tree[_span(tree, chosen)])


def shrink(rng: Generator, tree: Tree, grower: Grower) -> Tree:
    """A random function is replaced by a random leaf (Angeline, 1996)."""
    place = _pick_function(rng, tree)
    return _spliced(tree, _span(tree, place), grower.ending(rng, tree[place].ret))


def _pick_function(rng: Generator, tree: Tree) -> int:
    """Return the index of a random function node, or 0 if the tree is a single leaf."""
    return pick(rng, [place for place, node in enumerate(tree) if node.arity] or [0])


# A function's keyword-only parameters are its options in a config, and the first line of its
# docstring describes it in `gp-snake list`.
CROSSOVERS: dict[str, Callable[..., tuple[Tree, Tree]]] = {
    "subtree": swap_subtrees,
    "size-fair": size_fair,
}
MUTATIONS: dict[str, Callable[..., Tree]] = {
    "subtree": subtree,
    "point": point,
    "hoist": hoist,
    "shrink": shrink,
}
