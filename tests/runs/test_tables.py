import re
from pathlib import Path

import pytest
from support import SHORT_RUN

import gp_snake
from gp_snake import InputError
from gp_snake.store import logs as logfile
from gp_snake.store import tables
from gp_snake.store.tables import Table, csv_lines

PLAIN = "generation,fitness,program\n0,1234.5,f\n1,2.5e-07,(proc l r)\n2,,l\n"


def table(text, encoding="utf-8"):
    Path("t.csv").write_bytes(text.encode(encoding))
    return Table(Path("t.csv"))


def german(text):
    return text.replace(",", ";").replace(".", ",").replace("e-", "E-")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN.replace("\n", "\r\n"), "utf-8-sig"),
        (german(PLAIN), "cp1252"),
        ("sep=;\n" + german(PLAIN).replace("1234", "1.234") + ";;\n", "utf-8"),
        (PLAIN.replace(",", "\t").strip(), "utf-16"),
        (re.sub(r"(\d+)\.([\de-]+)", r'"\1,\2"', PLAIN), "utf-8"),
        (PLAIN.replace("1234.5", '"1,234.50"').replace("\n", ",\n"), "utf-8"),
        (PLAIN + "3,7.5,(proc l", "utf-8"),
        (PLAIN + "3,7", "utf-8"),
    ],
)
def test_a_table_saved_again_or_still_being_written_reads_the_same(text, encoding):
    read = table(text, encoding)
    assert read.numbers("fitness") == pytest.approx([1234.5, 2.5e-7, float("nan")], nan_ok=True)
    assert read.texts("program") == ["f", "(proc l r)", "l"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace(".", ","), "line 2: 4 cells under 3 headings"),
        (PLAIN.replace("1234.5", "12-May"), "line 2: fitness '12-May' is not a number"),
        (PLAIN.replace("fitness", "score"), "one column 'fitness'"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(InputError, match=message):
        table(text).numbers("fitness")


def test_text_never_becomes_a_formula():
    assert csv_lines([["=1+1", "-0.22", "@x", -3.0]]) == "'=1+1,-0.22,'@x,-3\n"


@pytest.mark.draws
def test_a_run_whose_log_passes_the_limit_still_finishes_with_its_plot(monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 4000)
    monkeypatch.setattr(logfile, "THINNED_BYTES", 1500)
    assert gp_snake.evolve(SHORT_RUN, generations=100, out="run").champion
    assert Path("run/fitness.png").exists()
    rows = logfile.LogReader(Path("run/generations.csv")).thinned().numbers("generation")
    assert (rows[0], rows[-1]) == (0, 100) and len(rows) < 20
