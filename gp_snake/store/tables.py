"""Writing plain CSV files, and reading them even after a spreadsheet has saved them again."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from gp_snake.base.errors import InputError, quoted
from gp_snake.base.files import MEGABYTE, read_text
from gp_snake.gp.scores import Floats

MAX_BYTES = 1024 * MEGABYTE

Cell = str | int | float | None


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        # Twelve digits hide the last-bit differences between processors' `exp` and `log`.
        return f"{cell:.12g}" if math.isfinite(cell) else ""
    if isinstance(cell, str) and re.match(r"\s*[-+=@]", cell) and not _is_number(cell):
        return "'" + cell  # or a spreadsheet would run it as a formula
    return "" if cell is None else str(cell)


def _without_formula_quote(text: str) -> str:
    """Return the text without the quote that keeps a spreadsheet from running it as a formula."""
    return text[1:] if text.startswith(("'-", "'+", "'=", "'@")) else text


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text))


def csv_lines(rows: Iterable[Iterable[Cell]]) -> str:
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(map(_text, row) for row in rows)
    return lines.getvalue()


class Table:
    """A CSV file's columns by name. A last row that is still being written is left out."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        """Read the file at `path`, or parse `text` if the caller has already read some lines."""
        self.path = path
        if text is None:
            text = read_text(path, MAX_BYTES)
        preamble = re.match(r'(\s*\n|"?sep=."?\n)*', text, re.IGNORECASE)
        assert preamble
        skipped, text = preamble[0].count("\n"), text[preamble.end() :]
        delimiter = max(",;\t|", key=text.partition("\n")[0].count)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num + skipped, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num + skipped}: {error}.") from None
        if not rows:
            raise InputError(f"{path} is empty.")
        self.names = [name.strip().lower() for name in rows[0][1]]
        while self.names and not self.names[-1]:
            self.names.pop()
        self._rows = rows[1:]
        if self._rows and not text.endswith("\n") and self._is_cut_short(self._rows[-1][1]):
            self._rows.pop()
        for line, row in self._rows:
            if len(row) < len(self.names) or "".join(row[len(self.names) :]).strip():
                raise InputError(
                    f"{path}, line {line}: {len(row)} cells under {len(self.names)} headings. "
                    "The headings must come first, and cells with decimal commas must be quoted "
                    "or separated by semicolons."
                )

    def _is_cut_short(self, row: Sequence[str]) -> bool:
        last = row[-1]
        return len(row) < len(self.names) or not last or last.count("(") != last.count(")")

    def __len__(self) -> int:
        return len(self._rows)

    def texts(self, name: str) -> list[str]:
        if self.names.count(name) != 1:
            raise InputError(f"{self.path} must have one column {name!r}, named in its first line.")
        column = self.names.index(name)
        return [_without_formula_quote(row[column].strip()) for _, row in self._rows]

    def records(self) -> list[dict[str, str]]:
        """Return each row as a dict, by column name."""
        rows = zip(*map(self.texts, self.names), strict=True)
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def numbers(self, name: str) -> Floats:
        """Return a column as floats, with NaN for an empty cell."""
        texts = [re.sub(r"[\s']", "", text).replace("\u2212", "-") for text in self.texts(name)]
        decimal, grouping = self._separators()
        values = np.full(len(texts), np.nan)
        for index, text in enumerate(texts):
            whole, point, rest = text.partition(decimal)
            if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(\{grouping}\d{{3}})+", whole):
                whole = whole.replace(grouping, "")
            if grouping not in whole + rest and _is_number(
                plain := whole + "." * len(point) + rest
            ):
                values[index] = float(plain)
            elif text:
                line = self._rows[index][0]
                raise InputError(
                    f"{self.path}, line {line}: {name} {quoted(text)} is not a number."
                )
        return values

    def _separators(self) -> tuple[str, str]:
        """Return the decimal and thousands separators, judged by the first unambiguous cell."""
        for _, row in self._rows:
            for cell in row:
                found = re.fullmatch(r"-?[\d.,\s]*([.,])(\d{1,2}|\d{4,}|\d+[eE].*)", cell.strip())
                if found:
                    return (".", ",") if found[1] == "." else (",", ".")
        return ".", ","
