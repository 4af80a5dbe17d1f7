"""What a study's config asks for: its variants, its seeds, and what is to be compared."""

import functools
import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, dropwhile, islice, product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, field_validator

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.checking import checked
from gp_snake.config.layers import Draft, Setting, section_of
from gp_snake.config.problems import PROBLEMS, USER_PROBLEM
from gp_snake.config.spec import problem_named
from gp_snake.config.values import (
    Presets,
    Real,
    Section,
    Seed,
    canonical_name,
    one_of,
    read_number,
)
from gp_snake.config.yamltext import as_written
from gp_snake.parts.loading import load_file
from gp_snake.parts.part import Part
from gp_snake.parts.passed import replace_code_with_names
from gp_snake.parts.snapshots import with_snapshots
from gp_snake.runs.experiment import Experiment, experiment_of
from gp_snake.runs.warnings import config_warnings, keys_for_algorithm, unused_plugins, warn
from gp_snake.store.folder import file_name
from gp_snake.store.plan import Plan, Variant

MAX_VARIANTS = 100
MAX_SEEDS = 1_000


class Request(NamedTuple):
    """A study that a user asks for: its plan, and each variant's code by the variant's label."""

    plan: Plan
    experiments: dict[str, Experiment]


def folder_name(number: int, label: str) -> str:
    return f"{number:02}-{file_name(label.replace(', ', ','))}"


class _MetricSection(Section):
    short_for = "name"

    name: str
    better: Annotated[str, one_of(["higher", "lower"])] | None = None


class _StudyKeys(Section):
    seeds: list[Seed] = Field(default=list(range(1, 11)), min_length=1, max_length=MAX_SEEDS)
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    variants: dict[str, dict[str, Any] | None] = {}
    baseline: str | None = None
    target: Real | None = None
    metric: _MetricSection | None = None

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


def _merged_entries(draft: Draft, key: str) -> Any:
    """Return `sweep` or `variants`, merged over files and overrides. Inner keys may have dots."""
    entries: Any = {}
    for setting in draft.given(key):
        given, inner = setting.value, setting.path[1:]
        if inner and key == "variants":
            earlier = entries.get(inner[0]) if isinstance(entries, dict) else None
            given = {
                inner[0]: {**(earlier or {}), ".".join(inner[1:]): given} if inner[1:] else given
            }
        elif inner:
            given = {".".join(inner): given}
        entries = (
            entries | given if isinstance(entries, dict) and isinstance(given, dict) else given
        )
    return entries


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        named = [
            _in_words(item) if key in ("name", "preset", "formula") else f"{key}={_in_words(item)}"
            for key, item in value.items()
        ]
        return " ".join(named) or "unchanged"
    if isinstance(value, list | tuple):
        return "+".join(map(_in_words, value))
    if isinstance(value, float):
        return str(float(f"{value:.12g}"))
    return "default" if value is None else str(value)


def _is_clear_without_key(words: str) -> bool:
    """Return whether a value is clear in a label without its key: a name is, a number is not."""
    vague = ("default", "unchanged", "true", "false", "yes", "no", "on", "off")
    return words[:1].isalpha() and words.lower() not in vague


class _Cell(NamedTuple):
    """One combination of a named variant (if the study has any) and a point of the sweep."""

    name: str | None
    values: dict[str, str]
    settings: list[Setting]
    parts: list[str]  # the pieces of the label: the name, and the words for each swept key

    @property
    def label(self) -> str:
        return ", ".join(self.parts) or "default"


def _cells(whole: Draft, keys: _StudyKeys) -> Iterator[_Cell]:
    def setting(key: str, value: Any, *path: str | int) -> Setting:
        *_, origin = whole.given(str(path[0]))
        return Setting(key, value, {tuple(key.split(".")): whole.place_of(path)}, origin.file)

    if math.prod(map(len, keys.sweep.values()), start=len(keys.variants) or 1) > MAX_VARIANTS:
        place = whole.place_of(("sweep",) if keys.sweep else ("variants",))
        raise InputError(f"{place}: the study passes the limit of {MAX_VARIANTS} variants.")
    named = {
        as_written(name): [
            setting(key, value, "variants", name, *key.split("."))
            for key, value in (own or {}).items()
        ]
        for name, own in (_merged_entries(whole, "variants") or {}).items()
    }
    axes = [
        [setting(key, value, "sweep", *key.split("."), place) for place, value in enumerate(values)]
        for key, values in keys.sweep.items()
    ]
    keys_with = Counter(words for axis in axes for words in {_in_words(s.value) for s in axis})
    for name, point in product(named or [None], product(*axes)):
        values = {swept.dotted_key: _in_words(swept.value) for swept in point}
        parts = [
            words if _is_clear_without_key(words) and keys_with[words] == 1 else f"{key}={words}"
            for key, words in values.items()
        ]
        yield _Cell(
            name, values, [*named.get(name or "", []), *point], [name, *parts] if name else parts
        )


_WHY_NOT_VARIED = {
    "seed": "list seeds under 'seeds', not here",
    "lineage": "it changes no result, so set it for the whole study",
    "problem": "the scores of different problems cannot be compared",
    **dict.fromkeys(_StudyKeys.model_fields, "this key is the whole study's"),
}


def _clashes(cell: _Cell, overrides: Sequence[Setting], model: type[Section]) -> Iterator[str]:
    """Yield a fault for each key that is set twice, as a label or override would then be untrue."""
    for one, other in combinations([*overrides, *cell.settings], 2):
        if other not in overrides and (shared := one.leaves(model) & other.leaves(model)):
            advice = "Change the study's own list instead" if one in overrides else "Keep one"
            yield f"{one.place}: {min(shared)} is also set at {other.place}. {advice}."


def _draft_of(cell: _Cell, base: Draft, overrides: Sequence[Setting]) -> Draft:
    """Return a cell's draft: `base`, and then the overrides and the cell's own settings.

    Short forms are applied first, then mappings, and then dotted keys, whatever order they were
    given in.
    """
    names_first = sorted(
        [*overrides, *cell.settings], key=lambda s: (len(s.path), isinstance(s.value, dict))
    )
    with_names = base.with_settings(*names_first)
    # Naming another operator drops the options that came before its name, so apply them again.
    return with_names.with_settings(*names_first)


def _overridden_settings(
    files: Draft, cells: Sequence[_Cell], model: type[Section]
) -> Iterator[str]:
    """Yield a warning for each setting that every variant overrides, and for a `seed`.

    Only settings from the study's file, or from a file that extends it, count as overridden.
    """
    everywhere = set.intersection(
        *({leaf for setting in cell.settings for leaf in setting.leaves(model)} for cell in cells)
    )
    own_files = {s.file for key in ("sweep", "variants") for s in files.given(key)}
    for setting in dropwhile(lambda setting: setting.file not in own_files, files.settings):
        if setting.dotted_key != "name" and (hidden := setting.leaves(model) & everywhere):
            yield f"{setting.place}: {min(hidden)} has no effect, as every variant sets its own"
    if files.last_value("seed") is not None:
        yield f"{files.place_of(('seed',))}: seed has no effect in a study, which runs its 'seeds'"


def _dropped_rules(base: Draft, draft: Draft, model: type[Section]) -> Iterator[str]:
    """Yield a warning for each rule that a variant drops by naming a preset alone.

    A preset's name replaces all earlier rules, so the variant may play on an unexpected board.
    """
    if not issubclass(section_of(model, "rules"), Presets):
        return
    before, after = (each.merged(model).get("rules") or {} for each in (base, draft))
    for key in (key for key in before if key not in after):
        place = base.place_of(("rules", key))
        yield f"{place}: rules.{key} is dropped by a bare preset; write rules.preset to keep it"


def _misspelt_keys(draft: Draft) -> Iterator[str]:
    settings = PROBLEMS.get(problem_named(draft), USER_PROBLEM).find("Config")
    known = [*settings.model_fields, *_StudyKeys.model_fields]
    for setting in draft.settings:
        if (key := setting.path[0]) not in known and not setting.is_shipped:
            yield f"{setting.place}: unknown key {quoted(key)}. {suggestion(key, known)}"


def _baselines(cells: Sequence[_Cell], wanted: str, place: str) -> list[str]:
    """Return the label of each cell's baseline.

    With `baseline: plain`, each variant is compared with `plain` at the same sweep values.
    """
    for cell in cells:
        if canonical_name(cell.label) == canonical_name(wanted):
            return [cell.label] * len(cells)
    for cell in cells:
        for at, part in enumerate(cell.parts):
            if canonical_name(part) == canonical_name(wanted):
                return [", ".join([*c.parts[:at], part, *c.parts[at + 1 :]]) for c in cells]
    hint = suggestion(wanted, dict.fromkeys(part for cell in cells for part in cell.parts))
    raise InputError(f"{place}: baseline: there is no variant {quoted(wanted)}. {hint}")


def _with_labels(warnings: Mapping[str, list[str]], count: int) -> Iterator[str]:
    """Yield the warnings. One that holds for only some variants names the first of them."""
    for warning, labels in warnings.items():
        others = f" and {len(labels) - 1} more" if len(labels) > 1 else ""
        yield warning if len(labels) == count else f"{warning} (in {labels[0]!r}{others})"


def is_plan(config: Path) -> bool:
    """Return whether a config describes a study, and not one run."""
    return any(setting.path[0] in _StudyKeys.model_fields for setting in Draft.of(config).settings)


def load_plan(
    source: str | os.PathLike[str] | Mapping[str, Any],
    assignments: Iterable[str] = (),
    values: Mapping[str, Any] | None = None,
    passed: Sequence[Part] = (),
    keep_defaults: Callable[[str, Draft], Draft] = lambda name, draft: draft,
) -> Request:
    """Return the study that a user asks for. The first arguments are those of `load_experiment`.

    `keep_defaults` gets the study's name and a variant's draft. It returns the draft with the
    defaults that the study began with, if it has begun.

    Raises:
        InputError: It lists the faults of every variant.
    """
    parts = list(passed)
    is_mapping = isinstance(source, Mapping)
    files = Draft.of(
        replace_code_with_names(source, parts, keeps_unmarked=False)
        if isinstance(source, Mapping)
        else source
    )
    whole = files.with_assignments(assignments)
    whole = whole.with_values(
        replace_code_with_names(values or {}, parts, keeps_unmarked=False), "The arguments"
    )
    parts, name = with_snapshots(parts), str(whole.last_value("name") or "study")
    own_keys = list(_StudyKeys.model_fields)
    data = {key: whole.last_value(key) for key in own_keys}
    data |= {key: _merged_entries(whole, key) for key in ("sweep", "variants")}
    layers = (setting.nested_value for setting in whole.given("metric"))
    data["metric"] = functools.reduce(_MetricSection.merge, layers, None)
    keys = checked(whole.with_faults(*_misspelt_keys(whole)), _StudyKeys, data=data)
    cells = list(_cells(whole, keys))
    overrides = [s for s in whole.settings[len(files.settings) :] if s.path[0] not in own_keys]
    base, load = files.without(*own_keys, "seed"), functools.cache(load_file)

    faults = [
        f"{s.place}: seed: {_WHY_NOT_VARIED['seed']}."
        for s in overrides
        if s.dotted_key == "seed" and s.value is not None
    ]
    variants: list[Variant] = []
    experiments: dict[str, Experiment] = {}
    warnings: dict[str, list[str]] = defaultdict(list)  # the variants' labels, by warning
    for number, cell in enumerate(cells, 1):
        if fixed := [s for s in cell.settings if s.path[0] in _WHY_NOT_VARIED]:
            faults += [f"{s.place}: {s.path[0]}: {_WHY_NOT_VARIED[s.path[0]]}." for s in fixed]
            continue
        draft = _draft_of(cell, base, overrides)
        try:
            spec, code, _ = experiment_of(keep_defaults(name, draft), parts, load)
        except InputError as error:
            faults += str(error).split("\n")
            continue
        faults += _clashes(cell, overrides, type(spec.config))
        dropped = _dropped_rules(base, draft, type(spec.config))
        for warning in [*config_warnings(spec, code, draft, cell.settings), *dropped]:
            warnings[warning].append(cell.label)
        if any(not v.spec.differences(spec) or v.label == cell.label for v in variants):
            place = whole.place_of(("variants",) if cell.name else ("sweep",))
            faults.append(f"{place}: {cell.label} repeats another variant.")
        folder, gives_files = folder_name(number, cell.label), any(draft.given("files"))
        variants.append(Variant(cell.label, folder, cell.values, spec, gives_files=gives_files))
        own_keys_set = keys_for_algorithm(spec, code, draft, cell.settings)
        experiments[cell.label] = Experiment(spec, code, own_keys_set)
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))

    if keys.baseline is not None:
        baselines = _baselines(cells, keys.baseline, whole.place_of(("baseline",)))
        variants = [v._replace(baseline=b) for v, b in zip(variants, baselines, strict=True)]
    warn(_with_labels(warnings, len(variants)))
    warn(_overridden_settings(files, cells, type(variants[0].spec.config)))
    warn(unused_plugins((each.spec, each.parts) for each in experiments.values()))
    plan = Plan(name, variants, keys.seeds, keys.target, None if is_mapping else str(source))
    if keys.metric:
        plan = plan._replace(metric=keys.metric.name, better=keys.metric.better)
    return Request(plan, experiments)
