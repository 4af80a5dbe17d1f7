"""Matching the code that is given now with the parts that a stored run has recorded."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from gp_snake.base.errors import InputError
from gp_snake.config.layers import Draft
from gp_snake.config.spec import COPIES, PartRecord, Spec, checked_spec
from gp_snake.parts.collection import Parts
from gp_snake.parts.needed_files import NeededFile
from gp_snake.parts.part import Part
from gp_snake.runs.experiment import Experiment, copies_in_folder, ready_for_other_rules

log = logging.getLogger(__name__)

_CHANGE_WARNING = "Warning: %s. Later results may differ from those that its config gives."


def _matches(stored: Spec, given: Parts) -> dict[tuple[str, str], Part]:
    """Return the given part for each recorded kind and name that has one.

    A passed part that the run uses may also match a passed part of its kind with another name.

    Raises:
        InputError: A file or function is given that the run has no use for.
    """
    spare = [part for part in given if not part.file and not stored.find(part.kind, part.name)]
    matches = {}
    for old in stored.parts:
        new = given.find(old.kind, old.name)
        if not new and not old.file and old in stored.used_parts:
            new = next((part for part in spare if part.kind == old.kind), None)
            spare = [part for part in spare if part is not new]
        if new:
            matches[old.kind, old.name] = dataclasses.replace(new, name=old.name)
    taken = {part.origin for part in matches.values()}
    if unused := [part.origin for part in given if part.origin not in taken]:
        raise InputError(f"This run has no use for {unused[0]}. Leave it out.")
    return matches


def _describe_change(old: PartRecord, new: Part) -> str | None:
    """Return a clause on how the part's code differs from the record, or None if it does not."""
    if new.file and new.sha256 != old.sha256:
        return f"{new.file.path} has changed since the run last used it"
    if old.sha256 and (new.function, new.sha256) != (old.function, old.sha256):
        other = "an earlier version" if new.function == old.function else old.function
        return f"the {old.kind} is now {new.function}, but the run used {other}"
    return None


def _new_record(old: PartRecord, new: Part) -> PartRecord:
    """Return the record of the part `new`, which takes the place of `old`.

    If the plug-in has changed, its copy gets a new file name, so the earlier copy is kept too. The
    goal stays as recorded: a run that began without a goal has none, whatever its class says now.
    """
    if old.goal and new.goal != old.goal:
        raise new.fault(f"the run began with the goal {old.goal!r}. Give it that goal back.")
    if (old.has_rows, old.chooses_games) != (new.record.has_rows, new.record.chooses_games):
        method = "score_rows" if old.kind == "problem" else "games"
        raise new.fault(f"a stored run cannot gain or lose the method {method}. Start a new run.")
    copy = old.file if new.sha256 == old.sha256 else new.record.file
    if copy and new.sha256 != old.sha256:
        path = PurePosixPath(copy)
        copy = str(path.with_stem(f"{path.stem}-{new.sha256[:8]}"))
    return dataclasses.replace(new.record, file=copy, goal=old.goal, original=old.original)


def _kept_files(stored: Spec, folder: Path, given: Sequence[Part]) -> tuple[NeededFile, ...]:
    """Read the run's own copies of the config's `files`, and add any module that it lacks.

    A warning is logged for each copy that has changed, or that differs from the file of the same
    name beside a given plug-in.
    """
    plugins = [part.file for part in given if part.file]
    files = {file.name: file for plugin in plugins for file in plugin.needs}
    for name, digest in stored.files.items():
        if not (copy := folder / COPIES / name).is_file():
            raise InputError(f"The run needs {copy}, which is missing. Restore that file.")
        files[name] = NeededFile.read(copy, name)
        if files[name].sha256(digest) != digest:
            log.warning(_CHANGE_WARNING, f"{copy} has changed since the run last used it")
        for home in {Path(plugin.path).parent for plugin in plugins}:
            if (home / name).exists() and not files[name].is_in(home):
                log.warning(
                    "Warning: %s differs from the run's own copy, %s, which is the one that "
                    "an import or Path(__file__) leads to.",
                    home / name,
                    copy,
                )
    return tuple(files[name] for name in sorted(files))


def with_code(stored: Spec, folder: Path, given: Sequence[Part]) -> Experiment:
    """Return the spec that `folder` has stored, with the code that is given now. Warn of changes.

    The parts get the folder's own files at their next load. Some recorded parts may be missing.

    Raises:
        InputError: Some code is of no use to the run, or does not take its settings.
    """
    if not given:
        return Experiment(stored, Parts())
    matches = _matches(stored, Parts(given))
    pairs = [(old, matches.get((old.kind, old.name))) for old in stored.parts]
    for change in dict.fromkeys(_describe_change(old, new) for old, new in pairs if new):
        if change:
            log.warning(_CHANGE_WARNING, change)
    records = [_new_record(old, new) if new else old for old, new in pairs]
    parts = Parts(matches.values(), _kept_files(stored, folder, given))
    hashes = {file.name: file.sha256(stored.files.get(file.name)) for file in parts.files}
    copies = copies_in_folder(records, parts)
    try:
        spec = checked_spec(
            Draft().with_values(stored.settings | copies, str(folder)),
            records,
            hashes,
            parts.options,
        )
    except InputError as error:
        raise InputError(
            f"This code no longer takes the run's settings. Restore its options.\n{error}"
        ) from None
    return Experiment(spec, ready_for_other_rules(spec, parts))


def code_for_showing(stored: Spec, folder: Path, given: Sequence[Part]) -> Parts:
    """Return the given parts of a stored run, loaded with the run's own files."""
    parts = with_code(stored, folder, given).parts
    return (parts.sources().load() if parts.files else parts).as_recorded(stored.parts)
