"""Evolve Snake-playing programs by genetic programming.

The names in `__all__` are the public API, described in docs/python.md. All else is private.
"""

from typing import TYPE_CHECKING

from gp_snake.version import __version__

__all__ = [
    "Evolution",
    "Generation",
    "InputError",
    "Performance",
    "Run",
    "Scores",
    "Simulation",
    "Tree",
    "__version__",
    "evolve",
    "load_run",
    "parse",
    "primitive_set",
    "resume",
    "simulate",
]

if TYPE_CHECKING:
    from gp_snake.api import (
        Evolution,
        Generation,
        InputError,
        Performance,
        Run,
        Scores,
        Simulation,
        Tree,
        evolve,
        load_run,
        parse,
        primitive_set,
        resume,
        simulate,
    )
else:

    def __getattr__(name: str) -> object:
        """Import on first use, so that the command line starts without numba and DEAP."""
        if name not in __all__:
            raise AttributeError(f"module 'gp_snake' has no attribute {name!r}")
        from gp_snake import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return __all__
