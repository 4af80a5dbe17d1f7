"""How often a variant reaches a target, and at what cost."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gp_snake.gp.scores import Floats, finite_or_none
from gp_snake.gp.streams import generator
from gp_snake.studies.statistics import ALPHA, MIN_SEEDS, RESAMPLES, require_scipy

_RISK = 0.01  # Koza's effort is the cost of a 99% chance of at least one success


class Attempt(NamedTuple):
    """Whether one run reached the target, and its cost until that generation's end or its own."""

    succeeded: bool
    evaluations: int
    games: int

    def cost(self, unit: str) -> int:
        return self.games if unit == "games" else self.evaluations


class Success(NamedTuple):
    """A variant's successes. The figures are None until all its runs have ended."""

    variant: str
    seeds: int
    successes: int
    unit: str  # of the effort: "evaluations" or "games"
    success_rate: float | None = None
    low: float | None = None  # the exact 95% interval (Clopper and Pearson, 1934)
    high: float | None = None
    expected_evaluations: float | None = None  # for one success, restarting after each failed run
    expected_games: float | None = None
    effort: float | None = None
    effort_low: float | None = None  # a 95% percentile bootstrap interval; None means no bound
    effort_high: float | None = None


def effort(costs: Floats) -> float:
    """Return Koza's (1992) computational effort, or infinity if no run succeeded.

    `costs` has each run's cost, with infinity for a run that failed. For each length at
    which runs could be cut off, take that length times the number of runs that give a 99% chance of
    a success. The effort is the least such product, which is always at the end of a successful run.
    """
    lengths = np.sort(costs[np.isfinite(costs)])
    failing = 1 - np.arange(1, len(lengths) + 1) / len(costs)
    # Round first, or a success rate of exactly 90% would need 2.0000000000000004 runs.
    runs = np.ceil(np.round(math.log(_RISK) / np.log(np.maximum(failing, _RISK)), 9))
    return float(np.min(lengths * runs, initial=math.inf))


def summarise_attempts(
    variant: str, attempts: Sequence[Attempt], unit: str = "evaluations"
) -> Success:
    require_scipy()
    from scipy import stats

    successes = sum(attempt.succeeded for attempt in attempts)
    low, high = stats.binomtest(successes, len(attempts)).proportion_ci(1 - ALPHA)
    costs = np.array([a.cost(unit) if a.succeeded else math.inf for a in attempts])
    draws = generator(0, "bootstrap").random((RESAMPLES, len(costs))) * len(costs)
    efforts = sorted(map(effort, costs[draws.astype(np.intp)]))
    tail = round((RESAMPLES + 1) * ALPHA / 2)
    bounds = [efforts[tail - 1], efforts[-tail]] if len(costs) >= MIN_SEEDS else [math.inf] * 2
    return Success(
        variant,
        len(attempts),
        successes,
        unit,
        successes / len(attempts),
        float(low),
        float(high),
        sum(a.evaluations for a in attempts) / successes if successes else None,
        sum(a.games for a in attempts) / successes if successes else None,
        *map(finite_or_none, [effort(costs), *bounds]),
    )
