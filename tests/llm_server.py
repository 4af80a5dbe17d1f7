"""A chat service on loopback that answers from a script."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _event(handler, delta, finish=None):
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
    handler.wfile.write(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode())


def says(*pieces, finish="stop", is_done=None):
    """A piece is answer text, a delta, or an event to wait for."""

    def reply(handler):
        handler.send_response(200)
        handler.send_header("content-type", "text/event-stream")
        handler.end_headers()
        for piece in pieces:
            if isinstance(piece, threading.Event):
                piece.wait(60)
            else:
                _event(handler, {"content": piece} if isinstance(piece, str) else piece)
        if finish:
            _event(handler, {}, finish)
        if finish or is_done:
            handler.wfile.write(b"data: [DONE]\n\n")

    return reply


def fails(status, headers=(), body=None, **error):
    def reply(handler):
        handler.send_response(status)
        for header in (
            {"content-type": "application/json", "retry-after": "0"} | dict(headers)
        ).items():
            handler.send_header(*header)
        handler.end_headers()
        handler.wfile.write(json.dumps(body or {"error": error}).encode())

    return reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append({"headers": self.headers, "body": body})
        script = self.server.script
        with contextlib.suppress(OSError):
            (script.pop(0) if len(script) > 1 else script[0])(self)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def chat_server(*script):
    """The script's last reply is repeated."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests = list(script), []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
