import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import SAMPLES, cli

from gp_snake import InputError
from gp_snake.problems.boards import saving


def board(text, **options):
    return cli("board", *text.split(), **options)


@pytest.mark.full
def test_a_match_is_the_same_on_any_number_of_cores_and_pairs_its_openings():
    line = "match gomoku mcts:simulations=50 minimax:depth=1 --games 20 --json"
    one, two = (board(f"{line} --jobs {n} --save {n}.json").stdout for n in (1, 2))
    assert one == two
    assert Path("1.json").read_text() == Path("2.json").read_text()
    result, games = json.loads(one), saving.read_games(Path("1.json"))
    assert sum(result["wins"]) + result["draws"] == len(games) == 20
    assert games[0].moves[:4] == games[1].moves[:4] != games[2].moves[:4]
    assert games[0].players == games[1].players[::-1]
    winners = [game.players[game.outcome.winner] for game in games]
    assert winners.count("minimax:depth=1") == result["wins"][1] > 10
    assert "never overwritten" in board(f"{line} --save 1.json").stderr


@pytest.mark.full
def test_random_players_show_the_odds_of_starting():
    result = json.loads(board("match tictactoe random random --no-swap --games 4000 --json").stdout)
    assert result["wins"][0] / 4000 == pytest.approx(737 / 1260, abs=0.03)
    assert result["draws"] / 4000 == pytest.approx(8 / 63, abs=0.02)


@pytest.mark.full
def test_a_league_ranks_its_players():
    lines = board("league gomoku random minimax:depth=3 minimax:depth=1").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == [
        "minimax:depth=3",
        "minimax:depth=1",
        "random",
    ]
    assert lines[3].split()[-3:] == ["0", "0", "40"]


def test_a_person_can_mistype_and_undo_without_losing_the_game():
    done = board("play tictactoe minimax:depth=9", input="undo\nA1\nb2\nz9\n\nb1\nundo\na2\nb3\n")
    assert done.returncode == 0
    assert re.findall("O plays (..)", done.stdout) == ["b2", "c1", "a3", "c1"]
    assert "O wins: 3 in a row." in done.stdout
    for words in ("no move to undo", "b2 is taken", "z9 is off the board"):
        assert words in done.stderr


@pytest.mark.full
def test_the_log_of_an_analysis_grows_in_proportion_and_changes_nothing():
    line = "analyse tictactoe a1 b2 a2 --json --player mcts:simulations="
    logged, _ = (json.loads(board(f"{line}{n} --log {n}.txt").stdout) for n in (1000, 2000))
    assert logged == json.loads(board(f"{line}1000").stdout)
    assert logged["moves"][0]["move"] == "a3"
    log = Path("1000.txt").read_text()
    assert [log.count(f"simulate: {side} wins") for side in "XO"] == logged["wins"]
    assert Path("2000.txt").stat().st_size / len(log) < 2.3


def test_saved_games_of_format_1_open():
    sample = SAMPLES / "games-format-1.json"
    assert len(cli("board", "show", sample).stdout.splitlines()) == 3
    assert cli("board", "show", sample, 2).stdout.endswith("X wins: 3 in a row.\n")


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format": 2}', "newer format"), ("[", "damaged"), ("{}", "damaged")]
)
def test_other_files_are_named_for_what_they_are(text, cause):
    Path("games.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        saving.read_games(Path("games.json"))


@pytest.mark.full
def test_nothing_on_the_snake_path_imports_the_board_games():
    code = """
import sys
from gp_snake.cli.app import app
for line in ["run --set generations=1 --out run", "simulate run", "explain run", "report run"]:
    app(line.split(), standalone_mode=False)
sys.exit(any(name.startswith("gp_snake.problems.boards") for name in sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
