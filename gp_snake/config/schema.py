"""The settings that all problems share, with their defaults and limits: see docs/configs.md.

A check that involves two keys is a validator of the later key, so one fault never hides another.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from gp_snake.algorithms import ALGORITHMS
from gp_snake.base.errors import quoted
from gp_snake.config.algorithm import CHOOSING, AlgorithmSection
from gp_snake.config.operators import (
    Crossover,
    Fitness,
    Initialisation,
    Mutation,
    OneMutation,
    Operator,
    Selection,
)
from gp_snake.config.options import offered_by_plugins
from gp_snake.config.values import Count, GameCount, Real, Section, Seed, Whole, as_words, read_name
from gp_snake.config.yamltext import as_written
from gp_snake.gp.scores import Goal, measure_key, sign_of
from gp_snake.gp.selection import SELECTIONS, FitnessUse, fitness_use

MAX_POPULATION = 100_000
MAX_GENERATIONS, DEFAULT_GENERATIONS = 10_000_000, 300
MAX_GAMES_PER_GENERATION = 10_000_000
MAX_SIZE = 2_000
MAX_MEASURES = 50
MAX_ENTRIES = 32  # under `train`, and under `tests`


def defaults() -> Any:
    """Return the field of an optional section. If left out, it is checked as an empty mapping."""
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
    evaluations: Count | None = None
    seconds: Real | None = Field(default=None, gt=0)

    @property
    def has_budget(self) -> bool:
        return bool(self.games or self.evaluations)


class TrainEntry(Section):
    """Rules to train on, in the generations from `from` to `until`, both included."""

    rules: Any = {}  # `entries.py` merges them over the config's `rules`, and checks them
    from_: Whole = Field(default=0, ge=0, alias="from")
    until: Whole | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _check_generations(self) -> Self:
        if self.until is not None and self.until < self.from_:
            raise ValueError(f"until ({self.until}) is before from ({self.from_})")
        return self

    def generations(self, last: int) -> range:
        """Return the generations in which the entry is in force, up to `last`."""
        return range(self.from_, 1 + (last if self.until is None else min(last, self.until)))


class Champion(Section):
    games: GameCount = 2_000
    held_out: GameCount = 10_000


def _is_generational(info: ValidationInfo) -> bool:
    return "algorithm" not in info.data or bool(info.data["algorithm"].is_generational)


def _chooses_games(info: ValidationInfo) -> bool:
    return "algorithm" in info.data and bool(info.data["algorithm"].chooses_games)


class Config(Section):
    """A run's checked settings. Each problem's subclass gives types to the keys that are `Any`."""

    sensors: ClassVar[Mapping[str, str]] = {}  # the built-in sensors, with their meanings
    keywords: ClassVar[re.Pattern[str] | None] = None  # what a sensor cannot be called
    # The problem's measures, with their axis titles. The usual ones are always logged.
    usual_measures: ClassVar[Mapping[str, str]]
    optional_measures: ClassVar[Mapping[str, str]] = {}
    goal: ClassVar[Goal | None] = None  # only a user's problem can have a goal
    default_grid: ClassVar[Mapping[str, list[int]] | None] = None  # for `map-elites`
    # Whether a program has `fitness.games` cases. A user's problem decides on its own number.
    has_case_for_each_game: ClassVar[bool] = True
    has_rows: ClassVar[bool] = False  # whether the run splits the problem's data

    name: str = Field(default="standard", min_length=1, max_length=200)
    problem: str
    plugins: list[str] = []  # the paths of the plug-ins' copies in the run folder
    files: list[str] = []  # the paths of the copies of the files that the plug-ins need
    seed: Seed | None = None
    rules: Any
    functions: Any
    node_weights: Any
    max_size: Count = Field(default=200, le=MAX_SIZE)
    max_depth: Whole | None = Field(default=None, ge=0, le=MAX_SIZE)
    population: Count = Field(default=60, le=MAX_POPULATION)
    fitness: Fitness
    algorithm: AlgorithmSection = defaults()
    resample: bool | None = None  # a validator replaces None with the algorithm's default
    measures: Annotated[list[str], BeforeValidator(as_words), Field(max_length=MAX_MEASURES)] = []
    initialisation: Initialisation = defaults()
    selection: Selection = defaults()
    distinct: bool = False
    crossover: Crossover = defaults()
    mutation: Mutation = defaults()
    islands: Islands = defaults()
    elitism: Whole = Field(default=0, ge=0)
    stop: Stop = defaults()
    generations: Whole | None = Field(default=None, ge=0, le=MAX_GENERATIONS)  # None: see `stop`
    champion: Champion = defaults()
    lineage: bool = False
    train: list[TrainEntry] = Field(default=[], max_length=MAX_ENTRIES)
    tests: dict[str, Any] = {}  # each test's rules

    @classmethod
    def for_class(cls, goal: Goal | None, has_rows: bool) -> type["Config"]:
        """Return the config class for a user's problem of this kind."""
        return cls

    @classmethod
    def with_files_read(cls, rules: Any, folder: Path) -> Any:
        """Return `rules` with the content of any files that they name, relative to `folder`."""
        return rules

    @field_validator("train", mode="before")
    @classmethod
    def _check_train(cls, given: Any) -> Any:
        if not isinstance(given, list | tuple):
            raise ValueError("give a list of entries, as in [{rules: {width: 8}}, {rules: {}}]")
        return given

    @field_validator("tests", mode="before")
    @classmethod
    def _check_tests(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("give each test a name and its rules, as in {large: {width: 32}}")
        if len(given) > MAX_ENTRIES:
            raise ValueError(f"has {len(given):,} entries, past the limit of {MAX_ENTRIES}")
        for name, rules in given.items():
            if not re.fullmatch(r"\w[\w-]{0,39}", as_written(name)):
                raise ValueError(f"{quoted(name)} cannot be a name. Use letters, digits, - and _")
            if rules is None:
                raise ValueError(f"{as_written(name)} has no rules. For the run's own, write {{}}")
        if len({*map(measure_key, given)}) < len(given):
            raise ValueError("two tests have the same name")
        return {as_written(name): rules for name, rules in given.items()}

    @field_validator("fitness")
    @classmethod
    def _check_games_per_generation(cls, given: Fitness, info: ValidationInfo) -> Fitness:
        if info.data.get("population", 1) * (given.games or 1) > MAX_GAMES_PER_GENERATION:
            limit = f"{MAX_GAMES_PER_GENERATION:,}"
            raise ValueError(f"population times fitness.games passes the limit of {limit}")
        return given

    @classmethod
    def known_measures(cls, info: ValidationInfo) -> list[str] | None:
        """Return the measures that a config may name, or None if the problem must run to tell."""
        return [*cls.usual_measures, *cls.optional_measures, "size"]

    @classmethod
    def _read_measures(cls, names: Iterable[str], info: ValidationInfo) -> list[str]:
        known = cls.known_measures(info)
        return [measure_key(name) if known is None else read_name(name, known) for name in names]

    @field_validator("algorithm")
    @classmethod
    def _complete_algorithm(cls, given: AlgorithmSection, info: ValidationInfo) -> AlgorithmSection:
        """Fill in the goal and any default objectives or grid, and check the archive's measures."""
        usual: dict[str, Any] = {}
        if given.is_built_in("nsga2"):
            usual["objectives"] = {next(iter(cls.usual_measures)): cls.goal or "max", "size": "min"}
        if given.is_built_in("map-elites"):
            if not cls.default_grid and "grid" not in given.options:
                raise ValueError(
                    "for this problem, map-elites needs a grid of measures, each with [low, high, "
                    "bins], as in {name: map-elites, grid: {size: [0, 100, 20]}}"
                )
            usual["grid"] = cls.default_grid
        filled: dict[str, Any] = {"options": usual | given.options, "goal": cls.goal}
        filled["chooses_games"] = given.name in offered_by_plugins(info, CHOOSING)
        given = given.model_copy(update=filled)
        for shape in given.shapes:
            cls._read_measures(shape.names, info)
        return given

    @field_validator("resample")
    @classmethod
    def _fill_in_resample(cls, given: bool | None, info: ValidationInfo) -> bool:
        return _chooses_games(info) or (_is_generational(info) if given is None else given)

    @field_validator("measures")
    @classmethod
    def _check_measures(cls, given: list[str], info: ValidationInfo) -> list[str]:
        return list(dict.fromkeys(cls._read_measures(given, info)))

    @field_validator("islands")
    @classmethod
    def _check_island_size(cls, islands: Islands, info: ValidationInfo) -> Islands:
        size = info.data.get("population", MAX_POPULATION) // islands.count
        if islands.count > 1 and size <= islands.migrants and _is_generational(info):
            raise ValueError(
                f"{islands.count} islands leave {size} individuals on each; they need more than "
                f"their {islands.migrants} migrants"
            )
        return islands

    @field_validator("elitism")
    @classmethod
    def _check_elitism(cls, elites: int, info: ValidationInfo) -> int:
        islands = info.data["islands"].count if "islands" in info.data else 1
        size = info.data.get("population", MAX_POPULATION) // islands
        if elites > size and _is_generational(info):
            where = "on an island" if islands > 1 else "in the population"
            raise ValueError(f"{elites} elites are more than the {size} individuals {where}")
        return elites

    @field_validator("stop")
    @classmethod
    def _check_budgets(cls, stop: Stop, info: ValidationInfo) -> Stop:
        has_known_cases = cls.has_case_for_each_game and not _chooses_games(info)
        if stop.games and has_known_cases and {"population", "fitness"} <= {*info.data}:
            cost = info.data["population"] * info.data["fitness"].games
            if stop.games < cost:
                raise ValueError(f"{stop.games:,} games do not pay for one generation of {cost:,}")
        if stop.evaluations and stop.evaluations < (size := info.data.get("population", 1)):
            raise ValueError(
                f"{stop.evaluations:,} evaluations do not pay for one generation of {size:,}"
            )
        return stop

    @field_validator("generations")
    @classmethod
    def _fill_in_generations(cls, given: int | None, info: ValidationInfo) -> int | None:
        """A run with a budget needs no number of generations."""
        has_budget = "stop" in info.data and info.data["stop"].has_budget
        return DEFAULT_GENERATIONS if given is None and not has_budget else given

    @classmethod
    def operator_sections(cls) -> list[type[Operator]]:
        fitness: Any = cls.model_fields["fitness"].annotation
        return [AlgorithmSection, Selection, Crossover, OneMutation, Initialisation, fitness]

    @property
    def measure(self) -> str:
        """The name of the problem's score: the measure that targets and studies use."""
        return next(iter(self.usual_measures))

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and -1 if a lower one is."""
        return sign_of(self.goal)

    @property
    def has_known_cases(self) -> bool:
        """Whether the config tells that each program that is proposed has `fitness.games` cases."""
        return self.has_case_for_each_game and not self.algorithm.chooses_games

    def named_parts(self) -> Iterator[tuple[str, str]]:
        """Yield the kind and name of everything in the settings that a plug-in could supply."""
        yield "problem", self.problem
        operators = [self.selection, self.crossover, *self.mutation.name, self.initialisation]
        for operator in [self.algorithm, *operators, self.fitness]:
            yield operator.kind, operator.name

    def asked_measures(self, known: Iterable[str]) -> list[str]:
        """Return the measures in `known` that `measures` or the algorithm's options name."""
        words = dict.fromkeys(map(measure_key, [*self.measures, *self.algorithm.mentioned_words()]))
        return [word for word in words if word in known]

    def entries_in_force(self, generation: int) -> tuple[int, ...]:
        """Return the indices in `train` of the entries that a generation plays."""
        spans = (entry.generations(generation) for entry in self.train)
        return tuple(place for place, span in enumerate(spans) if generation in span)

    def _games_until(self, generation: int, cases: int) -> int:
        """Count the games until a generation's end, with `cases` for each program and entry."""
        spans = [entry.generations(generation) for entry in self.train] or [range(generation + 1)]
        return sum(map(len, spans)) * self.population * cases

    def budgets(self, cases: int | None = None) -> dict[str, int]:
        """Return, for each budget under `stop`, the last generation that it can pay for.

        `cases` is a program's number of cases. If that is not known, each result is an upper bound.
        """
        last, cases = {}, cases or (self.fitness.games if self.has_known_cases else 1)
        if self.stop.games:
            every, cost = range(MAX_GENERATIONS + 1), partial(self._games_until, cases=cases)
            last["games"] = bisect_right(every, self.stop.games, key=cost) - 1
        if self.stop.evaluations:
            last["evaluations"] = self.stop.evaluations // self.population - 1
        return last

    def last_generation_with(self, cases: int | None) -> int:
        """Return the last generation that `generations` and the budgets allow: see `budgets`."""
        return min([self.most_generations, *self.budgets(cases).values()])

    @property
    def most_generations(self) -> int:
        """`generations`, or the limit of all runs if a budget has lifted it."""
        return MAX_GENERATIONS if self.generations is None else self.generations

    @property
    def last_generation(self) -> int:
        """A generation that the run will not go beyond."""
        return self.last_generation_with(None)

    @property
    def changes_of_entries(self) -> list[int]:
        """The generations, from 1 to the last, in which the `train` entries in force change."""
        ends = (entry.until + 1 for entry in self.train if entry.until is not None)
        edges, last = {*ends, *(entry.from_ for entry in self.train)}, self.last_generation
        return sorted(edge for edge in edges if 0 < edge <= last)

    @property
    def training_rules(self) -> object:
        """What decides the meaning of a training score: `train`, or else `rules`."""
        return self.train or self.rules

    @property
    def conditions_of_score(self) -> dict[str, object]:
        """The settings, by their names in a sentence, that decide what a held-out score means."""
        return {"rules": self.rules}

    @property
    def parent_selector(self) -> tuple[str, FitnessUse]:
        """The selection or algorithm that chooses parents, in words, and how it uses fitness."""
        algorithm, selection = self.algorithm, self.selection
        if not algorithm.is_generational:
            built_in = None if algorithm.is_plugin else ALGORITHMS[algorithm.name]
            return f"the algorithm {algorithm.name}", fitness_use(built_in)
        function = None if selection.is_plugin else SELECTIONS[selection.name]
        return f"{selection.name} selection", fitness_use(function)

    def ineffective_settings(self, own_sensors: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Yield the problem's own settings that have no effect, as `idle.py` does the shared ones.

        `own_sensors` has the names of the user's sensors.
        """
        yield from ()

    def idle_weights(self, kinds: set[str]) -> Iterator[tuple[str, str]]:
        """Yield each key of `node_weights` that is not among the functions' `kinds` of node."""
        for name, field in type(self.node_weights).model_fields.items():
            if (field.alias or name) not in kinds:
                reason = "has no effect, as the functions have no node of that kind"
                yield f"node_weights.{name}", reason

    def with_programs_read(self, text_of: Callable[[str], str]) -> Self:
        """Return the config with each program that the problem's own keys name read as text.

        `text_of` returns a program's text, given its file or name.
        """
        return self

    def written_path(self, attributes: tuple[str, ...]) -> tuple[str, ...]:
        """Return the keys that a config file uses for a path of attributes."""
        section: Any = self
        keys = []
        for attribute in attributes:
            keys.append(type(section).model_fields[attribute].alias or attribute)
            section = getattr(section, attribute)
        return tuple(key for key in keys if key != "options")

    def as_dict(self) -> dict[str, Any]:
        """Return every setting that applies to this run, as a config file would hold it."""
        optional = ("plugins", "files", "functions", "node_weights", "measures", "train", "tests")
        empty = {key for key in (*optional, "split") if not getattr(self, key, None)}
        settings = self.model_dump(by_alias=True, exclude=empty)
        # An entry is merged over `rules` when it is read again. So it sets to None each key of
        # `rules` that it lacks, or it would inherit that key.
        unset = dict.fromkeys(settings["rules"])
        for entry in settings.get("train", []):
            entry["rules"] = unset | entry["rules"]
        for name in self.tests:
            settings["tests"][name] = unset | settings["tests"][name]
        return settings
