"""The table of problems. A problem's module is imported only when a run names it."""

import pkgutil
import re
from typing import Any, NamedTuple

from gp_snake.base.errors import quoted
from gp_snake.gp import sexpr


class ProblemKind(NamedTuple):
    """A problem's package. Its modules `config`, `problem` and `wording` each have one class."""

    package: str
    prefix: str  # of those classes' names, such as `Snake` for `SnakeConfig`
    title: str  # the problem's name in a sentence

    def find(self, role: str) -> Any:
        """Return the problem's subclass of "Config", "Problem" or "Wording"."""
        module = f"gp_snake.problems.{self.package}.{role.lower()}"
        return pkgutil.resolve_name(f"{module}:{self.prefix}{role}")


# The first is the default.
PROBLEMS = {
    "snake": ProblemKind("snake", "Snake", "Snake"),
    "gomoku": ProblemKind("boards.gomoku", "Gomoku", "the board game gomoku"),
}
DEFAULT_PROBLEM = next(iter(PROBLEMS))
USER_PROBLEM = ProblemKind("custom", "User", "a problem of your own")
# A `.sexp` file names a built-in problem only by the first word of its rules.
_PROBLEM_OF_RULES = {"gomoku": "gomoku", "tictactoe": "gomoku"}


def stated_problem(text: str) -> str | None:
    """Return the `Wording.name` that a program file's comments give, or None if they give none."""
    if named := sexpr.comment("problem", text):
        return named
    if rules := sexpr.comment("rules", text):
        return _PROBLEM_OF_RULES.get(re.split(r"\W", rules)[0], DEFAULT_PROBLEM)
    return None


def problem_title(name: str | None) -> str:
    """Return the words that a message uses for the problem with this name."""
    return PROBLEMS[name].title if name in PROBLEMS else f"the problem {quoted(name, 100)}"
