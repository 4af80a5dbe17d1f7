"""Operators for snakes with memory: a mutation that adds a step above a subtree, and an encoding.

In the encoding, every program is `(if-a HALF MIRROR)`. The mirror swaps left with right, and the
bit `a` set with `a` clear. So `a` says which hand the snake is using, and whatever the snake learns
for one hand it knows for the other. The encoding says nothing about how to play.
"""

from deap import gp
from deap.gp import PrimitiveTree as Tree
from numpy.random import Generator

from gp_snake import Language, plugin

PAIRS = [("l", "r"), ("if-0", "if-2"), ("if-3", "if-5"), ("if-7", "if-8"), ("set-a", "clear-a")]
OPPOSITE = dict(PAIRS) | {right: left for left, right in PAIRS}
Nodes = list[gp.Primitive | gp.Terminal]


def mirror(half: Nodes, language: Language) -> Nodes:
    """The nodes that do with `a` clear what `half` does with `a` set, left for right."""
    tree, arguments, start = Tree(half), [], 1
    for _ in range(half[0].arity):
        span = tree.searchSubtree(start)
        arguments.append(mirror(half[span], language))
        start = span.stop
    name = half[0].name
    if name == "if-a":
        arguments.reverse()
    root = language.primitive_set.mapping[OPPOSITE.get(name, name)]
    return [root, *(node for argument in arguments for node in argument)]


def whole(half: Nodes, language: Language) -> Tree:
    root = language.primitive_set.mapping["if-a"]
    return Tree([root, *half, *mirror(half, language)])


def half_of(tree: Tree) -> Tree:
    return Tree(tree[tree.searchSubtree(1)])


def random_subtree(rng: Generator, tree: Tree) -> slice:
    span: slice = tree.searchSubtree(int(rng.integers(len(tree))))
    return span


@plugin.mutation
def wrap(rng: Generator, tree: Tree, language: Language) -> Tree:
    """Puts a random tree above a subtree, which takes the place of one of its leaves.

    A bit is of use only once it is both set and tested, and this adds either without losing code.
    """
    place = random_subtree(rng, tree)
    while len(new := language.grow(rng)) == 1:
        pass
    leaf = rng.choice([index for index, node in enumerate(new) if not node.arity])
    tree[place] = [*new[:leaf], *tree[place], *new[leaf + 1 :]]
    return tree


@plugin.initialisation
def mirrored_start(rng: Generator, count: int, language: Language) -> list[Tree]:
    trees: list[Tree] = []
    while len(trees) < count:
        if len(tree := whole(language.grow(rng), language)) <= language.max_size:
            trees.append(tree)
    return trees


@plugin.crossover
def mirrored_crossover(
    rng: Generator, one: Tree, other: Tree, language: Language
) -> tuple[Tree, Tree]:
    one, other = half_of(one), half_of(other)
    here, there = random_subtree(rng, one), random_subtree(rng, other)
    one[here], other[there] = other[there], one[here]
    return whole(one, language), whole(other, language)


@plugin.mutation
def mirrored_mutation(rng: Generator, tree: Tree, language: Language) -> Tree:
    """Wraps, replaces or hoists a subtree of the half."""
    half, kind = half_of(tree), rng.integers(3)
    if kind == 0:
        return whole(wrap(rng, half, language), language)
    old = Tree(half[place := random_subtree(rng, half)])
    half[place] = language.grow(rng) if kind == 1 else old[random_subtree(rng, old)]
    return whole(half, language)
