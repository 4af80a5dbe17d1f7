"""A study's variants: each named variant at each point of the sweep, with a label."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.layers import Draft, Setting
from gp_snake.config.values import canonical_name
from gp_snake.studies.keys import StudyKeys, named_entries, settings_in

MAX_VARIANTS = 100


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        named = [
            _in_words(item) if key in ("name", "preset", "formula") else f"{key}={_in_words(item)}"
            for key, item in value.items()
        ]
        return " ".join(named) or "unchanged"
    if isinstance(value, list | tuple):
        return "+".join(map(_in_words, value))
    if isinstance(value, float):
        return str(float(f"{value:.12g}"))
    return "default" if value is None else str(value)


def _is_clear_without_key(words: str) -> bool:
    """Return whether a value is clear in a label without its key: a name is, a number is not."""
    vague = ("default", "unchanged", "true", "false", "yes", "no", "on", "off")
    return words[:1].isalpha() and words.lower() not in vague


class Cell(NamedTuple):
    """One combination of a named variant (if the study has any) and a point of the sweep."""

    name: str | None
    values: dict[str, str]
    settings: list[Setting]
    parts: list[str]  # the pieces of the label: the name, and the words for each swept key

    @property
    def label(self) -> str:
        return ", ".join(self.parts) or "default"


def _named_variants(whole: Draft) -> dict[str, list[Setting]]:
    """Return each named variant's settings.

    An entry lies over an earlier one of its name, and `null` drops it. In the first file that has
    variants, a name without a value is a variant without settings.
    """
    named: dict[str, list[Setting]] = {}
    entries = list(named_entries(whole, "variants"))
    for name, entry in entries:
        if entry.value is None and name in named:
            del named[name]
        elif entry.value is None and entry.file != entries[0][1].file:
            raise InputError(
                f"{entry.places[()]}: variants: there is no {quoted(name)} to drop. "
                f"{suggestion(name, named)} For a variant without settings, write {{}}."
            )
        else:
            own = settings_in(entry) if isinstance(entry.value, dict) else []
            paths = [each.path for each in own]
            kept = (
                old
                for old in named.get(name, [])
                if not any(old.path[: len(p)] == p for p in paths)
            )
            named[name] = [*kept, *own]
    return named


def cells_of(whole: Draft, keys: StudyKeys) -> Iterator[Cell]:
    def swept(key: str, value: Any, index: int) -> Setting:
        *_, origin = whole.given("sweep")
        place = whole.place_of(("sweep", *key.split("."), index))
        return Setting(key, value, {tuple(key.split(".")): place}, origin.file)

    named = _named_variants(whole)
    if math.prod(map(len, keys.sweep.values()), start=len(named) or 1) > MAX_VARIANTS:
        place = whole.place_of(("sweep",) if keys.sweep else ("variants",))
        raise InputError(f"{place}: the study passes the limit of {MAX_VARIANTS} variants.")
    axes = [
        [swept(key, value, index) for index, value in enumerate(values)]
        for key, values in keys.sweep.items()
    ]
    keys_with = Counter(words for axis in axes for words in {_in_words(s.value) for s in axis})
    for name, point in product(named or [None], product(*axes)):
        values = {each.dotted_key: _in_words(each.value) for each in point}
        parts = [
            words if _is_clear_without_key(words) and keys_with[words] == 1 else f"{key}={words}"
            for key, words in values.items()
        ]
        yield Cell(
            name, values, [*named.get(name or "", []), *point], [name, *parts] if name else parts
        )


def baselines_of(cells: Sequence[Cell], wanted: str, place: str) -> list[str]:
    """Return the label of each cell's baseline.

    With `baseline: plain`, each variant is compared with `plain` at the same sweep values.
    """
    for cell in cells:
        if canonical_name(cell.label) == canonical_name(wanted):
            return [cell.label] * len(cells)
    for cell in cells:
        for at, part in enumerate(cell.parts):
            if canonical_name(part) == canonical_name(wanted):
                return [", ".join([*c.parts[:at], part, *c.parts[at + 1 :]]) for c in cells]
    hint = suggestion(wanted, dict.fromkeys(part for cell in cells for part in cell.parts))
    raise InputError(f"{place}: baseline: there is no variant {quoted(wanted)}. {hint}")
