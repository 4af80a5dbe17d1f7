"""Random search: the baseline that any algorithm should beat."""

from collections.abc import Sequence

from numpy.random import Generator

from gp_snake.algorithms.tools import Tools
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Scores
from gp_snake.gp.selection import uses_fitness


@uses_fitness("order")
class RandomSearch:
    """Makes every program anew, by the config's initialisation, and breeds from none."""

    def ask(self, rng: Generator, count: int, tools: Tools) -> Sequence[Tree]:
        return tools.initial(rng, count)

    def tell(self, trees: Sequence[Tree], scores: Scores) -> None:
        """Keep nothing, since the run itself keeps the best program so far."""

    def kept(self) -> Sequence[Tree]:
        return []
