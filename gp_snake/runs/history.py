"""`generations.csv`: a row for each generation, appended as the run goes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_snake.gp.problem import Scored
from gp_snake.gp.scores import from_log, log_of_mean


@dataclass(frozen=True)
class Generation:
    """One row of `generations.csv`. "Best" is the fittest; a fitness too large to hold is None."""

    generation: int
    best_fitness: float | None
    best_log_fitness: float
    mean_fitness: float | None
    log_mean_fitness: float
    measures: dict[str, float]
    """The problem's own columns. They are attributes too: in Snake, `best_length` and so on."""
    best_size: int
    mean_size: float
    behaviours: int
    """How many differently playing programs there were."""
    games: int
    """The training games so far, counted as if no two programs played alike."""
    best_index: int
    best_program: str

    def __getattr__(self, name: str) -> float:
        try:
            return float(vars(self)["measures"][name])
        except KeyError:
            raise AttributeError(f"A generation has no {name!r}.") from None

    def as_dict(self) -> dict[str, Any]:
        """The row by its columns."""
        parts = (
            value if name == "measures" else {name: value} for name, value in vars(self).items()
        )
        return {name: value for part in parts for name, value in part.items()}


def describe(number: int, scored: Scored, games: int) -> Generation:
    trees, scores, means = scored
    fittest = np.flatnonzero(scores.log_fitness == scores.log_fitness.max())
    best = int(fittest[scores.sizes[fittest].argmin()])  # of equals, the easiest to read
    log_best, log_mean = float(scores.log_fitness[best]), log_of_mean(scores.log_fitness)
    return Generation(
        generation=number,
        best_fitness=from_log(log_best),
        best_log_fitness=log_best,
        mean_fitness=from_log(log_mean),
        log_mean_fitness=log_mean,
        measures={f"best_{name}": float(values[best]) for name, values in means.items()}
        | {f"mean_{name}": float(values.sum() / len(trees)) for name, values in means.items()},
        best_size=int(scores.sizes[best]),
        mean_size=float(scores.sizes.sum() / len(trees)),
        behaviours=int(scores.behaviours.max()) + 1,
        games=games,
        best_index=best,
        best_program=str(trees[best]),
    )
