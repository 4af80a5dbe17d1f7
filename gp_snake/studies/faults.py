"""Collects the faults and warnings of a study's variants, and says where each one holds."""

import json
from collections.abc import Iterable, Iterator, Sequence

from gp_snake.base.errors import InputError

_MOST_NAMED = 4

Place = tuple[str | None, str]  # a benchmark's name, and a variant's label


def _listed(names: Iterable[str | None]) -> str:
    quoted = list(map(repr, dict.fromkeys(names)))
    rest = f" and {len(quoted) - _MOST_NAMED} more" if len(quoted) > _MOST_NAMED else ""
    return ", ".join(quoted[:_MOST_NAMED]) + rest


def _as_key(name: str) -> str:
    return name if name.replace("-", "_").isidentifier() else json.dumps(name, ensure_ascii=False)


class Remarks:
    """Messages, each with the places for which it holds."""

    def __init__(self, benchmarks: Sequence[str | None], labels: Sequence[str]) -> None:
        self._benchmarks, self._labels = benchmarks, labels
        self._places: dict[str, list[Place]] = {}

    def add(self, place: Place, messages: Iterable[str]) -> None:
        for message in messages:
            self._places.setdefault(message, []).append(place)

    def as_warnings(self) -> Iterator[str]:
        """Yield the messages. One that holds for only some variants names the first of them."""
        for message, places in self._places.items():
            names, labels = (list(dict.fromkeys(each)) for each in zip(*places, strict=True))
            others = f" and {len(labels) - 1} more" if len(labels) > 1 else ""
            where = [f"in {labels[0]!r}{others}"] if len(labels) < len(self._labels) else []
            where += [f"on {_listed(names)}"] if len(names) < len(self._benchmarks) else []
            yield f"{message} ({', '.join(where)})" if where else message

    def refuse_if_any(self) -> None:
        """Raise `InputError` with the messages, and say how to drop the benchmarks that fail."""
        lines: list[str] = []
        failing: dict[str, None] = {}
        for message, places in self._places.items():
            names, labels = zip(*places, strict=True)
            if len(set(names)) < len(self._benchmarks):
                failing |= dict.fromkeys(names)
            if names[0] is not None:
                message += f" (So {_listed(labels)} cannot run on {_listed(names)}.)"
            lines.append(message)
        if 0 < len(failing) < len(self._benchmarks):
            entries = ", ".join(f"{_as_key(name)}: null" for name in failing)
            which = "that benchmark" if len(failing) == 1 else "those benchmarks"
            lines.append(f"To drop {which} from the study, write benchmarks: {{{entries}}}")
        if lines:
            raise InputError("\n".join(lines))
