"""Games and settings in SQLite. Each change is one transaction, committed before the reply."""

import contextlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError

FILE = "games.sqlite"
# Entry n takes a database from version n to n + 1. Append; never edit one that has been released.
_MIGRATIONS = [
    [
        """CREATE TABLE games (
            id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so an old tab finds no stranger
            game TEXT NOT NULL,
            players TEXT NOT NULL,  -- JSON, by side, as are the names
            names TEXT NOT NULL,
            began REAL NOT NULL,
            revision INTEGER NOT NULL DEFAULT 0,
            paused INTEGER NOT NULL DEFAULT 0,
            verdict TEXT)""",
        """CREATE TABLE moves (
            game INTEGER NOT NULL REFERENCES games ON DELETE CASCADE,
            ply INTEGER NOT NULL,
            move TEXT NOT NULL,
            candidates TEXT NOT NULL,
            reasoning TEXT NOT NULL,
            PRIMARY KEY (game, ply))""",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    ]
]


class NoSuchGame(InputError):
    def __init__(self) -> None:
        super().__init__("There is no such game. It may have been deleted.")


class Outdated(InputError):
    def __init__(self) -> None:
        super().__init__("The game changed in the meantime, so your action was not applied.")


class Stored(NamedTuple):
    id: int
    game: str
    players: list[str]
    names: list[str]
    began: float
    revision: int  # grows with every change; a change must name the revision that it builds on
    paused: bool
    verdict: str | None
    moves: list[str]


class Thoughts(NamedTuple):
    """What a player had in mind for one move."""

    candidates: Sequence[Sequence[str]] = ()
    reasoning: str = ""


class Store:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        try:
            with self._transaction() as db:
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if version > len(_MIGRATIONS):
                    problem = f"has a newer format ({version}). Upgrade gp-snake"
                    raise InputError(f"{self._path} {problem}.")
                if not version and db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise sqlite3.DatabaseError("it is another program's database")
                for number, statements in enumerate(_MIGRATIONS[version:], version + 1):
                    for statement in [*statements, f"PRAGMA user_version = {number}"]:
                        db.execute(statement)
        except sqlite3.Error as error:
            advice = "Nothing in it was changed. Choose another folder with --data."
            raise InputError(f"Cannot use {self._path}: {error}. {advice}") from None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        db = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        with contextlib.closing(db), db:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextlib.contextmanager
    def _revising(self, game: Stored, verdict: str | None) -> Iterator[sqlite3.Connection]:
        """Open a transaction that advances the game's revision. Raise Outdated if it is stale."""
        with self._transaction() as db:
            change = "UPDATE games SET revision = revision + 1, verdict = ?"
            values = verdict, game.id, game.revision
            if not db.execute(f"{change} WHERE id = ? AND revision = ?", values).rowcount:
                raise Outdated
            yield db

    def create(self, game: str, players: list[str], names: list[str], verdict: str | None) -> int:
        with self._transaction() as db:
            row = game, json.dumps(players), json.dumps(names), time.time(), verdict
            columns = "games (game, players, names, began, verdict)"
            return db.execute(f"INSERT INTO {columns} VALUES (?, ?, ?, ?, ?)", row).lastrowid or 0

    def latest(self, up_to: int, count: int) -> list[Stored]:
        with self._transaction() as db:
            query = "SELECT * FROM games WHERE id <= ? ORDER BY id DESC LIMIT ?"
            games = []
            for row in db.execute(query, (up_to, count)).fetchall():
                number, game, players, names, began, revision, paused, verdict = row
                moves = db.execute("SELECT move FROM moves WHERE game = ? ORDER BY ply", (number,))
                sides = json.loads(players), json.loads(names)
                state = began, revision, bool(paused), verdict, [move for (move,) in moves]
                games.append(Stored._make((number, game, *sides, *state)))
            return games

    def get(self, number: int) -> Stored:
        found = self.latest(number, 1)
        if not found or found[0].id != number:
            raise NoSuchGame
        return found[0]

    def thoughts(self, number: int, ply: int) -> Thoughts:
        with self._transaction() as db:
            query = "SELECT candidates, reasoning FROM moves WHERE game = ? AND ply = ?"
            row = db.execute(query, (number, ply)).fetchone()
        return Thoughts(json.loads(row[0]), row[1]) if row else Thoughts()

    def plies_with(self, number: int, reasoning: str) -> list[int]:
        with self._transaction() as db:
            query = "SELECT ply FROM moves WHERE game = ? AND reasoning = ?"
            return [ply for (ply,) in db.execute(query, (number, reasoning))]

    def add_move(self, game: Stored, move: str, thoughts: Thoughts, verdict: str | None) -> None:
        row = game.id, len(game.moves), move, json.dumps(thoughts.candidates), thoughts.reasoning
        with self._revising(game, verdict) as db:
            db.execute("INSERT INTO moves VALUES (?, ?, ?, ?, ?)", row)
            db.execute("UPDATE games SET names = ? WHERE id = ?", (json.dumps(game.names), game.id))

    def set_verdict(self, game: Stored, verdict: str | None) -> None:
        """Record a resignation, which the moves do not show, or take one back with None."""
        with self._revising(game, verdict):
            pass

    def rewind(self, game: Stored, length: int, paused: bool) -> None:
        """Keep only the first `length` moves, and set whether the game is paused."""
        with self._revising(game, game.verdict if length == len(game.moves) else None) as db:
            db.execute("DELETE FROM moves WHERE game = ? AND ply >= ?", (game.id, length))
            db.execute("UPDATE games SET paused = ? WHERE id = ?", (paused, game.id))

    def delete(self, number: int) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM games WHERE id = ?", (number,))

    def settings(self) -> dict[str, Any]:
        with self._transaction() as db:
            return {name: json.loads(value) for name, value in db.execute("SELECT * FROM settings")}

    def save_settings(self, changed: dict[str, Any]) -> None:
        with self._transaction() as db:
            rows = [(name, json.dumps(value)) for name, value in changed.items()]
            db.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)
