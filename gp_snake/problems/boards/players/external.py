"""The base class of Gomocup and UCI engine players. Any error ends the engine's process."""

from abc import ABC, abstractmethod

from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.players.player import Decision, Turn
from gp_snake.problems.boards.players.process import LineProcess


class ExternalEngine(ABC):
    def __init__(self, command: list[str], seconds: float, startup: float) -> None:
        self._command, self._seconds, self._startup = command, seconds, startup
        self._process: LineProcess | None = None
        self._known_moves: list[str] | None = None  # the moves that the engine has on its board

    @abstractmethod
    def _ask(self, game: Game, turn: Turn) -> str:
        """Return the engine's move. Start the engine's process first if it is not running."""

    def choose(self, game: Game, turn: Turn) -> Decision:
        try:
            return Decision(self._ask(game, turn))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = self._known_moves = None
