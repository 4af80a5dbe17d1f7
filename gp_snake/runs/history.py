"""`generations.csv`: a row for each generation, appended as the run goes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gp_snake.errors import InputError
from gp_snake.gp.problem import Scored
from gp_snake.gp.scores import Floats, from_log, log_of_mean, mean_without_overflow


@dataclass(frozen=True)
class Generation:
    """One row of `generations.csv`. "Best" is the fittest; a fitness too large to hold is None."""

    generation: int
    best_fitness: float | None
    best_log_fitness: float
    mean_fitness: float | None
    log_mean_fitness: float
    measures: dict[str, float]
    """The problem's own columns. They are attributes too: in Snake, `best_length` and so on.

    With a goal, `invalid` counts the programs without a finite score, and the means leave them out.
    """
    best_size: int
    mean_size: float
    behaviours: int
    """How many differently playing programs there were."""
    games: int
    """The training games so far, counted as if no two programs played alike."""
    scored: int | None = field(default=None, kw_only=True)
    """The programs that were really played so far. None in a run begun before this was counted."""
    games_played: int | None = field(default=None, kw_only=True)
    """The training games that were really played so far; or None, as for `scored`."""
    log: dict[str, float | None] = field(default_factory=dict, kw_only=True)
    """The algorithm's own columns, such as `coverage`. They are attributes too."""
    best_index: int
    best_program: str

    def __getattr__(self, name: str) -> Any:
        own = vars(self).get("measures", {}) | vars(self).get("log", {})
        for column, value in own.items():
            if name in (column, column.replace("-", "_")):
                return value
        raise AttributeError(f"A generation has no {name!r}.")

    def as_dict(self) -> dict[str, Any]:
        """The row by its columns."""
        row: dict[str, Any] = {}
        for name, value in vars(self).items():
            row |= value if isinstance(value, dict) else {name: value}
        return row


class PlayCount(NamedTuple):
    """The programs and the games that a run has really played."""

    programs: int = 0
    games: int = 0

    def plus(self, scored: Scored) -> "PlayCount":
        return PlayCount(self.programs + scored.programs_played, self.games + scored.games_played)


def _mean(values: Floats) -> float:
    return float(mean_without_overflow(values)) if len(values) else math.nan


def generation_row(
    number: int,
    scored: Scored,
    games: int,
    played: PlayCount | None,
    log: Mapping[str, float | None],
) -> Generation:
    trees, scores, means = scored.trees, scored.scores, scored.means
    fittest = np.flatnonzero(scores.log_fitness == scores.log_fitness.max())
    best = int(fittest[scores.sizes[fittest].argmin()])  # of equals, the easiest to read
    log_best, log_mean = float(scores.log_fitness[best]), log_of_mean(scores.log_fitness)
    valid = scores.measures.valid_rows if scored.counts_invalid else slice(None)
    invalid = {"invalid": len(trees) - len(scores.sizes[valid])} if scored.counts_invalid else {}
    return Generation(
        generation=number,
        best_fitness=from_log(log_best),
        best_log_fitness=log_best,
        mean_fitness=from_log(log_mean),
        log_mean_fitness=log_mean,
        measures={f"best_{name}": float(values[best]) for name, values in means.items()}
        | {f"mean_{name}": _mean(values[valid]) for name, values in means.items()}
        | invalid,
        best_size=int(scores.sizes[best]),
        mean_size=float(scores.sizes.sum() / len(trees)),
        behaviours=int(scores.behaviours.max()) + 1,
        games=games,
        scored=played.programs if played else None,
        games_played=played.games if played else None,
        log=dict(log),
        best_index=best,
        best_program=str(trees[best]),
    )


def refuse_new_columns(generation: int, names: Iterable[str], header: Sequence[str]) -> None:
    """The header is written once, so a value that has no column there would be lost."""
    if new := [name for name in names if name not in header]:
        raise InputError(
            f"Generation {generation} has a column {new[0]!r}, which the log did not begin with. "
            "Give the same names in every generation. An algorithm's log() may give None for a "
            "value that it does not have yet."
        )
