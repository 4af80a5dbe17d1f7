import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ALL_FUNCTIONS, output, trees

import gp_snake
from gp_snake import parse
from gp_snake.problems.snake import analysis
from gp_snake.problems.snake.analysis import machine_of, simplified, visit_shares
from gp_snake.problems.snake.engine.machine import fingerprint, state_count
from gp_snake.problems.snake.english import in_english
from gp_snake.problems.snake.published import published_programs
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import PRESETS, Rules

_AHEAD = "(proc (proc (proc (proc f f) f) (proc f f)) (if-1 (if-3 f (proc l r)) f))"
BEST_OF_RELEASE_1 = (
    f"(if-2 (if-6 f (proc l (proc (proc f (if-1 r (proc {_AHEAD} f))) (if-2 f r)))) (if-1 l (if-6 "
    f"f (if-7 (proc r (proc (if-1 f (proc {_AHEAD} (if-3 r (if-1 (proc l l) (proc f (if-3 f l))))))"
    " (if-1 l r))) f))))"
)


def print_of(text, rules=PRESETS["standard"]):
    return fingerprint(machine_of(parse(text), rules), rules)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(if-1 l l)", "l"),
        ("(if-1 (if-1 l r) f)", "(if-1 l f)"),
        ("(if-7 (if-8 f l) r)", "(if-7 l r)"),  # the food is never both left and right
        ("(if-4 (if-6 f l) r)", "(if-4 f r)"),
        ("(proc (if-1 l f) (if-1 l f))", "(if-1 l f)"),
        ("(if (not (not danger-ahead)) l f)", "(if danger-ahead l f)"),
        ("(if-long (if-long l r) f)", "(if-long l f)"),
        ("(proc (if-1 l f) (if-1 r f))", "(proc (if-1 l f) (if-1 r f))"),
    ],
)
def test_simplification(text, expected):
    assert str(simplified(parse(text), Rules())) == expected


@pytest.mark.parametrize("preset", ["original", "standard"])
def test_generation_20_shrinks_to_the_size_of_generation_10(preset):
    programs = {row["generation"]: parse(row["program"]) for row in published_programs()}
    assert len(simplified(programs[20], PRESETS[preset])) <= len(programs[10]) + 2


@given(trees() | trees(ALL_FUNCTIONS), st.sampled_from(["standard", "original"]))
def test_a_simplified_program_plays_the_same_in_the_reference_game(tree, preset):
    rules = Rules(preset, 6, 6, 3, 20)
    simple = simplified(tree, rules)
    assert len(simple) <= len(tree)
    for number in range(5):
        assert Player(simple).play(rules, 1, number) == Player(tree).play(rules, 1, number)


def test_fingerprints_follow_behaviour_not_text():
    assert print_of("(if-0 (if-1 l r) (if-1 l f))") == print_of("(if-1 l (if-0 r f))")
    assert print_of("(if (or danger-left danger-ahead) r f)") == print_of("(if-0 r (if-1 r f))")
    assert print_of("(proc l r)") != print_of("(proc r l)")
    assert print_of("(if-1 l f)") != print_of("(if-1 l f)", PRESETS["original"])


def test_machines_are_minimal():
    assert state_count(machine_of(parse("(proc (proc l r) (proc l r))"), Rules())) == 2


def test_plain_english():
    tree = parse("(if-1 (proc (proc l f) r) (if (and food-left (not danger-left)) l f))")
    assert in_english(tree).split("\n") == [
        "if there is danger ahead: turn left, go straight, turn right",
        "otherwise, if the food lies to the left and not (there is danger to the left): turn left",
        "otherwise: go straight",
    ]


def test_repeated_moves_are_folded():
    tree = parse("(proc (proc l (proc f (proc f f))) (proc (if-1 (proc r r) f) l))")
    assert in_english(tree).split("\n") == [
        "first: turn left, go straight 3 times",
        "then: if there is danger ahead, turn right twice; otherwise go straight",
        "then: turn left",
    ]


@pytest.mark.full
def test_pruning_is_labelled_and_measured_on_other_games():
    pruned = gp_snake.explain(BEST_OF_RELEASE_1, prune=True).pruned
    assert pruned["nodes"] == len(parse(pruned["program"])) <= 53
    cut, whole = (
        gp_snake.simulate(each, games=pruned["games"]).mean_length
        for each in (pruned["program"], BEST_OF_RELEASE_1)
    )
    assert pruned["length_difference"] == pytest.approx(cut - whole)
    assert abs(cut - whole) < 0.05
    assert "Pruning found no test to cut" in output(
        "explain", "(if-6 (if-1 l f) (if-2 l r))", "--prune"
    )


def test_visit_shares():
    # Ten steps to the wall, and the eleventh pass turns; with no food eaten it then circles.
    root, turn, dead, step = (
        visit_shares(parse("(if-1 (if-1 l r) f)"), Rules(), 1)[i] for i in (0, 2, 3, 4)
    )
    assert (root, dead, turn + step) == (1, 0, pytest.approx(1))
    assert turn == pytest.approx(1 / 19, abs=0.01)


def test_a_giant_is_simplified_in_part_and_says_so(monkeypatch):
    chain = "(proc f " * 400 + "(proc l (if-1 r r))" + ")" * 400
    assert json.loads(output("explain", "(proc f (if-1 r r))", "--json"))["fully_simplified"]
    monkeypatch.setattr(analysis, "_MOST_WORK", 10**6)
    facts = json.loads(output("explain", chain, "--json"))
    assert (facts["fully_simplified"], facts["states"]) == (False, 402)
    assert facts["fingerprint"] == print_of(chain)
