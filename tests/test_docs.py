"""The docs' examples run, and the docs name all that a user can write."""

import re
import shlex
import subprocess
import sys
import typing
from pathlib import Path

import pytest
import reference
from doc_tables import read_table
from support import ROOT, cli, load_plan, output

import gp_snake
from gp_snake.config.operators import Operator
from gp_snake.config.values import Section
from gp_snake.problems.boards.gomoku.config import GomokuConfig
from gp_snake.problems.custom.config import UserConfig
from gp_snake.problems.snake.config import SnakeConfig

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]
PAGES += [*sorted(ROOT.glob("docs/*.md")), ROOT / "configs/records/README.md"]
PAGES += sorted([*ROOT.glob("results/*.md"), *ROOT.glob("results/*-study/README.md")])


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


@pytest.mark.full
def test_the_python_examples_run():
    code = "\n".join(blocks("python.md", "python"))
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.full
@pytest.mark.parametrize("name", ["commands.md", "boards.md"])
def test_the_commands_run_in_order(name):
    for line in "".join(blocks(name, "sh")).splitlines():
        done = cli(*shlex.split(line)[1:], input="")
        assert done.returncode == 0, (line, done.stderr)


def follow(name, shortened=None):
    """A block whose first line names a file is added to that file. The others are run."""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page(name), re.DOTALL):
        if named := re.match(r"# (\w+\.\w+)", code):
            with open(named[1], "a") as file:
                file.write(code)
            continue
        if language == "python":
            calls = [subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)]
        else:
            lines = (line + (shortened or {}).get(line, "") for line in code.splitlines())
            calls = [cli(*shlex.split(line)[1:]) for line in lines]
        assert [done.stderr for done in calls if done.returncode or "Warning" in done.stderr] == []


@pytest.mark.full
def test_the_tutorial_works_from_top_to_bottom():
    follow(
        "tutorial.md", {"gp-snake study mine.yaml --out mine": " --set seeds=1 --set generations=2"}
    )
    assert gp_snake.load_study("restarts").comparisons["verdict"] == ["no difference shown"] * 2
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    assert "climber" in gp_snake.load_study("mine").ranks["variant"]
    Path("paper.tex").write_text(
        r"\documentclass{article}\begin{document}\input{table}\end{document}"
    )
    typeset = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True
    )
    assert typeset.returncode == 0 and "Overfull" not in typeset.stdout


@pytest.mark.full
def test_algorithms_works_from_top_to_bottom():
    follow("algorithms.md")
    assert len(Path("elites.py").read_text().splitlines()) <= 30
    assert min(gp_snake.load_study("crossing").results["coverage"]) > 0.1
    assert "qd\\_score" in Path("crossing.tex").read_text()


@pytest.mark.full
def test_your_own_ideas_works_from_top_to_bottom():
    follow("plugins.md")
    assert gp_snake.load_run("parity").summary["champion"]["mean_score"] == 1


@pytest.mark.full
def test_a_deap_script_is_brought_over_from_top_to_bottom():
    follow("deap.md")
    assert gp_snake.load_run("curve").summary["champion"]["mean_score"] == 0


@pytest.mark.full
def test_the_readmes_plugin_runs():
    section = (ROOT / "README.md").read_text().partition("## Your own ideas")[2]
    code, command = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:2]
    Path("mine.py").write_text(code)
    assert "if-food-close" in output(
        *shlex.split(command)[1:],
        "--seed",
        1,
        "--set",
        "generations=40",
        "--set",
        "node_weights.if=0.4",
        "--set",
        "selection=random",
    )


@pytest.mark.parametrize(("block", "rows"), [(0, 21), (1, 41)])
def test_the_example_configs_run(block, rows):
    Path("example.yaml").write_text(blocks("configs.md", "yaml")[block])
    assert len(list(gp_snake.evolve("example.yaml", seed=1))) == rows


def test_the_example_study_is_planned_without_a_warning(caplog):
    Path("example.yaml").write_text(blocks("studies.md", "yaml")[0])
    assert load_plan("example.yaml").variants[3].baseline == "plain, mutation.probability=0.5"
    assert not caplog.text


def sections_in(annotation):
    """Yield the section classes in a field's type, such as `list[TrainEntry]`."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from sections_in(inner)


def keys_of(section, *outer):
    """Yield the path of every key that a section takes, whether or not it has a value by default.

    The path of an operator's option ends with the operator's name and the option's.
    """
    for name, field in section.model_fields.items():
        if (key := field.alias or name) in section.key_names():
            yield (*outer, key)
            for inner in sections_in(field.annotation):
                yield from keys_of(inner, *outer, key)
    if issubclass(section, Operator):
        for name in section.built_in:
            yield from ((*outer, name, option) for option in section.built_in_options(name))


def undocumented(keys, *pages):
    """Return the keys that no table row, paragraph or example names together with their parent.

    Without its parent, `stop.games` would count as documented wherever `fitness.games` is.
    """
    passages = [passage for name in pages for passage in re.split(r"\n\n|\n(?=\|)", page(name))]

    def names(passage, word):
        return re.search(rf"`{word}[`.]|(?<![\w.-]){word}:\s", passage)

    def documents(passage, path):
        is_dotted = f"`{'.'.join(path)}`" in passage
        return is_dotted or all(names(passage, word) for word in path[-2:])

    return [
        ".".join(path)
        for path in sorted(keys)
        if not any(documents(passage, path) for passage in passages)
    ]


@pytest.mark.parametrize(("name", "table"), reference.TABLES)
def test_a_reference_table_is_what_the_code_says(name, table):
    rows = reference.TABLES[name, table]()
    assert read_table(name, f"reference.py {table}") == rows, "Run experiments/reference.py"
    assert all(row[-1] for row in rows)


def test_the_keys_and_names_outside_those_tables_are_documented():
    snake = set(keys_of(SnakeConfig))
    assert {("max_depth",), ("train", "from"), ("selection", "tournament", "size")} <= snake
    rules = {path for path in snake if path[0] == "rules" and len(path) > 1}
    assert not undocumented({path[1:] for path in rules}, "rules.md")
    assert not undocumented(set(keys_of(GomokuConfig)) - snake, "boards.md")
    assert not undocumented(set(keys_of(UserConfig)) - snake, "plugins.md", "deap.md")
    for name in gp_snake.__all__:
        assert re.search(rf"[`.]{name}\b", page("python.md")), name


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
