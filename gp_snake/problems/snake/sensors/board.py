"""The `Board` that asked built-in sensors read, in both the reference game and the engine."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.jit import inlined
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.rules import HEADINGS, Cell, Rules

WORK_ROWS = 12  # the rows of `Board.work`, which `streets` names
CACHED_RULES = 64  # the size of the caches by rules: more rules than a generation can train on


class Grid(NamedTuple):
    """The board's geometry, which is fixed by the rules.

    A cell is a single index, `(y + 1) * stride + x + 1`. Walls surround the board, so every cell on
    it has four neighbours, and cell 0 is always a wall. The stride is over twice the width, so that
    the difference of two cells determines their offset in both x and y.
    """

    width: int
    height: int
    stride: int
    starvation: int
    free_cells: int
    steps: NDArray[np.int64]  # for each heading, what a move adds to a cell
    columns: NDArray[np.int16]  # for each cell, its x
    rows: NDArray[np.int16]  # for each cell, its y
    cycle: NDArray[np.int32]  # for each cell, its place on the Hamiltonian cycle
    blocks: NDArray[np.int32]  # for each cell, its 2 x 2 block; the border is one last block


class Board(NamedTuple):
    """A game between two moves. The head, the tail and the food are cells of the `Grid`."""

    grid: Grid
    blocked: NDArray[np.uint8]  # for each cell, 1 for wall or snake; the tail's cell is 0
    head: int
    heading: int
    tail: int
    next_tail: int  # the body's cell next to the tail; meaningless for a snake of length 1
    food: int
    length: int
    hunger: int
    marks: NDArray[np.int64]  # scratch space for the searches in `space`, to mark visited cells
    stack: NDArray[np.int64]  # scratch space for the cells that a search has yet to visit
    # For each cell of the body, `origin` plus the next cell towards the head.
    links: NDArray[np.uint32]
    origin: int  # where the game's cells start in the engine's arena; 0 for the reference game
    # Scratch space for `streets`, shaped (WORK_ROWS, cells). `work[0, 0]` must be reset to 0 for
    # each new position.
    work: NDArray[np.int32]


@inlined
def step(board: Board, turn: int) -> int:
    """Return the number to add to the head's cell for a move with this turn."""
    return int(board.grid.steps[(board.heading + turn) & 3])


def index_of(grid: Grid, cell: Cell) -> int:
    return (cell[1] + 1) * grid.stride + cell[0] + 1


def hamiltonian_cycle(rules: Rules) -> list[Cell]:
    """Return a closed path through every cell, or an empty list if both sides are odd.

    The cycle runs straight along one wall, and then zigzags back. It runs in the direction that the
    starting snake faces, so following it is safe from the first move.
    """
    width, height = rules.width, rules.height
    if height % 2 == 0:
        cycle = [(0, y) for y in range(height)]
        for y in reversed(range(height)):  # odd rows run east, even rows west
            cycle += [(x, y) for x in (range(1, width) if y % 2 else range(width - 1, 0, -1))]
        start_row_runs_backwards = not rules.starts_in_corner and height // 2 % 2
        return cycle[::-1] if start_row_runs_backwards else cycle
    if width % 2 == 0:
        cycle = [(x, height - 1) for x in range(width)]
        for x in reversed(range(width)):  # odd columns run north, even columns south
            cycle += [(x, y) for y in (range(height - 2, -1, -1) if x % 2 else range(height - 1))]
        return cycle
    return []


@functools.lru_cache(maxsize=CACHED_RULES)
def grid_of(rules: Rules) -> Grid:
    stride, across = 2 * rules.width + 1, (rules.width + 1) // 2
    rows, columns = np.divmod(np.arange(stride * (rules.height + 2)), stride)
    grid = Grid(
        rules.width,
        rules.height,
        stride,
        rules.starvation,
        rules.free_cells,
        steps=np.array([dy * stride + dx for dx, dy in HEADINGS], np.int64),
        columns=(columns - 1).astype(np.int16),
        rows=(rows - 1).astype(np.int16),
        cycle=np.zeros(len(rows), np.int32),
        blocks=((rows - 1) // 2 * across + (columns - 1) // 2).astype(np.int32),
    )
    grid.blocks[_border(grid)] = across * ((rules.height + 1) // 2)
    for place, cell in enumerate(hamiltonian_cycle(rules)):
        grid.cycle[index_of(grid, cell)] = place
    return grid


def _border(grid: Grid) -> NDArray[np.bool_]:
    x, y = grid.columns, grid.rows
    return (x < 0) | (x >= grid.width) | (y < 0) | (y >= grid.height)


@functools.lru_cache(maxsize=CACHED_RULES)
def walls_of(rules: Rules) -> NDArray[np.uint8]:
    """Return `Board.blocked` without a snake. The array is cached, so change only a copy."""
    grid = grid_of(rules)
    walls = _border(grid).astype(np.uint8)
    walls[[index_of(grid, cell) for cell in rules.walls]] = 1
    return walls


def work_for(cells: int) -> NDArray[np.int32]:
    """Return a new `Board.work` for a grid with this many cells."""
    return np.zeros((WORK_ROWS, cells), np.int32)


def board_of(game: Game) -> Board:
    grid = grid_of(game.rules)
    body = [index_of(grid, cell) for cell in game.body]
    blocked = walls_of(game.rules).copy()
    blocked[body[:-1]] = 1
    links = np.zeros(len(blocked), np.uint32)
    links[body[1:]] = body[:-1]
    return Board(
        grid,
        blocked,
        head=body[0],
        heading=game.heading,
        tail=body[-1],
        next_tail=body[-2:][0],
        food=index_of(grid, game.food),
        length=len(body),
        hunger=game.hunger,
        marks=np.zeros(len(blocked), np.int64),
        stack=np.zeros(len(blocked), np.int64),
        links=links,
        origin=0,
        work=work_for(len(blocked)),
    )
