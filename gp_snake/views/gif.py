"""A game as an animated GIF. It is drawn with Pillow, which is installed with matplotlib."""

import io
import logging
import math
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from gp_snake.base.errors import InputError
from gp_snake.problems.snake.game import Game, Trace
from gp_snake.problems.snake.rules import Cell, Rules
from gp_snake.views.stretch import Stretch

MAX_FRAMES, _USUAL_FRAMES = 3000, 600
_PALETTE = bytes.fromhex("101820 1c2833 2ecc71 eafff3 ff5a4d d5dde5 66747f")
_FRAME, _BOARD, _BODY, _HEAD, _FOOD, _TEXT, _WALL = range(7)
_BOARD_PIXELS, _MARGIN, _CAPTION = 320, 8, 22
_FRAME_MS, _LAST_FRAME_MS = 40, 2000
_SHORTEST_FRAME_MS = 20  # browsers slow a shorter frame down

log = logging.getLogger(__name__)


class Painter:
    """Draws positions of Snake games that are played under the given rules."""

    def __init__(self, rules: Rules) -> None:
        self._side = max(2, _BOARD_PIXELS // max(rules.width, rules.height))
        width, height = rules.width * self._side, rules.height * self._side
        size = max(width, 240) + 2 * _MARGIN, height + 2 * _MARGIN + _CAPTION
        self._empty = Image.new("P", size, _FRAME)
        self._empty.putpalette(_PALETTE)
        self._corner = left, top = (size[0] - width) // 2, _MARGIN + _CAPTION
        board = left, top, left + width - 1, top + height - 1
        draw, side = ImageDraw.Draw(self._empty), self._side
        draw.rectangle(board, _BOARD)
        for x, y in ((left + x * side, top + y * side) for x, y in rules.walls):
            draw.rectangle((x, y, x + side - 1, y + side - 1), _WALL)
        self._font = ImageFont.load_default(14)

    def _box(self, one: Cell, other: Cell) -> tuple[int, int, int, int]:
        """Return the pixel rectangle that covers two adjacent cells, or one, less a margin."""
        (x0, y0), (x1, y1) = sorted([one, other])
        (left, top), side = self._corner, self._side
        near, far = side // 6, side - 1 - side // 6
        return (
            left + x0 * side + near,
            top + y0 * side + near,
            left + x1 * side + far,
            top + y1 * side + far,
        )

    def frame(self, game: Game, ending: str | None = None) -> Image.Image:
        image = self._empty.copy()
        draw, body = ImageDraw.Draw(image), list(game.body)
        for cell, behind in pairwise(body):
            draw.rectangle(self._box(cell, behind), _BODY)
        draw.ellipse(self._box(game.food, game.food), _FOOD)
        draw.rectangle(self._box(game.head, game.head), _HEAD)
        caption = f"length {len(body)}   move {game.time}   {ending or ''}"
        draw.text((_MARGIN, _MARGIN - 2), caption, _TEXT, self._font)
        return image


def _frame_timing(moves: int, speed: int | None) -> tuple[int, int]:
    """Return the number of moves in each frame, and each frame's duration in milliseconds.

    The duration is a multiple of 10, since a GIF counts hundredths of a second.
    """
    if speed is None:
        stride = 1 + moves // _USUAL_FRAMES
        if stride > 1:
            log.info(
                "The GIF jumps %d moves a frame. For a smooth one, choose --moves or --speed.",
                stride,
            )
        return stride, _FRAME_MS
    stride = math.ceil(speed * _SHORTEST_FRAME_MS / 1000)
    if moves // stride > MAX_FRAMES:
        raise InputError(
            f"{moves:,} moves at {speed:,} a second pass the limit of {MAX_FRAMES:,} frames. "
            "Choose fewer moves, or a higher speed."
        )
    return stride, 10 * round(100 * stride / speed)


def animated_gif(
    trace: Trace,
    rules: Rules,
    stretch: Stretch = Stretch(),
    speed: int | None = None,
) -> bytes:
    """Return the game, or the given stretch of it, as the contents of a GIF file.

    `speed` is in moves a second. Without a speed, a long game skips moves to keep the GIF short.
    """
    painter, shown = Painter(rules), stretch.within(trace)
    stride, milliseconds = _frame_timing(len(shown) - 1, speed)
    first, *rest = (
        painter.frame(game, trace.ending if game.time == len(trace.moves) else None)
        for game in stretch.positions(trace, rules)
        if (game.time - shown.start) % stride == 0 or game.time == shown[-1]
    )
    durations = [*[milliseconds] * len(rest), _LAST_FRAME_MS]
    stream = io.BytesIO()
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return stream.getvalue()
