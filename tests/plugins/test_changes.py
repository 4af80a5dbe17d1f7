"""Old scores are never compared with new ones, whatever has changed between them."""

import operator
import random
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from deap import gp
from support import finished, fit, results, write_plugin

import gp_snake
from gp_snake import InputError, evolve, plugin, resume, run_study

SMALL = {"generations": 3, "population": 10, "fitness.games": 2, "jobs": 1}
SMALL |= {"champion": {"games": 10, "held_out": 10}}
STAGES = [{"rules": {"power": 1}, "until": 2}, {"from": 3}]
FROM_FILE = 'self.x * float(open("factor.txt").read())'


class Climber:
    def __init__(self):
        self.parent, self.fitness, self.first = None, -np.inf, None

    def ask(self, rng, count, tools):
        if self.parent is None:
            trees = tools.initial(rng, 2)
            self.first = trees[0]
            return trees
        return tools.vary(rng, [self.parent] * count)

    def tell(self, trees, scores):
        if scores.log_fitness.max() >= self.fitness:
            self.parent, self.fitness = trees[scores.log_fitness.argmax()], scores.log_fitness.max()

    def log(self):
        return {"held": self.fitness, "first": len(self.first or ())}


class WithMembers(Climber):
    def members(self):
        return [self.parent]


class WithKept(Climber):
    def kept(self):
        return [self.parent]


@pytest.mark.parametrize("algorithm", [Climber, WithMembers, WithKept])
def test_an_algorithm_starts_again_from_its_own_trees_when_the_stage_changes(algorithm):
    settings = fit() | {"algorithm": algorithm, "train": STAGES, "seed": 1, "lineage": True}
    log = finished(generations=6, **settings).generations
    assert log["held"][2] == 0
    assert (log["held"][3:] < 0).all(), "the first stage's perfect score must not live on"
    if algorithm is not WithKept:
        assert log["held"][3:] == pytest.approx(log["best_log_fitness"][3:])
    assert (log["first"][3] == 0) == (algorithm is WithKept)
    for cut in (2, 3):
        finished(generations=cut, out=f"cut{cut}", **settings)
        list(resume(f"cut{cut}", generations=6, plugins="fit.py", algorithm=algorithm))
        assert results(f"cut{cut}") == results("run")


@pytest.mark.parametrize("has_members", [True, False])
def test_tools_initial_gives_the_old_trees_before_any_new_tree(has_members):
    proposed = {}

    class Sampler:
        def ask(self, rng, count, tools):
            self.trees = tools.initial(rng, count)
            proposed[tools.generation] = list(map(str, self.trees))
            return self.trees

        def tell(self, trees, scores):
            pass

    if has_members:
        Sampler.members = lambda self: self.trees[5:8]
    finished(algorithm=Sampler, train=STAGES, seed=1, generations=4, **fit())
    old = proposed[2][5:8] if has_members else proposed[2]
    assert proposed[3][: len(old)] == old != proposed[4][: len(old)]


def test_plus_forgets_its_scores_when_it_is_resumed_on_changed_data(caplog):
    Path("factor.txt").write_text("1")
    before = finished(algorithm="plus", generations=3, seed=1, **fit(FROM_FILE))
    assert before.archive["score"][0] == 0
    Path("factor.txt").write_text("4")
    list(resume("run", generations=3, plugins="fit.py"))
    rows = list(resume("run", generations=25, plugins="fit.py"))
    assert "gives other scores than before" in caplog.text
    assert gp_snake.load_run("run").archive["score"][0] == pytest.approx(rows[-1].best_score)
    assert rows[-1].best_score < rows[0].best_score


def test_a_study_with_noisy_scores_grows_only_if_it_gives_its_files():
    settings = fit(noise="np.random.default_rng().random() / 1000") | {"generations": 1, "out": "s"}
    run_study({}, seeds=1, **settings)
    assert run_study({}, seeds=1, **settings).results["seed"] == [1]
    with pytest.raises(InputError, match=r"cannot be added to.*files: \[\]"):
        run_study({}, seeds=2, **settings)
    assert run_study({}, seeds=2, files=[], **settings).results["seed"] == [1, 2]


def test_noise_is_not_taken_for_a_change_when_a_run_is_resumed(caplog):
    finished(generations=1, **fit(noise="np.random.default_rng().random() / 1000"))
    list(resume("run", generations=2, plugins="fit.py"))
    assert "other scores than before" not in caplog.text


PICK = """
{top}

@plugin.selection
def pick(rng, scores, count):
    {inside}
    return rng.choice(ranking.top(scores.log_fitness), count)
"""


def write_ranking(order):
    Path("ranking.py").write_text(
        "from deeper.order import ORDER\ntop = lambda x: x.argsort()[ORDER]"
    )
    Path("deeper").mkdir(exist_ok=True)
    Path("deeper/order.py").write_text(f"ORDER = slice({order})")
    Path("unused.py").write_text(f"ORDER = slice({order})")


@pytest.mark.parametrize("is_on_path", [False, True], ids=["beside", "on sys.path"])
@pytest.mark.parametrize("place", ["top", "inside"])
def test_a_run_keeps_and_runs_from_the_modules_that_it_imports(place, is_on_path, monkeypatch):
    if is_on_path:
        monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    write_plugin(PICK.format(**{"top": "", "inside": "", place: "import ranking"}))
    write_ranking("None, 3")
    settings = SMALL | {"plugins": "mine.py", "selection": "pick", "out": "s"}
    run_study("standard", seeds=1, **settings)
    kept = Path("s/01-default/seed-1")
    assert {path.name for path in kept.rglob("*.py")} == {"mine.py", "ranking.py", "order.py"}
    write_ranking("-3, None")
    with pytest.raises(InputError, match="changed: files"):
        run_study("standard", seeds=2, **settings)
    finished(kept / "config.yaml")
    assert results("run") == results(kept)


def test_a_module_with_a_computed_name_must_be_listed():
    write_plugin(PICK.format(top="", inside="ranking = __import__('rank' + 'ing')"))
    write_ranking("None, 3")
    with pytest.raises(InputError, match=r"imported by a computed name.*under 'files'"):
        evolve(plugins="mine.py", selection="pick", **SMALL)
    finished(plugins="mine.py", selection="pick", files=["ranking.py", "deeper"], **SMALL)


@pytest.mark.parametrize("ends", [("\n", "\r\n"), ("\r\n", "\n")])
def test_changed_line_ends_in_a_data_file_are_no_change(ends, caplog):
    settings = fit(FROM_FILE) | {"files": ["factor.txt"], "generations": 1, "out": "s"}
    for seeds, end in enumerate(ends, 1):
        Path("factor.txt").write_bytes(f"2{end}".encode())
        for copy in Path().glob("s/*/*/plugins/factor.txt"):
            copy.write_bytes(f"2{end}".encode())
        assert len(run_study({}, seeds=seeds, **settings).results["seed"]) == seeds
    list(resume("s/01-default/seed-1", generations=2, plugins="fit.py"))
    assert "changed" not in caplog.text and "differs" not in caplog.text


PRIMITIVES = gp.PrimitiveSet("p", 1)
PRIMITIVES.addPrimitive(operator.mul, 2)
PRIMITIVES.addEphemeralConstant("one", random.random)
IN_MODULE = {}


def errors_of(tree, power):
    return [abs(gp_snake.compile(tree, PRIMITIVES)(x) - x**power) for x in range(4)]


class InClass:
    goal, known = "min", {}

    def __init__(self, *, power: int = 2):
        self.power, self.primitives = power, PRIMITIVES

    def score(self, tree, rng, games):
        return self.known.setdefault(str(tree), errors_of(tree, self.power))


class InModule(InClass):
    def score(self, tree, rng, games):
        return IN_MODULE.setdefault(str(tree), errors_of(tree, self.power))


@pytest.mark.parametrize("problem", [InClass, InModule])
def test_a_passed_problems_cache_is_not_shared_between_rules(problem):
    settings = {"problem": problem, "population": 20, "generations": 1, "max_size": 5, "jobs": 1}
    study = run_study({}, sweep={"rules.power": [2, 7]}, seeds=1, **settings).results
    assert study["mean_score"][1] == np.mean(errors_of(study["program"][1], 7))
    run = finished(tests={"steep": {"power": 7}}, seed=1, **settings)
    assert run.summary["tests"]["steep"]["mean_score"] == np.mean(errors_of(run.champion, 7))


def test_passed_code_that_cannot_be_copied_is_refused_in_a_study():
    lock = threading.Lock()

    @plugin.selection
    def locked(rng, scores, count):
        with lock:
            return range(count)

    with pytest.raises(InputError, match="locked uses something that cannot be copied"):
        run_study("standard", selection=locked, **SMALL)


def test_a_module_below_the_plugin_is_kept_however_it_is_imported(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    top = "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parent / 'lib'))"
    write_plugin(PICK.format(top=f"{top}\nimport ranking", inside=""))
    Path("lib").mkdir()
    Path("lib/ranking.py").write_text("top = lambda x: x.argsort()[:3]")
    settings = SMALL | {"plugins": "mine.py", "selection": "pick", "out": "s"}
    run_study("standard", seeds=1, **settings)
    assert Path("s/01-default/seed-1/plugins/lib/ranking.py").exists()
    Path("lib/ranking.py").write_text("top = lambda x: x.argsort()[-3:]")
    with pytest.raises(InputError, match="changed: files"):
        run_study("standard", seeds=2, **settings)


def test_passed_code_carries_no_state_through_a_module_beside_it(monkeypatch):
    Path("tally.py").write_text("CALLS = []")
    Path("script.py").write_text(
        "import tally\n"
        "class Counting:\n"
        "    def __init__(self): tally.CALLS.append(1)\n"
        "    def ask(self, rng, count, tools): return tools.initial(rng, count)\n"
        "    def tell(self, trees, scores): pass\n"
        "    def log(self): return {'calls': len(tally.CALLS)}\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    study = run_study("standard", algorithm=__import__("script").Counting, seeds=3, **SMALL)
    assert study.results["log.calls"] == [1, 1, 1]


def test_a_config_names_the_code_that_its_run_was_resumed_with():
    finished(**fit() | SMALL)
    Path("fit.py").write_text(Path("fit.py").read_text().replace("*, ", "*, new: int = 1, "))
    list(gp_snake.resume("run", generations=4, plugins="fit.py"))
    list(gp_snake.resume("run", generations=5, plugins="fit.py"))
    assert finished("run/config.yaml", out="again").config["rules"]["new"] == 1


def test_a_studys_folder_takes_a_plugin_that_only_one_variant_uses():
    write_plugin(PICK.format(top="", inside="return [0] * count"))
    variants = {"a": {}, "b": {"plugins": "mine.py", "selection": "pick"}}
    Path("s.yaml").write_text("plugins: [fit.py]")
    settings = {key: value for key, value in fit().items() if key != "plugins"} | SMALL
    run_study("s.yaml", **settings, variants=variants, seeds=1, out="s")
    assert not run_study("s", plugins=["fit.py", "mine.py"], out="again", jobs=1).left_out
