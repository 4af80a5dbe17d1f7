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


def _frames(trace: Trace, rules: Rules) -> Iterator[Image.Image]:
    side = max(2, _BOARD_PIXELS // max(rules.width, rules.height))
    width, height = rules.width * side, rules.height * side
    empty = Image.new("P", (max(width, 240) + 2 * _MARGIN, height + 2 * _MARGIN + _CAPTION), _FRAME)
    empty.putpalette(_PALETTE)
    left, top, gap = (empty.width - width) // 2, _MARGIN + _CAPTION, side // 6
    ImageDraw.Draw(empty).rectangle((left, top, left + width - 1, top + height - 1), _BOARD)
    font = ImageFont.load_default(14)

    def box(one: Cell, other: Cell) -> tuple[int, int, int, int]:
        (x0, y0), (x1, y1) = sorted([one, other])
        far = side - 1 - gap
        return (
            left + x0 * side + gap,
            top + y0 * side + gap,
            left + x1 * side + far,
            top + y1 * side + far,
        )

    def frame(game: Game, ending: str) -> Image.Image:
        image = empty.copy()
        draw, body = ImageDraw.Draw(image), list(game.body)
        for cell, behind in pairwise(body):
            draw.rectangle(box(cell, behind), _BODY)
        draw.ellipse(box(game.food, game.food), _FOOD)
        draw.rectangle(box(game.head, game.head), _HEAD)
        draw.text(
            (_MARGIN, _MARGIN - 2), f"length {len(body)}   move {game.time}   {ending}", _TEXT, font
        )
        return image

    stride = 1 + len(trace.moves) // MAX_FRAMES
    for game in trace.replay(rules):
        if game.time == len(trace.moves):
            yield frame(game, trace.ending)
        elif game.time % stride == 0:
            yield frame(game, "")


def animated_gif(trace: Trace, rules: Rules) -> bytes:
    first, *rest = _frames(trace, rules)
    durations = [*[_FRAME_MS] * len(rest), _LAST_FRAME_MS]
    stream = io.BytesIO()
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return stream.getvalue()
