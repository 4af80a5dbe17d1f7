"""Splitting a problem's rows into those for training, for validation, and those held out."""

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.gp.problem import RowPart
from gp_snake.gp.scores import Indices
from gp_snake.gp.streams import generator
from gp_snake.problems.custom.config import Split


def split_rows(count: int, split: Split, seed: int) -> dict[RowPart, Indices]:
    """Return the rows of each part, in rising order. Without a split, each part has all the rows.

    Raises:
        InputError: A part would be empty. The message completes a sentence about the problem.
    """
    every = np.arange(count)
    if not split.held_out:
        return {"training": every, "validation": every, "held-out": every, "all": every}
    held_out, validation = round(count * split.held_out), round(count * split.validation)
    sizes = {
        "training": count - held_out - validation,
        "validation": validation,
        "held_out": held_out,
    }
    if empty := [name for name, size in sizes.items() if size < 1]:
        raise InputError(
            f"the split of its {count:,} rows leaves none for {empty[0]}. Change the shares, or "
            "write `split: none` to train on all the rows."
        )
    shuffled = generator(seed, "split").permutation(count)
    first, second, third = map(np.sort, np.split(shuffled, [held_out, held_out + validation]))
    return {"training": third, "validation": second, "held-out": first, "all": every}
