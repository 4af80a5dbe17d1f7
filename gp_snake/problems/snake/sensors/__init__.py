"""The table of sensors. Each gives the language a branch `(if-NAME A B)` and a condition `NAME`.

The nine published sensors are *tabulated*: the engine looks their answers up. All the others are
*asked*: the engine runs their code when a program needs an answer.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from gp_snake.parts.collection import MAX_SENSORS
from gp_snake.parts.part import Part
from gp_snake.problems.snake.rules import AHEAD, EAST, LEFT, NORTH, RIGHT, SOUTH, WEST
from gp_snake.problems.snake.sensors import ehlis, published, route, space, streets


class Sensor(NamedTuple):
    name: str
    function_set: str
    holds: Callable[[Any, int], bool]
    argument: int  # passed to `holds`: a turn, a heading or a threshold
    label: str  # a few words for a picture, to which a question mark is added
    meaning: str  # a clause that can follow "if"


def _each_way(
    name: str, function_set: str, holds: Callable[[Any, int], bool], label: str, meaning: str
) -> list[Sensor]:
    """Return the three sensors NAME-left, NAME-ahead and NAME-right."""
    sensors = []
    for way, where, turn in [
        ("left", "to the left", LEFT),
        ("ahead", "ahead", AHEAD),
        ("right", "to the right", RIGHT),
    ]:
        texts = (text.format(way=way, where=where) for text in (label, meaning))
        sensors.append(Sensor(f"{name}-{way}", function_set, holds, turn, *texts))
    return sensors


# The published nine, whose branches are `if-0` to `if-8`. Their functions take a `Game`, and their
# order here is their order in the engine's tables.
# fmt: off
TABULATED = [
    *_each_way("danger", "published", published.danger,
               "danger {where}", "there is danger {where}"),
    *_each_way("food-next", "published", published.food_next,
               "food just {where}", "the food is one cell {where}"),
    Sensor("food-ahead", "published", published.food_towards, AHEAD,
           "food ahead", "the food lies ahead"),
    Sensor("food-left", "published", published.food_towards, LEFT,
           "food to the left", "the food lies to the left"),
    Sensor("food-right", "published", published.food_towards, RIGHT,
           "food to the right", "the food lies to the right"),
]

# These sensors' functions take a `Board`.
ASKED = [
    Sensor("food-in-line", "ehlis", ehlis.food_in_line, AHEAD,
           "food straight ahead", "the food is straight ahead"),
    Sensor("danger-two-ahead", "ehlis", ehlis.danger_two_away, AHEAD,
           "danger two cells ahead", "danger is two cells ahead"),
    Sensor("food-north", "ehlis", ehlis.food_to_the, NORTH,
           "food to the north", "the food is further north"),
    Sensor("food-east", "ehlis", ehlis.food_to_the, EAST,
           "food to the east", "the food is further east"),
    *(Sensor(f"heading-{way}", "ehlis", ehlis.is_heading, heading,
             f"heading {way}", f"the snake is heading {way}")
      for way, heading in [("north", NORTH), ("east", EAST), ("south", SOUTH), ("west", WEST)]),
    *_each_way("tail", "space", space.tail_reachable,
               "a way to the tail {where}", "going {way} keeps the tail in reach"),
    *_each_way("room", "space", space.most_room,
               "most room {where}", "going {way} leaves the most room"),
    Sensor("long", "space", space.is_long, 15,
           "already long", "the snake covers over 15% of the board"),
    Sensor("hungry", "space", space.is_hungry, 50,
           "hungry", "the snake is half way to starving"),
    *_each_way("cycle", "route", route.follows_cycle,
               "cycle goes {way}", "going {way} follows the cycle"),
    *_each_way("shortcut", "route", route.is_shortcut,
               "shortcut {where}", "going {way} is a safe shortcut"),
    Sensor("cycle-starves", "route", route.cycle_starves, 0,
           "cycle too slow", "the cycle reaches the food too late"),
    *_each_way("street", "streets", streets.obeys_streets,
               "street goes {way}", "going {way} obeys the streets"),
    *_each_way("tree", "streets", streets.keeps_to_tree,
               "tree allows {way}", "going {way} keeps to the tree"),
    *_each_way("path", "streets", streets.starts_path,
               "path goes {way}", "going {way} starts the path to the food"),
    Sensor("cuts-off", "streets", streets.path_cuts_off, 0,
           "path cuts a cell off", "the path would cut a cell off"),
    *_each_way("detour", "streets", streets.starts_detour,
               "detour goes {way}", "going {way} starts the detour"),
    Sensor("late", "timed-streets", streets.path_is_late, 7,
           "short of time", "the path would use up 7/8 of the time to starve"),
    *_each_way("chase", "timed-streets", streets.starts_chase,
               "chase goes {way}", "going {way} starts the chase after the tail"),
]
# fmt: on

SENSORS = TABULATED + ASKED

# How many sensor numbers there are. A program's node is one byte, and each sensor needs one code
# for its branch and one for its condition.
NUMBERS = 120
BUILT_IN_SENSORS = dict(enumerate(SENSORS))
USER_NUMBERS = range(NUMBERS - MAX_SENSORS, NUMBERS)

# A program tests its bits of memory as it does sensors, so they have numbers too. Their `holds` is
# given the bits in place of the game.
BITS = ("a", "b")
BIT_NUMBERS = range(USER_NUMBERS.start - len(BITS), USER_NUMBERS.start)
BIT_SENSORS = {
    number: Sensor(bit, "memory", operator.getitem, place, f"bit {bit} set", f"bit {bit} is set")
    for place, (number, bit) in enumerate(zip(BIT_NUMBERS, BITS, strict=True))
}


def user_sensor(name: str, part: Part | None) -> Sensor:
    """Return the `Sensor` for a user's function of a `SensorBoard`. Without `part`, it cannot play.

    The first line of the function's docstring becomes the label and the meaning.
    """
    summary = part.summary if part else ""
    words = summary.rstrip(".?").removeprefix("Whether ") or f"{name} holds"
    meaning = words[0].lower() + words[1:] if words[1:2].islower() or words[1:2] == " " else words
    holds: Any = part and part.with_errors_explained(getattr(part.code, "py_func", part.code))
    return Sensor(name, "own", lambda board, unused: holds(board), 0, meaning, meaning)
