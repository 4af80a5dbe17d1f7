"""A run depends on its config and seed alone, whatever ran before it in the process or worker."""

from concurrent.futures import ThreadPoolExecutor

import cloudpickle
from support import SHORT_RUN, results, write_plugin

from gp_snake import evolve, run_study
from gp_snake.runs.request import load_experiment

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
    first = load_experiment(SETTINGS)

    def globals_on_worker(experiment):
        return cloudpickle.loads(cloudpickle.dumps(experiment.used_parts[0])).code.__globals__

    here = globals_on_worker(first)
    assert globals_on_worker(first) is here
    assert globals_on_worker(first.with_fresh_plugins()) is not here
    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(globals_on_worker, first).result() is not here
