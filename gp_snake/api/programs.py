"""Reading, playing and explaining one Snake program."""

from collections.abc import Iterable

from deap import gp

from gp_snake.api.arguments import GivenProgram, GivenRules, PluginList, optional_whole
from gp_snake.config.python_values import whole
from gp_snake.gp.language import Tree
from gp_snake.gp.sexpr import ProgramText
from gp_snake.parallel.workers import open_workers
from gp_snake.plugins.passed import given_parts
from gp_snake.runs.request import load_experiment
from gp_snake.snake import simulation
from gp_snake.snake.explanation import Explanation
from gp_snake.snake.language import Dialect
from gp_snake.snake.programs import find_program, read_program, rules_for, snake_with
from gp_snake.snake.rules import Rules
from gp_snake.snake.simulation import Simulation
from gp_snake.views.notebook import progress
from gp_snake.views.replay import Replay


def parse(text: GivenProgram, *, plugins: PluginList = None) -> Tree:
    """The DEAP tree of a Snake program; `str` of the tree gives the S-expression back.

    Args:
        text: An S-expression with any comments, or DEAP's printed form; or a `Path` or a tree.
        plugins: Files or marked functions whose sensors it may use.

    Raises:
        InputError: It is no program. The message gives the line and column.
    """
    snake = snake_with(given_parts(plugins))
    if isinstance(text, str):
        return read_program(ProgramText(text), snake)
    return find_program(text, snake).tree


def primitive_set(functions: str | Iterable[str] = "published") -> gp.PrimitiveSetTyped:
    """A new DEAP primitive set for Snake.

    Args:
        functions: A named function set, or a list of sets and primitives, as in a config.

    Raises:
        InputError: A name is unknown, or the names make no language.
    """
    return load_experiment({"functions": functions}).problem.primitive_set


def _found(
    program: GivenProgram, rules: GivenRules, generation: int | None, plugins: PluginList
) -> tuple[Tree, Rules, Dialect]:
    snake = snake_with(given_parts(plugins))
    found = find_program(program, snake, optional_whole(generation, "generation"))
    return found.tree, rules_for([found], rules, "rules="), snake.dialect


def simulate(
    program: GivenProgram,
    *,
    rules: GivenRules = None,
    games: int = 1000,
    seed: int = 1,
    generation: int | None = None,
    jobs: int | None = 1,
    plugins: PluginList = None,
) -> Simulation:
    """Play a Snake program for many games.

    Args:
        program: A DEAP tree, an S-expression, a file, a run or a shipped name.
        rules: A preset or a mapping. By default those that the program brings, or `standard`.
        games: How many to play.
        seed: Fixes the games.
        generation: Of a run, play that generation's best in place of the champion.
        jobs: The cores to use; None for all.
        plugins: Files or marked functions whose sensors the program may use.

    Raises:
        InputError: The program cannot be found or read, or an argument is out of range.
    """
    games, seed = whole(games, "games"), whole(seed, "seed")
    tree, chosen, dialect = _found(program, rules, generation, plugins)
    with (
        open_workers(optional_whole(jobs, "jobs")) as workers,
        progress("Game", games, patience=1.0) as advance,
    ):
        summary = simulation.simulate(
            [tree], chosen, games, seed, workers, dialect, keeps_games=True, advance=advance
        )
    return summary.programs[0]


def explain(
    program: GivenProgram,
    *,
    rules: GivenRules = None,
    generation: int | None = None,
    prune: bool = False,
    plugins: PluginList = None,
) -> Explanation:
    """Simplify a Snake program exactly, and put it in plain English.

    With `prune`, it also cuts the tests that made no difference in many games, which is not exact.
    The other arguments and the errors are those of `simulate`.
    """
    return Explanation.of(*_found(program, rules, generation, plugins), prune)


def replay(
    program: GivenProgram,
    *,
    rules: GivenRules = None,
    seed: int = 1,
    generation: int | None = None,
    plugins: PluginList = None,
) -> Replay:
    """The first of the games that `simulate` plays with this seed. A notebook animates it.

    The arguments and errors are those of `simulate`.
    """
    return Replay(*_found(program, rules, generation, plugins), whole(seed, "seed"))
