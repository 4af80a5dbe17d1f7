"""Every setting, with its default and its limits. docs/configs.md describes them.

Checks that involve two keys sit on the later key, so one fault never hides another.
"""

import dataclasses
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from gp_snake.gp.growth import INITIALISATIONS
from gp_snake.gp.selection import SELECTIONS
from gp_snake.gp.variation import MUTATIONS
from gp_snake.lab.config.values import (
    Probability,
    Real,
    Section,
    Seed,
    Whole,
    as_list,
    as_words,
    canonical_name,
    one_of,
    read_name,
    read_operator,
)
from gp_snake.snake import fitness, language
from gp_snake.snake.rules import MAX_SIDE, MAX_STARVATION, MIN_SIDE, PRESETS, TURNS, Rules

CUSTOM = "custom"  # the name under which a function passed from Python is recorded
MAX_POPULATION = 100_000
MAX_GENERATIONS = 10_000_000
MAX_GAMES = 1_000_000
MAX_GAMES_PER_GENERATION = 10_000_000
MAX_SIZE = 2_000

Games = Annotated[Whole, Field(ge=1, le=MAX_GAMES)]
Count = Annotated[Whole, Field(ge=1)]
Weight = Annotated[Real, Field(ge=0, le=1e6)]
_PUBLISHED = fitness.Constants()


class RulesSection(Section):
    preset: Annotated[str, one_of(PRESETS)]
    width: Whole = Field(ge=MIN_SIDE, le=MAX_SIDE)
    height: Whole = Field(ge=MIN_SIDE, le=MAX_SIDE)
    start_length: Count
    starvation: Count = Field(le=MAX_STARVATION)

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value is not None}
        preset = PRESETS.get(canonical_name(given.get("preset")), PRESETS["standard"])
        return dataclasses.asdict(preset) | given

    @field_validator("start_length")
    @classmethod
    def _snake_fits(cls, length: int, info: ValidationInfo) -> int:
        if {"preset", "width"} <= info.data.keys():
            Rules(info.data["preset"], info.data["width"], start_length=length)
        return length

    def build(self) -> Rules:
        return Rules(**self.model_dump())


class NodeWeights(Section):
    l: Weight = 0.281  # noqa: E741
    f: Weight = 0.25
    r: Weight = 0.234
    if_: Weight = Field(default=0.211, alias="if")
    proc: Weight = 0.024
    logic: Weight = 0.3
    sensor: Weight = Field(default=0.7, gt=0)


class Fitness(Section):
    formula: str = "published"
    games: Games = 100
    w_len: Real = _PUBLISHED.w_len
    w_time: Real = _PUBLISHED.w_time
    w_pow: Real = Field(default=_PUBLISHED.w_pow, gt=0)
    con: Real = _PUBLISHED.con

    @field_validator("formula", mode="before")
    @classmethod
    def _is_known(cls, given: Any) -> str:
        name = "length" if canonical_name(given) == "mean-length" else given
        return CUSTOM if name == CUSTOM else read_name(name, fitness.FORMULAS)

    @property
    def constants(self) -> fitness.Constants:
        return fitness.Constants(self.w_len, self.w_time, self.w_pow, self.con)


class Mutation(Section):
    name: Annotated[list[Annotated[str, one_of(MUTATIONS)]], BeforeValidator(as_words)] = Field(
        default=["subtree"], min_length=1
    )
    probability: Probability = 0.3


class Islands(Section):
    count: Count = 1
    migrants: Whole = Field(default=1, ge=0)
    interval: Count = 10


class Stop(Section):
    target: Real | None = None
    stagnation: Count | None = None
    games: Count | None = None


class Champion(Section):
    games: Games = 2_000
    held_out: Games = 10_000


class _Seeded(Section):
    name: str
    programs: Annotated[list[str], BeforeValidator(as_list)] = []
    run: str | None = None
    share: Real = Field(default=1.0, gt=0, le=1)


class _Custom(Section):
    name: str


class Config(Section):
    name: str = Field(default="standard", min_length=1, max_length=200)
    problem: Annotated[str, one_of(["snake"])] = "snake"
    seed: Seed | None = None
    rules: RulesSection = Field(default_factory=dict)  # type: ignore[assignment]
    functions: Annotated[list[str], BeforeValidator(as_words)] = ["published"]
    node_weights: NodeWeights = Field(default_factory=NodeWeights)
    max_size: Count = Field(default=200, le=MAX_SIZE)
    population: Count = Field(default=60, le=MAX_POPULATION)
    generations: Whole = Field(default=300, ge=0, le=MAX_GENERATIONS)
    fitness: Fitness = Field(default_factory=Fitness)
    initialisation: dict[str, Any] = {}
    selection: dict[str, Any] = {}
    distinct: bool = False
    crossover: Probability = 0.5
    mutation: Mutation = Field(default_factory=Mutation)
    islands: Islands = Field(default_factory=Islands)
    elitism: Whole = Field(default=0, ge=0)
    stop: Stop = Field(default_factory=Stop)
    champion: Champion = Field(default_factory=Champion)

    @field_validator("functions")
    @classmethod
    def _functions_make_a_language(cls, given: list[str], info: ValidationInfo) -> list[str]:
        words = [read_name(word, [*language.FUNCTION_SETS, *language.SIGNATURES]) for word in given]
        names = language.expand(words)
        if rules := info.data.get("rules"):
            language.check_playable(names, rules.build())
        return words

    @field_validator("node_weights")
    @classmethod
    def _trees_can_end(cls, weights: NodeWeights, info: ValidationInfo) -> NodeWeights:
        moves = TURNS.keys() & language.expand(info.data.get("functions", ["published"]))
        if not any(getattr(weights, move) for move in moves):
            raise ValueError("at least one of the moves needs a weight above 0")
        return weights

    @field_validator("fitness")
    @classmethod
    def _results_fit_in_memory(cls, given: Fitness, info: ValidationInfo) -> Fitness:
        if info.data.get("population", 1) * given.games > MAX_GAMES_PER_GENERATION:
            limit = f"{MAX_GAMES_PER_GENERATION:,}"
            raise ValueError(f"population times fitness.games passes the limit of {limit}")
        return given

    @field_validator("initialisation", mode="before")
    @classmethod
    def _read_initialisation(cls, given: Any) -> dict[str, Any]:
        options = read_operator(given, INITIALISATIONS, {"seeded": _Seeded})
        if options.get("min_depth", 0) > options.get("max_depth", 0):
            raise ValueError("min_depth is above max_depth")
        if options["name"] == "seeded" and not (options["programs"] or options.get("run")):
            raise ValueError("seeded needs 'programs' or a 'run' to start from")
        return options

    @field_validator("selection", mode="before")
    @classmethod
    def _read_selection(cls, given: Any) -> dict[str, Any]:
        return read_operator(given, SELECTIONS, {CUSTOM: _Custom})

    @field_validator("islands")
    @classmethod
    def _islands_are_inhabited(cls, islands: Islands, info: ValidationInfo) -> Islands:
        size = info.data.get("population", MAX_POPULATION) // islands.count
        if islands.count > 1 and size <= islands.migrants:
            raise ValueError(
                f"{islands.count} islands leave {size} individuals on each; they need more than "
                f"their {islands.migrants} migrants"
            )
        return islands

    @field_validator("elitism")
    @classmethod
    def _elites_exist(cls, elites: int, info: ValidationInfo) -> int:
        islands = info.data["islands"].count if "islands" in info.data else 1
        size = info.data.get("population", MAX_POPULATION) // islands
        if elites > size:
            where = "on an island" if islands > 1 else "in the population"
            raise ValueError(f"{elites} elites are more than the {size} individuals {where}")
        return elites

    @field_validator("stop")
    @classmethod
    def _budget_pays_for_a_generation(cls, stop: Stop, info: ValidationInfo) -> Stop:
        if stop.games and {"population", "fitness"} <= info.data.keys():
            cost = info.data["population"] * info.data["fitness"].games
            if stop.games < cost:
                raise ValueError(f"{stop.games:,} games do not pay for one generation of {cost:,}")
        return stop

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True)
