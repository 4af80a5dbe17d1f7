"""The two bits of memory. test_engine.py holds the engine to the reference."""

from pathlib import Path

import gymnasium
import pytest
from hypothesis import given
from support import SHORT_RUN, breeding, load_config, results, trees, write_plugin

import gp_snake
from gp_snake import InputError, explain, replay, simulate
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import Rules

COUNTER = "(if-a (if-b (clear-a (clear-b l)) (set-b (clear-a f))) (set-a (if-b r f)))"


def test_the_bits_begin_clear_in_every_game_and_a_change_takes_no_time():
    assert replay(COUNTER).moves.startswith("ffrlffrl")
    once = "(if-a f (set-a r))"
    assert replay(once).moves == "r" + "f" * 9
    assert set(simulate(once, games=50).times) == {10}


@pytest.mark.parametrize(
    ("program", "plain"),
    [
        (COUNTER, "(proc (proc f f) (proc r l))"),
        ("(if-a (clear-a r) (set-a l))", "(proc l r)"),
        ("(if (and (not a) (or b danger-ahead)) l f)", "(if-1 l f)"),
        ("(set-b (if-b (if-1 l f) r))", "(if-1 l f)"),
    ],
)
def test_memory_has_the_fingerprint_of_a_program_that_plays_alike_without_it(program, plain):
    assert explain(program).fingerprint == explain(plain).fingerprint


@given(trees(["memory", "conditions"]))
def test_simplifying_keeps_every_move(tree):
    simple = gp_snake.parse(explain(tree).simplified)
    rules = Rules(width=7, height=6, starvation=30)
    assert Player(simple).play(rules, 1, 0) == Player(tree).play(rules, 1, 0)


def test_the_english_and_the_picture_name_the_bits():
    explained = explain("(if-a (if-1 (clear-a l) f) (set-b (set-a (if-2 f r))))")
    assert explained.simplified == "(if-a (if-1 (clear-a l) f) (set-a (if-2 f r)))"
    assert explained.english.split("\n") == [
        "if bit a is set:",
        "  if there is danger ahead: clear bit a, turn left",
        "  otherwise: go straight",
        "otherwise:",
        "  first: set bit a",
        "  then: if there is danger to the right, go straight; otherwise turn right",
    ]
    assert all(text in explained._repr_html_() for text in ("bit a set?", "clear a, left"))


@pytest.mark.parametrize("stride", [1, 2])
def test_the_kernel_and_python_breed_alike_with_memory(stride):
    for out, in_kernel in [("kernel", True), ("python", False)]:
        with breeding(in_kernel=in_kernel):
            settings = {"functions": "memory", "stride": stride, "node_weights": {"memory": 0.6}}
            list(
                gp_snake.evolve(
                    SHORT_RUN, out=out, mutation=["subtree", "point", "hoist"], **settings
                )
            )
    assert results("kernel") == results("python")
    assert "(set-" in Path("kernel/population.csv").read_text()


def test_six_primitives_share_the_weight_and_a_bit_is_a_condition_with_if(caplog):
    added = set(gp_snake.primitive_set("memory").mapping) - set(gp_snake.primitive_set().mapping)
    assert added == {"if-a", "if-b", "set-a", "clear-a", "set-b", "clear-b"}
    assert {"a", "b"} <= set(gp_snake.primitive_set(["memory", "if"]).mapping)
    list(gp_snake.evolve(SHORT_RUN, functions="memory", node_weights={"memory": 0}, out="none"))
    assert not any(name in Path("none/population.csv").read_text() for name in added)
    assert not caplog.text
    gp_snake.evolve(SHORT_RUN, node_weights={"memory": 0.5}).close()
    assert "node_weights.memory has no effect" in caplog.text


def test_a_program_with_too_many_states_is_refused():
    def chain(depth):
        return f"(proc {chain(depth - 1)} {chain(depth - 1)})" if depth else "f"

    assert simulate(f"(set-a {chain(12)})", games=1).mean_time == 10
    with pytest.raises(InputError, match="16,384 states, past the limit of 8,192"):
        simulate(f"(set-a (set-b {chain(12)}))")


@pytest.mark.full
def test_a_users_sensor_keeps_a_name_that_memory_has_too():
    write_plugin(
        "@plugin.sensor\ndef a(board):\n    return True\n"
        "@plugin.sensor\ndef set_b(board):\n    return True"
    )
    assert set(replay("(if-a (if set-b f l) l)", plugins="mine.py").moves) == {"f"}


def test_an_agent_observes_no_bits():
    assert gymnasium.make("gp_snake.gym:Snake-v0", functions="memory").observation_space.n == 9


@pytest.mark.parametrize(
    ("bits", "is_idle"), [("if-a", True), ("set-a if-b", True), ("set-b if-b", False)]
)
def test_memory_that_is_not_both_set_and_tested_gets_a_warning(bits, is_idle, caplog):
    load_config({"functions": ["published", *bits.split()]})
    assert ("no bit is both set and tested" in caplog.text) == is_idle
