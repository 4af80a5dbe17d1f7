"""The compiled sensors for one question at a time, so that Python can walk a tree at speed."""

from gp_snake.jit import kernel
from gp_snake.snake import reference
from gp_snake.snake.engine.lanes import sense
from gp_snake.snake.game import Game
from gp_snake.snake.language import Dialect
from gp_snake.snake.rules import Rules
from gp_snake.snake.sensors import FIRST_USER_SENSOR, TABULATED
from gp_snake.snake.sensors.board import Board, board_of, grid_of, index_of


@kernel(allocates=False)
def _answer(board: Board, number: int) -> bool:
    return sense(board, number)


class QuickSenses:
    """Answers as `reference.sense` does. It keeps its board from one move of a game to the next."""

    def __init__(self, rules: Rules, dialect: Dialect) -> None:
        self._grid, self._dialect = grid_of(rules), dialect
        self._game: Game | None = None
        self._time = -1

    def __call__(self, number: int, game: Game) -> bool:
        if not len(TABULATED) <= number < FIRST_USER_SENSOR:
            return reference.sense(number, game, self._dialect)
        if game is not self._game or game.time > self._time + 1 or len(game.body) == 1:
            self._board = board_of(game)
        elif game.time > self._time:
            self._board = self._one_move_on(game)
        self._game, self._time = game, game.time
        return _answer(self._board, number)

    def _one_move_on(self, game: Game) -> Board:
        grid, old = self._grid, self._board
        head, tail = index_of(grid, game.head), index_of(grid, game.tail)
        old.blocked[head], old.blocked[tail] = 1, 0
        old.links[old.head], old.work[0, 0] = head, 0
        return old._replace(
            head=head,
            heading=game.heading,
            tail=tail,
            next_tail=index_of(grid, game.body[-2]),
            food=index_of(grid, game.food),
            length=len(game.body),
            hunger=game.hunger,
        )
