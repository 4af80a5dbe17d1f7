"""The page, in a real browser."""

import re
from pathlib import Path
from threading import Event

import pytest
from browsing import DOUBLE_CLICK_MS, MARKUP, PHONE, App, click_twice, expect, stored
from llm_server import chat_server, fails, says
from support import wait_until

pytestmark = pytest.mark.full


def test_two_people_play_undo_outlive_the_server_and_replay(app):
    page, expect = app.page, app.expect
    app.form("Gomoku", "Two people")
    page.locator("[name=name0]").fill(MARKUP)
    app.press("Start")
    app.cell("h8").dblclick()
    expect(app.moves).to_have_count(1)
    app.play("a1 i9 a2 o15")
    app.press("Undo")
    expect(app.moves).to_have_text(["h8", "a1", "i9", "a2"])

    app.server.kill()
    expect(page.locator("#notice")).to_contain_text("does not answer")
    app.server.start()
    expect(page.locator("#notice")).to_be_hidden()
    page.get_by_role("link", name="History").click()
    page.get_by_role("link", name="Continue").first.click()
    app.play("j10 a3 k11 a4 l12")
    expect(app.status).to_have_text(f"{MARKUP} (Black) wins: 5 in a row.")
    expect(page.locator(".winning")).to_have_count(5)
    expect(page.locator(".last")).to_have_attribute("data-cell", "l12")

    page.get_by_role("link", name="History").click()
    with page.expect_download() as download:
        page.locator(".games").get_by_role("link", name="Export").first.click()
    assert "l12" in Path(download.value.path()).read_text()
    page.get_by_role("link", name="Replay").first.click()
    expect(app.status).to_have_text("Move 0 of 9")
    app.press("Next move")
    expect(page.locator(".stone")).to_have_count(1)
    page.get_by_label("Move shown").fill("6")
    expect(page.locator(".stone")).to_have_count(6)
    page.get_by_role("link", name="History").click()
    page.get_by_role("button", name="Delete").first.click()
    expect(page.get_by_text(MARKUP)).to_have_count(0)


def test_a_person_plays_the_ai_by_keyboard_on_a_phone(app):
    page, expect = app.page, app.expect
    page.set_viewport_size({"width": 360, "height": 740})
    app.form("Gomoku", "Person against AI")
    app.seat(1, "Minimax")
    app.press("Start")
    expect(app.cell("h8")).to_be_focused()
    for key in ("ArrowLeft", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(app.moves).to_have_count(2)
    expect(app.moves.first).to_have_text("g7")
    page.get_by_label("candidate").check()
    expect(page.locator(".candidate")).to_have_count(1)
    app.press("Undo")
    expect(app.moves).to_have_count(0)
    for cell in ["a1", "o1", "a15", "o15", "a8", "o8", "h1", "h15"]:
        if "wins" not in app.status.inner_text():
            app.play(cell, replies=1)
    page.reload()
    expect(app.status).to_contain_text("(White) wins")
    expect(page.get_by_label("candidate")).to_be_checked()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_two_ais_pause_step_and_finish(app):
    app.form("Gomoku", "AI against AI")
    app.seat(0, "Evolved")
    app.seat(1, "Random")
    app.press("Start")
    app.press("Pause")
    app.expect(app.status).to_have_text("Paused")
    count = app.moves.count()
    app.press("Step")
    app.expect(app.moves).to_have_count(count + 1)
    app.page.reload()
    app.expect(app.status).to_have_text("Paused")
    app.press("Resume")
    app.expect(app.status).to_contain_text("Evolved (depth 2) (Black) wins")


def test_a_language_model_is_set_up_fails_and_then_streams(app):
    page, expect, release = app.page, app.expect, Event()
    with chat_server(fails(402), says({"reasoning_content": MARKUP}, release, "a1")) as service:
        page.goto(f"{app.server.url}/#settings")
        form = page.get_by_role("form", name="Other model")
        for label, text in [("Address", service.url), ("Model", "m"), ("Key", "typed-key")]:
            form.get_by_label(label).fill(text)
        form.get_by_role("button", name="Save").click()
        expect(form.get_by_label("Key")).to_have_attribute("placeholder", "Saved for this address")
        app.form("Tic-tac-toe", "Person against AI")
        app.seat(1, "Other model")
        app.press("Start")
        expect(page.locator(".reasoning")).to_be_visible()  # or the controls would jump later
        app.play("b2")
        expect(page.locator(".trouble")).to_contain_text("no credit")
        app.press("Try again")
        expect(page.locator(".reasoning")).to_have_text(MARKUP)
        expect(app.status).to_have_class("status thinking")
        release.set()
        expect(app.moves).to_have_text(["b2", "a1"])
    assert service.requests[0]["headers"]["authorization"] == "Bearer typed-key"


def test_chess_has_hints_promotion_and_pgn(app):
    page, expect = app.page, app.expect
    app.form("Chess", "Two people")
    app.press("Start")
    app.cell("g1").click()
    assert {c.get_attribute("data-cell") for c in page.locator(".target").all()} == {"f3", "h3"}
    app.play("a2a4 b7b5 a4b5 a7a6 b5a6 c8b7 a6b7 e7e6")
    app.cell("b7").click()
    app.cell("a8").click()
    app.press("knight")
    expect(app.moves.last).to_have_text("bxa8=N")
    expect(app.cell("a8")).to_have_attribute("aria-label", "a8, white knight, last")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert "5. bxa8=N *" in Path(download.value.path()).read_text()


def test_a_person_plays_black_against_the_network(app):
    app.form("Chess", "Person against AI")
    app.seat(0, "Network")
    app.seat(1, "Person")
    app.press("Start")
    app.expect(app.moves).to_have_count(1)
    app.expect(app.page.locator("[data-cell]").first).to_have_attribute("data-cell", "h1")
    app.play("g8f6", replies=1)


def test_a_replay_changes_nothing(app):
    finished = stored(app, "tictactoe", ["person"] * 2, "a1 a2 b1 b2 c1")
    unfinished = stored(app, "tictactoe", ["person", "random"], "a1")
    for view, words in [(finished, "wins"), (unfinished, "unfinished")]:
        app.page.goto(f"{app.server.url}/#game/{view['id']}/replay")
        app.expect(app.status).to_contain_text(f"Move 0 of {len(view['moves'])}")
        app.press("Latest position")
        app.expect(app.status).to_contain_text(words)
        app.expect(app.page.get_by_role("button", name="Undo")).to_have_count(0)
        app.cell("c3").click()
        for _ in range(2):  # a live page would have asked for a move by its second refresh
            app.page.wait_for_event("response")
        assert app.server.view(view)["revision"] == view["revision"]
    app.page.get_by_role("link", name="Continue this game").click()
    app.expect(app.moves).to_have_count(2)


def test_quick_clicks_on_undo_count_once_and_the_move_list_opens_at_its_end(app):
    moves = " ".join(f"{column}{row}" for row in (1, 3, 5) for column in "abcdefghijklmno")
    view = stored(app, "gomoku", ["person"] * 2, moves)
    app.page.goto(f"{app.server.url}/#game/{view['id']}")
    app.expect(app.page.locator(".moves")).not_to_have_js_property("scrollTop", 0)
    app.page.get_by_role("button", name="Undo").click(click_count=3)
    app.page.wait_for_timeout(1500)
    app.expect(app.moves).to_have_count(44)


def test_history_recovers_from_a_failure_and_a_deleted_game_is_named(app):
    view, page = stored(app, "tictactoe", ["person"] * 2, "a1"), app.page
    page.route(
        "**/api/games", lambda route: route.fulfill(status=503, json={"error": "Busy."}), times=1
    )
    page.goto(f"{app.server.url}/#history")
    app.press("Try again")
    app.expect(page.locator(".games li").first).to_contain_text("1 move")
    app.server.ask("DELETE", f"games/{view['id']}")
    page.get_by_role("link", name="Export").first.click()
    app.expect(page.locator("#notice")).to_contain_text("no such game")


def test_labels_are_explained_and_stay_while_the_next_ai_thinks(app):
    app.server.ask("PUT", "settings", {"candidates": True})
    view = app.server.begin("gomoku", "minimax", "mcts:seconds=60")
    app.page.goto(f"{app.server.url}/#game/{view['id']}")
    app.expect(app.moves).to_have_count(1)
    wait_until(lambda: app.page.wait_for_timeout(50) or app.server.view(view)["thinking"])
    app.page.wait_for_event("response")
    app.expect(app.page.locator(".labels")).to_contain_text("starts in the centre")
    app.expect(app.page.locator(".candidate")).to_have_text("centre")
    app.press("Pause")
    app.expect(app.status).to_have_text("Paused")
    app.server.ask("PUT", "settings", {"candidates": False})


def test_a_player_that_is_being_compiled_says_so(app):
    view = app.server.begin("gomoku", "minimax", "person")
    slow = view | {"thinking": True, "is_compiling": True}
    app.page.route(f"**/api/games/{view['id']}", lambda route: route.fulfill(json=slow))
    app.page.goto(f"{app.server.url}/#game/{view['id']}")
    app.expect(app.status).to_contain_text("is getting ready")


def test_on_a_phone_a_hanging_model_is_seen_stopped_and_replaced_by_two_taps(watched_page, server):
    page = watched_page(server, viewport={"width": 375, "height": 667}, has_touch=True)
    app, release = App(page, server), Event()
    with chat_server(says({"reasoning_content": "Hm"}, release, "a1")) as service:
        server.ask("PUT", "services/custom", {"url": service.url, "model": "m"})
        page.goto(f"{server.url}/#game/{server.begin('gomoku', 'llm', 'person')['id']}")
        app.expect(page.locator(".reasoning")).to_be_in_viewport(ratio=1)
        app.press("Stop")
        app.expect(page.locator(".trouble")).to_have_text("You stopped its thinking.")
        release.set()
    app.cell("g7").tap()
    app.expect(app.status).to_have_text("Tap g7 again to play it")
    app.cell("h8").tap()
    app.cell("h8").tap()
    app.expect(app.moves).to_have_text(["h8"])
    page.set_viewport_size({"width": 667, "height": 375})
    page.evaluate("scrollTo(0, 0)")
    app.expect(page.locator(".board")).to_be_in_viewport(ratio=0.99)


def test_settings_say_when_a_key_stays_behind_and_offer_qwens_regions(app):
    app.page.goto(f"{app.server.url}/#settings")
    form = app.page.get_by_role("form", name="Qwen instruct")
    form.get_by_label("Key", exact=True).fill("a-key-for-beijing")
    form.get_by_role("button", name="Save").click()
    app.expect(form.get_by_role("status")).to_have_text("Saved.")
    app.page.wait_for_timeout(DOUBLE_CLICK_MS)
    form.get_by_role("combobox").select_option(label="singapore")
    form.get_by_role("button", name="Save").click()
    app.expect(form.get_by_role("status")).to_contain_text("stays with the earlier address")
    app.expect(form.get_by_label("Address")).to_have_value(re.compile("dashscope-intl"))


def test_chess_drags_shows_check_cancels_a_promotion_and_resigns(app):
    view = stored(app, "chess", ["person"] * 2, "a4 b5 axb5 a6 bxa6 Bb7 axb7 f6 e3 h6")
    app.page.goto(f"{app.server.url}/#game/{view['id']}")
    app.cell("b7").click()
    app.cell("a8").click()
    app.press("Cancel")
    app.cell("d1").drag_to(app.cell("h5"))
    app.expect(app.moves.last).to_have_text("Qh5+")
    app.expect(app.page.locator("[data-cell].check")).to_have_attribute("data-cell", "e8")
    app.press("Resign")
    app.expect(app.status).to_have_text("person (White) wins: the other side resigned.")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["mouse", "finger"])
def test_a_double_click_acts_once_and_never_on_the_next_screen(watched_page, server, device):
    app = App(page := watched_page(server, **device), server)
    view = stored(app, "gomoku", ["person"] * 2, "h8 a1 i9 a2 j10 a3")
    page.goto(f"{server.url}/#game/{view['id']}/replay")
    click_twice(page, page.get_by_role("link", name="Continue this game"), bool(device))
    assert len(server.view(view)["moves"]) == 6
    click_twice(page, page.get_by_role("button", name="Undo"), bool(device))
    assert len(server.view(view)["moves"]) == 5
    app.form("Tic-tac-toe", "Two people")
    click_twice(page, page.get_by_role("button", name="Start"), bool(device))
    expect(app.status).to_contain_text("to move")
    expect(app.moves).to_have_count(0)


def test_a_persons_name_is_not_given_to_the_machine_that_takes_the_seat(app):
    app.form("Tic-tac-toe", "Two people")
    app.page.locator("[name=name1]").fill("Bob")
    app.page.locator("[name=name1]").blur()
    app.seat(1, "Random")
    app.press("Start")
    expect(app.page.locator(".seats li").last).to_have_text("Random")


def test_a_move_that_did_not_reach_the_server_is_said_not_to_be_made(app):
    view = stored(app, "tictactoe", ["person"] * 2, "a1")
    app.page.goto(f"{app.server.url}/#game/{view['id']}")
    expect(app.moves).to_have_count(1)
    app.server.kill()
    app.cell("b2").click()
    expect(app.page.locator("#notice")).to_contain_text("Your move was not made.")
    app.server.start()
    expect(app.page.locator("#notice")).to_contain_text("not made. The server is back")
    app.play("b2")
    expect(app.page.locator("#notice")).to_be_hidden()
    app.press("Previous move")
    expect(app.status).to_contain_text("Play goes on from the latest position only.")


@pytest.mark.parametrize(
    ("player", "words"),
    [("mcts:seconds=0.1", "a draw counting as half"), ("minimax", "other moves have no values")],
)
def test_a_label_says_what_its_number_is(app, player, words):
    view = app.server.thought(stored(app, "tictactoe", ["person", player], "a1"))
    app.page.goto(f"{app.server.url}/#game/{view['id']}")
    app.page.get_by_label("candidate").check()
    expect(app.page.locator(".labels")).to_contain_text(words)
    app.server.ask("PUT", "settings", {"candidates": False})


def test_small_messages_stay_true(app):
    page = app.page
    page.goto(f"{app.server.url}/#game/abc")
    expect(page.locator(".trouble")).to_have_text("There is nothing at this address.")
    page.goto(f"{app.server.url}/#settings")
    form = page.get_by_role("form", name="Kimi")
    form.get_by_role("button", name="Save").click()
    expect(form.get_by_role("status")).to_have_text("Saved.")
    form.get_by_label("Model").fill("another")
    expect(form.get_by_role("status")).to_have_text("")
    for game in app.server.ask("GET", "games")["games"]:
        app.server.ask("DELETE", f"games/{game['id']}")
    app.server.begin("tictactoe", "person", "person")
    page.goto(f"{app.server.url}/#history")
    app.press("Delete")
    expect(page.get_by_text("No games yet")).to_be_visible()
