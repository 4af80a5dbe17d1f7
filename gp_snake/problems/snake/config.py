"""The config keys that belong to Snake, and how they are checked."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from gp_snake.base.errors import InputError
from gp_snake.config.checking import checked
from gp_snake.config.layers import Draft
from gp_snake.config.operators import Fitness
from gp_snake.config.options import offered_by_plugins
from gp_snake.config.python_values import plain
from gp_snake.config.schema import Config, defaults
from gp_snake.config.values import (
    Count,
    Presets,
    Real,
    Section,
    Weight,
    Whole,
    as_words,
    canonical_name,
    one_of,
    read_name,
    read_number,
)
from gp_snake.config.yamltext import read_yaml
from gp_snake.problems.snake import fitness
from gp_snake.problems.snake.language import BUILT_IN, FUNCTION_SETS, KEYWORDS, Dialect
from gp_snake.problems.snake.maps import map_text, says_no_map, with_map_files_read
from gp_snake.problems.snake.rules import (
    MAX_SIDE,
    MAX_STARVATION,
    MIN_SIDE,
    PRESETS,
    STARTS,
    TURNS,
    Rules,
)
from gp_snake.problems.snake.sensors import BIT_SENSORS, BITS, SENSORS

_PUBLISHED = fitness.Constants()


class RulesSection(Presets):
    preset: Annotated[str, one_of(PRESETS)]
    map: tuple[str, ...] = ()
    start: Annotated[str, one_of(STARTS)] = "fixed"
    width: Whole = Field(ge=MIN_SIDE, le=MAX_SIDE)
    height: Whole = Field(ge=MIN_SIDE, le=MAX_SIDE)
    start_length: Count
    starvation: Count = Field(le=MAX_STARVATION)

    @classmethod
    def merge(cls, old: Any, given: Any) -> Any:
        """Merge later rules into earlier ones.

        A later map replaces any earlier width and height. `map: none` removes an earlier map's
        walls but keeps its size.
        """
        if isinstance(old, dict) and isinstance(given, dict) and given.get("map") is not None:
            if not says_no_map(given["map"]):
                old = {key: value for key, value in old.items() if key not in ("width", "height")}
            else:
                with contextlib.suppress(InputError):  # a map that is removed need not be valid
                    if text := map_text(old.get("map")):
                        old = old | {"width": len(text.rows()[0]), "height": len(text.rows())}
        return super().merge(old, given)

    @model_validator(mode="wrap")
    @classmethod
    def _fill_from_preset_and_map(cls, given: Any, handler: Any) -> Any:
        if not isinstance(given, dict):
            return handler(given)
        given = {key: value for key, value in given.items() if value is not None}
        preset = PRESETS.get(canonical_name(given.get("preset")), PRESETS["standard"])
        if not (text := map_text(given.pop("map", None))):
            return handler(preset.as_dict() | given)
        if preset.has_quirks:
            raise ValueError("the preset 'original' repeats the game of 2014, and takes no map")
        rows = text.rows()
        sizes = {"width": len(rows[0]), "height": len(rows)}
        for key, size in sizes.items():
            if read_number(given.get(key, size)) != size:
                raise ValueError(
                    f"the map's {key} is {size}, and not {given[key]}. Leave {key} out, or write "
                    "map: none for a board without walls"
                )
        section = handler(preset.as_dict() | given | sizes | {"map": rows})
        try:
            rules = section.build()
        except InputError as error:
            raise text.fault(text.first_line, f"there is no room to start: {error}") from None
        text.check_start(rules)
        return section

    @field_validator("start_length")
    @classmethod
    def _snake_fits(cls, length: int, info: ValidationInfo) -> int:
        """Check that the snake fits on a board without a map. `Rules` raises the error if not."""
        if {"preset", "start", "width", "height"} <= info.data.keys() and not info.data.get("map"):
            Rules(**info.data, start_length=length)
        return length

    @model_serializer
    def _serialise(self) -> dict[str, Any]:
        return self.build().as_dict()

    def build(self) -> Rules:
        return Rules(**dict(self))


class NodeWeights(Section):
    l: Weight = 0.281  # noqa: E741
    f: Weight = 0.25
    r: Weight = 0.234
    if_: Weight = Field(default=0.211, alias="if")
    proc: Weight = 0.024
    memory: Weight = 0.2
    logic: Weight = 0.3
    sensor: Weight = Field(default=0.7, gt=0)


class SnakeFitness(Fitness):
    built_in = fitness.FORMULAS
    takes_plugins = True

    w_len: Real = _PUBLISHED.w_len
    w_time: Real = _PUBLISHED.w_time
    w_pow: Real = Field(default=_PUBLISHED.w_pow, gt=0)
    con: Real = _PUBLISHED.con

    @property
    def constants(self) -> fitness.Constants:
        return fitness.Constants(self.w_len, self.w_time, self.w_pow, self.con)


def _dialect(info: ValidationInfo) -> Dialect:
    """Return a dialect with only the names of the user's sensors, which is enough for checking."""
    names = offered_by_plugins(info, "sensor")
    return Dialect(names=names) if names else BUILT_IN


class SnakeConfig(Config):
    sensors = {sensor.name: sensor.meaning for sensor in [*SENSORS, *BIT_SENSORS.values()]}
    keywords = KEYWORDS
    default_grid = {"pace": [0, 200, 20], "turns": [0, 1, 20]}
    usual_measures = {"length": "Final length", "time": "Time (moves)"}
    optional_measures = {
        "pace": "Pace (moves for each food)",
        "turns": "Share of moves that turn",
        "edge": "Share of moves at the edge",
    }

    rules: RulesSection = defaults()
    functions: Annotated[list[str], BeforeValidator(as_words)] = ["published"]
    node_weights: NodeWeights = defaults()
    fitness: SnakeFitness = defaults()
    # A stride of 3 is useless, since a snake that turns the same way three times bites itself.
    stride: Count = Field(default=1, le=2)

    @classmethod
    def with_files_read(cls, rules: Any, folder: Path) -> Any:
        return with_map_files_read(rules, folder)

    @classmethod
    def known_measures(cls, info: ValidationInfo) -> list[str]:
        return [*(super().known_measures(info) or ()), *offered_by_plugins(info, "measure")]

    @field_validator("functions")
    @classmethod
    def _functions_make_a_language(cls, given: list[str], info: ValidationInfo) -> list[str]:
        dialect = _dialect(info)
        known = [*dialect.function_sets, *dialect.signatures, *dialect.aliases]
        words = [dialect.aliases.get(name := read_name(word, known), name) for word in given]
        names = dialect.expand(words)
        if rules := info.data.get("rules"):
            dialect.check_playable(names, rules.build())
        return words

    @field_validator("node_weights")
    @classmethod
    def _trees_can_end(cls, weights: NodeWeights, info: ValidationInfo) -> NodeWeights:
        moves = TURNS.keys() & _dialect(info).expand(info.data.get("functions", TURNS))
        if not any(getattr(weights, move) for move in moves):
            raise ValueError("at least one of the moves needs a weight above 0")
        return weights

    @field_validator("stride")
    @classmethod
    def _moves_can_be_joined(cls, stride: int, info: ValidationInfo) -> int:
        if stride > 1 and "proc" not in _dialect(info).expand(info.data.get("functions", ["proc"])):
            raise ValueError("a stride needs 'proc' among the functions")
        return stride

    def ineffective_settings(self, own_sensors: Sequence[str]) -> Iterator[tuple[str, str]]:
        dialect = Dialect(names=own_sensors) if own_sensors else BUILT_IN
        names = dialect.expand(self.functions)
        kinds = set(map(dialect.weight_kind, names))
        yield from self.idle_weights(kinds)
        if "memory" in kinds and not any(
            f"set-{bit}" in names and {bit, f"if-{bit}"} & {*names} for bit in BITS
        ):
            yield "functions", "has memory without effect, as no bit is both set and tested"
        section, (selector, use) = self.fitness, self.parent_selector
        constants = [f"fitness.{name}" for name in fitness.Constants._fields]
        if not section.is_built_in("published"):
            for key in constants:
                yield key, f"has no effect with the formula {section.name!r}"
        if use == "none" and not section.is_built_in("length"):
            reason = f"has no effect on {selector}, which never looks at fitness"
            for key in ["fitness.name", *constants]:
                yield key, f"{reason}; it only ranks the best programs, elites and migrants"
        if use == "order" and section.w_pow > 1:
            for key in ("fitness.w_pow", "fitness.con"):
                yield key, f"has no effect on {selector}, which goes by order alone"
        boards = [entry.rules for entry in self.train] or [self.rules]
        if (self.stop.target or 0) > max(rules.build().free_cells for rules in boards):
            yield "stop.target", "has no effect, as no snake can be longer than the board"

    def named_parts(self) -> Iterator[tuple[str, str]]:
        yield from super().named_parts()
        for word in [*self.measures, *self.algorithm.mentioned_words()]:
            yield "measure", canonical_name(word)
        for word in self.functions:
            for name in [word, *FUNCTION_SETS.get(word, ())]:
                yield "sensor", name.removeprefix("if-")


class _OnlyRules(Section):
    rules: RulesSection


def parse_rules(
    given: str | Mapping[str, Any],
    place: str,
    folder: Path | None = Path(),
    base: Rules | None = None,
) -> Rules:
    """Read rules in a config's form: a preset's name or a mapping, which may be YAML text.

    `place` names the source in error messages. A map's file is looked for in `folder`. If `folder`
    is None, no file is read. A mapping that names no preset is merged over `base`, if given.
    """
    draft, given = Draft(place), plain(given)
    if isinstance(given, str):
        document = read_yaml(given, place, has_lines=False)
        given, draft = document.data or {}, draft.with_faults(*document.faults)
    given = given if folder is None else with_map_files_read(given, folder)
    if base and isinstance(given, dict) and not given.get("preset"):
        draft = draft.with_values({"rules": base.as_dict()}, place)
    return checked(draft.with_values({"rules": given}, place), _OnlyRules).rules.build()
