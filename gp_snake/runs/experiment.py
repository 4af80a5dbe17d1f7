"""Turning what a user has typed or passed into an `Experiment`: a spec, and the code it names."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.paths import user_path
from gp_snake.config.entries import KEYS_WITH_RULES, with_files_read
from gp_snake.config.layers import Draft
from gp_snake.config.schema import Config
from gp_snake.config.spec import COPIES, PartRecord, Spec, checked_spec, config_class, problem_named
from gp_snake.config.values import as_list
from gp_snake.parts.collection import Parts
from gp_snake.parts.columns import TAKEN_BY_MEASURES, column_name_error
from gp_snake.parts.loading import load_file
from gp_snake.parts.needed_files import NeededFile, read_needed_files
from gp_snake.parts.part import Part
from gp_snake.parts.passed import replace_code_with_names
from gp_snake.parts.snapshots import with_snapshots
from gp_snake.runs import warnings
from gp_snake.store import migrate


class Experiment(NamedTuple):
    """What a user asks for. `bind.py` makes a run's live objects from it."""

    spec: Spec
    parts: Parts
    # The place of each key that the user has set for the algorithm, such as `selection`.
    keys_for_algorithm: Mapping[str, str] = {}


def _plugin_paths(draft: Draft) -> dict[str, tuple[str, str]]:
    """Return each plug-in's path and its place in the config, by file name.

    Lists add up through `extends`. A file replaces one of the same name from an earlier list, and
    an empty list drops all earlier files.
    """
    paths: dict[str, tuple[str, str]] = {}
    for setting in draft.given("plugins"):
        listed: dict[str, tuple[str, str]] = {}
        for given in as_list(setting.nested_value or []):
            if not isinstance(given, str | os.PathLike):
                raise InputError(f"{setting.place}: plugins: give the paths of Python files.")
            path = os.path.join(setting.file.parent if setting.file else "", user_path(given))
            path = os.path.normpath(path) if os.path.basename(path) else path
            name = os.path.basename(path)
            if name in listed and listed[name][0] != path:
                raise InputError(f"{setting.place}: plugins: two files are called {name}.")
            listed[name] = path, setting.place
        paths = paths | listed if listed else {}
    return paths


def _load_plugins(
    draft: Draft, given: Sequence[Part], load: Callable[[str], list[Part]]
) -> list[Part]:
    """Return the parts of the draft's plug-ins, except those that a `given` file replaces."""
    replaced: dict[str, object] = {}
    for file in (part.file for part in given if part.file):
        name = os.path.basename(file.path)
        if replaced.setdefault(name, file) != file:
            raise InputError(f"plugins: two files are called {name}.")
    parts: list[Part] = []
    for name, (path, place) in _plugin_paths(draft).items():
        if name not in replaced:
            if not os.path.isfile(path):
                raise InputError(f"{place}: plugins: there is no file {path}.")
            parts += load(path)
    return parts


def _needed_files(draft: Draft, parts: Sequence[Part]) -> tuple[NeededFile, ...]:
    """Return the draft's `files`, and the modules that any of the parts' plug-ins imports.

    Lists add up, and an empty one drops earlier ones.
    """
    listed: list[tuple[Path, str]] = []
    for setting in draft.given("files"):
        given = as_list(setting.nested_value or [])
        folder = setting.file.parent if setting.file else Path()
        if not all(isinstance(each, str | os.PathLike) for each in given):
            raise InputError(f"{setting.place}: files: give the paths of files or folders.")
        paths = [(folder / user_path(each), setting.place) for each in given]
        listed = listed + paths if paths else []
    if listed and not parts:
        raise InputError(f"{listed[0][1]}: files: they are for plug-ins, but none is given.")
    plugins = [part.file for part in parts if part.file]
    own = [Path(plugin.path) for plugin in plugins]
    folders = [path.parent for path in own] or [Path()]
    by_name = {file.name: file for file in read_needed_files(listed, own, folders)}
    for plugin in plugins:
        for module in plugin.needs:
            if by_name.setdefault(module.name, module) != module:
                raise InputError(
                    f"{plugin.path}: two of the run's files are called {module.name}. Rename one."
                )
    return tuple(by_name[name] for name in sorted(by_name))


def _check_names(settings: type[Config], parts: Parts) -> None:
    """Raise `InputError` if the name of a part or of one of its options is reserved."""
    for part in parts.of_kind("sensor"):
        if settings.keywords and settings.keywords.fullmatch(part.name):
            raise part.fault(f"{part.name!r} would be read as a word of the language. Rename it.")
    for part in parts.of_kind("measure"):
        if fault := column_name_error((part.name,), (*TAKEN_BY_MEASURES, *settings.usual_measures)):
            raise part.fault(fault)
    for section in settings.operator_sections():
        for part in parts.of_kind(section.kind):
            if taken := [key for key in part.options if key in section.reserved_keys()]:
                raise part.fault(
                    f"the key {taken[0]!r} belongs to the config's {part.kind} section. Give the "
                    "option another name."
                )


def _without_settings_of_other_problem(draft: Draft) -> Draft:
    """Drop a shipped config's rules, language and fitness if the draft has another problem.

    Its search settings are kept, since they suit any problem.
    """
    shipped = [each for each in draft.settings if each.is_shipped]
    problem_of_file = {
        each.file: problem_named(Draft(settings=tuple(shipped[: place + 1])))
        for place, each in enumerate(shipped)
    }
    others = {file for file, problem in problem_of_file.items() if problem != problem_named(draft)}
    own_keys = (*KEYS_WITH_RULES, "functions", "node_weights", "fitness", "stride")
    kept = [s for s in draft.settings if not (s.file in others and s.path[0] in own_keys)]
    return dataclasses.replace(draft, settings=tuple(kept))


def ready_for_other_rules(spec: Spec, parts: Parts) -> Parts:
    """Return the parts with a snapshot of a passed problem, if `train` or `tests` need copies."""
    if not (spec.config.train or spec.config.tests):
        return parts
    problem = parts.find("problem", spec.config.problem)
    return Parts((with_snapshots([p])[0] if p is problem else p for p in parts), parts.files)


def copies_in_folder(records: Sequence[PartRecord], parts: Parts) -> dict[str, list[str]]:
    """Return the settings `plugins` and `files` as a run stores them: the paths of its copies."""
    return {
        "plugins": list(dict.fromkeys(record.file for record in records if record.file)),
        "files": [f"{COPIES}/{file.name}" for file in parts.files],
    }


def experiment_of(
    draft: Draft, given: Sequence[Part] = (), load: Callable[[str], list[Part]] = load_file
) -> Experiment:
    """Load the plug-ins that a draft names, add the `given` parts, and check the settings."""
    found = [*_load_plugins(draft, given, load), *given]
    parts = Parts(found, _needed_files(draft, found))
    records = [part.record for part in parts]
    settings = config_class(draft, records)
    _check_names(settings, parts)
    draft = _without_settings_of_other_problem(migrate.draft(draft)).with_generations_lifted()
    copies = copies_in_folder(records, parts)
    draft = with_files_read(draft, settings).without(*copies).with_values(copies, draft.source)
    hashes = {file.name: file.sha256() for file in parts.files}
    spec = checked_spec(draft, records, hashes, parts.options)
    return Experiment(spec, ready_for_other_rules(spec, parts))


def load_experiment(
    source: str | os.PathLike[str] | Mapping[str, Any],
    assignments: Iterable[str] = (),
    values: Mapping[str, Any] | None = None,
    passed: Sequence[Part] = (),
) -> Experiment:
    """Return the experiment that a user asks for, and warn of settings that have no effect.

    Args:
        source: A YAML file, the name of a shipped config, or a mapping.
        assignments: `KEY=VALUE` texts that override `source`.
        values: Dotted keys that override both. Like a mapping, they may hold users' functions.
        passed: Further parts, given from Python.

    Raises:
        InputError: It lists every fault in the settings, or the first fault in a plug-in.
    """
    given = list(passed)
    if isinstance(source, Mapping):
        source = replace_code_with_names(source, given)
    draft = Draft.of(source).with_assignments(assignments)
    draft = draft.with_values(replace_code_with_names(values or {}, given), "The arguments")
    spec, parts, _ = experiment_of(draft, given)
    warnings.warn(warnings.config_warnings(spec, parts, draft))
    warnings.warn(warnings.unused_plugins([(spec, parts)]))
    return Experiment(spec, parts, warnings.keys_for_algorithm(spec, parts, draft))
