"""What the engine players share, whatever their protocol: a process that a fault ends."""

from abc import ABC, abstractmethod

from gp_snake.boards.game import Game
from gp_snake.boards.players.player import Decision, Turn
from gp_snake.boards.players.process import LineProcess


class ExternalEngine(ABC):
    def __init__(self, command: list[str], seconds: float, startup: float) -> None:
        self._command, self._seconds, self._startup = command, seconds, startup
        self._process: LineProcess | None = None
        self._known: list[str] | None = None  # the moves that the engine has on its board

    @abstractmethod
    def _ask(self, game: Game, turn: Turn) -> str:
        """The engine's move, starting its process if there is none."""

    def choose(self, game: Game, turn: Turn) -> Decision:
        try:
            return Decision(self._ask(game, turn))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = self._known = None
