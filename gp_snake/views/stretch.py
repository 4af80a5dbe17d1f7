"""The range of a game's moves that an animation shows."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gp_snake.base.errors import InputError, quoted
from gp_snake.problems.snake.game import Game, Trace
from gp_snake.problems.snake.rules import Rules


class Stretch(NamedTuple):
    first: int = 0
    last: int | None = None  # None for the game's end

    def within(self, trace: Trace) -> range:
        """Return the move numbers of the positions to show.

        Raises:
            InputError: The game ends before the stretch begins.
        """
        moves = len(trace.moves)
        if self.first > moves:
            raise InputError(f"The game has {moves:,} moves, so nothing begins at {self.first:,}.")
        return range(self.first, 1 + (moves if self.last is None else min(self.last, moves)))

    def positions(self, trace: Trace, rules: Rules) -> Iterator[Game]:
        shown = self.within(trace)
        return islice(trace.replay(rules), shown.start, shown.stop)


def read_stretch(text: str | None) -> Stretch:
    """Read a range of moves such as `500-900`. Either end may be left out."""
    found = re.fullmatch(
        r"(\d{0,9})(?:[-:\u2013]|\.\.)(\d{0,9})", re.sub(r"[\s,_]", "", text or "-")
    )
    if not found or (found[2] and int(found[1] or 0) > int(found[2])):
        raise InputError(f"A stretch of moves is like 500-900, 500- or -900; not {quoted(text)}.")
    return Stretch(int(found[1] or 0), int(found[2]) if found[2] else None)
