"""Users' selections, crossovers, mutations, initialisations and fitness functions."""

import functools
import random
import threading
from pathlib import Path

import numpy as np
import pytest
from deap import gp
from support import ROOT, SHORT_RUN, load_config, results, write_plugin

import gp_snake
from gp_snake import InputError, evolve, load_run, plugin, resume

MINE = """
calls = []

@plugin.selection
def top_share(rng, scores, count, *, share: float = 0.1, label="x", Loud: bool = False):
    ranked = np.argsort(-scores.log_fitness, kind="stable")
    return rng.choice(ranked[: max(1, round(share * len(ranked)))], count)

@plugin.fitness
def worst_game(performance, *, bonus=0):
    return performance.lengths.min() + bonus

@plugin.crossover
def one_point(rng, one, other, language):
    return gp.cxOnePoint(one, other)

@plugin.mutation
def regrow(rng, tree, language, *, depth: int = 2):
    expression = lambda pset, type_: gp.genFull(pset, 0, depth, type_)
    return gp.mutUniform(tree, expression, language.primitive_set)

@plugin.initialisation
def small_trees(rng, count, language):
    return [min(language.grow(rng), language.grow(rng), key=len) for _ in range(count)]
"""
ALL = {
    "plugins": ["mine.py"],
    "functions": ["published", "if"],
    "selection": {"name": "top-share", "share": 0.3},
    "fitness.formula": "worst-game",
    "crossover": {"name": "one-point", "probability": 0.9},
    "mutation": {"name": ["point", {"name": "regrow", "depth": 3}], "probability": 0.5},
    "initialisation": "small-trees",
}


@pytest.fixture
def mine():
    return write_plugin(MINE)


def run(out=None, **settings):
    return list(evolve(SHORT_RUN, out=out, **settings))


def test_deap_operators_repeat_resume_and_leave_the_global_generators_alone(mine):
    random.seed(1)
    np.random.seed(1)
    run("whole", jobs=1, **ALL)
    assert random.random() == random.Random(1).random()
    assert np.random.random() == np.random.RandomState(1).random()
    assert isinstance(random.choice.__self__, random.Random)
    run("cut", jobs=2, generations=5, **ALL)
    list(resume("cut", generations=12, plugins="cut/plugins/mine.py"))
    list(evolve("whole/config.yaml", out="again"))
    assert results("cut") == results("whole") == results("again")
    assert Path("whole/plugins/mine.py").read_bytes() == mine.read_bytes()
    assert not list(Path().rglob("__pycache__"))


def test_another_thread_that_draws_from_random_disturbs_nothing():
    def disturbed(rng, one, other, language):
        thread = threading.Thread(target=random.random)
        thread.start()
        thread.join()
        return gp.cxOnePoint(one, other)

    calm = run(crossover=lambda rng, one, other, language: gp.cxOnePoint(one, other))
    assert run(crossover=disturbed) == calm


@pytest.mark.parametrize("key", list(ALL)[2:])
def test_each_part_takes_effect(mine, key):
    others = {name: value for name, value in ALL.items() if name != key}
    assert run(generations=3, **others) != run(generations=3, **ALL)


def test_options_are_read_by_their_types_and_stored(mine):
    assignments = ["selection={name: Top_Share, share: 1e-1, label: 010, loud: yes}"]
    assignments += ["fitness={formula: worst-game, bonus: .5}", "mutation=regrow"]
    assignments += ["mutation.depth=4", "crossover=one-point", "crossover=0.2"]
    config = load_config({"plugins": "mine.py", **SHORT_RUN}, assignments).as_dict()
    assert config["selection"] == {"name": "top-share", "share": 0.1, "label": "010", "loud": True}
    assert (config["fitness"]["bonus"], config["fitness"]["games"]) == (0.5, 10)
    assert config["mutation"] == {"name": [{"name": "regrow", "depth": 4}], "probability": 0.3}
    assert config["crossover"] == {"name": "one-point", "probability": 0.2}
    with evolve(config | {"plugins": ["mine.py"]}, out="run") as started:
        assert next(started).best_fitness == pytest.approx(3.5)
    assert load_run("run").config == config


def test_another_operator_drops_the_options_but_keeps_the_sections_own_keys(mine):
    first = [
        "fitness={formula: worst-game, bonus: 2, games: 7}",
        "mutation={name: regrow, depth: 1, probability: 1}",
    ]
    config = load_config({"plugins": "mine.py"}, [*first, "fitness=length", "mutation=point"])
    assert (config.fitness.options, config.fitness.games) == ({}, 7)
    assert config.as_dict()["mutation"] == {"name": ["point"], "probability": 1}


def test_built_in_operators_take_options_alike_and_the_default_crossover_stays_a_number():
    assert load_config({}).as_dict()["crossover"] == 0.5
    assert load_config({"crossover": {"name": "subtree"}}) == load_config({})
    settings = {"crossover": "size-fair", "mutation": {"name": "subtree", "max_depth": 1}}
    assert run(generations=4, **settings) != run(generations=4, crossover="size-fair")
    assert run(generations=4, crossover="size-fair") != run(generations=4)


def test_plugins_add_up_through_extends_and_lie_beside_their_config():
    write_plugin(MINE, "base/mine.py")
    write_plugin("@plugin.mutation\ndef same(rng, tree, language): return tree", "more.py")
    Path("base/c.yaml").write_text("plugins: [mine.py]\nselection: top-share\n")
    Path("top.yaml").write_text("extends: base/c.yaml\nplugins: more.py\nmutation: same\n")
    assert load_config("top.yaml").plugins == ["plugins/mine.py", "plugins/more.py"]
    with pytest.raises(InputError, match="unknown name 'top-share'"):
        load_config("top.yaml", ["plugins=[]"])


def test_there_is_no_global_table(mine):
    load_config({"plugins": "mine.py", "selection": "top-share"})
    with pytest.raises(InputError, match="unknown name 'top-share'"):
        load_config({"selection": "top-share"})


def test_a_plugin_shadows_a_built_in_with_a_warning(caplog):
    write_plugin(
        "@plugin.selection\ndef tournament(rng, scores, count, *, pick=0): return [pick] * count"
    )
    rows = run(
        "run",
        plugins="mine.py",
        selection={"name": "tournament", "pick": 1},
        mutation=0,
        crossover=0,
    )
    assert "mine.py, line 6, in tournament shadows the built-in selection" in caplog.text
    assert rows[1].behaviours == 1
    assert load_run("run").config["selection"] == {"name": "tournament", "pick": 1}


def test_a_plugin_that_nothing_names_is_told_of(mine, caplog):
    assert run(plugins="mine.py", generations=2) == run(generations=2)
    assert "mine.py is loaded, but no setting names any of it" in caplog.text


def test_operators_get_copies_and_a_language():
    seen = []

    @plugin.mutation
    def wreck(rng, tree, language):
        twin = gp_snake.parse(f"(if-1 {tree} {tree})")
        seen.append(language.fingerprint(twin) == language.fingerprint(tree))
        seen.append(
            language.fingerprint(gp_snake.parse("l")) != language.fingerprint(gp_snake.parse("r"))
        )
        kept = gp.PrimitiveTree(tree)
        tree.clear()
        return (kept,)

    rows = run(mutation={"name": wreck, "probability": 1}, crossover=0)
    assert len(rows) == 13
    assert seen and all(seen)


def test_a_child_over_max_size_is_replaced_by_its_parent():
    @plugin.mutation
    def double(rng, tree, language):
        return [language.primitive_set.mapping["proc"], *tree, *tree]

    rows = run(mutation={"name": double, "probability": 1}, max_size=9)
    assert 6 < rows[-1].mean_size <= 9


@plugin.selection
def first_few(rng, scores, count, *, few: int = 5):
    return rng.integers(few, size=count)


@plugin.selection
def last_few(rng, scores, count, *, few: int = 5):
    return len(scores) - 1 - rng.integers(few, size=count)


def test_functions_from_python_are_recorded_by_name_and_others_warn(caplog):
    by_name = run(plugins=[first_few], selection={"name": "first-few", "few": 3})
    assert run("run", selection={"name": first_few, "few": 3}) == by_name
    assert load_run("run").config["selection"] == {"name": "first-few", "few": 3}
    with pytest.raises(InputError, match="selection function of its own, first_few"):
        resume("run", generations=13)
    list(resume("run", generations=13, plugins=[first_few]))
    assert "Warning" not in caplog.text
    list(resume("run", generations=14, selection=last_few))
    assert "the selection is now last_few, but the run used first_few" in caplog.text
    with pytest.raises(InputError, match="no use for the fitness function <lambda>"):
        resume("run", selection=last_few, fitness=lambda played: 1)


def test_resuming_with_another_lambda_warns(caplog):
    run("run", generations=2, fitness=lambda played: played.mean_length)
    list(resume("run", generations=3, fitness=lambda played: played.mean_length))
    assert "Warning" not in caplog.text
    list(resume("run", generations=4, fitness=lambda played: played.mean_time))
    assert "the run used an earlier version" in caplog.text


def test_a_plain_function_is_called_only_by_the_run_and_its_exceptions_pass():
    counts = []

    def select(rng, scores, count):
        counts.append(count)
        if len(counts) == 3:
            raise KeyError("mine")
        return range(count)

    rows = []
    with pytest.raises(KeyError, match="mine"):
        rows.extend(evolve(SHORT_RUN, selection=select))
    assert len(rows) == 3


def test_an_operator_that_cannot_repeat_is_warned_of(caplog):
    @plugin.mutation
    def unseeded(rng, tree, language):
        return language.grow(np.random.default_rng())

    run(mutation=unseeded, generations=1)
    assert "in unseeded: it gave two results for one input" in caplog.text


def scaled(power):
    return lambda played: played.mean_length**power


def test_a_closure_or_partial_with_other_values_is_another_function(caplog):
    run("run", generations=1, fitness=scaled(1))
    list(resume("run", generations=2, fitness=scaled(1)))
    assert "Warning" not in caplog.text
    list(resume("run", generations=3, fitness=scaled(3)))
    assert "the run used an earlier version" in caplog.text
    assert "repeats it exactly" not in Path("run/config.yaml").read_text()

    def regrow(rng, tree, language, *, depth=1):
        return tree

    with pytest.raises(InputError, match="given twice"):
        run(mutation=[functools.partial(regrow, depth=depth) for depth in (1, 5)])
    with pytest.raises(InputError, match=r"mutation\.depth: 'two' is not a number"):
        run(mutation={"name": regrow, "depth": "two"})


def test_operators_are_tried_on_the_trees_that_the_run_starts_from():
    tiny = {"population": 4, "generations": 2, "champion": {"games": 6, "held_out": 6}}
    config = ROOT / "configs/records/gomoku-weights-1.yaml"
    assert len(gp_snake.evolve(config, fitness={"games": 6}, **tiny).champion) == 71
