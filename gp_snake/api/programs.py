"""Reading, playing and explaining one Snake program."""

from collections.abc import Iterable

from deap import gp

from gp_snake.api.arguments import Folder, GivenProgram, GivenRules, PluginList, optional_whole
from gp_snake.base.parallel.workers import open_workers
from gp_snake.base.paths import user_path
from gp_snake.config.python_values import whole
from gp_snake.gp.language import Tree
from gp_snake.gp.sexpr import ProgramText
from gp_snake.parts.passed import load_given_parts
from gp_snake.problems.snake import simulation
from gp_snake.problems.snake.explanation import Explanation
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.programs import find_program, read_program, rules_for, snake_with
from gp_snake.problems.snake.rules import Rules
from gp_snake.problems.snake.simulation import Simulation
from gp_snake.runs.bind import Bound
from gp_snake.runs.experiment import load_experiment
from gp_snake.views.export import export_program
from gp_snake.views.notebook import progress
from gp_snake.views.replay import Replay


def parse(text: GivenProgram, *, plugins: PluginList = None) -> Tree:
    """Read a Snake program into a DEAP tree.

    Args:
        text: An S-expression, which may have comments, or a tree as DEAP prints it. The `Path` of a
            file, or a tree, is accepted too.
        plugins: Plug-in files or marked functions, with sensors that the program may use.

    Returns:
        The program as a `Tree`, whose `str` is the S-expression.

    Raises:
        InputError: The text is not a program. The message gives the line and column.

    Example:
        >>> tree = gp_snake.parse("(if-1 l f)  ; a comment")
        >>> print(tree, len(tree))
        (if-1 l f) 3
    """
    snake = snake_with(load_given_parts(plugins))
    if isinstance(text, str):
        return read_program(ProgramText(text), snake)
    return find_program(text, snake).tree


def primitive_set(functions: str | Iterable[str] = "published") -> gp.PrimitiveSetTyped:
    """Make a new DEAP primitive set for Snake.

    Args:
        functions: The name of a function set, or a list of sets and primitives, as in a config.

    Returns:
        A typed primitive set, which works with DEAP's generators, crossover and mutations.

    Raises:
        InputError: A name is unknown, or no program can be built from the named primitives.

    Example:
        >>> "if-1" in gp_snake.primitive_set("published").mapping
        True
    """
    spec, parts, _ = load_experiment({"functions": functions})
    return Bound(spec, parts).problem.primitive_set


def _find_tree_rules_and_dialect(
    program: GivenProgram, rules: GivenRules, generation: int | None, plugins: PluginList
) -> tuple[Tree, Rules, Dialect]:
    snake = snake_with(load_given_parts(plugins))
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
    """Play many games of Snake with one program.

    Args:
        program: A DEAP tree, an S-expression, a file, a run, or the name of a shipped program.
        rules: A preset or a mapping. The default is the program's own rules if it carries any, as a
            champion does, and otherwise `standard`.
        games: The number of games to play.
        seed: Chooses the games. The same seed always gives the same games.
        generation: If `program` is a run, play this generation's best in place of the champion.
        jobs: The number of cores to use, or None for all of them.
        plugins: Plug-in files or marked functions, with sensors that the program may use.

    Returns:
        A `Simulation`, with means, confidence intervals and a count of each ending. Its `lengths`
            and `times` are arrays shaped (games,), or None beyond a million games.

    Raises:
        InputError: The program cannot be found or read, or an argument is out of range.

    Example:
        >>> result = gp_snake.simulate("f", games=20)  # always straight on
        >>> result.lengths.shape, result.endings["wall"]
        ((20,), 20)
    """
    games, seed = whole(games, "games"), whole(seed, "seed")
    tree, chosen, dialect = _find_tree_rules_and_dialect(program, rules, generation, plugins)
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
    """Simplify a Snake program without changing any of its moves, and put it in plain English.

    Args:
        program: A DEAP tree, an S-expression, a file, a run, or the name of a shipped program.
        rules: A preset or a mapping, with the same default as in `simulate`.
        generation: If `program` is a run, explain this generation's best in place of the champion.
        prune: Whether to also remove the tests that made no difference in many games. Pruning is
            approximate: the pruned program may play some games differently.
        plugins: Plug-in files or marked functions, with sensors that the program may use.

    Returns:
        An `Explanation`, whose `str` is what `gp-snake explain` prints.

    Raises:
        InputError: The program cannot be found or read, or an argument is out of range.

    Example:
        >>> gp_snake.explain("(if-1 l (if-1 r f))").simplified
        '(if-1 l f)'
    """
    return Explanation.of(*_find_tree_rules_and_dialect(program, rules, generation, plugins), prune)


def export(
    program: GivenProgram,
    path: Folder,
    *,
    rules: GivenRules = None,
    generation: int | None = None,
) -> None:
    """Write a program in a form that works without gp-snake, as `gp-snake export` does.

    Args:
        program: A DEAP tree, an S-expression, a file, a run, or the name of a shipped program.
        path: The file to write. With `.py` or `.js`, a Snake program becomes a class `Player`. With
            `.txt` or `.tex`, a program of your own problem becomes a formula, for SymPy or LaTeX.
        rules: For a Snake program, a preset or a mapping, with the same default as in `simulate`.
        generation: If `program` is a run, write this generation's best in place of the champion.

    Raises:
        InputError: The program cannot be found or read, or that form cannot hold it.

    Example:
        >>> gp_snake.export("best-standard", "player.js")
    """
    number = optional_whole(generation, "generation")
    export_program(program, user_path(path, "path"), number, rules, "rules=")


def replay(
    program: GivenProgram,
    *,
    rules: GivenRules = None,
    seed: int = 1,
    generation: int | None = None,
    plugins: PluginList = None,
) -> Replay:
    """Record the first of the games that `simulate` plays with the same seed.

    Args:
        program: A DEAP tree, an S-expression, a file, a run, or the name of a shipped program.
        rules: A preset or a mapping, with the same default as in `simulate`.
        seed: Chooses the game.
        generation: If `program` is a run, play this generation's best in place of the champion.
        plugins: Plug-in files or marked functions, with sensors that the program may use.

    Returns:
        A `Replay`, which a notebook shows as an animation, and which can be saved as a GIF or a web
            page.

    Raises:
        InputError: The program cannot be found or read, or an argument is out of range.

    Example:
        >>> game = gp_snake.replay("f")
        >>> set(game.moves), game.ending
        ({'f'}, 'wall')
    """
    return Replay(
        *_find_tree_rules_and_dialect(program, rules, generation, plugins), whole(seed, "seed")
    )
