from collections import Counter
from fractions import Fraction

import pytest

from gp_snake import InputError
from gp_snake.problems.boards.games import new_game


def played(title, moves):
    game = new_game(title)
    for move in moves.split():
        game.play(move)
    return game


def test_tictactoe_has_the_known_counts_and_odds():
    game, seen, final = new_game("tictactoe"), {}, set()

    def explore():
        if (key := tuple(game.owners)) not in seen:
            games, odds = Counter(), Counter()
            if game.outcome:
                final.add(key)
                games[game.outcome.winner] = odds[game.outcome.winner] = 1
            for move in (moves := game.legal_moves()):
                game.play(move)
                more, chances = explore()
                game.undo()
                games += more
                odds += {end: Fraction(p, len(moves)) for end, p in chances.items()}
            seen[key] = games, odds
        return seen[key]

    games, odds = explore()
    assert games == {0: 131_184, 1: 77_904, None: 46_080}
    assert odds == {0: Fraction(737, 1260), 1: Fraction(121, 420), None: Fraction(8, 63)}
    assert (len(seen), len(final)) == (5478, 958)


def test_six_in_a_row_wins_unless_the_rule_is_exactly_five():
    moves = "a1 a5 b1 c5 c1 e5 e1 g5 f1 i5 d1"
    assert played("gomoku", moves).outcome == (0, "6 in a row", tuple(f"{c}1" for c in "abcdef"))
    assert played("gomoku:exact=true", moves).outcome is None


def test_a_row_does_not_wrap_round_the_edge():
    assert played("gomoku", "m1 a5 n1 c5 o1 e5 a2 g5 b2").outcome is None


def test_undo_reopens_a_finished_game():
    game = played("tictactoe", "a1 a2 b1 b2 c1")
    game.undo()
    assert vars(game) == vars(played("tictactoe", "a1 a2 b1 b2"))


@pytest.mark.parametrize("text", ["h8", " H 8 ", "8h", "h,8", "\uff48\uff18", "h08"])
def test_a_move_is_read_as_people_type_it(text):
    assert new_game("gomoku").read_move(text) == "h8"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("b2", "taken"),
        ("d1", "off the board"),
        ("a0", "off the"),
        ("", "not a move"),
        ("1,1", "a1"),
    ],
)
def test_an_illegal_move_is_explained_and_changes_nothing(text, cause):
    game = played("tictactoe", "b2")
    with pytest.raises(InputError, match=cause):
        game.play(text)
    assert vars(game) == vars(played("tictactoe", "b2"))


@pytest.mark.parametrize(
    ("title", "cause"),
    [("gomuku", "'gomoku'"), ("gomoku:size=27", "26"), ("tictactoe:k=4", "do not fit")],
)
def test_an_unknown_or_impossible_game_is_refused(title, cause):
    with pytest.raises(InputError, match=cause):
        new_game(title)


def test_a_title_gives_the_same_game_again():
    game = new_game("Gomoku: Size = 9, exact=yes")
    assert game.title == "gomoku:size=9,exact=true"
    assert new_game(game.title).rules == game.rules
