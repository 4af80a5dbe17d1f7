from itertools import product

import pytest

from gp_snake import InputError
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.matches import RoundRobin, results_from_records
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.player import Turn
from gp_snake.problems.boards.rows import DIRECTIONS

pytestmark = pytest.mark.full  # they compile the searches, or start processes

SEARCHERS = [
    "minimax",
    "minimax:depth=1",
    "minimax:seconds=0.001",
    "evolved",
    "mcts:simulations=1",
    "mcts:simulations=1,playouts=tactical",
]


def points(*arguments, **options):
    return results_from_records(
        RoundRobin(*arguments, **options).play(None, lambda: None)[0, 1]
    ).points


@pytest.mark.parametrize("side", [0, 1])
def test_minimax_at_depth_9_loses_to_no_line_of_play(side):
    game, seen = new_game("tictactoe"), set()
    player = new_player("minimax:depth=9", game)

    def explore():
        if game.outcome:
            assert game.outcome.winner != 1 - side, game.moves
        elif (key := tuple(game.owners)) not in seen:
            seen.add(key)
            own_move = game.turn == side
            for move in [player.choose(game, Turn()).move] if own_move else game.legal_moves():
                game.play(move)
                explore()
                game.undo()

    explore()
    assert len(seen) > 50


def test_mcts_loses_none_of_200_games_to_perfect_play():
    assert set(points("tictactoe", ["mcts:simulations=5000", "minimax:depth=9"], 200, 1)) == {0.5}


def test_the_shipped_evaluator_beats_the_published_scores_on_unseen_openings():
    assert points("gomoku", ["evolved", "minimax"], 400, 1).mean() >= 0.6


@pytest.mark.parametrize("title", SEARCHERS)
def test_a_win_is_taken_and_a_loss_blocked_in_every_direction_and_at_the_edges(title):
    player = new_player(title, new_game("gomoku"))
    for (dx, dy), x, y, gap, owner in product(DIRECTIONS, *[(0, 7, 14)] * 2, (0, 2, 4), (0, 1)):
        x, y = min(x, 14 - 4 * dx), min(max(y, -4 * dy), 14 - 4 * dy)
        row = [(y + i * dy) * 15 + x + i * dx for i in range(5)]
        game = new_game("gomoku")
        for cell in row[:gap] + row[gap + 1 :]:
            game.owners[cell] = owner
        move = player.choose(game, Turn()).move
        game.turn = owner
        game.play(move)
        assert game.outcome, game.diagram()


@pytest.mark.parametrize("title", SEARCHERS)
def test_winning_comes_before_blocking(title):
    game = new_game("gomoku")
    for move in ["a15", "a1", "b15", "b1", "c15", "c1", "d15", "d1"]:
        game.play(move)
    assert new_player(title, game).choose(game, Turn()).move == "e15"


@pytest.mark.parametrize("title", ["minimax:depth=40", "mcts:seconds=3600"])
def test_an_endless_search_ends_when_its_turn_does(title):
    (game := new_game("gomoku")).play("h8")
    assert new_player(title, game).choose(game, Turn(seconds=0.02)).move in game.legal_moves()


@pytest.mark.parametrize(
    ("title", "cause"),
    [
        ("minmax", "Did you mean 'minimax'"),
        ("minimax,depth=2", "NAME:key=value"),
        ("minimax:dept=2", "Did you mean 'depth'"),
        ("minimax:3", "key=value"),
        ("minimax:depth=two", "depth should be a valid integer, not 'two'"),
        ("minimax:depth=0", "greater than or equal to 1"),
        ("minimax:depth=1,depth=2", "twice"),
        ("mcts:seconds=nan", "seconds should be"),
        ("mcts:seconds=0,5", "seconds should be"),
        ("mcts:playouts=clever", "'random' or 'tactical'"),
        ("random:depth=1", "It has none"),
        ("engine", "engine:path="),
        ("engine:path=missing.exe", "no engine missing.exe"),
        ("evolved:run=.", "no champion.sexp"),
    ],
)
def test_a_bad_player_is_explained(title, cause):
    with pytest.raises(InputError, match=cause):
        new_player(title, new_game("gomoku"))


def test_a_snake_run_is_no_board_player(finished_run):
    with pytest.raises(InputError, match="plays Snake"):
        new_player(f"evolved:run={finished_run}", new_game("gomoku"))
