"""The contract between a problem and all that evolves, stores, compares and draws its programs."""

import functools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from deap import gp

from gp_snake.gp.drawing import Box
from gp_snake.gp.language import Node, Tree, outline
from gp_snake.gp.scores import Floats, Goal, Scores, sign_of
from gp_snake.gp.sexpr import ProgramText
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.parallel.workers import Workers

Result = Mapping[str, Any]  # what `Problem.judge` gives, perhaps read back from `summary.json`


class Games(NamedTuple):
    """The first `number` games of the random stream `key`."""

    key: int
    number: int
    entries: tuple[int, ...] = ()  # of the config's `train`; without any, under its `rules`


class Scored(NamedTuple):
    """Programs and how they did. Every array has one row for each of `trees`."""

    trees: Sequence[Tree]
    scores: Scores
    logged: Sequence[str]  # the measures that the log has columns for
    # For each behaviour's number, bytes that are the same whenever it is met on these games.
    behaviour_keys: Callable[[], Iterable[bytes]]
    programs_played: int  # fewer than the trees, since programs that are alike are played once
    games_played: int
    counts_invalid: bool = False  # whether a program may have no finite score, and be the worst

    @property
    def means(self) -> dict[str, Floats]:
        """For each logged measure, each program's mean over the games."""
        return {name: self.scores.measures[name] for name in self.logged}


class Encoding:
    """Between *genes*, which operators vary, and programs, which are scored and stored.

    Both are trees of the problem's primitive set. This, the usual encoding, keeps them the same.
    """

    demand = ""
    """What a program must do to have genes, as in "it does not ..."."""

    counting = ""
    """How genes are counted, as in "it has 19 nodes..."."""

    def programs(self, genes: Sequence[Tree]) -> Sequence[Tree]:
        return genes

    def genes(self, programs: Sequence[Tree]) -> Sequence[Tree]:
        """The inverse of `programs`.

        If `programs` could not have made a tree, the result is wrong and nothing is raised.
        """
        return programs


class Exhibit(NamedTuple):
    """A program as a report shows it: plain data, which a problem fills in and a view draws."""

    simplified: Tree  # a tree, no larger, that always scores the same
    boxes: Sequence[Box]  # its picture
    notes: Sequence[str] = ()
    english: str | None = None
    replay: Mapping[str, Any] | None = None  # one game for the viewer, with `boxes` as its tree
    lacking: Sequence[str | None] = ()  # the copies of plug-ins without which there is no replay


class Problem(ABC):
    """A language of trees, and a way to score them.

    A problem is made by `cls(config, plugins)`, from an instance of its `settings` and the run's
    plug-ins. Readers of a run folder make one too, from plug-ins without their code. So making
    it is cheap, and only `primitive_set`, `fingerprint`, `score` and `judge` may need that code.
    """

    settings: ClassVar[Any]
    """Its subclass of `Config`."""
    title: ClassVar[str]
    """What a sentence calls it."""
    measures: Mapping[str, str]
    """What it logs of a program's games, with each axis title. Targets go by the first."""
    result_names: ClassVar[Sequence[str]] = ()
    """The keys of `result_columns`, as far as they are known before a run."""
    likeness: ClassVar[str] = "have the same text as"
    """What programs with one fingerprint do, as in "children that ... a parent"."""
    name: str
    """Equal for two runs only if their programs are in one language."""
    goal: Goal | None = None
    """Which way its score improves, if a user's problem says so. Scores may then be any numbers."""

    @property
    def measure(self) -> str:
        """The measure that targets and studies go by."""
        return next(iter(self.measures))

    @property
    def sign(self) -> int:
        """Times this, a higher `measure` is better."""
        return sign_of(self.goal)

    # The language

    @property
    @abstractmethod
    def primitive_set(self) -> gp.PrimitiveSetTyped:
        """The nodes that evolution may use."""

    @property
    def weights(self) -> Mapping[str, float]:
        """The odds of each node in a random tree, by its name."""
        return defaultdict(lambda: 1.0)

    def weight_kinds(self) -> set[str]:
        """The keys of the config's `node_weights` that some node of `primitive_set` comes under."""
        return set()

    @functools.cached_property
    def alphabet(self) -> Sequence[Node]:
        """The nodes of `primitive_set`. Trees packed by this very list need no repacking."""
        return vocabulary_of(self.primitive_set).nodes

    @property
    def encoding(self) -> Encoding:
        """The form in which programs are bred."""
        return Encoding()

    @abstractmethod
    def parse(self, text: str, source: str = "The program") -> Tree:
        """Read an S-expression, which may use more than `primitive_set`.

        Raises:
            InputError: It is no program. The message begins with `source`, and gives the position.
        """

    def read(self, program: ProgramText) -> Tree:
        """As `parse`, for a program whose comments may say what else it needs."""
        return self.parse(program.text, program.source)

    @abstractmethod
    def comments(self, tree: Tree) -> dict[str, object]:
        """The `; key: value` lines that make a file of this program complete, such as `rules`."""

    def fingerprint(self, tree: Tree) -> str:
        """A text that two well-typed trees share only if they always score alike."""
        return str(tree)

    def copy_for_plugin(self, tree: Tree) -> gp.PrimitiveTree:
        """A copy that a user's code may change."""
        return Tree(tree)

    @classmethod
    def shipped_programs(cls) -> Mapping[str, Path]:
        """The files of the programs that can be given by name."""
        return {}

    def doubts(self) -> Iterator[str]:
        """Warnings that only running a user's code can give."""
        yield from ()

    # Scoring

    @abstractmethod
    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        """Score programs, all on the same games. The result depends on trees and games alone.

        Args:
            trees: At least one, all well typed. They may be `PackedTrees`, which make each
                DEAP tree only when it is asked for.
            games: What each of them plays.
            workers: The cores or cluster to use.

        Raises:
            InputError: The settings or a user's code gave a fitness that is negative or no number.
        """

    @abstractmethod
    def under(self, rules: Any) -> "Problem":
        """This problem with another value of the config's `rules`. It takes this one's trees."""

    def combined_fitness(self, log_fitness: Floats) -> Floats:
        """From a row for each of several rules: the geometric mean, so none drowns the rest."""
        with np.errstate(invalid="ignore"):
            means = log_fitness.mean(axis=0)
        return np.where(np.isnan(means), -np.inf, means)  # a fitness of 0 outweighs an infinite one

    def score_briefly(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        """As `score`, but it may leave out the measures that cost extra."""
        return self.score(trees, games, workers)

    @abstractmethod
    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        """A champion's entry in `summary.json`. Raises as `score` does.

        It has `program`, `simplified`, `games`, `fitness`, `log_fitness`, and `mean_NAME` for each
        measure, and may have more. All of it can be written as JSON.
        """

    # Showing results

    def rules_in_words(self) -> str | None:
        """For a page. Without them, the page shows the config's `rules` as they are written."""
        return None

    def imposed(self) -> list[str]:
        """Sentences on what the config gives every program, and evolution did not have to find."""
        return []

    def result_heading(self, result: Result) -> str:
        """What a result was measured on, as in "On ...:"."""
        return f"{result['games']:,} held-out games"

    @abstractmethod
    def result_rows(self, result: Result) -> list[list[str]]:
        """A result for people: rows of a label and a value."""

    def result_columns(self, result: Result) -> dict[str, float]:
        """What a study's `results.csv` has beyond the measures, the fitness and the size."""
        return {}

    def exhibit(self, tree: Tree) -> Exhibit:
        """What a report shows of a program. It does without whatever needs absent code."""
        return Exhibit(tree, outline(tree))

    def quick_result(self, tree: Tree) -> Result | None:
        """For the report of an unfinished run: a result on new games, if one is cheap to have."""
        return None
