import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import load_config, load_plan

from gp_snake import InputError
from gp_snake.config.checking import to_yaml
from gp_snake.config.layers import shipped_configs
from gp_snake.config.schema import Config
from gp_snake.problems.snake.config import parse_rules
from gp_snake.problems.snake.rules import Rules


def load(text, *assignments, encoding="utf-8"):
    Path("my.yaml").write_bytes(text.encode(encoding))
    return load_config("my.yaml", assignments)


def problems(text, *assignments):
    with pytest.raises(InputError) as error:
        load(text, *assignments)
    return str(error.value).split("\n")


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_load_by_name_and_survive_being_written(name):
    config = load_plan(name).variants[0].spec.config
    assert load(to_yaml(config)) == config


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "population:\nfitness:\n"])
def test_an_empty_file_is_the_standard_config(text):
    assert load(text, "name=standard") == load_config("standard")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_values_as_people_write_them(encoding, newline):
    text = """
population: "010"
generations: 1e2
Selection:\xa0Roulette
mutation: 1e-3
fitness: {w_time: -.22, con: \u22121, games: '16'}
name: no
"""
    config = load(text.replace("\n", newline), encoding=encoding)
    assert (config.population, config.generations, config.name) == (10, 100, "no")
    assert (config.as_dict()["selection"], config.mutation.probability) == (
        {"name": "roulette"},
        0.001,
    )
    assert (config.fitness.w_time, config.fitness.con, config.fitness.games) == (-0.22, -1, 16)


def test_all_errors_come_at_once_with_file_line_and_key():
    found = problems(
        "population: 10\n"
        "populaton: 20\n"
        "crossover: 0,5\n"
        "fitness:\n"
        "\tw_len: .nan\n"
        "elitism: 11\n"
        "rules: {width: 4, start_length: 9}\n"
        "mutation: {probability: 0,3}\n"
        "selection: {name: tournament, sise: 3}\n"
        "crossover: 1\n"
        "generations: NaN\n"
    )
    expected = [
        "line 2: unknown key 'populaton'. Did you mean 'population'?",
        "line 3: crossover: '0,5' has a comma",
        "line 5: 'w_len' is indented with a tab",
        "line 5: fitness.w_len: '.nan' is not a number",
        "line 6: elitism: 11 elites are more than the 10 individuals",
        "line 7: rules.start_length: a snake of start_length 9 does not fit",
        "line 8: mutation.probability: write a decimal point",
        "line 9: unknown key 'selection.sise'. Did you mean 'size'?",
        "line 10: duplicate key 'crossover'",
        "line 11: generations: NaN is not a finite number",
    ]
    assert len(found) == len(expected)
    for start in expected:
        assert any(line.startswith(f"my.yaml, {start}") for line in found), start


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("population=0", "population: must be at least 1, not 0"),
        ("population=2.5", "must be a whole number"),
        ("population=1e9", "must be at most 100,000"),
        ("population", "write KEY=VALUE"),
        ("crossover=1,5", "has a comma"),
        ("fitness.w_pow=0", "fitness.w_pow: must be above 0"),
        ("fitness.games=1000000", "passes the limit of 10,000,000"),
        ("rules.width=100000", "rules.width: must be at most 256"),
        ("rules=orignal", "Did you mean 'original'?"),
        ("selection=tournment", "Did you mean 'tournament'?"),
        ("selection.size=3", "unknown key 'selection.size'"),
        ("functions=[if-1, proc]", "at least one of the moves"),
        ("islands=60", "60 islands leave 1 individuals"),
        ("stop.games=10", "do not pay for one generation"),
        ("initialisation=seeded", "needs 'programs' or a 'run'"),
        ("seeds=3", "Run it with `gp-snake study`"),
        ("name=[a", "not valid YAML"),
    ],
)
def test_set_follows_the_same_rules(assignment, message):
    (problem,) = problems("", assignment)
    assert problem.startswith(f"--set {assignment!r}: ")
    assert message in problem


def test_route_sensors_refuse_an_odd_by_odd_board():
    assert "has none" in problems("rules: {width: 5, height: 7}\nfunctions: route")[0]


def test_overrides_merge_with_short_forms():
    text = "rules: original\nselection: {size: 9, name: tournament}\nmutation: point"
    config = load(text, "rules.width=10", "mutation=.5", "selection=Tournament")
    assert config.rules.build() == Rules("original", width=10)
    assert config.as_dict()["mutation"] == {"name": ["point"], "probability": 0.5}
    assert config.as_dict()["selection"] == {"name": "tournament", "size": 9}
    assert load(text, "selection=rank").as_dict()["selection"] == {"name": "rank", "pressure": 2}
    assert load("rules: {width: 9}", "rules=ehlis").rules.width == 20


def test_a_config_extends_a_file_beside_it_or_a_shipped_one():
    Path("sub").mkdir()
    Path("sub/base.yaml").write_text("extends: published\nfitness: {games: 7, con: 2}\n")
    Path("sub/top.yaml").write_text("extends: base.yaml\nfitness.games: 9\n")
    config = load_config("sub/top.yaml")
    assert (config.name, config.rules.preset) == ("top", "original")
    assert (config.fitness.games, config.fitness.con) == (9, 2)
    assert "extends itself" in problems("extends: my.yaml")[0]


def test_rules_print_as_they_are_read():
    rules = Rules("ehlis", 12, 11, 4, 300)
    assert parse_rules(str(rules), "--rules") == rules


LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    "text",
    [LAUGHS, "a: &a [*a]", "a: " + "[" * 50_000, "#" * 1_100_000],
    ids=["aliases", "cycle", "deep", "long"],
)
@pytest.mark.full
def test_oversized_configs_are_refused_in_little_memory(text):
    tracemalloc.start()
    found = problems(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "limit" in found[0]
    assert peak < 20_000_000


KEYS = st.sampled_from([*Config.model_fields, "preset", "games", "size", "programs", "run", "if"])
VALUES = st.recursive(
    st.sampled_from(["", "1", "-1", ".5", "1e400", "seeded", "rank", "x", "~", "l", "!!set {}"]),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.tuples(KEYS, inner).map(lambda pair: f"{{{pair[0]}: {pair[1]}}}")
    ),
)


@given(st.text() | st.lists(st.tuples(KEYS, VALUES).map(": ".join), max_size=6).map("\n".join))
def test_any_text_gives_a_config_or_our_own_error(text):
    try:
        config = load(text)
    except InputError as error:
        assert "my.yaml" in str(error)
    else:
        assert load(to_yaml(config)) == config
