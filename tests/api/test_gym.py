"""The Gymnasium environment, against Gymnasium's checker and against `simulate`."""

import copy
import json
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import output

import gp_snake
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.reference import sense
from gp_snake.problems.snake.rules import TURNS, Rules
from gp_snake.problems.snake.simulation import games_key

SNAKE = "gp_snake.gym:Snake-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"observation": "grid", "rules": "ehlis"},
        {"functions": "space", "rules": {"width": 5}},
        {"observation": "grid", "rules": {"map": "ring", "start": "random"}},
    ],
)
def test_gymnasiums_checker_accepts_it(options):
    check_env(gymnasium.make(SNAKE, render_mode="rgb_array", **options).unwrapped)


def episode(env, policy, seed=None):
    (seen, info), moves, total = env.reset(seed=seed), "", 0
    while "ending" not in info:
        moves += (move := policy(seen))
        seen, reward, terminated, truncated, info = env.step("lfr".index(move))
        total += reward
        assert (terminated or truncated) == ("ending" in info)
    return moves[: info["time"]], total, info, truncated


@pytest.mark.parametrize("rules", ["standard", "original", "ehlis", "{map: rooms, start: random}"])
def test_a_program_plays_as_in_simulate_move_for_move(rules):
    program, env = "(if-6 (if-1 l f) (if-2 l r))", gymnasium.make(SNAKE, rules=rules)

    def policy(seen):
        return ("l" if seen[1] else "f") if seen[6] else ("l" if seen[2] else "r")

    output("simulate", program, "--rules", rules, "--seed", 7, "--trace", "trace.json")
    games = [episode(env, policy, 7), *(episode(env, policy) for _ in range(9))]
    assert games[0][0] == json.loads(Path("trace.json").read_text())["moves"]
    result = gp_snake.simulate(program, rules=rules, seed=7, games=10)
    assert [info["length"] for _, _, info, _ in games] == result.lengths.tolist()
    assert [len(moves) for moves, *_ in games] == result.times.tolist()
    assert all(
        total == info["length"] - result.rules["start_length"] for _, total, info, _ in games
    )


def test_a_crash_terminates_and_starving_truncates():
    env = gymnasium.make(SNAKE)
    for move, ending, is_truncated in [("f", "wall", False), ("l", "starved", True)]:
        *_, info, truncated = episode(env, lambda seen, move=move: move, 1)
        assert (info["ending"], truncated) == (ending, is_truncated)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(1)


def test_the_grid_shows_the_head_the_bodys_order_the_food_and_the_heading():
    env = gymnasium.make(SNAKE, observation="grid", rules={"width": 8, "height": 6})
    head, body, food, ahead = np.moveaxis(env.reset(seed=1)[0], 2, 0)
    x, y = gp_snake.replay("f", rules={"width": 8, "height": 6}).foods[0]
    assert [np.argwhere(plane).tolist() for plane in (head, food, ahead)] == [
        [[3, 4]],
        [[y, x]],
        [[3, 3]],
    ]
    assert body[3, 4:7] * 3 == pytest.approx([3, 2, 1])
    assert np.count_nonzero(body) == 3


def test_the_grid_of_a_map_has_a_plane_for_its_walls():
    env = gymnasium.make(SNAKE, observation="grid", rules={"map": ["....#.", "......", "#....."]})
    assert np.argwhere(env.reset(seed=1)[0][:, :, 4]).tolist() == [[0, 4], [2, 0]]


@pytest.mark.parametrize("action", [-1, 3, 0.5, "l"])
def test_a_wrong_action_is_refused(action):
    env = gymnasium.make(SNAKE).unwrapped
    env.reset()
    with pytest.raises(gp_snake.InputError, match="An action"):
        env.step(action)


def test_a_copy_goes_on_with_the_same_game():
    env = gymnasium.make(SNAKE, functions=["if-1", "if-6"]).unwrapped
    env.reset(seed=1)
    assert env.sensors == ["danger-ahead", "food-ahead"]
    copies = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]  # noqa: S301
    games = [episode(each, lambda seen: "f" if seen[1] else "l") for each in copies]
    assert games[0] == games[1] == games[2]


@pytest.mark.full
@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])  # noqa: S301
def test_a_copy_senses_its_own_board(copied):
    def observations(env, actions):
        return [env.step(action)[0].tolist() for action in actions]

    env = gymnasium.make(SNAKE, functions=["space", "streets"], rules={"start_length": 8})
    for seed in range(5):
        env.reset(seed=seed)
        env.step(0)
        duplicate, actions = copied(env), [0, 1, 1, 2, 2, 1]
        assert observations(duplicate, actions) == observations(env, actions)


@pytest.mark.full
def test_the_compiled_sensors_are_the_references_from_game_to_game():
    environment = gymnasium.make(
        "gp_snake.gym:Snake-v0",
        rules={"width": 6, "height": 6},
        functions=["streets", "space", "ehlis"],
    ).unwrapped
    numbers = [BUILT_IN.conditions[name] for name in environment.sensors]
    paths = [environment.sensors.index(f"path-{way}") for way in ("left", "ahead", "right")]
    for seed in range(3):
        seen, info = environment.reset(seed=seed)
        game = Game.numbered(Rules(width=6, height=6), games_key(seed), 0)
        while "ending" not in info:
            assert seen.tolist() == [sense(number, game) for number in numbers]
            seen, *_, info = environment.step(action := int(seen[paths].argmax()))
            game.move(TURNS["lfr"[action]])
        assert game.time > 10
