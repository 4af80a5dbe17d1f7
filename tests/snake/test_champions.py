"""The shipped champions keep their records, and their configs still load."""

import re

import pytest
import yaml
from support import ROOT, load_config

import gp_snake
from gp_snake.problems.snake.players import shipped_players
from gp_snake.problems.snake.programs import find_program


@pytest.mark.parametrize(
    ("name", "games", "length", "wins"),
    [
        ("best-standard", 1000, 216, 0),
        ("best-original", 1000, 103.5, 0),
        ("best-ehlis", 200, 219, 0.9),
        ("best-space", 50, 193, 0),
        ("best-general", 100, 576, 1),
        ("best-memory", 200, 484, 1),
        ("best-streets", 150, 395, 0.975),
        ("best-planner", 200, 390, 0.97),
    ],
)
@pytest.mark.full
def test_a_champion_keeps_its_record_in_its_own_language(name, games, length, wins):
    found = gp_snake.simulate(name, games=games)
    assert found.mean_length >= length
    assert found.endings["won"] >= wins * games
    file = ROOT / f"gp_snake/problems/snake/champions/{name}.sexp"
    config = load_config(ROOT / re.search(r"From (\S+\.yaml)", file.read_text())[1])
    assert found.rules["preset"] == config.rules.preset
    allowed = gp_snake.primitive_set(config.functions).mapping
    assert {node.name for node in find_program(name).tree} <= set(allowed)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("configs/records/*.yaml")), ids=lambda path: path.stem
)
def test_a_record_is_seeded_from_other_records_alone_or_says_so(path):
    config = load_config(path)
    assert config.seed is not None
    if path.stem == "best-memory":
        assert "begins from a scripted program" in path.with_name("README.md").read_text()
    elif config.initialisation.name == "seeded":
        earlier = yaml.safe_load(path.read_text())["initialisation"]["run"]
        assert path.with_name(f"{earlier.removeprefix('results/')}.yaml").exists()
        assert not config.initialisation.options["programs"]


@pytest.mark.parametrize(("width", "height"), [(8, 8), (12, 28), (40, 16), (64, 64)])
def test_the_generalist_fills_boards_whose_sides_are_multiples_of_four(width, height):
    rules = {
        "preset": "standard",
        "width": width,
        "height": height,
        "starvation": 2 * width * height,
    }
    assert gp_snake.simulate("best-general", rules=rules, games=8).endings["won"] == 8


@pytest.mark.parametrize(("width", "height"), [(6, 6), (10, 14), (6, 64), (62, 6), (50, 46)])
def test_the_snake_with_memory_fills_even_boards_from_any_start(width, height):
    rules = {"width": width, "height": height, "starvation": 2 * width * height, "start": "random"}
    assert gp_snake.simulate("best-memory", rules=rules, games=20).endings["won"] == 20
    assert len(find_program("best-memory").tree) <= 40


@pytest.mark.parametrize("name", [name for name in shipped_players() if name.startswith("best-")])
def test_the_docs_and_explain_have_a_champions_own_words_and_result(name):
    player, records = shipped_players()[name], (ROOT / "docs/records.md").read_text()
    assert player.about.count(". ") == 1 and player.about in records
    assert player.about in str(gp_snake.explain(name))
    length = re.match(r"Mean length (\S+) of", player.record)[1]
    assert re.search(rf"`{name}`.*\| {length} ±", records)
