"""All the nodes of a DEAP primitive set, and the ways to look one up.

DEAP's `mapping` keeps one node for each name. A function or a number that was added for two types
appears in `mapping` only once, so its other nodes must be fetched from the set's lists by type.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, islice
from typing import Any
from weakref import WeakKeyDictionary

from deap import gp

from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant, read_number
from gp_snake.gp.language import Node, word_of

# What identifies a node: the text from `key_of`, or a constant's kind, value and type of value.
Key = str | tuple[str, float, type]


class _OverloadedFunction(gp.Primitive):  # type: ignore[misc]
    """A function that shares its name with an earlier one. It has a `key`, such as `add#2`."""


class _OverloadedLeaf(gp.Terminal):  # type: ignore[misc]
    """A terminal that shares its name with an earlier one. It has a `key` too."""


def _overloaded(node: Node, key: str) -> Node:
    """Return a copy of `node` that carries `key`."""
    kind: Any = _OverloadedFunction if isinstance(node, gp.Primitive) else _OverloadedLeaf
    copy = kind.__new__(kind)
    for slot in kind.__base__.__slots__:
        setattr(copy, slot, getattr(node, slot))
    copy.key = key
    return copy


def _word_of_entry(entry: Node) -> str:
    return str(entry.name) if is_kind_of_constant(entry) else word_of(entry)


def signature_of(entry: Node) -> Hashable:
    """Return a value that is equal for two nodes with the same text and the same types."""
    return _word_of_entry(entry), entry.ret, tuple(getattr(entry, "args", ()))


def key_of(node: Node) -> str:
    """Return a word that identifies the node within its primitive set.

    A constant's key is `KIND;NUMBER`. That cannot clash with a name, since no name has a semicolon.
    """
    if is_constant(node):
        return f"{node.name};{node.value}"
    return str(getattr(node, "key", node.name))


def _quick_key_of(node: Node) -> Key:
    """Return a node's key, as a tuple for a constant other than zero.

    A tuple avoids writing the number as text and reading it back, which costs as much as calling a
    NumPy primitive. Zero keeps its text key, because tuples would not tell 0.0 from -0.0.
    """
    value = node.value if is_constant(node) else None
    return (node.name, value, type(value)) if value else key_of(node)


class NodesByKey(dict[Key, Node]):
    """Nodes by their keys. A constant is made anew on each look-up, so the caller may change it."""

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
    """Return every entry of the set, with repeats, beginning with `mapping` in its own order."""
    lists = [*primitives.primitives.values(), *primitives.terminals.values()]
    return chain(primitives.mapping.values(), *lists)


class Vocabulary:
    """A primitive set's nodes. An *entry* is a node, or the class of a kind of constant.

    Attributes:
        nodes: The entries that random trees are made of.
        literals: Kinds of constant that are never drawn. They hold the numbers that an operator or
            a program's text puts into a tree, as DEAP allows in a set that computes with inputs.
        kinds_of_constant: The set's own kinds of constant, followed by the literals.
        by_word: The nodes that each word can mean. A word is a node's text, its name as DEAP prints
            it, or its key.
        by_signature: The entry for each result of `signature_of`.
        by_key: The node for each key.
        is_overloaded: Whether several nodes share a name.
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

    @property
    def has_named_nodes_only(self) -> bool:
        """Whether its name alone identifies every node: no shared names, and no constants."""
        return not self.is_overloaded and not self.kinds_of_constant

    def keys_of(self, trees: Sequence[Sequence[Node]]) -> list[tuple[Key, ...]]:
        """Return each tree's keys, which can be hashed and sent to another instance of the set.

        Relatives share their constants, so each node's key is made once, and found by its `id`.
        """
        nodes = list(chain.from_iterable(trees))
        ids = list(map(id, nodes))
        key_by_id = {
            own: _quick_key_of(node) for own, node in dict(zip(ids, nodes, strict=True)).items()
        }
        keys = map(key_by_id.__getitem__, ids)
        return [tuple(islice(keys, len(tree))) for tree in trees]


_cache: WeakKeyDictionary[gp.PrimitiveSetTyped, tuple[Any, Vocabulary]] = WeakKeyDictionary()


def vocabulary_of(primitives: gp.PrimitiveSetTyped) -> Vocabulary:
    """Return the set's vocabulary, which is cached until the set gains a node or renames inputs."""
    version = primitives.prims_count, primitives.terms_count, *primitives.arguments
    found = _cache.get(primitives)
    if found is None or found[0] != version:
        found = _cache[primitives] = version, Vocabulary(primitives)
    return found[1]


def forget_vocabulary(primitives: gp.PrimitiveSetTyped) -> None:
    """Drop the set's cached vocabulary. Call this after changing the nodes themselves."""
    _cache.pop(primitives, None)
