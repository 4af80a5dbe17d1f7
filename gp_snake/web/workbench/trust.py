"""The page runs a user's code only if `serve --plugin` named it and it matches the run's."""

from collections.abc import Iterable, Sequence

from gp_snake.base.errors import InputError, PluginNeeded
from gp_snake.base.paths import shell_line
from gp_snake.config.spec import PartRecord
from gp_snake.parts.collection import Parts
from gp_snake.parts.part import Part
from gp_snake.runs.kept_code import code_for_showing
from gp_snake.store.run import Run


def advice_for(error: PluginNeeded) -> str:
    return (
        f"{error.need} If you trust that code, start the server with {shell_line(*error.options)}"
    )


def trusted_code(run: Run, trusted: Sequence[Part], needed: Iterable[PartRecord]) -> Parts:
    """Return each trusted part whose digest the run has recorded.

    Raises:
        InputError: One of the `needed` parts is not trusted, or its code has changed.
    """
    recorded = {(part.kind, part.name, part.sha256) for part in run.spec.parts}
    same = [part for part in trusted if (part.kind, part.name, part.sha256) in recorded]
    parts = code_for_showing(run.spec, run.folder, same)
    try:
        parts.require(needed, run.folder)
    except PluginNeeded as error:
        raise InputError(advice_for(error)) from None
    return parts
