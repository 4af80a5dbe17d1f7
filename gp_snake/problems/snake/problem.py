"""Snake as a problem for evolution."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError, quoted
from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import Tree
from gp_snake.gp.packed import sizes_of
from gp_snake.gp.problem import Encoding, Games, Problem, Scored
from gp_snake.gp.scores import Floats, Measures, Scores, finite_or_none, from_log
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.parts.collection import Parts
from gp_snake.problems.snake import analysis, simulation
from gp_snake.problems.snake.config import SnakeConfig
from gp_snake.problems.snake.engine import machine
from gp_snake.problems.snake.engine.evaluator import Evaluator, LatestMachines, Played
from gp_snake.problems.snake.fitness import FORMULAS
from gp_snake.problems.snake.language import BUILT_IN, Dialect
from gp_snake.problems.snake.measures import COUNTED, share_of_moves, user_measures
from gp_snake.problems.snake.strides import Strides
from gp_snake.problems.snake.user_fitness import user_log_fitness

_MEASURED_GAMES = 200  # how many of a champion's held-out games a user's measures are given


class SnakeProblem(Problem):
    def __init__(self, config: SnakeConfig, parts: Parts) -> None:
        self._config = config
        self._parts = parts
        self.rules = config.rules.build()
        user_sensors = parts.of_kind("sensor")
        self.dialect = Dialect(user_sensors) if user_sensors else BUILT_IN
        self._names = self.dialect.expand(config.functions)
        self._evaluator: Evaluator | None = None
        self._latest_machines = LatestMachines()
        own = {part.name: part for part in parts.of_kind("measure")}
        self._asked_measures = config.asked_measures([*config.optional_measures, *own])
        self._user_measures = [own[name] for name in self._asked_measures if name in own]
        self._counted_measures = [n for n in self._asked_measures if n in COUNTED and n not in own]

    @functools.cached_property
    def primitive_set(self) -> gp.PrimitiveSetTyped:
        return self.dialect.primitive_set(self._names)

    @property
    def weights(self) -> Mapping[str, float]:
        by_kind = self._config.node_weights.model_dump(by_alias=True)
        return self.dialect.node_weights(self._names, by_kind)

    @property
    def encoding(self) -> Encoding:
        alphabet = vocabulary_of(self.primitive_set).nodes
        return Strides(alphabet) if self._config.stride == 2 else Encoding()

    def parse(self, text: str, source: str = "The program") -> Tree:
        return self.dialect.parse(text, source)

    def fingerprint(self, tree: Tree) -> str:
        return machine.fingerprint(analysis.machine_of(tree, self.rules, self.dialect), self.rules)

    def with_rules(self, rules: Any) -> Problem:
        other = SnakeProblem(self._config.model_copy(update={"rules": rules}), self._parts)
        other._latest_machines = self._latest_machines
        return other

    def _play(self, trees: Sequence[Tree], games: Games, workers: Workers, counts: bool) -> Played:
        if not self._evaluator or self._evaluator.workers is not workers:
            self._evaluator = Evaluator(
                self.rules, self.dialect, self._names, workers, self._latest_machines
            )
        return self._evaluator.play(trees, games.key, games.numbers, counts)

    def _log_fitness(self, played: Played, games: Games, lengths: Floats, times: Floats) -> Floats:
        section = self._config.fitness
        if part := self._parts.find(section.kind, section.name):
            at_once = len(games.chosen) or section.games  # no chosen game may be left over
            return user_log_fitness(part, section.options, played, at_once)
        logs = FORMULAS[section.name](lengths, times, self.rules.start_length, section.constants)
        if len(faulty := np.flatnonzero(np.isnan(logs))):
            index = faulty[0]
            raise InputError(
                f"The fitness is negative or NaN for {quoted(played.trees[index])} (mean length "
                f"{lengths[index]:g}, time {times[index]:g}). Check the constants, above all "
                "fitness.con."
            )
        return logs

    def _scored(self, played: Played, games: Games, extra: Mapping[str, Floats]) -> Scored:
        lengths, times = played.means("length"), played.means("time")
        pace, sizes = times / (lengths - self.rules.start_length + 1), sizes_of(played.trees)
        measures = Measures(length=lengths, time=times, pace=pace)
        measures.update(extra, size=sizes.astype(float))
        scores = Scores(
            self._log_fitness(played, games, lengths, times),
            cases=played.results["length"][played.behaviours],
            sizes=sizes,
            behaviours=played.behaviours,
            styles=1 + pace,
            measures=measures,
        )
        asked = (name for name in self._asked_measures if name in measures)
        logged = list(dict.fromkeys([*self._config.usual_measures, *asked]))
        machines = played.batch.machines

        def keys() -> Iterable[bytes]:
            return (machines[index].tobytes() for index in range(len(machines)))

        return Scored(played.trees, scores, logged, keys, len(machines), played.results.size)

    def _extra_measures(self, played: Played, games: int, workers: Workers) -> dict[str, Floats]:
        """Return the measures that take extra work. A user's see only the first `games` games."""
        extra = {name: share_of_moves(played, name) for name in self._counted_measures}
        if self._user_measures:
            extra |= user_measures(self._user_measures, played, games, workers)
        return extra

    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        if games.is_brief:
            return self._scored(self._play(trees, games, workers, counts=False), games, {})
        played = self._play(trees, games, workers, counts=bool(self._counted_measures))
        return self._scored(played, games, self._extra_measures(played, games.number, workers))

    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        """Return a result like that of `simulate`, but with the run's own fitness and measures."""
        played = self._play([tree], games, workers, counts=bool(self._counted_measures))
        scores = self._scored(
            played, games, self._extra_measures(played, _MEASURED_GAMES, workers)
        ).scores
        (log_fitness,) = scores.log_fitness.tolist()
        return {
            **simulation.summarise([tree], self.rules, [played]).programs[0].as_dict(),
            **{f"mean_{name}": float(scores.measures[name][0]) for name in self._asked_measures},
            "fitness": from_log(log_fitness),
            "log_fitness": finite_or_none(log_fitness),
            "simplified": str(analysis.simplified(tree, self.rules, self.dialect)),
        }
