"""Serving a built-in player as a UCI engine.

The chess players answer at once, so there is never a search to stop.
"""

from collections.abc import Callable, Iterable

from gp_snake.base.errors import InputError, quoted
from gp_snake.gp.streams import stream_key
from gp_snake.problems.boards.chess.game import ChessGame
from gp_snake.problems.boards.players.player import Forfeit, Player, Turn
from gp_snake.version import __version__

_COMMANDS = {"uci", "isready", "ucinewgame", "position", "go", "stop", "ponderhit", "quit"}
_NO_MOVE = "0000"


def _parse_position(words: list[str]) -> ChessGame:
    split = words.index("moves") if "moves" in words else len(words)
    game = ChessGame(" ".join(words[1:split])) if words[:1] == ["fen"] else ChessGame()
    for text in words[split + 1 :]:
        try:
            game.moves.append(game.board.san_and_push(game.board.parse_uci(text.lower())))
        except ValueError:
            raise InputError(f"{quoted(text)} is not legal") from None
    game.outcome = None  # the manager decides whether a draw is claimed
    return game


def _best_move(player: Player, game: ChessGame | None, words: list[str], key: int) -> str:
    if not game or not (legal := game.legal_moves()):
        return _NO_MOVE
    decision = player.choose(game, Turn(key))
    # the moves listed after `searchmoves`, if any
    allowed = [word for word in words if word in legal] or legal
    preferred = [decision.move, *(each.move for each in decision.candidates), *allowed]
    return next(move for move in preferred if move in allowed)


def serve(player: Player, seed: int, lines: Iterable[str], say: Callable[[str], None]) -> None:
    """Answer the manager's lines until `quit`, or until they run out."""
    game: ChessGame | None = ChessGame()
    # After `go ponder` or `go infinite`, the move is held back until `stop` or `ponderhit`.
    pending_move, go_count = None, 0
    for line in lines:
        words = line.split()
        # The protocol says to skip unknown words at the start of a line.
        while words and words[0] not in {*_COMMANDS, "setoption"}:
            del words[0]
        command = words.pop(0) if words else ""
        if command == "quit":
            return
        if command == "uci":
            say(f"id name gp-snake {__version__}\nid author gp-snake\nuciok")
        elif command == "isready":
            say("readyok")
        elif command == "position":
            try:
                game = _parse_position(words)
            except InputError as error:
                game = None
                say(f"info string {error}")
        elif command == "go":
            try:
                pending_move, go_count = (
                    _best_move(player, game, words, stream_key(seed, go_count)),
                    go_count + 1,
                )
            except Forfeit as forfeit:
                pending_move = _NO_MOVE
                say(f"info string {forfeit}")
        is_at_once = command == "go" and not {"infinite", "ponder"} & set(words)
        if pending_move and (is_at_once or command in ("stop", "ponderhit")):
            say(
                f"info depth 1 pv {pending_move}\n" * (pending_move != _NO_MOVE)
                + f"bestmove {pending_move}"
            )
            pending_move = None
