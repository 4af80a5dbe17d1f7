"""How fast is our Monte Carlo tree search, beside OpenSpiel's C++ one? Needs `open_spiel`.

Both search the empty board on one core with C = sqrt(2) and one random playout a simulation.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import pyspiel

from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.player import Turn

SIMULATIONS, ROUNDS = 10_000, 11
THEIR_NAMES = {"tictactoe": "tic_tac_toe", "gomoku": "gomoku"}


def rate(search: Callable[[], object]) -> float:
    began = time.perf_counter()
    search()
    return SIMULATIONS / (time.perf_counter() - began)


def main() -> None:
    for name, their_name in THEIR_NAMES.items():
        game, theirs = new_game(name), pyspiel.load_game(their_name)
        player = new_player(f"mcts:simulations={SIMULATIONS}", game)
        rollout = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=1)
        bot = pyspiel.MCTSBot(theirs, rollout, math.sqrt(2), SIMULATIONS, 1000, False, 1, False)
        rounds = [
            (
                rate(partial(player.choose, game, Turn(key))),
                rate(partial(bot.step, theirs.new_initial_state())),
            )
            for key in range(ROUNDS)
        ]
        ours, others = map(median, zip(*rounds, strict=True))
        ratios = [one / other for one, other in rounds]
        print(
            f"{name}: {ours:,.0f} simulations a second against {others:,.0f}: "
            f"{median(ratios):.1f} times ({min(ratios):.1f} to {max(ratios):.1f})"
        )


if __name__ == "__main__":
    main()
