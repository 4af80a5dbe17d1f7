"""Judging moves, and letting players think in the background.

Nothing here is locked against a second tab or a double click. Each change names the revision that
it builds on, and the store refuses any but the first; a thinker's move is just another change.
"""

import contextlib
import logging
import secrets
import time
from dataclasses import dataclass, field
from threading import Event, Lock, Thread
from typing import Any

from gp_snake.boards.game import Game, Outcome, verdict
from gp_snake.boards.games import game_after, new_game
from gp_snake.boards.players.player import Forfeit, Turn
from gp_snake.errors import InputError
from gp_snake.web.boards.keys import Keys
from gp_snake.web.boards.roster import PERSON, Roster
from gp_snake.web.boards.store import Outdated, Store, Stored, Thoughts

MAX_THINKERS = 4
_RESIGNED = "the other side resigned"
_SECONDS_TO_LOAD = 1.0  # a player that takes longer to get ready is being compiled
_REASONING_KEPT = 50_000  # the last so many characters


@dataclass
class _Thinker:
    revision: int
    abandoned: Event = field(default_factory=Event)
    reasoning: str = ""
    trouble: str | None = None
    hiring_since: float | None = field(default_factory=time.monotonic)

    def hear(self, piece: str) -> None:
        self.reasoning = (self.reasoning + piece)[-_REASONING_KEPT:]


def replayed(stored: Stored, length: int | None = None) -> Game:
    return game_after(stored.game, stored.moves[:length])


def _verdict(game: Game) -> str | None:
    return verdict(game, game.outcome) if game.outcome else None


def outcome_of(stored: Stored, game: Game) -> Outcome | None:
    """Of the whole game. A verdict that its moves do not lead to is a resignation."""
    if game.outcome or not stored.verdict or len(game.moves) < len(stored.moves):
        return game.outcome
    return Outcome(int(stored.verdict.startswith(game.sides[1])), _RESIGNED)


class Referee:
    def __init__(self, store: Store, keys: Keys, roster: Roster) -> None:
        self._store, self._keys, self._roster = store, keys, roster
        self._thinkers: dict[int, _Thinker] = {}  # by game
        self._hiring = Lock()

    def begin(self, title: str, players: list[str], names: list[str]) -> int:
        game = new_game(title)
        kinds = [self._roster.check(player, game)[0] for player in players]
        players = [PERSON if k == PERSON else p for k, p in zip(kinds, players, strict=True)]
        names = [name.strip() or player for name, player in zip(names, players, strict=True)]
        return self._store.create(game.title, players, names, _verdict(game))

    def _current(self, number: int, revision: int) -> tuple[Stored, Game]:
        if (stored := self._store.get(number)).revision != revision:
            raise Outdated
        return stored, replayed(stored)

    def _thinker(self, stored: Stored) -> _Thinker | None:
        thinker = self._thinkers.get(stored.id)
        return thinker if thinker and thinker.revision == stored.revision else None

    def _dismiss(self, stored: Stored) -> None:
        with self._hiring:
            if (thinker := self._thinkers.get(stored.id)) and thinker.revision <= stored.revision:
                self._thinkers.pop(stored.id).abandoned.set()

    def _play(self, stored: Stored, game: Game, move: str, thoughts: Thoughts) -> None:
        game.play(move)
        self._store.add_move(stored, game.moves[-1], thoughts, _verdict(game))
        self._dismiss(stored)

    def move(self, number: int, revision: int, move: str) -> None:
        """A person's move. They may also make one for a player that has failed to."""
        stored, game = self._current(number, revision)
        thinker = self._thinker(stored)
        if stored.verdict:
            raise InputError("The game is over.")
        is_open = stored.players[game.turn] == PERSON or (thinker and thinker.trouble)
        if not is_open:
            raise InputError(f"It is {stored.names[game.turn]}'s turn.")
        by_proxy = Thoughts(reasoning="[A person made this move for the player.]")
        self._play(stored, game, move, by_proxy if thinker else Thoughts())

    def undo(self, number: int, revision: int) -> None:
        """Back to a person's last turn. Between two machines: one move, and a pause.

        After a resignation, it takes back only that.
        """
        stored, game = self._current(number, revision)
        if stored.verdict and not game.outcome:
            self._store.set_verdict(stored, None)
            return
        if (length := _undone_length(stored, game)) is None:
            raise InputError("There is no move to undo.")
        self._store.rewind(stored, length, paused=PERSON not in stored.players)
        self._dismiss(stored)

    def resign(self, number: int, revision: int) -> None:
        """For the person; between two people, for the one whose turn it is."""
        stored, game = self._current(number, revision)
        if stored.verdict or PERSON not in stored.players:
            raise InputError("Only a person can resign, and only while the game goes on.")
        loser = game.turn if stored.players[game.turn] == PERSON else 1 - game.turn
        self._store.set_verdict(stored, verdict(game, Outcome(1 - loser, _RESIGNED)))
        self._dismiss(stored)

    def stop(self, number: int) -> None:
        """End the thinking without a move. The person can then try again, or make that move."""
        if (thinker := self._thinker(self._store.get(number))) and not thinker.trouble:
            thinker.trouble = "You stopped its thinking."
            thinker.abandoned.set()

    def pause(self, number: int, paused: bool) -> None:
        """Names no revision: it must get through however fast two machines play."""
        while (stored := self._store.get(number)).paused != paused:
            with contextlib.suppress(Outdated):
                self._store.rewind(stored, len(stored.moves), paused)
                self._dismiss(stored)

    def delete(self, number: int) -> None:
        stored = self._store.get(number)
        self._store.delete(number)
        self._dismiss(stored._replace(revision=stored.revision + 1))

    def think(self, number: int, revision: int) -> None:
        """Have the machine whose turn it is make one move, unless it is already at it."""
        stored, game = self._current(number, revision)
        if stored.verdict or stored.players[game.turn] == PERSON:
            raise InputError("It is no machine's turn.")
        with self._hiring:
            if (earlier := self._thinkers.get(number)) and earlier.revision > revision:
                raise Outdated
            if earlier and earlier.revision == revision and not earlier.trouble:
                return
            if earlier:
                self._thinkers.pop(number).abandoned.set()
            is_full = sum(not each.trouble for each in self._thinkers.values()) >= MAX_THINKERS
            thinker = self._thinkers[number] = _Thinker(revision)
            if is_full:
                thinker.trouble = f"{MAX_THINKERS} other games are thinking. Try again shortly."
                return
        Thread(target=self._think, args=(stored, game, thinker), daemon=True).start()

    def _think(self, stored: Stored, game: Game, thinker: _Thinker) -> None:
        name = stored.names[game.turn]
        try:
            services = self._store.settings().get("services", {})
            player, seconds, model = self._roster.hire(stored.players[game.turn], game, services)
            thinker.hiring_since = None
            if model and f"({model})" not in name:  # so History and exports say who really played
                stored.names[game.turn] = f"{name} ({model})"
            terms = secrets.randbits(64), seconds, thinker.abandoned
            turn = Turn(*terms, narrate=thinker.hear, api_keys=self._keys.by_address())
            with contextlib.closing(player):
                move, candidates = player.choose(game, turn)
            if not thinker.abandoned.is_set():
                self._play(stored, game, move, Thoughts(candidates, thinker.reasoning))
        except Outdated:
            self._dismiss(stored)
        except (Forfeit, InputError) as trouble:
            thinker.trouble = thinker.trouble or f"{name}: {str(trouble).rstrip('.')}."
        except Exception:
            logging.getLogger(__name__).exception("A player failed")
            thinker.trouble = f"{name} failed. The server's terminal says more."

    def view(self, number: int, length: int | None = None) -> dict[str, Any]:
        """The game, with its position after so many moves: by default, all."""
        stored = self._store.get(number)
        game, thinker = replayed(stored, length), self._thinker(stored)
        is_live = len(game.moves) == len(stored.moves)
        thoughts = self._store.thoughts(number, len(game.moves) - 1)
        if thinker and is_live:
            thoughts = thoughts._replace(reasoning=thinker.reasoning)
        if len(game.moves) == 1:  # the first release called an opening move the only one
            notes = [(move, note.replace("only", "centre")) for move, note in thoughts.candidates]
            thoughts = thoughts._replace(candidates=notes)
        outcome, since = outcome_of(stored, game), thinker and thinker.hiring_since
        return {
            **stored._asdict(),
            **game.picture()._asdict(),
            **thoughts._asdict(),
            "name": game.name,
            "sides": game.sides,
            "shown": len(game.moves),
            "turn": game.turn,
            "legal": game.legal_moves() if is_live and not outcome else [],
            "outcome": outcome and outcome._asdict(),
            "can_undo": is_live
            and (outcome != game.outcome or _undone_length(stored, game) is not None),
            "thinking": bool(thinker and not thinker.trouble),
            "is_compiling": bool(since and time.monotonic() - since > _SECONDS_TO_LOAD),
            "trouble": thinker and thinker.trouble,
        }


def _undone_length(stored: Stored, game: Game) -> int | None:
    last_mover = stored.players[1 - game.turn]
    length = len(stored.moves) - (2 if last_mover != PERSON and PERSON in stored.players else 1)
    return length if length >= 0 else None
