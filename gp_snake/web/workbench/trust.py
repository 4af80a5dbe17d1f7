"""Users' code on the page: only what `serve --plugin` was given, and only where it is the same."""

from collections.abc import Iterable, Sequence

from gp_snake.errors import InputError, PluginNeeded
from gp_snake.paths import shell_line
from gp_snake.plugins.parts import Part
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.saved import StoredRun
from gp_snake.runs.starting import with_code


def advice_for(error: PluginNeeded) -> str:
    return (
        f"{error.need} If you trust that code, start the server with {shell_line(*error.options)}"
    )


def with_trusted_code(
    run: StoredRun, trusted: Sequence[Part], needed: Iterable[Part]
) -> Experiment:
    """The run's experiment with the code that the server has for it.

    Raises:
        InputError: A needed part is not among that.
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
