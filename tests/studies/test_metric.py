"""A study by any figure of its runs, and its tables for LaTeX."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import CLIMBER, MAP_ELITES, SHORT_RUN, csv_rows, output, write_plugin

from gp_snake import InputError, load_run, load_study, run_study

SMALL = {**SHORT_RUN, "seed": None, "generations": 2, "champion": {"games": 10, "held_out": 20}}
ODD_NAME = r"[50%_of {a} & \input~#$^"


def sizes_study(**settings):
    def only(program):
        return {"initialisation": {"name": "seeded", "programs": program}}

    variants = {ODD_NAME: only("f"), "large": only("(if-6 f l)")}
    return run_study(SMALL, out="s", jobs=1, generations=0, seeds=5, variants=variants, **settings)


def test_the_metric_and_its_direction_decide_the_verdict_and_can_change_later():
    assert sizes_study().comparisons["verdict"] == ["large is better"]
    study = sizes_study(metric={"name": "size", "better": "lower"})
    assert study.medians["median"] == [1, 3]
    assert study.comparisons["verdict"] == [f"{ODD_NAME} is better"]
    assert study.comparisons["a12"] == [1]
    assert load_study("s").comparisons == study.comparisons
    page = Path(output("report", "s").strip()).read_text()
    assert "best size (lower is better): [50%" in page
    assert sizes_study(metric="size").comparisons["verdict"] == ["large is higher"]


def test_latex_has_the_printed_tables_and_labels_stay_text(finished_run):
    study = sizes_study(target=5)
    output("report", "s", "--out", "table.tex")
    text = Path("table.tex").read_text()
    assert text.count(r"\begin{tabular}") == text.count(r"\end{table}") == 3
    label = r"{[}50\%\_of \{a\} \& \textbackslash{}input\textasciitilde{}\#\$\textasciicircum{}"
    first_cells = "".join(line.partition(" &")[0] for line in text.splitlines())
    assert label.replace(" ", "") in first_cells.replace(" ", "")
    assert f" & 5 & {study.medians['median'][0]:.2f} & too few" in text
    assert not re.search(r"(?<!\\)%", text)
    with pytest.raises(InputError, match="Only a study has tables"):
        output("report", finished_run, "--out", "run.tex")


def test_archives_are_compared_by_their_held_out_figures(caplog):
    finer = {"algorithm.grid.turns": [0, 1, 10]}
    settings = {"algorithm": MAP_ELITES, "seeds": 2, "metric": "qd-score", "out": "s", "jobs": 1}
    study = run_study(SMALL, variants={"a": {}, "b": {"mutation": 0.9}}, **settings)
    runs = [load_run(study.folder / folder) for folder in study.results["folder"]]
    scores = [run.summary["archive"]["qd_score"] for run in runs]
    assert study.results["qd_score"] == scores
    assert study.results["log.qd_score"] == pytest.approx(
        [r.generations["qd_score"][-1] for r in runs]
    )
    assert study.medians["median"] == [np.median(scores[:2]), np.median(scores[2:])]
    assert "Warning" not in caplog.text
    study = run_study(SMALL, variants={"a": {}, "b": {"mutation": 0.9}, "c": finer}, **settings)
    assert study.comparisons["verdict"] == ["too few seeds to tell", *["not comparable"] * 2]
    assert "different grids, so their qd_score does not compare" in study._repr_html_()


def test_a_run_without_the_metric_keeps_its_row_and_counts_as_the_worst(caplog):
    write_plugin(CLIMBER.replace('"record": self.record', '"hit": self.slack or None'))
    sweep, metric = {"algorithm.slack": [0, 0.5]}, {"name": "hit", "better": "lower"}
    settings = {"plugins": "mine.py", "algorithm": "climber", "seeds": 1, "jobs": 1}
    study = run_study(SMALL, sweep=sweep, metric=metric, **settings)
    assert (study.results["log.hit"], study.comparisons["a12"]) == ([None, 0.5], [0])
    assert caplog.messages == [
        "Warning: 1 of the runs have no number for log.hit, and count as worst."
    ]


def test_variants_with_other_figures_share_one_table():
    write_plugin(CLIMBER)
    variants = {"usual": {}, "mine": {"algorithm": "climber"}}
    run_study(
        SMALL, plugins="mine.py", variants=variants, seeds=1, metric="scored", out="s", jobs=1
    )
    usual, mine = csv_rows("s/results.csv")
    assert (usual["members"], usual["log.record"], mine["members"]) == ("", "", "1")
    assert list(mine)[-1] == "program"


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("qd_scor", "no variant has a figure 'qd_scor'. Did you mean 'qd_score'"),
        ("qd_score", "the variant 'usual' has no qd_score"),
        ("program", "no variant has a figure"),
        ({"name": "size", "better": "less"}, "metric.better: unknown name"),
    ],
)
def test_a_metric_that_some_run_will_lack_is_refused_at_once(metric, message):
    variants = {"usual": {}, "elites": {"algorithm": MAP_ELITES}}
    with pytest.raises(InputError, match=message):
        run_study(SMALL, variants=variants, metric=metric, out="s")
    assert not Path("s").exists()


def test_successes_under_different_training_rules_say_so():
    variants = {"plain": {}, "long": {"train": [{"rules": {"start_length": 10}}]}}
    study = run_study(SMALL, variants=variants, seeds=1, target=10, jobs=1)
    assert "own training rules" in study._repr_html_()
