"""A study's tables in LaTeX, for a paper. The tables need no LaTeX package.

Without packages, LaTeX neither narrows a table nor breaks it over pages. So the lines and the pages
are broken here, to fit the standard `article` at 10 to 12 points.
"""

import re
from collections.abc import Iterator, Sequence

from gp_snake.base.paths import readable
from gp_snake.studies.results import Results
from gp_snake.studies.tables import Explained, study_tables
from gp_snake.views.latex_text import escaped, spelling, with_preamble

# Widths are in ems of the table's font, and heights in its lines.
_PAGE_WIDTH, _PAGE_HEIGHT = 35.5, 36
_COLUMN_GAP, _ROW_GAP = 0.8, 0.3
_LONGEST_WORD, _LONGEST_NUMBER = 7, 10  # a longer one may be broken anywhere
_FLOATS_AT_ONCE = 12  # LaTeX fails if too many floats wait for a page
_TEXT_COLUMNS = ("benchmark", "variant", "first", "second", "verdict")
# At least the widths in Computer Modern.
_WIDTHS = {
    **dict.fromkeys(" !',.:;[]`|fijl", 0.34),
    **dict.fromkeys("()-I_rst", 0.4),
    **dict.fromkeys("0123456789acegz", 0.5),
    **dict.fromkeys("bdhknopquvxy", 0.56),
    **dict.fromkeys("MWŴÆŒ→←∞—ΗΚΜΝΧΩ", 1.1),
    "…": 1.4,
}
_USUAL_WIDTH, _CODE_WIDTH = 0.84, 4.8

_NUMBER = re.compile(r"(-?[\d,]+(?:\.\d+)?)(?:e([-+]\d+))?")
_BREAK = re.compile(r"(?<= )(?! )|(?<=[=_/])|(?<=[-.,])(?=[A-Za-z])")


def _format_numbers(cell: str) -> str:
    """Escape a cell, and typeset its numbers with real minus signs and powers of ten."""

    def in_maths(number: re.Match[str]) -> str:
        if number[2]:
            return rf"${number[1]} \times 10^{{{int(number[2])}}}$"
        return number[0].replace("-", "$-$")

    return _NUMBER.sub(in_maths, escaped(cell))


def _width(text: str) -> float:
    as_typeset = re.sub(r"(?<=\d)e[-+]0?", " = 10+", text)
    as_typeset = re.sub(r"-(?=\d)", "+", as_typeset)  # a minus is as wide as a plus
    return sum(_WIDTHS.get(c, _USUAL_WIDTH) if spelling(c) else _CODE_WIDTH for c in as_typeset)


def _wrap(text: str, width: float) -> list[str]:
    """Break the text into lines. Only a number or a short word may be wider than `width`."""
    lines = [""]
    for word in _BREAK.split(readable(text)):
        bare = word.rstrip(" ")
        longest = max(width, _LONGEST_NUMBER if _NUMBER.fullmatch(bare) else _LONGEST_WORD)
        pieces, room = ([word], width) if _width(bare) <= longest else (list(word), longest)
        for piece in pieces:
            if lines[-1] and _width((lines[-1] + piece).rstrip(" ")) > room:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip(" ") for line in lines]


_Column = list[list[str]]  # the lines of each cell, with the heading first


def _fit(columns: Sequence[Sequence[str]]) -> Iterator[list[_Column]]:
    """Wrap the columns to the page's width, in several tables if one cannot hold them."""

    def widest(column: _Column) -> float:
        return max(_width(line) for cell in column for line in cell)

    def with_heading(column: Sequence[str], width: float) -> _Column:
        cells = [_wrap(cell, width) for cell in column[1:]]
        return [_wrap(column[0], max(widest(cells), width / 2)), *cells]

    for width in (_PAGE_WIDTH, 24, 18, 15, 12, 10, 9, 8, 7, 6, 5):
        wrapped = [with_heading(column, width) for column in columns]
        if sum(map(widest, wrapped)) + _COLUMN_GAP * (len(columns) - 1) <= _PAGE_WIDTH:
            yield wrapped
            return
    # Each part repeats the labels, and an interval stays beside its figure.
    labels = next(at for at, column in enumerate(columns) if column[0] not in _TEXT_COLUMNS)
    cuts = [at for at in range(labels + 1, len(columns)) if "interval" not in columns[at][0]]
    cut = cuts[len(cuts) // 2] if cuts else len(columns) - 1
    yield from _fit(columns[:cut])
    yield from _fit([*columns[:labels], *columns[cut:]])


def _lines(cells: Sequence[list[str]], are_text: Sequence[bool]) -> list[str]:
    """Return one row of a table, which takes as many lines as its highest cell."""
    return [
        " & ".join(
            (escaped if is_text else _format_numbers)("".join(cell[at : at + 1]))
            for cell, is_text in zip(cells, are_text, strict=True)
        )
        + r" \\"
        for at in range(max(map(len, cells)))
    ]


def _tabulars(columns: list[_Column], height: int) -> Iterator[tuple[list[str], float]]:
    """Yield the table in parts of at most `height` lines, each with the height that it has left."""
    are_text = [column[0][0] in _TEXT_COLUMNS for column in columns]
    first, *others = zip(*columns, strict=True)
    heading, rows = _lines(first, [True] * len(first)), [_lines(row, are_text) for row in others]
    gap = _ROW_GAP if any(len(row) > 1 for row in rows) else 0
    room = max(height - len(heading), 2)
    bodies: list[list[str]] = []
    left = 0.0
    for row in rows:
        for at in range(0, len(row), room - 1):  # more than once only for a label that fills a page
            *lines, last = row[at : at + room - 1]
            if left < len(lines) + 1 + gap:
                bodies.append([])
                left = room
            bodies[-1] += [*lines, last + rf"[{gap}\normalbaselineskip]" * bool(gap)]
            left -= len(lines) + 1 + gap
    begin = rf"\begin{{tabular}}{{@{{}}{''.join('rl'[is_text] for is_text in are_text)}@{{}}}}"
    rule = r"\hline\noalign{\smallskip}"  # or an exponent would touch the line
    for body in bodies:
        lines = [begin, rule, *heading, rule, *body, r"\hline", r"\end{tabular}"]
        yield lines, left if body is bodies[-1] else 0


def _floats(table: Explained, caption: str) -> Iterator[str]:
    """Yield `table` environments that each fit a page. The note comes under the last rows."""
    # A caption's font is larger, and the part's number is added to it.
    height = max(_PAGE_HEIGHT - len(_wrap(caption, _PAGE_WIDTH * 0.75)) - 1, 2)
    columns = list(zip(*table.rows, strict=True))
    note = list(filter(None, _wrap(table.note, _PAGE_WIDTH)))
    for_note = min(len(note) + 1, height // 4)  # so that a short note stays with its table
    parts = [part for fitted in _fit(columns) for part in _tabulars(fitted, height - for_note)]
    pages, left = [lines for lines, _ in parts], parts[-1][1] + for_note - 1
    pages[-1].append(r"\par\smallskip")
    for line in note:
        if left < 1:
            pages.append([])
            left = height
        pages[-1].append(escaped(line) + r"\par")
        left -= 1
    for number, page in enumerate(pages, 1):
        part = f" (part {number} of {len(pages)})" if len(pages) > 1 else ""
        title = escaped(readable(f"{caption}{part}."))
        setup = rf"\centering\small\setlength{{\tabcolsep}}{{{_COLUMN_GAP / 2}em}}"
        lines = [
            r"\begin{table}[htbp]",
            setup,
            rf"\caption{{{title}}}\smallskip",
            *page,
            r"\end{table}",
        ]
        yield "\n".join(lines) + "\n"


def latex_tables(results: Results) -> str:
    """Return `table` environments with all of the study's tables, for LaTeX's `\\input`."""
    extent = ""
    if results.finished < results.planned:
        extent = f", from {results.finished} of {results.planned} runs"

    def caption(table: Explained) -> str:
        subject = (
            f": {table.title}" if table.title else f", by {results.benchmarks[0].metric_title}"
        )
        return results.name + subject + extent

    floats = [each for table in study_tables(results) for each in _floats(table, caption(table))]
    groups = (floats[at : at + _FLOATS_AT_ONCE] for at in range(0, len(floats), _FLOATS_AT_ONCE))
    text = "\\clearpage\n".join(map("\n".join, groups))
    return with_preamble(text)
