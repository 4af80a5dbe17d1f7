"""The command `list`."""

import inspect
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gp_snake.base.files import read_text
from gp_snake.base.words import Rows, aligned
from gp_snake.config.layers import shipped_configs
from gp_snake.config.options import REQUIRED, Options
from gp_snake.config.problems import PROBLEMS
from gp_snake.parts.collection import Parts
from gp_snake.parts.passed import load_given_parts
from gp_snake.problems.snake.config import SnakeConfig, parse_rules
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.maps import shipped_maps
from gp_snake.problems.snake.players import shipped_players

_TITLES = {
    "algorithm": "Algorithms",
    "selection": "Selections",
    "crossover": "Crossovers",
    "mutation": "Mutations",
    "initialisation": "Initialisations",
    "fitness": "Fitness formulas, for Snake",
}


def _describe(summary: str, options: Options) -> str:
    shown = [
        key if option.default in (REQUIRED, None, ()) else f"{key}={option.default}"
        for key, option in options.items()
    ]
    return f"{summary} Options: {', '.join(shown)}.".lstrip() if shown else summary


def _first_line(function: Any) -> str:
    return (inspect.getdoc(function) or "").partition("\n")[0].replace("`", "")


def _plugin_rows(plugins: Parts, kind: str) -> Rows:
    prefix = "if-" if kind == "sensor" else ""
    return [
        [prefix + part.name, f"{_describe(part.summary, part.options)} [{part.place()}]".lstrip()]
        for part in plugins.of_kind(kind)
    ]


def _tables(plugins: Parts) -> Iterator[tuple[str, Rows]]:
    configs, players = shipped_configs().items(), shipped_players().values()
    yield "Configs", [[name, read_text(path).split("\n")[0].lstrip("# ")] for name, path in configs]
    yield (
        "Programs",
        [[p.name, f"{'Evolved' if p.is_evolved else 'Scripted'}. {p.record}"] for p in players],
    )
    yield "Problems", [[name, ""] for name in PROBLEMS] + _plugin_rows(plugins, "problem")
    for section in SnakeConfig.operator_sections():
        rows = [
            [name, _describe(_first_line(function), section.built_in_options(name))]
            for name, function in section.built_in.items()
        ]
        yield _TITLES[section.kind], rows + _plugin_rows(plugins, section.kind)
    sizes = {name: parse_rules({"map": name}, name, None) for name in shipped_maps()}
    yield (
        "Maps",
        [[name, f"{r.width} x {r.height}, {r.free_cells} free cells"] for name, r in sizes.items()],
    )
    settings = SnakeConfig
    measures = {**settings.usual_measures, **settings.optional_measures, "size": "Nodes"}
    yield "Measures, for Snake", [*map(list, measures.items()), *_plugin_rows(plugins, "measure")]
    sensors = {name: BUILT_IN.sensors[number] for name, number in BUILT_IN.branches.items()}
    rows = [[name, f"{s.meaning} ({s.name}, in {s.function_set})"] for name, s in sensors.items()]
    yield "Sensors, each with its condition and its set", rows + _plugin_rows(plugins, "sensor")


def list_names(plugins: Sequence[Path]) -> None:
    tables = _tables(Parts(load_given_parts(plugins)))
    print("\n".join(f"{title}:\n{aligned(rows, '  ')}" for title, rows in tables))
