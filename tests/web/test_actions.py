"""What a person does on a page is done once, or the page says that it was not."""

from threading import Event

import pytest
from browsing import DOUBLE_CLICK_MS, PHONE, expect, snake_on, stored
from llm_server import chat_server, fails, says

pytestmark = pytest.mark.full


def open_game(app, view, ending=""):
    app.page.goto(f"{app.server.url}/#game/{view['id']}{ending}")


@pytest.mark.parametrize(
    ("rules", "field", "wrong", "right"),
    [
        ("{width: 60}", "Width", "60", "12"),
        ("{preset: original, map: rooms}", "Preset", "original", "standard"),
    ],
)
def test_rules_that_cannot_be_played_can_be_corrected(visit, rules, field, wrong, right):
    page = visit("playground", rules=rules)
    expect(page.locator(".trouble")).to_be_visible()
    control = page.locator("fieldset").get_by_label(field)
    expect(control).to_have_value(wrong)
    control.fill(right) if field == "Width" else control.select_option(right)
    expect(page.locator(".mean")).to_be_visible()


def test_another_opponent_plays_under_the_same_rules(visit):
    page = visit("play", rules="{map: rooms, start: random}", seed=3)
    terms, start = page.inner_text(".terms"), snake_on(page.locator(".own"))
    assert "random start" in terms and "seed 3" in terms
    page.get_by_role("combobox", name="Against").select_option("greedy")
    page.get_by_role("link", name="Use its own rules").wait_for()
    page.reload()
    expect(page.get_by_role("combobox", name="Against")).to_have_value("greedy")
    expect(page.locator(".terms")).to_have_text(terms)
    assert snake_on(page.locator(".own")) == start


def test_one_swipe_makes_one_move(visit):
    page = visit("play", PHONE)
    page.get_by_role("combobox", name="Pace").select_option("One move for each key")
    (x, y), board = snake_on(page.locator(".own"))[0], page.locator(".own svg").bounding_box()
    page.mouse.move(board["x"] + 50, board["y"] + 150)
    page.mouse.down()
    page.mouse.move(board["x"] + 50, board["y"] + 10, steps=10)
    page.mouse.up()
    assert snake_on(page.locator(".own"))[0] == (x, y - 1)


def test_a_resignation_names_its_side_and_outlives_the_opponents_move(app):
    asked = []
    app.page.on("dialog", lambda dialog: asked.append(dialog.message))
    open_game(app, stored(app, "gomoku", ["person"] * 2, "h8 a1 i9"))
    app.press("Previous move")
    app.press("Resign")
    expect(app.page.locator(".moves li")).to_have_count(3)
    app.press("Latest position")
    expect(app.status).to_contain_text("(Black) wins")
    assert asked == ["Resign for person (White)?"]

    view = stored(app, "gomoku", ["person", "random"], "h8")
    app.page.route("**/think", lambda route: route.fulfill(json=view))

    def after_the_reply(route):
        app.server.thought(view)
        route.continue_()

    app.page.route("**/resign", after_the_reply)
    open_game(app, view)
    expect(app.moves).to_have_count(1)
    app.press("Resign")
    expect(app.status).to_contain_text("(White) wins: the other side resigned")
    expect(app.moves).to_have_count(2)


def test_an_undo_that_comes_too_late_is_done_between_ais_and_else_refused_aloud(app):
    stale = app.server.thought(app.server.begin("gomoku", "random", "random"))
    app.server.thought(stale)
    undone = app.server.act(stale, "undo")
    assert len(undone["moves"]) == 1 and undone["paused"]

    def after_a_move_in_another_window(route):
        app.server.act(view, "move", move="a1")
        route.continue_()

    open_game(app, view := stored(app, "gomoku", ["person"] * 2, "h8"))
    app.page.route("**/undo", after_a_move_in_another_window)
    app.press("Undo")
    expect(app.page.locator("#notice")).to_contain_text("That was not done")
    expect(app.moves).to_have_count(2)


def test_enter_pressed_twice_acts_once(app):
    open_game(app, view := stored(app, "gomoku", ["person"] * 2, "a1"), "/replay")
    app.page.get_by_role("link", name="Continue this game").focus()
    for pause in (250, DOUBLE_CLICK_MS):
        app.page.keyboard.press("Enter")
        app.page.wait_for_timeout(pause)
    expect(app.status).to_contain_text("to move")
    assert app.server.view(view)["moves"] == ["a1"]


def test_an_export_without_the_server_is_said_not_to_be_done(app):
    stored(app, "tictactoe", ["person"] * 2, "a1")
    app.page.goto(f"{app.server.url}/#history")
    export = app.page.get_by_role("link", name="Export").first
    export.wait_for()
    app.server.kill()
    export.click()
    expect(app.page.locator("#notice")).to_contain_text("that was not done")
    app.server.start()


def test_a_short_key_is_never_shown_and_forgetting_it_keeps_an_edit(app):
    with chat_server(fails(400, message="The key sk-1234 is of no use.")) as service:
        setting = {"url": service.url, "model": "m", "key": "sk-1234"}
        app.server.ask("PUT", "services/custom", setting)
        open_game(app, app.server.begin("tictactoe", "llm", "person"))
        expect(app.page.locator(".trouble")).to_contain_text("The key [key] is of no use")
    app.page.goto(f"{app.server.url}/#settings")
    form = app.page.get_by_role("form", name="Other model")
    form.get_by_label("Model").fill("another")
    form.get_by_role("button", name="Forget key").click()
    expect(form.get_by_role("status")).to_have_text("The key is forgotten.")
    expect(form.get_by_label("Model")).to_have_value("another")


def test_reasoning_outlasts_the_reply_and_a_move_made_for_a_player_is_marked(app):
    release = Event()
    script = says({"reasoning_content": "The centre."}, "b2"), says(release, "a1")
    with chat_server(*script) as service:
        app.server.ask("PUT", "services/custom", {"url": service.url, "model": "m"})
        view = app.server.thought(app.server.begin("tictactoe", "llm", "random"))
        assert app.server.thought(view)["reasoning"].startswith("The centre.")
        release.set()
    open_game(app, stored(app, "gomoku", ["person", "mcts:seconds=60"], "h8"))
    app.press("Stop")
    app.cell("a1").click()
    expect(app.page.locator(".by-person")).to_have_text(["a1"])
