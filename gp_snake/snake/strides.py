"""Programs that make each of their moves several times in a row.

With a stride of 2 the gene `f` is the program `(proc f f)`. Such a snake moves on a grid of 2 x 2
blocks and leaves no gap one cell wide. Most changes to such a program would break that pattern,
so the operators change its genes.
"""

from collections.abc import Sequence

import numpy as np

from gp_snake.gp.encoding import Encoding
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.packed import PackedTrees
from gp_snake.gp.ragged import Ragged
from gp_snake.snake.rules import TURNS


class Strides(Encoding):
    """In prefix order, a move of the genes is `proc MOVE`, `stride` - 1 times, and then `MOVE`."""

    def __init__(self, alphabet: Sequence[Node], stride: int) -> None:
        self._alphabet, self._stride = alphabet, stride
        self._proc = [node.name for node in alphabet].index("proc")
        self._is_move = np.array([node.name in TURNS for node in alphabet])
        example = "(proc f " * (stride - 1) + "f" + ")" * (stride - 1)
        self.demand = f"write every move {stride} times, like {example}, as stride {stride} does"

    def programs(self, genes: Sequence[Tree]) -> Sequence[Tree]:
        old = PackedTrees.of(genes, self._alphabet).codes
        moves = np.flatnonzero(self._is_move[old.items])
        added = 2 * (self._stride - 1)
        repeats = np.ones(len(old.items), np.intp)
        repeats[moves] += added
        codes, starts = np.repeat(old.items, repeats), moves + added * np.arange(len(moves))
        for offset in range(0, added, 2):
            codes[starts + offset] = self._proc
        bounds = old.bounds + added * np.searchsorted(moves, old.bounds)
        return PackedTrees(self._alphabet, Ragged(codes, bounds))

    def genes(self, programs: Sequence[Tree]) -> Sequence[Tree]:
        """A `proc` of the genes is never followed by a move, so every `proc MOVE` was added."""
        old = PackedTrees.of(programs, self._alphabet).codes
        procs = np.flatnonzero(old.items == self._proc)
        added = procs[self._is_move[old.items[procs + 1]]]
        is_kept = np.ones(len(old.items), np.bool_)
        is_kept[added] = is_kept[added + 1] = False
        bounds = old.bounds - 2 * np.searchsorted(added, old.bounds)
        return PackedTrees(self._alphabet, Ragged(old.items[is_kept], bounds))
