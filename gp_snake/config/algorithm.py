"""The config's `algorithm` section, and the grid or objectives that its options describe."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from gp_snake.algorithms import ALGORITHMS
from gp_snake.algorithms.archives import Grid, Objectives
from gp_snake.config.operators import Operator
from gp_snake.gp.scores import is_number, measure_key

# The key under which a validator's context lists the algorithms that have the method `games`.
CHOOSING = "algorithm that chooses games"
_GENERATIONAL_KEYS = ("distinct", "islands", "elitism")


def _strings_in(value: Any) -> Iterator[str]:
    """Yield every string in a nested value, including the keys of mappings."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _strings_in(item)
    elif isinstance(value, str):
        yield value


class AlgorithmSection(Operator):
    """The search algorithm's name and options.

    The options `grid`, `floor` and `objectives` of a user's algorithm are understood too, if they
    have the same form as those of the built-in algorithms.
    """

    kind, built_in = "algorithm", ALGORITHMS

    # `Config` fills in these two.
    goal: str | None = Field(default=None, exclude=True)  # the problem's
    chooses_games: bool = Field(default=False, exclude=True)

    @property
    def is_generational(self) -> bool:
        """Whether it is the one algorithm that remembers no more than its last generation.

        That algorithm has no state to store, and can play new games in every generation.
        """
        return self.is_built_in("generational")

    @property
    def ignores(self) -> tuple[str, ...]:
        """The config's keys that are known to have no effect on this algorithm."""
        if self.is_generational:
            return ()
        if self.is_built_in("random"):
            return ("selection", "crossover", "mutation", *_GENERATIONAL_KEYS)
        return _GENERATIONAL_KEYS if self.is_plugin else ("selection", *_GENERATIONAL_KEYS)

    @property
    def grid(self) -> Grid | None:
        """The archive's grid, or None. Raises `ValueError` if the option `grid` is invalid."""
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
        """The objectives, or None. Raises `ValueError` if their options are invalid."""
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
        """The grid and the objectives, if set, by which the archive is summarised and drawn."""
        return [shape for shape in (self.grid, self.objectives) if shape]

    def mentioned_words(self) -> Iterator[str]:
        """Yield the strings and nested keys in the options. Any of them may name a measure."""
        return _strings_in(list(self.options.values()))
