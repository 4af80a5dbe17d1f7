"""The (mu + lambda) strategy (Schwefel, 1977)."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from gp_snake.algorithms.tools import Tools, children_of, trees_at
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Floats, Scores
from gp_snake.gp.selection import uniform, uses_fitness


@uses_fitness("order")
class Plus:
    """Breeds from its parents, all equally likely, and keeps the fittest of parents and children.

    A child replaces a parent of equal fitness, so the search can drift across a plateau.
    """

    def __init__(
        self, goal: str | None, *, parents: Annotated[int, Field(ge=1, le=100_000)] = 10
    ) -> None:
        self.goal = goal
        self.capacity = parents
        self.parents: list[Tree] = []
        self.log_fitness: Floats = np.empty(0)

    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        if not self.parents:
            return tools.initial(rng, count)
        draw = partial(uniform, rng, len(self.parents))
        return children_of(rng, tools, self.parents, count, draw)

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        log_fitness = np.concatenate([scores.log_fitness, self.log_fitness])
        fittest = np.argsort(-log_fitness, kind="stable")[: self.capacity]
        self.parents = trees_at(trees, self.parents, fittest)
        self.log_fitness = log_fitness[fittest]

    def members(self) -> Sequence[Tree]:
        """Return the parents that have a finite score. Only a problem with a goal has others."""
        return self.parents[: np.isfinite(self.log_fitness).sum()] if self.goal else self.parents

    def kept(self) -> Sequence[Tree]:
        return self.parents
