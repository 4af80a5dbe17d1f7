"""The Snake page shows what the terminal would, and explains it. In a real browser."""

import csv

import pytest
from browsing import GRID, LAPTOP, PHONE, edit, expect, press, stored_run
from support import SHORT_RUN, output, start

import gp_snake
from gp_snake.problems.snake.players import shipped_players
from gp_snake.problems.snake.published import published_programs

pytestmark = pytest.mark.full


def test_the_home_page_plays_each_champion_with_the_words_that_explain_has(watched_page, workbench):
    page = watched_page(workbench)
    page.goto(workbench.url)
    for player in (each for each in shipped_players().values() if each.is_evolved):
        card = page.locator(".champion").filter(has=page.get_by_text(player.name, exact=True))
        expect(card).to_contain_text(player.about)
        expect(card.locator(".record")).to_contain_text("Mean length")
        body = card.locator(".body")
        expect(body).to_be_attached()
        expect(body).not_to_have_attribute("points", body.get_attribute("points"))
    page.get_by_label("See why best-standard moves").click()
    expect(page.locator(".player h1")).to_have_text("best-standard")
    assert page.locator(".player p").inner_text() in output("explain", "best-standard")
    expect(page.locator(".snake-board .lanes")).to_be_visible()
    assert page.get_by_label("Program", exact=True).input_value().startswith("(proc\n  (if-2\n")


def test_the_streets_are_drawn_and_explained_and_the_move_stays_in_sight(visit):
    page = visit("playground", LAPTOP, program=shipped_players()["cell-tree"].tree)
    page.get_by_role("slider").fill("500")
    for _ in range(25):
        expect(page.locator(".next-move")).to_be_in_viewport(ratio=1)
        head = page.locator(".snake-board .body").get_attribute("points").split()[0]
        food = page.locator(".snake-board .food").get_attribute("transform")
        if path := page.locator(".snake-board .path").get_attribute("points").split():
            x, y = map(int, path[-1].split(","))
            assert (path[0], food) == (head, f"translate({x + 0.5},{y + 0.5})")
        else:  # only a detour is taken without asking for the path
            assert page.locator(".snake-board .detour").get_attribute("points")
        press(page, "Step")
    page.locator(".thoughts button").first.click()
    expect(page.locator(".meaning")).to_contain_text("The detour leads to a free cell")
    expect(page.locator(".snake-board .streets")).to_be_visible()
    page.get_by_label("Streets").uncheck()
    expect(page.locator(".snake-board .streets")).to_be_hidden()


def test_an_edit_is_compared_with_the_program_that_was_pasted_last(visit):
    page, lengths = visit("playground", seed=4), []
    expect(page.locator(".mean")).to_be_visible()
    for program in ("(if-6 f r)", "(if-6 f l)"):
        page.get_by_label("Program", exact=True).fill(program)
        lengths.append(gp_snake.simulate(program).mean_length)
        expect(page.locator(".mean b")).to_have_text(f"{lengths[-1]:.2f}")
        expect(page.locator(".difference")).to_have_count(0)
    edit(page, program := "(if-6 f (if-8 r l))")
    gain = gp_snake.simulate(program).mean_length - lengths[-1]
    expect(page.locator(".difference")).to_contain_text(f"Longer: +{gain:.2f}")
    press(page, "Begin from this one")
    expect(page.get_by_text("Game seed 4")).to_be_visible()


def test_no_field_of_the_rules_is_rewritten_while_it_is_typed_in(visit):
    page = visit("playground")
    page.get_by_text("Rules: standard").click()
    page.get_by_label("Width").select_text()
    for key in ("1", "6", "Tab", "1"):
        page.keyboard.press(key)
    expect(page.locator(".trouble")).to_be_visible()  # a height of 1 is too small
    page.keyboard.type("2")
    expect(page.get_by_text("Rules: standard, 16 x 12")).to_be_visible()
    page.get_by_label("Map").select_option(label="rooms")
    page.get_by_role("combobox", name="Start").select_option("random")
    expect(page.get_by_text("walls, from a random start")).to_be_visible()
    assert page.locator(".walls").get_attribute("d")


def test_the_table_of_boards_has_the_figures_of_simulate(visit):
    page = visit("playground", program=shipped_players()["best-standard"].tree)
    for side, is_suited in [(12, True), (16, False)]:
        rules = {"width": side, "height": side, "starvation": side * side // 2}
        length = gp_snake.simulate("best-standard", rules=rules, games=100).mean_length
        row = page.locator(".sizes tr", has_text=f"{side} x {side}")
        expect(row).to_contain_text(f"{length:.2f}")
        assert (length > 50) == is_suited


def test_a_published_program_is_offered_its_own_rules(visit):
    page = visit("playground", program=published_programs()[2]["program"])
    press(page, "Use those rules")
    expect(page.get_by_text("Rules: original")).to_be_visible()
    expect(page.locator(".advice")).to_be_hidden()


def test_a_run_states_its_settings_and_tests_and_shows_its_latest_champion(visit, workbench):
    settings = {"stride": 2, "tests": {"small": {"width": 8}}, "stop": {"evaluations": 100}}
    folder, screen = stored_run(workbench, "told", population=20, **settings)
    page = visit(screen)
    for words in ("20 x 20", "8 x 20", "Every move is made twice", "budget of 100 evaluations"):
        expect(page.locator(".facts")).to_contain_text(words)
    test = gp_snake.load_run(folder).summary["tests"]["small"]
    expect(page.locator("tr", has_text="test small").first).to_contain_text(
        f"{test['mean_length']:.2f}"
    )

    folder, screen = stored_run(workbench, "extended", generations=0)
    page = visit(screen)
    expect(page.locator(".best h2")).to_contain_text("The champion, from generation 0")
    list(gp_snake.resume(folder, generations=30))
    champion = gp_snake.load_run(folder).summary["champion"]
    assert champion["generation"] > 0
    expect(page.locator(".best h2")).to_contain_text(f"from generation {champion['generation']}")
    assert " ".join(page.text_content(".program").split()) == champion["program"]


@pytest.mark.parametrize("algorithm", [GRID, "nsga2"], ids=["map", "front"])
def test_the_best_member_of_an_archive_is_picked_and_watched(visit, workbench, algorithm, request):
    folder, screen = stored_run(workbench, request.node.callspec.id, algorithm=algorithm)
    with open(folder / "archive.csv") as file:
        members = {row["program"]: float(row["held_out_length"]) for row in csv.DictReader(file)}
    page = visit(screen)
    page.locator(".archive .member").last.click(force=True)
    expect(page.locator(".best h2")).to_contain_text("From the archive")
    length = members[" ".join(page.text_content(".program").split())]
    expect(page.locator(".best h2")).to_contain_text(f"length {length:.4g},")
    caption = page.inner_text(".caption")
    page.locator(".archive-plot").press("ArrowLeft")
    expect(page.locator(".caption")).not_to_have_text(caption)


def test_a_live_map_fills_and_the_replay_follows_the_run(visit, workbench):
    fine = "{name: map-elites, grid: {size: [0, 200, 50], turns: [0, 1, 50]}}"
    options = [
        "--set",
        f"algorithm={fine}",
        "--set",
        "generations=1000000",
        "--set",
        "fitness.games=2",
    ]
    folder = workbench.folder / "results/live"
    with start("run", "--quiet", "--jobs", 1, "--out", folder, *options) as process:
        try:
            page = visit("runs")
            page.get_by_role("link", name="results/live").click()
            expect(page.locator(".archive h2")).to_contain_text("as trained up to generation")
            expect(page.locator(".archive .note")).to_contain_text("some may fall into one square")
            cells, heading = page.locator(".archive .member"), page.locator(".best h2")
            expect(cells).not_to_have_count(cells.count())
            expect(heading).not_to_have_text(heading.inner_text())
            cells.first.click(force=True)
            expect(heading).to_contain_text("From the archive")
        finally:
            process.kill()


def test_a_study_names_the_run_that_is_left_out_and_its_metric(visit, workbench):
    folder = workbench.folder / "results/extended-study"
    plan = {"seeds": 2, "variants": {"a": {}, "b": {"selection": "rank"}}, "metric": "time"}
    gp_snake.run_study(
        {k: v for k, v in SHORT_RUN.items() if k != "seed"}, out=folder, jobs=1, **plan
    )
    page = visit(f"study/{workbench.entries()[folder.name]['id']}")
    expect(page.locator(".progress")).to_contain_text("4 of 4")
    list(gp_snake.resume(next(folder.glob("*a/seed-1")), generations=50))
    expect(page.locator(".progress")).to_contain_text("3 of 4")
    expect(page.locator(".trouble")).to_contain_text("seed-1 is not counted")
    expect(page.locator(".metric")).to_contain_text("time")
    panels = workbench.ask("GET", f"snake/studies/{page.url.rpartition('/')[2].strip('?')}")[
        "curves"
    ]
    planned = SHORT_RUN["population"] * (SHORT_RUN["generations"] + 1)  # evaluations
    assert all(series["x"][-1] == planned for panel in panels for series in panel["series"])
    with open(next(folder.glob("*a/seed-2")) / "validation.csv") as file:
        validation = [float(row["mean_length"]) for row in csv.DictReader(file)]
    assert panels[0]["series"][0]["y"] == pytest.approx(validation, abs=1e-3)


def test_the_form_tells_a_configs_own_board_and_its_least_population(visit, workbench):
    page = visit("runs")
    page.get_by_label("Config").select_option("space")
    expect(page.locator(".about")).to_contain_text("10 x 10")
    for config, population, least in [("strides", 5, 24), ("general", 72, 120)]:
        wanted = {"config": config, "population": population}
        status, text = workbench.send("POST", "snake/runs", wanted)
        assert status == 400 and f"at least {least}" in text
        assert ".yaml" not in text and "elitism" not in text


@pytest.mark.parametrize("size", [(320, 640), (667, 375)])
def test_on_a_phone_the_pad_the_pause_and_the_result_are_in_sight(visit, size):
    page = visit("play", PHONE | {"viewport": {"width": size[0], "height": size[1]}})
    page.get_by_role("combobox", name="Pace").select_option("Slow")
    page.evaluate("scrollTo(0, 0)")
    for part in (".pad", ".own svg", ".bar"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Up").tap()
    press(page, "Pause")
    press(page, "Go on")
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    page.keyboard.press("r")
    expect(page.locator(".hint")).to_contain_text("to start")


def test_a_scroll_over_the_curve_picks_no_generation(visit, workbench):
    page = visit(f"run/{workbench.entries()['finished']['id']}", PHONE)
    expect(page.locator(".best h2")).to_contain_text("The champion")
    field, box = page.get_by_label("Generation", exact=True), page.locator(".chart").bounding_box()
    before, touch = field.input_value(), page.context.new_cdp_session(page)
    for kind, rise in [("touchStart", 0), ("touchMove", 30), ("touchMove", 90)]:
        point = {"x": box["x"] + 60, "y": box["y"] + 50 - rise}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator(".best h2")).to_contain_text("The champion")
    assert field.input_value() == before
