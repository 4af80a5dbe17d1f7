"""The reference player: it walks the tree for every move. The engine is tested against it."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from gp_snake.gp.language import Tree, children
from gp_snake.problems.snake.game import UNFINISHED, Game, Trace
from gp_snake.problems.snake.language import BUILT_IN, Dialect
from gp_snake.problems.snake.rules import TURNS, Rules
from gp_snake.problems.snake.sensors import BIT_NUMBERS, BITS, TABULATED, USER_NUMBERS
from gp_snake.problems.snake.sensors.board import board_of
from gp_snake.problems.snake.sensors.user import sensor_board_of


def sense(number: int, game: Game, dialect: Dialect = BUILT_IN) -> bool:
    """Return the answer of sensor `number` in the game's position, computed in plain Python."""
    sensor = dialect.sensors[number]
    if number < len(TABULATED):
        return bool(sensor.holds(game, sensor.argument))
    board = sensor_board_of(game) if number in USER_NUMBERS else board_of(game)
    return bool(sensor.holds(board, sensor.argument))


class Decision(NamedTuple):
    """A move, and the steps that the program took to reach it since its previous move."""

    move: str
    nodes: tuple[int, ...]  # the action nodes that were visited, ending with the move's node
    asked: tuple[tuple[int, bool], ...]  # each sensor's number and its answer, in order
    bits: tuple[bool, ...]  # the memory, as the move leaves it


class Player:
    """Runs a program. It uses stacks in place of recursion, so a tree may have any depth.

    Args:
        tree: The program.
        dialect: The language that the program is written in.
        senses: A function to call in place of `sense`, with a sensor's number and the game.
    """

    def __init__(
        self,
        tree: Tree,
        dialect: Dialect = BUILT_IN,
        senses: Callable[[int, Game], bool] | None = None,
    ) -> None:
        self.dialect = dialect
        self.names = [node.name for node in tree]
        self.arguments = children(tree)
        self.visits: Counter[int] = Counter()  # how often each node has been reached
        self._senses = senses or functools.partial(sense, dialect=dialect)
        self._asked: list[tuple[int, bool]] = []
        self._bits = [False] * len(BITS)

    def decisions(self, game: Game) -> Iterator[Decision]:
        """Yield the program's decisions without end.

        The caller must make each move in `game` before it asks for the next decision.
        """
        pending: list[int] = []
        passed: list[int] = []
        self._bits = [False] * len(BITS)
        while True:
            node = pending.pop() if pending else 0
            self.visits[node] += 1
            passed.append(node)
            name, arguments = self.names[node], self.arguments[node]
            if name in TURNS:
                decision = Decision(name, tuple(passed), tuple(self._asked), tuple(self._bits))
                passed, self._asked = [], []
                yield decision
            elif name == "proc":
                pending += reversed(arguments)
            elif change := self.dialect.changes.get(name):
                self._bits[change.bit] = change.value
                pending += arguments
            elif name == "if":
                pending.append(arguments[1 if self._holds(arguments[0], game) else 2])
            else:
                pending.append(arguments[0 if self._ask(self.dialect.branches[name], game) else 1])

    def moves(self, game: Game) -> Iterator[str]:
        return (decision.move for decision in self.decisions(game))

    def _ask(self, sensor: int, game: Game) -> bool:
        is_bit = sensor in BIT_NUMBERS
        holds = self._bits[BIT_NUMBERS.index(sensor)] if is_bit else self._senses(sensor, game)
        self._asked.append((sensor, holds))
        return holds

    def _holds(self, condition: int, game: Game) -> bool:
        """Evaluate the condition at this node. `and` and `or` short-circuit."""
        value = False
        # Each item is a node, and whether `value` already holds the value of its first argument.
        pending = [(condition, False)]
        while pending:
            node, first_is_done = pending.pop()
            name, arguments = self.names[node], self.arguments[node]
            self.visits[node] += not first_is_done
            if name in self.dialect.conditions:
                value = self._ask(self.dialect.conditions[name], game)
            elif not first_is_done:
                pending += [(node, True), (arguments[0], False)]
            elif name == "not":
                value = not value
            elif value == (name == "and"):  # otherwise the first argument has settled it
                pending.append((arguments[1], False))
        return value

    def play(self, rules: Rules, key: int, number: int, max_moves: int | None = None) -> Trace:
        """Play game `number` of stream `key`, to its end or for `max_moves`."""
        game = Game.numbered(rules, key, number)
        foods, moves = [game.food], []
        for move in islice(self.moves(game), max_moves):
            game.move(TURNS[move])
            moves.append(move)
            if game.ending:
                break
            if game.hunger == 0:
                foods.append(game.food)
        return Trace(foods, "".join(moves[: game.time]), game.ending or UNFINISHED, game.start)
