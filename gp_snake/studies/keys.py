"""The keys that make a config a study, and how their values add up over files and overrides."""

import functools
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from gp_snake.base.errors import quoted, suggestion
from gp_snake.config.checking import checked
from gp_snake.config.layers import Draft, Setting
from gp_snake.config.problems import PROBLEMS, USER_PROBLEM
from gp_snake.config.schema import Config
from gp_snake.config.spec import problem_named
from gp_snake.config.values import Real, Section, Seed, canonical_name, one_of, read_number
from gp_snake.config.yamltext import as_written

MAX_SEEDS = 1_000


class MetricSection(Section):
    short_for = "name"

    name: str
    better: Annotated[str, one_of(["higher", "lower"])] | None = None


class Aims(Section):
    """What a benchmark's runs are compared by. A study's own values hold for all its benchmarks."""

    target: Real | None = None
    metric: MetricSection | None = None


class StudyKeys(Aims):
    seeds: list[Seed] = Field(default=list(range(1, 11)), min_length=1, max_length=MAX_SEEDS)
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    variants: dict[str, dict[str, Any] | None] = {}
    benchmarks: dict[str, Any] = {}
    baseline: str | None = None

    @field_validator("seeds", mode="before")
    @classmethod
    def _expand_seed_count(cls, given: Any) -> Any:
        if isinstance(given, Iterable) and not isinstance(given, str | dict):
            return list(islice(given, MAX_SEEDS + 1))
        if (count := read_number(given)) not in range(1, MAX_SEEDS + 1):
            raise ValueError(f"give a list of seeds, or a count from 1 to {MAX_SEEDS:,}")
        return list(range(1, int(count) + 1))

    @field_validator("sweep", mode="before")
    @classmethod
    def _check_sweep_keys(cls, given: Any) -> Any:
        for key, values in given.items() if isinstance(given, dict) else ():
            if isinstance(values, dict) and values:
                raise ValueError(
                    f"write one dotted key for each list, as {key}.{next(iter(values))}"
                )
        return given

    @field_validator("seeds")
    @classmethod
    def _check_seeds_differ(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice")
        return seeds


STUDY_KEYS = tuple(StudyKeys.model_fields)


def is_plan(config: Path) -> bool:
    """Return whether a config describes a study, and not one run."""
    return any(setting.path[0] in STUDY_KEYS for setting in Draft.of(config).settings)


def usual_config(draft: Draft) -> type[Config]:
    """Return the class that merges a draft's keys, as far as it can be told without a plug-in."""
    config: type[Config] = PROBLEMS.get(problem_named(draft), USER_PROBLEM).find("Config")
    return config


def _entries_of(setting: Setting) -> Any:
    """Return a setting of `sweep`, `variants` or `benchmarks` as a value of that top-level key."""
    key, *inner = setting.path
    if key == "sweep" or len(inner) == 1:
        return {".".join(inner): setting.value} if inner else setting.value
    return {inner[0]: {".".join(inner[1:]): setting.value}} if inner else setting.value


def _merged_entries(draft: Draft, key: str) -> Any:
    merged: Any = {}
    for given in map(_entries_of, draft.given(key)):
        are_mappings = isinstance(merged, dict) and isinstance(given, dict)
        merged = merged | given if are_mappings else given
    return merged


def named_entries(draft: Draft, key: str) -> Iterator[tuple[str, Setting]]:
    """Yield each entry of `variants` or `benchmarks`, in the order given, with its name.

    The entry is a setting whose key is the name. A name keeps the spelling that it first had.
    """
    spellings: dict[str, str] = {}
    for setting in draft.given(key):
        entries, earlier = _entries_of(setting), dict(spellings)
        for name, value in entries.items() if isinstance(entries, dict) else ():
            label = earlier.get(canonical_name(name), as_written(name))
            spellings[canonical_name(name)] = label
            outer = (key, *str(name).split("."))
            places = {
                p[len(outer) :]: at for p, at in setting.places.items() if p[: len(outer)] == outer
            }
            places.setdefault((), setting.place)
            yield label, Setting(setting.dotted_key, value, places, setting.file)


def settings_in(entry: Setting) -> list[Setting]:
    """Return the settings in an entry that is a mapping."""
    settings = []
    for key, value in entry.value.items():
        path = tuple(str(key).split("."))
        places = {p: place for p, place in entry.places.items() if p[: len(path)] == path}
        settings.append(Setting(str(key), value, {path: entry.places[()]} | places, entry.file))
    return settings


def _misspelt_keys(draft: Draft) -> Iterator[str]:
    known = [*usual_config(draft).model_fields, *STUDY_KEYS]
    if any(draft.given("benchmarks")):  # each benchmark's problem checks its own keys
        known += USER_PROBLEM.find("Config").model_fields
    for setting in draft.settings:
        if (key := setting.path[0]) not in known and not setting.is_shipped:
            yield f"{setting.place}: unknown key {quoted(key)}. {suggestion(key, known)}"


def _aims_in(draft: Draft) -> dict[str, Any]:
    layers = (setting.nested_value for setting in draft.given("metric"))
    metric = functools.reduce(MetricSection.merge, layers, None)
    return {"target": draft.last_value("target"), "metric": metric}


def checked_keys(draft: Draft) -> StudyKeys:
    data = {key: draft.last_value(key) for key in STUDY_KEYS} | _aims_in(draft)
    data |= {key: _merged_entries(draft, key) for key in ("sweep", "variants", "benchmarks")}
    return checked(draft.with_faults(*_misspelt_keys(draft)), StudyKeys, data=data)


def checked_aims(benchmark: Draft, usual: Aims) -> Aims:
    """Return a benchmark's own target and metric, or else the `usual` ones."""
    own = checked(benchmark, Aims, data=_aims_in(benchmark))
    given = {key: getattr(own, key) for key in Aims.model_fields if any(benchmark.given(key))}
    return usual.model_copy(update=given)
