"""A study's tables, typeset by pdflatex in a plain article and read back from the pages."""

import re
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from support import SHORT_RUN, output

from gp_snake import run_study
from gp_snake.studies.tables import Explained
from gp_snake.views import latex

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(
        not (shutil.which("pdflatex") and shutil.which("pdftotext")),
        reason="needs pdflatex and pdftotext on the PATH",
    ),
]


def typeset(points=10, preamble=""):
    """Return the text on the pages of `table.tex`, all of which must be inside the margins."""
    body = r"\pagestyle{empty}\begin{document}\input{table}\end{document}"
    Path("paper.tex").write_text(rf"\documentclass[{points}pt]{{article}}{preamble}{body}")
    subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True)
    log = Path("paper.log").read_text(errors="replace")
    assert re.findall(r"(?m)^!.*|Overfull.*|Float too large.*|Missing character.*", log) == []
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], encoding="utf-8")


def write(*tables, note="", name="study"):
    results = mock.Mock(benchmarks=[mock.Mock(metric_title="length")], finished=1, planned=1)
    results.name = name
    explained = [Explained(rows, note) for rows in tables]
    with mock.patch.object(latex, "study_tables", return_value=explained):
        Path("table.tex").write_text(latex.latex_tables(results), encoding="utf-8")


def test_the_documented_study_fits_the_page():
    settings = {key: value for key, value in SHORT_RUN.items() if key != "seed"}
    run_study(
        settings | {"generations": 0, "seeds": 2, "baseline": "plain", "target": 4},
        variants={"plain": {}, "λ=2": {"selection": "rank"}},
        sweep={"mutation.probability": [0.1, 0.5]},
        out="study",
        jobs=1,
    )
    output("report", "study", "--out", "table.tex")
    for points in (10, 11, 12):
        text = typeset(points)
        assert all(word in text for word in ("λ=2", "verdict", "effort", "Koza"))


def test_any_labels_compile_and_differ_on_the_page():
    labels = [
        *"λμΩωeéèïåçßł≤中文я🐍\N{ZERO WIDTH SPACE}\0\x7f\t",
        "a-b",
        "a--b",
        "a---b",
        "?`",
        "¿",
    ]
    labels += ["[x]", "*", "%", "\\input", "\udce9"]
    write(
        [["variant", "seeds"], *([label, "77"] for label in labels)], note="中 λ é", name="中 λ é"
    )
    printed = re.findall(r"(?m)^\s*(\S.*?) +77$", typeset())
    assert len(set(printed)) == len(labels)
    assert {"λ", "ω", "[U+4E2D]", "a--b"} <= set(printed)
    assert "own4E2D" in typeset(preamble=r"\newcommand{\gpsnakechar}[2]{own#1}")


def test_no_character_is_wider_than_reckoned():
    codes = [*range(33, 0x180), *range(0x391, 0x3D6), *map(ord, "→←∞—…≤中🐍")]
    write(*([["variant"], [chr(code) * 110]] for code in codes))
    typeset(12)


def test_a_long_table_and_a_long_note_lose_nothing():
    label = "ranked, mutation.probability=0.1"
    rows = [[label, label, f"{n}.25", "1.2e-05", f"{label} is better"] for n in range(700)]
    write([["first", "second", "A12", "p", "verdict"], *rows], note="Note that it is so. " * 300)
    text = typeset(12)  # the size with the fewest lines on a page
    assert re.findall(r"(\d+)\.25", text) == [str(n) for n in range(700)]
    assert text.count("so.") == 300


@pytest.mark.parametrize("points", [10, 11, 12])
def test_many_columns_go_on_in_another_table_with_their_intervals(points):
    heading = [name for n in range(6) for name in (f"evaluations{n}", "95% interval")]
    cells = ["12,345,678", "-1.234e-05 to -1.234e+100"] * 6
    write([["variant", *heading], ["label", *cells], ["long" * 300, *["none"] * 12]])
    text = typeset(points)
    assert text.count("12,345,678") == 6
    for line in text.splitlines():
        assert line.count("evaluations") == line.count("95%")
        assert ("12,345,678" in line) == ("label" in line)
