"""A study's results as rows of words, for the terminal, the report, the notebook and LaTeX."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from gp_snake.base.words import Rows, counted
from gp_snake.studies.metric import share_training_rules
from gp_snake.studies.results import Results


class Explained(NamedTuple):
    """A table's rows of text, and the note that is shown with it."""

    rows: Rows
    note: str


def _as_count(value: float | None, otherwise: str) -> str:
    return otherwise if value is None else f"{value:,.0f}"


def _medians_table(results: Results) -> Explained:
    heading = f"median {results.metric_title}"
    rows = [["variant", "seeds", heading, "95% interval", f"{results.unit} of a run"]]
    sizes = [abs(each.median) for each in results.medians if math.isfinite(each.median)]
    form = ".2f" if max(sizes, default=1) >= 1 else ".3g"
    form = ".4g" if results.config.goal else form  # errors may differ by powers of ten

    def in_words(value: float | None) -> str:
        return f"{value:{form}}" if value is not None and math.isfinite(value) else "worst"

    for each, cost in zip(results.medians, results.costs[results.unit], strict=True):
        bounds = f"{in_words(each.low)} to {in_words(each.high)}"
        interval = "too few seeds" if each.low is None else bounds
        median = in_words(each.median)
        rows.append([each.variant, str(each.seeds), median, interval, _as_count(cost, "none")])
    notes = [
        f"In {group.label!r}, {counted(len(group.failures), 'run')} failed, counted as the worst."
        for group in results.groups
        if group.failures
    ]
    if any(median.low is None for median in results.medians):
        notes.append("Below 6 seeds, a median has no 95% interval.")
    return Explained(rows, " ".join(notes))


def _comparisons_table(results: Results) -> Explained:
    rows = [["first", "second", "A12", "Mann-Whitney p", "Holm p", "verdict"]]
    for first, second, a12, p, p_holm, verdict in results.comparisons:
        figures = ["none"] * 3
        if a12 is not None and p is not None and p_holm is not None:
            figures = [f"{a12:.2f}", _p_in_words(p), _p_in_words(p_holm)]
        rows.append([first, second, *figures, verdict])
    wins = "beats" if results.metric.better else "is higher than"
    note = f"A12 is the chance that a run of the first {wins} one of the second; ties count half."
    return Explained(rows, " ".join([note, *results.why_not_tested]))


def _p_in_words(p: float) -> str:
    """Format a p-value, with more digits if rounding would hide on which side of 5% it lies."""
    return f"{p:.4g}" if f"{p:.2g}" == "0.05" else f"{p:.2g}"


def _successes_table(results: Results) -> Explained:
    unit = results.unit
    rows = [["variant", "successes", "95% interval", f"expected {unit}", "effort", "95% interval"]]
    for each in results.successes:
        bounds = f"{_as_count(each.effort_low, '')} to {_as_count(each.effort_high, 'no bound')}"
        figures = ["runs are missing", *["none"] * 3]
        if each.success_rate is not None:
            figures = [
                f"{each.low:.0%} to {each.high:.0%}",
                _as_count(getattr(each, f"expected_{unit}"), "no success"),
                _as_count(each.effort, "no success"),
                "none" if each.effort_low is None else bounds,
            ]
        rows.append([each.variant, f"{each.successes} of {each.seeds}", *figures])
    beyond = "more" if results.config.sign > 0 else "less"
    is_shared = share_training_rules(group.variant.spec.config for group in results.groups)
    own_rules = "" if is_shared else ", under each variant's own training rules"
    return Explained(
        rows,
        f"Success is a {results.validation_title} of {results.target:g} or {beyond}{own_rules}. "
        f"Effort is Koza's: the {unit} for a 99% chance of a success.",
    )


def study_tables(results: Results) -> Iterator[Explained]:
    yield _medians_table(results)
    if results.comparisons:
        yield _comparisons_table(results)
    if results.successes:
        yield _successes_table(results)
