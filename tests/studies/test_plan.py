"""Every label is true of its runs, and nothing that is given is ignored in silence."""

from itertools import permutations
from pathlib import Path

import pytest
from support import load_plan, output

from gp_snake import InputError


def plan_of(text, *assignments):
    Path("s.yaml").write_text(text)
    return load_plan("s.yaml", assignments)


def study(text):
    Path("s.yaml").write_text(text)
    return output("study", "s.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "sweep:\n  selection:\n  - rank\n  - lexicas\n",
            "line 4: selection: unknown name 'lexicas'",
        ),
        ("sweep: {populaton: [1, 2]}", "line 1: unknown key 'populaton'"),
        ("problem: gomoku\nstride: 2\nseeds: 2", "line 2: unknown key 'stride'"),
        ("sweep: {population: 5}", "sweep.population: input should be a valid list"),
        ("sweep: {population: [10, 1e1]}", "repeats another variant"),
        (
            "sweep: {mutation: [0.1], mutation.probability: [0.2]}",
            "mutation.probability is also set",
        ),
        (
            "variants: {a: {selection: rank}}\nsweep: {selection: [random]}",
            "selection.name is also",
        ),
        ("variants: {a: {}, b: {population: 60}}", "b repeats another variant"),
        ("variants:\n  a: {}\n  b: {populaton: 6}", "line 3: unknown key 'populaton'"),
        ("variants: {a: {seed: 1}}", "list seeds under 'seeds'"),
        ("variants: {a: {problem: gomoku}}", "different problems"),
        ("variants: {a: {seeds: 3}}", "the whole study's"),
        ("variants: [a, b]", "variants: input should be a valid dictionary"),
        ("variants: {plain: {}}\nbaseline: plane", "line 2: baseline: .* Did you mean 'plain'"),
        (
            f"sweep: {{population: {list(range(1, 12))}, max_size: {list(range(1, 12))}}}",
            "limit of 100",
        ),
        ("baselin: a", "Did you mean 'baseline'"),
        ("sweep: {mutation: {probability: [0]}}", "as mutation.probability"),
        ("seeds: [1, 1]", "listed twice"),
        ("seeds: 1e9", "a count from 1 to 1,000"),
    ],
)
def test_every_variant_is_checked_before_any_runs(text, message):
    with pytest.raises(InputError, match=message):
        study(text)
    assert not Path("results").exists()


def test_a_sweep_is_a_product():
    Path("s.yaml").write_text(
        "seeds: [7]\nsweep: {rules: [original, ehlis], fitness.games: [4, 8]}"
    )
    plan = load_plan("s.yaml")
    assert [(v.spec.config.rules.height, v.spec.config.fitness.games) for v in plan.variants] == [
        (20, 4),
        (20, 8),
        (11, 4),
        (11, 8),
    ]
    assert (plan.variants[1].label, plan.seeds) == ("original, fitness.games=8", [7])


SWEPT = [
    "selection.size: [7]",
    "selection: [tournament, double-tournament]",
    "rules.width: [9]",
    "rules: [original]",
]


@pytest.mark.parametrize("base", ["", "selection: rank", "selection: {name: tournament, size: 2}"])
def test_labels_hold_in_any_order_of_keys(base):
    for order in permutations(SWEPT):
        plan = plan_of(f"{base}\nsweep: {{{', '.join(order)}}}")
        for variant in plan.variants:
            config = variant.spec.config
            assert config.selection.name == variant.values["selection"]
            assert (config.selection.options["size"], config.rules.width) == (7, 9)
            assert config.rules.preset == "original"


def test_an_option_survives_a_swept_name_of_the_same_depth():
    plan = plan_of("selection: rank\nsweep: {selection.size: [7], selection.name: [tournament]}")
    assert plan.variants[0].spec.config.selection.options == {"size": 7}


def test_a_boolean_or_a_repeated_word_is_labelled_with_its_key():
    plan = plan_of("sweep: {distinct: [true], crossover: [subtree], mutation: [subtree]}")
    assert plan.variants[0].label == "distinct=true, crossover=subtree, mutation=subtree"


@pytest.mark.parametrize(
    "override", ["mutation.probability=0.9", "mutation=0.9", "seed=3", "selection=rank"]
)
def test_an_override_of_what_is_varied_is_refused(override):
    text = "sweep: {mutation.probability: [0.1, 0.5]}\nvariants: {a: {}, b: {selection: random}}"
    with pytest.raises(InputError, match=f"^--set '{override}'"):
        plan_of(text, override)


def test_any_other_override_reaches_every_variant():
    text = "selection: tournament\nsweep: {selection: [tournament, double-tournament]}\n"
    text += "variants: {a: {}}"
    plan = plan_of(text, "selection.size=9", "variants.b.elitism=2", "sweep.max_size=[7]")
    configs = [variant.spec.config for variant in plan.variants]
    assert {(config.selection.options["size"], config.max_size) for config in configs} == {(9, 7)}
    assert [config.elitism for config in configs] == [0, 0, 2, 2]


def test_a_files_setting_that_the_study_hides_is_warned_of(caplog):
    plan_of("extends: standard\nsweep: {selection: [rank]}")
    assert not caplog.text
    plan_of("seed: 4\nselection: random\nsweep: {selection: [rank]}")
    assert "line 1: seed has no effect in a study" in caplog.text
    assert "line 2: selection.name has no effect" in caplog.text


def test_named_variants_keep_their_spelling_and_meet_their_baseline_point_by_point():
    text = "variants: {Plain: , top-Rank: {selection: rank}}\nsweep: {population: [10, 20]}\n"
    assert [(v.label, v.baseline) for v in plan_of(text + "baseline: plain").variants] == [
        ("Plain, population=10", "Plain, population=10"),
        ("Plain, population=20", "Plain, population=20"),
        ("top-Rank, population=10", "Plain, population=10"),
        ("top-Rank, population=20", "Plain, population=20"),
    ]
    one = plan_of(text + "baseline: Plain, population=20")
    assert {variant.baseline for variant in one.variants} == {"Plain, population=20"}


def test_a_board_size_survives_an_override_and_its_loss_is_warned_of(caplog):
    sweep = "sweep: {rules: [standard, original]}"
    plan = plan_of(sweep, "rules={width: 8}")
    assert [variant.spec.config.rules.width for variant in plan.variants] == [8, 8]
    assert not caplog.text
    plan_of("rules: {width: 8}\nvariants: {a: {}, b: {rules: original}}")
    assert (
        "line 1: rules.width is dropped by a bare preset; write rules.preset to keep it (in 'b')"
        in caplog.text
    )


def test_a_swept_value_can_be_the_baseline():
    plan = plan_of("sweep: {selection: [rank, random], population: [10, 20]}\nbaseline: rank")
    assert plan.variants[3].baseline == "rank, population=20"
