"""The Snake page, in a real browser."""

import re
import shutil

import pytest
from browsing import MARKUP, PHONE, edit, expect, press, program_on, snake_on
from support import SAMPLES, SHORT_RUN

import gp_snake
from gp_snake.problems.snake.english import flow_boxes
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import TURNS, Rules
from gp_snake.problems.snake.sensors.published import inspected_cell
from gp_snake.problems.snake.simulation import games_key

pytestmark = pytest.mark.full
PROGRAM = "(if-6 (if-1 l f) (if-2 l r))"
KEYS = ["ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"]


def test_a_run_is_started_watched_stopped_and_resumed_across_a_restart(visit, workbench):
    page = visit("runs")
    page.get_by_label("Config").select_option("standard")
    page.get_by_label("Generations").fill("50000")
    page.get_by_label("Seed").fill("7")
    press(page, "Start")
    expect(page.locator("h1")).to_have_text("standard, seed 7")
    curve = page.locator(".chart .curve").first
    expect(curve).not_to_have_attribute("d", curve.get_attribute("d"))

    workbench.kill()
    expect(page.locator("#notice")).to_contain_text("does not answer")
    before = page.inner_text(".progress")
    workbench.start()
    expect(page.locator("#notice")).to_be_hidden()
    expect(page.locator(".progress")).not_to_have_text(before)

    for button, state in [("Stop", "Stopped"), ("Resume", "Running"), ("Stop", "Stopped")]:
        press(page, button)
        expect(page.locator(".badge")).to_have_text(state)
    press(page, "Choose its champion now")
    expect(page.locator(".best h2")).to_contain_text("The champion, from generation")
    folder = workbench.folder / page.inner_text(".progress").partition("· ")[2]
    assert program_on(page) == str(gp_snake.load_run(folder).champion)


def test_any_generation_plays_pauses_steps_and_takes_another_game(visit, workbench):
    folder = workbench.folder / "results/named"
    list(
        gp_snake.evolve(
            SHORT_RUN,
            name=MARKUP,
            initialisation={"name": "seeded", "programs": PROGRAM},
            out=folder,
        )
    )
    page = visit("runs")
    page.get_by_role("link", name=MARKUP).click()
    chart = page.locator(".chart")
    expect(page.locator(".best h2")).to_contain_text("The champion")
    chart.click(position={"x": chart.bounding_box()["width"] / 2 + 12, "y": 40})
    expect(page.locator(".best h2")).to_contain_text("The best of generation 6:")
    assert program_on(page) == gp_snake.load_run(folder).best_programs[6]

    status = page.locator(".viewer output")
    for button, move in [("Step", 1), ("Step", 2), ("Step back", 1)]:
        press(page, button)
        expect(status).to_contain_text(f"Move {move} of")
    page.get_by_label("Speed").select_option("1000")
    press(page, "Play")
    game = gp_snake.replay(folder, generation=6)
    expect(status).to_contain_text(
        f"Move {len(game.moves):,} of {len(game.moves):,}, length {game.length}"
    )
    press(page, "Another game")
    other = f"of {len(gp_snake.replay(folder, generation=6, seed=2).moves):,},"
    expect(status).to_contain_text(other)
    page.reload()
    expect(status).to_contain_text(other)


@pytest.mark.parametrize("preset", ["standard", "original"])
def test_the_board_the_lit_path_and_the_sensors_shown_are_the_reference_games(visit, preset):
    tree = gp_snake.parse(
        "(if-6 (if-1 l f) (if-2 (proc l (if-1 l f)) (proc r (if-4 f (if-1 r f)))))"
    )
    page = visit("playground", program=tree, rules=f"{{preset: {preset}, width: 8, height: 8}}")
    rules, boxes = Rules(preset, 8, 8), flow_boxes(tree, None)
    game, marks = Game.numbered(rules, games_key(1), 0), 0
    for decision, _ in zip(Player(tree).decisions(game), range(60), strict=False):
        expect(page.locator(".viewer output")).to_contain_text(f"Move {game.time} of")
        assert snake_on(page.locator(".snake-board")) == list(game.body)
        classes = page.locator(".tree .box").evaluate_all(
            "all => all.map(box => box.classList.contains('lit'))"
        )
        assert classes == [bool(set(box.nodes) & set(decision.nodes)) for box in boxes]
        said = [
            re.findall(r"if-(\d).* (yes|no)$", text)
            for text in page.locator(".thoughts li").all_inner_texts()
        ]
        assert [(int(n), word == "yes") for found in said for n, word in found] == list(
            decision.asked
        )
        looked = [
            inspected_cell(game, BUILT_IN.sensors[n].argument) for n, _ in decision.asked if n < 6
        ]
        cells = page.locator(".asked .cell").evaluate_all(
            "all => all.map(c => [c.x.baseVal.value, c.y.baseVal.value])"
        )
        assert list(map(tuple, cells)) == looked
        marks += len(looked)
        game.move(TURNS[decision.move])
        if game.ending:
            break
        press(page, "Step")
    assert marks > 5


def test_the_playground_marks_errors_scores_edits_and_can_be_shared(visit, watched_page, workbench):
    page = visit("playground", program="(if-6 f l)")
    first, second = gp_snake.simulate("(if-6 f l)"), gp_snake.simulate(PROGRAM)
    expect(page.locator(".mean b")).to_have_text(f"{first.mean_length:.2f}")
    edit(page, f"(; 🐍\n if-6 f {MARKUP})")
    expect(page.locator(".editor mark")).to_have_text("<img")
    expect(page.locator(".trouble")).to_contain_text("line 2, column 9: unknown name '<img'")

    workbench.kill()
    edit(page, PROGRAM)
    expect(page.locator("#notice")).to_contain_text("does not answer")
    workbench.start()
    expect(page.locator(".difference b")).to_have_text(
        f"+{second.mean_length - first.mean_length:.2f}"
    )
    expect(page.locator(".tree .box")).to_have_count(7)
    page.get_by_text("Rules: standard").click()
    page.get_by_label("Width").fill("10")
    page.get_by_label("Width").blur()
    narrow = gp_snake.simulate(PROGRAM, rules={"width": 10})
    expect(page.locator(".mean b")).to_have_text(f"{narrow.mean_length:.2f}")

    friend = watched_page(workbench)
    friend.goto(page.url)
    expect(friend.locator(".score")).to_have_text(page.inner_text(".score"), use_inner_text=True)
    friend.get_by_label("Open a champion").select_option("best-original")
    expect(friend.get_by_text("Rules: original")).to_be_visible()
    friend.go_back()
    expect(friend.get_by_label("Program", exact=True)).to_have_value(PROGRAM)


@pytest.mark.parametrize(
    ("program", "rules"),
    [
        (PROGRAM, Rules("standard", 7, 7)),
        (PROGRAM, Rules("original", 5, 5)),
        ("l", Rules("standard", starvation=9)),
        ("cycle", Rules("ehlis", 4, 3, 2)),
        (PROGRAM, Rules("standard", 6, 4, 2, map=(".#....", "....#.") * 2, start="random")),
    ],
    ids=["standard", "original", "starving", "winning", "map"],
)
def test_a_person_who_makes_a_programs_moves_gets_its_game(visit, program, rules):
    tree = gp_snake.parse(gp_snake.explain(program).program)
    page = visit("play", program=tree, rules=rules, seed=5)
    page.get_by_role("combobox", name="Pace").select_option("One move for each key")
    game = Game.numbered(rules, games_key(5), 0)
    for move in Player(tree).moves(game):
        page.keyboard.press(KEYS[(game.heading + TURNS[move]) % 4])
        game.move(TURNS[move])
        assert snake_on(page.locator(".own")) == snake_on(page.locator(".other")) == list(game.body)
        if game.ending:
            break
    expect(page.locator(".verdict")).to_contain_text("You grew just as long.")
    mine, theirs = (row.split("\t")[1:] for row in page.locator(".result tr").all_inner_texts()[1:])
    assert mine == theirs


def test_space_pauses_whichever_button_was_pressed_last(visit):
    page = visit("play")
    page.get_by_role("combobox", name="Pace").select_option("Slow")
    press(page, "Try again")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Space")
    expect(page.locator(".hint")).to_contain_text("to go on")


def test_a_laptop_shows_the_curve_the_controls_and_the_whole_board_at_once(visit, workbench):
    for screen in ("playground", f"run/{workbench.entries()['finished']['id']}"):
        page = visit(screen, {"viewport": {"width": 1366, "height": 768}})
        for part in (".snake-board", ".viewer .primary", ".chart, .editor"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_a_person_plays_by_touch_and_every_screen_fits_a_phone(visit, workbench):
    page = visit("play", PHONE)
    page.get_by_role("combobox", name="Pace").select_option("One move for each key")
    page.get_by_role("button", name="Up").tap()
    board = page.locator(".own svg").bounding_box()
    page.mouse.move(board["x"] + 100, board["y"] + 100)
    page.mouse.down()
    page.mouse.move(board["x"] + 130, board["y"] + 100)
    page.mouse.up()
    assert snake_on(page.locator(".own")) == [(11, 9), (10, 9), (10, 10)]
    page.get_by_role("combobox", name="Pace").select_option("Fast")
    page.get_by_role("button", name="Up").tap()
    expect(page.locator(".verdict")).to_contain_text("the program grew longer")

    shutil.copytree(SAMPLES / "study-format-1", workbench.folder / "results/study")
    entries = workbench.entries()
    for screen, landmark in {
        "home": ".champion .snake-board",
        "play": ".pad",
        "runs": ".entries li",
        "playground": ".sizes table",
        f"run/{entries['finished']['id']}": ".tree",
        f"study/{entries['study']['id']}": ".chart .curve",
    }.items():
        page.goto(f"{workbench.url}/#{screen}")
        page.locator(landmark).first.wait_for(state="attached")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, screen
    page.get_by_role("link", name="Boards").click()
    page.get_by_role("heading", name="New game").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_role("link", name="Snake").click()
    expect(page.get_by_role("heading", name="Evolve a snake")).to_be_visible()


def test_a_long_run_and_a_long_game_keep_the_page_small(visit, workbench, finished_run):
    folder = shutil.copytree(finished_run, workbench.folder / "results/long")
    header, *rows = (folder / "generations.csv").read_text().splitlines()
    lines = (f"{n},{rows[n % len(rows)].partition(',')[2]}\n" for n in range(30_001))
    (folder / "generations.csv").write_text(f"{header}\n{''.join(lines)}")
    page = visit(f"run/{workbench.entries()['long']['id']}", generation=29_999)
    expect(page.locator(".best h2")).to_contain_text("generation 29,999")
    assert 200 < page.locator(".chart .curve").first.get_attribute("d").count("L") <= 800

    game = gp_snake.replay("best-planner")
    assert len(game.moves) > 25_000
    page = visit("playground", program=gp_snake.explain("best-planner").program)
    page.get_by_role("slider").fill(str(len(game.moves) - 1))
    expect(page.locator(".viewer output")).to_contain_text("length 399")
    expect(page.locator(".next-move")).to_be_visible()
    assert page.locator("main *").count() < 1000
