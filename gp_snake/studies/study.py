"""`Study`: a study's results, as the Python API returns them."""

import html
from pathlib import Path

from gp_snake.base.paths import StablePath
from gp_snake.base.words import html_table
from gp_snake.config.values import read_scalar
from gp_snake.studies.results import Results
from gp_snake.studies.tables import study_tables


class Study:
    """A study's tables, as `run_study` and `load_study` return them.

    Each table is a dict from a column's name to a list with one value for each row, which
    `pandas.DataFrame` accepts. A `Study` can be given wherever the path of its folder can. In a
    study with benchmarks, the first four tables begin with a column `benchmark`.

    Attributes:
        results: A row for each run that has finished or failed, as in `results.csv`: its `variant`,
            its swept values (`sweep.KEY`), its `seed`, its figures, `stopped_by`, the `version` of
            gp-snake that finished it, `folder`, and the champion's `program`.
        medians: A row for each variant with such a run: `variant`, `seeds`, the metric's `median`,
            its 95% interval from `low` to `high`, which are None below 6 seeds, and the median
            cost of a run in `evaluations` and in `games`.
        comparisons: A row for each pair of variants: `first`, `second`, `a12` (the chance that a
            run of the first beats one of the second), the Mann-Whitney `p`, `p_holm` (after Holm's
            correction) and the `verdict`. The numbers are None if the pair cannot be tested.
        success: A row for each variant of `medians`, or no rows if the study has no `target`:
            `variant`, `seeds`, `successes`, the study's `unit` of cost, `success_rate` with its 95%
            interval from `low` to `high`, `expected_evaluations`, `expected_games`, and Koza's
            `effort` in that unit, with its interval from `effort_low` to `effort_high`. A cost or
            bound that is not finite is None, and so is each figure while runs are missing.
        ranks: A row for each variant, or no rows without benchmarks: `variant`, and `mean_rank`,
            the mean over the benchmarks of the rank of its median, with 1 as the best. It is None
            unless all variants can be compared on all benchmarks.
        overall: A row for each pair across the benchmarks: `first`, `second`, the first's `wins`,
            `ties` and `losses` by medians, the mean `a12` with its 95% interval from `a12_low` to
            `a12_high`, Wilcoxon's `p`, `p_holm` and the `verdict`. The numbers are None if the
            pair cannot be tested.
        left_out: A dict from the folder of each run that failed, is damaged or differs from the
            plan, to the reason.
    """

    def __init__(self, results: Results) -> None:
        """Make the tables from `results`. Users call `run_study` or `load_study` instead."""
        tables = results.tables()
        self._place = StablePath(results.folders[0])
        self.left_out = {folder: str(reason) for folder, reason in results.left_out.items()}
        self._in_words = study_tables(results) if results.finished else []
        self.results = {
            name: list(map(read_scalar, column)) if name.startswith("sweep.") else column
            for name, column in tables["results"].items()
        }
        self.medians = tables["medians"]
        self.comparisons, self.success = tables["comparisons"], tables["success"]
        self.ranks, self.overall = tables["ranks"], tables["overall"]

    @property
    def folder(self) -> Path:
        """The study's folder. The path stays valid if the current directory changes."""
        return self._place.path

    def __fspath__(self) -> str:
        """Return the folder's path, so that the study can be used as a path."""
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        """Return the tables as HTML, for a notebook."""
        parts = [
            _paragraph(title) + html_table(rows, True) + _paragraph(note)
            for rows, note, title in self._in_words
        ]
        if self.left_out:
            parts.append(
                _paragraph(
                    f"Runs that failed or are not counted: {len(self.left_out)}. See left_out."
                )
            )
        return "".join(parts) or _paragraph("No run has finished.")


def _paragraph(text: str) -> str:
    return text and f"<p>{html.escape(text)}</p>"
