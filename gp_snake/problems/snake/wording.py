"""The words for Snake's programs and results."""

import functools
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gp_snake.base.parallel.workers import open_workers
from gp_snake.base.words import Rows
from gp_snake.config.spec import PartRecord, Spec
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import title_of
from gp_snake.gp.sexpr import ProgramText
from gp_snake.parts.collection import Parts
from gp_snake.problems.snake import analysis, english, recording, simulation
from gp_snake.problems.snake.language import BUILT_IN, Dialect
from gp_snake.problems.snake.players import shipped_files
from gp_snake.problems.snake.rules import Rules
from gp_snake.store.wording import Exhibit, Result, Wording

log = logging.getLogger(__name__)

_SHOWN_SEED = 1  # the seed of the games that a report shows, as `simulate --seed` takes it
_QUICK_GAMES = 1000
# A comment `; sensor NAME: DIGEST FILE` in a program's file says that it asks a user's sensor.
_SENSOR_COMMENT = re.compile(r"^; sensor (\S+): ([0-9a-f]{8}) ?(.*)", re.MULTILINE)


class SnakeWording(Wording):
    result_names = ("win_rate",)
    same_fingerprint_phrase = "play exactly like"

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        own = {name: title_of(name) for name in spec.names_of("measure")}
        titles = {**spec.config.optional_measures, **own}
        self._asked = {name: titles[name] for name in spec.config.asked_measures(titles)}
        self.measures = {**self.measures, **self._asked}

    @functools.cached_property
    def rules(self) -> Rules:
        rules: Rules = self.spec.config.rules.build()
        return rules

    @functools.cached_property
    def dialect(self) -> Dialect:
        """The run's language, in which a user's sensor cannot play."""
        return self.dialect_with(Parts())

    def dialect_with(self, parts: Parts) -> Dialect:
        names = self.spec.names_of("sensor")
        return Dialect(parts.of_kind("sensor"), names) if names else BUILT_IN

    def sensors_of(self, tree: Tree) -> list[PartRecord]:
        """Return the user's sensors that the tree asks."""
        asked = (self.dialect.sensors[n] for n in self.dialect.asked_by(node.name for node in tree))
        return [part for sensor in asked if (part := self.spec.find("sensor", sensor.name))]

    def parse(self, text: str, source: str = "The program") -> Tree:
        return self.dialect.parse(text, source)

    def comments(self, tree: Tree) -> dict[str, object]:
        return {"rules": self.rules} | {
            f"sensor {part.name}": f"{part.sha256[:8]} {part.file or ''}".strip()
            for part in self.sensors_of(tree)
        }

    def check_comments(self, program: ProgramText, parts: Parts) -> None:
        """A missing sensor is an error, and a changed one gives a warning.

        Without this, a built-in sensor of the same name would silently take a missing one's place.
        """
        needed = []
        for name, digest, file in _SENSOR_COMMENT.findall(program.text):
            needed.append(PartRecord("sensor", name, name, digest, file=file.strip() or None))
            if (part := parts.find("sensor", name)) and not part.sha256.startswith(digest):
                changed = part.file.path if part.file else part.function
                log.warning("Warning: %s has changed since %s was made.", changed, program.source)
        parts.require(needed, program.folder or Path(), program.source)

    def shipped_programs(self) -> Mapping[str, Path]:
        return shipped_files()

    def rules_in_words(self, rules: Any) -> str:
        return str(rules.build().in_words)

    def imposed_by_config(self) -> list[str]:
        sentences = [f"The language is: {', '.join(self.spec.config.functions)}."]
        if self.spec.settings["stride"] == 2:
            sentences.append("Every move is made twice (stride: 2).")
        return sentences

    def result_rows(self, result: Result) -> Rows:
        asked = [name for name in self._asked if f"mean_{name}" in result]
        rows = [[name, f"{result[f'mean_{name}']:.4g}"] for name in asked]
        return simulation.result_rows(result) + rows

    def result_columns(self, result: Result) -> dict[str, float]:
        return {"win_rate": result["endings"]["won"] / result["games"]}

    def _lacking(self, tree: Tree, parts: Parts) -> list[PartRecord]:
        return [part for part in self.sensors_of(tree) if not parts.find(part.kind, part.name)]

    def exhibit(self, tree: Tree, parts: Parts) -> Exhibit:
        rules, dialect = self.rules, self.dialect_with(parts)
        simple = analysis.simplified(tree, rules, dialect)
        shares = replay = None
        if not (lacking := self._lacking(simple, parts)):
            key = simulation.games_key(_SHOWN_SEED)
            shares = analysis.visit_shares(simple, rules, key, dialect)
            game = recording.shown_game(simple, rules, _SHOWN_SEED, dialect)
            replay = recording.recording(simple, game, rules, dialect, shares)
        return Exhibit(
            simple,
            english.flow_boxes(simple, shares, dialect),
            notes=[english.SKEW_NOTE] if rules.has_quirks else [],
            english=english.in_english(simple, dialect),
            replay=replay,
            lacking=[part.file for part in lacking],
        )

    def quick_result(self, tree: Tree, parts: Parts) -> Result | None:
        if self._lacking(tree, parts):
            return None
        with open_workers() as workers:
            summary = simulation.simulate(
                [tree], self.rules, _QUICK_GAMES, _SHOWN_SEED, workers, self.dialect_with(parts)
            )
        result = summary.programs[0].as_dict()
        # These come from the published formula, which may not be the run's.
        del result["fitness"], result["log_fitness"]
        return result
