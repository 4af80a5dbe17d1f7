"""All that `explain` says of a program, on the command line and in Python."""

import dataclasses
import html
from dataclasses import InitVar, dataclass
from typing import Any

from gp_snake.gp.drawing import Box, as_svg
from gp_snake.gp.language import Tree
from gp_snake.snake import analysis, english
from gp_snake.snake.engine import machine
from gp_snake.snake.language import Dialect
from gp_snake.snake.players import player_with
from gp_snake.snake.pruning import pruned
from gp_snake.snake.rules import Rules
from gp_snake.snake.simulation import games_key
from gp_snake.words import aligned, html_table, with_interval

_SECONDS = 3  # for simplifying, so that `explain` answers within ten


@dataclass(frozen=True)
class Explanation:
    """A program in its simplest exact form. `str` gives what `gp-snake explain` prints."""

    program: str
    rules: dict[str, Any]
    simplified: str
    """It plays every game move for move as `program` does."""
    fully_simplified: bool
    """False if the program was too large to try every cut."""
    nodes: int
    original_nodes: int
    states: int
    """Of its minimal state machine."""
    fingerprint: str
    """Programs that share it play alike."""
    english: str
    """Of `simplified`; or, with `pruned`, of that program."""
    pruned: dict[str, Any] | None
    """If asked for: a shorter `program` that plays nearly alike, and how it was measured."""
    dialect: InitVar[Dialect]
    about: str | None = None
    """For a shipped program: its name, and two sentences on how it plays under its own rules."""

    def __post_init__(self, dialect: Dialect) -> None:
        self._dialect: Dialect
        object.__setattr__(self, "_dialect", dialect)

    @classmethod
    def of(cls, tree: Tree, rules: Rules, dialect: Dialect, prune: bool = False) -> "Explanation":
        dialect.check_map_and_start((node.name for node in tree), rules)
        simple, is_complete = analysis.simplified_within(_SECONDS, tree, rules, dialect)
        shown, facts = simple, None
        if prune:
            cut = pruned(simple, rules, dialect)
            shown = analysis.simplified_within(_SECONDS, cut.tree, rules, dialect)[0]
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
        return dataclasses.asdict(self)

    def _facts(self) -> list[list[str]]:
        """Those of the exact program would mislead beside a pruned one."""
        rules = ["rules", Rules.from_dict(self.rules).title]
        if self.pruned:
            return [rules]
        nodes = ["nodes", f"{self.nodes}, from {self.original_nodes}"]
        return [nodes, rules, ["states", str(self.states)], ["fingerprint", self.fingerprint]]

    def _notes(self) -> list[str]:
        notes = [self.about] if self.about else []
        notes += [english.SKEW_NOTE] if Rules.from_dict(self.rules).has_quirks else []
        if cut := self.pruned:
            difference = with_interval(cut["length_difference"], cut["interval"])
            notes.append(
                f"Approximate: pruned from {self.nodes} nodes to {cut['nodes']}, by cutting the "
                f"tests that made no difference in {cut['trial_games']:,} games. In "
                f"{cut['games']:,} others, its length minus the whole program's is {difference}."
            )
        return notes

    @property
    def _shown(self) -> str:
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
    """The picture of the program that it shows, with how often each branch is taken."""
    dialect, rules = explanation._dialect, Rules.from_dict(explanation.rules)
    tree = dialect.parse(explanation._shown)
    shares = analysis.visit_shares(tree, rules, games_key(1), dialect)
    return english.flow_boxes(tree, shares, dialect)
