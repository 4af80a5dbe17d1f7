"""What a run's labels, costs and curves say is what it measured, spent and found."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import SHORT_RUN, csv_rows, finished, fit, load_config, output, results

import gp_snake
from gp_snake import InputError, evolve, resume

FEW = {"jobs": 1, "seed": 1, "champion": {"games": 50, "held_out": 50}, "fitness": {"games": 4}}


def test_fixed_cases_are_never_called_held_out_or_validation():
    tests = {"wide": {"rows": 9}}
    run = finished(algorithm="nsga2", generations=2, tests=tests, seed=1, **fit())
    page = Path(output("report", run.folder).strip()).read_text()
    words = re.sub(r"base64,[^\"]*|held_out: \d+", "", page + run._repr_html_())
    assert "on 7 training cases" in words and "on 9 fixed cases" in words
    assert "on 7 cases for each program" in words
    figure = gp_snake.plot(run, panels="score,validation,archive")
    labels = [text.get_text() for text in figure.findobj(lambda each: hasattr(each, "get_text"))]
    assert not re.search("held.out|validation", words + " ".join(labels), re.IGNORECASE)


def test_fixed_cases_that_were_not_trained_on_are_not_called_training_cases():
    run = finished(generations=1, train=[{"rules": {"rows": 5}}], **fit())
    assert "on 7 fixed cases" in Path(run.folder, "champion.sexp").read_text()


def test_games_count_a_problems_real_cases_and_a_budget_holds():
    train = [{"rules": {"rows": 10}}, {"rules": {"rows": 100}, "from": 2}]
    run = finished(stop={"games": 10_000}, train=train, seed=1, **fit())
    assert run.generations["games"].tolist() == [300, 600, 3900, 7200]
    assert run.summary["stopped_by"] == "games"
    with pytest.raises(InputError, match="generation of 21,000, in which 30 programs have 700"):
        evolve(stop={"games": 20_000}, rules={"rows": 700}, **fit())


def test_scoring_kept_programs_again_is_paid_for():
    train = [{"rules": {"width": 8}, "until": 1}, {"from": 2}]
    settings = FEW | {"algorithm": "plus", "population": 20, "train": train}
    assert finished(generations=2, **settings).generations["games"].tolist() == [80, 160, 280]
    assert finished(stop={"games": 279}, out="short", **settings).summary["games"] == 160


def test_a_budget_lifts_only_generations_that_are_a_default_or_inherited():
    def last(config, **settings):
        return list(evolve(config, population=2, **FEW, **settings))[-1].generation

    budget = {"stop": {"evaluations": 700}}
    Path("base.yaml").write_text("generations: 3")
    Path("both.yaml").write_text("generations: 3\nstop: {evaluations: 700}")
    Path("child.yaml").write_text("extends: base.yaml\nstop: {evaluations: 20}")
    assert last("standard", **budget) == last("published", **budget) == 349
    assert last("child.yaml") == 9
    assert last("both.yaml") == last("child.yaml", generations=3) == 3
    assert last("standard", generations=3, **budget) == 3


def test_with_fixed_games_the_best_is_the_best_so_far_and_resumes_as_such():
    settings = FEW | {"algorithm": "map-elites", "population": 20, "lineage": True}
    run = finished(generations=20, **settings)
    log = run.generations
    proposed = [float(row["log_fitness"]) for row in csv_rows("run/lineage.csv")]
    best_of_each = np.reshape(proposed, (21, 20)).max(axis=1)
    assert log["best_log_fitness"].tolist() == np.maximum.accumulate(best_of_each).tolist()
    assert np.isnan(log["best_index"][best_of_each < log["best_log_fitness"]]).all()
    older = int(np.flatnonzero(np.isnan(log["best_index"]))[0])
    finished(generations=older, out="cut", **settings)
    lines = output("resume", "cut", "--generations", 20).splitlines()[:3]
    assert all(re.match(r"\d+th Gen Max score gene is \d+ len", line) for line in lines)
    assert results("cut") == results("run")
    assert "line of descent" in Path(output("report", "run").strip()).read_text()


def test_the_best_is_the_best_so_far_on_fixed_cases_but_not_on_new_games():
    errors = finished(selection="random", generations=10, seed=1, **fit()).generations["best_score"]
    assert errors.tolist() == sorted(errors, reverse=True)
    log = finished(SHORT_RUN, out="snake").generations
    assert not np.isnan(log["best_index"]).any() and min(np.diff(log["best_log_fitness"])) < 0


@pytest.mark.parametrize("stop", [{"target": 3}, {"stagnation": 1}])
def test_only_the_last_stage_of_a_curriculum_ends_a_run(stop):
    train = [{"rules": {"width": 8}, "until": 9}, {"from": 10}]
    summary = finished(SHORT_RUN, generations=40, train=train, stop=stop).summary
    assert summary["generations"] >= 10
    assert summary["stopped_by"] in stop


def test_a_users_problem_has_a_search_of_its_own_and_snake_keeps_the_published_one():
    def settings_of(*config, **settings):
        with evolve(*config, **settings) as run:
            return gp_snake.load_run(run).config

    standard, published = settings_of(seed=1), settings_of("published", seed=1, rules="standard")
    assert standard | {"name": ""} == published | {"name": ""}
    only_problem = {key: fit()[key] for key in ("plugins", "problem")}
    assert settings_of(**only_problem)["selection"]["name"] != "roulette"
    assert settings_of("published", **only_problem)["selection"]["name"] == "roulette"
    depth = settings_of(mutation={"max_depth": 2}, **only_problem)["mutation"]["name"]
    assert depth == [{"name": "subtree", "max_depth": 2}]


def test_a_stored_config_does_not_force_its_algorithms_games_on_another():
    finished(SHORT_RUN, algorithm="plus", generations=0)
    assert finished("run/config.yaml", algorithm="generational", out="new").config["resample"]


def test_a_rival_algorithm_is_not_warned_of_the_selection_in_a_shared_base(caplog):
    Path("base.yaml").write_text("selection: rank\ngenerations: 1\npopulation: 4")
    evolve("base.yaml", algorithm="plus").close()
    variants = {"usual": {}, "rival": {"algorithm": "plus"}}
    small = {"champion": {"games": 10, "held_out": 10}, "seeds": 1, "jobs": 1}
    gp_snake.run_study("base.yaml", selection="tournament", variants=variants, **small)
    assert not caplog.text


def test_one_test_too_many_is_refused_by_its_limit():
    with pytest.raises(InputError, match="33 entries, past the limit of 32"):
        evolve(tests={f"t{n}": {"width": 8 + n} for n in range(33)})


def test_a_resumed_budget_ends_where_an_unbroken_one_does():
    settings = fit() | {"stop": {"games": 2000}, "seed": 1}
    finished(out="whole", **settings)
    with evolve(out="cut", **settings) as run:
        next(run), next(run)
    list(resume("cut", plugins="fit.py"))
    assert results("cut") == results("whole")


def test_a_budget_that_is_cancelled_brings_the_inherited_generations_back():
    Path("base.yaml").write_text("generations: 3")
    Path("child.yaml").write_text("extends: base.yaml\nstop: {evaluations: 600}")
    assert load_config("child.yaml").generations is None
    assert load_config("child.yaml", ["stop.evaluations=null"]).generations == 3


def test_stages_are_planned_by_a_problems_real_cases(caplog):
    budget = {"games": 30 * 7 * 10}
    stages = [{"rules": {"power": 1}, "until": 4}, {"from": 5, "until": 20}]
    assert finished(**fit(), stop=budget, train=stages).summary["generations"] == 9
    with pytest.raises(InputError, match="no entry is in force in generation 21"):
        evolve(**fit(), stop={"games": 30 * 7 * 30}, train=stages)
    unreached = [{"rules": {"power": 1}, "until": 29}, {"from": 30}]
    run = finished(**fit(), stop=budget | {"target": 1e9}, train=unreached, out="easy")
    assert run.summary["stopped_by"] == "target"
    assert "train has an entry that begins after 9" in caplog.text


def test_a_budget_of_evaluations_that_generations_cut_short_is_warned_of(caplog):
    evolve(**fit(), stop={"evaluations": 3000}, generations=2).close()
    assert "stop.evaluations has no effect, as the generations end first" in caplog.text


def test_published_gives_a_users_problem_the_search_of_2014():
    only_problem = {key: fit()[key] for key in ("plugins", "problem")}
    own, snake = load_config("published", [], only_problem), load_config("published")
    keys = ["population", "max_size", "initialisation", "selection", "crossover", "mutation"]
    assert all(own.as_dict()[key] == snake.as_dict()[key] for key in keys)


@pytest.mark.draws
@pytest.mark.parametrize("algorithm", ["generational", "plus", "nsga2"])
def test_a_runs_own_picture_is_the_one_that_plot_draws(algorithm):
    finished(**fit(), algorithm=algorithm, generations=1)
    output("plot", "run", "--out", "again.png")
    assert Path("run/fitness.png").read_bytes() == Path("again.png").read_bytes()
