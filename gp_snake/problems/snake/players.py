"""The shipped champions and scripted players, with what their files say about them."""

import functools
from pathlib import Path
from typing import NamedTuple

from gp_snake.base.files import read_text
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree
from gp_snake.problems.snake.language import BUILT_IN


class ShippedPlayer(NamedTuple):
    name: str
    tree: Tree
    rules: str  # in the form that `--rules` accepts
    about: str  # two plain sentences on how it plays
    record: str  # its result, as `experiments/records.py` has measured it

    @property
    def is_evolved(self) -> bool:
        return self.name.startswith("best-")


def shipped_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*/*.sexp"))}


@functools.cache
def shipped_players() -> dict[str, ShippedPlayer]:
    """Return the players by name. The pages, `explain` and the docs all use these texts."""
    players = {}
    for name, path in shipped_files().items():
        text = read_text(path)
        rules, about, record = (sexpr.comment(key, text) for key in ("rules", "about", "record"))
        tree = BUILT_IN.parse(text)
        players[name] = ShippedPlayer(name, tree, rules or "standard", about or "", record or "")
    return players


def player_with(tree: Tree) -> ShippedPlayer | None:
    """Return the shipped player that has this program, or None."""
    return next((p for p in shipped_players().values() if str(p.tree) == str(tree)), None)
