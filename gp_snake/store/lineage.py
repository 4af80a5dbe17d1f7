"""`lineage.csv`: every individual's parents, in the ALife phylogeny standard.

An individual's `id` is its generation times the population size, plus its index.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gp_snake.store.folder import damaged
from gp_snake.store.logs import LogReader

_ROWS_AT_ONCE = 40


class Origin(NamedTuple):
    """Where an individual came from. A checkpoint keeps these beside its population."""

    parents: Sequence[int]  # their ids; the first is the one whose tree it was made from
    operator: str
    like_parent: bool | None  # whether it has a parent's fingerprint; None without parents


class Ancestry(NamedTuple):
    """What a report shows of a lineage."""

    descent: list[dict[str, str]]  # the rows of an individual's ancestors, from generation 0
    children: Counter[str]  # the number of children that each operator made
    like_parent: Counter[str]  # how many of those children have a parent's fingerprint


def _line_of_descent(lineage: LogReader, individual: int) -> list[dict[str, str]]:
    descent, ancestors = [], [individual]
    while ancestors:
        if not (table := lineage.row(child := ancestors[0])):
            raise ValueError("a row is missing")
        (row,) = table.records()
        descent.append(row)
        ancestors = list(map(int, re.findall(r"\d+", row["ancestor_list"])))
        if row["id"] != str(child) or max(ancestors, default=-1) >= child:
            raise ValueError("the rows are out of order")
    return descent[::-1]


def read_ancestry(path: Path, individual: int | str | None) -> Ancestry:
    """Count each operator's children, and follow an individual back through its first parents.

    `individual` is an id, or a program, which stands for the first individual that had it.
    """
    lineage, children, like_parent = LogReader(path), Counter[str](), Counter[str]()
    try:
        for rows in lineage.batches(_ROWS_AT_ONCE):
            if isinstance(individual, str) and individual in (programs := rows.texts("program")):
                individual = int(rows.texts("id")[programs.index(individual)])
            for operator, is_like in zip(
                *map(rows.texts, ("operator", "like_parent")), strict=True
            ):
                if is_like:  # it is empty for an individual without a parent
                    children[operator] += 1
                    like_parent[operator] += int(is_like)
        descent = _line_of_descent(lineage, individual) if isinstance(individual, int) else []
    except (OSError, LookupError, ValueError):
        raise damaged(path, "is not as the run wrote it") from None
    return Ancestry(descent, children, like_parent)
