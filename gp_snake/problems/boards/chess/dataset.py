"""Converting PGN to files of positions, so that memory does not grow with the number of games."""

import hashlib
import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import chess
import joblib
import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.base.parallel.workers import job_count
from gp_snake.gp.streams import draw
from gp_snake.problems.boards.chess import files, pgn
from gp_snake.problems.boards.chess.positions import POSITION, Positions, positions_before_each_move

TRAINING, VALIDATION, TEST = PARTS = ("training", "validation", "test")
_GAMES_PER_TASK, _TASKS_PER_JOB = 100, 8
_GOLDEN = (math.sqrt(5) - 1) / 2


def part_of(board: chess.Board) -> str:
    """Assign a game to training (93%), validation (2%) or test (5%) by a hash of its moves.

    A game therefore gets the same part whichever file it is in.
    """
    moves = " ".join(move.uci() for move in board.move_stack)
    bucket = int.from_bytes(hashlib.blake2b(moves.encode(), digest_size=8).digest(), "little") % 100
    return TEST if bucket < 5 else VALIDATION if bucket < 7 else TRAINING


@dataclass(frozen=True)
class Filter:
    """Which games to use.

    Both players' ratings must be within the limits. If neither limit is set, games need no ratings.
    """

    min_rating: int | None = None
    max_rating: int | None = None
    max_games: int | None = None

    def __post_init__(self) -> None:
        if self.max_rating is not None and (self.min_rating or 0) > self.max_rating:
            raise InputError("--min-rating is above --max-rating.")

    def check(self, score: pgn.Score) -> None:
        if score.moves and (self.min_rating is not None or self.max_rating is not None):
            for rating in score.ratings():
                if rating is None:
                    raise pgn.Skipped("no rating")
                if not (self.min_rating or 0) <= rating <= (self.max_rating or rating):
                    raise pgn.Skipped("a rating out of range")


@dataclass
class Census:
    """The counts of the games and positions that were converted, and of the games skipped."""

    games: Counter[str] = field(default_factory=Counter)  # by part
    positions: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)  # by reason

    def skipped_message(self) -> str:
        reasons = ", ".join(f"{n:,} for {reason}" for reason, n in self.skipped.most_common())
        return f"Games skipped: {reasons or 'none'}."


def _convert(
    scores: list[pgn.Score], keep: Filter, parts: list[str]
) -> list[tuple[str, bytes | None]]:
    """Return (part, packed positions) for each game, or (reason, None) if it is skipped."""
    results: list[tuple[str, bytes | None]] = []
    for score in scores:
        try:
            keep.check(score)
            if (part := part_of(board := score.played())) not in parts:
                raise pgn.Skipped("not being held out")
            results.append((part, positions_before_each_move(board).tobytes()))
        except pgn.Skipped as skipped:
            results.append((str(skipped), None))
    return results


def _read_all_scores(paths: Sequence[Path], on_bytes: Callable[[int], None]) -> Iterator[pgn.Score]:
    done = 0
    for path in paths:
        with files.opened(path) as raw:
            for score in pgn.read_scores(raw, path):
                on_bytes(done + raw.tell() if raw.seekable() else done)
                yield score
        done += path.stat().st_size


def convert(
    paths: Sequence[Path],
    keep: Filter,
    outputs: Mapping[str, BinaryIO],
    jobs: int | None,
    on_bytes: Callable[[int], None],
) -> Census:
    """Write each game's positions to the output for its part. Skip parts with no output."""
    census, scores, count = Census(), _read_all_scores(paths, on_bytes), job_count(jobs)
    tasks = iter(lambda: list(islice(scores, _GAMES_PER_TASK)), [])
    while census.games.total() != keep.max_games and (
        wave := list(islice(tasks, count * _TASKS_PER_JOB))
    ):
        calls = (joblib.delayed(_convert)(task, keep, list(outputs)) for task in wave)
        for results in joblib.Parallel(count if len(wave) > _TASKS_PER_JOB else 1)(calls):
            for part_or_reason, data in results:
                if census.games.total() == keep.max_games:
                    break
                if data is None:
                    census.skipped[part_or_reason] += 1
                else:
                    outputs[part_or_reason].write(data)
                    census.games[part_or_reason] += 1
                    census.positions[part_or_reason] += len(data) // POSITION.itemsize
    if not census.games:
        raise InputError(
            f"No usable game is in {', '.join(map(str, paths))}. {census.skipped_message()}"
        )
    return census


def identity(path: Path) -> dict[str, str | int]:
    """Return a file's size and a hash of its start, to recognise it without reading gigabytes."""
    with files.opened(path) as raw:
        if not raw.seekable():
            raise InputError(f"{path} is not a file. Save the games in one.")
        start = hashlib.sha256(raw.read(1 << 24)).hexdigest()
    return {"bytes": path.stat().st_size, "sha256_of_first_16_mb": start}


class PositionFile:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.count = stream.seek(0, os.SEEK_END) // POSITION.itemsize

    def _read(self, first: int, count: int) -> bytes:
        self._stream.seek(first * POSITION.itemsize)
        return self._stream.read(count * POSITION.itemsize)

    def in_order(self, size: int) -> Iterator[Positions]:
        for first in range(0, self.count, size):
            yield np.frombuffer(self._read(first, size), POSITION)

    def shuffled(self, key: int, places: range) -> Positions:
        """Return the positions at `places` in an endless series of shuffled passes over the file.

        Each pass has its own start and its own constant stride. The stride is about 0.618 of the
        file and coprime to its length, so a pass visits every position once and keeps a game's
        positions apart. This needs no permutation table, and no state in a checkpoint.
        """
        records, strides = [], dict[int, int]()
        for epoch, place in (divmod(place, self.count) for place in places):
            if epoch not in strides:
                stride = int(self.count * _GOLDEN) + draw(key, 2 * epoch) % (self.count // 100 + 1)
                while math.gcd(stride, self.count) != 1:
                    stride += 1
                strides[epoch] = stride
            index = (draw(key, 2 * epoch + 1) + place * strides[epoch]) % self.count
            records.append(self._read(index, 1))
        return np.frombuffer(b"".join(records), POSITION)
