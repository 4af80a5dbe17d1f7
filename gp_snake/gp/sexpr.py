"""The S-expression reader.

DEAP's own reader is not used, because it passes unknown tokens to `eval` and ignores arity.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from deap import gp

from gp_snake.base.errors import InputError, printable, quoted, suggestion
from gp_snake.gp.constants import constant, is_kind_of_constant, read_number
from gp_snake.gp.language import Node, Tree, children
from gp_snake.gp.vocabulary import vocabulary_of

MAX_CHARACTERS = 1 << 20
MAX_NODES = 10_000
MAX_DEPTH = 2_000
FORMAT = 1  # the version of the format of program files

# Characters that word processors, web pages and East Asian keyboards put into a program, with their
# ASCII replacements. Each replacement is one character, so errors give positions in the original
# text.
_LOOK_ALIKES = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # full-width ASCII
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212, 0xFE63], ord("-")),
    **dict.fromkeys([0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF], ord(" ")),  # invisible
}
_TOKEN = re.compile(r";[^\n\x85\u2028\u2029]*|[()]|[^\s();]+")
_DEAP_TOKEN = re.compile(r";[^\n\x85\u2028\u2029]*|[()]|[^\s(),;]+")
_NUMPY_NUMBER = re.compile(r"\bnp\.(?:float|u?int)\d+\(([^\s(),]+)\)")  # as `repr` writes it
_LOG_PREFIX = re.compile(r"^[^;()\n]*?\bgene\s*:", re.IGNORECASE | re.MULTILINE)


_NO_PRIMITIVES = gp.PrimitiveSet("shape", 0)


class Fault(NamedTuple):
    """A mistake in a program, for an editor to mark."""

    source: str
    position: int  # in characters from the start of the text; a line end counts as one
    length: int
    message: str


class ProgramError(InputError):
    """A program's text cannot be read. `fault` locates the mistake."""

    def __init__(self, message: str, fault: Fault) -> None:
        super().__init__(message, fault)
        self.fault = fault

    def __str__(self) -> str:
        return str(self.args[0])


class _Token(NamedTuple):
    word: str
    position: int


@dataclass
class _Call:
    """A function whose closing bracket is still to come."""

    function: Node
    bracket: _Token
    arguments: int = 0


class _Reader:
    def __init__(
        self, text: str, primitives: gp.PrimitiveSetTyped, source: str, keeps_case: bool
    ) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"{source} is longer than the limit of {MAX_CHARACTERS:,} characters.")
        self.spelling = str if keeps_case else str.lower
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.primitives = primitives
        self.vocabulary = vocabulary_of(primitives)
        self.source = source
        self.tree = Tree([])
        self.open: list[_Call] = []

    def read(self) -> Tree:
        tokens = self.tokens()
        for token in tokens:
            if token.word == ")":
                self.close(token)
            elif self.tree and not self.open:
                self.fail(token, f"unexpected {quoted(token.word)} after the end of the program.")
            elif token.word == "(":
                self.add_function(token, next(tokens, None))
            else:
                self.add_terminal(token)
        if self.open:
            self.fail(self.open[-1].bracket, "this '(' is never closed. Add a ')'.")
        if not self.tree:
            raise InputError(f"{self.source} is empty. Give an S-expression.")
        return self.tree

    def tokens(self) -> Iterator[_Token]:
        """Yield the tokens of the text, without comments or a log line's prefix up to `gene:`."""
        plain = self.text.translate(_LOOK_ALIKES)
        plain = _NUMPY_NUMBER.sub(lambda number: number[1].ljust(len(number[0])), plain)
        prefix = _LOG_PREFIX.search(plain)
        code = (match for match in _TOKEN.finditer(plain) if not match[0].startswith(";"))
        first = next(code, None)
        if not prefix and first and first[0] not in "()" and plain.startswith("(", first.end()):
            yield from self.deap_tokens(plain)
            return
        for match in _TOKEN.finditer(plain):
            in_prefix = prefix and prefix.start() <= match.start() < prefix.end()
            if not in_prefix and not match[0].startswith(";"):
                yield _Token(self.spelling(match[0]), match.start())
            elif prefix and match.start() < prefix.end() < match.end():  # as in "gene:f"
                yield _Token(self.spelling(plain[prefix.end() : match.end()]), prefix.end())

    def deap_tokens(self, plain: str) -> Iterator[_Token]:
        """Yield the tokens of DEAP's form `proc(l, f)` in S-expression order: `(proc l f)`."""
        bracket_moved = -1
        for match in _DEAP_TOKEN.finditer(plain):
            if match[0].startswith(";") or match.start() == bracket_moved:
                continue
            if match[0] not in "()" and plain.startswith("(", match.end()):
                yield _Token("(", bracket_moved := match.end())
            yield _Token(self.spelling(match[0].strip("'") or match[0]), match.start())

    def add_function(self, bracket: _Token, name: _Token | None) -> None:
        if name is None or name.word in ("(", ")"):
            self.fail(name or bracket, "a function's name must follow '('.")
        function = self.look_up(name, is_called=True)
        if not isinstance(function, gp.Primitive):
            self.fail(name, f"{name.word!r} takes no arguments. Write it without brackets.")
        self.add(function, name)
        self.open.append(_Call(function, bracket))
        if len(self.open) > MAX_DEPTH:
            self.fail(bracket, f"the program is deeper than the limit of {MAX_DEPTH:,} levels.")

    def add_terminal(self, name: _Token) -> None:
        terminal = self.look_up(name, is_called=False)
        if terminal.arity:
            self.fail(name, f"{name.word!r} is a function. Write ({name.word} ...).")
        self.add(terminal, name)

    def expected_type(self) -> Any:
        call = self.open[-1] if self.open else None
        if call and call.arguments < call.function.arity:
            return call.function.args[call.arguments]
        return self.primitives.ret

    def add(self, node: Node, name: _Token) -> None:
        expected = self.expected_type()
        if self.open:
            call = self.open[-1]
            if call.arguments == call.function.arity:
                self.fail(name, f"{_arity_in_words(call)}, and {name.word!r} is one too many.")
            call.arguments += 1
        if node.ret is not expected and not issubclass(node.ret, expected):
            found = f"{name.word!r} is of type {node.ret.__name__}"
            self.fail(name, f"{found}, but type {expected.__name__} is needed here.")
        if len(self.tree) == MAX_NODES:
            self.fail(name, f"the program is larger than the limit of {MAX_NODES:,} nodes.")
        self.tree.append(node)

    def close(self, bracket: _Token) -> None:
        if not self.open:
            self.fail(bracket, "this ')' closes nothing. Remove it.")
        call = self.open.pop()
        if call.arguments < call.function.arity:
            self.fail(bracket, f"{_arity_in_words(call)}, but has {call.arguments}.")

    def look_up(self, name: _Token, is_called: bool) -> Node:
        return self.meanings(name, self.expected_type())[0]

    def meanings(self, name: _Token, wanted: type | None) -> list[Node]:
        """Return the nodes that a word can stand for, or fail if there are none.

        A number can stand for a constant of the `wanted` type, or of any type if `wanted` is None.
        """
        nodes = self.vocabulary.by_word.get(name.word, [])
        if self.vocabulary.kinds_of_constant:
            nodes = [node for node in nodes if not is_kind_of_constant(node)]
            if wanted is None:
                nodes += self.constants(name.word, object)
            elif not (nodes and issubclass(nodes[0].ret, wanted)):
                nodes = self.constants(name.word, wanted) or nodes
        if not nodes:
            hint = suggestion(name.word, self.primitives.mapping)
            self.fail(name, f"unknown name {quoted(name.word)}. {hint}")
        return nodes

    def constants(self, word: str, wanted: type) -> list[Node]:
        """Return the constants of the `wanted` type that `NUMBER` or `KIND=NUMBER` can mean."""
        kind_name, _, digits = word.rpartition("=")
        if (value := read_number(digits)) is None:
            return []
        return [
            constant(kind, value)
            for kind in self.vocabulary.kinds_of_constant
            if kind_name in ("", kind.name) and issubclass(kind.ret, wanted)
        ]

    def fail(self, token: _Token, problem: str) -> NoReturn:
        """Raise an error that gives line and column, and shows the token with a caret under it."""
        line_start = self.text.rfind("\n", 0, token.position) + 1
        line = self.text.count("\n", 0, line_start) + 1
        column = token.position - line_start + 1
        before = printable(self.text[max(line_start, token.position - 40) : token.position])
        after = printable(self.text[token.position : token.position + 30].partition("\n")[0])
        indent = sum(2 if unicodedata.east_asian_width(c) in "FW" else 1 for c in before)
        message = f"line {line}, column {column}: {problem}"
        raise ProgramError(
            f"{self.source}, {message}\n"
            f"  {before}{after}\n  {' ' * indent}{'^' * min(len(token.word), 30)}",
            Fault(self.source, token.position, len(token.word), message),
        )


class UnknownLeaf(gp.Terminal):  # type: ignore[misc]
    """A leaf that was read without a primitive set, so that only its text is known."""


class _ShapeReader(_Reader):
    """A reader that accepts any name, with as many arguments as its brackets hold."""

    def look_up(self, name: _Token, is_called: bool) -> Node:
        if is_called:
            return gp.Primitive(name.word, [], object)
        return UnknownLeaf(name.word, True, object)

    def add(self, node: Node, name: _Token) -> None:
        if self.open:
            call = self.open[-1]
            call.function.__init__(call.function.name, [object] * (call.arguments + 1), object)
        super().add(node, name)

    def expected_type(self) -> Any:
        return object


class _OverloadReader(_ShapeReader):
    """A reader for a set in which several nodes share a name. Types decide which node is meant."""

    def read(self) -> Tree:
        self.names: list[_Token] = []
        arguments = children(super().read())
        # For each place, the nodes whose argument types fit. They are found from the leaves up.
        fitting: list[list[Node]] = [[] for _ in arguments]

        def first_of_type(place: int, wanted: type) -> Node | None:
            return next((node for node in fitting[place] if issubclass(node.ret, wanted)), None)

        for place, name in reversed(list(enumerate(self.names))):
            fitting[place] = [
                node
                for node in self.meanings(name, None)
                if node.arity == len(arguments[place])
                if all(map(first_of_type, arguments[place], getattr(node, "args", ())))
            ]
            if not fitting[place]:
                self.fail(name, f"no {name.word!r} takes arguments of this number and these types.")
        tree, wanted = Tree([]), [self.primitives.ret]
        for place, name in enumerate(self.names):
            if (node := first_of_type(place, kind := wanted.pop())) is None:
                self.fail(name, f"{name.word!r} is not of type {kind.__name__}, as is needed here.")
            tree.append(node)
            wanted += reversed(getattr(node, "args", ()))
        return tree

    def add(self, node: Node, name: _Token) -> None:
        super().add(node, name)
        self.names.append(name)


def _arity_in_words(call: _Call) -> str:
    arity = call.function.arity
    return f"{call.function.name!r} takes {arity} argument{'s' * (arity > 1)}"


def read(
    text: str,
    primitives: gp.PrimitiveSetTyped,
    source: str = "The program",
    keeps_case: bool = False,
) -> Tree:
    """Read a tree from an S-expression, a whole log line, or DEAP's printed form of a tree.

    Args:
        text: The program, perhaps with comments.
        primitives: The nodes that the program may use.
        source: What error messages call the text.
        keeps_case: Whether names are case-sensitive. If not, the text is read in lower case.

    Raises:
        InputError: The text is not a well-typed program. No text causes any other exception.
    """
    reader = _OverloadReader if vocabulary_of(primitives).is_overloaded else _Reader
    return reader(text, primitives, source, keeps_case).read()


def read_shape(text: str, source: str = "The program") -> Tree:
    """Read a program without its primitive set. The tree can only be printed and drawn."""
    return _ShapeReader(text, _NO_PRIMITIVES, source, keeps_case=True).read()


def is_one_word(name: str) -> bool:
    """Return whether the reader would read this name unchanged, as a single token."""
    return name == name.translate(_LOOK_ALIKES) and bool(re.fullmatch(r"[^\s();]+", name))


class ProgramText(NamedTuple):
    """A program as it was found, with any comments."""

    text: str
    source: str = "The program"  # what messages call the program
    folder: Path | None = None  # the paths in the comments are relative to this folder


def program_file(tree: Tree | str, comments: Mapping[str, object], *notes: str) -> str:
    """Return the text of a `.sexp` file: `notes` and `comments` as comment lines, then the tree."""
    lines = [*notes, f"format: {FORMAT}", *(f"{key}: {value}" for key, value in comments.items())]
    return "".join(f"; {line}\n" for line in lines) + f"{tree}\n"


def comment(key: str, text: str) -> str | None:
    """Return the value of the first line `; key: value` in the text, or None if there is none."""
    found = re.search(rf"^[^\S\n]*;+[^\S\n]*{key}[^\S\n]*:(.*)", text, re.MULTILINE | re.IGNORECASE)
    return found[1].strip() if found else None


def check_format(text: str, source: str) -> None:
    """Raise `InputError` if a program file's format is newer than this version can read."""
    version = comment("format", text) or ""
    if re.fullmatch("[0-9]{1,9}", version) and int(version) > FORMAT:
        raise InputError(f"{source} has a newer format ({version}). Upgrade gp-snake.")
