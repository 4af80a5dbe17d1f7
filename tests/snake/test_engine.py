"""The compiled engine against the reference game."""

import functools

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import (
    ALL_FUNCTIONS,
    random_tree,
    rule_sets,
    rules_with_walls_or_any_start,
    surviving,
    trees,
)

from gp_snake import parse
from gp_snake.problems.snake.analysis import machine_of
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.engine.machine import in_a_row
from gp_snake.problems.snake.engine.memory import MEMO_PER_WORD
from gp_snake.problems.snake.engine.percepts import SET_BITS, percepts
from gp_snake.problems.snake.engine.sensor_table import sensors_for
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.programs import find_program
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import ENDINGS, PRESETS, Rules
from gp_snake.problems.snake.sensors import ASKED

keys = st.integers(0, 2**64 - 1)


def assert_agree(tree, rules, key, number=0):
    expected = Player(tree).play(rules, key, number)
    sensors = sensors_for((node.name for node in tree), BUILT_IN)
    assert playing.trace(machine_of(tree, rules), rules, key, number, 10**6, sensors) == expected
    return expected


@given(trees(), rule_sets(), keys, st.integers(0, 10**9))
@example(parse("(proc (proc l (proc f r)) (proc (if-1 l f) (proc r f)))"), Rules(), 1, 0)
def test_published_language_agrees_move_for_move(tree, rules, key, number):
    assert_agree(tree, rules, key, number)
    assert_agree(surviving(tree), rules, key, number)


@given(trees(["memory"]) | trees(["memory", "conditions", "if-long"]), rule_sets(), keys)
def test_memory_agrees_move_for_move(tree, rules, key):
    # Each bit steers the snake, so a wrong bit shows even if the tree never tests it.
    steered = parse(
        f"(proc (if-1 l (if-a f (if-0 f l))) (proc {tree} (if-b (if-2 l r) (if-1 r f))))"
    )
    for each in (tree, surviving(tree), surviving(steered)):
        assert_agree(each, rules, key)


@given(trees(ALL_FUNCTIONS), rule_sets(), keys)
def test_every_sensor_and_condition_agrees_move_for_move(tree, rules, key):
    assert_agree(tree, rules, key)
    assert_agree(surviving(tree), rules, key)


@given(trees(["space", "ehlis", "conditions"]), rules_with_walls_or_any_start(), keys)
def test_maps_and_random_starts_agree_move_for_move(tree, rules, key):
    safe = find_program("tail-safe").tree
    for each in (tree, surviving(tree), parse(f"(if long (proc {safe} {tree}) {safe})")):
        assert_agree(each, rules, key, key % 100)


CROWDED = [Rules(preset, 6, 5, 2, 24) for preset in PRESETS]


@functools.cache
def crowded_games(program):
    return [Player(parse(program)).play(rules, 7, number) for number, rules in enumerate(CROWDED)]


@pytest.mark.parametrize("sensor", [sensor.name for sensor in ASKED])
def test_each_asked_sensor_agrees_in_crowded_games(sensor):
    safe = str(find_program("tail-safe").tree)
    zigzag = "(proc (if-0 f l) (if-2 f r))"
    tree = parse(f"(if {sensor} {zigzag} {safe})")
    games = [assert_agree(tree, rules, 7, number) for number, rules in enumerate(CROWDED)]
    # A sensor that always gave the same answer would play the games of one branch.
    assert games not in (crowded_games(zigzag), crowded_games(safe))


@pytest.mark.parametrize("preset", ["standard", "ehlis"])
def test_a_full_board_is_won(preset):
    game = assert_agree(find_program("cycle").tree, Rules(preset, 6, 4, 3, 200), 3)
    assert (game.ending, len(game.foods)) == ("won", 6 * 4 - 3)


@pytest.mark.parametrize("functions", [["published"], ALL_FUNCTIONS])
@pytest.mark.parametrize(
    "rules",
    [
        Rules("standard", 6, 6, 3, 30),
        Rules("original", 6, 6, 3, 30),
        Rules("standard", 6, 6, 3, 30, ("......", ".##...", "......") * 2, "random"),
    ],
    ids=["standard", "original", "map"],
)
@pytest.mark.parametrize("games", [1, 5, 30])
def test_interleaved_games_of_many_programs_do_not_disturb_each_other(functions, rules, games):
    functions = ["space"] if rules.map and len(functions) > 1 else functions
    programs = [surviving(random_tree(seed, functions)) for seed in range(150 // games)]
    sensors = sensors_for((node.name for tree in programs for node in tree), BUILT_IN)
    machines = in_a_row(machine_of(tree, rules) for tree in programs)
    batch = playing.Batch(machines, rules, 9, range(4, 4 + games), sensors)
    for tree, results in zip(programs, playing.play(batch), strict=True):
        for number, result in enumerate(results, 4):
            game = Player(tree).play(rules, 9, number)
            *_, end = game.replay(rules)
            expected = len(game.moves), len(end.body), ENDINGS.index(game.ending)
            assert result.tolist() == expected


@pytest.mark.parametrize("quirks", [False, True])
def test_the_percepts_fit_the_memo_and_their_sets(quirks):
    table = percepts(quirks)
    assert len(table.of_situation) / MEMO_PER_WORD <= len(table.answers) <= 2 * SET_BITS


def test_the_largest_board_agrees():
    game = assert_agree(find_program("greedy").tree, Rules("standard", 256, 256, 3, 300), 2)
    assert len(game.foods) > 2


def test_a_trace_can_be_cut_short():
    game = playing.trace(machine_of(parse("l"), Rules()), Rules(), 1, 0, max_moves=7)
    assert (game.moves, game.ending) == ("l" * 7, "unfinished")
