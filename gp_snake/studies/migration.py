"""Reading and growing the studies of formats 1 and 2, which releases before 0.4.0 began."""

import dataclasses
from typing import Any

from gp_snake.base.errors import InputError
from gp_snake.config.layers import Draft
from gp_snake.config.migration import UNVERSIONED_DEFAULTS, migrated_settings
from gp_snake.config.values import canonical_name
from gp_snake.store.migrate import FIRST_VERSIONED_FORMAT
from gp_snake.studies.plan import Plan, Variant

_UNVERSIONED = "0.1.0"  # all of those releases gave themselves this number
_PLACE = "The defaults that the study began with"


def migrated_plan(content: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a `study.json` as this release would store it."""
    if content["format"] >= FIRST_VERSIONED_FORMAT:
        return content
    for variant in content["variants"]:
        variant["config"] = migrated_settings(variant["config"])
        variant["gives_files"] = "files" in variant["config"]
        if variant.get("plugins"):  # a probe was only a list of scores, or absent
            variant["probe"] = {"trees": [], "scores": variant.get("probe")}
    if content.get("metric", {}).get("better") == "higher":  # it was also written when unknown
        content["metric"]["better"] = None
    return content | {"version": _UNVERSIONED}


def with_defaults_of(stored: Plan, draft: Draft) -> Draft:
    """Return a variant's draft with the defaults of the release that began the `stored` study."""
    if stored.version != _UNVERSIONED:
        return draft
    defaults = Draft().with_values(UNVERSIONED_DEFAULTS, _PLACE).settings
    draft = dataclasses.replace(draft, settings=defaults + draft.settings)
    last: dict[str, Any] = {"generations": draft.last_value("generations")}  # no budget lifts it
    sections = [variant.experiment.config.algorithm for variant in stored.variants]
    algorithm = draft.merged(type(stored.variants[0].experiment.config)).get("algorithm") or {}
    is_nsga2 = canonical_name(algorithm.get("name")) == "nsga2"
    if is_nsga2 and any(each.options.get("unique") is False for each in sections):
        last["algorithm.unique"] = algorithm.get("unique", False)
    return draft.with_values(last, _PLACE)


def require_same_costs(stored: Plan, variant: Variant, cases: int | None) -> None:
    """Raise `InputError` if the budget would buy new runs more or less than it bought old ones."""
    config = variant.experiment.config
    was_charged_wrongly = not config.has_case_for_each_game and cases != config.fitness.games
    if stored.version == _UNVERSIONED and config.stop.games and was_charged_wrongly:
        raise InputError(
            f"This study's runs were charged {config.fitness.games:,} games for each program, but "
            f"the problem has {cases:,} cases, which stop.games now counts. New runs would not "
            "compare with the old ones. Choose another --out."
        )
