"""Users' sensors: in the engine, in the reference game, and in every command."""

import json
import shutil
from pathlib import Path

import pytest
from support import CLOSE, ROOT, SHORT_RUN, WITH_CLOSE, output, results, write_plugin

import gp_snake
from gp_snake import InputError, evolve, plugin, resume, simulate
from gp_snake.parts.passed import load_given_parts
from gp_snake.problems.snake.programs import find_program, snake_with
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import PRESETS, Rules
from gp_snake.problems.snake.simulation import first_game, games_key

COPIES = ROOT / "experiments/sensor_copies.py"


def crowded(sensor):
    safe = find_program("tail-safe").tree
    return f"(if {sensor} {safe} (proc (if tail-right r {safe}) {safe}))"


@pytest.mark.parametrize("name", ["food-in-line", "danger-two-ahead", "hungry", "tail-ahead"])
@pytest.mark.full
def test_a_copy_of_a_built_in_sensor_plays_move_for_move_like_it(name):
    snake = snake_with(load_given_parts(COPIES))
    built_in, copy = snake.dialect.parse(crowded(name)), snake.dialect.parse(crowded(f"my-{name}"))
    for seed, rules in enumerate(
        [PRESETS["standard"], Rules("ehlis", 6, 5, 1, 24), Rules(width=7)]
    ):
        game = first_game(built_in, rules, seed)
        assert first_game(copy, rules, seed, snake.dialect) == game
        assert game != first_game(snake.dialect.parse(crowded(f"(not {name})")), rules, seed)


@plugin.sensor
def everything(board):
    """A bit that depends on all that a board shows, on it and far off it."""
    total = board.length + 3 * board.hunger + board.starvation + board.width * 5 + board.height
    for x, y in (board.head, board.tail, board.food, board.heading):
        total = total * 31 + x * 7 + y
    for x in (-(10**12), -1, 0, 1, 2, 3, 4, 5, 6, 13, 10**12):
        for y in range(-1, 7):
            total = (total * 31 + board.free_in(x, y) + board.is_free(x, y)) % 1_000_003
    return total % 2 == 0


def test_the_engine_and_the_reference_show_a_sensor_the_same_board():
    snake = snake_with(load_given_parts(everything))
    tree = snake.dialect.parse(crowded("everything"))
    for seed in range(12):
        rules = Rules(["standard", "ehlis"][seed % 2], 6, 5, 1 + seed % 3, 24)
        expected = Player(tree, snake.dialect).play(rules, games_key(seed), 0)
        assert first_game(tree, rules, seed, snake.dialect) == expected
    for seed in range(6):
        walled = Rules("standard", 6, 4, 2, 24, (".#....", "....#.") * 2, "random")
        expected = Player(tree, snake.dialect).play(walled, games_key(seed), 0)
        assert first_game(tree, walled, seed, snake.dialect) == expected
    games = [Player(tree, snake.dialect).play(rules, games_key(1), n) for n in range(20)]
    mapping = {"preset": "ehlis", "width": 6, "height": 5, "start_length": 3, "starvation": 24}
    interleaved = simulate(tree, rules=mapping, games=20, plugins=everything)
    assert interleaved.mean_time == sum(len(game.moves) for game in games) / 20


def test_what_a_board_shows_at_the_start():
    seen = []
    snake = snake_with(load_given_parts(plugin.sensor(lambda board: seen.append(board))))
    Player(snake.dialect.parse("(if-custom f f)"), snake.dialect).play(Rules(), 1, 0, max_moves=1)
    (board,) = seen
    assert (board.head, board.tail, board.heading) == ((10, 10), (12, 10), (-1, 0))
    assert [board.free_in(x, 10) for x in range(9, 14)] == [0, 3, 2, 1, 0]
    assert [board.is_free(x, 10) for x in (-1, 9, 10, 11, 12, 20)] == [0, 1, 0, 0, 1, 0]
    assert board.free_in(0, -1) > 10**6
    walled = Rules(width=6, height=3, map=(".#....", "......", "......"))
    Player(snake.dialect.parse("(if-custom f f)"), snake.dialect).play(walled, 1, 0, max_moves=1)
    assert (seen[1].is_free(1, 0), seen[1].free_in(1, 0)) == (False, board.free_in(0, -1))


@pytest.mark.full
def test_a_sensor_evolves_resumes_and_is_explained():
    write_plugin(CLOSE)
    list(evolve(SHORT_RUN, plugins="mine.py", out="whole", jobs=1, **WITH_CLOSE))
    list(evolve(SHORT_RUN, plugins="mine.py", out="cut", generations=4, jobs=2, **WITH_CLOSE))
    list(resume("cut", generations=12, plugins="mine.py"))
    assert results("cut") == results("whole")
    program = "(if (not food-close) l (if-food-close f r))"
    facts = json.loads(
        output("explain", program, "--plugin", "mine.py", "--json", "--out", "t.svg")
    )
    assert facts["english"].startswith("if not (the food is near): turn left")
    assert facts["nodes"] == 5
    assert "if-food-close" in output("list", "--plugin", "mine.py")


def test_an_edit_of_a_constant_is_never_stale(caplog):
    def facts():
        program = "(if-6 f (if-food-close r l))"
        explained = json.loads(output("explain", program, "--plugin", "mine.py", "--json"))
        return explained["fingerprint"], simulate(program, plugins="mine.py").mean_time

    write_plugin(CLOSE)
    before = facts()
    write_plugin(CLOSE.replace("[4]", "[-1]"))
    assert facts()[0] != before[0]
    assert facts()[1] == simulate("(if-6 f l)").mean_time != before[1]


@pytest.mark.full
def test_a_shadowed_sensor_is_never_played_as_the_built_in_one(caplog):
    write_plugin(CLOSE.replace("food_close", "long"))
    settings = json.loads(json.dumps(WITH_CLOSE).replace("food-close", "long"))
    list(evolve(SHORT_RUN, plugins="mine.py", out="run", generations=0, **settings))
    assert "shadows the built-in sensor 'long'" in caplog.text
    for program in ("run", "run/champion.sexp"):
        with pytest.raises(InputError, match=r"the sensor long.* --plugin run/plugins/mine\.py"):
            simulate(program)
    with pytest.raises(InputError, match=r"add run/plugins/mine\.py to the config's plugins"):
        evolve(SHORT_RUN, functions="space", initialisation={"name": "seeded", "run": "run"})
    assert "<div data-game" not in Path(output("report", "run").strip()).read_text()
    assert (
        "<div data-game" in Path(output("report", "run", "--plugin", "mine.py").strip()).read_text()
    )
    own = simulate("run", plugins="run/plugins/mine.py")
    assert own.mean_time != simulate(own.program).mean_time
    write_plugin(CLOSE.replace("food_close", "long") + "\n# edited")
    simulate(shutil.copy("run/champion.sexp", "c.sexp"), plugins="mine.py")
    assert "mine.py has changed since c.sexp was made" in caplog.text


def test_an_index_out_of_range_in_mid_game_gives_its_line():
    write_plugin(
        "@plugin.sensor\ndef mine(b):\n    seen = np.zeros(8)\n    return seen[b.length] > 0"
    )
    with pytest.raises(InputError, match=r"mine\.py, line 8, in mine: IndexError: index 8 is out"):
        simulate(crowded("mine"), plugins="mine.py", jobs=2)


def test_there_is_room_for_sixteen():
    code = "@plugin.sensor\ndef s{0:02}(board): return board.hunger % 2 == {1}\n"
    write_plugin("".join(code.format(n, n // 15) for n in range(16)))
    both = simulate("(if-s00 (if-s15 l f) (if s15 (if-1 l f) r))", plugins="mine.py", games=5)
    assert (
        both.mean_time
        == simulate("(if-s15 (if-1 l f) f)", plugins="mine.py", games=5).mean_time
        > 9
    )
    assert len(gp_snake.parse("(if-s15 l f)", plugins="mine.py")) == 3


@pytest.mark.full
def test_a_sensor_whose_helper_is_swapped_is_compiled_again():
    code = """
def yes(board): return True
def no(board): return False
CHOSEN = {}
@plugin.sensor
def mine(board): return (yes(board) or no(board)) and CHOSEN(board)
"""
    for chosen, move in [("yes", "f"), ("no", "l")]:
        write_plugin(code.format(chosen))
        assert simulate("(if-mine f l)", plugins="mine.py").mean_time == simulate(move).mean_time
