"""Playing many programs on the same games, spread over the workers.

Equal trees are compiled once, and programs that compile to the same machine are played once. Each
distinct machine is a *behaviour*. Results have a row for each behaviour, and an array of indices
maps each program to its row.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import Tree
from gp_snake.gp.ragged import Ragged
from gp_snake.gp.scores import Indices
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.engine.flow import encode_all
from gp_snake.problems.snake.engine.machine import compile_programs
from gp_snake.problems.snake.engine.sensor_table import sensors_for
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.rules import Rules

# The limits on the games in a batch. In a smaller batch, lanes stand idle and the time to set up
# becomes noticeable.
_LEAST_GAMES = 24 * playing.LANES
_MOST_GAMES = 1 << 16
_LEAST_PROGRAMS, _MOST_PROGRAMS = 256, 4096  # the limits for one call of the compiler


class Played(NamedTuple):
    """The results of some programs on the same games."""

    trees: Sequence[Tree]
    results: NDArray[np.void]  # `length`, `time` and `ending`, shaped (behaviours, games)
    behaviours: Indices  # for each program, its row of the results
    batch: playing.Batch  # all the games, with a machine for each behaviour

    def means(self, column: str) -> NDArray[np.float64]:
        """Return each program's mean of one field of the results, shaped (programs,)."""
        totals = self.results[column].sum(axis=1, dtype=np.int64)
        return np.asarray(totals / self.results.shape[1])[self.behaviours]


def _shrinking_spans(total: int, least: int, most: int, workers: int) -> Iterator[tuple[int, int]]:
    """Cut `range(total)` into spans (start, end), large ones first, so workers finish together.

    This is guided self-scheduling (Polychronopoulos and Kuck, 1987). It needs no estimate of the
    costs, which differ a hundredfold between programs.
    """
    cuts = [0]
    while left := total - cuts[-1]:
        share = left if workers == 1 else left // (2 * workers)
        cuts.append(cuts[-1] + min(left, max(least, min(share, most))))
    return pairwise(cuts)


def _distinct_machines(
    task: tuple[Ragged, Rules], abandoned: Event | None
) -> tuple[Ragged, Indices]:
    """Compile encoded programs. Return the distinct machines, and each program's index in them."""
    return compile_programs(*task).without_repeats()


class LatestMachines:
    """A cache of the machines of the trees that were compiled last.

    A machine does not depend on the board, so a run's evaluators share one cache. It is valid for
    the very object `trees`, under rules with the same `quirks`.
    """

    trees: Sequence[Tree] | None = None
    quirks = False
    machines: Ragged
    behaviours: Indices


class Evaluator:
    """Plays programs that are made of the primitives `names`, under one set of rules."""

    def __init__(
        self,
        rules: Rules,
        dialect: Dialect,
        names: Iterable[str],
        workers: Workers,
        latest: LatestMachines | None = None,
    ) -> None:
        self.rules, self.workers, self._latest = rules, workers, latest or LatestMachines()
        self._dialect, self._sensors = dialect, sensors_for(names, dialect)

    def play(
        self, trees: Sequence[Tree], key: int, numbers: Sequence[int], counts: bool = False
    ) -> Played:
        """Play each program in the games that have these numbers in stream `key`.

        If `counts` is set, the results also have `turns` and `edge`.
        """
        latest = self._latest
        if latest.trees is not trees or latest.quirks != self.rules.has_quirks:
            latest.trees = None  # the cache is invalid until all its fields are updated
            programs, program_of_tree = encode_all(trees, self._dialect).without_repeats()
            latest.machines, machine_of_program = self._compile(programs)
            latest.behaviours = machine_of_program[program_of_tree]
            latest.trees, latest.quirks = trees, self.rules.has_quirks
        machines = latest.machines
        whole = playing.Batch(machines, self.rules, key, numbers, self._sensors, counts)
        pieces = self.workers.map(playing.play, self._batches(whole))
        # The pieces are joined as bytes, since NumPy is slow to join arrays of records.
        data = np.concatenate([piece.ravel().view(np.uint8) for piece in pieces])
        results = data.view(pieces[0].dtype).reshape(len(machines), -1)
        return Played(trees, results, latest.behaviours, whole)

    def _compile(self, programs: Ragged) -> tuple[Ragged, Indices]:
        """Compile on the workers. Return the distinct machines, and each program's index there."""
        spans = _shrinking_spans(len(programs), _LEAST_PROGRAMS, _MOST_PROGRAMS, self.workers.count)
        tasks = [(programs.part(start, end), self.rules) for start, end in spans]
        parts = self.workers.map(_distinct_machines, tasks)
        if len(parts) == 1:
            return parts[0]
        offsets = np.cumsum([0, *(len(machines) for machines, _ in parts)])
        among_all = np.concatenate([places + offsets[n] for n, (_, places) in enumerate(parts)])
        machines, places = Ragged.joined([machines for machines, _ in parts]).without_repeats()
        return machines, places[among_all]

    def _batches(self, whole: playing.Batch) -> Iterator[playing.Batch]:
        """Split the games into batches for the workers, in the order of the results.

        A batch has all the games of some machines. But if there are few machines and many games, a
        batch has some of the games of one machine.
        """
        machines, numbers = whole.machines, whole.numbers
        games, workers = len(numbers), self.workers.count
        if len(machines) < 4 * workers and games >= 2 * _LEAST_GAMES:
            for index in range(len(machines)):
                machine = machines.part(index, index + 1)
                for start, end in _shrinking_spans(games, _LEAST_GAMES, games, workers):
                    yield whole._replace(machines=machine, numbers=numbers[start:end])
        else:
            least, most = max(1, _LEAST_GAMES // games), _MOST_GAMES // games
            for start, end in _shrinking_spans(len(machines), least, most, workers):
                yield whole._replace(machines=machines.part(start, end))
