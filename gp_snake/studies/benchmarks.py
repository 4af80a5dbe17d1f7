"""A study's benchmarks: the problems and budgets on which every variant runs."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError, quoted
from gp_snake.config.layers import Draft, Setting
from gp_snake.studies.keys import (
    STUDY_KEYS,
    Aims,
    checked_aims,
    named_entries,
    settings_in,
)

MAX_BENCHMARKS = 100


class Benchmark(NamedTuple):
    name: str | None  # a study without benchmarks has one, which has no name and no settings
    settings: tuple[Setting, ...]  # they lie over the study's own
    aims: Aims


def _settings_of_file(name: object, entry: Setting) -> list[Setting]:
    try:
        draft = Draft.of_file(name, entry.file.parent if entry.file else Path())
    except InputError as error:
        raise InputError(f"{entry.places[()]}: benchmarks: {error}") from None
    if draft.faults:
        raise InputError("\n".join(draft.faults))
    return list(draft.without("name").settings)


def _settings_by_name(whole: Draft) -> dict[str, list[Setting]]:
    """Return each benchmark's settings.

    A mapping lies over an earlier entry of its name, a config replaces it, and `null` drops it.
    """
    named: dict[str, list[Setting]] = {}
    for name, entry in named_entries(whole, "benchmarks"):
        place = entry.places[()]
        if not name:
            raise InputError(f"{place}: benchmarks: give each benchmark a name.")
        if entry.value is None:
            if named.pop(name, None) is None:
                raise InputError(
                    f"{place}: benchmarks: there is no {quoted(name)} to drop. For a benchmark "
                    "with the study's own settings, write {}."
                )
        elif isinstance(entry.value, dict):
            own = settings_in(entry)
            bases = [each.value for each in own if each.dotted_key == "extends"]
            earlier = _settings_of_file(bases[0], entry) if bases else named.get(name, [])
            named[name] = [*earlier, *(each for each in own if each.dotted_key != "extends")]
        else:
            named[name] = _settings_of_file(entry.value, entry)
        if len(named) > MAX_BENCHMARKS:
            raise InputError(f"{place}: the study passes the limit of {MAX_BENCHMARKS} benchmarks.")
    return named


def benchmarks_of(whole: Draft, usual: Aims) -> list[Benchmark]:
    named = _settings_by_name(whole)
    if not named and any(named_entries(whole, "benchmarks")):
        raise InputError(f"{whole.place_of(('benchmarks',))}: benchmarks: all have been dropped.")
    benchmarks = []
    for name, settings in named.items():
        draft = dataclasses.replace(whole, settings=tuple(settings))
        for setting in settings:
            if (key := setting.path[0]) in STUDY_KEYS and key not in Aims.model_fields:
                fault = f"{key}: this key is the whole study's, and no benchmark's."
                raise InputError(f"{setting.place}: {fault}")
        aims = checked_aims(draft, usual)
        benchmarks.append(Benchmark(name, draft.without(*STUDY_KEYS).settings, aims))
    return benchmarks or [Benchmark(None, (), usual)]
