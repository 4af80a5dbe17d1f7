"""Counts the ant programs of up to 11 nodes that eat all the food, by trying every one.

Langdon and Poli (1998, "Why ants are hard") count 12, all of 11 nodes.
"""

import functools
from collections.abc import Iterator
from itertools import product

from ant import ARITIES, NAMES, PELLETS, Ant

Program = tuple[str, ...]  # names in prefix order


def splits(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    """Yield every way to write `total` as an ordered sum of `parts` positive numbers."""
    return (sizes for sizes in product(range(1, total + 1), repeat=parts) if sum(sizes) == total)


def programs(size: int) -> Iterator[Program]:
    for name, arity in zip(NAMES, ARITIES, strict=True):
        for sizes in splits(size - 1, arity):
            for arguments in product(*map(subtrees, sizes)):
                yield sum(arguments, (name,))


@functools.cache
def subtrees(size: int) -> list[Program]:
    return list(programs(size))


def census(size: int) -> tuple[int, list[Program]]:
    """Return the number of programs with `size` nodes, and the ones that eat all the food."""
    ant, count, solutions = Ant(), 0, []
    for program in programs(size):
        count += 1
        if ant.run(program)[0] == PELLETS:
            solutions.append(program)
    return count, solutions


if __name__ == "__main__":
    for nodes in range(1, 12):
        total, found = census(nodes)
        print(f"{nodes:2} nodes: {total:9,} programs, {len(found)} solutions")
    print(*(" ".join(program) for program in found), sep="\n")
