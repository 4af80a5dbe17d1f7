"""`engine` in gomoku: someone else's program, through the Gomocup protocol."""

import re
import time

from gp_snake.boards.game import Game
from gp_snake.boards.players.external import ExternalEngine
from gp_snake.boards.players.player import Forfeit, Turn
from gp_snake.boards.players.process import LineProcess, allowance
from gp_snake.boards.rows import EMPTY, RowGame, as_rows
from gp_snake.errors import quoted

_REMARK = re.compile(r"(MESSAGE|DEBUG|UNKNOWN)\b", re.IGNORECASE)  # UNKNOWN: to an INFO
# Rapfi, for one, does not listen for a moment after it has moved. 20 ms have proved to be enough.
_DEAF_SECONDS = 0.03
_NO_LIMIT = 2**31 - 1  # the protocol's `time_left` when a match has no clock


class GomocupEngine(ExternalEngine):
    _listens_from = 0.0

    def _say(self, *lines: str) -> None:
        assert self._process
        time.sleep(max(0, self._listens_from - time.monotonic()))
        self._process.say(*lines)

    def _answer(self, seconds: float, turn: Turn) -> str:
        assert self._process
        deadline = time.monotonic() + seconds
        while _REMARK.match(line := self._process.hear(deadline, turn.abandoned)):
            pass
        self._listens_from = time.monotonic() + _DEAF_SECONDS
        return line

    def _start(self, game: RowGame, turn: Turn) -> None:
        self._process = LineProcess(self._command, "\r\n", "END")
        self._say(f"START {game.rules.size}")
        if (reply := self._answer(self._startup, turn)).upper() != "OK":
            raise Forfeit(f"answered START with {quoted(reply, 100)}")
        limits = {"timeout_turn": round(1000 * self._seconds), "timeout_match": 0}
        settings = {**limits, "rule": int(game.rules.exact)}
        self._say(*(f"INFO {key} {value}" for key, value in settings.items()))
        self._known = []

    def _ask(self, game: Game, turn: Turn) -> str:
        game = as_rows(game, "engine")
        size = game.rules.size
        if self._known and self._known != game.moves[:-1]:
            self.close()  # another game, or an undo: only START is sure to clear its board
        if not self._process:
            self._start(game, turn)
        self._say(f"INFO time_left {_NO_LIMIT}")
        stones = [f"{cell % size},{cell // size}" for cell in map(game.cell_of, game.moves)]
        if not stones:
            self._say("BEGIN")
        elif self._known == game.moves[:-1]:
            self._say(f"TURN {stones[-1]}")
        else:
            fields = [f"{at},{1 if i % 2 == game.turn else 2}" for i, at in enumerate(stones)]
            self._say("BOARD", *fields, "DONE")
        reply = self._answer(allowance(self._seconds), turn)
        found = re.fullmatch(r"(?:SUGGEST\s+)?(-?\d{1,9})\s*,\s*(-?\d{1,9})", reply)
        if not found:
            raise Forfeit(f"answered {quoted(reply, 100)}, which is not a move")
        x, y = map(int, found.groups())
        if not (0 <= x < size and 0 <= y < size):
            raise Forfeit(f"played the illegal move {x},{y}, off the board")
        if game.owners[y * size + x] != EMPTY:
            raise Forfeit(f"played the illegal move {x},{y}, on a stone")
        move = game.name_of(y * size + x)
        if reply.startswith("SUGGEST"):
            self._say(f"PLAY {x},{y}")
            self._answer(allowance(0), turn)
        self._known = [*game.moves, move]
        return move
