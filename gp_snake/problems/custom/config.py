"""The settings of a user's problem. The config's `rules` are the options of the user's class."""

from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from gp_snake.config.operators import Crossover, Fitness, Initialisation, Mutation, Selection
from gp_snake.config.options import offered_by_plugins, read_options
from gp_snake.config.schema import MAX_POPULATION, MAX_SIZE, Config, defaults
from gp_snake.config.values import Count, Probability, Weight
from gp_snake.config.yamltext import as_written
from gp_snake.gp.scores import Goal


class MeanScore(Fitness):
    built_in = {"mean": "The mean of the scores."}


class _UserInitialisation(Initialisation):
    default = "ramped"


class _UserSelection(Selection):
    default = "automatic"


class _UserCrossover(Crossover):
    probability: Probability = 0.9


class _UserMutation(Mutation):
    default = ({"name": "subtree", "max_depth": 2}, "point")

    probability: Probability = 0.4


class UserConfig(Config):
    """The search has defaults of its own here, since Snake's are the published algorithm."""

    usual_measures = {"score": "Score"}
    has_case_for_each_game = False

    rules: dict[str, Any] = defaults()
    functions: None = None
    node_weights: dict[str, Weight] | None = None
    fitness: MeanScore = defaults()
    max_size: Count = Field(default=100, le=MAX_SIZE)
    population: Count = Field(default=400, le=MAX_POPULATION)
    initialisation: _UserInitialisation = defaults()
    selection: _UserSelection = defaults()
    crossover: _UserCrossover = defaults()
    mutation: _UserMutation = defaults()

    @classmethod
    def with_goal(cls, goal: Goal | None) -> type[Config]:
        return UserConfig if goal is None else _Minimising if goal == "min" else _Maximising

    @classmethod
    def known_measures(cls, info: ValidationInfo) -> None:
        """Return None, because the measures are not known until the user's `score` has run."""
        return None

    @field_validator("rules", mode="before")
    @classmethod
    def _read_rules_as_options(cls, given: Any, info: ValidationInfo) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise ValueError("for a problem of your own, give its options, such as {bits: 5}")
        return read_options(offered_by_plugins(info, "problem")[info.data["problem"]], given)

    @field_validator("functions", mode="before")
    @classmethod
    def _refuse_functions(cls, given: Any) -> None:
        if given is not None:
            raise ValueError(
                "a problem of your own defines its own primitives. To leave a primitive out, give "
                "it the weight 0 under node_weights"
            )

    @field_validator("node_weights", mode="before")
    @classmethod
    def _read_node_weights(cls, given: Any) -> Any:
        """Keep the nodes' names as the user spelt them, and drop the entries without a value."""
        if given is None:
            return None
        if not isinstance(given, dict):
            raise ValueError("for a problem of your own, give its nodes' odds, such as {add: 2}")
        return {as_written(name): odds for name, odds in given.items() if odds is not None} or None


class _Minimising(UserConfig):
    goal = "min"


class _Maximising(UserConfig):
    goal = "max"
