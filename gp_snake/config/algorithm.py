"""The section that names the search algorithm, and what its options say of its archive."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from gp_snake.algorithms import ALGORITHMS
from gp_snake.algorithms.archives import Grid, Objectives
from gp_snake.algorithms.contract import GENERATIONAL_KEYS, Algorithm
from gp_snake.config.operators import Operator
from gp_snake.gp.scores import is_number, measure_key


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif isinstance(value, str):
        yield value


class AlgorithmSection(Operator):
    """A plug-in's `grid`, `floor` and `objectives` count too, if they have the built-in form."""

    kind, built_in = "algorithm", ALGORITHMS

    goal: str | None = Field(default=None, exclude=True)  # the problem's, which the config fills in

    @property
    def is_generational(self) -> bool:
        return self.is_built_in("generational")

    @property
    def resamples(self) -> bool:
        """The default of the config's `resample`."""
        return (Algorithm if self.is_plugin else ALGORITHMS[self.name]).resamples

    @property
    def ignores(self) -> tuple[str, ...]:
        """The config's keys that are known to have no effect on it."""
        return GENERATIONAL_KEYS if self.is_plugin else ALGORITHMS[self.name].ignores

    @property
    def grid(self) -> Grid | None:
        """Raises `ValueError` if the option makes no grid."""
        bounds = self.options.get("grid")
        if not isinstance(bounds, dict):
            return None
        has_form = all(isinstance(each, list) and len(each) == 3 for each in bounds.values())
        if self.is_plugin and not (bounds and has_form):
            return None
        floor = self.options.get("floor")
        return Grid(bounds, self.goal, floor if is_number(floor) else None)

    @property
    def objectives(self) -> Objectives | None:
        """Raises `ValueError` if the options make no objectives."""
        directions, reference = self.options.get("objectives"), self.options.get("reference")
        if not isinstance(directions, dict):
            return None
        if not self.is_plugin:
            return Objectives(directions, reference)
        if len(directions) < 2 or {*map(measure_key, directions.values())} - {"max", "min"}:
            return None
        return Objectives(directions, reference if isinstance(reference, dict) else None)

    @property
    def shapes(self) -> list[Grid | Objectives]:
        """Those by which its archive is summed up and drawn."""
        return [shape for shape in (self.grid, self.objectives) if shape]

    def mentioned_words(self) -> Iterator[str]:
        """The texts and inner keys of its options. Any of them may be the name of a measure."""
        return _texts_in(list(self.options.values()))
