"""Positions as fixed-size records, always from the mover's side: Black's ranks are mirrored."""

from collections.abc import Sequence

import chess
import numpy as np
from numpy.typing import NDArray

NOWHERE = 64
POSITION = np.dtype(
    [
        ("pieces", np.uint64, 12),  # bitboards: the mover's pawns to king, then the other side's
        ("targets", np.uint64, 16),  # where each of the mover's pieces may go, in square order
        ("history", np.uint8, 4),  # from and to of the last move, then of the one before
        ("played", np.uint8, 2),  # from and to; castling is the king's move
        ("underpromotes", np.bool_),
        ("padding", np.uint8),
    ]
)
Positions = NDArray[np.void]


def seen_by(mover: chess.Color, square: int) -> int:
    """Convert a square to the mover's view, or back: the conversion is its own inverse."""
    return square if mover == chess.WHITE else square ^ 56


def _record_fields(board: chess.Board, played: chess.Move) -> tuple[object, ...]:
    mover = board.turn
    kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    pieces = [kind & board.occupied_co[side] for side in (mover, not mover) for kind in kinds]
    own = sorted(seen_by(mover, square) for square in chess.scan_forward(board.occupied_co[mover]))
    targets = {seen_by(mover, square): 0 for square in own}
    for move in board.generate_legal_moves():
        targets[move.from_square] |= 1 << move.to_square
    squares = [
        seen_by(mover, square) if move else NOWHERE
        for move in [played, *board.move_stack[:-3:-1], chess.Move.null(), chess.Move.null()][:3]
        for square in (move.from_square, move.to_square)
    ]
    underpromotes = played.promotion not in (None, chess.QUEEN)
    return (
        pieces,
        [*targets.values(), *[0] * (16 - len(own))],
        squares[2:],
        squares[:2],
        underpromotes,
        0,
    )


def _pack_records(rows: Sequence[tuple[object, ...]], movers: Sequence[chess.Color]) -> Positions:
    positions, black = np.array(rows, POSITION), np.array(movers) == chess.BLACK
    for bitboards in (positions["pieces"], positions["targets"]):
        bitboards[black] = bitboards[black].byteswap()  # a byte is a rank
    return positions


def position_of(board: chess.Board) -> Positions:
    """Return an array with the record of one position, in which no move is marked as played."""
    return _pack_records([_record_fields(board, chess.Move.null())], [board.turn])


def positions_before_each_move(final: chess.Board) -> Positions:
    """Return a record of the position before each move of a game, and undo all moves of `final`.

    The labels come from the moves themselves, and never from comparing boards.
    """
    rows, movers = [], []
    while final.move_stack:
        played = final.pop()
        rows.append(_record_fields(final, played))
        movers.append(final.turn)
    return _pack_records(rows[::-1], movers[::-1])
