"""Gomoku as a problem for evolution: evaluation functions play minimax or other programs."""

import dataclasses
import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from deap import gp
from numpy.typing import NDArray

from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games, Problem, Scored
from gp_snake.gp.scores import Floats, Indices, Measures, Scores
from gp_snake.gp.streams import draw
from gp_snake.parts.collection import Parts
from gp_snake.problems.boards import ratings
from gp_snake.problems.boards.gomoku import language
from gp_snake.problems.boards.gomoku.config import MINIMAX, GomokuConfig
from gp_snake.problems.boards.matches import play_opening
from gp_snake.problems.boards.rows import RowGame
from gp_snake.problems.boards.search import duels, evaluation

_OPENING_MOVES = 4
_GAMES_PER_TASK = 100
# A loss earns credit in proportion to its length, up to this much on a full board. Early in a run
# every program loses, and only this credit tells them apart.
_MAX_LOSS_CREDIT = 0.2


class GomokuProblem(Problem):
    def __init__(self, config: GomokuConfig, parts: Parts) -> None:
        self._config = config
        self._parts = parts
        self.rules = config.rules.build()
        self._fitness = config.fitness
        self._names = language.expand(config.functions)

    @functools.cached_property
    def primitive_set(self) -> gp.PrimitiveSetTyped:
        return language.primitive_set(self._names)

    @property
    def weights(self) -> Mapping[str, float]:
        return language.node_weights(
            self._names, self._config.node_weights.model_dump(by_alias=True)
        )

    def parse(self, text: str, source: str = "The program") -> Tree:
        return language.parse(text, source)

    def with_rules(self, rules: Any) -> Problem:
        return GomokuProblem(self._config.model_copy(update={"rules": rules}), self._parts)

    def _starts(self, games: Games) -> list[tuple[list[int], int]]:
        """Return each game's opening cells and the program's side: both sides for each opening."""
        openings = {}
        for opening in {number // 2 for number in games.numbers}:
            play_opening(game := RowGame(self.rules), _OPENING_MOVES, draw(games.key, opening))
            openings[opening] = list(map(game.cell_of, game.moves))
        return [(openings[number // 2], number % 2) for number in games.numbers]

    def _games_by_opponent(self, games: Games) -> dict[tuple[str, int], list[int]]:
        """Return the places of each opponent's games. The opponents take the openings in turn."""
        places, turns = defaultdict(list), self._fitness.turns
        for place, number in enumerate(games.numbers):
            places[turns[number // 2 % len(turns)]].append(place)
        return places

    def _play(
        self, trees: list[Tree], games: Games, workers: Workers
    ) -> tuple[NDArray[np.void], Indices]:
        """Return the results, shaped (programs, games), and an id that equal programs share."""
        rows: dict[bytes, int] = {}
        same = [rows.setdefault(evaluation.encode(tree).tobytes(), len(rows)) for tree in trees]
        starts, batches, order = self._starts(games), [], []
        for (program, depth), places in self._games_by_opponent(games).items():
            is_published = program == MINIMAX
            opponent = (
                evaluation.PUBLISHED if is_published else evaluation.encode(self.parse(program))
            )
            for first in range(0, len(places), _GAMES_PER_TASK):
                own = [starts[place] for place in places[first : first + _GAMES_PER_TASK]]
                batches.append((opponent, self.rules, depth, own))
            order += places
        tasks = (
            duels.Duels(np.array(list(code), np.uint8), *batch)
            for code in rows
            for batch in batches
        )
        results = np.concatenate(workers.map(duels.play, tasks)).reshape(len(rows), -1)
        return np.ascontiguousarray(results[same][:, np.argsort(order)]), np.array(same, np.intp)

    def _credit(self, results: NDArray[np.void]) -> Floats:
        """Return each game's points, where a loss earns a little for lasting long."""
        lasted = _MAX_LOSS_CREDIT * results["moves"] / self.rules.size**2
        return np.asarray(np.maximum(results["points"], lasted))

    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        results, same = self._play(taken := list(trees), games, workers)
        cases, sizes = self._credit(results), np.fromiter(map(len, taken), np.intp)
        means = {"score": results["points"].mean(axis=1), "moves": results["moves"].mean(axis=1)}
        measures = Measures(means | {"size": sizes.astype(float)})
        scores = Scores(np.log(cases.mean(axis=1)), cases, sizes, same, measures=measures)

        played = int(same.max()) + 1

        def keys() -> Iterable[bytes]:
            return dict.fromkeys(evaluation.encode(tree).tobytes() for tree in taken)

        return Scored(taken, scores, list(means), keys, played, played * games.number)

    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        results = self._play([tree], games, workers)[0][0]
        points, fitness = results["points"], float(self._credit(results).mean())
        score = ratings.score(ratings.Results(np.arange(games.number) // 2, points))
        endings = {"won": 1.0, "drawn": 0.5, "lost": 0.0}
        by_opponent = [
            {"program": program, "depth": depth, "games": len(own), "score": points[own].mean()}
            for (program, depth), own in self._games_by_opponent(games).items()
        ]
        return {
            "program": str(tree),
            "simplified": str(tree),
            "rules": dataclasses.asdict(self.rules),
            "games": games.number,
            "mean_score": score.value,
            "score_interval": [score.low, score.high],
            "mean_moves": float(results["moves"].mean()),
            "fitness": fitness,
            "log_fitness": math.log(fitness),
            "endings": {name: int((points == value).sum()) for name, value in endings.items()},
            **({"opponents": by_opponent} if self._fitness.opponents else {}),
        }
