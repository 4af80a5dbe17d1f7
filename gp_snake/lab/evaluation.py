"""Playing many programs on the same games: each behaviour once, in balanced batches."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Indices
from gp_snake.lab.workers import Workers
from gp_snake.snake import engine
from gp_snake.snake.arena import RESULT
from gp_snake.snake.flow import encode
from gp_snake.snake.machine import Machine, compile_programs
from gp_snake.snake.rules import Rules

_LEAST_GAMES = 12 * engine.LANES  # in a smaller batch, lanes stand idle and set-up shows
_MOST_GAMES = 1 << 16
_PARTS, _LEAST_PART, _FIRST_PART = 12, 64, 12


class Played(NamedTuple):
    trees: list[Tree]
    results: NDArray[np.void]  # `length`, `time` and `ending`, shaped (behaviours, games)
    behaviours: Indices  # for each program, its row of the results

    def means(self, column: str) -> NDArray[np.float64]:
        """One for each program."""
        totals = self.results[column].sum(axis=1, dtype=np.int64)
        return np.asarray(totals / self.results.shape[1])[self.behaviours]


def _shrinking_cuts(total: int, to_come: int, least: int, most: int, workers: int) -> list[int]:
    """Large pieces first and small ones last, so that all workers finish together.

    This is guided self-scheduling (Polychronopoulos and Kuck, 1987). It needs no estimate of the
    costs, which differ a hundredfold between programs.
    """
    cuts = [0]
    while left := total - cuts[-1]:
        share = left if workers == 1 else (left + to_come) // (2 * workers)
        cuts.append(cuts[-1] + min(left, max(least, min(share, most))))
    return cuts


class Evaluator:
    def __init__(self, rules: Rules, workers: Workers) -> None:
        self.rules, self.workers = rules, workers
        self._known: dict[bytes, Machine] = {}  # by encoded program

    def play(self, trees: Iterable[Tree], count: int, key: int, numbers: range) -> Played:
        """The results of `count` programs in the games with these numbers in stream `key`.

        They are taken a part at a time: other cores play one while this one breeds the next.
        """
        source, full_size = iter(trees), max(_LEAST_PART, -(-count // _PARTS))
        previous, self._known = self._known, {}  # many programs survive a generation
        taken: list[Tree] = []
        rows: dict[Machine, int] = {}
        behaviours: list[int] = []

        def batches() -> Iterator[engine.Batch]:
            size = _FIRST_PART if self.workers.count > 1 else full_size  # they wait for the first
            while part := list(islice(source, size)):
                size = min(3 * size, full_size)
                taken.extend(part)
                seen = len(rows)
                behaviours.extend(
                    rows.setdefault(m, len(rows)) for m in self._machines(part, previous)
                )
                new = list(islice(rows, seen, None))
                to_come = len(new) * (count - len(taken)) // len(part)
                yield from self._batches(new, to_come, key, numbers)

        pieces = self.workers.map(engine.play, batches())
        results = np.concatenate([piece.ravel().view(np.uint8) for piece in pieces]).view(RESULT)
        return Played(taken, results.reshape(len(rows), -1), np.array(behaviours, np.intp))

    def _machines(self, trees: list[Tree], previous: dict[bytes, Machine]) -> list[Machine]:
        codes, known = list(map(encode, trees)), self._known
        known.update((code, previous[code]) for code in codes if code in previous)
        if new := list({code for code in codes if code not in known}):
            known.update(zip(new, compile_programs(new, self.rules), strict=True))
        return [known[code] for code in codes]

    def _batches(
        self, machines: list[Machine], to_come: int, key: int, numbers: range
    ) -> Iterator[engine.Batch]:
        """Batches in the order of the results: of whole machines, or of one machine's games."""
        games, workers = len(numbers), self.workers.count
        if len(machines) + to_come < 4 * workers and games >= 2 * _LEAST_GAMES:
            for machine in machines:
                for start, end in pairwise(_shrinking_cuts(games, 0, _LEAST_GAMES, games, workers)):
                    yield engine.Batch([machine], self.rules, key, numbers[start:end])
        else:
            least, most = max(1, _LEAST_GAMES // games), _MOST_GAMES // games
            for start, end in pairwise(
                _shrinking_cuts(len(machines), to_come, least, most, workers)
            ):
                yield engine.Batch(machines[start:end], self.rules, key, numbers)
