"""Storing an algorithm's attributes as JSON, so exactly that resuming does not change a run.

None, booleans, text, whole numbers and finite floats are written as they are. Every other value is
written as a list that begins with its kind. An object that the state holds twice is written once
and then referred to by number, since a change through one name must still show under the other.
"""

import base64
import io
import json
import math
from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError
from gp_snake.base.files import MEGABYTE
from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.scores import Measures, Scores
from gp_snake.gp.vocabulary import NodesByKey, key_of, signature_of

Array = np.ndarray[Any, Any]

MAX_BYTES = 256 * MEGABYTE
_MAX_DEPTH = 100

# These attributes of a `Tree` are not stored, since a run comes out the same without them.
_UNSTORED = ("_origin", "_packed")
_TREES: dict[str, type] = {"tree": Tree, "deap-tree": gp.PrimitiveTree}
_MAPPINGS: dict[str, type] = {"dict": dict, "measures": Measures}
_KINDS = {kind: name for name, kind in (_TREES | _MAPPINGS).items()}


class _Unstorable(Exception):
    """A value cannot be stored. The message completes the sentence "the attribute NAME ..."."""


def _owner(array: Array) -> Array:
    """Return the array that owns the memory of a view, or `array` itself if it is not a view."""
    while type(array.base) is np.ndarray:
        array = array.base
    return array


class _Writer:
    """Converts values to data that `json` can write.

    Args:
        alphabet: The nodes that the trees are made of.
        shared: The `id` of each array whose views are to be stored as views, and not as copies.
    """

    def __init__(self, alphabet: Sequence[Node], shared: Set[int] = frozenset()) -> None:
        # `_arrays` holds the arrays written so far, by the `id` of their memory's owner.
        self._shared, self._arrays = shared, defaultdict[int, list[Array]](list)
        self._names = {node.name for node in alphabet}
        self._kinds_of_constant = list(filter(is_kind_of_constant, alphabet))
        self._keys_by_id = {id(node): key_of(node) for node in alphabet}
        self._keys = {signature_of(node): key_of(node) for node in alphabet}
        # The number of each mutable object, by its `id`. Keeping the object alive stops another
        # object from reusing that `id`.
        self._numbers: dict[int, tuple[int, object]] = {}
        self.bytes = 0  # a lower bound, so that a huge state is refused before it is all written

    def count(self, size: int) -> None:
        """Add `size` to the bytes written, and raise `_Unstorable` if they exceed the limit."""
        self.bytes += size
        if self.bytes > MAX_BYTES:
            limit = f"{MAX_BYTES // MEGABYTE} MB"
            raise _Unstorable(f"takes the checkpoint past the limit of {limit}. Keep less state")

    def write(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        self.count(2 + len(value) if kind is str else 2)
        if value is None or kind in (bool, str):
            return value
        if kind is int:
            return value if value.bit_length() < 64 else ["int", hex(value)]
        if kind is float:
            return value if math.isfinite(value) else ["float", str(value)]
        if kind is complex:
            return ["complex", str(value)]
        if isinstance(value, np.generic) and not value.dtype.hasobject:
            is_short = value.dtype.kind in "biuf" and value.dtype.itemsize <= 8
            if is_short:
                return ["number", value.dtype.name, self.write(value.item())]
            return ["scalar", self._array(np.asarray(value))]
        if depth > _MAX_DEPTH:
            raise _Unstorable(f"is nested more than {_MAX_DEPTH} deep")
        if kind is tuple:
            return ["tuple", *(self.write(item, depth + 1) for item in value)]
        if id(value) in self._numbers:
            return ["same", self._numbers[id(value)][0]]
        self._numbers[id(value)] = len(self._numbers), value
        return self._mutable(value, depth + 1)

    def _mutable(self, value: Any, depth: int) -> list[Any]:
        """Convert a mutable object.

        A subclass, such as a `defaultdict`, is refused, because it would be read back as its base
        class.
        """
        kind = type(value)
        if kind is list:
            return ["list", *(self.write(item, depth) for item in value)]
        if kind in _MAPPINGS.values():
            return [_KINDS[kind], *self._pairs(value, depth)]
        if kind in _TREES.values():
            notes = {name: note for name, note in vars(value).items() if name not in _UNSTORED}
            return [_KINDS[kind], self._words(value), *self._pairs(notes, depth)]
        if kind is Scores:
            return ["scores", *self._pairs(vars(value), depth)]
        if kind is np.ndarray and value.dtype == object:
            return ["objects", value.shape, *(self.write(item, depth) for item in value.flat)]
        if kind is np.ndarray and not value.dtype.hasobject:
            if id(owner := _owner(value)) in self._shared and owner is not value:
                place = value.shape, value.ctypes.data - owner.ctypes.data, value.strides
                return ["view", self._array(np.empty(0, value.dtype)), *place, self.write(owner)]
            self._arrays[id(owner)].append(value)
            return ["array", self._array(value)]
        if isinstance(value, set | frozenset):
            raise _Unstorable("holds a set, whose order would not survive. Use a dict's keys")
        raise _Unstorable(
            f"holds a value of type {kind.__name__}. State may hold None, numbers, text, NumPy "
            "arrays, trees, Scores, and plain lists, tuples and dicts of those"
        )

    def owners_of_overlaps(self) -> set[int]:
        """Return the `id` of each array whose memory is shared by two arrays written so far."""
        return {
            key
            for key, arrays in self._arrays.items()
            if len(arrays) > 1 and _owner(arrays[0]).flags.forc
            if any(
                starmap(np.may_share_memory, pairwise(sorted(arrays, key=lambda a: a.ctypes.data)))
            )
        }

    def _pairs(self, mapping: dict[Any, Any], depth: int) -> list[Any]:
        return [self.write(each, depth) for pair in mapping.items() for each in pair]

    def _words(self, tree: gp.PrimitiveTree) -> str:
        """Return the nodes' keys in prefix order, a form that can store an incomplete tree too."""
        names = [self._keys_by_id.get(id(node)) or self._key(node) for node in tree]
        self.count(len(words := " ".join(names)))
        return words

    def _key(self, node: Any) -> str:
        """Return the key of a constant, or of a copy of one of the alphabet's nodes."""
        if getattr(node, "name", None) in self._names:
            if is_constant(node):
                return key_of(constant(type(node), node.value))
            return self._keys.get(signature_of(node)) or key_of(node)
        if isinstance(getattr(node, "value", None), int | float) and self._kinds_of_constant:
            kinds = sorted(self._kinds_of_constant, key=lambda kind: kind.ret is not node.ret)
            return key_of(constant(kinds[0], node.value))  # a number that an operator has put in
        raise _Unstorable("holds a tree with a node that is not among the functions")

    def _array(self, array: Array) -> str:
        self.count(array.nbytes * 4 // 3)
        np.save(stream := io.BytesIO(), array, allow_pickle=False)
        return base64.b64encode(stream.getbuffer()).decode()


class _Reader:
    def __init__(self, alphabet: Sequence[Node]) -> None:
        self._node = NodesByKey(alphabet).__getitem__
        self._objects: list[Any] = []  # in the order in which the writer numbered them

    def read(self, data: Any) -> Any:
        match data:
            case ["int", digits]:
                return int(digits, 16)
            case ["float", text]:
                return float(text)
            case ["complex", text]:
                return complex(text)
            case ["number", dtype, value]:
                return np.dtype(dtype).type(self.read(value))
            case ["scalar", text]:
                return self._array(text)[()]
            case ["tuple", *items]:
                return tuple(map(self.read, items))
            case ["same", number]:
                return self._objects[number]
            case [kind, *content]:
                return self._mutable(kind, content)
        return data

    def _mutable(self, kind: str, content: list[Any]) -> Any:
        """Rebuild a mutable object. It is numbered before it is filled, as it may hold itself."""
        made: Any
        if kind == "array":
            self._objects.append(made := self._array(content[0]))
        elif kind == "view":
            (empty, shape, offset, strides, owner), number = content, len(self._objects)
            self._objects.append(None)  # the writer numbered the view before its owner
            memory = self.read(owner).ravel("K")
            made = np.ndarray(shape, self._array(empty).dtype, memory, offset, strides)
            self._objects[number] = made
        elif kind == "list":
            self._objects.append(made := [])
            made.extend(map(self.read, content))
        elif kind == "objects":
            self._objects.append(made := np.empty(content[0], object))
            for place, item in zip(np.ndindex(made.shape), content[1:], strict=True):
                made[place] = self.read(item)
        elif kind == "scores":
            self._objects.append(made := Scores.__new__(Scores))
            vars(made).update(self._pairs(content))
        elif kind in _TREES:
            self._objects.append(made := _TREES[kind](map(self._node, content[0].split())))
            vars(made).update(self._pairs(content[1:]))
        else:
            self._objects.append(made := _MAPPINGS[kind]())
            made.update(self._pairs(content))
        return made

    def _pairs(self, content: list[Any]) -> list[tuple[Any, Any]]:
        items = list(map(self.read, content))
        return list(zip(items[::2], items[1::2], strict=True))

    def _array(self, text: str) -> Any:
        return np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)


def _to_json(holder: object, writer: _Writer) -> str:
    pieces, length = [], 0
    for name, value in vars(holder).items():
        try:
            pieces.append(json.dumps([name, writer.write(value)], separators=(",", ":")))
            length += len(pieces[-1])
            writer.count(length - writer.bytes)
        except _Unstorable as error:
            raise InputError(f"the attribute {name!r} {error}.") from None
    return f"[{','.join(pieces)}]"


def attributes_to_json(holder: object, alphabet: Sequence[Node]) -> str:
    """Return the attributes of `holder` as JSON. Its trees must be made of nodes in `alphabet`.

    Raises:
        InputError: An attribute cannot be stored, or makes the state too large. The message names
            the attribute.
    """
    text = _to_json(holder, writer := _Writer(alphabet))
    shared = writer.owners_of_overlaps()
    return _to_json(holder, _Writer(alphabet, shared)) if shared else text


def set_attributes(holder: object, state: str, alphabet: Sequence[Node]) -> None:
    """Replace the attributes of `holder` with those that `attributes_to_json` wrote.

    Raises:
        InputError: `state` is not such a text, or a tree has a node that is not in `alphabet`.
    """
    reader = _Reader(alphabet)
    try:
        attributes = {name: reader.read(data) for name, data in json.loads(state)}
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"the algorithm's state cannot be read: {error!r}") from None
    vars(holder).clear()
    vars(holder).update(attributes)
