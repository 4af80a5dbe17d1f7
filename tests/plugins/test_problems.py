"""Users' problems, and the Santa Fe ant as the proof."""

import os
import random
import re
from collections import defaultdict
from pathlib import Path

import ant
import ant_archive
import ant_solutions
import numpy as np
import pytest
from deap import gp
from support import REGRESSION, ROOT, csv_rows, output, results, write_plugin

from gp_snake import InputError, evolve, load_run, plot, plugin, resume, run_study
from gp_snake.base.parallel import workers
from gp_snake.gp import sexpr
from gp_snake.gp.growth import Grower
from gp_snake.views.charts.run_plot import run_figure

KOZA = (
    "(if-food-ahead move (prog3 left (prog2 (if-food-ahead move right) (prog2 right (prog2 left "
    "right))) (prog2 (if-food-ahead move left) move)))"
)
SMALL = {"seed": 1, "population": 40, "generations": 6, "champion": {"games": 50, "held_out": 60}}
FIT = {**SMALL, "plugins": "mine.py", "problem": "fit", "fitness": {"games": 8}}
FIT |= {"crossover": "one-point", "mutation": ["subtree", "point", "shrink", "nudge"]}


@pytest.mark.full
def test_kozas_ant_eats_all_in_545_steps():
    assert ant.Ant().run(re.findall(r"[\w-]+", KOZA)) == (89, 545)
    assert ant.trail().sum() == 89
    assert ant.Ant(steps=544).run(re.findall(r"[\w-]+", KOZA)) == (88, 544)
    seeded = {"name": "seeded", "programs": [KOZA], "share": 0.01}
    run = evolve(ROOT / "experiments/ant.yaml", initialisation=seeded)
    assert str(run.champion) == KOZA
    assert (run.summary["stopped_by"], run.summary["champion"]["mean_score"]) == ("target", 89)


def test_ants_share_a_behaviour_only_if_they_act_alike():
    problem, rng, found = ant.Ant(), random.Random(1), {}

    def behaviour(text):
        return ant_archive.behaviour(map(problem.primitives.mapping.get, text.split())).machine

    assert behaviour("prog2 move move") == behaviour("if-food-ahead move move") == behaviour("move")
    assert behaviour("if-food-ahead move left") != behaviour("if-food-ahead left move")
    grower = Grower(problem.primitives, defaultdict(lambda: 1), 16)
    for _ in range(5000):
        tree = grower.grow(rng, grower.root_type, min_depth=1)
        result = problem.run([node.name for node in tree])
        assert found.setdefault(ant_archive.behaviour(tree).machine, result) == result
    assert 1000 < len(found) < 4000


@pytest.mark.full
def test_the_archive_proposes_no_ant_twice_and_solves_the_ant():
    variant = csv_rows(ROOT / "results/ant-archive-study/results.csv")[0]["variant"]
    run_study(ROOT / "experiments/ant_archive.yaml", out="s", seeds=[1], lineage=True, jobs=1)
    (row,) = (each for each in csv_rows("s/results.csv") if each["variant"] == variant)
    family = csv_rows(Path("s", row["folder"], "lineage.csv"))
    behaviours = {ant_archive.behaviour(sexpr.read_shape(each["program"])) for each in family}
    assert len(behaviours) == len(family) == int(row["scored"]) < int(row["log.bred"])
    assert ant.Ant().run(re.findall(r"[\w-]+", row["program"]))[0] == 89


@pytest.mark.full
def test_exactly_12_ants_of_11_nodes_eat_all():
    found = [ant_solutions.census(size) for size in (9, 10, 11)]
    assert [(count, len(solved)) for count, solved in found] == [
        (95_256, 0),
        (516_132, 0),
        (2_554_416, 12),
    ]


def test_a_typed_problem_with_constants_resumes_exactly_and_is_read_without_its_code():
    write_plugin(REGRESSION)
    whole = evolve(FIT, out="whole", rules={"power": 3})
    champion = whole.champion
    list(evolve(FIT, out="cut", rules={"power": 3}, generations=3))
    Path("mine.py").unlink()
    list(resume("cut", generations=6, plugins="cut/plugins/mine.py"))
    assert results("cut") == results("whole")

    stored, text = load_run("whole"), Path("whole/population.csv").read_text()
    assert (str(stored.champion), stored.champion.height) == (str(champion), champion.height)
    assert stored.config["rules"] == {"power": 3}
    assert re.search(r" -?0\.\d{5}", text) and " X" in text and "ARG0" not in text
    assert stored.summary["champion"]["games"] == 60
    assert 0 < stored.generations["mean_score"][0] < stored.generations["best_score"][-1]
    titles = [axes.get_ylabel() for axes in run_figure([stored.folder]).axes]
    assert titles == ["Fitness (log scale)", "Score", "Tree size (nodes)", "Different behaviours"]
    page = Path(output("report", "whole").strip()).read_text()
    assert "60 held-out cases" in page and "The program as a tree" in page

    seeded = {"name": "seeded", "run": "whole"}
    again = evolve("whole/config.yaml", initialisation=seeded, generations=0, out="seeded")
    list(again)
    assert load_run("seeded").config["initialisation"]["programs"][0] == str(champion)
    list(evolve("seeded/config.yaml", out="repeated"))
    assert results("repeated") == results("seeded")
    with pytest.raises(InputError, match=r"for the problem 'fit \(a plug-in\)', not Snake"):
        output("simulate", "whole")


@pytest.mark.full
def test_scoring_in_processes_gives_the_same_run(monkeypatch):
    note = "\n        open('pids', 'a').write(f'{__import__(\"os\").getpid()} ')\n        points ="
    write_plugin(REGRESSION.replace("\n        points =", note))
    list(evolve(FIT, out="one", jobs=1))
    assert set(Path("pids").read_text().split()) == {str(os.getpid())}
    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 0)
    list(evolve(FIT, out="two", jobs=2))
    assert len(set(Path("pids").read_text().split())) > 1
    assert results("one") == results("two")


@plugin.problem
class TwoBits:
    def __init__(self, *, worth: float = 1.0):
        self.worth, self.primitives = worth, gp.PrimitiveSet("bits", 2)
        self.primitives.addPrimitive(lambda a, b: not (a and b), 2, name="NAND")

    def score(self, tree, rng, games):
        function = gp.compile(tree, self.primitives)
        return [self.worth * (function(a, b) == (a != b)) for a in (0, 1) for b in (0, 1)]


def test_a_class_from_python_with_fixed_cases():
    seen = []

    def select(rng, scores, count):
        seen.append(scores)
        return np.resize(np.argsort(-scores.log_fitness)[:10], count)

    run = evolve(
        SMALL, problem=TwoBits, selection=select, generations=30, stop={"target": 1}, out="run"
    )
    function = gp.compile(gp.PrimitiveTree(run.champion), TwoBits().primitives)
    assert [function(a, b) for a in (0, 1) for b in (0, 1)] == [0, 1, 1, 0]
    assert "on 4 training cases" in Path("run/champion.sexp").read_text()
    assert load_run("run").config["problem"] == "two-bits"
    scores = seen[0]
    assert np.exp(scores.log_fitness) == pytest.approx(scores.cases.mean(axis=1))
    assert len(set(scores.behaviours)) == len(np.unique(scores.cases, axis=0)) > 1


@pytest.mark.draws
def test_a_problem_on_which_all_score_nothing_still_finishes_and_plots():
    run = evolve(SMALL, problem=TwoBits, rules={"worth": 0}, out="run", selection="lexicase")
    assert len(run.champion) == 1
    assert run.summary["champion"]["log_fitness"] is None
    assert Path(output("report", "run").strip()).exists()


def test_all_trees_of_a_generation_meet_the_same_rng():
    class Lottery(TwoBits):
        def score(self, tree, rng, games):
            return rng.random(games)

    rows = list(evolve(SMALL, problem=Lottery))
    assert {row.behaviours for row in rows} == {1}
    assert len({row.best_score for row in rows}) == len(rows)


def test_any_name_compiles_and_a_shipped_config_lends_its_search():
    class Odd:
        def __init__(self):
            self.primitives = gp.PrimitiveSet("odd", 0)
            self.primitives.addPrimitive(lambda a, b: a + b, 2, name="+")
            self.primitives.addPrimitive(lambda a: 2 * a, 1, name="if")
            self.primitives.addTerminal(10, name="ten-ish")
            self.primitives.addTerminal(np.float64(0.5))

        def score(self, tree, rng, games):
            return [gp.compile(tree, self.primitives)]

    seeded = {"name": "seeded", "programs": "(+ (if ten-ish) 0.5)"}
    run = evolve(problem=Odd, population=1, generations=0, initialisation=seeded)
    assert next(run).best_score == 20.5
    for config, selection in [("tuned", "lexicase"), ("strides", "niches")]:
        run = evolve(config, problem=Odd, population=60, generations=2)
        assert len(list(run)) == 3
        assert load_run(run).config["selection"]["name"] == selection


def test_a_problems_measures_are_logged_and_can_span_a_grid():
    @plugin.problem
    class Tall:
        def __init__(self):
            self.primitives = gp.PrimitiveSet("p", 1)
            self.primitives.addPrimitive(max, 2)

        def score(self, tree, rng, games):
            return {"cases": (len(tree) for _ in "abc"), "tree_depth": -tree.height}

    settings = {**SMALL, "problem": Tall, "max_size": 15}
    algorithm = {"name": "map-elites", "grid": {"tree-depth": [-7.5, 0.5, 8]}}
    *_, last = evolve(settings, algorithm=algorithm, out="run")
    run = load_run("run")
    heights = [gp_tree.height for gp_tree in map(sexpr.read_shape, run.archive["program"])]
    assert (-run.archive["held_out_tree_depth"]).tolist() == heights
    assert run.summary["archive"]["coverage"] == len(set(heights)) / 8 == last.coverage
    assert run.summary["champion"]["mean_tree_depth"] == -run.champion.height
    assert last.games_played == 3 * last.scored
    axes = plot(run, panels="tree-depth").axes[0]
    assert axes.get_ylim()[0] < run.generations["best_tree_depth"].min() < 0
    with pytest.raises(InputError, match=r"no measure 'depth'.* Did you mean 'tree-depth'"):
        evolve(settings, measures=["depth"], out="other")
    assert not Path("other").exists()


def test_a_measure_that_is_a_count_means_the_same_in_training_and_held_out():
    counts = '{"cases": points, "hits": sum(x > 0.5 for x in points), "share": np.mean(points)}'
    scores = "[1 / (1 + abs(function(x) - x**self.power - x)) for x in points]"
    write_plugin(REGRESSION.replace(scores, counts).replace("(-1, 1, games)", "(0, 1, games)"))
    list(evolve(FIT, algorithm="plus", fitness={"games": 10}, out="run"))
    archive = load_run("run").archive
    assert archive["held_out_hits"] == pytest.approx(5, abs=1.5)
    assert load_run("run").summary["archive_games"] == 60
