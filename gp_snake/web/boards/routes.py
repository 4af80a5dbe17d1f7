"""The routes of the board games. They serve only our page, and are not a public interface."""

import contextlib
import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from fastapi import APIRouter, Body, Query
from fastapi import Path as InPath
from fastapi.responses import Response
from pydantic import BaseModel, Field

from gp_snake.base.errors import InputError, needing_extra, quoted
from gp_snake.problems.boards import saving
from gp_snake.problems.boards.llm.services import (
    PRESETS,
    QWEN_REGIONS,
    is_qwen,
    key_for,
    own_address,
    read_address,
    read_key,
)
from gp_snake.web.boards.keys import Keys
from gp_snake.web.boards.referee import Referee, outcome_of
from gp_snake.web.boards.roster import Roster
from gp_snake.web.boards.store import Store

_MAX_NUMBER, _GAMES_PER_PAGE = 2**62, 50
Number = Annotated[int, InPath(ge=0, le=_MAX_NUMBER)]
Revision = Annotated[int, Body(embed=True)]
Text = Annotated[str, Field(max_length=1000)]
Json = dict[str, Any]


class NewGame(BaseModel):
    game: Text
    players: Annotated[list[Text], Field(min_length=2, max_length=2)]
    names: Annotated[list[Text], Field(min_length=2, max_length=2)] = ["", ""]


class ServiceSetting(BaseModel):
    url: Text = ""
    model: Text = ""
    key: Text | None = None  # None keeps the stored key, and "" removes it


class Preferences(BaseModel):
    candidates: bool = False
    setup: dict[Text, Text] = {}  # the form for a new game, as it was last filled in


def _game_routes(store: Store, referee: Referee) -> APIRouter:
    routes = APIRouter(prefix="/api/games")

    @routes.get("")
    def history(up_to: Annotated[int, Query(ge=0, le=_MAX_NUMBER)] = _MAX_NUMBER) -> Json:
        games = store.latest(up_to, _GAMES_PER_PAGE + 1)
        rows = [game._asdict() | {"moves": len(game.moves)} for game in games[:_GAMES_PER_PAGE]]
        return {
            "games": rows,
            "next": games[_GAMES_PER_PAGE].id if len(games) > _GAMES_PER_PAGE else None,
        }

    @routes.post("")
    def begin(new: NewGame) -> Json:
        return referee.view(referee.begin(new.game, new.players, new.names))

    @routes.get("/{number}")
    def view(
        number: Number, shown: Annotated[int | None, Query(ge=0, le=_MAX_NUMBER)] = None
    ) -> Json:
        return referee.view(number, shown)

    @routes.post("/{number}/move")
    def move(number: Number, revision: Revision, move: Annotated[Text, Body()]) -> Json:
        referee.move(number, revision, move)
        return referee.view(number)

    @routes.post("/{number}/stop")
    def stop(number: Number) -> Json:
        referee.stop(number)
        return referee.view(number)

    @routes.post("/{number}/pause")
    def pause(number: Number, paused: Annotated[bool, Body(embed=True)]) -> Json:
        referee.pause(number, paused)
        return referee.view(number)

    @routes.post("/{number}/resign")
    def resign(number: Number, side: Annotated[int, Body(embed=True, ge=0, le=1)]) -> Json:
        referee.resign(number, side)
        return referee.view(number)

    # This comes after the other actions, whose paths it would match too.
    @routes.post("/{number}/{action}")
    def act(number: Number, action: Literal["undo", "think"], revision: Revision) -> Json:
        getattr(referee, action)(number, revision)
        return referee.view(number)

    @routes.delete("/{number}")
    def delete(number: Number) -> Json:
        referee.delete(number)
        return {}

    @routes.get("/{number}/export")
    def export(number: Number) -> Response:
        stored = store.get(number)
        saved = saving.SavedGame(stored.game, stored.names, stored.moves, None)
        game = saved.replay_game()
        is_chess, games = game.name == "chess", [saved._replace(outcome=outcome_of(stored, game))]
        name = f"{game.name}-{number}.{'pgn' if is_chess else 'json'}"
        date = datetime.date.fromtimestamp(stored.began)
        content = saving.pgn_file(games, date) if is_chess else saving.games_file(games)
        headers = {"content-disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=headers, media_type="application/octet-stream")

    return routes


def _describe_service(name: str, own: dict[str, str], stored_keys: dict[str, str]) -> Json:
    preset, key = PRESETS[name], None
    url, model = own.get("url") or preset.url, own.get("model") or preset.model
    with contextlib.suppress(InputError):  # a faulty variable is reported when the model is to move
        url = url or own_address()
        key = "environment" if url and key_for(url, {}) else None
    key = "stored" if url in stored_keys else key
    regions = QWEN_REGIONS if is_qwen(preset.url) else {}
    return {"title": preset.title, "url": url, "model": model, "key": key, "regions": regions}


def _setting_routes(store: Store, keys: Keys, roster: Roster) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def services() -> dict[str, Json]:
        own, stored_keys = store.settings().get("services", {}), keys.by_address()
        return {name: _describe_service(name, own.get(name, {}), stored_keys) for name in PRESETS}

    @routes.get("/settings")
    def settings() -> Json:
        preferences = Preferences(**store.settings()).model_dump()
        offered = services()
        in_use = {each["url"] for each in offered.values()}
        spare = [url for url in keys.by_address() if url not in in_use]
        return {**roster.offer(), **preferences, "services": offered, "spare_keys": spare}

    @routes.put("/settings")
    def save_preferences(changed: Preferences) -> Json:
        store.save_settings(changed.model_dump(exclude_unset=True))
        return settings()

    @routes.put("/services/{name}")
    def save_service(name: str, setting: ServiceSetting) -> Json:
        if not (preset := PRESETS.get(name)):
            raise InputError(f"There is no preset {quoted(name)}.")
        url = read_address(setting.url.strip() or preset.url or own_address())
        before, stored = services()[name]["url"], keys.by_address()
        # A key of only spaces does not remove the stored key.
        if setting.key == "" or read_key(setting.key or ""):
            keys.save(url, setting.key or "")
        elif before in stored and url not in stored and urlsplit(before)[:2] == urlsplit(url)[:2]:
            # Only the address's path changed, so the key is carried over. It never goes to another
            # host.
            keys.save(url, stored[before])
            if sum(each["url"] == before for each in services().values()) == 1:
                keys.save(before, "")
        chosen = {"url": url, "model": setting.model.strip()}
        # Only values that differ from the preset are stored, so a later release's preset takes
        # effect.
        own = {key: value for key, value in chosen.items() if value != getattr(preset, key)}
        store.save_settings({"services": store.settings().get("services", {}) | {name: own}})
        return settings()

    @routes.post("/keys/forget")
    def forget_key(url: Annotated[Text, Body(embed=True)]) -> Json:
        keys.save(url, "")
        return settings()

    @routes.get("/chess-pieces/{letter}")
    def chess_piece(letter: Annotated[str, InPath(pattern="^[KQRBNPkqrbnp]$")]) -> Response:
        with needing_extra("Chess", "chess"):
            import chess.svg
        picture = chess.svg.piece(chess.Piece.from_symbol(letter))
        headers = {"cache-control": "max-age=86400"}
        return Response(picture, headers=headers, media_type="image/svg+xml")

    return routes


def board_routes(data: Path, runs: Sequence[Path]) -> APIRouter:
    store, keys, roster, routes = Store(data), Keys(data), Roster(runs), APIRouter()
    routes.include_router(_game_routes(store, Referee(store, keys, roster)))
    routes.include_router(_setting_routes(store, keys, roster))
    return routes
