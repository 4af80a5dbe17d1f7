"""Gomoku's settings. This module is imported only for a config that names the problem."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from gp_snake.base.paths import as_explicit_path
from gp_snake.config.operators import Fitness
from gp_snake.config.schema import Champion, Config, defaults
from gp_snake.config.values import (
    GameCount,
    Presets,
    Section,
    Weight,
    Whole,
    as_list,
    as_words,
    one_of,
    read_name,
)
from gp_snake.problems.boards.gomoku import language
from gp_snake.problems.boards.rows import MAX_K, MAX_SIZE, RowRules


class RulesSection(Presets):
    preset: Annotated[str, one_of(["gomoku"])] = "gomoku"
    size: Whole = Field(default=15, ge=5, le=MAX_SIZE)
    k: Whole = Field(default=5, ge=4, le=MAX_K)
    exact: bool = False

    @field_validator("k")
    @classmethod
    def _row_fits(cls, k: int, info: ValidationInfo) -> int:
        return RowRules("gomoku", info.data.get("size", MAX_SIZE), k).k

    def build(self) -> RowRules:
        return RowRules(self.preset, self.size, self.k, self.exact)


class NodeWeights(Section):
    count: Weight = Field(default=0.42, gt=0)
    constant: Weight = 0.15
    arithmetic: Weight = 0.4
    if_: Weight = Field(default=0.03, alias="if")
    test: Weight = Field(default=0.5, gt=0)
    logic: Weight = 0.5


Depth = Annotated[Whole, Field(ge=1, le=4)]
MINIMAX = "minimax"  # an opponent's `program` that stands for minimax's own evaluation


class Opponent(Section):
    """One opponent. Both sides search to its depth, so that only their evaluations differ."""

    program: str = MINIMAX
    depth: Depth | None = None  # None uses `fitness.depth`
    weight: Whole = Field(default=1, ge=1, le=100)  # its relative share of the games


def _as_opponent(given: Any) -> Any:
    """Expand shorthand: a bare number is a depth, and a bare text or path is a program."""
    if isinstance(given, dict):
        program = given.get("program")
        return (
            given | {"program": as_explicit_path(program)} if isinstance(program, Path) else given
        )
    is_depth = isinstance(given, int | float) or str(given).isdecimal()
    return _as_opponent({"depth" if is_depth else "program": given})


def _as_opponents(given: Any) -> list[Any]:
    return list(map(_as_opponent, as_list(given)))


class GomokuFitness(Fitness):
    built_in = {"score": "The mean score against the opponents."}

    games: GameCount = 20
    depth: Depth = 2
    opponents: Annotated[list[Opponent], BeforeValidator(_as_opponents), Field(max_length=32)] = []

    @classmethod
    def resolve_paths(cls, given: Any, folder: Path) -> Any:
        if not isinstance(given, dict) or not given.get("opponents"):
            return given
        opponents = _as_opponents(given["opponents"])
        for place, each in enumerate(opponents):
            if "program" in each and os.path.exists(path := folder / str(each["program"])):
                opponents[place] = each | {"program": as_explicit_path(path)}
        return given | {"opponents": opponents}

    def as_written(self, keys: dict[str, Any]) -> Any:
        return {key: value for key, value in keys.items() if key != "opponents" or value}

    @property
    def turns(self) -> list[tuple[str, int]]:
        """The cycle of opponents as (program, depth), each repeated by its weight.

        The openings are dealt to these entries in turn.
        """
        return [
            (opponent.program, opponent.depth or self.depth)
            for opponent in self.opponents or [Opponent()]
            for _ in range(opponent.weight)
        ]


class GomokuChampion(Champion):
    games: GameCount = 400
    held_out: GameCount = 400


class GomokuConfig(Config):
    usual_measures = {"score": "Score", "moves": "Moves in a game"}

    name: str = Field(default="gomoku", min_length=1, max_length=200)
    rules: RulesSection = defaults()
    functions: Annotated[list[str], BeforeValidator(as_words)] = ["patterns"]
    node_weights: NodeWeights = defaults()
    fitness: GomokuFitness = defaults()
    champion: GomokuChampion = defaults()

    @field_validator("functions")
    @classmethod
    def _check_functions(cls, given: list[str]) -> list[str]:
        words = [read_name(word, [*language.FUNCTION_SETS, *language.SIGNATURES]) for word in given]
        language.expand(words)
        return words

    @field_validator("fitness")
    @classmethod
    def _check_fitness_games(cls, fitness: GomokuFitness) -> GomokuFitness:
        if fitness.opponents and fitness.games < (needed := 2 * len(fitness.turns)):
            raise ValueError(
                f"{fitness.games} games do not reach every opponent. Each opening is played from "
                f"both sides, so these weights need {needed}"
            )
        return fitness

    @field_validator("champion")
    @classmethod
    def _check_champion_games(cls, given: GomokuChampion, info: ValidationInfo) -> GomokuChampion:
        fitness = info.data.get("fitness")
        needed = 2 * len(fitness.turns) if fitness and fitness.opponents else 0
        if min(given.games, given.held_out) < needed:
            raise ValueError(
                f"games and held_out must be at least {needed}, to reach every opponent"
            )
        return given

    def ineffective_settings(self, own_sensors: Sequence[str]) -> Iterator[tuple[str, str]]:
        yield from self.idle_weights({language.KINDS[n] for n in language.expand(self.functions)})

    @property
    def conditions_of_score(self) -> dict[str, object]:
        return super().conditions_of_score | {"opponents or depths": self.fitness.turns}

    def with_programs_read(self, text_of: Callable[[str], str]) -> Self:
        opponents = [
            each
            if each.program == MINIMAX
            else each.model_copy(update={"program": text_of(each.program)})
            for each in self.fitness.opponents
        ]
        return self.model_copy(
            update={"fitness": self.fitness.model_copy(update={"opponents": opponents})}
        )
