"""The games and players that the page may ask for.

The page can never run an engine's program, and can use only the folders that the server offers.
"""

import contextlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, quoted
from gp_snake.base.files import read_text
from gp_snake.base.paths import option_value, readable
from gp_snake.config.problems import stated_problem
from gp_snake.problems.boards import options
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.llm.services import PRESETS, service_for
from gp_snake.problems.boards.players import PLAYERS
from gp_snake.problems.boards.players.player import Player

PERSON = "person"
SEARCH_SECONDS, MODEL_SECONDS = 60, 600  # time limits for one move
_ROWS, _ALL = ["gomoku", "tictactoe"], ["gomoku", "tictactoe", "chess"]
_TITLES = {"gomoku": "Gomoku", "tictactoe": "Tic-tac-toe", "chess": "Chess"}


class Kind(NamedTuple):
    title: str
    games: list[str]
    dial: dict[str, Any] | None = None  # the one numeric option that the page lets the user set
    needs: str | None = None  # a module that must be installed


class LoadedPlayer(NamedTuple):
    player: Player
    seconds: int  # the time limit for one move
    model: str | None  # the name of a language model


def _dial(option: str, label: str, least: float, usual: float, most: float) -> dict[str, Any]:
    return {"option": option, "label": label, "min": least, "value": usual, "max": most}


_DEPTH = _dial("depth", "Depth", 1, 2, 9)
_KINDS = {
    PERSON: Kind("Person", _ALL),
    "minimax": Kind("Minimax", _ROWS, _DEPTH),
    "mcts": Kind("Monte Carlo", _ROWS, _dial("seconds", "Seconds", 0.1, 5, SEARCH_SECONDS)),
    "evolved": Kind("Evolved", _ROWS, _DEPTH),
    "network": Kind("Network", ["chess"], _dial("temperature", "Variety", 0, 0, 2), "torch"),
    "random": Kind("Random", _ALL),
    "llm": Kind("Language model", _ALL, _dial("seconds", "Time limit", 5, 180, 600), "openai"),
}
_FOLDER_OPTIONS = {"evolved": "run", "network": "model"}


def _player_in(folder: Path) -> str | None:
    """Return the player that can use this folder, "network" or "evolved", or None."""
    with contextlib.suppress(InputError, OSError):
        if (folder / "model.safetensors").is_file() and (folder / "model.json").is_file():
            return "network"
        if stated_problem(read_text(folder / "champion.sexp")) == "gomoku":
            return "evolved"
    return None


class Roster:
    def __init__(self, places: Sequence[Path]) -> None:
        self._places = [Path(os.path.abspath(place)) for place in places]

    def _folders(self) -> dict[str, str]:
        """Map each run or model folder, at or just below the given places, to its player's name."""
        folders = (each for place in self._places for each in [place, *sorted(place.glob("*/"))])
        # A path that is not valid text cannot be sent as JSON.
        named = (folder for folder in folders if readable(folder) == str(folder))
        return {str(folder): name for folder in named if (name := _player_in(folder))}

    def offer(self) -> dict[str, Any]:
        rows = [(name, name, kind.title) for name, kind in _KINDS.items() if name != "llm"]
        rows += [("mcts", "mcts:playouts=tactical", "Monte Carlo, tactical")]
        folders = self._folders()
        names = Counter(Path(folder).name for folder in folders)
        for folder, name in folders.items():
            label = os.path.relpath(folder) if names[Path(folder).name] > 1 else Path(folder).name
            player = f"{name}:{_FOLDER_OPTIONS[name]}={option_value(folder)}"
            rows.append((name, player, f"{_KINDS[name].title}: {label}"))
        rows += [("llm", f"llm:preset={name}", each.title) for name, each in PRESETS.items()]
        players = [
            {"player": player, "title": title, "games": kind.games, "dial": kind.dial}
            for name, player, title in sorted(rows, key=lambda row: list(_KINDS).index(row[0]))
            if not (kind := _KINDS[name]).needs or find_spec(kind.needs)
        ]
        games = {name: title for name, title in _TITLES.items() if name in _ROWS or find_spec(name)}
        return {"games": games, "players": players}

    def check(self, player: str, game: Game) -> tuple[str, dict[str, Any]]:
        """Return the player's name and options. Raise InputError if the page may not use it."""
        if player.partition(":")[0].strip().lower() == "engine":
            raise InputError("The page cannot run programs. Use `gp-snake board play` for engines.")
        named = options.split(player, "player", _KINDS)
        if game.name not in _KINDS[named.name].games:
            raise InputError(f"{named.name} does not play {game.name}.")
        if named.name == PERSON:
            return PERSON, {}
        values = options.keywords_for(named, PLAYERS[named.name])
        folder = values.get(_FOLDER_OPTIONS.get(named.name, ""))
        if folder and self._folders().get(folder) != named.name:
            raise InputError(f"{quoted(folder, 200)} is not among the server's runs: see --runs.")
        if (values.get("seconds") or 0) > (most := seconds_for(named.name)):
            raise InputError(f"{named.name} may think for at most {most} seconds here.")
        if named.name == "llm" and values.keys() & {"url", "model", "region"}:
            raise InputError("A language model's address and name are chosen in Settings.")
        return named.name, values

    def load_player(self, player: str, game: Game, services: Mapping[str, Any]) -> LoadedPlayer:
        """Make the player. `services` is applied each time, so a corrected setting takes effect."""
        name, values = self.check(player, game)
        model = None
        if name == "llm":
            preset = values.get("preset", "custom")
            values |= services.get(preset, {})
            if preset == "custom" and not values.get("model"):
                raise InputError("Enter this model's address and name in Settings.")
            model = service_for(preset, values.get("url"), values.get("model")).model
        return LoadedPlayer(PLAYERS[name](game, **values), seconds_for(name), model)


def seconds_for(name: str) -> int:
    return MODEL_SECONDS if name == "llm" else SEARCH_SECONDS
