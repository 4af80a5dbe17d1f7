"""Snake as a problem for evolution."""

import functools
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from deap import gp

from gp_snake.errors import InputError, quoted
from gp_snake.gp.language import Tree
from gp_snake.gp.packed import sizes_of
from gp_snake.gp.problem import Encoding, Exhibit, Games, Problem, Result, Scored
from gp_snake.gp.scores import Floats, Scores, finite_or_none, from_log
from gp_snake.gp.sexpr import ProgramText
from gp_snake.parallel.workers import Workers, open_workers
from gp_snake.plugins.collection import Plugins
from gp_snake.plugins.parts import Part
from gp_snake.snake import analysis, english, recording, simulation
from gp_snake.snake.config import SnakeConfig
from gp_snake.snake.engine import machine
from gp_snake.snake.engine.evaluator import Evaluator, Played
from gp_snake.snake.fitness import FORMULAS
from gp_snake.snake.language import BUILT_IN, Dialect
from gp_snake.snake.strides import Strides
from gp_snake.snake.user_fitness import user_log_fitness

log = logging.getLogger(__name__)

_SHOWN_SEED = 1  # of the games that a report shows, as for `simulate`
# `; sensor NAME: DIGEST FILE` in a program's file says that it asks a sensor of a user's.
_SENSOR_COMMENT = re.compile(r"^; sensor (\S+): ([0-9a-f]{8}) ?(.*)", re.MULTILINE)


class SnakeProblem(Problem):
    settings = SnakeConfig
    name, title = "snake", "Snake"
    measures = {"length": "Final length", "time": "Time (moves)"}
    likeness = "play exactly like"

    def __init__(self, config: SnakeConfig, plugins: Plugins) -> None:
        self._config, self._plugins, self.rules = config, plugins, config.rules.build()
        own = plugins.of_kind("sensor")
        self.dialect = Dialect(own) if own else BUILT_IN
        self._names = self.dialect.expand(config.functions)
        self._evaluator: Evaluator | None = None

    @functools.cached_property
    def primitive_set(self) -> gp.PrimitiveSetTyped:
        return self.dialect.primitive_set(self._names)

    @property
    def weights(self) -> Mapping[str, float]:
        by_kind = self._config.node_weights.model_dump(by_alias=True)
        return self.dialect.node_weights(self._names, by_kind)

    def weight_kinds(self) -> set[str]:
        return set(map(self.dialect.weight_kind, self._names))

    @property
    def encoding(self) -> Encoding:
        return Strides(self.alphabet) if self._config.stride == 2 else Encoding()

    def parse(self, text: str, source: str = "The program") -> Tree:
        return self.dialect.parse(text, source)

    def read(self, program: ProgramText) -> Tree:
        """The comments keep a built-in sensor from standing in for a user's of the same name."""
        absent = []
        for name, digest, file in _SENSOR_COMMENT.findall(program.text):
            if not (part := self._plugins.find("sensor", name)):
                absent.append(Part("sensor", name, name, digest, kept_at=file.strip() or None))
            elif not part.sha256.startswith(digest):
                changed = part.file.path if part.file else part.function
                log.warning("Warning: %s has changed since %s was made.", changed, program.source)
        Plugins(folder=program.folder or Path()).require_code(absent, program.source)
        return super().read(program)

    def _user_sensors(self, tree: Tree) -> list[Part]:
        return list(self.dialect.user_sensors_among(node.name for node in tree).values())

    def comments(self, tree: Tree) -> dict[str, object]:
        return {"rules": self.rules} | {
            f"sensor {part.name}": f"{part.sha256[:8]} {part.kept_at or ''}".strip()
            for part in self._user_sensors(tree)
        }

    def fingerprint(self, tree: Tree) -> str:
        return machine.fingerprint(analysis.machine_of(tree, self.rules, self.dialect), self.rules)

    @classmethod
    def shipped_programs(cls) -> Mapping[str, Path]:
        """Champions and scripted players."""
        return {path.stem: path for path in sorted(Path(__file__).parent.glob("*/*.sexp"))}

    def _play(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Played:
        if not self._evaluator or self._evaluator.workers is not workers:
            self._evaluator = Evaluator(self.rules, self.dialect, self._names, workers)
        return self._evaluator.play(trees, games.key, range(games.number))

    def _log_fitness(self, played: Played, lengths: Floats, times: Floats) -> Floats:
        section = self._config.fitness
        if part := self._plugins.find(section.kind, section.name):
            return user_log_fitness(part, section.options, played, section.games)
        logs = FORMULAS[section.name](lengths, times, self.rules.start_length, section.constants)
        if len(faulty := np.flatnonzero(np.isnan(logs))):
            index = faulty[0]
            raise InputError(
                f"The fitness is negative or NaN for {quoted(played.trees[index])} (mean length "
                f"{lengths[index]:g}, time {times[index]:g}). Check the constants, above all "
                "fitness.con."
            )
        return logs

    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        played = self._play(trees, games, workers)
        lengths, times = played.means("length"), played.means("time")
        scores = Scores(
            self._log_fitness(played, lengths, times),
            cases=played.results["length"][played.behaviours],
            sizes=sizes_of(trees),
            behaviours=played.behaviours,
            styles=1 + times / (lengths - self.rules.start_length + 1),
        )
        return Scored(played.trees, scores, {"length": lengths, "time": times})

    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        """As `simulate` has it, but with the run's own fitness."""
        played = self._play([tree], games, workers)
        (log_fitness,) = self._log_fitness(played, played.means("length"), played.means("time"))
        return {
            **simulation.summarise([tree], self.rules, [played]).programs[0].as_dict(),
            "fitness": from_log(float(log_fitness)),
            "log_fitness": finite_or_none(float(log_fitness)),
            "simplified": str(analysis.simplified(tree, self.rules, self.dialect)),
        }

    def result_rows(self, result: Result) -> list[list[str]]:
        return simulation.result_rows(result)

    def result_columns(self, result: Result) -> dict[str, float]:
        return {"win_rate": result["endings"]["won"] / result["games"]}

    def _can_play(self, tree: Tree) -> bool:
        return all(part.code for part in self._user_sensors(tree))

    def exhibit(self, tree: Tree) -> Exhibit:
        rules, dialect = self.rules, self.dialect
        simple = analysis.simplified(tree, rules, dialect)
        shares = replay = None
        if self._can_play(simple):
            shares = analysis.visit_shares(
                simple, rules, simulation.games_key(_SHOWN_SEED), dialect
            )
            game = recording.shown_game(simple, rules, _SHOWN_SEED, dialect)
            replay = recording.recording(simple, game, rules, dialect, shares)
        return Exhibit(
            simple,
            english.flow_boxes(simple, shares, dialect),
            notes=[english.SKEW_NOTE] if rules.has_quirks else [],
            english=english.in_english(simple, dialect),
            replay=replay,
            lacking=[] if replay else [part.kept_at for part in self._user_sensors(simple)],
        )

    def quick_result(self, tree: Tree) -> Result | None:
        if not self._can_play(tree):
            return None
        with open_workers() as workers:
            played = simulation.simulate(
                [tree], self.rules, 1000, _SHOWN_SEED, workers, self.dialect
            )
        return played.programs[0].as_dict()
