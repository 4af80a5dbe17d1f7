"""A study's results as rows of words, for the terminal, the report, the notebook and LaTeX."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gp_snake.base.words import Rows, counted
from gp_snake.studies.benchmark_results import BenchmarkResults
from gp_snake.studies.metric import share_training_rules
from gp_snake.studies.results import Results

_FEW_BENCHMARKS = 6


class Explained(NamedTuple):
    """A table's rows of text, and the note that is shown with it."""

    rows: Rows
    note: str
    title: str = ""  # only in a study with benchmarks, which has many tables


def _as_count(value: float | None, otherwise: str) -> str:
    return otherwise if value is None else f"{value:,.0f}"


def _median_rows(results: BenchmarkResults) -> Iterator[list[str]]:
    sizes = [abs(each.median) for each in results.medians if math.isfinite(each.median)]
    form = ".2f" if max(sizes, default=1) >= 1 else ".3g"
    form = ".4g" if results.config.goal else form  # errors may differ by powers of ten

    def in_words(value: float | None) -> str:
        return f"{value:{form}}" if value is not None and math.isfinite(value) else "worst"

    for each, cost in zip(results.medians, results.costs[results.unit], strict=True):
        bounds = f"{in_words(each.low)} to {in_words(each.high)}"
        interval = "too few seeds" if each.low is None else bounds
        median = in_words(each.median)
        yield [each.variant, str(each.seeds), median, interval, _as_count(cost, "none")]


def _by_benchmark(noun: str, words: Mapping[str | None, str]) -> list[str]:
    """Return a sentence that says which benchmarks have which words, unless all have the same."""
    names: dict[str, list[str]] = {}
    for name, own in words.items():
        names.setdefault(own, []).append(str(name))
    clauses = (f"{own} on {', '.join(those)}" for own, those in names.items())
    return [f"The {noun} is {'; '.join(clauses)}."] if len(names) > 1 else []


def _medians_table(results: Results) -> Explained:
    benchmarks = [each for each in results.benchmarks if each.groups]
    metrics = {each.name: each.metric_title for each in benchmarks}
    units = {each.name: each.unit for each in benchmarks}
    of_metrics, of_units = _by_benchmark("metric", metrics), _by_benchmark("unit of cost", units)
    median = "median" if of_metrics else f"median {benchmarks[0].metric_title}"
    cost = f"{'cost' if of_units else benchmarks[0].unit} of a run"
    rows = [["benchmark", "variant", "seeds", median, "95% interval", cost]]
    rows += [[str(each.name), *row] for each in benchmarks for row in _median_rows(each)]
    notes = [*of_metrics, *of_units]
    for benchmark in benchmarks:
        where = "" if benchmark.name is None else f" on {benchmark.name!r}"
        notes += [
            f"In {g.label!r}{where}, {counted(len(g.failures), 'run')} failed, "
            "counted as the worst."
            for g in benchmark.groups
            if g.failures
        ]
    if any(median.low is None for each in benchmarks for median in each.medians):
        notes.append("Below 6 seeds, a median has no 95% interval.")
    return _of_benchmarks(results, Explained(rows, " ".join(notes), "Medians on each benchmark"))


def _of_benchmarks(results: Results, table: Explained) -> Explained:
    """Return a table whose first column is the benchmark. Without benchmarks, that is left out."""
    if results.has_benchmarks:
        return table
    return Explained([row[1:] for row in table.rows], table.note)


def _comparisons_table(results: Results) -> Explained:
    rows = [["benchmark", "first", "second", "A12", "Mann-Whitney p", "Holm p", "verdict"]]
    for name, (first, second, a12, p, p_holm, verdict) in results.verdicts.comparisons:
        figures = ["none"] * 3
        if a12 is not None and p is not None and p_holm is not None:
            figures = [f"{a12:.2f}", _p_in_words(p), _p_in_words(p_holm)]
        rows.append([str(name), first, second, *figures, verdict])
    are_known = {bool(each.metric.better) for each in results.benchmarks}
    wins = " or ".join("beats" if is_known else "is higher than" for is_known in sorted(are_known))
    note = f"A12 is the chance that a run of the first {wins} one of the second; ties count half."
    notes = " ".join([note, *results.verdicts.why_not_compared])
    return _of_benchmarks(results, Explained(rows, notes, "Pairs on each benchmark"))


def _p_in_words(p: float) -> str:
    """Format a p-value, with more digits if rounding would hide on which side of 5% it lies."""
    return f"{p:.4g}" if f"{p:.2g}" == "0.05" else f"{p:.2g}"


def _successes_table(results: BenchmarkResults) -> Explained:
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
        "" if results.name is None else f"Success on {results.name}",
    )


def _ranks_table(results: Results) -> Explained:
    (ranks, friedman_p), count = results.verdicts.ranking, len(results.benchmarks)
    rows = [["variant", "mean rank"]] + [
        [label, "none" if rank is None else f"{rank:.2f}"]
        for label, rank in sorted(ranks, key=lambda each: each.mean_rank or 0)
    ]
    notes = ["On each benchmark, the variant with the best median has rank 1."]
    if friedman_p is not None:
        caveat = ", which is rough for so few benchmarks" if count < _FEW_BENCHMARKS else ""
        notes.append(f"Friedman's p is {_p_in_words(friedman_p)}{caveat}.")
    elif len(ranks) > 2 and count == 1:
        notes.append("There are too few benchmarks for Friedman's test.")
    note = " ".join([*notes, *results.verdicts.why_not_ranked])
    return Explained(rows, note, f"Ranks over {counted(count, 'benchmark')}")


def _overall_table(results: Results) -> Explained:
    figures = ["wins/ties/losses", "A12", "95% interval", "Wilcoxon p", "Holm p"]
    rows = [["first", "second", *figures, "verdict"]]
    for each in results.verdicts.overall:
        figures = ["none"] * 5
        if each.p is not None and each.p_holm is not None:
            has_interval = each.a12_low is not None
            figures = [
                f"{each.wins}/{each.ties}/{each.losses}",
                f"{each.a12:.2f}",
                f"{each.a12_low:.2f} to {each.a12_high:.2f}" if has_interval else "too few seeds",
                *map(_p_in_words, (each.p, each.p_holm)),
            ]
        rows.append([each.first, each.second, *figures, each.verdict])
    note = (
        "Wins, ties and losses are the first's, by medians. A12 is the chance that a run of the "
        "first beats one of the second, as a mean over the benchmarks."
    )
    return Explained(rows, note, f"Pairs over {counted(len(results.benchmarks), 'benchmark')}")


def tables_across_benchmarks(results: Results) -> Iterator[Explained]:
    if results.has_benchmarks:
        yield _ranks_table(results)
        if results.verdicts.overall:
            yield _overall_table(results)


def tables_within_benchmarks(results: Results) -> Iterator[Explained]:
    yield _medians_table(results)
    if results.verdicts.comparisons:
        yield _comparisons_table(results)
    yield from (_successes_table(each) for each in results.benchmarks if each.successes)


def study_tables(results: Results) -> list[Explained]:
    """Return all the tables of a study that has a finished run, beginning with its summary."""
    return [*tables_across_benchmarks(results), *tables_within_benchmarks(results)]
