"""Exported players against the engine, and exported formulas against SymPy and LaTeX."""

import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    CLOSE,
    ROOT,
    SHORT_RUN,
    WITH_CLOSE,
    finished,
    output,
    random_tree,
    surviving,
    trees,
    write_plugin,
)

import gp_snake
from gp_snake import InputError, export, replay
from gp_snake.problems.snake.analysis import machine_of
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.rules import Rules
from gp_snake.views.export import player

LANGUAGE = ["memory", "conditions"]
IN_NODE = """
import { readFileSync } from "node:fs";
const answers = [];
for (const { file, width, height, positions } of JSON.parse(readFileSync("games.json"))) {
  const player = new (await import(file)).Player(width, height);
  answers.push(positions.map(([body, food]) => player.move(body, food)).join(""));
}
console.log(JSON.stringify(answers));
"""


def game_of(tree, seed):
    """Return the engine's moves in a game, and what a player needs to repeat them."""
    rules = Rules("standard", 5 + seed % 5, 4 + seed % 3, 2 + seed % 2, 60, start="random")
    game = playing.trace(machine_of(tree, rules), rules, seed, 0, 1500)
    seen = [([list(cell) for cell in at.body], list(at.food)) for at in game.replay(rules)]
    return game.moves, {"width": rules.width, "height": rules.height, "positions": seen[:-1]}


def in_python(width, height, positions):
    own = runpy.run_path("player.py")["Player"](width, height)
    return "".join(own.move(body, food) for body, food in positions)


def deep_tree():
    """Tests and conditions, nested further than Python's parser allows."""
    condition = "(not " * 301 + "danger-ahead" + ")" * 301
    text = f"(if {condition} f (if-0 r l))"
    for level in range(150):
        text = f"(proc (if-1 (if-0 r l) f) (if-{level % 2 * 2} (if-1 (set-a r) {text}) l))"
    return gp_snake.parse(text)


@given(trees(LANGUAGE), st.integers(0, 10**6))
def test_a_player_in_python_makes_the_engines_moves(tree, seed):
    export(tree := surviving(tree) if seed % 4 else tree, "player.py")
    moves, game = game_of(tree, seed)
    assert in_python(**game) == moves


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js on the PATH")
@pytest.mark.parametrize("most_nested", [1, 24])
def test_a_player_in_node_makes_the_engines_moves(most_nested, monkeypatch):
    monkeypatch.setattr(player, "_MOST_NESTED", most_nested)
    programs = [surviving(random_tree(seed, LANGUAGE)) for seed in range(150)]
    programs += [gp_snake.parse(Path("best-memory")), deep_tree()]
    wanted, games = [], []
    for seed, tree in enumerate(programs):
        export(tree, f"{seed}.js")
        export(tree, "player.py")
        moves, game = game_of(tree, seed)
        assert in_python(**game) == moves
        wanted.append(moves)
        games.append(game | {"file": f"./{seed}.js"})
    Path("games.json").write_text(json.dumps(games))
    Path("package.json").write_text('{"type": "module"}')
    Path("play.js").write_text(IN_NODE)
    assert json.loads(subprocess.check_output(["node", "play.js"])) == wanted
    assert sum(map(len, wanted)) > 5000


def test_a_player_reads_like_its_program_and_imports_nothing():
    output("export", "(if-1 (set-a l) (if (and a (not food-left)) (clear-a r) f))", "--out", "p.py")
    text = Path("p.py").read_text()
    assert re.search(r"(?s)while True:\n(.*?)\n\n", text)[1].replace(" " * 12, "").split("\n") == [
        "if self.danger(STRAIGHT):",
        "    self.a = True",
        "    yield LEFT",
        "elif self.a and not self.food_lies(LEFT):",
        "    self.a = False",
        "    yield RIGHT",
        "else:",
        "    yield STRAIGHT",
    ]
    assert "import" not in text


def test_a_run_is_exported_by_its_champion_or_a_generation(finished_run):
    export(finished_run, "player.py", generation=0)
    shown = replay(finished_run, generation=0)
    simple = gp_snake.explain(finished_run, generation=0).simplified
    assert simple[:60] in Path("player.py").read_text() and shown.moves


@pytest.mark.parametrize(
    ("program", "file", "message"),
    [
        ("best-space", "p.py", "and not if-.*tail"),
        ("(if hungry l f)", "p.js", "and not hungry"),
        ("best-original", "p.py", "skewed sensors.*rules='standard'"),
        ("; rules: {map: rooms, start: random}\nf", "p.py", "have a map"),
        ("; rules: {start_length: 1}\nf", "p.py", "no heading"),
        ("best-standard", "p.txt", "end the file in .py or .js"),
        ("(if-1 l f)", "p.tex", "end the file in .py or .js"),
        ("; problem: mine (a plug-in)\n(+ x 1)", "p.py", "end the file in .txt or .tex"),
        ("(if-1 l ff)", "p.txt", "end the file in .py or .js"),
        (gp_snake.Tree(gp_snake.parse("(if-1 l f)")[:2]), "p.txt", None),
        ("f", "p.c", "Cannot tell a form"),
    ],
)
def test_what_a_form_cannot_hold_is_refused_by_name(program, file, message):
    with pytest.raises(InputError, match=message):
        export(program, file)
    assert not Path(file).exists()


@pytest.mark.full
def test_a_users_sensor_is_refused_by_name():
    write_plugin(CLOSE)
    run = finished(SHORT_RUN | WITH_CLOSE, plugins="mine.py", generations=0)
    with pytest.raises(InputError, match=r"food-close.*only the nine sensors"):
        export(run, "p.py")


def test_neither_the_programs_own_file_nor_a_users_code_is_overwritten(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path("f.txt").write_text("(+ x 1)")
    with pytest.raises(InputError, match="holds the program itself"):
        export("~/f.txt", "./f.txt")
    Path("snake.js").write_text("// my game")
    with pytest.raises(InputError, match="is not an exported player"):
        export("f", "snake.js")
    assert Path("snake.js").read_text() == "// my game"


@pytest.mark.parametrize(
    ("body", "food"),
    [([[2, 2]], [0, 0]), ([[2, 2], [2, 2]], [0, 0]), ([[2, 2], [2, 3]], [40, 60])],
)
def test_a_player_says_what_it_needs_and_refuses_what_is_no_position(body, food):
    export("best-memory", "player.py")
    assert all(words in Path("player.py").read_text() for words in ("best-memory: ", "starvation"))
    with pytest.raises(ValueError, match="must be"):
        in_python(6, 6, [(body, food)])


def formula(program, file="f.txt"):
    export(program, file)
    return Path(file).read_text().strip()


@pytest.mark.parametrize(
    ("program", "text"),
    [
        ("(sub (sub x y) (sub y 1))", "x - y - (y - 1)"),
        ("(mul (+ x 0) (div 1 (* x x)))", "(x + 0) * (1 / (x * x))"),
        ("(pow (power -2 x) (** x 1e-07))", "((-2) ** x) ** (x ** 1e-07)"),
        ("(mul (neg (square (neg x))) True)", "(-((-x) ** 2)) * 1"),
        ("(add (log pi) (sqrt x))", "log(Symbol('pi')) + sqrt(x)"),
        ("(protectedDiv (sin x) (add x y z))", "protectedDiv(sin(x), add(x, y, z))"),
        (
            "(if-then E (gamma lambda))",
            "Function('if-then')(Symbol('E'), Function('gamma')(Symbol('lambda')))",
        ),
    ],
)
def test_a_formula_keeps_its_tree(program, text):
    assert formula(program) == text


def test_functions_that_may_have_lost_a_protection_are_named(caplog):
    caplog.set_level("INFO")
    formula("(div (log x) (protectedSqrt (sin x)))")
    assert "the usual div, log, without" in caplog.text


@pytest.mark.full
def test_sympy_reads_a_champion_with_its_values():
    sympy = pytest.importorskip("sympy")
    run = gp_snake.evolve(
        ROOT / "experiments/regression.yaml", seed=1, generations=8, out="run", jobs=1
    )
    problem = runpy.run_path(ROOT / "experiments/regression.py")["Regression"]()
    inputs = [column[0] for column in problem.columns]
    values = dict(zip(map(sympy.Symbol, problem.primitives.arguments), inputs, strict=True))
    wanted = gp_snake.compile(run.champion, problem.primitives)(*inputs)
    for given_as in (run.champion, "run", "run/champion.sexp"):
        read = sympy.sympify(formula(given_as))
        assert float(read.subs(values)) == pytest.approx(wanted)
    assert np.isfinite(wanted)


@pytest.mark.full
def test_sympy_reads_any_name_as_the_users_own():
    sympy = pytest.importorskip("sympy")
    odd = ["humidity_%", "lambda", "x'", 'a"b', "a\\b", "θ", "__import__", "1x", "print"]
    for name in [*odd, *sympy.__all__]:
        assert sympy.sympify(formula(f"(+ {name} 1)")) == sympy.Symbol(name) + 1
    for name in [*odd, "and", "test"]:
        assert sympy.sympify(formula(f"({name} x)")) == sympy.Function(name)(sympy.Symbol("x"))


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_names_stay_text_in_latex():
    inner = r"(pow (/ (sqrt x1) -2.5e-07) (pow (pow y 2) 中))"
    formula(rf"(* (\input{{x}} rate_% λ$#) (- {inner} (- a&b ~^)))", "f.tex")
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{f}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], encoding="utf-8")
    assert all(word in text for word in ("input{x}", "%", "a&b", "U+4E2D"))
