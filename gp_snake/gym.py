"""Snake as a Gymnasium environment, with the same rules and seeded games as `simulate`.

Importing this module registers the environment, so `gymnasium.make("gp_snake.gym:Snake-v0")` works.
"""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gp_snake.base.errors import InputError, needing_extra, quoted, suggestion
from gp_snake.config.python_values import plain, whole
from gp_snake.config.values import as_list, as_words
from gp_snake.problems.snake.config import SnakeConfig, parse_rules
from gp_snake.problems.snake.engine.sensing import QuickSenses
from gp_snake.problems.snake.game import Game
from gp_snake.problems.snake.problem import SnakeProblem
from gp_snake.problems.snake.rules import TURNS
from gp_snake.problems.snake.sensors import BIT_NUMBERS
from gp_snake.problems.snake.simulation import games_key
from gp_snake.runs.experiment import load_experiment

with needing_extra("The Gymnasium environment", "gym"):
    import gymnasium
    from gymnasium import spaces

__all__ = ["SnakeEnv"]

Observation = NDArray[Any]

_OBSERVATIONS = ("sensors", "grid")
_ACTIONS = [TURNS[move] for move in "lfr"]
# The planes of a grid observation. The plane of walls exists only if the rules have a map.
_HEAD, _BODY, _FOOD, _AHEAD, _WALLS = range(5)


class SnakeEnv(gymnasium.Env[Observation, Any]):
    """Snake as a Gymnasium environment.

    The actions 0, 1 and 2 are the moves `l`, `f` and `r`: left, straight on and right. The reward
    is 1 for each food. A crash or a full board terminates an episode. Starving truncates the
    episode, because starvation is a time limit that no observation shows.

    Args:
        rules: A preset or a mapping, as for `simulate`.
        observation: `sensors` gives an int8 array shaped (sensors,), with a 0 or 1 for each sensor.
            `grid` gives a float32 array shaped (height, width, 4). Its planes are the head, the
            body (falling from 1 at the head to 1 / length at the tail), the food, and the cell
            ahead. If the rules have a map, a fifth plane has its walls.
        functions: The function sets or branches whose sensors are observed, as in a config. The
            default is `published`. It applies only to the `sensors` observation.
        render_mode: `rgb_array`, or None.

    Attributes:
        sensors: The names of the sensors, in the order of an observation.

    Raises:
        InputError: An argument is unknown or out of range, `functions` has no sensor, or
            `functions` is given with the `grid` observation.

    Example:
        >>> import gymnasium
        >>> env = gymnasium.make("gp_snake.gym:Snake-v0")
        >>> observation, info = env.reset(seed=1)
        >>> observation.shape
        (9,)
        >>> observation, reward, terminated, truncated, info = env.step(1)
        >>> info["time"], terminated
        (1, False)
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(
        self,
        rules: str | Mapping[str, Any] = "standard",
        observation: str = "sensors",
        functions: Any = None,
        render_mode: str | None = None,
    ) -> None:
        if observation not in _OBSERVATIONS:
            hint = suggestion(str(observation), _OBSERVATIONS)
            raise InputError(f"There is no observation {quoted(observation)}. {hint}")
        if observation == "grid" and functions is not None:
            raise InputError(
                "The argument 'functions' chooses sensors, and the grid has none. Leave it out."
            )
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"The only render_mode is 'rgb_array', not {quoted(render_mode)}.")
        self._rules = parse_rules(rules, "The arguments")
        words = as_list(as_words(plain("published" if functions is None else functions)))
        settings = {"rules": self._rules.as_dict(), "functions": ["f", *words]}
        spec, parts, _ = load_experiment(settings)
        snake = SnakeProblem(cast(SnakeConfig, spec.config), parts)
        self._sees_grid = observation == "grid"
        asked = map(snake.dialect.sensor_number, snake.primitive_set.mapping)
        self._sensor_numbers = sorted({n for n in asked if n is not None} - {*BIT_NUMBERS})
        if not self._sensor_numbers:
            raise InputError(
                "The argument 'functions' has no sensor, so there would be nothing to observe."
            )
        self.sensors = [snake.dialect.sensors[number].name for number in self._sensor_numbers]
        self._sense = QuickSenses(self._rules, snake.dialect)
        self.render_mode, self.action_space = render_mode, spaces.Discrete(len(_ACTIONS))
        self._grid_shape = self._rules.height, self._rules.width, 5 if self._rules.map else 4
        self.observation_space = (
            spaces.Box(0, 1, self._grid_shape, np.float32)
            if self._sees_grid
            else spaces.MultiBinary(len(self.sensors))
        )
        self._game: Game | None = None
        self._games_key: int | None = None
        self._next_game_number = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a new game.

        Args:
            seed: If given, start the first game that `simulate` plays with this seed. Otherwise
                start the next game of the latest seed, which is random if none was ever given.
            options: Must be None or empty, as the environment has no options.

        Returns:
            The first observation, and a dict with the snake's `length`, `time` and `hunger`.

        Raises:
            InputError: `seed` is not a whole number, or `options` is not empty.
        """
        if options:
            raise InputError(f"reset takes no options, but was given {quoted(options)}.")
        if seed is not None:
            self._games_key, self._next_game_number = games_key(seed := whole(seed, "seed")), 0
        super().reset(seed=seed)
        if self._games_key is None:
            self._games_key = games_key(int(self.np_random.integers(2**63)))
        self._game = Game.numbered(self._rules, self._games_key, self._next_game_number)
        self._next_game_number += 1
        return self._observe(self._game), self._info(self._game)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Make one move.

        Args:
            action: 0 to turn left, 1 to go straight on, or 2 to turn right.

        Returns:
            The observation, the reward, whether the episode has terminated, whether it was
                truncated, and a dict with `length`, `time` and `hunger`. After the last move, the
                dict also has `ending`.

        Raises:
            InputError: `action` is not 0, 1 or 2.
            gymnasium.error.ResetNeeded: No game has been started, or the game has ended.
        """
        if (game := self._game) is None or game.ending:
            raise gymnasium.error.ResetNeeded("No game is going on. Call reset().")
        if not 0 <= (choice := whole(action, "An action")) < len(_ACTIONS):
            raise InputError(f"An action is 0 (left), 1 (straight) or 2 (right), not {choice}.")
        length = len(game.body)
        game.move(_ACTIONS[choice])
        info, reward = self._info(game), float(len(game.body) - length)
        truncated = info.get("ending") == "starved"
        return self._observe(game), reward, "ending" in info and not truncated, truncated, info

    def render(self) -> Any:
        """Draw the board.

        Returns:
            An RGB picture, as a uint8 array shaped (height, width, 3) in pixels. If the environment
                has no `render_mode`, the result is None and a warning is given.

        Raises:
            gymnasium.error.ResetNeeded: No game has been started.
        """
        from gp_snake.views.gif import Painter

        if self.render_mode is None:
            gymnasium.logger.warn("To render, make the environment with render_mode='rgb_array'.")
            return None
        if self._game is None:
            raise gymnasium.error.ResetNeeded("There is nothing to render yet. Call reset().")
        return np.array(Painter(self._rules).frame(self._game, self._game.ending).convert("RGB"))

    def _info(self, game: Game) -> dict[str, Any]:
        ending = {"ending": game.ending} if game.ending else {}
        return {"length": len(game.body), "time": game.time, "hunger": game.hunger, **ending}

    def _observe(self, game: Game) -> Observation:
        if not self._sees_grid:
            return np.array([self._sense(n, game) for n in self._sensor_numbers], np.int8)
        grid = np.zeros(self._grid_shape, np.float32)
        columns, rows = zip(*game.body, strict=True)
        grid[rows, columns, _BODY] = np.arange(len(rows), 0, -1) / len(rows)
        grid[(*game.head[::-1], _HEAD)] = 1
        grid[(*game.food[::-1], _FOOD)] = game.ending != "won"
        if not game.is_wall(ahead := game.neighbour(TURNS["f"])):
            grid[(*ahead[::-1], _AHEAD)] = 1
        for x, y in self._rules.walls:
            grid[y, x, _WALLS] = 1
        return grid


gymnasium.register("Snake-v0", entry_point="gp_snake.gym:SnakeEnv")
