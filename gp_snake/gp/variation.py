"""Crossover and mutation. Each returns new, well-typed trees and leaves its parents as they were.

DEAP's use the global `random`, and its `cxOnePoint` never picks the root.
"""

from collections.abc import Callable, Sequence
from random import Random

from gp_snake.gp.growth import Grower, pick
from gp_snake.gp.language import Node, Tree, subtree_end


def _span(tree: Tree, start: int) -> slice:
    return slice(start, subtree_end(tree, start))


def _spliced(tree: Tree, span: slice, nodes: Sequence[Node]) -> Tree:
    child = Tree(tree)
    list.__setitem__(child, span, nodes)  # DEAP's own checks every node again
    return child


def _pick_of_type(rng: Random, tree: Tree, kind: type, places: range) -> int | None:
    """One of `places` at random whose node has the type, if any has."""
    if places and tree[place := pick(rng, places)].ret is kind:
        return place  # with one type, always: this spares a pass over the tree
    matching = [place for place in places if tree[place].ret is kind]
    return pick(rng, matching) if matching else None


def crossover(rng: Random, one: Tree, other: Tree) -> tuple[Tree, Tree]:
    """Swap the subtrees at a random node of each, root included."""
    here = pick(rng, range(len(one)))
    there = _pick_of_type(rng, other, one[here].ret, range(len(other)))
    if there is None:
        return one, other
    mine, theirs = _span(one, here), _span(other, there)
    return _spliced(one, mine, other[theirs]), _spliced(other, theirs, one[mine])


def subtree(rng: Random, tree: Tree, grower: Grower) -> Tree:
    """A random node, root included, gets a new random tree."""
    place = pick(rng, range(len(tree)))
    return _spliced(tree, _span(tree, place), grower.grow(rng, tree[place].ret))


def point(rng: Random, tree: Tree, grower: Grower) -> Tree:
    """A random node becomes another that takes the same arguments."""
    place = pick(rng, range(len(tree)))
    old = tree[place]
    others = [
        node
        for node in grower.nodes
        if node.ret is old.ret and node.arity == old.arity and node.name != old.name
        if not node.arity or node.args == old.args
    ]
    return _spliced(tree, slice(place, place + 1), [pick(rng, others)]) if others else tree


def hoist(rng: Random, tree: Tree, grower: Grower) -> Tree:
    """A random function is replaced by one of the subtrees inside it (after Kinnear, 1993)."""
    place = _pick_function(rng, tree)
    inside = range(place + 1, subtree_end(tree, place))
    chosen = _pick_of_type(rng, tree, tree[place].ret, inside)
    return tree if chosen is None else _spliced(tree, _span(tree, place), tree[_span(tree, chosen)])


def shrink(rng: Random, tree: Tree, grower: Grower) -> Tree:
    """A random function is replaced by a random leaf (Angeline, 1996)."""
    place = _pick_function(rng, tree)
    return _spliced(tree, _span(tree, place), [grower.leaf(rng, tree[place].ret)])


def _pick_function(rng: Random, tree: Tree) -> int:
    return pick(rng, [place for place, node in enumerate(tree) if node.arity] or [0])


Mutation = Callable[[Random, Tree, Grower], Tree]
MUTATIONS: dict[str, Mutation] = {
    "subtree": subtree,
    "point": point,
    "hoist": hoist,
    "shrink": shrink,
}
