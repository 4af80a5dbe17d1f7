"""The page runs a user's code only if `serve --plugin` named it and it matches the run's."""

from collections.abc import Iterable, Sequence

from gp_snake.base.errors import InputError, PluginNeeded
from gp_snake.base.paths import shell_line
from gp_snake.parts.part import Part
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.run import with_code
from gp_snake.store.run import StoredRun


def advice_for(error: PluginNeeded) -> str:
    return (
        f"{error.need} If you trust that code, start the server with {shell_line(*error.options)}"
    )


def with_trusted_code(
    run: StoredRun, trusted: Sequence[Part], needed: Iterable[Part]
) -> Experiment:
    """Return the run's experiment, with the code of each trusted part whose digest it recorded.

    Raises:
        InputError: One of the `needed` parts is not trusted, or its code has changed.
    """
    recorded = {(part.kind, part.name, part.sha256) for part in run.experiment.plugins}
    same = [part for part in trusted if (part.kind, part.name, part.sha256) in recorded]
    experiment = with_code(run.experiment, same)
    try:
        plugins = experiment.plugins
        plugins.require_code(plugins.find_all((part.kind, part.name) for part in needed))
    except PluginNeeded as error:
        raise InputError(advice_for(error)) from None
    return experiment
