"""A generation stored as one byte for each node. DEAP trees are made only on demand."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import overload

import numpy as np

from gp_snake.gp.language import Node, Tree
from gp_snake.gp.ragged import Ragged
from gp_snake.gp.scores import Indices

MAX_ALPHABET = 256


@dataclass(frozen=True)
class PackedTrees(Sequence[Tree]):
    """A sequence of trees, each stored as a row of one-byte codes and unpacked when it is read."""

    alphabet: Sequence[Node]  # the nodes of a primitive set; a code is an index into this list
    codes: Ragged
    first_id: int | None = None  # the id of the first tree: see `with_ids`

    @classmethod
    def of(cls, trees: Sequence[Tree], alphabet: Sequence[Node]) -> "PackedTrees":
        """Pack the trees. Trees that were already packed with this alphabet keep their codes."""
        if isinstance(trees, PackedTrees) and trees.alphabet is alphabet:
            return trees
        code_of = {node.name: code for code, node in enumerate(alphabet)}

        def codes_of(tree: Tree) -> bytes:
            packed_by, codes = tree._packed
            return codes if packed_by is alphabet else bytes([code_of[node.name] for node in tree])

        return cls(alphabet, Ragged.of(map(codes_of, trees), np.uint8))

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, index: int) -> Tree: ...

    @overload
    def __getitem__(self, index: slice) -> list[Tree]: ...

    def __getitem__(self, index: int | slice) -> Tree | list[Tree]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        place = range(len(self))[index]
        tree = Tree(map(self.alphabet.__getitem__, codes := self.codes[place].tobytes()))
        if self.first_id is not None:
            # An algorithm may keep the tree and breed from it many times, so it keeps its codes.
            tree._individual, tree._packed = self.first_id + place, (self.alphabet, codes)
        return tree

    def __iter__(self) -> Iterator[Tree]:
        if self.first_id is not None:
            return map(self.__getitem__, range(len(self)))
        data, node_of = self.codes.items.tobytes(), self.alphabet.__getitem__
        bounds = pairwise(self.codes.bounds.tolist())
        return (Tree(map(node_of, data[start:end])) for start, end in bounds)


def with_ids(trees: Sequence[Tree], first: int) -> Sequence[Tree]:
    """Return copies of scored trees that carry their ids, which count up from `first`."""
    if isinstance(trees, PackedTrees):
        return dataclasses.replace(trees, first_id=first)
    copies = list(map(Tree, trees))
    for individual, tree in enumerate(copies, first):
        tree._individual = individual
    return copies


def sizes_of(trees: Sequence[Tree]) -> Indices:
    if isinstance(trees, PackedTrees):
        return trees.codes.sizes
    return np.fromiter(map(len, trees), np.intp, len(trees))
