"""Scoring a user's trees on workers, each of which makes an instance of the problem for itself."""

import math
import uuid
from collections.abc import Mapping, Sequence
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from gp_snake.gp.problem import Games
from gp_snake.gp.scores import are_alike
from gp_snake.parallel.workers import ThreadCache, Workers
from gp_snake.plugins.parts import Part
from gp_snake.user_problem.instance import Cases, Instance, Keys

_BATCHES_PER_WORKER = 4
_SAMPLE_SIZE = 5

# Each of a worker's threads has its own instances, as `score` may use one for scratch space.
_instances: ThreadCache[dict[str, Instance]] = ThreadCache(size=2)  # by run, and then by rules


class _Sample(NamedTuple):
    """A few trees with the scores that they got in the run's own process."""

    trees: Sequence[Keys]
    games: Games
    means: list[float]


def _means(results: Sequence[Cases]) -> list[float]:
    with np.errstate(all="ignore"):
        return [float(cases.scores.mean()) for cases in results]


class _SentBatch(NamedTuple):
    """A batch as a worker gets it."""

    part: Part | None  # None while the worker is assumed to have it
    rules: Mapping[str, Any]
    token: str
    draws_globally: bool
    sample: _Sample
    trees: Sequence[Keys]
    games: Games

    def scored(self) -> list[Cases] | None:
        of_run = _instances.get(self.token, dict)
        if (key := repr(self.rules)) not in of_run:
            if self.part is None:
                return None
            of_run[key] = self._checked(Instance(self.part, self.rules))
        of_run[key].draws_globally |= self.draws_globally
        return of_run[key].cases(self.trees, self.games)

    def _checked(self, instance: Instance) -> Instance:
        """A problem that does not even agree with itself has been warned of in the run's trial."""
        trees, games, expected = self.sample
        instance.draws_globally = self.draws_globally
        means = _means(instance.cases(trees, games))
        if not are_alike(means, expected) and are_alike(
            means, _means(instance.cases(trees, games))
        ):
            raise instance.part.fault(
                "it gives other scores on a worker than in the run's own process, so results "
                "would depend on who scores a tree. Seed any generator that makes its data, and "
                "list its data files and modules under 'files'."
            )
        return instance


class _Batch(NamedTuple):
    """Trees to score. It is scored by the run's own instance unless it is sent to a worker."""

    instance: Instance
    sent: _SentBatch

    def __reduce__(self) -> tuple[Any, ...]:
        return _SentBatch, tuple(self.sent)

    def scored(self) -> list[Cases] | None:
        return self.instance.cases(self.sent.trees, self.sent.games)


def new_token() -> str:
    """Tells a worker that the instances it has are another run's."""
    return uuid.uuid4().hex


class Scorer:
    """Spreads trees over workers. The very first are scored here, for each worker to be held to."""

    def __init__(self, instance: Instance, token: str) -> None:
        self._instance, self._token = instance, token
        self._sample: _Sample | None = None

    def cases(self, trees: Sequence[Keys], games: Games, workers: Workers) -> list[Cases]:
        instance, first = self._instance, list[Cases]()
        if self._sample is None:
            first = instance.cases(trees[:_SAMPLE_SIZE], games)
            self._sample = _Sample(trees[:_SAMPLE_SIZE], games, _means(first))
        # Data files may be large, so they go only to a worker that asks for them.
        part = None if instance.part.files else instance.part
        common = part, instance.rules, self._token, instance.draws_globally, self._sample
        size = math.ceil(len(trees) / (_BATCHES_PER_WORKER * workers.count))
        sent = [
            _SentBatch(*common, trees[at : at + size], games)
            for at in range(len(first), len(trees), size)
        ]
        scored = self._map(sent, workers)
        missed = [place for place, results in enumerate(scored) if results is None]
        again = self._map([sent[place]._replace(part=instance.part) for place in missed], workers)
        for place, results in zip(missed, again, strict=True):
            scored[place] = results
        return first + [cases for results in scored for cases in results or ()]

    def _map(self, sent: Sequence[_SentBatch], workers: Workers) -> list[list[Cases] | None]:
        batches = [_Batch(self._instance, each) for each in sent]
        return workers.map_python(methodcaller("scored"), batches) if batches else []
