"""Reading the files of formats 1 and 2 as if this release had written them.

No folder is changed by being read. `config/migration.py` has the changes to settings.
"""

from pathlib import Path
from typing import Any

from gp_snake.config.migration import migrated_settings
from gp_snake.gp.problem import FIXED, HELD_OUT, TRAINING
from gp_snake.store.folder import CHECKPOINT, HISTORY, damaged, read_json
from gp_snake.store.logs import LogPosition, LogReader

FIRST_VERSIONED_FORMAT = 3
_MOST_ARCHIVE_GAMES = 200


def migrated_summary(summary: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return a summary in which every result says what it was measured on."""
    if summary["format"] >= FIRST_VERSIONED_FORMAT:
        return summary
    champion, tests = summary["champion"], summary.get("tests", {})
    for result in [champion, *tests.values()]:
        result["basis"] = FIXED if result.get("fixed_cases") else HELD_OUT
    if champion["basis"] == FIXED and (folder / CHECKPOINT).exists():
        has_other_training = "train" in read_json(folder / CHECKPOINT)["state"]["settings"]
        champion["basis"] = FIXED if has_other_training else TRAINING
    if "archive" in summary:
        drawn = min(_MOST_ARCHIVE_GAMES, champion["games"])
        summary["archive_games"] = drawn if champion["basis"] == HELD_OUT else champion["games"]
    return summary


def migrated_checkpoint(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the `state` of a checkpoint, with the games that its generation's row counts."""
    state = dict(content["state"])
    if content["format"] >= FIRST_VERSIONED_FORMAT:
        return state
    generation = state["progress"]["generation"]
    state["settings"] = migrated_settings(state["settings"])
    state["progress"] = {key: value for key, value in state["progress"].items() if key != "games"}
    state["games"] = 0
    if "played" not in state and generation == 0:  # starting again gives the log all its columns
        empty = LogPosition()._asdict()
        state |= {"population": [], "played": {}, "history": empty, "lineage": empty}
    if state["population"]:
        if not (row := LogReader(folder / HISTORY).row(generation)):
            raise damaged(folder / HISTORY, "is not as the run wrote it")
        state["games"] = int(row.numbers("games")[0])
    return state
