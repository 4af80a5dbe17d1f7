"""The pages in a second browser, driven by Marionette, since Playwright needs its own build."""

import json
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from support import wait_until

pytestmark = pytest.mark.full


class Firefox:
    """Marionette sends each message as its length, a colon, and JSON."""

    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()  # the greeting
        self.send("NewSession")
        self.send("SetTimeouts", implicit=120_000)  # the first game may have to be compiled

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def find(self, selector):
        (element,) = self.send("FindElement", using="css selector", value=selector)[
            "value"
        ].values()
        return element

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def text(self, selector):
        return self.send("GetElementText", id=self.find(selector))["value"]


@pytest.fixture
def firefox():
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")
    (profile := Path("profile").absolute()).mkdir()
    # Without DNS, Firefox cannot call its maker's services.
    preferences = {
        "marionette.port": 0,
        "ui.prefersReducedMotion": 1,
        "network.dns.disabled": "true",
    }
    lines = (f'user_pref("{name}", {value});\n' for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    port = profile / "MarionetteActivePort"
    with subprocess.Popen([program, "--headless", "--marionette", "--profile", profile]) as process:
        try:
            wait_until(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 200) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()


def test_firefox_opens_a_run_steps_through_its_replay_and_plays_a_board_game(firefox, workbench):
    firefox.send("Navigate", url=f"{workbench.url}/#run/{workbench.entries()['finished']['id']}")
    assert "The champion, from generation" in firefox.text(".best h2")
    assert firefox.send("GetElementRect", id=firefox.find(".chart .curve"))["width"] > 100
    firefox.click("[aria-label=Step]")
    assert firefox.text(".viewer output").startswith("Move 1 of")
    assert firefox.send("GetElementRect", id=firefox.find(".tree .lit"))["width"] > 20

    game = workbench.begin("tictactoe", "person", "random")
    firefox.send("Navigate", url=f"{workbench.url}/boards.html#game/{game['id']}")
    firefox.click("[data-cell=b2] .area")
    firefox.find(".moves li:nth-child(2)")
    assert firefox.text(".moves li") == "b2"
