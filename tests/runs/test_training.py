"""`train` and `tests`: mixed boards, curricula, and scores under other rules."""

import math
from pathlib import Path

import numpy as np
import pytest
from support import MAP_ELITES, NSGA2, SHORT_RUN, csv_rows, output, results, write_plugin

import gp_snake
from gp_snake import InputError, evolve, load_run, plugin, resume, simulate

SMALL, LARGE = {"width": 6, "height": 6}, {"width": 12, "height": 12}
CURRICULUM = [{"rules": SMALL, "until": 5}, {"rules": LARGE, "from": 3}]
SPLITS = """
@plugin.problem
class Splits:
    def __init__(self, *, worth: int = 1, cases: int = 2):
        self.scores, self.primitives = [worth] * cases, gp.PrimitiveSet("p", 1)
        self.primitives.addPrimitive(abs, 1)

    def score(self, tree, rng, games):
        gp.compile(tree, self.primitives)(0)
        return self.scores
"""


def run(out="run", **settings):
    list(evolve(SHORT_RUN, out=out, **settings))
    return load_run(out)


def test_one_entry_is_the_run_on_its_rules():
    run("plain", rules=SMALL)
    run("entry", rules=SMALL, train=[{"rules": {}}])
    assert results("entry") == results("plain")


def test_entries_are_all_played_and_the_fitness_is_their_geometric_mean():
    seen = []

    @plugin.selection
    def spy(rng, scores, count):
        seen.append(scores)
        return rng.integers(len(scores.sizes), size=count)

    starts = [{"rules": SMALL}, {"rules": {"start_length": 9}}]
    greedy = {"name": "seeded", "programs": "(if-6 (if-1 l f) (if-2 l r))", "share": 0.5}
    rows = run(train=starts, fitness="length", selection=spy, initialisation=greedy).generations
    scores = seen[-1]
    small, large = scores.cases[:, :10], scores.cases[:, 10:]
    assert large.shape == small.shape == (30, 10)
    assert small.min() == 3 < 9 == large.min()
    assert np.exp(scores.log_fitness) == pytest.approx(np.sqrt(small.mean(1) * large.mean(1)))
    assert scores.measures["length"] == pytest.approx(scores.cases.mean(axis=1))
    assert rows["mean_length"][-2] == pytest.approx(scores.cases.mean())
    assert rows["games"][-1] == 13 * 30 * 10 * 2


def test_a_curriculum_counts_its_games_and_validates_on_its_last_entries():
    stages = [{"rules": SMALL, "until": 5}, {"rules": {"start_length": 10}, "from": 3}]
    done = run(train=stages, generations=7, rules={"start_length": 1})
    assert np.diff(done.generations["games"], prepend=0).tolist() == [
        300 * entries for entries in (1, 1, 1, 2, 2, 2, 1, 1)
    ]
    assert done.generations["mean_length"][2] < 10 <= done.generations["mean_length"][6]
    assert min(float(row["mean_length"]) for row in csv_rows("run/validation.csv")) >= 10
    assert done.summary["champion"]["rules"]["start_length"] == 1
    assert run("budget", train=stages, stop={"games": 2000}).summary["games"] == 1500


@pytest.mark.parametrize("algorithm", ["generational", "plus", NSGA2, MAP_ELITES])
def test_a_curriculum_resumes_on_either_side_of_a_change(algorithm):
    settings = {"train": CURRICULUM, "algorithm": algorithm, "lineage": True}
    run("whole", generations=8, jobs=1, **settings)
    run("cut", generations=2, jobs=2, **settings)
    for generations in (3, 6, 8):
        list(resume("cut", generations=generations))
    assert results("cut") == results("whole")


def test_scores_from_an_easier_board_do_not_keep_their_place():
    tiny = {"width": 3, "height": 3, "start_length": 1}
    stages = [{"rules": {"start_length": 10}, "until": 2}, {"rules": tiny, "from": 3}]
    run(train=stages, algorithm="plus", fitness="length", generations=4)
    members = csv_rows("run/archive.csv")
    assert max(math.exp(float(row["log_fitness"])) for row in members) <= 9


def test_tests_change_nothing_but_the_summary_and_are_shown_everywhere():
    tests = {"large": LARGE, "rooms": {"map": "rooms", "start": "random"}, "same": {}}
    plain, tested = run("plain"), run("tested", tests=tests)
    scores = tested.summary.pop("tests")
    assert tested.summary == plain.summary
    assert results("tested") | {"summary.json": 0} == results("plain") | {"summary.json": 0}
    assert scores["same"] == plain.summary["champion"]
    assert scores["large"].keys() == scores["same"].keys()
    again = simulate("tested", rules=LARGE, games=2000).mean_length
    assert scores["large"]["mean_length"] == pytest.approx(again, rel=0.1)
    figure = f"{scores['rooms']['mean_length']:.2f}"
    printed = output("run", "tested/config.yaml", "--out", "again", "--quiet")
    report = Path(output("report", "tested").strip()).read_text()
    for text in (printed, report, load_run("tested")._repr_html_()):
        assert "test rooms" in text
        assert figure in text


def test_a_users_problem_takes_options_and_goes_by_the_plain_mean():
    write_plugin(SPLITS)
    train = [{"rules": {"worth": 2}}, {"rules": {"worth": 8, "cases": 6}}]
    settings = {"plugins": "mine.py", "problem": "splits", "tests": {"unseen": {"worth": 7}}}
    done = run(train=train, generations=2, **settings)
    assert done.generations["best_fitness"][0] == pytest.approx(5)
    assert done.generations["best_score"][0] == pytest.approx((2 * 2 + 8 * 6) / 8)
    assert done.summary["champion"]["mean_score"] == 1
    assert done.summary["tests"]["unseen"]["mean_score"] == 7
    with pytest.raises(InputError, match=r"wort.*In the test unseen"):
        run("bad", **settings | {"tests": {"unseen": {"wort": 7}}})


def test_gomoku_trains_and_is_tested_on_other_boards():
    short = {"population": 4, "generations": 1, "fitness": {"games": 2}, "seed": 1}
    short |= {"problem": "gomoku", "champion": {"games": 2, "held_out": 2}}
    list(evolve(short, train=[{"rules": {"size": 7}}, {}], tests={"wide": {"size": 11}}, out="run"))
    assert load_run("run").summary["tests"]["wide"]["rules"]["size"] == 11


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"train": [{"until": 3}, {"from": 5}]}, "no entry is in force in generation 4"),
        ({"train": [{"from": 1}]}, "no entry is in force in generation 0"),
        ({"train": [{"from": 5, "until": 3}]}, r"until \(3\) is before from"),
        ({"train": [{}] * 33}, "33 entries, past the limit of 32"),
        ({"train": [{"width": 8}]}, "width"),
        ({"train": [{"rules": {"width": 2}}]}, "at least 3.*In train entry 1"),
        ({"tests": ["rooms"]}, "give each test a name"),
        ({"tests": {"a.b": {}}}, "cannot be a name"),
        ({"tests": {"a": {"map": "rooms"}}, "functions": "streets"}, "without walls.*the test a"),
    ],
)
def test_bad_entries_are_refused_before_a_folder_is_made(settings, cause):
    with pytest.raises(InputError, match=cause):
        run(**settings)
    assert not Path("run").exists()


def test_a_study_compares_on_a_test_and_gives_unlike_boards_no_verdict(caplog):
    base = {key: value for key, value in SHORT_RUN.items() if key != "seed"}
    base |= {"generations": 1, "seeds": 2, "tests": {"large": LARGE}}
    base["variants"] = {"usual": {}, "tiny": {"rules": SMALL}}
    unlike = gp_snake.run_study(base, out="study", jobs=1)
    assert (unlike.comparisons["verdict"], unlike.comparisons["p"]) == (["not comparable"], [None])
    assert "metric: tests.NAME" in unlike._repr_html_()
    study = gp_snake.run_study(base, out="study", jobs=1, metric="tests.large")
    assert "Warning" not in caplog.text
    first = load_run(min(Path("study").glob("*usual*/seed-1"))).summary
    assert study.results["tests.large"][0] == first["tests"]["large"]["mean_length"]
    assert study.medians["median"][0] == np.median(study.results["tests.large"][:2])
