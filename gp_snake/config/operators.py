"""The config sections that name an operator, built-in or a user's, and hold its options."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationInfo,
    create_model,
    model_serializer,
    model_validator,
)

from gp_snake.base.paths import as_explicit_path
from gp_snake.base.words import with_article
from gp_snake.config.options import Option, Options, offered_by_plugins, options_of, read_options
from gp_snake.config.values import (
    GameCount,
    Probability,
    Section,
    as_list,
    as_words,
    canonical_name,
    one_of,
)
from gp_snake.gp.growth import INITIALISATIONS
from gp_snake.gp.problem import ENDLESS
from gp_snake.gp.selection import SELECTIONS
from gp_snake.gp.variation import CROSSOVERS, MUTATIONS

# The fields of a section that are not keys of a config.
_INTERNAL_FIELDS = ("options", "is_plugin", "goal", "chooses_games")


def _name_or_probability(given: Any) -> Any:
    """Expand the short form of crossover or mutation: a number is the probability, else a name."""
    if given is None or isinstance(given, dict):
        return given
    is_name = isinstance(given, list | tuple) or (isinstance(given, str) and given[:1].isalpha())
    return {"name" if is_name else "probability": given}


def _merge_operator(old: Any, new: Any, name_key: str, section_keys: list[str]) -> Any:
    """Merge `new` over `old`, dropping the old options if `new` names another operator."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    if len({canonical_name(each[name_key]) for each in (old, new) if each.get(name_key)}) > 1:
        old = {key: value for key, value in old.items() if key in section_keys}
    return old | new


class Operator(Section):
    """A section that holds an operator's name, the section's own keys, and the operator's options.

    A config writes all of these side by side in one mapping.
    """

    kind: ClassVar[str]
    built_in: ClassVar[Mapping[str, Any]]  # by name
    default: ClassVar[str | None] = None  # None stands for the first of `built_in`
    takes_plugins: ClassVar[bool] = True
    short_for = "name"

    name: str
    options: dict[str, Any] = {}
    is_plugin: bool = Field(default=False, exclude=True)

    @classmethod
    def key_names(cls) -> list[str]:
        return [key for key in super().key_names() if key not in _INTERNAL_FIELDS]

    @classmethod
    def reserved_keys(cls) -> list[str]:
        """Return the names that an option cannot have."""
        return cls.key_names()

    @classmethod
    def merge(cls, old: Any, given: Any) -> Any:
        return _merge_operator(
            old, cls.expand_shorthand(given), cls.key_names()[0], cls.key_names()
        )

    @classmethod
    def built_in_options(cls, name: str) -> Options:
        return options_of(cls.built_in[name])

    @classmethod
    @functools.lru_cache(maxsize=64)
    def _section_keys(cls, names: tuple[str, ...]) -> type[Section]:
        """Return a model of the section's own keys, in which the name must be one of `names`."""
        fields: dict[str, Any] = {n: (f.annotation, f) for n, f in cls.model_fields.items()}
        fields["name"] = Annotated[str, one_of(names)], Field(alias=cls.key_names()[0])
        fields = {key: field for key, field in fields.items() if key not in _INTERNAL_FIELDS}
        return create_model("Keys", __base__=Section, **fields)

    @model_validator(mode="wrap")
    @classmethod
    def _validate(cls, given: Any, handler: Any, info: ValidationInfo) -> Self:
        """Check the section's keys and the options together, to report all faults at once."""
        given, keys = cls.expand_shorthand(given) or {}, cls.key_names()
        name = canonical_name(given.get(keys[0]) or cls.default or next(iter(cls.built_in)))
        own = offered_by_plugins(info, cls.kind)
        others = [kind for kind, parts in (info.context or {}).items() if name in parts]
        if others and name not in own and name not in cls.built_in:
            marked, wanted = with_article(others[0]), with_article(cls.kind)
            raise ValueError(f"{name!r} is marked as {marked}, not as {wanted}")
        if name in own and not cls.takes_plugins:
            raise ValueError(f"this problem takes no {cls.kind} of your own")
        names = (*cls.built_in, *(own if cls.takes_plugins else ()))
        if name in names:
            options = own[name] if name in own else cls.built_in_options(name)
        else:  # report only the unknown name, and not the options that go with it
            options, given = {}, {key: value for key, value in given.items() if key in keys}
        values = read_options(options, {**given, keys[0]: name}, cls._section_keys(names))
        fields = {key: values.pop(key, None) for key in keys}
        section = cls.model_construct(**fields, options=values, is_plugin=name in own)
        if not section.is_plugin:
            section.check_built_in_options()
        return section

    def is_built_in(self, *names: str) -> bool:
        return self.name in names and not self.is_plugin

    def check_built_in_options(self) -> None:
        """Raise `ValueError` if options that are each valid do not go together."""

    def as_written(self, keys: dict[str, Any]) -> Any:
        """Return the form in which the section is stored, given its own keys and its options."""
        return keys

    @model_serializer(mode="wrap")
    def _serialise(self, handler: Any) -> Any:
        keys = handler(self)
        options = keys.pop("options")
        return self.as_written(keys | options)


class Selection(Operator):
    kind, built_in = "selection", SELECTIONS


class Crossover(Operator):
    kind, built_in = "crossover", CROSSOVERS

    probability: Probability = 0.5

    @classmethod
    def expand_shorthand(cls, given: Any) -> Any:
        return _name_or_probability(given)

    def as_written(self, keys: dict[str, Any]) -> Any:
        is_default = self.name == next(iter(CROSSOVERS)) and not self.options
        return self.probability if is_default else keys


class OneMutation(Operator):
    kind, built_in = "mutation", MUTATIONS

    @classmethod
    def reserved_keys(cls) -> list[str]:
        return Mutation.key_names()

    def as_written(self, keys: dict[str, Any]) -> Any:
        return keys if self.options else self.name


class Mutation(Section):
    """A list of mutations, from which one is drawn each time."""

    default: ClassVar[tuple[Any, ...]] = ("subtree",)

    name: list[OneMutation] = Field(min_length=1)
    probability: Probability = 0.3

    @classmethod
    def expand_shorthand(cls, given: Any) -> Any:
        return _name_or_probability(given)

    @classmethod
    def merge(cls, old: Any, given: Any) -> Any:
        return _merge_operator(old, cls.expand_shorthand(given), "name", cls.key_names())

    @model_validator(mode="wrap")
    @classmethod
    def _give_options_to_a_lone_mutation(cls, given: Any, handler: Any) -> Any:
        """`{name: regrow, depth: 3}` is short for `{name: [{name: regrow, depth: 3}]}`."""
        given = cls.expand_shorthand(given) or {}
        options = {key: value for key, value in given.items() if key not in cls.key_names()}
        if (names := given.get("name")) is None:
            names = "subtree" if options else cls.default
        items = as_list(as_words(names))
        if options and len(items) == 1:
            items, options = [(OneMutation.expand_shorthand(items[0]) or {}) | options], {}
        return handler({**options, "name": items, "probability": given.get("probability")})


class Initialisation(Operator):
    kind, built_in = "initialisation", INITIALISATIONS

    @classmethod
    def built_in_options(cls, name: str) -> Options:
        """Return the options of a built-in initialisation.

        For `seeded`, a config says where the programs are, though the function takes trees.
        """
        options = super().built_in_options(name)
        return {**_SEED_SOURCES, "share": options["share"]} if name == "seeded" else options

    def check_built_in_options(self) -> None:
        if self.options.get("min_depth", 0) > self.options.get("max_depth", 0):
            raise ValueError("min_depth is above max_depth")
        if self.name == "seeded" and not (self.options["programs"] or self.options.get("run")):
            raise ValueError("seeded needs 'programs' or a 'run' to start from")

    @classmethod
    def resolve_paths(cls, given: Any, folder: Path) -> Any:
        def resolve(name: Any) -> Any:
            path = folder / str(name)
            return (
                as_explicit_path(path)
                if name and len(str(name)) > 1 and os.path.exists(path)
                else name
            )

        if not isinstance(given, dict):
            return given
        paths = {"run": resolve(given["run"])} if given.get("run") else {}
        if given.get("programs"):
            paths["programs"] = [resolve(name) for name in as_list(given["programs"])]
        return given | paths


def _as_programs(given: Any) -> Any:
    """Return a list in which a `Path` cannot be mistaken for a program, even if it is `r`."""
    return [as_explicit_path(each) if isinstance(each, Path) else each for each in as_list(given)]


_SEED_SOURCES = {
    "programs": Option("programs", Annotated[list[str], BeforeValidator(_as_programs)], ()),
    "run": Option("run", str, None),
}


class Fitness(Operator):
    """The `fitness` section. Each problem has a subclass, whose `built_in` has its formulas."""

    kind, takes_plugins, short_for = "fitness", False, "formula"

    name: str = Field(alias="formula")
    games: GameCount = 100

    @property
    def most_games(self) -> int:
        """`games`, or more than there can be if a problem with rows leaves it empty."""
        return self.games or ENDLESS

    @classmethod
    def built_in_options(cls, name: str) -> Options:
        return {}
