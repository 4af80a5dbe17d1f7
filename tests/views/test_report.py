"""The report, in a real browser with no network."""

from pathlib import Path

import pytest
from support import SAMPLES, SHORT_RUN

import gp_snake
from gp_snake.problems.snake.rules import Rules
from gp_snake.problems.snake.simulation import first_game
from gp_snake.views.report import report_page

NAME = "</title><script>document.title='x'</script><b>$title & co"


@pytest.fixture
def run():
    seeded = {"name": "seeded", "programs": "(if-6 f l)"}
    list(gp_snake.evolve(SHORT_RUN, out="run", name=NAME, initialisation=seeded))
    return gp_snake.load_run("run")


@pytest.fixture
def show(browser):
    faults, page = [], browser.new_page(offline=True)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))

    def open_report(folder):
        Path("report.html").write_text(report_page(folder))
        page.goto(Path("report.html").resolve().as_uri())
        assert page.evaluate("document.images.length")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_report
    assert faults == []


def test_a_runs_name_stays_text(run):
    page = report_page(run.folder)
    assert "<b>" not in page
    assert "&lt;b&gt;$title &amp; co" in page


def test_the_report_of_an_unfinished_run_has_a_length_and_no_other_formulas_fitness():
    with gp_snake.evolve(SHORT_RUN, out="run", fitness={"formula": "length"}) as unfinished:
        program = next(iter(unfinished)).best_program
    page = report_page(Path("run"))
    assert f"<td>{gp_snake.simulate(program).mean_length:.2f} (" in page
    assert "<td>fitness</td>" not in page


@pytest.mark.full
def test_the_replay_plays_pauses_and_scrubs(run, show):
    page, game = show(run.folder), first_game(run.champion, Rules(), 1)
    assert page.inner_text("h1") == f"Run: {NAME}, seed 5"
    assert run.best_programs[-1] in page.inner_text(".programs")
    opening = page.inner_html(".snake-board")

    page.get_by_role("button", name="Play").click()
    page.locator("output", has_not_text="Move 0 ").wait_for()
    page.get_by_role("button", name="Pause").click()
    paused = page.inner_text("output")
    page.wait_for_timeout(200)
    assert page.inner_text("output") == paused
    assert page.inner_html(".snake-board") != opening

    for position in game.replay(Rules()):
        if position.time % 7 == 0 or position.time == len(game.moves):
            page.get_by_role("slider").fill(str(position.time))
            assert f"length {len(position.body)}" in page.inner_text("output")
    assert page.inner_text("output").endswith(("wall", "body", "starved"))


@pytest.mark.full
def test_a_studys_report_has_its_statistics_and_fits_a_phone(show):
    page = show(SAMPLES / "study-format-1")
    assert "too few seeds to tell" in page.inner_text("main")
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.full
def test_every_problems_report_has_a_tree_and_figures_that_a_phone_can_read(show):
    tiny = {"population": 4, "generations": 1, "champion": {"games": 2, "held_out": 2}}
    list(gp_snake.evolve("gomoku", out="run", seed=1, fitness={"games": 2}, **tiny))
    page = show(Path("run"))
    assert page.locator("svg.tree .box").count() == len(gp_snake.load_run("run").champion)
    page.set_viewport_size({"width": 380, "height": 700})
    page.wait_for_function("document.images[0].naturalWidth < 380")
    assert page.evaluate("document.images[0].width / document.images[0].naturalWidth") > 0.9
