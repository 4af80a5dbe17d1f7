"""What `explain` reports about a program, on the command line and in Python."""

import dataclasses
import html
from dataclasses import InitVar, dataclass
from typing import Any

from gp_snake.base.words import aligned, html_table, with_interval
from gp_snake.gp.drawing import Box, as_svg
from gp_snake.gp.language import Tree
from gp_snake.problems.snake import analysis, english
from gp_snake.problems.snake.engine import machine
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.players import player_with
from gp_snake.problems.snake.pruning import pruned
from gp_snake.problems.snake.rules import Rules
from gp_snake.problems.snake.simulation import games_key

_SIMPLIFY_SECONDS = 3  # so that `explain` answers within ten seconds


@dataclass(frozen=True)
class Explanation:
    """A Snake program, simplified and put in plain English, as `gp_snake.explain` returns it.

    `str` gives the text that `gp-snake explain` prints, and a notebook shows a picture as well.

    Attributes:
        program: The program as it was given, as an S-expression.
        rules: The rules that it was explained under, as a mapping that the argument `rules`
            accepts.
        simplified: An S-expression, no larger than `program`, that plays every game with the same
            moves under these rules.
        fully_simplified: False if the program was too large for every simplification to be tried.
        nodes: The number of nodes in `simplified`.
        original_nodes: The number of nodes in `program`.
        states: The number of states in the program's minimal state machine.
        fingerprint: A digest of that machine. Programs with the same fingerprint play alike.
        english: The pruned program as indented rules in English, or `simplified` if there is no
            pruned program.
        pruned: None unless pruning was asked for. Otherwise a dict with the pruned `program`, which
            plays nearly alike, and its number of `nodes`. It reached the same length as the whole
            program in each of `trial_games` games. `length_difference` is the mean of its length
            minus the whole program's in `games` other games, and `interval` is that mean's 95%
            confidence interval.
        about: For a shipped program, its name and two sentences on how it plays under its own
            rules. Otherwise None.
    """

    program: str
    rules: dict[str, Any]
    simplified: str
    fully_simplified: bool
    nodes: int
    original_nodes: int
    states: int
    fingerprint: str
    english: str
    pruned: dict[str, Any] | None
    dialect: InitVar[Dialect]
    about: str | None = None

    def __post_init__(self, dialect: Dialect) -> None:
        self._dialect: Dialect
        object.__setattr__(self, "_dialect", dialect)

    @classmethod
    def of(cls, tree: Tree, rules: Rules, dialect: Dialect, prune: bool = False) -> "Explanation":
        """Return the explanation of a parsed program. Users call `gp_snake.explain` instead.

        Args:
            tree: The program.
            rules: The rules to explain it under.
            dialect: The language that the program was parsed in, with any sensors of a user's.
            prune: Whether to also remove the tests that made no difference in many games.

        Raises:
            InputError: One of the program's sensors does not suit the rules, or a user's sensor
                cannot be compiled or fails.
        """
        dialect.check_map_and_start((node.name for node in tree), rules)
        simple, is_complete = analysis.simplified_within(_SIMPLIFY_SECONDS, tree, rules, dialect)
        shown, facts = simple, None
        if prune:
            cut = pruned(simple, rules, dialect)
            shown = analysis.simplified_within(_SIMPLIFY_SECONDS, cut.tree, rules, dialect)[0]
            facts = {
                "program": str(shown),
                "nodes": len(shown),
                "trial_games": cut.trial_games,
                "games": cut.measured_games,
                "length_difference": cut.comparison.length_difference,
                "interval": cut.comparison.interval,
            }
        player = player_with(tree)
        return cls(
            program=str(tree),
            rules=rules.as_dict(),
            simplified=str(simple),
            fully_simplified=is_complete,
            nodes=len(simple),
            original_nodes=len(tree),
            states=machine.state_count(analysis.machine_of(simple, rules, dialect)),
            fingerprint=analysis.fingerprint(simple, rules, dialect),
            english=english.in_english(shown, dialect),
            pruned=facts,
            dialect=dialect,
            about=f"This is {player.name}. {player.about}" if player else None,
        )

    def as_dict(self) -> dict[str, Any]:
        """Return the attributes as a new dict that JSON can hold."""
        return dataclasses.asdict(self)

    def _facts(self) -> list[list[str]]:
        """Return the rows of the table of facts.

        The exact program's nodes, states and fingerprint would mislead beside a pruned program, so
        they are then left out.
        """
        rules = ["rules", Rules.from_dict(self.rules).title]
        if self.pruned:
            return [rules]
        nodes = ["nodes", f"{self.nodes}, from {self.original_nodes}"]
        return [nodes, rules, ["states", str(self.states)], ["fingerprint", self.fingerprint]]

    def _notes(self) -> list[str]:
        notes = [self.about] if self.about else []
        notes += [english.SKEW_NOTE] if Rules.from_dict(self.rules).has_quirks else []
        if (cut := self.pruned) and cut["nodes"] == self.nodes:
            notes.append("Pruning found no test to cut.")
        elif cut:
            difference = with_interval(cut["length_difference"], cut["interval"])
            notes.append(
                f"Approximate: pruned from {self.nodes} nodes to {cut['nodes']}, by cutting the "
                f"tests that made no difference in {cut['trial_games']:,} games. In "
                f"{cut['games']:,} others, its length minus the whole program's is {difference}."
            )
        return notes

    @property
    def _shown(self) -> str:
        """The program to display: the pruned one if there is one, and otherwise `simplified`."""
        return str(self.pruned["program"]) if self.pruned else self.simplified

    def __str__(self) -> str:
        return "\n\n".join([self._shown, self.english, aligned(self._facts()), *self._notes()])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self._notes())
        return (
            f'<div style="overflow: auto">{as_svg(boxes_of(self))}</div>'
            f"<pre>{html.escape(self.english)}</pre>{html_table(self._facts())}{notes}"
        )


def boxes_of(explanation: Explanation) -> list[Box]:
    """Return the boxes of the displayed program's picture, with how often each is reached."""
    dialect, rules = explanation._dialect, Rules.from_dict(explanation.rules)
    tree = dialect.parse(explanation._shown)
    shares = analysis.visit_shares(tree, rules, games_key(1), dialect)
    return english.flow_boxes(tree, shares, dialect)
