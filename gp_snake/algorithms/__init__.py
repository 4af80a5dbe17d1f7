"""Search algorithms. Each fulfils `contract.py`, which is also what a user's algorithm fulfils."""

from gp_snake.algorithms.contract import Algorithm
from gp_snake.algorithms.generational import Generational
from gp_snake.algorithms.map_elites import MapElites
from gp_snake.algorithms.nsga2 import Nsga2
from gp_snake.algorithms.plus import Plus

# The first is the default. The keyword-only parameters of `__init__` are its options in a config.
ALGORITHMS: dict[str, type[Algorithm]] = {
    "generational": Generational,
    "plus": Plus,
    "nsga2": Nsga2,
    "map-elites": MapElites,
}
