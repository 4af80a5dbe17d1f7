"""The table of sensors. A row gives the language `(if-NAME A B)` and the condition `NAME`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gp_snake.plugins.collection import MAX_SENSORS
from gp_snake.plugins.parts import Part
from gp_snake.snake.rules import AHEAD, EAST, LEFT, NORTH, RIGHT, SOUTH, WEST
from gp_snake.snake.sensors import ehlis, published, route, space, streets


class Sensor(NamedTuple):
    name: str
    function_set: str
    holds: Callable[[Any, int], bool]
    argument: int  # passed to `holds`: a turn, a heading or a threshold
    meaning: str


def _each_way(
    name: str, function_set: str, holds: Callable[[Any, int], bool], meaning: str
) -> list[Sensor]:
    return [
        Sensor(f"{name}-{way}", function_set, holds, turn, meaning.format(way=way, where=where))
        for way, where, turn in [
            ("left", "to the left", LEFT),
            ("ahead", "ahead", AHEAD),
            ("right", "to the right", RIGHT),
        ]
    ]


# The published nine, which are `if-0` to `if-8`. They take a `Game` and index the engine's tables.
TABULATED = [
    *_each_way("danger", "published", published.danger, "there is danger {where}"),
    *_each_way("food-next", "published", published.food_next, "the food is one cell {where}"),
    Sensor("food-ahead", "published", published.food_towards, AHEAD, "the food lies ahead"),
    Sensor("food-left", "published", published.food_towards, LEFT, "the food lies to the left"),
    Sensor("food-right", "published", published.food_towards, RIGHT, "the food lies to the right"),
]

# These take a `Board` and run only when a program asks. Add new rows at the end, so that the
# others keep their numbers.
ASKED = [
    Sensor("food-in-line", "ehlis", ehlis.food_in_line, AHEAD, "the food is straight ahead"),
    Sensor("danger-two-ahead", "ehlis", ehlis.danger_two_away, AHEAD, "danger is two cells ahead"),
    Sensor("food-north", "ehlis", ehlis.food_to_the, NORTH, "the food is further north"),
    Sensor("food-east", "ehlis", ehlis.food_to_the, EAST, "the food is further east"),
    Sensor("heading-north", "ehlis", ehlis.is_heading, NORTH, "the snake is heading north"),
    Sensor("heading-east", "ehlis", ehlis.is_heading, EAST, "the snake is heading east"),
    Sensor("heading-south", "ehlis", ehlis.is_heading, SOUTH, "the snake is heading south"),
    Sensor("heading-west", "ehlis", ehlis.is_heading, WEST, "the snake is heading west"),
    *_each_way("tail", "space", space.tail_reachable, "going {way} keeps the tail in reach"),
    *_each_way("room", "space", space.most_room, "going {way} leaves the most room"),
    Sensor("long", "space", space.is_long, 15, "the snake covers over 15% of the board"),
    Sensor("hungry", "space", space.is_hungry, 50, "the snake is half way to starving"),
    *_each_way("cycle", "route", route.follows_cycle, "going {way} follows the cycle"),
    *_each_way("shortcut", "route", route.is_shortcut, "going {way} is a safe shortcut"),
    Sensor("cycle-starves", "route", route.cycle_starves, 0, "the cycle reaches the food too late"),
    *_each_way("street", "streets", streets.obeys_streets, "going {way} obeys the streets"),
    *_each_way("tree", "streets", streets.keeps_to_tree, "going {way} keeps to the tree"),
    *_each_way("path", "streets", streets.starts_path, "going {way} starts the path to the food"),
    Sensor("cuts-off", "streets", streets.path_cuts_off, 0, "the path would cut a cell off"),
    *_each_way("detour", "streets", streets.starts_detour, "going {way} starts the detour"),
    Sensor(
        "late", "timed-streets", streets.path_is_late, 7, "time is running out for the path"
    ),
]

SENSORS = TABULATED + ASKED

# A sensor's number is part of the fingerprint of the programs that use it, so these stay as they
# are. The built-in sensors have the numbers before them and after them.
USER_NUMBERS = range(47, 47 + MAX_SENSORS)
NUMBERS = 120  # a node of a program is one byte, and each sensor has a branch and a condition
_FREE_NUMBERS = [number for number in range(NUMBERS) if number not in USER_NUMBERS]
BUILT_IN_SENSORS = {_FREE_NUMBERS[place]: sensor for place, sensor in enumerate(SENSORS)}


def user_sensor(part: Part) -> Sensor:
    """The row of a user's sensor, which takes a `SensorBoard`. Its docstring gives its meaning."""
    words = part.summary.rstrip(".?").removeprefix("Whether ") or f"{part.name} holds"
    meaning = words[0].lower() + words[1:] if words[1:2].islower() or words[1:2] == " " else words
    holds = part.guarded(getattr(part.code, "py_func", part.code))
    return Sensor(part.name, "own", lambda board, unused: holds(board), 0, meaning)
