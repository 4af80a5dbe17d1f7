"""What each panel of curves shows. matplotlib and the web page only render these descriptions."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.gp.scores import PENALTY, Floats, title_of
from gp_snake.store.wording import validation_title, wording_of
from gp_snake.studies.benchmark_results import BenchmarkResults
from gp_snake.studies.metric import share_training_rules
from gp_snake.views.curves import Curve, RunCurves

# What curves can be drawn against, with the title of the x axis.
AXES = {"generation": "Generation", "evaluations": "Evaluations", "games": "Training games"}

Role = Literal["best", "mean", "validation", "column"]
ROLES: dict[Role, str] = {
    "best": "Fittest program",
    "mean": "Population mean",
    "validation": "Fittest, in validation",
    "column": "Population",
}
_LOWER_IS_BETTER = " (lower is better)"
_COLUMN_TITLES = {
    "scored": "Programs played",
    "coverage": "Coverage, as trained",
    "qd_score": "QD score, as trained",
    "hypervolume": "Hypervolume, as trained",
}


class Source(NamedTuple):
    """The runs behind one line: a single run, or several whose median is drawn."""

    runs: Sequence[RunCurves]
    label: str | None = None  # None if the panel has no other source
    failed: Sequence[float] = ()  # the worst score, for each further run that has failed


class Series(NamedTuple):
    label: str | None  # its source's
    role: Role
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None = None  # the quartiles, if `y` is a median


class Scale(NamedTuple):
    """The range of a y axis that is fitted to the fittest programs' scores."""

    low: float
    high: float
    # If set, the axis is logarithmic from this value up. It is above `low` only if that is 0.
    logarithmic_from: float | None = None


class Panel(NamedTuple):
    name: str
    title: str
    x_title: str
    series: list[Series]
    scale: Scale | None = None  # by default, the axis holds 0 and every line
    remark: str = ""  # follows the title, where there is room
    note: str = ""  # says what is not drawn


def panel_titles(runs: Sequence[RunCurves]) -> dict[str, str]:
    """Return the axis title of each built-in panel that these runs can have."""
    problems = {(wording_of(run.spec).name, run.goal) for run in runs if run.spec}
    if len(problems) > 1 or len({next(iter(run.measures), None) for run in runs}) > 1:
        raise InputError("These runs are of different problems. Plot each problem by itself.")
    measures: dict[str, str] = {}
    for run in sorted(runs, key=lambda run: run.spec is None):
        measures |= {name: title for name, title in run.measures.items() if name not in measures}
    titles = {"fitness": "Fitness (log scale)", **measures, "size": "Tree size (nodes)"}
    titles["diversity"] = "Different behaviours"
    if measures:
        bases = {run.basis for run in runs}
        titles["validation"] = validation_title(bases, next(iter(measures))).capitalize()
    for name in ("score", "validation") if any(run.goal == "min" for run in runs) else ():
        titles[name] += _LOWER_IS_BETTER
    return titles


def column_titles(runs: Sequence[RunCurves]) -> dict[str, str]:
    """Return the axis title of each numeric log column, since any column can be a panel.

    Each column is listed both as `NAME` and as `log.NAME`. The second form selects the column even
    when a built-in panel has the same name.
    """
    names = dict.fromkeys(name for run in runs for name in run.table.names)
    titles = {n: _COLUMN_TITLES.get(n, title_of(n)) for n in names if n != "best_program"}
    return titles | {f"log.{name}": title for name, title in titles.items()}


def _quartiles(curves: Sequence[Curve], failed: Sequence[float] = ()) -> tuple[Floats, Floats]:
    """Return the x values of the longest curve, and the runs' three quartiles at each x.

    A run that finished early keeps its last value from then on. An unfinished run counts only up to
    the x that it has reached. `failed` has the worst possible value for each run that has failed. A
    quartile that falls among such values is NaN.
    """
    x = max(curves, key=lambda curve: curve.x[-1]).x
    rows = [np.interp(x, c.x, c.y, right=None if c.is_complete else np.nan) for c in curves]
    rows += [np.full(len(x), worst) for worst in failed]
    percentile = np.percentile if all(curve.is_complete for curve in curves) else np.nanpercentile
    values = percentile(rows, [25, 50, 75], axis=0)
    return x, np.where(abs(values) < PENALTY, values, np.nan)


def _series(source: Source, name: str, against: str) -> Iterator[Series]:
    """Yield a source's lines in one panel. The fittest program's comes first, if it has one."""
    pairs = [run.curves(name, against) for run in source.runs]
    bests, others = ([pair[side] for pair in pairs if pair[side]] for side in (0, 1))
    is_validation = name == "validation" and all(run.is_validated for run in source.runs)
    is_score = bool(pairs) and name in ("validation", next(iter(source.runs[0].measures), None))
    lines: dict[Role, list[Curve]] = {
        "validation" if is_validation else "best": list(filter(None, bests)),
        "mean" if bests else "column": list(filter(None, others)),
    }
    failed = source.failed if is_score else ()
    for role, curves in lines.items():
        if len(curves) == 1 and not failed:
            yield Series(source.label, role, curves[0].x, curves[0].y)
        elif curves:
            x, (low, median, high) = _quartiles(curves, failed)
            yield Series(source.label, role, x, median, (low, high))


def _values_of(series: Iterable[Series]) -> Floats:
    values = np.concatenate([[], *(y for line in series for y in line.band or [line.y])])
    return values[abs(values) < PENALTY]


def _scale_of_bests(series: Sequence[Series]) -> Scale | None:
    """Fit an axis to the fittest programs, as one very bad tree can put a mean at 1e50.

    Errors that span powers of ten get a logarithmic axis.
    """
    every, bests = _values_of(series), _values_of(each for each in series if each.role != "mean")
    if not len(bests):
        return None
    low, high, positive = float(bests.min()), float(bests.max()), bests[bests > 0]
    if low >= 0 and len(positive) and high > 30 * positive.min():
        start = low / 2 or 10 ** math.floor(math.log10(positive.min()))
        return Scale(low / 2, min(float(every.max()), 30 * high) * 2, start)
    reach = max(high - low, abs(low), abs(high)) or 1
    bottom, top = max(float(every.min()), low - reach), min(float(every.max()), high + reach)
    margin = (top - bottom or reach) / 20
    return Scale(bottom - margin, top + margin)


def _panel(name: str, sources: Sequence[Source], against: str, series: list[Series]) -> Panel:
    runs = [run for source in sources for run in source.runs]
    panel = Panel(name, (column_titles(runs) | panel_titles(runs))[name], AXES[against], series)
    if not (
        runs[0].goal and name in ("score", "validation") and (scale := _scale_of_bests(series))
    ):
        return panel
    shown = [
        line
        for line in series
        if line.role != "mean" or ((scale.low <= line.y) & (line.y <= scale.high)).any()
    ]
    note = "The mean is off the scale" if len(shown) < len(series) else ""
    return panel._replace(series=shown, scale=_scale_of_bests(shown), note=note)


def run_panel(name: str, sources: Sequence[Source], against: str) -> Panel:
    """Describe a panel of runs.

    A lone source's score is shown with its validation curve, since training scores are optimistic.
    """
    series = [line for source in sources for line in _series(source, name, against)]
    runs = sources[0].runs
    is_score = name == next(iter(runs[0].measures), None)
    if len(sources) == 1 and is_score and all(run.is_validated for run in runs):
        series += _series(sources[0], "validation", against)
    return _panel(name, sources, against, series)


def study_sources(results: BenchmarkResults) -> list[Source]:
    return [
        Source(
            [RunCurves.of_run(run.folder, run.spec) for run in group.runs],
            group.label,
            results.worst_scores(group),
        )
        for group in results.groups
    ]


def study_panel(name: str, sources: Sequence[Source], against: str) -> Panel:
    """Describe a panel of a study, which has one line for each variant."""
    firsts = (next(_series(source, name, against), None) for source in sources)
    panel = _panel(name, sources, against, list(filter(None, firsts)))
    configs = [run.spec.config for source in sources for run in source.runs[:1] if run.spec]
    if name == configs[0].measure:
        panel = panel._replace(title=f"Training {name}" + _LOWER_IS_BETTER * (configs[0].sign < 0))
    if not share_training_rules(configs):
        return panel._replace(remark="under its own training rules")
    is_of_fittest = any(line.role != "column" for line in panel.series)
    return panel._replace(remark="of the fittest" if is_of_fittest else "")
