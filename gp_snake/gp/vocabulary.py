"""All the nodes of a DEAP primitive set, and the ways to find one.

DEAP's `mapping` keeps one node for each name. A function or a number that was added for two types
is in it once, so the others must be fetched from the set's lists by type.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

from deap import gp

from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant, read_number
from gp_snake.gp.language import Node, word_of

Key = str | tuple[str, float, type]  # see `key_of`; or a constant's kind, value and type


class _OverloadedFunction(gp.Primitive):  # type: ignore[misc]
    """A function that shares its name with an earlier one. It has a `key`, such as `add#2`."""


class _OverloadedLeaf(gp.Terminal):  # type: ignore[misc]
    """As `_OverloadedFunction`, for a terminal."""


def _overloaded(node: Node, key: str) -> Node:
    kind: Any = _OverloadedFunction if isinstance(node, gp.Primitive) else _OverloadedLeaf
    copy = kind.__new__(kind)
    for slot in kind.__base__.__slots__:
        setattr(copy, slot, getattr(node, slot))
    copy.key = key
    return copy


def _word_of_entry(entry: Node) -> str:
    return str(entry.name) if is_kind_of_constant(entry) else word_of(entry)


def signature_of(entry: Node) -> Hashable:
    """Equal for two nodes that are written alike and have the same types."""
    return _word_of_entry(entry), entry.ret, tuple(getattr(entry, "args", ()))


def key_of(node: Node) -> str:
    """A word for the node that no other node of its set has. No name holds a semicolon."""
    if is_constant(node):
        return f"{node.name};{node.value}"
    return str(getattr(node, "key", node.name))


def _quick_key_of(node: Node) -> Key:
    """Writing a float as text and reading it back costs as much as a NumPy primitive."""
    value = node.value if is_constant(node) else None
    return (node.name, value, type(value)) if value else key_of(node)  # 0.0 and -0.0 are equal


class NodesByKey(dict[Key, Node]):
    """The inverse of `key_of`. A constant is made anew each time, so its user may change it."""

    def __init__(self, entries: Iterable[Node]) -> None:
        super().__init__((key_of(entry), entry) for entry in entries)

    def __missing__(self, key: Key) -> Node:
        if isinstance(key, tuple):
            node = object.__new__(self[key[0]])
            node.value = key[1]
            return node
        name, _, digits = key.partition(";")
        if not digits:
            raise KeyError(key)
        return constant(self[name], read_number(digits))


def all_entries(primitives: gp.PrimitiveSetTyped) -> Iterable[Node]:
    """With repeats. Those of `mapping` come first, in its order."""
    lists = [*primitives.primitives.values(), *primitives.terminals.values()]
    return chain(primitives.mapping.values(), *lists)


class Vocabulary:
    """A primitive set's nodes. An *entry* is a node, or a class that stands for a kind of constant.

    Attributes:
        nodes: The entries that random trees are made of.
        literals: Kinds of constant that are never drawn. They hold the numbers that an operator or
            a program's text puts into a tree, as DEAP allows in a set that computes with inputs.
        kinds_of_constant: The set's own, and then the literals.
        by_word: The nodes that each word can mean, also as DEAP prints it, and as its key.
        is_overloaded: Whether some name has several nodes.
    """

    def __init__(self, primitives: gp.PrimitiveSetTyped) -> None:
        self.by_signature: dict[Hashable, Node] = {}
        self.by_word: dict[str, list[Node]] = defaultdict(list)
        for entry in all_entries(primitives):
            if (signature := signature_of(entry)) not in self.by_signature:
                namesakes = self.by_word[word := _word_of_entry(entry)]
                if namesakes and not is_kind_of_constant(entry):
                    entry = _overloaded(entry, f"{word}#{len(namesakes) + 1}")
                    self.by_word[entry.key].append(entry)
                namesakes.append(entry)
                self.by_signature[signature] = entry
        self.nodes = list(self.by_signature.values())
        self.is_overloaded = any(hasattr(node, "key") for node in self.nodes)
        for node in self.nodes:
            if not is_kind_of_constant(node):
                printed = node.format(*[""] * node.arity).partition("(")[0]
                self.by_word.setdefault(printed, self.by_word[word_of(node)])
        # A set may have further spellings of a name, as Snake's has.
        self.by_word = {word: [node] for word, node in primitives.mapping.items()} | self.by_word
        self.literals = [
            gp.MetaEphemeral(f"{kind.__name__}-literal", float, kind)
            for kind in (float, object)
            if primitives.arguments
            and any(leaf.ret is kind for leaf in primitives.terminals.get(kind, ()))
        ]
        self.kinds_of_constant = [*filter(is_kind_of_constant, self.nodes), *self.literals]
        self.by_key = NodesByKey([*self.nodes, *self.literals])
        self._keys = {id(node): key_of(node) for node in self.nodes}

    @property
    def has_named_nodes_only(self) -> bool:
        """Whether a node's name says all about it."""
        return not self.is_overloaded and not self.kinds_of_constant

    def keys_of(self, tree: Iterable[Node]) -> tuple[Key, ...]:
        """The tree in a form that can be hashed, and sent to another instance of the set."""
        known = self._keys.get
        return tuple([known(id(node)) or _quick_key_of(node) for node in tree])


_known: WeakKeyDictionary[gp.PrimitiveSetTyped, tuple[Any, Vocabulary]] = WeakKeyDictionary()


def vocabulary_of(primitives: gp.PrimitiveSetTyped) -> Vocabulary:
    """The same one for as long as the set gains no node, and keeps its inputs' names."""
    version = primitives.prims_count, primitives.terms_count, *primitives.arguments
    found = _known.get(primitives)
    if found is None or found[0] != version:
        found = _known[primitives] = version, Vocabulary(primitives)
    return found[1]


def forget_vocabulary(primitives: gp.PrimitiveSetTyped) -> None:
    """After a change to the nodes themselves."""
    _known.pop(primitives, None)
