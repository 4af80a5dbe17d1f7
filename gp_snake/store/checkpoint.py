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
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.config.layers import Draft
from gp_snake.config.spec import Spec, checked_spec
from gp_snake.store import folder as layout
from gp_snake.store import migrate
from gp_snake.store.lineage import Origin
from gp_snake.store.logs import LogPosition, is_intact
from gp_snake.version import __version__

Sample = list[float | None]  # some programs' scores, as a flat list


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
    figures: Mapping[str, float] = field(default_factory=dict)  # the archive's highest so far


class PlayCount(NamedTuple):
    """The programs and the games that a run has really played."""

    programs: int = 0
    games: int = 0


class Best(NamedTuple):
    """The fittest program that has been scored on some games."""

    program: str
    size: int
    log_fitness: float
    means: dict[str, float]  # of each logged measure
    games: str  # a text that is equal for scores that compare

    def with_numbers_as(self, kind: Any) -> "Best":
        """Convert the floats to `str` for JSON, which has no infinity, or back to `float`."""
        means = {name: kind(value) for name, value in self.means.items()}
        return self._replace(log_fitness=kind(self.log_fitness), means=means)


class SearchState(NamedTuple):
    """What a checkpoint keeps of a search, besides its last generation: see `state.py`."""

    algorithm: str | None = None  # the algorithm's attributes, if it has memory
    inherited: str | None = None  # the trees that `Tools.initial` has still to hand out, if any
    has_stale_scores: bool = False
    chosen_games: Sequence[int] = ()  # those of the generation, if the algorithm has chosen them
    extra_games: int = 0  # what it has asked for beyond what it was sure to, for each entry


class Checkpoint(NamedTuple):
    """All that `resume` needs to continue a run from one generation."""

    # These three are as they were before the checkpoint's generation.
    progress: Progress = Progress()
    history: LogPosition = LogPosition()
    lineage: LogPosition = LogPosition()
    # The others include that generation.
    population: Sequence[str] = ()  # empty until the first generation has ended
    origins: Sequence[Origin] | None = None  # of the population, in a run with `lineage`
    search: SearchState = SearchState()
    seconds: float = 0.0  # how much of `stop.seconds` the run has used
    games: int = 0
    played: PlayCount | None = PlayCount()  # None if the run's log has no such columns
    best: Best | None = None
    log: Mapping[str, float | None] = {}  # the algorithm's own columns in the generation's row
    sample: Sample | None = None  # some of the population's scores, if a user's code gave them
    training_rows: int | None = None  # of a problem with rows
    versions: Mapping[str, str] = {}  # of the software that wrote the checkpoint


def _digest(state: Any) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()


def save_checkpoint(folder: Path, spec: Spec, checkpoint: Checkpoint) -> None:
    best, played = checkpoint.best, checkpoint.played
    state = checkpoint._asdict() | {
        "progress": dataclasses.asdict(checkpoint.progress),
        "history": checkpoint.history._asdict(),
        "lineage": checkpoint.lineage._asdict(),
        "search": checkpoint.search._asdict(),
        "seconds": checkpoint.seconds
        if spec.config.stop.seconds
        else 0.0,  # or no run would repeat
        "played": played and played._asdict(),
        "best": best and best.with_numbers_as(str)._asdict(),
        "versions": versions(),
        "settings": spec.settings,
    }
    layout.write_json(folder / layout.CHECKPOINT, {"sha256": _digest(state), "state": state})


def _saved_state(folder: Path) -> dict[str, Any] | None:
    path = folder / layout.CHECKPOINT
    if not path.exists():
        if (folder / layout.HISTORY).exists() or (folder / layout.SUMMARY).exists():
            raise layout.damaged(path, "is missing")
        return None
    content = layout.read_json(path)
    if content.get("sha256") != _digest(content.get("state")):
        raise layout.damaged(path, "does not match its checksum")
    return migrate.checkpoint(content, folder)


def saved_algorithm(folder: Path) -> tuple[str | None, int]:
    """Return the algorithm's state and generation in the checkpoint. The run may be going on."""
    if not (state := _saved_state(folder)):
        return None, 0
    return SearchState(**state["search"]).algorithm, state["progress"]["generation"]


def load_checkpoint(folder: Path, spec: Spec) -> Checkpoint | None:
    """Return the checkpoint, if any, after checking that the stored spec and the logs match it."""
    if (state := _saved_state(folder)) is None:
        return None
    saved = checked_spec(Draft.of(state.pop("settings")), spec.parts).settings
    for key in saved | spec.settings:
        if key not in ("name", "generations") and saved.get(key) != spec.settings.get(key):
            cause = f"has changed: {key} was {saved.get(key, False)}"
            raise layout.damaged(folder / layout.CONFIG, cause)
    checkpoint = Checkpoint(**state)._replace(
        progress=Progress(**state["progress"]),
        history=LogPosition(**state["history"]),
        lineage=LogPosition(**state["lineage"]),
        origins=state["origins"] and [Origin(*origin) for origin in state["origins"]],
        search=SearchState(**state["search"]),
        played=state["played"] and PlayCount(**state["played"]),
        best=state["best"] and Best(**state["best"]).with_numbers_as(float),
    )
    for name, mark in [(layout.HISTORY, checkpoint.history), (layout.LINEAGE, checkpoint.lineage)]:
        if not is_intact(folder / name, mark):
            raise layout.damaged(folder / name, "is not as the run wrote it")
    return checkpoint
