import io
import json
import shutil
import sys
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import pytest
from support import COMMAND, cli

from gp_snake.base.errors import InputError
from gp_snake.problems.boards.chess import uci
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.player import Forfeit, Turn

pytestmark = pytest.mark.full
PROMOTING = "chess:fen=8/P6k/8/8/8/8/8/K7 w - - 0 1"


def game_after(moves, title="chess"):
    game = new_game(title)
    for move in moves.split():
        game.play(move)
    return game


@pytest.mark.parametrize(
    ("title", "moves", "winner", "reason"),
    [
        ("chess", "f3 e5 g4 Qh4", 1, "checkmate"),
        ("chess", "Nf3 Nf6 Ng1 Ng8 " * 2, None, "threefold"),
        ("chess:fen=7k/8/8/8/8/8/8/K5R1 w - - 99 80", "Rg2", None, "fifty"),
        ("chess:fen=7k/8/6K1/8/8/8/8/R7 w - - 99 80", "Ra8", 0, "checkmate"),
        ("chess:fen=7k/8/8/8/8/8/8/K5Q1 w - - 0 1", "Qg6", None, "stalemate"),
        (PROMOTING, "a8=N", None, "insufficient"),
    ],
)
def test_every_ending(title, moves, winner, reason):
    game = game_after(moves, title)
    assert game.outcome.winner == winner
    assert reason in game.outcome.reason
    assert game.legal_moves() == []
    game.undo()
    assert game.outcome is None


@pytest.mark.parametrize("typed", ["Nf3", "nf3", "g1f3", "G1-F3", "♘f3!?", " 1. Nf3 ", "Ng1 f3"])
def test_a_move_is_read_as_people_type_it(typed):
    assert new_game("chess").read_move(typed) == "g1f3"


@pytest.mark.parametrize(
    ("title", "typed", "message"),
    [
        ("chess", "e5", "not legal"),
        ("chess", "--", "not a move"),
        ("chess", "Sf3", "not a move"),
        (PROMOTING, "a8", "names its piece"),
        ("chess:fen=7k/8/8/8/8/8/K7/R4R2 w - - 0 1", "Rc1", "ambiguous"),
    ],
)
def test_a_bad_move_is_explained(title, typed, message):
    with pytest.raises(InputError, match=message):
        new_game(title).play(typed)


def test_the_network_takes_a_queen_promotes_and_varies_only_when_asked():
    best, varied = (new_player(p, new_game("chess")) for p in ("network", "network:temperature=1"))
    assert best.choose(game_after("e4 e5 Qh5 Nf6 Qxf7"), Turn()).move == "e8f7"
    assert best.choose(game_after("e4 e5 Nf3 Qh4"), Turn()).move == "f3h4"
    assert best.choose(new_game(PROMOTING), Turn()).move == "a7a8q"
    assert len({best.choose(new_game("chess"), Turn(key)).move for key in range(30)}) == 1
    assert len({varied.choose(new_game("chess"), Turn(key)).move for key in range(30)}) > 2


def test_the_network_beats_random_and_the_games_export_as_pgn():
    arguments = ["chess", "network", "random", "--games", 20, "--json", "--save", "games.pgn"]
    result = json.loads(cli("board", "match", *arguments).stdout)
    assert result["score_interval"][0] > 0.6
    stream = io.StringIO(Path("games.pgn").read_text())
    games = list(iter(lambda: chess.pgn.read_game(stream), None))
    assert [game.headers["White"] for game in games] == ["network", "random"] * 10
    for game in games:
        assert game.end().board().result(claim_draw=True) == game.headers["Result"]


def test_python_chess_plays_a_whole_game_against_our_engine():
    command, board = [*COMMAND, "board", "engine", "chess", "network"], chess.Board()
    with chess.engine.SimpleEngine.popen_uci(command, timeout=200) as engine:
        while not board.is_game_over():
            limit = chess.engine.Limit(white_clock=60, black_clock=60)
            board.push(engine.play(board, limit).move)
        only = [chess.Move.from_uci("h2h4")]
        assert engine.play(chess.Board(), limit, root_moves=only).move == only[0]
    assert board.ply() > 10


def test_the_engine_holds_its_answer_when_asked_to_and_survives_a_bad_position():
    said = []
    lines = ["go infinite", "isready", "stop", "position startpos moves e2e5", "go", "x isready"]
    uci.serve(new_player("random", new_game("chess")), 1, lines, said.append)
    assert [line.split("\n")[-1].split()[0] for line in said[:2]] == ["readyok", "bestmove"]
    assert said[2:] == ["info string 'e2e5' is not legal", "bestmove 0000", "readyok"]


def test_stockfish_plays_with_its_options():
    if not shutil.which("stockfish") and not shutil.which("stockfish", path="/usr/games"):
        pytest.skip("needs Stockfish")
    engine = "engine:path=stockfish,depth=1,set=skill level=0"
    result = json.loads(
        cli("board", "match", "chess", engine, "random", "--games", 2, "--json").stdout
    )
    assert (result["wins"][1], result["forfeits"]) == (0, [])
    refused = cli("board", "match", "chess", "engine:path=stockfish,set=skil level=0", "random")
    assert refused.returncode == 2
    assert "Did you mean 'skill level'" in refused.stderr


@pytest.mark.parametrize(
    ("on_go", "reason"),
    [("print('bestmove e2e5')", "illegal move 'e2e5'"), ("exit()", "ended"), ("pass", "in time")],
)
def test_a_faulty_uci_engine_forfeits(on_go, reason):
    Path("engine").write_text(
        f"#!{sys.executable} -u\nfor line in open(0):\n    print('uciok\\nreadyok')\n"
        f"    if line.startswith('go'): {on_go}\n"
    )
    Path("engine").chmod(0o755)
    game = new_game("chess")
    with pytest.raises(Forfeit, match=reason):
        new_player("engine:path=engine,seconds=0.1", game).choose(game, Turn())
