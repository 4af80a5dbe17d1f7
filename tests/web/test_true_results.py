"""A page words and draws a result as the terminal and the pictures do. In a real browser."""

import re
import shutil

import numpy as np
import pytest
from browsing import GRID, LAPTOP, PHONE, expect, press, program_on, stored, stored_run
from support import ROOT, SHORT_RUN, csv_rows, output

import gp_snake
from gp_snake.problems.snake.players import shipped_players

pytestmark = pytest.mark.full
SHORT_STUDY = {key: value for key, value in SHORT_RUN.items() if key != "seed"} | {"seeds": 2}
DEVICES = pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])


def stored_study(workbench, name, config):
    """Its folder, and its screen."""
    if not (folder := workbench.folder / "results" / name).exists():
        gp_snake.run_study(config, out=folder, jobs=1)
    return folder, f"study/{workbench.entries()[name]['id']}"


def report_of(browser, folder, device):
    output("report", folder)
    page = browser.new_page(**device)
    page.goto((folder / "report.html").as_uri())
    return page


def is_within_the_width(page, part):
    boxes = [each.bounding_box() for each in part.all()]
    return boxes and all(box["x"] + box["width"] <= page.viewport_size["width"] for box in boxes)


def test_a_studys_curves_go_by_evaluations_and_its_runs_are_named_by_variant(visit, workbench):
    variants = {"few": {"population": 10}, "many": {"population": 50}}
    config = SHORT_STUDY | {"generations": 100, "stop": {"evaluations": 200}, "variants": variants}
    page = visit(stored_study(workbench, "budget", config)[1])
    expect(page.locator(".chart text").last).to_have_text("Evaluations")
    curves = [curve.get_attribute("d") for curve in page.locator(".chart .curve").all()]
    assert len(curves) == 2 and len({d.rpartition("L")[2].split()[0] for d in curves}) == 1
    expect(page.locator(".chart .band")).to_have_count(2)
    page.locator(".seeds .button").last.click()
    expect(page.locator("h1")).to_contain_text(": many, seed 2")


@DEVICES
def test_a_study_with_benchmarks_has_the_terminals_verdicts_in_sight(
    visit, workbench, browser, device
):
    benchmarks = {f"side {side}": {"rules": {"width": side, "height": side}} for side in (6, 7, 8)}
    variants = {"random": {"algorithm": "random"}, "rank": {"selection": "rank"}}
    config = SHORT_STUDY | {"benchmarks": benchmarks, "variants": variants}
    folder, screen = stored_study(workbench, "ranked", config)
    page = visit(screen, device)
    expect(page.locator("img.ranks")).not_to_have_js_property("naturalWidth", 0)
    wanted = [row["verdict"] for row in csv_rows(folder / "overall.csv")]
    for shown in (page, report_of(browser, folder, device)):
        verdicts = shown.locator("td[data-heading=verdict]")
        assert verdicts.all_inner_texts()[: len(wanted)] == wanted
        assert device is LAPTOP or is_within_the_width(shown, verdicts)
    page.get_by_role("combobox", name="Benchmark").select_option("side 8")
    expect(page.get_by_role("heading", name="Medians on side 8")).to_be_visible()
    page.locator(".seeds .button").first.click()
    page.get_by_role("link", name="Its study").click()
    expect(page.get_by_role("combobox", name="Benchmark")).to_have_value("side 8")


def test_a_study_without_its_runs_names_each_test_and_each_benchmarks_metric(visit, workbench):
    shutil.copytree(ROOT / "results/suite-study", workbench.folder / "results/shared")
    page = visit(f"study/{workbench.entries()['shared']['id']}", benchmark="pagie-1")
    expect(page.locator(".metric")).to_contain_text("lower is better")
    expect(page.locator("th", has_text=re.compile("Wilcoxon|Whitney"))).to_have_text(
        ["Wilcoxon p", "Mann-Whitney p"]
    )


@DEVICES
def test_a_problem_with_rows_is_never_said_to_play_games(visit, workbench, browser, device):
    if not (folder := workbench.folder / "results/rows").exists():
        settings = {"population": 30, "generations": 3, "seed": 1}
        list(gp_snake.evolve(ROOT / "experiments/regression.yaml", out=folder, **settings))
    page = visit(f"run/{workbench.entries()['rows']['id']}", device)
    expect(page.locator(".archive h2")).to_be_visible()
    for shown in (page, report_of(browser, folder, device)):
        shown.locator("pre").evaluate_all("all => all.forEach(config => config.remove())")
        text = shown.inner_text("body")
        assert "rows" in text
        assert re.findall(r".*(?:games|better\); lower|\{).*", text) == []


def test_a_front_of_three_objectives_marks_only_dominated_members(visit, workbench):
    algorithm = {"name": "nsga2", "objectives": {"length": "max", "size": "min", "turns": "max"}}
    folder, screen = stored_run(workbench, "three", algorithm=algorithm)
    rows = csv_rows(folder / "archive.csv")
    points = np.array(
        [[float(r["held_out_length"]), -int(r["size"]), float(r["held_out_turns"])] for r in rows]
    )

    def dominated(points):
        return sum(any((points >= p).all(axis=1) & (points > p).any(axis=1)) for p in points)

    assert dominated(points) < dominated(points[:, :2])
    page = visit(screen)
    expect(page.locator(".archive .member")).to_have_count(len(rows))
    expect(page.locator(".archive .behind")).to_have_count(dominated(points))
    expect(page.locator(".archive .note")).to_contain_text("turns")


def test_the_pick_in_an_archive_stays_and_an_empty_cell_plays_nothing(visit, workbench):
    roomy = GRID | {"grid": {"pace": [0, 200, 10], "turns": [0, 2, 10]}}  # its top half stays empty
    page = visit(stored_run(workbench, "picked", algorithm=roomy)[1], LAPTOP)
    cells, caption = page.locator(".archive .member"), page.locator(".caption")
    cells.last.click(force=True)
    expect(page.locator(".best h2")).to_contain_text("From the archive")
    words, program = caption.inner_text(), program_on(page)
    cells.first.hover(force=True)
    expect(caption).not_to_have_text(words)
    page.locator(".best h2").hover()
    expect(caption).to_have_text(words)
    page.reload()
    expect(caption).to_have_text(words)
    expect(page.locator(".archive .picked")).to_be_visible()
    page.locator(".archive .ground").click(position={"x": 5, "y": 5})
    expect(caption).to_contain_text("No program is there")
    assert program_on(page) == program


def test_a_pinned_generation_is_in_the_address_and_follows_a_replaced_run(visit, workbench):
    folder, screen = stored_run(workbench, "replaced")
    page = visit(screen, generation=4)
    expect(page.locator(".best h2")).to_contain_text("generation 4")
    earlier = program_on(page)
    list(gp_snake.evolve(SHORT_RUN, out=(other := workbench.folder / "other"), seed=99))
    shutil.rmtree(folder)
    other.rename(folder)
    expect(page.locator("h1")).to_contain_text("seed 99")
    later = gp_snake.load_run(folder).best_programs[4]
    assert later != earlier
    expect(page.locator(".program")).to_have_text(later)

    (folder / "summary.json").unlink()  # so that the page follows the latest generation
    page = visit(screen)
    expect(page.locator(".best h2")).to_contain_text("The best of generation")
    press(page, "Step")
    assert f"generation={SHORT_RUN['generations']}" in page.url


def test_a_score_that_time_cut_short_says_so(watched_page, workbench):
    def with_fewer_games(route):
        answer = route.fetch().json()
        answer["results"][0]["games"] = 15
        route.fulfill(json=answer)

    page = watched_page(workbench)
    page.route("**/api/snake/score", with_fewer_games)
    page.goto(f"{workbench.url}/#playground")
    expect(page.locator(".cut-short")).to_contain_text("at 15 of")


@DEVICES
def test_the_lamps_show_the_bits_that_each_move_finds(visit, device):
    page = visit("playground", device, program="(if-a (clear-a f) (set-a l))")
    for is_set in (False, True, False):
        expect(page.locator(".memory .set")).to_have_count(int(is_set))
        press(page, "Step")
    assert is_within_the_width(page, page.locator(".memory > *"))


@DEVICES
def test_every_question_of_the_snake_with_memory_is_in_sight(visit, device):
    page = visit("playground", device, program=shipped_players()["best-memory"].tree)
    page.get_by_role("slider").fill("20")
    for _ in range(20):
        press(page, "Step")
        assert page.locator(".thoughts").evaluate("list => list.scrollTop") == 0


def test_the_tree_keeps_its_height_beside_a_flat_board(visit):
    tree = shipped_players()["best-ehlis"].tree
    page = visit("playground", LAPTOP, program=tree, rules="{preset: ehlis, width: 30, height: 8}")
    assert page.locator(".tree-pane").bounding_box()["height"] > 180


def test_candidates_that_end_on_one_square_are_both_read_in_the_lists_notation(app):
    view = stored(app, "chess", ["person"] * 2, "Nf3")
    view["candidates"] = [["f2f3", "40%", "f3"], ["g1f3", "35%", "Nf3"]]
    app.page.route(f"**/api/games/{view['id']}", lambda route: route.fulfill(json=view))
    app.server.ask("PUT", "settings", {"candidates": True})
    app.page.goto(f"{app.server.url}/#game/{view['id']}")
    expect(app.page.locator(".candidate text")).to_have_text(["Nf3 35%", "f3 40%"])
    one, other = (label.bounding_box() for label in app.page.locator(".candidate rect").all())
    assert abs(one["y"] - other["y"]) >= one["height"] - 0.5

    app.page.set_viewport_size(PHONE["viewport"])
    view = app.server.thought(stored(app, "gomoku", ["person", "mcts:seconds=0.1"], "h8"))
    app.page.goto(f"{app.server.url}/#game/{view['id']}")
    expect(app.moves).to_have_count(2)
    assert app.page.locator(".candidate text").first.bounding_box()["height"] >= 11
    app.server.ask("PUT", "settings", {"candidates": False})
