"""A study as the Python API hands it out."""

import html
from pathlib import Path

from gp_snake.config.values import read_scalar
from gp_snake.paths import Anchored
from gp_snake.studies.results import Results
from gp_snake.studies.tables import study_tables
from gp_snake.words import html_table


class Study:
    """A study's tables. Each is a mapping of columns, which `pandas.DataFrame` takes.

    It can be given wherever its folder can.

    Attributes:
        results: A row for each run that is counted, as in `results.csv`.
        medians: A row for each variant.
        comparisons: A row for each pair that is tested.
        success: With a `target`, a row for each variant.
        left_out: The runs that failed, are damaged or differ from the plan, with the reason.
    """

    def __init__(self, results: Results) -> None:
        tables = results.tables()
        self._place, self.left_out = Anchored(results.folders[0]), dict(results.left_out)
        self._in_words = list(study_tables(results)) if results.groups else []
        self.results = {
            name: list(map(read_scalar, column)) if name.startswith("sweep.") else column
            for name, column in tables["results"].items()
        }
        self.medians = tables["medians"]
        self.comparisons, self.success = tables["comparisons"], tables["success"]

    @property
    def folder(self) -> Path:
        """Where it is."""
        return self._place.path

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        parts = [html_table(rows, True) + _paragraph(note) for rows, note in self._in_words]
        if self.left_out:
            parts.append(_paragraph(f"Runs not counted: {len(self.left_out)}. See left_out."))
        return "".join(parts) or _paragraph("No run has finished.")


def _paragraph(text: str) -> str:
    return text and f"<p>{html.escape(text)}</p>"
