"""Programs as DEAP trees over a typed primitive set: the `Tree` class, its text and its shape."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

from deap import gp

from gp_snake.gp.constants import is_constant
from gp_snake.gp.drawing import Box, as_svg

Node: TypeAlias = Any  # a `deap.gp.Primitive` or `deap.gp.Terminal`; DEAP has no annotations

_MOST_INDENTS = 40


class StableType(type):
    """The metaclass of a language's types, which gives each type the same hash in every process.

    DEAP's `cxOnePoint` draws from a `set` of types, whose order depends on their hashes. With the
    usual hashes, one seed would give different results in different processes.
    """

    def __hash__(cls) -> int:
        return zlib.crc32(cls.__name__.encode())


class Signature(NamedTuple):
    """The type that a primitive returns, and the types of its arguments. A terminal has none."""

    returns: type
    takes: tuple[type, ...] = ()


class Tree(gp.PrimitiveTree):  # type: ignore[misc]
    """A program: a DEAP `PrimitiveTree`, which is a flat list of nodes in prefix order.

    `len(tree)` is the number of nodes, `str(tree)` is the S-expression, and a notebook shows the
    tree as a picture. DEAP's own `height`, `root` and `searchSubtree` work as usual. To make a tree
    from text, use `gp_snake.parse`.

    The built-in operators never change a tree in place, so several individuals may share one tree.

    Args:
        content: The nodes in prefix order, or another tree to copy. The nodes are not checked, so
            nothing is raised if they do not form a whole, well-typed tree.
    """

    # The `sexpr.ProgramText` of the file or run that the tree was read from, if that source says
    # how to play the tree.
    _origin: Any = None
    # The id under which the tree was last scored: generation * population size + index.
    _individual: int | None = None
    # The alphabet and codes that the tree was unpacked from, so that it need not be packed again.
    _packed: tuple[object, bytes] = (None, b"")
    # The tree's ancestry, in a run that records a lineage: see `Pedigree` in `runs/lineage.py`.
    _pedigree: tuple[Any, ...] = ()

    def __init__(self, content: Iterable[Node]) -> None:
        list.__init__(self, content)
        if type(content) is Tree and content._origin:
            self._origin = content._origin

    def __str__(self) -> str:
        """Return the S-expression on one line, such as `(proc l f)`."""
        return to_text(self)

    def __repr__(self) -> str:
        return f"Tree({to_text(self)!r})"

    def _repr_svg_(self) -> str:
        """Return the picture of the tree that a notebook shows."""
        return as_svg(outline(self))


def with_origin(tree: Tree, origin: object) -> Tree:
    """Mark `tree` with the file or run that names its rules and sensors, and return `tree`."""
    tree._origin = origin
    return tree


def origin_of(tree: gp.PrimitiveTree) -> Any:
    return getattr(tree, "_origin", None)


def individual_of(tree: gp.PrimitiveTree) -> int | None:
    """Return the id under which the tree was last scored, or None if it carries no id."""
    return getattr(tree, "_individual", None)


def word_of(node: Node) -> str:
    """Return a node's text. DEAP keeps a constant's number and an input's name as `value`."""
    return str(getattr(node, "value", node.name))


def exact_word_of(node: Node) -> str:
    """Return a node's text in the form that `to_exact_text` uses."""
    if type(node) is gp.Terminal:  # tested first for speed: by far the commonest kind of node
        return str(node.value)
    if type(node) is gp.Primitive:
        return str(node.name)
    if is_constant(node):
        return f"{node.name}={node.value}"
    # A node that shares its name with an earlier node has a `key`: see `vocabulary.py`.
    return getattr(node, "key", None) or word_of(node)


def to_exact_text(nodes: Iterable[Node]) -> str:
    """Return an S-expression that reads back as exactly the same nodes.

    A constant is written `KIND=NUMBER`. If two nodes share a name, the second is written `NAME#2`.
    """
    return to_text(nodes, exact_word_of)


def to_text(nodes: Iterable[Node], write: Callable[[Node], str] | None = None) -> str:
    """Return a tree's S-expression on one line. `write`, if given, supplies each node's text."""
    words = []
    missing: list[int] = []  # for each open bracket, the arguments still to come
    for node in nodes:
        if arity := node.arity:
            words.append("(" + (write(node) if write else node.name))
            missing.append(arity)
            continue
        word = (write or word_of)(node)
        while missing and missing[-1] == 1:
            missing.pop()
            word += ")"
        if missing:
            missing[-1] -= 1
        words.append(word)
    return " ".join(words)


def to_indented_text(tree: Sequence[Node], width: int = 48) -> str:
    """Return a tree's S-expression on several lines.

    A call that does not fit in `width` characters has each argument on a line of its own.
    """
    arguments, lengths = children(tree), [0] * len(tree)
    for index in reversed(range(len(tree))):
        inner = sum(1 + lengths[argument] for argument in arguments[index])
        lengths[index] = len(word_of(tree[index])) + (inner + 2 if inner else 0)
    lines, pending = [], [(0, 0, 0)]  # a node, its depth, and the brackets that close after it
    while pending:
        index, depth, closing = pending.pop()
        indent = "  " * min(depth, _MOST_INDENTS)
        if not arguments[index] or lengths[index] <= max(width // 2, width - len(indent)):
            nodes = (tree[place] for place in range(index, subtree_end(tree, index)))
            lines.append(indent + to_text(nodes) + ")" * closing)
            continue
        lines.append(f"{indent}({tree[index].name}")
        *others, last = arguments[index]
        pending.append((last, depth + 1, closing + 1))
        pending += [(argument, depth + 1, 0) for argument in reversed(others)]
    return "\n".join(lines)


def subtree_end(tree: Sequence[Node], start: int) -> int:
    """Return the index just past the subtree that begins at `start`."""
    end, missing = start, 1
    while missing:
        missing += tree[end].arity - 1
        end += 1
    return end


def depth_of(nodes: Iterable[Node]) -> int:
    """Return the depth of a tree. As with DEAP's `height`, a tree of one node has depth 0."""
    deepest, depths = 0, [0]
    for node in nodes:
        depth = depths.pop()
        if arity := node.arity:
            depths += [depth + 1] * arity
        elif depth > deepest:
            deepest = depth
    return deepest


def children(tree: Sequence[Node]) -> list[list[int]]:
    """Return, for each node, the indices of its arguments."""
    arguments: list[list[int]] = [[] for _ in tree]
    finished: list[int] = []
    for index in reversed(range(len(tree))):
        arguments[index] = [finished.pop() for _ in range(tree[index].arity)]
        finished.append(index)
    return arguments


def outline(tree: Tree) -> list[Box]:
    """Return boxes that draw any tree: arguments in the next column, and one row for each leaf."""
    parents = {child: node for node, arguments in enumerate(children(tree)) for child in arguments}
    boxes: list[Box] = []
    row = 0
    for place, node in enumerate(tree):
        parent = parents.get(place)
        column = 0 if parent is None else boxes[parent].column + 1
        boxes.append(Box(word_of(node), "step" if node.arity else "leaf", column, row, parent))
        row += not node.arity
    return boxes


def _not_a_function(*arguments: object) -> NoReturn:
    raise TypeError("These trees are played by an engine, not called: use gp_snake.simulate.")


class _Leaf(gp.Terminal):  # type: ignore[misc]
    """A terminal that DEAP's generators can also draw where they want a function."""

    args = ()


def typed_set(root: type, signatures: Mapping[str, Signature]) -> gp.PrimitiveSetTyped:
    """Return a DEAP primitive set with these signatures, whose programs return the type `root`."""
    primitives = gp.PrimitiveSetTyped("program", [], root)
    for name, (returns, takes) in signatures.items():
        if takes:
            primitives.addPrimitive(_not_a_function, list(takes), returns, name=name)
        else:
            primitives.addTerminal(name, returns, name=name)
    for kind, leaves in primitives.terminals.items():
        if not primitives.primitives[kind]:  # DEAP's generators would fail on this type
            primitives.primitives[kind] = [_Leaf(leaf.name, True, kind) for leaf in leaves]
    return primitives
