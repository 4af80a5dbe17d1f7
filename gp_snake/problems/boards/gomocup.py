"""Serving a built-in player as a Gomocup engine, for the Piskvork tournament manager."""

import dataclasses
import re
import time
from collections.abc import Callable, Iterable

from gp_snake.base.errors import InputError, quoted
from gp_snake.gp.streams import stream_key
from gp_snake.problems.boards.players.player import Forfeit, Player, Turn
from gp_snake.problems.boards.rows import EMPTY, MAX_SIZE, RowGame, RowRules
from gp_snake.version import __version__

_DEFAULT_TURN_MS = 30_000
# A move uses only part of its time, since the manager's clock also counts the time in the pipes.
_SHARE_USED, _RESERVE_SECONDS = 0.85, 0.02
_MOVES_TO_PLAN_FOR = 20
# The bits of `rule`: 1 is exactly five in a row, 2 continuous play, 4 renju and 8 caro.
_EXACT, _UNSUPPORTED = 1, 2 | 4 | 8


class _Engine:
    def __init__(self, rules: RowRules, player: Player, seed: int) -> None:
        self.rules, self.player, self.seed = rules, player, seed
        self.stones: dict[int, bool] | None = None  # for each taken cell, whether the stone is ours
        self.board: list[str] | None = None  # the lines of a BOARD that is being sent
        self.info = {"timeout_turn": _DEFAULT_TURN_MS, "rule": int(rules.exact)}

    def _parse_cell(self, text: str) -> int:
        found, size = re.fullmatch(r"\s*(\d{1,9})\s*,\s*(\d{1,9})\s*", text), self.rules.size
        if not found or max(map(int, found.groups())) >= size:
            raise InputError(f"{quoted(text)} is not a cell from 0,0 to {size - 1},{size - 1}")
        return int(found[2]) * size + int(found[1])

    def _with_stone(self, stones: dict[int, bool], text: str, ours: bool) -> dict[int, bool]:
        if (cell := self._parse_cell(text)) in stones:
            raise InputError(f"{text.strip()} is taken")
        return {**stones, cell: ours}

    def _seconds_for_move(self) -> float:
        limits = [self.info["timeout_turn"] / 1000]
        if self.info.get("timeout_match") != 0:  # 0 means no limit
            left = self.info.get("time_left", self.info.get("timeout_match"))
            limits += [] if left is None else [left / 1000 / _MOVES_TO_PLAN_FOR]
        return max(0.0, min(limits) * _SHARE_USED - _RESERVE_SECONDS)

    def _move(self, stones: dict[int, bool], asked_at: float) -> str:
        if self.info["rule"] & _UNSUPPORTED:
            raise InputError("only the rules 0 (five or more) and 1 (exactly five) are played")
        game = RowGame(dataclasses.replace(self.rules, exact=bool(self.info["rule"] & _EXACT)))
        game.turn = len(stones) % 2
        for cell, ours in stones.items():
            game.owners[cell] = game.turn if ours else 1 - game.turn
        if EMPTY not in game.owners:
            raise InputError("the board is full")
        turn = Turn(stream_key(self.seed, len(stones)), self._seconds_for_move(), began=asked_at)
        cell = game.cell_of(self.player.choose(game, turn).move)
        self.stones = {**stones, cell: True}
        return f"{cell % self.rules.size},{cell // self.rules.size}"

    def _start(self, size: str) -> str:
        if not re.fullmatch("[0-9]{1,2}", size) or not self.rules.k <= int(size) <= MAX_SIZE:
            raise InputError(f"the size must be from {self.rules.k} to {MAX_SIZE}")
        self.rules, self.stones = dataclasses.replace(self.rules, size=int(size)), {}
        return "OK"

    def _finish_board(self, asked_at: float) -> str:
        lines, self.board, stones = self.board or [], None, dict[int, bool]()
        if self.stones is None:
            raise InputError("send START first")
        for line in lines:
            place, _, field = line.rpartition(",")
            if field.strip() not in ("1", "2"):
                raise InputError(f"{quoted(line)} is not x,y,1 or x,y,2")
            stones = self._with_stone(stones, place, field.strip() == "1")
        return self._move(stones, asked_at)

    def reply(self, line: str, asked_at: float) -> str | None:
        command, argument = [*line.upper().split(None, 1), ""][:2]
        if self.board is not None:
            if command == "DONE":
                return self._finish_board(asked_at)
            # Append the line, but keep at most one line more than the largest board has cells.
            self.board[MAX_SIZE**2 :] = [line]
        elif command == "BOARD":
            self.board = []
        elif command == "INFO":
            if found := re.fullmatch(
                r"(timeout_\w+|time_left|rule)\s+(-?\d{1,18})", argument.lower()
            ):
                self.info[found[1]] = int(found[2])
        elif command == "ABOUT":
            return f'name="gp-snake", version="{__version__}"'
        elif command == "START":
            return self._start(argument)
        elif command not in ("RESTART", "BEGIN", "TURN", "TAKEBACK"):
            return f"UNKNOWN command {quoted(command)}"
        elif self.stones is None:
            raise InputError("send START first")
        elif command == "RESTART":
            return self._start(str(self.rules.size))
        elif command == "TAKEBACK":
            if self.stones.pop(self._parse_cell(argument), None) is None:
                raise InputError(f"{argument} is empty")
            return "OK"
        else:
            stones = (
                self._with_stone(self.stones, argument, False) if command == "TURN" else self.stones
            )
            return self._move(stones, asked_at)
        return None


def serve(
    rules: RowRules, player: Player, seed: int, lines: Iterable[str], say: Callable[[str], None]
) -> None:
    """Answer the manager's lines until END, or until they run out."""
    engine = _Engine(rules, player, seed)
    for line in map(str.strip, lines):
        if line.upper() == "END":
            return
        try:
            reply = engine.reply(line, time.monotonic()) if line else None
        except (InputError, Forfeit) as error:
            reply = f"ERROR {error}"
        if reply:
            say(reply)
