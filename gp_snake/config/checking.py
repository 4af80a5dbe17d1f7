"""Checking a draft against the schema, reporting all faults at once; and writing YAML."""

from collections.abc import Mapping
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.layers import Draft
from gp_snake.config.options import Options
from gp_snake.config.schema import Config
from gp_snake.config.values import Section
from gp_snake.version import __version__

Model = TypeVar("Model", bound=Section)

_MAX_FAULTS_SHOWN = 30
_OPERATOR_KEYS = ("algorithm", "selection", "crossover", "mutation", "initialisation", "fitness")
_KEYS_WITH_NAMES = (*_OPERATOR_KEYS, "functions", "measures")
_MESSAGES_BY_ERROR_TYPE = {
    "greater_than": "must be above {gt:,}, not {given}",
    "greater_than_equal": "must be at least {ge:,}, not {given}",
    "less_than": "must be below {lt:,}, not {given}",
    "less_than_equal": "must be at most {le:,}, not {given}",
    "int_from_float": "must be a whole number, not {given}",
    "int_parsing_size": "is too large: {given}",
    "too_long": "has {actual_length:,} entries, past the limit of {max_length:,}",
    "missing": "has no default. Give it a value",
    "model_type": "must be a mapping of keys to values, not {given}",
    "value_error": "{error}",
}


def _describe(error: Mapping[str, Any], draft: Draft) -> str:
    """Return one of pydantic's errors as a message for the user."""
    first, *inner = error["loc"] or [""]
    if isinstance(error["input"], str) and error["input"] == draft.last_value(first):
        inner = []  # the user wrote the short form, which has no inner keys
    key = ".".join([first, *(part for part in inner if isinstance(part, str) and part != "name")])
    if error["type"] == "extra_forbidden":
        if key in ("seeds", "sweep", "variants", "benchmarks", "baseline", "target", "metric"):
            other_way = " To end a run on a score, write stop.target." if key == "target" else ""
            return f"{key!r} makes this a study. Run it with `gp-snake study`.{other_way}"
        if key == "rules.rules":
            return "write the rules themselves here, as in tests: {large: {width: 32}}."
        known = getattr(error["input"], "known", [])
        hint = suggestion(str(error["loc"][-1]), known) if known else "There are none here."
        return f"unknown key {quoted(key)}. {hint}"
    if wording := _MESSAGES_BY_ERROR_TYPE.get(error["type"]):
        text = wording.format(given=quoted(error["input"]).strip("'"), **error.get("ctx", {}))
    else:
        text = error["msg"][0].lower() + error["msg"][1:]
    text += "" if text[-1] in ".?" else "."
    if "unknown name" in text and first in _KEYS_WITH_NAMES and not draft.last_value("plugins"):
        text += " A name of your own needs its file under 'plugins', or its code from Python."
    return f"{key}: {text}"


def checked(
    draft: Draft,
    model: type[Model],
    offered: Mapping[str, Mapping[str, Options]] | None = None,
    data: Mapping[str, Any] | None = None,
) -> Model:
    """Return the draft's settings, checked, as an instance of `model`.

    Args:
        draft: The settings.
        model: The section class that declares the keys, types and limits.
        offered: The options of users' parts, by kind and name.
        data: The draft's values, if the caller has merged them in a way of its own.

    Raises:
        InputError: The settings have faults. The message gives each one's file, line and key.
    """
    faults = list(draft.faults)
    try:
        settings = model.model_validate(
            draft.merged(model) if data is None else data, context=offered
        )
    except ValidationError as invalid:
        faults += [f"{draft.place_of(e['loc'])}: {_describe(e, draft)}" for e in invalid.errors()]
    if len(faults) > _MAX_FAULTS_SHOWN:
        faults[_MAX_FAULTS_SHOWN:] = [f"And {len(faults) - _MAX_FAULTS_SHOWN:,} more."]
    if faults:
        raise InputError("\n".join(faults))
    return settings


def to_yaml(config: Config, repeats: bool = True) -> str:
    """Return the text of a run's `config.yaml`. `repeats` is false if its plug-ins have changed."""
    settings = config.as_dict()
    if config.resample == (config.algorithm.is_generational or config.algorithm.chooses_games):
        del settings[
            "resample"
        ]  # or a config that extends this one would force it on any algorithm
    text = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, width=100)
    promise = "`gp-snake run` on this file repeats it exactly in that release."
    caveat = "Its own code changed on the way, as plugins.json records."
    if config.stop.seconds:
        promise = "To repeat it, put its last generation in place of the time limit."
    heading = f"# Every setting of this run, written by gp-snake {__version__}."
    return f"{heading}\n# {promise if repeats else caveat}\n{text}"
