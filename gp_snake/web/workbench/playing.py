"""Games and scores for the page. The engine plays them all, within limits that bound the work."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gp_snake.errors import InputError, printable, quoted
from gp_snake.files import read_text
from gp_snake.gp import sexpr
from gp_snake.gp.drawing import MAX_BOXES, as_svg
from gp_snake.gp.language import Tree, outline
from gp_snake.gp.sexpr import ProgramText
from gp_snake.gp.streams import draw
from gp_snake.plugins.parts import Part
from gp_snake.runs import folder as layout
from gp_snake.runs.program_sources import check_suits
from gp_snake.runs.saved import StoredRun
from gp_snake.snake import recording, simulation
from gp_snake.snake.analysis import simplified_within
from gp_snake.snake.config import parse_rules
from gp_snake.snake.english import SKEW_NOTE, flow_boxes, in_english
from gp_snake.snake.language import Dialect
from gp_snake.snake.problem import SnakeProblem
from gp_snake.snake.programs import snake_with
from gp_snake.snake.rules import Rules
from gp_snake.web.workbench.reading import Json, history_of
from gp_snake.web.workbench.trust import with_trusted_code

MAX_NODES, MAX_SIDE, MAX_STARVATION = 2_000, 50, 5_000
_SECONDS_TO_SIMPLIFY = 0.5
GAMES, SECONDS = 1000, 3.0  # for a score: the games of `simulate`, or as many as there is time for


def _game(tree: Tree, rules: Rules, seed: int, dialect: Dialect) -> Json:
    game = recording.shown_game(tree, rules, seed, dialect)
    return {
        "game": recording.recording(tree, game, rules, dialect),
        # With this, the page places the same food for a person. It has more digits than JSON keeps.
        "food_key": str(draw(simulation.games_key(seed), 0)),
        "english": in_english(tree, dialect),
        "note": SKEW_NOTE if rules.has_quirks else None,
    }


def _check_size(tree: Tree) -> Tree:
    if len(tree) > MAX_NODES:
        raise InputError(f"The page plays at most {MAX_NODES:,} nodes. Use `gp-snake simulate`.")
    return tree


def _for_playground(tree: Tree, snake: SnakeProblem, folder: Path) -> Json:
    """The comments on sensors stay, so that no other sensor can stand in for a user's."""
    comments = snake.comments(tree)
    rules = str(comments.pop("rules"))
    lines = []
    for key, value in comments.items():
        digest, _, copy = str(value).partition(" ")
        lines.append(f"; {key}: {digest} {copy and printable(str(folder / copy))}".strip())
    return {"program": "\n".join([*lines, str(tree)]), "rules": rules}


def generation_view(
    run: StoredRun, generation: int | None, seed: int, trusted: Sequence[Part]
) -> Json:
    """A generation's best, or the champion. Without a game, it has its tree and the reason."""
    problem, training_score = run.experiment.problem, None
    if generation is None and run.summary:
        text = run.summary["champion"]["program"]
    elif generation is not None and (row := history_of(run).row(generation)):
        if row.numbers("generation").tolist() != [generation]:
            raise layout.damaged(run.folder / layout.HISTORY, "has lost or gained rows")
        text = row.texts("best_program")[0]
        training_score = f"{row.numbers(f'best_{problem.measure}')[0]:.4g}"
    else:
        raise InputError("The run has not come that far.")
    tree = _check_size(problem.parse(text, f"The program of {run.folder}"))
    view: dict[str, Any] = {
        "program": str(tree),
        "nodes": len(tree),
        "training_score": training_score,
    }
    if not isinstance(problem, SnakeProblem):
        boxes, reason = outline(tree), "Only Snake has a replay."
    else:
        view |= {"editable": _for_playground(tree, problem, run.folder)}
        asked = problem.dialect.user_sensors_among(node.name for node in tree).values()
        try:
            snake = with_trusted_code(run, trusted, asked).problem
            assert isinstance(snake, SnakeProblem)
            rules, dialect = snake.rules, snake.dialect
            simple, _ = simplified_within(_SECONDS_TO_SIMPLIFY, snake.parse(text), rules, dialect)
            return view | {"shown_nodes": len(simple)} | _game(simple, rules, seed, dialect)
        except InputError as error:
            boxes, reason = flow_boxes(tree, None, problem.dialect), str(error)
    return view | {"tree": as_svg(boxes) if len(boxes) <= MAX_BOXES else None, "note": reason}


class Playground:
    """Programs as a user types them. A text is always a program here, and never a path."""

    def __init__(self, trusted: Sequence[Part]) -> None:
        self._snake = snake_with([part for part in trusted if part.kind == "sensor"])

    def shipped(self) -> list[Json]:
        programs = []
        for name, path in self._snake.shipped_programs().items():
            text = read_text(path)
            programs.append(
                {
                    "name": name,
                    "about": text.partition("\n")[0].lstrip("; "),
                    "program": re.sub(r"^;.*\n", "", text, flags=re.MULTILINE).strip(),
                    "rules": sexpr.comment("rules", text) or "standard",
                }
            )
        return programs

    def sensors(self) -> list[tuple[str, str]]:
        """Each branch of the language, with what it asks."""
        dialect = self._snake.dialect
        return [(name, dialect.sensors[n].meaning) for name, n in dialect.branches.items()]

    def _tree(self, text: str, source: str) -> Tree:
        check_suits(program := ProgramText(text, source), self._snake)
        return _check_size(self._snake.read(program))

    def _rules(self, program: str, given: str) -> Rules:
        """A pasted champion brings its rules, as it does everywhere."""
        rules = parse_rules(sexpr.comment("rules", program) or given, "The playground", folder=None)
        if max(rules.width, rules.height) > MAX_SIDE or rules.starvation > MAX_STARVATION:
            raise InputError(
                f"The page plays on up to {MAX_SIDE} cells a side, with a starvation of up to "
                f"{MAX_STARVATION:,}. For {quoted(rules.title, 100)}, use `gp-snake simulate`."
            )
        return rules

    def game(self, program: str, given_rules: str, seed: int) -> Json:
        tree, rules = self._tree(program, "The program"), self._rules(program, given_rules)
        return _game(tree, rules, seed, self._snake.dialect) | {
            "nodes": len(tree),
            "rules": str(rules),
            "rules_title": rules.title,
            "sizes": rules.as_dict(),
            "brings_rules": bool(sexpr.comment("rules", program)),
        }

    def score(self, program: str, given_rules: str, began: str | None) -> Json:
        """With the paired difference from the program that the user `began` with, if another."""
        trees, rules = [self._tree(program, "The program")], self._rules(program, given_rules)
        if began and (first := self._tree(began, "The program that you began with")) != trees[0]:
            trees.append(first)
        summary = simulation.within(SECONDS, trees, rules, GAMES, 1, self._snake.dialect)
        return {
            "results": [result.as_dict() for result in summary.programs],
            "difference": next(map(dataclasses.asdict, summary.comparisons), None),
        }
