"""The replay viewer: the board, the highlighted tree and the controls, as ES modules.

The web page imports the modules from the server. A report and a notebook have no server, so the
modules' source is pasted into their HTML.
"""

import re
from pathlib import Path

FOLDER = Path(__file__).parent
# Each module comes after the modules that it imports.
_MODULES = ["dom", "game", "overlays", "board", "tree", "viewer"]


def styles() -> str:
    return "".join((FOLDER / name).read_text("utf-8") for name in ("theme.css", "viewer.css"))


def script() -> str:
    """Join the modules into one script, which puts a viewer into each `data-game` element."""
    source = "".join((FOLDER / f"{name}.js").read_text("utf-8") for name in _MODULES)
    return re.sub(r"^import .*\n|^export ", "", source, flags=re.MULTILINE) + "showEmbedded();\n"
