"""A game as an animated GIF. Pillow comes with matplotlib."""

import io
from collections.abc import Iterator
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from gp_snake.snake.game import Game, Trace
from gp_snake.snake.rules import Cell, Rules

MAX_FRAMES = 600  # a longer game shows every second, third, ... move
_PALETTE = bytes.fromhex("101820 1c2833 2ecc71 eafff3 ff5a4d d5dde5")
_FRAME, _BOARD, _BODY, _HEAD, _FOOD, _TEXT = range(6)
_BOARD_PIXELS, _MARGIN, _CAPTION = 320, 8, 22
_FRAME_MS, _LAST_FRAME_MS = 40, 2000


class Painter:
    """Draws the positions of games under some rules."""

    def __init__(self, rules: Rules) -> None:
        self._side = max(2, _BOARD_PIXELS // max(rules.width, rules.height))
        width, height = rules.width * self._side, rules.height * self._side
        size = max(width, 240) + 2 * _MARGIN, height + 2 * _MARGIN + _CAPTION
        self._empty = Image.new("P", size, _FRAME)
        self._empty.putpalette(_PALETTE)
        self._corner = left, top = (size[0] - width) // 2, _MARGIN + _CAPTION
        board = left, top, left + width - 1, top + height - 1
        ImageDraw.Draw(self._empty).rectangle(board, _BOARD)
        self._font = ImageFont.load_default(14)

    def _box(self, one: Cell, other: Cell) -> tuple[int, int, int, int]:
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


def _frames(trace: Trace, rules: Rules) -> Iterator[Image.Image]:
    painter, stride = Painter(rules), 1 + len(trace.moves) // MAX_FRAMES
    for game in trace.replay(rules):
        if game.time == len(trace.moves):
            yield painter.frame(game, trace.ending)
        elif game.time % stride == 0:
            yield painter.frame(game)


def animated_gif(trace: Trace, rules: Rules) -> bytes:
    first, *rest = _frames(trace, rules)
    durations = [*[_FRAME_MS] * len(rest), _LAST_FRAME_MS]
    stream = io.BytesIO()
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return stream.getvalue()
