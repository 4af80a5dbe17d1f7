import tracemalloc

import pytest
from deap import gp
from hypothesis import given
from hypothesis import strategies as st
from support import ALL_FUNCTIONS, trees

import gp_snake
from gp_snake import InputError, parse
from gp_snake.problems.snake.analysis import simplified
from gp_snake.problems.snake.english import in_english
from gp_snake.problems.snake.programs import find_program
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import Rules
from gp_snake.problems.snake.simulation import games_key

CLEAN = "(if-6 f (proc l r))"


@pytest.mark.parametrize(
    "text",
    [
        "  (if-6\tf\r\n  (proc l r ) )\n\n",
        "(if-6 f(proc l r))",
        "; evolved (by us)\r(if-6 f ; ahead\n (proc l r)) ; done",
        "(IF-6 F (Proc L R))",
        "\uff08if-6\u3000f\u3000\uff08proc l r\uff09\uff09",
        "(if\u20116\xa0f\xa0(proc l r))",
        "\ufeff(if\u22126 f\u200b (proc l r))",
        f"40th Gen Max score gene is 27 len : 39.37 time : 1114.93 gene : {CLEAN}",
        f"0th Gen Max score gene is 3 len : 9.15 time : 88.68 gene :{CLEAN} \n",
    ],
)
def test_programs_as_people_paste_them(text):
    assert str(parse(text)) == str(find_program(text).tree) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_in_any_encoding_keep_program_and_rules(tmp_path, encoding, newline):
    text = f"; caf\xe9\n; rules: original\n{CLEAN}\n".replace("\n", newline)
    (tmp_path / "p.sexp").write_bytes(text.encode(encoding))
    found = find_program("p.sexp")
    assert (str(found.tree), found.rules.preset) == (CLEAN, "original")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(if-6 f)", "line 1, column 8: 'if-6' takes 2 arguments, but has 1"),
        ("(if-6 f l r)", "column 11: 'if-6' takes 2 arguments, and 'r' is one too many"),
        ("(if-6 f\n  (proc l r)", r"line 1, column 1: this '\(' is never closed"),
        ("(if-6 f l))", r"column 11: this '\)' closes nothing"),
        ("(if-6 f l)\n f", "line 2, column 2: unexpected 'f' after the end"),
        ("(porc f l)", "column 2: unknown name 'porc'. Did you mean 'proc'"),
        ("(if6 f l)", "Did you mean 'if-6'"),
        ("(f)", "'f' takes no arguments"),
        ("(if f l r)", "type Condition is needed"),
        ("; nothing", "is empty"),
        ("__import__('os')", "unknown name"),
    ],
)
def test_errors_give_position_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_a_caret_points_at_the_token():
    with pytest.raises(InputError) as error:
        parse("(if-6 f left)")
    assert str(error.value).split("\n")[1:] == ["  (if-6 f left)", "          ^^^^"]


PIECES = [
    "(",
    ")",
    " ",
    "\n",
    ";",
    "if-1",
    "if",
    "proc",
    "not",
    "long",
    "f",
    "l",
    "gene :",
    "\uff08",
]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_the_reader_gives_a_tree_or_our_own_error(text):
    try:
        assert isinstance(parse(text), gp.PrimitiveTree)
    except InputError as error:
        assert str(error).startswith("The program")


@given(trees(ALL_FUNCTIONS))
def test_print_then_read_is_the_identity(tree):
    assert [node.name for node in parse(str(tree))] == [node.name for node in tree]


@pytest.mark.parametrize("shape", ["(if-1 l {})", "(proc {} l)", "(proc f {})", "(if-long {} r)"])
def test_a_program_1000_levels_deep_works(shape):
    before, after = shape.split("{}")
    tree = parse(before * 1000 + "f" + after * 1000)
    game = Player(tree).play(Rules(), games_key(1), 0)
    assert gp_snake.simulate(tree, games=1).mean_time == len(game.moves)
    assert in_english(tree).count("go straight") >= 1
    if shape.startswith("(if"):
        assert len(simplified(tree, Rules())) == 3


@pytest.mark.parametrize(
    "text",
    ["(proc f " * 3000, "f" * 2_000_000, "(proc (proc (proc f f) (proc f f)) " * 1500],
    ids=["deep", "long", "wide"],
)
def test_oversized_programs_are_refused_in_little_memory(text):
    tracemalloc.start()
    with pytest.raises(InputError, match="than the limit"):
        parse(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_an_endless_or_binary_file_is_refused(tmp_path):
    (tmp_path / "p.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d" * 9)
    for name, message in [("/dev/zero", "limit of 1 MB"), ("p.png", "not a text file")]:
        with pytest.raises(InputError, match=message):
            find_program(name)
