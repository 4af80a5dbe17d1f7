"""A plug-in's data and modules travel with its runs, and a changed problem is noticed."""

import hashlib
import json
import runpy
import shutil
from pathlib import Path

import pytest
from support import ROOT, SHORT_RUN, results, write_plugin

from gp_snake import InputError, evolve, load_study, resume, run_study
from gp_snake.base.parallel import workers

PROBLEM = """
import pathlib
import my_sums

@plugin.problem
class Fit:
    goal = "min"

    def __init__(self, *, data=pathlib.Path("data/y.txt"), bounds=(-np.inf, np.inf), f=np.abs):
        self.y, self.f = np.loadtxt(pathlib.Path(__file__).parent / data), f
        self.primitives = gp.PrimitiveSet("p", 1)
        self.primitives.addPrimitive(my_sums.plus, 2)

    def score(self, tree, rng, games):
        return self.f(gp_snake.compile(tree, self.primitives)(1) - self.y)
"""
CONFIG = "plugins: [fit.py]\nproblem: fit\npopulation: 20\ngenerations: 2\nmax_size: 30\n"
LISTED = "files: [data, my_sums.py]\n"


def write_project(config):
    write_plugin(PROBLEM, "project/fit.py")
    Path("project/data").mkdir()
    Path("project/data/y.txt").write_text("5\n7\n")
    Path("project/my_sums.py").write_text("def plus(a, b):\n    return a + b\n")
    Path("project/c.yaml").write_text(CONFIG + config)
    return "project/c.yaml"


def test_a_moved_run_repeats_and_resumes_with_its_own_files(caplog):
    list(evolve(write_project(LISTED), seed=1, out="run"))
    record = json.loads(Path("run/plugins.json").read_text())
    assert record["files"]["data/y.txt"] == hashlib.sha256(b"5\n7\n").hexdigest()
    assert not caplog.text and not list(Path().rglob("__pycache__"))
    shutil.copytree("run", "twin")
    Path("project/data/y.txt").write_text("50\n70\n")
    list(resume("twin", generations=4, plugins="project/fit.py"))
    assert "y.txt differs from the run's own copy" in caplog.text

    shutil.rmtree("project")
    shutil.move("run", "moved")
    list(evolve("moved/config.yaml", generations=4, out="again"))
    list(resume("moved", generations=4, plugins="moved/plugins/fit.py"))
    assert results("again") == results("moved") == results("twin")


def test_a_moved_study_repeats_and_is_finished_from_its_folder():
    first = run_study(write_project(LISTED + "seeds: 2"), out="s", jobs=1)
    shutil.rmtree("project")
    shutil.move("s", "moved")
    assert run_study("moved", out="again", jobs=1).results == first.results
    shutil.rmtree("moved/01-default/seed-2")
    assert run_study("moved", jobs=1).results == first.results


def test_an_edited_module_is_imported_afresh_and_an_unlisted_one_is_kept():
    config = write_project("initialisation: {name: seeded, programs: (plus ARG0 ARG0)}")
    assert next(evolve(config, out="run")).best_score == 4
    Path("project/my_sums.py").write_text("def plus(a, b):\n    return a - b\n")
    assert next(evolve(config)).best_score == 6
    assert next(resume("run", plugins="project/fit.py")).best_score == 4
    assert "return a + b" in Path("run/plugins/my_sums.py").read_text()


def test_a_path_can_be_set_by_a_config():
    config = write_project("initialisation: {name: seeded, programs: ARG0}")
    Path("project/other.txt").write_text("3\n3\n")
    assert next(evolve(config, rules={"data": "other.txt"})).best_score == 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("[absent.csv]", "line 6: files: there is no file project/absent.csv"),
        ("[{a: 1}]", "give the paths"),
        ("[my_sums.py, ../my_sums.py]", "two files are called my_sums.py"),
        ("[huge.bin]", "the limit of 1,000 files or 256 MB"),
    ],
)
def test_a_mistake_in_files_is_refused(files, message):
    config = write_project(f"files: {files}")
    Path("my_sums.py").write_text("")
    with open("project/huge.bin", "wb") as sparse:
        sparse.truncate(300 << 20)
    with pytest.raises(InputError, match=message):
        evolve(config, out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(("files", "cause"), [(LISTED, "changed: files"), ("", "other scores")])
def test_a_study_refuses_changed_data(files, cause):
    run_study(config := write_project(files), seeds=1, out="s", jobs=1)
    Path("project/data/y.txt").write_text("5\n8\n")
    with pytest.raises(InputError, match=cause):
        run_study(config, seeds=2, out="s", jobs=1)
    assert load_study("s").results["seed"] == [1]


def test_data_that_changes_during_a_study_fails_the_later_runs():
    config = write_project("")
    spoil = "\n        if games == 7:\n            open('project/data/y.txt', 'w').write('1 2')"
    write_plugin(PROBLEM.replace("games):", "games):" + spoil), "project/fit.py")
    study = run_study(config, seeds=2, champion={"held_out": 7}, out="s", jobs=1)
    assert study.results["seed"] == [1]
    assert "other scores" in study.left_out[Path("s/01-default/seed-2")]


def test_a_resumed_run_notices_changed_data_and_no_study_counts_it(caplog):
    run_study(write_project(""), seeds=1, out="s", jobs=1)
    run = Path("s/01-default/seed-1")
    list(resume(run, generations=3, plugins="project/fit.py"))
    assert "other scores" not in caplog.text
    Path("project/data/y.txt").write_text("5\n8\n")
    list(resume(run, generations=4, plugins="project/fit.py"))
    assert "the problem Fit gives other scores than before" in caplog.text
    (earlier,) = json.loads((run / "plugins.json").read_text())["earlier"]
    assert earlier["until_generation"] == 3
    assert "changed on the way" in (run / "config.yaml").read_text()
    with pytest.raises(InputError, match="has no finished run"):
        load_study("s")
    assert "is not counted. It differs from the plan in generations, plugins." in caplog.text


class Weighted:
    def __init__(self, power):
        self.power = power

    def fitness(self, performance):
        return performance.mean_length**self.power


def test_another_objects_fitness_is_noticed(caplog):
    settings = {**SHORT_RUN, "seed": None, "generations": 1}
    run_study(settings, seeds=1, fitness=Weighted(1).fitness, out="s", jobs=1)
    with pytest.raises(InputError, match="other scores"):
        run_study(settings, seeds=2, fitness=Weighted(5).fitness, out="s", jobs=1)
    list(evolve(SHORT_RUN, fitness=Weighted(1).fitness, out="run"))
    list(resume("run", generations=13, fitness=Weighted(5).fitness))
    assert "other scores" in caplog.text


@pytest.mark.full
def test_workers_get_the_files_and_are_held_to_the_runs_own_scores(monkeypatch):
    list(evolve(config := write_project(LISTED), seed=1, jobs=1, out="one"))
    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 0)
    run = evolve(config, seed=1, jobs=2, out="two")
    shutil.move("project", "gone")
    list(run)
    assert results("one") == results("two")
    shutil.move("gone", "project")
    unseeded = PROBLEM.replace("/ data), f", "/ data) * np.random.default_rng().random(), f")
    write_plugin(unseeded, "project/fit.py")
    with pytest.raises(InputError, match="other scores on a worker"):
        list(evolve(config, seed=1, jobs=2, initialisation="ramped"))


IN_GLOBALS = """
@plugin.problem
class Shifted:
    goal, weights = "min", (-1.0,)

    def __init__(self, *, low=0):
        global wanted
        wanted = low
        self.primitives = gp.PrimitiveSet("p", 1)
        self.primitives.addPrimitive(max, 2)

    def score(self, tree, rng, games):
        return [wanted]
"""


def test_the_entries_of_train_share_no_globals():
    path = write_plugin(IN_GLOBALS, "shifted.py")
    settings = {"population": 10, "generations": 2, "train": [{}, {"rules": {"low": 100}}]}
    run = evolve(plugins=path, problem="shifted", **settings)
    assert [row.best_score for row in run] == [50, 50, 50]
    assert run.summary["champion"]["mean_score"] == 0
    passed = evolve(problem=runpy.run_path(str(path))["Shifted"], **settings)
    assert [row.best_score for row in passed] == [50, 50, 50]


def test_listed_data_that_is_opened_from_the_current_folder_is_warned_of(caplog):
    config = write_project(LISTED)
    write_plugin(PROBLEM.replace("(__file__).parent", '("project")'), "project/fit.py")
    evolve(config).close()
    assert "the run's copy of data/y.txt is not the one that is read" in caplog.text


def test_a_listed_file_from_outside_the_plugins_folder_is_found_beside_it():
    shutil.copy(ROOT / "experiments/pendulum.csv", "mine.csv")
    settings = {"files": "mine.csv", "rules": {"data": "mine.csv"}, "population": 10}
    with evolve(ROOT / "experiments/regression.yaml", **settings, jobs=1) as run:
        assert next(run).games == 10 * 120
