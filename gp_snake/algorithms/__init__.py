"""The built-in search algorithms. Each is a class like a user's: see docs/algorithms.md."""

from gp_snake.algorithms.generational import Generational
from gp_snake.algorithms.map_elites import MapElites
from gp_snake.algorithms.nsga2 import Nsga2
from gp_snake.algorithms.plus import Plus
from gp_snake.algorithms.random_search import RandomSearch

# The first algorithm is the default. The keyword-only parameters of a class's `__init__` are its
# options in a config, and its other parameters are filled with the config's keys of those names.
# The first line of a class's docstring describes it in `gp-snake list`.
ALGORITHMS: dict[str, type] = {
    "generational": Generational,
    "plus": Plus,
    "nsga2": Nsga2,
    "map-elites": MapElites,
    "random": RandomSearch,
}
