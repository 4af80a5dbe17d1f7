"""Chess as a `Game`. The rules come from python-chess."""

import datetime
import re
import unicodedata

import chess
import chess.pgn

from gp_snake.base.errors import InputError, quoted
from gp_snake.problems.boards.game import Game, Outcome, Picture

_TO_PLAIN_NOTATION = str.maketrans(
    {
        **dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True)),
        **dict.fromkeys("♙♟!?"),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
        **dict.fromkeys("\u00d7:", "x"),
    }
)
_RESULTS = {0: "1-0", 1: "0-1", None: "1/2-1/2"}


def plain_move(text: str) -> str:
    """Return the move with plain letters and signs, and without annotations such as `!` or `+`."""
    return text.translate(_TO_PLAIN_NOTATION).removesuffix("e.p.").rstrip("+#")


def board_from(fen: str) -> chess.Board:
    try:
        board = chess.Board(fen)
    except ValueError:
        raise InputError(f"{quoted(fen, 100)} is not a position in FEN.") from None
    board.castling_rights = board.clean_castling_rights()
    if not board.has_legal_en_passant():
        board.ep_square = None
    if not board.is_valid():
        raise InputError(f"{quoted(fen, 100)} is not a position that a game of chess can reach.")
    return board


def _outcome(board: chess.Board) -> Outcome | None:
    """Return the outcome, or None if the game goes on. A claimable draw ends the game at once."""
    if board.is_checkmate():
        kings = board.pieces(chess.KING, board.turn)
        return Outcome(int(board.turn), "checkmate", tuple(map(chess.square_name, kings)))
    draws = {
        "stalemate": board.is_stalemate,
        "insufficient material": board.is_insufficient_material,
        "fifty moves without a capture or a pawn move": board.is_fifty_moves,
        "threefold repetition": board.is_repetition,
    }
    return next((Outcome(None, reason) for reason, holds in draws.items() if holds()), None)


class ChessGame:
    """A game of chess. Legal moves are in UCI notation (g1f3), and `moves` is in SAN (Nf3)."""

    name, opening_length = "chess", 0
    sides = ("White", "Black")

    def __init__(self, fen: str = chess.STARTING_FEN) -> None:
        self.board = board_from(fen)
        self.title = "chess" if self.board == chess.Board() else f"chess:fen={self.board.fen()}"
        self.moves: list[str] = []
        self.outcome = _outcome(self.board)

    @property
    def turn(self) -> int:
        return int(self.board.turn == chess.BLACK)

    def legal_moves(self) -> list[str]:
        return [] if self.outcome else sorted(move.uci() for move in self.board.legal_moves)

    opening_moves = legal_moves

    def read_move(self, text: str) -> str:
        if self.outcome:
            raise InputError("The game is over.")
        typed = unicodedata.normalize("NFKC", text[:100])
        typed = plain_move(re.sub(r"^\s*\d+\s*\.+|\s", "", typed))
        problem = "is not a move. Write it as in e4, Nf3, O-O, e8=Q or g1f3"
        # The spelling as typed is tried first, so that bxc3 is a pawn's move if a pawn can make it.
        for spelling in (typed, typed.capitalize(), typed.lower(), typed.upper()):
            try:
                if move := self.board.parse_san(spelling):
                    return move.uci()
            except chess.AmbiguousMoveError:
                raise InputError(f"{quoted(text)} is ambiguous: say which piece moves.") from None
            except chess.IllegalMoveError:
                problem = "is not legal here" + (": you are in check" * self.board.is_check())
            except ValueError:
                continue
        if any(m.promotion and m.uci()[2:4] == typed[-2:] for m in self.board.legal_moves):
            problem += f". A promotion names its piece, as in {typed}=Q"
        raise InputError(f"{quoted(text)} {problem}.")

    def play(self, move: str) -> None:
        self.moves.append(self.board.san_and_push(chess.Move.from_uci(self.read_move(move))))
        self.outcome = _outcome(self.board)

    def undo(self) -> None:
        if not self.moves:
            raise InputError("There is no move to undo.")
        self.board.pop()
        self.moves.pop()
        self.outcome = None

    def diagram(self) -> str:
        """Return the board as text, with White's pieces in capitals."""
        ranks = [f"{8 - i}  {rank}" for i, rank in enumerate(str(self.board).splitlines())]
        return "\n".join([*ranks, "", "   a b c d e f g h"])

    def picture(self) -> Picture:
        pieces = {chess.square_name(at): p.symbol() for at, p in self.board.piece_map().items()}
        last = self.board.peek().uci() if self.moves else ""
        kings = self.board.pieces(chess.KING, self.board.turn) if self.board.is_check() else ()
        checked = tuple(map(chess.square_name, kings))
        return Picture(8, pieces, [last[:2], last[2:4]] if last else [], checked)

    def rules_in_words(self) -> str:
        return f"White's pieces are the capitals. The position in FEN is {self.board.fen()}"

    def pgn(self, players: list[str], outcome: Outcome | None, date: datetime.date) -> str:
        """Return the game as PGN.

        `outcome` is an argument because the board does not show a forfeit or a resignation.
        """
        record = chess.pgn.Game.from_board(self.board)
        record.headers["Event"] = "gp-snake"
        record.headers["Date"] = date.strftime("%Y.%m.%d")
        for side, player in zip(self.sides, players, strict=True):
            record.headers[side] = " ".join(re.sub(r'["\\]', " ", player).split())
        record.headers["Result"] = _RESULTS[outcome.winner] if outcome else "*"
        record.end().comments = [" ".join(outcome.reason.split())] if outcome else []
        return record.accept(chess.pgn.StringExporter()) + "\n\n"


def as_chess(game: Game, player: str) -> ChessGame:
    """Return `game` as a ChessGame, or raise InputError to say that `player` cannot play it."""
    if not isinstance(game, ChessGame):
        raise InputError(f"{player} plays chess, not {game.name}.")
    return game
