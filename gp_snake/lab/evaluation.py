"""Playing many programs on the same games: each behaviour once, in balanced batches."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Indices
from gp_snake.lab.workers import Workers
from gp_snake.snake import engine
from gp_snake.snake.flow import encode
from gp_snake.snake.machine import Machine, compile_programs
from gp_snake.snake.rules import Rules

_LEAST_GAMES = 16 * engine.LANES  # in a smaller batch, lanes stand idle and set-up shows
_MOST_GAMES = 1 << 16


class Played(NamedTuple):
    results: NDArray[np.void]  # `length`, `time` and `ending`, shaped (behaviours, games)
    behaviours: Indices  # for each program, its row of the results

    def means(self, column: str) -> NDArray[np.float64]:
        """One for each program."""
        totals = self.results[column].sum(axis=1, dtype=np.int64)
        return np.asarray(totals / self.results.shape[1])[self.behaviours]


def _shrinking_cuts(total: int, least: int, most: int, workers: int) -> list[int]:
    """Large pieces first and small ones last, so that all workers finish together.

    This is guided self-scheduling (Polychronopoulos and Kuck, 1987). It needs no estimate of the
    costs, which differ a hundredfold between programs.
    """
    cuts = [0]
    while left := total - cuts[-1]:
        share = left if workers == 1 else left // (2 * workers)
        cuts.append(cuts[-1] + min(left, max(least, min(share, most))))
    return cuts


class Evaluator:
    def __init__(self, rules: Rules, workers: Workers) -> None:
        self.rules, self.workers = rules, workers
        self._recent: dict[bytes, Machine] = {}  # the last call's: many survive a generation

    def machines(self, trees: Sequence[Tree]) -> list[Machine]:
        by_identity = {id(tree): tree for tree in trees}  # selection makes many copies
        encoded = {identity: encode(tree) for identity, tree in by_identity.items()}
        known = {code: self._recent[code] for code in encoded.values() if code in self._recent}
        if new := list(set(encoded.values()) - known.keys()):
            known.update(zip(new, compile_programs(new, self.rules), strict=True))
        self._recent = known
        return [known[encoded[id(tree)]] for tree in trees]

    def play(self, trees: Sequence[Tree], key: int, numbers: range) -> Played:
        """The results of the games with these numbers in stream `key`."""
        rows: dict[Machine, int] = {}
        behaviours = [rows.setdefault(machine, len(rows)) for machine in self.machines(trees)]
        batches = list(self._batches(list(rows), key, numbers))
        pieces = [piece.ravel() for piece in self.workers.map(engine.play, batches)]
        results = np.concatenate([piece.view(np.uint8) for piece in pieces]).view(pieces[0].dtype)
        return Played(results.reshape(len(rows), -1), np.array(behaviours, np.intp))

    def _batches(self, machines: list[Machine], key: int, numbers: range) -> Iterator[engine.Batch]:
        """Batches in the order of the results: of whole machines, or of one machine's games."""
        games, workers = len(numbers), self.workers.count
        if len(machines) < 4 * workers and games >= 2 * _LEAST_GAMES:
            for machine in machines:
                for start, end in pairwise(_shrinking_cuts(games, _LEAST_GAMES, games, workers)):
                    yield engine.Batch([machine], self.rules, key, numbers[start:end])
        else:
            least, most = max(1, _LEAST_GAMES // games), _MOST_GAMES // games
            for start, end in pairwise(_shrinking_cuts(len(machines), least, most, workers)):
                yield engine.Batch(machines[start:end], self.rules, key, numbers)
