"""The language-model player, against a scripted service and a real one."""

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from threading import Event

import pytest
from llm_server import chat_server, fails, says
from support import cli, wait_until

from gp_snake.base.errors import InputError
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.llm import chat
from gp_snake.problems.boards.llm.censor import Censor
from gp_snake.problems.boards.llm.player import parse_move
from gp_snake.problems.boards.llm.services import PRESETS, key_for, read_address, service_for
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.player import Forfeit, Turn

KEY = "sk-very-secret-0123456789"


def ask(url, options="", heard=None, **terms):
    game = new_game("gomoku")
    game.play("h8")
    player = new_player(f"llm:url={url},model=m{options}", game)
    narrate = (heard if heard is not None else []).append
    return player.choose(game, Turn(narrate=narrate, api_keys={url: KEY}, **terms)).move


@pytest.mark.parametrize(
    "answer",
    [
        "MOVE: i9",
        "I considered MOVE: a1, but no.\n**Move:** `I9`.",
        '```json\n{"move": "i9"}\n```',
        "<think>MOVE: a1</think> i9.",
        "MOVE: i9 and it blocks b1",
        "MOVE\uff1a<i9>",
        "MOVE: i9 - blocks the line",
        "**MOVE: i9** \u2014 it blocks h8",
        "MOVE: i9, because it threatens j10.",
        "MOVE: i9 blocking the diagonal",
        "MOVE: i9 - no threats yet",
        "MOVE: i9 blocks h8, and I win",
        "MOVE: i9(centre)\u3002",
        "MOVE: a1 - wait, that is taken. MOVE: i9",
        "MOVE: a1\nThat loses. Final MOVE: i9",
        "MOVE:\n$$\n\\boxed{i9}\n$$",
        r"If I play \boxed{a1} I lose, so \boxed{i9}",
        r"MOVE: $\boxed{i9}$",
        r"MOVE: \(\boxed{\text{i9}}\)",
        r"So the answer is $\boxed{i9}$.",
        "MOVE: i9 (the centre)\nIf you answer there, my next move: a1",
    ],
)
def test_an_answer_is_read_as_models_write_it(answer):
    assert parse_move(answer, new_game("gomoku")) == "i9"


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "Not h8, since i9 is open",
        "<think>MOVE: a1",
        "MOVE: z99",
        "MOVE: h8 or h9",
        "MOVE: h8, h9",
        "MOVE: a1 and b1",
        "MOVE: a1, then b1",
        "MOVE: h8, or maybe h9",
        "MOVE: h8 - h9",
        "MOVE: a1. Actually, b2 is better.",
        "MOVE: a1, sorry, I mean b2",
        "MOVE: a1, maybe b2",
        "MOVE: a1 (no, b2)",
        "MOVE: h1, 2",
    ],
)
def test_no_move_is_guessed(answer):
    with pytest.raises(InputError):
        parse_move(answer, new_game("gomoku"))


def test_reasoning_is_narrated_and_a_refused_move_is_asked_again_with_the_reason():
    heard = []
    first = says({"reasoning_content": "MOVE: a1? The centre."}, "MOVE: h", "8")
    with chat_server(first, says("I wonder."), says("MOVE: h9")) as server:
        assert ask(server.url, heard=heard) == "h9"
    assert "".join(heard).startswith("MOVE: a1? The centre.\n\nMOVE: h8\n\n[Refused: h8 is taken.]")
    prompts = [request["body"]["messages"][0]["content"] for request in server.requests]
    assert ["h8 is taken" in prompt for prompt in prompts] == [False, True, True]
    assert "no line MOVE" in prompts[2]


@pytest.mark.parametrize(
    ("reply", "message", "requests"),
    [
        (says("MOVE: h8"), "no legal move in 3 tries.*h8 is taken", 3),
        (says("MOVE: h1", finish=None), "broke off", 1),
        (says("MOVE: h1", finish="length"), "cut off by a token limit", 3),
        (fails(401, message=f"Bad key {KEY[:12]}"), "did not accept the key$", 1),
        (fails(402), "no credit", 1),
        (fails(429, type="exceeded_current_quota_error"), "no credit", 1),
        (fails(400, code="Arrearage"), "no credit", 1),
        (says("MOVE: h1", finish="aborted"), r"cut off by the service \(aborted\)", 3),
        (says({"refusal": "I do not play games."}), "refused: I do not play games", 3),
        (fails(429, [("retry-after", "9999")], message="3 RPM"), r"rate limit.*\(3 RPM\)", 1),
        (fails(422, body={"detail": [{"msg": "No such model"}]}), "422: No such model", 1),
        (fails(200, body={"detail": "Still loading"}), "Still loading", 1),
        (fails(403, message=f"Key {KEY[:7]}****{KEY[-4:]} is banned"), r"Key \[key\] is banned", 1),
        (fails(403, message=f"The key ending in {KEY[-4:]}"), r"ending in \[key\]\)", 1),
        (fails(503, message="Overloaded"), "503: Overloaded", 3),
        (fails(404, message=f"No model m for {KEY}"), r"404: No model m for \[key\]", 1),
        (fails(200), "not in the chat protocol", 1),
        (lambda handler: None, "connection broke", 1),
    ],
)
def test_each_failure_has_its_own_message(reply, message, requests):
    with chat_server(reply) as server, pytest.raises(Forfeit, match=message):
        ask(server.url)
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    "fault",
    [
        'data: {"object": "error", "message": "Full"}',
        'event: error\ndata: {"message": "Full"}',
        'error: {"message": "Full"}',
    ],
)
def test_an_answer_that_an_error_breaks_off_is_not_played(fault):
    def reply(handler):
        says("MOVE: h1", finish=None)(handler)
        handler.wfile.write(f"{fault}\n\ndata: [DONE]\n\n".encode())

    with chat_server(reply) as server, pytest.raises(Forfeit, match="mid-answer: Full"):
        ask(server.url)


def test_part_of_a_key_in_an_answer_is_not_shown():
    heard = []
    with (
        chat_server(says("Bad key ", KEY[:9], KEY[9:18], "...")) as server,
        pytest.raises(Forfeit) as forfeit,
    ):
        ask(server.url, heard=heard)
    assert "".join(heard).startswith("Bad key [key]")
    assert KEY[:10] not in "".join(heard) + str(forfeit.value)


def test_a_rate_limit_does_not_use_up_the_tries_for_an_overload():
    with chat_server(fails(429), fails(503), fails(503), says("MOVE: a1")) as server:
        assert ask(server.url) == "a1"


def test_a_stream_that_is_done_without_a_reason_is_complete():
    with chat_server(says("So\u2028\n", "MOVE: a1", finish=None, is_done=True)) as server:
        assert ask(server.url) == "a1"


@pytest.mark.parametrize(
    ("header", "waits"),
    [("", [1, 2, 4, 8, 16, 20, 20]), ("1", [1, 2, 4, 8, 16, 20, 20]), ("45.5", [45.5, 45.5])],
)
def test_a_limit_for_each_minute_is_waited_out(header, waits):
    class Clock(Event):
        def wait(self, seconds):
            waited.append(seconds)

    def limited(handler):
        (fails(429, [("retry-after", header)]) if sum(waited) < 60 else says("MOVE: a1"))(handler)

    waited = []
    with chat_server(limited) as server:
        assert ask(server.url, abandoned=Clock()) == "a1"
    assert waited == waits


def test_qwens_region_chooses_the_address_and_keeps_the_key(monkeypatch):
    monkeypatch.setenv("DASHSCOPE_API_KEY", KEY)
    service = service_for("qwen-thinking", None, None, "Singapore")
    assert service.url == "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"
    assert key_for(service.url, {}) == KEY
    assert key_for("https://dashscope-intl.aliyuncs.com.invalid/compatible-mode/v1", {}) == ""
    for player in ("llm:preset=kimi,region=singapore", "llm:preset=qwen-instruct,region=mars"):
        with pytest.raises(InputError, match="region"):
            new_player(player, new_game("gomoku"))


def test_a_stalled_or_endless_answer_is_given_up(monkeypatch):
    monkeypatch.setattr(chat, "MAX_CHARACTERS", 50)
    with chat_server(says("So", release := Event())) as server:
        with pytest.raises(Forfeit, match="timed out"):
            ask(server.url, ",seconds=0.3")
        release.set()
        server.script[:] = [says(*["and so on "] * 10)]
        with pytest.raises(Forfeit, match="passed 50 characters"):
            ask(server.url)


def test_a_key_goes_to_its_address_alone_and_is_never_shown(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "DEEPSEEK_API_KEY", "GP_SNAKE_LLM_KEY"):
        monkeypatch.setenv(name, f"other-{name}")
    with chat_server(says("Your key: ", KEY[:5], KEY[5:], " MOVE: a1")) as one:
        with chat_server(fails(307, [("location", f"{one.url}/chat/completions")])) as two:
            with pytest.raises(Forfeit, match="redirects"):
                ask(two.url)
            monkeypatch.setenv("GP_SNAKE_LLM_URL", two.url + "/")
            assert key_for(two.url, {}) == "other-GP_SNAKE_LLM_KEY"
        assert one.requests == []
        ask(one.url, heard=(heard := []))
        game = new_game("gomoku")
        new_player(f"llm:preset=deepseek,url={one.url}", game).choose(game, Turn())
    assert "".join(heard) == "Your key: [key] MOVE: a1"
    assert [r["headers"]["authorization"] for r in one.requests] == [f"Bearer {KEY}", None]
    assert not any("other-" in str(request["headers"]) for request in one.requests)
    assert key_for(PRESETS["deepseek"].url, {}) == "other-DEEPSEEK_API_KEY"


@pytest.mark.parametrize(
    ("preset", "sent"),
    [
        ("qwen-thinking", {"enable_thinking": True}),
        ("qwen-instruct", {"enable_thinking": False}),
        ("deepseek", {"thinking": {"type": "enabled"}}),
        ("kimi", {"thinking": {"type": "enabled"}}),
    ],
)
def test_a_preset_asks_for_thinking_in_its_own_way(preset, sent):
    with chat_server(says("a1")) as server:
        ask(server.url, f",preset={preset}")
    body = server.requests[0]["body"]
    assert body == {"model": "m", "stream": True, "messages": body["messages"], **sent}


@pytest.mark.parametrize(
    "text", ["secret.org", "ftp://secret", "http://u:secret@a", "http://a?k=secret"]
)
def test_a_bad_address_is_refused_without_being_echoed(text):
    with pytest.raises(InputError) as refusal:
        read_address(text)
    assert "secret" not in str(refusal.value)


@pytest.mark.full
def test_it_plays_in_a_match_and_the_terminal_game_outlives_a_failure():
    with chat_server(fails(402), says("a1"), fails(401)) as server:
        player = f"llm:url={server.url},model=m"
        played = cli("board", "play", "tictactoe", player, input="a3\nretry\nb3\nb1\nc3\n").stdout
        match = cli("board", "match", "tictactoe", player, "random", "--games", 2, "--json")
    for words in ("no credit", "O plays a1", "needs a key", "X wins"):
        assert words in played
    assert len(json.loads(match.stdout)["forfeits"]) == 2


@pytest.mark.full
def test_a_real_server_streams_and_its_nonsense_is_reported(monkeypatch):
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = shutil.which("transformers", path=Path(sys.executable).parent)
    command = [program, "serve", model, "--host", "127.0.0.1", "--port", str(port)]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # other tests are using the cores
    with open("log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            wait_until(lambda: server.poll() or "running on" in Path("log").read_text(), 300)
            assert server.poll() is None, Path("log").read_text()
            game, heard = new_game("tictactoe"), []
            player = new_player(f"llm:url=http://127.0.0.1:{port}/v1,model={model},tokens=6", game)
            try:
                assert player.choose(game, Turn(narrate=heard.append)).move in game.legal_moves()
            except Forfeit as forfeit:
                assert "no legal move in 3 tries" in str(forfeit)
            assert len([piece for piece in heard if piece and "[Refused" not in piece]) > 1
        finally:
            server.kill()


def test_a_stream_that_ends_in_the_middle_of_the_key_does_not_show_it():
    censor = Censor("sk-0123456789abcdefgh")
    assert censor.mask_piece("Use sk-0123456789ab") + censor.mask_last_piece() == "Use [key]"


@pytest.mark.parametrize(
    "thought",
    [
        {"type": "thinking", "thinking": [{"type": "text", "text": "MOVE: a1"}]},
        {"type": "thinking", "thinking": "MOVE: a1"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "MOVE: a1"}]},
    ],
)
def test_content_may_be_a_list_of_parts_and_its_reasoning_is_not_played(thought):
    def parts(*content):
        return {"content": list(content)}

    heard, refusal = [], {"type": "refusal", "refusal": "Not today."}
    answer = parts(thought, {"type": "text", "text": "MOVE: h"}, {"type": "text", "text": "1"})
    script = says(answer, parts(), "0"), says(parts(thought)), says(parts(refusal)), says("i9")
    with chat_server(*script) as server:
        assert ask(server.url, heard=heard) == "h10"
        assert "".join(heard).strip() == "MOVE: a1\n\nMOVE: h10"
        assert ask(server.url, heard=heard) == "i9"
    assert "The model refused: Not today." in "".join(heard)
