"""An experiment: checked settings, the plug-ins that they name, and the problem that they make."""

import dataclasses
import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.base.paths import user_path
from gp_snake.config.entries import KEYS_WITH_RULES, checked_with_entries, with_files_read
from gp_snake.config.layers import Draft
from gp_snake.config.operators import CUSTOM
from gp_snake.config.problems import DEFAULT_PROBLEM, PROBLEMS, problem_class
from gp_snake.config.schema import Config
from gp_snake.config.values import as_list, canonical_name
from gp_snake.gp.problem import Problem
from gp_snake.parts.collection import Plugins
from gp_snake.parts.columns import TAKEN_BY_MEASURES, column_name_error
from gp_snake.parts.loading import COPIES, load_afresh, load_file, with_files
from gp_snake.parts.needed_files import read_needed_files
from gp_snake.parts.part import Part
from gp_snake.parts.snapshots import from_snapshots, isolated, with_snapshots
from gp_snake.runs.training import Training


@dataclass(frozen=True)
class Experiment:
    config: Config
    plugins: Plugins

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the config and the plug-ins, so that a worker builds its own problem."""
        return Experiment, (self.config, self.plugins)

    @functools.cached_property
    def problem(self) -> Problem:
        is_plugin = self.plugins.find("problem", self.config.problem) is not None
        make: Any = problem_class(self.config.problem, is_plugin)
        problem: Problem = make(self.config, self.plugins)
        return problem

    @functools.cached_property
    def training(self) -> Training:
        return Training(self.problem, [entry.rules for entry in self.config.train])

    @property
    def used_parts(self) -> list[Part]:
        """The users' parts that the settings name."""
        return self.plugins.find_all(self.config.named_parts())

    def changed(self, **values: Any) -> "Experiment":
        """Return the experiment with new values for some keys, which are checked."""
        draft = Draft.of(self.config.as_dict()).with_values(values, "The arguments")
        return checked_experiment(draft, self.plugins)

    @functools.cached_property
    def _settings(self) -> dict[str, Any]:
        return self.config.as_dict()

    def differences(self, other: "Experiment") -> list[str]:
        """Return the keys that would make the two experiments run differently.

        The key `plugins` means that the settings agree but the code of their parts differs.
        """
        mine, theirs = self._settings, other._settings
        keys = [key for key in mine | theirs if key not in ("name", "plugins")]
        changed = [key for key in keys if mine.get(key) != theirs.get(key)]
        code = [{(p.kind, p.name, p.sha256) for p in each.used_parts} for each in (self, other)]
        if self.plugins.files != other.plugins.files and "files" not in changed:
            changed.append("files")
        return changed or (["plugins"] if code[0] != code[1] else [])

    def with_fresh_plugins(self) -> "Experiment":
        """Return the experiment with its plug-ins reloaded, free of any state from earlier use."""
        return Experiment(self.config, Plugins(load_afresh(self.plugins), self.plugins.folder))

    def isolated(self) -> "Experiment":
        """Return the experiment with code that has never run, even if it was passed from Python."""
        return Experiment(self.config, Plugins(isolated(self.plugins), self.plugins.folder))

    def with_copies_of_passed_code(self) -> "Experiment":
        return Experiment(self.config, Plugins(from_snapshots(self.plugins), self.plugins.folder))

    def with_snapshot_of_problem(self) -> "Experiment":
        """Return the experiment with a snapshot of a passed problem, for `train` and `tests`."""
        problem = self.plugins.find("problem", self.config.problem)
        if not (problem and problem.code and (self.config.train or self.config.tests)):
            return self
        parts = [with_snapshots([part])[0] if part is problem else part for part in self.plugins]
        return Experiment(self.config, Plugins(parts, self.plugins.folder))

    def with_seed(self, seed: int) -> "Experiment":
        return Experiment(self.config.model_copy(update={"seed": seed}), self.plugins)


def checked_experiment(draft: Draft, plugins: Plugins) -> Experiment:
    """Check settings against their problem and these plug-ins. No file is loaded."""
    name = canonical_name(draft.last_value("problem") or DEFAULT_PROBLEM)
    own = plugins.find("problem", name)
    if not own and name not in PROBLEMS:
        known = [*PROBLEMS, *(part.name for part in plugins.of_kind("problem"))]
        fault = f"problem: unknown name {quoted(name)}. {suggestion(name, known)}"
        raise InputError("\n".join([*draft.faults, f"{draft.place_of(('problem',))}: {fault}"]))
    settings = problem_class(name, bool(own)).settings.with_goal(own and own.goal)
    named = draft.with_values({"problem": name}, draft.source)
    config = checked_with_entries(named, settings, plugins.offered)
    # A config may name `custom` although no function was passed or recorded. Such a name gets a
    # part without code.
    unknown = [n for n in config.named_parts() if n[1] == CUSTOM and not plugins.find(*n)]
    absent = [Part(kind, name, name, sha256="") for kind, name in unknown]
    return Experiment(config, Plugins([*plugins, *absent], plugins.folder) if absent else plugins)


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
            if listed.setdefault(name := os.path.basename(path), (path, setting.place))[0] != path:
                raise InputError(f"{setting.place}: plugins: two files are called {name}.")
        paths = paths | listed if listed else {}
    return paths


def _with_needed_files(draft: Draft, parts: Sequence[Part]) -> list[Part]:
    """Return the parts with the draft's `files`, and with the modules that any of them imports.

    Lists add up, and an empty one drops earlier ones.
    """
    listed: list[tuple[Path, str]] = []
    for setting in draft.given("files"):
        given, folder = as_list(setting.nested_value or []), setting.file and setting.file.parent
        if not all(isinstance(each, str | os.PathLike) for each in given):
            raise InputError(f"{setting.place}: files: give the paths of files or folders.")
        paths = [(Path(folder or "", user_path(each)), setting.place) for each in given]
        listed = listed + paths if paths else []
    if listed and not parts:
        raise InputError(f"{listed[0][1]}: files: they are for plug-ins, but none is given.")
    own = [Path(part.file.path) for part in parts if part.file]
    folders = [path.parent for path in own] or [Path()]
    by_name = {file.name: file for file in read_needed_files(listed, own, folders)}
    for part in parts:
        for module in part.files:
            if by_name.setdefault(module.name, module) != module:
                raise InputError(f"{part.origin}: two of the run's files are called {module.name}.")
    return [with_files(part, tuple(by_name[name] for name in sorted(by_name))) for part in parts]


def _check_names(settings: type[Config], plugins: Plugins) -> None:
    """Raise `InputError` if the name of a part or of one of its options is reserved."""
    for part in plugins.of_kind("sensor"):
        if settings.keywords and settings.keywords.fullmatch(part.name):
            raise part.fault(f"{part.name!r} would be read as a word of the language. Rename it.")
    for part in plugins.of_kind("measure"):
        if fault := column_name_error((part.name,), (*TAKEN_BY_MEASURES, *settings.usual_measures)):
            raise part.fault(fault)
    for section in settings.operator_sections():
        for part in plugins.of_kind(section.kind):
            if taken := [key for key in part.options if key in section.reserved_keys()]:
                raise part.fault(
                    f"the key {taken[0]!r} belongs to the config's {part.kind} section. Give the "
                    "option another name."
                )


def _drop_settings_of_other_problem(draft: Draft, name: str) -> Draft:
    """Drop a shipped config's rules, language and fitness unless it is for the problem `name`.

    Its search settings are kept, since they suit any problem.
    """
    shipped = Draft(settings=tuple(each for each in draft.settings if each.is_shipped))
    if canonical_name(shipped.last_value("problem") or DEFAULT_PROBLEM) == name:
        return draft
    own_keys = (*KEYS_WITH_RULES, "functions", "node_weights", "fitness", "stride")
    kept = [each for each in draft.settings if not (each.is_shipped and each.path[0] in own_keys)]
    return dataclasses.replace(draft, settings=tuple(kept))


def experiment_with_code(
    draft: Draft, passed: Sequence[Part] = (), load: Callable[[str], list[Part]] = load_file
) -> Experiment:
    """Load the plug-ins that a draft names, add those `passed`, and check the settings."""
    replaced = {part.kept_at: part.file for part in passed if part.file}
    if twin := next((p for p in passed if p.file and p.file != replaced[p.kept_at]), None):
        raise InputError(f"plugins: two files are called {os.path.basename(str(twin.kept_at))}.")
    parts: list[Part] = []
    for name, (path, place) in _plugin_paths(draft).items():
        if any(os.path.basename(str(copy)) == name for copy in replaced):
            continue
        if not os.path.isfile(path):
            raise InputError(f"{place}: plugins: there is no file {path}.")
        parts += load(path)
    plugins = Plugins(_with_needed_files(draft, [*parts, *passed]))
    name = canonical_name(draft.last_value("problem") or DEFAULT_PROBLEM)
    draft = _drop_settings_of_other_problem(draft, name).with_generations_lifted()
    if (is_plugin := bool(plugins.find("problem", name))) or name in PROBLEMS:
        _check_names(settings := problem_class(name, is_plugin).settings, plugins)
        draft = with_files_read(draft, settings)
    kept = {"plugins": plugins.copies, "files": [f"{COPIES}/{f.name}" for f in plugins.files]}
    draft = draft.without(*kept).with_values(kept, draft.source)
    return checked_experiment(draft, plugins)
