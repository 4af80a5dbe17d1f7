"""Writes a script's results into a table in the docs."""

import re
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]


def replace_table(page: str, script: str, rows: Sequence[Sequence[str]]) -> None:
    """Print a table, and write it under the page's line `<!-- written by SCRIPT -->`."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    print(table)
    path, marker = ROOT / "docs" / page, f"<!-- written by {script} -->\n"
    before, after = path.read_text(encoding="utf-8").split(marker)
    path.write_text(before + marker + table + re.sub(r"\A(\|.*\n)*", "", after), encoding="utf-8")
