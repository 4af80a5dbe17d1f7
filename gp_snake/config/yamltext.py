"""Reading YAML as plain lists, mappings and strings, with the line of every key.

Scalars stay text, and the schema reads them. PyYAML's own reading would take `1e-3` for a string,
`010` for 8 and `no` for false, and would silently keep the last of two equal keys.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

import yaml

from gp_snake.base.errors import InputError, printable, quoted

MAX_VALUES = 10_000  # after aliases are expanded
MAX_DEPTH = 16

KeyPath = tuple[str | int, ...]

_ODD_CHARACTERS = {
    **dict.fromkeys(map(ord, "\xa0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\u200b\u2060\ufeff\x1a"), ""),
    **dict.fromkeys(map(ord, "\u2018\u2019"), "'"),
    **dict.fromkeys(map(ord, "\u201c\u201d"), '"'),
    ord("\uff1a"): ": ",
}


@dataclass
class Document:
    data: Any = None
    places: dict[KeyPath, str] = field(default_factory=dict)  # such as "my.yaml, line 3"
    faults: list[str] = field(default_factory=list)


class _Key(str):
    """A normalised key that remembers how the user spelt it."""

    written = ""


def as_written(key: object) -> str:
    """Return a key as the user spelt it. This is for keys that are the user's own names."""
    return printable(getattr(key, "written", str(key))).strip()


def plain_word(text: str) -> str:
    """Return text in lower case, without the Unicode variants that word processors insert."""
    return re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text)).strip().lower()


def _too_large(source: str) -> InputError:
    return InputError(
        f"{source} passes the limit of {MAX_VALUES:,} values (with aliases expanded) "
        f"or {MAX_DEPTH} levels."
    )


class _BoundedLoader(yaml.SafeLoader):
    values = depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values, self.depth = self.values + 1, self.depth + 1
        if self.values > 2 * MAX_VALUES or self.depth > MAX_DEPTH:  # keys count here too
            raise _too_large(self.name)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _Reader:
    def __init__(self, source: str, has_lines: bool) -> None:
        self.source, self.has_lines = source, has_lines
        self.document = Document()
        self.values = 0

    def place(self, line: int) -> str:
        return f"{self.source}, line {line + 1}" if self.has_lines else self.source

    def add_fault(self, line: int, problem: str) -> None:
        self.document.faults.append(f"{self.place(line)}: {problem}")

    def read(self, text: str) -> Document:
        lines = text.translate(_ODD_CHARACTERS).split("\n")
        for number, line in enumerate(lines):
            if indented := re.match(r" *\t[ \t]*([^\s#][^:]*)", line):
                key = quoted(indented[1].strip())
                self.add_fault(number, f"{key} is indented with a tab. Use spaces.")
        text = "\n".join(lines).replace("\t", "  ")
        try:
            loader = _BoundedLoader(text)
            loader.name = self.source
            root = loader.get_single_node()
            self.document.data = None if root is None else self.value(root, ())
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            cause = ", ".join(filter(None, [error.context, error.problem]))
            self.add_fault(mark.line if mark else 0, f"this is not valid YAML: {cause}.")
        except yaml.reader.ReaderError as error:
            self.add_fault(text.count("\n", 0, error.position), "there is a control character.")
        return self.document

    def value(self, node: yaml.Node, path: KeyPath) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or len(path) > MAX_DEPTH:
            raise _too_large(self.source)
        self.document.places.setdefault(path, self.place(node.start_mark.line))
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, path)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*path, index)) for index, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") else node.value

    def mapping(self, node: yaml.MappingNode, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        key = ""
        for key_node, value_node in node.value:
            line = key_node.start_mark.line
            if not isinstance(key_node, yaml.ScalarNode):
                self.add_fault(line, "a key must be a plain word.")
            elif key_node.value[:1].isdigit() and value_node.value == "" and key:
                # Between braces, YAML reads "a: 0,5" as "a: 0" and a key "5".
                name = ".".join(map(str, (*path, key)))
                self.add_fault(line, f"{name}: write a decimal point, not a comma.")
            elif (key := plain_word(key_node.value).replace("-", "_")) in mapping:
                self.add_fault(line, f"duplicate key {quoted(key)}. Keep one of them.")
            else:
                key = _Key(key)
                key.written = key_node.value
                inner = (*path, *key.split("."))
                self.document.places[inner] = self.place(line)
                mapping[key] = self.value(value_node, inner)
        return mapping


def read_yaml(text: str, source: str, has_lines: bool = True) -> Document:
    """Read YAML. Faults are collected in the document, so that all can be reported at once.

    Raises:
        InputError: The text has too many values, or is nested too deeply.
    """
    return _Reader(source, has_lines).read(text)
