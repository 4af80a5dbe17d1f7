"""Scores trees for a user's problem on workers. Each worker makes its own instance of the class."""

import math
import uuid
from collections.abc import Mapping, Sequence
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from gp_snake.base.parallel.workers import ThreadCache, Workers
from gp_snake.gp.scores import have_changed
from gp_snake.parts.part import Part
from gp_snake.problems.custom.instance import Asked, Cases, Instance, Keys

_BATCHES_PER_WORKER = 4
_SAMPLE_SIZE = 5

# Each thread of a worker has its own instances, because the user's `score` may use its instance as
# scratch space. They are cached by the run's token, and then by the rules.
_instances: ThreadCache[dict[str, Instance]] = ThreadCache(size=2)


class _Sample(NamedTuple):
    """A few trees with the scores that they got in the run's own process."""

    trees: Sequence[Keys]
    calls: Sequence[Asked]
    means: list[float]


def _means(results: Sequence[Cases]) -> list[float]:
    with np.errstate(all="ignore"):
        return [float(cases.scores.mean()) for cases in results]


class _SentBatch(NamedTuple):
    """A batch as a worker gets it."""

    part: Part | None  # None if the worker is assumed to have an instance already
    rules: Mapping[str, Any]
    token: str
    draws_globally: bool
    sample: _Sample
    trees: Sequence[Keys]
    calls: Sequence[Asked]

    def score(self) -> list[Cases] | None:
        """Score the trees on a worker. Return None if the worker needs to be sent the part."""
        by_rules = _instances.get(self.token, dict)
        if (key := repr(self.rules)) not in by_rules:
            if self.part is None:
                return None
            by_rules[key] = self._check_against_sample(Instance(self.part, self.rules))
        by_rules[key].draws_globally |= self.draws_globally
        return by_rules[key].cases(self.trees, self.calls)

    def _check_against_sample(self, instance: Instance) -> Instance:
        """Return the instance, or raise `InputError` if its scores differ from the sample's."""
        trees, calls, expected = self.sample
        instance.draws_globally = self.draws_globally
        if have_changed(expected, lambda: _means(instance.cases(trees, calls))):
            raise instance.part.fault(
                "it gives other scores on a worker than in the run's own process, so results "
                "would depend on who scores a tree. Seed any generator that makes its data, and "
                "list its data files under 'files'."
            )
        return instance


class _Batch(NamedTuple):
    """Trees to score with the run's own instance. Pickling turns a batch into a `_SentBatch`."""

    instance: Instance
    sent: _SentBatch

    def __reduce__(self) -> tuple[Any, ...]:
        return _SentBatch, tuple(self.sent)

    def score(self) -> list[Cases] | None:
        return self.instance.cases(self.sent.trees, self.sent.calls)


def new_run_token() -> str:
    """Return a unique token, by which a worker keeps the instances of different runs apart."""
    return uuid.uuid4().hex


class Scorer:
    """Divides trees among workers to be scored.

    The first few trees are scored in the run's own process. They become the sample that each
    worker's instance must score in the same way.
    """

    def __init__(self, instance: Instance, token: str) -> None:
        self._instance, self._token = instance, token
        self._sample: _Sample | None = None

    def cases(self, trees: Sequence[Keys], calls: Sequence[Asked], workers: Workers) -> list[Cases]:
        """Score the trees, and return their results in the same order."""
        instance, first = self._instance, list[Cases]()
        if self._sample is None:
            first = instance.cases(trees[:_SAMPLE_SIZE], calls)
            self._sample = _Sample(trees[:_SAMPLE_SIZE], calls, _means(first))
        # A part's data files may be large, so such a part is sent only with the batches that a
        # worker could not score without it.
        has_files = instance.part.file and instance.part.file.needs
        part = None if has_files else instance.part
        common = part, instance.rules, self._token, instance.draws_globally, self._sample
        batches = _BATCHES_PER_WORKER * workers.count if workers.count > 1 else 1
        size = math.ceil(len(trees) / batches)
        sent = [
            _SentBatch(*common, trees[at : at + size], calls)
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
        return workers.map_python(methodcaller("score"), batches) if batches else []
