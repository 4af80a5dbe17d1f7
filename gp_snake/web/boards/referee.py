"""Checking moves, and letting computer players think in background threads.

No lock guards against a second tab or a double click. Instead each change names the revision of the
game that it builds on, and the store accepts only the first change to each revision. A computer
player's move is a change like any other.
"""

import contextlib
import logging
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event, Lock, Thread
from typing import Any

from gp_snake.base.errors import InputError
from gp_snake.problems.boards.game import Game, Outcome, verdict
from gp_snake.problems.boards.games import game_after, new_game
from gp_snake.problems.boards.players.player import Forfeit, Turn
from gp_snake.web.boards.keys import Keys
from gp_snake.web.boards.roster import PERSON, Roster
from gp_snake.web.boards.store import Outdated, Store, Stored, Thoughts

MAX_THINKERS = 4
_RESIGNED = "the other side resigned"
_BY_PERSON = "[A person made this move for the player.]"  # stored as the move's reasoning
_SECONDS_TO_LOAD = 1.0  # a player that takes longer to load is shown as compiling
_REASONING_KEPT = 50_000  # only the last characters of the reasoning are kept, up to this number


@dataclass
class _Thinker:
    """The state of one computer player's background work on one move."""

    revision: int
    abandoned: Event = field(default_factory=Event)
    reasoning: str = ""
    trouble: str | None = None
    loading_since: float | None = field(default_factory=time.monotonic)

    def add_reasoning(self, piece: str) -> None:
        self.reasoning = (self.reasoning + piece)[-_REASONING_KEPT:]


def replay_game(stored: Stored, length: int | None = None) -> Game:
    return game_after(stored.game, stored.moves[:length])


def _verdict(game: Game) -> str | None:
    return verdict(game, game.outcome) if game.outcome else None


def outcome_of(stored: Stored, game: Game) -> Outcome | None:
    """Return the outcome at `game`'s position, which may be an earlier one of `stored`.

    A stored verdict that the moves do not lead to is a resignation.
    """
    if game.outcome or not stored.verdict or len(game.moves) < len(stored.moves):
        return game.outcome
    return Outcome(int(stored.verdict.startswith(game.sides[1])), _RESIGNED)


class Referee:
    def __init__(self, store: Store, keys: Keys, roster: Roster) -> None:
        self._store, self._keys, self._roster = store, keys, roster
        self._thinkers: dict[int, _Thinker] = {}  # by game
        self._thinkers_lock = Lock()

    def begin(self, title: str, players: list[str], names: list[str]) -> int:
        game = new_game(title)
        kinds = [self._roster.check(player, game)[0] for player in players]
        players = [PERSON if k == PERSON else p for k, p in zip(kinds, players, strict=True)]
        names = [name.strip() or player for name, player in zip(names, players, strict=True)]
        return self._store.create(game.title, players, names, _verdict(game))

    def _load_revision(self, number: int, revision: int) -> tuple[Stored, Game]:
        if (stored := self._store.get(number)).revision != revision:
            raise Outdated
        return stored, replay_game(stored)

    def _current_thinker(self, stored: Stored) -> _Thinker | None:
        thinker = self._thinkers.get(stored.id)
        return thinker if thinker and thinker.revision == stored.revision else None

    def _cancel_thinker(self, stored: Stored) -> None:
        with self._thinkers_lock:
            if (thinker := self._thinkers.get(stored.id)) and thinker.revision <= stored.revision:
                self._thinkers.pop(stored.id).abandoned.set()

    def _play(self, stored: Stored, game: Game, move: str, thoughts: Thoughts) -> None:
        game.play(move)
        self._store.add_move(stored, game.moves[-1], thoughts, _verdict(game))
        self._cancel_thinker(stored)

    def move(self, number: int, revision: int, move: str) -> None:
        """Make a person's move. A person may also move for a computer player that has failed."""
        stored, game = self._load_revision(number, revision)
        thinker = self._current_thinker(stored)
        if stored.verdict:
            raise InputError("The game is over.")
        person_may_move = stored.players[game.turn] == PERSON or (thinker and thinker.trouble)
        if not person_may_move:
            raise InputError(f"It is {stored.names[game.turn]}'s turn.")
        self._play(stored, game, move, Thoughts(reasoning=_BY_PERSON) if thinker else Thoughts())

    def undo(self, number: int, revision: int) -> None:
        """Go back to a person's last turn. With two computer players, undo one move and pause.

        After a resignation, only the resignation is taken back. Two computer players move on
        faster than a person can press a button, so for them any revision will do.
        """
        while PERSON not in (latest := self._store.get(number)).players:
            with contextlib.suppress(Outdated):
                return self._undo(number, latest.revision)
        return self._undo(number, revision)

    def _undo(self, number: int, revision: int) -> None:
        stored, game = self._load_revision(number, revision)
        if stored.verdict and not game.outcome:
            self._store.set_verdict(stored, None)
            return
        if (length := _length_after_undo(stored, game)) is None:
            raise InputError("There is no move to undo.")
        self._store.rewind(stored, length, paused=PERSON not in stored.players)
        self._cancel_thinker(stored)

    def resign(self, number: int, side: int) -> None:
        """Resign for the person on this side, whatever moves have been made in the meantime."""
        while True:
            stored = self._store.get(number)
            if stored.verdict or stored.players[side] != PERSON:
                raise InputError("Only a person can resign, and only while the game goes on.")
            with contextlib.suppress(Outdated):
                outcome = Outcome(1 - side, _RESIGNED)
                self._store.set_verdict(stored, verdict(replay_game(stored), outcome))
                return self._cancel_thinker(stored)

    def stop(self, number: int) -> None:
        """End the thinking without a move. The person can then try again, or make that move."""
        if (thinker := self._current_thinker(self._store.get(number))) and not thinker.trouble:
            thinker.trouble = "You stopped its thinking."
            thinker.abandoned.set()

    def pause(self, number: int, paused: bool) -> None:
        """Pause or resume. This takes no revision, so it succeeds however fast computers move."""
        while (stored := self._store.get(number)).paused != paused:
            with contextlib.suppress(Outdated):
                self._store.rewind(stored, len(stored.moves), paused)
                self._cancel_thinker(stored)

    def delete(self, number: int) -> None:
        stored = self._store.get(number)
        self._store.delete(number)
        self._cancel_thinker(stored._replace(revision=stored.revision + 1))

    def think(self, number: int, revision: int) -> None:
        """Start the computer player whose turn it is on one move, unless it is already thinking."""
        stored, game = self._load_revision(number, revision)
        if stored.verdict or stored.players[game.turn] == PERSON:
            raise InputError("It is not a computer player's turn.")
        with self._thinkers_lock:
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
            player, seconds, model = self._roster.load_player(
                stored.players[game.turn], game, services
            )
            thinker.loading_since = None
            # Add the model's name, so that History and exports say which model played.
            if model and f"({model})" not in name:
                stored.names[game.turn] = f"{name} ({model})"
            terms = secrets.randbits(64), seconds, thinker.abandoned
            turn = Turn(*terms, narrate=thinker.add_reasoning, api_keys=self._keys.by_address())
            with contextlib.closing(player):
                move, candidates = player.choose(game, turn)
            if not thinker.abandoned.is_set():
                self._play(stored, game, move, Thoughts(candidates, thinker.reasoning))
        except Outdated:
            self._cancel_thinker(stored)
        except (Forfeit, InputError) as trouble:
            thinker.trouble = thinker.trouble or f"{name}: {str(trouble).rstrip('.')}."
        except Exception:
            logging.getLogger(__name__).exception("A player failed")
            thinker.trouble = f"{name} failed. The server's terminal says more."

    def view(self, number: int, length: int | None = None) -> dict[str, Any]:
        """Return the game for the page, at the position after `length` moves (by default all)."""
        stored = self._store.get(number)
        game, thinker = replay_game(stored, length), self._current_thinker(stored)
        is_live = len(game.moves) == len(stored.moves)
        thoughts = self._store.thoughts(number, len(game.moves) - 1)
        if thinker and is_live and stored.players[game.turn].startswith("llm"):
            thoughts = thoughts._replace(reasoning=thinker.reasoning)
        elif not thoughts.reasoning:  # a model's reasoning stays in view during the reply to it
            earlier = self._store.thoughts(number, len(game.moves) - 2)
            thoughts = thoughts._replace(reasoning=earlier.reasoning)
        # Games stored by the first release have the note "only" on the first move, for "centre".
        if len(game.moves) == 1:
            notes = [(move, note.replace("only", "centre")) for move, note in thoughts.candidates]
            thoughts = thoughts._replace(candidates=notes)
        outcome, since = outcome_of(stored, game), thinker and thinker.loading_since
        return {
            **stored._asdict(),
            **game.picture()._asdict(),
            "reasoning": thoughts.reasoning,
            "candidates": _with_notation(thoughts.candidates, stored, len(game.moves) - 1),
            "made_by_person": self._store.plies_with(number, _BY_PERSON),
            "name": game.name,
            "sides": game.sides,
            "shown": len(game.moves),
            "turn": game.turn,
            "legal": game.legal_moves() if is_live and not outcome else [],
            "outcome": outcome and outcome._asdict(),
            "can_undo": is_live
            and (outcome != game.outcome or _length_after_undo(stored, game) is not None),
            "thinking": bool(thinker and not thinker.trouble),
            "is_compiling": bool(since and time.monotonic() - since > _SECONDS_TO_LOAD),
            "trouble": thinker and thinker.trouble,
        }


def _with_notation(
    candidates: Sequence[Sequence[str]], stored: Stored, ply: int
) -> list[tuple[str, str, str]]:
    """Return each candidate for a ply as its move, its note, and the move as the list writes it."""
    if not candidates:
        return []
    game, written = replay_game(stored, ply), []
    for move, note in candidates:
        game.play(move)
        written.append((move, note, game.moves[-1]))
        game.undo()
    return written


def _length_after_undo(stored: Stored, game: Game) -> int | None:
    """Return the number of moves that an undo would leave, or None if there is none to undo."""
    last_mover = stored.players[1 - game.turn]
    length = len(stored.moves) - (2 if last_mover != PERSON and PERSON in stored.players else 1)
    return length if length >= 0 else None
