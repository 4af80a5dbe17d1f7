"""A mistake in a plug-in is told by file, line and function, and harms no folder."""

import re
from pathlib import Path

import pytest
from support import SHORT_RUN, results, snapshot, write_plugin

from gp_snake import InputError, evolve, load_run, resume

# `write_plugin` puts four lines of imports first, so a decorator is on line 5.
MUTATION = "@plugin.mutation\ndef mine(rng, tree, language):\n    {}"
PROBLEM = """@plugin.problem
class Mine:
    def __init__(self):
        self.primitives = gp.PrimitiveSet("p", 1)
        self.primitives.addPrimitive(max, 2)
    def score(self, tree, rng, games):
        {}"""
SENSOR = "@plugin.sensor\ndef mine(board):\n    {}"
USE = {
    "selection": {"selection": "mine"},
    "crossover": {"crossover": "mine"},
    "mutation": {"mutation": "mine"},
    "initialisation": {"initialisation": "mine"},
    "fitness": {"fitness": "mine"},
    "problem": {"problem": "mine"},
    "sensor": {"functions": ["published", "if-mine"]},
}
NODES = "language.primitive_set.mapping"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import no_such_module", "line 5: ModuleNotFoundError: No module named 'no_such_module'"),
        ("def f(:\n  pass", "line 5: SyntaxError"),
        ("def f():\n    1 / 0\nf()", "line 6, in f: ZeroDivisionError"),
        ("raise SystemExit(3)", "line 5: SystemExit"),
        ("def unmarked(): pass", "marks nothing"),
        ("@plugin.mutation()\ndef mine(rng, tree, language): pass", "line 5: TypeError"),
        ("@plugin.mutation\ndef mine(tree): pass", r"line 6, in mine: it takes \(tree\).* Write def mine\(rng, tree, language\)"),
        ("@plugin.mutation\ndef mine(tree, rng, language): pass", "line 6, in mine: it takes"),
        ("@plugin.mutation\ndef mine(rng, tree, language, *, x: set): pass", "line 6, in mine: a config cannot give the option 'x'"),
        ("@plugin.mutation\ndef mine(rng, tree, language, *, probability=1): pass", "line 6, in mine: the key 'probability' belongs"),
        (MUTATION.format("pass\n") + MUTATION.format("pass"), "line 9, in mine: this name is given twice, first on line 6"),
        (MUTATION.format("pass\n") + MUTATION.format("pass").replace("mine", "Mine"), "line 9, in Mine: the mutation name 'mine' is given twice"),
        (MUTATION.format("return tree.nothing"), "line 7, in mine: AttributeError"),
        (MUTATION.format("tree[0] = tree[0]"), "line 6, in mine: it returned 'None'.* Return the tree"),
        (MUTATION.format("return tree, tree"), "line 6, in mine: it must return one tree"),
        (MUTATION.format("return tree + tree"), "line 6, in mine: .* nodes left over"),
        (MUTATION.format(f"return [{NODES}['proc'], *tree]"), "line 6, in mine: .* incomplete tree"),
        (MUTATION.format("return ['f']"), "line 6, in mine: .* no DEAP node"),
        (MUTATION.format("return gp_snake.parse('(if-long l r)')"), "'if-long', which is not among"),
        (MUTATION.format(f"return [{NODES}['danger-left']]"), "line 6, in mine: .*ill-typed tree: 'danger-left' is of type Condition"),
        (MUTATION.format(f"return [{NODES}['proc'], {NODES}['f']] * 200 + tree"), "line 6, in mine: .* max_size is 200"),
        (MUTATION.format("return language.fingerprint(tree[:0])"), "line 7, in mine: fingerprint was given an incomplete"),
        (MUTATION.format("return language.grow(rng, int)"), "line 7, in mine: the language has no type"),
        ("@plugin.crossover\ndef mine(rng, one, other, language): return one", "line 6, in mine: it must return 2 trees, but gave one tree"),
        ("@plugin.initialisation\ndef mine(rng, count, language): return []", "line 6, in mine: it must return 30 trees"),
        ("@plugin.initialisation\ndef mine(rng, count, language): return [gp.genFull(language.primitive_set, 8, 8)] * count", "line 6, in mine: .* max_size is 200"),
        ("@plugin.selection\ndef mine(rng, scores, count): return rng.random(count)", "line 6, in mine: it must return 30 whole numbers .* float64"),
        ("@plugin.selection\ndef mine(rng, scores, count): return [-1] * count", "numbers from -1 to -1"),
        ("@plugin.fitness\ndef mine(performance): return -1", "line 6, in mine: the fitness is negative"),
        ("@plugin.fitness\ndef mine(performance): return performance.lengths", "line 6, in mine: it must return a number"),
        ("@plugin.problem\nclass Mine: pass", "line 6, in Mine: a problem is a class with a method score"),
        (PROBLEM.format("pass").replace(", games", ""), r"line 10, in Mine.score: .*def score\(self, tree, rng, games\)"),
        (PROBLEM.format("pass").replace("primitives", "pset"), "line 6, in Mine: set self.primitives"),
        (PROBLEM.format("pass").replace('"p", 1', '"p", 0'), "line 6, in Mine: .* Add a terminal"),
        (PROBLEM.format("pass").replace("max, 2", "max, 2, name='a b'"), "the name 'a b' cannot stand"),
        (PROBLEM.format("return [1, -2]"), "line 10, in Mine.score: it gave the score -2 .* not negative"),
        (PROBLEM.format("return [np.nan]"), "line 10, in Mine.score: it gave the score nan"),
        (PROBLEM.format("pass"), "line 10, in Mine.score: it gave 'None'"),
        (PROBLEM.format("return {'far': 1}"), "line 10, in Mine.score: it gave a mapping without 'cases'"),
        (PROBLEM.format("return {'cases': [1], 'size': 1}"), "the name 'size' is already that of a column"),
        (PROBLEM.format("return {'cases': [1], 'far': [1]}"), "as the measure far .* one finite number"),
        (PROBLEM.format("return {'cases': [1], f'a{len(tree)}': 1}"), "Return the same ones"),
        (PROBLEM.format("return ['1']"), "a number for each case"),
        (PROBLEM.format("return [1] * len(tree)"), "line 10, in Mine.score: it gave \\d+ scores .* but \\d"),
        (PROBLEM.format("return (1 / 0 for _ in tree)"), "line 11.*: ZeroDivisionError"),
        (SENSOR.format("x = 1\n    return board.lenght > x"), "line 8, in mine: numba cannot compile .*lenght"),
        (SENSOR.format("return other()\ndef other():\n    return bool(open('f'))"), "line 9, in other: numba cannot compile"),
        (SENSOR.format("if board.length > 3:\n        return True"), "line 6, in mine: .* True or False on every path"),
        (SENSOR.format("return board.length"), "line 6, in mine: .* it returns int64"),
        (SENSOR.format("return board.is_free(board.head)"), "line 7, in mine: .* is_free takes two whole numbers"),
        (SENSOR.format("return np.random.random() < 0.5"), "line 6, in mine: a sensor must not use chance"),
        (PROBLEM.format("return [1 / abs(len(tree) - 3)]"), r"line 11, in score: ZeroDivisionError.* scoring '\(max ARG0 ARG0\)'"),
        ("@plugin.initialization\ndef mine(rng, count, language): pass", "line 5: .* Did you mean 'initialisation'"),
        ("@plugin.fitness\ndef mine(played): return played.length", "line 6, in mine: .* Did you mean 'lengths'"),
        ("mine = plugin.mutation(gp.mutUniform)", "DEAP's own functions take other arguments"),
        (SENSOR.replace("board", "board, *, far=2").format("pass"), "line 6, in mine: a sensor takes no options"),
        (SENSOR.replace("mine", "proc").format("pass"), "line 6, in proc: .* Rename it"),
        ("".join(SENSOR.replace("mine", f"s{n}").format("pass\n") for n in range(17)), "line 54, in s16: there are 17 sensors .* room for 16"),
    ],
    ids=lambda text: re.sub(r"\W+", "-", text)[-40:],
)  # fmt: skip
def test_a_mistake_is_told_before_a_folder_is_made(code, message):
    write_plugin(code)
    kind = re.search(r"@plugin\.(\w+)|$", code)[1]
    settings = {} if kind == "problem" else {"functions": ["published", "if"]}
    with pytest.raises(InputError, match=message) as error:
        evolve(SHORT_RUN, plugins=["mine.py"], out="run", **settings | USE.get(kind, {}))
    assert str(error.value).startswith("mine.py")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("plugins: [absent.py]", "c.yaml, line 1: plugins: there is no file absent.py"),
        ("plugins: [mine.py, sub/mine.py]", "two files are called mine.py"),
        ("plugins: mine.py\nmutation: min", "line 2: mutation: unknown name 'min'. Did you mean 'mine'"),
        ("plugins: mine.py\nmutation: {name: mine, dept: 1}", "unknown key 'mutation.dept'. Did you mean 'depth'"),
        ("plugins: mine.py\nmutation: {name: mine, depth: 1.5}", "mutation.depth: must be a whole number"),
        ("plugins: mine.py\nmutation: mine", "mutation.depth: has no default"),
        ("plugins: mine.py\nproblem: min", "line 2: problem: unknown name 'min'"),
        ("plugins: mine.py\nproblem: mine\nrules: {bits: 2}", "line 3: unknown key 'rules.bits'"),
        ("plugins: mine.py\nproblem: mine\nfunctions: [max]", "line 3: functions: a problem of your own"),
    ],
)  # fmt: skip
def test_a_mistake_in_the_config_of_a_plugin(text, message):
    mutation = "@plugin.mutation\ndef mine(rng, tree, language, *, depth: int): pass\n"
    write_plugin(mutation + PROBLEM.format("return [1]"))
    Path("c.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        evolve("c.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.full
def test_a_plugin_saved_on_windows_is_the_same_plugin(encoding, caplog):
    path = write_plugin(MUTATION.format("return tree  # d\xe9j\xe0 vu\n"))
    list(evolve(SHORT_RUN, plugins=path, mutation="mine", generations=1, out="run"))
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert len(list(resume("run", generations=2, plugins=path))) == 2
    assert "Warning" not in caplog.text


def test_a_late_failure_leaves_a_run_that_resumes_exactly():
    write_plugin(
        MUTATION.format("assert not os.path.exists('broken')\n    return language.grow(rng)")
        + "\nimport os"
    )
    settings = {"plugins": "mine.py", "mutation": "mine"}
    list(evolve(SHORT_RUN, out="whole", **settings))
    with pytest.raises(InputError, match="line 7, in mine: AssertionError"):
        for row in evolve(SHORT_RUN, out="run", **settings):
            if row.generation == 4:
                Path("broken").touch()
    assert len(load_run("run").best_programs) == 5
    Path("broken").unlink()
    list(resume("run", plugins="mine.py"))
    assert results("run") == results("whole")


def test_a_changed_file_is_noticed_and_both_versions_are_kept(caplog):
    first = write_plugin(MUTATION.format("return tree")).read_bytes()
    list(evolve(SHORT_RUN, plugins="mine.py", mutation="mine", out="run"))
    before = snapshot("run")
    write_plugin(MUTATION.format("return None"))
    with pytest.raises(InputError, match="it returned 'None'"):
        resume("run", generations=14, plugins="mine.py")
    assert snapshot("run") == before

    caplog.clear()
    second = write_plugin(MUTATION.format("return language.grow(rng)")).read_bytes()
    list(resume("run", generations=14, plugins="mine.py"))
    assert "mine.py has changed since the run last used it" in caplog.text
    (newer,) = Path("run/plugins").glob("mine-*.py")
    assert (Path("run/plugins/mine.py").read_bytes(), newer.read_bytes()) == (first, second)
    assert '"until_generation": 12' in Path("run/plugins.json").read_text()
    with pytest.raises(InputError, match=f"add --plugin {newer}"):
        resume("run", generations=15)
    with pytest.raises(InputError, match=r"no use for other\.py"):
        other = write_plugin(SENSOR.format("return True"), "other.py")
        resume("run", generations=15, plugins=[newer, other])
