"""`engine` in chess: someone else's program, through UCI."""

import re
import time
from collections.abc import Iterator

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.problems.boards.chess.game import as_chess
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.players.player import Forfeit, Turn
from gp_snake.problems.boards.players.process import ExternalEngine, LineProcess, answer_timeout


def _parse_settings(text: str) -> dict[str, str]:
    """Parse an engine's options from text such as `Skill Level=0;Hash=16`."""
    pairs = [" ".join(part.split()).partition("=") for part in text.split(";") if part.strip()]
    if not all(value for _, _, value in pairs):
        raise InputError(f"engine: write set=NAME=VALUE;NAME=VALUE, not {quoted(text)}.")
    return {name.strip().lower(): value.strip() for name, _, value in pairs}


class UciEngine(ExternalEngine):
    def __init__(
        self, command: list[str], seconds: float, startup: float, depth: int | None, settings: str
    ) -> None:
        super().__init__(command, seconds, startup)
        self._go = f"go movetime {max(1, round(1000 * seconds))}" + f" depth {depth}" * bool(depth)
        self._settings = _parse_settings(settings)

    def _read_until(self, word: str, seconds: float, turn: Turn) -> Iterator[str]:
        """Yield the engine's lines, up to and including the first that starts with `word`."""
        assert self._process
        deadline, line = time.monotonic() + seconds, ""
        while line.split()[:1] != [word]:
            line = self._process.hear(deadline, turn.abandoned)
            yield line

    def _start(self, turn: Turn) -> LineProcess:
        self._process = process = LineProcess(self._command, "\n", "quit")
        process.say("uci")
        lines = self._read_until("uciok", self._startup, turn)
        found = (re.match(r"option name (.+?) type ", line) for line in lines)
        offered = {each[1].lower(): each[1] for each in found if each}
        for name, value in self._settings.items():
            if name not in offered:
                hint = suggestion(name, offered) if offered else "It has none."
                raise InputError(f"The engine has no option {quoted(name)}. {hint}")
            process.say(f"setoption name {offered[name]} value {value}")
        return process

    def _ask(self, game: Game, turn: Turn) -> str:
        game = as_chess(game, "engine")
        process = self._process or self._start(turn)
        if self._known_moves != game.moves[:-1]:
            process.say("ucinewgame", "isready")
            all(True for _ in self._read_until("readyok", self._startup, turn))
        moves = " ".join(move.uci() for move in game.board.move_stack)
        start = "startpos" if game.title == game.name else f"fen {game.board.root().fen()}"
        process.say(f"position {start} moves {moves}".removesuffix(" moves "), self._go)
        for line in self._read_until("bestmove", answer_timeout(self._seconds), turn):
            move = [*line.split(), "", ""][1].lower()
        if move not in game.legal_moves():
            raise Forfeit(f"played the illegal move {quoted(move)}")
        self._known_moves = [*game.moves, game.board.san(game.board.parse_uci(move))]
        return move
