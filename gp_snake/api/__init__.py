"""The Python API, which `gp_snake` exports. docs/python.md shows it at work."""

from gp_snake.api.evolution import Evolution as Evolution
from gp_snake.api.programs import explain as explain
from gp_snake.api.programs import parse as parse
from gp_snake.api.programs import primitive_set as primitive_set
from gp_snake.api.programs import replay as replay
from gp_snake.api.programs import simulate as simulate
from gp_snake.api.runs import evolve as evolve
from gp_snake.api.runs import load_run as load_run
from gp_snake.api.runs import load_study as load_study
from gp_snake.api.runs import plot as plot
from gp_snake.api.runs import resume as resume
from gp_snake.api.runs import run_study as run_study
from gp_snake.api.stored_run import Run as Run
from gp_snake.errors import InputError as InputError
from gp_snake.gp.language import Tree as Tree
from gp_snake.gp.scores import Scores as Scores
from gp_snake.plugins.algorithms import Tools as Tools
from gp_snake.plugins.trees import Language as Language
from gp_snake.runs.history import Generation as Generation
from gp_snake.snake.explanation import Explanation as Explanation
from gp_snake.snake.measures import PlayedGame as PlayedGame
from gp_snake.snake.sensors.user import SensorBoard as SensorBoard
from gp_snake.snake.simulation import Simulation as Simulation
from gp_snake.snake.user_fitness import Performance as Performance
from gp_snake.studies.study import Study as Study
from gp_snake.views.replay import Replay as Replay
