"""The interface of a player."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import Annotated, NamedTuple

from pydantic import Field

from gp_snake.problems.boards.game import Game

Seconds = Annotated[float, Field(gt=0, le=3600)]


class Forfeit(Exception):
    """The player cannot give a legal move. The message says why."""


class Candidate(NamedTuple):
    move: str
    note: str  # the player's assessment of the move, in a few characters


class Decision(NamedTuple):
    move: str
    candidates: tuple[Candidate, ...] = ()  # the best first


@dataclass(frozen=True)
class Turn:
    """What a player is given for choosing one move: randomness, time limits and callbacks."""

    key: int = 0  # the key of this move's random stream
    seconds: float | None = None  # a limit on top of the player's own
    abandoned: Event = field(default_factory=Event)  # once set, any legal move will do
    began: float = field(default_factory=time.monotonic)
    narrate: Callable[[str], None] = lambda piece: None  # receives reasoning as it arrives
    api_keys: Mapping[str, str] = field(default_factory=dict, repr=False)  # by address

    def seconds_left(self, own_seconds: float | None = None) -> float:
        limits = (limit for limit in (self.seconds, own_seconds) if limit is not None)
        return min(limits, default=math.inf) - (time.monotonic() - self.began)

    def is_over(self, own_seconds: float | None = None) -> bool:
        return self.abandoned.is_set() or self.seconds_left(own_seconds) <= 0


class Player(ABC):
    @abstractmethod
    def choose(self, game: Game, turn: Turn) -> Decision:
        """Choose a legal move in a game that is not over, without changing `game`."""

    def close(self) -> None:  # noqa: B027 (most players hold none)
        """Release any resources, such as a process. The player can still play afterwards."""
