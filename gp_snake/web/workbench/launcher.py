"""Starting, stopping and resuming runs for the page.

Each run is a `gp-snake resume` process of its own, so it is an ordinary run and outlives the
server.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import IO, Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.layers import Draft, shipped_configs
from gp_snake.gp.selection import SELECTIONS
from gp_snake.parts.part import Part
from gp_snake.problems.snake.rules import PRESETS
from gp_snake.runs.experiment import load_experiment
from gp_snake.runs.run import Resources, start_run
from gp_snake.store import folder as layout
from gp_snake.store.folder import REQUEST
from gp_snake.store.run import Run
from gp_snake.studies.keys import is_plan
from gp_snake.web.workbench.index import RunIndex
from gp_snake.web.workbench.trust import trusted_code

MAX_RUNNING = 3
MAX_POPULATION, MAX_GENERATIONS, MAX_GAMES = 10_000, 50_000, 200
_INTERRUPTED = 130


class NewRun(BaseModel):
    """A shipped config, and the few settings that the page may change."""

    model_config = ConfigDict(extra="forbid")

    config: Annotated[str, Field(max_length=100)]
    seed: Annotated[int, Field(ge=0, lt=2**64)] | None = None
    population: Annotated[int, Field(ge=1, le=MAX_POPULATION)] | None = None
    generations: Annotated[int, Field(ge=0, le=MAX_GENERATIONS)] | None = None
    games: Annotated[int, Field(ge=1, le=MAX_GAMES)] | None = None
    selection: Annotated[str, Field(max_length=100)] | None = None
    rules: Annotated[str, Field(max_length=100)] | None = None


class _Child(NamedTuple):
    process: subprocess.Popen[bytes]
    messages: IO[bytes]  # its stderr: a file, since a pipe would end the run when the server exits
    is_finishing: bool


def _describe_config(name: str, path: Path) -> dict[str, Any] | None:
    """Return what the page shows of a shipped config, or None unless it is for one Snake run."""
    if is_plan(path) or Draft.of(path).last_value("problem") not in (None, "snake"):
        return None
    config = load_experiment(path).spec.config
    islands = config.islands
    least_on_an_island = islands.migrants + 1 if islands.count > 1 else 1
    return {
        "name": name,
        "least_population": islands.count * max(config.elitism, least_on_an_island),
        "islands": islands.count,
        "about": path.read_text("utf-8").partition("\n")[0].lstrip("# "),
        "population": config.population,
        "generations": config.generations,
        "games": config.fitness.games,
        "selection": config.selection.name,
        "rules_in_words": config.rules.build().in_words,
    }


def can_resume(run: Run, state: str) -> bool:
    is_cut_short = not run.summary or run.stopped_by in (REQUEST, "seconds")
    return is_cut_short and state in ("stopped", "finished")


class Launcher:
    def __init__(self, index: RunIndex, trusted: Sequence[Part]) -> None:
        self._index, self._trusted, self._lock = index, trusted, Lock()
        self._children: dict[Path, _Child] = {}
        described = (_describe_config(name, path) for name, path in shipped_configs().items())
        self._configs = {each["name"]: each for each in described if each}

    def offer(self) -> dict[str, Any]:
        """Return the choices and limits of the form that starts a run."""
        return {
            "configs": list(self._configs.values()),
            "selections": list(SELECTIONS),
            "presets": list(PRESETS),
            "most": {
                "population": MAX_POPULATION,
                "generations": MAX_GENERATIONS,
                "games": MAX_GAMES,
            },
        }

    def _is_alive(self, folder: Path) -> bool:
        return folder in self._children and self._children[folder].process.poll() is None

    def state(self, folder: Path) -> str:
        """Return `starting`, `running`, `stopping`, `finishing`, `stopped` or `finished`."""
        if not self._is_alive(folder) and (folder / layout.SUMMARY).exists():
            return "finished"
        if self._is_alive(folder) and self._children[folder].is_finishing:
            return "finishing"
        if layout.is_being_written(folder):
            return "stopping" if (folder / layout.STOP).exists() else "running"
        if self._is_alive(folder):
            return "starting"
        return "finished" if (folder / layout.SUMMARY).exists() else "stopped"

    def trouble(self, folder: Path) -> str | None:
        """Return the error message if this server started the run and its process failed."""
        child = self._children.get(folder)
        if not child or child.process.poll() in (None, 0, _INTERRUPTED):
            return None
        child.messages.seek(0)
        said = child.messages.read().decode(errors="replace")
        _, _, error = said.rpartition("Error: ")
        return error[:1000].strip() if "Error: " in said else "Its process was ended."

    def _check_running_limit(self) -> None:
        runs = [f for f in self._index.folders().values() if (f / layout.CONFIG).exists()]
        if sum(self.state(run) not in ("finished", "stopped") for run in runs) >= MAX_RUNNING:
            raise InputError(f"{MAX_RUNNING} runs are going on already. Stop one, or let it end.")

    def _launch(self, folder: Path, *options: str) -> None:
        # -P keeps Python from importing whatever lies in the current folder.
        command = [sys.executable, "-P", "-m", "gp_snake", "resume", "--quiet", *options]
        messages = tempfile.TemporaryFile()  # noqa: SIM115
        process = subprocess.Popen(
            [*command, "--", folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            # Ctrl-C for the server must not stop the run. `start_new_session` sees to that on
            # POSIX, and `creationflags` on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        if earlier := self._children.get(folder):
            earlier.messages.close()
        self._children[folder] = _Child(process, messages, "--finish" in options)

    def start(self, wanted: NewRun) -> Path:
        if wanted.config not in self._configs:
            hint = suggestion(wanted.config, self._configs)
            raise InputError(f"There is no shipped config {quoted(wanted.config)}. {hint}")
        usual, values = self._configs[wanted.config], {}
        if wanted.population and wanted.population < (least := usual["least_population"]):
            raise InputError(
                f"{wanted.config} shares its population among {usual['islands']} islands, so the "
                f"population must be at least {least}."
            )
        for key, value in wanted.model_dump(exclude={"config"}, exclude_none=True).items():
            # Set only what the user changed, since naming the same operator again would drop its
            # options.
            if value != usual.get(key):
                values["fitness.games" if key == "games" else key] = value
        try:
            experiment = load_experiment(shipped_configs()[wanted.config], values=values)
        except InputError as error:
            # A fault begins with a line of the shipped file and a key, and the form has neither.
            reason = re.sub(
                r"^.*?(, line \d+|The arguments): [\w.]+: ", "", str(error).split("\n")[0]
            )
            raise InputError(f"{wanted.config} cannot run with these settings: {reason}") from None
        with self._lock:
            self._check_running_limit()
            with start_run(experiment, None, Resources(jobs=1)) as run:
                folder = run.folder
            self._launch(folder)
        return folder

    def resume(self, run: Run, finish: bool) -> None:
        parts = trusted_code(run, self._trusted, run.spec.used_parts)
        files = dict.fromkeys(part.file.path for part in parts if part.file)
        with self._lock:
            if not can_resume(run, self.state(run.folder)):
                raise InputError("This run is going on already, or has finished.")
            self._check_running_limit()
            self._launch(
                run.folder, *(f"--plugin={file}" for file in files), *["--finish"] * finish
            )

    def stop(self, folder: Path) -> None:
        """Ask the run to stop at the end of its generation, whichever process started it."""
        if self.state(folder) == "running":
            (folder / layout.STOP).touch()
