"""The playground: games and scores of the programs that a user types."""

import contextlib
import dataclasses
from collections.abc import Sequence

from gp_snake.base.errors import InputError, quoted
from gp_snake.config.values import canonical_name
from gp_snake.config.yamltext import read_yaml
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree, to_indented_text
from gp_snake.gp.sexpr import ProgramText
from gp_snake.parts.part import Part
from gp_snake.problems.snake import simulation
from gp_snake.problems.snake.config import parse_rules
from gp_snake.problems.snake.english import definition
from gp_snake.problems.snake.maps import says_no_map, shipped_maps
from gp_snake.problems.snake.players import player_with, shipped_players
from gp_snake.problems.snake.programs import snake_with
from gp_snake.problems.snake.published import published_generation
from gp_snake.problems.snake.rules import PRESETS, Rules
from gp_snake.runs.program_sources import read_program, require_same_problem
from gp_snake.web.workbench.playing import EDITOR_WIDTH, check_size, game_view
from gp_snake.web.workbench.reading import Json

MAX_SIDE, MAX_STARVATION = 50, 5_000
# A score uses the same games as `simulate`, or as many of them as can be played in the time.
GAMES, SECONDS = 1000, 3.0
_SIDES = (6, 8, 10, 11, 12, 14, 16, 20, 24, 32)  # of the square boards in `on_other_boards`
_GAMES_FOR_A_SIDE, _SECONDS_FOR_A_SIDE = 100, 0.5


class Playground:
    """Plays and scores typed programs. A text is always read as a program, never as a path."""

    def __init__(self, trusted: Sequence[Part]) -> None:
        self._snake = snake_with([part for part in trusted if part.kind == "sensor"])

    def offer(self) -> Json:
        """Return the shipped programs, sensors and maps that the playground offers."""
        maps = {name: parse_rules({"map": name}, name, folder=None).map for name in shipped_maps()}
        return {
            "programs": self._shipped(),
            "sensors": self._sensors(),
            "maps": [{"name": name, "rows": rows} for name, rows in maps.items()],
        }

    def _shipped(self) -> list[Json]:
        return [
            {
                "name": player.name,
                "about": player.about,
                "record": player.record,
                "is_evolved": player.is_evolved,
                "program": to_indented_text(player.tree, EDITOR_WIDTH),
                "rules": player.rules,
            }
            for player in shipped_players().values()
        ]

    def _sensors(self) -> list[tuple[str, str]]:
        """Return the name of each branching node, with the definition of its sensor."""
        dialect = self._snake.dialect
        return [(name, definition(dialect.sensors[n])) for name, n in dialect.branches.items()]

    def _tree(self, text: str, source: str) -> Tree:
        require_same_problem(program := ProgramText(text, source), self._snake)
        return check_size(read_program(program, self._snake))

    def _rules(self, program: str, given: str) -> Rules:
        """Return the rules in the program's `; rules:` comment, or else the `given` rules.

        So a pasted champion brings its rules with it, as it does on the command line.
        """
        rules = parse_rules(sexpr.comment("rules", program) or given, "The playground", folder=None)
        if max(rules.width, rules.height) > MAX_SIDE or rules.starvation > MAX_STARVATION:
            raise InputError(
                f"The page plays on up to {MAX_SIDE} cells a side, with a starvation of up to "
                f"{MAX_STARVATION:,}. For {quoted(rules.title, 100)}, use `gp-snake simulate`."
            )
        return rules

    def rule_fields(self, program: str, given: str) -> Json:
        """Return the values for the fields of the rules, even if the rules cannot be played.

        Only rules that can be played have a title.
        """
        own = sexpr.comment("rules", program)
        try:
            rules = self._rules(program, given)
            title, sizes = rules.in_words, rules.as_dict()
        except InputError:
            written = read_yaml(own or given, "The playground", has_lines=False).data
            written = written if isinstance(written, dict) else {"preset": written}
            preset = PRESETS.get(canonical_name(written.get("preset")), PRESETS["standard"])
            title, sizes = None, preset.as_dict() | written | {"preset": preset.preset}
            sizes["map"] = None if says_no_map(sizes.get("map") or "none") else sizes["map"]
        return {"sizes": sizes, "rules_title": title, "brings_rules": bool(own)}

    def game(self, program: str, given_rules: str, seed: int) -> Json:
        tree, rules = self._tree(program, "The program"), self._rules(program, given_rules)
        player, is_published = player_with(tree), published_generation(tree) is not None
        return game_view(tree, rules, seed, self._snake.dialect) | {
            "player": player and player.name,
            "needs_original_rules": is_published and not rules.has_quirks,
            "indented": to_indented_text(tree, EDITOR_WIDTH),
            "nodes": len(tree),
            "rules": str(rules),
            **self.rule_fields(program, given_rules),
        }

    def score(self, program: str, given_rules: str, began: str | None) -> Json:
        """Return the program's score.

        `began` is the program that the user began with. If that is a different program, also return
        its score and the paired difference between the two.
        """
        trees, rules = [self._tree(program, "The program")], self._rules(program, given_rules)
        if began and (first := self._tree(began, "The program that you began with")) != trees[0]:
            # The rules may have changed to ones that only the edited program can play under.
            with contextlib.suppress(InputError):
                self._snake.dialect.check_playable((node.name for node in first), rules)
                trees.append(first)
        summary = simulation.within(SECONDS, trees, rules, GAMES, 1, self._snake.dialect)
        return {
            "games_wanted": GAMES,
            "results": [result.as_dict() for result in summary.programs],
            "difference": next(map(dataclasses.asdict, summary.comparisons), None),
        }

    def on_other_boards(self, program: str, given_rules: str) -> list[Json]:
        """Score the program on empty square boards of several sizes, and return a row for each.

        `starvation` is scaled in proportion to the number of free cells.
        """
        tree, own = self._tree(program, "The program"), self._rules(program, given_rules)
        rows = []
        for side in _SIDES:
            starvation = max(1, round(own.starvation * side * side / own.free_cells))
            keys = own.as_dict() | {"width": side, "height": side, "starvation": starvation}
            keys.pop("map", None)
            row: Json = {"side": side, "starvation": starvation}
            try:
                rules = parse_rules(keys, f"On {side} x {side}", folder=None)
                summary = simulation.within(
                    _SECONDS_FOR_A_SIDE, [tree], rules, _GAMES_FOR_A_SIDE, 1, self._snake.dialect
                )
                row["result"] = summary.programs[0].as_dict()
            except InputError as error:
                row["trouble"] = str(error)
            rows.append(row)
        return rows
