"""Checks every request, since other sites in the user's browser can reach a local server."""

import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 32_768
_PAGES = ("/", "/snake.html", "/boards.html")  # another site may link to these
_HEADERS = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """ASGI middleware that refuses unsafe requests, and adds security headers to every reply."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._host = app, host.lower()

    def _is_allowed_host(self, authority: str) -> bool:
        """Return whether a request's Host header names this server.

        Loopback names and the server's own host are allowed. So is any IP address, if the server
        listens beyond loopback. Any other name might be a foreign site's that points at this
        machine (DNS rebinding).
        """
        name = re.sub(r":\d+$", "", authority.lower()).strip("[]")
        is_number = re.fullmatch(r"[\d.]+|[\da-f]*:[\da-f:.]+", name)
        if is_loopback(name) or name == self._host:
            return True
        return bool(is_number) and not is_loopback(self._host)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        """Return the status and message with which to refuse the request, or None to accept it."""
        headers = Headers(scope=scope)
        if not self._is_allowed_host(host := headers.get("host", "")):
            return 403, "This server does not answer to that host name."
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if headers.get("origin", own := f"http://{host}") != own or (
            is_foreign and scope["path"] not in _PAGES
        ):
            return 403, "This server answers only its own page."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return 413, f"A request may have at most {MAX_BODY:,} bytes."
        is_json = headers.get("content-type", "").partition(";")[0] == "application/json"
        return (415, "Send JSON.") if scope["method"] in ("POST", "PUT") and not is_json else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_with_headers)
