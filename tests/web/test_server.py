import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from threading import Event

import pytest
from llm_server import chat_server, fails, says
from support import SAMPLES, cli, snapshot, wait_until
from web_server import Server

from gp_snake.base.errors import InputError
from gp_snake.problems.boards.saving import read_games
from gp_snake.web.boards.keys import Keys
from gp_snake.web.boards.referee import replay_game
from gp_snake.web.boards.store import Store

pytestmark = pytest.mark.full  # they compile the searches, or start processes

KEY = "sk-very-secret-0123456789"


def played(server, view, moves):
    for move in moves.split():
        view = server.act(view, "move", move=move)
    return view


def holders(server):
    paths = [path for path, data in snapshot(server.folder).items() if KEY.encode() in data]
    return [(path.name, path.stat().st_mode & 0o777) for path in paths]


def use(server, service, **setting):
    return server.ask("PUT", "services/custom", {"url": service.url, "model": "m", **setting})


def test_a_game_is_judged_saved_replayed_exported_and_deleted(server):
    view = played(server, server.begin("tictactoe", "person", "person"), "a1 a2 b1 b2")
    path, body = f"games/{view['id']}", {"revision": view["revision"], "move": "a1"}
    assert server.send("POST", f"{path}/move", body) == (400, '{"error":"a1 is taken."}')
    Path("part.json").write_text(server.send("GET", f"{path}/export")[1])
    assert read_games(Path("part.json"))[0][2:] == (["a1", "a2", "b1", "b2"], None)
    server.kill()
    server.start()
    view = played(server, view, "c1")
    assert view["outcome"] == {"winner": 0, "reason": "3 in a row", "line": ["a1", "b1", "c1"]}
    assert server.ask("GET", f"{path}?shown=2")["pieces"] == {"a1": "X", "a2": "O"}
    assert server.ask("GET", "games")["games"][0]["verdict"] == "X wins: 3 in a row."
    assert server.act(view, "undo")["verdict"] is None
    server.ask("DELETE", path)
    assert server.send("GET", path)[0] == 404
    assert server.begin("gomoku", "person", "person")["id"] > view["id"]


def test_of_moves_sent_together_only_one_is_made(server):
    view = server.begin("gomoku", "person", "person")

    def move(row):
        return server.send("POST", f"games/{view['id']}/move", {"revision": 0, "move": f"a{row}"})

    with ThreadPoolExecutor(8) as pool:
        assert sorted(status for status, _ in pool.map(move, range(1, 9))) == [200] + [409] * 7
    assert len(server.view(view)["moves"]) == 1


def test_undo_goes_back_to_the_persons_turn(server):
    view = server.thought(server.begin("gomoku", "random", "person"))
    assert not view["can_undo"]
    view = played(server, view, view["legal"][0])
    body = {"revision": view["revision"], "move": view["legal"][0]}
    assert server.send("POST", f"games/{view['id']}/move", body)[0] == 400
    assert server.act(server.thought(view), "undo")["moves"] == view["moves"][:1]


def test_a_move_that_was_thought_of_before_an_undo_is_not_made(server):
    release = Event()
    with chat_server(says({"reasoning_content": "Hm"}, release, "a1"), says("a2")) as service:
        use(server, service)
        view = played(server, server.begin("gomoku", "person", "llm"), "h8")
        server.act(view, "think")
        server.act(view, "think")  # a second tab
        wait_until(lambda: server.view(view)["reasoning"] == "Hm")
        view = played(server, server.act(view, "undo"), "g7")
        release.set()
        assert server.thought(view)["moves"] == ["g7", "a2"]
        assert len(service.requests) == 2


def test_a_game_goes_on_after_a_failure_and_the_key_stays_secret(server):
    with chat_server(fails(401), fails(400, message=KEY), says(f"{KEY} MOVE: a1")) as service:
        use(server, service, key=f" {KEY}\n")
        view = server.thought(server.begin("tictactoe", "llm", "llm"))
        assert "did not accept the key" in view["trouble"]
        view = server.thought(played(server, server.thought(view), "b2"))
        assert (view["moves"], view["reasoning"]) == (["b2", "a1"], "[key] MOVE: a1")
        assert service.requests[0]["headers"]["authorization"] == f"Bearer {KEY}"
        assert holders(server) == [("keys.json", 0o600)]
        with chat_server(says("a2")) as other:
            assert use(server, other)["services"]["custom"]["key"] is None
            server.thought(view)
        assert other.requests[0]["headers"]["authorization"] is None
    assert server.send("PUT", "services/custom", {"key": [KEY]})[0] == 400
    server.send("GET", f"games/{view['id']}/export")
    assert not any(KEY in reply for reply in server.replies)
    assert server.ask("GET", "settings")["spare_keys"] == [service.url]
    server.ask("POST", "keys/forget", {"url": service.url})
    assert holders(server) == []


def test_correcting_an_address_or_a_stray_space_loses_no_key(server):
    def saved(url, **setting):
        reply = server.ask("PUT", "services/custom", {"url": url, "model": "m", **setting})
        return reply["services"]["custom"]["key"]

    with chat_server(fails(401)) as one, chat_server(fails(401)) as other:
        assert saved(one.url.removesuffix("/v1"), key="first-key") == "stored"
        assert saved(one.url) == saved(one.url, key=" ") == "stored"
        assert saved(other.url) is None
        assert "none is set" in server.thought(server.begin("gomoku", "llm", "llm"))["trouble"]
        assert saved(one.url) == "stored"
        assert saved(one.url, key="") is None


def test_a_person_resigns_and_a_chess_export_has_its_date_and_model(server):
    with chat_server(says("MOVE: e4")) as service:
        use(server, service)
        view = server.act(server.thought(server.begin("chess", "llm", "person")), "resign", side=1)
    server.kill()
    server.start()
    assert server.view(view)["outcome"]["winner"] == 0
    body = {"revision": view["revision"], "move": "e5"}
    assert server.send("POST", f"games/{view['id']}/move", body)[0] == 400
    exported = server.send("GET", f"games/{view['id']}/export")[1]
    for tag in (
        '[White "llm (m)"]',
        '[Result "1-0"]',
        f'[Date "{date.fromtimestamp(view["began"]):%Y.%m.%d}"]',
    ):
        assert tag in exported
    undone = server.act(view, "undo")
    assert (undone["verdict"], undone["moves"]) == (None, ["e4"])


def test_a_faulty_variable_troubles_only_the_language_model(tmp_path, monkeypatch):
    monkeypatch.setenv("GP_SNAKE_LLM_URL", "no address")
    server = Server(tmp_path)
    try:
        assert server.ask("GET", "settings")["services"]["custom"]["url"] == ""
        with chat_server(says("a1")) as service:
            use(server, service)
            assert (
                "GP_SNAKE_LLM_URL"
                in server.thought(server.begin("gomoku", "llm", "llm"))["trouble"]
            )
    finally:
        server.kill()


def test_the_users_runs_are_offered_told_apart_and_play_whatever_their_names(server):
    for name in ("results/mine", "mine", 'results/my "run", depth=10'):
        shutil.copytree(SAMPLES / "gomoku-format-1", server.folder / name)
    offered = {each["title"]: each["player"] for each in server.ask("GET", "settings")["players"]}
    for title in ("mine", "results/mine", 'my "run", depth=10'):
        player = f"{offered[f'Evolved: {title}']},depth=1"
        view = server.thought(server.begin("gomoku", player, "person"))
        assert view["candidates"] == [["h8", "centre", "h8"]]


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ("engine:path=program", "cannot run programs"),
        ("En gine:path=program", "Unknown player"),
        (f"evolved:run={SAMPLES / 'gomoku-format-1'}", "not among the server's runs"),
        ("mcts:seconds=61", "at most 60 seconds"),
        ("llm:model=other", "chosen in Settings"),
        ("network", "does not play gomoku"),
    ],
)
def test_the_page_cannot_ask_for_just_any_player(server, player, message):
    status, text = server.send("POST", "games", {"game": "gomoku", "players": ["person", player]})
    assert status == 400
    assert message in text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "elsewhere.invalid"}, 403),
        ({"host": "127.0.0.1.elsewhere.invalid"}, 403),
        ({"origin": "http://elsewhere.invalid"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"content-type": "text/plain"}, 415),
        ({"content-length": "1000000"}, 413),
        ({"host": "localhost:1234", "origin": "http://localhost:1234"}, 200),
    ],
)
def test_foreign_and_oversized_requests_are_refused(server, headers, status):
    assert server.send("PUT", "settings", {"candidates": True}, **headers)[0] == status


def test_text_that_is_not_unicode_breaks_nothing(server):
    body = {"game": "gomoku", "players": ["person"] * 2, "names": ["\ud800", ""]}
    assert server.send("POST", "games", body)[0] == 400
    assert server.send("GET", "games")[0] == 200


def test_a_port_in_use_is_named(server):
    done = cli("board", "serve", "--port", server.port, "--data", "data")
    assert done.returncode == 2
    assert "Choose another --port" in done.stderr


def test_the_released_format_opens():
    shutil.copytree(SAMPLES / "web-format-1", "data")
    store = Store(Path("data"))
    assert replay_game(store.get(1)).outcome.line == ("a1", "b1", "c1")
    assert store.thoughts(1, 1) == ([["a2", "50%"]], "Why not.")
    assert store.settings() == {"candidates": True}
    assert Keys(Path("data")).by_address() == {"http://localhost:8000/v1": "not-a-real-key"}


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 2", "newer format"), ("CREATE TABLE t (x)", "another"), ("", "not a")],
)
def test_a_newer_foreign_or_damaged_store_is_named_and_left_alone(statement, message):
    sqlite3.connect("games.sqlite", isolation_level=None).execute(statement)
    if not statement:
        Path("games.sqlite").write_text(json.dumps(["text"] * 100))
    before = snapshot(".")
    with pytest.raises(InputError, match=message):
        Store(Path())
    assert snapshot(".") == before
