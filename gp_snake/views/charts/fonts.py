"""Finds installed fonts that can draw users' names, in whatever script they are written."""

import contextlib
import logging

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from gp_snake.base.errors import quoted

log = logging.getLogger(__name__)


def _missing_from_font(characters: set[str], font_file: str) -> set[str]:
    with contextlib.suppress(OSError, RuntimeError):  # some fonts, such as emoji, cannot load
        font = font_manager.get_font(font_file)
        return {c for c in characters if not font.get_char_index(ord(c))}
    return characters


def find_fonts(figure: Figure) -> None:
    """Add fallback fonts to the figure's texts, and warn of characters that no font has."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    characters = {c for text in texts for c in text.get_text() if not c.isspace()}
    missing = _missing_from_font(characters, font_manager.findfont(font_manager.FontProperties()))
    families = []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        if not missing:
            break
        is_regular = font.style == "normal" and font.weight == 400
        is_placeholder = font.name.startswith("Last Resort")  # it draws every character as a box
        if (
            is_regular
            and not is_placeholder
            and (rest := _missing_from_font(missing, font.fname)) != missing
        ):
            families.append(font.name)
            missing = rest
    for text in texts if families else []:
        text.set_fontfamily([*text.get_fontfamily(), *families])
    if missing:
        log.warning(
            "Warning: no font that matplotlib knows has %s, so the picture shows boxes. Install "
            "one, such as Noto, and delete the font list in %s.",
            quoted("".join(sorted(missing))),
            matplotlib.get_cachedir(),
        )
