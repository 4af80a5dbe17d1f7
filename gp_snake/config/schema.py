"""The settings that all problems share, with their defaults and limits: see docs/configs.md.

Checks that involve two keys sit on the later key, so one fault never hides another.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

from pydantic import Field, ValidationInfo, field_validator

from gp_snake.config.operators import (
    Crossover,
    Fitness,
    Initialisation,
    Mutation,
    OneMutation,
    Operator,
    Selection,
)
from gp_snake.config.values import Count, GameCount, Real, Section, Seed, Whole
from gp_snake.gp.growth import seeded_places

MAX_POPULATION = 100_000
MAX_GENERATIONS = 10_000_000
MAX_GAMES_PER_GENERATION = 10_000_000
MAX_SIZE = 2_000


def defaults() -> Any:
    """The field of a section that may be left out. It is checked as if it were given empty."""
    return Field(default_factory=dict)


class Islands(Section):
    short_for = "count"

    count: Count = 1
    migrants: Whole = Field(default=1, ge=0)
    interval: Count = 10


class Stop(Section):
    target: Real | None = None
    stagnation: Count | None = None
    games: Count | None = None
    seconds: Real | None = Field(default=None, gt=0)


class Champion(Section):
    games: GameCount = 2_000
    held_out: GameCount = 10_000


class Config(Section):
    """Each problem has a subclass, which gives the keys that are `Any` here a type of its own."""

    sensors: ClassVar[Mapping[str, str]] = {}  # the problem's built-in ones, with their meanings
    keywords: ClassVar[re.Pattern[str] | None] = None  # what a sensor cannot be called

    name: str = Field(default="standard", min_length=1, max_length=200)
    problem: str
    plugins: list[str] = []  # the copies in the run folder
    seed: Seed | None = None
    rules: Any
    functions: Any
    node_weights: Any
    max_size: Count = Field(default=200, le=MAX_SIZE)
    population: Count = Field(default=60, le=MAX_POPULATION)
    generations: Whole = Field(default=300, ge=0, le=MAX_GENERATIONS)
    fitness: Fitness
    initialisation: Initialisation = defaults()
    selection: Selection = defaults()
    distinct: bool = False
    crossover: Crossover = defaults()
    mutation: Mutation = defaults()
    islands: Islands = defaults()
    elitism: Whole = Field(default=0, ge=0)
    stop: Stop = defaults()
    champion: Champion = defaults()
    lineage: bool = False

    @field_validator("fitness")
    @classmethod
    def _results_fit_in_memory(cls, given: Fitness, info: ValidationInfo) -> Fitness:
        if info.data.get("population", 1) * given.games > MAX_GAMES_PER_GENERATION:
            limit = f"{MAX_GAMES_PER_GENERATION:,}"
            raise ValueError(f"population times fitness.games passes the limit of {limit}")
        return given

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

    @classmethod
    def operator_sections(cls) -> list[type[Operator]]:
        fitness: Any = cls.model_fields["fitness"].annotation
        return [Selection, Crossover, OneMutation, Initialisation, fitness]

    def named_parts(self) -> Iterator[tuple[str, str]]:
        """The kind and name of all that the settings choose, and a plug-in could supply."""
        yield "problem", self.problem
        operators = [self.selection, self.crossover, *self.mutation.name, self.initialisation]
        for operator in [*operators, self.fitness]:
            yield operator.kind, operator.name

    @property
    def last_generation(self) -> int:
        """The furthest that the run can go."""
        if self.stop.games is None:
            return self.generations
        return min(self.generations, self.stop.games // (self.population * self.fitness.games) - 1)

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        """Dotted attributes that the other settings leave without an effect, and words for that."""
        islands, stop, last = self.islands, self.stop, self.last_generation
        breeding = ["selection", "distinct", "crossover", "mutation"]
        if last == 0:
            for key in [*breeding, "islands", "elitism"]:
                yield key, "has no effect, as the run ends with generation 0"
        elif self.elitism * islands.count >= self.population:
            yield "elitism", "fills the population, so selection and variation have no effect"
        if islands.count == 1:
            for key in ("islands.migrants", "islands.interval"):
                yield key, "has no effect with one island"
        elif not islands.migrants:
            yield "islands.interval", "has no effect without migrants"
        elif islands.interval > last:
            for key in ("islands.migrants", "islands.interval"):
                yield key, "has no effect, as the run ends before the first migration"
        if not self.crossover.probability:
            for key in ("crossover.name", "crossover.options"):
                yield key, "has no effect with a probability of 0"
        elif math.ceil(self.population / islands.count) - self.elitism == 1:
            yield "crossover", "has no effect, as one child at a time is bred"
        if not self.mutation.probability:
            yield "mutation.name", "has no effect with a probability of 0"
        if stop.stagnation and stop.stagnation > last:
            yield "stop.stagnation", f"has no effect in a run of {last:,} generations"
        if (
            stop.games
            and stop.games >= (self.generations + 1) * self.population * self.fitness.games
        ):
            yield "stop.games", "has no effect, as the generations end first"
        if self.initialisation.is_built_in("seeded"):
            options = self.initialisation.options
            places = seeded_places(options["share"], self.population)
            if places < len(options["programs"]) + ("run" in options):
                yield (
                    "initialisation",
                    f"has more programs than its share has places ({places:,}); some are unused",
                )

    def with_programs_read(self, text_of: Callable[[str], str]) -> Self:
        """With each program that the problem's own keys name as its text, in place of its file."""
        return self

    def written_path(self, attributes: tuple[str, ...]) -> tuple[str, ...]:
        """The keys that a config has for a path of attributes."""
        section: Any = self
        keys = []
        for attribute in attributes:
            keys.append(type(section).model_fields[attribute].alias or attribute)
            section = getattr(section, attribute)
        return tuple(key for key in keys if key != "options")

    def as_dict(self) -> dict[str, Any]:
        """Every setting that applies to this run, as a config file would have it."""
        optional = ("plugins", "functions", "node_weights", "lineage")
        absent: dict[str, Any] = {key: True for key in optional if not getattr(self, key)}
        if self.stop.seconds is None:
            absent["stop"] = {"seconds"}
        return self.model_dump(by_alias=True, exclude=absent)
