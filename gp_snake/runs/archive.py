"""`archive.csv`: the programs that an algorithm has kept, with training and held-out scores.

A member may owe its place to lucky games, so an archive is summarised and drawn by held-out scores.
A problem with fixed cases has none, and the summary's `basis` then says what the scores are.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gp_snake.base.files import write_atomically
from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import Measures, mean_without_overflow
from gp_snake.gp.streams import stream_key
from gp_snake.runs.bind import Bound
from gp_snake.runs.search import Member
from gp_snake.store.run import HELD_OUT_PREFIX
from gp_snake.store.tables import csv_lines

_MAX_HELD_OUT_GAMES = 200
_PROGRAMS_AT_ONCE = 1_000
_LOG_FITNESS = "log_fitness"  # no measure can have this name

log = logging.getLogger(__name__)


def _measure(
    trees: Sequence[Tree], games: Games, bound: Bound, workers: Workers
) -> tuple[Measures, Scored]:
    """Score the trees in batches. Return their measures with their log fitness, and one batch."""
    pieces = []
    for start in range(0, len(trees), _PROGRAMS_AT_ONCE):
        scored = bound.training.score(trees[start : start + _PROGRAMS_AT_ONCE], games, workers)
        pieces.append(Measures(scored.scores.measures | {_LOG_FITNESS: scored.scores.log_fitness}))
    return Measures.joined(pieces), scored


def _held_out_measures(
    trees: Sequence[Tree], bound: Bound, workers: Workers
) -> tuple[Measures, int]:
    """Return the trees' measures on held-out games, and the number of cases behind each.

    The measures of a user's problem may be sums or counts, which mean something else on more games.
    So such a problem gets the games in sets of `fitness.games`, as in training.
    """
    config = bound.config
    assert config.seed is not None
    key = stream_key(config.seed, "held-out")
    sets = [Games(key, min(_MAX_HELD_OUT_GAMES, config.champion.held_out), part="held-out")]
    if not config.has_case_for_each_game and not config.has_rows:
        _, scored = _measure(trees[:1], Games(key, config.fitness.games), bound, workers)
        if len(scored.logged) > 1:
            count = 1 if scored.is_fixed else max(1, sets[0].number // config.fitness.games)
            sets = [Games(stream_key(key, place), config.fitness.games) for place in range(count)]
    results = [_measure(trees, games, bound, workers) for games in sets]
    means = Measures(
        (name, mean_without_overflow(np.column_stack([each[name] for each, _ in results])))
        for name in results[0][0]
    )
    return means, sum(scored.scores.cases.shape[1] for _, scored in results)


def _training_measures(
    members: Sequence[Member],
    names: Sequence[str],
    training_games: Callable[[int], Games],
    bound: Bound,
    workers: Workers,
) -> Measures:
    """Return the members' measures on the games that each was trained on.

    An algorithm need not keep its members' scores, so each member plays its training games again. A
    member gets NaN if the games changed between generations and its generation is not known.
    """
    config, rows_by_games = bound.config, defaultdict(list)
    are_games_fixed = not config.resample and not config.changes_of_entries
    are_games_fixed |= config.algorithm.chooses_games  # all then play the last generation's games
    for row, member in enumerate(members):
        if member.individual is not None or are_games_fixed:
            rows_by_games[training_games((member.individual or 0) // config.population)].append(row)
    trained = Measures({name: np.full(len(members), math.nan) for name in names})
    for games, rows in rows_by_games.items():
        measured, _ = _measure([members[row].tree for row in rows], games, bound, workers)
        for name in names:
            trained[name][rows] = measured[name]
    return trained


def write_archive(
    path: Path,
    members: Sequence[Member],
    training_games: Callable[[int], Games],
    bound: Bound,
    workers: Workers,
) -> dict[str, Any]:
    """Write `archive.csv`, and return the entries `archive` and `archive_games` of the summary.

    `training_games` gives the games on which a member from a given generation was last scored. A
    member that had no finite score in training is left out.
    """
    shapes = bound.config.algorithm.shapes
    columns: dict[str, list[Any]] = {"program": [], "size": []}
    figures, cases = {name: 0.0 for shape in shapes for name in shape.figure_names}, 0
    if members:
        trees = [member.tree for member in members]
        held_out, cases = _held_out_measures(trees, bound, workers)
        trained = _training_measures(members, list(held_out), training_games, bound, workers)
        valid = np.flatnonzero(~np.isinf(trained.score))  # NaN only means that it is not known
        held_out, trained = held_out.take(valid), trained.take(valid)
        columns["program"] = [str(trees[row]) for row in valid]
        columns["size"] = [len(trees[row]) for row in valid]
        columns[_LOG_FITNESS] = trained[_LOG_FITNESS].tolist()
        del held_out[_LOG_FITNESS]
        for name, values in held_out.items():
            columns.setdefault(name, trained[name].tolist())
            columns[HELD_OUT_PREFIX + name] = values.tolist()
        for shape in shapes:
            figures |= shape.figures(held_out)
    if figures.get("hypervolume") == 0:
        log.warning(
            "Warning: the hypervolume is 0, since no member is better than the reference in every "
            "objective. The reference should be the worst point that matters."
        )
    write_atomically(path, csv_lines([list(columns), *zip(*columns.values(), strict=True)]))
    return {"archive": {"members": len(columns["program"]), **figures}, "archive_games": cases}
