"""The contract between a problem and the code that evolves, stores and shows its programs."""

import functools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from deap import gp

from gp_snake.base.parallel.workers import Workers
from gp_snake.base.words import counted
from gp_snake.gp.drawing import Box
from gp_snake.gp.language import Node, Tree, outline
from gp_snake.gp.scores import Floats, Goal, Scores, sign_of
from gp_snake.gp.sexpr import ProgramText
from gp_snake.gp.vocabulary import vocabulary_of

Result = Mapping[str, Any]  # what `Problem.judge` gives, perhaps read back from `summary.json`

# A run adds to each result its `basis`: the word for what it was measured on. Cases that do not
# depend on chance are `TRAINING` cases if the run trained on them, and otherwise `FIXED` ones.
HELD_OUT, TRAINING, FIXED = "held-out", "training", "fixed"


def with_basis(figure: str, basis: str | None) -> str:
    """Return a figure's name with what it was measured on, such as "held-out length"."""
    if basis == FIXED:
        return f"{figure} on fixed cases"
    return f"{basis} {figure}" if basis else figure


class Games(NamedTuple):
    """The first `number` games of the random stream `key`."""

    key: int
    number: int
    entries: tuple[int, ...] = ()  # indices into the config's `train`; if empty, `rules` applies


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


class Exhibit(NamedTuple):
    """A program as a report shows it: plain data, which a problem fills in and a view draws."""

    simplified: Tree  # a tree, no larger, that always scores the same
    boxes: Sequence[Box]  # the program's picture
    notes: Sequence[str] = ()
    english: str | None = None
    replay: Mapping[str, Any] | None = None  # one game for the viewer, with `boxes` as its tree
    # If the replay is missing because plug-ins are not loaded: the path of each one's stored copy,
    # or None where there is no copy.
    lacking: Sequence[str | None] = ()


class Problem(ABC):
    """A language of trees, and a way to score them.

    A problem is made by `cls(config, plugins)`, from an instance of its `settings` and the run's
    plug-ins. Code that reads a run folder also makes a problem, from plug-ins whose code is not
    loaded. So the constructor must be cheap, and only `primitive_set`, `fingerprint`, `score` and
    `judge` may need the plug-ins' code.
    """

    settings: ClassVar[Any]
    """The problem's subclass of `Config`."""
    title: ClassVar[str]
    """The problem's name as it is written in a sentence."""
    case_noun: ClassVar[str] = "game"
    """What one of a program's cases is called in a sentence."""
    measures: Mapping[str, str]
    """The name and axis title of each measure that is logged. Targets use the first measure."""
    result_names: ClassVar[Sequence[str]] = ()
    """The keys of `result_columns`, as far as they are known before a run."""
    same_fingerprint_phrase: ClassVar[str] = "have the same text as"
    """What equal fingerprints mean. Completes the heading "children that ... a parent"."""
    name: str
    """Two runs have the same problem name only if their programs are in the same language."""
    goal: Goal | None = None
    """The direction in which the score improves, if a user's problem declares one.

    With a goal, scores may be any numbers.
    """

    @property
    def measure(self) -> str:
        """The name of the measure that targets and studies use."""
        return next(iter(self.measures))

    @property
    def sign(self) -> int:
        """1 if a higher `measure` is better, and -1 if a lower one is."""
        return sign_of(self.goal)

    # The language

    @property
    @abstractmethod
    def primitive_set(self) -> gp.PrimitiveSetTyped:
        """The nodes that evolution may use."""

    @property
    def weights(self) -> Mapping[str, float]:
        """The relative probability of drawing each node for a random tree, by the node's name."""
        return defaultdict(lambda: 1.0)

    def weight_kinds(self) -> set[str]:
        """Return the keys of the config's `node_weights` that apply to a node of this problem."""
        return set()

    @functools.cached_property
    def alphabet(self) -> Sequence[Node]:
        """The nodes of `primitive_set`. Trees packed with this same list need no repacking."""
        return vocabulary_of(self.primitive_set).nodes

    @property
    def encoding(self) -> Encoding:
        """The form in which programs are bred."""
        return Encoding()

    @abstractmethod
    def parse(self, text: str, source: str = "The program") -> Tree:
        """Read an S-expression, which may use nodes that are not in `primitive_set`.

        Raises:
            InputError: The text is not a program. The message begins with `source`, and gives the
                position of the mistake.
        """

    def read(self, program: ProgramText) -> Tree:
        """Parse a program whose comments may say what else it needs. Raises as `parse` does."""
        return self.parse(program.text, program.source)

    @abstractmethod
    def comments(self, tree: Tree) -> dict[str, object]:
        """Return the `; key: value` comments, such as `rules`, that the program's file needs."""

    def fingerprint(self, tree: Tree) -> str:
        """Return a text that two well-typed trees share only if they always score alike."""
        return str(tree)

    def copy_for_plugin(self, tree: Tree) -> gp.PrimitiveTree:
        """Return a copy of the tree that a user's code may change."""
        return Tree(tree)

    @classmethod
    def shipped_programs(cls) -> Mapping[str, Path]:
        """Return the file of each built-in program, by the name that users give for it."""
        return {}

    def check_for_new_run(self) -> None:  # noqa: B027
        """Raise `InputError` for a mistake that can be found only by running a user's code."""

    # Scoring

    @abstractmethod
    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        """Score programs, all on the same games. The result depends on trees and games alone.

        Args:
            trees: At least one, all well typed. They may be `PackedTrees`, which make each
                DEAP tree only when it is asked for.
            games: The games that each program plays.
            workers: The cores or cluster to use.

        Raises:
            InputError: The settings or a user's code gave a negative or non-numeric fitness.
        """

    @abstractmethod
    def with_rules(self, rules: Any) -> "Problem":
        """Return this problem with another value of the config's `rules`.

        The new problem accepts this problem's trees.
        """

    def combined_fitness(self, log_fitness: Floats) -> Floats:
        """Combine log fitnesses shaped (sets of rules, programs) into one for each program.

        The result is the log of the geometric mean, so that no set of rules outweighs the others.
        """
        with np.errstate(invalid="ignore"):
            means = log_fitness.mean(axis=0)
        return np.where(np.isnan(means), -np.inf, means)  # a fitness of 0 outweighs an infinite one

    def score_briefly(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        """Score as `score` does, but perhaps without the measures that take extra work."""
        return self.score(trees, games, workers)

    @abstractmethod
    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        """Measure a champion, and return its entry in `summary.json`. Raises as `score` does.

        The entry has `program`, `simplified`, `games`, `fitness`, `log_fitness`, and `mean_NAME`
        for each measure, and may have more keys. All of it can be written as JSON.
        """

    # Showing results

    def rules_in_words(self) -> str | None:
        """Describe the rules for a page. Return None to show the config's `rules` as written."""
        return None

    def imposed_by_config(self) -> list[str]:
        """Return sentences on what the config gives every program, so that it need not evolve."""
        return []

    def result_heading(self, result: Result) -> str:
        """Return what a result was measured on, such as "150 training cases"."""
        return counted(result["games"], f"{result['basis']} {self.case_noun}")

    @abstractmethod
    def result_rows(self, result: Result) -> list[list[str]]:
        """Return a result for people to read, as rows of a label and a value."""

    def result_columns(self, result: Result) -> dict[str, float]:
        """Return the columns of a study's `results.csv` beyond the measures, fitness and size."""
        return {}

    def exhibit(self, tree: Tree) -> Exhibit:
        """Return what a report shows of a program, except what needs code that is not loaded."""
        return Exhibit(tree, outline(tree))

    def quick_result(self, tree: Tree) -> Result | None:
        """Return a result on new games for an unfinished run's report, if one is cheap to get."""
        return None
