"""Implements `gp/problem.py`'s `Problem` with a user's class that scores one tree at a time."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Games, Problem, RowPart, Scored
from gp_snake.gp.scores import (
    WORST,
    Floats,
    Indices,
    Measures,
    Scores,
    finite_or_none,
    from_log,
    mean_without_overflow,
    measure_key,
)
from gp_snake.gp.streams import stream_key
from gp_snake.parts.collection import Parts
from gp_snake.parts.snapshots import isolated
from gp_snake.problems.custom.batches import Scorer, new_run_token
from gp_snake.problems.custom.config import UserConfig
from gp_snake.problems.custom.instance import Asked, Cases, Instance, Keys, copy_for_user
from gp_snake.problems.custom.primitives import weights_by_name
from gp_snake.problems.custom.rows import split_rows

_SCORES_WITHOUT_A_GOAL = (
    "finite numbers that are not negative, with numpy.nan_to_num or 0 for NaN; or give the class "
    'a goal = "min" or "max", which allows any numbers'
)
_TREES_TO_REDRAW = 5
# The distinct `weights` of a DEAP fitness that minimises some objective, by their `repr`.
_MINIMISING_DEAP_WEIGHTS = [{"-1"}, {"-1.0"}, {"-1", "1"}, {"-1.0", "1.0"}]


def _signed_log(signed_scores: Floats) -> Floats:
    """Return the log fitness for a problem with a goal. In `signed_scores`, higher is better.

    The function is increasing over all real numbers. An error e that is minimised gets the fitness
    1 / (1 + e).
    """
    return np.asarray(np.sign(signed_scores) * np.log1p(np.abs(signed_scores)) + 0.0)


class UserProblem(Problem):
    def __init__(self, config: UserConfig, parts: Parts) -> None:
        self._config = config
        self._parts = parts
        # The problem under the config's own rules. The trees to score are made of its nodes, even
        # when `with_rules` has made this problem for other rules.
        self._main = self
        self._token = new_run_token()
        self._goal, self._sign = config.goal, config.sign
        self._rules = config.rules
        part = parts.find("problem", config.problem)
        assert part
        self._part = part
        shapes = config.algorithm.shapes
        self._required_measures = [
            *config.measures,
            *(name for shape in shapes for name in shape.names),
        ]
        self._measure_names: list[str] | None = None

    @functools.cached_property
    def _instance(self) -> Instance:
        if self._main is self:
            return Instance(self._part, self._rules)
        # A class may keep data in globals, so each set of rules has its own copy of the code.
        instance = Instance(isolated(self._part), self._rules)
        instance.require_nodes(self._main._instance.vocabulary)
        return instance

    @functools.cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._instance, self._main._token)

    @functools.cached_property
    def _rows(self) -> dict[RowPart, Indices]:
        """The rows of each part, if the problem has rows."""
        count, whole = self._instance.rows, self._main._instance.rows
        assert count and whole
        if count != whole:
            raise self._part.fault(
                f"with the rules {dict(self._rules)}, it has {count:,} rows, and not {whole:,}. "
                "Every entry of train must have as many rows as the run."
            )
        try:
            return split_rows(count, self._config.split, self._config.seed or 0)
        except InputError as error:
            raise self._part.fault(str(error)) from None

    @property
    def game_count(self) -> int:
        return len(self._rows["training"]) if self._config.has_rows else super().game_count

    def _calls(self, games: Games) -> list[Asked]:
        """Return the calls of the user's method that score one tree on these games."""
        if count := self._instance.rows:
            rows = np.arange(count) if games.part == "all" else self._rows[games.part]
            rows = rows[list(games.chosen)] if games.chosen else rows
            return [Asked(games.key, len(rows), is_exact=True, rows=rows)]
        if games.chosen:
            return [Asked(stream_key(games.key, "game", n), 1, is_exact=True) for n in games.chosen]
        return [Asked(games.key, games.number)]

    def with_rules(self, rules: Any) -> Problem:
        other = UserProblem(self._config.model_copy(update={"rules": rules}), self._parts)
        other._main = self._main
        return other

    def combined_fitness(self, log_fitness: Floats) -> Floats:
        """Combine the results under several rules by their arithmetic mean, as a log fitness.

        With a goal, the mean is of the scores. Without one, it is of the fitnesses.
        """
        if self._goal:
            with np.errstate(over="ignore"):
                signed_scores = np.sign(log_fitness) * np.expm1(np.abs(log_fitness))
            return _signed_log(mean_without_overflow(signed_scores.clip(max=WORST).T))
        return np.asarray(np.logaddexp.reduce(log_fitness) - math.log(len(log_fitness)))

    @property
    def primitive_set(self) -> gp.PrimitiveSetTyped:
        return self._instance.primitives

    @functools.cached_property
    def weights(self) -> Mapping[str, float]:
        return weights_by_name(self._config.node_weights or {}, self.primitive_set)

    def check(self) -> None:
        """Refuse a direction that the run would not follow, as it would then maximise an error."""
        stated = self._instance.stated_goal
        if (
            isinstance(stated, str)
            and stated != self._goal
            and stated[:3].lower() in ("min", "max")
        ):
            raise self._part.fault(
                f'the goal {stated!r} would have no effect. Write goal = "min" or goal = "max" as '
                "an attribute of the class."
            )
        weights = getattr(self._part.code, "weights", None)
        is_deap = isinstance(weights, tuple) and {*map(repr, weights)} in _MINIMISING_DEAP_WEIGHTS
        if is_deap and (len(weights or ()) > 1 or self._goal != "min"):
            raise self._part.fault(
                'DEAP\'s weights would have no effect. In their place, write goal = "min" or '
                'goal = "max" as an attribute of the class. A second objective is a measure.'
            )

    def parse(self, text: str, source: str = "The program") -> Tree:
        return self._instance.parse(text, source)

    def copy_for_plugin(self, tree: Tree) -> gp.PrimitiveTree:
        return copy_for_user(tree)

    def _measure_columns(self, trees: Sequence[Keys], results: list[Cases]) -> dict[str, Floats]:
        """Return each of the user's measures as an array shaped (trees,).

        Raises:
            InputError: The trees do not all have the same measures, or one that the config names is
                missing.
        """
        if (names := self._main._measure_names) is None:
            names = self._main._measure_names = list(results[0].measures)
            known = [*self._config.usual_measures, *map(measure_key, names), "size"]
            if unknown := [
                name for name in self._required_measures if measure_key(name) not in known
            ]:
                hint = suggestion(unknown[0], known)
                fault = f"it gives no measure {quoted(unknown[0])}, which the config names. {hint}"
                raise self._part.fault(fault, self._instance.method)
        for tree, result in zip(trees, results, strict=True):
            if result.measures.keys() != set(names):
                raise self._part.fault(
                    f"it gave the measures {list(result.measures)} for "
                    f"{quoted(self._instance.tree(tree))}, but {names} "
                    "before. Return the same ones, whatever the tree.",
                    self._instance.method,
                )
        return {name: np.array([result.measures[name] for result in results]) for name in names}

    def _case_table(self, trees: Sequence[Keys], results: list[Cases]) -> Floats:
        """Return the scores shaped (trees, cases), after checking their number and their range."""
        instance, rows = self._instance, [result.scores for result in results]
        for tree, row in zip(trees, rows, strict=True):
            if len(row) != len(rows[0]):
                raise self._part.fault(
                    f"it gave {len(rows[0])} scores for {quoted(instance.tree(trees[0]))}, but "
                    f"{len(row)} for {quoted(instance.tree(tree))}. Return one for each case, "
                    "whatever the tree.",
                    self._instance.method,
                )
        table = np.array(rows)
        table += 0.0  # this turns -0.0 into 0.0
        if not self._goal and not 0 <= table.min() <= table.max() < math.inf:
            row, case = np.argwhere(~(np.isfinite(table) & (table >= 0)))[0]
            raise instance.fault(
                trees[row], f"the score {table[row, case]:g}", _SCORES_WITHOUT_A_GOAL
            )
        return table

    def _score_and_check(
        self, trees: Sequence[Keys], games: Games, workers: Workers
    ) -> tuple[list[Cases], Floats, dict[str, Floats]]:
        """Score the trees, and return the raw results, the table of cases, and the measures.

        The table is shaped (trees, cases), and each measure (trees,). All values are as the user
        gave them, with no change of sign. The measure `score` is the mean over the cases. If a
        tree's score or any of its measures is NaN or infinite, its `score` becomes infinitely bad.
        """
        results = self._scorer.cases(trees, self._calls(games), workers)
        table = self._case_table(trees, results)
        means = {"score": mean_without_overflow(table), **self._measure_columns(trees, results)}
        means["score"][~np.isfinite(list(means.values())).all(axis=0)] = -self._sign * math.inf
        return results, table, means

    def _log_fitness(self, means: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return _signed_log(self._sign * means) if self._goal else np.log(means)

    def score(self, trees: Sequence[Tree], games: Games, workers: Workers) -> Scored:
        trees, places = list(trees), dict[Keys, int]()  # equal trees are scored once
        keys = self._main._instance.vocabulary.keys_of(trees)
        rows = np.array([places.setdefault(each, len(places)) for each in keys])
        results, table, means = self._score_and_check(list(places), games, workers)
        is_fixed = self._are_cases_fixed(list(places), results, games, workers)
        if self._goal:  # operators expect that higher is better
            table *= self._sign
            table.clip(-WORST / 10, WORST / 10, out=table)
            table[np.isinf(means["score"])] = -WORST
        numbers: dict[bytes, int] = {}
        behaviours = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in table])
        sizes = np.fromiter(map(len, trees), np.intp)
        measures = Measures(Measures(means).take(rows) | {"size": sizes.astype(float)})
        log_fitness = self._log_fitness(measures.score)
        scores = Scores(log_fitness, table[rows], sizes, behaviours[rows], measures=measures)
        played = len(table), table.size
        return Scored(trees, scores, list(means), numbers.keys, *played, bool(self._goal), is_fixed)

    def _are_cases_fixed(
        self, trees: Sequence[Keys], results: Sequence[Cases], games: Games, workers: Workers
    ) -> bool:
        """Return whether the cases that these trees were scored on do not depend on chance.

        Code that uses the global generators may seed them itself, and so draw the same cases every
        time. To find out, a few trees are scored again with another random stream.
        """
        if games.chosen or any(cases.draws_from_rng for cases in results):
            return False
        drawing = [n for n, cases in enumerate(results) if cases.draws_globally][:_TREES_TO_REDRAW]
        if not drawing:
            return True
        other = games._replace(key=stream_key(games.key, "other"))
        again = self._scorer.cases([trees[n] for n in drawing], self._calls(other), workers)
        return all(
            np.array_equal(results[n].scores, cases.scores, equal_nan=True)
            for n, cases in zip(drawing, again, strict=True)
        )

    def judge(self, tree: Tree, games: Games, workers: Workers) -> dict[str, Any]:
        (keys,) = self._main._instance.vocabulary.keys_of([tree])
        (cases,), (scores,), means = self._score_and_check([keys], games, workers)
        mean, log_fitness = float(means["score"][0]), float(self._log_fitness(means["score"])[0])
        if self._config.has_rows:  # only the rows that the split has held out are new to the run
            is_fixed = games.part != "held-out" or not self._config.split.held_out
        else:
            is_fixed = self._are_cases_fixed([keys], [cases], games, workers)
        return {
            "program": str(tree),
            "simplified": str(tree),
            "rules": self._rules,
            "games": len(scores),
            "fixed_cases": is_fixed,
            "mean_score": finite_or_none(mean),
            "min_score": finite_or_none(float(scores.min())),
            "max_score": finite_or_none(float(scores.max())),
            **{f"mean_{name}": finite_or_none(value) for name, value in cases.measures.items()},
            "fitness": from_log(log_fitness) if self._goal else mean,
            "log_fitness": finite_or_none(
                log_fitness if self._goal or not mean else math.log(mean)
            ),
        }
