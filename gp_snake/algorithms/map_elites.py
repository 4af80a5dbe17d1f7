"""MAP-Elites (Mouret and Clune, 2015)."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from gp_snake.algorithms.archives import Grid, best_of_each_cell
from gp_snake.algorithms.tools import Tools, children_of
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Floats, Scores
from gp_snake.gp.selection import uniform, uses_fitness

_EMPTY = -1


@uses_fitness("order")
class MapElites:
    """Keeps the fittest program in each cell of a grid, and draws parents from all cells alike.

    The first generation is random. A new program takes its cell if the cell is empty or holds a
    less fit elite.
    """

    def __init__(
        self,
        goal: str | None,
        *,
        grid: Mapping[str, Sequence[float]] | None = None,
        floor: float | None = None,
    ) -> None:
        assert grid is not None, "the config fills in the problem's default"
        self.goal = goal
        self.floor = floor
        self.grid = {name: list(bounds) for name, bounds in grid.items()}
        # For each filled cell, its index in `elites`, `log_fitness` and `scores`.
        self.places: dict[int, int] = {}
        self.elites: list[Tree] = []
        self.log_fitness: Floats = np.empty(0)
        self.scores: Floats = np.empty(0)

    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        if not self.elites:
            return tools.initial(rng, count)
        return children_of(rng, tools, self.elites, count, partial(uniform, rng, len(self.elites)))

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        valid, cells = scores.measures.valid_rows, np.empty(len(scores), np.intp)
        cells[valid] = Grid(self.grid).cells(scores.measures.take(valid))
        rows = valid[best_of_each_cell(cells[valid], scores.log_fitness[valid])]
        places = np.array([self.places.get(cell, _EMPTY) for cell in cells[rows].tolist()], np.intp)
        is_filled = places != _EMPTY
        founders, rivals, held = rows[~is_filled], rows[is_filled], places[is_filled]

        wins = scores.log_fitness[rivals] > self.log_fitness[held]
        winners, taken = rivals[wins], held[wins]
        self.log_fitness[taken] = scores.log_fitness[winners]
        self.scores[taken] = scores.measures.score[winners]
        for row, place in zip(winners.tolist(), taken.tolist(), strict=True):
            self.elites[place] = trees[row]

        self.log_fitness = np.append(self.log_fitness, scores.log_fitness[founders])
        self.scores = np.append(self.scores, scores.measures.score[founders])
        for row in founders.tolist():
            self.places[int(cells[row])] = len(self.elites)
            self.elites.append(trees[row])

    def members(self) -> Sequence[Tree]:
        return self.elites

    def kept(self) -> Sequence[Tree]:
        return self.elites

    def log(self) -> Mapping[str, float]:
        return Grid(self.grid, self.goal, self.floor).figures_of_cells(self.scores)
