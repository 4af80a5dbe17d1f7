"""What the browser tests share."""

import re

from support import SHORT_RUN

import gp_snake

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
GRID = {"name": "map-elites", "grid": {"pace": [0, 200, 10], "turns": [0, 1, 10]}}
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
MARKUP = "<img src=x onerror=alert(1)>"
DOUBLE_CLICK_MS = 500


def expect(subject):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)  # the first game may have to be compiled
    return expect(subject)


def press(page, name):
    """Click a button, and wait until a further click is no longer half of a double click."""
    button = page.get_by_role("button", name=name, exact=True)
    repeats = button.get_attribute("data-repeats") is not None
    button.click()
    if not repeats:
        page.wait_for_timeout(DOUBLE_CLICK_MS)


def click_twice(page, control, by_touch=False):
    """At one place and 200 ms apart, whatever the first click has put there."""
    control.scroll_into_view_if_needed()
    box = control.bounding_box()
    act = page.touchscreen.tap if by_touch else page.mouse.click
    for pause in (200, DOUBLE_CLICK_MS):
        act(box["x"] + 15, box["y"] + box["height"] / 2)
        page.wait_for_timeout(pause)


def program_on(page):
    return " ".join(page.text_content(".program").split())


def snake_on(board):
    points = board.locator(".body").get_attribute("points")
    return [tuple(map(int, point.split(","))) for point in points.split()]


def stored_run(workbench, name, **settings):
    """Its folder, and its screen."""
    list(
        gp_snake.evolve(SHORT_RUN, out=(folder := workbench.folder / "results" / name), **settings)
    )
    return folder, f"run/{workbench.entries()[name]['id']}"


class App:
    def __init__(self, page, server):
        self.page, self.server, self.expect = page, server, expect
        self.status, self.moves = page.locator(".status"), page.locator(".moves li")

    def press(self, name):
        press(self.page, name)

    def form(self, game, mode):
        self.page.goto(f"{self.server.url}/#new")
        self.page.get_by_label(game).check()
        self.page.get_by_label(mode).check()

    def seat(self, side, title):
        self.page.locator(f"[name=player{side}]").select_option(label=title)

    def cell(self, name):
        return self.page.locator(f"[data-cell={name}]")

    def play(self, moves, replies=0):
        for move in moves.split():
            self.expect(self.status).to_contain_text("to move")
            count = self.moves.count()
            for name in re.findall(r"[a-z]\d+", move):
                self.cell(name).click()
            self.expect(self.moves).to_have_count(count + 1 + replies)


def stored(app, game, players, moves):
    view = app.server.begin(game, *players)
    for move in moves.split():
        view = app.server.act(view, "move", move=move)
    return view


def edit(page, program):
    """Change the playground's program, but for its first bracket, so that it counts as an edit."""
    box = page.get_by_label("Program", exact=True)
    box.evaluate("box => { box.focus(); box.setSelectionRange(1, box.value.length); }")
    page.keyboard.insert_text(program[1:])
