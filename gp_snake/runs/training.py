"""Scoring programs under several entries of `train` at once, for any problem."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games, Problem, Scored
from gp_snake.gp.scores import Measures, Scores
from gp_snake.gp.streams import stream_key


def _combine(results: Sequence[Scored], problem: Problem) -> Scored:
    """Combine the results that the same programs got under several rules."""
    scores, first = [result.scores for result in results], results[0]
    games = [each.cases.shape[1] for each in scores]
    measures = Measures(
        (name, np.average([each.measures[name] for each in scores], axis=0, weights=games))
        for name in first.scores.measures
    )
    by_entry = np.column_stack([each.behaviours for each in scores])
    distinct, behaviours = np.unique(by_entry, axis=0, return_inverse=True)
    styles = [each.styles for each in scores if each.styles is not None]

    def keys() -> Iterable[bytes]:
        of_entries = [list(result.behaviour_keys()) for result in results]
        for row in distinct.tolist():
            yield repr([own[number] for own, number in zip(of_entries, row, strict=True)]).encode()

    together = Scores(
        problem.combined_fitness(np.array([each.log_fitness for each in scores])),
        np.hstack([each.cases for each in scores]),
        first.scores.sizes,
        behaviours.ravel(),
        np.mean(styles, axis=0) if styles else None,
        measures,
    )
    played = (
        max(result.programs_played for result in results),
        sum(result.games_played for result in results),
    )
    is_fixed = all(result.is_fixed for result in results)
    return Scored(
        first.trees, together, first.logged, keys, *played, first.counts_invalid, is_fixed
    )


class Training:
    """A problem under the rules of each entry of a config's `train`."""

    def __init__(self, problem: Problem, rules: Sequence[Any]) -> None:
        self._problem = problem
        self.entries = list(map(problem.with_rules, rules))

    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        """Score as `Problem.score` does, under each of `games.entries`, and combine the results."""
        problems = {entry: self.entries[entry] for entry in games.entries} or {0: self._problem}
        results = []
        for place, (entry, problem) in enumerate(problems.items()):
            stream = entry if games.chosen else place  # a numbered game is the same in every stage
            key = stream_key(games.key, stream) if stream else games.key
            results.append(problem.score(trees, games._replace(key=key, entries=()), workers))
        return results[0] if len(results) == 1 else _combine(results, self._problem)
