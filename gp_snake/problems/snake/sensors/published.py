"""The nine published sensors, as plain functions of the reference game.

The engine never calls them during a game. `engine/percepts.py` tabulates their answers once, for
every situation. So they may depend only on what a situation holds: the heading, the cells around
the head, and roughly where the food is.
"""

from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.rules import Cell


def inspected_cell(game: Game, turn: int) -> Cell:
    """Return the cell that a sensor looks at for this turn."""
    (x, y), (dx, dy) = game.head, game.direction(turn)
    # The quirks repeat a mistake of the 2014 program, which added dx to y.
    return (x + dx, y + dx) if game.rules.has_quirks else (x + dx, y + dy)


def danger(game: Game, turn: int) -> bool:
    cell = inspected_cell(game, turn)
    return (game.is_wall(cell) or cell in game.body) and game.neighbour(turn) != game.tail


def food_next(game: Game, turn: int) -> bool:
    return inspected_cell(game, turn) == game.food


def food_towards(game: Game, turn: int) -> bool:
    (x, y), (dx, dy) = game.head, game.direction(turn)
    return (game.food[0] - x) * dx + (game.food[1] - y) * dy > 0
