import math
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from PIL import Image
from support import SAMPLES, SHORT_RUN, output

import gp_snake
from gp_snake.studies.results import read_results
from gp_snake.views.charts.choices import Choices
from gp_snake.views.charts.figures import rendered
from gp_snake.views.charts.run_plot import run_figure
from gp_snake.views.charts.study_plot import study_figure


def test_the_panels_show_the_logged_columns(finished_run):
    columns = gp_snake.load_run(finished_run).generations
    fitness, *others = run_figure([finished_run]).axes
    for name, line in zip(["mean_fitness", "best_fitness"], fitness.lines, strict=True):
        assert 10 ** line.get_ydata() == pytest.approx(columns[name])
    for axes, name in zip(others, ["length", "time", "size"], strict=True):
        drawn = [line.get_ydata().tolist() for line in axes.lines]
        if name == "length":
            assert drawn.pop() == gp_snake.load_run(finished_run).validation["mean_length"].tolist()
        assert drawn == [columns[f"mean_{name}"].tolist(), columns[f"best_{name}"].tolist()]
    for tick, label in zip(fitness.get_yticks(), fitness.get_yticklabels(), strict=True):
        text = unicodedata.normalize("NFKC", label.get_text()).replace("\u2212", "-")
        assert text in (f"10{tick:.0f}", f"{10**tick:g}")


def test_fitness_beyond_a_float_is_still_plotted():
    rows = list(gp_snake.evolve(SHORT_RUN, out="big", fitness={"w_pow": 1e300, "w_time": 0}))
    fitness = run_figure([gp_snake.load_run("big").folder]).axes[0]
    assert fitness.lines[1].get_ydata()[-1] == pytest.approx(
        rows[-1].best_log_fitness / math.log(10)
    )
    assert fitness.get_yticklabels()[1].get_text().startswith("10")


def test_a_studys_curves_run_against_games():
    study = read_results(SAMPLES / "study-format-1")
    curves, finals = study_figure(study, Choices("games")).axes
    (study,) = study.benchmarks
    run = gp_snake.load_run(study.groups[0].runs[0].folder).generations
    assert np.array_equal(curves.lines[0].get_data(), [run["games"], run["best_length"]])
    assert [list(line.get_xdata()) for line in finals.lines] == list(study.scores.values())


def test_a_studys_figure_shows_validation_and_the_share_solved():
    settings = {"seed": None, "seeds": 3, "target": 9}
    study = gp_snake.run_study(SHORT_RUN, out="s", jobs=1, **settings)
    curves, _, solved = study_figure(read_results(study.folder), Choices()).axes
    runs = [gp_snake.load_run(study.folder / folder) for folder in study.results["folder"]]
    lengths = np.array([run.validation["mean_length"] for run in runs])
    assert curves.lines[0].get_ydata() == pytest.approx(np.median(lengths, axis=0))
    costs = sorted(30 * (np.argmax(each >= 9) + 1) for each in lengths if each.max() >= 9)
    x, y = solved.lines[0].get_data()
    assert costs and list(x[1:-1]) == costs and y[-1] == len(costs) / 3

    band = run_figure([run.folder for run in runs], Choices(panels="diversity", band=True))
    behaviours = [run.generations["behaviours"] for run in runs]
    assert band.axes[0].lines[0].get_ydata() == pytest.approx(np.median(behaviours, axis=0))


def test_panels_and_size_can_be_chosen(finished_run):
    figure = run_figure([finished_run], Choices(panels="Diversity, length"))
    assert [axes.get_ylabel() for axes in figure.axes] == ["Different behaviours", "Final length"]
    output(
        "plot", finished_run, "--panels", "validation", "--size", "8.89x5.08cm", "--out", "p.png"
    )
    with Image.open("p.png") as picture:
        assert picture.size == pytest.approx((700, 400), abs=1)
    for option, value, message in [
        ("--panels", "diversty", "Did you mean 'diversity'"),
        ("--size", "7,5x4", "A size is WIDTHxHEIGHT"),
        ("--size", "900x600", "from 1 to 40 inches"),
        ("--size", "2x1.5", "leaves no room"),
    ]:
        with pytest.raises(gp_snake.InputError, match=message):
            output("plot", finished_run, option, value, "--out", "p.png")


@pytest.mark.parametrize("count", [9, 10, 40])
def test_any_number_of_runs_is_told_apart(finished_run, count):
    runs = [shutil.copytree(finished_run, Path(f"{'a' * 30}-{n}-{'b' * 30}")) for n in range(count)]
    figure = run_figure(runs, Choices(panels="validation"))
    assert len({to_hex(line.get_color()) for line in figure.axes[0].lines}) == count
    assert len({text.get_text() for text in figure.legends[0].get_texts()}) == count


def test_a_name_is_drawn_with_a_font_that_has_it_or_is_warned_of(finished_run, caplog):
    def draw(name):
        figure = run_figure([finished_run, shutil.copytree(finished_run, Path(name))])
        rendered(figure, "png")
        return figure.legends[0].get_texts()[1].get_fontfamily()

    assert len(draw("\u0417\u043c\u0435\u044f \u03c6")) == 1
    assert (
        len(draw("\u2460\u24b6")) > 1
    )  # DejaVu Sans lacks the second, and matplotlib's STIX has it
    assert not caplog.text
    draw("\U0010abcd")  # for private use, so no font has it
    assert "no font that matplotlib knows has" in caplog.text
