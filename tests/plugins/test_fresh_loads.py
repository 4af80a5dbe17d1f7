"""A run depends on its config and seed alone, whatever ran before it in the process or worker."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cloudpickle
from support import SHORT_RUN, results, write_plugin

from gp_snake import evolve, run_study
from gp_snake.runs.experiment import load_experiment

COUNTING = """
CALLS = []

@plugin.selection
def counting(rng, scores, count):
    CALLS.append(1)
    return np.full(count, len(CALLS) % len(scores))
"""
SETTINGS = {**SHORT_RUN, "plugins": "mine.py", "selection": "counting", "generations": 3}


def test_a_studys_run_inherits_no_globals_from_the_trial_or_from_an_earlier_run():
    write_plugin(COUNTING)
    study = run_study(SETTINGS, seed=None, seeds=2, out="s", jobs=1)
    second = study.folder / study.results["folder"][1]
    list(evolve(second / "config.yaml", out="alone"))
    assert results(second) == results("alone")


def test_a_worker_loads_a_file_once_for_each_run_and_thread():
    write_plugin(COUNTING)
    first = load_experiment(SETTINGS).parts

    def globals_on_worker(parts):
        return cloudpickle.loads(
            cloudpickle.dumps(parts.find("selection", "counting"))
        ).code.__globals__

    here = globals_on_worker(first)
    assert globals_on_worker(first) is here
    assert globals_on_worker(first.sources().load()) is not here
    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(globals_on_worker, first).result() is not here


TALLIED = """
with open("loads.txt", "a") as tally:
    tally.write("x")

@plugin.problem
class Line:
    goal = "min"

    def __init__(self):
        self.primitives = gp.PrimitiveSet("main", 1)
        self.primitives.addPrimitive(np.add, 2)

    def score(self, tree, rng, count):
        return [abs(len(tree) - 9)]
"""


def test_a_study_of_two_variants_runs_its_plugin_once_for_each_run_and_five_more_times():
    write_plugin(TALLIED)
    settings = {"plugins": "mine.py", "problem": "line", "population": 10, "generations": 1}
    study = run_study(settings, sweep={"selection": ["rank", "tournament"]}, seeds=3, jobs=1)
    assert len(study.results["seed"]) == 6
    assert len(Path("loads.txt").read_text()) == 6 + 5
