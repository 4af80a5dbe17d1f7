"""The networks' inputs: planes that describe the squares, and facts about each legal move.

Stored models depend on every detail of these inputs. To change them, add a network with a new name.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.jit import compilable, inlined, kernel, lowest_bit
from gp_snake.problems.boards.chess.positions import NOWHERE, Positions

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, NONE = range(7)
EMPTY = 12  # a square holds 6 * side + kind; side 0 is the mover

PIECE_PLANES = 12  # the published networks see only these planes
_CHEAPEST, _ATTACKS, _AT_RISK, _HISTORY, _TARGET, PLANES = 12, 24, 26, 27, 31, 32
FACTS, FACT_VALUES = 16, 8  # each move has FACTS integers, all below FACT_VALUES

_WORTH = np.array([1, 3, 3, 5, 9, 0, 0])
_LOSS_CLASS = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 6])  # indexed by the material lost, from 0 to 9
_STEPS = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (0, 1), (-1, 0), (0, -1)])
_JUMPS = np.array([(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)])

Ints = NDArray[np.int64]


class Features(NamedTuple):
    planes: NDArray[np.float32]  # (positions, 64, PLANES)
    moves: Ints  # (moves, 3): position, from, to
    facts: Ints  # (moves, FACTS)


@compilable
def _find_attacks(board: Ints, cheapest: Ints, attacks: Ints) -> None:
    """Fill in, for each side and square, the number of attackers and the cheapest one's kind."""
    cheapest[:], attacks[:] = NONE, 0
    for square in range(64):
        if board[square] == EMPTY:
            continue
        side, kind = board[square] // 6, board[square] % 6
        first = 4 if kind == ROOK else 2 * side if kind == PAWN else 0
        for direction in range(first, first + 2 if kind == PAWN else 4 if kind == BISHOP else 8):
            dx = _JUMPS[direction, 0] if kind == KNIGHT else _STEPS[direction, 0]
            dy = _JUMPS[direction, 1] if kind == KNIGHT else _STEPS[direction, 1]
            x, y = square % 8 + dx, square // 8 + dy
            while 0 <= x < 8 and 0 <= y < 8:
                attacks[side, 8 * y + x] += 1
                cheapest[side, 8 * y + x] = min(cheapest[side, 8 * y + x], kind)
                if not BISHOP <= kind <= QUEEN or board[8 * y + x] != EMPTY:
                    break
                x, y = x + dx, y + dy


@inlined
def _material_at_risk(board: Ints, cheapest: Ints, attacks: Ints, square: int) -> int:
    """Estimate the material that the piece on `square` stands to lose."""
    side, kind = board[square] // 6, board[square] % 6
    if board[square] == EMPTY or not attacks[1 - side, square]:
        return 0
    if not attacks[side, square]:
        return int(_WORTH[kind])
    attacker = cheapest[1 - side, square]
    return 0 if attacker == KING else int(max(0, _WORTH[kind] - _WORTH[attacker]))


@compilable
def _assess_position(
    board: Ints, cheapest: Ints, attacks: Ints
) -> tuple[int, int, int, int, int, int]:
    """Return six measures of a position.

    They are the mover's largest material at risk, the opponent's, and the mover's total of attacks
    on all squares; then, for the opponent's king, the number of pieces that check it, its flight
    squares, and the attacks on the squares around it.
    """
    ours = theirs = reach = checks = flights = pressure = 0
    for square in range(64):
        reach += attacks[0, square]
        if board[square] < 6:
            ours = max(ours, _material_at_risk(board, cheapest, attacks, square))
        elif board[square] == 6 + KING:
            checks = attacks[0, square]
            for direction in range(8):
                x, y = square % 8 + _STEPS[direction, 0], square // 8 + _STEPS[direction, 1]
                if 0 <= x < 8 and 0 <= y < 8:
                    pressure += attacks[0, 8 * y + x]
                    flights += attacks[0, 8 * y + x] == 0 and board[8 * y + x] // 6 != 1
        else:
            theirs = max(theirs, _material_at_risk(board, cheapest, attacks, square))
    return ours, theirs, reach, checks, flights, pressure


@compilable
def _make_move(board: Ints, start: int, end: int) -> int:
    """Make a legal move, and return the kind of piece that it captures, or NONE."""
    kind, captured = board[start], NONE if board[end] == EMPTY else board[end] - 6
    board[start], board[end] = EMPTY, QUEEN if kind == PAWN and end >= 56 else kind
    if kind == PAWN and captured == NONE and start % 8 != end % 8:
        board[end - 8], captured = EMPTY, PAWN
    if kind == KING and abs(start - end) == 2:
        board[7 if end > start else 0], board[(start + end) // 2] = EMPTY, ROOK
    return int(captured)


@kernel(allocates=True)
def _fill_features(
    positions: Positions, planes: NDArray[np.float32], moves: Ints, facts: Ints
) -> None:
    board, after = np.empty(64, np.int64), np.empty(64, np.int64)
    cheapest, attacks = np.empty((2, 64), np.int64), np.empty((2, 64), np.int64)
    row = 0
    for index in range(len(positions)):
        position = positions[index]
        board[:] = EMPTY
        for piece in range(PIECE_PLANES):
            mask = position.pieces[piece]
            while mask:
                board[lowest_bit(mask)], planes[index, lowest_bit(mask), piece] = piece, 1
                mask &= mask - np.uint64(1)
        _find_attacks(board, cheapest, attacks)
        for square in range(64):
            planes[index, square, _AT_RISK] = (
                _material_at_risk(board, cheapest, attacks, square) ** 0.5
            )
            for side in range(2):
                if attacks[side, square]:
                    planes[index, square, _CHEAPEST + 6 * side + cheapest[side, square]] = 1
                    planes[index, square, _ATTACKS + side] = attacks[side, square] / 2
        for age in range(4):
            if position.history[age] != NOWHERE:
                planes[index, position.history[age], _HISTORY + age] = 1
        ours, theirs, reach, _, _, pressure = _assess_position(board, cheapest, attacks)
        number = 0
        for start in range(64):
            if board[start] >= 6:
                continue
            mask, number = position.targets[number], number + 1
            while mask:
                end = lowest_bit(mask)
                mask &= mask - np.uint64(1)
                for square in range(64):
                    after[square] = board[square]
                captured = _make_move(after, start, end)
                _find_attacks(after, cheapest, attacks)
                new = _assess_position(after, cheapest, attacks)
                move_facts = (
                    board[start],
                    captured,
                    cheapest[1, end],
                    3 + max(-3, attacks[0, end] - attacks[1, end]),
                    _LOSS_CLASS[_material_at_risk(after, cheapest, attacks, end)],
                    _LOSS_CLASS[new[0]],
                    _LOSS_CLASS[new[1]],
                    3 + max(-3, ours - new[0]),
                    3 + max(-3, new[1] - theirs),
                    3 + max(-3, _WORTH[captured] - new[0]),
                    3 + max(-3, (new[2] - reach + 1) // 2),
                    1 + new[4] if new[3] else 0,
                    3 + max(-3, new[5] - pressure),
                    3 + max(-3, end // 8 - start // 8),
                    abs(end % 8 - start % 8),
                    1 if after[end] != board[start] else 0,
                )
                for fact in range(FACTS):
                    facts[row, fact] = min(FACT_VALUES - 1, move_facts[fact])
                moves[row, 0], moves[row, 1], moves[row, 2] = index, start, end
                planes[index, end, _TARGET] = 1
                row += 1


def features_of(positions: Positions) -> Features:
    count = int(np.unpackbits(positions["targets"].copy().view(np.uint8)).sum())
    features = Features(
        np.zeros((len(positions), 64, PLANES), np.float32),
        np.empty((count, 3), np.int64),
        np.empty((count, FACTS), np.int64),
    )
    _fill_features(np.array(positions), *features)
    return features
