"""Playing machines from Python: allocating an arena, running the move loop, and reading results.

The moves themselves are made in `lanes`. A game depends only on its machine, its rules, and its
number in a random stream. So results are the same however games are divided into batches and lanes,
and a game can be played again to record it.
"""

import functools
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.jit import should_use_kernel
from gp_snake.gp.ragged import Ragged
from gp_snake.problems.snake.engine.lanes import Way, move_loop
from gp_snake.problems.snake.engine.machine import Machine, any_has_questions, in_a_row
from gp_snake.problems.snake.engine.memory import (
    COUNTED_RESULT,
    LANE,
    MEMO_PER_WORD,
    RESULT,
    ROW_SHIFT,
    SENSING,
    STATUS,
    UNSTARTED,
    WATCH,
    WON,
    Arena,
    Setup,
)
from gp_snake.problems.snake.engine.percepts import offset_terms, percepts
from gp_snake.problems.snake.engine.sensor_table import SensorTable
from gp_snake.problems.snake.engine.watchdog import run_watched
from gp_snake.problems.snake.game import UNFINISHED, Trace, drawn_start
from gp_snake.problems.snake.rules import ENDINGS, TURNS, Cell, Rules
from gp_snake.problems.snake.sensors.board import (
    CACHED_RULES,
    grid_of,
    index_of,
    walls_of,
    work_for,
)
from gp_snake.problems.snake.sensors.user import WALL_ENTERED

LANES = 8
_WORDS_PER_CACHE_LINE = 16
_NO_SENSING, _NO_CLOCKS = np.zeros(0, SENSING), np.zeros(0, np.int64)
# A guess at the extra time for a game when the "asking" loop plays a machine without questions.
_SECONDS_LOST_IN_A_GAME = 1e-5
_NO_WATCHES, _NO_TRAIL = np.zeros(0, WATCH), np.zeros(0, np.int32)
_CELLS_AT_ONCE = 1 << 22  # the most cells of paths and foods to record in one batch


class Batch(NamedTuple):
    """Games to play: every machine plays those with the given numbers in stream `key`."""

    machines: Ragged
    rules: Rules
    key: int
    numbers: Sequence[int]
    sensors: SensorTable | None = None  # the asked sensors, if the machines may have questions
    counts: bool = False  # whether the results also have `turns` and `edge`


@functools.lru_cache(maxsize=CACHED_RULES)
def _setup(rules: Rules) -> Setup:
    grid, (x, y, headings) = grid_of(rules), rules.starts.T
    return Setup(
        grid,
        quirks=rules.has_quirks,
        food_margin=rules.food_margin,
        start_length=rules.start_length,
        starts=np.column_stack([index_of(grid, (x, y)), headings]),
        walls=walls_of(rules),
        offset_terms=offset_terms(grid),
        percepts=percepts(rules.has_quirks).of_situation,
    )


class _Memo(NamedTuple):
    """The arrays and the size that become `Arena.memo`, `Arena.filled` and `Arena.slot_size`."""

    cells: NDArray[np.int64]
    filled: NDArray[np.uint32]
    slot_size: int


_NO_MEMO = _Memo(np.zeros(0, np.int64), np.zeros(0, np.uint32), 0)
_thread_local = threading.local()


def _memo_for(words: int, slots: int) -> _Memo:
    """Return a memo with at least `slots` slots, for machines of up to `words` words.

    Each thread keeps its memo from batch to batch, since new memory would have to be zeroed.
    """
    memo: _Memo = getattr(_thread_local, "memo", _NO_MEMO)
    if memo.slot_size < words * MEMO_PER_WORD or len(memo.cells) < slots * memo.slot_size:
        slot_size = (words + words // 4) * MEMO_PER_WORD  # with room for programs to grow
        cells = slots * slot_size
        memo = _thread_local.memo = _Memo(
            np.zeros(cells, np.int64), np.zeros(cells, np.uint32), slot_size
        )
    return memo


def _way_for(batch: Batch) -> Way:
    """Choose the move loop for a batch.

    A memo pays for itself only after a machine has played a few games. But a batch of only a few
    machines is not worth compiling the "table" loop for. The "asking" loop can play any machine, so
    a small batch that has sensors uses it and does not wait for another loop to be compiled.
    """
    if any_has_questions(batch.machines):
        assert batch.sensors, "these machines need their sensors"
        return "asking"
    way: Way = "table" if len(batch.numbers) < 10 and len(batch.machines) >= 32 else "memo"
    loss = _SECONDS_LOST_IN_A_GAME * len(batch.numbers) * len(batch.machines)
    if batch.sensors and not should_use_kernel(move_loop(batch.rules, way, batch.counts), loss):
        return "asking"
    return way


def _as_array(numbers: Sequence[int]) -> NDArray[np.int64]:
    if isinstance(numbers, range):  # NumPy would read it one number at a time
        return np.arange(numbers.start, numbers.stop, dtype=np.int64)
    return np.array(numbers, np.int64)


class _Play:
    """A batch that is being played.

    The move loop runs for a limited number of sweeps at a time, so that Python can inspect the
    games or be interrupted in between.
    """

    def __init__(self, batch: Batch, lanes: int, trail: NDArray[np.int32] = _NO_TRAIL) -> None:
        self.batch = batch
        self.setup = setup = _setup(batch.rules)
        sizes, way = batch.machines.sizes, _way_for(batch)
        games, cells = len(sizes) * len(batch.numbers), len(setup.walls)
        lanes, sensors = min(lanes, games), batch.sensors if way == "asking" else None
        self._user_sensors = sensors.parts if sensors else {}
        self._arrays: dict[str, NDArray[Any]] = {
            "blocked": np.frombuffer(bytearray(setup.walls) * lanes, np.uint8),
            "links": np.empty(lanes * cells, np.uint32),
            "entered": np.tile(np.where(setup.walls, WALL_ENTERED, 0), lanes)
            if self._user_sensors
            else _NO_CLOCKS,
            "marks": np.zeros(cells, np.int64),
            "stack": np.empty(cells, np.int64),
            "work": work_for(cells if sensors else 0),
        }
        memo = _memo_for(int(sizes.max()), min(lanes, len(sizes))) if way == "memo" else _NO_MEMO
        self.arena = Arena(
            batch.machines.items,
            batch.machines.bounds,
            key=np.uint64(batch.key),
            numbers=_as_array(batch.numbers),
            games=len(batch.numbers),
            results=np.empty(games, RESULT),
            status=np.array([(0, lanes, 0, 0)], STATUS),
            lanes=np.zeros(lanes, LANE),
            blocked=self._arrays["blocked"],
            links=self._arrays["links"],
            memo=memo.cells,
            filled=memo.filled,
            slot_size=memo.slot_size,
            row_scale=4 if way == "table" else MEMO_PER_WORD,
            sensing=sensors.record(setup.grid, self._arrays) if sensors else _NO_SENSING,
            work=self._arrays["work"],
            entered=self._arrays["entered"],
            watches=np.zeros(games, WATCH) if batch.counts else _NO_WATCHES,
            trail=trail,
        )
        if batch.counts:
            self.arena.watches["heading"] = UNSTARTED
        self.arena.lanes["origin"] = range(0, lanes * cells, cells)
        self.move_loop = move_loop(batch.rules, way, batch.counts)
        # The sweeps in one call of the loop. They take a fraction of a second, even if every
        # question searches the whole board.
        self.sweeps_per_call = max(1, 2**21 // cells) if sensors else 2**20

    def raise_if_a_sensor_failed(self) -> None:
        """Raise InputError if a user's sensor has raised an exception.

        The game is played again up to the failure, so that the error can name the line in the
        user's file.
        """
        batch = self.batch
        if batch.sensors and self._user_sensors and self.arena.sensing[0]["failed_sensor"]:
            failure = self.arena.sensing[0]
            machine, game = divmod(int(failure["failed_game"]), len(batch.numbers))
            alone = batch._replace(
                machines=batch.machines.part(machine, machine + 1),
                numbers=batch.numbers[game : game + 1],
            )
            trace = _Play(alone, lanes=1).record_trace(int(failure["failed_time"]))
            *_, position = trace.replay(batch.rules)
            raise batch.sensors.failure(int(failure["failed_sensor"]), position)

    def advance(self, sweeps: int) -> bool:
        """Play at most `sweeps` sweeps, and return whether any game is still going."""
        self.move_loop(self.setup, self.arena, sweeps)
        return bool(self.arena.status["active"][0])

    def finish(self, abandoned: threading.Event | None = None) -> None:
        """Play until all the games are over, or until `abandoned` is set."""
        if self._user_sensors:
            # Compile the loop on this thread, so that Ctrl-C cannot leave another thread behind in
            # the compiler.
            self.advance(0)
            run_watched(self._finish, self.arena.sensing[0], self._user_sensors, abandoned)
        else:
            self._finish(abandoned)

    def _finish(self, abandoned: threading.Event | None) -> None:
        is_going = True
        while is_going and not (abandoned and abandoned.is_set()):
            is_going = self.advance(self.sweeps_per_call)
            self.raise_if_a_sensor_failed()

    def record_trace(self, max_moves: int) -> Trace:
        """Play the batch's only game and return its trace, stopping the loop after every move."""
        if not self._user_sensors:
            return self._record_trace(max_moves, None)
        self.advance(0)
        work = functools.partial(self._record_trace, max_moves)
        return cast(Trace, run_watched(work, self.arena.sensing[0], self._user_sensors))

    def _record_trace(self, max_moves: int, abandoned: threading.Event | None) -> Trace:
        lane, grid, rules = self.arena.lanes[0], self.setup.grid, self.batch.rules
        names = {turn: name for name, turn in TURNS.items()}
        foods: list[Cell] = []
        moves: list[str] = []
        start = drawn_start(rules, self.batch.key, self.batch.numbers[0])
        heading = start.heading
        while self.advance(1):
            if lane["length"] == rules.start_length + len(foods):
                foods.append((int(grid.columns[lane["food"]]), int(grid.rows[lane["food"]])))
            if len(moves) == max_moves or (abandoned and abandoned.is_set()):
                return Trace(foods, "".join(moves), UNFINISHED, start)
            previous, heading = heading, (lane["pose"] >> ROW_SHIFT) % 4
            moves.append(names[(heading - previous) % 4])
        result = self.arena.results[0]
        return Trace(foods, "".join(moves[: result["time"]]), ENDINGS[result["ending"]], start)


def play(
    batch: Batch, abandoned: threading.Event | None = None, lanes: int = LANES
) -> NDArray[np.void]:
    """Play a batch, and return records shaped (machines, games).

    Each record has the game's `length`, `time` and `ending`, which is an index into `ENDINGS`. If
    `batch.counts` is set, it also has `turns` and `edge`. Once `abandoned` is set, the function
    returns early with results that mean nothing.

    Raises:
        InputError: A user's sensor raised an exception.
    """
    # Another core may have written the machines. Reading them in order brings them into this core's
    # cache much faster than the moves would.
    batch.machines.items[::_WORDS_PER_CACHE_LINE].sum()
    playing = _Play(batch, lanes)
    playing.finish(abandoned)
    results = playing.arena.results
    if batch.counts:
        counted = np.empty(len(results), COUNTED_RESULT)
        counted[["time", "length", "ending"]] = results
        counted[["turns", "edge"]] = playing.arena.watches[["turns", "edge"]]
        results = counted
    return results.reshape(len(batch.machines), -1)


def paths_and_foods(
    batch: Batch, results: NDArray[np.void]
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Yield the head's path and the foods, as rows of (x, y), for each game of a single machine.

    The games are played again. `results` are those of the first playing, shaped (games,), and tell
    how much room each recording needs.
    """
    heads = results["time"] + 1
    foods = results["length"] - batch.rules.start_length + (results["ending"] != WON)
    ends, grid, first = np.cumsum(heads + foods), _setup(batch.rules).grid, 0
    starts = ends - heads - foods
    while first < len(results):
        last = max(first + 1, int(np.searchsorted(ends, starts[first] + _CELLS_AT_ONCE)))
        trail = np.empty(ends[last - 1] - starts[first], np.int32)
        some = batch._replace(numbers=batch.numbers[first:last], counts=True)
        playing, offsets = _Play(some, LANES, trail), starts[first:last] - starts[first]
        playing.arena.watches["path"] = offsets
        playing.arena.watches["foods"] = food_offsets = offsets + heads[first:last]
        playing.finish()
        cells = np.column_stack([grid.columns[trail], grid.rows[trail]]).astype(np.int64)
        pieces = np.split(cells, np.column_stack([offsets, food_offsets]).ravel()[1:])
        yield from zip(pieces[::2], pieces[1::2], strict=True)
        first = last


def load_kernel(batch: Batch) -> None:
    """Load or compile the move loop that this batch needs, without playing a move."""
    _Play(batch, lanes=1).advance(0)


def trace(
    machine: Machine,
    rules: Rules,
    key: int,
    number: int,
    max_moves: int,
    sensors: SensorTable | None = None,
) -> Trace:
    """Return the trace of game `number` of stream `key`, from the same loop that `play` uses."""
    batch = Batch(in_a_row([machine]), rules, key, range(number, number + 1), sensors)
    playing = _Play(batch, lanes=1)
    game = playing.record_trace(max_moves)
    playing.raise_if_a_sensor_failed()
    return game
