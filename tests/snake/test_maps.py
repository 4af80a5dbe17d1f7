"""Maps and random starts: how they are read, played, stored and refused."""

import json
from collections import Counter
from pathlib import Path

import pytest
from PIL import Image
from support import SHORT_RUN, output, results

import gp_snake
from gp_snake import InputError, evolve, resume, simulate
from gp_snake.problems.snake.config import parse_rules
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.maps import shipped_maps
from gp_snake.problems.snake.rules import HEADINGS

ROWS = ["........", ".##.....", "........", "........", "....#...", "........"]
RING = ["....", ".##.", "...."]


@pytest.mark.parametrize(
    "data",
    [
        "\n".join(ROWS).encode(),
        "\r\n".join(ROWS).encode("utf-8-sig"),
        "\r".join(ROWS).encode(),
        "\r\n".join([*ROWS, ""]).encode("utf-16"),
        ("\n \n" + "".join(f"  {row} \t\n" for row in ROWS) + "\n\n").encode(),
    ],
)
def test_a_map_is_read_as_people_save_it(data):
    Path("mine.txt").write_bytes(data)
    rules = simulate("f", rules={"map": "mine.txt"}, games=1).rules
    assert (rules["map"], rules["width"], rules["height"]) == (ROWS, 8, 6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n......\n.....\n......", "line 3: this row has 5 cells, and others have 6"),
        (".....\n......\n......", "line 1: this row has 5 cells, and others have 6"),
        ("\n \n", "line 1: the map is empty"),
        ("......\n\n......\n......", "line 2: this row has 0 cells"),
        ("......\n......\n..x...", "line 3: 'x' in column 3 is neither"),
        ("......\n......\n#.....\n.#....", "line 4: the free cell in column 1 is cut off"),
        ("......\n....#.\n......", "line 2: there is no room .* column 5 is wall"),
        ("###\n###\n###", "line 1: there is no room"),
        ("......\n......", "line 1: a map has 3 to 256 cells a side"),
    ],
)
def test_a_faulty_map_is_refused_with_its_line(text, cause):
    Path("mine.txt").write_text(text)
    with pytest.raises(InputError, match=rf"mine\.txt, {cause}"):
        evolve(SHORT_RUN, rules={"map": "mine.txt"}, out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("program", "rules", "cause"),
    [
        ("f", {"map": "room"}, "no map file or shipped map 'room'.*rooms"),
        ("f", {"map": "rooms", "width": 10}, "the map's width is 20"),
        ("f", {"map": "rooms", "preset": "original"}, "'original' .* takes no map"),
        ("f", {"map": [".#.#.", ".....", "#.#.#"], "start": "random", "start_length": 5}, "room"),
        ("cycle", {"map": "rooms"}, "'route', needs a board without walls"),
        ("cell-tree", {"map": "rooms"}, "'streets', needs a board without walls"),
        ("cycle", {"start": "random"}, "'route', .* cannot play with start: random"),
    ],
)
def test_what_cannot_work_is_refused_by_name(program, rules, cause):
    for command in (simulate, gp_snake.explain):
        with pytest.raises(InputError, match=cause):
            command(program, rules=rules)


def test_a_snake_that_fills_the_free_cells_has_won():
    rules = {"map": RING, "start": "random", "start_length": 2}
    result = simulate("(if-1 (if-0 r l) f)", rules=rules, games=50)
    assert (result.mean_length, result.endings["won"]) == (10, 50)


def test_a_wall_inside_ends_a_game_as_a_wall():
    result = simulate("f", rules={"map": ["......", ".#....", "......"]}, games=20)
    assert (result.mean_time, result.endings["wall"]) == (1, 20)


def test_random_starts_are_all_those_that_fit_and_equally_likely():
    rules = parse_rules({"map": ROWS, "start": "random"}, "here")
    free = {(x, y) for y, row in enumerate(ROWS) for x, sign in enumerate(row) if sign == "."}
    fitting = {
        ((x, y), heading)
        for x, y in free
        for heading, (dx, dy) in enumerate(HEADINGS)
        if all((x + dx * step, y + dy * step) in free for step in (-2, -1, 1))
    }
    games = (Game.numbered(rules, 1, number) for number in range(100 * len(fitting)))
    counts = Counter((game.head, game.heading) for game in games)
    assert counts.keys() == fitting
    assert 60 < min(counts.values()) <= max(counts.values()) < 140


@pytest.mark.parametrize("name", list(shipped_maps()))
def test_a_shipped_map_plays_from_either_start(name):
    for start in ("fixed", "random"):
        assert simulate("greedy", rules={"map": name, "start": start}, games=50).mean_length > 3.5


def test_a_trace_and_a_gif_show_the_map_and_the_start():
    rules = f"{{map: {json.dumps(ROWS)}, start: random}}"
    output("simulate", "greedy", "--rules", rules, "--trace", "t.json", "--gif", "a.gif")
    start = json.loads(Path("t.json").read_text())["start"]
    game = Game.numbered(
        parse_rules(rules, "here"), gp_snake.problems.snake.simulation.games_key(1), 0
    )
    assert list(map(tuple, start)) == list(game.body)
    with Image.open("a.gif") as gif:
        counts = {colour: count for count, colour in gif.convert("RGB").getcolors()}
    assert counts[0x66, 0x74, 0x7F] == 3 * 40 * 40  # three walls, at 40 pixels a side


def test_a_run_resumes_and_its_champion_plays_after_the_maps_file_is_gone():
    Path("maps").mkdir()
    Path("maps/mine.txt").write_text("\n".join(ROWS))
    Path("maps/run.yaml").write_text(
        "seed: 3\npopulation: 20\ngenerations: 6\nfitness: {games: 4}\n"
        "champion: {games: 20, held_out: 20}\nrules: {map: mine.txt, start: random}\n"
        "train: [{}, {rules: {map: none, width: 5, height: 5}}]\n"
        "tests: {fixed: {map: mine.txt, start: fixed}}\n"
    )
    list(evolve("maps/run.yaml", out="whole"))
    list(evolve("maps/run.yaml", out="cut", generations=2))
    Path("maps/mine.txt").unlink()
    list(resume("cut", generations=6))
    list(evolve("whole/config.yaml", out="again"))
    assert results("cut") == results("whole") == results("again")
    for program in ("cut", "cut/champion.sexp"):
        rules = simulate(program, games=5).rules
        assert (rules["map"], rules["start"]) == (ROWS, "random")
    tests = gp_snake.load_run("cut").summary["tests"]
    assert "start" not in tests["fixed"]["rules"]


def test_rules_without_a_map_are_written_as_before():
    assert list(simulate("f", games=1).rules) == [
        *("preset", "width", "height", "start_length", "starvation")
    ]


def test_map_none_keeps_the_size_of_the_map():
    rules = {"map": ["#.......", *["........"] * 5]}
    run = gp_snake.evolve(rules=rules, tests={"open": {"map": "none"}}, generations=0)
    list(run)
    tested = run.summary["tests"]["open"]["rules"]
    assert (tested["width"], tested["height"], "map" in tested) == (8, 6, False)
