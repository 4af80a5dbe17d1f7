"""The built-in search algorithms. They follow `contract.py`, as a user's algorithm does."""

from gp_snake.algorithms.contract import Algorithm
from gp_snake.algorithms.generational import Generational
from gp_snake.algorithms.map_elites import MapElites
from gp_snake.algorithms.nsga2 import Nsga2
from gp_snake.algorithms.plus import Plus

# The first algorithm is the default. The keyword-only parameters of a class's `__init__` are its
# options in a config, and the first line of its docstring describes it in `gp-snake list`.
ALGORITHMS: dict[str, type[Algorithm]] = {
    "generational": Generational,
    "plus": Plus,
    "nsga2": Nsga2,
    "map-elites": MapElites,
}
