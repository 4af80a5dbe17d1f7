"""The engine: plays compiled programs. The moves themselves are made in `lanes`."""

import functools
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gp_snake.gp.ragged import Ragged
from gp_snake.jit import should_use_kernel
from gp_snake.snake.engine.lanes import Way, move_loop
from gp_snake.snake.engine.machine import Machine, ask_questions, in_a_row
from gp_snake.snake.engine.memory import (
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
from gp_snake.snake.engine.percepts import offset_terms, percepts
from gp_snake.snake.engine.sensor_table import SensorTable
from gp_snake.snake.engine.watchdog import watched
from gp_snake.snake.game import UNFINISHED, Trace, drawn_start
from gp_snake.snake.rules import ENDINGS, TURNS, Cell, Rules
from gp_snake.snake.sensors.board import CACHED_RULES, grid_of, index_of, walls_of, work_for
from gp_snake.snake.sensors.user import WALL_ENTERED

LANES = 8
_WORDS_PER_CACHE_LINE = 16
_NO_SENSING, _NO_CLOCKS = np.zeros(0, SENSING), np.zeros(0, np.int64)
_SECONDS_LOST_IN_A_GAME = 1e-5  # by the loop that asks, where nothing is asked; at a guess
_NO_WATCHES, _NO_TRAIL = np.zeros(0, WATCH), np.zeros(0, np.int32)
_CELLS_AT_ONCE = 1 << 22  # of recorded paths


class Batch(NamedTuple):
    """Games to play: every machine plays those with the given numbers in stream `key`."""

    machines: Ragged
    rules: Rules
    key: int
    numbers: range
    sensors: SensorTable | None = None  # those beyond the nine, if the machines may ask any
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
    cells: NDArray[np.int64]
    filled: NDArray[np.uint32]
    slot_size: int


_NO_MEMO = _Memo(np.zeros(0, np.int64), np.zeros(0, np.uint32), 0)
_of_thread = threading.local()


def _memo_for(words: int, slots: int) -> _Memo:
    """A thread keeps its memo from batch to batch, since new memory would have to be zeroed."""
    memo: _Memo = getattr(_of_thread, "memo", _NO_MEMO)
    if memo.slot_size < words * MEMO_PER_WORD or len(memo.cells) < slots * memo.slot_size:
        slot_size = (words + words // 4) * MEMO_PER_WORD  # with room for programs to grow
        cells = slots * slot_size
        memo = _of_thread.memo = _Memo(
            np.zeros(cells, np.int64), np.zeros(cells, np.uint32), slot_size
        )
    return memo


def _way_for(batch: Batch) -> Way:
    """Filling a memo takes a few games to pay. A handful of machines are not worth another loop.

    The loop that asks can play any machine, so with sensors at hand no other need be compiled.
    """
    if ask_questions(batch.machines):
        assert batch.sensors, "these machines need their sensors"
        return "asking"
    way: Way = "table" if len(batch.numbers) < 10 and len(batch.machines) >= 32 else "memo"
    loss = _SECONDS_LOST_IN_A_GAME * len(batch.numbers) * len(batch.machines)
    if batch.sensors and not should_use_kernel(move_loop(batch.rules, way, batch.counts), loss):
        return "asking"
    return way


class _Play:
    """A batch in play. It advances in slices, so that Python can look or interrupt in between."""

    def __init__(self, batch: Batch, lanes: int, trail: NDArray[np.int32] = _NO_TRAIL) -> None:
        self.batch, self.setup = batch, (setup := _setup(batch.rules))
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
            first_number=batch.numbers.start,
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
        # A fraction of a second's worth, even if every question searches the whole board.
        self.slice = max(1, 2**21 // cells) if sensors else 2**20

    def raise_if_a_sensor_failed(self) -> None:
        """Plays that game again up to the failure, to find the line of the user's file."""
        batch = self.batch
        if batch.sensors and self._user_sensors and self.arena.sensing[0]["failed_sensor"]:
            failure = self.arena.sensing[0]
            machine, game = divmod(int(failure["failed_game"]), len(batch.numbers))
            alone = batch._replace(
                machines=batch.machines.part(machine, machine + 1),
                numbers=batch.numbers[game : game + 1],
            )
            trace = _Play(alone, lanes=1).traced(int(failure["failed_time"]))
            *_, position = trace.replay(batch.rules)
            raise batch.sensors.failure(int(failure["failed_sensor"]), position)

    def advance(self, sweeps: int) -> bool:
        """Whether any game is still going afterwards."""
        self.move_loop(self.setup, self.arena, sweeps)
        return bool(self.arena.status["active"][0])

    def finish(self, abandoned: threading.Event | None = None) -> None:
        if self._user_sensors:
            self.advance(0)  # Ctrl-C must not leave a thread behind in the compiler
            watched(self._finish, self.arena.sensing[0], self._user_sensors, abandoned)
        else:
            self._finish(abandoned)

    def _finish(self, abandoned: threading.Event | None) -> None:
        is_going = True
        while is_going and not (abandoned and abandoned.is_set()):
            is_going = self.advance(self.slice)
            self.raise_if_a_sensor_failed()

    def traced(self, max_moves: int) -> Trace:
        """The batch's one game, recorded by stopping the loop after every move."""
        if not self._user_sensors:
            return self._traced(max_moves, None)
        self.advance(0)
        work = functools.partial(self._traced, max_moves)
        return cast(Trace, watched(work, self.arena.sensing[0], self._user_sensors))

    def _traced(self, max_moves: int, abandoned: threading.Event | None) -> Trace:
        lane, grid, rules = self.arena.lanes[0], self.setup.grid, self.batch.rules
        names = {turn: name for name, turn in TURNS.items()}
        foods: list[Cell] = []
        moves: list[str] = []
        start = drawn_start(rules, self.batch.key, self.batch.numbers.start)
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
    """The `length`, `time` and `ending` (an index into `ENDINGS`), shaped (machines, games).

    Once `abandoned` is set it returns early, with results that mean nothing.
    """
    # Another core may have written the machines. Read in order, they come into this one's cache
    # much faster than they would move by move.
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
    """For each game of the batch's one machine, the head's cells and the foods, as rows of (x, y).

    The games are played again. Their `results` from the first time tell how much room they need.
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
    """Have the loop that this batch needs ready, compiling it if need be."""
    _Play(batch, lanes=1).advance(0)


def trace(
    machine: Machine,
    rules: Rules,
    key: int,
    number: int,
    max_moves: int,
    sensors: SensorTable | None = None,
) -> Trace:
    """Game `number` of stream `key`, move by move, from the same loop that `play` uses."""
    batch = Batch(in_a_row([machine]), rules, key, range(number, number + 1), sensors)
    playing = _Play(batch, lanes=1)
    game = playing.traced(max_moves)
    playing.raise_if_a_sensor_failed()
    return game
