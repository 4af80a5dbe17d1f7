"""The kernels against slow, plain definitions."""

import random
from collections import Counter

import numpy as np
import pytest
from support import load_config

from gp_snake.gp.growth import Grower
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.gomoku import language
from gp_snake.problems.boards.matches import play_opening
from gp_snake.problems.boards.players.minimax import Minimax
from gp_snake.problems.boards.players.player import Turn
from gp_snake.problems.boards.rows import DIRECTIONS
from gp_snake.problems.boards.search import alphabeta, duels, evaluation, position, uct

TITLES = ["gomoku:size=9", "gomoku:size=8,exact=true", "tictactoe:size=5", "gomoku:size=7,k=4"]


def random_game(title, seed, length):
    game, rng = new_game(title), random.Random(seed)
    for _ in range(length):
        game.play(rng.choice(game.opening_moves()))
        if game.outcome:
            game.undo()
    return game


def lines_of(game):
    n = game.rules.size
    for dx, dy in DIRECTIONS:
        lines = {}
        for cell, owner in enumerate(game.owners):
            lines.setdefault(cell % n * dy - cell // n * dx, []).append(owner)
        yield from lines.values()


def plain_counts(game, side):
    k, counts = game.rules.k, Counter()
    for line in lines_of(game):
        text = "#" + "".join("." if o < 0 else "x" if o == side else "#" for o in line) + "#"

        def usable(start, text=text):
            flanked = game.rules.exact and "x" in text[start - 1] + text[start + k :][:1]
            return "#" not in text[start : start + k] and not flanked

        found = [6]
        for start in filter(usable, range(1, len(text))):
            lacks = text[start : start + k].count(".")
            found.append(2 * lacks - 1)
            if usable(start + 1) and text[start] == text[start + k] == ".":
                found.append(2 * lacks - 2)
        counts[min(found)] += 1
    return [counts[pattern] for pattern in range(6)]


@pytest.mark.parametrize("title", [*TITLES, "gomoku:size=26,k=8"])
def test_patterns_wins_and_forced_moves_equal_their_definitions(title):
    games = [
        random_game(title, seed, seed % 20 + (8 if game_is_big(title) else 0)) for seed in range(40)
    ]
    games_with_a_win = 0
    for game in [*games, one_move_from_a_win(title)]:
        shape, stones = position.geometry(game.rules), position.position_from_game(game)
        expected = [plain_counts(game, side) for side in (0, 1)]
        assert stones["counts"][:, :6].tolist() == expected
        wins = []
        for move in game.opening_moves():
            game.play(move)
            has_won = bool(game.outcome and game.outcome.line)
            game.undo()
            assert position.put(shape, stones, game.cell_of(move), game.turn) == has_won
            position.take_back(shape, stones, game.cell_of(move))
            wins += [game.cell_of(move)] * has_won
        assert stones["counts"][:, :6].tolist() == expected
        if wins:
            games_with_a_win += 1
            game.play(game.name_of(position.forced_cell(game)))
            assert game.outcome and game.outcome.line
    assert games_with_a_win


def one_move_from_a_win(title):
    """Return a game that the centre wins. With a large k, random play never gets so far."""
    game = new_game(title)
    size, k = game.rules.size, game.rules.k
    for column in range(size // 2 - k // 2, size // 2 - k // 2 + k):
        if column != size // 2:
            game.play(game.name_of(size // 2 * size + column))
            game.play(game.name_of(column))
    return game


def game_is_big(title):
    return new_game(title).rules.size > 6


def plain_value(nodes, counts):
    name = (node := next(nodes)).name
    arguments = [plain_value(nodes, counts) for _ in range(node.arity)]
    functions = {
        "add": lambda a, b: a + b,
        "sub": lambda a, b: a - b,
        "mul": lambda a, b: float(np.clip(a * b, -1e9, 1e9)),
        "if": lambda test, a, b: a if test else b,
        "gt": lambda a, b: a > b,
        "and": lambda a, b: a and b,
        "or": lambda a, b: a or b,
        "not": lambda a: not a,
        "min": min,
        "max": max,
        "my-threat": lambda: any(counts[:3]),
        "their-threat": lambda: any(counts[6:9]),
    }
    if name in language.COUNTS:
        return counts[language.COUNTS.index(name)]
    return functions[name](*arguments) if name in functions else float(name)


def plain_minimax(game, depth, tree, searcher):
    """The value for the side to move: no pruning, no ordering, and every cell near a stone."""
    counts = {side: plain_counts(game, side) for side in (0, 1)}
    if not depth and tree:
        return plain_value(iter(tree), counts[game.turn] + counts[1 - game.turn])
    if not depth:
        own, other = (
            np.dot(counts[s], [1e4, 5e3, 1e3, 100, 100, 10]) for s in (searcher, 1 - searcher)
        )
        return (own - 1.1 * other) * (1 if game.turn == searcher else -1)
    n, forced = game.rules.size, position.forced_cell(game)
    stones = [divmod(game.cell_of(move), n) for move in game.moves]
    values = []
    for move in game.legal_moves() if forced is None else [game.name_of(forced)]:
        y, x = divmod(game.cell_of(move), n)
        if any(max(abs(y - v), abs(x - u)) <= 2 for v, u in stones):
            game.play(move)
            ended = game.outcome and alphabeta.WIN * bool(game.outcome.line)
            values.append(
                -plain_minimax(game, depth - 1, tree, searcher) if ended is None else ended
            )
            game.undo()
    return max(values)


def random_program(seed):
    names = tuple(language.SIGNATURES)
    weights = load_config({"problem": "gomoku", "node_weights.if": 0.2}).as_dict()["node_weights"]
    grower = Grower(language.primitive_set(), language.node_weights(names, weights), 60)
    return grower.grow(random.Random(seed), language.Number, 3)


@pytest.mark.parametrize("seed", range(24))
def test_alpha_beta_finds_the_minimax_value_even_when_paused(seed):
    game, depth = random_game("gomoku:size=5,k=4", seed, 4 + seed // 2), 1 + seed // 8
    tree = random_program(seed) if seed % 4 else None
    program = evaluation.encode(tree) if tree else evaluation.PUBLISHED
    state = (
        position.geometry(game.rules),
        position.position_from_game(game),
        *alphabeta.workspace(depth),
    )
    alphabeta.begin(*state, program, depth)
    while not alphabeta.advance(*state, program, 3):
        pass
    expected = plain_minimax(game, depth, tree, game.turn)
    assert state[-1][0]["value"] == pytest.approx(expected, rel=1e-8, abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_evolution_scores_the_games_that_the_players_would_play(seed):
    play_opening(game := new_game("gomoku"), 4, seed)
    program, side = evaluation.encode(random_program(seed)), seed % 2
    start = list(map(game.cell_of, game.moves)), side
    (result,) = duels.play(duels.Duels(program, evaluation.PUBLISHED, game.rules, 2, [start]))
    players = [Minimax(game, code, 2, None) for code in (program, evaluation.PUBLISHED)]
    while not game.outcome:
        game.play(players[game.turn ^ side].choose(game, Turn()).move)
    assert tuple(result) == (game.outcome.winner == side, len(game.moves))


def test_playouts_are_uniformly_random():
    """With one visit to each first move, the search is random play."""
    game, wins = new_game("tictactoe"), np.zeros(3)
    for key in range(1500):
        (search := uct.Search(game, key, False, 1.4)).run(9)
        wins += search.wins
    assert wins / wins.sum() == pytest.approx([737 / 1260, 121 / 420, 8 / 63], abs=0.015)


@pytest.mark.parametrize("tactical", [False, True])
def test_every_step_of_uct_takes_the_highest_bound(tactical):
    search = uct.Search(random_game("gomoku:size=5,k=4", 1, 2), 3, tactical, 1.2)
    search.run(100)
    for done in range(100, 400):
        bounds = {
            b.move: b.win_rate + 1.2 * np.sqrt(np.log(done + 1) / b.visits)
            for b in search.branches()
        }
        search.run(1)
        assert bounds[search.last_path()[0].move] == pytest.approx(max(bounds.values()), abs=1e-5)
    branches, (mover, _, draws) = search.branches(), search.wins
    assert sum(b.visits for b in branches) == sum(search.wins) == 400
    assert sum(b.visits * b.win_rate for b in branches) == pytest.approx(mover + draws / 2)


def test_a_full_tree_stops_growing_and_the_search_goes_on(monkeypatch):
    monkeypatch.setattr(uct, "MAX_NODES", 1000)
    (search := uct.Search(new_game("gomoku"), 1, False, 1.4)).run(5000)
    assert 800 < search.size <= 1000
    assert sum(branch.visits for branch in search.branches()) == 5000
