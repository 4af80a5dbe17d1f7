"""Playing given programs for many games, and summarising the results in constant memory."""

import dataclasses
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.errors import InputError
from gp_snake.base.parallel.workers import Workers
from gp_snake.base.words import as_shares, html_table, with_interval
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import from_log
from gp_snake.gp.streams import stream_key
from gp_snake.problems.snake import fitness
from gp_snake.problems.snake.analysis import machine_of
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.engine.evaluator import Evaluator, Played
from gp_snake.problems.snake.engine.machine import in_a_row
from gp_snake.problems.snake.engine.sensor_table import sensors_for
from gp_snake.problems.snake.game import Trace
from gp_snake.problems.snake.language import BUILT_IN, Dialect
from gp_snake.problems.snake.rules import ENDINGS, Rules

MAX_GAMES = 1_000_000_000
MAX_GAMES_KEPT = 1_000_000  # beyond this many games, the result of each game is not kept
MAX_PROGRAMS = 50
MAX_TRACE_MOVES = 1_000_000
_GAMES_AT_ONCE = 50_000

Interval = tuple[float, float] | None  # a 95% confidence interval, or None for a single game


@dataclass(frozen=True)
class Simulation:
    """How one program did in many games of Snake, as `gp_snake.simulate` returns it.

    A game's *length* is the snake's final length, and its *time* is the number of moves that it
    completed. A notebook shows a simulation as a table.

    Attributes:
        program: The program, as an S-expression.
        rules: The rules, as a mapping that the argument `rules` accepts.
        games: The number of games played.
        mean_length: The mean length.
        length_interval: The 95% confidence interval (low, high) of the mean length, clipped to the
            lengths that are possible. It is None for a single game.
        sd_length: The sample standard deviation of the lengths, or 0 for a single game.
        max_length: The greatest length in any game.
        mean_time: The mean time.
        time_interval: The 95% confidence interval (low, high) of the mean time, clipped at 0. It is
            None for a single game.
        sd_time: The sample standard deviation of the times, or 0 for a single game.
        fitness: The published formula's value for the mean length and time, whichever fitness the
            program was evolved with. It is None if it is too large for a float.
        log_fitness: The natural logarithm of that fitness.
        endings: The number of games with each ending: "wall", "body", "starved" and "won".
    """

    program: str
    rules: dict[str, Any]
    games: int
    mean_length: float
    length_interval: Interval
    sd_length: float
    max_length: int
    mean_time: float
    time_interval: Interval
    sd_time: float
    fitness: float | None
    log_fitness: float
    endings: dict[str, int]

    # `lengths` and `times` are not fields, so that `dataclasses.asdict` gives only JSON data.
    @property
    def lengths(self) -> NDArray[np.int64] | None:
        """The final length in each game, shaped (games,), or None beyond a million games."""
        return vars(self).get("_lengths")

    @property
    def times(self) -> NDArray[np.int64] | None:
        """The completed moves in each game, shaped (games,), or None beyond a million games."""
        return vars(self).get("_times")

    def as_dict(self) -> dict[str, Any]:
        """Return the attributes as a new dict that JSON can hold, without `lengths` and `times`."""
        return dataclasses.asdict(self)

    def _repr_html_(self) -> str:
        heading = [["program", self.program], ["rules", Rules.from_dict(self.rules).title]]
        return html_table([*heading, ["games", f"{self.games:,}"], *result_rows(self.as_dict())])


@dataclass(frozen=True)
class Comparison:
    """The mean of one program's final length minus another's, over the same games.

    `first` and `second` are the programs' indices in `Summary.programs`.
    """

    first: int
    second: int
    length_difference: float
    interval: Interval


class Summary(NamedTuple):
    programs: list[Simulation]
    comparisons: list[Comparison]


def t_critical(degrees: int) -> float:
    """Return Student's t for a 95% interval with these degrees of freedom, accurate to 0.1%.

    The series is 26.7.5 of Abramowitz and Stegun. It saves depending on SciPy.
    """
    if degrees < 5:
        return (12.7062, 4.3027, 3.1824, 2.7764)[degrees - 1]
    series = [1.959964, 2.372272, 2.822499, 2.555850, 1.589534]
    return sum(term / float(degrees**power) for power, term in enumerate(series))


class _Mean:
    """A running mean and variance (Chan, Golub and LeVeque, 1979)."""

    count = total = 0
    squared_deviations = 0.0

    def add(self, values: NDArray[np.integer]) -> None:
        if self.count:
            weight = self.count * len(values) / (self.count + len(values))
            self.squared_deviations += weight * float(values.mean() - self.value) ** 2
        self.squared_deviations += float(values.var()) * len(values)
        self.count += len(values)
        self.total += int(values.sum(dtype=np.int64))

    @property
    def value(self) -> float:
        return self.total / self.count

    @property
    def deviation(self) -> float:
        return math.sqrt(self.squared_deviations / max(1, self.count - 1))

    @property
    def interval(self) -> Interval:
        if self.count < 2:
            return None
        margin = t_critical(self.count - 1) * self.deviation / math.sqrt(self.count)
        return self.value - margin, self.value + margin

    def interval_within(self, least: float, most: float) -> Interval:
        """Return the interval, clipped to the values that the mean can have.

        With few games, the plain interval can reach beyond them.
        """
        if (interval := self.interval) is None:
            return None
        return max(float(least), interval[0]), min(float(most), interval[1])


class _Tally:
    """The running totals of one program's games."""

    def __init__(self, keeps_games: bool) -> None:
        self._kept: list[NDArray[np.void]] | None = [] if keeps_games else None
        self.length, self.time, self.longest = _Mean(), _Mean(), 0
        self.endings = np.zeros(len(ENDINGS), np.int64)

    def add(self, results: NDArray[np.void]) -> None:
        self.length.add(results["length"])
        self.time.add(results["time"])
        self.longest = max(self.longest, int(results["length"].max()))
        self.endings += np.bincount(results["ending"], minlength=len(ENDINGS))
        if self._kept is not None:
            self._kept.append(results)

    def simulation(self, tree: Tree, rules: Rules) -> Simulation:
        means = np.array([self.length.value]), np.array([self.time.value])
        log_fitness = float(fitness.published(*means, rules.start_length, fitness.Constants())[0])
        result = Simulation(
            program=str(tree),
            rules=rules.as_dict(),
            games=self.length.count,
            mean_length=self.length.value,
            length_interval=self.length.interval_within(rules.start_length, rules.free_cells),
            sd_length=self.length.deviation,
            max_length=self.longest,
            mean_time=self.time.value,
            time_interval=self.time.interval_within(0, math.inf),
            sd_time=self.time.deviation,
            fitness=from_log(log_fitness),
            log_fitness=log_fitness,
            endings=dict(zip(ENDINGS, self.endings.tolist(), strict=True)),
        )
        if self._kept:
            for column in ("length", "time"):
                pieces = [results[column] for results in self._kept]
                vars(result)[f"_{column}s"] = np.concatenate(pieces, dtype=np.int64)
        return result


def summarise(
    trees: Sequence[Tree], rules: Rules, pieces: Iterable[Played], keeps_games: bool = False
) -> Summary:
    """Return each program's `Simulation` and a `Comparison` of each pair.

    Each of `pieces` holds the results of all the trees on some of the games.
    """
    tallies = [_Tally(keeps_games) for _ in trees]
    differences = {pair: _Mean() for pair in combinations(range(len(trees)), 2)}
    for played in pieces:
        rows = [played.results[behaviour] for behaviour in played.behaviours]
        for tally, results in zip(tallies, rows, strict=True):
            tally.add(results)
        for (first, second), difference in differences.items():
            difference.add(rows[first]["length"] - rows[second]["length"])
    return Summary(
        [tally.simulation(tree, rules) for tally, tree in zip(tallies, trees, strict=True)],
        [Comparison(*pair, mean.value, mean.interval) for pair, mean in differences.items()],
    )


def games_key(seed: int) -> int:
    """Return the key of the stream of games that `simulate` plays with this seed.

    No run uses this stream for training, for choosing its champion or as its held-out set, whatever
    the run's seed.
    """
    if not 0 <= seed < 2**64:
        raise InputError(f"The seed must be from 0 to 2**64 - 1, not {seed}.")
    return stream_key(seed, "simulate")


def _playable_names(trees: Sequence[Tree], rules: Rules, dialect: Dialect) -> set[str]:
    """Return the names of the trees' primitives, or raise InputError if the rules bar one."""
    names = {node.name for tree in trees for node in tree}
    dialect.check_playable(names, rules)
    return names


def simulate(
    trees: Sequence[Tree],
    rules: Rules,
    games: int,
    seed: int,
    workers: Workers,
    dialect: Dialect = BUILT_IN,
    keeps_games: bool = False,
    advance: Callable[[int], None] = lambda games: None,
) -> Summary:
    """Play all the programs on the same games, and summarise the results.

    If `keeps_games` is set and there are at most `MAX_GAMES_KEPT` games, each `Simulation` has its
    `lengths` and `times`. `advance` is called with the number of games played so far.
    """
    if not 1 <= games <= MAX_GAMES:
        raise InputError(f"The number of games must be from 1 to {MAX_GAMES:,}, not {games}.")
    evaluator = Evaluator(rules, dialect, _playable_names(trees, rules, dialect), workers)
    key = games_key(seed)

    def pieces() -> Iterator[Played]:
        for start in range(0, games, _GAMES_AT_ONCE):
            end = min(games, start + _GAMES_AT_ONCE)
            yield evaluator.play(trees, key, range(start, end))
            advance(end)

    return summarise(trees, rules, pieces(), keeps_games and games <= MAX_GAMES_KEPT)


def within(
    seconds: float, trees: Sequence[Tree], rules: Rules, games: int, seed: int, dialect: Dialect
) -> Summary:
    """Simulate on this thread, playing only as many of the games as fit in `seconds`.

    Raises:
        InputError: There was not enough time for the first two games.
    """
    sensors = sensors_for(_playable_names(trees, rules, dialect), dialect)
    machines = in_a_row(machine_of(tree, rules, dialect) for tree in trees)
    batch = playing.Batch(machines, rules, games_key(seed), range(1), sensors)
    playing.load_kernel(batch)  # before the timer starts, as it may take longer than all the games
    is_over, pieces, start = threading.Event(), [], 0
    timer = threading.Timer(seconds, is_over.set)
    timer.start()
    try:
        while start < games:
            end = min(games, start + start // 2 + 2)
            batch = batch._replace(numbers=range(start, end))
            results = playing.play(batch, is_over)
            if is_over.is_set():
                break
            pieces.append(Played(trees, results, np.arange(len(trees)), batch))
            start = end
    finally:
        timer.cancel()
    if not pieces:
        raise InputError("The games take too long to score here. Use `gp-snake simulate`.")
    return summarise(trees, rules, pieces)


def first_game(
    tree: Tree,
    rules: Rules,
    seed: int,
    dialect: Dialect = BUILT_IN,
    max_moves: int = MAX_TRACE_MOVES,
) -> Trace:
    """Return the trace of the first game that `simulate` plays with this seed."""
    sensors = sensors_for(_playable_names([tree], rules, dialect), dialect)
    return playing.trace(
        machine_of(tree, rules, dialect), rules, games_key(seed), 0, max_moves, sensors
    )


def result_rows(result: Mapping[str, Any]) -> list[list[str]]:
    """Return rows of a label and a text, for a simulation in the form that `as_dict` gives."""
    rows = [
        ["mean length", with_interval(result["mean_length"], result["length_interval"])],
        ["mean time", with_interval(result["mean_time"], result["time_interval"], 1)],
        ["longest", str(result["max_length"])],
    ]
    if "fitness" in result:
        value, logarithm = result["fitness"], result["log_fitness"]
        words = "too large for a float" if value is None else f"{value:.6g}"
        rows.append(["fitness", words + ("" if logarithm is None else f" (log {logarithm:.3f})")])
    return [*rows, ["endings", as_shares(result["endings"])]]
