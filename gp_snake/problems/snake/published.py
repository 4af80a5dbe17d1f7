"""The programs that the 2014 README prints, with their published and their measured results."""

import functools
import json
from pathlib import Path
from typing import Any

from gp_snake.gp.language import Tree


@functools.cache
def published_programs() -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return rows


def published_generation(tree: Tree) -> int | None:
    """Return the generation for which the 2014 README prints this program, or None."""
    text = str(tree)
    return next((row["generation"] for row in published_programs() if row["program"] == text), None)
