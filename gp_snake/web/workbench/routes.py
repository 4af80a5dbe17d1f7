"""The routes of the Snake page. They exist only for that page, and are not a public API."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import BoundedSemaphore
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from gp_snake.base.errors import InputError
from gp_snake.base.files import MEGABYTE, read_bytes
from gp_snake.base.paths import readable
from gp_snake.parts.part import Part
from gp_snake.store.folder import STUDY_PLOT
from gp_snake.store.plan import is_study
from gp_snake.store.run import Run
from gp_snake.views.run_facts import run_facts, why_it_stopped
from gp_snake.web.workbench import reading, studies
from gp_snake.web.workbench.archives import archive_view
from gp_snake.web.workbench.index import RunIndex, check_self_contained, id_of
from gp_snake.web.workbench.launcher import Launcher, NewRun, can_resume
from gp_snake.web.workbench.playground import Playground
from gp_snake.web.workbench.playing import champion_game, generation_view, member_view
from gp_snake.web.workbench.reading import Json, stored_run

_MOST_LISTED, _GAMES_AT_ONCE, _SECONDS_TO_WAIT = 200, 2, 2.0

Seed = Annotated[int, Field(ge=0, lt=2**64)]
ProgramField = Annotated[str, Field(max_length=15_000)]


class Busy(InputError):
    """The server is already playing as many games as it allows. The page retries by itself."""


class PlayRequest(BaseModel):
    program: ProgramField
    rules: Annotated[str, Field(max_length=4000)] = "standard"  # with room for a map
    seed: Seed = 1
    began: ProgramField | None = None


class AsciiJson(JSONResponse):
    """JSON with ASCII escapes, since a folder's name or a pasted text may not be valid UTF-8."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def workbench_routes(places: Sequence[Path], trusted: Sequence[Part]) -> APIRouter:
    routes, index = APIRouter(prefix="/api/snake"), RunIndex(places)
    launcher, playground = Launcher(index, trusted), Playground(trusted)
    engines = BoundedSemaphore(_GAMES_AT_ONCE)

    @contextlib.contextmanager
    def engine_slot() -> Iterator[None]:
        if not engines.acquire(timeout=_SECONDS_TO_WAIT):
            raise Busy("The server is busy with other games.")
        try:
            yield
        finally:
            engines.release()

    def entry(folder: Path) -> Json:
        known = {"id": id_of(folder), "folder": readable(folder), "is_study": is_study(folder)}
        try:
            if known["is_study"]:
                return known | studies.study_entry(folder)
            return known | reading.run_entry(stored_run(folder)) | {"state": launcher.state(folder)}
        except (InputError, OSError) as error:
            return known | {"trouble": readable(error)}

    def standalone_run(key: str) -> Run:
        if "-" in key:
            raise InputError("This run belongs to a study. Its command starts and stops it.")
        return stored_run(index.run(key))

    @routes.get("/offer")
    def offer() -> Response:
        return AsciiJson(launcher.offer() | playground.offer())

    @routes.get("/shelf")
    def listing() -> Response:
        folders = sorted(index.folders().values(), key=reading.start_time, reverse=True)
        return AsciiJson(
            {
                "entries": list(map(entry, folders[:_MOST_LISTED])),
                "more": max(0, len(folders) - _MOST_LISTED),
                "places": list(map(readable, places)),
            }
        )

    @routes.post("/runs")
    def start(wanted: NewRun) -> Response:
        return AsciiJson({"id": id_of(launcher.start(wanted))})

    @routes.get("/runs/{key}")
    def run_view(key: str) -> Response:
        # Read the state before the run, so that a run whose state is "finished" has its summary.
        state, run = launcher.state(folder := index.run(key)), stored_run(folder)
        study = key.partition("-")[0] if "-" in key else None
        view = reading.run_entry(run) | {
            "variant": study and studies.title_in_study(index.study(study), folder),
            "benchmark": study and studies.benchmark_in_study(index.study(study), folder),
            "folder": readable(folder),
            "state": state,
            "trouble": launcher.trouble(folder),
            "study": study,
            "can_resume": can_resume(run, state),
            "curves": reading.run_curves(run),
            "facts": run_facts(run),
            "why_it_stopped": why_it_stopped(run),
            "identity": reading.identity_of(run),
            "champion": reading.champion_facts(run),
        }
        return AsciiJson(view)

    @routes.post("/runs/{key}/stop")
    def stop(key: str) -> Response:
        launcher.stop(standalone_run(key).folder)
        return run_view(key)

    @routes.post("/runs/{key}/resume")
    def resume(key: str, finish: Annotated[bool, Body(embed=True)] = False) -> Response:
        launcher.resume(standalone_run(key), finish)
        return run_view(key)

    @routes.get("/runs/{key}/best")
    def best(
        key: str,
        generation: Annotated[int | None, Query(ge=0, le=10**9)] = None,
        seed: Annotated[int, Query(ge=0, lt=2**64)] = 1,
    ) -> Response:
        with engine_slot():
            return AsciiJson(generation_view(stored_run(index.run(key)), generation, seed, trusted))

    @routes.get("/runs/{key}/archive")
    def archive(key: str) -> Response:
        return AsciiJson({"archive": archive_view(index.run(key))})

    @routes.post("/runs/{key}/member")
    def member(key: str, request: PlayRequest) -> Response:
        with engine_slot():
            run = stored_run(index.run(key))
            return AsciiJson(member_view(run, request.program, request.seed, trusted))

    @routes.get("/champions/{name}")
    def champion(name: str) -> Response:
        with engine_slot():
            return AsciiJson(champion_game(name))

    @routes.get("/studies/{key}")
    def study_view(key: str, benchmark: str | None = None) -> Response:
        folder = index.study(key)
        return AsciiJson(studies.study_view(folder, benchmark) | {"folder": readable(folder)})

    @routes.get("/studies/{key}/ranks")
    def ranks_picture(key: str) -> Response:
        return Response(studies.ranks_picture(index.study(key)), media_type="image/svg+xml")

    @routes.get("/studies/{key}/picture")
    def study_picture(key: str) -> Response:
        check_self_contained(folder := index.study(key))
        return Response(read_bytes(folder / STUDY_PLOT, 20 * MEGABYTE), media_type="image/png")

    @routes.post("/game")
    def game(request: PlayRequest) -> Response:
        with engine_slot():
            return AsciiJson(playground.game(request.program, request.rules, request.seed))

    @routes.post("/rules")
    def rule_fields(request: PlayRequest) -> Response:
        return AsciiJson(playground.rule_fields(request.program, request.rules))

    @routes.post("/score")
    def score(request: PlayRequest) -> Response:
        with engine_slot():
            return AsciiJson(playground.score(request.program, request.rules, request.began))

    @routes.post("/sizes")
    def sizes(request: PlayRequest) -> Response:
        with engine_slot():
            return AsciiJson(playground.on_other_boards(request.program, request.rules))

    return routes
