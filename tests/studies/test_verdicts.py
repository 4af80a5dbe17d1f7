"""A study's verdict is true or absent, and all its costs are in one unit."""

import errno
from pathlib import Path

import pytest
from support import fit, output, write_plugin

import gp_snake
from gp_snake import load_study, run_study

SEEKER = "(if-6 (if-1 l f) (if-2 l r))"
FEW = {"jobs": 1, "out": "s", "champion": {"games": 100, "held_out": 20}}
MOODY = f"""
import os

@plugin.algorithm
class Moody:
    def __init__(self, *, luck: float = 0.5):
        self.luck, self.is_lucky = luck, None

    def ask(self, rng, count, tools):
        if self.is_lucky is None:
            self.is_lucky = bool(rng.random() < self.luck)
        if tools.generation > 3 and not self.is_lucky and os.path.exists("trouble"):
            raise OSError(int(open("trouble").read()), "trouble")
        return [gp_snake.parse("{SEEKER}" if self.is_lucky else "f")] * count

    def tell(self, trees, scores):
        pass
"""


def moody_study(trouble):
    """About half the runs of `moody` reach the target at once, and the others meet the trouble."""
    Path("trouble").unlink(missing_ok=True)
    if trouble:
        Path("trouble").write_text(str(trouble))
    variants = {"moody": {}, "sure": {"algorithm.luck": 1}}
    settings = {"algorithm": "moody", "population": 2, "generations": 5, "fitness.games": 2}
    return run_study(
        {}, plugins=write_plugin(MOODY), variants=variants, seeds=8, target=6, **settings, **FEW
    )


def test_a_run_that_fails_by_its_own_error_is_stored_and_counts_as_the_worst():
    study = moody_study(errno.ENOENT)
    failed = study.results["stopped_by"].count("error")
    assert 0 < failed == len(study.left_out) < 8
    assert study.success["success_rate"] == [1 - failed / 8, 1]
    assert study.medians["seeds"] == [8, 8]
    assert study.comparisons["a12"][0] <= 0.5 - failed / 20
    assert set(study.results["version"]) == {gp_snake.__version__}
    for again in (load_study("s"), moody_study(None)):
        assert (again.left_out, again.success) == (study.left_out, study.success)
    assert "counts as the worst" in Path(output("report", "s").strip()).read_text()


def test_a_run_that_the_system_stopped_is_only_unfinished_and_holds_the_verdict_back():
    study = moody_study(errno.ESTALE)
    assert "error" not in study.results["stopped_by"]
    assert study.comparisons["verdict"] == ["runs are missing"]
    assert study.success["success_rate"] == [None, 1]
    study = moody_study(None)
    assert not study.left_out and study.comparisons["p"] != [None]


def test_a_variant_whose_runs_all_fail_is_the_worst_everywhere():
    sweep = {"fitness.con": [-1000, 0]}
    study = run_study({}, sweep=sweep, seeds=4, generations=0, population=4, target=3, **FEW)
    assert study.comparisons["verdict"] == ["fitness.con=0 is better"]
    assert gp_snake.plot(study).axes and output("report", "s", "--out", "s.tex")
    assert "worst" in Path("s.tex").read_text()


@pytest.mark.parametrize(
    ("metric", "algorithm", "verdict"),
    [
        ("games", "plus", "cheap is better"),
        ("size", "plus", "dear is higher"),
        ("size", "nsga2", "cheap is better"),
        ({"name": "size", "better": "higher"}, "nsga2", "dear is better"),
    ],
)
def test_a_figure_is_better_only_where_its_direction_is_known(metric, algorithm, verdict):
    def only(program, games):
        return {"initialisation": {"name": "seeded", "programs": program}, "fitness.games": games}

    variants = {"cheap": only("f", 1), "dear": only(SEEKER, 2)}
    settings = {"seeds": 4, "generations": 0, "population": 2, "algorithm": algorithm}
    study = run_study({}, variants=variants, metric=metric, **settings, **FEW)
    assert study.comparisons["verdict"] == [verdict]


def test_qd_scores_that_a_floor_has_made_zero_get_no_verdict():
    grid = {"name": "map-elites", "floor": 1000}
    settings = {"seeds": 1, "generations": 0, "population": 4, "sweep": {"max_size": [5, 9]}}
    study = run_study({}, algorithm=grid, metric="qd_score", **settings, **FEW)
    assert study.comparisons["verdict"] == ["not comparable"]
    assert "choose a worse floor" in study._repr_html_()


@pytest.mark.parametrize(
    ("stop", "unit", "ends", "efforts"),
    [
        ({"evaluations": 40}, "evaluations", {40}, [2, 20]),
        ({"games": 160}, "games", {160}, [16, 20]),
    ],
)
def test_curves_successes_and_tables_go_by_the_studys_one_unit(stop, unit, ends, efforts):
    variants = {
        "small": {"population": 2, "fitness.games": 8},
        "large": {"population": 20, "fitness.games": 1},
    }
    study = run_study({}, variants=variants, stop=stop, seeds=1, target=3, **FEW)
    axes = gp_snake.plot(study, panels="validation").axes[0]
    assert {max(line.get_xdata()) for line in axes.lines} == ends == set(study.medians[unit])
    assert unit in axes.get_xlabel().lower()
    assert study.success["effort"] == study.success[f"expected_{unit}"] == efforts
    by_generation = gp_snake.plot(study, panels="validation", against="generation").axes[0]
    assert len({max(line.get_xdata()) for line in by_generation.lines}) == 2


def test_a_study_of_fixed_cases_speaks_of_training_scores(caplog):
    study = run_study("standard", seeds=1, generations=1, target=5, rules={"power": 2}, **fit())
    output("report", study.folder, "--out", "s.tex")
    labels = [axes.get_xlabel() + axes.get_ylabel() for axes in gp_snake.plot(study).axes]
    for words in (study._repr_html_(), Path("s.tex").read_text(), " ".join(labels).lower()):
        assert "training score" in words
        assert "held-out" not in words and "validation" not in words
    assert not caplog.text


def test_an_error_in_making_the_algorithm_is_the_runs_own():
    write_plugin(
        MOODY.replace(
            "self.luck, self.is_lucky = luck, None",
            "self.is_lucky = 1 / int(np.random.random() < 0.7)",
        )
    )
    study = run_study(
        "standard", plugins="mine.py", algorithm="moody", generations=1, seeds=8, **FEW
    )
    assert set(study.results["stopped_by"]) == {"error", "generations"}
    assert study.medians["seeds"] == [8]


def test_a_cost_is_compared_only_for_reaching_the_same_target():
    variants = {"long": {}, "short": {"generations": 0}, "easy": {"rules": {"power": 1}}}
    settings = fit(data="self.x**min(power, 3)") | {"population": 8, "seeds": 6}
    study = run_study(
        "standard", variants=variants, stop={"target": 0}, metric="evaluations", **settings, out="s"
    )
    assert study.comparisons["verdict"][1:] == ["not comparable"] * 2
    assert study.comparisons["a12"][0] > 0.5
