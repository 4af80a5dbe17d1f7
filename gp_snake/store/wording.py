"""How a problem's programs and results are put in words, from stored data alone.

Each problem has a subclass of `Wording`. It needs no user's code, so any folder can be shown.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from gp_snake.base.words import Rows, counted
from gp_snake.config.spec import Spec
from gp_snake.gp.drawing import Box
from gp_snake.gp.language import Tree, outline
from gp_snake.gp.sexpr import ProgramText
from gp_snake.parts.collection import Parts

Result = Mapping[str, Any]  # what `Problem.judge` gives, as it stands in `summary.json`

# Each result has a `basis`: the word for what it was measured on. Cases that do not depend on
# chance are `TRAINING` cases if the run trained on them, and otherwise `FIXED` ones.
HELD_OUT, TRAINING, FIXED = "held-out", "training", "fixed"


def with_basis(figure: str, basis: str | None) -> str:
    """Return a figure's name with what it was measured on, such as "held-out length"."""
    if basis == FIXED:
        return f"{figure} on fixed cases"
    return f"{basis} {figure}" if basis else figure


def validation_title(bases: set[str | None], measure: str) -> str:
    """Return what `validation.csv` holds in runs with these bases.

    With fixed cases, it has the training score again.
    """
    words = sorted({"validation" if basis == HELD_OUT else TRAINING for basis in bases if basis})
    return f"{' or '.join(words) or 'final'} {measure}"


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


class Wording(ABC):
    """The words for one spec's problem.

    Attributes:
        name: Two runs have the same name here only if their programs are in the same language.
        measures: The name and axis title of each measure that is logged, with the score first.
    """

    case_noun = "game"  # what one of a program's cases is called
    result_names: ClassVar[Sequence[str]] = ()  # the keys of `result_columns` that every run has
    # What equal fingerprints mean. It completes the heading "children that ... a parent".
    same_fingerprint_phrase: ClassVar[str] = "have the same text as"

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.name = spec.config.problem
        self.measures: Mapping[str, str] = spec.config.usual_measures

    @abstractmethod
    def parse(self, text: str, source: str = "The program") -> Tree:
        """Read a stored program well enough to print and draw it."""

    @abstractmethod
    def comments(self, tree: Tree) -> dict[str, object]:
        """Return the `; key: value` comments, such as `rules`, that the program's file needs."""

    def check_comments(self, program: ProgramText, parts: Parts) -> None:  # noqa: B027
        """Raise `InputError` if the program's comments name a user's part that is missing."""

    @abstractmethod
    def result_rows(self, result: Result) -> Rows:
        """Return a result for people to read, as rows of a label and a value."""

    def result_columns(self, result: Result) -> dict[str, float]:
        """Return the columns of a study's `results.csv` beyond the measures, fitness and size."""
        return {}

    def shipped_programs(self) -> Mapping[str, Path]:
        """Return the file of each built-in program, by the name that users give for it."""
        return {}

    def rules_in_words(self, rules: Any) -> str | None:
        """Describe a value of the config's `rules`. Return None to show it as it is written."""
        return None

    def imposed_by_config(self) -> list[str]:
        """Return sentences on what the config gives every program, so that it need not evolve."""
        return []

    def exhibit(self, tree: Tree, parts: Parts) -> Exhibit:
        """Return what a report shows of a program, as far as the code of `parts` allows."""
        return Exhibit(tree, outline(tree))

    def quick_result(self, tree: Tree, parts: Parts) -> Result | None:
        """Return a result on new games for an unfinished run's report, if one is cheap to get."""
        return None

    def heading(self, result: Result) -> str:
        """Return what a result was measured on, such as "150 training cases"."""
        return counted(result["games"], f"{result['basis']} {self.case_noun}")

    def test_rows(self, summary: Mapping[str, Any]) -> Rows:
        """Return the champion's score in each test, as rows of a label and a value."""
        rows = []
        for name, result in summary.get("tests", {}).items():
            label, value = self.result_rows(result)[0]
            wins = self.result_columns(result).get("win_rate")
            words = f"{label} {value}" + (f", won {wins:.1%}" if wins else "")
            rows.append([f"test {name}", f"{words}, on {self.heading(result)}"])
        return rows

    def archive_heading(self, summary: Mapping[str, Any]) -> str:
        """Return what the archive's final scores were measured on, such as "200 held-out games"."""
        return self.heading(summary["champion"] | {"games": summary["archive_games"]})

    def archive_rows(self, summary: Mapping[str, Any]) -> Rows:
        """Return the archive's figures, as rows of a label and a value."""
        figures, basis = summary.get("archive", {}), summary["champion"]["basis"]
        forms = {
            "members": ("archive members", "{:,.0f}"),
            "coverage": (with_basis("coverage", basis), "{:.1%}"),
            "qd_score": (with_basis("QD score", basis), "{:,.6g}"),
            "hypervolume": (with_basis("hypervolume", basis), "{:,.6g}"),
        }
        return [
            [label, form.format(figures[k])] for k, (label, form) in forms.items() if k in figures
        ]


def wording_of(spec: Spec) -> Wording:
    wording: Wording = spec.problem_kind.find("Wording")(spec)
    return wording
