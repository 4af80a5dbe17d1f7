"""The decorators that mark a user's functions and classes as parts. docs/plugins.md has examples.

Each decorator returns the function or class that it is given. A config names the function
`top_share` as `top-share`, and sets its keyword-only parameters as options. Every `rng` is a NumPy
generator, and every tree is a DEAP tree that the part may change.

A decorator does not check the part's signature or results. A mistake there raises `InputError` when
the part is loaded, or in the run that uses it.
"""

from gp_snake.parts.marks import Marked, mark

__all__ = [
    "algorithm",
    "crossover",
    "fitness",
    "initialisation",
    "measure",
    "mutation",
    "problem",
    "selection",
    "sensor",
]


def algorithm(cls: Marked) -> Marked:
    """Mark a class as a search algorithm.

    Args:
        cls: A class with the methods `ask(rng, count, tools)` and `tell(trees, scores)`. `ask`
            returns from 1 to `count` trees, which it can make with `tools`, a `gp_snake.Tools`.
            `tell` gets those trees back with their `gp_snake.Scores`, a row for each tree. The
            class may also have `members()`, which returns the trees of its archive, `kept()`, which
            returns the trees whose scores it holds, and `log()`, which returns a dict of numbers
            for the run's log. With `games(rng, tools)` it chooses each generation's games, and with
            `best()` it names its best tree. `tell` gets `tools` if it has a third parameter. The
            keyword parameters of `__init__` are its options. The instance's attributes are its
            state, which checkpoints store as data.

    Returns:
        The same class.

    Raises:
        TypeError: `cls` is not callable, or is already marked as another kind of part.

    Example:
        >>> @gp_snake.plugin.algorithm
        ... class RandomSearch:
        ...     def ask(self, rng, count, tools):
        ...         return tools.initial(rng, count)
        ...
        ...     def tell(self, trees, scores):
        ...         pass
        >>> with gp_snake.evolve(algorithm=RandomSearch, seed=1, population=10, jobs=1) as run:
        ...     next(run).generation
        0
    """
    return mark(cls, "algorithm")


def selection(function: Marked) -> Marked:
    """Mark a function as a selection, which chooses parents.

    Args:
        function: Called as `function(rng, scores, count)`, where `scores` is a `gp_snake.Scores`.
            It returns indices of rows of `scores`, as a list or an array shaped (count,).
            Neighbours in the result are paired for crossover.

    Returns:
        The same function.

    Raises:
        TypeError: `function` is not callable, or is already marked as another kind of part.

    Example:
        >>> @gp_snake.plugin.selection
        ... def top(rng, scores, count, *, size: int = 3):
        ...     return rng.choice((-scores.log_fitness).argsort(kind="stable")[:size], count)
        >>> with gp_snake.evolve(selection=top, seed=1, population=10, jobs=1) as run:
        ...     next(run).generation, next(run).generation
        (0, 1)
    """
    return mark(function, "selection")


def fitness(function: Marked) -> Marked:
    """Mark a function as a fitness for Snake programs.

    Args:
        function: Called as `function(performance)` with one program's `gp_snake.Performance`, whose
            `lengths` and `times` are shaped (games,). It returns a number of at least 0, and higher
            is better.

    Returns:
        The same function.

    Raises:
        TypeError: `function` is not callable, or is already marked as another kind of part.

    Example:
        >>> @gp_snake.plugin.fitness
        ... def worst_game(performance):
        ...     return performance.lengths.min()
        >>> with gp_snake.evolve(fitness=worst_game, seed=1, population=10, jobs=1) as run:
        ...     next(run).best_fitness > 0
        True
    """
    return mark(function, "fitness")


def crossover(function: Marked) -> Marked:
    """Mark a function as a crossover.

    Args:
        function: Called as `function(rng, one, other, language)` with copies of two parents and a
            `gp_snake.Language`. It returns two well-typed trees. A child over `max_size` or
            `max_depth` is replaced by its parent.

    Returns:
        The same function.

    Raises:
        TypeError: `function` is not callable, or is already marked as another kind of part.

    Example:
        >>> from deap import gp
        >>> @gp_snake.plugin.crossover
        ... def one_point(rng, one, other, language):
        ...     return gp.cxOnePoint(one, other)
        >>> with gp_snake.evolve(crossover=one_point, seed=1, population=10, jobs=1) as run:
        ...     next(run).generation, next(run).generation
        (0, 1)
    """
    return mark(function, "crossover")


def mutation(function: Marked) -> Marked:
    """Mark a function as a mutation.

    Args:
        function: Called as `function(rng, tree, language)` with a copy of the parent and a
            `gp_snake.Language`. It returns a well-typed tree, or a tuple of one tree as DEAP's
            mutations do. A child over `max_size` or `max_depth` is replaced by its parent.

    Returns:
        The same function.

    Raises:
        TypeError: `function` is not callable, or is already marked as another kind of part.

    Example:
        >>> @gp_snake.plugin.mutation
        ... def regrow(rng, tree, language):
        ...     index = rng.integers(len(tree))
        ...     tree[tree.searchSubtree(index)] = language.grow(rng, tree[index].ret)
        ...     return tree
        >>> with gp_snake.evolve(mutation=regrow, seed=1, population=10, jobs=1) as run:
        ...     next(run).generation, next(run).generation
        (0, 1)
    """
    return mark(function, "mutation")


def initialisation(function: Marked) -> Marked:
    """Mark a function as an initialisation, which makes the first population.

    Args:
        function: Called as `function(rng, count, language)`, where `language` is a
            `gp_snake.Language`. It returns a list of `count` well-typed trees, each within
            `max_size` and `max_depth`.

    Returns:
        The same function.

    Raises:
        TypeError: `function` is not callable, or is already marked as another kind of part.

    Example:
        >>> @gp_snake.plugin.initialisation
        ... def clones(rng, count, language):
        ...     return [language.grow(rng)] * count
        >>> with gp_snake.evolve(initialisation=clones, seed=1, population=10, jobs=1) as run:
        ...     next(run).behaviours
        1
    """
    return mark(function, "initialisation")


def sensor(function: Marked) -> Marked:
    """Mark a function as a Snake sensor. Programs can then branch on it with `(if-NAME A B)`.

    Args:
        function: Called as `function(board)` with a `gp_snake.SensorBoard`. It returns a bool.
            numba compiles it, and it has no options. The first line of its docstring is what
            `explain` prints for the sensor.

    Returns:
        The same function.

    Raises:
        TypeError: `function` is not callable, or is already marked as another kind of part.

    Example:
        >>> @gp_snake.plugin.sensor
        ... def hungry(board):
        ...     "The snake has not eaten for 20 moves."
        ...     return board.hunger >= 20
        >>> print(gp_snake.parse("(if-hungry l f)", plugins=[hungry]))
        (if-hungry l f)
    """
    return mark(function, "sensor")


def measure(function: Marked) -> Marked:
    """Mark a function as a measure of how a Snake program plays.

    Args:
        function: Called as `function(game)` with one `gp_snake.PlayedGame`. It returns a finite
            number, and has no options. A program's measure is the mean over its games.

    Returns:
        The same function.

    Raises:
        TypeError: `function` is not callable, or is already marked as another kind of part.
    """
    return mark(function, "measure")


def problem(cls: Marked) -> Marked:
    """Mark a class as a problem, which takes the place of Snake.

    Args:
        cls: A class whose instances have `primitives`, a DEAP primitive set, and the method
            `score(tree, rng, games)`. `score` returns a number for each case, as a list or an array
            shaped (cases,), with equally many cases for every tree. To add measures, it returns a
            mapping such as `{"cases": [...], "distance": 3}`. If the class has the attribute `goal
            = "min"` or `"max"`, scores may be any numbers. Otherwise they are at least 0, and
            higher is better. The config's `rules` set the keyword parameters of `__init__`. A
            problem with a data set has the attribute `rows`, their number, and the method
            `score_rows(tree, rows)` in place of `score`. The run then splits the rows.

    Returns:
        The same class.

    Raises:
        TypeError: `cls` is not callable, or is already marked as another kind of part.

    Example:
        >>> import operator
        >>> from deap import gp
        >>> @gp_snake.plugin.problem
        ... class Doubling:
        ...     goal = "min"
        ...
        ...     def __init__(self):
        ...         self.primitives = gp.PrimitiveSet("sums", 1)
        ...         self.primitives.addPrimitive(operator.add, 2)
        ...
        ...     def score(self, tree, rng, games):
        ...         function = gp_snake.compile(tree, self.primitives)
        ...         return [abs(function(x) - 2 * x) for x in range(5)]
        >>> run = gp_snake.evolve(problem=Doubling, seed=1, population=20, generations=2, jobs=1)
        >>> print(run.champion)
        (add ARG0 ARG0)
    """
    return mark(cls, "problem")
