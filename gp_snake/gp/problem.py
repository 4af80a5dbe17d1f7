"""The contract between a problem and the code that evolves its programs.

What is said of a problem's results is a separate contract: see `store/wording.py`.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from deap import gp

from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Floats, Scores

# The number of games in a random stream. All streams come from one cycle of 2**64 numbers, so a
# far larger number could reach another stream's games.
ENDLESS = 1_000_000_000
# A problem with rows splits them into these parts. "all" is every row, whatever its part.
RowPart = Literal["training", "validation", "held-out", "all"]


class Games(NamedTuple):
    """The first `number` games of the random stream `key`, or else those that are `chosen`.

    For a problem with rows, the games are all the rows of one `part`, or those that are `chosen`.
    """

    key: int
    number: int
    entries: tuple[int, ...] = ()  # indices into the config's `train`; if empty, `rules` applies
    is_brief: bool = False  # whether the measures that take extra work may be left out
    chosen: tuple[int, ...] = ()  # the games' numbers, if they were chosen one by one
    part: RowPart = "training"

    @property
    def numbers(self) -> Sequence[int]:
        return self.chosen or range(self.number)


class Scored(NamedTuple):
    """Programs and their scores. Every array has one row for each of `trees`."""

    trees: Sequence[Tree]
    scores: Scores
    logged: Sequence[str]  # the measures that the log has columns for
    # Returns a key for each behaviour, in the order of their numbers. Unlike its number, a
    # behaviour's key is the same in every batch that is scored on these games.
    behaviour_keys: Callable[[], Iterable[bytes]]
    programs_played: int  # can be fewer than the trees, since equivalent programs are played once
    games_played: int
    counts_invalid: bool = False  # whether a program may lack a finite score, and so rank last
    is_fixed: bool = False  # whether the cases are the same whatever the random stream

    @property
    def means(self) -> dict[str, Floats]:
        """For each logged measure, an array of each program's mean over the games."""
        return {name: self.scores.measures[name] for name in self.logged}


class Encoding:
    """Converts between *genes*, which operators vary, and programs, which are scored and stored.

    Both are trees of the problem's primitive set. In this default encoding they are the same trees.
    """

    demand = ""
    """What a program must do to be convertible to genes. Completes the error "it does not ..."."""

    counting = ""
    """How the size of genes is counted. Completes the error "it has 19 nodes..."."""

    def programs(self, genes: Sequence[Tree]) -> Sequence[Tree]:
        return genes

    def genes(self, programs: Sequence[Tree]) -> Sequence[Tree]:
        """Return the genes of programs. This is the inverse of `programs`.

        If `programs` could not have made a tree, the result is wrong and nothing is raised.
        """
        return programs


class Problem(ABC):
    """A language of trees, and a way to score them. It is made by `cls(config, parts)`."""

    @property
    @abstractmethod
    def primitive_set(self) -> gp.PrimitiveSetTyped:
        """The nodes that evolution may use. It is the same object each time."""

    @abstractmethod
    def parse(self, text: str, source: str = "The program") -> Tree:
        """Read an S-expression, or raise an `InputError` whose message begins with `source`."""

    @abstractmethod
    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        """Score well-typed trees on the same games. The result depends on these two alone."""

    @abstractmethod
    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        """Return a champion's `program`, `simplified`, `games`, fitness and means, for JSON."""

    @abstractmethod
    def with_rules(self, rules: Any) -> "Problem":
        """Return this problem under other `rules`. The new problem accepts this one's trees."""

    @property
    def weights(self) -> Mapping[str, float]:
        """The odds of drawing each node for a random tree, by the node's name."""
        return defaultdict(lambda: 1.0)

    @property
    def encoding(self) -> Encoding:
        """The form in which programs are bred."""
        return Encoding()

    @property
    def game_count(self) -> int:
        """How many training games there are to choose from."""
        return ENDLESS

    def fingerprint(self, tree: Tree) -> str:
        """Return a text that two trees share only if they always score alike."""
        return str(tree)

    def copy_for_plugin(self, tree: Tree) -> gp.PrimitiveTree:
        """Return a copy of the tree that a user's code may change."""
        return Tree(tree)

    def combined_fitness(self, log_fitness: Floats) -> Floats:
        """Average log fitnesses shaped (sets of rules, programs), so no rules outweigh others."""
        with np.errstate(invalid="ignore"):
            means = log_fitness.mean(axis=0)
        return np.where(np.isnan(means), -np.inf, means)  # a fitness of 0 outweighs an infinite one

    def check(self) -> None:  # noqa: B027
        """Raise `InputError` if a new run would go wrong in a way that the config cannot show."""
