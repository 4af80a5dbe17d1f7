"""`engine` in gomoku: someone else's program, through the Gomocup protocol."""

import re
import time

from gp_snake.base.errors import quoted
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.players.player import Forfeit, Turn
from gp_snake.problems.boards.players.process import ExternalEngine, LineProcess, answer_timeout
from gp_snake.problems.boards.rows import EMPTY, RowGame, as_rows

# Lines that are not answers. An engine may reply UNKNOWN to an INFO line.
_REMARK = re.compile(r"(MESSAGE|DEBUG|UNKNOWN)\b", re.IGNORECASE)
# Some engines, such as Rapfi, miss input just after they move. A pause of 20 ms has been enough.
_PAUSE_AFTER_ANSWER = 0.03
_NO_LIMIT = 2**31 - 1  # the protocol's `time_left` when a match has no clock


class GomocupEngine(ExternalEngine):
    _ready_at = 0.0

    def _say(self, *lines: str) -> None:
        assert self._process
        time.sleep(max(0, self._ready_at - time.monotonic()))
        self._process.say(*lines)

    def _read_answer(self, seconds: float, turn: Turn) -> str:
        assert self._process
        deadline = time.monotonic() + seconds
        while _REMARK.match(line := self._process.hear(deadline, turn.abandoned)):
            pass
        self._ready_at = time.monotonic() + _PAUSE_AFTER_ANSWER
        return line

    def _start(self, game: RowGame, turn: Turn) -> None:
        self._process = LineProcess(self._command, "\r\n", "END")
        self._say(f"START {game.rules.size}")
        if (reply := self._read_answer(self._startup, turn)).upper() != "OK":
            raise Forfeit(f"answered START with {quoted(reply, 100)}")
        limits = {"timeout_turn": round(1000 * self._seconds), "timeout_match": 0}
        settings = {**limits, "rule": int(game.rules.exact)}
        self._say(*(f"INFO {key} {value}" for key, value in settings.items()))
        self._known_moves = []

    def _ask(self, game: Game, turn: Turn) -> str:
        game = as_rows(game, "engine")
        size = game.rules.size
        if self._known_moves and self._known_moves != game.moves[:-1]:
            # This is another game, or a move was undone. Only START is sure to clear the engine's
            # board.
            self.close()
        if not self._process:
            self._start(game, turn)
        self._say(f"INFO time_left {_NO_LIMIT}")
        stones = [f"{cell % size},{cell // size}" for cell in map(game.cell_of, game.moves)]
        if not stones:
            self._say("BEGIN")
        elif self._known_moves == game.moves[:-1]:
            self._say(f"TURN {stones[-1]}")
        else:
            fields = [f"{at},{1 if i % 2 == game.turn else 2}" for i, at in enumerate(stones)]
            self._say("BOARD", *fields, "DONE")
        reply = self._read_answer(answer_timeout(self._seconds), turn)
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
            self._read_answer(answer_timeout(0), turn)
        self._known_moves = [*game.moves, move]
        return move
