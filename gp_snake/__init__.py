"""Evolve Snake-playing programs by genetic programming.

The names in `__all__` are the public API, which docs/python.md describes. Everything else is
private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gp_snake.version import __version__

__all__ = [
    "Evolution",
    "Explanation",
    "Generation",
    "InputError",
    "Language",
    "Performance",
    "PlayedGame",
    "Replay",
    "Run",
    "Scores",
    "SensorBoard",
    "Simulation",
    "Study",
    "Tools",
    "Tree",
    "__version__",
    "compile",
    "evolve",
    "explain",
    "export",
    "load_run",
    "load_study",
    "parse",
    "plot",
    "plugin",
    "primitive_set",
    "replay",
    "resume",
    "run_study",
    "simulate",
]

if TYPE_CHECKING:
    from gp_snake import plugin
    from gp_snake.api import *
else:

    def __getattr__(name: str) -> object:
        """Import a public name on first use, so the command line starts without numba and DEAP."""
        if name not in __all__:
            raise AttributeError(f"module 'gp_snake' has no attribute {name!r}")
        if name == "plugin":
            return import_module("gp_snake.plugin")
        return getattr(import_module("gp_snake.api"), name)

    def __dir__() -> list[str]:
        return __all__
