import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from threading import Event

import pytest
from llm_server import chat_server, fails, says
from support import COMMAND, cli, output, start, wait_until

from gp_snake.problems.boards import gomocup
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.matches import RoundRobin
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.player import Decision
from gp_snake.problems.boards.saving import read_games

pytestmark = pytest.mark.full  # they compile the searches, or start processes

ENGINE = """#!{python}
import os, subprocess, sys, time
child = subprocess.Popen(["sleep", "300"], stdout=subprocess.DEVNULL)
print(os.getpid(), child.pid, file=open("pids", "a"), flush=True)
for line in sys.stdin:
    if line.startswith("START"):
        print("MESSAGE hello\\r\\n\\r\\nOK", flush=True)
    elif line.startswith(("BEGIN", "TURN", "DONE")):
        {on_turn}
        sys.stdout.flush()
"""


def script(text):
    Path("engine").write_text(text)
    Path("engine").chmod(0o755)
    return "engine:path=engine"


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    try:
        return stat.read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_for_the_engines_to_go():
    pids = Path("pids").read_text().split()
    assert pids
    wait_until(lambda: not any(map(is_running, pids)), 20)


def replies(text, player=None):
    game, said = new_game("gomoku"), []
    gomocup.serve(
        game.rules, player or new_player("minimax", game), 1, text.split("|"), said.append
    )
    return said


def test_a_session_of_every_command():
    four = "|".join(f"{x},19,2" for x in range(16, 20))
    said = replies(
        f"ABOUT|START 20\r\n|INFO folder C:\\a b||BEGIN|TAKEBACK 10,10|begin|RESTART|"
        f"BOARD|0,0,1|{four}|DONE|TURN 15,19|SWAP2BOARD|END|ABOUT"
    )
    assert said[0].startswith('name="gp-snake"')
    assert said[1:8] == ["OK", "10,10", "OK", "10,10", "OK", "15,19", "ERROR 15,19 is taken"]
    assert [line.split()[0] for line in said[8:]] == ["UNKNOWN"]


@pytest.mark.parametrize(
    "text",
    [
        "BEGIN",
        "START 100",
        "START x",
        "START 9|TURN 9,0",
        "START 9|TURN",
        "START 9|TAKEBACK 1,1",
        "START 9|BOARD|1,1,7|DONE",
        "START 9|INFO rule 4|BEGIN",
    ],
)
def test_a_bad_command_gets_an_error_and_the_engine_goes_on(text):
    *_, error, after = replies(text + "|START 15")
    assert (error.split()[0], after) == ("ERROR", "OK")


def test_the_rule_of_exactly_five_is_followed():
    own, other = ["0,0", "1,0", "2,0", "4,0", "5,0"], ["0,9", "1,9", "2,9", "3,9", "9,9"]
    board = "|".join(["BOARD", *(f"{c},1" for c in own), *(f"{c},2" for c in other), "DONE"])
    assert replies(f"START 15|{board}|INFO rule 1|{board}")[1:] == ["3,0", "4,9"]


@pytest.mark.parametrize(
    ("info", "most"),
    [("timeout_turn 500", 0.5), ("timeout_turn 0", 0), ("time_left 2000", 0.1)],
)
def test_the_managers_limits_reach_the_player(info, most):
    class Spy:
        def choose(self, game, turn):
            self.seconds = turn.seconds
            return Decision("a1")

    replies(f"START 15|INFO {info}|BEGIN", spy := Spy())
    assert most / 2 <= spy.seconds <= most * 0.9


@pytest.mark.parametrize("opening", [0, 4])
def test_our_engine_command_plays_as_the_player_itself(opening):
    engine = script(f"#!/bin/sh\nexec {shlex.join(COMMAND)} board engine gomoku minimax\n")
    through, direct = (
        RoundRobin("gomoku", [first, "minimax:depth=1"], 1, 1, opening).play(1, lambda: None)
        for first in (f"{engine},seconds=100,startup=200", "minimax")
    )
    assert through == direct


@pytest.mark.parametrize(
    ("on_turn", "reason"),
    [
        ("time.sleep(300)", "did not answer in time"),
        ("while True: print('DEBUG', 'x' * 1000)", "did not answer in time"),
        ("sys.exit(3)", "its program ended"),
        ("print('7,7')", "illegal move 7,7, on a stone"),
        ("print('15,0')", "off the board"),
        ("print('ERROR no')", "'ERROR no', which is not a move"),
    ],
)
def test_a_faulty_engine_forfeits_and_leaves_no_process(on_turn, reason):
    engine = script(ENGINE.format(python=sys.executable, on_turn=on_turn))
    event = RoundRobin("gomoku", [f"{engine},seconds=0.1", "random"], 1, 1, opening=0)
    (record,) = event.play(1, lambda: None)[0, 1]
    assert (record.points, record.is_forfeit) == (0, True)
    assert reason in record.outcome.reason
    wait_for_the_engines_to_go()


def test_a_match_reports_forfeits():
    engine = script("#!/bin/sh\nexit 1\n")
    done = cli("board", "match", "gomoku", "random", engine, "--games", 2, "--json")
    result = json.loads(done.stdout)
    assert result["wins"] == [2, 0]
    assert [forfeit["player"] for forfeit in result["forfeits"]] == [engine] * 2
    assert "its program ended" in done.stderr


def test_ctrl_c_ends_the_engines_too():
    engine = script(ENGINE.format(python=sys.executable, on_turn="time.sleep(300)"))
    process = start("board", "match", "gomoku", f"{engine},seconds=200", "random", "--jobs", 2)
    wait_until(lambda: os.path.exists("pids") and len(Path("pids").read_text().split()) == 4)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    wait_for_the_engines_to_go()


HONEST = """#!{python}
import os, select
taken, heard, text = set(), open("heard", "a"), b""
while byte := os.read(0, 1):
    if byte != b"\\n":
        text += byte
        continue
    line, text = text.decode().strip(), b""
    print(line, file=heard, flush=True)
    word, _, rest = line.partition(" ")
    taken.add(rest)
    if word in ("START", "BEGIN", "TURN"):
        move = next(c for c in (f"{{n % 15}},{{n // 15}}" for n in range(225)) if c not in taken)
        taken.add(answer := "OK" if word == "START" else move)
        os.write(1, answer.encode() + {end!r})
        if select.select([0], [], [], {deaf})[0] and {deaf}:
            os.write(1, b"ERROR Unknown command" + {end!r})
"""


@pytest.mark.parametrize(("end", "deaf"), [(b"\r\n", 0.002), (b"\r", 0), (b"\n", 0)])
def test_an_honest_engine_does_not_forfeit_and_hears_its_time_before_each_move(end, deaf):
    engine = script(HONEST.format(python=sys.executable, end=end, deaf=deaf))
    (record,) = RoundRobin("gomoku", [engine, "minimax"], 1, 1, opening=0).play(1, lambda: None)[
        0, 1
    ]
    assert not record.is_forfeit
    heard = Path("heard").read_text().splitlines()
    before = [heard[n - 1] for n, line in enumerate(heard) if line.startswith(("BEGIN", "TURN"))]
    assert before == ["INFO time_left 2147483647"] * (len(record.moves) // 2)


def test_our_engine_takes_lines_that_end_in_a_bare_cr():
    done = cli("board", "engine", "gomoku", "minimax", input="START 15\rBEGIN\rEND\r")
    assert done.stdout.split() == ["OK", "7,7"]


def test_forfeits_stand_out_in_every_score_and_rating():
    engine = script("#!/bin/sh\nexit 1\n")
    match = output("board", "match", "gomoku", "random", engine, "--games", 2).splitlines()
    assert match[1].endswith("2 (2 by forfeit)")
    assert [line.endswith("with 2 FORFEITS") for line in match[4:]] == [True, True]
    league = output("board", "league", "gomoku", "random", "minimax", engine, "--games", 2)
    assert league.count("FORFEITS") == 3 + 2


@pytest.mark.parametrize("command", ["match", "league"])
def test_ctrl_c_keeps_every_game_that_was_finished(command):
    with chat_server(fails(402), fails(402), fails(402), says(release := Event())) as server:
        players = [f"llm:url={server.url},model=m", "random"]
        options = ["--games", 100, "--jobs", 1, "--save", "games.json", "--json"]
        process = start("board", command, "gomoku", *players, *options, stdout=subprocess.PIPE)
        wait_until(lambda: len(server.requests) == 4)
        process.send_signal(signal.SIGINT)
        printed, errors = process.communicate()
        release.set()
    assert (process.returncode, json.loads(printed)["interrupted"]) == (130, True)
    assert "Only 3 of 100 games were finished, and are saved" in errors
    assert [game.outcome.winner for game in read_games(Path("games.json"))] == [1, 0, 1]
