"""Monte Carlo tree search by UCT (Kocsis and Szepesvári, 2006), compiled.

A node's children are adjacent in the array, in random order, and are made on its second visit.
Once the tree is full it stops growing, and the search goes on from its leaves.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as at
from numpy.typing import NDArray

from gp_snake.base.jit import inlined, kernel, signed
from gp_snake.problems.boards.rows import RowGame
from gp_snake.problems.boards.search import playouts, position
from gp_snake.problems.boards.search.playouts import DRAW, random_below
from gp_snake.problems.boards.search.position import MAX_CELLS, Record

MAX_NODES = 2_000_000  # 64 MB, touched only as the tree grows
_UNDECIDED = -1  # in place of a winner

NODE = np.dtype(
    [
        # These two are cached so that a child's UCB score needs no square root or division.
        ("mean", np.float32),
        ("uncertainty", np.float32),  # 1 / sqrt(visits)
        ("visits", np.int64),
        ("half_points", np.int64),  # for the side whose move led to this node
        ("children", np.int32),  # the index of the first child
        ("count", np.int16),
        ("cell", np.int16),
    ]
)
STATE = np.dtype(
    [
        ("key", np.uint64),
        ("exploration", np.float64),
        *[(name, np.int64) for name in ("draws", "used", "length")],
        ("wins", np.int64, 3),  # by side, then draws
        # The nodes of the last simulation: the root, and then `length` more.
        ("path", np.int64, MAX_CELLS + 1),
        ("moves", np.int64, 8 * MAX_CELLS),  # scratch
        # For each cell, `children` of the last node to get it as a child. This finds duplicates.
        ("listed", np.int64, MAX_CELLS),
    ]
)
Nodes = NDArray[np.void]


@inlined
def _expand(state: Record, nodes: Nodes, node: Record, count: int) -> None:
    """Give the node one child for each distinct cell in `state.moves[:count]`."""
    node.children = state.used
    for left in range(count, 0, -1):
        place = at(random_below(state, left))
        cell, state.moves[place] = state.moves[place], state.moves[at(left - 1)]
        if state.listed[at(cell)] != node.children:
            state.listed[at(cell)] = node.children
            child = nodes[at(state.used)]
            child.cell, child.visits, child.half_points, child.count = cell, 0, 0, 0
            state.used += 1
    node.count = state.used - node.children


@inlined
def _select(state: Record, nodes: Nodes, node: Record) -> int:
    """Return the index of the child to visit.

    Each child is visited once first. After that, the choice is the child with the highest
    `mean + C * sqrt(ln(parent's visits) / visits)`.
    """
    first = signed(node.children)
    if not nodes[at(first + node.count - 1)].visits:
        return first + signed(node.visits) - 1  # the node's own first visit went to no child
    bonus = np.float32(state.exploration) * math.sqrt(math.log(np.float32(node.visits)))
    best, highest = first, np.float32(-1)
    for index in range(first, first + node.count):
        score = nodes[at(index)].mean + bonus * nodes[at(index)].uncertainty
        if score > highest:
            best, highest = index, score
    return best


@inlined
def _back_up(state: Record, nodes: Nodes, first_mover: int, winner: int) -> None:
    state.wins[at(winner)] += 1
    for ply in range(state.length + 1):
        node = nodes[at(state.path[ply])]
        node.visits += 1
        node.half_points += 1 if winner == DRAW else 2 * (winner ^ first_mover != ply & 1)
        share = np.float32(1) / np.float32(node.visits)
        node.mean, node.uncertainty = (
            np.float32(node.half_points) * share / np.float32(2),
            math.sqrt(share),
        )


def _search_loop(tactical: bool) -> Callable[[Record, Record, Nodes, Record, Nodes, int], None]:
    """Return the search kernel for tactical or for random playouts.

    Random playouts need no patterns, so their kernel does not update them.
    """

    def simulate(
        shape: Record, root: Any, scratch: Any, state: Record, nodes: Nodes, simulations: int
    ) -> None:
        stones, start = scratch[0], root[0]
        for _ in range(simulations):
            if tactical:
                scratch[0] = start
            else:
                for line in range(shape.line_count):
                    stones.lines[line, 0] = start.lines[line, 0]
                    stones.lines[line, 1] = start.lines[line, 1]
            node, side, length, winner = nodes[0], start.turn, 0, _UNDECIDED
            while winner == _UNDECIDED and node.visits:
                if not node.count:
                    if state.used + start.free > len(nodes):
                        break
                    if tactical:
                        count = playouts.sensible_moves(shape, stones, 2, state.moves)
                    else:
                        count = playouts.free_cells(shape, stones, state.moves)
                    _expand(state, nodes, node, count)
                length += 1
                state.path[at(length)] = index = _select(state, nodes, node)
                node = nodes[at(index)]
                if tactical:
                    wins = position.put(shape, stones, signed(node.cell), side)
                else:
                    wins = position.flip(shape, stones, node.cell, side)
                winner = side if wins else DRAW if length == start.free else _UNDECIDED
                side = 1 - side
            if winner == _UNDECIDED:
                if tactical:
                    winner = playouts.tactical_playout(shape, stones, state, state.moves)
                else:
                    winner = playouts.random_playout(shape, stones, state, side, state.moves)
            state.length = length
            _back_up(state, nodes, start.turn, winner)

    simulate.__qualname__ = f"simulate_tactical_{tactical}"  # numba's cache is keyed by this name
    return kernel(allocates=False)(simulate)


_LOOPS = {tactical: _search_loop(tactical) for tactical in (False, True)}


class Branch(NamedTuple):
    move: str
    visits: int
    win_rate: float  # for the side that makes the move; a draw counts as half


class Search:
    """A search tree for a game that is not over.

    The tree depends on `key`, but not on how the simulations are divided among calls of `run`.
    """

    def __init__(self, game: RowGame, key: int, tactical: bool, exploration: float) -> None:
        self._game, self._loop, self.simulations = game, _LOOPS[tactical], 0
        self._root = np.array([position.position_from_game(game)], position.STONES)
        self._scratch, self._state = self._root.copy(), np.zeros(1, STATE)[0]
        self._state["key"], self._state["exploration"], self._state["used"] = key, exploration, 1
        self._nodes = np.empty(MAX_NODES, NODE)
        self._nodes[0] = 0
        self._nodes[0]["visits"] = 1  # so that the first simulation already tries a move

    def run(self, simulations: int) -> None:
        shape = position.geometry(self._game.rules)
        self._loop(shape, self._root, self._scratch, self._state, self._nodes, simulations)
        self.simulations += simulations

    @property
    def wins(self) -> list[int]:
        """The numbers of simulations won by side 0, won by side 1, and drawn."""
        return list(map(int, self._state["wins"]))

    @property
    def size(self) -> int:
        return int(self._state["used"])

    def _branch(self, node: Record) -> Branch:
        visits = int(node["visits"])
        rate = int(node["half_points"]) / (2 * visits) if visits else 0.0
        return Branch(self._game.name_of(int(node["cell"])), visits, rate)

    def branches(self) -> list[Branch]:
        """Return the root's moves, the most visited first."""
        first, count = self._nodes[0]["children"], self._nodes[0]["count"]
        branches = map(self._branch, self._nodes[first : first + count])
        return sorted(branches, key=lambda branch: (-branch.visits, -branch.win_rate))

    def last_path(self) -> list[Branch]:
        """Return the nodes below the root that the last simulation went through."""
        return list(
            map(self._branch, self._nodes[self._state["path"][1 : self._state["length"] + 1]])
        )
