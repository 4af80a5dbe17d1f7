"""The one server behind both pages: Snake's workbench and the board games."""

import mimetypes
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles

from gp_snake.base.errors import InputError, PluginNeeded
from gp_snake.gp.sexpr import ProgramError
from gp_snake.parts.part import Part
from gp_snake.store.folder import RESULTS
from gp_snake.views import viewer
from gp_snake.web.boards.routes import board_routes
from gp_snake.web.boards.store import NoSuchGame, Outdated
from gp_snake.web.guard import Guard
from gp_snake.web.workbench.index import NotInIndex
from gp_snake.web.workbench.routes import AsciiJson, Busy, workbench_routes
from gp_snake.web.workbench.trust import advice_for

_STATIC = Path(__file__).with_name("static")
_STATUSES: dict[type, int] = {NoSuchGame: 404, NotInIndex: 404, Outdated: 409, Busy: 429}


def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):  # FastAPI's reply could echo an API key
        first = error.errors()[0]
        if first["loc"][0] == "path":
            return AsciiJson({"error": "There is nothing at this address."}, 404)
        return AsciiJson({"error": f"{first['loc'][-1]!a}: {first['msg']}."}, 400)
    if not isinstance(error, InputError):
        return AsciiJson({"error": f"The server could not read or save that: {error}."}, 503)
    reply = {"error": advice_for(error) if isinstance(error, PluginNeeded) else str(error)}
    where = {"fault": error.fault._asdict()} if isinstance(error, ProgramError) else {}
    return AsciiJson(reply | where, _STATUSES.get(type(error), 400))


def application(
    data: Path, runs: Sequence[Path], host: str, first_page: str, trusted: Sequence[Part] = ()
) -> Guard:
    """Return the ASGI application that serves both pages.

    Args:
        data: The folder for board games and settings.
        runs: The user's folders of runs, which are searched as well as `results`.
        host: The name or address that the server listens on.
        first_page: The page that the path `/` opens, `snake` or `boards`.
        trusted: The parts of the plug-ins that the user named. No other user's code is ever run.
    """
    app = FastAPI(openapi_url=None)
    app.include_router(board_routes(data, [Path(), RESULTS, *runs]))
    app.include_router(workbench_routes([RESULTS, *runs], trusted))
    app.add_api_route(
        "/", lambda: FileResponse(_STATIC / f"{first_page}.html"), methods=["GET", "HEAD"]
    )
    for error in (InputError, RequestValidationError, sqlite3.Error, OSError):
        app.add_exception_handler(error, _error_response)
    # Windows may give `.js` another type, and a browser then refuses to load the modules.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/viewer", StaticFiles(directory=viewer.FOLDER))
    app.mount("/", StaticFiles(directory=_STATIC))
    return Guard(app, host)
