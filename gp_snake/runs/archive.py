"""`archive.csv`: the programs that an algorithm has kept, with training and held-out scores.

A member may owe its place to lucky games, so an archive is summarised and drawn by held-out scores.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gp_snake.files import write_atomically
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games
from gp_snake.gp.scores import Measures
from gp_snake.gp.streams import stream_key
from gp_snake.parallel.workers import Workers
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.search import Member
from gp_snake.runs.tables import Table, csv_lines

HELD_OUT = "held_out_"
_MAX_HELD_OUT_GAMES = 200
_PROGRAMS_AT_ONCE = 1_000
_LOG_FITNESS = "log_fitness"  # no measure can have this name

log = logging.getLogger(__name__)


def held_out_games(experiment: Experiment) -> int:
    return min(_MAX_HELD_OUT_GAMES, experiment.config.champion.held_out)


def _measure(
    trees: Sequence[Tree], games: Games, experiment: Experiment, workers: Workers
) -> Measures:
    """Score the trees in batches, and return their measures together with their log fitness."""
    pieces = []
    for start in range(0, len(trees), _PROGRAMS_AT_ONCE):
        some = trees[start : start + _PROGRAMS_AT_ONCE]
        scores = experiment.training.score(some, games, workers).scores
        pieces.append(Measures(scores.measures | {_LOG_FITNESS: scores.log_fitness}))
    return Measures.joined(pieces)


def _training_measures(
    members: Sequence[Member],
    names: Sequence[str],
    training_games: Callable[[int], Games],
    experiment: Experiment,
    workers: Workers,
) -> Measures:
    """Return the members' measures on the games that each was trained on.

    An algorithm need not keep its members' scores, so each member plays its training games again. A
    member gets NaN if the games changed between generations and its generation is not known.
    """
    config, rows_by_games = experiment.config, defaultdict(list)
    are_games_fixed = not config.resample and not config.changes_of_entries
    for row, member in enumerate(members):
        if member.individual is not None or are_games_fixed:
            rows_by_games[training_games((member.individual or 0) // config.population)].append(row)
    trained = Measures({name: np.full(len(members), math.nan) for name in names})
    for games, rows in rows_by_games.items():
        measured = _measure([members[row].tree for row in rows], games, experiment, workers)
        for name in names:
            trained[name][rows] = measured[name]
    return trained


def write_archive(
    path: Path,
    members: Sequence[Member],
    training_games: Callable[[int], Games],
    experiment: Experiment,
    workers: Workers,
) -> dict[str, float]:
    """Write `archive.csv`, and return the entry `archive` of the run's summary.

    `training_games` gives the games on which a member from a given generation was last scored.
    """
    assert experiment.config.seed is not None
    trees, shapes = [member.tree for member in members], experiment.config.algorithm.shapes
    columns: dict[str, list[Any]] = {
        "program": list(map(str, trees)),
        "size": list(map(len, trees)),
    }
    figures = {name: 0.0 for shape in shapes for name in shape.figure_names}
    if members:
        games = Games(stream_key(experiment.config.seed, "held-out"), held_out_games(experiment))
        held_out = _measure(trees, games, experiment, workers)
        trained = _training_measures(members, list(held_out), training_games, experiment, workers)
        columns[_LOG_FITNESS] = trained[_LOG_FITNESS].tolist()
        del held_out[_LOG_FITNESS]
        for name, values in held_out.items():
            columns.setdefault(name, trained[name].tolist())
            columns[HELD_OUT + name] = values.tolist()
        for shape in shapes:
            figures |= shape.figures(held_out)
    if figures.get("hypervolume") == 0:
        log.warning(
            "Warning: the hypervolume is 0, since no member is better than the reference in every "
            "objective. The reference should be the worst point that matters."
        )
    write_atomically(path, csv_lines([list(columns), *zip(*columns.values(), strict=True)]))
    return {"members": len(members), **figures}


def read_measures(archive: Table, prefix: str = HELD_OUT) -> Measures:
    """Return the members' measures on held-out games, or on training games if `prefix` is ""."""
    names = [name.removeprefix(HELD_OUT) for name in archive.names if name.startswith(HELD_OUT)]
    return Measures({name: archive.numbers(prefix + name) for name in names})


def archive_rows(summary: Mapping[str, Any]) -> list[list[str]]:
    """Return a summary's `archive` for display, as rows of a label and a value."""
    figures = summary.get("archive", {})
    basis = "" if summary["champion"].get("fixed_cases") else "held-out "
    forms = {
        "members": ("archive members", "{:,.0f}"),
        "coverage": (f"{basis}coverage", "{:.1%}"),
        "qd_score": (f"{basis}QD score", "{:,.6g}"),
        "hypervolume": (f"{basis}hypervolume", "{:,.6g}"),
    }
    return [[label, form.format(figures[k])] for k, (label, form) in forms.items() if k in figures]
