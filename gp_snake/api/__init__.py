"""The Python API, which `gp_snake` exports. docs/python.md shows it at work."""

from gp_snake.api.evolution import Evolution
from gp_snake.api.programs import explain, parse, primitive_set, replay, simulate
from gp_snake.api.runs import evolve, load_run, load_study, plot, resume, run_study
from gp_snake.errors import InputError
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import Scores
from gp_snake.plugins.trees import Language
from gp_snake.runs.history import Generation
from gp_snake.runs.saved import Run
from gp_snake.snake.explanation import Explanation
from gp_snake.snake.sensors.user import SensorBoard
from gp_snake.snake.simulation import Simulation
from gp_snake.snake.user_fitness import Performance
from gp_snake.studies.study import Study
from gp_snake.views.replay import Replay

__all__ = [
    "Evolution",
    "Explanation",
    "Generation",
    "InputError",
    "Language",
    "Performance",
    "Replay",
    "Run",
    "Scores",
    "SensorBoard",
    "Simulation",
    "Study",
    "Tree",
    "evolve",
    "explain",
    "load_run",
    "load_study",
    "parse",
    "plot",
    "primitive_set",
    "replay",
    "resume",
    "run_study",
    "simulate",
]
