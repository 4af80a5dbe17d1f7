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
from gp_snake.runs.experiment import Experiment, checked_experiment
from gp_snake.runs.folder import (
    CHECKPOINT,
    CONFIG,
    HISTORY,
    LINEAGE,
    SUMMARY,
    damaged,
    read_json,
    write_json,
)
from gp_snake.runs.history import PlayCount
from gp_snake.runs.lineage import Origin
from gp_snake.runs.logfile import LogPosition, is_intact
from gp_snake.runs.probe import Probe
from gp_snake.version import __version__


@functools.cache
def versions() -> dict[str, str]:
    libraries = {name: import_module(name).__version__ for name in ("numpy", "numba", "deap")}
    return {"gp-snake": __version__, "python": platform.python_version(), **libraries}


@dataclass(frozen=True)
class Progress:
    """How far a run has come, and its best fitness so far, by which stagnation is judged."""

    generation: int = 0  # the next to be scored
    games: int = 0
    record: float | None = None  # the highest log fitness so far
    record_generation: int = 0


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
    # Includes the checkpoint's generation. None if the run began before plays were counted.
    played: PlayCount | None = PlayCount()
    algorithm: str | None = None  # the algorithm's state, if it has memory
    # The algorithm's own columns in the generation's row of the log.
    log: Mapping[str, float | None] = dataclasses.field(default_factory=dict)
    sample: Probe | None = None  # some of the population's scores, if a user's code gave them


def _digest(state: Any) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()


def save_checkpoint(folder: Path, config: Config, checkpoint: Checkpoint) -> None:
    state: dict[str, Any] = {
        "versions": checkpoint.versions,
        "settings": config.as_dict(),
        "progress": dataclasses.asdict(checkpoint.progress),
        "history": checkpoint.history._asdict(),
        "population": list(map(to_exact_text, checkpoint.population)),
    }
    if checkpoint.played is not None:
        state["played"] = checkpoint.played._asdict()
    if checkpoint.algorithm is not None:
        state |= {"algorithm": checkpoint.algorithm, "log": dict(checkpoint.log)}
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
    return dict(content["state"])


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
    progress = Progress(**state["progress"])
    played = PlayCount(**state["played"]) if "played" in state else None
    # An earlier release wrote this checkpoint. It is at generation 0, so the run can start afresh.
    if played is None and progress.generation == 0:
        return Checkpoint(versions=state["versions"])
    return Checkpoint(
        progress,
        population,
        marks[HISTORY],
        marks[LINEAGE],
        origins,
        state["versions"],
        state.get("seconds", 0.0),
        played,
        state.get("algorithm"),
        state.get("log", {}),
        state.get("sample"),
    )
