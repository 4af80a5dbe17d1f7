"""A study's verdicts, within each benchmark and across them, or the reason why one is absent."""

import functools
import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from gp_snake.studies import statistics
from gp_snake.studies.benchmark_results import BenchmarkResults
from gp_snake.studies.metric import why_incomparable
from gp_snake.studies.ranking import Overall, Rank, Ranking, overall, ranking

Labels = tuple[str, str]


class Obstacle(NamedTuple):
    """Why a pair of variants is not tested."""

    verdict: str
    reason: str  # completes a sentence that begins with the pair's labels


def _obstacle(benchmark: BenchmarkResults, pair: Labels) -> Obstacle | None:
    """Return why no verdict on this pair could be trusted, or None if one can."""
    lack_runs = Obstacle(
        "runs are missing", "lack some of their runs. For a verdict, run the study to its end"
    )
    groups, metric = {group.label: group for group in benchmark.groups}, benchmark.metric
    if not groups.keys() >= set(pair):
        return lack_runs
    (first, second), name = (groups[label] for label in pair), metric.name
    values = [score for label in pair for score in benchmark.scores[label]]
    if reason := why_incomparable(metric, first.variant.spec, second.variant.spec):
        return Obstacle("not comparable", reason)
    if name == "games" and any(run.has_miscounted_games for run in first.runs + second.runs):
        reason = "have runs whose games an earlier release miscounted. Compare evaluations"
        return Obstacle("not comparable", reason)
    if not (first.is_done and second.is_done):
        return lack_runs
    bound = {"qd_score": "floor", "hypervolume": "reference"}.get(name.removeprefix("log."))
    if bound and all(value == 0 for value in values if math.isfinite(value)):
        reason = f"have no member that beats the {bound}. For a verdict, choose a worse {bound}"
        return Obstacle("not comparable", reason)
    if not metric.better and not all(map(math.isfinite, values)):
        reason = f"have runs without a {name}. For a verdict, give the metric a 'better'"
        return Obstacle("not comparable", reason)
    return None


def _merits(benchmark: BenchmarkResults, label: str) -> list[float]:
    """Return a variant's scores with the sign that makes a higher one better."""
    return [benchmark.metric.sign * score for score in benchmark.scores[label]]


def _sentences(obstacles: Sequence[tuple[BenchmarkResults, Labels, Obstacle]]) -> list[str]:
    """Return a sentence for each reason, with the first pair and benchmark that it holds for."""
    found: dict[str, str] = {}
    for benchmark, (first, second), (_, reason) in obstacles:
        where = "" if benchmark.name is None else f"On {benchmark.name!r}, "
        found.setdefault(reason, f"{where}{first!r} and {second!r} {reason}.")
    return list(found.values())


class Verdicts:
    """The tests of a study's variants.

    Args:
        benchmarks: The results on each benchmark.
        labels: Those of all the variants.
        pairs: The variants to test against each other.
    """

    def __init__(
        self, benchmarks: Sequence[BenchmarkResults], labels: list[str], pairs: list[Labels]
    ) -> None:
        self._benchmarks = benchmarks
        self._labels = labels
        self._pairs = pairs
        self._obstacle = functools.cache(_obstacle)

    @functools.cached_property
    def _with_runs(self) -> list[tuple[BenchmarkResults, Labels, Obstacle | None]]:
        """The pairs that get a row in `comparisons`, by benchmark."""
        return [
            (benchmark, pair, self._obstacle(benchmark, pair))
            for benchmark in self._benchmarks
            for pair in self._pairs
            if benchmark.scores.keys() >= set(pair)
        ]

    @functools.cached_property
    def comparisons(self) -> list[tuple[str | None, statistics.Comparison]]:
        """Each pair's test on each benchmark, with that benchmark's name."""
        samples = [
            statistics.Samples(
                *pair,
                _merits(benchmark, pair[0]),
                _merits(benchmark, pair[1]),
                "better" if benchmark.metric.better else "higher",
            )
            for benchmark, pair, obstacle in self._with_runs
            if not obstacle
        ]
        tested = iter(statistics.comparisons(samples))
        return [
            (
                benchmark.name,
                statistics.Comparison(*pair, None, None, None, obstacle.verdict)
                if obstacle
                else next(tested),
            )
            for benchmark, pair, obstacle in self._with_runs
        ]

    @property
    def why_not_compared(self) -> list[str]:
        return _sentences([(each, pair, why) for each, pair, why in self._with_runs if why])

    def _obstacles_across(self, pair: Labels) -> list[tuple[BenchmarkResults, Labels, Obstacle]]:
        """Return what keeps a pair from being compared across the benchmarks.

        One benchmark's obstacle is enough, as leaving that benchmark out could change the result.
        """
        found = []
        for benchmark in self._benchmarks:
            obstacle = self._obstacle(benchmark, pair)
            if not obstacle and not benchmark.metric.better:
                name = benchmark.metric.name
                reason = f"cannot be ranked by {name}. For a verdict, give the metric a 'better'"
                obstacle = Obstacle("not comparable", reason)
            if obstacle:
                found.append((benchmark, pair, obstacle))
        return found

    def _across(self, label: str) -> list[list[float]]:
        return [_merits(benchmark, label) for benchmark in self._benchmarks]

    @functools.cached_property
    def why_not_ranked(self) -> list[str]:
        pairs = combinations(self._labels, 2)
        return _sentences([each for pair in pairs for each in self._obstacles_across(pair)])

    @functools.cached_property
    def ranking(self) -> Ranking:
        if len(self._labels) == 1:
            return Ranking([Rank(self._labels[0], 1.0)])
        if self.why_not_ranked:
            return Ranking([Rank(label, None) for label in self._labels])
        return ranking({label: self._across(label) for label in self._labels})

    @functools.cached_property
    def overall(self) -> list[Overall]:
        """Each pair's test across the benchmarks."""
        obstacles = {pair: self._obstacles_across(pair) for pair in self._pairs}
        pairs = [pair for pair in self._pairs if not obstacles[pair]]
        scores = {label: self._across(label) for label in {each for pair in pairs for each in pair}}
        tested = dict(zip(pairs, overall(scores, pairs), strict=True))
        return [
            tested.get(pair) or Overall(*pair, verdict=obstacles[pair][0][2].verdict)
            for pair in self._pairs
        ]
