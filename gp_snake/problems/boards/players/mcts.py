"""`mcts`: the most visited move of a UCT search, unless a win in one must be taken or blocked."""

import math
from typing import Annotated, Literal

from pydantic import Field

from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.players.player import Candidate, Decision, Player, Seconds, Turn
from gp_snake.problems.boards.rows import as_rows
from gp_snake.problems.boards.search import position, uct

MAX_SIMULATIONS = 1_000_000_000
_DEFAULT_SIMULATIONS = 10_000
_SIMULATIONS_PER_CLOCK_CHECK = 500  # these take a few milliseconds at most


class MonteCarlo(Player):
    def __init__(
        self,
        game: Game,
        *,
        simulations: Annotated[int, Field(ge=1, le=MAX_SIMULATIONS)] | None = None,
        seconds: Seconds | None = None,
        playouts: Literal["random", "tactical"] = "random",
        c: Annotated[float, Field(ge=0, le=100)] = math.sqrt(2),
    ) -> None:
        self.simulations = simulations or (MAX_SIMULATIONS if seconds else _DEFAULT_SIMULATIONS)
        self._seconds, self._tactical, self._exploration = seconds, playouts == "tactical", c
        self.new_search(game, 0).run(1)  # loads the kernels before any clock runs
        position.forced_cell(as_rows(game, "mcts"))

    def new_search(self, game: Game, key: int) -> uct.Search:
        return uct.Search(as_rows(game, "mcts"), key, self._tactical, self._exploration)

    def is_done(self, search: uct.Search, turn: Turn) -> bool:
        return search.simulations >= self.simulations or turn.is_over(self._seconds)

    def search(self, game: Game, turn: Turn) -> uct.Search:
        search = self.new_search(game, turn.key)
        while not search.simulations or not self.is_done(search, turn):
            search.run(min(_SIMULATIONS_PER_CLOCK_CHECK, self.simulations - search.simulations))
        return search

    def choose(self, game: Game, turn: Turn) -> Decision:
        rows = as_rows(game, "mcts")
        if (cell := position.forced_cell(rows)) is not None:
            return Decision(rows.name_of(cell))
        branches = self.search(game, turn).branches()[:5]
        candidates = (Candidate(b.move, f"{b.win_rate:.0%}") for b in branches if b.visits)
        return Decision(branches[0].move, tuple(candidates))
