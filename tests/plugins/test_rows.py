"""A problem with `rows`: the run splits its data, and keeps the parts apart."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import finished, fit, output, results, snapshot, write_plugin

from gp_snake import InputError, evolve, resume, run_study

ROWS = """
import json

@plugin.problem
class Rows:
    goal = "min"

    def __init__(self, *, count: int = 50, shift: float = 0):
        self.primitives = gp.PrimitiveSet("p", 1)
        self.primitives.addPrimitive(np.add, 2)
        self.x, self.rows = np.arange(count) + shift, count

    def score_rows(self, tree, rows):
        with open("asked.txt", "a") as notes:
            print(json.dumps(rows.tolist()), file=notes)
        return abs(gp_snake.compile(tree, self.primitives)(self.x[rows]) - 3 * self.x[rows] - 1)
"""
SMALL = {"plugins": "mine.py", "problem": "rows", "population": 10, "generations": 3, "jobs": 1}


@pytest.fixture(autouse=True)
def _plugin(_in_a_scratch_folder):
    write_plugin(ROWS)


def asked():
    """The different sets of rows that were scored since the last call, in order."""
    lines = dict.fromkeys(Path("asked.txt").read_text().splitlines())
    Path("asked.txt").unlink()
    return [set(json.loads(line)) for line in lines]


def test_training_choosing_and_reporting_each_have_their_own_rows():
    run = finished(**SMALL, seed=1, algorithm="plus")
    training, validation, held_out = asked()
    assert (len(training), len(validation), len(held_out)) == (30, 10, 10)
    assert training | validation | held_out == set(range(50))
    champion = run.summary["champion"]
    x, leaves = np.array(sorted(held_out)), champion["program"].count("ARG0")
    assert champion["mean_score"] == pytest.approx(abs(leaves * x - 3 * x - 1).mean())
    assert "10 held-out rows" in run._repr_html_() and run.summary["archive_games"] == 10
    assert run.generations["games"][0] == 10 * 30


def test_the_seed_alone_decides_the_split():
    finished(**SMALL, seed=1, out="a")
    first = asked()
    finished(**SMALL, seed=1, selection="rank", out="b")
    assert asked() == first
    finished(**SMALL, seed=2, out="c")
    assert asked()[0] != first[0]


def test_tools_reach_every_training_row_and_no_other():
    class Greedy:
        def games(self, rng, tools):
            return tools.draw(rng, 1000)

        def ask(self, rng, count, tools):
            return tools.initial(rng, count)

        def tell(self, trees, scores, tools):
            assert scores.cases.shape[1] == 30
            with pytest.raises(InputError, match="from 0 to 29"):
                tools.play(trees, [30])

    finished(**SMALL, seed=1, algorithm=Greedy)
    *training, validation, held_out = asked()
    assert set().union(*training) == set(range(50)) - validation - held_out


@pytest.mark.parametrize("resample", [True, False])
def test_fitness_games_down_samples_the_training_rows(resample):
    run = finished(**SMALL, seed=1, fitness={"games": 5}, resample=resample)
    training, *others = asked()  # the trial has scored all the training rows
    samples = [rows for rows in others if len(rows) == 5]
    assert len(samples) == (4 if resample else 1)
    assert all(sample < training for sample in samples)
    assert run.generations["games"].tolist() == [50, 100, 150, 200]


def test_a_down_sampled_run_resumes_and_repeats_from_its_config():
    finished(**SMALL | {"generations": 1}, fitness={"games": 5}, split={"held_out": 0.3})
    list(resume("run", generations=3, plugins="mine.py"))
    assert finished("run/config.yaml", out="again").summary["champion"]["games"] == 15
    assert results("run") == results("again")


@pytest.mark.parametrize("fitness", [{}, {"games": 5}])
def test_without_a_split_nothing_is_called_held_out(fitness):
    Path("c.yaml").write_text("split: none")
    run = finished("c.yaml", **SMALL, fitness=fitness)
    assert run.config["split"] == "none" and "50 training rows" in run._repr_html_()
    output("report", "run")
    assert "none is held out" in Path("run/report.html").read_text()


def test_a_test_plays_all_its_rows_and_does_not_call_them_held_out():
    run = finished(**SMALL, tests={"more": {"count": 70}})
    assert "on 70 fixed rows" in run._repr_html_()


def test_entries_of_train_share_the_split_and_must_have_as_many_rows():
    run = finished(**SMALL, train=[{"rules": {}}, {"rules": {"shift": 1}}])
    assert len(asked()) == 3 and run.generations["games"][0] == 10 * 30 * 2
    with pytest.raises(InputError, match=r"mine.py, line 9.* 40 rows, and not 50"):
        evolve(**SMALL, train=[{"rules": {"count": 40}}])


def test_a_study_grows_and_compares_only_equal_splits():
    variants = {"a": {}, "b": {"selection": "rank"}, "c": {"split": "none"}}
    run_study({}, **SMALL, variants=variants, seeds=1, out="s")
    study = run_study("s", jobs=1, out="again")
    assert not study.left_out
    assert study.comparisons["verdict"].count("not comparable") == 2


@pytest.mark.parametrize(
    ("old", "new", "settings", "message"),
    [
        *(
            ("shift, count", f"shift, {rows}", {}, "mine.py, line 9, in Rows: its `rows` is")
            for rows in ("0", "-3", "2.5", "True", "None", "'50'", "[1]", "10**9")
        ),
        ("", "", {"rules": {"count": 2}}, "mine.py, line 9.* its 2 rows leaves none for"),
        ("", "", {"split": {"validation": 0.001}}, "mine.py, line 9.* none for validation"),
        ("", "", {"split": {"validation": 0}}, "split.validation: must be above 0"),
        ("", "", {"split": {"validation": 0.8}}, "leave no rows for training"),
        ("", "", {"split": 0.2}, "split: write none, or shares"),
        ("- 1)", "- 1)[:4]", {}, "line 17, in Rows.score_rows: it gave 4 numbers for 30 rows"),
        ("tree, rows)", "tree)", {}, r"line 17.* Write def score_rows\(self, tree, rows\)"),
    ],
)
def test_a_mistake_is_told_before_a_folder_is_made(old, new, settings, message):
    write_plugin(ROWS.replace(old, new))
    with pytest.raises(InputError, match=message):
        evolve(**SMALL | settings, out="run")
    assert not Path("run").exists()


def test_settings_that_do_not_apply_are_not_ignored_in_silence(caplog):
    evolve(**SMALL, fitness={"games": 31}, champion={"games": 5}).close()
    assert "only 30 training rows" in caplog.text and "champion has no effect" in caplog.text
    with pytest.raises(InputError, match="split: only a problem with rows"):
        evolve(**fit(), split="none")


@pytest.mark.parametrize(
    "change", ["np.arange(count)[::-1] + shift, count", "np.arange(count), 49"]
)
def test_a_run_is_not_resumed_on_other_rows(change):
    finished(**SMALL)
    before = snapshot("run")
    write_plugin(ROWS.replace("np.arange(count) + shift, count", change))
    with pytest.raises(InputError, match="could then be called held-out"):
        resume("run", generations=5, plugins="mine.py")
    assert snapshot("run") == before


def test_noise_in_the_scores_does_not_make_rows_held_out():
    write_plugin(ROWS.replace("- 1)", "- np.random.random())"))
    summary = finished(**SMALL, split="none", tests={"same": {}}).summary
    assert (summary["champion"]["basis"], summary["tests"]["same"]["basis"]) == (
        "training",
        "fixed",
    )
