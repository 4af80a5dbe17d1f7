"""Warnings about settings that are allowed, but are probably not what the user meant."""

import functools
import logging
from collections.abc import Iterable, Iterator
from typing import Any

from gp_snake.config.layers import Draft
from gp_snake.gp.scores import measure_key
from gp_snake.plugins.algorithms import unused_keys
from gp_snake.plugins.loading import data_files_with_unused_copies, modules_not_kept
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.problems import PROBLEMS

log = logging.getLogger(__name__)


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        log.warning("Warning: %s.", warning)


def ineffective_settings(experiment: Experiment, draft: Draft) -> Iterator[str]:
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
    unused_by_algorithm = [
        (key, f"has no effect, as the algorithm {part.name!r} never calls tools.{tool}")
        for part in experiment.plugins.find_all([("algorithm", config.algorithm.name)])
        for key, tool in unused_keys(part)
    ]
    reported = set()
    for key, consequence in [*unused_by_algorithm, *config.ineffective_settings(), *idle_weights]:
        path = tuple(key.split("."))
        value, default = (functools.reduce(getattr, path, each) for each in (config, usual))
        written = config.written_path(path)
        if value != default and key not in reported and not draft.is_shipped(written, type(config)):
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


def unkept_modules(experiment: Experiment) -> Iterator[str]:
    """Yield a warning for each neighbouring module that a plug-in imports and `files` omits."""
    for file in dict.fromkeys(part.file for part in experiment.used_parts if part.file):
        for module in modules_not_kept(file):
            yield (
                f"{file.path} imports {module} from beside it. List that under 'files', or the run "
                "will not repeat on another machine"
            )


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


def config_warnings(experiment: Experiment, draft: Draft) -> Iterator[str]:
    """Yield all the warnings on one experiment that need none of its parts to be run."""
    yield from ineffective_settings(experiment, draft)
    for check in (shadowing_warnings, unkept_modules, unread_copies, objectives_against_goal):
        yield from check(experiment)
