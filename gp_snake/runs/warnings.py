"""Warnings about settings that are allowed, but are probably not what the user meant."""

import functools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gp_snake.config.layers import Draft, Setting
from gp_snake.config.problems import PROBLEMS
from gp_snake.gp.scores import measure_key
from gp_snake.parts.algorithms import unused_keys
from gp_snake.parts.loading import data_files_with_unused_copies
from gp_snake.runs.experiment import Experiment

log = logging.getLogger(__name__)


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        log.warning("Warning: %s.", warning)


def _ignored_by_algorithm(
    experiment: Experiment, draft: Draft, varied: Sequence[Setting]
) -> Iterator[tuple[str, str]]:
    """Yield each key that the algorithm does not use, with the end of a warning.

    Rival algorithms share a base config, so a key that the algorithm inherits is skipped. So is a
    key that a study gives to all its variants, if this variant has an algorithm of its own.
    """
    section, chosen = experiment.config.algorithm, [*draft.given("algorithm")]
    reasons = dict.fromkeys(section.ignores, f"has no effect with the algorithm {section.name!r}")
    for part in experiment.plugins.find_all([("algorithm", section.name)]):
        for key, tool in unused_keys(part):
            reasons[key] = f"has no effect, as the algorithm {part.name!r} never calls tools.{tool}"
    for key, reason in reasons.items():
        given = [*draft.given(key)]
        if given and chosen:
            is_shared = chosen[-1] in varied and given[-1] not in varied
            if not is_shared and not draft.inherits(given[-1], chosen[-1]):
                yield key, reason


def ineffective_settings(
    experiment: Experiment, draft: Draft, varied: Sequence[Setting]
) -> Iterator[str]:
    """Yield a warning for each setting that differs from its default but has no effect.

    What a shipped config has set is skipped, since the user did not ask for it.
    """
    config, offered = experiment.config, experiment.plugins.offered
    needed = {key: value for key, value in config.as_dict().items() if key in ("problem", "rules")}
    usual = type(config).model_validate(needed, context=offered)
    weights = getattr(type(config.node_weights), "model_fields", {})  # a user's problem has a dict
    idle_weights = [
        (f"node_weights.{name}", "has no effect, as the functions have no node of that kind")
        for name, field in weights.items()
        if (field.alias or name) not in experiment.problem.weight_kinds()
    ]
    reported = set()
    idle = [*_ignored_by_algorithm(experiment, draft, varied), *config.ineffective_settings()]
    for key, consequence in [*idle, *idle_weights]:
        path = tuple(key.split("."))
        value, default = (functools.reduce(getattr, path, each) for each in (config, usual))
        written = config.written_path(path)
        is_users_own = any(draft.given(written[0])) and not draft.is_shipped(written, type(config))
        if value != default and key not in reported and is_users_own:
            reported.add(key)
            yield f"{draft.place_of(written)}: {'.'.join(written)} {consequence}"


def shadowing_warnings(experiment: Experiment) -> Iterator[str]:
    """Yield a warning for each user's part that has the name of a built-in one."""
    config = experiment.config
    operators = {section.kind: section.built_in for section in config.operator_sections()}
    built_in: dict[str, Any] = {**operators, "sensor": config.sensors, "problem": PROBLEMS}
    built_in["measure"] = config.optional_measures
    for part in experiment.plugins:
        if part.code and part.name in built_in[part.kind]:
            yield f"{part.place()} shadows the built-in {part.kind} {part.name!r}"


def unused_plugins(experiments: Iterable[Experiment]) -> Iterator[str]:
    """Yield a warning for each plug-in or passed function that none of the experiments uses."""
    is_used: dict[str, bool] = {}
    for experiment in experiments:
        for part in experiment.plugins:
            is_used[part.origin] = is_used.get(part.origin, False) or part in experiment.used_parts
    for source in (source for source, used in is_used.items() if not used):
        yield f"{source} is loaded, but no setting names any of it"


def unread_copies(experiment: Experiment) -> Iterator[str]:
    """Yield a warning if the plug-ins read a listed file from the current folder, not its copy."""
    unread = [
        data_files_with_unused_copies(part.file) for part in experiment.used_parts if part.file
    ]
    if unread and all(unread):
        yield (
            f"the run's copy of {unread[0][0]} is not the one that is read, so a change to that "
            f"file changes the run. Open it as Path(__file__).parent / {unread[0][0]!r}"
        )


def objectives_against_goal(experiment: Experiment) -> Iterator[str]:
    """Yield a warning if an objective pulls the problem's score against the problem's goal."""
    config = experiment.config
    if config.goal and (front := config.algorithm.objectives):
        for name, sign in zip(front.names, front.signs, strict=True):
            if measure_key(name) == experiment.problem.measure and sign == experiment.problem.sign:
                yield f"the objective {name} goes against the problem's goal, {config.goal!r}"


def config_warnings(
    experiment: Experiment, draft: Draft, varied: Sequence[Setting] = ()
) -> Iterator[str]:
    """Yield all the warnings on one experiment that need none of its parts to be run.

    In a study, `varied` has those of the draft's settings that are the variant's own.
    """
    yield from ineffective_settings(experiment, draft, varied)
    for check in (shadowing_warnings, unread_copies, objectives_against_goal):
        yield from check(experiment)
