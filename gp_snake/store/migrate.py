"""Reading formats 1 and 2, which releases before 0.4.0 wrote.

Each function takes what was read from a file, and returns it as this release would have stored it.
No folder is changed by being read. tests/samples has folders of each format.
"""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gp_snake.base.errors import InputError
from gp_snake.base.files import read_text
from gp_snake.config.layers import Draft, Setting
from gp_snake.config.schema import Config
from gp_snake.config.spec import Spec
from gp_snake.config.values import canonical_name
from gp_snake.parts.passed import CUSTOM
from gp_snake.store.folder import CHECKPOINT, CONFIG, HISTORY, damaged, read_json
from gp_snake.store.logs import LogPosition, LogReader
from gp_snake.store.wording import FIXED, HELD_OUT, TRAINING

_FIRST_NEW_FORMAT = 3
_OLD_VERSION = "0.1.0"  # all of those releases gave themselves this number
_OLD_HEADING = "# Every setting of this run. "  # of `config.yaml`, which has no format number
_MOST_ARCHIVE_GAMES = 200
# Those releases gave every problem the search of 2014.
_OLD_DEFAULTS = {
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
# The attributes that a built-in algorithm's state could lack, as pairs of a name and a value.
_UNSTORED_ATTRIBUTES: dict[str, list[Any]] = {
    "plus": [["goal", None]],
    "nsga2": [["unique", False]],
    "map-elites": [["goal", None], ["floor", None]],
}


def _settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    settings, algorithm = dict(stored), stored.get("algorithm")
    if isinstance(algorithm, dict):
        if algorithm.get("name") == "nsga2" and "objectives" in algorithm:
            settings["algorithm"] = {"unique": False} | algorithm
        if settings.get("resample") in (False, "false"):  # the algorithm's default, and no choice
            del settings["resample"]
    return settings


def draft(given: Draft) -> Draft:
    """Migrate those of a draft's files that are an old run's `config.yaml`."""
    files = {each.file for each in given.settings if each.file and each.dotted_key == "algorithm"}
    old = {
        file: _settings({s.dotted_key: s.value for s in given.settings if s.file == file})
        for file in files
        if read_text(file).startswith(_OLD_HEADING)
    }
    settings: list[Setting] = []
    for setting in given.settings:
        if setting.file not in old:
            settings.append(setting)
        elif setting.dotted_key in old[setting.file]:
            settings.append(setting._replace(value=old[setting.file][setting.dotted_key]))
    return dataclasses.replace(given, settings=tuple(settings))


def _code(parts: list[Any], settings: Draft) -> dict[str, Any]:
    """Return the files apart from the parts, and a part for each function that had no record."""
    recorded = {(part["kind"], part["name"]) for part in parts}
    for kind, key in [("fitness", "formula"), ("selection", "name")]:
        section = settings.last_value(kind)
        is_custom = isinstance(section, dict) and section.get(key) == CUSTOM
        if is_custom and (kind, CUSTOM) not in recorded:
            unknown: dict[str, Any] = {
                "function": CUSTOM,
                "sha256": "",
                "options": {},
                "file": None,
            }
            parts = [*parts, {"kind": kind, "name": CUSTOM, **unknown}]
    return {"parts": parts, "files": parts[0].get("files", {}) if parts else {}}


def plugins(content: dict[str, Any], settings: Draft) -> dict[str, Any]:
    """Migrate `plugins.json`."""
    return content if content["format"] >= _FIRST_NEW_FORMAT else _code(content["parts"], settings)


def summary(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Migrate `summary.json`, in which no result said what it was measured on."""
    if content["format"] >= _FIRST_NEW_FORMAT:
        return content
    champion, tests = content["champion"], content.get("tests", {})
    for result in [champion, *tests.values()]:
        result["basis"] = FIXED if result.get("fixed_cases") else HELD_OUT
    if champion["basis"] == FIXED and (folder / CHECKPOINT).exists():
        has_other_training = "train" in read_json(folder / CHECKPOINT)["state"]["settings"]
        champion["basis"] = FIXED if has_other_training else TRAINING
    if "archive" in content:
        drawn = min(_MOST_ARCHIVE_GAMES, champion["games"])
        content["archive_games"] = drawn if champion["basis"] == HELD_OUT else champion["games"]
    return content


def checkpoint(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Migrate `checkpoint.json`, and return its `state`."""
    state: dict[str, Any] = dict(content["state"])
    if content["format"] >= _FIRST_NEW_FORMAT:
        return state
    generation, start_of_log = state["progress"]["generation"], LogPosition()._asdict()
    absent: dict[str, Any] = dict.fromkeys(["played", "best", "origins", "sample"])
    absent |= {"lineage": start_of_log, "seconds": 0.0, "games": 0, "log": {}}
    state = absent | state
    state["settings"] = _settings(state["settings"])
    state["progress"] = {key: value for key, value in state["progress"].items() if key != "games"}
    state["search"] = {}
    if attributes := state.pop("algorithm", None):
        unstored = _UNSTORED_ATTRIBUTES.get(state["settings"]["algorithm"]["name"], [])
        state["search"]["algorithm"] = json.dumps(unstored + json.loads(attributes))
    if not state["played"] and generation == 0:  # starting again gives the log all its columns
        state |= {"population": [], "history": start_of_log, "lineage": start_of_log}
        state["played"] = {"programs": 0, "games": 0}
    if state["population"]:
        if not (row := LogReader(folder / HISTORY).row(generation)):
            raise damaged(folder / HISTORY, "is not as the run wrote it")
        state["games"] = int(row.numbers("games")[0])
    return state


def plan(content: dict[str, Any]) -> dict[str, Any]:
    """Migrate `study.json`. Its probes had no trees, so the study takes new ones."""
    if content["format"] >= _FIRST_NEW_FORMAT:
        return content
    for variant in content["variants"]:
        variant["config"] = _settings(variant["config"])
        variant |= _code(variant.get("plugins", []), Draft())
        variant |= {"gives_files": "files" in variant["config"], "probe": None}
    metric = content.get("metric", {})
    better = metric.get("better")
    if better == "higher":  # that was also written if the config did not say
        better = "not lower"
    return content | {"version": _OLD_VERSION, "metric": metric.get("name"), "better": better}


def with_defaults_of(version: str, config: Config, given: Draft) -> Draft:
    """Return a variant's draft with the defaults of a study that `version` began with `config`."""
    if version != _OLD_VERSION:
        return given
    place = "The defaults that the study began with"
    defaults = Draft().with_values(_OLD_DEFAULTS, place).settings
    given = dataclasses.replace(given, settings=defaults + given.settings)
    last: dict[str, Any] = {"generations": given.last_value("generations")}  # no budget lifted it
    algorithm = given.merged(type(config)).get("algorithm") or {}
    if canonical_name(algorithm.get("name")) == "nsga2":
        last["algorithm.unique"] = algorithm.get("unique", False)
    return given.with_values(last, place)


def is_old_run(folder: Path) -> bool:
    """Return whether the folder has a run that one of those releases began."""
    return (folder / CONFIG).is_file() and read_text(folder / CONFIG).startswith(_OLD_HEADING)


def has_miscounted_games(folder: Path, config: Config, cases: int | None) -> bool:
    """Return whether a run was charged `fitness.games` for each program, whatever its `cases`."""
    return cases != config.fitness.games and is_old_run(folder)


def with_same_length(spec: Spec) -> Spec:
    """Return the spec of a run with miscounted games, with its budget in evaluations."""
    config = spec.config
    unlimited = config.model_copy(update={"generations": None})
    evaluations = config.population * (unlimited.last_generation_with(config.fitness.games) + 1)
    return spec.with_settings(
        stop=config.stop.model_copy(update={"games": None, "evaluations": evaluations})
    )


def require_same_behaviour(config: Config, metric: str | None, cases: int | None) -> None:
    """Raise `InputError` if a study's new runs would not compare with old runs of these settings.

    `cases` is a program's real number of cases, which those releases did not count.
    """
    stop, algorithm = config.stop, config.algorithm
    if (stop.games or metric == "games") and cases not in (None, config.fitness.games):
        change = (
            f"were charged {config.fitness.games:,} games for each program, but the problem has "
            f"{cases:,} cases, which now count"
        )
    elif config.changes_of_entries and (stop.target is not None or stop.stagnation):
        change = "could stop before the last stage of train"
    elif config.changes_of_entries and algorithm.is_plugin:
        change = "kept their scores from an earlier stage of train"
    elif stop.stagnation and algorithm.shapes:
        change = "took no account of the archive for stop.stagnation"
    else:
        return
    raise InputError(
        f"This study's runs {change}. New runs would not compare with the old ones. Choose another "
        "--out."
    )
