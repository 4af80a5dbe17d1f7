"""What `plot` lets a user choose."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.values import canonical_name
from gp_snake.views.panels import AXES

_PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4}
_MAX_SIDE = 40  # inches

log = logging.getLogger(__name__)


class Choices(NamedTuple):
    against: str | None = None  # by default, generations for runs, and a study's unit of cost
    panels: str | None = None  # names, separated by commas
    size: str | None = None  # such as "7x4.5" or "18x11cm"
    band: bool = False
    one_column: bool = False  # for a phone

    @classmethod
    def read(
        cls, against: str | None, panels: str | None, size: str | None, band: bool
    ) -> "Choices":
        axis = "generation" if against == "generations" else against
        if axis is not None and axis not in AXES:
            raise InputError(f"against is one of {', '.join(AXES)}; not {quoted(against)}.")
        return cls(axis, panels, size, band)

    def chosen_panels(
        self, panels: Iterable[str], columns: Iterable[str], usual: Sequence[str]
    ) -> list[str]:
        """Return the names of the panels to draw: the user's choice, or else `usual`.

        The user may name any of the built-in `panels` and any of the log's `columns`.
        """
        if self.panels is None:
            return list(usual)
        titles = dict.fromkeys([*(panels := list(panels)), *(columns := list(columns))])
        known = {canonical_name(name): name for name in titles}
        words = [canonical_name(word) for word in re.split(r"[\s,;+]+", self.panels.strip(" ,"))]
        if unknown := [word for word in words if word not in known]:
            raise InputError(
                f"There is no panel {quoted(unknown[0])}. {suggestion(unknown[0], titles)}"
            )
        chosen = list(dict.fromkeys(known[word] for word in words))
        for name in (name for name in chosen if name in panels and name in columns):
            log.warning(
                "Warning: the panel %r is built in. For your column, write log.%s", name, name
            )
        return chosen

    def inches(self) -> tuple[float, float] | None:
        """Return the chosen width and height in inches, or None if no size was chosen."""
        if self.size is None:
            return None
        number = r"(\d{1,4}(?:\.\d+)?)"
        found = re.fullmatch(
            rf"{number}[x\xd7]{number}(in|cm|mm)?", self.size.lower().replace(" ", "")
        )
        if found:
            width, height = (
                float(side) / _PER_INCH[found[3] or "in"] for side in found.group(1, 2)
            )
            if 1 <= min(width, height) <= max(width, height) <= _MAX_SIDE:
                return width, height
        raise InputError(
            f"A size is WIDTHxHEIGHT, from 1 to {_MAX_SIDE} inches, such as 7x4.5 or 18x11cm; not "
            f"{quoted(self.size)}."
        )
