"""A setting that would have no effect is warned of, and never refused."""

from pathlib import Path

import pytest
from support import ROOT, load_config, load_plan

from gp_snake.config.layers import shipped_configs

SEEDS = {"name": "seeded", "programs": ["l", "f", "r"]}


@pytest.mark.parametrize(
    ("settings", "cure", "warning"),
    [
        (
            {"fitness": {"formula": "length", "w_time": -1}},
            {"fitness.formula": "published"},
            "fitness.w_time has no",
        ),
        ({"islands.migrants": 3}, {"islands": 2}, "islands.migrants has no effect with one island"),
        (
            {"islands": {"count": 2, "migrants": 0, "interval": 3}},
            {"islands.migrants": 1},
            "without migrants",
        ),
        (
            {"islands": {"count": 2, "interval": 301}},
            {"generations": 301},
            "before the first migration",
        ),
        (
            {"elitism": 30, "islands": 2},
            {"elitism": 29, "crossover": 0.5},
            "elitism fills the population",
        ),
        (
            {"initialisation": SEEDS | {"share": 0.03}},
            {"initialisation.share": 0.05},
            "more programs than",
        ),
        (
            {"selection": "lexicase", "fitness": lambda p: 1},
            {"selection": "rank"},
            "fitness.formula has no effect on lexicase",
        ),
        (
            {"selection": "lexicase", "fitness.w_len": 2},
            {"selection": "rank"},
            "fitness.w_len has no effect on lexicase",
        ),
        (
            {"selection": "tournament", "fitness.w_pow": 2},
            {"selection": "roulette"},
            "by order alone",
        ),
        (
            {"mutation": {"name": "point", "probability": 0}},
            {"mutation": 0.1},
            "mutation.name has no",
        ),
        (
            {"crossover": {"function_bias": 1, "probability": 0}},
            {"crossover": 0.1},
            "crossover has no",
        ),
        ({"node_weights.logic": 1}, {"functions": "conditions"}, "node_weights.logic has no"),
        (
            {"node_weights.if": 1, "functions": ["l", "f"]},
            {"functions": "published"},
            "node_weights.if has no",
        ),
        (
            {"problem": "gomoku", "functions": ["my-two", "add"], "node_weights.constant": 1},
            {"functions": "patterns"},
            "node_weights.constant",
        ),
        ({"generations": 0, "selection": "rank"}, {"generations": 1}, "selection has no effect"),
        ({"stop.stagnation": 301}, {"stop.stagnation": 300}, "stop.stagnation has no"),
        ({"generations": 300, "stop.games": 10**7}, {"stop.games": 10**6}, "stop.games has no"),
        (
            {"generations": 300, "stop.evaluations": 10**5},
            {"stop.evaluations": 10**4},
            "stop.evaluations has no",
        ),
        *(
            (
                {"algorithm": "plus", key: value},
                {"algorithm": "generational"},
                "the algorithm 'plus'",
            )
            for key, value in {
                "selection": "rank",
                "elitism": 2,
                "islands": 2,
                "distinct": 1,
            }.items()
        ),
        ({"algorithm": "nsga2", "fitness.w_len": 2}, {"algorithm": "plus"}, "never looks at"),
        ({"algorithm": "plus", "fitness.con": 2}, {"algorithm": "generational"}, "order alone"),
        ({"stop.target": 401}, {"stop.target": 400}, "longer than the board"),
    ],
)
def test_an_idle_setting_is_warned_of_only_while_it_is_idle(settings, cure, warning, caplog):
    load_config(settings)
    assert warning in caplog.text
    assert len(caplog.records) == 1
    caplog.clear()
    load_config(settings, [], cure)
    assert not caplog.text


def test_the_warning_gives_the_line_and_a_study_gives_it_once(caplog):
    Path("s.yaml").write_text(
        "fitness:\n  w_time: -1\n  formula: length\nsweep: {max_size: [9, 10]}"
    )
    load_plan("s.yaml")
    assert caplog.messages == [
        "Warning: s.yaml, line 2: fitness.w_time has no effect with the formula 'length'."
    ]


@pytest.mark.parametrize("name", shipped_configs())
def test_a_shipped_config_gives_no_warning(name, caplog):
    """Shipped settings are exempt from the warnings, so this loads a copy, as a user's own file.

    What the copy inherits through `extends` is still shipped, and so may have no effect.
    """
    text = shipped_configs()[name].read_text().replace("../experiments", str(ROOT / "experiments"))
    Path("copy.yaml").write_text(text)
    load_plan("copy.yaml")
    # The suite's `champion` is for those of its benchmarks that play games.
    assert [said for said in caplog.messages if "(on 'parity-5'" not in said] == []


def test_a_short_form_is_not_blamed_for_what_a_shipped_config_has_set(caplog):
    load_config({"extends": "tuned", "islands": 1})
    assert not caplog.text
    load_config({"extends": "tuned", "islands": {"count": 1, "migrants": 2}})
    assert len(caplog.records) == 1


def test_niches_go_by_order_alone(caplog):
    load_config({"selection": "niches", "fitness": {"con": 5}})
    assert "fitness.con has no effect on niches selection" in caplog.text
