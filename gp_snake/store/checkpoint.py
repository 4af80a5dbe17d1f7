"""`checkpoint.json`: one generation's programs, and the algorithm's state after that generation.

`resume` cuts the logs back to the start of that generation, and scores it again to write its rows.
Random streams are derived from the seed and the generation's number, so none has a state to save.
"""

import dataclasses
import functools
import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from gp_snake.config.layers import Draft
from gp_snake.config.schema import Config
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.runs.check import Sample
from gp_snake.runs.experiment import Experiment, checked_experiment
from gp_snake.runs.history import Best, PlayCount
from gp_snake.runs.lineage import Origin
from gp_snake.runs.search import SearchState
from gp_snake.store.folder import (
    CHECKPOINT,
    CONFIG,
    HISTORY,
    LINEAGE,
    SUMMARY,
    damaged,
    read_json,
    write_json,
)
from gp_snake.store.logs import LogPosition, is_intact
from gp_snake.store.migrate import migrated_checkpoint
from gp_snake.version import __version__


@functools.cache
def versions() -> dict[str, str]:
    libraries = {name: import_module(name).__version__ for name in ("numpy", "numba", "deap")}
    return {"gp-snake": __version__, "python": platform.python_version(), **libraries}


@dataclass(frozen=True)
class Progress:
    """How far a run has come, and its records so far, by which stagnation is judged."""

    generation: int = 0  # the next to be scored
    record: float | None = None  # the highest log fitness so far
    record_generation: int = 0  # the last that raised `record` or one of `figures`
    # The highest value so far of each of the archive's figures.
    figures: Mapping[str, float] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    """All that `resume` needs to continue a run from one generation."""

    progress: Progress = Progress()  # as it was before the checkpoint's generation
    population: Sequence[Tree] = ()  # empty until the first generation has ended
    history: LogPosition = LogPosition()
    lineage: LogPosition = LogPosition()
    origins: Sequence[Origin] | None = None  # of the population, in a run with `lineage`
    versions: dict[str, str] = dataclasses.field(default_factory=versions)
    seconds: float = 0.0  # how much of `stop.seconds` the run has used
    # The next three include the checkpoint's generation.
    games: int = 0
    played: PlayCount | None = PlayCount()  # None if the run's log has no such columns
    best: Best | None = None
    search: SearchState = SearchState()
    # The algorithm's own columns in the generation's row of the log.
    log: Mapping[str, float | None] = dataclasses.field(default_factory=dict)
    sample: Sample | None = None  # some of the population's scores, if a user's code gave them


def _digest(state: Any) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()


def save_checkpoint(folder: Path, config: Config, checkpoint: Checkpoint) -> None:
    state: dict[str, Any] = {
        "versions": checkpoint.versions,
        "settings": config.as_dict(),
        "progress": dataclasses.asdict(checkpoint.progress),
        "history": checkpoint.history._asdict(),
        "population": list(map(to_exact_text, checkpoint.population)),
        "games": checkpoint.games,
        "best": checkpoint.best and checkpoint.best.as_json(),
        "log": dict(checkpoint.log),
        **checkpoint.search._asdict(),
    }
    if checkpoint.played is not None:
        state["played"] = checkpoint.played._asdict()
    if checkpoint.sample is not None:
        state["sample"] = checkpoint.sample
    if config.stop.seconds:
        state["seconds"] = checkpoint.seconds
    if config.lineage:
        state |= {"lineage": checkpoint.lineage._asdict(), "origins": checkpoint.origins}
    write_json(folder / CHECKPOINT, {"sha256": _digest(state), "state": state})


def saved_state(folder: Path) -> dict[str, Any] | None:
    """Return the checkpoint as stored, or None if the run stopped before it wrote one."""
    path = folder / CHECKPOINT
    if not path.exists():
        if (folder / HISTORY).exists() or (folder / SUMMARY).exists():
            raise damaged(path, "is missing")
        return None
    content = read_json(path)
    if content.get("sha256") != _digest(content.get("state")):
        raise damaged(path, "does not match its checksum")
    return migrated_checkpoint(content, folder)


def load_checkpoint(folder: Path, experiment: Experiment) -> Checkpoint | None:
    """Return the checkpoint, if any, after checking that the config and the logs match it."""
    if (state := saved_state(folder)) is None:
        return None
    saved = checked_experiment(Draft.of(state["settings"]), experiment.plugins).config.as_dict()
    present = experiment.config.as_dict()
    for key in saved | present:
        if key not in ("name", "generations") and saved.get(key) != present.get(key):
            raise damaged(folder / CONFIG, f"has changed: {key} was {saved.get(key, False)}")
    marks = {
        HISTORY: LogPosition(**state["history"]),
        LINEAGE: LogPosition(**state.get("lineage", {})),
    }
    for name, mark in marks.items():
        if not is_intact(folder / name, mark):
            raise damaged(folder / name, "is not as the run wrote it")
    origins = state.get("origins") and [Origin(*origin) for origin in state["origins"]]
    trees = {text: experiment.problem.parse(text) for text in set(state["population"])}
    population = [trees[text] for text in state["population"]]
    return Checkpoint(
        progress=Progress(**state["progress"]),
        population=population,
        history=marks[HISTORY],
        lineage=marks[LINEAGE],
        origins=origins,
        versions=state["versions"],
        seconds=state.get("seconds", 0.0),
        games=state["games"],
        played=PlayCount(**state["played"]) if "played" in state else None,
        best=Best.from_json(state["best"]) if state.get("best") else None,
        search=SearchState(**{key: state[key] for key in SearchState._fields if key in state}),
        log=state.get("log", {}),
        sample=state.get("sample"),
    )
