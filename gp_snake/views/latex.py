"""A study's tables in LaTeX, for a paper. The tables need no LaTeX package."""

import re
from collections.abc import Sequence

from gp_snake.errors import printable
from gp_snake.paths import readable
from gp_snake.studies.results import Results
from gp_snake.studies.tables import Explained, study_tables

_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as part of the line break before them.
    "[": "{[}",
    "*": "{*}",
}
_NUMBER = re.compile(r"(-?[\d,]+(?:\.\d+)?)(?:e([-+]\d+))?")


def _escape(text: str) -> str:
    """Escape LaTeX's special characters, so that a user's label is printed as it was written."""
    return printable(readable(text)).translate(str.maketrans(_ESCAPES))


def _format_numbers(cell: str) -> str:
    """Escape a cell, and typeset its numbers with real minus signs and powers of ten."""

    def in_maths(number: re.Match[str]) -> str:
        if number[2]:
            return rf"${number[1]} \times 10^{{{int(number[2])}}}$"
        return number[0].replace("-", "$-$")

    return _NUMBER.sub(in_maths, _escape(cell))


def _table(table: Explained, caption: str) -> str:
    heading, *rows = table.rows
    is_text = [name in ("variant", "first", "second", "verdict") for name in heading]

    def line(cells: Sequence[str], are_text: Sequence[bool]) -> str:
        pairs = zip(cells, are_text, strict=True)
        return (
            " & ".join((_escape if plain else _format_numbers)(cell) for cell, plain in pairs)
            + r" \\"
        )

    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{_escape(f'{caption}. {table.note}'.strip())}}}",
        rf"\begin{{tabular}}{{{''.join('l' if plain else 'r' for plain in is_text)}}}",
        r"\hline",
        line(heading, [True] * len(heading)),
        r"\hline",
        *(line(row, is_text) for row in rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def latex_tables(results: Results) -> str:
    """Return a `table` environment for each of the study's tables, for LaTeX's `\\input`."""
    names = " and ".join(plan.name for plan in results.plans)
    caption = f"{names}, by {results.metric_title}"
    if results.finished < results.planned:
        caption += f", from {results.finished} of {results.planned} runs"
    return "\n".join(_table(table, caption) for table in study_tables(results))
