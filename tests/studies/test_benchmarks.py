"""Studies with benchmarks, through the public names."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import CLIMBER, CLOSE, ROOT, SAMPLES, csv_rows, output, results, snapshot, write_plugin

import gp_snake
from gp_snake import InputError, load_study, run_study
from gp_snake.studies.plan import load_study_config

BASE = {"population": 12, "generations": 2, "champion": {"games": 10, "held_out": 20}, "seeds": 2}
SMALL = {"rules": {"width": 8, "height": 8}, "fitness": {"games": 3}}
PARITY = {"plugins": [str(ROOT / "experiments/truth_tables.py")], "problem": "parity5"}
PARITY |= {"split": "none", "target": 0.5}
STUDY = BASE | {
    "benchmarks": {"small": SMALL, "parity": PARITY},
    "variants": {"random": {"algorithm": "random"}, "rank": {"selection": "rank"}},
}


def study(out="s", config=STUDY, **settings):
    return run_study(config, out=out, jobs=1, **settings)


def specs(config, *assignments):
    return {
        (request.plan.benchmark, variant.label): variant.spec.config
        for request in load_study_config(config, assignments)
        for variant in request.plan.variants
    }


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    variants = {"plus": {"algorithm": "plus"}}
    return study(tmp_path_factory.mktemp("benchmarks") / "s", seeds=3, variants=variants)


def test_each_run_is_that_of_a_study_of_its_benchmark_alone(finished):
    alone = study("alone", BASE | PARITY | {"variants": STUDY["variants"]})
    for folder in alone.results["folder"]:
        assert results(alone.folder / folder) == results(finished.folder / "02-parity" / folder)
    assert alone.ranks == {"variant": [], "mean_rank": []}
    assert "benchmark" not in alone.medians


def test_the_tables_follow_from_the_runs_and_each_benchmarks_goal(finished):
    runs, medians = finished.results, finished.medians
    assert runs["benchmark"] == ["small"] * 9 + ["parity"] * 9
    merits = np.reshape([*runs["mean_length"][:9], *np.negative(runs["mean_score"][9:])], (2, 3, 3))
    assert medians["median"] == pytest.approx(abs(np.median(merits, axis=2)).ravel())
    ranks = stats.rankdata(-np.median(merits, axis=2), axis=1).mean(axis=0)
    assert finished.ranks == {"variant": ["random", "rank", "plus"], "mean_rank": list(ranks)}
    a12 = [stats.mannwhitneyu(own[0], own[1]).statistic / 9 for own in merits]
    assert finished.comparisons["a12"][::3] == pytest.approx(a12)
    assert finished.overall["a12"][0] == pytest.approx(np.mean(a12))
    assert set(finished.overall["verdict"]) == {"too few benchmarks to tell"}
    assert min(finished.comparisons["p_holm"]) == min(1, 6 * min(finished.comparisons["p"]))
    assert finished.success["benchmark"] == ["parity"] * 3
    for name in ("results", "medians", "comparisons", "success", "ranks", "overall"):
        assert list(csv_rows(finished.folder / f"{name}.csv")[0]) == list(getattr(finished, name))


def test_every_view_shows_the_ranks(finished):
    printed = output("study", finished.folder, "--jobs", 1)
    for name in ("t.tex", "r.html"):
        output("report", finished.folder, "--out", name)
    for text in (
        printed,
        Path("t.tex").read_text(),
        Path("r.html").read_text(),
        finished._repr_html_(),
    ):
        assert "Ranks over 2 benchmarks" in text and "Friedman" in text
        assert f"{finished.ranks['mean_rank'][0]:.2f}" in text


def test_a_panel_is_drawn_for_each_benchmark_that_has_it(finished):
    def titles(**choices):
        return [axes.get_title() for axes in gp_snake.plot(finished, **choices).axes]

    assert titles() == ["Too few benchmarks to tell", "small", "parity"]
    assert titles(panels="final,length,success") == ["small", "parity", "small", "parity"]
    (axes,) = gp_snake.plot(finished, panels="ranks").axes
    order = np.argsort(finished.ranks["mean_rank"], kind="stable")
    assert [each.get_text() for each in axes.get_yticklabels()] == [
        finished.ranks["variant"][n] for n in order
    ]
    with pytest.raises(InputError, match="needs benchmarks"):
        gp_snake.plot(study("plain", BASE | SMALL), panels="ranks")


@pytest.mark.full
@pytest.mark.parametrize("baseline", [None, "few"])
def test_the_figure_shows_which_variants_differ(baseline):
    boards = {f"w{width}": {"rules": {"width": width}} for width in range(8, 17)}
    many = {"population": 150, "generations": 5, "selection": "tournament"}
    variants = {"few": {"population": 1}, "many": many, "alike": many | {"max_size": 2000}}
    done = study(config=BASE | SMALL, benchmarks=boards, variants=variants, baseline=baseline)
    (axes,) = gp_snake.plot(done, panels="ranks").axes
    bars = [line.get_xdata() for line in axes.lines if line.get_linewidth() == 2.5]
    if baseline:
        assert [text.get_text() for text in axes.texts] == ["1.50*", "1.50*", "3.00"] and not bars
    else:
        assert np.array(bars) == pytest.approx(np.array([[1.46, 1.54]]))


def test_it_grows_and_shards_without_repeating_a_run(finished):
    study(config=STUDY | {"benchmarks": {"old name": SMALL}}, seeds=1)
    first = snapshot(Path("s/01-old-name/02-rank/seed-1"))
    grown = {"seeds": 3, "variants": {"plus": {"algorithm": "plus"}}}
    partial = study(shard="1/2", **grown)
    assert partial.ranks["mean_rank"] == [None] * 3
    assert set(partial.overall["verdict"]) == {"runs are missing"}
    with pytest.raises(InputError, match=r"cannot be ranked.*lack some of their runs"):
        gp_snake.plot(partial, panels="ranks")
    whole = run_study("s", jobs=1)
    assert (whole.medians, whole.overall) == (finished.medians, finished.overall)
    assert snapshot(Path("s/01-old-name/02-rank/seed-1")) == first
    with pytest.raises(InputError, match="no longer include 'parity'"):
        study(benchmarks={"parity": None}, **grown)
    with pytest.raises(InputError, match="changed: rules, on 'small'"):
        study(benchmarks={"small": {"rules": {"width": 9}}}, **grown)


@pytest.mark.parametrize("in_config", [False, True])
def test_a_second_idea_with_a_module_of_its_own_joins_the_folder(in_config):
    study()
    Path("helper.py").write_text("FIRST = 0")
    write_plugin("""
@plugin.selection
def mine(rng, scores, count):
    import helper  # by now, the benchmark's plug-in has been loaded from another folder
    return rng.integers(helper.FIRST, len(scores), count)
""")
    given = {"config": STUDY | {"plugins": ["mine.py"]}} if in_config else {"plugins": "mine.py"}
    done = study(variants={"mine": {"selection": "mine"}}, **given)
    assert not done.left_out and None not in done.ranks["mean_rank"]
    for name in ("mine.py", "helper.py"):  # the folder alone repeats the study
        Path(name).unlink()
    assert run_study("s", out="again", jobs=1).results == done.results


def test_a_variant_that_fails_on_one_benchmark_ranks_last_there():
    write_plugin("""
@plugin.selection
def late(rng, scores, count):
    if "score" in scores.measures and len(set(scores.sizes)) > 6:
        raise ValueError("boom")
    return [0] * count
""")
    settings = {"plugins": "mine.py", "population": 40, "variants": {"rank": {"selection": "late"}}}
    done = study(**settings)
    assert done.medians["median"][3] == np.inf and len(done.left_out) == 2
    assert done.comparisons["a12"][1] == 1 and done.overall["wins"][0] >= 1


@pytest.mark.parametrize(
    "variant", [{"functions": ["published", "if-food-close"]}, {"selection": "by-length"}]
)
def test_a_variant_that_cannot_run_on_a_benchmark_is_refused_before_any_run(variant):
    selection = "@plugin.selection\ndef by_length(rng, scores, count):\n"
    write_plugin(CLOSE + selection + "    return [scores.measures['length'].argmax()] * count")
    with pytest.raises(InputError) as error:
        study(plugins="mine.py", variants={"mine": variant})
    assert "'mine' cannot run on 'parity'" in str(error.value)
    assert str(error.value).endswith("write benchmarks: {parity: null}")
    assert not Path("s").exists()


def test_a_benchmark_lies_over_the_study_and_a_variant_over_both(caplog):
    Path("inner").mkdir()
    shutil.copy(ROOT / "experiments/ant.py", "inner")
    Path("inner/ant.yaml").write_text("plugins: [ant.py]\nproblem: ant\nmetric: size\nelitism: 2")
    Path("inner/base.yaml").write_text(
        "population: 20\nelitism: 1\nvariants: {a: {}, b: {elitism: 3}, c: {elitism: 4}}\n"
        "benchmarks: {Big-Ant: ant.yaml, x: {population: 30}, y: {rules.width: 9}, z: tuned}"
    )
    Path("s.yaml").write_text(
        "extends: inner/base.yaml\nvariants: {c: null}\n"
        "benchmarks: {y: null, big_ant: {max_size: 9}}"
    )
    found = specs("s.yaml", "population=25", "benchmarks.x.rules.width=7")
    assert list(found) == [(name, label) for name in ("Big-Ant", "x", "z") for label in "ab"]
    assert [(each.population, each.elitism) for each in found.values()] == [
        *[(25, 2), (25, 3), (30, 1), (30, 3), (3000, 1), (3000, 3)]
    ]
    assert (found["Big-Ant", "a"].max_size, found["x", "a"].rules.width) == (9, 7)
    assert "the benchmark's own population holds (on 'x', 'z')" in caplog.text
    assert [each.plan.metric for each in load_study_config("s.yaml")] == ["size", None, None]


@pytest.mark.parametrize(
    ("benchmarks", "message"),
    [
        ({"a": {}, "b": {"elitism": 0}}, "b repeats another benchmark"),
        ({"a": {"seeds": 3}}, "seeds: this key is the whole study's"),
        ({"a": None}, "there is no 'a' to drop"),
        ({"a": "nowhere.yaml"}, "no config file or shipped config 'nowhere.yaml'"),
        ({"a": 3}, "A config is a path"),
        (["standard"], "benchmarks: "),
        ({"a": {"populaton": 3}}, "unknown key 'populaton'"),
        ({f"b{n}": {"population": n + 1} for n in range(101)}, "limit of 100 benchmarks"),
    ],
)
def test_mistaken_benchmarks_are_refused(benchmarks, message):
    with pytest.raises(InputError, match=message):
        study(config={"benchmarks": benchmarks})


def test_variants_under_different_rules_get_no_rank():
    variants = {"a": {}, "b": {"rules.starvation": 9}}
    done = study(config=BASE, benchmarks={"small": SMALL}, variants=variants)
    assert (done.ranks["mean_rank"], done.overall["verdict"]) == ([None] * 2, ["not comparable"])


def test_a_stored_study_with_benchmarks_opens_whole_and_grows():
    folder = shutil.copytree(SAMPLES / "benchmarks-format-3", Path("stored"))
    opened = load_study(folder)
    assert not opened.left_out
    assert opened.results["program"] == [row["program"] for row in csv_rows(folder / "results.csv")]
    assert opened.ranks["mean_rank"] == [
        float(r["mean_rank"]) for r in csv_rows(folder / "ranks.csv")
    ]
    shutil.rmtree(folder / "02-memory/02-rank")
    assert len(run_study(folder, jobs=1).results["program"]) == 4


def test_two_studies_of_the_same_benchmarks_are_ranked_together(finished):
    other = study("other", variants={"random": None})
    (axes,) = gp_snake.plot(finished, other, panels="ranks").axes
    assert len(axes.get_yticklabels()) == 4
    with pytest.raises(InputError, match="different benchmarks"):
        gp_snake.plot(finished, study("plain", BASE | SMALL))


def test_the_suite_is_extended_without_a_warning_and_keeps_a_users_generations(caplog):
    write_plugin(CLIMBER)
    Path("s.yaml").write_text(
        "extends: suite\nplugins: [mine.py]\nvariants: {mine: {algorithm: climber}}"
    )
    found = specs("s.yaml")
    assert len(found) == 13 * 5 and not caplog.text
    assert {each.generations for each in found.values()} == {None}
    Path("t.yaml").write_text("extends: suite\ngenerations: 3\nstop: {games: 9000}")
    assert {each.generations for each in specs("t.yaml").values()} == {3}
    assert "the benchmark's own stop holds (on 'ant', 'pole'" in caplog.text


def test_a_baseline_of_the_suite_stays_what_its_label_says():
    write_plugin(CLIMBER)
    Path("s.yaml").write_text(
        "extends: suite\nplugins: [mine.py]\nalgorithm: climber\nselection: rank\n"
        "variants: {ours: {}, lexicase: {population: 500}}\nbenchmarks: {added: {rules.width: 9}}"
    )
    found = {label: config for (name, label), config in specs("s.yaml").items() if name == "added"}
    assert [(c.algorithm.name, c.selection.name, c.population) for c in found.values()][1:] == [
        ("generational", "roulette", 60),
        ("generational", "tournament", 300),
        ("generational", "lexicase", 500),
        ("climber", "rank", 300),
    ]
    assert {config.stop.games for config in found.values()} == {240_000}
    with pytest.raises(InputError, match=r"no 'gp2014' to drop\. Did you mean 'gp-2014'"):
        specs({"extends": "suite", "variants": {"gp2014": None}})


@pytest.mark.full
def test_the_kept_results_of_the_suite_repeat_and_tell_methods_apart():
    kept = ROOT / "results/suite-study"
    done = run_study(
        "suite", out="s", seeds=1, variants=dict.fromkeys(["gp-2014", "lexicase", "random"])
    )
    rows = [row for row in csv_rows(kept / "results.csv") if row["variant"] == "tournament"]
    wanted = {row["benchmark"]: row["program"] for row in rows if row["seed"] == "1"}
    found = dict(zip(done.results["benchmark"], done.results["program"], strict=True))
    # Another processor may round a sine otherwise, and so take the search elsewhere.
    assert all(found[name] == wanted[name] for name in ("snake", "snake-rooms", "ant", "parity-5"))
    assert load_study("s").ranks["mean_rank"] == [1]
    told_apart = {
        row["benchmark"] for row in csv_rows(kept / "comparisons.csv") if "better" in row["verdict"]
    }
    assert len(told_apart) >= 12
