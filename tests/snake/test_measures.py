"""Measures against the reference game."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import (
    CLIMBER,
    SHORT_RUN,
    csv_rows,
    problem_of,
    random_tree,
    rule_sets,
    surviving,
    write_plugin,
)

from gp_snake import InputError, evolve, load_run, parse, plugin
from gp_snake.base.parallel.workers import open_workers
from gp_snake.gp.problem import Games
from gp_snake.gp.streams import stream_key
from gp_snake.problems.snake.engine import playing
from gp_snake.problems.snake.programs import find_program
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import Rules


def path_of(trace, rules):
    return [game.head for game in trace.replay(rules)]


def assert_measured_as_the_reference(programs, rules, games, functions="published"):
    seen = []

    @plugin.measure
    def spy(game):
        cells = [tuple(cell) for cell in game.path.tolist()]
        seen.append((cells, game.moves, game.foods, game.ending, game.length))
        assert (game.width, game.height) == (rules.width, rules.height)
        return cells[-1][0]

    config = {"rules": rules.as_dict(), "measures": ["turns", "edge", spy], "functions": functions}
    with open_workers(1) as workers:
        scores = problem_of(config).score(programs, Games(7, games), workers).scores
    for place, tree in enumerate(programs):
        traces = [Player(tree).play(rules, 7, number) for number in range(games)]
        paths = [path_of(trace, rules) for trace in traces]
        for trace, path, length in zip(traces, paths, scores.cases[place], strict=True):
            assert (path, trace.moves, trace.foods, trace.ending, length) in seen
        moves = "".join(trace.moves for trace in traces)
        at_edge = sum(
            x in (0, rules.width - 1) or y in (0, rules.height - 1)
            for path in paths
            for x, y in path[1:]
        )
        foods = sum(scores.cases[place] - rules.start_length)
        assert {name: values[place] for name, values in scores.measures.items()} == pytest.approx(
            {
                "length": scores.cases[place].mean(),
                "time": len(moves) / games,
                "pace": len(moves) / (foods + games),
                "turns": (len(moves) - moves.count("f")) / max(1, len(moves)),
                "edge": at_edge / max(1, len(moves)),
                "spy": np.mean([path[-1][0] for path in paths]),
                "size": len(tree),
            }
        )
    return seen


@settings(max_examples=40)
@given(st.integers(0, 10**9), rule_sets(), st.integers(1, 11))
@example(1, Rules(), 3)
def test_every_measure_agrees_with_the_reference(seed, rules, games):
    programs = [random_tree(seed), surviving(random_tree(seed + 1)), parse("l")]
    assert_measured_as_the_reference(programs, rules, games)


def test_many_programs_in_few_games_are_measured_apart(monkeypatch):
    monkeypatch.setattr(playing, "_CELLS_AT_ONCE", 60)
    programs = [surviving(random_tree(seed)) for seed in range(70)]
    assert_measured_as_the_reference(programs, Rules("standard", 6, 6, 3, 30), 3)


@pytest.mark.full
def test_the_move_that_wins_is_measured_too():
    cycle, rules = find_program("cycle").tree, Rules("standard", 6, 4)
    seen = assert_measured_as_the_reference([cycle], rules, 2, ["space", "route", "conditions"])
    assert {ending for *_, ending, _ in seen} == {"won"}


def test_measures_are_logged_and_change_no_result():
    write_plugin(CLIMBER)
    short = {**SHORT_RUN, "generations": 3, "champion": {"games": 20, "held_out": 10}}
    list(evolve(short, out="plain"))
    rows = list(evolve(short, out="run", plugins="mine.py", measures="cells_visited, Turns"))
    for plain, row in zip(
        *(csv_rows(f"{n}/generations.csv") for n in ("plain", "run")), strict=True
    ):
        assert plain.items() <= row.items()
        assert len(row) == len(plain) + 4

    def cells_visited(program, key):
        traces = (Player(parse(program)).play(Rules(), key, number) for number in range(10))
        return np.mean([len(set(path_of(trace, Rules()))) for trace in traces])

    champion = load_run("run").summary["champion"]
    assert rows[3].best_cells_visited == cells_visited(
        rows[3].best_program, stream_key(5, "training", 3)
    )
    assert champion["mean_cells-visited"] == cells_visited(
        champion["program"], stream_key(5, "held-out")
    )


def test_the_engine_counts_only_when_asked(monkeypatch):
    asked, move_loop = set(), playing.move_loop

    def spy(rules, way, watches):
        asked.add(watches)
        return move_loop(rules, way, watches)

    monkeypatch.setattr(playing, "move_loop", spy)
    list(evolve(SHORT_RUN, generations=1, measures=["pace"]))
    assert asked == {False}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def mine(game): return game.path", "line 6, in mine: it gave .* Return a finite number"),
        ("def mine(game): return np.nan", "it gave 'nan' for a game of"),
        ("def mine(game): return game.steps", "line 6, in mine: AttributeError"),
        ("def mine(game, *, far=2): pass", "a measure takes no options"),
        ("def length(game): pass", "the name 'length' is already that of a column"),
        ("def fitness(game): pass", "the name 'fitness' is already"),
        ("def other(game): pass", "measures: unknown name 'mine'"),
    ],
)
def test_a_mistake_is_told_before_a_folder_is_made(code, message, tmp_path):
    write_plugin(f"@plugin.measure\n{code}")
    with pytest.raises(InputError, match=message):
        evolve(SHORT_RUN, plugins="mine.py", measures=["mine"], out="run")
    assert not (tmp_path / "run").exists()
