"""The reference game against the written rules."""

from collections import Counter, deque
from itertools import islice, repeat

import pytest

from gp_snake import parse
from gp_snake.problems.snake.game import Game, food_candidates
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.reference import Player, sense
from gp_snake.problems.snake.rules import EAST, NORTH, PRESETS, TURNS, WEST, Rules
from gp_snake.problems.snake.sensors.board import hamiltonian_cycle


def game_after(moves, foods=(), rules=PRESETS["standard"]):
    game = Game(rules, iter([*foods, (0, 0)]))
    for move in moves:
        game.move(TURNS[move])
    return game


def position(body, heading, food, rules=PRESETS["standard"]):
    game = game_after("", rules=rules)
    game.body, game.heading, game.food = deque(body), heading, food
    return game


def holding(game, *prefixes):
    return {n for n, i in BUILT_IN.conditions.items() if n.startswith(prefixes) and sense(i, game)}


def test_the_start_and_a_left_turn():
    assert list(game_after("").body) == [(10, 10), (11, 10), (12, 10)]
    assert game_after("l").head == (10, 11)


def test_ehlis_starts_in_the_corner_heading_right():
    game = game_after("f", rules=PRESETS["ehlis"])
    assert (game.head, game.tail, len(game.body)) == ((9, 10), (1, 10), 9)


def test_the_fatal_move_does_not_count():
    game = game_after("f" * 11)
    assert (game.ending, game.time) == ("wall", 10)


def test_the_tails_cell_is_safe_and_the_bodys_is_not():
    assert game_after("fllll", [(9, 10)]).ending is None
    assert game_after("fflll", [(9, 10), (8, 10)]).ending == "body"


def test_the_last_move_before_starving_may_still_eat():
    rules = Rules(starvation=3)
    assert game_after("fff", rules=rules).ending == "starved"
    assert game_after("fff", [(7, 10)], rules).ending is None


def test_only_the_original_rules_put_food_under_the_head():
    assert game_after("f", [(9, 10), (9, 10)], PRESETS["original"]).food == (9, 10)
    assert game_after("f", [(9, 10), (9, 10)]).food == (0, 0)


@pytest.mark.parametrize(("preset", "first"), [("standard", 0), ("original", 1)])
def test_food_is_uniform(preset, first):
    counts = Counter(islice(food_candidates(Rules(preset, 5, 4), 1, 0), 24_000))
    assert set(counts) == {(x, y) for x in range(first, 5) for y in range(first, 4)}
    assert list(counts.values()) == pytest.approx([24_000 / len(counts)] * len(counts), rel=0.12)


def test_proc_sees_the_board_as_its_first_argument_left_it():
    game, moves = Game(Rules(), repeat((8, 10))), ""
    for move in islice(Player(parse("(proc f (if-4 l r))")).moves(game), 2):
        game.move(TURNS[move])
        moves += move
    assert moves == "fl"


def test_the_original_sensors_are_skewed():
    body = [(5, 5), (5, 6), (5, 7)]
    assert holding(position(body, NORTH, (4, 5)), "danger-", "food-next") == {"food-next-left"}
    skewed = position(body, NORTH, (4, 4), PRESETS["original"])
    assert holding(skewed, "danger-", "food-next") == {"danger-ahead", "food-next-left"}


def test_ehlis_sensors():
    game = position([(1, 5), (2, 5), (3, 5)], WEST, (0, 5))
    expected = {"food-in-line", "danger-two-ahead", "heading-west"}
    assert holding(game, "food-in", "food-north", "food-east", "danger-two", "heading") == expected
    game.food = (7, 2)
    assert holding(game, "food-in", "food-north", "food-east") == {"food-north", "food-east"}


def test_space_sensors_see_a_pocket():
    # The body walls off the corner cells (0, 0) and (1, 0), to the left of the head.
    body = [(2, 0), (2, 1), (1, 1), (0, 1), (0, 2), (0, 3), (0, 4), (0, 5)]
    game = position(body, NORTH, (9, 9))
    assert holding(game, "tail", "room", "long", "hungry") == {"tail-right", "room-right"}
    game.hunger, game.rules = 100, Rules(width=7, height=7)
    game.food = (5, 5)
    assert holding(game, "long", "hungry") == {"long", "hungry"}


def test_route_sensors_do_not_cut_past_the_food():
    rules, body = Rules(width=6, height=4), [(3, 3), (2, 3), (1, 3)]
    far, near = position(body, EAST, (1, 1), rules), position(body, EAST, (5, 3), rules)
    assert holding(far, "cycle", "shortcut") == {"cycle-ahead", "shortcut-left"}
    assert holding(near, "cycle", "shortcut") == {"cycle-ahead"}


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("width", "height"), [(4, 4), (6, 3), (3, 6), (20, 11), (5, 8), (20, 20)])
def test_the_cycle_visits_every_cell_by_single_steps(preset, width, height):
    cycle = hamiltonian_cycle(Rules(preset, width, height, 2))
    assert sorted(cycle) == [(x, y) for x in range(width) for y in range(height)]
    steps = zip(cycle, cycle[1:] + cycle[:1], strict=True)
    assert {abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in steps} == {1}
