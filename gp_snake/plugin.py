"""The decorators that mark a user's own parts. docs/plugins.md shows them at work.

A decorator returns what it is given. In a config, `top_share` is called `top-share`, and its
keyword-only parameters are its options. Every `rng` is a NumPy generator, and every tree a DEAP
tree that the function may change. A mistake in a part raises `InputError` in the run that uses it.
"""

from gp_snake.plugins.marks import Marked, mark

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
    """Mark a class with the methods `ask(rng, count, tools)` and `tell(trees, scores)`.

    `ask` returns from 1 to `count` trees, and `tell` gets them back with their `gp_snake.Scores`.
    `tools` is a `gp_snake.Tools`. The class may also have `members()`, which returns the trees that
    it keeps, and `log()`, which returns a dict of numbers for the log. The keyword parameters of
    `__init__` are its options. Its attributes are its state, and are checkpointed as data.
    """
    return mark(cls, "algorithm")


def selection(function: Marked) -> Marked:
    """Mark `function(rng, scores, count)`, which returns `count` indices of rows of `scores`.

    `scores` is a `gp_snake.Scores`. Neighbours in the result are paired for crossover.
    """
    return mark(function, "selection")


def fitness(function: Marked) -> Marked:
    """Mark `function(performance)`, which returns a Snake program's fitness, of at least 0.

    `performance` is a `gp_snake.Performance`.
    """
    return mark(function, "fitness")


def crossover(function: Marked) -> Marked:
    """Mark `function(rng, one, other, language)`, which returns two well-typed trees.

    `language` is a `gp_snake.Language`. A child over `max_size` is replaced by its parent.
    """
    return mark(function, "crossover")


def mutation(function: Marked) -> Marked:
    """Mark `function(rng, tree, language)`, which returns a well-typed tree, or a tuple of one.

    `language` is a `gp_snake.Language`. A child over `max_size` is replaced by its parent.
    """
    return mark(function, "mutation")


def initialisation(function: Marked) -> Marked:
    """Mark `function(rng, count, language)`, which returns `count` trees within `max_size`."""
    return mark(function, "initialisation")


def sensor(function: Marked) -> Marked:
    """Mark `function(board)`, which returns a bool. It is compiled by numba, and has no options.

    `board` is a `gp_snake.SensorBoard`. The first line of the docstring is what `explain` prints.
    """
    return mark(function, "sensor")


def measure(function: Marked) -> Marked:
    """Mark `function(game)`, which returns a finite number for one game of Snake.

    `game` is a `gp_snake.PlayedGame`. A program's measure is the mean over its games.
    """
    return mark(function, "measure")


def problem(cls: Marked) -> Marked:
    """Mark a class whose instances have `primitives`, a DEAP set, and `score(tree, rng, games)`.

    `score` returns a number for each case, and as many for every tree. With the class attribute
    `goal = "min"` or `"max"`, any numbers will do. Without it they are at least 0, and higher is
    better. With measures, it returns a mapping such as `{"cases": [...], "distance": 3}`. The
    keyword parameters of `__init__` are the config's `rules`.
    """
    return mark(cls, "problem")
