"""A user's algorithm has all that a built-in one has."""

import json
from itertools import islice
from pathlib import Path

import pytest
from support import CLIMBER, REGRESSION, ROOT, SHORT_RUN, csv_rows, output, results, write_plugin

from gp_snake import InputError, evolve, load_run, parse, plugin, resume, run_study
from gp_snake.problems.snake.analysis import fingerprint
from gp_snake.problems.snake.rules import Rules
from gp_snake.store import state

MINE = {**SHORT_RUN, "plugins": "mine.py", "generations": 6}
ALGORITHM = """@plugin.algorithm
class Mine:
    def ask(self, rng, count, tools):
        self.generation = tools.generation
        return {}
    def tell(self, trees, scores):
        {}
"""
NEW = "tools.initial(rng, count)"
STEADY_STATE = """
import copy, random

@plugin.algorithm
class Steady:
    def __init__(self):
        self.trees, self.scores, self.told = [], None, 0

    def ask(self, rng, count, tools):
        if not self.trees:
            return tools.initial(rng, 10)
        parents = [self.trees[row] for row in tools.select(rng, self.scores, 2)]
        child = tools.vary(rng, parents)[0]
        child.note = random.random()
        return [child]

    def tell(self, trees, scores):
        self.told += len(trees)
        self.trees += trees
        self.scores = gp_snake.Scores.joined([self.scores, scores]) if self.scores else scores
        best = np.argsort(-self.scores.log_fitness, kind="stable")[:10]
        self.trees, self.scores = [self.trees[row] for row in best], self.scores.take(best)

    def members(self):
        return self.trees

    def log(self):
        told, self.told = self.told, 0
        return {"told": told, "notes": sum(getattr(tree, "note", 0) for tree in self.trees)}
"""


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": {"name": "climber", "slack": 0.1}, "measures": ["cells-visited"]},
        {"algorithm": "steady", "selection": "lexicase", "stride": 2, "resample": True},
        {"algorithm": "steady", "problem": "fit", "mutation": ["subtree", "nudge"], "max_size": 20},
    ],
)
def test_it_resumes_exactly_with_its_lineage_and_its_log(settings, caplog):
    write_plugin(CLIMBER + STEADY_STATE + REGRESSION)
    settings = {**MINE, **settings, "lineage": True, "population": 15, "fitness": {"games": 3}}
    settings["champion"] = {"games": 20, "held_out": 20}
    rows = list(evolve(settings, out="whole", jobs=1))
    with evolve(settings, out="cut", jobs=2) as run:
        list(islice(run, 3))
    assert list(resume("cut", plugins="cut/plugins/mine.py")) == rows[2:]
    assert results("cut") == results("whole")
    assert "Warning" not in caplog.text


def test_a_generation_is_as_many_rounds_as_fill_the_population():
    write_plugin(CLIMBER)
    rows = list(evolve(MINE, algorithm="climber", lineage=True, out="run"))
    family, parent, played = csv_rows("run/lineage.csv"), None, 0
    assert [int(row["id"]) for row in family] == list(range(7 * 30))
    for row in rows:
        own = family[30 * row.generation :][:30]
        for start in range(0, 30, size := 7 if row.generation else 30):
            children = own[start : start + size]
            if parent:
                assert {child["ancestor_list"] for child in children} == {f"[{parent['id']}]"}
            rivals = [*children, parent] if parent else children
            parent = max(rivals, key=lambda each: float(each["log_fitness"]))
            played += len({fingerprint(parse(child["program"]), Rules()) for child in children})
        assert row.behaviours == len({fingerprint(parse(r["program"]), Rules()) for r in own})
        assert (row.scored, row.games_played) == (played, 10 * played)
        assert (row.members, row.record) == (1, pytest.approx(float(parent["log_fitness"])))
    assert load_run("run").archive["program"] == [parent["program"]]


def test_the_lineage_tells_of_copies_of_repeated_variation_and_of_changes_by_hand():
    @plugin.algorithm
    class Handy:
        def ask(self, rng, count, tools):
            if not tools.generation:
                return [parse("(if-1 l f)"), *tools.initial(rng, 2)]
            twice = tools.vary(rng, tools.vary(rng, self.first[:1]))
            self.first[0][1] = parse("r")[0]
            return [*twice, *self.first[:2]]

        def tell(self, trees, scores):
            self.first = trees

    settings = {"population": 3, "generations": 1, "mutation": {"name": "point", "probability": 1}}
    list(evolve(SHORT_RUN, algorithm=Handy, lineage=True, out="run", **settings))
    assert [(row["ancestor_list"], row["operator"]) for row in csv_rows("run/lineage.csv")] == [
        ("[]", "algorithm:handy"),
        *[("[]", "initialisation:published")] * 2,
        ("[0]", "mutation:point"),
        ("[0]", "algorithm:handy"),
        ("[1]", "copy"),
    ]
    assert not Path("run/archive.csv").exists()
    with pytest.raises(InputError, match=r"an algorithm function .* as algorithm=function"):
        resume("run", generations=2)
    assert len(list(resume("run", generations=2, algorithm=Handy))) == 2


def test_a_member_that_was_never_a_generations_best_can_be_the_champion():
    write_plugin(
        ALGORITHM.format('map(gp_snake.parse, ["f", "(if-6 f l)"])', "self.kept = trees[1]")
        + "    def members(self): return [self.kept]\n"
        # In training the worse program is the fitter. On the champion's games it is not.
        + "CALLS = []\n@plugin.fitness\ndef fickle(performance):\n"
        + "    CALLS.append(1)\n"
        + "    return 1 / performance.mean_length if len(CALLS) <= 2 else performance.mean_length"
    )
    settings = {"population": 2, "generations": 0, "fitness.formula": "fickle", "lineage": True}
    run = evolve(MINE, algorithm="mine", out="run", **settings)
    assert [row.best_program for row in run] == ["f"]
    assert (str(run.champion), run.summary["champion"]["id"]) == ("(if-6 f l)", 1)
    page = Path(output("report", "run").strip()).read_text()
    assert ">algorithm:mine</td>" in page.partition("line of descent")[2].partition("(if-6")[0]


def test_options_may_be_lists_and_mappings():
    seen = []

    @plugin.mutation
    def mine(
        rng,
        tree,
        language,
        *,
        odds: dict[str, float],
        by_depth: dict[int, tuple[float, float]],
        names: list[str] = (),
        anything=None,
        usual={1: (2, 3)},  # noqa: B006
    ):
        seen.append(repr([odds, by_depth, names, anything, usual]))
        return tree

    Path("c.yaml").write_text(
        "mutation: {name: mine, odds: {If-0: 1e-3}, by_depth: {10: [0, 1], 9: [1, 2]},\n"
        "  names: [007], anything: [1, {a: true}]}\n"
        "generations: 1\nseeds: 1\nfitness: {games: 2}\nchampion: {games: 10, held_out: 10}"
    )
    study = run_study("c.yaml", plugins=[mine], out="s", jobs=1)
    assert not study.left_out
    list(resume(study.folder / study.results["folder"][0], generations=2, mutation=mine))
    by_depth = {10: (0.0, 1.0), 9: (1.0, 2.0)}
    assert set(seen) == {repr([{"If-0": 0.001}, by_depth, ["007"], [1, {"a": True}], {1: (2, 3)}])}


@pytest.mark.parametrize(
    ("ask", "tell", "more", "message"),
    [
        ("tools.initial(rng, count + 1)", "pass", "", "line 7, in Mine.ask: it returned 31 trees"),
        ("[]", "pass", "", "it returned 0 trees, and must return from 1 to count"),
        ("tools.language.grow(rng)", "pass", "", "one tree, and not a list of trees"),
        ("['(if-1 l f)']", "pass", "", "which is no DEAP tree"),
        ("[gp_snake.parse('(proc l r)')[:2]]", "pass", "", "an incomplete tree"),
        ("[gp_snake.parse('(proc l ' * 100 + 'r' + ')' * 100)]", "pass", "", "max_size is 200"),
        ("tools.vary(rng, [None])", "pass", "", "line 9, in ask: tools.vary was given 'None'"),
        ("tools.initial(count, rng)", "pass", "", "takes the rng of ask first"),
        (NEW, "scores.measures['turns']", "", "line 11, in tell: there is no measure 'turns'"),
        (NEW, "self.seen = {1} if self.generation == 2 else []", "", "'seen' holds a set"),
        (NEW, "pass", "def members(self): return [None]", "line 12, in Mine.members: it returned"),
        (NEW, "pass", "def log(self): return {'best_length': 1}", "'best_length' is already"),
        (NEW, "pass", "def log(self): return {'pace': 1}", "'pace' is already"),
        (NEW, "pass", "def log(self): return {'Games': 1}", "'Games' is already"),
        (NEW, "pass", "def log(self): return {'=1': 1}", "cannot be a name"),
        (NEW, "pass", "def log(self): return {'a': 'b'}", "Return a number or None"),
        (NEW, "pass", "def log(self): return {f'a{self.generation}': 1}", "did not begin with"),
        (NEW, "pass", "def ask(self, count): pass", r"Write def ask\(self, rng, count, tools\)"),
        ("tools.vary(rng, [], mutation=2)", "pass", "", "takes a mutation from 0 to 1"),
        (NEW, "pass", "members = property(list)", "Remove its @property"),
        (NEW, "pass", "tell = None", "an algorithm is a class with a method tell"),
        (NEW, "pass", "__slots__ = ['generation']", "Remove its slots"),
    ],
)  # fmt: skip
def test_a_mistake_is_told_before_a_folder_is_made(ask, tell, more, message):
    write_plugin(ALGORITHM.format(ask, tell) + f"    {more}")
    with pytest.raises(InputError, match=message):
        evolve(MINE, algorithm="mine", out="run")
    assert not Path("run").exists()


def test_a_state_that_outgrows_the_limit_ends_the_run_and_leaves_it_resumable(monkeypatch):
    write_plugin(ALGORITHM.format(NEW, "self.notes = 'x' * 1000 * self.generation"))
    monkeypatch.setattr(state, "MAX_BYTES", 4000)
    with pytest.raises(InputError, match="'notes' takes the checkpoint past the limit"):
        list(evolve(MINE, algorithm="mine", out="run"))
    monkeypatch.setattr(state, "MAX_BYTES", 8000)
    assert list(resume("run", plugins="mine.py"))[-1].generation == 6


def test_state_outside_the_instance_is_warned_of(caplog):
    shared = "    kept = []\n"
    write_plugin(
        ALGORITHM.format(f"self.kept[:count] or {NEW}", "self.kept[:] = trees[1:]") + shared
    )
    evolve(MINE, algorithm="mine").close()
    assert "Keep all state in the instance's attributes" in caplog.text


def test_the_runs_of_a_study_share_no_state_through_a_passed_class():
    @plugin.algorithm
    class Hoarder:
        hoard = []  # noqa: RUF012

        def ask(self, rng, count, tools):
            return self.hoard[:count] or tools.initial(rng, count)

        def tell(self, trees, scores):
            self.hoard[:] = trees[1:]

    both = run_study(SHORT_RUN, seed=None, seeds=[1, 2], algorithm=Hoarder, out="both", jobs=1)
    alone = run_study(SHORT_RUN, seed=None, seeds=[2], algorithm=Hoarder, out="alone", jobs=1)
    assert both.results["scored"][1:] == alone.results["scored"]
    assert both.results["program"][1:] == alone.results["program"]
    assert not Hoarder.hoard


def test_the_trial_plays_whole_generations_and_notices_lone_parents(caplog):
    @plugin.algorithm
    class Ring:
        def __init__(self):
            self.trees = []

        def ask(self, rng, count, tools):
            if not tools.generation:
                return tools.initial(rng, 1)
            return tools.vary(rng, [self.trees[149]])

        def tell(self, trees, scores):
            self.trees += trees

    evolve(SHORT_RUN, algorithm=Ring, population=150).close()
    assert not caplog.text
    evolve(SHORT_RUN, algorithm=Ring, population=150, crossover=0.9).close()
    assert (
        "crossover had no effect in a trial, as 'ring' never gave tools.vary two parents"
        in caplog.text
    )


def test_vary_takes_rates_of_the_algorithms_own():
    @plugin.algorithm
    class Adaptive:
        def ask(self, rng, count, tools):
            rate = tools.generation
            return tools.vary(rng, tools.initial(rng, count), crossover=0, mutation=rate)

        def tell(self, trees, scores):
            pass

    list(evolve(SHORT_RUN, algorithm=Adaptive, generations=1, lineage=True, out="run"))
    steps = [row["operator"].partition("+")[2] for row in csv_rows("run/lineage.csv")]
    assert steps == [""] * 30 + ["mutation:subtree"] * 30


def test_settings_that_its_code_never_reaches_are_warned_of(caplog):
    write_plugin(CLIMBER + STEADY_STATE)
    evolve(MINE, algorithm="climber", selection="rank", elitism=2, mutation=0.9).close()
    assert [message.partition("arguments: ")[2] for message in caplog.messages] == [
        "elitism has no effect with the algorithm 'climber'.",
        "selection had no effect in a trial, as 'climber' never called tools.select.",
    ]
    caplog.clear()
    evolve(MINE, algorithm="steady", selection="rank").close()
    assert not caplog.text


@pytest.mark.full
def test_novelty_search_spreads_further_than_a_search_for_length():
    small = {"seeds": 1, "generations": 8, "population": 60, "champion": SHORT_RUN["champion"]}
    study = run_study(ROOT / "experiments/novelty.yaml", out="s", jobs=1, **small)
    length, novelty = (study.folder / folder for folder in study.results["folder"])

    def styles(folder):
        rows = csv_rows(folder / "population.csv")
        return {(float(r["mean_turns"]) // 0.1, float(r["mean_edge"]) // 0.1) for r in rows}

    assert len(styles(novelty)) > len(styles(length))
    assert json.loads((novelty / "summary.json").read_text())["archive"] == {"members": 27}
