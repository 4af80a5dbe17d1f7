"""The streets' sensors, against their definitions written out plainly."""

import heapq
from itertools import product

import pytest

import gp_snake
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.programs import find_program
from gp_snake.problems.snake.reference import Player, sense
from gp_snake.problems.snake.rules import TURNS, Rules

WAYS = {"left": TURNS["l"], "ahead": TURNS["f"], "right": TURNS["r"]}


def block(cell):
    return cell[0] // 2, cell[1] // 2


def streets_from(cell):
    x, y = cell
    return [(x + 1 if y % 2 else x - 1, y), (x, y - 1 if x % 2 else y + 1)]


def costs_from(start, body, game):
    """Of the cheapest path to each cell in reach, with the cell before it. `body` is head first."""
    taken, parents, before = list(body)[:-1], {}, None
    for cell in reversed(taken):
        parents.setdefault(block(cell), before)
        before = block(cell)
    found, pending = {}, [(0, start, None)]
    while pending:
        cost, cell, came_from = heapq.heappop(pending)
        if found.setdefault(cell, (cost, came_from)) != (cost, came_from):
            continue
        for other in streets_from(cell):
            here, there = block(cell), block(other)
            step = 1499 if there == here else 3400 if there not in parents else None
            step = step or (1000 if parents.get(here) == there else None)
            if step and other not in taken and other not in found and not game.is_wall(other):
                heapq.heappush(pending, (cost + step, other, cell))
    return found


def holding(name, game):
    numbers = {way: BUILT_IN.conditions[f"{name}-{way}"] for way in WAYS}
    return [game.neighbour(WAYS[way]) for way, n in numbers.items() if sense(n, game)]


def is_on_a_cheapest_path(first, goal, game):
    """With the tree as it is now."""
    now, then = (costs_from(start, game.body, game) for start in (game.head, first))
    return goal in then and now[first][0] + then[goal][0] == now[goal][0]


@pytest.mark.parametrize("number", range(3))
@pytest.mark.full
def test_each_sensor_means_what_the_docs_say(number):
    rules, detours = Rules("standard", 8, 8, 3, 100), 0
    game = Game.numbered(rules, 1, number)
    for move in Player(find_program("cell-tree").tree).moves(game):
        costs, taken = costs_from(game.head, game.body, game), list(game.body)[:-1]
        open_ways = [c for c in streets_from(game.head) if c not in taken and not game.is_wall(c)]
        assert sorted(holding("street", game)) == sorted(open_ways)
        assert set(holding("tree", game)) == {c for c, (_, by) in costs.items() if by == game.head}
        path = holding("path", game)
        assert len(path) == (game.food in costs)
        assert all(is_on_a_cheapest_path(first, game.food, game) for first in path)
        cuts_off = sense(BUILT_IN.conditions["cuts-off"], game)
        if detour := holding("detour", game):
            detours += 1
            assert cuts_off and detour[0] in holding("tree", game)
        if path == [game.food]:  # there is only one such path, so its end is known
            body = [game.food, *game.body]
            free = set(product(range(8), repeat=2)) - set(body[:-1])
            assert cuts_off == bool(free - set(costs_from(game.food, body, game)))
        game.move(TURNS[move])
        if game.ending:
            break
    assert (game.ending, detours > 0) == ("won", True)


def test_late_holds_when_the_path_ends_in_the_last_eighth_of_the_allowance():
    game, answers = Game.numbered(Rules("standard", 8, 8, 3, 24), 1, 0), set()
    for move in Player(find_program("cell-tree").tree).moves(game):
        late, costs = (
            sense(BUILT_IN.conditions["late"], game),
            costs_from(game.head, game.body, game),
        )
        steps, cell = 0, game.food
        while cell in costs and cell != game.head:
            steps, cell = steps + 1, costs[cell][1]
        assert late == (game.food in costs and game.hunger + steps >= 21)
        answers.add(late)
        game.move(TURNS[move])
        if game.ending:
            break
    assert answers == {False, True}


def test_the_chase_leads_to_the_tail_and_only_while_the_food_is_shut_in():
    program, chases = gp_snake.parse("(if-path-ahead f (if-tree-left l (if-tree-right r f)))"), 0
    game = Game.numbered(Rules("standard", 8, 8, 3, 100), 1, 0)
    for move in Player(program).moves(game):
        costs, chase = costs_from(game.head, game.body, game), holding("chase", game)
        assert len(chase) == (game.food not in costs and game.tail in costs)
        assert all(is_on_a_cheapest_path(first, game.tail, game) for first in chase)
        chases += len(chase)
        game.move(TURNS[move])
        if game.ending:
            break
    assert chases > 0


def test_a_snake_that_keeps_to_the_tree_never_crashes():
    rules = {"width": 8, "height": 8, "starvation": 1000}
    for program in (
        "(if-tree-ahead f (if-tree-left l r))",
        "(if-tree-right r (if-tree-ahead f l))",
    ):
        endings = gp_snake.simulate(program, rules=rules, games=200).endings
        assert endings["wall"] + endings["body"] == 0


def test_the_streets_refuse_a_board_with_an_odd_side():
    with pytest.raises(gp_snake.InputError, match="width and the height even"):
        gp_snake.simulate("cell-tree", rules="ehlis")
