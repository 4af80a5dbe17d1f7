"""What the viewer is given, against the reference game."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import ALL_FUNCTIONS, output, trees

import gp_snake
from gp_snake.problems.snake.english import MOVES, flow_boxes
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.programs import find_program
from gp_snake.problems.snake.recording import recording, shown_game
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import PRESETS, TURNS, Rules
from gp_snake.problems.snake.simulation import games_key


def assert_follows_the_reference(tree, rules):
    shown = recording(tree, shown_game(tree, rules, 3, BUILT_IN), rules, BUILT_IN)
    boxes = flow_boxes(tree, None)
    game, moves = Game.numbered(rules, games_key(3), 0), ""
    for place, expected in zip(shown["made"], Player(tree).decisions(game), strict=False):
        decision = shown["decisions"][place]
        assert (decision["move"], decision["asked"]) == (expected.move, expected.asked)
        *earlier, leaf = (boxes[box] for box in decision["boxes"])
        assert expected.nodes[-1] in leaf.nodes
        assert MOVES[expected.move].split()[1] in leaf.text
        passed = [node for node in expected.nodes if tree[node].name.startswith("if")]
        assert [box.nodes[0] for box in earlier if box.role == "test"] == passed
        assert all(box.nodes[-1] in expected.nodes for box in earlier)  # such as a bit's change
        game.move(TURNS[expected.move])
        moves += expected.move
    assert (shown["moves"], shown["ending"]) == (moves[: game.time], game.ending)


@given(trees() | trees(ALL_FUNCTIONS), st.sampled_from(list(PRESETS)), st.integers(1, 3))
def test_the_lit_path_and_the_moves_are_the_reference_players(tree, preset, start_length):
    careful = gp_snake.parse(f"(if-1 (if-0 r l) (if-0 (if-2 f (if-8 r f)) (if-2 f {tree})))")
    for each in (tree, careful):
        assert_follows_the_reference(each, Rules(preset, 6, 6, start_length, 25))


@pytest.mark.parametrize("name", ["tail-safe", "best-space", "best-planner", "cell-tree"])
def test_searching_sensors_are_shown_as_the_reference_answers_them_on_a_full_board(name):
    assert_follows_the_reference(find_program(name).tree, Rules("standard", 6, 6, 3, 60))


def test_a_gif_shows_the_chosen_stretch_at_the_chosen_pace():
    output("simulate", "best-standard", "--gif", "a.gif", "--moves", "1,000-1,050", "--speed", 10)
    with Image.open("a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (51, 100)
    gp_snake.replay("best-standard").save("b.gif", moves="1000-1050", speed=10)
    assert Path("a.gif").read_bytes() == Path("b.gif").read_bytes()
    for options, cause in [
        (["--moves", "9-3"], "like 500-900"),
        (["--moves", "999999-"], "The game has"),
        (["--speed", 1], "limit of 3,000 frames"),
    ]:
        with pytest.raises(gp_snake.InputError, match=cause):
            output("simulate", "best-standard", "--games", 1, "--gif", "c.gif", *options)
