"""The real server, in a process of its own."""

import json
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path

from support import start, wait_until


class Server:
    def __init__(self, folder, command=("board", "serve")):
        self.folder, self.command, self.port, self.replies = folder, command, 0, []
        self.start()

    def start(self):
        """A second start takes the port of the first."""
        with (self.folder / "log").open("a") as log:
            options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": log}
            self.process = start(*self.command, "--port", self.port, "--data", "data", **options)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), (self.folder / "log").read_text()
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def send(self, method, path, body=None, **headers):
        """The status and the text of the reply."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=100)
        headers = {"content-type": "application/json", **headers}
        connection.request(method, f"/api/{path}", body and json.dumps(body), headers)
        response = connection.getresponse()
        self.replies.append(text := response.read().decode())
        connection.close()
        return response.status, text

    def ask(self, method, path, body=None):
        status, text = self.send(method, path, body)
        assert status == 200, text
        return json.loads(text)

    def begin(self, game, *players):
        return self.ask("POST", "games", {"game": game, "players": players})

    def act(self, view, action, **body):
        return self.ask(
            "POST", f"games/{view['id']}/{action}", {"revision": view["revision"], **body}
        )

    def view(self, view):
        return self.ask("GET", f"games/{view['id']}")

    def thought(self, view):
        """Let the machine think, and wait for it."""
        self.act(view, "think")
        wait_until(lambda: not self.view(view)["thinking"], 300)
        return self.view(view)


class Workbench(Server):
    def __init__(self, folder, *options):
        super().__init__(folder, ("serve", *options))

    def entries(self):
        return {Path(e["folder"]).name: e for e in self.ask("GET", "snake/shelf")["entries"]}

    def run(self, key):
        return self.ask("GET", f"snake/runs/{key}")

    def wait_for(self, key, state):
        wait_until(lambda: time.sleep(0.05) or self.run(key)["state"] == state)
        return self.run(key)

    def stop_runs(self):
        """They would outlive the server, and the tests."""
        for entry in self.entries().values():
            while entry.get("state", "stopped") not in ("stopped", "finished"):
                time.sleep(0.1)
                entry |= self.ask("POST", f"snake/runs/{entry['id']}/stop")
