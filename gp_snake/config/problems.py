"""The table of problems. A problem's module is imported only when a run names it."""

import pkgutil
import re

from gp_snake.base.errors import quoted
from gp_snake.gp import sexpr
from gp_snake.gp.problem import Problem

# The first is the default.
PROBLEMS = {
    "snake": "gp_snake.problems.snake.problem:SnakeProblem",
    "gomoku": "gp_snake.problems.boards.gomoku.problem:GomokuProblem",
}
DEFAULT_PROBLEM = next(iter(PROBLEMS))
_USER_PROBLEM = "gp_snake.problems.custom.problem:UserProblem"
# Format 1 of `.sexp` files names a built-in problem only by the first word of its rules.
_PROBLEM_OF_RULES = {"gomoku": "gomoku", "tictactoe": "gomoku"}


def problem_class(name: str, is_plugin: bool = False) -> type[Problem]:
    found: type[Problem] = pkgutil.resolve_name(_USER_PROBLEM if is_plugin else PROBLEMS[name])
    return found


def stated_problem(text: str) -> str | None:
    """Return the `Problem.name` that a program file's comments give, or None if they give none."""
    if named := sexpr.comment("problem", text):
        return named
    if rules := sexpr.comment("rules", text):
        return _PROBLEM_OF_RULES.get(re.split(r"\W", rules)[0], DEFAULT_PROBLEM)
    return None


def problem_title(name: str | None) -> str:
    """Return the words that a message uses for the problem with this name."""
    return problem_class(name).title if name in PROBLEMS else f"the problem {quoted(name, 100)}"
