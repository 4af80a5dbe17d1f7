"""Operators that keep a gomoku evaluation a weighted sum, and evolve its twelve weights.

A game's result is a noisy score. Small steps that are mixed across the population average that
noise out, where subtree crossover mostly breaks what works. Nothing here favours any pattern.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np
from deap.gp import PrimitiveTree as Tree
from numpy.random import Generator

from gp_snake import Language, plugin

PATTERNS = ["open-four", "four", "open-three", "three", "open-two", "two"]
CONSTANTS = ["0.5", "1", "2", "3", "5", "10", "100"]
# A weight is the product of two of the language's constants. These are all, from 0.25 to 10,000.
PAIRS = {float(a) * float(b): (a, b) for a, b in combinations_with_replacement(CONSTANTS, 2)}
LADDER = sorted(PAIRS)


def tree_of(rungs: Sequence[int], language: Language) -> Tree:
    """My six weighted counts, minus theirs."""
    counts = [f"{side}-{pattern}" for side in ("my", "their") for pattern in PATTERNS]
    terms = [
        ["mul", "mul", *PAIRS[LADDER[rung]], count]
        for rung, count in zip(rungs, counts, strict=True)
    ]
    mine, theirs = (reduce(lambda a, b: ["add", *a, *b], half) for half in (terms[:6], terms[6:]))
    return Tree(language.primitive_set.mapping[name] for name in ["sub", *mine, *theirs])


def rungs_of(tree: Tree) -> list[int]:
    factors = [float(node.name) for node in tree if node.name in CONSTANTS]
    return [LADDER.index(a * b) for a, b in zip(factors[::2], factors[1::2], strict=True)]


@plugin.initialisation
def random_weights(rng: Generator, count: int, language: Language) -> list[Tree]:
    return [tree_of(rng.integers(len(LADDER), size=12).tolist(), language) for _ in range(count)]


@plugin.crossover
def mix_weights(rng: Generator, one: Tree, other: Tree, language: Language) -> list[Tree]:
    """Each weight goes to either child."""
    children = rng.permuted([rungs_of(one), rungs_of(other)], axis=0)
    return [tree_of(rungs, language) for rungs in children.tolist()]


@plugin.mutation
def nudge_weights(rng: Generator, tree: Tree, language: Language, *, steps: int = 3) -> Tree:
    """A quarter of the weights move by up to so many rungs."""
    moves = rng.integers(-steps, steps + 1, 12) * (rng.random(12) < 0.25)
    return tree_of(np.clip(rungs_of(tree) + moves, 0, len(LADDER) - 1).tolist(), language)
