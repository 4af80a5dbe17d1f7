"""The engine: plays compiled programs. The moves themselves are made in `lanes`."""

import functools
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.gp.ragged import Ragged
from gp_snake.snake.engine.lanes import Way, move_loop
from gp_snake.snake.engine.machine import Machine, ask_questions, in_a_row
from gp_snake.snake.engine.memory import (
    COUNTED_RESULT,
    LANE,
    MEMO_PER_WORD,
    OWN,
    RESULT,
    ROW_SHIFT,
    STATUS,
    UNSTARTED,
    WATCH,
    WON,
    Arena,
    Setup,
)
from gp_snake.snake.engine.percepts import offset_terms, percepts
from gp_snake.snake.engine.user_sensors import UserSensors
from gp_snake.snake.game import UNFINISHED, Trace, drawn_start
from gp_snake.snake.rules import ENDINGS, TURNS, Cell, Rules
from gp_snake.snake.sensors.board import CACHED_RULES, grid_of, index_of, walls_of, work_for
from gp_snake.snake.sensors.user import WALL_ENTERED

LANES = 8
_WORDS_PER_CACHE_LINE = 16
_NO_OWN, _NO_CLOCKS = np.zeros(0, OWN), np.zeros(0, np.int64)
_NO_WATCHES, _NO_TRAIL = np.zeros(0, WATCH), np.zeros(0, np.int32)
_CELLS_AT_ONCE = 1 << 22  # of recorded paths


class Batch(NamedTuple):
    """Games to play: every machine plays those with the given numbers in stream `key`."""

    machines: Ragged
    rules: Rules
    key: int
    numbers: range
    own: UserSensors | None = None  # users' sensors, if the machines may ask any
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


def _way_for(batch: Batch, asks: bool) -> Way:
    """Filling a memo takes a few games to pay. A handful of machines are not worth another loop."""
    if asks:
        return "own" if batch.own else "built_in"
    return "table" if len(batch.numbers) < 10 and len(batch.machines) >= 32 else "memo"


class _Play:
    """A batch in play. It advances in slices, so that Python can look or interrupt in between."""

    def __init__(self, batch: Batch, lanes: int, trail: NDArray[np.int32] = _NO_TRAIL) -> None:
        self.batch, self.setup = batch, (setup := _setup(batch.rules))
        sizes, asks = batch.machines.sizes, ask_questions(batch.machines)
        games, cells = len(sizes) * len(batch.numbers), len(setup.walls)
        lanes = min(lanes, games)
        way = _way_for(batch, asks)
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
            blocked=np.frombuffer(bytearray(setup.walls) * lanes, np.uint8),
            links=np.empty(lanes * cells, np.uint32),
            memo=memo.cells,
            filled=memo.filled,
            slot_size=memo.slot_size,
            row_scale=4 if way == "table" else MEMO_PER_WORD,
            marks=np.zeros(cells, np.int64),
            stack=np.empty(cells, np.int64),
            work=work_for(cells if asks else 0),
            own=np.zeros(1, OWN) if batch.own else _NO_OWN,
            entered=np.tile(np.where(setup.walls, WALL_ENTERED, 0), lanes)
            if batch.own
            else _NO_CLOCKS,
            watches=np.zeros(games, WATCH) if batch.counts else _NO_WATCHES,
            trail=trail,
        )
        if batch.counts:
            self.arena.watches["heading"] = UNSTARTED
        self.arena.lanes["origin"] = range(0, lanes * cells, cells)
        if batch.own:
            self._hand_over(batch.own)
        self.move_loop = move_loop(batch.rules, way, batch.counts)
        # A fraction of a second's worth, even if every question searches the whole board.
        self.slice = max(1, 2**21 // cells) if asks else 2**20

    def _hand_over(self, sensors: UserSensors) -> None:
        own, grid = self.arena.own[0], self.setup.grid
        own["addresses"] = sensors.addresses
        for name, holder in {
            "blocked": self.arena,
            "entered": self.arena,
            "columns": grid,
            "rows": grid,
        }.items():
            own[name] = getattr(holder, name).ctypes.data
        for name in ("width", "height", "stride", "starvation"):
            own[name] = getattr(grid, name)

    def raise_if_a_sensor_failed(self) -> None:
        """Plays that game again up to the failure, to find the line of the user's file."""
        batch = self.batch
        if batch.own and (own := self.arena.own[0])["failed_sensor"]:
            machine, game = divmod(int(own["failed_game"]), len(batch.numbers))
            alone = batch._replace(
                machines=batch.machines.part(machine, machine + 1),
                numbers=batch.numbers[game : game + 1],
            )
            *_, position = _Play(alone, lanes=1).traced(int(own["failed_time"])).replay(batch.rules)
            raise batch.own.failure(int(own["failed_sensor"]), position)

    def advance(self, sweeps: int) -> bool:
        """Whether any game is still going afterwards."""
        self.move_loop(self.setup, self.arena, sweeps)
        return bool(self.arena.status["active"][0])

    def finish(self, abandoned: threading.Event | None = None) -> None:
        is_going = True
        while is_going and not (abandoned and abandoned.is_set()):
            is_going = self.advance(self.slice)
            self.raise_if_a_sensor_failed()

    def traced(self, max_moves: int) -> Trace:
        """The batch's one game, recorded by stopping the loop after every move."""
        lane, grid, rules = self.arena.lanes[0], self.setup.grid, self.batch.rules
        names = {turn: name for name, turn in TURNS.items()}
        foods: list[Cell] = []
        moves: list[str] = []
        start = drawn_start(rules, self.batch.key, self.batch.numbers.start)
        heading = start.heading
        while self.advance(1):
            if lane["length"] == rules.start_length + len(foods):
                foods.append((int(grid.columns[lane["food"]]), int(grid.rows[lane["food"]])))
            if len(moves) == max_moves:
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
    own: UserSensors | None = None,
) -> Trace:
    """Game `number` of stream `key`, move by move, from the same loop that `play` uses."""
    playing = _Play(Batch(in_a_row([machine]), rules, key, range(number, number + 1), own), lanes=1)
    game = playing.traced(max_moves)
    playing.raise_if_a_sensor_failed()
    return game
