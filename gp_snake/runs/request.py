"""Turning what a user has typed or passed into the experiment of one run."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gp_snake.config.layers import Draft
from gp_snake.parts.part import Part
from gp_snake.parts.passed import replace_code_with_names
from gp_snake.runs.experiment import Experiment, experiment_with_code
from gp_snake.runs.warnings import config_warnings, unused_plugins, warn


def load_experiment(
    source: str | os.PathLike[str] | Mapping[str, Any],
    assignments: Iterable[str] = (),
    values: Mapping[str, Any] | None = None,
    passed: Sequence[Part] = (),
) -> Experiment:
    """Return the experiment that a user asks for, with its plug-ins loaded.

    Args:
        source: A YAML file, the name of a shipped config, or a mapping.
        assignments: `KEY=VALUE` texts that override `source`.
        values: Dotted keys that override both. Like a mapping, they may hold users' functions.
        passed: Further parts, given from Python.

    Raises:
        InputError: It lists every fault in the settings, or the first fault in a plug-in.
    """
    parts = list(passed)
    draft = Draft.of(
        replace_code_with_names(source, parts) if isinstance(source, Mapping) else source
    )
    draft = draft.with_assignments(assignments)
    draft = draft.with_values(replace_code_with_names(values or {}, parts), "The arguments")
    experiment = experiment_with_code(draft, parts).with_snapshot_of_problem()
    warn([*config_warnings(experiment, draft), *unused_plugins([experiment])])
    return experiment
