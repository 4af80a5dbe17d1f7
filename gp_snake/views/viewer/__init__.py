"""The board, the lit tree and the replay's controls, built once as ES modules in this folder.

The web page imports them. A report and a notebook have no server, and get them pasted in.
"""

import re
from pathlib import Path

FOLDER = Path(__file__).parent
_MODULES = [
    "dom",
    "game",
    "overlays",
    "board",
    "tree",
    "viewer",
]  # each after those that it imports


def styles() -> str:
    return "".join((FOLDER / name).read_text("utf-8") for name in ("theme.css", "viewer.css"))


def script() -> str:
    """One module that puts a viewer into every element with a `data-game`."""
    source = "".join((FOLDER / f"{name}.js").read_text("utf-8") for name in _MODULES)
    return re.sub(r"^import .*\n|^export ", "", source, flags=re.MULTILINE) + "showEmbedded();\n"
