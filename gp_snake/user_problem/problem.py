"""The `Problem` of `gp/problem.py`, made from a user's class that scores one tree at a time."""

import functools
import json
import math
import uuid
from collections.abc import Sequence
from operator import methodcaller
from typing import Any

import numpy as np
from deap import gp

from gp_snake.errors import quoted, suggestion
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.gp.problem import Games, Problem, Result, Scored
from gp_snake.gp.scores import Floats, Measures, Scores, measure_key
from gp_snake.parallel.workers import Workers
from gp_snake.plugins.collection import Plugins
from gp_snake.user_problem.config import UserConfig
from gp_snake.user_problem.instance import Batch, Cases, Instance, copy_for_user

_BATCHES_PER_WORKER = 4


class UserProblem(Problem):
    settings = UserConfig
    title = "a problem of your own"
    measures = UserConfig.usual_measures  # the log also has those that `score` returns

    def __init__(self, config: UserConfig, plugins: Plugins) -> None:
        self._config = config
        self._main = self  # the one that has the config's own rules, and whose trees are scored
        self._token = uuid.uuid4().hex  # tells a worker that its instances are another run's
        self.name = f"{config.problem} (a plug-in)"
        self._rules, self._plugins = config.rules, plugins
        (self._part,) = plugins.among([("problem", config.problem)])
        shapes = config.algorithm.shapes
        self._wanted = [*config.measures, *(name for shape in shapes for name in shape.names)]
        self._measure_names: list[str] | None = None

    @functools.cached_property
    def _instance(self) -> Instance:
        self._plugins.require_code([self._part])
        instance = Instance(self._part, self._rules, self._main._token)
        if self._main is not self:
            instance.require_primitives(self._main.primitive_set)
        return instance

    def under(self, rules: Any) -> Problem:
        other = UserProblem(self._config.model_copy(update={"rules": rules}), self._plugins)
        other._main = self._main
        return other

    def combined_fitness(self, log_fitness: Floats) -> Floats:
        """The plain mean."""
        return np.asarray(np.logaddexp.reduce(log_fitness) - math.log(len(log_fitness)))

    @property
    def primitive_set(self) -> gp.PrimitiveSetTyped:
        return self._instance.primitives

    def parse(self, text: str, source: str = "The program") -> Tree:
        if self._part.code is None:
            return sexpr.read_shape(text, source)
        return self._instance.parse(text, source)

    def comments(self, tree: Tree) -> dict[str, object]:
        return {"problem": self.name, "rules": json.dumps(self._rules)}

    def copy_for_plugin(self, tree: Tree) -> gp.PrimitiveTree:
        return copy_for_user(tree)

    def _cases(self, trees: list[Tree], games: Games, workers: Workers) -> tuple[list[Cases], int]:
        """For each tree; and how many were scored, since equal trees are scored once."""
        texts = list(map(to_exact_text, trees))
        distinct = dict(zip(texts, trees, strict=True))
        unique = list(distinct.values())
        if self._main is not self:  # each instance of the user's class has nodes of its own
            unique = list(map(self._instance.adopted, unique))
        size = math.ceil(len(unique) / (_BATCHES_PER_WORKER * workers.count))
        batches = [
            Batch(self._instance, unique[at : at + size], games)
            for at in range(0, len(unique), size)
        ]
        scored = workers.map_python(methodcaller("scored"), batches)
        by_text = dict(zip(distinct, (cases for batch in scored for cases in batch), strict=True))
        return [by_text[text] for text in texts], len(unique)

    def _measures(self, trees: list[Tree], results: list[Cases]) -> dict[str, Floats]:
        if (names := self._main._measure_names) is None:
            names = self._main._measure_names = list(results[0].measures)
            known = [*self.measures, *map(measure_key, names), "size"]
            if unknown := [name for name in self._wanted if measure_key(name) not in known]:
                hint = suggestion(unknown[0], known)
                fault = f"it gives no measure {quoted(unknown[0])}, which the config names. {hint}"
                raise self._part.fault(fault, "score")
        for tree, result in zip(trees, results, strict=True):
            if result.measures.keys() != set(names):
                raise self._part.fault(
                    f"it gave the measures {list(result.measures)} for {quoted(tree)}, but {names} "
                    "before. Return the same ones, whatever the tree.",
                    "score",
                )
        return {name: np.array([result.measures[name] for result in results]) for name in names}

    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        trees = list(trees)
        results, played = self._cases(trees, games, workers)
        rows = [result.scores for result in results]
        for tree, row in zip(trees, rows, strict=True):
            if len(row) != len(rows[0]):
                raise self._part.fault(
                    f"it gave {len(rows[0])} scores for {quoted(trees[0])}, but {len(row)} for "
                    f"{quoted(tree)}. Return one for each case, whatever the tree.",
                    "score",
                )
        numbers: dict[bytes, int] = {}
        behaviours = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
        cases, sizes = np.array(rows), np.fromiter(map(len, trees), np.intp)
        means = {"score": cases.mean(axis=1), **self._measures(trees, results)}
        measures = Measures(means | {"size": sizes.astype(float)})
        with np.errstate(divide="ignore"):
            scores = Scores(np.log(means["score"]), cases, sizes, behaviours, measures=measures)
        return Scored(trees, scores, list(means), numbers.keys, played, played * cases.shape[1])

    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        ((scores, are_random, measures),), _ = self._cases([tree], games, workers)
        mean = float(scores.mean())
        return {
            "program": str(tree),
            "simplified": str(tree),
            "rules": self._rules,
            "games": len(scores),
            "fixed_cases": not are_random,
            "mean_score": mean,
            "min_score": float(scores.min()),
            "max_score": float(scores.max()),
            **{f"mean_{name}": value for name, value in measures.items()},
            "fitness": mean,
            "log_fitness": math.log(mean) if mean else None,
        }

    def result_heading(self, result: Result) -> str:
        """Cases that owe nothing to chance are the ones that the champion was trained on."""
        kind = "fixed" if result["fixed_cases"] else "newly drawn"
        return f"{result['games']:,} {kind} case{'s' * (result['games'] > 1)}"

    def result_rows(self, result: Result) -> list[list[str]]:
        rows = [["mean score", f"{result['mean_score']:.6g}"]]
        if result["games"] > 1:
            rows.append(["range", f"{result['min_score']:.6g} to {result['max_score']:.6g}"])
        measures = self.result_columns(result).items()
        return rows + [[name.removeprefix("mean_"), f"{value:.6g}"] for name, value in measures]

    def result_columns(self, result: Result) -> dict[str, float]:
        names = (name for name in result if name.startswith("mean_") and name != "mean_score")
        return {name: result[name] for name in names}
