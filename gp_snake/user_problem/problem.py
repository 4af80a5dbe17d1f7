"""The `Problem` of `gp/problem.py`, made from a user's class that scores one tree at a time."""

import functools
import json
import math
from collections.abc import Sequence
from operator import methodcaller
from typing import Any

import numpy as np
from deap import gp

from gp_snake.errors import quoted
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.gp.problem import Games, Problem, Result, Scored
from gp_snake.gp.scores import Scores
from gp_snake.parallel.workers import Workers
from gp_snake.plugins.collection import Plugins
from gp_snake.user_problem.config import UserConfig
from gp_snake.user_problem.instance import Batch, Cases, Instance, copy_for_user

_BATCHES_PER_WORKER = 4


class UserProblem(Problem):
    settings = UserConfig
    title = "a problem of your own"
    measures = {"score": "Score"}

    def __init__(self, config: UserConfig, plugins: Plugins) -> None:
        self.name = f"{config.problem} (a plug-in)"
        self._rules, self._plugins = config.rules, plugins
        (self._part,) = plugins.among([("problem", config.problem)])

    @functools.cached_property
    def _instance(self) -> Instance:
        self._plugins.require_code([self._part])
        return Instance(self._part, self._rules)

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

    def _cases(self, trees: list[Tree], games: Games, workers: Workers) -> list[Cases]:
        """For each tree. Equal trees are scored once."""
        texts = list(map(to_exact_text, trees))
        distinct = dict(zip(texts, trees, strict=True))
        unique = list(distinct.values())
        size = math.ceil(len(unique) / (_BATCHES_PER_WORKER * workers.count))
        batches = [
            Batch(self._instance, unique[at : at + size], games)
            for at in range(0, len(unique), size)
        ]
        scored = workers.map_python(methodcaller("scored"), batches)
        by_text = dict(zip(distinct, (cases for batch in scored for cases in batch), strict=True))
        return [by_text[text] for text in texts]

    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        trees = list(trees)
        rows = [cases.scores for cases in self._cases(trees, games, workers)]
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
        means = cases.mean(axis=1)
        with np.errstate(divide="ignore"):
            scores = Scores(np.log(means), cases, sizes, behaviours)
        return Scored(trees, scores, {"score": means})

    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        ((scores, are_random),) = self._cases([tree], games, workers)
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
        return rows
