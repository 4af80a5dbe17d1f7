"""One game of a program as the viewer shows it: each move, and how the program came to it.

The moves are the engine's. The way through the tree is found by walking it along those moves.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from gp_snake.gp.drawing import MAX_BOXES, as_svg
from gp_snake.gp.language import Tree
from gp_snake.snake import simulation
from gp_snake.snake.analysis import asks_questions
from gp_snake.snake.engine.sensing import QuickSenses
from gp_snake.snake.english import flow_boxes, question
from gp_snake.snake.game import Trace
from gp_snake.snake.language import Dialect
from gp_snake.snake.reference import Decision, Player
from gp_snake.snake.rules import Rules
from gp_snake.snake.sensors import TABULATED, ehlis, published, route, space, streets

MAX_MOVES = 200_000
# These keep a recording to some seconds. A sensor beyond the nine may search the whole board.
_MOST_CELLS_SEARCHED, _MOST_NODES_WALKED = 80_000_000, 1_000_000

# Where a sensor looks, as `board.js` draws it.
_LOOKS: dict[Any, str] = {
    published.food_towards: "side",
    ehlis.food_in_line: "line",
    ehlis.danger_two_away: "second",
    ehlis.food_to_the: "compass",
    **dict.fromkeys([published.danger, published.food_next], "next"),
    **dict.fromkeys([space.tail_reachable, space.most_room], "next"),
    **dict.fromkeys([route.follows_cycle, route.is_shortcut], "next"),
    **dict.fromkeys([streets.obeys_streets, streets.keeps_to_tree], "next"),
    **dict.fromkeys([streets.starts_path, streets.starts_detour], "next"),
}


def _sensor(number: int, rules: Rules, dialect: Dialect) -> dict[str, Any]:
    sensor = dialect.sensors[number]
    looks, is_published = _LOOKS.get(sensor.holds), number < len(TABULATED)
    return {
        "name": f"if-{number}" if is_published else sensor.name,
        "question": question(sensor.meaning),
        "looks": "skewed" if looks == "next" and is_published and rules.has_quirks else looks,
        "turn": sensor.argument % 4,
    }


def _decisions(tree: Tree, game: Trace, rules: Rules, dialect: Dialect) -> Iterator[Decision]:
    """One for each move, and one more for a move that crashed."""
    positions = game.replay(rules)
    decisions = Player(tree, dialect, QuickSenses(rules, dialect)).decisions(next(positions))
    walked = 0
    for move in game.moves:
        yield (decision := next(decisions))
        if decision.move != move or (walked := walked + len(decision.nodes)) > _MOST_NODES_WALKED:
            return  # a user's sensor can answer differently in Python than compiled
        next(positions)
    if game.ending in ("wall", "body"):
        yield next(decisions)


def shown_game(tree: Tree, rules: Rules, seed: int, dialect: Dialect) -> Trace:
    """The first game of `simulate --seed`, cut short if it is too long to show."""
    asks = asks_questions(tree, dialect)
    affordable = _MOST_CELLS_SEARCHED // (rules.width * rules.height) if asks else MAX_MOVES
    return simulation.first_game(tree, rules, seed, dialect, min(MAX_MOVES, affordable))


def recording(
    tree: Tree, game: Trace, rules: Rules, dialect: Dialect, shares: Sequence[float] | None = None
) -> dict[str, Any]:
    """The game as JSON data.

    `decisions` lists the different ways to a move, and `made` has each move's place in that list.
    A way has its `move`, the `boxes` of the tree that it passes, and the sensors `asked`.
    """
    places: dict[Decision, int] = {}
    made = [places.setdefault(each, len(places)) for each in _decisions(tree, game, rules, dialect)]
    boxes = flow_boxes(tree, shares, dialect)
    box_of = {node: place for place, box in enumerate(boxes) for node in box.nodes}
    asked = {number for decision in places for number, _ in decision.asked}
    return {
        **rules.as_dict(),
        **game.start._asdict(),
        "foods": game.foods,
        "moves": game.moves,
        "ending": game.ending,
        "tree": as_svg(boxes) if len(boxes) <= MAX_BOXES else None,
        "parents": [box.parent for box in boxes],
        "sensors": {number: _sensor(number, rules, dialect) for number in sorted(asked)},
        "made": made,
        "decisions": [
            {
                "move": decision.move,
                "boxes": list(dict.fromkeys(box_of[n] for n in decision.nodes if n in box_of)),
                "asked": decision.asked,
            }
            for decision in places
        ],
    }
