"""Games for the page. The engine plays them all, within limits on the work of one request."""

import functools
from collections.abc import Sequence
from pathlib import Path

from gp_snake.base.errors import InputError, printable, quoted
from gp_snake.gp.drawing import MAX_BOXES, as_svg
from gp_snake.gp.language import Tree, outline, to_indented_text
from gp_snake.gp.streams import draw
from gp_snake.parts.part import Part
from gp_snake.problems.snake import recording, simulation
from gp_snake.problems.snake.analysis import simplified_within
from gp_snake.problems.snake.config import parse_rules
from gp_snake.problems.snake.english import SKEW_NOTE, flow_boxes, in_english
from gp_snake.problems.snake.language import BUILT_IN, Dialect
from gp_snake.problems.snake.players import shipped_players
from gp_snake.problems.snake.rules import Rules
from gp_snake.problems.snake.wording import SnakeWording
from gp_snake.store import folder as layout
from gp_snake.store.run import Run
from gp_snake.web.workbench.reading import Json, history_of
from gp_snake.web.workbench.trust import trusted_code

MAX_NODES, EDITOR_WIDTH = 2_000, 34  # the width is in characters
_SECONDS_TO_SIMPLIFY = 0.5


def game_view(tree: Tree, rules: Rules, seed: int, dialect: Dialect) -> Json:
    game = recording.shown_game(tree, rules, seed, dialect)
    return {
        "game": recording.recording(tree, game, rules, dialect),
        # The page uses this key to place the same food in a person's game. The key is sent as text,
        # since it has more digits than a JavaScript number keeps.
        "food_key": str(draw(simulation.games_key(seed), 0)),
        "english": in_english(tree, dialect),
        "note": SKEW_NOTE if rules.has_quirks else None,
    }


def check_size(tree: Tree) -> Tree:
    if len(tree) > MAX_NODES:
        raise InputError(f"The page plays at most {MAX_NODES:,} nodes. Use `gp-snake simulate`.")
    return tree


def _for_playground(tree: Tree, wording: SnakeWording, folder: Path) -> Json:
    """Return the program's text and rules for opening it in the playground.

    The text keeps the comments with the digests of a user's sensors, so that another sensor of the
    same name cannot be used by mistake.
    """
    comments = wording.comments(tree)
    rules = str(comments.pop("rules"))
    lines = []
    for key, value in comments.items():
        digest, _, copy = str(value).partition(" ")
        lines.append(f"; {key}: {digest} {copy and printable(str(folder / copy))}".strip())
    return {"program": "\n".join([*lines, to_indented_text(tree, EDITOR_WIDTH)]), "rules": rules}


def generation_view(run: Run, generation: int | None, seed: int, trusted: Sequence[Part]) -> Json:
    """Return the view of a generation's best program, or of the champion for `None`."""
    training_score = None
    if generation is None and run.summary:
        text = run.summary["champion"]["program"]
    elif generation is not None and (row := history_of(run).row(generation)):
        if row.numbers("generation").tolist() != [generation]:
            raise layout.damaged(run.folder / layout.HISTORY, "has lost or gained rows")
        text = row.texts("best_program")[0]
        training_score = f"{row.numbers(f'best_{run.spec.config.measure}')[0]:.4g}"
    else:
        raise InputError("The run has not come that far.")
    return member_view(run, text, seed, trusted) | {"training_score": training_score}


def member_view(run: Run, text: str, seed: int, trusted: Sequence[Part]) -> Json:
    """Return the view of any program of the run.

    If the program cannot be played, the view has its tree and the reason in place of a game.
    """
    wording = run.wording
    tree = check_size(wording.parse(text, f"The program of {run.folder}"))
    view: Json = {"program": str(tree), "indented": to_indented_text(tree), "nodes": len(tree)}
    if not isinstance(wording, SnakeWording):
        boxes, reason = outline(tree), "Only Snake has a replay."
    else:
        view |= {"editable": _for_playground(tree, wording, run.folder)}
        try:
            parts = trusted_code(run, trusted, wording.sensors_of(tree))
            rules, dialect = wording.rules, wording.dialect_with(parts)
            simple, _ = simplified_within(_SECONDS_TO_SIMPLIFY, dialect.parse(text), rules, dialect)
            return view | {"shown_nodes": len(simple)} | game_view(simple, rules, seed, dialect)
        except InputError as error:
            boxes, reason = flow_boxes(tree, None, wording.dialect), str(error)
    return view | {"tree": as_svg(boxes) if len(boxes) <= MAX_BOXES else None, "note": reason}


@functools.cache
def champion_game(name: str) -> Json:
    """Return the moves and foods of a shipped player's first game, enough to draw the board."""
    if not (player := shipped_players().get(name)):
        raise InputError(f"There is no shipped player {quoted(name)}.")
    rules = parse_rules(player.rules, name, folder=None)
    return recording.moves_and_foods(recording.shown_game(player.tree, rules, 1, BUILT_IN), rules)
