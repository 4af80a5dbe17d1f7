"""Snake as a problem for evolution."""

import functools
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError, quoted
from gp_snake.base.parallel.workers import Workers, open_workers
from gp_snake.gp.language import Tree
from gp_snake.gp.packed import sizes_of
from gp_snake.gp.problem import Encoding, Exhibit, Games, Problem, Result, Scored
from gp_snake.gp.scores import Floats, Measures, Scores, finite_or_none, from_log, title_of
from gp_snake.gp.sexpr import ProgramText
from gp_snake.parts.collection import Plugins
from gp_snake.parts.part import Part
from gp_snake.problems.snake import analysis, english, recording, simulation
from gp_snake.problems.snake.config import SnakeConfig
from gp_snake.problems.snake.engine import machine
from gp_snake.problems.snake.engine.evaluator import Evaluator, LatestMachines, Played
from gp_snake.problems.snake.fitness import FORMULAS
from gp_snake.problems.snake.language import BUILT_IN, Dialect
from gp_snake.problems.snake.measures import COUNTED, share_of_moves, user_measures
from gp_snake.problems.snake.strides import Strides
from gp_snake.problems.snake.user_fitness import user_log_fitness

log = logging.getLogger(__name__)

_SHOWN_SEED = 1  # the seed of the games that a report shows, as `simulate --seed` takes it
_MEASURED_GAMES = 200  # how many of a champion's held-out games a user's measures are given
# A comment `; sensor NAME: DIGEST FILE` in a program's file says that it asks a user's sensor.
_SENSOR_COMMENT = re.compile(r"^; sensor (\S+): ([0-9a-f]{8}) ?(.*)", re.MULTILINE)


def _fitness_entries(scores: Scores) -> dict[str, float | None]:
    """Return the `fitness` and `log_fitness` of a result, from the scores of a single program."""
    (log_fitness,) = scores.log_fitness.tolist()
    return {"fitness": from_log(log_fitness), "log_fitness": finite_or_none(log_fitness)}


class SnakeProblem(Problem):
    settings = SnakeConfig
    name, title = "snake", "Snake"
    result_names = ("win_rate",)
    same_fingerprint_phrase = "play exactly like"

    def __init__(self, config: SnakeConfig, plugins: Plugins) -> None:
        self._config, self._plugins, self.rules = config, plugins, config.rules.build()
        user_sensors = plugins.of_kind("sensor")
        self.dialect = Dialect(user_sensors) if user_sensors else BUILT_IN
        self._names = self.dialect.expand(config.functions)
        self._evaluator: Evaluator | None = None
        self._latest_machines = LatestMachines()
        offered = {part.name: title_of(part.name) for part in plugins.of_kind("measure")}
        titles = {**config.optional_measures, **offered}
        self._asked_measures = config.asked_measures(titles)
        self._user_measures = plugins.find_all(("measure", name) for name in self._asked_measures)
        self._counted_measures = [
            name for name in self._asked_measures if name in COUNTED and name not in offered
        ]
        self.measures = {
            **config.usual_measures,
            **{name: titles[name] for name in self._asked_measures},
        }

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
        """Parse a program, after checking the user's sensors that its comments name.

        A missing sensor is an error, and a changed one gives a warning. Without the comments, a
        built-in sensor of the same name would silently take the place of a missing one.
        """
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
        """Return the files of the shipped champions and scripted players, by name."""
        return {path.stem: path for path in sorted(Path(__file__).parent.glob("*/*.sexp"))}

    def with_rules(self, rules: Any) -> Problem:
        other = SnakeProblem(self._config.model_copy(update={"rules": rules}), self._plugins)
        other._latest_machines = self._latest_machines
        return other

    def _play(self, trees: Sequence[Tree], games: Games, workers: Workers, counts: bool) -> Played:
        if not self._evaluator or self._evaluator.workers is not workers:
            self._evaluator = Evaluator(
                self.rules, self.dialect, self._names, workers, self._latest_machines
            )
        return self._evaluator.play(trees, games.key, range(games.number), counts)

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

    def _scored(self, played: Played, extra: Mapping[str, Floats]) -> Scored:
        lengths, times = played.means("length"), played.means("time")
        pace, sizes = times / (lengths - self.rules.start_length + 1), sizes_of(played.trees)
        measures = Measures(length=lengths, time=times, pace=pace)
        measures.update(extra, size=sizes.astype(float))
        scores = Scores(
            self._log_fitness(played, lengths, times),
            cases=played.results["length"][played.behaviours],
            sizes=sizes,
            behaviours=played.behaviours,
            styles=1 + pace,
            measures=measures,
        )
        machines, logged = played.batch.machines, [n for n in self.measures if n in measures]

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
        played = self._play(trees, games, workers, counts=bool(self._counted_measures))
        return self._scored(played, self._extra_measures(played, games.number, workers))

    def score_briefly(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        return self._scored(self._play(trees, games, workers, counts=False), {})

    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        """Return a result like that of `simulate`, but with the run's own fitness and measures."""
        played = self._play([tree], games, workers, counts=bool(self._counted_measures))
        scores = self._scored(played, self._extra_measures(played, _MEASURED_GAMES, workers)).scores
        return {
            **simulation.summarise([tree], self.rules, [played]).programs[0].as_dict(),
            **{f"mean_{name}": float(scores.measures[name][0]) for name in self._asked_measures},
            **_fitness_entries(scores),
            "simplified": str(analysis.simplified(tree, self.rules, self.dialect)),
        }

    def rules_in_words(self) -> str:
        return self.rules.in_words

    def imposed_by_config(self) -> list[str]:
        sentences = [f"The language is: {', '.join(self._config.functions)}."]
        if self._config.stride == 2:
            sentences.append("Every move is made twice (stride: 2).")
        return sentences

    def result_rows(self, result: Result) -> list[list[str]]:
        asked = [name for name in self._asked_measures if f"mean_{name}" in result]
        rows = [[name, f"{result[f'mean_{name}']:.4g}"] for name in asked]
        return simulation.result_rows(result) + rows

    def result_columns(self, result: Result) -> dict[str, float]:
        return {"win_rate": result["endings"]["won"] / result["games"]}

    def _can_play(self, tree: Tree) -> bool:
        """Return whether the code of every user's sensor in the tree is loaded."""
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
        games, section = Games(simulation.games_key(_SHOWN_SEED), 1000), self._config.fitness
        with open_workers() as workers:
            played = self._play([tree], games, workers, counts=False)
        result = simulation.summarise([tree], self.rules, [played]).programs[0].as_dict()
        # These come from the published formula, which may not be the run's.
        del result["fitness"], result["log_fitness"]
        if (part := self._plugins.find(section.kind, section.name)) and not part.code:
            return result
        return result | _fitness_entries(self._scored(played, {}).scores)
