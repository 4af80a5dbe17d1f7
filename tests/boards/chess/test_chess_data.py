"""From PGN text to what the networks see."""

import bz2
import gzip
import io
import random
import tracemalloc
from pathlib import Path

import chess
import numpy as np
import pytest
import zstandard

from gp_snake.base.errors import InputError
from gp_snake.problems.boards.chess import dataset, features, files, pgn
from gp_snake.problems.boards.chess.positions import (
    POSITION,
    position_of,
    positions_before_each_move,
)

pytestmark = pytest.mark.full
# Both sides capture en passant, castle and promote.
MOVES = (
    "e4 a5 e5 d5 exd6 a4 b4 axb3 dxc7 Nf6 cxb8=N bxa2 Nf3 axb1=Q Be2 Bg4 O-O Qd6 h3 Rxb8 d3 e6 "
    "c3 Be7 g3 O-O"
)
TAGS = '[Event "Café"]\n[WhiteElo "1500"]\n[BlackElo "1700"]\n\n'
OPENING = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5"
CLEAN = f"{TAGS}1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O 1-0\n\n{TAGS}1. d4 d5 *\n"


def converted(content, **limits):
    Path("games").write_bytes(content if isinstance(content, bytes) else content.encode())
    outputs = dict.fromkeys(dataset.PARTS, stream := io.BytesIO())
    census = dataset.convert([Path("games")], dataset.Filter(**limits), outputs, 1, lambda n: None)
    return np.frombuffer(stream.getvalue(), POSITION), census


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "latin-1", "utf-16")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", " ")),
        *(pack(CLEAN.encode()) for pack in (gzip.compress, bz2.compress, zstandard.compress)),
        zstandard.compress(CLEAN[:70].encode()) + zstandard.compress(CLEAN[70:].encode()),
        CLEAN.replace("1-0\n\n", "1-0\ufeff"),
        CLEAN.replace(" 1-0\n", ""),
        CLEAN.replace("1-0", "½-½").replace("e5", "1…\xa0e5").encode("cp1252"),
        b"\x50\x2a\x4d\x18\x01\0\0\0x" + zstandard.compress(CLEAN.encode()),
        CLEAN.replace("e5", "e5!? $1 {a (\n\n[%clk 0:01] 1-0} (1... c5 (1... e6 {)})) += ; x {\n"),
        "e4 e5 ♘f3 ♞c6 Bc4 Bc5 0\u20130 ½-½\n% note\n1.d2d4 1...d7-d5",
    ],
    ids=lambda content: repr(content[:3]),
)
def test_a_file_as_people_save_it_gives_the_same_positions(content):
    positions, census = converted(content)
    assert (census.games.total(), census.skipped) == (2, {})
    assert positions.tobytes() == converted(CLEAN)[0].tobytes()


@pytest.mark.parametrize(
    "untidy",
    [
        *(
            f"{OPENING} 4. O-O {end}"
            for end in ["1/2", "1/2 - 1/2", "0.5-0.5", "1:0", "1 - 0", "1-O"]
        ),
        *(f"{OPENING} 4. {end}" for end in ["O-O1-0", "0-00-1", "o-o *", "OO White resigns 0-1"]),
        "1. e4 e5 2. Nf3 {so far} 2. ...Nc6 3. Bc4 ... Bc5 4. O-O 1-0\x1a",
        "1. e4, e5; 2. N f3, Nc6;\n3. Bc4, Bc5; 4. O - O; 1-0 time",
        "1.e4 e52.Nf3 Nc63.Bc4 Bc54.O-O1/2",
        "1e4, e5, 2Nf3, Nc6. 3 Bc4 Bc5 4 O-O draw",
    ],
)
def test_an_old_collections_untidiness_loses_no_game(untidy):
    first, second = pgn.scores(f"{TAGS}{untidy}\n\n{TAGS}1. d4 d5 *".splitlines())
    assert first.played() == next(pgn.scores(CLEAN.splitlines())).played()
    assert second.moves == ["d4", "d5"]


def test_a_brace_too_many_loses_no_game_but_a_comment_in_a_comment_is_not_played():
    assert next(pgn.scores(["1. e4 e5 2. Nf3 {good}} Nc6 1-0"])).played().ply() == 4
    with pytest.raises(pgn.Skipped):
        next(pgn.scores(["1. e4 {not {yet} e5} 1-0"])).played()


def test_old_ways_to_write_a_check_a_promotion_and_en_passant():
    text = "1. e4 f5 2. e5 d5 3. exd6ep Kf7 4. dxc7 g5 5. cxb8(N) a5 6. Qh5ch Kg70-1"
    assert next(pgn.scores([text])).played().fullmove_number == 7


def test_unusable_games_are_counted_by_reason_and_the_rest_is_kept():
    games = {
        "a variant": '[Variant "Chess960"]\n1. e4 *',
        "an illegal or ambiguous move": "1. e4 e4 *",
        "text that is not a move": "1. Sf3 *",
        "a null move": "1. e4 -- *",
        "no moves": "1-0",
        "an impossible starting position": '[FEN "8/8/8/8/8/8/8/8 w - - 0 1"]\n1. e4 *',
        "an unclosed comment or variation": "1. e4 { so *",
    }
    census = converted("".join(f"{TAGS}{game}\n" for game in games.values()) + CLEAN)[1]
    assert (census.games.total(), census.skipped) == (2, dict.fromkeys(games, 1))


def test_ratings_filter_and_a_cut_download():
    text = CLEAN + CLEAN.replace("1500", "?") + CLEAN.replace("1500", "1699")
    assert converted(text)[1].games.total() == 6
    assert converted(text, max_games=3)[1].games.total() == 3
    skipped = converted(text, min_rating=1600, max_rating=1700)[1].skipped
    assert skipped == {"no rating": 2, "a rating out of range": 2}
    for pack in (gzip.compress, zstandard.compress):
        cut = pack(CLEAN.encode() * 100) + pack(CLEAN.encode())[:-20]
        assert converted(cut)[1].skipped["the file is cut short"] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "No usable game"),
        (b"PK\x03\x04", "unpack"),
        (b"\x1f\x8b" * 20, "damaged"),
        ("e" * 2**21, "1 MB"),
    ],
    ids=lambda value: repr(value[:8]),
)
def test_a_file_of_something_else_is_named(content, message):
    with pytest.raises(InputError, match=message):
        converted(content)


def test_reading_needs_no_more_memory_for_a_longer_file():
    peaks = []
    for copies in (300, 3000):
        Path("games").write_bytes(gzip.compress(CLEAN.encode() * copies))
        tracemalloc.start()
        with files.opened(Path("games")) as raw:
            assert sum(1 for _ in pgn.read_scores(raw, Path("games"))) == 2 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 100_000


def test_labels_are_from_the_movers_side():
    positions = dict(zip(MOVES.split()[:-1], converted(MOVES)[0], strict=False))
    positions["black O-O"] = converted(MOVES)[0][-1]
    expected = {
        "e4": "e2e4",
        "a5": "a2a4",
        "exd6": "e5d6",
        "axb3": "a5b6",
        "dxc7": "d6c7",
        "Rxb8": "a1b1",
        "O-O": "e1g1",
        "black O-O": "e1g1",
        "cxb8=N": "c7b8",
        "axb1=Q": "a7b8",
    }
    for move, squares in expected.items():
        assert "".join(map(chess.square_name, positions[move]["played"])) == squares
    assert [move for move, each in positions.items() if each["underpromotes"]] == ["cxb8=N"]
    assert "".join(map(chess.square_name, positions["axb3"]["history"])) == "b7b5a4a5"


def test_planes_moves_and_facts_agree_with_python_chess():
    rng, boards = random.Random(1), [next(pgn.scores([MOVES])).played()]
    for _ in range(3):
        boards.append(board := chess.Board())
        while board.ply() < 150 and not board.is_game_over():
            board.push(rng.choice(list(board.legal_moves)))
    for final in boards:
        for position in positions_before_each_move(final.copy())[::-1]:
            final.pop()
            assert np.array_equal(position["targets"], position_of(final)[0]["targets"])
            board = final.copy(stack=False) if final.turn else final.mirror()
            planes, moves, facts = features.features_of(np.array([position]))
            assert {tuple(each) for each in np.argwhere(planes[0, :, :12])} == {
                (square, piece.piece_type - 1 + 6 * (not piece.color))
                for square, piece in board.piece_map().items()
            }
            attacks = [[len(board.attackers(side, s)) for side in (True, False)] for s in range(64)]
            assert (2 * planes[0, :, 24:26]).tolist() == attacks
            told = {
                (start, end): (each[1] != features.NONE, each[11] > 0)
                for (_, start, end), each in zip(moves, facts, strict=True)
            }
            assert told == {
                (move.from_square, move.to_square): (
                    board.is_capture(move),
                    board.gives_check(move),
                )
                for move in board.legal_moves
                if move.promotion in (None, chess.QUEEN)
            }
            assert facts.min() >= 0


@pytest.mark.parametrize("count", [1, 2, 30, 1000])
def test_each_pass_visits_every_position_once(count):
    records = np.zeros(count, POSITION)
    records["pieces"][:, 0] = range(count)
    file = dataset.PositionFile(io.BytesIO(records.tobytes()))
    for taken in file.shuffled(7, range(2 * count))["pieces"][:, 0].reshape(2, -1):
        assert sorted(taken) == list(range(count))
