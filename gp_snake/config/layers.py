"""Unchecked settings, in layers: the files that a config extends, its own keys, and overrides."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.base.files import read_text
from gp_snake.base.paths import readable, user_path
from gp_snake.config.values import Section, canonical_name
from gp_snake.config.yamltext import KeyPath, plain_word, read_yaml

MAX_EXTENDS = 16
MAX_KEYS = 500


def _shipped_folder() -> Path:
    """Return the shipped configs' folder: in the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def _is_shipped(file: Path) -> bool:
    return Path(os.path.abspath(file)) in shipped_configs().values()


@functools.cache
def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_shipped_folder().glob("*.yaml"))}


def _find_config(name: str, beside: Path, skip: Path | None = None) -> Path:
    """Return the config file that `name` stands for, resolving a path against `beside`.

    `skip` is the file that is doing the extending, so that a user's own `tuned.yaml` can extend the
    shipped `tuned`.
    """
    path = beside / user_path(name)
    if os.path.exists(path) and not path.is_dir():
        return path
    own = [path.with_name(path.name + suffix) for suffix in (".yaml", ".yml") if path.name]
    for candidate in [shipped_configs().get(canonical_name(name)), *own, path / "config.yaml"]:
        if candidate and os.path.isfile(candidate) and candidate != skip:
            return candidate
    hint = suggestion(name, shipped_configs())
    raise InputError(f"There is no config file or shipped config {quoted(name, 200)}. {hint}")


class Setting(NamedTuple):
    """One top-level entry of a file, or one override."""

    dotted_key: str
    value: Any
    places: Mapping[KeyPath, str]  # the file and line of this key and of each key inside it
    file: Path | None = None  # the config file that the setting comes from

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(self.dotted_key.split("."))

    @property
    def place(self) -> str:
        return self.places[self.path]

    @property
    def is_shipped(self) -> bool:
        return self.file is not None and _is_shipped(self.file)

    @property
    def nested_value(self) -> Any:
        """The value as seen from the top-level key: `a.b: 1` gives `{b: 1}`."""
        return self.nested_in(None)

    def nested_in(self, earlier: Any) -> Any:
        """Return `nested_value`, keeping the sibling keys of the top-level value `earlier`.

        For example, `a.b.c: 1` keeps the other keys that `earlier` has under `b`.
        """
        holders = [earlier]
        for key in self.path[1:-1]:
            holders.append(holders[-1].get(key) if isinstance(holders[-1], dict) else None)
        value = self.value
        for depth, key in reversed(list(enumerate(self.path[1:]))):
            beside = holders[depth] if depth and isinstance(holders[depth], dict) else {}
            value = {**beside, key: value}
        return value

    def leaves(self, model: type[Section]) -> set[str]:
        """Return the dotted keys that this setting sets, with any short form expanded."""
        if len(self.path) > 2:
            return {self.dotted_key}
        key = self.path[0]
        value = section_of(model, key).expand_shorthand(self.nested_value)
        return {f"{key}.{inner}" for inner in value} if isinstance(value, dict) else {key}


def section_of(model: type[Section], key: str) -> type[Section]:
    """Return the class that merges a key's values. The fallback, `Section`, merges mappings."""
    kind = model.model_fields[key].annotation if key in model.model_fields else None
    return kind if isinstance(kind, type) and issubclass(kind, Section) else Section


@dataclass(frozen=True)
class Draft:
    """Unchecked settings in the order given.

    Merging waits until the problem is known, because the problem decides which keys exist.
    """

    source: str = "The settings"
    settings: tuple[Setting, ...] = ()
    faults: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: str | os.PathLike[str] | Mapping[str, Any]) -> "Draft":
        """Read a draft from a YAML file, the name of a shipped config, or a mapping.

        A file's name becomes the default name of the run.
        """
        if not isinstance(source, Mapping):
            return cls.of_file(source, Path())
        values = dict(source)
        base = cls.of(values.pop("extends")) if values.get("extends") else cls()
        return base.with_values(values, "The settings")

    @classmethod
    def of_file(cls, name: object, beside: Path) -> "Draft":
        """Read a shipped config, or a file whose path is relative to the folder `beside`."""
        if not isinstance(name, str | bytes | os.PathLike):
            raise InputError(f"A config is a path, a name or a mapping, not {quoted(name)}.")
        path = _find_config(os.fsdecode(name), beside)
        return cls(str(path))._with_file(path, [])

    def _with_file(self, path: Path, extended_by: list[Path]) -> "Draft":
        if path.resolve() in extended_by or len(extended_by) > MAX_EXTENDS:
            raise InputError(f"{path} extends itself, or through more than {MAX_EXTENDS} files.")
        document = read_yaml(read_text(path), str(path))
        draft, data = self.with_faults(*document.faults), document.data
        if not isinstance(data, dict):
            if data is not None:
                fault = f"{document.places[()]}: write settings as 'key: value'."
                draft = draft.with_faults(fault)
            data = {}
        if (base := data.pop("extends", None)) is not None:
            try:
                found = _find_config(str(base), path.parent, path)
                draft = draft._with_file(found, [*extended_by, path.resolve()])
            except InputError as error:
                draft = draft.with_faults(f"{document.places['extends',]}: extends: {error}")
        if len(data) > MAX_KEYS:
            raise InputError(f"{path} passes the limit of {MAX_KEYS} keys. Is it a config?")
        draft = draft.with_values({"name": readable(path.stem)}, str(path))
        for key, value in data.items():
            parts = tuple(key.split("."))
            places = {p: place for p, place in document.places.items() if p[: len(parts)] == parts}
            draft = draft.with_settings(Setting(key, value, places, path))
        return draft

    def with_faults(self, *faults: str) -> "Draft":
        return dataclasses.replace(self, faults=self.faults + faults)

    def with_settings(self, *settings: Setting) -> "Draft":
        return dataclasses.replace(self, settings=self.settings + settings)

    def with_values(self, values: Mapping[str, Any], place: str) -> "Draft":
        """Return the draft with these dotted keys set. Errors in them will cite `place`."""
        return self.with_settings(
            *(Setting(key, value, {tuple(key.split(".")): place}) for key, value in values.items())
        )

    def with_assignments(self, assignments: Iterable[str]) -> "Draft":
        """Return the draft with each `KEY=VALUE` of `--set` added."""
        draft = self
        for assignment in assignments:
            place = f"--set {quoted(assignment, 60)}"
            key, equals, text = assignment.partition("=")
            document = read_yaml(text, place, has_lines=False)
            if not equals or not key.strip() or not text.strip():
                document.faults.append(f"{place}: write KEY=VALUE, such as population=100.")
            values = {} if document.faults else {plain_word(key).replace("-", "_"): document.data}
            draft = draft.with_values(values, place).with_faults(*document.faults)
        return draft

    def given(self, key: str) -> Iterator[Setting]:
        """Yield each setting of a top-level key, or of a key inside it, in the order given."""
        return (setting for setting in self.settings if setting.path[0] == key)

    def last_value(self, key: str) -> Any:
        values = [setting.nested_value for setting in self.given(key)]
        return values[-1] if values else None

    def without(self, *keys: str) -> "Draft":
        kept = tuple(setting for setting in self.settings if setting.path[0] not in keys)
        return dataclasses.replace(self, settings=kept)

    def inherits(self, earlier: Setting, later: Setting) -> bool:
        """Return whether `earlier` is from a file that `later` extends or overrides."""
        # A study's entry comes last, but may be from a file that the study's own file extends.
        start = next(
            s for s in self.settings if s is later or (later.file and s.file == later.file)
        )
        places = [id(setting) for setting in self.settings]
        is_before = places.index(id(earlier)) < places.index(id(start))
        return is_before and earlier.file not in (None, later.file)

    def with_generations_lifted(self) -> "Draft":
        """Return the draft without its `generations`, if that was inherited by a later budget.

        Whoever gives a budget means the run to spend it.
        """
        generations = [*self.given("generations")]
        budgets: dict[str, Setting | None] = {}
        for setting in self.given("stop"):
            stop = setting.nested_value
            if not isinstance(stop, dict):
                budgets.clear()
                continue
            for key in stop.keys() & {"games", "evaluations"}:
                budgets[key] = setting if stop[key] else None
        givers = filter(None, budgets.values()) if generations else ()
        is_lifted = any(self.inherits(generations[-1], giver) for giver in givers)
        return self.without("generations") if is_lifted else self

    def merged(self, model: type[Section]) -> dict[str, Any]:
        """Return one value for each top-level key, merged as `model`'s sections declare."""
        data: dict[str, Any] = {}
        for setting in self.settings:
            section = section_of(model, key := setting.path[0])
            data[key] = section.merge(data.get(key), setting.nested_in(data.get(key)))
            if setting.file:
                data[key] = section.resolve_paths(data[key], setting.file.parent)
        return data

    @functools.cached_property
    def _places(self) -> dict[KeyPath, str]:
        places: dict[KeyPath, str] = {}
        for setting in self.settings:
            leaves = setting.places.keys() - {path[:-1] for path in setting.places}
            # A value that replaces an earlier one also hides the earlier value's inner keys.
            places = {
                path: place
                for path, place in places.items()
                if not any(path[:length] in leaves for length in range(1, len(path)))
            }
            around = (setting.path[:length] for length in range(1, len(setting.path)))
            places.update(dict.fromkeys(around, setting.place))
            places.update(setting.places)
        return places

    def place_of(self, path: KeyPath) -> str:
        """Return where the key was last given, or else where its nearest parent key was."""
        while path and path not in self._places:
            path = path[:-1]
        return self._places[path] if path else self.source

    def is_shipped(self, path: KeyPath, model: type[Section]) -> bool:
        """Return whether the key was last given by a shipped config.

        A short form gives only the key that it stands for: `islands: 1` gives no `migrants`.
        """
        wanted = ".".join(map(str, path))
        givers = [
            setting
            for setting in self.given(str(path[0]))
            if any(wanted in (leaf, leaf.split(".")[0]) for leaf in setting.leaves(model))
        ]
        return bool(givers) and givers[-1].is_shipped
