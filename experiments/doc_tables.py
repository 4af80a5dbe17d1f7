"""Reads and writes the tables in the docs that scripts make.

Such a table stands under a line `<!-- written by SCRIPT -->`.
"""

import re
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]


def _around_table(page: str, script: str) -> tuple[str, list[str], str]:
    """Return the page's text before the table, the table's lines, and the text after it."""
    marker = f"<!-- written by {script} -->\n"
    before, after = (ROOT / "docs" / page).read_text(encoding="utf-8").split(marker)
    rest = re.sub(r"\A(\|.*\n)*", "", after)
    return before + marker, after.removesuffix(rest).splitlines(), rest


def read_table(page: str, script: str) -> list[list[str]]:
    lines = _around_table(page, script)[1]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[:1] + lines[2:]]


def replace_table(page: str, script: str, rows: Sequence[Sequence[str]]) -> None:
    """Print a table, and write it into the page."""
    heading, *lines = (f"| {' | '.join(cells)} |\n" for cells in rows)
    table = "".join([heading, "|---" * len(rows[0]) + "|\n", *lines])
    print(table)
    before, _, after = _around_table(page, script)
    (ROOT / "docs" / page).write_text(before + table + after, encoding="utf-8")
