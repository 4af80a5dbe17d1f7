"""Writes the manual's tables of keys, operators, limits, sensors and signatures from the code.

A test fails while a table differs from what this script would write. The meaning of a key or a
sensor is prose, and is edited in the page itself: this script keeps it, and gives a new row none.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from doc_tables import read_table, replace_table

import gp_snake
from gp_snake.algorithms import archives, tools
from gp_snake.base.files import MEGABYTE
from gp_snake.config import layers, operators, schema, yamltext
from gp_snake.config.algorithm import AlgorithmSection
from gp_snake.config.values import MAX_GAMES, Section
from gp_snake.gp import drawing, sexpr
from gp_snake.parts import algorithms, collection, columns, needed_files
from gp_snake.problems.custom import instance
from gp_snake.problems.snake import language, measures, recording, rules, simulation
from gp_snake.problems.snake.sensors import SENSORS
from gp_snake.runs import seeding
from gp_snake.runs.experiment import load_experiment
from gp_snake.store import state
from gp_snake.studies import benchmarks, cells, keys, plan
from gp_snake.web.workbench import launcher, playground, playing

Rows = list[list[str]]
# These sections have one row each. Any other section has a row for each of its keys.
_WHOLE = ("rules", "node_weights", "algorithm", "initialisation", "selection")


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"`{key}` {_written(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_written, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else f"`{value}`" if isinstance(value, str) else f"{value:,g}"


def _with_meanings(page: str, name: str, rows: Rows, identity: int = 0) -> Rows:
    """Add the last column that the page has, matching the rows by the column `identity`."""
    meanings = {row[identity]: row[-1] for row in read_table(page, f"reference.py {name}")}
    return [[*row, meanings.get(row[identity], "")] for row in rows]


def _defaults(section: Section, prefix: str = "") -> Iterator[list[str]]:
    for name, field in type(section).model_fields.items():
        if (key := field.alias or name) not in section.key_names():
            continue
        value = getattr(section, name)
        if key in _WHOLE:
            value = value.model_dump(by_alias=True)
            value = value.get("name") or value.get("preset") or value
        elif isinstance(value, Section):
            yield from _defaults(value, f"{key}.")
            continue
        elif isinstance(section, operators.Mutation) and key == "name":
            value = [mutation.name for mutation in value]
        yield [f"`{prefix}{key}`", _written(value)]


def config_keys() -> Rows:
    rows = [["Key", "Default"], *_defaults(load_experiment({}).spec.config)]
    return _with_meanings("configs.md", "config_keys", rows)


def study_keys() -> Rows:
    usual = keys.StudyKeys().model_dump()
    usual["seeds"] = len(usual["seeds"])
    rows = [["Key", "Default"], *([f"`{key}`", _written(usual[key])] for key in reversed(usual))]
    return _with_meanings("studies.md", "study_keys", rows)


def _summary(code: Any) -> str:
    return (inspect.getdoc(code) or "").partition("\n")[0].removesuffix(".")


def built_in(section: type[operators.Operator]) -> Rows:
    rows = [[section.kind.capitalize(), "Options", "Method"]]
    for name, code in section.built_in.items():
        options = section.built_in_options(name).items()
        written = (f"`{key}` {_written(option.default)}".strip() for key, option in options)
        rows.append([f"`{name}`", ", ".join(written), _summary(code)])
    return rows


def sensors() -> Rows:
    """Sensors that differ only in their direction share a row."""

    def family(number: int) -> tuple[str, str]:
        ways = "left|ahead|right" if SENSORS[number].name != "danger-two-ahead" else "$^"
        name = re.sub(rf"-({ways})$|(?<=heading)-\w+", "-*", SENSORS[number].name)
        return SENSORS[number].function_set, name

    rows = [["Set", "Condition", "Branch"]]
    for (function_set, name), numbers in groupby(range(len(SENSORS)), family):
        branches = map("`if-{}`".format, numbers if function_set == "published" else [name])
        rows.append([f"`{function_set}`", f"`{name}`", " ".join(branches)])
    return _with_meanings("rules.md", "sensors", rows, identity=1)


def signatures() -> Rows:
    rows = [["Function", "Purpose"]]
    for name in gp_snake.__all__:
        if inspect.isfunction(function := getattr(gp_snake, name)):
            bare = [
                parameter.replace(default=parameter.empty, annotation=parameter.empty)
                for parameter in inspect.signature(function).parameters.values()
            ]
            rows.append([f"`{name}{inspect.Signature(bare)}`", _summary(function)])
    return rows


def _limits(*rows: Sequence[Any]) -> Rows:
    """Each row is a subject, and then pairs of a number and its unit."""
    return [["Of", "At most"]] + [
        [subject, "; ".join(f"{number:,} {unit}".strip() for number, unit in limits)]
        for subject, *limits in rows
    ]


# fmt: off
def limits() -> Rows:
    return _limits(
        ("A program", (sexpr.MAX_NODES, "nodes"), (sexpr.MAX_DEPTH, "levels"),
         (language.MAX_STATES, "states, counted as its `proc`s plus one, doubled for each bit")),
        ("A config", (layers.MAX_KEYS, "keys"), (yamltext.MAX_VALUES, "values"),
         (yamltext.MAX_DEPTH, "levels"), (layers.MAX_EXTENDS, "`extends`")),
        ("A board", (rules.MAX_SIDE, "cells a side"), (rules.MAX_STARVATION, "for `starvation`")),
        ("A run", (schema.MAX_POPULATION, "for `population`"),
         (schema.MAX_GENERATIONS, "generations"), (schema.MAX_SIZE, "for `max_size`"),
         (schema.MAX_ENTRIES, "entries of `train` or `tests`"), (schema.MAX_MEASURES, "measures"),
         (seeding.MAX_SEEDS, "seed programs")),
        ("Games", (MAX_GAMES, "for a score"), (schema.MAX_GAMES_PER_GENERATION, "in a generation"),
         (tools.MAX_RESULTS, "in a call of `tools.play`")),
        ("Plug-ins", (collection.MAX_SENSORS, "sensors"), (instance.MAX_ROWS, "rows"),
         (needed_files.MAX_FILES, "`files`"), (needed_files.MAX_BYTES // MEGABYTE, "MB of them"),
         (measures.MAX_MOVES, "moves of a measured game")),
        ("An algorithm", (archives.MAX_CELLS, "cells"), (archives.MAX_OBJECTIVES, "objectives"),
         (algorithms.MAX_MEMBERS, "members"), (state.MAX_BYTES // MEGABYTE, "MB of state"),
         (columns.MAX_NAMES, "log columns")),
        ("A study", (cells.MAX_VARIANTS, "variants"), (benchmarks.MAX_BENCHMARKS, "benchmarks"),
         (plan.MAX_VARIANTS_TIMES_BENCHMARKS, "variants times benchmarks"),
         (keys.MAX_SEEDS, "seeds")),
        ("`simulate`", (simulation.MAX_PROGRAMS, "programs"), (simulation.MAX_GAMES, "games"),
         (simulation.MAX_TRACE_MOVES, "moves shown")),
        ("A picture", (drawing.MAX_BOXES, "boxes of a tree"),
         (recording.MAX_MOVES, "moves of a replay")),
    )


def page_limits() -> Rows:
    return _limits(
        ("Starting a run", (launcher.MAX_POPULATION, "programs"),
         (launcher.MAX_GENERATIONS, "generations"), (launcher.MAX_GAMES, "games"),
         (launcher.MAX_RUNNING, "runs at once")),
        ("The playground", (playing.MAX_NODES, "nodes"), (playground.MAX_SIDE, "cells a side"),
         (playground.MAX_STARVATION, "for `starvation`"),
         (round(playground.SECONDS), "seconds for a score")),
    )
# fmt: on


TABLES: dict[tuple[str, str], Callable[[], Rows]] = {
    ("configs.md", "config_keys"): config_keys,
    ("configs.md", "selections"): partial(built_in, operators.Selection),
    ("configs.md", "initialisations"): partial(built_in, operators.Initialisation),
    ("configs.md", "crossovers"): partial(built_in, operators.Crossover),
    ("configs.md", "mutations"): partial(built_in, operators.OneMutation),
    ("configs.md", "limits"): limits,
    ("algorithms.md", "algorithms"): partial(built_in, AlgorithmSection),
    ("studies.md", "study_keys"): study_keys,
    ("rules.md", "sensors"): sensors,
    ("python.md", "signatures"): signatures,
    ("workbench.md", "page_limits"): page_limits,
}

if __name__ == "__main__":
    for (page, name), rows_of in TABLES.items():
        replace_table(page, f"reference.py {name}", rows_of())
