"""`Spec`: what a run is, as frozen data. It names the user's code, but does not hold it.

A spec is all that a folder keeps of a run's settings. `runs/bind.py` turns it into live objects.
"""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.algorithm import CHOOSING
from gp_snake.config.entries import checked_with_entries
from gp_snake.config.layers import Draft
from gp_snake.config.options import TYPES, Option, Options
from gp_snake.config.problems import DEFAULT_PROBLEM, PROBLEMS, USER_PROBLEM, ProblemKind
from gp_snake.config.schema import Config
from gp_snake.config.values import canonical_name
from gp_snake.gp.scores import Goal

COPIES = "plugins"  # the subfolder of a run folder that has the copies of the plug-ins

Named = tuple[str, str]  # a part's kind and name


@dataclass(frozen=True)
class PartRecord:
    """The description of one function or class of a user's."""

    kind: str
    name: str  # its name in a config
    function: str  # its name in Python
    sha256: str  # the hash of its plug-in, or the digest of its code if it was passed
    options: Mapping[str, str] = field(default_factory=dict)  # each option's key in `TYPES`
    file: str | None = None  # its plug-in's copy in a run folder; None for a passed part
    goal: Goal | None = None  # only a problem has one
    # The user's own file, if that may read data beside it which the run does not keep.
    original: str | None = None
    has_rows: bool = False  # whether it is a problem with the method `score_rows`
    chooses_games: bool = False  # whether it is an algorithm with the method `games`


@dataclass(frozen=True)
class Spec:
    config: Config
    parts: tuple[PartRecord, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)  # each needed file's SHA-256, by name

    def find(self, kind: str, name: str) -> PartRecord | None:
        return next((part for part in self.parts if (part.kind, part.name) == (kind, name)), None)

    def names_of(self, kind: str) -> list[str]:
        return [part.name for part in self.parts if part.kind == kind]

    @property
    def used_parts(self) -> list[PartRecord]:
        """The users' parts that the settings name."""
        return [p for named in dict.fromkeys(self.config.named_parts()) if (p := self.find(*named))]

    @property
    def scoring_parts(self) -> list[PartRecord]:
        """The used parts that affect a program's scores."""
        return [p for p in self.used_parts if p.kind in ("problem", "fitness", "sensor", "measure")]

    @property
    def problem_kind(self) -> ProblemKind:
        name = self.config.problem
        return USER_PROBLEM if self.find("problem", name) else PROBLEMS[name]

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        """The config as a file would hold it. Do not change it."""
        return self.config.as_dict()

    def differences(self, other: "Spec") -> list[str]:
        """Return the keys that would make the two specs run differently.

        The key `plugins` means that the settings agree but the code of their parts differs.
        """
        mine, theirs = self.settings, other.settings
        keys = [key for key in mine | theirs if key not in ("name", "plugins", "files")]
        changed = [key for key in keys if mine.get(key) != theirs.get(key)]
        # A module that only one of them has is imported by a plug-in that only one has. If that
        # plug-in is used, its parts differ.
        only_one = self.files.keys() ^ other.files.keys()
        shared = self.files.keys() & other.files.keys()
        has_other_data = any(not name.endswith(".py") for name in only_one)
        if has_other_data or any(self.files[name] != other.files[name] for name in shared):
            changed.append("files")
        code = [{(p.kind, p.name, p.sha256) for p in each.used_parts} for each in (self, other)]
        return changed or (["plugins"] if code[0] != code[1] else [])

    def with_settings(self, **values: Any) -> "Spec":
        """Return the spec with new values for some top-level keys. They are not checked."""
        return dataclasses.replace(self, config=self.config.model_copy(update=values))


def problem_named(draft: Draft) -> str:
    return canonical_name(draft.last_value("problem") or DEFAULT_PROBLEM)


def config_class(draft: Draft, parts: Sequence[PartRecord]) -> type[Config]:
    """Return the class that checks the draft, or raise `InputError` if its problem is unknown."""
    name, own = problem_named(draft), {p.name: p for p in parts if p.kind == "problem"}
    if name not in own and name not in PROBLEMS:
        fault = f"problem: unknown name {quoted(name)}. {suggestion(name, [*PROBLEMS, *own])}"
        raise InputError("\n".join([*draft.faults, f"{draft.place_of(('problem',))}: {fault}"]))
    usual: type[Config] = (USER_PROBLEM if name in own else PROBLEMS[name]).find("Config")
    return usual.for_class(own[name].goal, own[name].has_rows) if name in own else usual


def offered_options(
    parts: Sequence[PartRecord], declared: Mapping[Named, Options]
) -> dict[str, dict[str, Options]]:
    """Return each part's options by kind and name: as `declared` by its code, or as recorded."""
    offered: dict[str, dict[str, Options]] = {}
    for part in parts:
        recorded = {
            key: Option(key, TYPES[kind][0], None, recorded_type=kind)
            for key, kind in part.options.items()
        }
        offered.setdefault(part.kind, {})[part.name] = declared.get(
            (part.kind, part.name), recorded
        )
    return offered | {CHOOSING: {part.name: {} for part in parts if part.chooses_games}}


def checked_spec(
    draft: Draft,
    parts: Sequence[PartRecord] = (),
    files: Mapping[str, str] | None = None,
    declared: Mapping[Named, Options] | None = None,
) -> Spec:
    """Check settings against their problem and these parts. No user's code is run.

    `declared` has the options, with their defaults, of those parts whose code is at hand.
    """
    named = draft.with_values({"problem": problem_named(draft)}, draft.source)
    offered = offered_options(parts, declared or {})
    config = checked_with_entries(named, config_class(draft, parts), offered)
    return Spec(config, tuple(parts), dict(files or {}))
