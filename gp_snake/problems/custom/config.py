"""The settings of a user's problem. The config's `rules` are the options of the user's class."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field, ValidationInfo, field_validator, model_serializer, model_validator

from gp_snake.config.operators import Crossover, Fitness, Initialisation, Mutation, Selection
from gp_snake.config.options import offered_by_plugins, read_options
from gp_snake.config.schema import MAX_POPULATION, MAX_SIZE, Config, defaults
from gp_snake.config.values import (
    Count,
    GameCount,
    Probability,
    Real,
    Section,
    Weight,
    canonical_name,
)
from gp_snake.config.yamltext import as_written
from gp_snake.gp.scores import Goal


class MeanScore(Fitness):
    built_in = {"mean": "The mean of the scores."}


class _MeanOfRows(MeanScore):
    games: GameCount | None = None  # type: ignore[assignment]  # None for all the training rows


class Split(Section):
    """The shares of a problem's rows that are kept out of training. Both are 0 for `none`."""

    validation: Real = Field(default=0.2, gt=0, lt=1)
    held_out: Real = Field(default=0.2, gt=0, lt=1)

    @model_validator(mode="wrap")
    @classmethod
    def _read_none(cls, given: Any, handler: Any) -> Any:
        if isinstance(given, str) and canonical_name(given) == "none":
            return cls.model_construct(validation=0.0, held_out=0.0)
        if not isinstance(given, dict):
            raise ValueError("write none, or shares such as {validation: 0.2, held_out: 0.2}")
        split = handler(given)
        if split.validation + split.held_out >= 1:
            raise ValueError("validation and held_out leave no rows for training")
        return split

    @model_serializer(mode="wrap")
    def _serialise(self, handler: Any) -> Any:
        return handler(self) if self.held_out else "none"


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
    split: Any = None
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
    def for_class(cls, goal: Goal | None, has_rows: bool) -> type[Config]:
        return next(each for each in _CLASSES if (each.goal, each.has_rows) == (goal, has_rows))

    @field_validator("split", mode="before")
    @classmethod
    def _refuse_split_without_rows(cls, given: Any) -> Any:
        if given is not None and not cls.has_rows:
            raise ValueError(
                "only a problem with rows is split. Give it score_rows in place of score"
            )
        return given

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


class RowsConfig(UserConfig):
    has_rows = True

    split: Split = defaults()
    fitness: _MeanOfRows = defaults()

    @property
    def conditions_of_score(self) -> dict[str, object]:
        return super().conditions_of_score | {"splits": self.split}

    def ineffective_settings(self, own_sensors: Sequence[str]) -> Iterator[tuple[str, str]]:
        yield "champion", "has no effect, as split decides on which rows the champion is scored"


# A spec is sent to other processes, which find its config's class by name. So each has a name.
class _Minimising(UserConfig):
    goal = "min"


class _Maximising(UserConfig):
    goal = "max"


class _MinimisingRows(RowsConfig):
    goal = "min"


class _MaximisingRows(RowsConfig):
    goal = "max"


_CLASSES = (UserConfig, _Minimising, _Maximising, RowsConfig, _MinimisingRows, _MaximisingRows)
