"""`generations.csv`: a row for each generation, appended as the run goes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import Floats, from_log, log_of_mean, mean_without_overflow
from gp_snake.store.checkpoint import Best, PlayCount

NAMED = "named"  # the `games` of a best that the algorithm has named, which compares with no other


@dataclass(frozen=True)
class Generation:
    """One generation's statistics: a row of `generations.csv`.

    The "best" program is the fittest since the games last changed, and among equally fit programs
    the smallest, unless the algorithm names its own. Each key of `measures` and `log` can also be
    read as an attribute, with `_` in place of any `-`. Any other name raises `AttributeError`.
    """

    generation: int
    """The generation's number. The initial population is generation 0."""
    best_fitness: float | None
    """The best program's fitness, or None if it is too large for a float."""
    best_log_fitness: float
    """The natural logarithm of the best program's fitness. It is `-inf` for a fitness of 0.

    If the problem has a goal, the log fitness is derived from the score: see docs/deap.md.
    """
    mean_fitness: float | None
    """The population's mean fitness, or None if it is too large for a float."""
    log_mean_fitness: float
    """The natural logarithm of the population's mean fitness."""
    measures: dict[str, float]
    """`best_NAME` and `mean_NAME` for each logged measure: in Snake, `best_length` and so on.

    `best_NAME` is the best program's mean over its games, and `mean_NAME` is the population's mean.
    If the problem has a goal, `invalid` counts the programs without a finite score, and the means
    leave those programs out.
    """
    best_size: int
    """The number of nodes in the best program."""
    mean_size: float
    """The mean number of nodes in the population's programs."""
    behaviours: int
    """The number of distinct behaviours in the population: programs that play alike count once."""
    games: int
    """The results asked for so far: one for each program and case, even if programs play alike."""
    scored: int | None = field(default=None, kw_only=True)
    """The number of programs played so far. None if the run began before this was counted."""
    games_played: int | None = field(default=None, kw_only=True)
    """The number of training games really played so far. None whenever `scored` is None."""
    log: dict[str, float | None] = field(default_factory=dict, kw_only=True)
    """The algorithm's own columns, such as `coverage`. A missing or non-finite value is None."""
    best_index: int | None
    """The best program's index in the population, from 0; None if an earlier generation had it."""
    best_program: str
    """The best program, as an S-expression."""

    def __getattr__(self, name: str) -> Any:
        """Return the value called `name` in `measures` or `log`, or raise `AttributeError`."""
        own = vars(self).get("measures", {}) | vars(self).get("log", {})
        for column, value in own.items():
            if name in (column, column.replace("-", "_")):
                return value
        raise AttributeError(f"A generation has no {name!r}.")

    def as_dict(self) -> dict[str, Any]:
        """Return the row as a flat dict, by the column names of `generations.csv`.

        The entries of `measures` and `log` become keys of their own.
        """
        row: dict[str, Any] = {}
        for name, value in vars(self).items():
            row |= value if isinstance(value, dict) else {name: value}
        return row


def _mean(values: Floats) -> float:
    return float(mean_without_overflow(values)) if len(values) else math.nan


def best_so_far(scored: Scored, games: Games, earlier: Best | None) -> tuple[Best, int | None]:
    """Return the best program since the games last changed, and its index if `scored` has it."""
    scores = scored.scores
    fittest = np.flatnonzero(scores.log_fitness == scores.log_fitness.max())
    # Ties go to the smallest, as it is the easiest to read.
    index = int(fittest[scores.sizes[fittest].argmin()])
    new = Best(
        program=str(scored.trees[index]),
        size=int(scores.sizes[index]),
        log_fitness=float(scores.log_fitness[index]),
        means={name: float(values[index]) for name, values in scored.means.items()},
        games=f"{'fixed' if scored.is_fixed else games.key} {games.entries}",
    )
    if earlier and earlier.games == new.games:
        is_better = (earlier.log_fitness, -earlier.size) > (new.log_fitness, -new.size)
        return (earlier, None) if is_better else (new, index)
    return new, index


def named_best(named: Scored) -> Best:
    """Return the one program that an algorithm has named as its best."""
    best, _ = best_so_far(named, Games(0, 0), None)
    return best._replace(games=NAMED)


def index_of(best: Best, scored: Scored) -> int | None:
    same_size = np.flatnonzero(scored.scores.sizes == best.size).tolist()
    return next((row for row in same_size if str(scored.trees[row]) == best.program), None)


def generation_row(
    number: int,
    scored: Scored,
    best: Best,
    best_index: int | None,
    games: int,
    played: PlayCount | None,
    log: Mapping[str, float | None],
) -> Generation:
    trees, scores, means = scored.trees, scored.scores, scored.means
    log_mean = log_of_mean(scores.log_fitness)
    valid = scores.measures.valid_rows if scored.counts_invalid else slice(None)
    invalid = {"invalid": len(trees) - len(scores.sizes[valid])} if scored.counts_invalid else {}
    return Generation(
        generation=number,
        best_fitness=from_log(best.log_fitness),
        best_log_fitness=best.log_fitness,
        mean_fitness=from_log(log_mean),
        log_mean_fitness=log_mean,
        measures={f"best_{name}": value for name, value in best.means.items()}
        | {f"mean_{name}": _mean(values[valid]) for name, values in means.items()}
        | invalid,
        best_size=best.size,
        mean_size=float(scores.sizes.sum() / len(trees)),
        behaviours=int(scores.behaviours.max()) + 1,
        games=games,
        scored=played.programs if played else None,
        games_played=played.games if played else None,
        log=dict(log),
        best_index=best_index,
        best_program=best.program,
    )


def refuse_new_columns(generation: int, names: Iterable[str], header: Sequence[str]) -> None:
    """Raise `InputError` if a name is not in the log's header, which is written only once."""
    if new := [name for name in names if name not in header]:
        raise InputError(
            f"Generation {generation} has a column {new[0]!r}, which the log did not begin with. "
            "Give the same names in every generation. An algorithm's log() may give None for a "
            "value that it does not have yet."
        )
