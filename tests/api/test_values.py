"""Values, paths and programs as Python users pass them. Each means what it says."""

import copy
import dataclasses
import json
import pickle
import random
import shlex
from collections import UserDict, deque
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest
from deap import gp
from hypothesis import given
from support import (
    ALL_FUNCTIONS,
    CLOSE,
    REGRESSION,
    SHORT_RUN,
    WITH_CLOSE,
    cli,
    load_config,
    output,
    problem_of,
    trees,
    write_plugin,
)

import gp_snake
from gp_snake import InputError
from gp_snake.problems.snake.language import FUNCTION_SETS

PROGRAM = "(if-6 (if-1 l f) (if-2 l r))"
SMALL = {"preset": "original", "width": 9}


@pytest.mark.parametrize(
    "kind", [float, np.int8, np.uint64, np.float32, np.array, Fraction, Decimal]
)
def test_a_whole_number_of_any_kind_plays_the_same_games(kind):
    def played(number):
        rules = MappingProxyType({"width": number(9)})
        arguments = {"rules": rules, "seed": number(7)}
        result = gp_snake.simulate(PROGRAM, games=number(20), jobs=number(2), **arguments)
        return json.dumps(result.as_dict()), gp_snake.replay(PROGRAM, **arguments).moves

    assert played(kind) == played(int)


@pytest.mark.parametrize("name", ["games", "seed", "jobs"])
@pytest.mark.parametrize("value", [2.5, np.float32(2.5), True, np.True_, float("nan"), [2], "two"])
def test_nothing_is_rounded_to_a_whole_number(name, value):
    with pytest.raises(InputError, match=f"{name} must be a whole number"):
        gp_snake.simulate(PROGRAM, **{name: value})
    with pytest.raises(InputError, match=f"{name}:? .*(whole|not a|finite) number"):
        gp_snake.evolve(**{"fitness.games" if name == "games" else name: value})


def test_settings_of_any_kind_give_the_plain_config():
    unusual = UserDict(
        seed=np.uint64(2**64 - 1),
        population=np.float64(30),
        distinct=np.True_,
        stop={"seconds": np.timedelta64(2, "m")},
        crossover=np.float32(0.1),
        functions=np.array(["published", "if-long"]),
        mutation=MappingProxyType(
            {"name": deque(["point", "hoist"]), "probability": Fraction(1, 4)}
        ),
        selection={"name": np.str_("tournament"), "size": np.int16(3)},
    )
    usual = {
        "seed": 2**64 - 1,
        "population": 30,
        "distinct": True,
        "stop": {"seconds": 120},
        "crossover": 0.1,
        "functions": ["published", "if-long"],
        "mutation": {"name": ["point", "hoist"], "probability": 0.25},
        "selection": {"name": "tournament", "size": 3},
    }
    assert json.dumps(load_config(unusual).as_dict()) == json.dumps(load_config(usual).as_dict())
    assert load_config({"mutation": {"point", "hoist"}}) == load_config(
        {"mutation": ["hoist", "point"]}
    )
    with pytest.raises(InputError, match="items"):
        load_config({"functions": iter(int, 1)})


def test_a_study_takes_ranges_and_arrays():
    tiny = {k: v for k, v in SHORT_RUN.items() if k != "seed"} | {"generations": 1}
    sweep = {"crossover": np.linspace(0.1, 0.2, 2)}
    study = gp_snake.run_study(tiny, seeds=range(3, 5), sweep=sweep, out=Path("study"), jobs=1.0)
    assert study.results["seed"] == [3, 4, 3, 4]
    assert study.medians["variant"] == ["crossover=0.1", "crossover=0.2"]
    assert len(gp_snake.plot(study).axes) == 2
    assert "<td" in study._repr_html_()


@pytest.mark.full
def test_paths_are_read_as_a_shell_would(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SCRATCH", str(tmp_path / "home"))
    Path("home").mkdir()
    Path("home/short.yaml").write_text(json.dumps(SHORT_RUN))
    champion = gp_snake.evolve("~/short.yaml", out="~/run/").champion
    for folder in ("~/run", Path("~/run"), "$SCRATCH/run"):
        assert gp_snake.load_run(folder).champion == gp_snake.resume(folder).champion == champion
        assert gp_snake.explain(folder).program == str(champion)
        assert gp_snake.plot(folder).axes
    assert gp_snake.parse(Path("~/run/champion.sexp")) == champion
    assert cli("plot", "home/run", "--out=~/curves.png").returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home"]
    assert Path("home/curves.png").exists()
    with pytest.raises(InputError, match="no such variable"):
        gp_snake.evolve(out="$NOT_SET_ANYWHERE/run")
    with pytest.raises(InputError, match="out must be a path"):
        gp_snake.evolve(out=3)


def test_a_run_is_seeded_from_trees_paths_and_runs(finished_run):
    def seeds(**source):
        seeded = {"name": "seeded", **source}
        with gp_snake.evolve(SHORT_RUN, initialisation=seeded) as run:
            return gp_snake.load_run(run).config["initialisation"]["programs"]

    saved = gp_snake.load_run(finished_run)
    Path("r").write_text(PROGRAM)
    assert seeds(programs=saved.champion) == seeds(programs=[saved]) == [str(saved.champion)]
    assert seeds(programs=(Path("r"), gp.PrimitiveTree(gp_snake.parse("r")))) == [PROGRAM, "r"]
    assert seeds(run=saved) == seeds(run=finished_run) == seeds(run=str(finished_run))


def test_a_champion_brings_its_rules_wherever_it_goes(caplog):
    run = gp_snake.evolve(SHORT_RUN, rules=SMALL, out="run")
    champions = [run.champion, gp_snake.Tree(run.champion), gp_snake.load_run("run").champion]
    champions += [copy.deepcopy(run.champion), pickle.loads(pickle.dumps(run.champion))]  # noqa: S301
    champions += [gp_snake.parse(Path("run/champion.sexp").read_text()), run]
    for champion in champions:
        assert gp_snake.simulate(champion) == gp_snake.simulate(str(run.champion), rules=SMALL)
        assert gp_snake.explain(champion).rules["width"] == 9
    assert gp_snake.simulate(run.champion, rules="standard").rules["width"] == 20
    assert not caplog.text
    hungrier = gp_snake.simulate(run.champion, rules={"starvation": 50}).rules
    assert (hungrier["width"], hungrier["starvation"]) == (9, 50)
    assert gp_snake.simulate(run.champion, rules={"preset": "standard"}).rules["width"] == 20
    changed = copy.deepcopy(run.champion)
    changed[0 : len(changed)] = gp_snake.parse(PROGRAM)
    assert gp_snake.simulate(changed) == gp_snake.simulate(PROGRAM, rules=SMALL)


def test_a_champion_says_what_else_it_needs():
    file = write_plugin(CLOSE)
    champion = gp_snake.evolve(SHORT_RUN | WITH_CLOSE, plugins=file, generations=0).champion
    with pytest.raises(InputError, match="plugins="):
        gp_snake.simulate(champion)
    assert gp_snake.simulate(champion, plugins=file).program == str(champion)
    other = gp_snake.evolve(SHORT_RUN, plugins=write_plugin(REGRESSION), problem="fit").champion
    with pytest.raises(InputError, match="not Snake"):
        gp_snake.simulate(other)


@pytest.mark.full
def test_a_folder_named_like_a_move_is_not_quietly_that_move(caplog):
    Path("short.yaml").write_text(json.dumps(SHORT_RUN))
    hint = cli("run", "short.yaml", "--out", "r").stderr.partition("Next: gp-snake ")[2]
    champion = str(gp_snake.load_run("r").champion)
    assert json.loads(output(*shlex.split(hint)[:2], "--json"))["program"] == champion
    assert gp_snake.simulate(Path("r")).program == champion
    assert not caplog.text
    assert gp_snake.simulate("r").program == "r"
    assert "./r" in caplog.text
    with pytest.raises(InputError, match="no file"):
        gp_snake.simulate(Path("l"))


@pytest.mark.parametrize("wrong", [None, 3, ["l", "f"], {"program": "f"}])
def test_what_is_no_program_is_refused(wrong):
    for function in (gp_snake.parse, gp_snake.simulate, gp_snake.explain, gp_snake.replay):
        with pytest.raises(InputError, match="A program is"):
            function(wrong)


@given(trees(ALL_FUNCTIONS))
def test_deaps_printed_form_reads(tree):
    assert gp_snake.parse(f"; DEAP's\n{gp.PrimitiveTree(tree)}") == tree


def test_a_mistake_in_deaps_form_has_its_position():
    with pytest.raises(InputError, match="column 17: unknown name 'x'"):
        gp_snake.parse("if-6(if-1(l, f),x)")


def test_a_published_branch_can_be_called_by_its_sensor():
    assert str(gp_snake.parse("(if-danger-ahead l (if-food-right r f))")) == "(if-1 l (if-8 r f))"
    assert "if-1" in gp_snake.primitive_set(["l", "if-danger-ahead"]).mapping


@pytest.mark.parametrize(
    "config",
    [
        *({"functions": functions} for functions in FUNCTION_SETS),
        {"functions": ["published", "if"]},
        {"functions": ["l", "f"]},
        {"problem": "gomoku"},
    ],
    ids=str,
)
def test_stock_deap_works_on_every_set(config):
    problem = problem_of(config)
    primitives = problem.primitive_set
    random.seed(1)
    for _ in range(30):
        pair = [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 1, 3)) for _ in "ab"]
        for child in gp.cxOnePoint(*pair):
            (mutant,) = gp.mutNodeReplacement(child, primitives)
            assert str(problem.parse(str(mutant))) == str(gp_snake.Tree(mutant))


def test_a_users_fitness_always_gets_as_many_games_as_in_training():
    def worst_game(performance):
        counts.add(len(performance.lengths))
        return performance.lengths.min()

    counts = set()
    run = gp_snake.evolve(SHORT_RUN, fitness={"formula": worst_game, "games": 16})
    assert run.champion
    assert counts == {16}


def test_the_champion_is_the_fittest_as_training_meant_it():
    """Trained on one game, the worst game is that game. On thousands at once, steady would win."""
    steady, bold = "(if-6 f l)", "(if-5 (proc r f) (if-6 (if-1 l f) (if-2 l r)))"
    assert [gp_snake.simulate(each, games=5000).lengths.min() for each in (steady, bold)] == [5, 4]
    run = gp_snake.evolve(
        SHORT_RUN,
        population=2,
        generations=200,
        elitism=2,
        fitness={"formula": lambda performance: performance.lengths.min(), "games": 1},
        initialisation={"name": "seeded", "programs": [steady, bold]},
        champion={"games": 5000},
    )
    assert {row.best_program for row in run} == {steady, bold}
    assert str(run.champion) == bold
    assert run.summary["champion"]["fitness"] == pytest.approx(
        run.summary["champion"]["mean_length"]
    )


def test_each_games_result_is_there_up_to_a_million():
    result = gp_snake.simulate(PROGRAM, games=60_000, jobs=2)
    assert (result.lengths.mean(), result.times.mean()) == (result.mean_length, result.mean_time)
    assert result.lengths[:50].tolist() == gp_snake.simulate(PROGRAM, games=50).lengths.tolist()
    game = gp_snake.replay(PROGRAM)
    assert (game.length, len(game.moves)) == (result.lengths[0], result.times[0])
    assert json.loads(json.dumps(dataclasses.asdict(result)))["games"] == 60_000
    assert gp_snake.simulate("f", games=1_000_001).lengths is None


def test_any_generations_best_can_be_played_and_explained(finished_run):
    best = gp_snake.load_run(finished_run).best_programs[0]
    assert best != str(gp_snake.load_run(finished_run).champion)
    assert gp_snake.simulate(finished_run, generation=0).program == best
    facts = json.loads(output("explain", finished_run, "--generation", 0, "--json"))
    assert facts == gp_snake.explain(finished_run, generation=0).as_dict()
    assert facts["program"] == best
    both = json.loads(output("simulate", finished_run, "f", "--generation", 0, "--json"))
    assert [each["program"] for each in both["programs"]] == [best, "f"]
    with pytest.raises(InputError, match="generations 0 to 12"):
        gp_snake.simulate(finished_run, generation=13)
    with pytest.raises(InputError, match="Only a run"):
        output("simulate", "greedy", "--generation", 1)
