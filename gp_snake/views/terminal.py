"""A game played back in the terminal."""

import time

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gp_snake.problems.snake.game import UNFINISHED, Game, Trace
from gp_snake.problems.snake.rules import Rules
from gp_snake.views.stretch import Stretch

_FRAMES_PER_SECOND = 30
_ENDINGS = {
    "wall": "hit the wall",
    "body": "hit its own body",
    "starved": "starved",
    "won": "filled the board",
    UNFINISHED: "and still going",
}


def _frame(game: Game, ending: str = "") -> Text:
    """Draw one position, with two characters for each cell so that the cells look square.

    Walls, body, food and head have different characters, so the board can be read without colour.
    """
    signs = dict.fromkeys(game.rules.walls, ("##", "dim"))
    signs |= dict.fromkeys(game.body, ("[]", "black on green"))
    signs |= {game.food: ("()", "bold red"), game.head: ("@@", "black on bright_white")}
    edge = "+" + "--" * game.rules.width + "+\n"
    text = Text(edge, no_wrap=True, overflow="crop")
    for y in range(game.rules.height):
        text.append("|")
        for x in range(game.rules.width):
            text.append(*signs.get((x, y), ("  ", "")))
        text.append("|\n")
    text.append(f"{edge}length {len(game.body)}, move {game.time}{ending and ', ' + ending}")
    return text


def watch(
    trace: Trace,
    rules: Rules,
    console: Console,
    moves_per_second: float,
    stretch: Stretch = Stretch(),
) -> None:
    """Animate the game. If the output is not a terminal, print only the last position."""
    positions = stretch.positions(trace, rules)
    game = next(positions)
    if console.is_terminal and not console.is_dumb_terminal:
        stride, began = max(1, round(moves_per_second / _FRAMES_PER_SECOND)), time.monotonic()
        with Live(_frame(game), console=console, auto_refresh=False, transient=True) as live:
            for game in positions:
                if game.time % stride == 0:
                    due = began + (game.time - stretch.first) / moves_per_second
                    time.sleep(max(0, due - time.monotonic()))
                    live.update(_frame(game), refresh=True)
    else:
        for game in positions:  # noqa: B007
            pass
    ending = trace.ending if game.time == len(trace.moves) else UNFINISHED
    console.print(_frame(game, _ENDINGS[ending]), soft_wrap=True)
