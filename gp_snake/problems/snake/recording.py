"""Recording one game for the viewer: each move, and how the program reached it.

The moves come from the engine. The reference player then walks the tree along those moves, to find
which nodes and sensors led to each.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from gp_snake.gp.drawing import MAX_BOXES, as_svg
from gp_snake.gp.language import Tree
from gp_snake.problems.snake import simulation
from gp_snake.problems.snake.analysis import asks_questions
from gp_snake.problems.snake.engine.sensing import QuickSenses
from gp_snake.problems.snake.english import definition, flow_boxes
from gp_snake.problems.snake.game import Game, Trace
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.reference import Decision, Player
from gp_snake.problems.snake.rules import Rules
from gp_snake.problems.snake.sensors import BITS, TABULATED, ehlis, published, route, space, streets
from gp_snake.problems.snake.sensors.board import grid_of, hamiltonian_cycle, index_of

MAX_MOVES = 200_000
# These limits keep the time to make a recording to a few seconds. An asked sensor may search the
# whole board for every move.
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
    **dict.fromkeys([streets.starts_path, streets.starts_detour, streets.starts_chase], "next"),
}


def _describe_sensor(number: int, rules: Rules, dialect: Dialect) -> dict[str, Any]:
    """Return the viewer's description of a sensor."""
    sensor = dialect.sensors[number]
    looks, is_published = _LOOKS.get(sensor.holds), number < len(TABULATED)
    return {
        "name": f"if-{number}" if is_published else sensor.name,
        "question": f"{sensor.label}?",
        "definition": definition(sensor),
        "looks": "skewed" if looks == "next" and is_published and rules.has_quirks else looks,
        "turn": sensor.argument % 4,
    }


class _Paths:
    """The paths that the `streets` sensors found, move by move.

    A snake mostly walks along its path, so a path is listed only when it is not simply the rest of
    the previous one. `listed` maps a kind of path and a move's number to a string of headings that
    starts at the head, such as "0013".
    """

    def __init__(self, rules: Rules) -> None:
        self._grid = grid_of(rules)
        self._headings = {step: str(n) for n, step in enumerate(self._grid.steps.tolist())}
        self._latest: dict[str, list[int]] = {}
        self.listed: dict[str, dict[int, str]] = {"path": {}, "detour": {}, "chase": {}}

    def add(self, position: Game, paths: dict[str, list[int]]) -> None:
        head = index_of(self._grid, position.head)
        for name in self.listed:
            before, cells = self._latest.get(name), paths.get(name, [])
            if (before or cells) and before != [head, *cells]:
                steps = (self._headings[end - start] for start, end in pairwise([head, *cells]))
                self.listed[name][position.time] = "".join(steps)
        self._latest = paths


def _decisions(
    tree: Tree, game: Trace, rules: Rules, dialect: Dialect, paths: _Paths
) -> Iterator[Decision]:
    """Yield the decision behind each move, and behind a final crash. Fill in `paths` on the way.

    Stops early if the walk visits too many nodes, or if it disagrees with the engine's move.
    """
    positions, senses = game.replay(rules), QuickSenses(rules, dialect)
    position = next(positions)  # one object, which `positions` changes in place
    decisions, walked = Player(tree, dialect, senses).decisions(position), 0
    for move in game.moves:
        decision = next(decisions)
        yield decision
        paths.add(position, senses.street_paths(position))
        walked += len(decision.nodes)
        if decision.move != move or walked > _MOST_NODES_WALKED:
            return  # a user's sensor can answer differently in Python than compiled
        next(positions)
    if game.ending in ("wall", "body"):
        yield next(decisions)


def shown_game(tree: Tree, rules: Rules, seed: int, dialect: Dialect) -> Trace:
    """Return the first game of `simulate --seed`, cut short if it is too long to show."""
    asks = asks_questions(tree, dialect)
    affordable = _MOST_CELLS_SEARCHED // (rules.width * rules.height) if asks else MAX_MOVES
    return simulation.first_game(tree, rules, seed, dialect, min(MAX_MOVES, affordable))


def moves_and_foods(game: Trace, rules: Rules) -> dict[str, Any]:
    """Return the part of a recording that is enough to draw the board."""
    events = {"foods": game.foods, "moves": game.moves, "ending": game.ending}
    return rules.as_dict() | game.start._asdict() | events


def recording(
    tree: Tree, game: Trace, rules: Rules, dialect: Dialect, shares: Sequence[float] | None = None
) -> dict[str, Any]:
    """Return the game as JSON data for the viewer.

    `decisions` lists the distinct decisions, and `made` gives each move's index in that list. A
    decision has its `move`, the `boxes` of the picture that it passes, the sensors `asked`, and
    the `bits` as it leaves them. The game's `bits` has the names of those that the program changes.
    """
    places: dict[Decision, int] = {}
    paths = _Paths(rules)
    decisions = _decisions(tree, game, rules, dialect, paths)
    made = [places.setdefault(decision, len(places)) for decision in decisions]
    boxes = flow_boxes(tree, shares, dialect)
    box_of = {node: place for place, box in enumerate(boxes) for node in box.nodes}
    asked = {number for decision in places for number, _ in decision.asked}
    sets = {dialect.sensors[number].function_set for number in asked}
    if not any(dialect.sensors[number].holds is streets.starts_chase for number in asked):
        paths.listed["chase"].clear()
    bits = dialect.bits_changed_by(node.name for node in tree)
    return {
        **moves_and_foods(game, rules),
        "bits": [BITS[bit] for bit in bits],
        "tree": as_svg(boxes) if len(boxes) <= MAX_BOXES else None,
        "parents": [box.parent for box in boxes],
        "sensors": {number: _describe_sensor(number, rules, dialect) for number in sorted(asked)},
        "made": made,
        "paths": paths.listed if any(name.endswith("streets") for name in sets) else None,
        "cycle": list(hamiltonian_cycle(rules)) if "route" in sets else None,
        "decisions": [
            {
                "move": decision.move,
                "boxes": list(dict.fromkeys(box_of[n] for n in decision.nodes if n in box_of)),
                "asked": decision.asked,
                "bits": [decision.bits[bit] for bit in bits],
            }
            for decision in places
        ],
    }
