"""The names that a user's measures and log columns may have."""

import functools
import re

from gp_snake.errors import quoted
from gp_snake.gp.scores import measure_key

MAX_NAMES = 50
# The columns of the log that no problem or algorithm decides.
LOG_COLUMNS = (
    *("generation", "behaviours", "games", "scored", "games_played"),
    *("best_fitness", "best_log_fitness", "mean_fitness", "log_mean_fitness"),
    *("best_size", "mean_size", "best_index", "best_program"),
)
# A measure also has columns under its bare name, and with `best_` and `mean_` before it.
TAKEN_BY_MEASURES = (
    *LOG_COLUMNS,
    "invalid",
    *("fitness", "log_fitness", "size", "index", "program"),
    *("diversity", "validation", "archive"),  # the names of panels
)


@functools.lru_cache(maxsize=64)
def fault_in_names(names: tuple[object, ...], taken: tuple[str, ...]) -> str | None:
    """The end of a sentence on why the names cannot all be columns. None if they can."""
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
