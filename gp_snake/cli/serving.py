"""The commands `serve` and `board serve`."""

import socket
import sys
from pathlib import Path

import platformdirs
import uvicorn

from gp_snake.base.errors import InputError
from gp_snake.parts.passed import load_given_parts
from gp_snake.store.folder import make_folder
from gp_snake.web.guard import is_loopback
from gp_snake.web.server import application


def serve(
    first_page: str, host: str, port: int, data: Path | None, runs: list[Path], plugins: list[Path]
) -> None:
    for place in runs:
        if not place.is_dir():
            raise InputError(f"--runs: there is no folder {place}.")
    make_folder(data := data or platformdirs.user_data_path("gp-snake", appauthor=False))
    app = application(data, runs, host, first_page, load_given_parts(plugins))
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        advice = "Choose another --port or --host."
        raise InputError(f"Cannot listen on {name}:{port}: {error.strerror}. {advice}") from None
    print(f"http://{name}:{listener.getsockname()[1]}", flush=True)
    print(f"Open that address in a browser. Board games are kept in {data}.", file=sys.stderr)
    if not is_loopback(host):
        print(
            "Anyone who can reach this server can start runs and spend your API credit.",
            file=sys.stderr,
        )
    config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False)
    uvicorn.Server(config).run([listener])
