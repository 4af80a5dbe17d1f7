"""An algorithm chooses its games: `tools.draw`, `tools.play`, `games` and `best`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, SHORT_RUN, csv_rows, finished, fit, output, results, write_plugin

import gp_snake
from gp_snake import InputError, evolve, plugin, resume

RACE = """
@plugin.algorithm
class Race:
    def __init__(self):
        self.parents = []

    def games(self, rng, tools):
        self.final = tools.draw(rng, 6)
        return tools.draw(rng, 2)

    def ask(self, rng, count, tools):
        if not self.parents:
            return tools.initial(rng, count)
        return tools.vary(rng, [self.parents[i] for i in rng.integers(3, size=count)])

    def tell(self, trees, scores, tools):
        rivals = [*self.parents, *trees][:4]
        again = tools.play(rivals, self.final)
        self.parents = [rivals[i] for i in np.argsort(-again.log_fitness, kind="stable")[:3]]

    def best(self):
        return self.parents[0]
"""
NOISY = """
@plugin.problem
class Noisy:
    def __init__(self):
        self.primitives = gp.PrimitiveSet("p", 1)
        self.primitives.addPrimitive(max, 2)

    def score(self, tree, rng, games):
        return {"cases": rng.random(games) * len(tree), "games-asked": games}
"""
ROWS = NOISY.partition("    def score")[0].replace("Noisy", "Rows") + (
    "        self.rows = 50\n\n    def score_rows(self, tree, rows):\n"
    "        return rows * len(tree)\n"
)
SMALL = {"seed": 1, "population": 8, "generations": 3, "jobs": 1}
FEW = {"champion": {"games": 4, "held_out": 4}}
PROBLEMS = {
    "snake": FEW,
    "gomoku": {"problem": "gomoku", "rules": {"size": 7}, "fitness": {"depth": 1}, **FEW},
    "noisy": {"problem": "noisy", **FEW},
    "rows": {"problem": "rows"},
}


@pytest.fixture(params=PROBLEMS)
def settings(request):
    write_plugin(RACE + NOISY + ROWS)
    return SMALL | PROBLEMS[request.param] | {"plugins": ["mine.py"], "algorithm": "race"}


def test_a_number_is_always_the_same_game_and_columns_follow_the_order_given(settings):
    seen = []

    class Watching:
        def games(self, rng, tools):
            return [7, 2, 5]

        def ask(self, rng, count, tools):
            if not tools.generation:
                self.first = tools.initial(rng, count)
                if "problem" not in settings:  # random Snake programs eat nothing in any game
                    self.first[0] = gp_snake.parse("(if-6 f (if-7 l r))")
            return self.first

        def tell(self, trees, scores, tools):
            seen.append([scores.cases, tools.play(trees[::-1], [5, 9, 7, 7, 2]).cases])

    list(evolve({}, **settings | {"algorithm": Watching}))
    for told, played in seen[-4:]:
        assert np.array_equal(told, seen[-1][0]) and len(np.unique(told)) > 1
        assert np.array_equal(played[::-1][:, [2, 4, 0]], told)


def test_the_log_has_exactly_the_games_asked_for_and_no_more_evaluations(settings):
    run = finished({}, **settings, lineage=True)
    assert run.generations["games"].tolist() == [(8 * 2 + 4 * 6) * n for n in (1, 2, 3, 4)]
    assert len(csv_rows("run/lineage.csv")) == 8 * 4 and run.config["resample"] is True
    output("report", "run")
    assert "that the algorithm chooses" in Path("run/report.html").read_text()


def test_such_a_run_repeats_and_resumes(settings):
    finished({}, **settings | {"jobs": 2}, out="whole")
    finished({}, **settings | {"generations": 1})
    list(resume("run", generations=3, plugins="mine.py"))
    assert results("run") == results("whole")


def test_each_game_is_played_under_each_entry_and_keeps_its_number():
    seen = {}

    class Watching:
        def ask(self, rng, count, tools):
            return [gp_snake.parse("(if-6 f (if-7 l r))")] * count

        def tell(self, trees, scores, tools):
            seen[tools.generation] = tools.play(trees[:1], range(20)).cases[0].tolist()

    stages = [{"rules": {"width": 8}, "until": 1}, {"rules": {"width": 30}}]
    run = finished(SHORT_RUN, algorithm=Watching, train=stages, generations=2)
    assert len(seen[0]) == 40 and seen[0][20:] == seen[2] != seen[0][:20]
    assert run.generations["games"][0] == 2 * (30 * run.config["fitness"]["games"] + 20)


def test_best_is_the_generations_best_whatever_its_score_and_is_free():
    class Stubborn:
        def ask(self, rng, count, tools):
            return [gp_snake.parse("(if-6 f (if-7 l r))")] * count

        def tell(self, trees, scores):
            pass

        def best(self):
            return gp_snake.parse("l")

    run = finished(SHORT_RUN, algorithm=Stubborn, generations=1, lineage=True)
    assert run.best_programs == ["l", "l"] and str(run.champion) == "l"
    assert np.isnan(run.generations["best_index"]).all()
    assert run.generations["games"][0] == 30 * run.config["fitness"]["games"]
    assert (run.generations["best_length"] < run.generations["mean_length"]).all()
    output("report", "run")


def test_attributes_called_best_and_games_are_only_state():
    class Plain:
        def __init__(self):
            self.best, self.games = 1, 2

        def ask(self, rng, count, tools):
            return tools.initial(rng, count)

        def tell(self, trees, scores):
            pass

    assert finished(SHORT_RUN, algorithm=Plain, generations=1).config["resample"] is False


def test_a_budget_is_spent_and_not_passed_by_a_steady_cost():
    write_plugin(RACE)
    settings = SMALL | FEW | {"generations": None, "plugins": "mine.py", "algorithm": "race"}
    assert finished({}, **settings, stop={"games": 430}).summary["games"] == 400


def test_a_budget_is_never_passed_by_games_that_are_known_before_they_are_played():
    class Doubling:
        def games(self, rng, tools):
            return range(2**tools.generation)

        def ask(self, rng, count, tools):
            return tools.initial(rng, count)

        def tell(self, trees, scores):
            pass

    settings = SMALL | FEW | {"generations": None, "algorithm": Doubling}
    run = finished({}, **settings, stop={"games": 8 * 30})
    assert (run.summary["games"], run.summary["stopped_by"]) == (8 * 15, "games")
    before = results("run")
    list(resume("run", generations=10, algorithm=Doubling))
    assert results("run") == before


def test_a_users_fitness_gets_every_chosen_game():
    class Counting:
        def games(self, rng, tools):
            return range(25)

        def ask(self, rng, count, tools):
            return tools.initial(rng, count)

        def tell(self, trees, scores):
            pass

    fitness = plugin.fitness(lambda played: len(played.lengths))
    with evolve(SHORT_RUN, algorithm=Counting, fitness=fitness) as run:
        assert next(run).best_fitness == pytest.approx(25)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("self.final)\n", "[-1])\n", "line 22, in tell: tools.play was given the game -1, but"),
        ("self.final)\n", "[10**9])\n", "line 22, .* from 0 to 999,999,999"),
        ("self.final)\n", "[0.5])\n", "line 22, .* the game 0.5, but games are whole numbers"),
        ("self.final)\n", "[True])\n", "line 22, .* the game True"),
        ("self.final)\n", "3)\n", "line 22, .* 3, and not a list of game numbers"),
        ("self.final)\n", "[])\n", "line 22, .* no games"),
        ("self.final)\n", "range(10**8))\n", "line 22, .* limit of 10,000,000 results"),
        ("play(rivals", "play([]", "line 22, .* no tree"),
        ("play(rivals", "play(rivals[0]", "line 22, .* one tree, and not a list"),
        ("play(rivals", "play([rivals[0] + rivals[1]]", "line 22, in tell: tools.play was given"),
        ("return tools.draw(rng, 2)", "return []", "line 11, in Race.games: it returned no games"),
        ("draw(rng, 6)", "draw(rng, 10**8)", "line 12, .* limit of 10,000,000 games"),
        ("return self.parents[0]", "return 5", "line 25, in Race.best: it must return one tree"),
        ("scores, tools)", "tools, scores)", "line 20, in Race.tell: it takes"),
    ],
)
def test_a_mistake_names_its_line_before_a_folder_is_made(old, new, message):
    write_plugin(RACE.replace(old, new))
    with pytest.raises(InputError, match=f"mine.py, {message}"):
        evolve(SHORT_RUN, plugins="mine.py", algorithm="race", out="run")
    assert not Path("run").exists()


def test_fixed_cases_cannot_be_chosen_and_the_message_points_to_rows():
    settings = fit() | {"plugins": ["fit.py", write_plugin(RACE)], "algorithm": "race"}
    with pytest.raises(InputError, match=r"mine.py, line 11.* has fixed cases.*`rows`"):
        evolve(**settings)


def test_a_game_of_a_users_problem_must_give_one_number():
    write_plugin(RACE + NOISY.replace("random(games)", "random(3)"))
    with pytest.raises(InputError, match=r"in Noisy.score: it gave 3 numbers for 1 game"):
        evolve(plugins="mine.py", problem="noisy", algorithm="race", **SMALL)


@pytest.mark.parametrize("name", ["racing", "informed"])
def test_the_examples_fit_in_40_lines_and_work_on_every_problem(name, settings):
    example = shutil.copy(ROOT / f"experiments/{name}.py", ".")
    assert len(Path(example).read_text().splitlines()) <= 40
    run = finished({}, **settings | {"plugins": ["mine.py", example], "algorithm": name})
    assert run.summary["generations"] == 3


def test_a_budget_holds_when_a_stage_brings_more_entries():
    write_plugin(RACE)
    stages = [{"rules": {}}, *({"rules": {"width": side}, "from": 3} for side in (8, 9, 10))]
    settings = SMALL | FEW | {"generations": None, "plugins": "mine.py", "algorithm": "race"}
    assert finished({}, **settings, train=stages, stop={"games": 270}).summary["games"] == 120


def test_the_trial_gives_as_many_cases_as_the_run(caplog):
    class Adding:
        def ask(self, rng, count, tools):
            return tools.initial(rng, count)

        def tell(self, trees, scores, tools):
            assert scores.cases.shape == tools.play(trees, range(10)).cases.shape == (30, 20)

    finished(SHORT_RUN, algorithm=Adding, train=[{}, {"rules": {"width": 9}}], generations=1)


def test_best_is_asked_once_for_each_generation_however_the_run_is_resumed():
    write_plugin(
        RACE.replace("return self.parents[0]", "return self.parents.pop(0)").replace(
            "integers(3", "integers(2"
        )
    )
    settings = SMALL | FEW | {"plugins": "mine.py", "algorithm": "race"}
    finished({}, **settings, out="whole")
    finished({}, **settings | {"generations": 1})
    list(resume("run", generations=3, plugins="mine.py"))
    assert results("run") == results("whole")


def test_games_of_the_config_beside_the_method_games_are_warned_of(caplog):
    write_plugin(RACE)
    evolve(plugins="mine.py", algorithm="race", fitness={"games": 5}, **SMALL).close()
    assert "fitness.games has no effect with the algorithm 'race'" in caplog.text
