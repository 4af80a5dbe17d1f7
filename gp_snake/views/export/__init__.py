"""Writing a program in a form that works without gp-snake. The file's suffix chooses the form."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from deap import gp

from gp_snake.base.errors import InputError, OtherProblem, PluginNeeded, quoted
from gp_snake.base.files import read_bytes, save_output
from gp_snake.config.problems import PROBLEMS, problem_title, stated_problem
from gp_snake.gp import sexpr
from gp_snake.gp.language import word_of
from gp_snake.problems.snake import analysis
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.players import player_with
from gp_snake.problems.snake.programs import find_program, rules_for, snake_with
from gp_snake.problems.snake.rules import TURNS
from gp_snake.runs.program_sources import locate_text
from gp_snake.views.export.formula import as_latex, as_text, often_protected
from gp_snake.views.export.player import JAVASCRIPT, PYTHON, Syntax, player_source

log = logging.getLogger(__name__)

_PLAYERS = {".py": PYTHON, ".js": JAVASCRIPT, ".mjs": JAVASCRIPT}
_FORMULAS = {".txt": as_text, ".tex": as_latex}
_COVERED = "An exported player has only the nine sensors of 2014, conditions and memory"
_SIMPLIFY_SECONDS = 3
_MARK = b"exported by gp-snake"  # in the first line of each template

Program: TypeAlias = gp.PrimitiveTree | str | os.PathLike[str]
GivenRules = str | Mapping[str, Any] | None


def _player(
    given: Program, generation: int | None, override: GivenRules, option: str, syntax: Syntax
) -> str:
    """Return the source of a Snake player, if it can make all the program's moves."""
    try:
        program = find_program(given, snake_with(), generation)
    except PluginNeeded as error:
        raise InputError(f"{error.need} {_COVERED}.") from None
    except OtherProblem as error:
        advice = (
            "" if error.problem in PROBLEMS else " For a formula, end the file in .txt or .tex."
        )
        raise InputError(f"{error.source} is not a Snake program.{advice}") from None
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
    tree = analysis.simplified_within(_SIMPLIFY_SECONDS, program.tree, rules)[0]
    notes = [f"{shipped.name}: {shipped.about}"] if (shipped := player_with(program.tree)) else []
    notes.append(f"It may play far worse under other rules than its own: {rules}")
    return player_source(tree, notes, syntax)


def _looks_like_snake(tree: gp.PrimitiveTree) -> bool:
    """Return whether a tree that names no problem is in Snake's words, even if it has a mistake."""
    words, ours = set(map(word_of, tree)), {"proc", *BUILT_IN.branches, *BUILT_IN.changes}
    return bool(words & ours) or (words <= BUILT_IN.signatures.keys() and bool(words & {*TURNS}))


def _formula_tree(given: Program, generation: int | None) -> gp.PrimitiveTree:
    """Return a program of a user's problem. None of the user's code is needed to read it."""
    found = locate_text(given, snake_with(), generation)
    sexpr.check_format(found.text, found.source)
    tree = sexpr.read_shape(found.text, found.source)
    problem = stated_problem(found.text) or ("snake" if _looks_like_snake(tree) else None)
    if problem in PROBLEMS:
        advice = " For a player, end the file in .py or .js." if problem == "snake" else ""
        raise InputError(f"{found.source} is for {problem_title(problem)}, not a formula.{advice}")
    # A tree's text has shown that it is whole, but also names the kind of each constant.
    return given if isinstance(given, list) else tree


def export_program(
    program: Program, path: Path, generation: int | None, rules: GivenRules, option: str
) -> None:
    """Write the program to `path`. `option` is what messages call `rules`."""
    if (suffix := path.suffix.lower()) in _PLAYERS:
        text = _player(program, generation, rules, option, _PLAYERS[suffix])
        if path.is_file() and _MARK not in read_bytes(path).partition(b"\n")[0]:
            raise InputError(f"{path} is not an exported player. Choose another file.")
    elif suffix not in _FORMULAS:
        raise InputError(
            f"Cannot tell a form from {quoted(str(path), 200)}. End it in .py or .js for a Snake "
            "player, or in .txt or .tex for a formula."
        )
    elif rules is not None:
        raise InputError(f"{option.rstrip('=')} is for a Snake player. Leave it out.")
    else:
        text = _FORMULAS[suffix](tree := _formula_tree(program, generation))
        if names := often_protected(tree):
            log.info("The formula has the usual %s, without any protection.", ", ".join(names))
    source = os.path.expandvars(os.path.expanduser(str(program)))
    if os.path.realpath(path) == os.path.realpath(source):
        raise InputError(f"{path} holds the program itself. Choose another file.")
    save_output(path, text)
