"""Checks the names of users' measures and log columns."""

import functools
import re

from gp_snake.base.errors import quoted
from gp_snake.gp.scores import measure_key

MAX_NAMES = 50
# The columns that every log has, whatever the problem and the algorithm.
LOG_COLUMNS = (
    *("generation", "behaviours", "games", "scored", "games_played"),
    *("best_fitness", "best_log_fitness", "mean_fitness", "log_mean_fitness"),
    *("best_size", "mean_size", "best_index", "best_program"),
)
# The names that a user's measure may not have. A measure gets columns under its own name and with
# `best_` and `mean_` in front, so a measure called `size` would clash with `best_size`.
TAKEN_BY_MEASURES = (
    *LOG_COLUMNS,
    "invalid",
    *("fitness", "log_fitness", "size", "index", "program"),
    *("diversity", "validation", "archive"),  # the names of panels
)


@functools.lru_cache(maxsize=64)
def column_name_error(names: tuple[object, ...], taken: tuple[str, ...]) -> str | None:
    """Return why these names cannot all be columns, or None if they can.

    The text is the end of a sentence. `taken` has the names that are already in use.
    """
    if len(names) > MAX_NAMES:
        return f"{len(names)} names pass the limit of {MAX_NAMES}."
    seen = set(map(measure_key, taken))
    for name in names:
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]{0,59}", name):
            return f"{quoted(name)} cannot be a name. Use up to 60 letters, digits, - and _."
        if (key := measure_key(name)) in seen or key.startswith("held-out-"):
            return f"the name {name!r} is already that of a column or a measure. Choose another."
        seen.add(key)
    return None
