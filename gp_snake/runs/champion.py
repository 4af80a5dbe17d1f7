"""Choosing a run's champion on games that had no part in its training.

There are two stages. In the heats, every generation's best and the archive's members play the
validation games. The fittest few then play the final, on more games, and the winner is champion.
"""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.files import replacing
from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.scores import Scores
from gp_snake.gp.streams import stream_key
from gp_snake.runs.bind import Bound
from gp_snake.runs.search import Member
from gp_snake.store import folder as layout
from gp_snake.store.logs import LogReader
from gp_snake.store.tables import csv_lines

_FINALISTS = 10
_HEAT_SHARE = 10  # the heats have a tenth of the final's games
_HEAT_SIZE = 300  # the number of candidates in memory at once


class Candidate(NamedTuple):
    generation: int
    tree: Tree
    member: Member | None = None  # set if the candidate comes from the archive, and not the log


def _score(bound: Bound, entrants: list[Candidate], games: Games, workers: Workers) -> Scored:
    trees = [each.tree for each in entrants]
    return bound.training.score(trees, games._replace(is_brief=True), workers)


def _fittest(entrants: list[Candidate], scores: Scores) -> list[Candidate]:
    """Return the fittest few that play differently. Ties go to the smaller, then the earlier."""
    order = sorted(
        range(len(entrants)),
        key=lambda i: (-scores.log_fitness[i], scores.sizes[i], entrants[i].generation),
    )
    by_behaviour: dict[int, Candidate] = {}
    for index in order:
        by_behaviour.setdefault(scores.behaviours[index], entrants[index])
    return list(by_behaviour.values())[:_FINALISTS]


def _new_games(bound: Bound, purpose: str, number: int, last: int) -> Games:
    """Return `number` new games under the rules that generation `last` trained on.

    A user's fitness may depend on the number of games, so it gets at least as many as in training.
    """
    config = bound.config
    assert config.seed is not None
    if config.fitness.is_plugin:
        number = max(number, config.fitness.games)
    entries = config.entries_in_force(last)
    return Games(stream_key(config.seed, purpose), number, entries, part="validation")


def _heat_games(bound: Bound, last: int) -> Games:
    return _new_games(bound, "heats", max(1, bound.config.champion.games // _HEAT_SHARE), last)


def validate_bests(folder: Path, bound: Bound, last: int, workers: Workers) -> list[Candidate]:
    """Play every generation's best on the same new games, and return the finalists.

    Each best's mean score is written to `validation.csv`.
    """
    problem, measure = bound.problem, bound.config.measure
    games = _heat_games(bound, last)
    finalists: list[Candidate] = []
    with replacing(folder / layout.VALIDATION) as validation:
        validation.write(csv_lines([["generation", f"mean_{measure}"]]).encode())
        for rows in LogReader(folder / layout.HISTORY).batches(_HEAT_SIZE):
            numbers = map(int, rows.texts("generation"))
            heat = list(zip(numbers, rows.texts("best_program"), strict=True))
            first_seen = {text: generation for generation, text in reversed(heat)}
            newcomers = [Candidate(n, problem.parse(text)) for text, n in first_seen.items()]
            scored = _score(bound, entrants := finalists + newcomers, games, workers)
            means = scored.means[measure][len(finalists) :].tolist()
            mean_of = dict(zip(first_seen, means, strict=True))
            validation.write(csv_lines((n, mean_of[text]) for n, text in heat).encode())
            finalists = _fittest(entrants, scored.scores)
    return finalists


def admit_members(
    finalists: list[Candidate],
    members: Iterable[Candidate],
    bound: Bound,
    last: int,
    workers: Workers,
) -> list[Candidate]:
    """Play an archive's members on the same games as the bests, and return the new finalists."""
    games, waiting = _heat_games(bound, last), iter(members)
    while heat := list(islice(waiting, _HEAT_SIZE)):
        entrants = finalists + heat
        finalists = _fittest(entrants, _score(bound, entrants, games, workers).scores)
    return finalists


def choose_champion(
    finalists: list[Candidate], bound: Bound, last: int, workers: Workers
) -> Candidate:
    """Return the fittest finalist on new games, ten times as many as in the heats."""
    games = _new_games(bound, "final", bound.config.champion.games, last)
    return _fittest(finalists, _score(bound, finalists, games, workers).scores)[0]
