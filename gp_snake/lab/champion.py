"""Choosing a run's champion, and judging it on games that had no part in the choice."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from gp_snake.gp.language import Tree
from gp_snake.gp.streams import stream_key
from gp_snake.lab.config import Config
from gp_snake.lab.simulation import summarise
from gp_snake.lab.snake_problem import SnakeProblem
from gp_snake.snake.explain import simplified
from gp_snake.snake.fitness import finite_or_none, from_log
from gp_snake.snake.language import parse

_FINALISTS = 10
_HEAT_SHARE = 10  # the heats have a tenth of the final's games
_HEAT_SIZE = 300  # candidates in memory at once


class Candidate(NamedTuple):
    generation: int
    tree: Tree


def _candidates(bests: Iterable[tuple[int, str]]) -> Iterator[list[Candidate]]:
    rows = iter(bests)
    while heat := list(islice(rows, _HEAT_SIZE)):
        first_seen = {text: generation for generation, text in reversed(heat)}
        yield [Candidate(generation, parse(text)) for text, generation in first_seen.items()]


def _fittest(
    problem: SnakeProblem, entrants: list[Candidate], key: int, games: int
) -> list[Candidate]:
    """The best few that play differently. Of equals the smaller wins, and then the earlier."""
    scores = problem.score([entrant.tree for entrant in entrants], len(entrants), key, games).scores
    order = sorted(
        range(len(entrants)),
        key=lambda i: (-scores.log_fitness[i], scores.sizes[i], entrants[i].generation),
    )
    by_behaviour: dict[int, Candidate] = {}
    for index in order:
        by_behaviour.setdefault(scores.behaviours[index], entrants[index])
    return list(by_behaviour.values())[:_FINALISTS]


def choose_champion(
    problem: SnakeProblem, config: Config, seed: int, bests: Iterable[tuple[int, str]]
) -> Candidate:
    """The fittest of the generations' best on new games: heats for all, then a final for ten."""
    games = config.champion.games
    finalists: list[Candidate] = []
    for heat in _candidates(bests):
        key = stream_key(seed, "heats")
        finalists = _fittest(problem, finalists + heat, key, max(1, games // _HEAT_SHARE))
    return _fittest(problem, finalists, stream_key(seed, "final"), games)[0]


def judge(problem: SnakeProblem, config: Config, seed: int, champion: Candidate) -> dict[str, Any]:
    """The champion's entry in `summary.json`, with the run's own fitness on the held-out games."""
    tree = champion.tree
    played = problem.evaluator.play(
        [tree], 1, stream_key(seed, "held-out"), range(config.champion.held_out)
    )
    log_fitness = float(problem.scores_of(played).scores.log_fitness[0])
    return {
        **summarise([tree], problem.rules, [played]).programs[0].as_dict(),
        "fitness": from_log(log_fitness),
        "log_fitness": finite_or_none(log_fitness),
        "generation": champion.generation,
        "size": len(tree),
        "simplified": str(simplified(tree, problem.rules)),
    }
