"""Programs that make each of their moves twice: the gene `f` is the program `(proc f f)`.

Such a snake moves on a grid of 2 x 2 blocks. Most changes to its program would break that pattern,
so the operators vary its *genes*: the same tree with each doubled move as one leaf.
"""

from collections.abc import Sequence

import numpy as np

from gp_snake.gp.language import Node, Tree
from gp_snake.gp.packed import PackedTrees
from gp_snake.gp.problem import Encoding
from gp_snake.gp.ragged import Ragged
from gp_snake.problems.snake.rules import TURNS


class Strides(Encoding):
    """Converts genes to programs and back. In prefix order, `MOVE` becomes `proc MOVE MOVE`."""

    demand = "write every move twice, like (proc f f), as a stride of 2 does"
    counting = " with each doubled move as one"

    def __init__(self, alphabet: Sequence[Node]) -> None:
        self._alphabet = alphabet
        self._proc = [node.name for node in alphabet].index("proc")
        self._is_move = np.array([node.name in TURNS for node in alphabet])

    def programs(self, genes: Sequence[Tree]) -> Sequence[Tree]:
        old = PackedTrees.of(genes, self._alphabet).codes
        is_move = self._is_move[old.items]
        codes, moves = np.repeat(old.items, np.where(is_move, 3, 1)), np.flatnonzero(is_move)
        codes[moves + 2 * np.arange(len(moves))] = self._proc
        bounds = old.bounds + 2 * np.searchsorted(moves, old.bounds)
        return PackedTrees(self._alphabet, Ragged(codes, bounds))

    def genes(self, programs: Sequence[Tree]) -> Sequence[Tree]:
        """Return the programs with each doubled move as one leaf.

        In a program, only a `proc` that doubles a move has a bare move as its first argument.
        """
        old = PackedTrees.of(programs, self._alphabet).codes
        procs = np.flatnonzero(old.items == self._proc)
        added = procs[self._is_move[old.items[procs + 1]]]
        is_kept = np.ones(len(old.items), np.bool_)
        is_kept[added] = is_kept[added + 1] = False
        bounds = old.bounds - 2 * np.searchsorted(added, old.bounds)
        return PackedTrees(self._alphabet, Ragged(old.items[is_kept], bounds))
