"""What a study's config asks for: a checked spec for each variant on each benchmark."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, dropwhile
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.config.layers import Draft, Setting, section_of
from gp_snake.config.spec import Spec
from gp_snake.config.values import Presets, Section
from gp_snake.parts.loading import load_file
from gp_snake.parts.part import Part
from gp_snake.parts.passed import replace_code_with_names
from gp_snake.parts.snapshots import with_snapshots
from gp_snake.runs.experiment import Experiment, experiment_of
from gp_snake.runs.warnings import config_warnings, keys_for_algorithm, unused_plugins, warn
from gp_snake.store.plan import Plan, Variant
from gp_snake.studies.benchmarks import Benchmark, benchmarks_of
from gp_snake.studies.cells import Cell, baselines_of, cells_of
from gp_snake.studies.faults import Remarks
from gp_snake.studies.keys import STUDY_KEYS, checked_keys, usual_config

MAX_VARIANTS_TIMES_BENCHMARKS = 1_000

_WHY_NOT_VARIED = {
    "seed": "list seeds under 'seeds', not here",
    "lineage": "it changes no result, so set it for the whole study",
    "problem": "the scores of different problems cannot be compared. List them under 'benchmarks'",
    **dict.fromkeys(STUDY_KEYS, "this key is the whole study's"),
}


class Request(NamedTuple):
    """One benchmark of a study that a user asks for: its plan, and each variant's code by label."""

    plan: Plan
    experiments: dict[str, Experiment]


class _Layers(NamedTuple):
    """The settings that lie under a variant's own on one benchmark."""

    base: Draft
    overrides: list[Setting]  # those that the benchmark does not set too
    hidden: list[Setting]  # the user's settings that the benchmark replaces from another file

    @classmethod
    def of(cls, files: Draft, overrides: Sequence[Setting], benchmark: Benchmark) -> "_Layers":
        model = usual_config(files.with_settings(*overrides, *benchmark.settings))
        own = _leaves(benchmark.settings, model)
        hidden = [setting for setting in overrides if setting.leaves(model) & own]
        base = files.with_settings(*hidden, *benchmark.settings).without(*STUDY_KEYS, "seed")
        shown = [setting for setting in overrides if setting not in hidden]
        for setting in files.settings:
            others = (each for each in benchmark.settings if each.file != setting.file)
            if not setting.is_shipped and setting.leaves(model) & _leaves(others, model):
                hidden.append(setting)
        return cls(base, shown, hidden)

    def draft_of(self, cell: Cell) -> Draft:
        """Return a cell's draft: `base`, and then the overrides and the cell's own settings.

        Short forms are applied first, then mappings, and then dotted keys, whatever order they
        were given in.
        """
        names_first = sorted(
            [*self.overrides, *cell.settings],
            key=lambda s: (len(s.path), isinstance(s.value, dict)),
        )
        with_names = self.base.with_settings(*names_first)
        # Naming another operator drops the options that came before its name, so apply them again.
        return with_names.with_settings(*names_first)


def _leaves(settings: Iterable[Setting], model: type[Section]) -> set[str]:
    """Return the dotted keys that the settings replace. Lists of files add up instead."""
    return {leaf for setting in settings for leaf in setting.leaves(model)} - {"plugins", "files"}


def _clashes(cell: Cell, overrides: Sequence[Setting], model: type[Section]) -> Iterator[str]:
    """Yield a fault for each key that is set twice, as a label or override would then be untrue."""
    for one, other in combinations([*overrides, *cell.settings], 2):
        if other not in overrides and (shared := one.leaves(model) & other.leaves(model)):
            advice = "Change the study's own list instead" if one in overrides else "Keep one"
            if other.is_shipped and one in overrides:
                advice = (
                    "To change only the other variants, set it in a file that extends the study"
                )
            yield f"{one.place}: {min(shared)} is also set at {other.place}. {advice}."


def _overridden_settings(
    files: Draft, cells: Sequence[Cell], benchmarks: Sequence[Benchmark], model: type[Section]
) -> Iterator[str]:
    """Yield a warning for each setting that all variants or benchmarks override, and for a `seed`.

    Only settings from the study's file, or from a file that extends it, count as overridden.
    """
    own_files = {s.file for key in ("sweep", "variants", "benchmarks") for s in files.given(key)}
    own = list(dropwhile(lambda setting: setting.file not in own_files, files.settings))
    for noun, leaves in [
        ("variant", [_leaves(cell.settings, model) for cell in cells]),
        ("benchmark", [_leaves(benchmark.settings, model) for benchmark in benchmarks]),
    ]:
        everywhere = set.intersection(*leaves)
        for setting in own:
            hidden = setting.leaves(model) & everywhere - {"name"}
            if hidden and not setting.is_shipped:
                yield f"{setting.place}: {min(hidden)} has no effect, as every {noun} sets its own"
    for setting in [*files.settings, *(s for each in benchmarks for s in each.settings)]:
        if setting.dotted_key == "seed" and setting.value is not None:
            yield f"{setting.place}: seed has no effect in a study, which runs its 'seeds'"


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


def _keys_not_to_vary(overrides: Sequence[Setting], cells: Sequence[Cell]) -> Iterator[str]:
    seeds = [s for s in overrides if s.dotted_key == "seed" and s.value is not None]
    for setting in [*seeds, *(setting for cell in cells for setting in cell.settings)]:
        if reason := _WHY_NOT_VARIED.get(key := setting.path[0]):
            yield f"{setting.place}: {key}: {reason}."


def _repeated(names: Sequence[str], specs: Sequence[Sequence[Spec]]) -> Iterator[tuple[str, str]]:
    """Yield each name that an earlier one equals, by itself or in all its specs, with that one."""
    for (earlier, theirs), (name, own) in combinations(zip(names, specs, strict=True), 2):
        if name == earlier or not any(map(Spec.differences, theirs, own)):
            yield name, earlier


def _repetitions(whole: Draft, cells: Sequence[Cell], plans: Sequence[Plan]) -> Iterator[str]:
    """Yield a fault for each repeated variant, and each benchmark that would count twice."""
    by_benchmark = [[variant.spec for variant in plan.variants] for plan in plans]
    place = whole.place_of(("variants",) if cells[0].name else ("sweep",))
    for label, twin in _repeated(
        [cell.label for cell in cells], list(zip(*by_benchmark, strict=True))
    ):
        yield f"{place}: {label} repeats another variant, {twin}."
    for name, twin in _repeated([str(plan.benchmark) for plan in plans], by_benchmark):
        yield f"{whole.place_of(('benchmarks',))}: {name} repeats another benchmark, {twin}."


def _refuse(faults: Iterable[str]) -> None:
    if lines := dict.fromkeys(faults):
        raise InputError("\n".join(lines))


def load_study_config(
    source: str | os.PathLike[str] | Mapping[str, Any],
    assignments: Iterable[str] = (),
    values: Mapping[str, Any] | None = None,
    passed: Sequence[Part] = (),
    keep_defaults: Callable[[str, Draft], Draft] = lambda name, draft: draft,
) -> list[Request]:
    """Return a request for each benchmark. The first arguments are those of `load_experiment`.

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
    keys = checked_keys(whole)
    cells, benchmarks = list(cells_of(whole, keys)), benchmarks_of(whole, keys)
    if len(cells) * len(benchmarks) > MAX_VARIANTS_TIMES_BENCHMARKS:
        limit = f"variants times benchmarks passes the limit of {MAX_VARIANTS_TIMES_BENCHMARKS:,}"
        raise InputError(f"{whole.place_of(('benchmarks',))}: {limit}.")
    overrides = [s for s in whole.settings[len(files.settings) :] if s.path[0] not in STUDY_KEYS]
    _refuse(_keys_not_to_vary(overrides, cells))
    baselines: Sequence[str | None] = [None] * len(cells)
    if keys.baseline is not None:
        baselines = baselines_of(cells, keys.baseline, whole.place_of(("baseline",)))
    names, labels = [each.name for each in benchmarks], [cell.label for cell in cells]
    faults, warnings = Remarks(names, labels), Remarks(names, labels)
    load, clashes = functools.cache(load_file), list[str]()

    def request_for(benchmark: Benchmark) -> Request:
        layers = _Layers.of(files, overrides, benchmark)
        variants, experiments = [], {}
        for cell, baseline in zip(cells, baselines, strict=True):
            place, draft = (benchmark.name, cell.label), layers.draft_of(cell)
            try:
                spec, code, _ = experiment_of(keep_defaults(name, draft), parts, load)
            except InputError as error:
                faults.add(place, str(error).split("\n"))
                continue
            clashes.extend(_clashes(cell, overrides, type(spec.config)))
            warnings.add(place, config_warnings(spec, code, draft, cell.settings))
            warnings.add(place, _dropped_rules(layers.base, draft, type(spec.config)))
            warnings.add(
                place,
                (f"{s.place}: the benchmark's own {s.dotted_key} holds" for s in layers.hidden),
            )
            gives_files = any(draft.given("files"))
            variants.append(Variant(cell.label, "", cell.values, spec, baseline, None, gives_files))
            own_keys = keys_for_algorithm(spec, code, draft, cell.settings)
            experiments[cell.label] = Experiment(spec, code, own_keys)
        plan = Plan(name, variants, keys.seeds, benchmark.aims.target, benchmark=benchmark.name)
        if metric := benchmark.aims.metric:
            plan = plan._replace(metric=metric.name, better=metric.better)
        return Request(plan._replace(source=None if is_mapping else str(source)), experiments)

    requests = list(map(request_for, benchmarks))
    faults.refuse_if_any()
    _refuse([*clashes, *_repetitions(whole, cells, [request.plan for request in requests])])
    warn(warnings.as_warnings())
    warn(_overridden_settings(files, cells, benchmarks, usual_config(whole)))
    experiments = (each for request in requests for each in request.experiments.values())
    warn(unused_plugins((each.spec, each.parts) for each in experiments))
    return requests
