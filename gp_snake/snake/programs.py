"""Snake programs outside a run, as `simulate` and `explain` take them: with rules and sensors."""

import functools
import logging
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from deap import gp

from gp_snake.config.layers import Draft
from gp_snake.errors import InputError
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree, with_origin
from gp_snake.gp.sexpr import ProgramText
from gp_snake.plugins.parts import Part
from gp_snake.runs.experiment import experiment_with_code
from gp_snake.runs.program_sources import find_text
from gp_snake.runs.warnings import shadowing_warnings, warn
from gp_snake.snake.config import parse_rules
from gp_snake.snake.problem import SnakeProblem
from gp_snake.snake.published import published_generation
from gp_snake.snake.rules import PRESETS, Rules

log = logging.getLogger(__name__)


class Program(NamedTuple):
    tree: Tree
    label: str
    rules: Rules | None = None  # those that it brings with it


def _snake(sensors: Sequence[Part]) -> SnakeProblem:
    experiment = experiment_with_code(Draft(), sensors)
    warn(shadowing_warnings(experiment))
    assert isinstance(experiment.problem, SnakeProblem)
    return experiment.problem


@functools.cache
def _plain_snake() -> SnakeProblem:
    return _snake([])


def snake_with(parts: Sequence[Part] = ()) -> SnakeProblem:
    """Snake with the sensors among these parts."""
    sensors = [part for part in parts if part.kind == "sensor"]
    if parts and not sensors:
        log.warning("Warning: the plug-ins have no sensor, so they change nothing here.")
    return _snake(sensors) if sensors else _plain_snake()


def read_program(found: ProgramText, snake: SnakeProblem) -> Tree:
    """The tree, which goes on bringing whatever the text's comments say."""
    tree = snake.read(found)
    return with_origin(tree, found) if ";" in found.text else tree


def find_program(
    given: gp.PrimitiveTree | str | os.PathLike[str],
    snake: SnakeProblem | None = None,
    generation: int | None = None,
) -> Program:
    """The program that a user means. With a `generation`, that generation's best of a run."""
    snake = snake or snake_with()
    found = find_text(given, snake, generation)
    tree, rules = read_program(found, snake), sexpr.comment("rules", found.text)
    label = found.source if found.folder else str(tree)
    label += "" if generation is None else f", generation {generation}"
    return Program(
        tree, label, parse_rules(rules, found.source, found.folder or Path()) if rules else None
    )


def rules_for(
    programs: Sequence[Program], override: str | Mapping[str, Any] | None, option: str = "--rules"
) -> Rules:
    """The rules under which these programs are to meet the same games. Messages name `option`."""
    if override is not None:
        rules = parse_rules(override, option.rstrip("="))
        is_partial = not re.search("|".join(PRESETS), str(override), re.IGNORECASE)
        lost = [p.rules for p in programs if p.rules not in (None, PRESETS["standard"], rules)]
        if is_partial and lost:
            log.warning(
                "Warning: these rules name no preset, so they start from 'standard', and not "
                "from the program's own (%s).",
                lost[0].title,
            )
        return rules
    brought = list(dict.fromkeys(program.rules for program in programs if program.rules))
    if len(brought) > 1:
        titles = " and ".join(each.title for each in brought)
        raise InputError(
            f"These programs bring different rules ({titles}), "
            "and are to play the same games. Choose with --rules."
        )
    if not brought and any(published_generation(p.tree) is not None for p in programs):
        log.warning(
            "Hint: this published program was evolved under the 'original' rules, and is being "
            "played under 'standard'. Add %s to see its published score.",
            "rules='original'" if option.endswith("=") else "--rules original",
        )
    return brought[0] if brought else PRESETS["standard"]
