"""The settings of releases before 0.4.0, which left some defaults unwritten that have now changed.

A stored run or study must go on with the settings that it began with.
"""

from collections.abc import Mapping
from typing import Any

# Those releases began a run's `config.yaml` with this text. Later ones name their version there.
UNVERSIONED_HEADING = "# Every setting of this run. "

# Those releases gave every problem the search of 2014, and no budget lifted `generations`.
UNVERSIONED_DEFAULTS = {
    "population": 60,
    "generations": 300,
    "max_size": 200,
    "initialisation": "published",
    "selection": "roulette",
    "distinct": False,
    "elitism": 0,
    "crossover": 0.5,
    "mutation": {"name": "subtree", "probability": 0.3},
}


def migrated_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings that one of those releases has stored, as this release would store them."""
    settings, algorithm = dict(stored), stored.get("algorithm")
    if isinstance(algorithm, dict):
        if algorithm.get("name") == "nsga2" and "objectives" in algorithm:
            settings["algorithm"] = {"unique": False} | algorithm
        if settings.get("resample") in (False, "false"):  # the algorithm's default, and no choice
            del settings["resample"]
    return settings
