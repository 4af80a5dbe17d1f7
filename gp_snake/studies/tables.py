"""A study's results as rows of words, for the terminal, the report, the notebook and LaTeX."""

from collections.abc import Iterator
from typing import NamedTuple

from gp_snake.studies.results import Results
from gp_snake.words import Rows


class Explained(NamedTuple):
    """A table's rows of text, and the note that is shown with it."""

    rows: Rows
    note: str


def _as_count(value: float | None, otherwise: str) -> str:
    return otherwise if value is None else f"{value:,.0f}"


def _medians_table(results: Results) -> Explained:
    rows = [["variant", "seeds", f"median {results.metric.title}", "95% interval"]]
    form = ".2f" if max(abs(each.median) for each in results.medians) >= 1 else ".3g"
    form = ".4g" if results.problem.goal else form  # errors may differ by powers of ten
    for variant, seeds, median, low, high in results.medians:
        interval = "too few seeds" if low is None else f"{low:{form}} to {high:{form}}"
        rows.append([variant, str(seeds), f"{median:{form}}", interval])
    is_short = any(median.low is None for median in results.medians)
    return Explained(rows, "Below 6 seeds, a median has no 95% interval." if is_short else "")


def _comparisons_table(results: Results) -> Explained:
    rows = [["first", "second", "A12", "Mann-Whitney p", "Holm p", "verdict"]]
    for first, second, a12, p, p_holm, verdict in results.comparisons:
        rows.append([first, second, f"{a12:.2f}", _p_in_words(p), _p_in_words(p_holm), verdict])
    note = "A12 is the chance that a run of the first beats one of the second; ties count half."
    return Explained(rows, note + "".join(f" Note that {caveat}." for caveat in results.caveats))


def _p_in_words(p: float) -> str:
    """Format a p-value, with more digits if rounding would hide on which side of 5% it lies."""
    return f"{p:.4g}" if f"{p:.2g}" == "0.05" else f"{p:.2g}"


def _successes_table(results: Results) -> Explained:
    rows = [
        ["variant", "successes", "95% interval", "expected evaluations", "effort", "95% interval"]
    ]
    for each in results.successes:
        bounds = f"{_as_count(each.effort_low, '')} to {_as_count(each.effort_high, 'no bound')}"
        rows.append(
            [
                each.variant,
                f"{each.successes} of {each.seeds}",
                f"{each.low:.0%} to {each.high:.0%}",
                _as_count(each.expected_evaluations, "no success"),
                _as_count(each.effort, "no success"),
                "none" if each.effort_low is None else bounds,
            ]
        )
    problem, beyond = results.problem, "more" if results.problem.sign > 0 else "less"
    note = f"Success is a validation {problem.measure} of {results.target:g} or {beyond}. "
    return Explained(
        rows, note + "Effort is Koza's: the evaluations for a 99% chance of a success."
    )


def study_tables(results: Results) -> Iterator[Explained]:
    yield _medians_table(results)
    if results.comparisons:
        yield _comparisons_table(results)
    if results.successes:
        yield _successes_table(results)
