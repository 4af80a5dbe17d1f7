"""Many sequences of numbers in one array, so that kernels can work through all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gp_snake.base.jit import inlined, kernel, should_use_kernel, signed
from gp_snake.gp.scores import Indices

_FEW_ROWS = 500  # up to this many rows, plain Python may stand in for an uncompiled kernel


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `items[bounds[i] : bounds[i + 1]]`, and `bounds` starts at 0."""

    items: NDArray[Any]
    bounds: Indices

    @classmethod
    def of(cls, rows: Iterable[bytes], dtype: DTypeLike) -> "Ragged":
        rows = list(rows)
        items = np.frombuffer(bytearray().join(rows), dtype)
        return cls(items, np.cumsum([0, *map(len, rows)], dtype=np.intp) // items.itemsize)

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        sizes = np.concatenate([[0], *(part.sizes for part in parts)])
        return cls(np.concatenate([part.items for part in parts]), np.cumsum(sizes, dtype=np.intp))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> NDArray[Any]:
        return self.items[self.bounds[index] : self.bounds[index + 1]]

    @property
    def sizes(self) -> Indices:
        return self.bounds[1:] - self.bounds[:-1]

    def part(self, start: int, end: int) -> "Ragged":
        """Return the rows from `start` up to `end`, which share their items with this object."""
        bounds = self.bounds[start : end + 1]
        return Ragged(self.items[bounds[0] : bounds[-1]], bounds - bounds[0])

    def without_repeats(self) -> tuple["Ragged", Indices]:
        """Return the distinct rows in order of first appearance, and each row's index among them.

        The rows may be compacted in place within `items`. So neither this object nor any other that
        shares its items may be used afterwards.
        """
        if len(self) <= _FEW_ROWS and not should_use_kernel(_drop_repeats, 1e-6 * len(self)):
            known: dict[bytes, int] = {}
            rows = (self[index].tobytes() for index in range(len(self)))
            places = np.array([known.setdefault(row, len(known)) for row in rows], np.intp)
            return Ragged.of(known, self.items.dtype), places
        bounds, places = self.bounds.copy(), np.empty(len(self), np.intp)
        slots = np.full(2 << len(self).bit_length(), -1, np.intp)
        count = _drop_repeats(self.items, bounds, slots, np.empty(len(self), np.uint32), places)
        return Ragged(self.items[: bounds[count]], bounds[: count + 1]), places


@inlined
def _hash(row: NDArray[Any]) -> np.uint32:
    """Return a hash of a row. As in `_are_equal`, the loop has no branch, so that it vectorises."""
    total = np.uint32(len(row))
    for at in range(len(row)):
        mixed = np.uint32(
            np.uint32(np.uint32(row[at]) + np.uint32(at << 12)) * np.uint32(0x9E3779B1)
        )
        total = np.uint32(total + np.uint32(mixed ^ mixed >> np.uint32(15)))
    return total


@inlined
def _are_equal(one: NDArray[Any], other: NDArray[Any]) -> bool:
    if len(one) != len(other):
        return False
    differ = False
    for at in range(len(one)):
        differ |= one[at] != other[at]
    return not differ


@kernel(allocates=False)
def _drop_repeats(
    items: NDArray[Any],
    bounds: Indices,
    slots: Indices,
    hashes: NDArray[np.uint32],
    places: Indices,
) -> int:
    """Move the distinct rows to the front of `items` and `bounds`, and return their number.

    `places` receives each original row's index among the distinct rows. `slots` is an
    open-addressing hash table of the distinct rows, and `hashes` holds their hashes.
    """
    count, start = signed(0), bounds[0]
    for index in range(len(places)):
        row, start = items[start : bounds[index + 1]], bounds[index + 1]
        hashes[count] = _hash(row)
        slot = signed(hashes[count]) & (len(slots) - 1)
        while slots[slot] >= 0:
            other = slots[slot]
            if hashes[other] == hashes[count] and _are_equal(
                row, items[bounds[other] : bounds[other + 1]]
            ):
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            if count < index:
                kept = items[bounds[count] :]
                for at in range(len(row)):
                    kept[at] = row[at]
            slots[slot], bounds[count + 1] = count, bounds[count] + len(row)
            count += 1
        places[index] = slots[slot]
    return count
