"""Formatting results as text and tables, in the same way for every problem."""

import html
from collections.abc import Mapping, Sequence

Rows = list[list[str]]


def with_interval(value: float, interval: Sequence[float] | None, digits: int = 2) -> str:
    """Format a value, followed by its 95% confidence interval if it has one."""
    within = f" (95% CI {interval[0]:z.{digits}f} to {interval[1]:z.{digits}f})" if interval else ""
    return f"{value:z.{digits}f}{within}"


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_shares(counts: Mapping[str, int]) -> str:
    """Format counts as percentages, such as "wall 12.5%, body 87.5%". Zeros are left out."""
    total = sum(counts.values())
    return ", ".join(f"{name} {count / total:.1%}" for name, count in counts.items() if count)


def aligned(rows: Rows, indent: str = "") -> str:
    """Return the rows as plain-text columns, which are never wrapped or cut to fit a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(indent + line for line in lines)


def html_table(rows: Rows, has_heading: bool = False) -> str:
    """Return the rows as an HTML table with almost no style, since a notebook supplies its own."""

    def line(row: list[str], tag: str) -> str:
        style = "text-align: left; overflow-wrap: anywhere"
        return "".join(f'<{tag} style="{style}">{html.escape(cell)}</{tag}>' for cell in row)

    lines = (line(row, "th" if has_heading and not n else "td") for n, row in enumerate(rows))
    return "<table>" + "".join(f"<tr>{each}</tr>" for each in lines) + "</table>"
