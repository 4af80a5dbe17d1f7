"""Writing a program in a form that works without gp-snake. The file's suffix chooses the form."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from deap import gp

from gp_snake.base.errors import InputError, OtherProblem, PluginNeeded, quoted
from gp_snake.base.files import save_output
from gp_snake.config.problems import PROBLEMS, problem_title, stated_problem
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree
from gp_snake.problems.snake import analysis
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.programs import find_program, rules_for, snake_with
from gp_snake.runs.program_sources import locate_text
from gp_snake.views.export.formula import as_latex, as_text
from gp_snake.views.export.player import JAVASCRIPT, PYTHON, player_source

_PLAYERS = {".py": PYTHON, ".js": JAVASCRIPT, ".mjs": JAVASCRIPT}
_FORMULAS = {".txt": as_text, ".tex": as_latex}
_COVERED = "An exported player has only the nine sensors of 2014, conditions and memory"
_SIMPLIFY_SECONDS = 3

Program: TypeAlias = gp.PrimitiveTree | str | os.PathLike[str]
GivenRules = str | Mapping[str, Any] | None


def _player_tree(given: Program, generation: int | None, override: GivenRules, option: str) -> Tree:
    """Return a Snake program, simplified, if an exported player can make all its moves."""
    try:
        program = find_program(given, snake_with(), generation)
    except PluginNeeded as error:
        raise InputError(f"{error.need} {_COVERED}.") from None
    except OtherProblem as error:
        advice = (
            "" if error.problem in PROBLEMS else " For a formula, end the file in .txt or .tex."
        )
        raise InputError(f"{error.source} is no Snake program.{advice}") from None
    rules, names = rules_for([program], override, option), [node.name for node in program.tree]
    if asked := [name for name in dict.fromkeys(names) if BUILT_IN.asked_by([name])]:
        raise InputError(f"{_COVERED}, and not {', '.join(asked)}.")
    for is_unfit, reason in [
        (rules.has_quirks, "have the skewed sensors of the preset 'original'"),
        (rules.walls, "have a map, and an exported player knows no walls inside the board"),
        (rules.start_length == 1, "have a start_length of 1, and one cell shows no heading"),
    ]:
        if is_unfit:
            way = "rules='standard'" if option.endswith("=") else f"{option} standard"
            raise InputError(
                f"This program's rules {reason}. To export it for the standard game, in which it "
                f"may play worse, add {way}."
            )
    return analysis.simplified_within(_SIMPLIFY_SECONDS, program.tree, rules)[0]


def _is_snake_program(text: str) -> bool:
    try:
        return bool(BUILT_IN.parse(text))
    except InputError:
        return False


def _formula_tree(given: Program, generation: int | None) -> gp.PrimitiveTree:
    """Return a program of a user's problem. None of the user's code is needed to read it."""
    found = locate_text(given, snake_with(), generation)
    sexpr.check_format(found.text, found.source)
    problem = stated_problem(found.text) or ("snake" if _is_snake_program(found.text) else None)
    if problem in PROBLEMS:
        advice = " For a player, end the file in .py or .js." * (problem == "snake")
        raise InputError(f"{found.source} is for {problem_title(problem)}, and no formula.{advice}")
    return given if isinstance(given, list) else sexpr.read_shape(found.text, found.source)


def export_program(
    program: Program, path: Path, generation: int | None, rules: GivenRules, option: str
) -> None:
    """Write the program to `path`. `option` is what messages call `rules`."""
    if (suffix := path.suffix.lower()) in _PLAYERS:
        text = player_source(_player_tree(program, generation, rules, option), _PLAYERS[suffix])
    elif suffix not in _FORMULAS:
        raise InputError(
            f"Cannot tell a form from {quoted(str(path), 200)}. End it in .py or .js for a Snake "
            "player, or in .txt or .tex for a formula."
        )
    elif rules is not None:
        raise InputError(f"{option.rstrip('=')} is for a Snake player. Leave it out.")
    else:
        text = _FORMULAS[suffix](_formula_tree(program, generation))
    if isinstance(program, str | os.PathLike) and os.path.realpath(path) == os.path.realpath(
        program
    ):
        raise InputError(f"{path} holds the program itself. Choose another file.")
    save_output(path, text)
