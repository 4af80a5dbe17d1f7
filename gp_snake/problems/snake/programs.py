"""Finding a Snake program outside a run, with its rules and sensors, as `simulate` does."""

import functools
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from deap import gp

from gp_snake.base.errors import InputError
from gp_snake.config.layers import Draft
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree, with_origin
from gp_snake.gp.sexpr import ProgramText
from gp_snake.parts.part import Part
from gp_snake.problems.snake.config import parse_rules
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.problem import SnakeProblem
from gp_snake.problems.snake.published import published_generation
from gp_snake.problems.snake.rules import PRESETS, Rules
from gp_snake.runs import program_sources
from gp_snake.runs.bind import Bound
from gp_snake.runs.experiment import experiment_of
from gp_snake.runs.warnings import shadowing_warnings, warn

log = logging.getLogger(__name__)


class Program(NamedTuple):
    tree: Tree
    label: str
    rules: Rules | None = None  # the rules that its file or run names, if any


class BoundSnake(Bound):
    @property
    def dialect(self) -> Dialect:
        assert isinstance(self.problem, SnakeProblem)
        return self.problem.dialect


def _snake(sensors: Sequence[Part]) -> BoundSnake:
    spec, parts, _ = experiment_of(Draft(), sensors)
    warn(shadowing_warnings(spec, parts))
    return BoundSnake(spec, parts)


@functools.cache
def _built_in_snake() -> BoundSnake:
    return _snake([])


def snake_with(parts: Sequence[Part] = ()) -> BoundSnake:
    """Return the Snake problem, with the sensors among these parts added to its language."""
    sensors = [part for part in parts if part.kind == "sensor"]
    if parts and not sensors:
        log.warning("Warning: the plug-ins have no sensor, so they change nothing here.")
    return _snake(sensors) if sensors else _built_in_snake()


def read_program(found: ProgramText, snake: BoundSnake) -> Tree:
    """Parse a program. If its text has comments, the tree remembers that text as its origin.

    The rules and sensors that the comments name then still apply if the tree is passed on.
    """
    tree = program_sources.read_program(found, snake)
    return with_origin(tree, found) if ";" in found.text else tree


def find_program(
    given: gp.PrimitiveTree | str | os.PathLike[str],
    snake: BoundSnake | None = None,
    generation: int | None = None,
) -> Program:
    """Return the program that `given` names. `generation` picks that generation's best of a run."""
    snake = snake or snake_with()
    found = program_sources.find_text(given, snake, generation)
    tree, rules = read_program(found, snake), sexpr.comment("rules", found.text)
    label = found.source if found.folder else str(tree)
    label += "" if generation is None else f", generation {generation}"
    return Program(
        tree, label, parse_rules(rules, found.source, found.folder or Path()) if rules else None
    )


def rules_for(
    programs: Sequence[Program], override: str | Mapping[str, Any] | None, option: str = "--rules"
) -> Rules:
    """Return the one set of rules under which all these programs will play.

    The rules are those that the programs come with, or else `standard`. An `override` is merged
    over them, or replaces them if it names a preset. `option` is what messages call the override,
    such as "--rules" or "rules=".

    Raises:
        InputError: `override` is invalid, or it leaves the programs with different rules.
    """
    own_rules = list(dict.fromkeys(program.rules for program in programs if program.rules))
    if override is not None:
        place, bases = option.rstrip("="), own_rules or [PRESETS["standard"]]
        own_rules = list(dict.fromkeys(parse_rules(override, place, base=each) for each in bases))
    if len(own_rules) > 1:
        titles = " and ".join(each.title for each in own_rules)
        raise InputError(
            f"These programs bring different rules ({titles}), "
            f"but must play the same games. Choose with {option}, and name a preset there."
        )
    if not own_rules and any(published_generation(p.tree) is not None for p in programs):
        log.warning(
            "Hint: this published program was evolved under the 'original' rules, and is being "
            "played under 'standard'. Add %s to see its published score.",
            "rules='original'" if option.endswith("=") else "--rules original",
        )
    return own_rules[0] if own_rules else PRESETS["standard"]
