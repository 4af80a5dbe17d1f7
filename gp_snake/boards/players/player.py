"""What a player is."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import Annotated, NamedTuple, Protocol

from pydantic import Field

from gp_snake.boards.game import Game

Seconds = Annotated[float, Field(gt=0, le=3600)]


class Forfeit(Exception):
    """The player cannot give a legal move. The message says why."""


class Candidate(NamedTuple):
    move: str
    note: str  # what the player thinks of it, in a few characters


class Decision(NamedTuple):
    move: str
    candidates: tuple[Candidate, ...] = ()  # the best first


@dataclass(frozen=True)
class Turn:
    """The terms on which one move is chosen."""

    key: int = 0  # of its random stream
    seconds: float | None = None  # a limit on top of the player's own
    abandoned: Event = field(default_factory=Event)  # once set, any legal move will do
    began: float = field(default_factory=time.monotonic)
    narrate: Callable[[str], None] = lambda piece: None  # takes a player's reasoning as it comes
    api_keys: Mapping[str, str] = field(default_factory=dict, repr=False)  # by address

    def seconds_left(self, own_seconds: float | None = None) -> float:
        limits = (limit for limit in (self.seconds, own_seconds) if limit is not None)
        return min(limits, default=math.inf) - (time.monotonic() - self.began)

    def is_over(self, own_seconds: float | None = None) -> bool:
        return self.abandoned.is_set() or self.seconds_left(own_seconds) <= 0


class Player(Protocol):
    def choose(self, game: Game, turn: Turn) -> Decision:
        """A legal move in a game that is not over, which is left as it was."""

    def close(self) -> None:
        """Release whatever it has started. It can still play afterwards."""
